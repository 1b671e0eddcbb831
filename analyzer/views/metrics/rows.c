/* Turns the counters view over for formulas, and their results back into rows. */
#include "analyzer/views/metrics/rows.h"

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/counters_across.h"

static int64_t covered_ns(const struct ppw_records *records, const struct ppw_query *query)
{
    int64_t end_ns = records->summary.wall_ns;

    if (query->to_ns != PPW_ALL)
        end_ns = MIN(end_ns, query->to_ns);
    return MAX(0, end_ns - MAX(0, query->from_ns));
}

/* An experiment's total has its own turns only. Beside another's, or the run's time, that would
 * give a wrong ratio. */
static struct ppw_cell input_of(const struct ppw_table *table, uint32_t row,
                                const struct ppw_records *records, uint32_t id)
{
    const struct ppw_cell *value =
        ppw_table_cell(table, row, ppw_table_find_column(table, "value"));
    double share =
        ppw_cell_number(ppw_table_cell(table, row, ppw_table_find_column(table, "running_share")));

    if (id < records->first_stream.counter || !records->counters[id].turn ||
        value->type == PPW_TYPE_NULL || !(share > 0 && share < 1))
        return *value;

    struct ppw_counted whole = ppw_counted_for_all_turns((int64_t)ppw_cell_number(value), share);

    return ppw_counted_cell(&whole, &records->counters[id], PPW_AGGREGATE_SUM);
}

struct ppw_table *ppw_counters_turned(const struct ppw_table *table, ppw_reader *reader,
                                      const struct ppw_query *query)
{
    static const struct ppw_column time = { "wall_ns", "Run time", PPW_TYPE_DURATION, false };
    const struct ppw_records *records = reader ? ppw_reader_records_with_streams(reader) : NULL;

    if (!records || !records->counter_count || !g_str_equal(ppw_table_name(table), "counters"))
        return NULL;

    struct ppw_table *turned = ppw_table_new(ppw_table_name(table));
    uint32_t count = records->counter_count;

    ppw_table_add_columns(turned, &time, 1);
    for (uint32_t id = 0; id < count; id++)
        ppw_counter_column(turned, &records->counters[id], false, PPW_AGGREGATE_SUM);
    for (uint32_t row = 0; query && row < ppw_table_row_count(table); row++) {
        if (row % count == 0)
            ppw_table_set(turned, ppw_table_add_row(turned, PPW_NO_ROW), 0,
                          ppw_duration(covered_ns(records, query)));
        ppw_table_set(turned, row / count, 1 + row % count,
                      input_of(table, row, records, row % count));
    }
    return turned;
}

static void set(struct ppw_table *table, uint32_t row, const char *id, struct ppw_cell cell)
{
    ppw_table_set(table, row, ppw_table_find_column(table, id), cell);
}

static void copy(struct ppw_table *table, uint32_t from, uint32_t to, const char *id)
{
    uint32_t column = ppw_table_find_column(table, id);

    if (column != PPW_NO_COLUMN)
        ppw_table_set(table, to, column, *ppw_table_cell(table, from, column));
}

void ppw_add_metric_rows(struct ppw_table *table, const struct ppw_table *turned,
                         const ppw_plan *plan)
{
    uint32_t first = ppw_table_early_column_count(turned), counters = first - 1;

    for (uint32_t group = 0; group < ppw_table_row_count(turned); group++)
        for (unsigned i = 0; i < plan->columns->len; i++) {
            const struct ppw_planned_column *metric =
                &g_array_index(plan->columns, struct ppw_planned_column, i);
            const struct ppw_cell *value = ppw_table_cell(turned, group, first + i);
            uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

            set(table, row, "name", ppw_text(metric->id));
            set(table, row, "value", *value);
            set(table, row, "unit", ppw_text("metric"));
            set(table, row, "status",
                ppw_text(value->type == PPW_TYPE_NULL ? "unavailable"
                         : value->marks               ? "estimated"
                                                      : "exact"));
            set(table, row, "backend", ppw_text(metric->text));
            copy(table, group * counters, row, "node");
            copy(table, group * counters, row, "thread");
            copy(table, group * counters, row, "location");
        }
}
