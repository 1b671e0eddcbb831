/* A callback returns at once, so its frames hang on the runtime's entry point, up the stack.
 * Unwinding finds that the first time, and then its distance serves while it holds the same. */
#include "record/probes/openmp/ompt.h"

#include "record/probes/locks.h"

#define MAX_STEPS 64
#define ADDRESS_BITS 48 /* the distance in words is kept above them */

struct search {
    const uintptr_t *own, *found;
    uintptr_t code;
};

/* After a tail call into the runtime, the stack leads on into the construct around it. */
static uintptr_t enclosing_stack(const struct ppw_lane *lane)
{
    for (uint32_t depth = lane->thread.depth; depth; depth--) {
        const struct ppw_spool_frame *frame = &lane->frames[depth];

        if (!(frame->flags & PPW_FRAME_PHASE) && ppw_frame_tally(lane, depth)->callee->label.name)
            return frame->stack;
    }
    return PPW_STACK_FLOOR;
}

static void unwind(struct ppw_lane *lane, void *argument)
{
    struct search *search = argument;
    struct ppw_unwind_start start = ppw_unwind_start_of(&lane->scratch->context);
    uintptr_t limit = enclosing_stack(lane);
    struct ppw_unwinder unwinder;
    struct ppw_stack_frame frame;

    ppw_unwind_from(&unwinder, &lane->scratch->rules, &start, lane->stack_begin, lane->stack_end);
    for (unsigned step = 0; step < MAX_STEPS && ppw_unwind_step(&unwinder, &frame); step++) {
        if (frame.return_slot <= (uintptr_t)search->own)
            continue;
        if (frame.end > limit && frame.return_address != search->code)
            break;
        search->found = (const uintptr_t *)frame.return_slot;
        if (frame.return_address == search->code ||
            !ppw_locks_is_runtime_code(frame.return_address))
            break;
    }

    uint64_t words = (uint64_t)(search->found - search->own);

    if (!(words >> (64 - ADDRESS_BITS)) && !(ppw_return_address(search->found) >> ADDRESS_BITS))
        ppw_map_set(&lane->runtime_entries, ppw_return_address(search->own), search->code,
                    words << ADDRESS_BITS | ppw_return_address(search->found));
}

const uintptr_t *ppw_ompt_entry(const uintptr_t *own, const void *code)
{
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)own);
    struct search search = { own, own, (uintptr_t)code };

    if (!lane && !(lane = ppw_lane_open((uintptr_t)own)))
        return own;

    uint64_t known = ppw_map_get(&lane->runtime_entries, ppw_return_address(own), search.code);
    const uintptr_t *slot = own + (known >> ADDRESS_BITS);

    if (known && ppw_lane_owns_stack(lane, (uintptr_t)own) &&
        ppw_lane_owns_stack(lane, (uintptr_t)slot) &&
        ppw_return_address(slot) == (known & ((UINT64_C(1) << ADDRESS_BITS) - 1)))
        search.found = slot;
    else
        ppw_aside(lane, unwind, &search);
    ppw_lane_close(lane);
    return search.found;
}
