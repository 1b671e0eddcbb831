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

static inline bool ppw_shifts_are_sound(const struct ppw_clock_shift *shifts, uint32_t count)
{
    struct ppw_clock_shift before = { INT64_MIN, 0 };

    for (uint32_t i = 0; i < count; before = shifts[i++])
        if (shifts[i].from_ns < before.from_ns || shifts[i].by_ns < before.by_ns)
            return false;
    return before.by_ns < PPW_MAX_TIME_NS;
}

static inline int64_t ppw_shift_at(const struct ppw_process *process, int64_t since_origin_ns)
{
    uint32_t begun = 0;

    for (uint32_t end = process->shift_count; begun < end;) {
        uint32_t middle = begun + (end - begun) / 2;

        if (process->shifts[middle].from_ns <= since_origin_ns)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun ? process->shifts[begun - 1].by_ns : 0;
}

static inline int64_t ppw_ticks_to_ns(const struct ppw_process *process, uint64_t ticks)
{
    double offset_ns = ppw_ticks_offset_ns(process, ticks);

    /* llround() without its call. Adding a full half would round some values twice. */
    int64_t ns = (int64_t)(offset_ns + copysign(0.49999999999999994, offset_ns));

    return process->origin_ns + ns + ppw_shift_at(process, ns);
}
