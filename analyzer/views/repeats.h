/* Runs taken together: grouped by size, and checked for whether they belong together. */
#pragma once

#include "analyzer/views/runs.h"

/* The runs of one revision at one size. */
struct ppw_repeats {
    uint32_t nodes;
    GPtrArray *runs; /* of const struct ppw_input_run, none of them missing */
};

/* A new array of struct ppw_repeats, smallest size first. Adds a notice for each way in which the
 * revision's runs differ although they should not. */
GArray *ppw_repeats_of(const struct ppw_input_revision *revision, struct ppw_table *table);

/* Adds a notice for each difference in build, machine or recording between two revisions' runs.
 * `told` starts at 0 and remembers the kinds of difference that need no second example. */
void ppw_notice_different_conditions(struct ppw_table *table, const struct ppw_input_run *base,
                                     const struct ppw_input_run *changed, unsigned *told);

/* Whether the run's wall time is that of the whole job: it is complete and did not fail. */
bool ppw_run_finished(const struct ppw_input_run *run);
