#include "record/runtime/worker.h"

#include "record/runtime/events.h"
#include "record/runtime/stack.h"

static const struct ppw_label idle_label =
    PPW_LABEL("omp idle", PPW_REGION_OPERATION, PPW_CLASS_GLOBAL_SYNC);

struct ppw_call ppw_worker_call(const struct ppw_lane *lane, const struct ppw_label *label)
{
    return (struct ppw_call){ .key = (uintptr_t)label,
                              .stack = lane->stack_end - 1,
                              .return_address = lane->start_return_address,
                              .label = label,
                              .flags = PPW_FRAME_INEXACT };
}

void ppw_worker_leave_all(struct ppw_lane *lane, uint64_t now)
{
    while (lane->thread.depth) {
        ppw_close_frame(lane, PPW_EVENT_LEAVE, now);
        ppw_trace_check(lane);
    }
}

void ppw_worker_rest(struct ppw_lane *lane, uint64_t now)
{
    struct ppw_call idle = ppw_worker_call(lane, &idle_label);

    ppw_worker_leave_all(lane, now);
    if (ppw_stack_enter(lane, &idle, now)) {
        lane->thread.idle_node = lane->frames[1].node;
        lane->thread.idle_site = lane->nodes[lane->frames[1].node].site;
    }
}

void ppw_worker_catch_up(struct ppw_lane *lane, uint64_t now)
{
    uint64_t released = __atomic_load_n(&lane->thread.released_ticks, __ATOMIC_ACQUIRE);

    if (!released || released > now) /* which PPW_SPOOL_SEATED is */
        return;
    PPW_STORE(lane->thread.released_ticks, 0);
    if (lane->is_paused)
        ppw_worker_pass_in_pause(lane, true);
    else
        ppw_worker_rest(lane, released);
}

void ppw_worker_pass_in_pause(struct ppw_lane *lane, bool is_idle)
{
    lane->parked[0] = ppw_worker_call(lane, &idle_label);
    lane->parked_by_pause = is_idle;
}

void ppw_worker_take_seat(struct ppw_lane *lane, struct ppw_lane **seats)
{
    if (ppw_worker_is_seated(lane))
        return;
    PPW_STORE(lane->thread.released_ticks, PPW_SPOOL_SEATED);
    lane->next_seat = __atomic_exchange_n(seats, lane, __ATOMIC_ACQ_REL);
}

void ppw_workers_release(struct ppw_lane *seats, uint64_t now)
{
    for (struct ppw_lane *lane = seats; lane; lane = seats) {
        seats = lane->next_seat;
        __atomic_store_n(&lane->thread.released_ticks, now, __ATOMIC_RELEASE);
    }
}
