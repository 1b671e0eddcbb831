/* Two revisions, paired at each size that both have; what can be said of their run times. */
#pragma once

#include "analyzer/views/changes.h"

struct ppw_pair {
    const struct ppw_repeats *sides[PPW_SIDES];
};

typedef struct ppw_comparison {
    GArray *sizes[PPW_SIDES]; /* struct ppw_repeats; only the query's size, if it has one */
    GArray *pairs;            /* smallest first. Two sides of one size each always make a pair */
    ppw_lineup *lineup;
    double share; /* of the risk of a false verdict, for each pair */
} ppw_comparison;

/* Adds notices of what casts doubt on it. Fails if there is no pair, unless a gate has to say so.
 */
ppw_comparison *ppw_comparison_new(const struct ppw_view_job *job, GError **error);
void ppw_comparison_free(ppw_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_comparison, ppw_comparison_free)

static inline const struct ppw_pair *ppw_pair_at(const ppw_comparison *comparison, guint index)
{
    return &g_array_index(comparison->pairs, struct ppw_pair, index);
}

/* Puts a notice on each pair's run time ahead of the others, and the gate's outcome last. */
void ppw_conclude_comparison(const struct ppw_view_job *job, const ppw_comparison *comparison);

/* Notices of too few repeats and of different conditions. `told` is as in repeats.h. */
void ppw_notice_doubts(struct ppw_table *table, const struct ppw_repeats *base,
                       const struct ppw_repeats *changed, unsigned *told);
/* ppw_repeats_of(), but only the query's size if it has one. */
GArray *ppw_chosen_repeats(const struct ppw_view_job *job,
                           const struct ppw_input_revision *revision);
