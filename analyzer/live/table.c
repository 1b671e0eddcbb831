/* Rows of readings as a table of the series view, whose columns and formulas it borrows. */
#include "analyzer/live/model.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/metrics/plan.h"
#include "analyzer/views/series.h"
#include "format/wire/compare.h"

static int compare(int64_t a, int64_t b)
{
    return PPW_COMPARE(a, b);
}

static int compare_rows(const void *left, const void *right)
{
    const struct ppw_live_row *a = *(void *const *)left, *b = *(void *const *)right;

    return compare(a->end_ns, b->end_ns) ?: compare(a->stream, b->stream)
                                         ?: compare(b->covered_ns, a->covered_ns)
                                         ?: compare(b->set, a->set);
}

/* Probes that are due together share a row, if they looked at about the same stretch of time. */
static bool share_row(const struct ppw_live_row *leader, const struct ppw_live_row *row)
{
    return leader->stream == row->stream && leader->end_ns == row->end_ns &&
           leader->readings == row->readings &&
           leader->covered_ns - row->covered_ns <= leader->covered_ns / 8 &&
           !(leader->set && row->set);
}

static uint32_t add_row(const ppw_readings *readings, struct ppw_table *table,
                        const struct ppw_live_row *from, bool has_means)
{
    const struct ppw_live_stream *stream = ppw_readings_stream(readings, from->stream);
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, PPW_SERIES_TIME, ppw_duration(from->end_ns));
    ppw_table_set(table, row, PPW_SERIES_LENGTH,
                  ppw_duration(from->covered_ns / (has_means ? from->readings : 1)));
    if (stream->node != PPW_NO_ID) {
        ppw_table_set(table, row, PPW_SERIES_NODE, ppw_count(stream->node));
        ppw_table_set(table, row, PPW_SERIES_THREAD, ppw_count(stream->thread));
    }
    ppw_table_set(table, row, PPW_SERIES_LABEL, ppw_text(stream->name));
    return row;
}

static void add_rows(const ppw_readings *readings, ppw_live_table *live, GPtrArray *rows,
                     bool has_means)
{
    uint32_t row = PPW_NO_ROW;

    g_ptr_array_sort(rows, compare_rows);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct ppw_live_row *from = rows->pdata[i];

        if (!i || !share_row(live->rows->pdata[row], from)) {
            row = add_row(readings, live->table, from, has_means);
            g_ptr_array_add(live->rows, rows->pdata[i]);
        } else if (from->set) {
            live->rows->pdata[row] = rows->pdata[i];
        }
        for (const struct ppw_live_cell *cell = from->cells; cell < from->cells + from->cell_count;
             cell++) {
            const struct ppw_counter *counter = ppw_readings_counter(readings, cell->counter);
            struct ppw_counted counted = cell->sum;

            if (counter->is_level && !has_means)
                counted.value = cell->highest;
            ppw_table_set(live->table, row, PPW_SERIES_FIRST_COUNTER + cell->counter,
                          ppw_counted_cell(&counted, counter,
                                           has_means ? PPW_AGGREGATE_MEAN : PPW_AGGREGATE_SUM));
        }
    }
}

static void clear_metric(void *data)
{
    struct ppw_live_metric *metric = data;

    g_free(metric->formula);
    g_array_unref(metric->counters);
}

static bool holds(const GArray *ids, uint32_t id)
{
    for (unsigned i = 0; i < ids->len; i++)
        if (g_array_index(ids, uint32_t, i) == id)
            return true;
    return false;
}

static void add_input(const ppw_readings *readings, struct ppw_live_metric *metric, uint32_t id)
{
    if (!holds(metric->counters, id))
        g_array_append_val(metric->counters, id);
    metric->set = MAX(metric->set, ppw_readings_counter(readings, id)->turn);
}

static void describe_metrics(const ppw_readings *readings, ppw_live_table *live,
                             const ppw_plan *plan)
{
    uint32_t first = ppw_table_early_column_count(live->table);

    for (unsigned i = 0; i < plan->columns->len; i++) {
        const struct ppw_planned_column *planned =
            &g_array_index(plan->columns, struct ppw_planned_column, i);
        const GArray *inputs = ppw_formula_inputs(planned->formula);
        struct ppw_live_metric metric = { first + i, 0, g_strdup(planned->text),
                                          planned->is_standard,
                                          g_array_new(false, false, sizeof(uint32_t)) };

        for (unsigned nth = 0; nth < inputs->len; nth++) {
            uint32_t column =
                g_array_index(plan->names.terms, struct ppw_term, g_array_index(inputs, int, nth))
                    .columns[PPW_EXTENT_SELF];

            if (column == PPW_NO_COLUMN || column < PPW_SERIES_FIRST_COUNTER)
                continue;

            const GArray *through =
                column < first
                    ? NULL
                    : g_array_index(live->metrics, struct ppw_live_metric, column - first).counters;

            if (!through)
                add_input(readings, &metric, column - PPW_SERIES_FIRST_COUNTER);
            for (unsigned j = 0; through && j < through->len; j++)
                add_input(readings, &metric, g_array_index(through, uint32_t, j));
        }
        g_array_append_val(live->metrics, metric);
    }
}

/* Formulas learn their names from a run, so this is one with the counters and nothing else. */
static ppw_reader *new_empty_run(const ppw_readings *readings, GArray *sums)
{
    for (uint32_t id = 0; id < readings->counters->len; id++)
        if (!ppw_readings_counter(readings, id)->problem)
            g_array_append_vals(sums, &(struct ppw_counter_sum){ .counter = id }, 1);
    return ppw_reader_new_over(
        &(struct ppw_records){ .counters = (const struct ppw_counter *)readings->counters->data,
                               .counter_count = readings->counters->len,
                               .counter_sums = (const struct ppw_counter_sum *)sums->data,
                               .counter_sum_count = sums->len },
        "the monitored run");
}

ppw_live_table ppw_live_table_of(const ppw_readings *readings, GPtrArray *rows, bool has_means)
{
    g_autoptr(GArray) sums = g_array_new(false, false, sizeof(struct ppw_counter_sum));
    g_autoptr(ppw_reader) reader = new_empty_run(readings, sums);
    ppw_live_table live = { ppw_table_new("series"), g_ptr_array_new(),
                            g_array_new(false, false, sizeof(struct ppw_live_metric)),
                            ppw_metric_list_new() };

    g_array_set_clear_func(live.metrics, clear_metric);
    ppw_series_add_columns(live.table, ppw_reader_records(reader),
                           has_means ? PPW_AGGREGATE_MEAN : PPW_AGGREGATE_SUM, true);
    if (rows)
        add_rows(readings, &live, rows, has_means);
    ppw_metric_list_extend(live.outcomes, readings->metrics);
    ppw_metrics_check(live.outcomes);

    g_auto(ppw_plan) plan = ppw_plan_metrics(live.table, reader, live.outcomes);

    describe_metrics(readings, &live, &plan);
    ppw_plan_carry_out(&plan, live.table);
    return live;
}

void ppw_live_table_clear(ppw_live_table *live)
{
    ppw_table_free(live->table);
    g_ptr_array_unref(live->rows);
    g_array_unref(live->metrics);
    g_array_unref(live->outcomes);
}

static void clear_quantity(void *data)
{
    struct ppw_quantity *quantity = data;

    g_free(quantity->id);
    g_free(quantity->title);
}

static bool stream_has(const ppw_readings *readings, int64_t stream, uint32_t id)
{
    return stream == PPW_ALL ? !ppw_readings_counter(readings, id)->problem
                             : holds(ppw_readings_stream(readings, stream)->counters, id);
}

static void add_quantity(GArray *quantities, const struct ppw_table *table, uint32_t column,
                         uint32_t set)
{
    const struct ppw_column *about = ppw_table_column(table, column);
    struct ppw_quantity quantity = { g_strdup(about->id), g_strdup(about->title),
                                     set ? (int32_t)set - 1 : PPW_ALL };

    g_array_append_val(quantities, quantity);
}

static GArray *list_quantities(const ppw_readings *readings, const ppw_live_table *live,
                               int64_t stream)
{
    GArray *quantities = g_array_new(false, false, sizeof(struct ppw_quantity));

    g_array_set_clear_func(quantities, clear_quantity);
    for (int is_standard = 0; is_standard <= 1; is_standard++) {
        for (unsigned i = 0; i < live->metrics->len; i++) {
            const struct ppw_live_metric *metric =
                &g_array_index(live->metrics, struct ppw_live_metric, i);
            bool has_all = metric->is_standard == is_standard;

            for (unsigned j = 0; has_all && j < metric->counters->len; j++)
                has_all =
                    stream_has(readings, stream, g_array_index(metric->counters, uint32_t, j));
            if (has_all)
                add_quantity(quantities, live->table, metric->column, metric->set);
        }
        for (uint32_t id = 0; !is_standard && id < readings->counters->len; id++)
            if (stream_has(readings, stream, id))
                add_quantity(quantities, live->table, PPW_SERIES_FIRST_COUNTER + id,
                             ppw_readings_counter(readings, id)->turn);
    }
    return quantities;
}

GArray *ppw_readings_quantities(ppw_readings *readings, int64_t stream)
{
    g_auto(ppw_live_table) live = ppw_live_table_of(readings, NULL, false);

    return list_quantities(readings, &live, stream);
}

static void collect(const struct ppw_live_stream *stream, enum ppw_history history, GPtrArray *rows)
{
    for (unsigned i = 0; i < stream->tracks->len; i++) {
        struct ppw_history_track *track = stream->tracks->pdata[i];

        if (history != PPW_HISTORY_RECENT)
            g_ptr_array_extend(rows, track->whole, NULL, NULL);
        else
            for (const GList *row = track->recent.head; row; row = row->next)
                g_ptr_array_add(rows, row->data);
    }
}

struct ppw_table *ppw_readings_table(ppw_readings *readings, int64_t stream,
                                     enum ppw_history history, const char *draw, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    for (uint32_t i = 0; i < readings->streams->len; i++)
        if (stream == PPW_ALL || stream == i)
            collect(ppw_readings_stream(readings, i), history, rows);

    g_auto(ppw_live_table) live =
        ppw_live_table_of(readings, rows, history == PPW_HISTORY_WHOLE_MEANS);
    g_autoptr(GArray) quantities = list_quantities(readings, &live, PPW_ALL);

    if (draw && ppw_table_find_column(live.table, draw) == PPW_NO_COLUMN) {
        ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "the readings have no column %s", draw);
        return NULL;
    }
    if (!draw && quantities->len)
        draw = g_array_index(quantities, struct ppw_quantity, 0).id;
    if (draw)
        ppw_table_set_fact(live.table, "counter", ppw_text(draw));
    for (unsigned i = 0; i < readings->notices->len; i++) {
        const struct ppw_notice *notice = &g_array_index(readings->notices, struct ppw_notice, i);

        ppw_table_add_notice(live.table, notice->id, "%s", notice->text);
    }
    ppw_explain_marks(live.table, false, true);
    return g_steal_pointer(&live.table);
}
