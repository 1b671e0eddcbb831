/* The operations view: each node's time by the class of what it was doing. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/traced.h"
#include "analyzer/views/window.h"
#include "format/wire/compare.h"

enum {
    NODE,
    THREADS,
    TOTAL,
    COMPUTE_SHARE,
    FIRST_CLASS,
    COLUMNS = FIRST_CLASS + PPW_CLASS_COUNT
};

static const struct ppw_column columns[COLUMNS] = {
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREADS] = { "threads", "Threads", PPW_TYPE_COUNT, false },
    [TOTAL] = { "total_ns", "Total", PPW_TYPE_DURATION, false },
    [COMPUTE_SHARE] = { "compute_share", "Compute %", PPW_TYPE_RATIO, false },
    /* In the order of enum ppw_region_class. */
    { "compute_ns", "Compute", PPW_TYPE_DURATION, false },
    { "global_sync_ns", "Global sync", PPW_TYPE_DURATION, false },
    { "peer_sync_ns", "Peer sync", PPW_TYPE_DURATION, false },
    { "outbound_ns", "Outbound", PPW_TYPE_DURATION, false },
    { "inbound_ns", "Inbound", PPW_TYPE_DURATION, false },
    { "lock_ns", "Locks", PPW_TYPE_DURATION, false },
    { "io_ns", "I/O", PPW_TYPE_DURATION, false },
    { "memory_ns", "Memory", PPW_TYPE_DURATION, false },
    { "recorder_ns", "Recorder", PPW_TYPE_DURATION, false },
};

struct node_times {
    uint32_t node, threads;
    int64_t total_ns, class_ns[PPW_CLASS_COUNT];
    bool is_estimated[PPW_CLASS_COUNT];
    struct ppw_counted *counted; /* by counter */
};

static void clear_times(void *times)
{
    g_free(((struct node_times *)times)->counted);
}

static int by_node(const void *a, const void *b, void *context)
{
    const struct ppw_location *locations = ((const struct ppw_records *)context)->locations;
    uint32_t left = locations[*(const uint32_t *)a].node,
             right = locations[*(const uint32_t *)b].node;

    return PPW_COMPARE(left, right);
}

/* An idle helper's life would pass for computing. A thread that is asked for is shown anyway. */
static void keep_working(GArray *ids, const struct ppw_records *records)
{
    uint32_t *all = (uint32_t *)ids->data, kept = 0;

    for (unsigned i = 0; i < ids->len; i++)
        if (records->locations[all[i]].working)
            all[kept++] = all[i];
    if (kept)
        g_array_set_size(ids, kept);
}

static bool add_location(const struct ppw_view_job *job, ppw_window *window, ppw_cost_feed *feed,
                         uint32_t id, struct node_times *times, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) stored = NULL;
    g_auto(ppw_counted_paths) counted = { 0 };
    struct ppw_costs costs;

    if (!ppw_location_costs(job, window, feed, id, &costs, &stored, error) ||
        !ppw_location_counted(job, window, id, &counted, error))
        return false;
    if (!times->threads++)
        times->counted = g_new0(struct ppw_counted, records->counter_count);
    for (uint32_t i = 0; i < records->counter_count; i++)
        ppw_counted_combine(&times->counted[i], &counted.wholes[i], &records->counters[i],
                            PPW_AGGREGATE_SUM);
    for (uint32_t i = 0; i < costs.count; i++) {
        const struct ppw_cost *cost = &costs.costs[i];
        enum ppw_region_class class =
            records->regions[records->sites[costs.paths[cost->path].site].region].class;

        if (__builtin_add_overflow(times->total_ns, cost->self_ns, &times->total_ns))
            return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has times too long to add up",
                                 job->input->revisions->runs->name);
        times->class_ns[class] += cost->self_ns;
        times->is_estimated[class] |= cost->estimated;
    }
    return ppw_job_continues(job, error);
}

/* A class that took no time anywhere is left to scripts. */
static void add_columns(struct ppw_table *table, const GArray *nodes)
{
    ppw_table_add_columns(table, columns, FIRST_CLASS);
    for (int nth = 0; nth < PPW_CLASS_COUNT; nth++) {
        struct ppw_column column = columns[FIRST_CLASS + nth];

        column.hidden = true;
        for (unsigned i = 0; i < nodes->len; i++)
            column.hidden &= g_array_index(nodes, struct node_times, i).class_ns[nth] == 0;
        ppw_table_add_columns(table, &column, 1);
    }
    ppw_table_make_minor(table, THREADS);
}

static void add_row(struct ppw_table *table, const struct ppw_records *records,
                    const struct node_times *times)
{
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    bool has_moved = false; /* samples that move time within computing leave its sum exact */

    ppw_table_set(table, row, NODE, ppw_count(times->node));
    ppw_table_set(table, row, THREADS, ppw_count(times->threads));
    if (times->total_ns || ppw_tells_waits(records))
        ppw_table_set(table, row, TOTAL, ppw_duration(times->total_ns));
    for (uint32_t i = 0; i < records->counter_count; i++)
        ppw_table_set(
            table, row, COLUMNS + i,
            ppw_counted_cell(&times->counted[i], &records->counters[i], PPW_AGGREGATE_SUM));
    if (!ppw_tells_waits(records))
        return;
    ppw_table_set(table, row, COMPUTE_SHARE,
                  ppw_ratio((double)times->class_ns[PPW_CLASS_COMPUTE] / (double)times->total_ns));
    for (int i = PPW_CLASS_COUNT; i-- > 0;) {
        bool is_estimated = i == PPW_CLASS_COMPUTE ? has_moved : times->is_estimated[i];

        has_moved |= is_estimated;
        ppw_table_set(
            table, row, FIRST_CLASS + i,
            ppw_marked(ppw_duration(times->class_ns[i]), is_estimated ? PPW_MARK_ESTIMATED : 0));
    }
}

bool ppw_has_operations(const struct ppw_records *records)
{
    for (uint32_t i = 0; i < records->region_count; i++)
        if (records->regions[i].class != PPW_CLASS_COMPUTE &&
            records->regions[i].class != PPW_CLASS_RECORDER)
            return true;
    return false;
}

bool ppw_fill_operations(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(struct node_times));
    g_autoptr(ppw_window) window = NULL;
    struct node_times *times = NULL;

    if (!ids || (ppw_query_has_window(job->query) && !(window = ppw_window_new(job, error))))
        return false;
    g_array_set_clear_func(nodes, clear_times);
    keep_working(ids, records);
    g_array_sort_with_data(ids, by_node, (void *)records);

    g_autoptr(ppw_cost_feed) feed = ppw_cost_feed_new(ppw_job_reader(job), ids, PPW_WHOLE_COSTS);

    for (unsigned i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i), node = records->locations[id].node;

        if (!times || times->node != node) {
            g_array_append_vals(nodes, &(struct node_times){ .node = node }, 1);
            times = &g_array_index(nodes, struct node_times, nodes->len - 1);
        }
        if (!add_location(job, window, feed, id, times, error))
            return false;
    }
    add_columns(job->table, nodes);
    for (uint32_t i = 0; i < records->counter_count; i++)
        ppw_counter_column(job->table, &records->counters[i], false, PPW_AGGREGATE_SUM);
    for (unsigned i = 0; i < nodes->len; i++)
        add_row(job->table, records, &g_array_index(nodes, struct node_times, i));
    if (!ppw_notice_unknown_waits(job->table, records, "its time is not divided") &&
        !ppw_has_operations(records))
        ppw_table_add_notice(job->table, "no_operations",
                             "The run made no call of a parallel runtime, so all its time counts "
                             "as computing.");
    return true;
}
