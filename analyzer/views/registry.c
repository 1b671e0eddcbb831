/* The list of views, and what happens around each: checking its input and passing on notices. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/metrics/metrics.h"
#include "analyzer/views/runs.h"
#include "analyzer/views/timeline/views.h"
#include "analyzer/views/traced.h"

G_DEFINE_QUARK(ppw_view_error, ppw_view_error)

const char *const ppw_grouping_names[] = { "function", "callsite", "thread", NULL };
const char *const ppw_aggregate_names[] = { "sum", "mean", "min", "max", NULL };

const char *const ppw_group_titles[] = {
    [PPW_GROUP_TIME] = "Profile",        [PPW_GROUP_TRACE] = "Trace",
    [PPW_GROUP_PARALLEL] = "Parallel",   [PPW_GROUP_RESOURCES] = "Resources",
    [PPW_GROUP_REVISIONS] = "Revisions", [PPW_GROUP_RUN] = "Run",
};

#define COST_OPTIONS                                                                  \
    (PPW_OPTION_BY | PPW_OPTION_AGGREGATE | PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | \
     PPW_OPTION_COUNTER)

const struct ppw_view ppw_views[] = {
    { .name = "profile",
      .title = "Profile Table",
      .help = "Time and calls of each function",
      .shows = PPW_SHOWS_FUNCTIONS,
      .options = COST_OPTIONS,
      .ranked = true,
      .charts = ppw_profile_charts,
      .row_view = "threads",
      .fill = ppw_fill_profile },
    { .name = "tree",
      .title = "Tree Table",
      .help = "Time and calls of each call path, top-down or by callers",
      .options = COST_OPTIONS | PPW_OPTION_CALLERS,
      .ranked = true,
      .row_view = "threads",
      .fill = ppw_fill_tree },
    { .name = "findings",
      .title = "Findings",
      .help = "The few things most worth fixing, by the time at stake",
      .leads = true,
      .fill = ppw_fill_findings },
    { .name = "flame",
      .title = "Flame Graph",
      .help = "The call tree as a picture, top-down or by callers",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_CALLERS | PPW_OPTION_COUNTER,
      .charts = ppw_flame_charts,
      .ranked = true,
      .fill = ppw_fill_tree },
    { .name = "threads",
      .title = "Thread Breakdown",
      .help = "One function, or the costliest, on each thread",
      .options = PPW_OPTION_FUNCTION | PPW_OPTION_LOCATION | PPW_OPTION_WINDOW,
      .charts = ppw_threads_charts,
      .fill = ppw_fill_threads,
      .applies = ppw_has_threads },
    { .name = "timeline",
      .title = "Timeline",
      .help = "Each thread's calls over time, with messages and waits (ppwrun --trace)",
      .group = PPW_GROUP_TRACE,
      .shows = PPW_SHOWS_MOMENTS,
      .needs = "Record with ppwrun --trace.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_TIMELINE | PPW_OPTION_EXACT,
      .charts = ppw_timeline_charts,
      .ranked = true,
      .has_streams = true,
      .fill = ppw_fill_timeline,
      .applies = ppw_has_trace },
    { .name = "steps",
      .title = "Steps",
      .help = "The time of each step of a phase or function, and the outliers (ppwrun --trace)",
      .group = PPW_GROUP_TRACE,
      .needs = "Record with ppwrun --trace.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_FUNCTION,
      .charts = ppw_steps_charts,
      .ranked = true,
      .replays = true,
      .fill = ppw_fill_steps,
      .applies = ppw_has_trace },
    { .name = "durations",
      .title = "Call Durations",
      .help = "A histogram of how long calls took",
      .group = PPW_GROUP_TRACE,
      .needs = "Record with ppwrun --trace.",
      .options = PPW_OPTION_FUNCTION | PPW_OPTION_LOCATION | PPW_OPTION_WINDOW,
      .charts = ppw_durations_charts,
      .ranked = true,
      .replays = true,
      .fill = ppw_fill_durations,
      .applies = ppw_has_durations },
    { .name = "dump",
      .title = "Events",
      .help = "Every event of a trace, with the fields that you select (ppwrun --trace)",
      .group = PPW_GROUP_TRACE,
      .needs = "Record with ppwrun --trace.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_DUMP,
      .has_streams = true,
      .lists = true,
      .fill = ppw_fill_dump,
      .applies = ppw_has_trace },
    { .name = "lines",
      .title = "Lines",
      .help = "Sampled time of each source line",
      .options = PPW_OPTION_COUNTER,
      .ranked = true,
      .fill = ppw_fill_lines },
    { .name = "operations",
      .title = "Operations",
      .help = "Each node's time in computing, synchronising and communicating",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a program that uses MPI, SHMEM, UPC, OpenMP or threads.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW,
      .charts = ppw_operations_charts,
      .fill = ppw_fill_operations,
      .applies = ppw_has_operations },
    { .name = "transfers",
      .title = "Transfers",
      .help = "Messages, puts and gets between each pair of nodes",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a program that communicates through MPI, SHMEM or UPC.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_KEYS | PPW_OPTION_TRANSFERS | PPW_OPTION_EXACT,
      .ranked = true,
      .charts = ppw_transfers_charts,
      .fill = ppw_fill_transfers,
      .applies = ppw_has_transfers },
    { .name = "sizes",
      .title = "Message Sizes",
      .help = "A histogram of the sizes of messages, puts and gets",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a program that communicates through MPI, SHMEM or UPC.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_TRANSFERS,
      .charts = ppw_sizes_charts,
      .fill = ppw_fill_sizes,
      .applies = ppw_has_transfers },
    { .name = "locks",
      .title = "Locks",
      .help = "Who waited for locks and where, and who held them",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a program whose threads wait for locks.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_KEYS,
      .ranked = true,
      .fill = ppw_fill_locks,
      .applies = ppw_has_lock_waits },
    { .name = "waits",
      .title = "Waits",
      .help = "Who waited for whom, and the function that made it late (ppwrun --trace)",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a parallel program with ppwrun --trace.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_KEYS,
      .charts = ppw_waits_charts,
      .ranked = true,
      .replays = true,
      .needs_calls = true,
      .fill = ppw_fill_waits,
      .applies = ppw_has_parallel_trace },
    { .name = "critical-path",
      .title = "Critical Path",
      .help = "The work that sets the run's length, and what each part could gain (ppwrun --trace)",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a parallel program with ppwrun --trace.",
      .options = PPW_OPTION_WINDOW | PPW_OPTION_KEYS,
      .charts = ppw_critical_path_charts,
      .ranked = true,
      .replays = true,
      .needs_calls = true,
      .fill = ppw_fill_critical_path,
      .applies = ppw_has_parallel_trace },
    { .name = "constraints",
      .title = "Constraints",
      .help = "Units of work between synchronisations, and what ties them (ppwrun --trace)",
      .group = PPW_GROUP_TRACE,
      .needs = "Record with ppwrun --trace.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_SHADE,
      .charts = ppw_constraint_charts,
      .ranked = true,
      .replays = true,
      .needs_calls = true,
      .fill = ppw_fill_constraints,
      .applies = ppw_has_tied_trace },
    { .name = "arrays",
      .title = "Arrays",
      .help = "Shared arrays and symmetric allocations, and their layout",
      .group = PPW_GROUP_PARALLEL,
      .needs = "Record a UPC or SHMEM program that allocates shared memory.",
      .options = PPW_OPTION_BY,
      .ranked = true,
      .row_view = "distribution",
      .fill = ppw_fill_arrays,
      .applies = ppw_has_arrays },
    { .name = "distribution",
      .title = "Array Layout",
      .help = "Which thread holds each element of a shared array, or would in another layout",
      .group = PPW_GROUP_PARALLEL,
      .options = PPW_OPTION_LAYOUT,
      .charts = ppw_distribution_charts,
      .fill = ppw_fill_distribution,
      .applies = ppw_has_arrays },
    { .name = "scaling",
      .title = "Scaling",
      .help = "Run time, speedup and efficiency at each size of each revision",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_REVISIONS,
      .options = PPW_OPTION_WEAK,
      .charts = ppw_scaling_charts,
      .fill = ppw_fill_scaling },
    { .name = "function-scaling",
      .title = "Function Scaling",
      .help = "How each function or call path scales, and the time that it loses",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_REVISIONS,
      .options = PPW_OPTION_WEAK | PPW_OPTION_PATHS | PPW_OPTION_SIZE,
      .ranked = true,
      .charts = ppw_function_scaling_charts,
      .fill = ppw_fill_function_scaling },
    { .name = "model",
      .title = "Model",
      .help = "A fitted law for the run and each function, and a prediction for a larger size",
      .group = PPW_GROUP_REVISIONS,
      .needs = "Record a revision at four sizes or more.",
      .input = PPW_INPUT_REVISIONS,
      .options = PPW_OPTION_PREDICT,
      .ranked = true,
      .charts = ppw_model_charts,
      .fill = ppw_fill_model },
    { .name = "compare",
      .title = "Compare",
      .help = "What changed between two runs or revisions",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_TWO_SIDES,
      .options = PPW_OPTION_GATE | PPW_OPTION_PATHS | PPW_OPTION_SIZE | PPW_OPTION_COUNTER,
      .ranked = true,
      .charts = ppw_compare_charts,
      .fill = ppw_fill_compare },
    { .name = "diff",
      .title = "Source Diff",
      .help = "The edits between two runs or revisions, beside each function's change in time",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_TWO_SIDES,
      .options = PPW_OPTION_FUNCTION | PPW_OPTION_SIZE,
      .fill = ppw_fill_diff },
    { .name = "trend",
      .title = "Trend",
      .help = "Run time, or a function's time, through all revisions",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_REVISIONS,
      .options = PPW_OPTION_FUNCTION | PPW_OPTION_SIZE,
      .charts = ppw_trend_charts,
      .fill = ppw_fill_trend },
    { .name = "counters",
      .title = "Counters",
      .help = "What each counter came to, and whether that is exact (ppwrun --counters)",
      .group = PPW_GROUP_RESOURCES,
      .needs = "Record with ppwrun --counters=A,B.",
      .options = PPW_OPTION_BY | PPW_OPTION_AGGREGATE | PPW_OPTION_LOCATION | PPW_OPTION_WINDOW,
      .has_streams = true,
      .fill = ppw_fill_counters,
      .applies = ppw_has_counters },
    { .name = "series",
      .title = "Counter Series",
      .help = "Each thread's counters, interval by interval (ppwrun --interval)",
      .group = PPW_GROUP_RESOURCES,
      .needs = "Record with ppwrun --counters=A,B --interval=SECONDS.",
      .options = PPW_OPTION_LOCATION | PPW_OPTION_WINDOW | PPW_OPTION_COUNTER,
      .charts = ppw_series_charts,
      .has_streams = true,
      .fill = ppw_fill_series,
      .applies = ppw_has_series },
    { .name = "flame-diff",
      .title = "Flame Difference",
      .help = "Where in the call tree the time changed",
      .group = PPW_GROUP_REVISIONS,
      .input = PPW_INPUT_TWO_SIDES,
      .options = PPW_OPTION_SIZE,
      .charts = ppw_flame_diff_charts,
      .ranked = true,
      .fill = ppw_fill_flame_diff },
    { .name = "allocations",
      .title = "Allocations",
      .help = "What each line allocated, and held at the heap's peak (ppwrun --heap)",
      .group = PPW_GROUP_RESOURCES,
      .needs = "Record with ppwrun --heap.",
      .options = PPW_OPTION_LOCATION,
      .ranked = true,
      .fill = ppw_fill_allocations,
      .applies = ppw_has_heaps },
    { .name = "leaks",
      .title = "Leaks",
      .help = "What each line allocated and nothing freed (ppwrun --heap)",
      .group = PPW_GROUP_RESOURCES,
      .needs = "Record with ppwrun --heap.",
      .options = PPW_OPTION_LOCATION,
      .ranked = true,
      .fill = ppw_fill_leaks,
      .applies = ppw_has_heaps },
    { .name = "files",
      .title = "Files",
      .help = "Bytes, operations and time of each file (ppwrun --io)",
      .group = PPW_GROUP_RESOURCES,
      .needs = "Record with ppwrun --io.",
      .options = PPW_OPTION_LOCATION,
      .ranked = true,
      .fill = ppw_fill_files,
      .applies = ppw_has_files },
    { .name = "last-calls",
      .title = "Last Calls",
      .help = "Where each thread stood when its record ends",
      .group = PPW_GROUP_RUN,
      .options = PPW_OPTION_LOCATION,
      .fill = ppw_fill_last_calls },
    { .name = "info",
      .title = "Experiment Info",
      .help = "What ran, where, when, and how it was built",
      .shows = PPW_SHOWS_FACTS,
      .group = PPW_GROUP_RUN,
      .has_streams = true,
      .fill = ppw_fill_info },
};
const uint32_t ppw_view_count = G_N_ELEMENTS(ppw_views);

const struct ppw_view *ppw_view_find(const char *name)
{
    for (uint32_t i = 0; i < ppw_view_count; i++)
        if (g_str_equal(ppw_views[i].name, name))
            return &ppw_views[i];
    return NULL;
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
        ppw_table_explain_marks(job.table);
        return job.table;
    }
    ppw_table_free(job.table);
    return NULL;
}
