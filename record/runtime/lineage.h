/* Call paths that pass from thread to thread, so that work sits under the call that handed it out.
 * The lane is claimed. */
#pragma once

#include "record/runtime/lane.h"

/* A call and those that led to it. There is one record for each, which is never changed or freed.
 */
struct ppw_lineage {
    const struct ppw_lineage *parent; /* NULL below a thread's root */
    uintptr_t identity, caller;
    const struct ppw_label *label; /* NULL for a function */
};

/* The path of one of the lane's nodes, or NULL if there is no room. */
const struct ppw_lineage *ppw_lineage_of(struct ppw_lane *lane, uint32_t node);
/* The lane's timed node for that path, or 0. Its ancestors take no calls and no time. */
uint32_t ppw_lineage_node(struct ppw_lane *lane, const struct ppw_lineage *lineage);
