/* Replays a window of each location into a builder, which works out the slice's own profile. */
#include "analyzer/views/slice/cutting.h"

#include "analyzer/views/slice/edge.h"

/* One location's copy. Times are the run's. */
struct copy {
    const struct ppw_cutting *cutting;
    ppw_edge *edge;
    uint32_t id;
    int64_t start_ns, end_ns;
    ppw_track *track;
    size_t depth;
    bool is_in_gap;
};

/* Narrows it to what the trace covers, which a ring or a loss cuts. */
static bool find_span(struct copy *copy, GError **error)
{
    const struct ppw_cutting *cutting = copy->cutting;
    const struct ppw_location *location = &cutting->records->locations[copy->id];
    int64_t first_ns, last_ns;

    if (!ppw_events_span(cutting->reader, copy->id, &first_ns, &last_ns, error))
        return false;
    copy->start_ns = MAX(MAX(cutting->from_ns, location->start_ns), first_ns);
    copy->start_ns = MIN(copy->start_ns, cutting->to_ns);
    copy->end_ns = MIN(cutting->to_ns, location->end_ns);
    if (!cutting->records->summary.complete)
        copy->end_ns = MIN(copy->end_ns, last_ns);
    copy->end_ns = MAX(copy->end_ns, copy->start_ns);
    return true;
}

static bool add(struct copy *copy, struct ppw_event event, GError **error)
{
    char text[PPW_EVENT_MAX_TEXT + 1];

    if (!ppw_edge_keeps(copy->edge, copy->id, &event))
        return true;
    if (event.text && copy->cutting->disguise) {
        g_strlcpy(text, event.text, sizeof text);
        ppw_disguise_event_text(text, copy->cutting->disguise);
        event.text = text;
    }
    copy->depth += event.kind == PPW_EVENT_ENTER || event.kind == PPW_EVENT_RESUME;
    copy->depth -= event.kind <= PPW_EVENT_SUSPEND;
    event.time_ns -= copy->cutting->from_ns;
    return ppw_track_add(copy->track, &event, error);
}

static bool add_opening(struct copy *copy, size_t *skipped, GError **error)
{
    g_autoptr(GArray) opening = ppw_edge_opening(copy->edge, copy->id, skipped);

    for (guint i = 0; i < opening->len; i++) {
        struct ppw_event event = g_array_index(opening, struct ppw_event, i);
        uint64_t cut[] = { ppw_event_arg(&event, 0), PPW_RESUME_CUT };

        event.time_ns = copy->start_ns;
        if (event.kind == PPW_EVENT_RESUME) {
            event.args = cut;
            event.arg_count = G_N_ELEMENTS(cut);
        }
        if (!add(copy, event, error))
            return false;
    }
    return true;
}

static bool add_recorded(struct copy *copy, const struct ppw_event *event, GError **error)
{
    const struct ppw_cutting *cutting = copy->cutting;
    bool was_in_gap = copy->is_in_gap;
    uint64_t cause = event->time_ns == copy->start_ns ? PPW_LOSS_RING : PPW_LOSS_DISK;

    /* A reading tells of the time before it. */
    if (event->kind == PPW_EVENT_COUNTER
            ? event->time_ns == cutting->from_ns &&
                  cutting->from_ns > cutting->records->locations[copy->id].start_ns
            : event->time_ns == cutting->to_ns)
        return true;
    /* The copy of a bridge looks like any other event, so the gap needs one of its own. */
    copy->is_in_gap = event->inferred || event->kind == PPW_EVENT_LOSS;
    return (!event->inferred || was_in_gap ||
            add(copy,
                (struct ppw_event){ .time_ns = event->time_ns,
                                    .kind = PPW_EVENT_LOSS,
                                    .args = &cause,
                                    .arg_count = 1 },
                error)) &&
           add(copy, *event, error);
}

static bool add_events(struct copy *copy, GError **error)
{
    const struct ppw_cutting *cutting = copy->cutting;
    g_autoptr(ppw_events) events =
        ppw_events_open(cutting->reader, copy->id, copy->start_ns,
                        cutting->to_ns + (cutting->to_ns < PPW_TIME_MAX), error);
    const struct ppw_event *batch;
    size_t skipped;
    int count;

    if (!events || !add_opening(copy, &skipped, error))
        return false;
    while ((count = ppw_events_next(events, &batch, error)) > 0) {
        for (const struct ppw_event *event = batch; event < batch + count; event++)
            if (skipped)
                skipped--;
            else if (!add_recorded(copy, event, error))
                return false;
        if (g_cancellable_set_error_if_cancelled(cutting->cancellable, error))
            return false;
    }
    ppw_track_hold_place(copy->track);
    while (count == 0 && copy->depth &&
           cutting->to_ns < cutting->records->locations[copy->id].end_ns)
        if (!add(copy, (struct ppw_event){ .time_ns = copy->end_ns, .kind = PPW_EVENT_SUSPEND },
                 error))
            return false;
    return count == 0;
}

static bool is_stream(const struct copy *copy)
{
    return copy->id >= copy->cutting->records->first_stream.location;
}

/* A stream's sums are those of its intervals. One that the slice cuts makes a lower bound. */
static void add_to_sum(const struct copy *copy, GArray *sums,
                       const struct ppw_interval_count *interval, bool is_cut)
{
    const struct ppw_records *records = copy->cutting->records;
    const struct ppw_counter_sum *whole =
        ppw_counter_sum_find(records, copy->id, interval->counter);
    guint place = 0;

    if (!whole || (is_cut && (!interval->value || records->counters[whole->counter].is_level)))
        return;
    while (place < sums->len &&
           g_array_index(sums, struct ppw_counter_sum, place).counter != whole->counter)
        place++;
    if (place == sums->len)
        g_array_index(g_array_append_vals(sums, whole, 1), struct ppw_counter_sum, place).value = 0;

    struct ppw_counter_sum *sum = &g_array_index(sums, struct ppw_counter_sum, place);

    sum->cut_short |= is_cut;
    if (!is_cut)
        sum->value =
            ppw_counts_join(records->counters[sum->counter].is_level, sum->value, interval->value);
}

/* Only those that lie wholly inside, as a part of an interval has no known count. */
static bool add_intervals(const struct copy *copy, GError **error)
{
    const struct ppw_cutting *cutting = copy->cutting;
    g_autoptr(GArray) all = ppw_reader_load_interval_counts(cutting->reader, copy->id, error);
    g_auto(ppw_location_counts)
        counts = { g_array_new(false, false, sizeof(struct ppw_counter_sum)),
                   g_array_new(false, false, sizeof(struct ppw_path_count)),
                   g_array_new(false, false, sizeof(struct ppw_interval_count)) };

    for (guint i = 0; all && i < all->len; i++) {
        struct ppw_interval_count interval = g_array_index(all, struct ppw_interval_count, i);
        bool is_inside = interval.start_ns >= cutting->from_ns && interval.end_ns <= cutting->to_ns;

        if (is_stream(copy) && (is_inside || (interval.end_ns > cutting->from_ns &&
                                              interval.start_ns < cutting->to_ns)))
            add_to_sum(copy, counts.sums, &interval, !is_inside);
        if (!is_inside)
            continue;
        interval.start_ns -= cutting->from_ns;
        interval.end_ns -= cutting->from_ns;
        g_array_append_val(counts.intervals, interval);
    }
    ppw_writer_add_counts(cutting->writer, cutting->locations[copy->id], &counts);
    return all != NULL;
}

static bool copy_location(struct copy *copy, GError **error)
{
    const struct ppw_cutting *cutting = copy->cutting;
    const struct ppw_path *paths = cutting->records->paths;
    struct ppw_location location = cutting->records->locations[copy->id];
    uint32_t root = location.last_path;

    while (paths[root].parent != PPW_NO_ID)
        root = paths[root].parent;
    location.process = cutting->processes[location.process];
    location.name = ppw_disguise_sentence(cutting->disguise, location.name);
    location.start_ns = copy->start_ns - cutting->from_ns;
    location.cpu_ns = PPW_UNKNOWN;
    copy->track = ppw_builder_begin_track(cutting->builder, &location, paths[root].site);
    if (is_stream(copy))
        ppw_track_make_stream(copy->track);
    if (!add_events(copy, error))
        return false;
    ppw_track_end(copy->track, copy->end_ns - cutting->from_ns);
    return add_intervals(copy, error);
}

/* An agent's streams begin before the program, and end after it. */
static int64_t program_wall_ns(const struct copy *copies, uint32_t count)
{
    int64_t start_ns = PPW_MAX_TIME_NS, end_ns = 0;

    for (const struct copy *copy = copies; copy < copies + count; copy++)
        if (copy->cutting->locations[copy->id] != PPW_NO_ID) {
            start_ns = MIN(start_ns, copy->start_ns);
            end_ns = MAX(end_ns, copy->end_ns);
        }
    return MAX(end_ns - start_ns, 0);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_cut_window(const struct ppw_cutting *cutting, struct ppw_summary *summary, GError **error)
{
    const struct ppw_records *records = cutting->records;
    g_autoptr(ppw_edge) edge = ppw_edge_new(cutting->reader, cutting->cancellable);
    g_autofree struct copy *copies = g_new(struct copy, records->location_count);

    for (uint32_t id = 0; id < records->process_count; id++) {
        struct ppw_process process = ppw_cut_process(cutting, id);

        if (cutting->processes[id] != PPW_NO_ID)
            ppw_builder_add_process(cutting->builder, &process);
    }
    /* Also those that have ended, whose messages may yet arrive. */
    for (uint32_t id = 0; id < records->location_count; id++) {
        bool counts = cutting->locations[id] != PPW_NO_ID ||
                      records->locations[id].end_ns <= cutting->from_ns;

        copies[id] = (struct copy){ .cutting = cutting, .edge = edge, .id = id };
        if (!find_span(&copies[id], error) ||
            (counts && !ppw_edge_read(edge, id, copies[id].start_ns, error)))
            return false;
        ppw_progress_report(&cutting->progress, 0.5 * (id + 1) / records->location_count);
    }
    for (uint32_t id = 0; id < records->location_count; id++) {
        if (cutting->locations[id] != PPW_NO_ID && !copy_location(&copies[id], error))
            return false;
        ppw_progress_report(&cutting->progress, 0.5 + 0.5 * (id + 1) / records->location_count);
    }
    *summary = ppw_builder_finish(cutting->builder);
    if (records->first_stream.location)
        summary->wall_ns = program_wall_ns(copies, records->first_stream.location);
    summary->nodes = MIN(summary->nodes, records->summary.nodes);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
