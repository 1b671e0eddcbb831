/* The durations view: a histogram of how long each function's calls took, from the trace. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/function_choice.h"
#include "format/store/events.h"
#include "viz/cell_text.h"

/* Ten bins a decade, between round numbers. Below 10 ns each nanosecond has one. */
static const int tenths[] = { 10, 12, 15, 20, 25, 30, 40, 50, 60, 80 };
#define STEPS 10
#define DECADES 19
#define BINS ((DECADES - 1) * STEPS + 7) /* up to 5e18, which no difference of times reaches */
/* Calls that spread over more bins than this get three a decade: 1, 2 and 5. */
#define MOST_FINE_BINS 30

enum {
    NAME,
    RANGE,
    CALLS,
    SHARE,
    TOTAL,
    LEAST,
    MOST,
    COLUMNS
};

static const struct ppw_column columns[COLUMNS] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [RANGE] = { "duration_range", "Duration", PPW_TYPE_TEXT, false },
    [CALLS] = { "calls", "Calls", PPW_TYPE_COUNT, false },
    [SHARE] = { "calls_share", "Of its calls", PPW_TYPE_RATIO, false },
    [TOTAL] = { "total_ns", "Time in them", PPW_TYPE_DURATION, false },
    [LEAST] = { "min_ns", "Shortest duration", PPW_TYPE_DURATION, true },
    [MOST] = { "max_ns", "Longest duration", PPW_TYPE_DURATION, true },
};

#define HISTOGRAM                                                                          \
    ppw_chart_histogram, .place = PPW_CHART_MAIN, .x = "duration_range", .series = "name", \
                         .low = "min_ns", .high = "max_ns", .colours = PPW_COLOUR_NAME,    \
                         .stacked = true, .most = 8

const struct ppw_chart ppw_durations_charts[] = {
    { "calls", "Calls by their duration", HISTOGRAM, .variant = "Calls", .values = { "calls" } },
    { "time", "Time by the duration of its calls, callees included", HISTOGRAM, .variant = "Time",
      .values = { "total_ns" } },
    { 0 },
};

struct bin {
    int64_t calls, total_ns;
    int64_t longest_ns, longest_from_ns; /* where the row leads in the timeline */
    uint32_t longest_location;
};

struct function {
    uint32_t region;
    int64_t calls;
    struct bin *decades[DECADES]; /* of STEPS bins each; NULL until a call falls there */
};

static void free_function(void *data)
{
    struct function *function = data;

    for (int i = 0; function && i < DECADES; i++)
        g_free(function->decades[i]);
    g_free(function);
}

static const struct bin *bin_of(const struct function *function, int bin)
{
    static const struct bin empty;

    return function->decades[bin / STEPS] ? &function->decades[bin / STEPS][bin % STEPS] : &empty;
}

struct histograms {
    const struct ppw_view_job *job;
    const struct ppw_records *records;
    const bool *wanted;          /* by region */
    struct function **functions; /* by region; NULL until called */
    int64_t edges[BINS + 1];
    uint8_t bins_by_bits[65]; /* the first that a duration of so many bits can be in */
};

static void choose_edges(struct histograms *histograms)
{
    int64_t decade = 1;

    for (int bin = 0; bin <= BINS; bin++) {
        decade *= bin >= 2 * STEPS && bin % STEPS == 0 ? 10 : 1;
        histograms->edges[bin] = bin < STEPS ? bin : decade * tenths[bin % STEPS];
    }
    for (int bits = 1, bin = 0; bits < 64; bits++) {
        while (bin + 1 < BINS && histograms->edges[bin + 1] <= INT64_C(1) << (bits - 1))
            bin++;
        histograms->bins_by_bits[bits] = bin;
    }
}

static void merge_bin(struct bin *into, const struct bin *from)
{
    struct bin sum = from->longest_ns >= into->longest_ns && from->calls ? *from : *into;

    sum.calls = into->calls + from->calls;
    if (__builtin_add_overflow(into->total_ns, from->total_ns, &sum.total_ns))
        sum.total_ns = INT64_MAX;
    *into = sum;
}

static void count_call(const struct histograms *histograms, uint32_t location,
                       const struct ppw_frame *frame, int64_t leave_ns)
{
    uint32_t region = histograms->records->sites[frame->site].region;
    int64_t ns = MAX(0, leave_ns - frame->enter_ns);
    int bin = histograms->bins_by_bits[ns ? 64 - __builtin_clzll(ns) : 0];

    if (!histograms->wanted[region])
        return;
    while (bin + 1 < BINS && histograms->edges[bin + 1] <= ns)
        bin++;
    if (!histograms->functions[region])
        histograms->functions[region] = g_new0(struct function, 1);

    struct function *function = histograms->functions[region];

    function->region = region;
    function->calls++;
    if (!function->decades[bin / STEPS])
        function->decades[bin / STEPS] = g_new0(struct bin, STEPS);
    merge_bin(&function->decades[bin / STEPS][bin % STEPS],
              &(struct bin){ 1, ns, ns, frame->enter_ns, location });
}

/* Only whole calls count: not one that began before the window, nor one that was set aside. */
static bool count_location(const struct histograms *histograms, uint32_t location,
                           struct ppw_progress progress, GError **error)
{
    const struct ppw_location *span = &histograms->records->locations[location];
    const struct ppw_query *query = histograms->job->query;
    g_autoptr(ppw_events) events =
        ppw_events_open(ppw_job_reader(histograms->job), location,
                        query->from_ns == PPW_ALL ? PPW_TIME_MIN : query->from_ns,
                        query->to_ns == PPW_ALL ? PPW_TIME_MAX : query->to_ns, error);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct ppw_frame));
    const struct ppw_event *batch;
    unsigned depth = 0;
    int count = -1;

    while (events && (count = ppw_events_next(events, &batch, error)) > 0) {
        struct ppw_frame *stack = (struct ppw_frame *)g_array_set_size(frames, depth + count)->data;

        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            bool ends = event->kind == PPW_EVENT_LEAVE || event->kind == PPW_EVENT_UNWIND;

            if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME)
                stack[depth++] =
                    (struct ppw_frame){ event->kind == PPW_EVENT_ENTER ? event->site : PPW_NO_ID,
                                        event->time_ns };
            else if ((ends || event->kind == PPW_EVENT_SUSPEND) && depth &&
                     stack[--depth].site != PPW_NO_ID && ends)
                count_call(histograms, location, &stack[depth], event->time_ns);
        }
        ppw_progress_report(&progress, CLAMP((double)(batch->time_ns - span->start_ns) /
                                                 (double)MAX(1, span->end_ns - span->start_ns),
                                             0, 1));
        if (!ppw_job_continues(histograms->job, error))
            return false;
    }
    return count == 0;
}

static bool starts_coarse_bin(int bin)
{
    return bin < STEPS ? bin <= 2 || bin == 5
                       : bin % STEPS == 0 || bin % STEPS == 3 || bin % STEPS == 7;
}

static void add_row(const struct histograms *histograms, const struct function *function,
                    const struct bin *bin, int first, int end)
{
    struct ppw_table *table = histograms->job->table;
    const ppw_reader *reader = ppw_job_reader(histograms->job);
    const struct ppw_region *region = &histograms->records->regions[function->region];
    unsigned floor = region->throttled ? PPW_MARK_LOWER_BOUND : 0;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    g_autoptr(GString) range = g_string_new("");

    ppw_format_duration(range, histograms->edges[first]);
    ppw_format_duration(g_string_append(range, " to <"), histograms->edges[end]);
    ppw_table_set(table, row, NAME, ppw_text(region->name));
    ppw_table_set(table, row, RANGE, ppw_text(range->str));
    ppw_table_set(table, row, CALLS, ppw_marked(ppw_count(bin->calls), floor));
    ppw_table_set(table, row, SHARE, ppw_ratio((double)bin->calls / (double)function->calls));
    ppw_table_set(table, row, TOTAL, ppw_marked(ppw_duration(bin->total_ns), floor));
    ppw_table_set(table, row, LEAST, ppw_duration(histograms->edges[first]));
    ppw_table_set(table, row, MOST, ppw_duration(histograms->edges[end] - 1));
    ppw_table_set_source(table, row, ppw_source_at(reader, region->file, region->line));
    ppw_table_set_moment(table, row,
                         (struct ppw_moment){ reader, bin->longest_location, bin->longest_from_ns,
                                              bin->longest_from_ns + bin->longest_ns });
}

static void add_rows(const struct histograms *histograms, const struct function *function,
                     bool coarse)
{
    for (int first = 0, end = 0; first < BINS; first = end) {
        struct bin sum = { 0 };

        do
            merge_bin(&sum, bin_of(function, end++));
        while (coarse && end < BINS && !starts_coarse_bin(end));
        if (sum.calls)
            add_row(histograms, function, &sum, first, end);
    }
}

static int by_calls(const void *left, const void *right)
{
    int64_t a = (*(struct function *const *)left)->calls,
            b = (*(struct function *const *)right)->calls;

    return (a < b) - (a > b);
}

static void fill_table(const struct histograms *histograms)
{
    g_autoptr(GPtrArray) called = g_ptr_array_new();
    int first = BINS, last = 0;
    bool throttled = false;

    for (uint32_t region = 0; region < histograms->records->region_count; region++) {
        const struct function *function = histograms->functions[region];

        for (int bin = 0; function && bin < BINS; bin++)
            if (bin_of(function, bin)->calls) {
                first = MIN(first, bin);
                last = MAX(last, bin);
            }
        if (function)
            g_ptr_array_add(called, (void *)function);
        throttled |= histograms->wanted[region] && histograms->records->regions[region].throttled;
    }
    g_ptr_array_sort(called, by_calls);
    ppw_table_add_columns(histograms->job->table, columns, COLUMNS);
    for (unsigned i = 0; i < called->len; i++)
        add_rows(histograms, called->pdata[i], last - first >= MOST_FINE_BINS);
    if (throttled && called->len)
        ppw_table_add_notice(histograms->job->table, "timed_calls_only",
                             "Of a throttled function, only the calls that were timed are counted. "
                             "ppwrun --disable-throttling times all.");
}

bool ppw_has_durations(const struct ppw_records *records)
{
    return records->summary.has_trace;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fill_durations(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    g_autoptr(GArray) locations = ppw_job_select_locations(job, error);
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(free_function);
    g_autofree bool *wanted = g_new(bool, records->region_count);
    const char *name = NULL;

    if (!locations || (job->query->function && !(name = ppw_job_function(job, error))))
        return false;
    if (!records->summary.has_trace)
        ppw_table_add_notice(job->table, "no_trace",
                             "The run has no trace of its calls. Record with ppwrun --trace.");
    for (uint32_t i = 0; i < records->region_count; i++)
        wanted[i] = !name || g_str_equal(records->regions[i].name, name);
    g_ptr_array_set_size(functions, (int)records->region_count);

    struct histograms histograms = { job, records, wanted,
                                     .functions = (struct function **)functions->pdata };

    choose_edges(&histograms);
    for (unsigned i = 0; i < locations->len; i++) {
        struct ppw_progress part = ppw_progress_part(job->progress, (double)i / locations->len,
                                                     (i + 1.0) / locations->len);

        if (!count_location(&histograms, g_array_index(locations, uint32_t, i), part, error))
            return false;
    }
    fill_table(&histograms);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
