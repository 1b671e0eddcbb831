/* Stops timing functions that prove hot and tiny, and switches their hooks off. */
#pragma once

#include "record/runtime/lane.h"

static inline bool ppw_callee_is_throttled(const struct ppw_callee *callee)
{
    return __atomic_load_n(&callee->throttled_ticks, __ATOMIC_RELAXED) != 0;
}

#define PPW_SILENT_FOR_GOOD 1

/* Whether this thread knows a hook site, which is not or cannot be patched, as a throttled one. */
static inline bool ppw_throttle_is_silent(const struct ppw_lane *lane, uintptr_t site)
{
    return ppw_map_get(&lane->silent, site, 0) == PPW_SILENT_FOR_GOOD;
}

/* Counts a call towards its function's next review. False if it is not to be timed. */
bool ppw_throttle_admit(struct ppw_lane *lane, uint32_t tally, const struct ppw_call *call,
                        uint64_t now);
/* An exit hook fired that matches no frame. */
void ppw_throttle_stray_exit(struct ppw_lane *lane, uintptr_t site);

/* All below runs aside. */

/* Starts a tally's countdown, or heeds the selective file. Needs the process's lock. */
void ppw_throttle_arm(struct ppw_tally *tally);
void ppw_throttle_silence_entry(struct ppw_lane *lane, const struct ppw_call *call);
/* Stops timing what any thread has throttled since this one last looked. */
void ppw_throttle_catch_up(struct ppw_lane *lane);
/* At a thread's end, so that the calls of many brief threads add up. */
void ppw_throttle_report_all(struct ppw_lane *lane);
/* After fork: the child inherits silenced code, and its new spool must say so. */
void ppw_throttle_inherit(void);
