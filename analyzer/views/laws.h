/* Fits a law of time over size, and predicts from it. docs/scaling.md has the method. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PPW_LEAST_SIZES 4 /* for any law */
#define PPW_LAW_PARTS 3
#define PPW_MAX_LAWS 208

/* parts[0] + parts[1] / p + parts[2] * p^(numerator / denominator) * log2(p)^logs, in ns */
struct ppw_law {
    double parts[PPW_LAW_PARTS];
    int numerator, denominator, logs;
};

/* The repeats of one size. */
struct ppw_observation {
    double median_ns, deviation_ns;
    unsigned runs;
};

/* What is the same for every function. Any number of threads may share it. */
typedef struct ppw_law_space ppw_law_space;

/* The first `measured` sizes have observations. They ascend from 1 or more, and there are at least
 * PPW_LEAST_SIZES. The others are for predictions. */
ppw_law_space *ppw_law_space_new(const double *sizes, unsigned measured, unsigned count);
void ppw_law_space_free(ppw_law_space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_law_space, ppw_law_space_free)

struct ppw_prediction {
    double ns, low_ns, high_ns; /* the law's value, and a 95% interval for a measured median */
};

struct ppw_fit {
    struct ppw_law law;
    double
        error; /* relative, in predicting each size from the others: the root of the mean square */
};

/* Fills `predictions` for the space's sizes from `first` on. False if no time is above 0. */
bool ppw_fit_law(const ppw_law_space *space, const struct ppw_observation *observations,
                 struct ppw_fit *fit, unsigned first, struct ppw_prediction *predictions);

/* Appends "12.0 ms + 800 ms / p + 50.0 us * p^2". */
void ppw_format_law(GString *out, const struct ppw_law *law);
