/* Medians, and Welch's t-test with the rules that turn it into verdicts. */
#include "analyzer/views/statistics.h"

#include <math.h>
#include <stdbool.h>

#define CHANGE_RISK                                                                           \
    0.005              /* of calling equal things slower, and the same of calling them faster \
                        */
#define BOUND_RISK 0.1 /* of being on the other side of a limit than is claimed */
#define SMALLEST_CHANGE 0.02
#define SAME_WITHIN 0.05

/* One run cannot show its own noise, so assume a busy machine's. */
#define ASSUMED_NOISE 0.15
#define ASSUMED_NOISE_NS 1e6
#define MOST_FREEDOM 100

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

double ppw_sort_for_median(GArray *values)
{
    if (values->len == 0)
        return NAN;
    g_array_sort(values, compare_doubles);
    return (g_array_index(values, double, (values->len - 1) / 2) +
            g_array_index(values, double, values->len / 2)) /
           2;
}

void ppw_spread_add(struct ppw_spread *spread, double ns, double samples)
{
    double step = ns - spread->mean_ns; /* Welford's method */

    spread->mean_ns += step / ++spread->count;
    spread->squares += step * (ns - spread->mean_ns);
    if (samples > 0)
        spread->sampling_variance += ns * ns / samples;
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
    return spread->count > 1 ? spread->count - 1 : MOST_FREEDOM;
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

/* The one-sided p-value for "changed takes longer than base times factor". One minus it is that
 * for "takes less". */
static double p_above(const struct ppw_spread *base, const struct ppw_spread *changed,
                      double factor)
{
    double a = variance_of_mean(base) * factor * factor, b = variance_of_mean(changed);
    double excess_ns = changed->mean_ns - base->mean_ns * factor;

    if (a + b == 0)
        return excess_ns > 0 ? 0 : 1;

    double freedom = (a + b) * (a + b) / (a * a / freedom_of(base) + b * b / freedom_of(changed));

    /* Rounding down errs towards "unclear"; the nudge keeps an exact whole number whole. */
    return upper_tail(excess_ns / sqrt(a + b), (unsigned)CLAMP(freedom + 1e-9, 1, MOST_FREEDOM));
}

enum ppw_verdict ppw_judge_change(const struct ppw_spread *base, const struct ppw_spread *changed)
{
    double change_ns = changed->mean_ns - base->mean_ns, p = p_above(base, changed, 1);

    if (change_ns > SMALLEST_CHANGE * base->mean_ns && p < CHANGE_RISK)
        return PPW_VERDICT_SLOWER;
    if (-change_ns > SMALLEST_CHANGE * base->mean_ns && 1 - p < CHANGE_RISK)
        return PPW_VERDICT_FASTER;
    if (change_ns == 0 && base->squares + changed->squares == 0)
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
