/* Runs any view: checks its input, passes on the runs' notices, and adds metrics. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/traced.h"

GQuark ppw_view_error_quark(void)
{
    return g_quark_from_static_string("ppw_view_error");
}

static bool check_input(const struct ppw_view *view, const struct ppw_input *input, GError **error)
{
    if (view->input == PPW_INPUT_TWO_SIDES && input->revision_count != 2)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "%s takes two runs or two revisions",
                             view->name);
    if (view->input != PPW_INPUT_ONE_RUN)
        return true;
    if (input->revision_count != 1 || input->revisions->run_count != 1)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "%s takes one run", view->name);
    if (!input->revisions->runs->reader)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s is missing",
                             input->revisions->runs->name);
    if (view->needs_calls && ppw_reader_fact(input->revisions->runs->reader, PPW_FACT_SAMPLED))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has only samples, and %s needs calls",
                             input->revisions->runs->name, view->name);

    const struct ppw_records *records = ppw_run_records(input->revisions->runs);

    if (view->needs_calls && ppw_has_trace(records) && !ppw_has_tied_trace(records))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s does not say when its threads waited for one another, which %s "
                             "needs; timeline shows their calls",
                             input->revisions->runs->name, view->name);
    return true;
}

#define OTHER_RUNS_NAMED 5

/* The runs that have a notice of one id. Hundreds of them must not bury the table. */
struct shared_notice {
    const char *id;
    GString *text;
    const struct ppw_input_run *first;
    unsigned others;
};

static void share_notice(GArray *shared, const struct ppw_input_run *run,
                         const struct ppw_run_notice *notice)
{
    for (guint i = 0; i < shared->len; i++) {
        struct shared_notice *known = &g_array_index(shared, struct shared_notice, i);

        if (known->first == run || !g_str_equal(known->id, notice->id))
            continue;
        if (known->others++ < OTHER_RUNS_NAMED)
            g_string_append_printf(known->text, "%s%s", known->others > 1 ? ", " : " Likewise ",
                                   run->name);
        return;
    }

    struct shared_notice first = { notice->id, g_string_new(NULL), run, 0 };

    g_string_printf(first.text, "%s: %s", run->name, notice->text);
    g_array_append_val(shared, first);
}

static void add_notices_of_all_runs(struct ppw_table *table, const struct ppw_input *input)
{
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(struct shared_notice));
    unsigned missing = 0;

    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++) {
            const struct ppw_input_run *run = &input->revisions[i].runs[j];
            const struct ppw_records *records = run->reader ? ppw_run_records(run) : NULL;

            if (!records && missing++ < OTHER_RUNS_NAMED)
                ppw_table_add_notice(table, "missing_run", "The run %s of %s is left out: %s",
                                     run->name, input->revisions[i].name,
                                     run->problem ? run->problem : "it is missing.");
            for (uint32_t nth = 0; records && nth < records->notice_count; nth++)
                share_notice(shared, run, &records->notices[nth]);
        }
    if (missing > OTHER_RUNS_NAMED)
        ppw_table_add_notice(table, "missing_runs", "In all, %u runs are left out.", missing);
    for (guint i = 0; i < shared->len; i++) {
        struct shared_notice *notice = &g_array_index(shared, struct shared_notice, i);

        if (notice->others > OTHER_RUNS_NAMED)
            g_string_append_printf(notice->text, " and %u more", notice->others - OTHER_RUNS_NAMED);
        ppw_table_add_notice(table, notice->id, "%s%s", notice->text->str,
                             notice->others ? "." : "");
        g_string_free(notice->text, true);
    }
}

static void add_notices_of_run(struct ppw_table *table, const struct ppw_records *records)
{
    for (uint32_t i = 0; i < records->notice_count; i++)
        ppw_table_add_notice(table, records->notices[i].id, "%s", records->notices[i].text);
}

bool ppw_view_applies(const struct ppw_view *view, const ppw_reader *reader)
{
    return !view->applies ||
           view->applies(view->has_streams ? ppw_reader_records_with_streams(reader)
                                           : ppw_reader_records(reader));
}

bool ppw_view_begin(struct ppw_view_job *job, const struct ppw_view *view,
                    const struct ppw_input *input, const struct ppw_query *query, GError **error)
{
    if (!check_input(view, input, error))
        return false;
    if (view->options & PPW_OPTION_WINDOW && query->to_ns != PPW_ALL &&
        query->from_ns >= query->to_ns)
        return ppw_view_fail(error, PPW_VIEW_ERROR_USAGE, "the window must end after it starts");
    *job = (struct ppw_view_job){ .input = input,
                                  .query = query,
                                  .table = ppw_table_new(view->name),
                                  .has_streams = view->has_streams };
    if (view->input != PPW_INPUT_ONE_RUN) {
        add_notices_of_all_runs(job->table, input);
        return true;
    }

    const struct ppw_records *records = ppw_job_records(job);

    add_notices_of_run(job->table, records);
    if (records->has_streams && !records->location_count)
        ppw_table_add_notice(job->table, "only_readings",
                             "The run has only an agent's readings: see counters, series, timeline "
                             "and dump. For a profile, monitor it with the probe `functions`.");
    return true;
}

static void explain_marks(const struct ppw_view *view, const struct ppw_view_job *job)
{
    bool has_calls = false, has_counts = false;

    for (uint32_t i = 0; i < job->input->revision_count; i++)
        for (uint32_t nth = 0; nth < job->input->revisions[i].run_count; nth++) {
            const ppw_reader *reader = job->input->revisions[i].runs[nth].reader;
            const struct ppw_records *records = reader ? ppw_reader_records(reader) : NULL;

            has_calls |= records && records->location_count;
            has_counts |= records && (records->counter_count || records->has_streams);
        }
    has_calls &= view->fill != ppw_fill_counters && view->fill != ppw_fill_series;
    ppw_explain_marks(job->table, has_calls, has_counts);
}

struct ppw_table *ppw_view_run(const struct ppw_view *view, const struct ppw_input *input,
                               const struct ppw_query *query, GCancellable *cancellable,
                               const struct ppw_progress *progress, GError **error)
{
    struct ppw_view_job job;

    if (!ppw_view_begin(&job, view, input, query, error))
        return NULL;
    job.cancellable = cancellable;
    if (progress)
        job.progress = *progress;
    if (view->fill(&job, error) && ppw_job_add_metrics(&job, error) &&
        (!(view->options & PPW_OPTION_SHADE) || ppw_check_shade(&job, error)) &&
        ppw_job_continues(&job, error)) {
        explain_marks(view, &job);
        return job.table;
    }
    ppw_table_free(job.table);
    return NULL;
}
