/* Finds the two files of a VMS run, and makes a trace of its units, with a thread for each core. */
#include "format/foreign/importer.h"
#include "format/foreign/places.h"
#include "format/foreign/text.h"
#include "format/foreign/vms_graph.h"

#include <inttypes.h>

#define GRAPH_PREFIX "LoopGraph."

enum {
    CYCLES,
    INSTRUCTIONS,
    MISSES,
    COUNTERS
};

static const char *const graph_names[] = { GRAPH_PREFIX "%", NULL };
static const char *const counter_names[] = { "Counter.%.csv", "Counters.%.csv", NULL };

struct conversion {
    const ppw_vms_graph *graph;
    ppw_builder *builder;
    ppw_places *places;
    ppw_binary *binary;
    GHashTable *sites; /* 1 more than each, by address */
    uint32_t idle_site, runtime_site, unit_site, edge_sites[PPW_STATED_EDGES];
    /* The core. */
    ppw_track *track;
    int64_t free_ns, totals[COUNTERS];
};

/* The first that exists of the names, with `number` for their %. */
static char *find_file(const char *folder, const char *const *names, const char *number)
{
    for (; *names; names++)
        for (int is_zipped = 0; is_zipped < 2; is_zipped++) {
            g_autoptr(GString) name = g_string_new(*names);

            g_string_replace(name, "%", number, 1);
            g_string_append(name, is_zipped ? ".gz" : "");

            g_autofree char *path = g_build_filename(folder, name->str, NULL);

            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    return NULL;
}

/* The graph that a path stands for which ends in a run's number and is no file; or NULL. */
static char *find_by_number(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *number = g_path_get_basename(path);
    g_autofree char *inner = g_build_filename(folder, "counters", NULL);
    char *found = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !(found = find_file(folder, graph_names, number)))
        found = find_file(inner, graph_names, number);
    return found;
}

static enum ppw_vms_file identify(const char *path)
{
    g_autofree char *head = g_malloc(PPW_HEAD_BYTES + 1);

    head[ppw_text_head(path, head, PPW_HEAD_BYTES)] = '\0';
    return ppw_vms_identify(head);
}

static char *find_other(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_auto(GStrv) parts = g_strsplit(name, ".", 3);
    const char *number = parts[0] && parts[1] ? parts[1] : "x";
    bool is_graph = g_str_has_prefix(name, GRAPH_PREFIX) || identify(path) == PPW_VMS_GRAPH;
    char *other = find_file(folder, is_graph ? counter_names : graph_names, number);
    g_autofree char *wanted =
        is_graph ? g_strdup_printf("Counter.%s.csv or Counters.%s.csv", number, number)
                 : g_strconcat(GRAPH_PREFIX, number, NULL);

    if (!other)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s is half of a VMS run, and there is no %s beside it. If the numbers differ, "
                    "name both files",
                    path, wanted);
    return other;
}

static bool read_pair(ppw_vms_graph *graph, const char *const *paths, GError **error)
{
    g_autofree char *numbered = find_by_number(*paths);
    g_autofree char *second = paths[1] ? find_by_number(paths[1]) : NULL;
    const char *first = numbered ? numbered : *paths;

    if (paths[1] && (paths[2] || second || identify(first) == identify(paths[1]))) {
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "a VMS run is one LoopGraph file and one file of counters");
        return false;
    }
    second = paths[1] ? g_strdup(paths[1]) : find_other(first, error);
    if (!second || !ppw_vms_graph_read(graph, first, error) ||
        !ppw_vms_graph_read(graph, second, error))
        return false;
    if (ppw_vms_schedule(graph, error))
        return true;
    g_prefix_error(error, "%s with %s: ", first, second);
    return false;
}

static uint32_t site_of(struct conversion *conversion, const struct ppw_vms_unit *unit)
{
    if (!unit || !unit->address)
        return PPW_NO_ID;

    void *key = GSIZE_TO_POINTER(unit->address);
    uint32_t site = GPOINTER_TO_UINT(g_hash_table_lookup(conversion->sites, key)) - 1;
    struct ppw_address at = { conversion->binary, unit->address };

    if (site == PPW_NO_ID) {
        site = ppw_places_site(conversion->places, at, at);
        g_hash_table_insert(conversion->sites, key, GUINT_TO_POINTER(site + 1));
    }
    return site;
}

/* The schedule keeps every event in order and in range, so none is refused. */
static void add(struct conversion *conversion, struct ppw_event event)
{
    ppw_track_add(conversion->track, &event, NULL);
}

static void add_call(struct conversion *conversion, uint32_t site, int64_t from_ns, int64_t to_ns)
{
    if (from_ns == to_ns)
        return;
    add(conversion, (struct ppw_event){ from_ns, site, .kind = PPW_EVENT_ENTER });
    add(conversion, (struct ppw_event){ to_ns, site, .kind = PPW_EVENT_LEAVE });
}

static void add_readings(struct conversion *conversion, int64_t time_ns, const int64_t *rises)
{
    for (unsigned id = 0; id < (conversion->graph->has_misses ? COUNTERS : MISSES); id++) {
        conversion->totals[id] = ppw_counts_join(false, conversion->totals[id], rises[id]);
        add(conversion, (struct ppw_event){ time_ns, PPW_NO_ID, 2, PPW_EVENT_COUNTER,
                                            .args = (uint64_t[]){ id, conversion->totals[id] } });
    }
}

static void add_edges(struct conversion *conversion, const struct ppw_vms_unit *unit)
{
    bool has_cause = unit->ready == conversion->free_ns;

    for (uint32_t i = 0; i < unit->edge_count; i++) {
        const struct ppw_vms_edge *edge = PPW_VMS_EDGE(conversion->graph, unit->first_edge + i);
        const struct ppw_vms_unit *from = PPW_VMS_UNIT(conversion->graph, edge->from);

        if (edge->is_dropped)
            continue;

        uint64_t args[] = {
            [PPW_STATED_ARG_SITE] = conversion->edge_sites[edge->kind],
            [PPW_STATED_ARG_KIND] = edge->kind,
            [PPW_STATED_ARG_OWNER] = (uint32_t)from->owner,
            [PPW_STATED_ARG_NUMBER] = (uint32_t)from->number,
            [PPW_STATED_ARG_CORE] = (uint32_t)(from->core + 1),
            [PPW_STATED_ARG_SLACK_NS] = unit->ready - ppw_vms_end(from),
            [PPW_STATED_ARG_AWAITED] = !has_cause && unit->ready == ppw_vms_end(from),
        };

        has_cause |= args[PPW_STATED_ARG_AWAITED];
        add(conversion, (struct ppw_event){ unit->ready, *args, G_N_ELEMENTS(args), PPW_EVENT_MARK,
                                            .args = args });
    }
}

static void add_unit(struct conversion *conversion, const struct ppw_vms_unit *unit)
{
    int64_t work_ns = unit->ready + unit->overhead, end_ns = ppw_vms_end(unit);
    uint32_t site = site_of(conversion, unit);
    uint32_t end_site = site_of(
        conversion, ppw_vms_graph_find(conversion->graph, unit->owner, (int64_t)unit->number + 1));
    uint64_t args[] = {
        [PPW_STATED_ARG_SITE] = conversion->unit_site,
        [PPW_STATED_ARG_KIND] = PPW_STATED_UNIT,
        [PPW_STATED_ARG_OWNER] = (uint32_t)unit->owner,
        [PPW_STATED_ARG_NUMBER] = (uint32_t)unit->number,
        [PPW_STATED_ARG_WAIT_NS] = unit->ready - conversion->free_ns,
        [PPW_STATED_ARG_OVERHEAD_NS] = unit->overhead,
        [PPW_STATED_ARG_WORK_NS] = unit->work,
        [PPW_STATED_ARG_SERIAL] = unit->serial,
        [PPW_STATED_ARG_FROM_SITE] = (uint32_t)(site + 1),
        [PPW_STATED_ARG_TO_SITE] = (uint32_t)(end_site + 1),
    };
    char label[32];

    g_snprintf(label, sizeof label, "(%d, %d)", unit->owner, unit->number);
    add_call(conversion, conversion->idle_site, conversion->free_ns, unit->ready);
    add_edges(conversion, unit);
    add_call(conversion, conversion->runtime_site, unit->ready, work_ns);
    add_readings(conversion, work_ns, (int64_t[COUNTERS]){ 0 });
    if (site != PPW_NO_ID)
        add(conversion, (struct ppw_event){ work_ns, site, .kind = PPW_EVENT_ENTER });
    add_readings(conversion, end_ns, (int64_t[]){ unit->work, unit->instructions, unit->misses });
    if (site != PPW_NO_ID)
        add(conversion, (struct ppw_event){ end_ns, site, .kind = PPW_EVENT_LEAVE });
    add(conversion, (struct ppw_event){ end_ns, *args, G_N_ELEMENTS(args), PPW_EVENT_MARK,
                                        .args = args, .text = label });
    conversion->free_ns = end_ns;
}

static void add_cores(struct conversion *conversion)
{
    const ppw_vms_graph *graph = conversion->graph;
    const uint32_t *at = (const uint32_t *)graph->order->data, *end = at + graph->order->len;
    uint32_t root = ppw_places_named_site(conversion->places, PPW_IMPORT_ROOT_REGION.name,
                                          PPW_REGION_THREAD, PPW_CLASS_COMPUTE);
    uint32_t process = ppw_builder_add_process(
        conversion->builder, &(struct ppw_process){ "", "", .parent = PPW_NO_ID,
                                                    .rank = PPW_UNKNOWN, .complete = true });

    while (at < end) {
        uint32_t core = PPW_VMS_UNIT(graph, *at)->core;
        g_autofree char *name = g_strdup_printf("core %u", core);

        conversion->track = ppw_builder_begin_track(
            conversion->builder,
            &(struct ppw_location){ process, core, core, name, .cpu_ns = PPW_UNKNOWN,
                                    .working = true },
            root);
        conversion->free_ns = 0;
        memset(conversion->totals, 0, sizeof conversion->totals);
        for (; at < end && PPW_VMS_UNIT(graph, *at)->core == core; at++)
            add_unit(conversion, PPW_VMS_UNIT(graph, *at));
        add_call(conversion, conversion->idle_site, conversion->free_ns, graph->expected);
        ppw_track_end(conversion->track, graph->expected);
    }
}

static void define(struct conversion *conversion)
{
    static const char *const names[COUNTERS] = { "cycles", "instructions",
                                                 "L1-dcache-load-misses" };
    ppw_places *places = conversion->places;

    for (unsigned id = 0; id < (conversion->graph->has_misses ? COUNTERS : MISSES); id++)
        ppw_builder_add_counter(conversion->builder,
                                &(struct ppw_counter){ names[id], "count", .backend = "VMS" });
    conversion->idle_site =
        ppw_places_named_site(places, "idle core", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);
    conversion->runtime_site =
        ppw_places_named_site(places, "VMS runtime", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);
    conversion->unit_site = ppw_places_named_site(places, "unit", PPW_REGION_MARK, 0);
    for (enum ppw_stated_edge kind = 0; kind < PPW_STATED_EDGES; kind++)
        conversion->edge_sites[kind] =
            ppw_places_named_site(places, ppw_stated_edge_name(kind), PPW_REGION_MARK, 0);
}

static void explain(ppw_writer *writer, const struct conversion *conversion)
{
    const ppw_vms_graph *graph = conversion->graph;
    g_autofree char *unnamed = ppw_places_describe_unnamed(conversion->places);
    g_autofree char *expected = g_strdup_printf("%" PRId64, graph->expected);
    g_autofree char *actual =
        graph->last_stamp > graph->first_stamp
            ? g_strdup_printf("%" PRId64, graph->last_stamp - graph->first_stamp)
            : NULL;

    ppw_import_add_fact(writer, PPW_FACT_EXPECTED_TIME, expected);
    ppw_import_add_fact(writer, PPW_FACT_ACTUAL_TIME, actual);
    ppw_import_add_notice(writer, true, "times_are_cycles",
                          "VMS counts cycles, so 1 ns here is one cycle. Each unit starts as soon "
                          "as its edges and its core allow. Counters cover work only.");
    ppw_import_add_notice(writer, graph->has_core_last, "misses_before_core",
                          "The counters' last column stays the same during work, so it is taken as "
                          "the core, and the one before it as cache misses.");
    ppw_import_add_notice(writer, unnamed, "unnamed_addresses",
                          conversion->binary ? unnamed
                                             : "Give --binary=PROGRAM to see functions and lines "
                                               "in place of addresses.");
}

static bool read_run(struct ppw_import *import, GError **error)
{
    g_auto(ppw_vms_graph) graph = ppw_vms_graph_new(import->skipped);
    g_autoptr(ppw_builder) builder = ppw_builder_new(import->writer, PPW_BUILDER_CHUNK_EVENTS);
    g_autoptr(ppw_places) places = ppw_places_new(import->writer, builder);
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    const char *program = import->options->binary;
    struct conversion conversion = { &graph, builder, places,
                                     program ? ppw_places_binary(places, program, NULL) : NULL,
                                     .sites = sites };

    if (program && ppw_binary_problem(conversion.binary)) {
        g_propagate_error(error, g_error_copy(ppw_binary_problem(conversion.binary)));
        return false;
    }
    if (!read_pair(&graph, import->paths, error))
        return false;
    define(&conversion);
    add_cores(&conversion);
    explain(import->writer, &conversion);

    struct ppw_summary summary = ppw_builder_finish(builder);

    ppw_writer_set_summary(import->writer, &summary);
    return true;
}

static bool recognise(const char *path, const char *head, size_t size)
{
    g_autofree char *numbered = size ? NULL : find_by_number(path);

    return numbered || ppw_vms_identify(head) != PPW_VMS_NEITHER;
}

const struct ppw_importer ppw_vms_importer = { "VMS graph", recognise, read_run };
