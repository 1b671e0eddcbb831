/* For probes that the program calls in the ordinary way. `slot` is where the probe's return
 * address lies. None of these changes errno. */
#pragma once

#include "record/runtime/lane.h"

/* No address has the top bit. */
static inline uintptr_t ppw_label_key(const struct ppw_label *label)
{
    return label->code ? ((uintptr_t)label->name * PPW_HASH_FIRST + label->code) | UINT64_C(1) << 63
                       : (uintptr_t)label;
}

/* Claims the lane, having closed the frames that ended before this call; or NULL. */
struct ppw_lane *ppw_operation_open(const uintptr_t *slot);

/* With no label it records nothing of its own, but still settles the frames around the call. */
void ppw_operation_begin(const struct ppw_label *label, const uintptr_t *slot);
void ppw_operation_end(const uintptr_t *slot);
/* An event inside the operation. */
void ppw_operation_note(enum ppw_event_kind kind, const uint64_t *args, unsigned count,
                        const uintptr_t *slot);

/* A call of `label`'s region from the probe's caller. */
struct ppw_call ppw_operation_call(const struct ppw_lane *lane, uintptr_t key,
                                   const struct ppw_label *label, const uintptr_t *slot);
