/* Single calls, exactly: the one at a point, and the next of some functions. */
#pragma once

#include "analyzer/views/timeline/timeline.h"

struct ppw_call_place {
    uint32_t location; /* PPW_NO_ID if there is no such call */
    uint32_t site, depth;
    struct ppw_stretch time;
    bool is_timed, is_sampled; /* a mark is neither, and has depth 0 */
    uint32_t other_lanes; /* that follow the location's, where it is not known on which it lies */
};

#define PPW_NO_CALL ((struct ppw_call_place){ .location = PPW_NO_ID })

/* The timed call that is open at a time, `depth` deep; with `or_deeper`, the innermost from there
 * down. It takes two chunks at most. */
bool ppw_timeline_call_at(const struct ppw_timeline *timeline, uint32_t location, int64_t time_ns,
                          uint32_t depth, bool or_deeper, struct ppw_call_place *call,
                          GError **error);

/* The next or previous call, sample or mark of the matching regions, on any lane. They are in order
 * of their starts, then of lanes, then of depths. `from` need only have a start. */
bool ppw_timeline_find(const struct ppw_timeline *timeline, const bool *matches,
                       const struct ppw_call_place *from, bool backwards,
                       struct ppw_call_place *call, GCancellable *cancellable, GError **error);
