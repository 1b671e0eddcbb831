/* Switches of context. A fiber's frames stand on the frame of the thread that switched to it, and
 * leave the shadow stack while the fiber is suspended. They wait on the fiber's own stack, so any
 * thread can resume them. */
#include "record/probes/interpose.h"
#include "record/probes/operation.h"
#include "record/runtime/stack.h"

/* A fiber's stack is small. Frames beyond these go untimed for the rest of their call. */
#define MAX_PARKED 48

/* The thread may change across a switch, so each side looks up its lane in a function of its own.
 */
static __attribute__((noinline)) uint32_t frames_to_park(void)
{
    const struct ppw_lane *lane = ppw_lane_peek();
    uint32_t count = lane && lane->fiber_floor ? lane->thread.depth + 1 - lane->fiber_floor : 0;

    return count < MAX_PARKED ? count : MAX_PARKED;
}

/* Returns whether the context that leaves is the thread's own. */
static __attribute__((noinline)) bool switch_out(struct ppw_call *parked, uint32_t *count,
                                                 const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    bool is_thread = lane && !lane->fiber_floor;

    if (is_thread) {
        lane->fiber_floor = lane->thread.depth + 1;
        lane->fiber_floor_stack = ppw_lane_top(lane)->stack;
        ppw_lane_top(lane)->stack = PPW_STACK_FLOOR;
    }
    *count = lane ? ppw_stack_suspend(lane, lane->fiber_floor - 1, parked, *count, ppw_ticks()) : 0;
    if (lane)
        ppw_lane_close(lane);
    return is_thread;
}

static __attribute__((noinline)) void switch_in(const struct ppw_call *parked, uint32_t count,
                                                bool is_thread, const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_lane_open((uintptr_t)slot);
    uint64_t now = ppw_ticks();

    if (!lane)
        return;
    if (lane->fiber_floor) { /* what is left was a fiber that ended or called setcontext */
        ppw_stack_cut(lane, lane->fiber_floor - 1, now);
        if (is_thread) {
            lane->frames[lane->fiber_floor - 1].stack = lane->fiber_floor_stack;
            lane->fiber_floor = 0;
        }
    }
    ppw_stack_resume(lane, parked, count, now);
    ppw_lane_close(lane);
}

PPW_INTERPOSE(int, swapcontext, (ucontext_t * from, const ucontext_t *to))
{
    uint32_t count = frames_to_park();
    struct ppw_call parked[count + 1];
    bool is_thread = switch_out(parked, &count, PPW_RETURN_SLOT);
    int result = PPW_REAL(swapcontext)(from, to);

    switch_in(parked, count, is_thread, PPW_RETURN_SLOT);
    ppw_operation_end(PPW_RETURN_SLOT);
    return result;
}
