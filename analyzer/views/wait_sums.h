/* Adds up a run's waits by waiter and cause. */
#pragma once

#include "analyzer/sync/sync.h"

/* Patterns beyond the kinds of dependency. */
enum {
    PPW_UNMATCHED_SEND = PPW_DEPENDENCY_KINDS,
    PPW_UNMATCHED_RECEIVE
};

struct ppw_wait_sum {
    /* Each is PPW_NO_ID where it is unknown or does not tell sums apart. */
    struct ppw_wait_key {
        uint32_t location, site, cause, region;
        uint32_t pattern;
    } key;
    int64_t wait_ns, waits;
    /* The largest share of one wait, or the first unmatched end. */
    struct ppw_worst_wait {
        int64_t ns, from_ns, to_ns;
        uint32_t location;
        uint32_t peer, peer_site; /* what it waited for; for an unmatched end, a node */
        uint64_t tag;
    } worst;
};

struct ppw_wait_sums {
    GArray *sums;      /* the largest first; the caller frees it */
    int64_t folded_ns; /* of sums too small to keep their causes' locations */
    struct ppw_sync_report report;
};

/* `locations` are the waiters to count, as uint32_t, and `keys` is of enum ppw_key. A wait counts
 * as far as it lies in the scope's window. */
bool ppw_sum_waits(const struct ppw_sync_scope *scope, const GArray *locations, unsigned keys,
                   struct ppw_wait_sums *result, GError **error);
