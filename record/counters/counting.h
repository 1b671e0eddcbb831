/* The counter engine: counts a plan for one thread, process or processor.
 *
 * It makes system calls directly, allocates nothing, uses no vector register and leaves errno
 * alone, so a hook or a signal handler may call it. One thread at a time uses a ppw_counting. */
#pragma once

#include "record/counters/plan.h"

#include <linux/perf_event.h>
#include <stddef.h>

#define PPW_MAX_COUNTING_PARTS 64

enum ppw_counting_choice {
    PPW_COUNT_ALL,
    PPW_COUNT_EVENTS,
    PPW_COUNT_VIRTUAL,
};

/* All zero counts the whole plan for the calling thread. */
struct ppw_counting_options {
    enum ppw_counting_choice choice; /* counters left out read as ENOENT */
    int32_t tid;                     /* another thread or process */
    bool is_cpu_wide;                /* all that runs on `cpu`, in place of a thread */
    int32_t cpu;
    bool inherits;       /* threads and processes that it starts later count too */
    bool starts_on_exec; /* in place of ppw_counting_start() */
    uint32_t first_set;  /* whose turn it is at first; 1 unless it says otherwise */
    /* For a guest in a program that may close and reuse descriptors: each is checked before it is
     * used, which is a second system call, and one that has gone is opened again. */
    bool is_guest;
    /* Each start updates every mapped page, so software events keep a descriptor in its place. */
    bool switches_often;
    /* Makes events that can do so write samples into a ring each. Its fields for sampling are used.
     * Clocks are left out. */
    const struct perf_event_attr *sampling;
    bool samples_first_only; /* the plan's first counter, even a clock */
    size_t ring_bytes;       /* a power of two, in whole pages */
};

struct ppw_counter_reading {
    uint64_t value; /* raw: counted since opening, or the level */
    /* For how long it was wanted, and for how long it counted. Both 0 if it always counts. */
    uint64_t enabled_ns, running_ns;
    int error;    /* an errno: it has no value */
    bool has_gap; /* its descriptor was taken away, and some counts with it */
};

/* An open event or file. */
struct ppw_counting_part {
    const struct ppw_counter_part *part;
    uint8_t counter;
    uint8_t leader, members; /* a group's events follow its leader, which knows their number */
    bool is_sampled;
    int descriptor; /* -1 where the mapping alone keeps the event */
    uint64_t identity;
    struct perf_event_mmap_page *page; /* or NULL; a sampled event's ring follows it */
    size_t mapped_bytes;
    uint64_t value, enabled_ns, running_ns; /* as last read */
    uint64_t origin;                        /* what a file or getrusage() said before */
};

/* What read() gives. It is kept off the stack, of which a hook may have little. */
struct ppw_group_values {
    uint64_t count, enabled_ns, running_ns, values[PPW_MAX_COUNTING_PARTS];
};

/* Its members are the engine's, but a caller that asked for sampling drains the parts' rings. */
struct ppw_counting {
    const struct ppw_counter_plan *plan;
    struct ppw_counting_options options;
    bool is_started, has_rusage;
    uint32_t active_set, set_count;
    uint32_t part_count;
    struct ppw_counting_part parts[PPW_MAX_COUNTING_PARTS];
    struct ppw_group_values group;
    struct ppw_counter_reading carried[PPW_MAX_COUNTERS]; /* errors; counts before a reopening */
};

/* Opens what it can, stopped. The plan and `sampling` must outlast it. Hardware events that do not
 * fit one group go into several, which the kernel multiplexes. It holds one descriptor for each
 * group and file, beyond the process's soft limit where the hard limit leaves room. */
void ppw_counting_open(struct ppw_counting *counting, const struct ppw_counter_plan *plan,
                       const struct ppw_counting_options *options);
void ppw_counting_close(struct ppw_counting *counting);
/* In a forked child, which has the parent's descriptors but not its mappings. */
void ppw_counting_abandon(struct ppw_counting *counting);

/* One system call a group. Counts are kept over a stop. */
void ppw_counting_start(struct ppw_counting *counting);
void ppw_counting_stop(struct ppw_counting *counting);
/* Gives the next of the plan's sets its turn. Call it every few milliseconds. */
void ppw_counting_rotate(struct ppw_counting *counting);

/* Fills a reading for each counter of the plan, by rdpmc or one read() a group. An energy counter
 * must be read at least once between two of its wraps, which are minutes apart. */
void ppw_counting_read(struct ppw_counting *counting, struct ppw_counter_reading *readings);

/* Fills the readings from what a sample of PERF_SAMPLE_READ holds for a leader's group. Counters of
 * other groups stay as they were last read. */
void ppw_counting_take_sample(struct ppw_counting *counting, struct ppw_counting_part *leader,
                              const struct ppw_group_values *group,
                              struct ppw_counter_reading *readings);

/* Sets what says which event a part is, and in which domain it counts. */
void ppw_part_attributes(const struct ppw_counter_spec *spec, const struct ppw_counter_part *part,
                         struct perf_event_attr *attributes);

/* Reads for a thread that may be using `counting` just now, and changes only `scratch`. What cannot
 * be read from here, such as getrusage(), has an error. */
void ppw_counting_peek(const struct ppw_counting *counting, struct ppw_counting *scratch,
                       struct ppw_counter_reading *readings);

/* Whether it counted for only part of the time. Groups are not read at the same instant, so a
 * thousandth is let pass. */
static inline bool ppw_reading_is_partial(const struct ppw_counter_reading *reading)
{
    return reading->running_ns < reading->enabled_ns - reading->enabled_ns / 1024;
}

/* False for a counter that could not be opened or never had its turn. */
static inline bool ppw_reading_is_known(const struct ppw_counter_reading *reading)
{
    return !reading->error && (reading->running_ns || !reading->enabled_ns);
}

/* The estimate for the whole time. It may fall from one reading to the next: scale differences. */
static inline uint64_t ppw_reading_scaled(const struct ppw_counter_reading *reading)
{
    return reading->running_ns && ppw_reading_is_partial(reading)
               ? (uint64_t)((unsigned __int128)reading->value * reading->enabled_ns /
                            reading->running_ns)
               : reading->value;
}
