/* The start and end of a thread's recording. */
#pragma once

#include "record/runtime/lane.h"

struct ppw_birth {
    uint32_t number; /* from ppw_thread_number() */
    bool is_helper;
    uint64_t created_ticks;
    uintptr_t stack_begin, stack_end; /* both 0 to have them looked up */
    uintptr_t start_return_address;   /* of its start routine, whose frame ends at `stack_end` */
};

uint32_t ppw_thread_number(void);

/* Gives the calling thread a lane, which is retired when it exits. `birth` is NULL for a thread
 * whose creation nobody saw. A thread gets one try. */
struct ppw_lane *ppw_lane_begin(const struct ppw_birth *birth);

bool ppw_lanes_prepare(void);
/* At the process's end: notes the names and CPU times of the threads that still run. */
void ppw_lanes_describe(void);
/* In a forked child, where the parent's lanes are not ours. */
void ppw_lanes_reset(void);

/* Defined by the probes. All but the first run aside, on the thread in question. */
void ppw_probes_start(void);
void ppw_probes_thread_begin(struct ppw_lane *lane);
void ppw_probes_thread_ready(struct ppw_lane *lane); /* once it can take events */
void ppw_probes_thread_end(struct ppw_lane *lane);
void ppw_probes_thread_retire(struct ppw_lane *lane); /* once its frames are closed */
void ppw_probes_add_samples(struct ppw_lane *lane);
