/* Adds samples to a thread's call tree and trace. Runs aside. */
#pragma once

#include "record/runtime/lane.h"

struct ppw_sample {
    struct ppw_unwind_start start;
    uint64_t ticks;      /* no event of the lane is later */
    uint64_t weight_ns;  /* the time that it stands for */
    uint64_t stalled_ns; /* the part of that without a processor */
};

/* False, with nothing added, if the sample's copy of the stack is too short to place it. */
bool ppw_sample_add(struct ppw_lane *lane, const struct ppw_sample *sample);

/* Where a sample landed. */
struct ppw_descent {
    uint32_t id;
    uint32_t line; /* the node of its instruction, or 0 */
    unsigned arg_count;
    uint64_t args[PPW_EVENT_MAX_ARGS]; /* of a sample's event */
};

/* For a sample of something else than time, whose weight is 0. False if it cannot be placed. */
bool ppw_sample_place(struct ppw_lane *lane, const struct ppw_sample *sample,
                      struct ppw_descent *descent);

/* Around a call that may block, whose return address lies at `slot`. No sample sees a wait, so
 * these say where a thread waits if it is killed, and for how long once it is done. */
void ppw_sample_wait_begins(struct ppw_lane *lane, uintptr_t slot);
void ppw_sample_wait_ended(struct ppw_lane *lane, uintptr_t slot, uint64_t waited_ns);
