/* The last-calls view: where each thread stood when its record ends. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

#define STOPS_NAMED 5
#define NODES_NAMED 4

enum {
    NODE,
    THREAD,
    END,
    COMPLETE,
    NAME,
    CALLSITE,
    PATH
};

static const struct ppw_column columns[] = {
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [END] = { "end_ns", "Record ends", PPW_TYPE_DURATION, false },
    [COMPLETE] = { "complete", "Process finished", PPW_TYPE_FLAG, false },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, true },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [PATH] = { "path", "Path", PPW_TYPE_TEXT, false },
};

/* As in the tree view, the thread's root is named only where it stands alone. */
static char *join_names(const struct ppw_records *records, uint32_t path)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    GString *joined = g_string_new(NULL);

    do {
        g_ptr_array_add(names, (char *)ppw_path_region(records, path)->name);
        path = records->paths[path].parent;
    } while (path != PPW_NO_ID && records->paths[path].parent != PPW_NO_ID);
    for (guint i = names->len; i-- > 0;)
        g_string_append_printf(joined, "%s%s", (char *)names->pdata[i], i ? ";" : "");
    return g_string_free(joined, false);
}

static void set_last_call(struct ppw_table *table, uint32_t row, const ppw_reader *reader,
                          uint32_t path)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_site *site = &records->sites[records->paths[path].site];
    struct ppw_source source = ppw_site_source(reader, site);
    g_autofree char *names = join_names(records, path);

    ppw_table_set(table, row, NAME, ppw_text(records->regions[site->region].name));
    ppw_table_set(table, row, PATH, ppw_text(names));
    ppw_set_place(table, row, CALLSITE, source);
    ppw_table_set_source(table, row, source);
}

/* The unfinished threads that stood at one site. */
struct stop {
    uint32_t site, threads;
    uint32_t nodes[NODES_NAMED], node_count;
    bool has_more_nodes;
};

static void join_stop(struct stop *stop, uint32_t node)
{
    stop->threads++;
    for (uint32_t i = 0; i < stop->node_count; i++)
        if (stop->nodes[i] == node)
            return;
    if (stop->node_count < NODES_NAMED)
        stop->nodes[stop->node_count++] = node;
    else
        stop->has_more_nodes = true;
}

/* Where many wait for a few, the few are to blame. */
static int rarest_first(const void *a, const void *b)
{
    const struct stop *left = a, *right = b;

    return (left->threads > right->threads) - (left->threads < right->threads);
}

static GArray *list_stops(const struct ppw_records *records)
{
    GArray *stops = g_array_new(false, false, sizeof(struct stop));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    for (uint32_t id = 0; id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];

        if (records->processes[location->process].complete || location->last_path == PPW_NO_ID ||
            records->paths[location->last_path].parent == PPW_NO_ID)
            continue;

        uint32_t site = records->paths[location->last_path].site;
        unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(places, &records->sites[site]));

        if (!place) {
            place = g_array_append_vals(stops, &(struct stop){ .site = site }, 1)->len;
            g_hash_table_insert(places, (void *)&records->sites[site], GUINT_TO_POINTER(place));
        }
        join_stop(&g_array_index(stops, struct stop, place - 1), location->node);
    }
    g_array_sort(stops, rarest_first);
    return stops;
}

bool ppw_note_stops(const struct ppw_view_job *job)
{
    g_autoptr(GArray) stops = list_stops(ppw_job_records(job));
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < MIN(stops->len, STOPS_NAMED); i++) {
        const struct stop *stop = &g_array_index(stops, struct stop, i);

        g_string_append_printf(text, "%s%u in ", i ? "; " : "", stop->threads);
        ppw_append_call(text, ppw_job_reader(job), stop->site);
        g_string_append(text, stop->node_count > 1 ? " on nodes" : " on node");
        for (uint32_t nth = 0; nth < stop->node_count; nth++)
            g_string_append_printf(text, "%s %u", nth ? "," : "", stop->nodes[nth]);
        g_string_append(text, stop->has_more_nodes ? " and others" : "");
    }
    if (stops->len > STOPS_NAMED)
        g_string_append_printf(text, "; the rest in %u other places", stops->len - STOPS_NAMED);
    if (stops->len)
        ppw_table_add_notice(job->table, "stops",
                             "Threads that did not finish, the fewest first: %s.", text->str);
    return stops->len > 0;
}

bool ppw_fill_last_calls(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    struct ppw_table *table = job->table;

    if (!ids)
        return false;
    ppw_table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < ids->len; i++) {
        const struct ppw_location *location = &records->locations[g_array_index(ids, uint32_t, i)];
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

        ppw_table_set(table, row, NODE, ppw_count(location->node));
        ppw_table_set(table, row, THREAD, ppw_count(location->thread));
        if (records->summary.wall_ns)
            ppw_table_set(table, row, END, ppw_duration(location->end_ns));
        ppw_table_set(table, row, COMPLETE,
                      ppw_flag(records->processes[location->process].complete));
        if (location->last_path != PPW_NO_ID)
            set_last_call(table, row, ppw_job_reader(job), location->last_path);
    }
    if (ppw_note_stops(job) && ppw_has_transfers(records))
        ppw_table_add_notice(table, "messages_left", "%s messages that nothing received.",
                             ppw_has_trace(records)
                                 ? "The view waits names any"
                                 : "After ppwrun --trace, the view waits names any");
    return true;
}
