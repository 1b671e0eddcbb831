/* Adds samples to a thread's call tree and trace. Runs aside. */
#pragma once

#include "record/runtime/lane.h"

struct ppw_sample {
    struct ppw_unwind_start start;
    uint64_t ticks;     /* no event of the lane is later */
    uint64_t weight_ns; /* the time that it stands for */
};

/* False, with nothing added, if the sample's copy of the stack is too short to place it. */
bool ppw_sample_add(struct ppw_lane *lane, const struct ppw_sample *sample);
