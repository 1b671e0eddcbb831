/* Decodes chunks into batches of events and bridges the gaps between chunks. */
#include "format/store/replay.h"

#include "format/store/chunk_room.h"
#include "format/store/ticks.h"

/* Small enough to stay in the first-level cache until the caller has read it. */
#define BATCH_EVENTS 512
#define LEAST_BATCH_EVENTS 32
#define ALL_BATCHES_EVENTS (1 << 19)
/* Room for an event of a batch, beyond that for the largest. */
#define USUAL_ARGS 4
#define USUAL_TEXT 6
#define FIRST_SAMPLE_SITE 2
#define TRANSFER_GROUP 3
#define COLLECTIVE_GROUP 1
#define LAST_KNOWN_KIND PPW_EVENT_INHERIT

struct ppw_replay {
    struct ppw_process process;
    uint32_t site_count;

    struct ppw_chunk_room room;
    uint32_t events_left;
    uint64_t ticks, end_ticks;
    int64_t start_ns, end_ns, previous_end_ns;
    bool was_opening; /* the chunk before had no events: it was only an opening stack */

    struct ppw_frame *stack;
    size_t depth, capacity;
    /* Frames below the stack that no chunk has named: a deep stack's outer part, after a gap. */
    size_t unnamed;

    /* The bridge to the chunk's opening stack: frames to suspend, then its frames to resume. */
    GArray *opening;
    size_t to_suspend, resumed;

    size_t batch_events;
    struct ppw_event *batch;
    uint64_t *args;
    char *text;
    size_t args_used, text_used;
    uint64_t totals[PPW_CHUNK_RISING_COUNTERS]; /* by the process's own numbers */
    uint32_t read_counters; /* a bit for each that this chunk has given a total */
};

ppw_replay *ppw_replay_new(const struct ppw_process *process, uint32_t site_count,
                           uint32_t locations)
{
    ppw_replay *replay = g_new0(ppw_replay, 1);
    size_t events = CLAMP(ALL_BATCHES_EVENTS / locations, LEAST_BATCH_EVENTS, BATCH_EVENTS);

    replay->batch_events = events;
    replay->batch = g_new(struct ppw_event, events);
    replay->args = g_new(uint64_t, events * USUAL_ARGS + PPW_EVENT_MAX_ARGS);
    replay->text = g_malloc(events * USUAL_TEXT + PPW_EVENT_MAX_TEXT + 1);
    replay->process = *process;
    replay->site_count = site_count;
    replay->room.batch_events = events;
    replay->opening = g_array_new(false, false, sizeof(struct ppw_frame));
    replay->end_ns = PPW_TIME_MIN;
    return replay;
}

void ppw_replay_free(ppw_replay *replay)
{
    if (!replay)
        return;
    g_free(replay->batch);
    g_free(replay->args);
    g_free(replay->text);
    ppw_chunk_room_clear(&replay->room);
    g_array_unref(replay->opening);
    g_free(replay->stack);
    g_free(replay);
}

const struct ppw_frame *ppw_replay_stack(const ppw_replay *replay, size_t *depth)
{
    *depth = replay->depth;
    return replay->stack;
}

/* PPW_NO_ID if the process has no such site. */
static inline uint32_t run_site(const ppw_replay *replay, uint64_t number)
{
    if (replay->process.site_count)
        return number < replay->process.site_count ? replay->process.sites[number] : PPW_NO_ID;
    return number < replay->site_count ? (uint32_t)number : PPW_NO_ID;
}

static bool read_opening_stack(ppw_replay *replay, const struct ppw_chunk_head *head)
{
    struct ppw_column_cursor *column = &replay->room.columns[PPW_CHUNK_STACK];

    g_array_set_size(replay->opening, 0);
    while (column->at != column->end) {
        uint64_t number, age;
        struct ppw_frame frame;

        if (replay->opening->len == MIN(head->depth, PPW_CHUNK_MAX_STACK) ||
            !ppw_varint_take(column, &number) || !ppw_varint_take(column, &age) ||
            (frame.site = run_site(replay, number)) == PPW_NO_ID ||
            !ppw_ticks_in_range(&replay->process, head->start_ticks - age, head->start_ticks))
            return false;
        frame.enter_ns = ppw_ticks_to_ns(&replay->process, head->start_ticks - age);
        g_array_append_val(replay->opening, frame);
    }
    return true;
}

/* Finds how much of our stack lasts into a chunk that opens at `depth`. */
static void plan_bridge(ppw_replay *replay, size_t depth, bool is_opening)
{
    const struct ppw_frame *opening = (const struct ppw_frame *)replay->opening->data;
    size_t named = replay->opening->len, unnamed = depth - named;
    size_t below = unnamed - replay->unnamed, same = 0;

    if (unnamed >= replay->unnamed)
        while (same < named && below + same < replay->depth &&
               replay->stack[below + same].site == opening[same].site &&
               (replay->was_opening ? opening[same].enter_ns == replay->stack[below + same].enter_ns
                                    : opening[same].enter_ns <= replay->previous_end_ns))
            same++;
    /* Calls may end unseen in such a chunk, and only their exact entries then tell them apart. */
    for (size_t i = 0; is_opening && i < same; i++)
        replay->stack[below + i].enter_ns = opening[i].enter_ns;
    replay->was_opening = is_opening;
    /* Our frames below those that the chunk names have lasted only if one above them has. */
    if (same == 0) {
        below = 0;
        replay->unnamed = unnamed;
    }
    replay->to_suspend = replay->depth - below - same;
    replay->resumed = same;
}

bool ppw_replay_load(ppw_replay *replay, const struct ppw_chunk_row *row)
{
    const struct ppw_process *process = &replay->process;
    struct ppw_chunk_head head;

    if (ppw_chunk_verify(row->bytes, row->size, &head) != PPW_CHUNK_OK || head.size != row->size ||
        head.events != row->events || head.depth != row->depth || head.depth > PPW_MAX_DEPTH ||
        !ppw_ticks_in_range(process, head.start_ticks, head.end_ticks) ||
        row->start_ns != ppw_ticks_to_ns(process, head.start_ticks) ||
        row->end_ns != ppw_ticks_to_ns(process, head.end_ticks) || row->start_ns < replay->end_ns)
        return false;
    if (!ppw_chunk_room_inflate(&replay->room, row->bytes, &head) ||
        !read_opening_stack(replay, &head))
        return false;
    ppw_chunk_room_settle(&replay->room);
    replay->events_left = head.events;
    replay->read_counters = 0;
    replay->ticks = head.start_ticks;
    replay->end_ticks = head.end_ticks;
    replay->previous_end_ns = replay->end_ns;
    replay->start_ns = row->start_ns;
    replay->end_ns = row->end_ns;
    plan_bridge(replay, head.depth, head.events == 0);
    return true;
}

static enum ppw_replay_stop cross_bridge(ppw_replay *replay, int64_t limit_ns, int *count)
{
    for (; replay->to_suspend || replay->resumed < replay->opening->len; ++*count) {
        struct ppw_event *event = &replay->batch[*count];
        int64_t time_ns = replay->to_suspend ? replay->previous_end_ns : replay->start_ns;

        if (time_ns >= limit_ns)
            return PPW_REPLAY_LIMIT;
        if ((size_t)*count == replay->batch_events)
            return PPW_REPLAY_FULL;
        *event = (struct ppw_event){ .time_ns = time_ns, .inferred = true };
        if (replay->to_suspend) {
            replay->to_suspend--;
            event->kind = PPW_EVENT_SUSPEND;
            event->site = replay->stack[--replay->depth].site;
        } else {
            struct ppw_frame frame =
                g_array_index(replay->opening, struct ppw_frame, replay->resumed++);

            replay->stack[replay->depth++] = frame;
            replay->args[replay->args_used] = event->site = frame.site;
            event->kind = PPW_EVENT_RESUME;
            event->args = &replay->args[replay->args_used++];
            event->arg_count = 1;
        }
    }
    return PPW_REPLAY_DONE;
}

static bool map_group(const struct ppw_process *process, uint8_t kind, uint64_t *args,
                      unsigned count)
{
    unsigned at = kind == PPW_EVENT_TRANSFER     ? TRANSFER_GROUP
                  : kind == PPW_EVENT_COLLECTIVE ? COLLECTIVE_GROUP
                                                 : count;

    if (at >= count || !process->group_count)
        return true;
    if (args[at] >= process->group_count)
        return false;
    args[at] = process->groups[args[at]];
    return true;
}

static bool map_counter(const struct ppw_process *process, uint64_t *counter)
{
    if (!process->counter_count)
        return true;
    if (*counter >= process->counter_count)
        return false;
    *counter = process->counters[*counter];
    return true;
}

/* Spells a rise out as a reading, and remembers a reading's total for the next. */
static bool follow_total(ppw_replay *replay, struct ppw_event *event, uint64_t *args,
                         unsigned *count)
{
    uint64_t counter = args[PPW_READING_COUNTER];

    if (counter >= PPW_CHUNK_RISING_COUNTERS || *count <= PPW_READING_VALUE)
        return event->kind == PPW_EVENT_COUNTER;
    if (event->kind == PPW_CHUNK_RISE) {
        if (!(replay->read_counters >> counter & 1))
            return false;
        args[PPW_READING_RISE] = args[1];
        args[PPW_READING_VALUE] += replay->totals[counter];
        args[PPW_READING_ENABLED_NS] = args[PPW_READING_RUNNING_NS] = 0;
        *count = PPW_READING_RISE + 1;
        event->kind = PPW_EVENT_COUNTER;
    }
    replay->totals[counter] = args[PPW_READING_VALUE];
    replay->read_counters |= 1u << counter;
    return true;
}

/* Gives an event its arguments, and a site if its kind has one. */
static bool take_arguments(ppw_replay *replay, struct ppw_event *event)
{
    bool has_site = event->kind == PPW_EVENT_RESUME || event->kind == PPW_EVENT_MARK;
    uint64_t *args = &replay->args[replay->args_used];
    char *text = &replay->text[replay->text_used];
    unsigned count, first_site = 0, sites_end = has_site;
    bool has_text;

    args[0] = 0;
    if (!ppw_chunk_take_args(&replay->room.columns[PPW_CHUNK_ARGS], args, &count, text,
                             &has_text) ||
        !map_group(&replay->process, event->kind, args, count))
        return false;
    if ((event->kind == PPW_EVENT_COUNTER || event->kind == PPW_CHUNK_RISE) &&
        !follow_total(replay, event, args, &count))
        return false;
    if (event->kind == PPW_EVENT_SAMPLE || event->kind == PPW_EVENT_INHERIT) {
        first_site = event->kind == PPW_EVENT_SAMPLE ? FIRST_SAMPLE_SITE : 0;
        sites_end = count;
    } else if (event->kind == PPW_EVENT_COUNTER || event->kind == PPW_EVENT_COUNTER_SAMPLE) {
        first_site =
            event->kind == PPW_EVENT_COUNTER ? PPW_READING_SITES : PPW_COUNTER_SAMPLE_SITES;
        sites_end = MAX(count, 1);
        if (!map_counter(&replay->process, args))
            return false;
    }
    for (unsigned i = first_site; i < sites_end; i++)
        if ((args[i] = run_site(replay, args[i])) == PPW_NO_ID)
            return false;
    event->site = has_site ? (uint32_t)args[0] : PPW_NO_ID;
    event->args = args;
    event->arg_count = MAX(count, sites_end);
    replay->args_used += event->arg_count;
    if (has_text) {
        event->text = text;
        replay->text_used += strlen(text) + 1;
    }
    return true;
}

static bool has_room_for_arguments(const ppw_replay *replay)
{
    return replay->args_used <= replay->batch_events * USUAL_ARGS &&
           replay->text_used <= replay->batch_events * USUAL_TEXT &&
           ppw_chunk_room_has_args(&replay->room);
}

/* The hot loop. It works on copies of the state, which the compiler can keep in registers. */
static enum ppw_replay_stop decode(ppw_replay *replay, int64_t limit_ns, int *count)
{
    struct ppw_column_cursor ops = replay->room.columns[PPW_CHUNK_OPS];
    struct ppw_column_cursor times = replay->room.columns[PPW_CHUNK_TIMES];
    const struct ppw_process clock = replay->process;
    struct ppw_frame *const stack = replay->stack, *top = stack + replay->depth;
    struct ppw_event *event = replay->batch + *count;
    uint32_t planned = MIN(replay->events_left, (uint32_t)(replay->batch_events - *count)),
             left = planned;
    enum ppw_replay_stop stop = PPW_REPLAY_FULL;
    uint64_t ticks = replay->ticks;

    while (left) {
        const uint8_t *time_at = times.at;
        uint64_t op, step;
        int64_t time_ns;

        if (G_UNLIKELY(!ppw_varint_take(&times, &step) || step > replay->end_ticks - ticks))
            return PPW_REPLAY_DAMAGED;
        time_ns = ppw_ticks_to_ns(&clock, ticks + step);
        if (G_UNLIKELY(time_ns >= limit_ns)) {
            times.at = time_at;
            stop = PPW_REPLAY_LIMIT;
            break;
        }
        if (G_UNLIKELY(!ppw_varint_take(&ops, &op)))
            return PPW_REPLAY_DAMAGED;
        ticks += step;
        left--;
        if (op >= PPW_EVENT_ENTER) {
            uint32_t site = run_site(replay, op - PPW_EVENT_ENTER);

            if (G_UNLIKELY(site == PPW_NO_ID))
                return PPW_REPLAY_DAMAGED;
            *top++ = (struct ppw_frame){ site, time_ns };
            *event++ =
                (struct ppw_event){ .time_ns = time_ns, .site = site, .kind = PPW_EVENT_ENTER };
        } else if (G_LIKELY(op <= PPW_EVENT_SUSPEND)) {
            if (G_LIKELY(top != stack))
                *event++ =
                    (struct ppw_event){ .time_ns = time_ns, .site = (--top)->site, .kind = op };
            else if (replay->unnamed-- == 0)
                return PPW_REPLAY_DAMAGED;
        } else {
            *event = (struct ppw_event){ .time_ns = time_ns, .kind = op };
            if (!take_arguments(replay, event))
                return PPW_REPLAY_DAMAGED;
            if (op == PPW_EVENT_RESUME)
                *top++ = (struct ppw_frame){ event->site, time_ns };
            event += event->kind <= LAST_KNOWN_KIND;
            if (!has_room_for_arguments(replay))
                break;
        }
    }
    replay->room.columns[PPW_CHUNK_OPS] = ops;
    replay->room.columns[PPW_CHUNK_TIMES] = times;
    replay->ticks = ticks;
    replay->depth = top - stack;
    replay->events_left -= planned - left;
    *count = (int)(event - replay->batch);
    return replay->events_left ? stop : PPW_REPLAY_DONE;
}

enum ppw_replay_stop ppw_replay_take(ppw_replay *replay, int64_t limit_ns,
                                     const struct ppw_event **batch, int *count, GError **error)
{
    enum ppw_replay_stop stop;

    *batch = replay->batch;
    *count = 0;
    replay->args_used = replay->text_used = 0;
    if (replay->depth > PPW_MAX_DEPTH)
        return PPW_REPLAY_DAMAGED;
    /* An event pushes one frame at most, so the loops need not look for room. */
    if (replay->depth + replay->batch_events > replay->capacity) {
        replay->capacity = 2 * (replay->depth + replay->batch_events);
        replay->stack = g_renew(struct ppw_frame, replay->stack, replay->capacity);
    }
    if (!ppw_chunk_room_top_up(&replay->room, error))
        return PPW_REPLAY_FAILED;
    if ((stop = cross_bridge(replay, limit_ns, count)) != PPW_REPLAY_DONE ||
        (stop = decode(replay, limit_ns, count)) != PPW_REPLAY_DONE)
        return stop;
    return ppw_chunk_room_is_spent(&replay->room) ? PPW_REPLAY_DONE : PPW_REPLAY_DAMAGED;
}
