/* Sums of transfers, with one record for each key. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

/* Adds `more` to `total` if their keys are equal. */
bool ppw_transfer_sum_absorb(struct ppw_transfer_sum *total, const struct ppw_transfer_sum *more);
/* Sorts an array of struct ppw_transfer_sum by key, and adds up those whose keys are equal. The
 * amounts stop at INT64_MAX. */
void ppw_transfers_merge(GArray *sums);
/* Appends, and merges often enough for the array to stay in proportion to its keys. `merged` starts
 * at 0, and is its length after the last merge. */
void ppw_transfers_append(GArray *sums, unsigned *merged, const struct ppw_transfer_sum *sum);
/* Whether the bytes are what so many operations in the size range can move. */
bool ppw_transfer_sum_is_sound(const struct ppw_transfer_sum *sum);

/* The least and the most bytes of one transfer in a size range. */
static inline uint64_t ppw_size_range_least(uint32_t range)
{
    return range ? UINT64_C(1) << (range - 1) : 0;
}

static inline uint64_t ppw_size_range_most(uint32_t range)
{
    return range ? ppw_size_range_least(range) * 2 - 1 : 0;
}
