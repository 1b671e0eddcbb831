/* The profile and tree views: a run's costs in the shape of a list or a tree. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/cost_rows.h"
#include "analyzer/views/window.h"
#include "viz/cell_text.h"

#define THROTTLED_NAMED 4
#define NAME_COLUMNS 40

static bool add_rows_by_location(struct ppw_cost_rows *rows, const GArray *locations,
                                 GError **error)
{
    const struct ppw_query *query = rows->job->query;
    g_autoptr(ppw_sheet) one = ppw_sheet_new();
    g_autoptr(ppw_sheet) all = ppw_sheet_new();
    g_autoptr(ppw_window) window = NULL;
    g_autoptr(ppw_cost_feed) feed =
        ppw_cost_feed_new(ppw_job_reader(rows->job), locations, PPW_WHOLE_COSTS);

    if (ppw_query_has_window(query) && !(window = ppw_window_new(rows->job, error)))
        return false;
    for (guint i = 0; i < locations->len; i++) {
        uint32_t id = g_array_index(locations, uint32_t, i);

        if (!ppw_location_sheet(rows->job, window, feed, id, rows->shape, one, error))
            return false;
        if (query->by == PPW_BY_THREAD) {
            ppw_cost_rows_add(rows, one, &rows->shape->records->locations[id]);
        } else {
            ppw_sheet_combine(all, one, query->aggregate);
            ppw_sheet_combine_counters(all, one, query->aggregate);
        }
    }
    ppw_cost_rows_add(rows, all, NULL);
    return true;
}

/* The file holds these sums, so the usual question costs the same for any number of threads. */
static void add_rows_from_stored_sums(struct ppw_cost_rows *rows)
{
    const struct ppw_records *records = rows->shape->records;
    struct ppw_costs costs = PPW_COSTS_OF_RUN(records);
    g_autoptr(ppw_sheet) sheet = ppw_sheet_new();
    g_auto(ppw_counted_paths) counted = ppw_counted_paths_of_run(records);

    ppw_sheet_fill(sheet, rows->shape, &costs);
    ppw_sheet_count(sheet, rows->shape, &costs, &counted);
    ppw_cost_rows_add(rows, sheet, NULL);
}

static bool fill(const struct ppw_view_job *job, enum ppw_buckets_kind kind, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const struct ppw_query *query = job->query;
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);
    g_autoptr(ppw_buckets) shape = ppw_buckets_new(kind, records, query);
    struct ppw_cost_rows rows;
    bool done = true;
    uint32_t ranked;

    if (!locations || !ppw_job_find_measure(job, &ranked, error))
        return false;
    if (shape->most_levels != UINT32_MAX)
        ppw_table_add_notice(job->table, "callers_cut",
                             "The tree of callers stops at %u levels to stay of a workable size.",
                             shape->most_levels);
    if (ranked != PPW_NO_ID && records->counters[ranked].is_level &&
        g_str_equal(ppw_table_name(job->table), "flame"))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s is a level, which does not add up as a flame graph's widths do",
                             query->counter);
    ppw_table_set_fact(job->table, "measure",
                       ppw_text(ranked != PPW_NO_ID ? records->counters[ranked].name : "Time"));
    ppw_cost_rows_begin(&rows, job, shape);
    if (ranked != PPW_NO_ID)
        ppw_cost_rows_rank_by_counter(&rows, ranked);
    if (locations->len == records->location_count && query->by != PPW_BY_THREAD &&
        query->aggregate == PPW_AGGREGATE_SUM && !ppw_query_has_window(query))
        add_rows_from_stored_sums(&rows);
    else
        done = add_rows_by_location(&rows, locations, error);
    ppw_cost_rows_end(&rows);
    return done;
}

/* They take little time as a rule, so their rows lie far down. */
static void name_throttled(struct ppw_table *table)
{
    uint32_t flags = ppw_table_find_column(table, "throttled"), count = 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);

    for (uint32_t row = 0; row < ppw_table_row_count(table); row++) {
        const char *name = ppw_table_function(table, row);

        if (name && ppw_cell_number(ppw_table_cell(table, row, flags)) > 0 &&
            g_hash_table_add(seen, (char *)name) && count++ < THROTTLED_NAMED)
            ppw_format_name(g_string_append(names, count > 1 ? ", " : ""), name, NAME_COLUMNS);
    }
    if (count > THROTTLED_NAMED)
        g_string_append_printf(names, " and %u more, which --sort=throttled lists",
                               count - THROTTLED_NAMED);
    if (count)
        ppw_table_add_notice(table, "throttled",
                             "Figures marked >= are lower bounds. Throttled: %s. ppwrun "
                             "--disable-throttling times every call.",
                             names->str);
}

bool ppw_fill_profile(const struct ppw_view_job *job, GError **error)
{
    if (!fill(job, PPW_BUCKETS_FLAT, error))
        return false;
    name_throttled(job->table);
    return true;
}

bool ppw_fill_tree(const struct ppw_view_job *job, GError **error)
{
    return fill(job, job->query->callers ? PPW_BUCKETS_CALLERS : PPW_BUCKETS_TOP_DOWN, error);
}
