/* Finds the call in the program's own code that led, perhaps through libraries, to a wrapper. */
#pragma once

#include "record/probes/library_code.h"
#include "record/runtime/lane.h"

struct ppw_origin {
    const uintptr_t *slot; /* of that call's return address; the wrapper's if there is none */
    uintptr_t entry;       /* the function that it called, or 0 if that was the wrapper */
    bool is_found;
    enum ppw_code deepest; /* the last in that enum of all the code on the way */
};

/* The lane is claimed. It looks at no return address that lies at or above `limit`. */
struct ppw_origin ppw_origin_find(struct ppw_lane *lane, const uintptr_t *slot, uintptr_t limit);

/* The slot of that call, looking no further than the innermost frame. NULL if a runtime of MPI or
 * OpenSHMEM lies between, or no call of the program's led to that runtime at all. */
const uintptr_t *ppw_origin_programs_call(struct ppw_lane *lane, const uintptr_t *slot);

/* The label of the operation that the thread is directly inside, or NULL. */
static inline const struct ppw_label *ppw_origin_operation(const struct ppw_lane *lane)
{
    const struct ppw_label *label =
        lane->thread.depth ? &ppw_frame_tally(lane, lane->thread.depth)->callee->label : NULL;

    return label && label->kind == PPW_REGION_OPERATION && !label->runs_program ? label : NULL;
}
