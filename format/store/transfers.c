#include "format/store/transfers.h"

#define FEWEST_TO_MERGE 256

#define COMPARE(field)               \
    if (left->field != right->field) \
    return left->field < right->field ? -1 : 1

static int by_key(const void *a, const void *b)
{
    const struct ppw_transfer_sum *left = a, *right = b;

    COMPARE(initiator);
    COMPARE(peer);
    COMPARE(path);
    COMPARE(kind);
    COMPARE(size_range);
    return 0;
}

bool ppw_transfer_sum_absorb(struct ppw_transfer_sum *total, const struct ppw_transfer_sum *more)
{
    if (by_key(total, more) != 0)
        return false;
    if (__builtin_add_overflow(total->operations, more->operations, &total->operations))
        total->operations = INT64_MAX;
    if (__builtin_add_overflow(total->bytes, more->bytes, &total->bytes))
        total->bytes = INT64_MAX;
    return true;
}

void ppw_transfers_merge(GArray *sums)
{
    struct ppw_transfer_sum *all = (struct ppw_transfer_sum *)sums->data;
    unsigned kept = 0;

    g_array_sort(sums, by_key);
    for (unsigned i = 0; i < sums->len; i++)
        if (!kept || !ppw_transfer_sum_absorb(&all[kept - 1], &all[i]))
            all[kept++] = all[i];
    g_array_set_size(sums, kept);
}

void ppw_transfers_append(GArray *sums, unsigned *merged, const struct ppw_transfer_sum *sum)
{
    if (g_array_append_vals(sums, sum, 1)->len > 2 * *merged + FEWEST_TO_MERGE) {
        ppw_transfers_merge(sums);
        *merged = sums->len;
    }
}

bool ppw_transfer_sum_is_sound(const struct ppw_transfer_sum *sum)
{
    unsigned __int128 operations = (uint64_t)sum->operations, bytes = (uint64_t)sum->bytes;

    return ppw_transfer_is_counted(sum->kind) && sum->size_range < PPW_SIZE_RANGES &&
           sum->operations > 0 && sum->bytes >= 0 &&
           bytes <= operations * ppw_size_range_most(sum->size_range) &&
           (bytes >= operations * ppw_size_range_least(sum->size_range) || sum->bytes == INT64_MAX);
}
