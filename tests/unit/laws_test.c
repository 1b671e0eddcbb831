/* Whether fitting finds known laws, and how often its interval holds, on seeded noise. */
#include "analyzer/views/laws.h"
#include "analyzer/views/statistics.h"
#include "tests/unit/noise.h"

#define TRIALS 200
#define MOST_SIZES 8
#define MOST_RUNS 5

static const struct known {
    const char *text;
    struct ppw_law law;
} known[] = {
    { "50.0 ms", { { 50e6, 0, 0 }, 0, 1, 0 } },
    { "800 ms / p", { { 0, 800e6, 0 }, 0, 1, 0 } },
    { "40.0 ms + 800 ms / p", { { 40e6, 800e6, 0 }, 0, 1, 0 } },
    { "40.0 ms - 30.0 ms / p", { { 40e6, -30e6, 0 }, 0, 1, 0 } },
    { "2.00 ms * p^2", { { 0, 0, 2e6 }, 2, 1, 0 } },
    { "30.0 ms + 1.00 ms * p", { { 30e6, 0, 1e6 }, 1, 1, 0 } },
    { "10.0 ms + 5.00 ms * log2(p)", { { 10e6, 0, 5e6 }, 0, 1, 1 } },
    { "10.0 ms + 2.00 ms * log2(p) * p", { { 10e6, 0, 2e6 }, 1, 1, 1 } },
    { "10.0 ms + 9.00 ms * p^(1/2)", { { 10e6, 0, 9e6 }, 1, 2, 0 } },
    { "300 ms / p^(2/3)", { { 0, 0, 300e6 }, -2, 3, 0 } },
    { "800 ms / p + 1.00 ms * p", { { 0, 800e6, 1e6 }, 1, 1, 0 } },
    { "40.0 ms + 800 ms / p + 200 us * p^2", { { 40e6, 800e6, 200e3 }, 2, 1, 0 } },
};

static double value_of(const struct ppw_law *law, double p)
{
    return law->parts[0] + law->parts[1] / p +
           law->parts[2] * pow(p, (double)law->numerator / law->denominator) *
               pow(log2(p), law->logs);
}

static struct ppw_observation observe(GRand *random, double ns, unsigned runs, double noise)
{
    struct ppw_spread spread = { 0 };
    double times[MOST_RUNS];

    for (unsigned i = 0; i < runs; i++) {
        times[i] = ns * (1 + noise * draw_normal(random));
        ppw_spread_add(&spread, times[i], 0);
    }
    return (struct ppw_observation){ ppw_median(times, runs), ppw_spread_deviation(&spread), runs };
}

/* Sizes double from 1, and the prediction is for four times the largest. */
static ppw_law_space *doubling(unsigned measured, double *sizes)
{
    for (unsigned i = 0; i < measured; i++)
        sizes[i] = 1 << i;
    sizes[measured] = 4 * sizes[measured - 1];
    return ppw_law_space_new(sizes, measured, measured + 1);
}

static void test_exact_times_give_their_law(void)
{
    double sizes[MOST_SIZES];
    g_autoptr(ppw_law_space) space = doubling(6, sizes);

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        struct ppw_observation seen[MOST_SIZES];
        double truth = value_of(&known[i].law, sizes[6]);
        struct ppw_prediction prediction;
        struct ppw_fit fit;

        for (unsigned size = 0; size < 6; size++)
            seen[size] =
                (struct ppw_observation){ round(value_of(&known[i].law, sizes[size])), 0, 1 };
        g_assert_true(ppw_fit_law(space, seen, &fit, 6, &prediction));
        ppw_format_law(text, &fit.law);
        g_assert_cmpstr(text->str, ==, known[i].text);
        g_assert_cmpfloat_with_epsilon(prediction.low_ns / truth, 1, 1e-3);
        g_assert_cmpfloat_with_epsilon(prediction.high_ns / truth, 1, 1e-3);
    }
}

struct record {
    double coverage, least_coverage; /* over all laws, and of the worst */
    double error, width;             /* medians, relative to the truth */
};

static struct record try_all(unsigned measured, unsigned runs, double noise)
{
    enum {
        ALL = G_N_ELEMENTS(known) * TRIALS
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(measured);
    double sizes[MOST_SIZES], errors[ALL], widths[ALL];
    g_autoptr(ppw_law_space) space = doubling(measured, sizes);
    struct record record = { .least_coverage = 1 };

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        double truth = value_of(&known[i].law, sizes[measured]), held = 0;

        for (size_t trial = i * TRIALS; trial < (i + 1) * TRIALS; trial++) {
            struct ppw_observation seen[MOST_SIZES];
            struct ppw_prediction prediction;
            struct ppw_fit fit;

            for (unsigned size = 0; size <= measured; size++)
                seen[size] = observe(random, value_of(&known[i].law, sizes[size]), runs, noise);
            g_assert_true(ppw_fit_law(space, seen, &fit, measured, &prediction));
            held += prediction.low_ns <= seen[measured].median_ns &&
                    seen[measured].median_ns <= prediction.high_ns;
            errors[trial] = fabs(prediction.ns / truth - 1);
            widths[trial] = (prediction.high_ns - prediction.low_ns) / truth;
        }
        record.coverage += held / ALL;
        record.least_coverage = fmin(record.least_coverage, held / TRIALS);
    }
    record.error = ppw_median(errors, ALL);
    record.width = ppw_median(widths, ALL);
    g_test_message("%u sizes, %u runs, noise %g: covers %.1f%% (worst law %.1f%%), median error "
                   "%.1f%%, median width %.0f%%",
                   measured, runs, noise, record.coverage * 100, record.least_coverage * 100,
                   record.error * 100, record.width * 100);
    return record;
}

static void test_the_interval_holds_and_is_of_use(void)
{
    static const struct {
        unsigned sizes, runs;
        double noise, widest;
    } cases[] = { { 6, 5, 0.02, 0.2 }, { 6, 1, 0.02, 0.7 }, { 6, 5, 0.1, 1.3 }, { 5, 3, 0.05, 1.5 },
                  { 7, 3, 0.05, 0.5 }, { 4, 5, 0.02, 0.8 }, { 4, 1, 0.02, 20 } };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct record record = try_all(cases[i].sizes, cases[i].runs, cases[i].noise);

        g_assert_cmpfloat(record.coverage, >, 0.95);
        g_assert_cmpfloat(record.least_coverage, >, 0.85);
        g_assert_cmpfloat(record.error, <, 1.5 * cases[i].noise);
        g_assert_cmpfloat(record.width, <, cases[i].widest);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/laws/exact", test_exact_times_give_their_law);
    g_test_add_func("/laws/interval", test_the_interval_holds_and_is_of_use);
    return g_test_run();
}
