/* Judges noisy times: medians, verdicts on a change, and the gate. docs/scaling.md has the rules.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sorts the values, of which there is at least one. */
double ppw_median(double *values, unsigned count);

#define PPW_MOST_FREEDOM 100
/* The value that Student's t exceeds with that chance, which is below a half. */
double ppw_student_bound(double chance, unsigned freedom);

/* The times of one thing over repeated runs. Start from zeros. */
struct ppw_spread {
    unsigned count;
    double mean_ns, squares, least_ns, greatest_ns;
    double sampling_variance; /* summed over the runs: what counting samples alone would cause */
};

/* `sampling_variance` is 0 for a time that the clock alone gave. */
void ppw_spread_add(struct ppw_spread *spread, double ns, double sampling_variance);
/* The standard deviation; 0 without repeats. */
double ppw_spread_deviation(const struct ppw_spread *spread);

enum ppw_verdict {
    PPW_VERDICT_UNCLEAR,
    PPW_VERDICT_SAME,
    PPW_VERDICT_FASTER,
    PPW_VERDICT_SLOWER,
    PPW_VERDICT_NEW,
    PPW_VERDICT_GONE,
};

const char *ppw_verdict_name(enum ppw_verdict verdict);
/* A table has one risk of holding a false verdict, and this test gets `share` of it. The shares
 * must add up to 1 at most, and must not depend on which side is the slower. */
enum ppw_verdict ppw_judge_change(const struct ppw_spread *base, const struct ppw_spread *changed,
                                  double share);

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
