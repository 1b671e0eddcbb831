/* Fits every candidate law by least squares on relative errors. Cross-validation picks one, and
 * the interval covers all that the data do not rule out. */
#include "analyzer/views/laws.h"

#include "analyzer/views/statistics.h"
#include "viz/cell_text.h"

#include <math.h>

#define TAIL 0.025
#define SMALL_TIME 0.02      /* of that at the largest size; errors below it count as absolute */
#define LEAST_VARIANCE 1e-12 /* relative: what rounding leaves of exact data */
#define COST_OF_A_PART 2.5   /* times the squared error, in cross-validation */
#define DOUBT_OF_A_PART 2.5  /* variances that it must explain to widen the interval in full */
#define MEDIAN_VARIANCE 1.4  /* over that of a mean, for a few normal values */
#define MISFIT 3             /* a variance this far above the repeats' is not their noise */

enum {
    CONSTANT = 1 << 0,
    INVERSE = 1 << 1,
    TERM = 1 << 2
};

/* Extra-P's exponents, each with its highest power of the logarithm; then decreasing ones. */
static const struct exponent {
    int numerator, denominator, most_logs;
} exponents[] = {
    { 0, 1, 2 },  { 1, 4, 2 },  { 1, 3, 2 },  { 1, 2, 2 },  { 2, 3, 2 },  { 3, 4, 2 },
    { 1, 1, 2 },  { 3, 2, 2 },  { 2, 1, 2 },  { 5, 2, 2 },  { 5, 4, 1 },  { 4, 3, 1 },
    { 3, 1, 1 },  { 4, 5, 0 },  { 5, 3, 0 },  { 7, 4, 0 },  { 9, 4, 0 },  { 7, 3, 0 },
    { 8, 3, 0 },  { 11, 4, 0 }, { -1, 4, 0 }, { -1, 3, 0 }, { -1, 2, 1 }, { -2, 3, 1 },
    { -3, 4, 0 }, { -1, 1, 2 }, { -3, 2, 0 }, { -2, 1, 1 },
};

struct form {
    unsigned parts, part_count;
    int numerator, denominator, logs;
    double complexity; /* its parts, and a fraction of one for an unusual term */
    double cost;       /* what that multiplies its squared error by */
    double *basis;     /* PPW_LAW_PARTS values for each size; 0 for a part that it lacks */
};

struct ppw_law_space {
    unsigned measured, count, form_count;
    struct form forms[PPW_MAX_LAWS];
    double bounds[PPW_MOST_FREEDOM + 1]; /* of Student's t */
};

static void add_form(ppw_law_space *space, const double *sizes, unsigned parts,
                     struct exponent exponent, int logs)
{
    struct form form = { .parts = parts,
                         .part_count = __builtin_popcount(parts),
                         .numerator = exponent.numerator,
                         .denominator = exponent.denominator,
                         .logs = logs };

    form.complexity = form.part_count + 0.3 * MIN(exponent.denominator - 1, 2) +
                      0.4 * (logs - (exponent.numerator == 0 && logs > 0));
    form.complexity += fmax((double)exponent.numerator / exponent.denominator - 2, 0);
    /* To be chosen, it must have a size to spare when one is left out. */
    form.cost =
        form.part_count + 2 > space->measured ? INFINITY : pow(COST_OF_A_PART, form.complexity);
    form.basis = g_new(double, (size_t)space->count *PPW_LAW_PARTS);
    for (size_t i = 0; i < space->count; i++) {
        double term = pow(sizes[i], (double)exponent.numerator / exponent.denominator) *
                      pow(log2(sizes[i]), logs);

        form.basis[i * PPW_LAW_PARTS] = parts & CONSTANT ? 1 : 0;
        form.basis[i * PPW_LAW_PARTS + 1] = parts & INVERSE ? 1 / sizes[i] : 0;
        form.basis[i * PPW_LAW_PARTS + 2] = parts & TERM ? term : 0;
    }
    g_assert(space->form_count < PPW_MAX_LAWS);
    space->forms[space->form_count++] = form;
}

ppw_law_space *ppw_law_space_new(const double *sizes, unsigned measured, unsigned count)
{
    ppw_law_space *space = g_new0(ppw_law_space, 1);

    space->measured = measured;
    space->count = count;
    for (unsigned parts = CONSTANT; parts < TERM; parts++)
        add_form(space, sizes, parts, exponents[0], 0);
    for (const struct exponent *at = exponents; at < exponents + G_N_ELEMENTS(exponents); at++)
        /* Without a logarithm, these two are the other parts. */
        for (int logs = at->numerator == 0 || at->numerator == -at->denominator;
             logs <= at->most_logs; logs++)
            for (unsigned parts = 0; parts < (at->numerator < 0 ? INVERSE : TERM); parts++)
                add_form(space, sizes, parts | TERM, *at, logs);
    for (unsigned freedom = 1; freedom <= PPW_MOST_FREEDOM; freedom++)
        space->bounds[freedom] = ppw_student_bound(TAIL, freedom);
    return space;
}

void ppw_law_space_free(ppw_law_space *space)
{
    for (unsigned i = 0; i < space->form_count; i++)
        g_free(space->forms[i].basis);
    g_free(space);
}

/* A size's time, and how much it counts. Variances are those of one run, relative to its time. */
struct point {
    double ns, inverse_scale, weight;
};

struct data {
    struct point *points;
    double variance; /* pooled over the repeats */
    unsigned freedom;
    double median_factor; /* a median's variance over a run's, on average */
    double least_scale_ns;
};

struct candidate {
    const struct form *form;
    double parts[PPW_LAW_PARTS];
    double covariance[6]; /* 00, 11, 22, 01, 02, 12, for a variance of 1 */
    double squares, left_out_squares;
};

static double value_at(const double *parts, const double *basis)
{
    return parts[0] * basis[0] + parts[1] * basis[1] + parts[2] * basis[2];
}

static double variance_at(const double *m, const double *b)
{
    return m[0] * b[0] * b[0] + m[1] * b[1] * b[1] + m[2] * b[2] * b[2] +
           2 * (m[3] * b[0] * b[1] + m[4] * b[0] * b[2] + m[5] * b[1] * b[2]);
}

/* Both are symmetric, in the order of a covariance. */
static bool invert(const double *m, double *inverse)
{
    double cofactors[6] = {
        m[1] * m[2] - m[5] * m[5], m[0] * m[2] - m[4] * m[4], m[0] * m[1] - m[3] * m[3],
        m[4] * m[5] - m[3] * m[2], m[3] * m[5] - m[4] * m[1], m[3] * m[4] - m[5] * m[0],
    };
    double determinant = m[0] * cofactors[0] + m[3] * cofactors[3] + m[4] * cofactors[4];

    if (!(determinant > 1e-13 * m[0] * m[1] * m[2]))
        return false;
    for (int i = 0; i < 6; i++)
        inverse[i] = cofactors[i] * (1 / determinant);
    return true;
}

/* Time cannot fall below 0 as the size grows, so the part that wins in the end is positive. */
static bool stays_positive(const struct candidate *candidate)
{
    const struct form *form = candidate->form;

    if (form->parts & TERM && (form->numerator >= 0 || !(form->parts & CONSTANT)))
        return candidate->parts[2] > 0;
    return candidate->parts[form->parts & CONSTANT ? 0 : 1] > 0;
}

static bool solve(const struct data *data, unsigned count, struct candidate *candidate)
{
    const struct form *form = candidate->form;
    double m[6] = { !(form->parts & CONSTANT), !(form->parts & INVERSE), !(form->parts & TERM) };
    double *c = candidate->covariance, sums[PPW_LAW_PARTS] = { 0 };
    const double *b = form->basis;

    for (const struct point *at = data->points; at < data->points + count;
         at++, b += PPW_LAW_PARTS) {
        for (int i = 0; i < PPW_LAW_PARTS; i++) {
            m[i] += at->weight * b[i] * b[i];
            sums[i] += at->weight * b[i] * at->ns;
        }
        m[3] += at->weight * b[0] * b[1];
        m[4] += at->weight * b[0] * b[2];
        m[5] += at->weight * b[1] * b[2];
    }
    if (!invert(m, c))
        return false;
    candidate->parts[0] = c[0] * sums[0] + c[3] * sums[1] + c[4] * sums[2];
    candidate->parts[1] = c[3] * sums[0] + c[1] * sums[1] + c[5] * sums[2];
    candidate->parts[2] = c[4] * sums[0] + c[5] * sums[1] + c[2] * sums[2];
    if (!stays_positive(candidate))
        return false;
    b = form->basis;
    for (const struct point *at = data->points; at < data->points + count;
         at++, b += PPW_LAW_PARTS) {
        double miss_ns = at->ns - value_at(candidate->parts, b);
        /* A point's leverage gives its error in a fit without it, with no second fit. */
        double left_out = miss_ns * at->inverse_scale / (1 - at->weight * variance_at(c, b));

        candidate->squares += at->weight * miss_ns * miss_ns;
        candidate->left_out_squares += left_out * left_out;
    }
    return isfinite(candidate->left_out_squares);
}

static bool weigh(struct data *data, const struct ppw_observation *observations, unsigned count)
{
    double last_ns = observations[count - 1].median_ns, most_ns = 0;

    for (unsigned i = 0; i < count; i++)
        most_ns = fmax(most_ns, observations[i].median_ns);
    data->least_scale_ns = SMALL_TIME * (last_ns > 0 ? last_ns : most_ns);
    for (unsigned i = 0; most_ns > 0 && i < count; i++) {
        const struct ppw_observation *seen = &observations[i];
        double factor = (seen->runs > 2 ? MEDIAN_VARIANCE : 1) / seen->runs;
        double inverse = 1 / fmax(seen->median_ns, data->least_scale_ns);

        data->points[i] = (struct point){ seen->median_ns, inverse, inverse * inverse / factor };
        data->median_factor += factor / count;
        if (seen->median_ns < data->least_scale_ns)
            continue;
        data->variance += (seen->runs - 1) * pow(seen->deviation_ns * inverse, 2);
        data->freedom += seen->runs - 1;
    }
    data->variance /= MAX(data->freedom, 1);
    return most_ns > 0;
}

/* The noise that explains both the repeats and what the law misses. */
static double estimate_variance(const struct data *data, const struct candidate *best,
                                unsigned count, unsigned *freedom)
{
    /* Choosing a term from many uses up a point as well. */
    unsigned spare = count - best->form->part_count - !!(best->form->parts & TERM);
    double misfit = best->squares / spare;

    *freedom = misfit > MISFIT * data->variance ? spare : spare + data->freedom;
    return fmax((best->squares + data->variance * (*freedom - spare)) / *freedom, LEAST_VARIANCE);
}

static void widen(struct ppw_prediction *prediction, const struct data *data,
                  const struct candidate *candidate, size_t size, double allowance)
{
    const double *basis = candidate->form->basis + size * PPW_LAW_PARTS;
    double ns = value_at(candidate->parts, basis), scale_ns = fmax(ns, data->least_scale_ns);
    double reach_ns = sqrt(allowance * (fmax(variance_at(candidate->covariance, basis), 0) +
                                        data->median_factor * scale_ns * scale_ns));

    prediction->low_ns = fmax(fmin(prediction->low_ns, ns - reach_ns), 0);
    prediction->high_ns = fmax(prediction->high_ns, ns + reach_ns);
}

/* A profile likelihood over all candidates: each adds what its distance from the best allows. */
static void predict(const ppw_law_space *space, const struct data *data,
                    const struct candidate *candidates, unsigned count,
                    const struct candidate *best, unsigned first,
                    struct ppw_prediction *predictions)
{
    unsigned freedom;
    double variance = estimate_variance(data, best, space->measured, &freedom);
    double allowance = pow(space->bounds[MIN(freedom, PPW_MOST_FREEDOM)], 2) * variance;
    double doubt = DOUBT_OF_A_PART * variance;

    for (size_t size = first; size < space->count; size++) {
        double ns = fmax(value_at(best->parts, best->form->basis + size * PPW_LAW_PARTS), 0);

        predictions[size - first] = (struct ppw_prediction){ ns, ns, ns };
    }
    for (const struct candidate *at = candidates; at < candidates + count; at++) {
        double distance =
            at->squares - best->squares + doubt * (at->form->complexity - best->form->complexity);

        for (size_t size = first; distance < allowance && size < space->count; size++)
            widen(&predictions[size - first], data, at, size, allowance - fmax(distance, 0));
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
bool ppw_fit_law(const ppw_law_space *space, const struct ppw_observation *observations,
                 struct ppw_fit *fit, unsigned first, struct ppw_prediction *predictions)
{
    g_autofree struct point *points = g_new0(struct point, space->measured);
    struct data data = { .points = points };
    struct candidate candidates[PPW_MAX_LAWS], *best = NULL;
    double best_score = INFINITY;
    unsigned count = 0;

    if (!weigh(&data, observations, space->measured))
        return false;
    for (const struct form *form = space->forms; form < space->forms + space->form_count; form++) {
        struct candidate *candidate = &candidates[count];

        *candidate = (struct candidate){ .form = form };
        if (!solve(&data, space->measured, candidate))
            continue;
        count++;

        /* An error below the repeats' noise is luck, and must not buy a law more parts. */
        double score = form->cost * (candidate->left_out_squares / space->measured +
                                     data.variance * data.median_factor + LEAST_VARIANCE);

        if (score < best_score) {
            best_score = score;
            best = candidate;
        }
    }
    if (!best)
        return false;
    *fit = (struct ppw_fit){
        .law = { { best->parts[0], best->parts[1], best->parts[2] },
                 best->form->numerator,
                 best->form->denominator,
                 best->form->logs },
        .error = sqrt(best->left_out_squares / space->measured),
    };
    predict(space, &data, candidates, count, best, first, predictions);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void format_term(GString *out, const struct ppw_law *law)
{
    int numerator = abs(law->numerator);

    if (law->logs)
        g_string_append_printf(out, law->logs > 1 ? " * log2(p)^%d" : " * log2(p)", law->logs);
    if (numerator)
        g_string_append(out, law->numerator > 0 ? " * p" : " / p");
    if (law->denominator > 1)
        g_string_append_printf(out, "^(%d/%d)", numerator, law->denominator);
    else if (numerator > 1)
        g_string_append_printf(out, "^%d", numerator);
}

void ppw_format_law(GString *out, const struct ppw_law *law)
{
    size_t start = out->len;

    for (int part = 0; part < PPW_LAW_PARTS; part++) {
        double ns = fabs(law->parts[part]);
        bool negative = law->parts[part] < 0;
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        if (ns == 0)
            continue;
        if (out->len > start)
            g_string_append(out, negative ? " - " : " + ");
        else if (negative)
            g_string_append_c(out, '-');
        if (ns >= 100 && ns < (double)INT64_MAX)
            ppw_format_duration(out, llround(ns));
        else
            g_string_append_printf(out, "%s ns",
                                   g_ascii_formatd(number, sizeof number, "%.3g", ns));
        if (1 << part == INVERSE)
            g_string_append(out, " / p");
        if (1 << part == TERM)
            format_term(out, law);
    }
}
