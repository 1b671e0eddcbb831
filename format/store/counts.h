/* Works out one location's counts by path and interval, from what its counters were seen to do. */
#pragma once

#include "format/store/reader.h"

/* Sums stop at INT64_MAX. A level keeps the higher value. */
static inline int64_t ppw_counts_join(bool is_level, int64_t a, int64_t b)
{
    return is_level ? MAX(a, b) : a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* NULL if the counter did not count at that location. */
const struct ppw_counter_sum *ppw_counter_sum_find(const struct ppw_records *records,
                                                   uint32_t location, uint32_t counter);
/* What turns the raw values in a location's events into estimates; 1 unless it was multiplexed. */
double ppw_counter_scale(const struct ppw_records *records, uint32_t location, uint32_t counter);

int ppw_counter_sum_compare(const void *a, const void *b);
int ppw_path_count_compare(const void *a, const void *b);
/* Sorts an array of struct ppw_path_count and joins those of one path and counter. */
void ppw_path_counts_merge(GArray *counts, const bool *is_level);

typedef struct ppw_counts ppw_counts;

/* `counters` holds struct ppw_counter by id, and may grow. Ids beyond it are ignored. */
ppw_counts *ppw_counts_new(const GArray *counters);
void ppw_counts_free(ppw_counts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_counts, ppw_counts_free)

/* A raw rise, or a level, while `path` was the innermost whose counters were read. */
void ppw_counts_charge(ppw_counts *counts, uint64_t counter, uint32_t path, int64_t amount);
/* The rise over an outermost activation. */
void ppw_counts_add_outer(ppw_counts *counts, uint64_t counter, uint32_t path, int64_t amount);
/* A sample. What a path was charged is shared out among its samples, by their weights. */
void ppw_counts_add_hit(ppw_counts *counts, uint64_t counter, uint32_t charged, uint32_t landed,
                        int64_t weight);
/* The same sample again, by the site of its source line. */
void ppw_counts_add_line_hit(ppw_counts *counts, uint64_t counter, uint32_t charged, uint32_t site,
                             int64_t weight);
/* A raw rise, or a level, in the interval that ends at `end_ns`. */
void ppw_counts_add_interval(ppw_counts *counts, uint64_t counter, int64_t start_ns, int64_t end_ns,
                             int64_t amount);
/* Says that a counter counted here, if nothing else does; and for how much of the time. */
void ppw_counts_set_times(ppw_counts *counts, uint64_t counter, int64_t enabled_ns,
                          int64_t running_ns, bool has_gap);

/* The raw sum of the charges so far. */
int64_t ppw_counts_charged(const ppw_counts *counts, uint32_t counter);
/* Appends each line's scaled share as the `self` of a struct ppw_path_count, with its site for the
 * path. Sites may repeat. */
void ppw_counts_share_among_lines(ppw_counts *counts, GArray *lines);

struct ppw_path_shape {
    uint32_t parent, region;
};

typedef struct ppw_path_shape ppw_path_lookup(const void *data, uint32_t path);

typedef struct ppw_location_counts {
    GArray *sums;      /* struct ppw_counter_sum, without their location */
    GArray *paths;     /* struct ppw_path_count, in order of path and counter */
    GArray *intervals; /* struct ppw_interval_count */
} ppw_location_counts;

/* Scales what was multiplexed, so that paths and intervals each add up to the sums. */
struct ppw_location_counts ppw_counts_finish(ppw_counts *counts, ppw_path_lookup *lookup,
                                             const void *data);
void ppw_location_counts_clear(struct ppw_location_counts *counts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ppw_location_counts, ppw_location_counts_clear)
