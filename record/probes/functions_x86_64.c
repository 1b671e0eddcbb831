/* Hooks placed after inlining. Each runs with the function's return address on top of the stack,
 * so the place of that address names the call. */
#include "record/module/registers_x86_64.h"
#include "record/probes/functions.h"
#include "record/runtime/stack.h"
#include "record/runtime/throttle.h"

#define CALL 0xe8
#define POP_R10 0x5a41
/* The entry hook ends at most this far into its function: endbr64 and Clang's sled. */
#define ENTRY_BYTES 16
/* A loop of tail calls uses no stack, and must use no shadow stack either. */
#define MAX_TAIL_CHAIN 8

typedef uint16_t __attribute__((may_alias, aligned(1))) two_bytes;
typedef int32_t __attribute__((may_alias, aligned(1))) displacement;

void ppw_hooked_entry(const uintptr_t *saved);
void ppw_hooked_exit(const uintptr_t *saved);
void ppw_hooked_full(void);
void ppw_hooked_exit_with_flags(const uintptr_t *saved);

static bool starts_at(uintptr_t target, uintptr_t key)
{
    if (target & PPW_JUMP_THROUGH_SLOT)
        target = *(const uintptr_t *)(target ^ PPW_JUMP_THROUGH_SLOT);
    return key - target <= ENTRY_BYTES;
}

static uintptr_t key_of(const struct ppw_lane *lane, uint32_t depth)
{
    return lane->nodes[lane->frames[depth].node].key;
}

/* The outermost of the frames that share the innermost one's return address. */
static uint32_t chain_start(const struct ppw_lane *lane)
{
    uint32_t first = lane->thread.depth;

    while (lane->frames[first - 1].stack == lane->frames[first].stack)
        first--;
    return first;
}

/* The last function may instead have jumped into code without hooks, which returned, and the
 * same call site have been used again. */
static bool is_tail_call(const struct ppw_lane *lane, uintptr_t key, uintptr_t stack,
                         uintptr_t return_address)
{
    const struct ppw_spool_frame *top = ppw_lane_top(lane);

    if (!(top->flags & PPW_FRAME_JUMPED) || top->stack != stack ||
        top->return_address != return_address)
        return false;
    if (starts_at(lane->jump_target, key))
        return true;

    /* The jump went to a throttled function, if the site can call nothing but the first. */
    uintptr_t first = key_of(lane, chain_start(lane));

    return key != first && ((const uint8_t *)return_address)[-5] == CALL &&
           first - (return_address + ((const displacement *)return_address)[-1]) <= ENTRY_BYTES;
}

/* The depth at which a tail call to `key` goes on. */
static uint32_t bound_chain(const struct ppw_lane *lane, uintptr_t key)
{
    uint32_t first = chain_start(lane), last = lane->thread.depth;

    for (uint32_t depth = first; depth <= last; depth++)
        if (key_of(lane, depth) == key)
            return depth - 1;
    return last - first + 1 < MAX_TAIL_CHAIN ? last : first;
}

static void handle_entry(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    struct ppw_call call = { .key = event->key,
                             .caller = event->operand,
                             .stack = event->stack,
                             .return_address = event->operand };

    if (is_tail_call(lane, call.key, call.stack, call.return_address)) {
        call.caller = lane->jump_site + 1;
        ppw_stack_cut(lane, bound_chain(lane, call.key), event->ticks);
    } else {
        ppw_stack_cut(lane, ppw_stack_live_depth(lane, call.stack + 1), event->ticks);
    }
    ppw_stack_enter(lane, &call, event->ticks);
}

static void leave_frame(struct ppw_lane *lane, uint64_t now)
{
    ppw_close_frame(lane, PPW_EVENT_LEAVE, now);
    ppw_trace_check(lane);
}

/* Closes the frames below `limit` that jumped into code without hooks, which has since returned.
 * Returns the time if it read the clock, else 0. */
static uint64_t leave_jumped(struct ppw_lane *lane, uintptr_t limit)
{
    uint64_t now = 0;

    while (ppw_lane_top(lane)->flags & PPW_FRAME_JUMPED && ppw_lane_top(lane)->stack < limit &&
           ppw_lane_top(lane)->stack >= lane->stack_begin && limit <= lane->stack_end) {
        lane->nodes[ppw_lane_top(lane)->node].has_ended_unseen = true;
        leave_frame(lane, now = now ? now : ppw_ticks());
    }
    return now;
}

/* Tail calls are a fifth of some programs' calls, so they too stay off the general path. */
static bool enter_quickly(struct ppw_lane *lane, uintptr_t key, const uintptr_t *slot)
{
    struct ppw_spool_frame opened = { .stack = (uintptr_t)slot, .return_address = *slot };
    uintptr_t caller = *slot;
    bool is_in_place;

    if (is_tail_call(lane, key, opened.stack, *slot)) {
        caller = lane->jump_site + 1;
        is_in_place = bound_chain(lane, key) == lane->thread.depth;
    } else {
        opened.enter_ticks = leave_jumped(lane, opened.stack + 1);
        is_in_place = opened.stack < ppw_lane_top(lane)->stack &&
                      !(ppw_lane_top(lane)->flags & PPW_FRAME_JUMPED);
    }
    return is_in_place && ppw_function_enter_quickly(lane, key, caller, opened);
}

void ppw_hooked_entry(const uintptr_t *saved)
{
    uintptr_t key = saved[PPW_SAVED_REGISTERS];
    /* A nested function pushes its static chain around the hook. */
    const uintptr_t *slot = saved + PPW_SAVED_REGISTERS + 1 + (*(const two_bytes *)key == POP_R10);
    struct ppw_lane *lane = ppw_lane_try((uintptr_t)slot);

    if (lane) {
        bool is_done = ppw_throttle_is_silent(lane, key) || enter_quickly(lane, key, slot);

        ppw_lane_close(lane);
        if (is_done)
            return;
    }
    ppw_lane_submit(
        &(struct ppw_hook_event){ handle_entry, key, (uintptr_t)slot, *slot, .flags = 0 });
}

/* The frame stays open, so that the callee lands under it. */
static void note_jump(struct ppw_lane *lane, uint32_t depth, uintptr_t site, uintptr_t target)
{
    lane->frames[depth].flags |= PPW_FRAME_JUMPED;
    lane->jump_site = site;
    lane->jump_target = target;
}

static void handle_jump_or_return(struct ppw_lane *lane, const struct ppw_hook_event *event,
                                  bool may_silence)
{
    uint32_t depth = ppw_stack_settle_on(lane, event->stack, event->ticks);

    if (depth && event->operand)
        note_jump(lane, depth, event->key, event->operand);
    else if (depth)
        ppw_stack_return(lane, depth, event->ticks);
    else if (may_silence)
        ppw_throttle_stray_exit(lane, event->key);
}

static void handle_exit(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    handle_jump_or_return(lane, event, true);
}

/* Silencing would turn the hook into a `test`, which changes the flags. */
static void handle_exit_with_flags(struct ppw_lane *lane, const struct ppw_hook_event *event)
{
    handle_jump_or_return(lane, event, false);
}

void ppw_hooked_exit(const uintptr_t *saved)
{
    uintptr_t site = saved[PPW_SAVED_REGISTERS],
              stack = (uintptr_t)(saved + PPW_SAVED_REGISTERS + 1 + PPW_SPARED_WORDS);
    uintptr_t target = ppw_jump_target((const uint8_t *)site, saved);
    struct ppw_lane *lane = ppw_lane_try(stack);

    if (lane) {
        uint64_t now = leave_jumped(lane, stack);
        bool is_top = ppw_lane_top(lane)->stack == stack;
        bool is_done = is_top || ppw_throttle_is_silent(lane, site);

        if (is_top && target)
            note_jump(lane, lane->thread.depth, site, target);
        while (!target && ppw_lane_top(lane)->stack == stack)
            leave_frame(lane, now = now ? now : ppw_ticks());
        ppw_lane_close(lane);
        if (is_done)
            return;
    }
    ppw_lane_submit(&(struct ppw_hook_event){ handle_exit, site, stack, target, .flags = 0 });
}

/* A hot hook, which still holds the lane, has filled the trace's buffer. */
void ppw_hooked_full(void)
{
    ppw_trace_flush(ppw_current_lane);
    ppw_lane_close(ppw_current_lane);
}

void ppw_hooked_exit_with_flags(const uintptr_t *saved)
{
    const uintptr_t *site = saved + PPW_SAVED_REGISTERS + 1;
    uintptr_t stack = (uintptr_t)(site + 1 + PPW_SPARED_WORDS);
    struct ppw_lane *lane = ppw_lane_peek();

    if (lane && !lane->busy && ppw_lane_top(lane)->stack > stack)
        return; /* the function is not timed */
    ppw_lane_submit(&(struct ppw_hook_event){ handle_exit_with_flags, *site, stack,
                                              ppw_jump_target((const uint8_t *)*site, saved),
                                              .flags = 0 });
}
