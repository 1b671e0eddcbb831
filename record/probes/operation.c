#include "record/probes/operation.h"

#include "record/runtime/events.h"
#include "record/runtime/stack.h"

static bool is_tail_called(const struct ppw_lane *lane, const uintptr_t *slot)
{
    const struct ppw_spool_frame *frame = ppw_lane_top(lane);

    while (frame->flags & PPW_FRAME_PHASE)
        frame--;
    return frame->flags & PPW_FRAME_JUMPED && frame->stack == (uintptr_t)slot &&
           frame->return_address == ppw_return_address(slot);
}

struct ppw_lane *ppw_operation_open(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)slot);

    if (!lane || is_tail_called(lane, slot))
        return lane;

    uint32_t live = ppw_stack_live_depth(lane, (uintptr_t)slot + 1);

    if (live < lane->thread.depth)
        ppw_stack_cut(lane, live, ppw_ticks());
    return lane;
}

struct ppw_call ppw_operation_call(const struct ppw_lane *lane, uintptr_t key,
                                   const struct ppw_label *label, const uintptr_t *slot)
{
    return (struct ppw_call){
        .key = key,
        .caller = is_tail_called(lane, slot) ? lane->jump_site + 1 : ppw_return_address(slot),
        .stack = (uintptr_t)slot,
        .return_address = ppw_return_address(slot),
        .label = label,
    };
}

void ppw_operation_begin(const struct ppw_label *label, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);

    if (!lane)
        return;
    if (label) {
        struct ppw_call call = ppw_operation_call(lane, (uintptr_t)label, label, slot);

        ppw_stack_enter(lane, &call, ppw_ticks());
    }
    ppw_lane_close(lane);
}

void ppw_operation_end(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)slot);

    if (!lane)
        return;
    if (ppw_lane_top(lane)->stack <= (uintptr_t)slot) {
        uint64_t now = ppw_ticks();
        uint32_t depth = ppw_stack_settle_on(lane, (uintptr_t)slot, now);

        if (depth)
            ppw_stack_return(lane, depth, now);
    }
    ppw_lane_close(lane);
}

void ppw_operation_note(enum ppw_event_kind kind, const uint64_t *args, unsigned count,
                        const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)slot);

    if (lane) {
        ppw_lane_note(lane, kind, args, count, NULL, ppw_ticks());
        ppw_lane_close(lane);
    }
}
