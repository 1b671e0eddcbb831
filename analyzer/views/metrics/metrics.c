/* Takes a query's metrics through checking, planning and computing, and reports on those that fail.
 */
#include "analyzer/views/metrics/metrics.h"

#include "analyzer/views/counter_cells.h"
#include "analyzer/views/metrics/rows.h"
#include "format/store/monitor_facts.h"

#include <string.h>

#define fail_usage(error, ...) ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, __VA_ARGS__)

static void clear_metric(void *data)
{
    struct ppw_metric *metric = data;

    g_free(metric->name);
    g_free(metric->formula);
    g_clear_error(&metric->error);
    g_clear_pointer(&metric->numbered, g_hash_table_unref);
}

GArray *ppw_metric_list_new(void)
{
    GArray *metrics = g_array_new(false, false, sizeof(struct ppw_metric));

    g_array_set_clear_func(metrics, clear_metric);
    return metrics;
}

void ppw_metric_list_add(GArray *metrics, const char *name, const char *formula, bool is_required)
{
    struct ppw_metric metric = { g_strstrip(g_strdup(name)), g_strdup(formula),
                                 .is_required = is_required };

    g_array_append_val(metrics, metric);
}

static struct ppw_metric *metric_at(const GArray *metrics, unsigned nth)
{
    return &g_array_index(metrics, struct ppw_metric, nth);
}

void ppw_metric_list_extend(GArray *metrics, const GArray *others)
{
    for (unsigned i = 0; i < others->len; i++) {
        const struct ppw_metric *other = metric_at(others, i);

        ppw_metric_list_add(metrics, other->name, other->formula, other->is_required);
        if (other->numbered)
            metric_at(metrics, metrics->len - 1)->numbered = g_hash_table_ref(other->numbered);
    }
}

static unsigned place_of(const GArray *metrics, const char *name)
{
    unsigned place = 0;

    while (place < metrics->len && !g_str_equal(metric_at(metrics, place)->name, name))
        place++;
    return place;
}

void ppw_metric_list_add_kept(GArray *metrics, const char *definition)
{
    g_auto(GStrv) parts = g_strsplit(definition, "=", 2);

    if (g_strv_length(parts) == 2 && metrics->len < PPW_MAX_RUN_METRICS &&
        place_of(metrics, parts[0]) == metrics->len)
        ppw_metric_list_add(metrics, parts[0], parts[1], false);
}

static const char *fault_of_name(const GArray *metrics, unsigned nth)
{
    const char *name = metric_at(metrics, nth)->name;

    if (!*name)
        return "a metric needs a name";
    if (strlen(name) > PPW_METRIC_MAX_NAME)
        return "a name may have " G_STRINGIFY(PPW_METRIC_MAX_NAME) " bytes at most";
    if (!g_utf8_validate(name, -1, NULL))
        return "its name is not UTF-8";
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr("=\",", *at))
            return "a name cannot hold a comma, an equals sign, a quote or a control character";
    return place_of(metrics, name) < nth ? "an earlier metric has this name" : NULL;
}

void ppw_metrics_check(GArray *metrics)
{
    for (unsigned i = 0; i < metrics->len; i++) {
        struct ppw_metric *metric = metric_at(metrics, i);
        const char *fault = fault_of_name(metrics, i);

        if (fault)
            g_set_error_literal(&metric->error, PPW_FORMULA_ERROR, PPW_FORMULA_ERROR_WRONG, fault);
        else
            ppw_formula_free(
                ppw_formula_new(metric->formula, NULL, &metric->column, &metric->error));
    }
}

char *ppw_metrics_try(GArray *metrics, const struct ppw_table *table, const struct ppw_input *input)
{
    ppw_reader *reader = ppw_counting_reader(input);
    struct ppw_table *turned = ppw_counters_turned(table, reader, NULL);
    g_auto(ppw_plan) plan = ppw_plan_metrics(turned ? turned : table, reader, metrics);
    char *names = ppw_names_list(&plan.names);

    if (turned) {
        g_auto(ppw_plan) rest = ppw_plan_metrics(table, reader, metrics);

        ppw_table_free(turned);
    }
    return names;
}

/* A later one takes the place of an optional one of its name. */
static bool add_definitions(GArray *metrics, const struct ppw_texts *texts, bool is_required,
                            GError **error)
{
    for (uint32_t i = 0; i < texts->count; i++) {
        g_auto(GStrv) parts = g_strsplit(texts->items[i], "=", 2);

        if (g_strv_length(parts) < 2)
            return fail_usage(error, "--metric takes NAME=FORMULA, such as ipc=pmc0/pmc1");

        unsigned place = place_of(metrics, g_strstrip(parts[0]));

        if (place < metrics->len && !metric_at(metrics, place)->is_required) {
            g_free(metric_at(metrics, place)->formula);
            metric_at(metrics, place)->formula = g_strdup(parts[1]);
            metric_at(metrics, place)->is_required = is_required;
        } else {
            ppw_metric_list_add(metrics, parts[0], parts[1], is_required);
        }
    }
    return true;
}

/* Those that a monitor showed while it made the run. */
static void add_kept(GArray *metrics, const ppw_reader *reader)
{
    const struct ppw_records *records = reader ? ppw_reader_records(reader) : NULL;

    for (uint32_t i = 0; records && i < records->fact_count; i++)
        if (g_str_equal(records->facts[i].key, PPW_FACT_METRIC))
            ppw_metric_list_add_kept(metrics, records->facts[i].value);
}

static bool report_failures(struct ppw_table *table, const GArray *metrics, const char *names,
                            GError **error)
{
    for (unsigned i = 0; i < metrics->len; i++) {
        const struct ppw_metric *metric = metric_at(metrics, i);
        bool lacks_name = ppw_metric_lacks_name(metric);

        if (!metric->error)
            continue;
        g_autofree char *name = g_strndup(metric->name, PPW_METRIC_MAX_NAME);

        if (metric->is_required)
            return ppw_view_fail(error,
                                 metric->error->domain == PPW_FORMULA_ERROR ? PPW_VIEW_ERROR_USAGE
                                                                            : PPW_VIEW_ERROR_DATA,
                                 "--metric %s: %s%s%s", name, metric->error->message,
                                 lacks_name && *names ? ". There are " : "",
                                 lacks_name ? names : "");
        if (!lacks_name)
            ppw_table_add_notice(table, "metric_left_out", "The metric %s is left out: %s.", name,
                                 metric->error->message);
    }
    return true;
}

bool ppw_metrics_verify(const struct ppw_texts *definitions, GError **error)
{
    g_autoptr(GArray) metrics = ppw_metric_list_new();

    if (!add_definitions(metrics, definitions, true, error))
        return false;
    ppw_metrics_check(metrics);
    return report_failures(NULL, metrics, "", error);
}

bool ppw_metrics_make_optional(const struct ppw_query *query, struct ppw_texts *optional,
                               GError **error)
{
    *optional = query->optional_metrics;
    if (optional->count + query->metrics.count > PPW_MAX_TEXTS)
        return fail_usage(error, "there may be %d metrics at most", PPW_MAX_TEXTS);
    for (uint32_t i = 0; i < query->metrics.count; i++)
        optional->items[optional->count++] = query->metrics.items[i];
    return ppw_metrics_verify(&query->metrics, error);
}

/* Returns the names that formulas have, if a metric may have missed one. */
static char *derive(struct ppw_table *table, ppw_reader *reader, GArray *metrics,
                    const struct ppw_view_job *job)
{
    g_auto(ppw_plan) plan = ppw_plan_metrics(table, reader, metrics);
    enum ppw_aggregate aggregate = job->query->aggregate;

    ppw_plan_carry_out(&plan, table);
    if (table != job->table)
        ppw_add_metric_rows(job->table, table, &plan);
    if (plan.columns->len && (aggregate == PPW_AGGREGATE_MIN || aggregate == PPW_AGGREGATE_MAX))
        ppw_table_add_notice(job->table, "metric_of_extremes",
                             "Metrics are computed from each column's %s, which may come from "
                             "different threads.",
                             aggregate == PPW_AGGREGATE_MIN ? "minimum" : "maximum");
    return metrics->len ? ppw_names_list(&plan.names) : NULL;
}

static bool choose_drawn(struct ppw_table *table, const char *id, GError **error)
{
    g_autoptr(GString) ids = g_string_new("");

    for (uint32_t i = 0; i < ppw_table_column_count(table); i++) {
        const struct ppw_column *column = ppw_table_column(table, i);

        if (column->type == PPW_TYPE_TEXT || column->type == PPW_TYPE_PATH)
            continue;
        g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", column->id);
        if (!g_str_equal(column->id, id))
            continue;
        ppw_table_draw_by(table, i);
        return true;
    }
    return fail_usage(error, "--draw takes one of %s, not '%s'", ids->str, id);
}

bool ppw_job_add_metrics(const struct ppw_view_job *job, GError **error)
{
    ppw_reader *reader = ppw_counting_reader(job->input);
    const struct ppw_query *query = job->query;
    g_autoptr(GArray) metrics = ppw_metric_list_new();

    add_kept(metrics, reader);
    if (!add_definitions(metrics, &query->optional_metrics, false, error) ||
        !add_definitions(metrics, &query->metrics, true, error))
        return false;
    ppw_metrics_check(metrics);

    struct ppw_table *turned = ppw_counters_turned(job->table, reader, query);
    g_autofree char *row_names = turned ? derive(turned, reader, metrics, job) : NULL;
    g_autofree char *names = derive(job->table, reader, metrics, job);

    ppw_table_free(turned);
    return report_failures(job->table, metrics, row_names ? row_names : names, error) &&
           (!query->draw || choose_drawn(job->table, query->draw, error));
}
