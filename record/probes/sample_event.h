/* A thread's perf event, which samples its user code between the kernel's ticks. Runs aside. */
#pragma once

#include "record/runtime/sample.h"

#include <linux/perf_event.h>

/* A quiet event sends no signal, which in a virtual machine costs as much as the sample. It keeps
 * the registers and the top of the stack until the thread's next event or tick. Needs the
 * process's lock. */
bool ppw_sample_event_open(struct ppw_lane *lane, uint64_t period_ns, bool is_quiet);
void ppw_sample_event_close(struct ppw_lane *lane);

/* Adds a quiet event's samples to the lane. False if it keeps too little of this thread's stack. */
bool ppw_sample_event_drain(struct ppw_lane *lane, uint64_t weight_ns);

/* What a quiet event has room for. */
#define PPW_QUIET_SAMPLES 15

/* For any event that is to sample quietly, into a ring of this size. */
#define PPW_SAMPLE_RING_BYTES (128 << 10)
void ppw_sample_event_make_quiet(struct perf_event_attr *attributes);

typedef void ppw_sample_taker(struct ppw_lane *lane, struct ppw_sample *sample, uint64_t period,
                              void *argument);

/* Aside: empties such a ring, and returns its position. The samples come without a weight. */
uint64_t ppw_sample_ring_read(struct ppw_lane *lane, struct perf_event_mmap_page *event,
                              size_t mapped_bytes, ppw_sample_taker *take, void *argument);
