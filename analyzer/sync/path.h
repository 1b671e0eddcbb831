/* The critical path: the chain of work, without waits, that leads to the end of a run. */
#pragma once

#include "analyzer/sync/sync.h"

struct ppw_path_segment {
    uint32_t location;
    int64_t from_ns, to_ns;
    /* It stands for several short ones. The path ends it on `location`. */
    bool merged;
};

/* A new array of segments that adjoin, in order of time and cut to the scope's window. Past
 * `limit` of them, short ones are merged. The path leads to `end_location` at the window's end;
 * with PPW_NO_ID, to the location that works last in the window.
 *
 * So take the whole run's path once. To look into merged segments, ask again with an index, for a
 * window that ends where a segment does and with that segment's location. */
GArray *ppw_path_segments(const struct ppw_sync_scope *scope, uint32_t end_location, uint32_t limit,
                          struct ppw_sync_report *report, GError **error);

/* What one function takes of the path, on one location or on all. */
struct ppw_path_share {
    uint32_t location; /* PPW_NO_ID for the function's sum */
    uint32_t region;
    int64_t path_ns;
    int64_t gain_ns; /* the run could be at most so much shorter if this took no time */
    bool replayed;   /* a replay gave gain_ns; otherwise it is a looser bound */
    bool estimated;  /* samples gave some of path_ns */
    int64_t mean_ns; /* the function's time without waits, on the average working location */
    struct ppw_path_segment longest; /* the stretch between two calls that has most of it */
};

/* A new array of those, the largest first. Each function has its sum and its locations. */
GArray *ppw_path_shares(const struct ppw_sync_scope *scope, struct ppw_sync_report *report,
                        GError **error);
