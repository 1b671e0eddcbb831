/* Replays the events of a window through the store's tally, as if they were a whole run. */
#include "analyzer/views/window.h"

#include "format/store/events.h"
#include "format/store/tally.h"

struct ppw_window {
    const struct ppw_view_job *job;
    int64_t from_ns, to_ns;
    struct ppw_tally_run run;
    GArray *costs;
    struct ppw_location_counts counts; /* of the same location */
};

/* One location's replay. */
struct replay {
    ppw_tally *tally;
    const struct ppw_frame *opening;
    size_t cut_depth; /* of the frames that began before the window and last into it */
    bool opened;      /* they are on the tally's stack */
    bool has_gap;
    /* A reading tells of the time before it, so those at the window's end belong to it, and those
     * at its start do not. */
    int64_t unread_until_ns, to_ns;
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

    *window = (ppw_window){
        .job = job,
        .from_ns = from_ns,
        .to_ns = to_ns,
    };
    ppw_tally_run_init(&window->run);
    for (uint32_t region = 0; region < records->region_count; region++)
        g_array_append_val(window->run.visibilities, records->regions[region].visibility);
    for (uint32_t site = 0; site < records->site_count; site++)
        g_array_append_val(window->run.site_regions, records->sites[site].region);
    g_array_append_vals(window->run.counters, records->counters, records->counter_count);
    return window;
}

void ppw_window_free(ppw_window *window)
{
    ppw_tally_run_clear(&window->run);
    g_clear_pointer(&window->costs, g_array_unref);
    ppw_location_counts_clear(&window->counts);
    g_free(window);
}

static void open_frames(struct replay *replay)
{
    for (size_t i = 0; !replay->opened && i < replay->cut_depth; i++)
        ppw_tally_push_cut(replay->tally, replay->opening[i].site);
    replay->opened = true;
}

static void replay_event(struct replay *replay, const struct ppw_event *event, int64_t start_ns)
{
    bool closes = event->kind <= PPW_EVENT_SUSPEND;

    if (event->kind == PPW_EVENT_COUNTER ? event->time_ns <= replay->unread_until_ns
                                         : event->time_ns >= replay->to_ns)
        return;
    if (!replay->opened && closes && event->time_ns == start_ns) {
        /* It ends just as the window starts, so neither it nor its path is any part of it. */
        if (--replay->cut_depth == 0)
            ppw_tally_inherit(replay->tally, &(struct ppw_event){ 0 });
        return;
    }
    open_frames(replay);
    ppw_tally_apply(replay->tally, event);
    replay->has_gap |= event->inferred || event->kind == PPW_EVENT_LOSS;
}

/* Narrows a stretch of a location's life to what its trace covers, which a ring or a loss cuts. */
static bool keep_traced(ppw_window *window, uint32_t id, int64_t *start_ns, int64_t *end_ns,
                        GError **error)
{
    ppw_reader *reader = ppw_job_reader(window->job);
    int64_t first_ns, last_ns;

    if (!ppw_events_span(reader, id, &first_ns, &last_ns, error))
        return false;
    if (ppw_reader_records(reader)->summary.complete)
        last_ns = *end_ns; /* a thread's last events may come well before its end */
    if (*start_ns < *end_ns && (first_ns > *start_ns || last_ns < *end_ns))
        ppw_table_add_notice(
            window->job->table, "partly_traced",
            "The trace does not cover all of this window, and the rest is left out.");
    *start_ns = MAX(*start_ns, first_ns);
    *end_ns = MIN(*end_ns, last_ns);
    return true;
}

/* A worker that was in a team as the window starts has inherited its path as it began there. */
static void inherit_path(ppw_reader *reader, uint32_t id, const struct replay *replay)
{
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_frame *outermost = replay->opening;

    if (records->regions[records->sites[outermost->site].region].kind != PPW_REGION_OPERATION)
        return;

    g_autoptr(ppw_events) events =
        ppw_events_open(reader, id, outermost->enter_ns, outermost->enter_ns + 1, NULL);
    const struct ppw_event *batch;

    for (int count; events && (count = ppw_events_next(events, &batch, NULL)) > 0;)
        for (int i = 0; i < count; i++)
            if (batch[i].kind == PPW_EVENT_INHERIT)
                ppw_tally_inherit(replay->tally, &batch[i]);
}

static bool replay_location(ppw_window *window, uint32_t id, uint32_t root_site, GError **error)
{
    ppw_reader *reader = ppw_job_reader(window->job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_location *location = &records->locations[id];
    int64_t start_ns = MAX(window->from_ns, location->start_ns);
    int64_t end_ns = MIN(window->to_ns, location->end_ns);

    if (!keep_traced(window, id, &start_ns, &end_ns, error))
        return false;

    int64_t now_ns = start_ns;
    g_autoptr(ppw_events) events = ppw_events_open(
        reader, id, start_ns, window->to_ns + (window->to_ns < PPW_TIME_MAX), error);
    const struct ppw_event *batch;
    int count = 0;

    if (!events)
        return false;

    struct replay replay = { .tally = ppw_tally_new(&window->run, root_site, start_ns),
                             .unread_until_ns = window->from_ns > location->start_ns
                                                    ? window->from_ns
                                                    : PPW_TIME_MIN,
                             .to_ns = window->to_ns };

    replay.opening = ppw_events_opening_stack(events, &replay.cut_depth);
    if (start_ns > end_ns)
        replay.cut_depth = 0;
    if (replay.cut_depth)
        inherit_path(reader, id, &replay);
    while (ppw_job_continues(window->job, error) &&
           (count = ppw_events_next(events, &batch, error)) > 0) {
        for (int i = 0; i < count; i++)
            replay_event(&replay, &batch[i], start_ns);
        now_ns = batch[count - 1].time_ns;
    }
    open_frames(&replay);
    ppw_tally_advance(replay.tally, MAX(now_ns, end_ns));
    while (ppw_tally_depth(replay.tally) > 0)
        ppw_tally_pop(replay.tally, window->to_ns >= location->end_ns);
    window->costs = ppw_tally_finish(replay.tally);
    for (uint32_t counter = 0; counter < records->counter_count; counter++) {
        const struct ppw_counter_sum *sum = ppw_counter_sum_find(records, id, counter);

        if (sum && !records->counters[counter].is_level)
            ppw_counts_set_times(ppw_tally_counts(replay.tally), counter, sum->enabled_ns,
                                 sum->running_ns, false);
    }
    window->counts = ppw_tally_finish_counts(replay.tally);
    ppw_tally_free(replay.tally);
    if (replay.has_gap || !records->summary.complete)
        ppw_table_add_notice(window->job->table, "incomplete_trace",
                             "The trace is incomplete. Time in a gap goes to the call that was "
                             "open before it, so this window may be wrong.");
    return !*error;
}

static bool window_costs(ppw_window *window, uint32_t id, struct ppw_costs *costs, GError **error)
{
    ppw_reader *reader = ppw_job_reader(window->job);
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_location *location = &records->locations[id];
    GError *failure = NULL;

    g_clear_pointer(&window->costs, g_array_unref);
    ppw_location_counts_clear(&window->counts);
    *costs = (struct ppw_costs){ 0 };
    if (location->end_ns <= window->from_ns || location->start_ns >= window->to_ns)
        return true;

    /* Only the whole run's costs say what the location's root is. Theirs comes first. */
    g_autoptr(GArray) whole = ppw_reader_load_costs(reader, id, error);

    if (!whole || whole->len == 0)
        return whole != NULL;
    for (unsigned i = 0; i < whole->len; i++)
        if (g_array_index(whole, struct ppw_cost, i).untimed_calls)
            ppw_table_add_notice(window->job->table, "untraced_polls",
                                 "Polls that found nothing are not in the trace, so a window's "
                                 "calls leave them out.");
    if (!replay_location(window, id,
                         records->paths[g_array_index(whole, struct ppw_cost, 0).path].site,
                         &failure)) {
        g_propagate_error(error, failure);
        return false;
    }
    *costs = (struct ppw_costs){ (struct ppw_cost *)window->costs->data,
                                 (struct ppw_path *)window->run.paths->data, window->costs->len,
                                 window->run.paths->len };
    return true;
}

bool ppw_location_costs(const struct ppw_view_job *job, ppw_window *window, uint32_t location,
                        struct ppw_costs *costs, GArray **stored, GError **error)
{
    const struct ppw_records *records = ppw_reader_records(ppw_job_reader(job));

    if (window)
        return window_costs(window, location, costs, error);
    if (!(*stored = ppw_reader_load_costs(ppw_job_reader(job), location, error)))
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
    const GArray *sums = window->counts.sums;
    bool is_cut = sums && (window->from_ns > location->start_ns ||
                           window->to_ns < location->end_ns || !records->summary.complete);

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
    const GArray *counts = window ? window->counts.paths : NULL;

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
