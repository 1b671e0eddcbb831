/* Judges noisy times: medians, verdicts on a change, and the gate. docs/analysis.md has the rules.
 */
#pragma once

#include <glib.h>

/* Sorts an array of doubles and returns its median, or NAN if it is empty. */
double ppw_sort_for_median(GArray *values);

/* The times of one thing over repeated runs. Start from zeros. */
struct ppw_spread {
    unsigned count;
    double mean_ns, squares;
    double sampling_variance; /* summed over the runs: what counting samples alone would cause */
};

/* `samples` is the number that gave the time, or 0 if the clock did. */
void ppw_spread_add(struct ppw_spread *spread, double ns, double samples);

enum ppw_verdict {
    PPW_VERDICT_UNCLEAR,
    PPW_VERDICT_SAME,
    PPW_VERDICT_FASTER,
    PPW_VERDICT_SLOWER,
    PPW_VERDICT_NEW,
    PPW_VERDICT_GONE,
};

const char *ppw_verdict_name(enum ppw_verdict verdict);
enum ppw_verdict ppw_judge_change(const struct ppw_spread *base, const struct ppw_spread *changed);

/* In order of precedence: the greatest outcome over all sizes stands. */
enum ppw_gate {
    PPW_GATE_PASSED,
    PPW_GATE_UNCLEAR,
    PPW_GATE_FAILED
};

/* Whether `changed` is slower by more than the ratio `allowed`. The risk of a false alarm is
 * shared among the `tests` that one gate makes. */
enum ppw_gate ppw_judge_gate(const struct ppw_spread *base, const struct ppw_spread *changed,
                             double allowed, unsigned tests);
