/* The series view: each thread's counters, interval by interval. */
#include "analyzer/views/series.h"

#include "analyzer/views/catalog.h"
#include "analyzer/views/counter_cells.h"
#include "format/store/counts.h"

/* A longer stretch without readings is one row. */
#define MOST_EMPTY_INTERVALS 1000

static const struct ppw_column columns[PPW_SERIES_FIRST_COUNTER] = {
    [PPW_SERIES_TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [PPW_SERIES_LENGTH] = { "interval_ns", "Interval", PPW_TYPE_DURATION, false },
    [PPW_SERIES_NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [PPW_SERIES_THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [PPW_SERIES_LABEL] = { "location", "Location", PPW_TYPE_TEXT, true },
};

/* One location's rows. */
struct series {
    const struct ppw_view_job *job;
    const struct ppw_records *records;
    uint32_t location;
    int64_t interval_ns;       /* 0 if the intervals are irregular */
    struct ppw_counted *empty; /* by counter: in an interval with no reading */
    /* If the rows are those of a log. */
    bool is_logged, are_times_estimated;
    uint32_t *log_columns; /* by counter: the log's own, such as pmc3, or PPW_NO_COLUMN */
    const char *label;
};

static void set_counter(const struct series *series, uint32_t row, uint32_t counter,
                        struct ppw_counted counted)
{
    struct ppw_cell cell =
        ppw_counted_cell(&counted, &series->records->counters[counter], PPW_AGGREGATE_SUM);

    ppw_table_set(series->job->table, row, PPW_SERIES_FIRST_COUNTER + counter, cell);
    if (series->is_logged && series->log_columns[counter] != PPW_NO_COLUMN)
        ppw_table_set(series->job->table, row, series->log_columns[counter], cell);
}

/* PPW_NO_ROW if the interval lies outside the query's window. */
static uint32_t add_row(const struct series *series, int64_t start_ns, int64_t end_ns)
{
    const struct ppw_location *location = &series->records->locations[series->location];
    const struct ppw_query *query = series->job->query;
    struct ppw_table *table = series->job->table;
    unsigned marks = series->are_times_estimated ? PPW_MARK_ESTIMATED : 0;

    if ((query->from_ns != PPW_ALL && end_ns <= query->from_ns) ||
        (query->to_ns != PPW_ALL && start_ns >= query->to_ns))
        return PPW_NO_ROW;

    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    ppw_table_set(table, row, PPW_SERIES_TIME, ppw_marked(ppw_duration(end_ns), marks));
    if (end_ns > start_ns || !marks)
        ppw_table_set(table, row, PPW_SERIES_LENGTH,
                      ppw_marked(ppw_duration(end_ns - start_ns), marks));
    ppw_table_set(table, row, PPW_SERIES_NODE, ppw_place_cell(location->node));
    ppw_table_set(table, row, PPW_SERIES_THREAD, ppw_place_cell(location->thread));
    ppw_table_set(table, row, PPW_SERIES_LABEL, ppw_text(series->label));
    if (series->records->summary.has_trace)
        ppw_table_set_moment(
            table, row,
            (struct ppw_moment){ ppw_job_reader(series->job), series->location, start_ns, end_ns });
    for (uint32_t counter = 0; !series->is_logged && counter < series->records->counter_count;
         counter++)
        set_counter(series, row, counter, series->empty[counter]);
    return row;
}

/* A thread that does not run takes no readings, and counts nothing. */
static void fill_gap(const struct series *series, int64_t from_ns, int64_t to_ns)
{
    int64_t step_ns = series->interval_ns;

    if (!step_ns || ppw_is_stream(series->records, series->location))
        return;
    if ((to_ns - from_ns) / step_ns > MOST_EMPTY_INTERVALS)
        step_ns = to_ns - from_ns;
    for (; from_ns < to_ns; from_ns += step_ns)
        add_row(series, from_ns, MIN(from_ns + step_ns, to_ns));
}

static char *label_of(const struct series *series)
{
    const struct ppw_location *location = &series->records->locations[series->location];

    if (!series->is_logged)
        return ppw_location_label(series->records, series->location);
    return series->records->process_count > 1
               ? g_strdup_printf("node %u, %s", location->node, location->name)
               : g_strdup(location->name);
}

/* Probes with different periods may end together. Those with one period start a moment apart. */
static bool starts_alike(const struct ppw_interval_count *a, const struct ppw_interval_count *b)
{
    return ABS(a->start_ns - b->start_ns) <= (a->end_ns - a->start_ns) / 16;
}

static void add_location(struct series *series, const GArray *intervals)
{
    const struct ppw_records *records = series->records;
    const struct ppw_interval_count *all = (const struct ppw_interval_count *)intervals->data;
    bool is_stream = ppw_is_stream(records, series->location);
    uint32_t row = PPW_NO_ROW;

    for (uint32_t id = 0; id < records->counter_count; id++) {
        const struct ppw_counter *counter = &records->counters[id];

        series->empty[id] = ppw_counted_at(records, series->location, id);
        series->empty[id].value = 0;
        if (counter->is_level || counter->scope == PPW_SCOPE_PROCESS ||
            counter->scope == PPW_SCOPE_HOST || is_stream)
            series->empty[id].threads = 0;
        /* A log's totals are scaled for the time that a set was not counting, but not its rows. */
        if (series->is_logged && ppw_counter_scale(records, series->location, id) > 1)
            series->empty[id].marks = 0;
        /* An experiment's total lacks the other turns, but each of its rows is whole. */
        if (is_stream)
            series->empty[id].marks &= PPW_MARK_ESTIMATED;
    }
    for (unsigned i = 0; i < intervals->len; i++) {
        if (i && all[i].end_ns != all[i - 1].end_ns)
            fill_gap(series, all[i - 1].end_ns, all[i].start_ns);
        if (!i || all[i].end_ns != all[i - 1].end_ns ||
            (is_stream && !starts_alike(&all[i], &all[i - 1])))
            row = add_row(series, all[i].start_ns, all[i].end_ns);
        if (row != PPW_NO_ROW)
            set_counter(
                series, row, all[i].counter,
                (struct ppw_counted){ all[i].value, 1, series->empty[all[i].counter].marks });
    }
    /* A slice lacks the reading of the interval in which it ends. */
    if (intervals->len && !ppw_reader_fact(ppw_job_reader(series->job), PPW_FACT_SLICE_FROM))
        fill_gap(series, all[intervals->len - 1].end_ns,
                 records->locations[series->location].end_ns);
}

bool ppw_has_series(const struct ppw_records *records)
{
    return records->has_intervals;
}

/* The chart shows the counter that the query names, else the first that counted. */
static bool choose_charted(const struct ppw_view_job *job, const struct ppw_records *records,
                           GError **error)
{
    uint32_t id;

    if (!ppw_job_find_counter(job, &id, error))
        return false;
    if (id == PPW_NO_ID && records->counter_sum_count)
        id = records->counter_sums->counter;
    else if (id == PPW_NO_ID && records->has_intervals)
        id = 0;
    if (job->query->draw)
        ppw_table_set_fact(job->table, "counter", ppw_text(job->query->draw));
    else if (id != PPW_NO_ID)
        ppw_table_set_fact(
            job->table, "counter",
            ppw_text(ppw_table_column(job->table, PPW_SERIES_FIRST_COUNTER + id)->id));
    return true;
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_cell *counter = ppw_table_fact(frame->table, "counter");
    struct ppw_chart lines = *chart;

    lines.values[0] = counter ? counter->text : columns[PPW_SERIES_LENGTH].id;
    ppw_chart_lines(scene, &lines, frame);
}

const struct ppw_chart ppw_series_charts[] = {
    { .name = "series",
      .title = "{counter} in each interval",
      .lay_out = lay_out,
      .x = "time_ns",
      .series = "location" },
    { 0 },
};

void ppw_series_add_columns(struct ppw_table *table, const struct ppw_records *records,
                            enum ppw_aggregate aggregate, bool by_name)
{
    for (uint32_t i = 0; i < PPW_SERIES_FIRST_COUNTER; i++) {
        struct ppw_column column = columns[i];

        if (by_name && i >= PPW_SERIES_NODE)
            column.hidden = i != PPW_SERIES_LABEL;
        ppw_table_add_columns(table, &column, 1);
    }
    ppw_table_make_minor(table, PPW_SERIES_LENGTH);
    for (uint32_t id = 0; id < records->counter_count; id++)
        ppw_counter_column(table, &records->counters[id], false, aggregate);
}

/* For scripts that were written for the log. Sets that share a column there share it here. */
static void add_log_columns(const struct series *series)
{
    struct ppw_table *table = series->job->table;
    uint32_t first = ppw_table_column_count(table);

    for (uint32_t id = 0; id < series->records->counter_count; id++) {
        const char *alias = series->records->counters[id].alias;

        if (alias && ppw_table_find_column(table, alias) == PPW_NO_COLUMN)
            ppw_table_add_columns(table, &(struct ppw_column){ alias, alias, PPW_TYPE_COUNT, true },
                                  1);

        uint32_t column = alias ? ppw_table_find_column(table, alias) : PPW_NO_COLUMN;

        series->log_columns[id] = column < first ? PPW_NO_COLUMN : column;
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_series(const struct ppw_view_job *job, GError **error)
{
    ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_job_records(job);
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    g_autofree struct ppw_counted *empty = g_new(struct ppw_counted, records->counter_count);
    g_autofree uint32_t *log_columns = g_new(uint32_t, records->counter_count);
    const char *times = ppw_reader_fact(reader, PPW_FACT_LOGGED_TIMES);
    struct series series = {
        job, records, 0, 0, empty, times, !g_strcmp0(times, "estimated"), log_columns, NULL
    };

    if (!ids)
        return false;
    series.interval_ns = ppw_reader_number(reader, PPW_FACT_INTERVAL);
    ppw_series_add_columns(job->table, records, PPW_AGGREGATE_SUM,
                           series.is_logged || records->has_streams);
    if (series.is_logged)
        add_log_columns(&series);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(GArray) intervals = ppw_reader_load_interval_counts(
            reader, series.location = g_array_index(ids, uint32_t, i), error);

        if (!intervals || !ppw_job_continues(job, error))
            return false;

        g_autofree char *label = label_of(&series);

        series.label = label;
        add_location(&series, intervals);
    }
    if (series.are_times_estimated)
        ppw_table_add_notice(job->table, "estimated",
                             "Figures marked ~ are estimates, as the log does not measure time.");
    if (!records->has_intervals)
        ppw_table_add_notice(job->table, "no_series",
                             "The run has no periodic readings. Record it with ppwrun "
                             "--counters=A,B --interval=SECONDS.");
    return choose_charted(job, records, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
