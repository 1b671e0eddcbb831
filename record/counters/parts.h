/* Within the engine: its three kinds of source. Errors are positive errno values. */
#pragma once

#include "record/counters/counting.h"
#include "record/runtime/system.h"

/* Moves a descriptor out of the program's way. Fails with -EMFILE, having closed it. */
long ppw_descriptor_put_aside(long descriptor);

/* Opens the perf events of all counters that have no error yet. */
void ppw_groups_open(struct ppw_counting *counting);
/* These are false if the group's descriptor is no longer ours. */
bool ppw_group_switch(const struct ppw_counting *counting, const struct ppw_counting_part *leader,
                      bool is_on);
bool ppw_group_read(struct ppw_counting *counting, struct ppw_counting_part *leader);
void ppw_group_take(struct ppw_counting_part *leader, const struct ppw_group_values *group);
bool ppw_event_is_ours(const struct ppw_counting_part *event);

int ppw_gauge_open(const struct ppw_counting *counting, struct ppw_counting_part *file);
/* A file that cannot be read just now keeps its last value. */
int ppw_gauge_read(const struct ppw_counting *counting, struct ppw_counting_part *file);
bool ppw_gauge_is_ours(const struct ppw_counting_part *file);

/* Brings all the parts that getrusage() serves up to date. */
void ppw_rusage_read(struct ppw_counting *counting);

static inline const struct ppw_counter_spec *ppw_part_spec(const struct ppw_counting *counting,
                                                           const struct ppw_counting_part *part)
{
    return &counting->plan->counters[part->counter];
}

/* The next free part, or NULL. It is in use once `part_count` has grown. */
static inline struct ppw_counting_part *ppw_part_prepare(struct ppw_counting *counting,
                                                         uint32_t counter, uint32_t index)
{
    struct ppw_counting_part *part = &counting->parts[counting->part_count];

    if (counting->part_count == PPW_MAX_COUNTING_PARTS)
        return NULL;
    *part = (struct ppw_counting_part){ .part = &counting->plan->counters[counter].parts[index],
                                        .counter = (uint8_t)counter,
                                        .descriptor = -1 };
    return part;
}
