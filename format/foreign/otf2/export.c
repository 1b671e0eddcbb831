/* Writes a run as an archive, one location at a time. A tick is a nanosecond. */
#include "config.h"

#include "format/foreign/otf2/writing.h"

#define EVENT_CHUNK_BYTES (1 << 20)
#define NS_A_SECOND 1000000000
#define NO_LOCATION OTF2_UNDEFINED_LOCATION

static void put_number(struct ppw_otf2_writing *run, enum ppw_otf2_owner owner, uint32_t id,
                       const char *key, int64_t number)
{
    g_autofree char *text = g_strconcat(PPW_OTF2_PREFIX, key, NULL);
    OTF2_StringRef name = ppw_otf2_put_string(run, text);
    OTF2_AttributeValue value = { .int64 = number };

    if (owner == PPW_OTF2_OF_LOCATION)
        OTF2_GlobalDefWriter_WriteLocationProperty(run->definitions, id, name, OTF2_TYPE_INT64,
                                                   value);
    else if (owner == PPW_OTF2_OF_PROCESS)
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(run->definitions, id, name, OTF2_TYPE_INT64,
                                                        value);
    else
        OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(run->definitions, id, name,
                                                         OTF2_TYPE_INT64, value);
}

static void put_text(struct ppw_otf2_writing *run, const char *prefix, const char *key,
                     const char *text)
{
    g_autofree char *name = g_strconcat(prefix, key, NULL);

    OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(
        run->definitions, 0, ppw_otf2_put_string(run, name), OTF2_TYPE_STRING,
        (OTF2_AttributeValue){ .stringRef = ppw_otf2_put_string(run, text) });
}

static void put_facts(struct ppw_otf2_writing *run)
{
    const struct ppw_records *records = run->records;
    OTF2_StringRef machine = ppw_otf2_put_string(run, "machine");
    bool has_estimates = false;

    OTF2_GlobalDefWriter_WriteSystemTreeNode(run->definitions, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    put_number(run, PPW_OTF2_OF_RUN, 0, "nodes", records->summary.nodes);
    put_number(run, PPW_OTF2_OF_RUN, 0, "wall_ns", records->summary.wall_ns);
    put_number(run, PPW_OTF2_OF_RUN, 0, "complete", records->summary.complete);
    for (uint32_t i = 0; i < records->fact_count; i++)
        if (!g_str_equal(records->facts[i].key, "imported_from"))
            put_text(run, PPW_OTF2_FACT, records->facts[i].key, records->facts[i].value);
    for (uint32_t i = 0; i < records->notice_count; i++)
        put_text(run, PPW_OTF2_NOTICE, records->notices[i].id, records->notices[i].text);
    for (uint32_t i = 0; i < records->counter_sum_count; i++)
        has_estimates |= records->counter_sums[i].estimated;
    if (has_estimates)
        put_text(run, PPW_OTF2_NOTICE, "exported_estimates",
                 "Some counts were estimates in the run that this one was exported from.");
    for (uint32_t i = 0; i < records->total_cost_count; i++)
        if (records->total_costs[i].untimed_calls)
            ppw_skip(run->skipped, 1, "call paths' untimed calls, which are in no trace");
}

static void put_vocabulary(struct ppw_otf2_writing *run)
{
    static const char *const notes[] = {
        [PPW_OTF2_THREAD_BARRIER] = PPW_OTF2_PREFIX "barrier of threads",
        [PPW_OTF2_TEAM_BARRIER] = PPW_OTF2_PREFIX "barrier of the team",
        [PPW_OTF2_PROCESS_FORK] = PPW_OTF2_PREFIX "process started",
        [PPW_OTF2_PROCESS_JOIN] = PPW_OTF2_PREFIX "process joined",
        [PPW_OTF2_INHERIT] = PPW_OTF2_PREFIX "callers on another thread",
        [PPW_OTF2_LOSS] = PPW_OTF2_PREFIX "events lost",
        [PPW_OTF2_COUNTER_SAMPLE] = PPW_OTF2_PREFIX "sample of a counter",
    };

    for (int i = 0; i < PPW_OTF2_ATTRIBUTES; i++) {
        OTF2_StringRef name = ppw_otf2_put_string(run, ppw_otf2_attribute_names[i]);

        OTF2_GlobalDefWriter_WriteAttribute(run->definitions, i, name, name,
                                            i == PPW_OTF2_PLACE     ? OTF2_TYPE_SOURCE_CODE_LOCATION
                                            : i == PPW_OTF2_CONTEXT ? OTF2_TYPE_CALLING_CONTEXT
                                                                    : OTF2_TYPE_UINT64);
    }
    for (int i = 0; i < PPW_OTF2_NOTES; i++)
        OTF2_GlobalDefWriter_WriteParameter(run->definitions, i, ppw_otf2_put_string(run, notes[i]),
                                            OTF2_PARAMETER_TYPE_UINT64);
}

static void put_process(struct ppw_otf2_writing *run, uint32_t id, int64_t rank, uint32_t host)
{
    g_autofree char *name = rank >= 0 ? g_strdup_printf("Rank %" G_GINT64_FORMAT, rank)
                                      : g_strdup_printf("Process %u", id);

    OTF2_GlobalDefWriter_WriteLocationGroup(run->definitions, id, ppw_otf2_put_string(run, name),
                                            OTF2_LOCATION_GROUP_TYPE_PROCESS, host,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
}

static void put_processes(struct ppw_otf2_writing *run)
{
    g_autoptr(GHashTable) hosts = ppw_otf2_table_new(NULL);

    for (uint32_t i = 0; i < run->records->process_count; i++) {
        const struct ppw_process *process = &run->records->processes[i];
        OTF2_StringRef name = ppw_otf2_put_string(run, process->host);
        uint32_t host = ppw_otf2_find_number(hosts, name);

        if (!host) {
            host = ppw_otf2_keep_number(hosts, name, g_hash_table_size(hosts) + 1);
            OTF2_GlobalDefWriter_WriteSystemTreeNode(run->definitions, host, name,
                                                     ppw_otf2_put_string(run, "node"), 0);
        }
        put_process(run, i, process->rank, host);
        put_number(run, PPW_OTF2_OF_PROCESS, i, "rank", process->rank);
        put_number(run, PPW_OTF2_OF_PROCESS, i, "pid", process->pid);
        put_number(run, PPW_OTF2_OF_PROCESS, i, "complete", process->complete);
        put_number(run, PPW_OTF2_OF_PROCESS, i, "command",
                   ppw_otf2_put_string(run, process->command));
        if (process->parent != PPW_NO_ID)
            put_number(run, PPW_OTF2_OF_PROCESS, i, "parent", process->parent);
    }
}

static void put_location(struct ppw_otf2_writing *run, uint32_t id)
{
    const struct ppw_location *location = &run->records->locations[id];
    const struct ppw_otf2_span *span = &run->spans[id];
    g_autofree char *number = g_strdup_printf("Thread %u", location->thread);
    bool has_name = location->name && *location->name;

    OTF2_GlobalDefWriter_WriteLocation(
        run->definitions, id, ppw_otf2_put_string(run, has_name ? location->name : number),
        OTF2_LOCATION_TYPE_CPU_THREAD, span->records, location->process);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "thread", location->thread);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "node", location->node);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "working", location->working);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "cpu_ns", location->cpu_ns);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "start_ns", span->start_ns - run->origin_ns);
    put_number(run, PPW_OTF2_OF_LOCATION, id, "end_ns", span->end_ns - run->origin_ns);
    if (span->root_region < run->records->region_count)
        put_number(run, PPW_OTF2_OF_LOCATION, id, "root",
                   ppw_otf2_put_string(run, run->records->regions[span->root_region].name));
}

/* Readers expect both files of every location. `count` is NULL for one without events. */
static bool put_files(struct ppw_otf2_writing *run, uint32_t id, uint64_t *count, GError **error)
{
    OTF2_EvtWriter *events = OTF2_Archive_GetEvtWriter(run->archive, id);
    bool is_read = !events || !count || ppw_otf2_put_events(run, id, events, error);

    if (events && count)
        OTF2_EvtWriter_GetNumberOfEvents(events, count);
    OTF2_Archive_CloseEvtWriter(run->archive, events);
    OTF2_Archive_CloseDefWriter(run->archive, OTF2_Archive_GetDefWriter(run->archive, id));
    return is_read;
}

static bool put_threads(struct ppw_otf2_writing *run, const GArray *locations, GError **error)
{
    g_autoptr(GHashTable) requests = run->requests = ppw_otf2_table_new(g_free);
    g_autoptr(GHashTable) files = run->files = ppw_otf2_table_new(NULL);
    bool is_read = (run->census = ppw_otf2_census_new(run, locations, error)) != NULL;

    for (unsigned i = 0; is_read && i < locations->len && !ppw_otf2_has_complaint(); i++) {
        uint32_t id = g_array_index(locations, uint64_t, i);

        is_read = put_files(run, id, &run->spans[id].records, error);
    }
    g_clear_pointer(&run->census, ppw_otf2_census_free);
    return is_read;
}

static bool put_all_threads(struct ppw_otf2_writing *run, GError **error)
{
    const struct ppw_records *records = run->records;
    g_autoptr(GPtrArray) processes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (uint32_t i = 0; i < records->process_count; i++)
        g_ptr_array_add(processes, g_array_new(false, false, sizeof(uint64_t)));
    for (uint64_t i = 0; i < records->location_count; i++) {
        g_array_append_val(processes->pdata[records->locations[i].process], i);
        ppw_otf2_admit(run, ppw_otf2_address(records, i));
        if (records->processes[records->locations[i].process].rank >= 0)
            ppw_otf2_party_of(run, 0);
    }
    for (uint32_t i = 0; i < records->process_count; i++)
        if (!put_threads(run, processes->pdata[i], error))
            return false;
    for (uint32_t i = 0; i < records->location_count; i++)
        put_location(run, i);
    return true;
}

/* A node that the run lacks gets an empty location, so that the others keep their ranks. */
static void put_world(struct ppw_otf2_writing *run)
{
    const struct ppw_records *records = run->records;
    uint64_t *world = g_new0(uint64_t, run->world_size);
    uint32_t location = records->location_count, process = records->process_count;

    for (uint32_t node = 0; node < run->world_size; node++)
        world[node] = NO_LOCATION;
    for (uint32_t i = records->location_count; i-- > 0;)
        if (ppw_otf2_address(records, i) < run->world_size)
            world[ppw_otf2_address(records, i)] = i;
    for (uint32_t node = 0; g_hash_table_size(run->groups) && node < run->world_size; node++) {
        if (world[node] != NO_LOCATION)
            continue;
        put_files(run, location, NULL, NULL);
        put_process(run, process, node, 0);
        world[node] = location;
        OTF2_GlobalDefWriter_WriteLocation(run->definitions, location++,
                                           ppw_otf2_put_string(run, "Not in the run"),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, 0, process++);
    }
    ppw_otf2_put_parties(run, world);
    g_free(world);
}

/* Where a ring has dropped the start, or a budget the end, a location spans only its events. */
static bool find_span(struct ppw_otf2_writing *run, uint32_t id, GError **error)
{
    const struct ppw_records *records = run->records;
    const struct ppw_location *location = &records->locations[id];
    struct ppw_otf2_span *span = &run->spans[id];
    uint32_t path = location->last_path;
    int64_t first_ns, last_ns;

    if (!ppw_events_span(run->reader, id, &first_ns, &last_ns, error))
        return false;
    while (path != PPW_NO_ID && records->paths[path].parent != PPW_NO_ID)
        path = records->paths[path].parent;
    span->root_region = path == PPW_NO_ID ? 0 : records->sites[records->paths[path].site].region;
    span->start_ns = MAX(location->start_ns, first_ns);
    span->end_ns = MAX(span->start_ns, records->summary.complete ? location->end_ns : last_ns);
    span->end_ns = MAX(span->end_ns, last_ns);
    run->origin_ns = MIN(run->origin_ns, span->start_ns);
    return true;
}

static uint64_t sampling_period_ns(const ppw_reader *reader)
{
    const char *sampling = ppw_reader_fact(reader, "sampling");
    double hertz = sampling ? g_ascii_strtod(sampling, NULL) : 0;

    return (uint64_t)(NS_A_SECOND / (hertz >= 1 ? hertz : 1000));
}

static bool put_everything(struct ppw_otf2_writing *run, GError **error)
{
    int64_t end_ns = 0;

    for (uint32_t i = 0; i < run->records->location_count; i++) {
        if (!find_span(run, i, error))
            return false;
        end_ns = MAX(end_ns, run->spans[i].end_ns);
    }
    OTF2_GlobalDefWriter_WriteClockProperties(run->definitions, NS_A_SECOND, 0,
                                              end_ns - run->origin_ns, OTF2_UNDEFINED_TIMESTAMP);
    put_facts(run);
    put_vocabulary(run);
    OTF2_GlobalDefWriter_WriteInterruptGenerator(
        run->definitions, 0, ppw_otf2_put_string(run, "CPU time"),
        OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9, sampling_period_ns(run->reader));
    put_processes(run);
    ppw_otf2_put_regions(run);
    ppw_otf2_put_counters(run);
    OTF2_Archive_OpenEvtFiles(run->archive);
    OTF2_Archive_OpenDefFiles(run->archive);
    if (!put_all_threads(run, error))
        return false;
    put_world(run);

    g_autofree char *losses = ppw_skipped_describe(run->skipped);

    if (losses)
        put_text(run, PPW_OTF2_NOTICE, "export_skipped", losses);
    OTF2_Archive_CloseEvtFiles(run->archive);
    OTF2_Archive_CloseDefFiles(run->archive);
    return true;
}

static OTF2_FlushType always_flush(G_GNUC_UNUSED void *data, G_GNUC_UNUSED OTF2_FileType type,
                                   G_GNUC_UNUSED OTF2_LocationRef location,
                                   G_GNUC_UNUSED void *caller, G_GNUC_UNUSED bool is_final)
{
    return OTF2_FLUSH;
}

static void free_party(void *data)
{
    struct ppw_otf2_party *party = data;

    g_clear_pointer(&party->members, g_array_unref);
    g_hash_table_unref(party->ranks);
    g_free(party);
}

static bool fill(OTF2_Archive *archive, OTF2_GlobalDefWriter *definitions, ppw_reader *reader,
                 GTree *skipped, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    struct ppw_otf2_writing run = {
        .reader = reader,
        .records = records,
        .skipped = skipped,
        .archive = archive,
        .definitions = definitions,
        .attributes = OTF2_AttributeList_New(),
        .spans = g_new0(struct ppw_otf2_span, records->location_count),
        .strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .handles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .parties = g_ptr_array_new_with_free_func(free_party),
        .windows = g_ptr_array_new(),
    };
    GHashTable **tables[] = { &run.places, &run.steps, &run.contexts, &run.parameters,
                              &run.groups };

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = ppw_otf2_table_new(NULL);

    bool is_read = put_everything(&run, error);

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(*tables[i]);
    OTF2_AttributeList_Delete(run.attributes);
    g_free(run.spans);
    g_hash_table_unref(run.strings);
    g_hash_table_unref(run.handles);
    g_ptr_array_unref(run.parties);
    g_ptr_array_unref(run.windows);
    return is_read;
}

bool ppw_otf2_write(ppw_reader *reader, const char *folder, const char *name, GTree *skipped,
                    GError **error)
{
    static const OTF2_FlushCallbacks flushing = { always_flush, NULL };
    /* A group of all locations must fit one chunk of definitions. */
    uint64_t group_bytes = 5 * ((uint64_t)ppw_reader_records(reader)->location_count + 65536);
    OTF2_GlobalDefWriter *definitions = NULL;
    bool is_read = true;

    ppw_otf2_catch_errors();

    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE, EVENT_CHUNK_BYTES,
                          MIN(UINT64_C(1) << g_bit_storage(group_bytes), OTF2_CHUNK_SIZE_MAX),
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    if (archive) {
        OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
        OTF2_Archive_SetSerialCollectiveCallbacks(archive);
        OTF2_Archive_SetCreator(archive, PPW_OTF2_CREATOR PACKAGE_VERSION);
        definitions = OTF2_Archive_GetGlobalDefWriter(archive);
        is_read = !definitions || fill(archive, definitions, reader, skipped, error);
        OTF2_Archive_Close(archive);
    }
    return is_read && ((definitions && !ppw_otf2_has_complaint()) ||
                       ppw_otf2_fail(error, "the archive", "written"));
}
