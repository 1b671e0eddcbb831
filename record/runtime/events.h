/* What every event does to a claimed lane: charge the time, move the stack, extend the trace. */
#pragma once

#include "record/runtime/lane.h"
#include "record/runtime/meter.h"

#define PPW_OP(kind) ((uint32_t)(kind) | 1u << 24)

/* Charges the time since the last event to the innermost frame. Time never runs backwards. */
static inline uint64_t ppw_advance(struct ppw_lane *lane, struct ppw_spool_node *innermost,
                                   uint64_t *now)
{
    uint64_t last = lane->thread.last_ticks;

    *now = *now < last ? last : *now;
    lane->thread.last_ticks = *now;
    innermost->self += (int64_t)(*now - last);
    return *now - last;
}

/* Writes past the columns' ends, then publishes both lengths in one store. */
static inline void ppw_emit(struct ppw_lane *lane, uint32_t op, uint64_t delta)
{
    typedef uint32_t __attribute__((may_alias, aligned(1))) four_bytes;
    typedef uint16_t __attribute__((may_alias, aligned(1))) two_bytes;
    uint8_t *ops = lane->ops;

    lane->thread.events++;
    if (!ops)
        return;

    uint64_t fill = lane->thread.fill, length;
    uint8_t *time = lane->times + (fill >> 32);

    *(four_bytes *)(ops + (uint32_t)fill) = op;
    if (PPW_LIKELY(delta < 1 << 14)) { /* without a branch: one byte or two is a coin toss */
        uint64_t is_long = delta >= 0x80;

        *(two_bytes *)time = (uint16_t)((delta & 0x7f) | is_long << 7 | delta >> 7 << 8);
        length = 1 + is_long;
    } else {
        length = (uint64_t)(ppw_varint_put(time, delta) - time);
    }
    __atomic_store_n(&lane->thread.fill, fill + (op >> 24) + (length << 32), __ATOMIC_RELEASE);
}

/* Opens a frame for node `id`, and returns the time that it took for the event's. The meter must
 * hear of a resumption before its argument is written, so that is left to the caller. */
static inline uint64_t ppw_open_frame(struct ppw_lane *lane, uint32_t id, uint32_t op,
                                      struct ppw_spool_frame opened)
{
    if (PPW_UNLIKELY(lane->meter) && op != PPW_OP(PPW_EVENT_RESUME))
        ppw_meter_enter(lane, id, opened.enter_ticks);

    uint32_t depth = lane->thread.depth;
    struct ppw_spool_frame *top = &lane->frames[depth];
    struct ppw_tally *tally = &lane->tallies[lane->nodes[id].tally];
    uint64_t delta = ppw_advance(lane, &lane->nodes[top->node], &opened.enter_ticks);

    opened.node = id;
    top[1] = opened;
    tally->outer -= tally->active++ ? 0 : opened.enter_ticks;
    __atomic_store_n(&lane->thread.depth, depth + 1, __ATOMIC_RELEASE);
    ppw_emit(lane, op, delta);
    return opened.enter_ticks;
}

/* `how` is LEAVE, UNWIND or SUSPEND. */
static inline void ppw_close_frame(struct ppw_lane *lane, enum ppw_event_kind how, uint64_t now)
{
    if (PPW_UNLIKELY(lane->meter))
        ppw_meter_leave(lane, how, now);

    uint32_t depth = lane->thread.depth;
    const struct ppw_spool_frame *top = &lane->frames[depth];
    struct ppw_spool_node *node = &lane->nodes[top->node];
    struct ppw_tally *tally = &lane->tallies[node->tally];
    uint64_t delta = ppw_advance(lane, node, &now);
    uint64_t open_ticks = now - top->enter_ticks, call_ticks = open_ticks + top->carried_ticks;

    lane->thread.depth = depth - 1;
    /* Only the outermost activation adds inclusive time, or recursion would count many times. */
    if (--tally->active == 0) {
        node->outer += (int64_t)open_ticks;
        tally->outer += now;
    }
    if (how != PPW_EVENT_SUSPEND) {
        node->min = call_ticks < node->min ? call_ticks : node->min;
        node->max = call_ticks > node->max ? call_ticks : node->max;
    }
    ppw_emit(lane, PPW_OP(how), delta);
}

void ppw_trace_flush(struct ppw_lane *lane);
/* The same, after a hook that never finished: drops arguments whose event was not emitted. */
void ppw_trace_mend(struct ppw_lane *lane);

/* Due after every event. It may move the lane's arrays. */
static inline void ppw_trace_check(struct ppw_lane *lane)
{
    if (PPW_UNLIKELY(lane->thread.fill & lane->full_mask))
        ppw_trace_flush(lane);
}

/* An event with arguments that leaves the stack as it is. `text` may be NULL. */
void ppw_lane_note(struct ppw_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                   unsigned count, const char *text, uint64_t now);
/* The arguments of the event that is emitted next. */
void ppw_trace_arguments(struct ppw_lane *lane, const uint64_t *args, unsigned count,
                         const char *text);

/* The size of the args column that calls for a flush. */
static inline uint32_t ppw_trace_args_mark(void)
{
    return ppw_process.settings.column_bytes;
}

/* Arguments have been written into their column up to `end`. */
static inline void ppw_trace_arguments_end(struct ppw_lane *lane, const uint8_t *end)
{
    lane->thread.args_bytes = (uint32_t)(end - lane->args);
    if (PPW_UNLIKELY(lane->thread.args_bytes >= ppw_trace_args_mark()))
        lane->full_mask = UINT64_MAX;
}

/* Aside: at a thread's start, and at its end. */
void ppw_trace_begin(struct ppw_lane *lane);
void ppw_trace_end(struct ppw_lane *lane);
/* Aside: stops or starts the lane's trace, as of when the process's was. */
void ppw_trace_follow(struct ppw_lane *lane);
