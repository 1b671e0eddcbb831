/* The last-calls view: where each thread stood when its record ends. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"
#include "format/store/awaited.h"
#include "format/wire/compare.h"

#define STOPS_NAMED 5
#define NODES_NAMED 4
#define WAITERS_NAMED 6
#define WORLD "MPI_COMM_WORLD"

enum {
    NODE,
    THREAD,
    END,
    COMPLETE,
    NAME,
    CALLSITE,
    PATH,
    WAITS_FOR,
    AWAITED,
    PEER,
    TAG,
    COMMUNICATOR
};

static const struct ppw_column columns[] = {
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [END] = { "end_ns", "Record ends", PPW_TYPE_DURATION, false },
    [COMPLETE] = { "complete", "Process finished", PPW_TYPE_FLAG, false },
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, true },
    [CALLSITE] = { "callsite", "Call site", PPW_TYPE_TEXT, false },
    [PATH] = { "path", "Path", PPW_TYPE_TEXT, false },
    [WAITS_FOR] = { "waits_for", "Waits for", PPW_TYPE_TEXT, false },
    [AWAITED] = { "awaited", "Awaited", PPW_TYPE_COUNT, true },
    [PEER] = { "peer", "Peer", PPW_TYPE_COUNT, true },
    [TAG] = { "tag", "Tag", PPW_TYPE_COUNT, true },
    [COMMUNICATOR] = { "communicator", "Communicator", PPW_TYPE_TEXT, true },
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

static void append_number(GString *text, const char *what, uint32_t number)
{
    if (number == PPW_NO_ID)
        g_string_append_printf(text, "any %s", what);
    else
        g_string_append_printf(text, "%s %u", what, number);
}

static void append_one_awaited(GString *text, const struct ppw_awaited *awaited)
{
    if (awaited->kind == PPW_AWAIT_OTHER) {
        g_string_append(text, "an operation without a known peer");
        return;
    }
    if (awaited->kind == PPW_AWAIT_COLLECTIVE) {
        g_string_append(text, "a collective");
    } else {
        append_number(text, "rank", awaited->peer);
        g_string_append(text, awaited->kind == PPW_AWAIT_SENDER ? " to send " : " to receive ");
        append_number(text, "tag", awaited->tag);
    }
    if (g_strcmp0(awaited->communicator, WORLD) != 0)
        g_string_append_printf(text, " on %s",
                               awaited->communicator ? awaited->communicator
                                                     : "an unnamed communicator");
}

/* Requests past those described may be persistent ones that were not started. */
static void append_awaited(GString *text, const struct ppw_awaited *rows, uint32_t count)
{
    bool has_more = rows->among > count;

    if (count > 1 || has_more)
        g_string_append(text, rows->needs_all ? "one or more of: " : "any of: ");
    for (uint32_t i = 0; i < count; i++) {
        g_string_append(text, i ? ", " : "");
        append_one_awaited(text, &rows[i]);
    }
    if (has_more)
        g_string_append_printf(text, ", and up to %u more", rows->among - count);
}

static void set_awaited(struct ppw_table *table, uint32_t row, const ppw_reader *reader,
                        uint32_t location)
{
    uint32_t count;
    const struct ppw_awaited *awaited = ppw_reader_awaited(reader, location, &count);

    if (!count)
        return;

    g_autoptr(GString) text = g_string_new(NULL);

    append_awaited(text, awaited, count);
    ppw_table_set(table, row, WAITS_FOR, ppw_text(text->str));
    ppw_table_set(table, row, AWAITED, ppw_count(awaited->among));
    if (awaited->among == 1 && awaited->peer != PPW_NO_ID)
        ppw_table_set(table, row, PEER, ppw_count(awaited->peer));
    if (awaited->among == 1 && awaited->tag != PPW_NO_ID)
        ppw_table_set(table, row, TAG, ppw_count(awaited->tag));
    if (awaited->among == 1 && awaited->communicator)
        ppw_table_set(table, row, COMMUNICATOR, ppw_text(awaited->communicator));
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

    return PPW_COMPARE(left->threads, right->threads);
}

/* The site at which an unfinished thread stood, or PPW_NO_ID. */
static uint32_t stop_site(const struct ppw_records *records, const struct ppw_location *location)
{
    if (records->processes[location->process].complete || location->last_path == PPW_NO_ID ||
        records->paths[location->last_path].parent == PPW_NO_ID)
        return PPW_NO_ID;
    return records->paths[location->last_path].site;
}

static GArray *list_stops(const struct ppw_records *records)
{
    GArray *stops = g_array_new(false, false, sizeof(struct stop));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    for (uint32_t id = 0; id < records->location_count; id++) {
        const struct ppw_location *location = &records->locations[id];
        uint32_t site = stop_site(records, location);

        if (site == PPW_NO_ID)
            continue;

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

static void append_waiter(GString *text, const struct ppw_records *records,
                          const struct ppw_location *location)
{
    int32_t rank = records->processes[location->process].rank;

    g_string_append_printf(text, "%u", rank < 0 ? location->node : (uint32_t)rank);
    if (location->thread)
        g_string_append_printf(text, ", thread %u,", location->thread);
    g_string_append(text, " waits for ");
}

/* A sentence on the threads at the stops that are named, in their order. */
static void append_waiters(GString *text, const ppw_reader *reader, const GArray *stops)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    uint32_t waiters = 0;

    for (unsigned i = 0; i < MIN(stops->len, STOPS_NAMED); i++)
        for (uint32_t id = 0; id < records->location_count; id++) {
            uint32_t count;
            const struct ppw_awaited *awaited = ppw_reader_awaited(reader, id, &count);

            if (!count || stop_site(records, &records->locations[id]) !=
                              g_array_index(stops, struct stop, i).site)
                continue;
            if (waiters == WAITERS_NAMED) {
                g_string_append(text, "; last-calls has the rest");
                return;
            }
            g_string_append(text, waiters++ ? "; rank " : ". Rank ");
            append_waiter(text, records, &records->locations[id]);
            append_awaited(text, awaited, count);
        }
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
    append_waiters(text, ppw_job_reader(job), stops);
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
    uint32_t awaited = 0;

    if (!ids)
        return false;
    for (guint i = 0; i < ids->len && !awaited; i++)
        ppw_reader_awaited(ppw_job_reader(job), g_array_index(ids, uint32_t, i), &awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        struct ppw_column column = columns[i];

        column.hidden |= i == WAITS_FOR && !awaited;
        ppw_table_add_columns(table, &column, 1);
    }
    ppw_table_make_prose(table, WAITS_FOR);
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
        set_awaited(table, row, ppw_job_reader(job), g_array_index(ids, uint32_t, i));
    }
    if (ppw_note_stops(job) && ppw_has_transfers(records))
        ppw_table_add_notice(table, "messages_left", "%s messages that nothing received.",
                             ppw_has_trace(records)
                                 ? "The view waits names any"
                                 : "After ppwrun --trace, the view waits names any");
    return true;
}
