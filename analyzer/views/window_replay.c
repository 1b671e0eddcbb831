/* Replays the events of a window through the store's tally, as if they were a whole run. */
#include "analyzer/views/window_replay.h"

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

void ppw_replayer_init(struct ppw_replayer *window, ppw_reader *reader, int64_t from_ns,
                       int64_t to_ns)
{
    const struct ppw_records *records = ppw_reader_records(reader);

    *window = (struct ppw_replayer){ .reader = reader, .from_ns = from_ns, .to_ns = to_ns };
    ppw_tally_run_init(&window->run);
    window->run.is_single = true;
    for (uint32_t region = 0; region < records->region_count; region++)
        g_array_append_val(window->run.visibilities, records->regions[region].visibility);
    for (uint32_t site = 0; site < records->site_count; site++)
        g_array_append_val(window->run.site_regions, records->sites[site].region);
    g_array_append_vals(window->run.counters, records->counters, records->counter_count);
}

void ppw_replayer_clear(struct ppw_replayer *window)
{
    ppw_tally_run_clear(&window->run);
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
static bool keep_traced(const struct ppw_replayer *window, uint32_t id, int64_t *start_ns,
                        int64_t *end_ns, struct ppw_replayed *result, GError **error)
{
    ppw_reader *reader = window->reader;
    int64_t first_ns, last_ns;

    if (!ppw_events_span(reader, id, &first_ns, &last_ns, error))
        return false;
    if (ppw_reader_records(reader)->summary.complete)
        last_ns = *end_ns; /* a thread's last events may come well before its end */
    result->flaws.is_partly_traced =
        *start_ns < *end_ns && (first_ns > *start_ns || last_ns < *end_ns);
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

static bool replay_location(struct ppw_replayer *window, uint32_t id, uint32_t root_site,
                            struct ppw_replayed *result, GError **error)
{
    ppw_reader *reader = window->reader;
    const struct ppw_records *records = ppw_reader_records(reader);
    const struct ppw_location *location = &records->locations[id];
    int64_t start_ns = MAX(window->from_ns, location->start_ns);
    int64_t end_ns = MIN(window->to_ns, location->end_ns);

    if (!keep_traced(window, id, &start_ns, &end_ns, result, error))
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
    while (!g_cancellable_set_error_if_cancelled(window->cancellable, error) &&
           (count = ppw_events_next(events, &batch, error)) > 0) {
        for (int i = 0; i < count; i++)
            replay_event(&replay, &batch[i], start_ns);
        now_ns = batch[count - 1].time_ns;
        if (now_ns < end_ns)
            ppw_progress_report(&window->progress,
                                (double)(now_ns - start_ns) / (double)(end_ns - start_ns));
    }
    open_frames(&replay);
    ppw_tally_advance(replay.tally, MAX(now_ns, end_ns));
    while (ppw_tally_depth(replay.tally) > 0)
        ppw_tally_pop(replay.tally, window->to_ns >= location->end_ns);
    result->costs = ppw_tally_finish(replay.tally);
    for (uint32_t counter = 0; counter < records->counter_count; counter++) {
        const struct ppw_counter_sum *sum = ppw_counter_sum_find(records, id, counter);

        if (sum && !records->counters[counter].is_level)
            ppw_counts_set_times(ppw_tally_counts(replay.tally), counter, sum->enabled_ns,
                                 sum->running_ns, false);
    }
    result->counts = ppw_tally_finish_counts(replay.tally);
    ppw_tally_free(replay.tally);
    result->flaws.is_incomplete = replay.has_gap || !records->summary.complete;
    result->paths = ppw_tally_run_take_paths(&window->run);
    return !*error;
}

bool ppw_replay_window(struct ppw_replayer *window, uint32_t id, struct ppw_replayed *result,
                       GError **error)
{
    const struct ppw_records *records = ppw_reader_records(window->reader);
    const struct ppw_location *location = &records->locations[id];
    GError *failure = NULL;

    *result = (struct ppw_replayed){ 0 };
    if (location->end_ns <= window->from_ns || location->start_ns >= window->to_ns)
        return true;

    /* Only the whole run's costs say what the location's root is. Theirs comes first. */
    g_autoptr(GArray) whole = ppw_reader_load_costs(window->reader, id, error);

    if (!whole || whole->len == 0)
        return whole != NULL;
    for (unsigned i = 0; i < whole->len; i++)
        result->flaws.lacks_polls |= g_array_index(whole, struct ppw_cost, i).untimed_calls;
    if (replay_location(window, id,
                        records->paths[g_array_index(whole, struct ppw_cost, 0).path].site, result,
                        &failure))
        return true;
    g_propagate_error(error, failure);
    return false;
}

void ppw_replayed_clear(struct ppw_replayed *replayed)
{
    g_clear_pointer(&replayed->costs, g_array_unref);
    g_clear_pointer(&replayed->paths, g_array_unref);
    ppw_location_counts_clear(&replayed->counts);
}
