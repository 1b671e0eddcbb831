/* Orders, finds and joins the records of counters. */
#include "format/store/counts.h"
#include "format/wire/compare.h"

int ppw_counter_sum_compare(const void *a, const void *b)
{
    const struct ppw_counter_sum *left = a, *right = b;

    return left->location != right->location ? PPW_COMPARE(left->location, right->location)
                                             : PPW_COMPARE(left->counter, right->counter);
}

int ppw_path_count_compare(const void *a, const void *b)
{
    const struct ppw_path_count *left = a, *right = b;

    return left->path != right->path ? PPW_COMPARE(left->path, right->path)
                                     : PPW_COMPARE(left->counter, right->counter);
}

const struct ppw_counter_sum *ppw_counter_sum_find(const struct ppw_records *records,
                                                   uint32_t location, uint32_t counter)
{
    const struct ppw_counter_sum key = { .location = location, .counter = counter };

    return records->counter_sum_count
               ? bsearch(&key, records->counter_sums, records->counter_sum_count, sizeof key,
                         ppw_counter_sum_compare)
               : NULL;
}

static double scale_of(const struct ppw_counter_sum *sum)
{
    return sum && sum->running_ns ? (double)sum->enabled_ns / (double)sum->running_ns : 1;
}

double ppw_counter_scale(const struct ppw_records *records, uint32_t location, uint32_t counter)
{
    return scale_of(ppw_counter_sum_find(records, location, counter));
}

void ppw_path_counts_merge(GArray *counts, const bool *is_level)
{
    struct ppw_path_count *all = (struct ppw_path_count *)counts->data;
    unsigned kept = 0;

    g_array_sort(counts, ppw_path_count_compare);
    for (unsigned i = 0; i < counts->len; i++) {
        if (!kept || ppw_path_count_compare(&all[kept - 1], &all[i]) != 0) {
            all[kept++] = all[i];
            continue;
        }

        struct ppw_path_count *into = &all[kept - 1];

        into->self = ppw_counts_join(is_level[into->counter], into->self, all[i].self);
        into->total = ppw_counts_join(is_level[into->counter], into->total, all[i].total);
        into->outermost =
            ppw_counts_join(is_level[into->counter], into->outermost, all[i].outermost);
        into->self_estimated |= all[i].self_estimated;
        into->total_estimated |= all[i].total_estimated;
    }
    g_array_set_size(counts, kept);
}
