/* Puts the processes of all hosts on one clock. */
#pragma once

#include "format/pack/roster.h"

/* What placed a host's clock, from worst to best. */
enum ppw_alignment {
    PPW_ALIGNED_BY_CALENDAR,
    PPW_ALIGNED_BY_MESSAGES, /* the program's own, in both directions */
    PPW_ALIGNED_AT_START,
    PPW_ALIGNED_AT_BOTH_ENDS,
    PPW_ALIGNED_REFERENCE, /* the others are measured against it */
};

/* Two crystals that are each within 50 parts in a million. */
#define PPW_ASSUMED_DRIFT 100e-6

/* A host's own time is nanoseconds since `first`. The run's is origin_ns + scale * that. */
struct ppw_host {
    char *name;
    struct ppw_clock_mark first, last, last_alive;
    bool has_process, ticks_are_ns;
    int64_t calendar_ns; /* at 0 of its monotonic clock */
    GArray *exchanges;   /* struct ppw_clock_exchange */

    bool is_placed;
    enum ppw_alignment alignment;
    int64_t origin_ns;
    double scale;
    int64_t error_ns; /* against the reference, before shifts; not known by the calendar */
    GArray *shifts;   /* struct ppw_clock_shift */
};

struct ppw_clocks {
    GPtrArray *hosts;
    GHashTable *by_name;
    uint64_t repaired, unrepaired; /* messages that arrived before they left */
    GError *failure;               /* if set, the clocks are not to be used */
};

/* Gives each member its host and its clock. They need the result for as long as they live. */
struct ppw_clocks *ppw_clocks_new(GPtrArray *members, const struct ppw_pack_options *options);
void ppw_clocks_free(struct ppw_clocks *clocks);

static inline int64_t ppw_host_span_ns(const struct ppw_host *host)
{
    return host->last.ns - host->first.ns;
}

static inline int64_t ppw_host_shift_ns(const struct ppw_host *host)
{
    GArray *shifts = host->shifts;

    return shifts->len ? g_array_index(shifts, struct ppw_clock_shift, shifts->len - 1).by_ns : 0;
}
