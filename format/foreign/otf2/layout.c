/* Finds which locations have events and when the run starts, and makes processes and nodes. */
#include "format/foreign/otf2/reading.h"
#include "format/wire/compare.h"

#define NS_A_SECOND 1000000000

static void survey(struct ppw_otf2_reading *run, struct ppw_otf2_location *location,
                   int64_t *without_definitions, int64_t *with_definitions)
{
    g_autoptr(ppw_otf2_stream) stream =
        ppw_otf2_stream_open(run->archive, location->id, PPW_OTF2_ALL_KINDS);
    const struct ppw_otf2_stream_report *report = ppw_otf2_stream_report(stream);
    ppw_otf2_record *first = ppw_otf2_stream_step(stream);

    if (!first) {
        /* A writer need not make a file for a location without events. */
        location->is_lost = report->problem && location->declared_events;
        if (location->is_lost)
            ppw_otf2_note_damage(run, location, report->problem);
        location->has_events =
            !location->is_lost && ppw_otf2_property(run->archive, PPW_OTF2_OF_LOCATION,
                                                    location->id, "start_ns", PPW_UNKNOWN) >= 0;
        return;
    }
    run->stored_events += report->stored_events;
    location->has_events = true;
    location->first_ticks = first->ticks;
    *without_definitions += report->lacks_definitions;
    *with_definitions += report->has_definitions;
    run->origin_ticks = MIN(run->origin_ticks, first->ticks);
    if (first->kind == PPW_OTF2_PROGRAM_BEGIN) {
        location->pid = MIN(first->key, INT32_MAX);
        if (!run->command) {
            run->command = g_strdup(first->text);
            run->program = g_path_get_basename(ppw_otf2_string(run->archive, first->ref));
        }
    }
}

static void survey_all(struct ppw_otf2_reading *run)
{
    const ppw_otf2_archive *archive = run->archive;
    bool has_doubtful_metrics = ppw_otf2_needs_metric_survey(archive);
    int64_t without = 0, with = 0;

    run->origin_ticks = archive->is_own ? archive->offset_ticks : UINT64_MAX;
    for (unsigned i = 0; i < archive->locations->len; i++) {
        struct ppw_otf2_location *location = archive->locations->pdata[i];

        survey(run, location, &without, &with);
        if (location->has_events && has_doubtful_metrics)
            ppw_otf2_survey_metrics(run, location);
    }
    run->lacking_definitions = with ? without : 0;
}

/* As many bits as the rate leaves room for: the error stays under a nanosecond in 104 days. */
static void set_clock(struct ppw_otf2_reading *run)
{
    uint64_t rate = run->archive->ticks_a_second;

    run->shift = 1;
    while (run->shift < 90 && ((unsigned __int128)NS_A_SECOND << run->shift) / rate >> 62 == 0)
        run->shift++;
    run->ns_a_tick = (((unsigned __int128)NS_A_SECOND << run->shift) + rate / 2) / rate;
}

static bool is_thread(const struct ppw_otf2_location *location)
{
    return location->type != OTF2_LOCATION_TYPE_METRIC &&
           location->type != OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
}

static struct ppw_otf2_process *process_of(const ppw_otf2_archive *archive,
                                           const struct ppw_otf2_location *location)
{
    struct ppw_otf2_process *process =
        ppw_otf2_definition(archive, PPW_OTF2_PROCESSES, location->process);

    if (process)
        return process;
    process = g_new(struct ppw_otf2_process, 1);
    *process = (struct ppw_otf2_process){ OTF2_UNDEFINED_STRING, OTF2_UNDEFINED_SYSTEM_TREE_NODE,
                                          OTF2_UNDEFINED_LOCATION_GROUP, NULL };
    return ppw_otf2_keep(archive->tables[PPW_OTF2_PROCESSES], location->process, process);
}

static struct ppw_otf2_crew *crew_of(struct ppw_otf2_reading *run,
                                     const struct ppw_otf2_location *location)
{
    struct ppw_otf2_process *process = process_of(run->archive, location);

    if (!process->crew) {
        process->crew = g_new(struct ppw_otf2_crew, 1);
        *process->crew = (struct ppw_otf2_crew){
            .definition = location->process,
            .rank = PPW_UNKNOWN,
            .locations = g_ptr_array_new(),
            .is_complete = true,
            .openers = ppw_otf2_table_new((GDestroyNotify)g_array_unref),
        };
        g_ptr_array_add(run->crews, process->crew);
    }
    return process->crew;
}

/* An accelerator, or a group that only takes readings, is no process of the run. */
static struct ppw_otf2_crew *host_crew(struct ppw_otf2_reading *run,
                                       const struct ppw_otf2_location *location)
{
    const struct ppw_otf2_process *own = process_of(run->archive, location);
    const struct ppw_otf2_process *creator =
        ppw_otf2_definition(run->archive, PPW_OTF2_PROCESSES, own->creator);

    return own->crew                  ? own->crew
           : creator && creator->crew ? creator->crew
           : run->crews->len          ? run->crews->pdata[0]
                                      : crew_of(run, location);
}

static void form_crews(struct ppw_otf2_reading *run)
{
    const GPtrArray *locations = run->archive->locations;

    for (unsigned i = 0; i < locations->len; i++) {
        struct ppw_otf2_location *location = locations->pdata[i];

        if (location->has_events && is_thread(location)) {
            g_ptr_array_add(crew_of(run, location)->locations, location);
            crew_of(run, location)->threads++;
        }
    }
    for (unsigned i = 0; i < locations->len; i++) {
        struct ppw_otf2_location *location = locations->pdata[i];
        struct ppw_otf2_crew *crew = process_of(run->archive, location)->crew;

        if (location->has_events && !is_thread(location))
            g_ptr_array_add(host_crew(run, location)->locations, location);
        else if (location->is_lost && is_thread(location) && crew)
            crew->is_complete = false;
    }
}

static void set_address(struct ppw_otf2_location *location, uint32_t address)
{
    if (!location->has_address)
        location->address = address;
    location->has_address = true;
}

static void give_ranks(struct ppw_otf2_reading *run)
{
    static const OTF2_Paradigm paradigms[] = { OTF2_PARADIGM_MPI, OTF2_PARADIGM_SHMEM,
                                               OTF2_PARADIGM_UPC, OTF2_PARADIGM_GASPI };
    const struct ppw_otf2_group *world = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(paradigms) && !(world && world->count); i++)
        world = ppw_otf2_definition(run->archive, PPW_OTF2_WORLDS, paradigms[i]);
    run->world_size = world ? world->count : 0;
    for (uint32_t rank = 0; rank < run->world_size; rank++) {
        struct ppw_otf2_location *location =
            ppw_otf2_definition(run->archive, PPW_OTF2_LOCATIONS, world->members[rank]);
        struct ppw_otf2_crew *crew = location ? process_of(run->archive, location)->crew : NULL;

        if (location)
            set_address(location, rank);
        if (crew && crew->rank < 0)
            crew->rank = (int32_t)rank;
    }
}

static int by_rank(const void *a, const void *b)
{
    const struct ppw_otf2_crew *const *left = a, *const *right = b;

    return PPW_COMPARE((uint32_t)(*left)->rank, (uint32_t)(*right)->rank);
}

static int64_t own(const struct ppw_otf2_reading *run, enum ppw_otf2_owner owner, uint64_t id,
                   const char *name, int64_t otherwise, int64_t most)
{
    int64_t value = ppw_otf2_property(run->archive, owner, id, name, otherwise);

    return value >= PPW_UNKNOWN && value <= most ? value : otherwise;
}

struct ppw_process ppw_otf2_describe_process(const struct ppw_otf2_reading *run,
                                             const struct ppw_otf2_crew *crew)
{
    const ppw_otf2_archive *archive = run->archive;
    const struct ppw_otf2_location *first = crew->locations->pdata[0];
    const struct ppw_otf2_host *host =
        ppw_otf2_definition(archive, PPW_OTF2_HOSTS, process_of(archive, first)->host);
    uint32_t id = crew->definition;
    int64_t command = own(run, PPW_OTF2_OF_PROCESS, id, "command", PPW_UNKNOWN, UINT32_MAX);
    const struct ppw_otf2_process *parent =
        ppw_otf2_definition(archive, PPW_OTF2_PROCESSES,
                            own(run, PPW_OTF2_OF_PROCESS, id, "parent", PPW_UNKNOWN, UINT32_MAX));

    return (struct ppw_process){
        .host = host ? ppw_otf2_string(archive, host->name) : "",
        .command = command >= 0   ? ppw_otf2_string(archive, command)
                   : run->command ? run->command
                                  : "",
        .pid = own(run, PPW_OTF2_OF_PROCESS, id, "pid", (int64_t)first->pid, INT64_MAX),
        .parent = parent && parent->crew ? parent->crew->process : PPW_NO_ID,
        .rank = (int32_t)own(run, PPW_OTF2_OF_PROCESS, id, "rank", crew->rank, INT32_MAX),
        .complete = crew->is_complete && own(run, PPW_OTF2_OF_PROCESS, id, "complete", true, true),
    };
}

struct ppw_location ppw_otf2_describe_location(const struct ppw_otf2_reading *run,
                                               const struct ppw_otf2_crew *crew, uint32_t index)
{
    const struct ppw_otf2_location *location = crew->locations->pdata[index];
    const char *name = ppw_otf2_string(run->archive, location->name);
    int64_t start_ns = ppw_otf2_ns(run, location->first_ticks);
    uint64_t id = location->id;

    start_ns = own(run, PPW_OTF2_OF_LOCATION, id, "start_ns", start_ns, PPW_BUILDER_MAX_NS);
    return (struct ppw_location){
        .process = crew->process,
        .thread = own(run, PPW_OTF2_OF_LOCATION, id, "thread", index, INT32_MAX) & INT32_MAX,
        .node = own(run, PPW_OTF2_OF_LOCATION, id, "node",
                    run->crews->len == 1 ? index : location->address, INT32_MAX) &
                INT32_MAX,
        .name = name,
        .start_ns = CLAMP(start_ns, 0, PPW_BUILDER_MAX_NS),
        .cpu_ns = own(run, PPW_OTF2_OF_LOCATION, id, "cpu_ns", PPW_UNKNOWN, INT64_MAX),
        .working = own(run, PPW_OTF2_OF_LOCATION, id, "working",
                       is_thread(location) || !crew->threads, true),
    };
}

bool ppw_otf2_lay_out(struct ppw_otf2_reading *run, GError **error)
{
    set_clock(run);
    survey_all(run);
    form_crews(run);
    give_ranks(run);
    if (!run->crews->len)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, run->archive->anchor,
                              "no location has events%s%s", run->first_damage ? "; " : "",
                              run->first_damage ? run->first_damage : "");
    if (!run->archive->is_own)
        g_ptr_array_sort(run->crews, by_rank);

    uint32_t spare_node = run->world_size;

    for (unsigned i = 0; i < run->crews->len; i++) {
        struct ppw_otf2_crew *crew = run->crews->pdata[i];
        uint32_t node = crew->rank >= 0 ? (uint32_t)crew->rank : spare_node++;

        crew->process = i;
        for (unsigned j = 0; j < crew->locations->len; j++) {
            struct ppw_otf2_location *location = crew->locations->pdata[j];

            set_address(location, node);
        }
    }
    return true;
}
