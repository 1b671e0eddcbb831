/* Sums of transfers, with one record for each key. */
#pragma once

#include "format/store/records.h"

#include <glib.h>

/* Sorts an array of struct ppw_transfer_sum by key, and adds up those whose keys are equal. */
void ppw_transfers_merge(GArray *sums);
/* Adds the amounts alone. They stop at INT64_MAX. */
void ppw_transfers_add(struct ppw_transfer_sum *total, const struct ppw_transfer_sum *more);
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
