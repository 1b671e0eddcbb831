/* Counters in any view: their columns, and amounts that know how sure they are. */
#include "analyzer/views/counter_cells.h"

#include "format/store/counts.h"

enum ppw_type ppw_counter_type(const struct ppw_counter *counter, enum ppw_aggregate aggregate)
{
    return g_str_equal(counter->unit, "ns")                                   ? PPW_TYPE_DURATION
           : aggregate == PPW_AGGREGATE_MEAN || ppw_is_logged_metric(counter) ? PPW_TYPE_NUMBER
                                                                              : PPW_TYPE_COUNT;
}

/* Of the table's fact that holds a counter's column. Two counters may share a name. */
static char *column_key(const struct ppw_counter *counter, bool is_total)
{
    return g_strdup_printf("%s of counter %p", is_total ? "total" : "self", (const void *)counter);
}

uint32_t ppw_find_counter_column(const struct ppw_table *table, const struct ppw_counter *counter,
                                 bool is_total)
{
    g_autofree char *key = column_key(counter, is_total);
    const struct ppw_cell *column = ppw_table_fact(table, key);

    return column ? (uint32_t)column->integer : PPW_NO_COLUMN;
}

ppw_reader *ppw_counting_reader(const struct ppw_input *input)
{
    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++) {
            const struct ppw_input_run *run = &input->revisions[i].runs[j];

            if (run->reader && ppw_reader_records_with_streams(run->reader)->counter_count)
                return run->reader;
        }
    return NULL;
}

bool ppw_has_counted(const struct ppw_records *records, uint32_t counter)
{
    for (uint32_t i = 0; i < records->counter_sum_count; i++)
        if (records->counter_sums[i].counter == counter)
            return true;
    return false;
}

uint32_t ppw_counter_column_like(struct ppw_table *table, const struct ppw_counter *counter,
                                 struct ppw_column form)
{
    g_autoptr(GString) id = g_string_new(form.id);
    g_autoptr(GString) title = g_string_new(form.title);
    g_autofree char *name = g_utf8_make_valid(counter->name, -1);
    g_autofree char *unit = g_utf8_make_valid(counter->unit, -1);

    g_string_append(id, name);
    g_string_append(title, name);
    if (form.type != PPW_TYPE_RATIO && *unit && !g_str_equal(unit, "count") &&
        !g_str_equal(unit, "ns") && !ppw_is_logged_metric(counter))
        g_string_append_printf(title, " (%s)", unit);
    while (ppw_table_find_column(table, id->str) != PPW_NO_COLUMN)
        g_string_prepend(id, "counter_");
    ppw_table_add_columns(table,
                          &(struct ppw_column){ id->str, title->str, form.type, form.hidden }, 1);
    return ppw_table_column_count(table) - 1;
}

uint32_t ppw_counter_column(struct ppw_table *table, const struct ppw_counter *counter,
                            bool is_total, enum ppw_aggregate aggregate)
{
    g_autofree char *key = column_key(counter, is_total);

    ppw_table_set_fact(table, key, ppw_count(ppw_table_column_count(table)));
    return ppw_counter_column_like(
        table, counter,
        (struct ppw_column){ is_total ? "total_" : "", is_total ? "Total " : "",
                             ppw_counter_type(counter, aggregate), false });
}

bool ppw_job_find_counter(const struct ppw_view_job *job, uint32_t *id, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);
    const char *wanted = job->query->counter;

    for (*id = 0; wanted && *id < records->counter_count; ++*id)
        if (g_str_equal(wanted, records->counters[*id].name))
            return true;
    *id = PPW_NO_ID;
    return !wanted || ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no counter named %s",
                                    job->input->revisions->runs->name, wanted);
}

uint32_t ppw_stand_in_for_time(const ppw_reader *reader)
{
    const struct ppw_records *records = ppw_reader_records(reader);

    return records->counter_count &&
                   !g_strcmp0(ppw_reader_fact(reader, PPW_FACT_SAMPLED), records->counters->name)
               ? 0
               : PPW_NO_ID;
}

bool ppw_job_find_measure(const struct ppw_view_job *job, uint32_t *id, GError **error)
{
    *id = ppw_stand_in_for_time(ppw_job_reader(job));
    return !job->query->counter || ppw_job_find_counter(job, id, error);
}

const char *ppw_stand_in_of_input(const struct ppw_input *input)
{
    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++) {
            const ppw_reader *reader = input->revisions[i].runs[j].reader;

            if (reader && ppw_stand_in_for_time(reader) != PPW_NO_ID)
                return ppw_reader_fact(reader, PPW_FACT_SAMPLED);
        }
    return NULL;
}

void ppw_counted_combine(struct ppw_counted *into, const struct ppw_counted *from,
                         const struct ppw_counter *counter, enum ppw_aggregate aggregate)
{
    bool is_highest =
        aggregate == PPW_AGGREGATE_MAX || (counter->is_level && aggregate == PPW_AGGREGATE_SUM);

    if (from->threads)
        into->value = into->threads && aggregate == PPW_AGGREGATE_MIN
                          ? MIN(into->value, from->value)
                          : ppw_counts_join(is_highest, into->value, from->value);
    into->threads += from->threads;
    into->marks |= from->marks;
}

struct ppw_cell ppw_counted_cell(const struct ppw_counted *counted,
                                 const struct ppw_counter *counter, enum ppw_aggregate aggregate)
{
    uint32_t divisor = aggregate == PPW_AGGREGATE_MEAN ? counted->threads : 1;
    enum ppw_type type = ppw_counter_type(counter, aggregate);
    /* With threads missing, only a sum is sure to be too low. */
    bool is_estimated =
        counted->marks & PPW_MARK_ESTIMATED || (counted->marks && aggregate != PPW_AGGREGATE_SUM);

    if (!counted->threads)
        return ppw_text(NULL);
    if (ppw_is_logged_metric(counter))
        return ppw_number(ppw_metric_unit_value(counted->value));
    return ppw_marked(type == PPW_TYPE_NUMBER     ? ppw_number((double)counted->value / divisor)
                      : type == PPW_TYPE_DURATION ? ppw_duration(counted->value / divisor)
                                                  : ppw_count(counted->value),
                      is_estimated ? PPW_MARK_ESTIMATED : counted->marks);
}

struct ppw_counted ppw_counted_at(const struct ppw_records *records, uint32_t location,
                                  uint32_t counter)
{
    const struct ppw_counter_sum *sum = ppw_counter_sum_find(records, location, counter);
    const struct ppw_counter *kind = &records->counters[counter];

    if (sum)
        return (struct ppw_counted){ sum->value, 1,
                                     (sum->estimated ? PPW_MARK_ESTIMATED : 0) |
                                         (sum->cut_short ? PPW_MARK_LOWER_BOUND : 0) };
    /* An agent's counter is missing only where it does not belong, and so is the recorder's. */
    if (counter >= records->first_stream.counter || ppw_is_stream(records, location))
        return (struct ppw_counted){ 0 };
    return (struct ppw_counted){
        .threads = kind->scope == PPW_SCOPE_PROGRAM && !kind->is_level,
        .marks = kind->scope == PPW_SCOPE_THREAD ? PPW_MARK_LOWER_BOUND : 0,
    };
}

struct ppw_counted ppw_counted_in_run(const struct ppw_records *records, uint32_t counter)
{
    struct ppw_counted whole = { 0 };

    for (uint32_t i = 0; counter != PPW_NO_ID && i < records->location_count; i++) {
        struct ppw_counted part = ppw_counted_at(records, i, counter);

        ppw_counted_combine(&whole, &part, &records->counters[counter], PPW_AGGREGATE_SUM);
    }
    return whole;
}

ppw_counted_paths ppw_counted_paths_of_run(const struct ppw_records *records)
{
    ppw_counted_paths paths = { records->total_counts, records->total_count_count,
                                g_new0(struct ppw_counted, records->counter_count), NULL };

    for (uint32_t counter = 0; counter < records->counter_count; counter++)
        paths.wholes[counter] = ppw_counted_in_run(records, counter);
    return paths;
}

void ppw_counted_paths_clear(ppw_counted_paths *paths)
{
    g_clear_pointer(&paths->wholes, g_free);
    g_clear_pointer(&paths->owned, g_array_unref);
}

static unsigned marks_in(const struct ppw_table *table)
{
    uint32_t rows = ppw_table_row_count(table), columns = ppw_table_column_count(table);
    unsigned marks = 0;

    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++) {
            const struct ppw_cell *cell = ppw_table_cell(table, row, column);

            marks |= cell->type == PPW_TYPE_NULL ? 0 : cell->marks;
        }
    return marks;
}

void ppw_explain_marks(struct ppw_table *table, bool has_calls, bool has_counts)
{
    unsigned marks = marks_in(table);

    /* The view may have had a better explanation. */
    for (uint32_t i = 0; i < ppw_table_notice_count(table); i++)
        if (g_str_equal(ppw_table_notice(table, i)->id, "estimated"))
            marks &= ~(unsigned)PPW_MARK_ESTIMATED;
        else if (g_str_equal(ppw_table_notice(table, i)->id, "throttled"))
            marks &= ~(unsigned)PPW_MARK_LOWER_BOUND;
    if (marks & PPW_MARK_ESTIMATED)
        ppw_table_add_notice(
            table, "estimated", "%s",
            !has_counts ? "Times marked ~ are estimates, from samples or of calls whose end was "
                          "not seen."
            : has_calls ? "Figures marked ~ are estimates: from samples, of calls whose end was "
                          "not seen, or of a counter that did not count all the time or whose "
                          "reading a window cuts."
                        : "Figures marked ~ are estimates: a counter did not count all the time, "
                          "or a window cuts its reading.");
    if (marks & PPW_MARK_LOWER_BOUND && has_counts && !has_calls)
        ppw_table_add_notice(table, "lower_bounds",
                             "Figures marked >= are lower bounds: they lack other experiments' "
                             "turns, or a part of a thread's life that was not counted.");
    else if (marks & PPW_MARK_LOWER_BOUND)
        ppw_table_add_notice(
            table, "throttled",
            "Figures marked >= are lower bounds, as the calls of a throttled function are%s.",
            has_counts ? ", and the counts of a counter that missed a part of the run" : "");
}
