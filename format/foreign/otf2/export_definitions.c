/* Writes global definitions. Ids of each kind must rise without gaps, and precede their use. */
#include "format/foreign/otf2/writing.h"

#define MOST_STRING_BYTES 65536 /* a definition must fit a chunk */

/* True if the key is new. */
static bool number(GHashTable *table, uint64_t key, uint32_t *id)
{
    uint64_t known = ppw_otf2_find_number(table, key);

    *id = (known ? known : ppw_otf2_keep_number(table, key, g_hash_table_size(table) + 1)) - 1;
    return !known;
}

static bool number_text(GHashTable *table, const char *text, uint32_t *id)
{
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(table, text));

    *id = known ? known - 1 : g_hash_table_size(table);
    if (!known)
        g_hash_table_insert(table, g_strdup(text), GUINT_TO_POINTER(*id + 1));
    return !known;
}

OTF2_StringRef ppw_otf2_put_string(struct ppw_otf2_writing *run, const char *text)
{
    uint32_t id;

    text = text ? text : "";
    if (number_text(run->strings, text, &id)) {
        g_autofree char *cut = g_strndup(text, strnlen(text, MOST_STRING_BYTES));

        OTF2_GlobalDefWriter_WriteString(run->definitions, id, cut);
    }
    return id;
}

static OTF2_StringRef put_path(struct ppw_otf2_writing *run, uint32_t file)
{
    return file == PPW_NO_ID ? OTF2_UNDEFINED_STRING
                             : ppw_otf2_put_string(run, run->records->files[file].path);
}

OTF2_SourceCodeLocationRef ppw_otf2_put_place(struct ppw_otf2_writing *run, uint32_t site)
{
    const struct ppw_site *call = site == PPW_NO_ID ? NULL : &run->records->sites[site];
    uint32_t id = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;

    if (call && call->file != PPW_NO_ID &&
        number(run->places, ppw_otf2_pair(call->file, call->line), &id))
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(run->definitions, id,
                                                     put_path(run, call->file), call->line);
    return id;
}

OTF2_CallingContextRef ppw_otf2_put_context(struct ppw_otf2_writing *run,
                                            OTF2_CallingContextRef parent, uint32_t region,
                                            uint32_t callee)
{
    OTF2_SourceCodeLocationRef place = ppw_otf2_put_place(run, callee);
    uint32_t step, id;

    number(run->steps, ppw_otf2_pair(region, place), &step);
    if (number(run->contexts, ppw_otf2_pair(parent, step), &id))
        OTF2_GlobalDefWriter_WriteCallingContext(run->definitions, id, region, place, parent);
    return id;
}

OTF2_ParameterRef ppw_otf2_put_mark(struct ppw_otf2_writing *run, uint32_t region)
{
    uint32_t id;

    if (number(run->parameters, region, &id))
        OTF2_GlobalDefWriter_WriteParameter(
            run->definitions, PPW_OTF2_NOTES + id,
            ppw_otf2_put_string(run, run->records->regions[region].name),
            OTF2_PARAMETER_TYPE_STRING);
    return PPW_OTF2_NOTES + id;
}

OTF2_IoHandleRef ppw_otf2_put_handle(struct ppw_otf2_writing *run, const char *path)
{
    OTF2_StringRef name = ppw_otf2_put_string(run, path);
    uint32_t id;

    if (!number_text(run->handles, path, &id))
        return id;
    if (id == 0) {
        OTF2_StringRef posix = ppw_otf2_put_string(run, "POSIX");

        OTF2_GlobalDefWriter_WriteIoParadigm(run->definitions, 0, posix, posix,
                                             OTF2_IO_PARADIGM_CLASS_SERIAL,
                                             OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL, NULL);
    }
    OTF2_GlobalDefWriter_WriteIoRegularFile(run->definitions, id, name, 0);
    OTF2_GlobalDefWriter_WriteIoHandle(run->definitions, id, name, id, 0,
                                       OTF2_IO_HANDLE_FLAG_PRE_CREATED, OTF2_UNDEFINED_COMM,
                                       OTF2_UNDEFINED_IO_HANDLE);
    OTF2_GlobalDefWriter_WriteIoPreCreatedHandleState(
        run->definitions, id, OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_STATUS_FLAG_NONE);
    return id;
}

static OTF2_Paradigm paradigm_of(const struct ppw_region *region)
{
    static const struct {
        const char *prefix;
        OTF2_Paradigm paradigm;
    } runtimes[] = {
        { "MPI_", OTF2_PARADIGM_MPI },
        { "omp", OTF2_PARADIGM_OPENMP },
        { "!$omp", OTF2_PARADIGM_OPENMP },
        { "pthread_", OTF2_PARADIGM_PTHREAD },
        { "shmem_", OTF2_PARADIGM_SHMEM },
        { "upc_", OTF2_PARADIGM_UPC },
        { "(", OTF2_PARADIGM_MEASUREMENT_SYSTEM },
    };

    if (region->kind == PPW_REGION_FUNCTION)
        return OTF2_PARADIGM_COMPILER;
    for (size_t i = 0; region->kind == PPW_REGION_OPERATION && i < G_N_ELEMENTS(runtimes); i++)
        if (g_str_has_prefix(region->name, runtimes[i].prefix))
            return runtimes[i].paradigm;
    return region->kind == PPW_REGION_OPERATION ? OTF2_PARADIGM_NONE : OTF2_PARADIGM_USER;
}

static OTF2_RegionRole role_of(const struct ppw_region *region, OTF2_Paradigm paradigm)
{
    static const struct {
        const char *pattern;
        OTF2_RegionRole role;
    } operations[] = {
        { "omp parallel*", OTF2_REGION_ROLE_PARALLEL },
        { "omp for*", OTF2_REGION_ROLE_LOOP },
        { "omp sections*", OTF2_REGION_ROLE_SECTIONS },
        { "omp taskwait", OTF2_REGION_ROLE_TASK_WAIT },
        { "omp task*", OTF2_REGION_ROLE_TASK },
        { "omp critical", OTF2_REGION_ROLE_CRITICAL },
        { "omp implicit barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER },
        { "omp idle", OTF2_REGION_ROLE_ARTIFICIAL },
        { "*arrier*", OTF2_REGION_ROLE_BARRIER },
        { "pthread_create", OTF2_REGION_ROLE_THREAD_CREATE },
        { "pthread_join", OTF2_REGION_ROLE_THREAD_WAIT },
        { "MPI_*put", OTF2_REGION_ROLE_RMA },
        { "MPI_Put", OTF2_REGION_ROLE_RMA },
        { "MPI_Get*", OTF2_REGION_ROLE_RMA },
        { "MPI_Win_*", OTF2_REGION_ROLE_RMA },
    };

    for (size_t i = 0; region->kind == PPW_REGION_OPERATION && i < G_N_ELEMENTS(operations); i++)
        if (g_pattern_match_simple(operations[i].pattern, region->name))
            return operations[i].role;
    switch (region->class) {
    case PPW_CLASS_COMPUTE:
        return region->kind == PPW_REGION_THREAD  ? OTF2_REGION_ROLE_ARTIFICIAL
               : region->kind == PPW_REGION_PHASE ? OTF2_REGION_ROLE_CODE
                                                  : OTF2_REGION_ROLE_FUNCTION;
    case PPW_CLASS_GLOBAL_SYNC:
        return OTF2_REGION_ROLE_COLL_OTHER;
    case PPW_CLASS_OUTBOUND:
    case PPW_CLASS_INBOUND:
        return paradigm == OTF2_PARADIGM_MPI ? OTF2_REGION_ROLE_POINT2POINT : OTF2_REGION_ROLE_RMA;
    case PPW_CLASS_IO:
        return OTF2_REGION_ROLE_FILE_IO;
    case PPW_CLASS_RECORDER:
        return OTF2_REGION_ROLE_ARTIFICIAL;
    default:
        return OTF2_REGION_ROLE_WRAPPER;
    }
}

void ppw_otf2_put_regions(struct ppw_otf2_writing *run)
{
    run->paradigm = OTF2_PARADIGM_UNKNOWN;
    for (uint32_t i = 0; i < run->records->region_count; i++) {
        const struct ppw_region *region = &run->records->regions[i];
        g_autofree char *description =
            g_strdup_printf(PPW_OTF2_REGION_FORMAT, region->class, region->kind, region->visibility,
                            region->throttled);
        OTF2_StringRef name = ppw_otf2_put_string(run, region->name);
        OTF2_Paradigm paradigm = paradigm_of(region);

        if (paradigm == OTF2_PARADIGM_MPI ||
            (!run->paradigm && (paradigm == OTF2_PARADIGM_SHMEM || paradigm == OTF2_PARADIGM_UPC)))
            run->paradigm = paradigm;
        OTF2_GlobalDefWriter_WriteRegion(
            run->definitions, i, name, name, ppw_otf2_put_string(run, description),
            role_of(region, paradigm), paradigm,
            region->kind == PPW_REGION_PHASE ? OTF2_REGION_FLAG_PHASE : OTF2_REGION_FLAG_NONE,
            put_path(run, region->file), region->line, region->line);
    }
    if (!run->paradigm)
        run->paradigm = OTF2_PARADIGM_MPI;
}

void ppw_otf2_put_counters(struct ppw_otf2_writing *run)
{
    for (uint32_t i = 0; i < run->records->counter_count; i++) {
        const struct ppw_counter *counter = &run->records->counters[i];
        g_autofree char *description = g_strdup_printf(PPW_OTF2_METRIC_FORMAT, counter->scope);

        OTF2_GlobalDefWriter_WriteMetricMember(
            run->definitions, i, ppw_otf2_put_string(run, counter->name),
            ppw_otf2_put_string(run, description),
            counter->scope == PPW_SCOPE_PROGRAM ? OTF2_METRIC_TYPE_USER : OTF2_METRIC_TYPE_OTHER,
            counter->is_level ? OTF2_METRIC_ABSOLUTE_POINT : OTF2_METRIC_ACCUMULATED_START,
            OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, ppw_otf2_put_string(run, counter->unit));
        OTF2_GlobalDefWriter_WriteMetricClass(run->definitions, i, 1, &i, OTF2_METRIC_ASYNCHRONOUS,
                                              OTF2_RECORDER_KIND_CPU);
    }
}

struct ppw_otf2_party *ppw_otf2_add_party(struct ppw_otf2_writing *run, OTF2_Paradigm paradigm,
                                          const char *name, GArray *members)
{
    struct ppw_otf2_party *party = g_new(struct ppw_otf2_party, 1);

    *party = (struct ppw_otf2_party){
        run->parties->len, paradigm, name, members, ppw_otf2_table_new(NULL), OTF2_UNDEFINED_RMA_WIN
    };
    for (unsigned i = 0; members && i < members->len; i++)
        ppw_otf2_keep_number(party->ranks, g_array_index(members, uint64_t, i), i + 1);
    g_ptr_array_add(run->parties, party);
    return party;
}

static bool is_used(const struct ppw_otf2_writing *run, OTF2_Paradigm paradigm)
{
    for (unsigned i = 0; i < run->parties->len; i++)
        if (((const struct ppw_otf2_party *)run->parties->pdata[i])->paradigm == paradigm)
            return true;
    return false;
}

void ppw_otf2_put_parties(struct ppw_otf2_writing *run, const uint64_t *world)
{
    const struct {
        OTF2_Paradigm paradigm;
        const char *name;
        OTF2_ParadigmClass class;
    } kinds[] = {
        { run->paradigm,
          run->paradigm == OTF2_PARADIGM_MPI     ? "MPI"
          : run->paradigm == OTF2_PARADIGM_SHMEM ? "SHMEM"
                                                 : "UPC",
          OTF2_PARADIGM_CLASS_PROCESS },
        { OTF2_PARADIGM_OPENMP, "OpenMP", OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN },
        { OTF2_PARADIGM_PTHREAD, "Pthread", OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT },
    };
    uint32_t locations = run->records->location_count, most = MAX(run->world_size, locations);
    uint64_t *all = g_new(uint64_t, most);
    OTF2_GroupRef group = 0;

    for (uint32_t i = 0; i < most; i++)
        all[i] = i;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!is_used(run, kinds[i].paradigm))
            continue;

        OTF2_StringRef name = ppw_otf2_put_string(run, kinds[i].name);

        OTF2_GlobalDefWriter_WriteParadigm(run->definitions, kinds[i].paradigm, name,
                                           kinds[i].class);
        OTF2_GlobalDefWriter_WriteGroup(
            run->definitions, group++, name, OTF2_GROUP_TYPE_COMM_LOCATIONS, kinds[i].paradigm,
            OTF2_GROUP_FLAG_NONE, i ? locations : run->world_size, i ? all : world);
    }
    for (unsigned i = 0; i < run->parties->len; i++, group++) {
        const struct ppw_otf2_party *party = run->parties->pdata[i];
        OTF2_StringRef name = ppw_otf2_put_string(run, party->name);

        OTF2_GlobalDefWriter_WriteGroup(run->definitions, group, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                        party->paradigm, OTF2_GROUP_FLAG_NONE,
                                        party->members ? party->members->len : run->world_size,
                                        party->members ? (const void *)party->members->data : all);
        OTF2_GlobalDefWriter_WriteComm(run->definitions, i, name, group, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
    g_free(all);
    for (unsigned i = 0; i < run->windows->len; i++) {
        const struct ppw_otf2_party *party = run->windows->pdata[i];

        OTF2_GlobalDefWriter_WriteRmaWin(run->definitions, i, ppw_otf2_put_string(run, party->name),
                                         party->id, OTF2_RMA_WIN_FLAG_NONE);
    }
}
