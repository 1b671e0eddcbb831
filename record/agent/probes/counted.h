/* The counters of one thread or CPU, for the probe `counters`. */
#pragma once

#include "record/agent/probes/include/ppw_probe.h"
#include "record/counters/counting.h"

/* A bit for each counter of the plan. */
typedef uint32_t ppw_counter_mask;

/* What all that are counted share. The probe's counters have the numbers of the plan's. */
struct ppw_census {
    struct ppw_probe_host *host;
    struct ppw_counter_plan plan;
    uint32_t set, set_count; /* whose turn it is, from 1; both 0 without sets */
    bool is_running;
    bool awaits_exec;
    struct perf_event_attr sampling; /* its period is 0 unless readings go by events */
    unsigned told;                   /* a bit for each kind of notice that has been given */
};

enum ppw_census_notice {
    PPW_TOLD_UNOPENED = 1,
    PPW_TOLD_UNSAMPLED = 2,
    PPW_TOLD_MERGED = 4,
    PPW_TOLD_LOST = 8,
    PPW_TOLD_LATE = 16,
    PPW_TOLD_CUT = 32,
};

/* True once for each kind. */
static inline bool ppw_census_should_tell(struct ppw_census *census, enum ppw_census_notice kind)
{
    bool is_new = !(census->told & kind);

    census->told |= kind;
    return is_new;
}

#define PPW_TASK_FILES 3

struct ppw_counted {
    int32_t stream;
    struct ppw_counting *counting; /* NULL unless it is open */
    ppw_counter_mask known;        /* those that have a value */
    ppw_counter_mask sampled;      /* those that go by events, and not by the period */
    struct ppw_probe_value values[PPW_MAX_COUNTERS];
    uint64_t reported[PPW_MAX_COUNTERS];
    /* Where perf_event is refused, a thread's files in /proc stand in. */
    int files[PPW_TASK_FILES];
    uint64_t origins[PPW_MAX_COUNTERS];
};

/* It starts out zeroed but for its stream. A thread that `is_new` began since counting did. Returns
 * 0, or the errno of a counter that could not be opened. */
int ppw_counted_open(struct ppw_counted *counted, struct ppw_census *census,
                     struct ppw_counting_options options, int32_t pid, bool is_new);
void ppw_counted_close(struct ppw_counted *counted);

/* Follows the census's `is_running`, `set` and period of sampling. */
void ppw_counted_follow(struct ppw_counted *counted, const struct ppw_census *census);
void ppw_counted_resample(struct ppw_counted *counted, const struct ppw_census *census);
/* Reports the readings that events have caused. */
void ppw_counted_drain(struct ppw_counted *counted, struct ppw_census *census);
void ppw_counted_read(struct ppw_counted *counted, const struct ppw_census *census);
/* Reports what was read, for the set that has had its turn. The last report leaves nothing out. */
void ppw_counted_report(struct ppw_counted *counted, const struct ppw_census *census, uint32_t set,
                        uint64_t time_ns, bool is_last);

/* The file that stands in for a counter, or NULL if none does. */
const char *ppw_stand_in_for(const struct ppw_counter_spec *spec);
