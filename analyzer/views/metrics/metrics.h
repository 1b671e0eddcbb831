/* Metrics in views: the columns that formulas add to a finished table. */
#pragma once

#include "analyzer/views/metrics/formula.h"
#include "analyzer/views/runs.h"

#define PPW_METRIC_MAX_NAME 64 /* bytes */

struct ppw_metric {
    char *name, *formula;
    bool is_required; /* else a table that lacks its names goes without it */
    /* Or NULL: the name of the counter for each pmcN and virtN, in place of the run's own order. */
    GHashTable *numbered;
    /* What became of it. */
    bool applies;
    GError *error;   /* why not */
    unsigned column; /* of the formula, where the error lies; or 0 */
};

/* Whether nothing is wrong with it but that the table lacks one of its names. */
static inline bool ppw_metric_lacks_name(const struct ppw_metric *metric)
{
    return g_error_matches(metric->error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_NAME);
}

/* Of struct ppw_metric, which it clears. */
GArray *ppw_metric_list_new(void);
void ppw_metric_list_add(GArray *metrics, const char *name, const char *formula, bool is_required);
/* Adds a run's own "NAME=FORMULA" as an optional metric, unless one has that name. */
void ppw_metric_list_add_kept(GArray *metrics, const char *definition);
/* Adds copies of definitions, without what became of them. */
void ppw_metric_list_extend(GArray *metrics, const GArray *others);

/* Checks what holds for any table: the name, the syntax, and that no earlier one has the name.
 * Sets `error` and `column` of those that fail. */
void ppw_metrics_check(GArray *metrics);
/* Then finds which of them apply to a view's table, and changes nothing in it. Returns the names
 * that formulas have there, for g_free(). */
char *ppw_metrics_try(GArray *metrics, const struct ppw_table *table,
                      const struct ppw_input *input);

/* Fails if one of the definitions, each "NAME=FORMULA", is wrong for any table. */
bool ppw_metrics_verify(const struct ppw_texts *definitions, GError **error);
/* For many views at once: all the query's metrics as optional ones. It verifies the required. */
bool ppw_metrics_make_optional(const struct ppw_query *query, struct ppw_texts *optional,
                               GError **error);

/* Adds the standard metrics and the query's to the job's table, and picks what charts draw. */
bool ppw_job_add_metrics(const struct ppw_view_job *job, GError **error);
/* The formula of such a column, if it is a standard metric or one of the query's as asked; or NULL.
 */
const char *ppw_metric_formula(const struct ppw_table *table, uint32_t column, bool is_standard);
