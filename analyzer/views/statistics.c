/* Medians, and Welch's t-test with the rules that turn it into verdicts. */
#include "analyzer/views/statistics.h"

#include "format/wire/compare.h"

#include <math.h>
#include <stdlib.h>

/* Of calling equal things slower, and the same of calling them faster. */
#define CHANGE_RISK 0.005 /* in one test */
#define TABLE_RISK 0.025  /* in any test of a table */
#define BOUND_RISK 0.1    /* of being on the other side of a limit than is claimed */
#define MEANINGLESS_T 1   /* below it, the chance is above all these risks at any freedom */
#define SMALLEST_CHANGE 0.02
#define SAME_WITHIN 0.05

/* One run cannot show its own noise, so assume a busy machine's. */
#define ASSUMED_NOISE 0.15
#define ASSUMED_NOISE_NS 1e6

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return PPW_COMPARE(a, b);
}

double ppw_median(double *values, unsigned count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void ppw_spread_add(struct ppw_spread *spread, double ns, double sampling_variance)
{
    double step = ns - spread->mean_ns; /* Welford's method */

    spread->least_ns = spread->count ? MIN(spread->least_ns, ns) : ns;
    spread->greatest_ns = MAX(spread->greatest_ns, ns);
    spread->mean_ns += step / ++spread->count;
    spread->squares += step * (ns - spread->mean_ns);
    spread->sampling_variance += sampling_variance;
}

double ppw_spread_deviation(const struct ppw_spread *spread)
{
    return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1)) : 0;
}

const char *ppw_verdict_name(enum ppw_verdict verdict)
{
    static const char *const names[] = { "unclear", "same", "faster", "slower", "new", "gone" };

    return names[verdict];
}

static double variance_of_mean(const struct ppw_spread *spread)
{
    double variance = spread->count > 1
                          ? spread->squares / (spread->count - 1)
                          : pow(fmax(ASSUMED_NOISE * spread->mean_ns, ASSUMED_NOISE_NS), 2);

    /* A few samples often come out equal by chance, which is no proof of a steady time. */
    return fmax(variance, spread->sampling_variance / spread->count) / spread->count;
}

static double freedom_of(const struct ppw_spread *spread)
{
    return spread->count > 1 ? spread->count - 1 : PPW_MOST_FREEDOM;
}

/* The chance that Student's t exceeds `t`, by the finite series for whole degrees of freedom. */
static double upper_tail(double t, unsigned freedom)
{
    double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
    bool odd = freedom % 2;
    double term = odd ? cosine : 1, sum = 0;

    for (unsigned k = odd ? 3 : 2; k <= freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * (k - 1) / k;
    }
    return (1 - (odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum)) / 2;
}

double ppw_student_bound(double chance, unsigned freedom)
{
    double low = 0, high = M_PI_2; /* the angle whose tangent is the bound */

    for (int step = 0; step < 40; step++)
        *(upper_tail(tan((low + high) / 2), freedom) > chance ? &low : &high) = (low + high) / 2;
    return tan(low);
}

/* The one-sided p-value for "changed takes longer than base times factor". One minus it is that
 * for "takes less". One that could decide nothing is given as a half. */
static double p_above(const struct ppw_spread *base, const struct ppw_spread *changed,
                      double factor)
{
    double a = variance_of_mean(base) * factor * factor, b = variance_of_mean(changed);
    double excess_ns = changed->mean_ns - base->mean_ns * factor;

    if (a + b == 0)
        return excess_ns > 0 ? 0 : 1;

    double t = excess_ns / sqrt(a + b);

    if (fabs(t) < MEANINGLESS_T) /* as for most rows of a large table */
        return 0.5;

    double freedom = (a + b) * (a + b) / (a * a / freedom_of(base) + b * b / freedom_of(changed));

    /* Rounding down errs towards "unclear"; the nudge keeps an exact whole number whole. */
    return upper_tail(t, (unsigned)CLAMP(freedom + 1e-9, 1, PPW_MOST_FREEDOM));
}

enum ppw_verdict ppw_judge_change(const struct ppw_spread *base, const struct ppw_spread *changed,
                                  double share)
{
    double change_ns = changed->mean_ns - base->mean_ns;
    double risk = fmin(CHANGE_RISK, TABLE_RISK * share);

    if (change_ns > SMALLEST_CHANGE * base->mean_ns && p_above(base, changed, 1) < risk)
        return PPW_VERDICT_SLOWER;
    if (-change_ns > SMALLEST_CHANGE * base->mean_ns && 1 - p_above(base, changed, 1) < risk)
        return PPW_VERDICT_FASTER;
    if (change_ns == 0 && base->squares + changed->squares == 0 && base->sampling_variance == 0)
        return PPW_VERDICT_SAME;
    if (p_above(base, changed, 1 - SAME_WITHIN) < BOUND_RISK &&
        1 - p_above(base, changed, 1 + SAME_WITHIN) < BOUND_RISK)
        return PPW_VERDICT_SAME;
    return PPW_VERDICT_UNCLEAR;
}

enum ppw_gate ppw_judge_gate(const struct ppw_spread *base, const struct ppw_spread *changed,
                             double allowed, unsigned tests)
{
    double p = p_above(base, changed, 1 + allowed);

    if (p < BOUND_RISK && p_above(base, changed, 1) < CHANGE_RISK / tests)
        return PPW_GATE_FAILED;
    return 1 - p < BOUND_RISK ? PPW_GATE_PASSED : PPW_GATE_UNCLEAR;
}
