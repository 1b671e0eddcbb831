/* A search goes chunk by chunk, on the threads whose profiles have the function at all. */
#include "analyzer/views/timeline/calls.h"

#include "analyzer/views/runs.h"
#include "format/wire/compare.h"

bool ppw_timeline_call_at(const struct ppw_timeline *timeline, uint32_t location, int64_t time_ns,
                          uint32_t depth, bool or_deeper, struct ppw_call_place *call,
                          GError **error)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(timeline->reader, location, time_ns + 1, time_ns + 1, error);
    size_t open = 0;
    const struct ppw_frame *stack = events ? ppw_events_opening_stack(events, &open) : NULL;

    *call = PPW_NO_CALL;
    if (depth == 0 || open < depth || time_ns >= timeline->records->locations[location].end_ns)
        return events != NULL;
    if (or_deeper)
        depth = open;
    *call = (struct ppw_call_place){ location, stack[depth - 1].site, depth,
                                     .time.from_ns = stack[depth - 1].enter_ns, .is_timed = true };
    return ppw_detail_call_end(timeline->detail, location, time_ns, depth, &call->time.to_ns,
                               error);
}

struct search {
    const struct ppw_timeline *timeline;
    const bool *matches;
    struct ppw_call_place from;
    int direction; /* 1 or -1 */
    GCancellable *cancellable;
    GMutex lock;
    struct ppw_call_place best;
};

/* Positive if `a` comes after `b` in the search's direction. A place without a location comes
 * before all others of its time. */
static int compare(const struct search *search, const struct ppw_call_place *a,
                   const struct ppw_call_place *b)
{
    const uint32_t *lane_of = search->timeline->lane_of;

    if (a->time.from_ns != b->time.from_ns)
        return a->time.from_ns > b->time.from_ns ? search->direction : -search->direction;
    if (b->location == PPW_NO_ID)
        return 1;
    if (lane_of[a->location] != lane_of[b->location])
        return lane_of[a->location] > lane_of[b->location] ? search->direction : -search->direction;
    return search->direction * PPW_COMPARE(a->depth, b->depth);
}

static void consider(const struct search *search, struct ppw_call_place call,
                     struct ppw_call_place *best)
{
    if (search->matches[search->timeline->records->sites[call.site].region] &&
        compare(search, &call, &search->from) > 0 &&
        (best->location == PPW_NO_ID || compare(search, &call, best) < 0))
        *best = call;
}

static void consider_sample(const struct search *search, struct ppw_call_place call,
                            const struct ppw_event *sample, struct ppw_call_place *best)
{
    call.depth -= MIN(ppw_event_arg(sample, 1), call.depth);
    for (unsigned i = 2; i < sample->arg_count; i++) {
        call.site = sample->args[i];
        if (!ppw_sampled_frame_shows(ppw_timeline_region(search->timeline, call.site)->visibility,
                                     call.depth > 0, i + 1 == sample->arg_count))
            continue;
        call.depth++;
        consider(search, call, best);
    }
}

/* Events at the chunk's two ends count, since they may be a neighbour's. */
static bool search_chunk(const struct search *search, uint32_t location, struct ppw_stretch chunk,
                         struct ppw_call_place *best, GError **error)
{
    g_autoptr(ppw_events) events =
        ppw_events_open(search->timeline->reader, location, chunk.from_ns, chunk.to_ns + 1, error);
    int64_t since_ns = chunk.from_ns;
    const struct ppw_event *batch;
    size_t depth = 0;
    int count = -1;

    if (events)
        ppw_events_opening_stack(events, &depth);
    while (events && (count = ppw_events_next(events, &batch, error)) > 0)
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            struct ppw_call_place call = { location, event->site,
                                           .time = { event->time_ns, event->time_ns } };

            if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME) {
                call.depth = ++depth;
                call.is_timed = true;
                consider(search, call, best);
            } else if (event->kind <= PPW_EVENT_SUSPEND) {
                depth--;
            } else if (event->kind == PPW_EVENT_SAMPLE) {
                call.depth = depth;
                call.is_sampled = true;
                call.time.from_ns -=
                    (int64_t)MIN(ppw_event_arg(event, 0), (uint64_t)(event->time_ns - since_ns));
                if (call.time.from_ns < call.time.to_ns)
                    consider_sample(search, call, event, best);
            } else {
                if (event->kind == PPW_EVENT_MARK)
                    consider(search, call, best);
                continue;
            }
            since_ns = event->time_ns;
        }
    return count == 0;
}

/* 1 or 0, or -1 on an error. Profiles do not list marks. */
static int may_have_match(const struct search *search, uint32_t location, GError **error)
{
    const struct ppw_records *records = search->timeline->records;
    g_autoptr(GArray) costs = ppw_reader_load_costs(search->timeline->reader, location, error);

    if (!costs)
        return -1;
    for (unsigned i = 0; i < costs->len; i++) {
        uint32_t path = g_array_index(costs, struct ppw_cost, i).path;

        if (records->paths[path].parent != PPW_NO_ID &&
            search->matches[ppw_path_region_id(records, path)])
            return 1;
    }
    for (uint32_t i = 0; i < records->region_count; i++)
        if (search->matches[i] && records->regions[i].kind == PPW_REGION_MARK)
            return 1;
    return 0;
}

/* Offers a find, and says whether something at `time_ns` could still be better than all. */
static bool offer(struct search *search, const struct ppw_call_place *call, int64_t time_ns)
{
    g_mutex_lock(&search->lock);
    if (call->location != PPW_NO_ID &&
        (search->best.location == PPW_NO_ID || compare(search, call, &search->best) < 0))
        search->best = *call;

    bool is_open = search->best.location == PPW_NO_ID ||
                   search->direction * (time_ns - search->best.time.from_ns) <= 0;

    g_mutex_unlock(&search->lock);
    return is_open;
}

static bool search_location(void *data, uint32_t location, GError **error)
{
    struct search *search = data;
    bool backwards = search->direction < 0;
    struct ppw_call_place best = PPW_NO_CALL;
    int64_t time_ns = search->from.time.from_ns - search->direction;
    struct ppw_stretch chunk;
    int may = search->timeline->lane_of[location] == PPW_NO_ID
                  ? 0
                  : may_have_match(search, location, error);

    while (may > 0 && offer(search, &best, time_ns) &&
           ppw_detail_chunk_near(search->timeline->detail, location, time_ns, backwards, &chunk)) {
        if (g_cancellable_set_error_if_cancelled(search->cancellable, error) ||
            !search_chunk(search, location, chunk, &best, error))
            return false;
        time_ns = backwards ? chunk.from_ns : chunk.to_ns;
    }
    return may >= 0;
}

bool ppw_timeline_find(const struct ppw_timeline *timeline, const bool *matches,
                       const struct ppw_call_place *from, bool backwards,
                       struct ppw_call_place *call, GCancellable *cancellable, GError **error)
{
    struct search search = { timeline,           matches,     *from,
                             backwards ? -1 : 1, cancellable, .best = PPW_NO_CALL };

    g_mutex_init(&search.lock);

    bool is_done = ppw_run_tasks(search_location, &search, timeline->records->location_count,
                                 cancellable, error);

    g_mutex_clear(&search.lock);
    *call = search.best;
    if (!is_done || call->location == PPW_NO_ID || !call->is_timed)
        return is_done;

    struct ppw_call_place open;

    /* One that took no time is not open just after its start, or another is in its place. */
    if (!ppw_timeline_call_at(timeline, call->location, call->time.from_ns, call->depth, false,
                              &open, error))
        return false;
    if (open.location != PPW_NO_ID && open.site == call->site)
        call->time.to_ns = open.time.to_ns;
    return true;
}
