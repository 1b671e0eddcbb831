/* A plan: counters whose names have been resolved, as plain data that any process can count by. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PPW_MAX_COUNTERS 32
#define PPW_MAX_COUNTER_PARTS 8
#define PPW_COUNTER_NAME_BYTES 128

enum ppw_counter_source {
    PPW_SOURCE_NONE, /* unavailable: see `problem` */
    PPW_SOURCE_PERF,
    PPW_SOURCE_RUSAGE, /* stands in where perf_event is refused; the calling thread only */
    /* Virtual counters, which belong to no thread: */
    PPW_SOURCE_MEMORY,      /* of the process */
    PPW_SOURCE_ENERGY,      /* of the host; its parts add up */
    PPW_SOURCE_TEMPERATURE, /* of the host; the highest of its parts */
};

enum ppw_counter_domain {
    PPW_DOMAIN_USER = 1,
    PPW_DOMAIN_KERNEL = 2,
    PPW_DOMAIN_ALL = 3,
};

/* A perf event or a file. A counter has an event for each kind of core, times each term of a
 * derived preset. */
struct ppw_counter_part {
    uint32_t type;
    uint32_t pmu; /* only events of one PMU may share a group */
    uint32_t term;
    int32_t weight;
    uint64_t config[3];
    uint64_t range; /* where a file's count wraps round */
    char path[256];
};

struct ppw_counter_spec {
    char name[PPW_COUNTER_NAME_BYTES]; /* as the user gave it */
    char unit[16];                     /* "count", "ns", "bytes", "uJ" or "mC" */
    char backend[32];                  /* what resolved and reads it */
    char problem[200];
    enum ppw_counter_source source;
    enum ppw_counter_domain domain;
    uint32_t set; /* 0 counts all the time; sets from 1 up take turns */
    bool is_derived;
    uint32_t part_count;
    struct ppw_counter_part parts[PPW_MAX_COUNTER_PARTS];
};

struct ppw_counter_plan {
    uint32_t count;
    bool is_filtered; /* perf_event was tried under a seccomp filter */
    struct ppw_counter_spec counters[PPW_MAX_COUNTERS];
};

static inline bool ppw_source_is_virtual(enum ppw_counter_source source)
{
    return source >= PPW_SOURCE_MEMORY;
}

/* A level is read as it stands. Any other counter only grows. */
static inline bool ppw_source_is_level(enum ppw_counter_source source)
{
    return source == PPW_SOURCE_MEMORY || source == PPW_SOURCE_TEMPERATURE;
}
