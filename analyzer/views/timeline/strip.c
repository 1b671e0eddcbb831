/* Replays one lane and finds, for each column and row, the function that took most of it. */
#include "analyzer/views/timeline/strip.h"

#define FIRST_SLOTS 256
#define MAX_LANDMARKS 4096

struct frame {
    uint32_t site, key; /* the key is twice the region, plus 1 if only a sample saw it */
    int64_t enter_ns;
    int64_t counted_ns; /* its row has had its time until then */
    bool is_new;        /* no column has had its beginning */
};

/* One function's time in one row of the current column. */
struct slot {
    uint64_t key; /* 0 if free */
    int64_t ns;
    uint32_t site, beginnings;
};

struct raster {
    const struct ppw_timeline *timeline;
    const struct ppw_site *sites;
    struct ppw_strip *strip;
    ppw_pixel *pixels; /* the lane's */
    uint32_t rows, columns, column, location;
    int64_t column_ns, column_end_ns, now_ns;
    struct ppw_stretch window;
    int *calls_left; /* NULL once calls are not listed */

    struct frame *stack; /* the thread's root, then the open calls; empty between threads */
    size_t height, capacity;

    struct slot *slots;
    uint32_t *taken; /* their places */
    uint32_t taken_count, mask;
    uint32_t marked_column;
};

static inline struct slot *find_slot(struct slot *slots, uint32_t mask, uint64_t key)
{
    uint32_t place = (uint32_t)(key * 0x9e3779b97f4a7c15u >> 40) & mask;

    while (slots[place].key && slots[place].key != key)
        place = (place + 1) & mask;
    return &slots[place];
}

static void grow_slots(struct raster *raster, uint32_t count)
{
    struct slot *slots = g_new0(struct slot, count);

    for (uint32_t i = 0; i < raster->taken_count; i++) {
        const struct slot *old = &raster->slots[raster->taken[i]];
        struct slot *moved = find_slot(slots, count - 1, old->key);

        *moved = *old;
        raster->taken[i] = (uint32_t)(moved - slots);
    }
    g_free(raster->slots);
    raster->slots = slots;
    raster->taken = g_renew(uint32_t, raster->taken, count);
    raster->mask = count - 1;
}

static inline void charge(struct raster *raster, uint32_t row, struct frame *frame, int64_t ns)
{
    uint64_t key = (uint64_t)(row + 1) << 32 | frame->key;
    struct slot *slot;

    if (ns == 0)
        return;
    slot = find_slot(raster->slots, raster->mask, key);
    if (G_UNLIKELY(!slot->key)) {
        if (raster->taken_count > raster->mask / 2) {
            grow_slots(raster, 2 * (raster->mask + 1));
            slot = find_slot(raster->slots, raster->mask, key);
        }
        *slot = (struct slot){ .key = key, .site = frame->site };
        raster->taken[raster->taken_count++] = (uint32_t)(slot - raster->slots);
    }
    slot->ns += ns;
    slot->beginnings += frame->is_new;
    frame->is_new = false;
}

/* The time since the last event goes to the innermost frame, if no row is that frame's own. */
static inline void charge_innermost(struct raster *raster, int64_t time_ns)
{
    size_t depth = raster->height - 1;

    if (raster->height && (depth == 0 || depth >= raster->rows))
        charge(raster, depth ? raster->rows - 1 : 0, &raster->stack[depth],
               time_ns - raster->now_ns);
    raster->now_ns = time_ns;
}

static void end_column(struct raster *raster)
{
    const struct slot *best[PPW_MOSAIC_MAX_ROWS];
    int64_t filled_ns[PPW_MOSAIC_MAX_ROWS];

    charge_innermost(raster, raster->column_end_ns);
    for (size_t depth = 1; depth < MIN(raster->height, raster->rows); depth++) {
        struct frame *frame = &raster->stack[depth];

        charge(raster, depth - 1, frame, raster->now_ns - frame->counted_ns);
        frame->counted_ns = raster->now_ns;
    }
    for (uint32_t row = 0; row < raster->rows; row++) {
        best[row] = NULL;
        filled_ns[row] = 0;
    }
    for (uint32_t i = 0; i < raster->taken_count; i++) {
        const struct slot *slot = &raster->slots[raster->taken[i]];
        uint32_t row = (uint32_t)(slot->key >> 32) - 1;

        filled_ns[row] += slot->ns;
        if (!best[row] || slot->ns > best[row]->ns)
            best[row] = slot;
    }
    for (size_t row = 0; row < raster->rows; row++)
        if (best[row])
            raster->pixels[row * raster->columns + raster->column] =
                (best[row]->site + 1) | (best[row]->key % 2 ? PPW_PIXEL_SAMPLED : 0) |
                (2 * filled_ns[row] < raster->column_ns ? PPW_PIXEL_SPARSE : 0) |
                (best[row]->beginnings ? PPW_PIXEL_BEGINS : 0) |
                (best[row]->beginnings > 1 ? PPW_PIXEL_MANY : 0);
    while (raster->taken_count)
        raster->slots[raster->taken[--raster->taken_count]].key = 0;
    raster->column++;
    raster->column_end_ns += raster->column_ns;
}

/* The column before had no event and no beginning, so those up to `time_ns` are the same. */
static void repeat_column(struct raster *raster, int64_t time_ns)
{
    uint32_t count = (uint32_t)((time_ns - raster->now_ns) / raster->column_ns);

    for (size_t row = 0; row < raster->rows; row++) {
        ppw_pixel *pixel = &raster->pixels[row * raster->columns + raster->column];

        for (uint32_t i = 0; i < count; i++)
            pixel[i] = pixel[-1];
    }
    raster->column += count;
    raster->now_ns += count * raster->column_ns;
    raster->column_end_ns = raster->now_ns + raster->column_ns;
    for (size_t depth = 1; depth < MIN(raster->height, raster->rows); depth++)
        raster->stack[depth].counted_ns = raster->now_ns;
}

static G_GNUC_NO_INLINE void end_columns(struct raster *raster, int64_t time_ns)
{
    for (int ended = 0; time_ns >= raster->column_end_ns; ended++)
        if (ended < 3)
            end_column(raster);
        else
            repeat_column(raster, time_ns);
}

/* The time lies from `now_ns` to the window's end. */
static inline void advance(struct raster *raster, int64_t time_ns)
{
    if (G_UNLIKELY(time_ns >= raster->column_end_ns))
        end_columns(raster, time_ns);
    charge_innermost(raster, time_ns);
}

static inline void push(struct raster *raster, uint32_t site, int64_t enter_ns, bool is_sampled)
{
    if (G_UNLIKELY(raster->height == raster->capacity)) {
        raster->capacity = 2 * raster->capacity + 64;
        raster->stack = g_renew(struct frame, raster->stack, raster->capacity);
    }
    raster->strip->deepest = MAX(raster->strip->deepest, raster->height);
    raster->stack[raster->height++] =
        (struct frame){ site, 2 * raster->sites[site].region + is_sampled, enter_ns, raster->now_ns,
                        enter_ns == raster->now_ns && !is_sampled };
}

static void list_call(struct raster *raster, const struct frame *frame, bool is_cut)
{
    struct ppw_item call = {
        .kind = frame->key % 2 ? PPW_ITEM_SAMPLED : PPW_ITEM_CALL,
        .location = raster->location,
        .site = frame->site,
        .depth = raster->height,
        .time = { MAX(frame->enter_ns, raster->window.from_ns), raster->now_ns },
        .is_cut = is_cut || frame->enter_ns < raster->window.from_ns,
    };

    if (call.is_cut && call.time.from_ns == call.time.to_ns)
        return;
    if (g_atomic_int_add(raster->calls_left, -1) <= 0)
        raster->calls_left = NULL;
    else
        g_array_append_val(raster->strip->calls, call);
}

static inline struct frame *lift(struct raster *raster)
{
    struct frame *frame = &raster->stack[--raster->height];

    if (raster->height && raster->height < raster->rows)
        charge(raster, raster->height - 1, frame, raster->now_ns - frame->counted_ns);
    return frame;
}

static inline void pop(struct raster *raster, bool is_cut)
{
    const struct frame *frame = lift(raster);

    if (G_UNLIKELY(raster->calls_left) && raster->height)
        list_call(raster, frame, is_cut);
}

/* A sample stands for its period, back to the last timed event or sample at most. */
static void take_sample(struct raster *raster, const struct ppw_event *sample, int64_t end_ns)
{
    int64_t period_ns = (int64_t)MIN(ppw_event_arg(sample, 0), PPW_MAX_TIME_NS);
    size_t ended = MIN(ppw_event_arg(sample, 1), raster->height - 1);
    size_t live = raster->height - ended;
    g_autofree struct frame *hidden = g_memdup2(raster->stack + live, ended * sizeof *hidden);

    advance(raster, CLAMP(sample->time_ns - period_ns, raster->now_ns, end_ns));
    while (raster->height > live) {
        const struct frame *frame = lift(raster);

        hidden[raster->height - live] = *frame;
    }
    for (unsigned i = 2; i < sample->arg_count; i++)
        if (ppw_sampled_frame_shows(
                ppw_timeline_region(raster->timeline, sample->args[i])->visibility,
                raster->height > 1, i + 1 == sample->arg_count))
            push(raster, sample->args[i], raster->now_ns, true);
    advance(raster, MIN(sample->time_ns, end_ns));
    while (raster->height > live)
        pop(raster, sample->time_ns > end_ns);
    for (size_t i = 0; i < ended; i++) {
        hidden[i].counted_ns = raster->now_ns;
        raster->stack[raster->height++] = hidden[i];
    }
}

static void take_landmark(struct raster *raster, const struct ppw_event *event)
{
    GArray *landmarks = raster->strip->landmarks;
    uint32_t column = (uint32_t)((event->time_ns - raster->window.from_ns) / raster->column_ns);
    bool is_mark = event->kind == PPW_EVENT_MARK;

    if (is_mark && column == raster->marked_column &&
        (!raster->calls_left || landmarks->len >= MAX_LANDMARKS)) {
        g_array_index(landmarks, struct ppw_item, landmarks->len - 1).count++;
        return;
    }
    if (!is_mark && landmarks->len >= MAX_LANDMARKS)
        return;
    raster->marked_column = is_mark ? column : PPW_NO_ID;
    g_array_append_vals(landmarks,
                        &(struct ppw_item){ is_mark ? PPW_ITEM_MARK : PPW_ITEM_LOST,
                                            raster->location, event->site,
                                            .time = { event->time_ns, event->time_ns },
                                            .text = g_strdup(event->text), .count = 1 },
                        1);
}

/* False once the events are past `end_ns`. Only a sample there can still reach back. */
static bool take_events(struct raster *raster, const struct ppw_event *event, int count,
                        int64_t end_ns)
{
    for (const struct ppw_event *last = event + count; event < last; event++) {
        bool opens = event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME;

        if (G_LIKELY(opens || event->kind <= PPW_EVENT_SUSPEND)) {
            if (G_UNLIKELY(event->time_ns > end_ns ||
                           (opens && event->time_ns == raster->window.to_ns)))
                return false;
            advance(raster, event->time_ns);
            if (opens)
                push(raster, event->site, event->time_ns, false);
            else
                pop(raster, false);
        } else if (event->kind == PPW_EVENT_SAMPLE) {
            take_sample(raster, event, end_ns);
            if (event->time_ns > end_ns)
                return false;
        } else if ((event->kind == PPW_EVENT_MARK || event->kind == PPW_EVENT_LOSS) &&
                   event->time_ns <= end_ns && event->time_ns < raster->window.to_ns) {
            take_landmark(raster, event);
        }
    }
    return true;
}

/* A stretch of a location's life in which nothing was lost. */
static bool replay(struct raster *raster, struct ppw_stretch stretch, int64_t grain_ns,
                   GCancellable *cancellable, GError **error)
{
    const struct ppw_location *life = &raster->timeline->records->locations[raster->location];
    int64_t from_ns = MAX(stretch.from_ns, raster->now_ns);
    int64_t end_ns = MIN(stretch.to_ns, raster->window.to_ns);
    const struct ppw_event *batch;
    size_t depth;
    int count;

    if (from_ns >= end_ns)
        return true;

    g_autoptr(ppw_events) events = ppw_detail_events(raster->timeline->detail, raster->location,
                                                     from_ns, raster->window, grain_ns, error);
    const struct ppw_frame *opening = events ? ppw_events_opening_stack(events, &depth) : NULL;

    if (!events)
        return false;
    advance(raster, from_ns);
    push(raster, ppw_timeline_root(raster->timeline, raster->location), from_ns - 1, false);
    for (size_t i = 0; i < depth; i++)
        push(raster, opening[i].site, opening[i].enter_ns, false);
    while ((count = ppw_events_next(events, &batch, error)) > 0 &&
           take_events(raster, batch, count, end_ns))
        if (g_cancellable_set_error_if_cancelled(cancellable, error))
            return false;
    advance(raster, MAX(end_ns, raster->now_ns));
    while (raster->height)
        pop(raster, end_ns < life->end_ns);
    return count >= 0;
}

static bool replay_location(struct raster *raster, int64_t grain_ns, GCancellable *cancellable,
                            GError **error)
{
    const struct ppw_location *life = &raster->timeline->records->locations[raster->location];
    struct ppw_stretch window = raster->window, rest = { life->start_ns, life->end_ns };
    g_autoptr(GArray) gaps = NULL;

    if (life->end_ns <= window.from_ns || life->start_ns >= window.to_ns)
        return true;
    if (!(gaps = ppw_detail_gaps(raster->timeline->detail, raster->location, error)))
        return false;
    for (unsigned i = 0; i < gaps->len; i++) {
        struct ppw_stretch gap = g_array_index(gaps, struct ppw_stretch, i);
        struct ppw_item loss = { PPW_ITEM_LOST, raster->location, PPW_NO_ID,
                                 .time = { MAX(gap.from_ns, window.from_ns),
                                           MIN(gap.to_ns, window.to_ns) } };

        if (!replay(raster, (struct ppw_stretch){ rest.from_ns, gap.from_ns }, grain_ns,
                    cancellable, error))
            return false;
        rest.from_ns = gap.to_ns;
        raster->marked_column = PPW_NO_ID;
        if (loss.time.from_ns < loss.time.to_ns)
            g_array_append_val(raster->strip->landmarks, loss);
    }
    return replay(raster, rest, grain_ns, cancellable, error);
}

bool ppw_strip_fill(const struct ppw_timeline *timeline, const struct ppw_mosaic *mosaic,
                    struct ppw_strip *strip, int *calls_left, GCancellable *cancellable,
                    GError **error)
{
    const struct ppw_mosaic_plan *plan = &mosaic->plan;
    const struct ppw_lane *lane = &timeline->lanes[strip->lane];
    int64_t from_ns = plan->from_ns + plan->column_ns * strip->first_column;
    struct raster raster = {
        .timeline = timeline,
        .sites = timeline->records->sites,
        .strip = strip,
        .pixels = ppw_mosaic_row(mosaic, strip->lane, 0),
        .rows = plan->rows,
        .columns = plan->columns,
        .column = strip->first_column,
        .column_ns = plan->column_ns,
        .column_end_ns = from_ns + plan->column_ns,
        .now_ns = from_ns,
        .window = { from_ns, MIN(plan->from_ns + plan->column_ns * strip->end_column,
                                 ppw_plan_window(plan).to_ns) },
        .marked_column = PPW_NO_ID,
    };
    bool is_sound = true;

    raster.calls_left = strip->calls ? calls_left : NULL;
    grow_slots(&raster, FIRST_SLOTS);
    for (uint32_t i = 0; is_sound && i < lane->count; i++) {
        raster.location = lane->locations[i];
        raster.marked_column = PPW_NO_ID;
        is_sound = replay_location(&raster, plan->grain_ns, cancellable, error);
    }
    if (is_sound)
        advance(&raster, plan->from_ns + plan->column_ns * strip->end_column);
    g_free(raster.stack);
    g_free(raster.slots);
    g_free(raster.taken);
    return is_sound;
}
