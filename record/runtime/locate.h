/* Lays the real stack beside the shadow stack. Runs aside. */
#pragma once

#include "record/runtime/lane.h"

struct ppw_location {
    uint32_t depth;  /* the innermost timed frame that has not ended */
    unsigned count;  /* untimed frames within it, in the lane's chain, innermost first */
    bool is_partial; /* the copy of the stack ended first */
};

struct ppw_location ppw_locate_sample(struct ppw_lane *lane, const struct ppw_unwind_start *start);
/* What lies between a call that is being entered and the timed frames. */
struct ppw_location ppw_locate_call(struct ppw_lane *lane, const struct ppw_call *call);
