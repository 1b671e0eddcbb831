/* The threads view: what one function, or each of the costliest, took on every thread. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/function_choice.h"
#include "analyzer/views/window.h"
#include "format/wire/compare.h"

#define TOP_FUNCTIONS 8

enum {
    NAME,
    NODE,
    THREAD,
    SELF,
    TOTAL,
    CALLS,
    AGAINST_MEAN,
    PLACE,
    COLUMNS
};

static const struct ppw_column columns[COLUMNS] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [SELF] = { "self_ns", "Self", PPW_TYPE_DURATION, false },
    [TOTAL] = { "total_ns", "Total", PPW_TYPE_DURATION, false },
    [CALLS] = { "calls", "Calls", PPW_TYPE_COUNT, false },
    [AGAINST_MEAN] = { "self_of_mean", "Self / mean", PPW_TYPE_RATIO, false },
    [PLACE] = { "place", "Node", PPW_TYPE_TEXT, true },
};

#define BY_PLACE                                                           \
    ppw_chart_columns, .zoom = PPW_ZOOM_X, .x = "place", .series = "name", \
                       .colours = PPW_COLOUR_NAME, .mean = true

const struct ppw_chart ppw_threads_charts[] = {
    { "self", "Self time on each thread{subject}", BY_PLACE, .variant = "Self",
      .values = { "self_ns" }, .stacked = true },
    { "total", "Total time on each thread{subject}", BY_PLACE, .variant = "Total",
      .values = { "total_ns" } },
    { "calls", "Calls on each thread{subject}", BY_PLACE, .variant = "Calls",
      .values = { "calls" } },
    { "functions", "Self time of each function, a bar a thread", ppw_chart_columns, "By function",
      .zoom = PPW_ZOOM_X, .x = "name", .series = "place", .values = { "self_ns" },
      .colours = PPW_COLOUR_RAMP },
    { 0 },
};

struct breakdown {
    const struct ppw_view_job *job;
    const struct ppw_records *records;
    ppw_window *window;
    ppw_buckets *buckets;
    GArray *locations; /* uint32_t */
    GArray *chosen;    /* of buckets */
    GArray *totals;    /* struct ppw_totals: for each location, those of the chosen */
    GArray *counted;   /* struct ppw_counted: for each of those, each counter's own amount */
    bool shares_nodes; /* some node has several of the locations */
};

static const struct ppw_location *location_at(const struct breakdown *breakdown, unsigned nth)
{
    return &breakdown->records->locations[g_array_index(breakdown->locations, uint32_t, nth)];
}

static const struct ppw_region *region_of(const struct breakdown *breakdown, uint32_t bucket)
{
    return &breakdown->records->regions[ppw_shape_bucket(breakdown->buckets, bucket)->region];
}

static ppw_cost_feed *new_feed(const struct breakdown *breakdown)
{
    return ppw_cost_feed_new(ppw_job_reader(breakdown->job), breakdown->locations, PPW_WHOLE_COSTS);
}

static bool fill_sheet(const struct breakdown *breakdown, ppw_cost_feed *feed, unsigned nth,
                       ppw_sheet *sheet, GError **error)
{
    return ppw_location_sheet(breakdown->job, breakdown->window, feed,
                              g_array_index(breakdown->locations, uint32_t, nth),
                              breakdown->buckets, sheet, error);
}

/* Samples decide where there is no time. */
static int by_self_time(const void *left, const void *right, void *sheet)
{
    const int64_t *first = ppw_sheet_totals(sheet, *(const uint32_t *)left)->amounts,
                  *second = ppw_sheet_totals(sheet, *(const uint32_t *)right)->amounts;
    enum ppw_amount which = first[PPW_SELF] || second[PPW_SELF] ? PPW_SELF : PPW_SAMPLES;

    return PPW_COMPARE(second[which], first[which]);
}

/* The file has the sums over a whole run. */
static bool sum_locations(const struct breakdown *breakdown, ppw_sheet *all, GError **error)
{
    const struct ppw_records *records = breakdown->records;
    g_autoptr(ppw_sheet) one = ppw_sheet_new();
    g_autoptr(ppw_cost_feed) feed = new_feed(breakdown);

    if (!breakdown->window && breakdown->locations->len == records->location_count) {
        ppw_sheet_fill(all, breakdown->buckets, &PPW_COSTS_OF_RUN(records));
        return true;
    }
    for (unsigned i = 0; i < breakdown->locations->len; i++) {
        if (!fill_sheet(breakdown, feed, i, one, error))
            return false;
        ppw_sheet_combine(all, one, PPW_AGGREGATE_SUM);
    }
    return true;
}

/* The functions of that name, or for NULL those with the most self time. */
static bool choose_functions(const struct breakdown *breakdown, const char *name, GError **error)
{
    g_autoptr(ppw_sheet) all = ppw_sheet_new();

    if (!sum_locations(breakdown, all, error))
        return false;
    for (unsigned i = 0; i < all->reached->len; i++) {
        uint32_t bucket = g_array_index(all->reached, uint32_t, i);
        const struct ppw_region *region = region_of(breakdown, bucket);

        if (name ? g_str_equal(region->name, name) : region->kind != PPW_REGION_THREAD)
            g_array_append_val(breakdown->chosen, bucket);
    }
    g_array_sort_with_data(breakdown->chosen, by_self_time, all);
    if (!name && breakdown->chosen->len > TOP_FUNCTIONS)
        g_array_set_size(breakdown->chosen, TOP_FUNCTIONS);
    return true;
}

/* Drops the helper threads that ran none of the functions, which would only lower the mean. */
static bool gather(struct breakdown *breakdown, GError **error)
{
    g_autoptr(ppw_sheet) sheet = ppw_sheet_new();
    g_autoptr(ppw_cost_feed) feed = new_feed(breakdown);
    uint32_t *ids = (uint32_t *)breakdown->locations->data, kept = 0;

    for (unsigned i = 0; i < breakdown->locations->len; i++) {
        bool counts = location_at(breakdown, i)->working;

        if (!fill_sheet(breakdown, feed, i, sheet, error))
            return false;
        for (unsigned j = 0; j < breakdown->chosen->len; j++) {
            uint32_t bucket = g_array_index(breakdown->chosen, uint32_t, j);
            struct ppw_totals totals = { 0 };

            if (bucket < sheet->totals->len && ppw_sheet_totals(sheet, bucket)->threads)
                totals = *ppw_sheet_totals(sheet, bucket);
            counts |= totals.threads > 0;
            g_array_append_val(breakdown->totals, totals);
            for (uint32_t id = 0; id < sheet->counter_count; id++)
                g_array_append_vals(breakdown->counted,
                                    totals.threads ? ppw_sheet_counted(sheet, bucket, id) + PPW_SELF
                                                   : &(struct ppw_counted){ 0 },
                                    1);
        }
        if (counts && kept)
            breakdown->shares_nodes |=
                location_at(breakdown, kept - 1)->node == location_at(breakdown, i)->node;
        if (counts)
            ids[kept++] = ids[i];
        g_array_set_size(breakdown->totals, kept * breakdown->chosen->len);
        g_array_set_size(breakdown->counted, breakdown->totals->len * sheet->counter_count);
    }
    g_array_set_size(breakdown->locations, kept);
    return true;
}

static const struct ppw_totals *totals_at(const struct breakdown *breakdown, unsigned location,
                                          unsigned function)
{
    return &g_array_index(breakdown->totals, struct ppw_totals,
                          location * breakdown->chosen->len + function);
}

static void set_counters(const struct breakdown *breakdown, uint32_t row, size_t nth)
{
    uint32_t count = breakdown->records->counter_count;

    for (uint32_t id = 0; id < count; id++)
        ppw_table_set(breakdown->job->table, row, COLUMNS + id,
                      ppw_counted_cell(
                          &g_array_index(breakdown->counted, struct ppw_counted, nth * count + id),
                          &breakdown->records->counters[id], PPW_AGGREGATE_SUM));
}

static void add_rows(const struct breakdown *breakdown, unsigned function)
{
    struct ppw_table *table = breakdown->job->table;
    const struct ppw_region *region =
        region_of(breakdown, g_array_index(breakdown->chosen, uint32_t, function));
    bool has_times = ppw_stand_in_for_time(ppw_job_reader(breakdown->job)) == PPW_NO_ID;
    double mean_ns = 0;

    for (unsigned i = 0; i < breakdown->locations->len; i++)
        mean_ns += (double)totals_at(breakdown, i, function)->amounts[PPW_SELF] /
                   breakdown->locations->len;
    for (unsigned i = 0; i < breakdown->locations->len; i++) {
        const struct ppw_location *location = location_at(breakdown, i);
        const struct ppw_totals *totals = totals_at(breakdown, i, function);
        unsigned floor = totals->throttled ? PPW_MARK_LOWER_BOUND : 0;
        uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
        g_autofree char *place = g_strdup_printf(breakdown->shares_nodes ? "%u.%u" : "%u",
                                                 location->node, location->thread);

        ppw_table_set(table, row, NAME, ppw_text(region->name));
        ppw_table_set(table, row, NODE, ppw_count(location->node));
        ppw_table_set(table, row, THREAD, ppw_count(location->thread));
        if (has_times) {
            ppw_table_set(table, row, SELF,
                          ppw_marked(ppw_duration(totals->amounts[PPW_SELF]),
                                     totals->self_estimated ? PPW_MARK_ESTIMATED : floor));
            ppw_table_set(table, row, TOTAL,
                          ppw_marked(ppw_duration(totals->amounts[PPW_TOTAL]),
                                     totals->total_estimated ? PPW_MARK_ESTIMATED : floor));
        }
        if (totals->timed || (!totals->threads && has_times))
            ppw_table_set(table, row, CALLS,
                          ppw_marked(ppw_count(totals->amounts[PPW_CALLS]), floor));
        ppw_table_set(table, row, AGAINST_MEAN,
                      ppw_ratio((double)totals->amounts[PPW_SELF] / mean_ns));
        ppw_table_set(table, row, PLACE, ppw_text(place));
        set_counters(breakdown, row, i * breakdown->chosen->len + function);
        ppw_table_set_source(
            table, row, ppw_source_at(ppw_job_reader(breakdown->job), region->file, region->line));
    }
}

static int by_node_and_thread(const void *left, const void *right, void *locations)
{
    const struct ppw_location *a = (const struct ppw_location *)locations + *(const uint32_t *)left,
                              *b =
                                  (const struct ppw_location *)locations + *(const uint32_t *)right;

    return a->node != b->node ? PPW_COMPARE(a->node, b->node) : PPW_COMPARE(a->thread, b->thread);
}

bool ppw_has_threads(const struct ppw_records *records)
{
    return records->location_count > 1;
}

bool ppw_fill_threads(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const struct ppw_query by_function = PPW_QUERY_INIT;
    const char *name = NULL;
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(struct ppw_totals));
    g_autoptr(GArray) counted = g_array_new(false, false, sizeof(struct ppw_counted));
    g_autoptr(ppw_buckets) buckets = ppw_buckets_new(PPW_BUCKETS_FLAT, records, &by_function);
    g_autoptr(ppw_window) window = NULL;

    if (!locations || (job->query->function && !(name = ppw_job_function(job, error))) ||
        (ppw_query_has_window(job->query) && !(window = ppw_window_new(job, error))))
        return false;

    struct breakdown breakdown = { job,       records, window,           buckets,
                                   locations, chosen,  .totals = totals, .counted = counted };
    struct ppw_column place = columns[PLACE];

    g_array_sort_with_data(locations, by_node_and_thread, (void *)records->locations);
    if (!choose_functions(&breakdown, name, error) || !gather(&breakdown, error))
        return false;
    place.title = breakdown.shares_nodes ? "Node.thread" : place.title;
    ppw_table_add_columns(job->table, columns, PLACE);
    ppw_table_add_columns(job->table, &place, 1);
    for (uint32_t id = 0; id < records->counter_count; id++)
        ppw_counter_column(job->table, &records->counters[id], false, PPW_AGGREGATE_SUM);
    if (!name && chosen->len == TOP_FUNCTIONS)
        ppw_table_set_fact(job->table, "subject",
                           ppw_text(", of the " G_STRINGIFY(TOP_FUNCTIONS) " costliest functions"));
    for (unsigned i = 0; i < chosen->len; i++)
        add_rows(&breakdown, i);
    return true;
}
