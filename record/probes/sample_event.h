/* A thread's perf event, which samples its user code between the kernel's ticks. Runs aside. */
#pragma once

#include "record/runtime/lane.h"

/* A quiet event sends no signal, which in a virtual machine costs as much as the sample. It keeps
 * the registers and the top of the stack until the thread's next event or tick. Needs the
 * process's lock. */
bool ppw_sample_event_open(struct ppw_lane *lane, uint64_t period_ns, bool is_quiet);
void ppw_sample_event_close(struct ppw_lane *lane);

/* Adds a quiet event's samples to the lane. False if it keeps too little of this thread's stack. */
bool ppw_sample_event_drain(struct ppw_lane *lane, uint64_t weight_ns);

/* What a quiet event has room for. */
#define PPW_QUIET_SAMPLES 15
