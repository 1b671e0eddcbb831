/* The counters view: what each counter came to, how sure that is, and how it was counted. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/window.h"
#include "format/store/counts.h"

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

static bool add_location(const struct ppw_view_job *job, ppw_window *window, uint32_t id,
                         struct amount *amounts, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const struct ppw_location *location = &records->locations[id];
    double weight = (double)(location->end_ns - location->start_ns) + 1;
    g_auto(ppw_counted_paths) paths = { 0 };
    struct ppw_costs costs;

    if (window && (!ppw_location_costs(job, window, id, &costs, NULL, error) ||
                   !ppw_location_counted(job, window, id, &paths, error)))
        return false;
    for (uint32_t counter = 0; counter < records->counter_count; counter++) {
        struct ppw_counted part =
            window ? paths.wholes[counter] : ppw_counted_at(records, id, counter);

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

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_counters(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    g_autofree struct amount *amounts = g_new0(struct amount, records->counter_count);
    g_autoptr(ppw_window) window = NULL;
    bool is_by_thread = job->query->by == PPW_BY_THREAD;
    struct ppw_table *table = job->table;

    if (!ids || (ppw_query_has_window(job->query) && !(window = ppw_window_new(job, error))))
        return false;
    ppw_table_add_columns(table, columns, is_by_thread ? G_N_ELEMENTS(columns) : COLUMNS);
    ppw_table_make_minor(table, RUNNING);
    ppw_table_make_minor(table, DOMAIN);
    for (unsigned i = 0; i < ids->len; i++) {
        const struct ppw_location *location = &records->locations[g_array_index(ids, uint32_t, i)];

        if (!add_location(job, window, g_array_index(ids, uint32_t, i), amounts, error))
            return false;
        for (uint32_t id = 0; id < records->counter_count && (is_by_thread || i + 1 == ids->len);
             id++) {
            add_row(table, &records->counters[id], &amounts[id], job->query->aggregate);
            amounts[id] = (struct amount){ 0 };
            if (!is_by_thread)
                continue;
            ppw_table_set(table, ppw_table_row_count(table) - 1, NODE, ppw_count(location->node));
            ppw_table_set(table, ppw_table_row_count(table) - 1, THREAD,
                          ppw_count(location->thread));
        }
    }
    if (!records->counter_count)
        ppw_table_add_notice(table, "no_counters",
                             "The run has no counters. Record it with ppwrun --counters=A,B.");
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
