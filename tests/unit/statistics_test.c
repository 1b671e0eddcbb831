/* How often verdicts and the gate are right, on seeded noise. */
#include "analyzer/views/statistics.h"
#include "tests/unit/noise.h"

#define TRIALS 20000

static struct ppw_spread noisy_runs(GRand *random, unsigned count, double seconds, double noise)
{
    struct ppw_spread spread = { 0 };

    while (spread.count < count)
        ppw_spread_add(&spread, seconds * 1e9 * (1 + noise * draw_normal(random)), 0);
    return spread;
}

static double share_of(enum ppw_gate outcome, unsigned count, double slowdown, double noise,
                       double allowed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    unsigned hits = 0;

    for (int i = 0; i < TRIALS; i++) {
        struct ppw_spread base = noisy_runs(random, count, 1, noise);
        struct ppw_spread changed = noisy_runs(random, count, 1 + slowdown, noise);

        hits += ppw_judge_gate(&base, &changed, allowed, 1) == outcome;
    }
    g_test_message("outcome %d in %.2f%%: %u runs, slowdown %g, noise %g, allowed %g", outcome,
                   100.0 * hits / TRIALS, count, slowdown, noise, allowed);
    return (double)hits / TRIALS;
}

static void test_equal_revisions_rarely_fail(void)
{
    static const unsigned counts[] = { 1, 2, 3, 5, 20 };

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_assert_cmpfloat(share_of(PPW_GATE_FAILED, counts[i], 0, 0.02, 0), <, 0.01);
        g_assert_cmpfloat(share_of(PPW_GATE_FAILED, counts[i], 0, 0.15, 0), <, 0.01);
    }
    g_assert_cmpfloat(share_of(PPW_GATE_PASSED, 5, 0, 0.02, 0.05), >, 0.97);
}

static void test_five_repeats_catch_a_tenth(void)
{
    g_assert_cmpfloat(share_of(PPW_GATE_FAILED, 5, 0.1, 0.02, 0.05), >, 0.97);
    g_assert_cmpfloat(share_of(PPW_GATE_PASSED, 5, 0.1, 0.02, 0.05), ==, 0);
}

/* Student's t exceeds 9.925 with a chance of 0.5% at 2 degrees of freedom, and 5.841 at 3. */
static void test_verdict_turns_at_the_tabled_value(void)
{
    static const double critical[] = { [2] = 9.925, [3] = 5.841 };

    for (unsigned freedom = 2; freedom <= 3; freedom++) {
        struct ppw_spread steady = { .count = 5, .mean_ns = 10 };
        /* Its mean has a standard error of 1. */
        struct ppw_spread changed = { .count = freedom + 1, .squares = freedom * (freedom + 1) };

        changed.mean_ns = 10 + critical[freedom] + 0.01;
        g_assert_cmpint(ppw_judge_change(&steady, &changed, 1), ==, PPW_VERDICT_SLOWER);
        g_assert_cmpint(ppw_judge_change(&changed, &steady, 1), ==, PPW_VERDICT_FASTER);
        changed.mean_ns -= 0.02;
        g_assert_cmpint(ppw_judge_change(&steady, &changed, 1), ==, PPW_VERDICT_UNCLEAR);
    }
}

#define TABLES 1000
#define FUNCTIONS 200

/* Times fall off as in a real profile, and only the first function may change. Returns the share of
 * tables in which any other gets a verdict of change; `caught` is that in which the first does. */
static double share_misjudged(unsigned count, double slowdown, double *caught)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    unsigned wrong = 0, right = 0;

    for (int table = 0; table < TABLES; table++) {
        struct ppw_spread base[FUNCTIONS], changed[FUNCTIONS];
        double all_ns = 0;
        bool any = false;

        for (int i = 0; i < FUNCTIONS; i++) {
            base[i] = noisy_runs(random, count, 1.0 / (i + 1), 0.05);
            changed[i] = noisy_runs(random, count, (1 + (i ? 0 : slowdown)) / (i + 1), 0.05);
            all_ns += base[i].mean_ns + changed[i].mean_ns;
        }
        for (int i = 0; i < FUNCTIONS; i++) {
            enum ppw_verdict verdict = ppw_judge_change(
                &base[i], &changed[i], (base[i].mean_ns + changed[i].mean_ns) / all_ns);

            right += i == 0 && verdict == PPW_VERDICT_SLOWER;
            any |= i > 0 && (verdict == PPW_VERDICT_SLOWER || verdict == PPW_VERDICT_FASTER);
        }
        wrong += any;
    }
    *caught = (double)right / TABLES;
    g_test_message("%u runs: %u of %d tables have a false verdict, %u catch the change", count,
                   wrong, TABLES, right);
    return (double)wrong / TABLES;
}

static void test_many_functions_share_one_risk(void)
{
    double caught;

    g_assert_cmpfloat(share_misjudged(2, 0.3, &caught), <, 0.05);
    g_assert_cmpfloat(share_misjudged(3, 0.3, &caught), <, 0.05);
    g_assert_cmpfloat(share_misjudged(5, 0.3, &caught), <, 0.05);
    g_assert_cmpfloat(caught, >, 0.98);
}

static void test_bounds_are_the_tabled_ones(void)
{
    g_assert_cmpfloat_with_epsilon(ppw_student_bound(0.025, 1), 12.706, 0.001);
    g_assert_cmpfloat_with_epsilon(ppw_student_bound(0.025, 10), 2.228, 0.001);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/gate/equal-revisions", test_equal_revisions_rarely_fail);
    g_test_add_func("/gate/slowdown", test_five_repeats_catch_a_tenth);
    g_test_add_func("/verdict/critical-value", test_verdict_turns_at_the_tabled_value);
    g_test_add_func("/verdict/many-functions", test_many_functions_share_one_risk);
    g_test_add_func("/student/bounds", test_bounds_are_the_tabled_ones);
    return g_test_run();
}
