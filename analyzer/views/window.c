/* Joins the locations' replays of a window into one tree of paths, and says what they lack. */
#include "analyzer/views/window.h"

#include "analyzer/sync/shared_run.h"
#include "analyzer/views/window_helpers.h"

struct ppw_window {
    const struct ppw_view_job *job;
    struct ppw_replayer replayer;
    ppw_window_helpers *helpers; /* or NULL */
    struct ppw_tally_run run;    /* for its paths alone */
    struct ppw_replayed last;    /* with those paths */
    uint32_t replayed, expected; /* locations. A view may go through them again */
};

bool ppw_query_has_window(const struct ppw_query *query)
{
    return query->from_ns != PPW_ALL || query->to_ns != PPW_ALL;
}

bool ppw_check_run_window(const struct ppw_records *records, const char *name, int64_t from_ns,
                          int64_t to_ns, GError **error)
{
    int64_t end_ns = 0;

    for (uint32_t i = 0; i < records->location_count; i++)
        end_ns = MAX(end_ns, records->locations[i].end_ns);
    if (from_ns >= to_ns)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "the window must end after it starts");
    if (!records->summary.has_trace)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s has no trace to take a window of; record it with ppwrun --trace",
                             name);
    if (from_ns >= end_ns)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s ends after %g seconds, before the window starts", name,
                             (double)end_ns / 1e9);
    return true;
}

bool ppw_check_window(const struct ppw_view_job *job, int64_t from_ns, int64_t to_ns,
                      GError **error)
{
    return ppw_check_run_window(ppw_job_records(job), job->input->revisions->runs->name, from_ns,
                                to_ns, error);
}

ppw_window *ppw_window_new(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    int64_t from_ns = MAX(job->query->from_ns, 0);
    int64_t to_ns = job->query->to_ns == PPW_ALL ? PPW_TIME_MAX : job->query->to_ns;

    if (!ppw_check_run_window(records, job->input->revisions->runs->name, from_ns, to_ns, error))
        return NULL;

    ppw_window *window = g_new(ppw_window, 1);

    *window = (ppw_window){ .job = job };
    ppw_tally_run_init(&window->run);
    ppw_replayer_init(&window->replayer, ppw_job_reader(job), from_ns, to_ns);
    window->replayer.cancellable = job->cancellable;

    g_autoptr(GArray) expected = ppw_job_select_locations(job, error);

    window->expected = expected ? MAX(expected->len, 1) : 1;
    if (!expected || (ppw_run_is_shared(ppw_job_reader(job)) &&
                      !(window->helpers = ppw_window_helpers_new(&window->replayer,
                                                                 g_array_ref(expected), error))))
        g_clear_pointer(&window, ppw_window_free);
    return window;
}

void ppw_window_free(ppw_window *window)
{
    ppw_tally_run_clear(&window->run);
    g_clear_pointer(&window->helpers, ppw_window_helpers_free);
    ppw_replayer_clear(&window->replayer);
    ppw_replayed_clear(&window->last);
    g_free(window);
}

static void add_notices(struct ppw_table *table, struct ppw_window_flaws flaws)
{
    if (flaws.lacks_polls)
        ppw_table_add_notice(table, "untraced_polls",
                             "Polls that found nothing are not in the trace, so a window's calls "
                             "leave them out.");
    if (flaws.is_partly_traced)
        ppw_table_add_notice(
            table, "partly_traced",
            "The trace does not cover all of this window, and the rest is left out.");
    if (flaws.is_incomplete)
        ppw_table_add_notice(table, "incomplete_trace",
                             "The trace is incomplete. Time in a gap goes to the call that was "
                             "open before it, so this window may be wrong.");
}

static void join_paths(ppw_window *window)
{
    const struct ppw_replayed *last = &window->last;
    uint32_t *ids = g_new(uint32_t, last->paths->len);

    for (unsigned i = 0; i < last->paths->len; i++) {
        struct ppw_path path = g_array_index(last->paths, struct ppw_path, i);

        path.parent = path.parent == PPW_NO_ID ? PPW_NO_ID : ids[path.parent];
        ids[i] = ppw_tally_run_path(&window->run, &path);
    }
    for (unsigned i = 0; i < last->costs->len; i++) {
        struct ppw_cost *cost = &g_array_index(last->costs, struct ppw_cost, i);

        cost->path = ids[cost->path];
    }
    for (unsigned i = 0; i < last->counts.paths->len; i++) {
        struct ppw_path_count *count = &g_array_index(last->counts.paths, struct ppw_path_count, i);

        count->path = ids[count->path];
    }
    g_array_sort(last->counts.paths, ppw_path_count_compare);
    g_free(ids);
}

static bool window_costs(ppw_window *window, uint32_t id, struct ppw_costs *costs, GError **error)
{
    struct ppw_replayed *last = &window->last;
    double done = window->replayed++ % window->expected;

    window->replayer.progress = ppw_progress_part(window->job->progress, done / window->expected,
                                                  (done + 1) / window->expected);
    ppw_progress_report(&window->replayer.progress, 0);
    ppw_replayed_clear(last);
    *costs = (struct ppw_costs){ 0 };
    if (!(window->helpers ? ppw_window_helpers_replay(window->helpers, id, last, error)
                          : ppw_replay_window(&window->replayer, id, last, error)))
        return false;
    if (!last->costs)
        return true;
    add_notices(window->job->table, last->flaws);
    join_paths(window);
    *costs = (struct ppw_costs){ (struct ppw_cost *)last->costs->data,
                                 (struct ppw_path *)window->run.paths->data, last->costs->len,
                                 window->run.paths->len };
    return true;
}

bool ppw_location_costs(const struct ppw_view_job *job, ppw_window *window, ppw_cost_feed *feed,
                        uint32_t location, struct ppw_costs *costs, GArray **stored, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));

    if (window)
        return window_costs(window, location, costs, error);
    if (!(*stored = ppw_cost_feed_take(feed, location, error)))
        return false;
    *costs = (struct ppw_costs){ (struct ppw_cost *)(*stored)->data, records->paths, (*stored)->len,
                                 records->path_count };
    return true;
}

/* The reading that follows a window's start tells of some time before it too. */
static void narrow_to_window(const ppw_window *window, const struct ppw_records *records,
                             uint32_t id, struct ppw_counted *wholes)
{
    const struct ppw_location *location = &records->locations[id];
    const GArray *sums = window->last.counts.sums;
    bool is_cut = sums && (window->replayer.from_ns > location->start_ns ||
                           window->replayer.to_ns < location->end_ns || !records->summary.complete);

    for (uint32_t counter = 0, next = 0; counter < records->counter_count; counter++) {
        const struct ppw_counter *kind = &records->counters[counter];
        const struct ppw_counter_sum *sum =
            sums && next < sums->len ? &g_array_index(sums, struct ppw_counter_sum, next) : NULL;
        bool was_read = sum && sum->counter == counter;

        /* The trace lacks what was read for a thread as its process ended. */
        bool lacks_some =
            sums && !kind->is_level && (was_read ? sum->value : 0) < wholes[counter].value;

        next += was_read;
        wholes[counter].value = was_read ? sum->value : 0;
        if (kind->is_level && !was_read)
            wholes[counter].threads = 0;
        if ((is_cut || lacks_some) && wholes[counter].threads && kind->scope != PPW_SCOPE_PROGRAM)
            wholes[counter].marks |= PPW_MARK_ESTIMATED;
    }
}

bool ppw_location_counted(const struct ppw_view_job *job, const ppw_window *window,
                          uint32_t location, ppw_counted_paths *counted, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));
    const GArray *counts = window ? window->last.counts.paths : NULL;

    if (!records->counter_count)
        return true;
    if (!window &&
        !(counts = counted->owned = ppw_reader_load_counts(ppw_job_reader(job), location, error)))
        return false;
    counted->counts = counts ? (const struct ppw_path_count *)counts->data : NULL;
    counted->count = counts ? counts->len : 0;
    counted->wholes = g_new(struct ppw_counted, records->counter_count);
    for (uint32_t counter = 0; counter < records->counter_count; counter++)
        counted->wholes[counter] = ppw_counted_at(records, location, counter);
    if (window)
        narrow_to_window(window, records, location, counted->wholes);
    return true;
}

bool ppw_location_sheet(const struct ppw_view_job *job, ppw_window *window, ppw_cost_feed *feed,
                        uint32_t location, ppw_buckets *buckets, ppw_sheet *sheet, GError **error)
{
    g_autoptr(GArray) stored = NULL;
    g_auto(ppw_counted_paths) counted = { 0 };
    struct ppw_costs costs;

    if (!ppw_location_costs(job, window, feed, location, &costs, &stored, error) ||
        !ppw_location_counted(job, window, location, &counted, error))
        return false;
    ppw_sheet_fill(sheet, buckets, &costs);
    ppw_sheet_count(sheet, buckets, &costs, &counted);
    return ppw_job_continues(job, error);
}
