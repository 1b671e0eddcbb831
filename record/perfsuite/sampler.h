/* One thread's profile: how often each instruction was hit, by CPU time or by an event. */
#pragma once

#include "record/counters/counting.h"
#include "record/perfsuite/setup.h"
#include "record/runtime/map.h"
#include "record/runtime/system.h"

struct ppw_ps_sampler {
    const struct ppw_ps_setup *setup;
    struct ppw_counting *counting; /* its rings hold the samples of an event */
    struct perf_event_attr attributes;
    int timer;
    volatile bool is_on;
    struct ppw_mutex lock; /* of the next two */
    struct ppw_map hits;
    uint64_t total; /* the lost ones too */
};

/* For the calling thread. Opens the counting too, whose start and stop go with `is_on`. */
bool ppw_ps_sampler_open(struct ppw_ps_sampler *sampler, const struct ppw_ps_setup *setup,
                         struct ppw_counting *counting, struct ppw_counting_options options);
/* Call these with signals blocked. Only the sampler's own thread may close it. */
void ppw_ps_sampler_close(struct ppw_ps_sampler *sampler, bool is_forked);
void ppw_ps_add_profile(ppw_xml *report, struct ppw_ps_sampler *sampler);
