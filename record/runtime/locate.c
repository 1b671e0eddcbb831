#include "record/runtime/locate.h"

#include <string.h>

/* Bounds the cost of one sample in a deep recursion. */
#define MAX_STEPS 2048

/* The innermost frame at or below `depth` that is not a phase. */
static uint32_t function_frame(const struct ppw_lane *lane, uint32_t depth)
{
    while (lane->frames[depth].flags & PPW_FRAME_PHASE &&
           lane->frames[depth].stack != PPW_STACK_FLOOR)
        depth--;
    return depth;
}

static void extend(struct ppw_lane *lane, struct ppw_location *place, struct ppw_chain_link link)
{
    struct ppw_chain_link *chain = lane->scratch->chain;
    const unsigned quarter = PPW_MAX_CHAIN / 4;

    if (place->count && chain[place->count - 1].function == link.function &&
        chain[place->count - 1].caller == link.caller)
        return;
    if (place->count == PPW_MAX_CHAIN) { /* the two ends of a deep stack say the most */
        memmove(chain + PPW_MAX_CHAIN - 2 * quarter, chain + PPW_MAX_CHAIN - quarter,
                quarter * sizeof *chain);
        place->count -= quarter;
    }
    chain[place->count++] = link;
}

/* Whether `frame` is a timed one. Timed frames that it shows to have ended leave `place`. */
static bool reaches_timed(struct ppw_lane *lane, struct ppw_location *place,
                          const struct ppw_stack_frame *frame)
{
    for (;;) {
        uint32_t depth = function_frame(lane, place->depth);
        const struct ppw_spool_frame *timed = &lane->frames[depth];

        if (timed->stack >= frame->end ||
            ppw_lane_owns_stack(lane, timed->stack) != ppw_lane_owns_stack(lane, frame->begin))
            return false;
        if (timed->stack >= frame->begin && timed->return_address == frame->return_address) {
            if (timed->flags & PPW_FRAME_JUMPED &&
                ppw_frame_tally(lane, depth)->callee->identity != frame->function)
                extend(lane, place, (struct ppw_chain_link){ frame->function, 0, 0 });
            return true;
        }
        place->depth = depth - 1;
    }
}

static struct ppw_location walk(struct ppw_lane *lane, struct ppw_unwinder *unwinder)
{
    struct ppw_location place = { .depth = lane->thread.depth };
    struct ppw_stack_frame frame;
    bool is_interrupted = false;

    for (unsigned step = 0; step < MAX_STEPS && ppw_unwind_step(unwinder, &frame); step++) {
        if (frame.is_signal) { /* the handler's stack may have been another, and proves nothing */
            place.depth = lane->thread.depth;
            if (place.count && !is_interrupted)
                lane->scratch->chain[place.count - 1].caller = 0;
            is_interrupted = true;
            continue;
        }
        if (frame.is_first || (lane->fiber_floor && !frame.return_address) ||
            reaches_timed(lane, &place, &frame))
            break;
        if (!is_interrupted) /* what a handler interrupted did not call it */
            extend(
                lane, &place,
                (struct ppw_chain_link){ frame.function, frame.return_address, frame.return_slot });
    }
    place.is_partial = unwinder->has_run_out;
    return place;
}

static void unwind_from(struct ppw_lane *lane, struct ppw_unwinder *unwinder,
                        const struct ppw_unwind_start *start)
{
    ppw_unwind_from(unwinder, &lane->scratch->rules, start, lane->stack_begin, lane->stack_end);
}

struct ppw_location ppw_locate_sample(struct ppw_lane *lane, const struct ppw_unwind_start *start)
{
    struct ppw_unwinder unwinder;

    unwind_from(lane, &unwinder, start);
    return walk(lane, &unwinder);
}

static bool is_direct(struct ppw_lane *lane, const struct ppw_call *call)
{
    uint32_t depth = function_frame(lane, lane->thread.depth);
    const struct ppw_spool_frame *timed = &lane->frames[depth];

    if (timed->stack == PPW_STACK_FLOOR)
        return false;
    /* A tail call, an inlined function, or a plain call from the timed function. */
    return (timed->return_address == call->return_address &&
            (timed->stack == call->stack || call->flags & PPW_FRAME_INEXACT)) ||
           ppw_unwind_function(&lane->scratch->rules, call->caller - 1) ==
               ppw_frame_tally(lane, depth)->callee->identity;
}

struct ppw_location ppw_locate_call(struct ppw_lane *lane, const struct ppw_call *call)
{
    struct ppw_unwinder unwinder;
    struct ppw_stack_frame frame;

    if (call->caller && !(call->flags & PPW_FRAME_PHASE) && !lane->is_replaying &&
        !is_direct(lane, call)) {
        struct ppw_unwind_start start = ppw_unwind_start_of(&lane->scratch->context);

        unwind_from(lane, &unwinder, &start);
        for (unsigned step = 0; step < MAX_STEPS && ppw_unwind_step(&unwinder, &frame); step++)
            if (frame.begin <= call->stack && call->stack < frame.end && !frame.is_signal) {
                if (frame.return_address != call->return_address)
                    break;
                return walk(lane, &unwinder);
            }
    }
    return (struct ppw_location){ .depth = lane->thread.depth };
}
