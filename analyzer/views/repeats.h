/* Runs taken together: grouped by size, and checked for whether they belong together. */
#pragma once

#include "analyzer/views/runs.h"
#include "analyzer/views/statistics.h"

/* The runs of one revision at one size. */
struct ppw_repeats {
    uint32_t nodes;
    GPtrArray *runs; /* of const struct ppw_input_run, none of them missing */
};

/* A new array of struct ppw_repeats, smallest size first. Adds a notice for each way in which the
 * revision's runs differ although they should not. */
GArray *ppw_repeats_of(const struct ppw_input_revision *revision, struct ppw_table *table);

static inline const struct ppw_repeats *ppw_repeats_at(const GArray *sizes, guint size)
{
    return &g_array_index(sizes, struct ppw_repeats, size);
}

/* The nodes of a size over those of the smallest. */
double ppw_growth_in_size(const GArray *sizes, guint size);
/* Appends the runs of every size. */
void ppw_gather_runs(GPtrArray *runs, const GArray *sizes);
/* The same sizes, each with only the one or two runs that give its median run time. */
GArray *ppw_middle_runs(const GArray *sizes);
struct ppw_spread ppw_wall_spread(const struct ppw_repeats *repeats);
/* Adds a notice if a size has more nodes than its one host has processors. */
void ppw_notice_crowding(struct ppw_table *table, const GArray *sizes);

/* Adds a notice for each difference in build, machine or recording between two revisions' runs.
 * `told` starts at 0 and remembers the kinds of difference that need no second example. */
void ppw_notice_different_conditions(struct ppw_table *table, const struct ppw_input_run *base,
                                     const struct ppw_input_run *changed, unsigned *told);

bool ppw_repeats_finished(const struct ppw_repeats *repeats);

/* Revisions of which one thing is true. A workspace may have hundreds, so they share a notice. */
struct ppw_roll {
    const char *last;
    unsigned count;
};

static inline void ppw_roll_add(struct ppw_roll *roll, const char *revision)
{
    *roll = (struct ppw_roll){ revision, roll->count + 1 };
}

/* "v9 has TEXT", or "v9 and 8 more revisions have TEXT"; nothing for an empty roll. */
void ppw_notice_roll(struct ppw_table *table, const struct ppw_roll *roll, const char *id,
                     const char *text);

/* A time that was worked out, as a cell: null for NAN and for what no integer holds. */
struct ppw_cell ppw_rounded(double ns);
/* The marks of a self time. */
unsigned ppw_time_marks(bool estimated, bool throttled);
