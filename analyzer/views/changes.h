/* What each function or call path took in one side's repeats, and how two sides differ in that. */
#pragma once

#include "analyzer/views/lineup.h"
#include "analyzer/views/repeats.h"
#include "analyzer/views/source_diff.h"

/* One entry of a lineup on one side, summed over threads. A run without it counts as zero. */
struct ppw_presence {
    struct ppw_spread self, total; /* the total adds the entries below it */
    double calls, samples;         /* summed over the runs */
    struct ppw_source source;
    bool present, throttled, estimated;
};

typedef struct ppw_side {
    const struct ppw_repeats *repeats;
    struct ppw_presence *presences; /* by entry */
    double tested_ns;               /* the sum of all the means that get a verdict */
    bool finished;
} ppw_side;

/* NULL if the job is cancelled. Totals are kept for a lineup of paths. */
ppw_side *ppw_side_new(const struct ppw_view_job *job, const ppw_lineup *lineup,
                       const struct ppw_repeats *repeats, GError **error);
void ppw_side_free(ppw_side *side);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_side, ppw_side_free)

/* The same for both sides at once, which the caller frees also on failure. */
bool ppw_sides_new(const struct ppw_view_job *job, const ppw_lineup *lineup,
                   const struct ppw_repeats *const repeats[PPW_SIDES], ppw_side **base,
                   ppw_side **changed, GError **error);

struct ppw_change {
    const struct ppw_presence *sides[PPW_SIDES];
    double change_ns; /* of self time */
    enum ppw_verdict verdict, total_verdict;
    /* The part of the change that the count of calls explains, at the base's time for each. NAN
     * where a count is unknown or a lower bound. */
    double by_calls_ns;
    const char *cause; /* such as "more calls", for a change with a verdict; or NULL */
};

/* `share` is as for ppw_judge_change(), and is divided among the entries. */
struct ppw_change ppw_change_of(const ppw_side *base, const ppw_side *changed, uint32_t entry,
                                double share);
/* The verdict on the run time. */
enum ppw_verdict ppw_judge_runs(const struct ppw_repeats *base, const struct ppw_repeats *changed,
                                double share);
