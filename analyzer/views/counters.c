/* The counters view: what each counter came to, how sure that is, and how it was counted. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/window.h"
#include "format/store/counts.h"
#include "format/store/events.h"

enum {
    NAME,
    VALUE,
    UNIT,
    STATUS,
    RUNNING,
    BACKEND,
    DOMAIN,
    SET,
    SCOPE,
    CAUSE,
    COLUMNS,
    NODE = COLUMNS,
    THREAD,
    LOCATION,
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Counter", PPW_TYPE_TEXT, false },
    [VALUE] = { "value", "Value", PPW_TYPE_NULL, false },
    [UNIT] = { "unit", "Unit", PPW_TYPE_TEXT, false },
    [STATUS] = { "status", "Status", PPW_TYPE_TEXT, false },
    [RUNNING] = { "running_share", "Counting", PPW_TYPE_RATIO, false },
    [BACKEND] = { "backend", "Back end", PPW_TYPE_TEXT, false },
    [DOMAIN] = { "domain", "Domain", PPW_TYPE_TEXT, false },
    [SET] = { "set", "Set", PPW_TYPE_COUNT, true },
    [SCOPE] = { "scope", "Scope", PPW_TYPE_TEXT, true },
    [CAUSE] = { "cause", "Cause", PPW_TYPE_TEXT, true }, /* a notice says it too */
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [LOCATION] = { "location", "Location", PPW_TYPE_TEXT, false },
};

static const char *const scope_names[PPW_SCOPE_COUNT] = { "thread", "process", "host", "program" };

struct amount {
    struct ppw_counted counted;
    double weighted_share, weight; /* of the time that it counted for, by the threads' lives */
};

static void add_row(struct ppw_table *table, const struct ppw_counter *counter,
                    const struct amount *amount, enum ppw_aggregate aggregate)
{
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    const struct ppw_counted *counted = &amount->counted;

    ppw_table_set(table, row, NAME, ppw_text(counter->name));
    ppw_table_set(table, row, VALUE, ppw_counted_cell(counted, counter, aggregate));
    ppw_table_set(table, row, UNIT, ppw_text(counter->unit));
    ppw_table_set(table, row, STATUS,
                  ppw_text(!counted->threads ? "unavailable"
                           : counted->marks  ? "estimated"
                                             : "exact"));
    ppw_table_set(table, row, RUNNING, ppw_ratio(amount->weighted_share / amount->weight));
    ppw_table_set(table, row, BACKEND, ppw_text(counter->backend));
    ppw_table_set(table, row, DOMAIN, ppw_text(counter->domain));
    ppw_table_set(table, row, SET, ppw_count(counter->turn));
    ppw_table_set(table, row, SCOPE, ppw_text(scope_names[counter->scope]));
    if (!counted->threads || counted->marks)
        ppw_table_set(table, row, CAUSE, ppw_text(counter->problem));
}

/* A stream's reading belongs to the window that it ends in. */
static bool count_stream(const struct ppw_view_job *job, uint32_t id, struct ppw_counted *parts,
                         GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    const struct ppw_query *query = job->query;
    g_autoptr(GArray) intervals = ppw_reader_load_interval_counts(ppw_job_reader(job), id, error);

    for (unsigned i = 0; intervals && i < intervals->len; i++) {
        const struct ppw_interval_count *at =
            &g_array_index(intervals, struct ppw_interval_count, i);
        struct ppw_counted part = { at->value, 1, ppw_counted_at(records, id, at->counter).marks };

        if ((query->from_ns == PPW_ALL || at->end_ns > query->from_ns) &&
            (query->to_ns == PPW_ALL || at->end_ns <= query->to_ns)) {
            ppw_counted_combine(&parts[at->counter], &part, &records->counters[at->counter],
                                PPW_AGGREGATE_SUM);
            parts[at->counter].threads = 1;
        }
    }
    return intervals != NULL;
}

/* Fills `parts`, by counter. */
static bool count_location(const struct ppw_view_job *job, ppw_window *window, uint32_t id,
                           struct ppw_counted *parts, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    g_auto(ppw_counted_paths) paths = { 0 };
    struct ppw_costs costs;

    if (!ppw_query_has_window(job->query)) {
        for (uint32_t counter = 0; counter < records->counter_count; counter++)
            parts[counter] = ppw_counted_at(records, id, counter);
        return true;
    }
    if (ppw_is_stream(records, id))
        return count_stream(job, id, parts, error);
    if (!ppw_location_costs(job, window, NULL, id, &costs, NULL, error) ||
        !ppw_location_counted(job, window, id, &paths, error))
        return false;
    for (uint32_t counter = 0; counter < records->first_stream.counter; counter++)
        parts[counter] = paths.wholes[counter];
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool add_location(const struct ppw_view_job *job, ppw_window *window, uint32_t id,
                         struct amount *amounts, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    const struct ppw_location *location = &records->locations[id];
    double weight = (double)(location->end_ns - location->start_ns) + 1;
    g_autofree struct ppw_counted *parts = g_new0(struct ppw_counted, records->counter_count + 1);

    if (!count_location(job, window, id, parts, error))
        return false;
    for (uint32_t counter = 0; counter < records->counter_count; counter++) {
        struct ppw_counted part = parts[counter];

        ppw_counted_combine(&amounts[counter].counted, &part, &records->counters[counter],
                            job->query->aggregate);
        if (part.threads) {
            amounts[counter].weighted_share += weight / ppw_counter_scale(records, id, counter);
            amounts[counter].weight += weight;
        }
    }
    return ppw_job_continues(job, error);
}

bool ppw_has_counters(const struct ppw_records *records)
{
    return records->counter_count > 0;
}

/* In a monitored run, many locations have nothing to count. */
static void keep_counting(const struct ppw_records *records, GArray *ids)
{
    g_autofree bool *has_sum = g_new0(bool, records->location_count + 1);
    uint32_t *all = (uint32_t *)ids->data;
    unsigned kept = 0;

    for (uint32_t i = 0; i < records->counter_sum_count; i++)
        has_sum[records->counter_sums[i].location] = true;
    for (unsigned i = 0; i < ids->len; i++)
        if (ppw_is_stream(records, all[i]) ? has_sum[all[i]] || (!kept && i + 1 == ids->len)
                                           : records->first_stream.counter > 0)
            all[kept++] = all[i];
    g_array_set_size(ids, kept);
}

static bool open_window(const struct ppw_view_job *job, ppw_window **window, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    const struct ppw_query *query = job->query;

    if (records->has_streams && !records->first_stream.counter)
        return ppw_check_window(job, MAX(query->from_ns, 0),
                                query->to_ns == PPW_ALL ? PPW_TIME_MAX : query->to_ns, error);
    return (*window = ppw_window_new(job, error)) != NULL;
}

bool ppw_fill_counters(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    g_autofree struct amount *amounts = g_new0(struct amount, records->counter_count);
    g_autoptr(ppw_window) window = NULL;
    bool is_by_thread = job->query->by == PPW_BY_THREAD;
    struct ppw_table *table = job->table;

    if (!ids || (ppw_query_has_window(job->query) && !open_window(job, &window, error)))
        return false;
    if (records->has_streams)
        keep_counting(records, ids);
    ppw_table_add_columns(table, columns, is_by_thread ? LOCATION + records->has_streams : COLUMNS);
    ppw_table_make_minor(table, RUNNING);
    ppw_table_make_minor(table, DOMAIN);
    for (unsigned i = 0; i < ids->len; i++) {
        const struct ppw_location *location = &records->locations[g_array_index(ids, uint32_t, i)];
        g_autofree char *label = ppw_location_label(records, g_array_index(ids, uint32_t, i));

        if (!add_location(job, window, g_array_index(ids, uint32_t, i), amounts, error))
            return false;
        for (uint32_t id = 0; id < records->counter_count && (is_by_thread || i + 1 == ids->len);
             id++) {
            add_row(table, &records->counters[id], &amounts[id], job->query->aggregate);
            amounts[id] = (struct amount){ 0 };
            if (!is_by_thread)
                continue;
            ppw_table_set(table, ppw_table_row_count(table) - 1, NODE,
                          ppw_place_cell(location->node));
            ppw_table_set(table, ppw_table_row_count(table) - 1, THREAD,
                          ppw_place_cell(location->thread));
            if (records->has_streams)
                ppw_table_set(table, ppw_table_row_count(table) - 1, LOCATION, ppw_text(label));
        }
    }
    if (!records->counter_count)
        ppw_table_add_notice(table, "no_counters",
                             "The run has no counters. Record it with ppwrun --counters=A,B.");
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
