/* Adds costs up by bucket, and combines the sums of several threads. */
#pragma once

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/shape.h"

enum ppw_amount {
    PPW_TOTAL,
    PPW_SELF,
    PPW_CALLS,
    PPW_SUB_CALLS,
    PPW_SAMPLES,
    PPW_AMOUNT_COUNT
};

struct ppw_totals {
    int64_t amounts[PPW_AMOUNT_COUNT];
    int64_t min_ns, max_ns; /* or PPW_UNKNOWN */
    uint32_t threads;       /* that went into it; 0 for a bucket that nothing reached */
    bool timed;             /* else only samples saw it */
    bool throttled, callee_throttled;
    bool unread, callee_unread;
    bool self_estimated, total_estimated, extremes_estimated;
};

/* Totals by bucket. Clearing and combining cost as much as the buckets reached, not all. */
typedef struct ppw_sheet {
    GArray *totals;  /* struct ppw_totals */
    GArray *reached; /* uint32_t; a parent precedes its children */
    GArray *counted; /* struct ppw_counted, once ppw_sheet_count() has been called */
    const struct ppw_counter *counters;
    uint32_t counter_count;
} ppw_sheet;

ppw_sheet *ppw_sheet_new(void);
void ppw_sheet_free(ppw_sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_sheet, ppw_sheet_free)

static inline struct ppw_totals *ppw_sheet_totals(const ppw_sheet *sheet, uint32_t bucket)
{
    return &g_array_index(sheet->totals, struct ppw_totals, bucket);
}

/* One thread's costs, or the sums over all, with the paths that they refer to. */
struct ppw_costs {
    const struct ppw_cost *costs;
    const struct ppw_path *paths;
    uint32_t count, path_count;
};

#define PPW_COSTS_OF_RUN(records)                                                               \
    ((struct ppw_costs){ (records)->total_costs, (records)->paths, (records)->total_cost_count, \
                         (records)->path_count })

/* Replaces what the sheet holds. */
void ppw_sheet_fill(ppw_sheet *sheet, ppw_buckets *shape, const struct ppw_costs *costs);
/* A mean is kept as a sum, to be divided by `threads`. */
void ppw_sheet_combine(ppw_sheet *into, const ppw_sheet *from, enum ppw_aggregate aggregate);

/* Adds the counters to a sheet that has just been filled from `costs`. */
void ppw_sheet_count(ppw_sheet *sheet, const ppw_buckets *buckets, const struct ppw_costs *costs,
                     const ppw_counted_paths *counted);
void ppw_sheet_combine_counters(ppw_sheet *into, const ppw_sheet *from,
                                enum ppw_aggregate aggregate);

/* Two amounts, at PPW_TOTAL and PPW_SELF. */
static inline struct ppw_counted *ppw_sheet_counted(const ppw_sheet *sheet, uint32_t bucket,
                                                    uint32_t counter)
{
    return &g_array_index(sheet->counted, struct ppw_counted,
                          2 * ((size_t)bucket * sheet->counter_count + counter));
}
