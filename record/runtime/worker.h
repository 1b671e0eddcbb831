/* The lane of a thread that a runtime keeps for its teams: it is idle, or it has a seat in a team.
 *
 * No probe runs on a worker when its team's closing barrier ends. So the thread that opened the
 * team leaves that time in the worker's lane, and whatever meets the lane next acts as of then: the
 * worker's next team, a sample, its exit, or the packer. */
#pragma once

#include "record/runtime/lane.h"

/* A call whose frame is that of the thread's start routine, and so lasts until it is closed. */
struct ppw_call ppw_worker_call(const struct ppw_lane *lane, const struct ppw_label *label);

/* These need the lane claimed. The first two close all its frames. */
void ppw_worker_leave_all(struct ppw_lane *lane, uint64_t now);
void ppw_worker_rest(struct ppw_lane *lane, uint64_t now);
/* Acts on a release that came no later than `now`. */
void ppw_worker_catch_up(struct ppw_lane *lane, uint64_t now);
/* Chooses what a paused worker comes back to. */
void ppw_worker_pass_in_pause(struct ppw_lane *lane, bool is_idle);

/* `seats` is the team's list, which starts as NULL. */
void ppw_worker_take_seat(struct ppw_lane *lane, struct ppw_lane **seats);
/* For the opener, once every worker has reached the closing barrier. */
void ppw_workers_release(struct ppw_lane *seats, uint64_t now);

/* An opener may still write to such a lane, even after its thread has ended. */
static inline bool ppw_worker_is_seated(const struct ppw_lane *lane)
{
    return __atomic_load_n(&lane->thread.released_ticks, __ATOMIC_ACQUIRE) == PPW_SPOOL_SEATED;
}
