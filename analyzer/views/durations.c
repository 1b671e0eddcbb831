/* The durations view: a histogram of how long each function's calls took, from the trace. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/function_choice.h"
#include "analyzer/views/shares.h"
#include "analyzer/views/whole_calls.h"
#include "format/wire/compare.h"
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

static void free_function(struct function *function)
{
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

/* Ties are broken by place, as calls come in any order. */
static bool has_longer_call(const struct bin *a, const struct bin *b)
{
    if (!a->calls || !b->calls || a->longest_ns != b->longest_ns)
        return !b->calls || a->longest_ns > b->longest_ns;
    return a->longest_location != b->longest_location ? a->longest_location > b->longest_location
                                                      : a->longest_from_ns > b->longest_from_ns;
}

static void merge_bin(struct bin *into, const struct bin *from)
{
    struct bin sum = has_longer_call(from, into) ? *from : *into;

    sum.calls = into->calls + from->calls;
    if (__builtin_add_overflow(into->total_ns, from->total_ns, &sum.total_ns))
        sum.total_ns = INT64_MAX;
    *into = sum;
}

static inline void add_calls(const struct histograms *histograms, uint32_t region, int bin,
                             const struct bin *calls)
{
    if (!histograms->functions[region])
        histograms->functions[region] = g_new0(struct function, 1);

    struct function *function = histograms->functions[region];

    function->region = region;
    function->calls += calls->calls;
    if (!function->decades[bin / STEPS])
        function->decades[bin / STEPS] = g_new0(struct bin, STEPS);
    merge_bin(&function->decades[bin / STEPS][bin % STEPS], calls);
}

static void count_call(void *tally, const struct ppw_whole_call *call)
{
    const struct histograms *histograms = tally;
    uint32_t region = histograms->records->sites[call->site].region;
    int64_t ns = MAX(0, call->leave_ns - call->enter_ns);
    int bin = histograms->bins_by_bits[ns ? 64 - __builtin_clzll(ns) : 0];

    if (!histograms->wanted[region])
        return;
    while (bin + 1 < BINS && histograms->edges[bin + 1] <= ns)
        bin++;
    add_calls(histograms, region, bin, &(struct bin){ 1, ns, ns, call->enter_ns, call->location });
}

/* Empty ones, with the same edges and choice of functions. */
static void *new_histograms(void *model)
{
    struct histograms *histograms = g_memdup2(model, sizeof *histograms);

    histograms->functions = g_new0(struct function *, histograms->records->region_count);
    return histograms;
}

static void free_histograms(void *data)
{
    struct histograms *histograms = data;

    for (uint32_t region = 0; region < histograms->records->region_count; region++)
        free_function(histograms->functions[region]);
    g_free(histograms->functions);
    g_free(histograms);
}

static void merge_histograms(const struct histograms *into, const struct histograms *from)
{
    for (uint32_t region = 0; region < from->records->region_count; region++)
        for (int bin = 0; from->functions[region] && bin < BINS; bin++)
            if (bin_of(from->functions[region], bin)->calls)
                add_calls(into, region, bin, bin_of(from->functions[region], bin));
}

static struct histograms *count_here(const struct ppw_view_job *job, const GArray *locations,
                                     struct histograms *model, GError **error)
{
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(free_histograms);

    g_ptr_array_add(tallies, new_histograms(model));
    if (!ppw_count_whole_calls(job, locations,
                               &(struct ppw_call_counter){ new_histograms, count_call, model },
                               tallies, error))
        return NULL;
    for (unsigned i = 1; i < tallies->len; i++)
        merge_histograms(tallies->pdata[0], tallies->pdata[i]);
    return g_ptr_array_steal_index(tallies, 0);
}

struct sent_bin {
    uint32_t region, bin;
    struct bin calls;
};

static bool count_share(void *state, struct ppw_parcel *request, GString *answer, GError **error)
{
    struct ppw_share *share = state;
    const struct ppw_records *records = ppw_reader_records(share->run.reader);

    ppw_share_take_locations(share, request);

    struct histograms model = { &share->job, records,
                                .wanted = ppw_parcel_take(request, records->region_count) };

    choose_edges(&model);

    struct histograms *all = count_here(&share->job, share->locations, &model, error);

    if (!all)
        return false;
    for (uint32_t region = 0; region < records->region_count; region++)
        for (int bin = 0; all->functions[region] && bin < BINS; bin++) {
            struct sent_bin sent = { region, bin, *bin_of(all->functions[region], bin) };

            if (sent.calls.calls)
                PPW_PARCEL_PUT(answer, sent);
        }
    free_histograms(all);
    return true;
}

const struct ppw_trade ppw_durations_trade = { "durations", ppw_share_begin, count_share,
                                               ppw_share_end };

static void take_share(void *histograms, struct ppw_parcel *answer)
{
    while (answer->left) {
        const struct sent_bin *sent = ppw_parcel_take(answer, sizeof *sent);

        add_calls(histograms, sent->region, (int)sent->bin, &sent->calls);
    }
}

static struct histograms *count_on_helpers(const struct ppw_view_job *job, const GArray *locations,
                                           struct histograms *model, GError **error)
{
    g_autoptr(GString) request = g_string_new(NULL);
    struct histograms *all = new_histograms(model);

    ppw_parcel_put(request, model->wanted, model->records->region_count);
    if (!ppw_deal_shares(job, locations, &ppw_durations_trade, request, take_share, all, error))
        g_clear_pointer(&all, free_histograms);
    return all;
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

    return PPW_COMPARE(b, a);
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
    g_autofree bool *wanted = g_new(bool, records->region_count);
    const char *name = NULL;

    if (!locations || (job->query->function && !(name = ppw_job_function(job, error))))
        return false;
    if (!records->summary.has_trace)
        ppw_table_add_notice(job->table, "no_trace",
                             "The run has no trace of its calls. Record with ppwrun --trace.");
    for (uint32_t i = 0; i < records->region_count; i++)
        wanted[i] = !name || g_str_equal(records->regions[i].name, name);

    struct histograms model = { job, records, .wanted = wanted };

    choose_edges(&model);

    struct histograms *all = ppw_run_is_shared(ppw_job_reader(job))
                                 ? count_on_helpers(job, locations, &model, error)
                                 : count_here(job, locations, &model, error);

    if (!all)
        return false;
    fill_table(all);
    free_histograms(all);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
