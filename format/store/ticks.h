/* Turns a process's clock ticks into the run's nanoseconds, as records.h defines it. */
#pragma once

#include "format/store/records.h"

#include <math.h>

static inline double ppw_ticks_offset_ns(const struct ppw_process *process, uint64_t ticks)
{
    return (double)(int64_t)(ticks - process->origin_ticks) * process->ns_per_tick;
}

/* Whether every tick from `first` to `last` has a time. */
static inline bool ppw_ticks_in_range(const struct ppw_process *process, uint64_t first,
                                      uint64_t last)
{
    double origin_ns = (double)process->origin_ns;

    return (int64_t)(first - process->origin_ticks) <= (int64_t)(last - process->origin_ticks) &&
           origin_ns + ppw_ticks_offset_ns(process, first) > -(double)PPW_MAX_TIME_NS &&
           origin_ns + ppw_ticks_offset_ns(process, last) < (double)PPW_MAX_TIME_NS;
}

static inline int64_t ppw_ticks_to_ns(const struct ppw_process *process, uint64_t ticks)
{
    double offset_ns = ppw_ticks_offset_ns(process, ticks);

    /* llround() without its call. Adding a full half would round some values twice. */
    return process->origin_ns + (int64_t)(offset_ns + copysign(0.49999999999999994, offset_ns));
}
