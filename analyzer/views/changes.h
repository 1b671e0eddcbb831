/* Lines up the functions of two sides' runs at one size, and judges each one's self time. */
#pragma once

#include "analyzer/views/repeats.h"
#include "analyzer/views/source_diff.h"
#include "analyzer/views/statistics.h"

/* One function on one side. */
struct ppw_presence {
    struct ppw_spread self; /* a run without the function counts as zero */
    bool present;
    double calls, samples; /* summed over the runs */
    bool throttled, estimated;
};

struct ppw_change {
    const char *name;
    struct ppw_source source; /* the definition, on the new side if it is there */
    struct ppw_presence sides[PPW_SIDES];
    enum ppw_verdict verdict;
};

/* A new array of struct ppw_change, or NULL if the job is cancelled. */
GArray *ppw_changes_between(const struct ppw_view_job *job,
                            const struct ppw_repeats *const sides[PPW_SIDES], GError **error);
