#include "record/runtime/stack.h"

#include "record/runtime/events.h"
#include "record/runtime/throttle.h"
#include "record/runtime/tree.h"

#include <signal.h>
#include <sys/syscall.h>

#define FIRST_FRAMES 100

bool ppw_stack_grow(struct ppw_lane *lane)
{
    size_t count = lane->frames ? lane->last_frame + 2 : 0;
    size_t room = count ? count * 2 : FIRST_FRAMES;

    if (!ppw_memory_grow(&lane->parked, count * sizeof *lane->parked,
                         room * sizeof *lane->parked) ||
        !ppw_spool_grow(&lane->frame_space, room * sizeof *lane->frames, &lane->thread.frames))
        return false;
    lane->frames = lane->frame_space.memory;
    lane->last_frame = (uint32_t)room - 2;
    return true;
}

static void grow_or_freeze(struct ppw_lane *lane, void *unused)
{
    (void)unused;
    if (!ppw_stack_grow(lane)) {
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
        lane->is_tree_frozen = true;
    }
}

bool ppw_stack_make_room(struct ppw_lane *lane)
{
    if (lane->thread.depth >= lane->last_frame && !lane->is_tree_frozen)
        ppw_aside(lane, grow_or_freeze, NULL);
    return lane->thread.depth < lane->last_frame;
}

/* Just inside the innermost frame, and odd, so that no function's exit matches it. */
static uintptr_t phase_stack(const struct ppw_lane *lane)
{
    uintptr_t outer = ppw_lane_top(lane)->stack;

    return outer == PPW_STACK_FLOOR ? outer - 2 : (outer - 1) | 1;
}

bool ppw_stack_enter(struct ppw_lane *lane, const struct ppw_call *call, uint64_t now)
{
    uint32_t id = ppw_tree_node(lane, call, now);

    if (!id || !ppw_throttle_admit(lane, lane->nodes[id].tally, call, now) ||
        !ppw_stack_make_room(lane))
        return false;
    if (PPW_UNLIKELY(lane->meter) && call->is_resumed)
        ppw_meter_enter(lane, id, now);

    struct ppw_spool_node *node = &lane->nodes[id];
    uint64_t site = node->site;

    if (call->is_resumed)
        ppw_trace_arguments(lane, &site, 1, NULL);
    else
        node->calls++;
    ppw_open_frame(lane, id, call->is_resumed ? PPW_OP(PPW_EVENT_RESUME) : node->op,
                   (struct ppw_spool_frame){
                       .stack = call->flags & PPW_FRAME_PHASE ? phase_stack(lane) : call->stack,
                       .return_address = call->return_address,
                       .enter_ticks = now,
                       .carried_ticks = call->carried_ticks,
                       .flags = call->flags,
                   });
    ppw_trace_check(lane);
    return true;
}

/* Takes the frame that is kept spare, so no array moves under a caller that is amid them. */
void ppw_stack_charge(struct ppw_lane *lane, const struct ppw_label *label, uint64_t start,
                      uint64_t end)
{
    uint32_t id =
        ppw_tree_node(lane, &(struct ppw_call){ .key = (uintptr_t)label, .label = label }, start);

    if (!id)
        return;

    uint64_t site = lane->nodes[id].site;

    /* As a resumption, so that it is nobody's call. */
    ppw_trace_arguments(lane, &site, 1, NULL);
    ppw_open_frame(lane, id, PPW_OP(PPW_EVENT_RESUME),
                   (struct ppw_spool_frame){ .enter_ticks = start });
    ppw_close_frame(lane, PPW_EVENT_SUSPEND, end);
}

void ppw_stack_charge_if_long(struct ppw_lane *lane, uint64_t start)
{
    static const struct ppw_label label =
        PPW_LABEL("(recording)", PPW_REGION_OPERATION, PPW_CLASS_RECORDER);
    uint64_t end = ppw_ticks();

    if (end - start > ppw_process.long_ticks) {
        ppw_stack_charge(lane, &label, start, end);
        ppw_trace_check(lane);
    }
}

bool ppw_stack_may_hold(const struct ppw_lane *lane, uintptr_t stack, uintptr_t return_address,
                        unsigned flags)
{
    return flags & (PPW_FRAME_INEXACT | PPW_FRAME_PHASE) || lane->is_replaying ||
           !ppw_lane_owns_stack(lane, stack) ||
           ppw_return_address((const uintptr_t *)stack) == return_address;
}

static bool lies_in(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

uint32_t ppw_stack_live_depth(struct ppw_lane *lane, uintptr_t limit)
{
    uint32_t live = lane->thread.depth;
    bool is_own = ppw_lane_owns_stack(lane, limit), has_switched = false;
    stack_t handlers = { .ss_flags = -1 }; /* asked for only when a frame is about to go */

    for (uint32_t depth = live; lane->frames[depth].stack != PPW_STACK_FLOOR; depth--) {
        const struct ppw_spool_frame *frame = &lane->frames[depth];
        bool is_frame_own = ppw_lane_owns_stack(lane, frame->stack);

        if (frame->flags & PPW_FRAME_PHASE)
            continue;
        /* Addresses on two stacks do not compare. The thread's own outlasts any other. */
        if (is_frame_own != is_own
                ? is_frame_own
                : frame->stack >= limit &&
                      ppw_stack_may_hold(lane, frame->stack, frame->return_address, frame->flags))
            break;
        if (!(frame->flags & PPW_FRAME_JUMPED && is_frame_own)) {
            if (handlers.ss_flags == -1)
                PPW_SYSCALL(SYS_sigaltstack, NULL, &handlers);
            if (lies_in(&handlers, limit) && !lies_in(&handlers, frame->stack))
                break;
            has_switched |= !is_frame_own && !lies_in(&handlers, frame->stack);
        }
        live = depth - 1;
    }
    if (has_switched && !lane->fiber_floor && !lane->is_replaying)
        ppw_trouble(PPW_TROUBLE_STACK_SWITCH);
    return live;
}

struct ppw_call ppw_stack_describe(const struct ppw_lane *lane, uint32_t depth, uint64_t now)
{
    const struct ppw_spool_frame *frame = &lane->frames[depth];
    const struct ppw_spool_node *node = &lane->nodes[frame->node];
    const struct ppw_label *label = &lane->tallies[node->tally].callee->label;

    now = now < lane->thread.last_ticks ? lane->thread.last_ticks : now;
    return (struct ppw_call){
        .key = node->key,
        .caller = node->caller,
        .stack = lane->fiber_floor == depth + 1 ? lane->fiber_floor_stack : frame->stack,
        .return_address = frame->return_address,
        .label = label->name ? label : NULL,
        .carried_ticks = frame->carried_ticks + now - frame->enter_ticks,
        .flags = frame->flags,
        .is_resumed = true,
    };
}

static void close_top(struct ppw_lane *lane, enum ppw_event_kind how, uint64_t now)
{
    /* The fiber's floor sinks with the frame that it stood on. */
    if (lane->fiber_floor == lane->thread.depth + 1) {
        struct ppw_spool_frame *below = ppw_lane_top(lane) - 1;

        lane->fiber_floor--;
        lane->fiber_floor_stack = below->stack;
        below->stack = PPW_STACK_FLOOR;
    }
    ppw_close_frame(lane, how, now);
    ppw_trace_check(lane);
}

uint32_t ppw_stack_suspend(struct ppw_lane *lane, uint32_t depth, struct ppw_call *parked,
                           uint32_t room, uint64_t now)
{
    uint32_t count = lane->thread.depth - depth;

    for (uint32_t i = count; i-- > 0;) {
        if (i < room)
            parked[i] = ppw_stack_describe(lane, lane->thread.depth, now);
        close_top(lane, PPW_EVENT_SUSPEND, now);
    }
    return count < room ? count : room;
}

void ppw_stack_resume(struct ppw_lane *lane, const struct ppw_call *parked, uint32_t count,
                      uint64_t now)
{
    for (uint32_t i = 0; i < count; i++)
        if (parked[i].key)
            ppw_stack_enter(lane, &parked[i], now);
}

/* Closes the frames deeper than `depth`. Those from `returned` outwards were seen to return. */
static void close_to(struct ppw_lane *lane, uint32_t depth, uint32_t returned, uint64_t now)
{
    struct ppw_call *end = lane->parked + lane->last_frame + 1, *phases = end;

    while (lane->thread.depth > depth) {
        unsigned flags = ppw_lane_top(lane)->flags;

        if (!(flags & PPW_FRAME_PHASE) && lane->thread.depth > returned)
            lane->nodes[ppw_lane_top(lane)->node].has_ended_unseen = true;
        if (flags & PPW_FRAME_PHASE)
            ppw_stack_suspend(lane, lane->thread.depth - 1, --phases, 1, now);
        else if (flags & PPW_FRAME_JUMPED || lane->thread.depth <= returned)
            close_top(lane, PPW_EVENT_LEAVE, now);
        else
            close_top(lane, PPW_EVENT_UNWIND, now);
    }
    ppw_stack_resume(lane, phases, (uint32_t)(end - phases), now);
}

void ppw_stack_cut(struct ppw_lane *lane, uint32_t depth, uint64_t now)
{
    if (depth < lane->thread.depth)
        close_to(lane, depth, 0, now);
}

void ppw_stack_return(struct ppw_lane *lane, uint32_t depth, uint64_t now)
{
    uint32_t kept = depth - 1;

    while (lane->frames[kept].flags & PPW_FRAME_JUMPED &&
           lane->frames[kept].stack == lane->frames[depth].stack)
        kept--;
    close_to(lane, kept, depth, now);
}

/* A jump that no probe saw, such as longjmp, may lead from a fiber back to the thread's stack. */
static void leave_fiber_if_back(struct ppw_lane *lane, uintptr_t stack)
{
    uint32_t floor = lane->fiber_floor - 1;

    for (uint32_t depth = floor; depth > 0; depth--) {
        if ((depth == floor ? lane->fiber_floor_stack : lane->frames[depth].stack) != stack)
            continue;
        lane->frames[floor].stack = lane->fiber_floor_stack;
        lane->fiber_floor = 0;
        return;
    }
}

uint32_t ppw_stack_settle_on(struct ppw_lane *lane, uintptr_t stack, uint64_t now)
{
    if (lane->fiber_floor && ppw_lane_owns_stack(lane, stack))
        leave_fiber_if_back(lane, stack);
    ppw_stack_cut(lane, ppw_stack_live_depth(lane, stack), now);

    uint32_t depth = lane->thread.depth;

    while (lane->frames[depth].flags & PPW_FRAME_PHASE)
        depth--;
    return lane->frames[depth].stack == stack ? depth : 0;
}

void ppw_stack_remove(struct ppw_lane *lane, uint32_t depth, enum ppw_event_kind how,
                      bool whole_region, uint64_t now)
{
    const struct ppw_callee *removed = ppw_frame_tally(lane, depth)->callee;
    struct ppw_call *end = lane->parked + lane->last_frame + 1, *kept = end;

    while (lane->thread.depth > depth) {
        if (whole_region && ppw_frame_tally(lane, lane->thread.depth)->callee == removed)
            close_top(lane, how, now);
        else
            ppw_stack_suspend(lane, lane->thread.depth - 1, --kept, 1, now);
    }
    close_top(lane, how, now);
    ppw_stack_resume(lane, kept, (uint32_t)(end - kept), now);
}
