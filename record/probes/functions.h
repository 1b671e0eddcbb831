/* The function probes: what compilers' hooks lead to. */
#pragma once

#include "record/module/link.h"
#include "record/runtime/events.h"
#include "record/runtime/tree.h"

/* The common case of an entry: a known path, with room on the stack and no review due.
 * It reads the clock unless `opened` has a time. */
static inline __attribute__((always_inline)) bool
ppw_function_enter_quickly(struct ppw_lane *lane, uintptr_t key, uintptr_t caller,
                           struct ppw_spool_frame opened)
{
    if (!opened.enter_ticks)
        opened.enter_ticks = ppw_ticks(); /* first, so that the search runs beside it */

    const struct ppw_spool_frame *top = ppw_lane_top(lane);
    uint32_t id = ppw_tree_find(lane, lane->nodes[top->node].scope, key, caller);

    if (lane->nodes[id].route)
        id = ppw_tree_find_call(
            lane, &(struct ppw_call){ .key = key, .caller = caller, .stack = opened.stack });

    struct ppw_spool_node *node = &lane->nodes[id];
    struct ppw_tally *tally = &lane->tallies[node->tally];

    if (PPW_UNLIKELY(!id || tally->countdown <= 0 || lane->thread.depth >= lane->last_frame))
        return false;
    tally->countdown--;
    node->calls++;
    ppw_open_frame(lane, id, node->op, opened);
    ppw_trace_check(lane);
    return true;
}

/* -finstrument-functions */
void ppw_portable_enter(uintptr_t function, uintptr_t caller, uintptr_t stack, uintptr_t site);
void ppw_portable_leave(uintptr_t function, uintptr_t caller, uintptr_t stack);

#ifdef __x86_64__
/* GCC's calls after inlining, and Clang's sleds once they are patched into the same. */
void ppw_hot_enter(void), ppw_hot_leave(void);
void ppw_hook_enter(void), ppw_hook_leave(void), ppw_hook_leave_keeping_flags(void);

/* Needs the process's lock. */
bool ppw_sleds_enable(const struct ppw_link_module *module);

/* Where the jump at `code` leads, given the registers that the hook saved; 0 if it is no jump.
 * For a jump into a PLT it is the address of the table's slot, with this bit set: */
#define PPW_JUMP_THROUGH_SLOT (UINT64_C(1) << 63)
uintptr_t ppw_jump_target(const uint8_t *code, const uintptr_t *saved);
#endif
