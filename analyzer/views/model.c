/* The model view: a law of time over size for the run and each function, and what it predicts. */
#include "analyzer/views/model.h"

#include "analyzer/views/catalog.h"
#include "analyzer/views/study.h"
#include "analyzer/views/together.h"
#include "format/wire/compare.h"

#include <math.h>

#define DEFAULT_REACH 4 /* times the largest size */
#define FAR_REACH 16
#define POOR_FIT 0.1
#define FITS_A_STEP 256

enum {
    NAME,
    REVISION,
    LAW,
    FIT_ERROR,
    MEASURED,
    NODES,
    PREDICTED,
    LOW,
    HIGH,
    PLACE,
    MEASURED_NODES,
    CONSTANT,
    INVERSE,
    COEFFICIENT,
    EXPONENT,
    LOG_EXPONENT,
    FILE_PATH,
    LINE,
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [REVISION] = { "revision", "Revision", PPW_TYPE_TEXT, false },
    [LAW] = { "law", "Time on p nodes", PPW_TYPE_TEXT, false },
    [FIT_ERROR] = { "error", "Error", PPW_TYPE_RATIO, false },
    [MEASURED] = { "measured_ns", "Largest run", PPW_TYPE_DURATION, false },
    [NODES] = { "nodes", "At nodes", PPW_TYPE_COUNT, false },
    [PREDICTED] = { "predicted_ns", "Predicted", PPW_TYPE_DURATION, false },
    [LOW] = { "low_ns", "From", PPW_TYPE_DURATION, false },
    [HIGH] = { "high_ns", "To", PPW_TYPE_DURATION, false },
    [PLACE] = { "place", "Defined at", PPW_TYPE_TEXT, true },
    [MEASURED_NODES] = { "measured_nodes", "Largest size", PPW_TYPE_COUNT, true },
    [CONSTANT] = { "constant_ns", "Constant", PPW_TYPE_NUMBER, true },
    [INVERSE] = { "inverse_ns", "Factor of 1/p", PPW_TYPE_NUMBER, true },
    [COEFFICIENT] = { "coefficient_ns", "Factor of the term", PPW_TYPE_NUMBER, true },
    [EXPONENT] = { "exponent", "Power of p", PPW_TYPE_NUMBER, true },
    [LOG_EXPONENT] = { "log_exponent", "Power of log2(p)", PPW_TYPE_COUNT, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line", PPW_TYPE_COUNT, true },
};

/* A row to be. */
struct result {
    struct ppw_modelled modelled;
    struct ppw_entry entry;
    const char *revision;
    struct ppw_fit fit;
    struct ppw_prediction prediction;
    unsigned marks;
    bool is_run, has_law;
};

struct fitting {
    const ppw_law_space *space;
    struct result *results;
    uint32_t count;
};

static bool fit_some(void *data, uint32_t step, GError **error G_GNUC_UNUSED)
{
    const struct fitting *fitting = data;

    for (uint32_t i = step * FITS_A_STEP; i < MIN((step + 1) * FITS_A_STEP, fitting->count); i++) {
        struct result *result = &fitting->results[i];

        result->has_law = ppw_fit_law(fitting->space, result->modelled.observations, &result->fit,
                                      result->modelled.model->measured, &result->prediction);
    }
    return true;
}

static void free_model(void *data)
{
    ppw_model *model = data;

    g_array_unref(model->sizes);
    g_array_unref(model->observations);
    g_free(model);
}

static void free_models(void *data)
{
    struct ppw_models *models = data;

    g_ptr_array_unref(models->models);
    g_array_unref(models->rows);
    g_free(models);
}

static ppw_model *new_model(const ppw_study *study, double target)
{
    ppw_model *model = g_new(ppw_model, 1);

    model->measured = study->sizes->len;
    model->sizes = g_array_new(false, false, sizeof(double));
    model->observations = g_array_new(false, false, sizeof(struct ppw_observation));
    for (uint32_t size = 0; size < model->measured; size++)
        g_array_append_vals(model->sizes,
                            &(double){ MAX(ppw_repeats_at(study->sizes, size)->nodes, 1) }, 1);
    g_array_append_val(model->sizes, target);
    for (uint32_t entry = 0; entry <= study->run; entry++)
        for (uint32_t size = 0; size < model->measured; size++) {
            struct ppw_observation seen = { ppw_study_loss(study, size, entry, false).time_ns,
                                            ppw_study_at(study, size, entry)->deviation_ns,
                                            ppw_repeats_at(study->sizes, size)->runs->len };

            g_array_append_val(model->observations, seen);
        }
    return model;
}

static void list_results(GArray *results, const ppw_study *study, const ppw_model *model,
                         const char *revision)
{
    for (uint32_t entry = 0; entry <= study->run; entry++) {
        const struct ppw_spent *last = &ppw_study_at(study, model->measured - 1, entry)->median;
        struct result result = {
            .modelled = { model, &g_array_index(model->observations, struct ppw_observation,
                                                (size_t)entry * model->measured) },
            .entry = *ppw_lineup_entry(study->lineup, entry),
            .revision = revision,
            .marks = ppw_time_marks(last->estimated, last->throttled),
            .is_run = entry == study->run,
        };

        if (ppw_study_reached(study, entry))
            g_array_append_val(results, result);
    }
}

static void notice_doubts(struct ppw_table *table, const struct result *run)
{
    const ppw_model *model = run->modelled.model;
    const double *sizes = (double *)model->sizes->data;

    if (run->has_law && run->fit.error > POOR_FIT)
        ppw_table_add_notice(table, "poor_fit",
                             "The best law for the run time of %s misses a size by %.0f%% on "
                             "average. The times are noisy, or follow no single law.",
                             run->revision, run->fit.error * 100);
    if (sizes[model->measured] > FAR_REACH * sizes[model->measured - 1])
        ppw_table_add_notice(table, "far_prediction",
                             "The prediction is for more than %d times the largest size.",
                             FAR_REACH);
}

static bool fit_revision(const struct ppw_view_job *job, const char *revision, GArray *sizes,
                         double target, GPtrArray *models, GArray *results, GError **error)
{
    g_autoptr(ppw_study) study = ppw_study_new(job, sizes, false, error);

    if (!study)
        return false;

    ppw_model *model = new_model(study, target);
    guint first = results->len;

    g_ptr_array_add(models, model);
    list_results(results, study, model, revision);

    g_autoptr(ppw_law_space) space =
        ppw_law_space_new((double *)model->sizes->data, model->measured, model->sizes->len);
    struct fitting fitting = { space, &g_array_index(results, struct result, first),
                               results->len - first };

    if (!ppw_take_steps(job, fitting.count / FITS_A_STEP + 1, fit_some, &fitting, error))
        return false;
    notice_doubts(job->table, &fitting.results[fitting.count - 1]);
    ppw_notice_crowding(job->table, sizes);
    return true;
}

static void add_row(struct ppw_table *table, const struct result *result)
{
    const ppw_model *model = result->modelled.model;
    const double *sizes = (double *)model->sizes->data;
    const struct ppw_law *law = &result->fit.law;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    g_autoptr(GString) text = g_string_new(NULL);

    ppw_format_law(text, law);
    ppw_table_set(table, row, NAME, ppw_text(result->entry.name));
    ppw_table_set(table, row, REVISION, ppw_text(result->revision));
    ppw_table_set(table, row, LAW, ppw_text(text->str));
    ppw_table_set(table, row, FIT_ERROR, ppw_ratio(result->fit.error));
    ppw_table_set(
        table, row, MEASURED,
        ppw_marked(ppw_rounded(result->modelled.observations[model->measured - 1].median_ns),
                   result->marks));
    ppw_table_set(table, row, MEASURED_NODES, ppw_count((int64_t)sizes[model->measured - 1]));
    ppw_table_set(table, row, NODES, ppw_count((int64_t)sizes[model->measured]));
    ppw_table_set(table, row, PREDICTED, ppw_rounded(result->prediction.ns));
    ppw_table_set(table, row, LOW, ppw_rounded(result->prediction.low_ns));
    ppw_table_set(table, row, HIGH, ppw_rounded(result->prediction.high_ns));
    for (int part = 0; part < PPW_LAW_PARTS; part++)
        ppw_table_set(table, row, CONSTANT + part, ppw_number(law->parts[part]));
    ppw_table_set(table, row, EXPONENT, ppw_number((double)law->numerator / law->denominator));
    ppw_table_set(table, row, LOG_EXPONENT, ppw_count(law->logs));
    ppw_set_place(table, row, PLACE, result->entry.source);
    ppw_set_file_and_line(table, row, FILE_PATH, result->entry.source);
    ppw_table_set_source(table, row, result->entry.source);
}

static int compare_results(const void *left, const void *right)
{
    const struct result *a = left, *b = right;

    if (a->is_run || b->is_run)
        return b->is_run - a->is_run;
    return PPW_COMPARE(b->prediction.ns, a->prediction.ns);
}

/* One size for all revisions, so that their predictions can be compared. */
static double choose_target(const struct ppw_view_job *job)
{
    uint32_t largest = 1;

    for (uint32_t i = 0; i < job->input->revision_count; i++)
        for (uint32_t j = 0; j < job->input->revisions[i].run_count; j++)
            if (job->input->revisions[i].runs[j].reader)
                largest =
                    MAX(largest, ppw_run_records(&job->input->revisions[i].runs[j])->summary.nodes);
    return job->query->predict > 0 ? (double)job->query->predict : (double)largest * DEFAULT_REACH;
}

bool ppw_fill_model(const struct ppw_view_job *job, GError **error)
{
    g_autoptr(GArray) results = g_array_new(false, false, sizeof(struct result));
    struct ppw_models *models = g_new(struct ppw_models, 1);
    double target = choose_target(job);
    struct ppw_roll too_few = { 0 }, few = { 0 };

    models->models = g_ptr_array_new_with_free_func(free_model);
    models->rows = g_array_new(false, false, sizeof(struct ppw_modelled));
    ppw_table_attach(job->table, models, free_models);
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_make_minor(job->table, MEASURED);
    ppw_table_make_prose(job->table, LAW);
    for (uint32_t i = 0; i < job->input->revision_count; i++) {
        const struct ppw_input_revision *revision = &job->input->revisions[i];
        g_autoptr(GArray) sizes = ppw_repeats_of(revision, job->table);

        ppw_progress_report(&job->progress, (double)i / job->input->revision_count);
        if (sizes->len <= PPW_LEAST_SIZES)
            ppw_roll_add(sizes->len < PPW_LEAST_SIZES ? &too_few : &few, revision->name);
        if (sizes->len >= PPW_LEAST_SIZES &&
            !fit_revision(job, revision->name, sizes, target, models->models, results, error))
            return false;
    }
    ppw_notice_roll(job->table, &too_few, "too_few_points",
                    "too few sizes for a law. It takes four, and better five or more.");
    ppw_notice_roll(job->table, &few, "few_points",
                    "only four sizes, which leaves the laws in doubt. Record five or more.");
    g_array_sort(results, compare_results);
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = &g_array_index(results, struct result, i);

        if (!result->has_law)
            continue;
        add_row(job->table, result);
        g_array_append_val(models->rows, result->modelled);
    }
    if (models->rows->len > 0)
        ppw_table_add_notice(job->table, "prediction",
                             "From and To bound a 95%% interval. It cannot foresee a bottleneck "
                             "that the measured sizes do not show.");
    return true;
}
