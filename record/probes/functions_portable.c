/* -finstrument-functions. Its hooks run after the prologue and in inlined functions too, so the
 * stack pointer only bounds a call, and exits are matched by their function. */
#include "record/probes/functions.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"

/* An exit's frame is looked for among this many that lie above its stack pointer. */
#define MAX_INLINED 64

/* An inlined function reports the stack pointer and the caller of the one that holds it. So does a
 * call that is made again after a longjmp or an exception, but its hook already has a frame. */
static bool is_inlined(const struct ppw_lane *lane, uintptr_t caller, uintptr_t stack,
                       uint32_t flags)
{
    const struct ppw_spool_frame *top = ppw_lane_top(lane), *frame = top;

    while (frame->stack == stack && frame->flags != flags)
        frame--;
    return frame != top && frame->stack != stack && top->return_address == caller;
}

/* Closes the frame that this same hook left open at this stack pointer, if there is one. */
static void close_ended(struct ppw_lane *lane, const struct ppw_call *call, uint64_t now)
{
    for (uint32_t depth = lane->thread.depth; lane->frames[depth].stack == call->stack; depth--)
        if (lane->frames[depth].flags == call->flags) {
            ppw_stack_cut(lane, depth - 1, now);
            return;
        }
}

static void handle_entry(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    struct ppw_call call = { .key = event->key,
                             .stack = event->stack,
                             .return_address = event->operand,
                             .flags = event->flags };

    ppw_stack_cut(lane, ppw_stack_live_depth(lane, call.stack), event->ticks);
    close_ended(lane, &call, event->ticks);
    if (!is_inlined(lane, call.return_address, call.stack, call.flags)) {
        ppw_stack_cut(lane, ppw_stack_live_depth(lane, call.stack + 1), event->ticks);
        call.caller = call.return_address;
    }
    ppw_stack_enter(lane, &call, event->ticks);
}

void ppw_portable_enter(uintptr_t function, uintptr_t caller, uintptr_t stack, uintptr_t site)
{
    struct ppw_lane *lane = ppw_lane_try(stack | PPW_BY_HOOK);
    uint32_t flags = PPW_FRAME_INEXACT | (uint32_t)site * PPW_FRAME_SITE;

    if (PPW_LIKELY(lane)) {
        struct ppw_spool_frame opened = { .stack = stack,
                                          .return_address = caller,
                                          .flags = flags };
        bool is_called = stack < ppw_lane_top(lane)->stack;
        bool is_done = ppw_throttle_is_silent(lane, function) ||
                       ((is_called || is_inlined(lane, caller, stack, flags)) &&
                        ppw_function_enter_quickly(lane, function, is_called ? caller : 0, opened));

        ppw_lane_close(lane);
        if (is_done)
            return;
    }
    ppw_lane_submit(
        &(struct ppw_hook_event){ handle_entry, function, stack, caller, .flags = flags });
}

static bool is_call_of(const struct ppw_lane *lane, uint32_t depth, uintptr_t function,
                       uintptr_t caller)
{
    return lane->nodes[lane->frames[depth].node].key == function &&
           lane->frames[depth].return_address == caller;
}

static void handle_exit(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    unsigned beyond = 0; /* alloca puts the exit's stack pointer below the entry's */

    for (uint32_t depth = lane->thread.depth; depth && beyond < MAX_INLINED; depth--) {
        if (is_call_of(lane, depth, event->key, event->operand)) {
            /* For its notice, if the frames in between were on another stack. */
            ppw_stack_live_depth(lane, lane->frames[depth].stack);
            ppw_stack_return(lane, depth, event->ticks);
            return;
        }
        beyond += lane->frames[depth].stack > event->stack;
    }
}

void ppw_portable_leave(uintptr_t function, uintptr_t caller, uintptr_t stack)
{
    struct ppw_lane *lane = ppw_lane_try(stack | PPW_BY_HOOK);

    if (PPW_LIKELY(lane)) {
        bool is_top = is_call_of(lane, lane->thread.depth, function, caller) &&
                      ppw_lane_top(lane)->stack != PPW_STACK_FLOOR;
        bool is_done = is_top || ppw_throttle_is_silent(lane, function);

        if (is_top) {
            ppw_close_frame(lane, PPW_EVENT_LEAVE, ppw_ticks());
            ppw_trace_check(lane);
        }
        ppw_lane_close(lane);
        if (is_done)
            return;
    }
    ppw_lane_submit(&(struct ppw_hook_event){ handle_exit, function, stack, caller, .flags = 0 });
}
