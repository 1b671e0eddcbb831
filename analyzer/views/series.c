/* The series view: each thread's counters, interval by interval. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/counter_cells.h"

/* A longer stretch without readings is one row. */
#define MOST_EMPTY_INTERVALS 1000

enum {
    TIME,
    LENGTH,
    NODE,
    THREAD,
    LABEL,
    FIRST_COUNTER
};

static const struct ppw_column columns[FIRST_COUNTER] = {
    [TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [LENGTH] = { "interval_ns", "Interval", PPW_TYPE_DURATION, false },
    [NODE] = { "node", "Node", PPW_TYPE_COUNT, false },
    [THREAD] = { "thread", "Thread", PPW_TYPE_COUNT, false },
    [LABEL] = { "location", "Location", PPW_TYPE_TEXT, true },
};

/* One location's rows. */
struct series {
    const struct ppw_view_job *job;
    const struct ppw_records *records;
    uint32_t location;
    int64_t interval_ns;       /* 0 if the intervals are irregular */
    struct ppw_counted *empty; /* by counter: in an interval with no reading */
};

static void set_counter(const struct series *series, uint32_t row, uint32_t counter,
                        struct ppw_counted counted)
{
    ppw_table_set(
        series->job->table, row, FIRST_COUNTER + counter,
        ppw_counted_cell(&counted, &series->records->counters[counter], PPW_AGGREGATE_SUM));
}

/* PPW_NO_ROW if the interval lies outside the query's window. */
static uint32_t add_row(const struct series *series, int64_t start_ns, int64_t end_ns)
{
    const struct ppw_location *location = &series->records->locations[series->location];
    const struct ppw_query *query = series->job->query;
    struct ppw_table *table = series->job->table;
    char label[64];

    if ((query->from_ns != PPW_ALL && end_ns <= query->from_ns) ||
        (query->to_ns != PPW_ALL && start_ns >= query->to_ns))
        return PPW_NO_ROW;

    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    if (series->records->process_count > 1)
        g_snprintf(label, sizeof label, "node %u, thread %u", location->node, location->thread);
    else
        g_snprintf(label, sizeof label, "thread %u", location->thread);
    ppw_table_set(table, row, TIME, ppw_duration(end_ns));
    ppw_table_set(table, row, LENGTH, ppw_duration(end_ns - start_ns));
    ppw_table_set(table, row, NODE, ppw_count(location->node));
    ppw_table_set(table, row, THREAD, ppw_count(location->thread));
    ppw_table_set(table, row, LABEL, ppw_text(label));
    if (series->records->summary.has_trace)
        ppw_table_set_moment(
            table, row,
            (struct ppw_moment){ ppw_job_reader(series->job), series->location, start_ns, end_ns });
    for (uint32_t counter = 0; counter < series->records->counter_count; counter++)
        set_counter(series, row, counter, series->empty[counter]);
    return row;
}

/* A thread that does not run takes no readings, and counts nothing. */
static void fill_gap(const struct series *series, int64_t from_ns, int64_t to_ns)
{
    int64_t step_ns = series->interval_ns;

    if (!step_ns)
        return;
    if ((to_ns - from_ns) / step_ns > MOST_EMPTY_INTERVALS)
        step_ns = to_ns - from_ns;
    for (; from_ns < to_ns; from_ns += step_ns)
        add_row(series, from_ns, MIN(from_ns + step_ns, to_ns));
}

static void add_location(struct series *series, const GArray *intervals)
{
    const struct ppw_records *records = series->records;
    const struct ppw_interval_count *all = (const struct ppw_interval_count *)intervals->data;
    uint32_t row = PPW_NO_ROW;

    for (uint32_t id = 0; id < records->counter_count; id++) {
        const struct ppw_counter *counter = &records->counters[id];

        series->empty[id] = ppw_counted_at(records, series->location, id);
        series->empty[id].value = 0;
        if (counter->is_level || counter->scope == PPW_SCOPE_PROCESS ||
            counter->scope == PPW_SCOPE_HOST)
            series->empty[id].threads = 0;
    }
    for (unsigned i = 0; i < intervals->len; i++) {
        if (i && all[i].end_ns != all[i - 1].end_ns)
            fill_gap(series, all[i - 1].end_ns, all[i].start_ns);
        if (!i || all[i].end_ns != all[i - 1].end_ns)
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
    if (job->query->draw)
        ppw_table_set_fact(job->table, "counter", ppw_text(job->query->draw));
    else if (id != PPW_NO_ID)
        ppw_table_set_fact(job->table, "counter",
                           ppw_text(ppw_table_column(job->table, FIRST_COUNTER + id)->id));
    return true;
}

static void lay_out(ppw_scene *scene, const struct ppw_chart *chart,
                    const struct ppw_chart_frame *frame)
{
    const struct ppw_cell *counter = ppw_table_fact(frame->table, "counter");
    struct ppw_chart lines = *chart;

    lines.values[0] = counter ? counter->text : columns[LENGTH].id;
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

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_series(const struct ppw_view_job *job, GError **error)
{
    ppw_reader *reader = ppw_job_reader(job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const char *interval = ppw_reader_fact(reader, PPW_FACT_INTERVAL);
    g_autoptr(GArray) ids = ppw_job_select_locations(job, error);
    g_autofree struct ppw_counted *empty = g_new(struct ppw_counted, records->counter_count);
    struct series series = { job, records, 0, 0, empty };

    if (!ids)
        return false;
    if (interval)
        g_ascii_string_to_signed(interval, 10, 1, PPW_MAX_TIME_NS, &series.interval_ns, NULL);
    ppw_table_add_columns(job->table, columns, FIRST_COUNTER);
    ppw_table_make_minor(job->table, LENGTH);
    for (uint32_t id = 0; id < records->counter_count; id++)
        ppw_counter_column(job->table, &records->counters[id], false, PPW_AGGREGATE_SUM);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(GArray) intervals = ppw_reader_load_interval_counts(
            reader, series.location = g_array_index(ids, uint32_t, i), error);

        if (!intervals || !ppw_job_continues(job, error))
            return false;
        add_location(&series, intervals);
    }
    if (!records->has_intervals)
        ppw_table_add_notice(job->table, "no_series",
                             "The run has no periodic readings. Record it with ppwrun "
                             "--counters=A,B --interval=SECONDS.");
    return choose_charted(job, records, error);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
