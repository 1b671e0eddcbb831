/* Where the runtime calls on a thread's meter: the probe that reads its counters. A lane has one
 * only in a run with counters. The lane is claimed, and its arrays may move. */
#pragma once

#include "record/runtime/lane.h"

struct ppw_descent;

/* Just before the frame of node `id` opens, and before the innermost one closes. */
void ppw_meter_enter(struct ppw_lane *lane, uint32_t id, uint64_t now);
void ppw_meter_leave(struct ppw_lane *lane, enum ppw_event_kind how, uint64_t now);

/* Aside: brings the counts up to date, at a tick, before a wait, or for the last time. */
void ppw_meter_catch_up(struct ppw_lane *lane, bool is_last);
/* Aside, as the process ends: reads the counters of the threads that are still alive. */
void ppw_meters_take_last_counts(const struct ppw_lane *caught_up);
/* Aside: a sample of time stands in for the counters that take none of their own. */
void ppw_meter_sampled(struct ppw_lane *lane, const struct ppw_descent *descent,
                       uint64_t weight_ns);

/* What is counted between these is the recorder's, and is left out. They move nothing. */
void ppw_meter_hold(struct ppw_lane *lane);
void ppw_meter_release(struct ppw_lane *lane);
