/* The findings view: the few things most worth fixing, by the time at stake. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/findings/survey.h"
#include "analyzer/views/traced.h"
#include "format/wire/compare.h"

#define MOST_FINDINGS 7

enum {
    STAKE,
    SHARE,
    KIND,
    SENTENCE,
    EVIDENCE,
    ADVICE,
    LOST,
    NAME,
    NODE,
    THREAD,
    PLACE,
    FILE_PATH,
    LINE,
    FROM,
    TO,
    COLUMNS
};

static const struct ppw_column columns[COLUMNS] = {
    { "stake_ns", "At stake", PPW_TYPE_DURATION, false },
    { "share", "Of the run", PPW_TYPE_RATIO, false },
    { "kind", "Kind", PPW_TYPE_TEXT, true },
    { "finding", "Finding", PPW_TYPE_TEXT, false },
    { "evidence", "Evidence", PPW_TYPE_TEXT, false },
    { "advice", "What to try", PPW_TYPE_TEXT, false },
    { "lost_ns", "Lost by all threads", PPW_TYPE_DURATION, true },
    { "name", "Function", PPW_TYPE_TEXT, true },
    { "node", "Node", PPW_TYPE_COUNT, true },
    { "thread", "Thread", PPW_TYPE_COUNT, true },
    { "callsite", "Source", PPW_TYPE_TEXT, true },
    { "file", "File", PPW_TYPE_TEXT, true },
    { "line", "Line", PPW_TYPE_COUNT, true },
    { "from_ns", "From", PPW_TYPE_DURATION, true },
    { "to_ns", "To", PPW_TYPE_DURATION, true },
};

static bool is_sought(const ppw_survey *survey, const struct ppw_finding *finding, uint32_t site)
{
    return finding->sought_site == PPW_NO_ID
               ? survey->records->sites[site].region == finding->region
               : site == finding->sought_site;
}

/* A function that only samples saw has no call to find. Its moment is then its thread's life. */
static bool seek_moment(const ppw_survey *survey, struct ppw_finding *finding, GError **error)
{
    struct ppw_moment *moment = &finding->moment;
    const struct ppw_location *location = &survey->records->locations[moment->location];
    g_autoptr(ppw_events) events =
        ppw_events_open(survey->reader, moment->location, PPW_TIME_MIN, PPW_TIME_MAX, error);
    int64_t longest_ns = 0, enter_ns = 0, depth = 0;
    const struct ppw_event *batch;
    int count = -1;

    *moment = (struct ppw_moment){ survey->reader, moment->location, location->start_ns,
                                   location->end_ns };
    while (events && (count = ppw_events_next(events, &batch, error)) > 0 &&
           ppw_job_continues(survey->job, error))
        for (const struct ppw_event *event = batch; event < batch + count; event++) {
            if (event->site == PPW_NO_ID || event->kind == PPW_EVENT_MARK ||
                !is_sought(survey, finding, event->site))
                continue;
            if (event->kind == PPW_EVENT_ENTER || event->kind == PPW_EVENT_RESUME) {
                enter_ns = depth++ ? enter_ns : event->time_ns;
            } else if (depth && --depth == 0 && event->time_ns - enter_ns > longest_ns) {
                longest_ns = event->time_ns - enter_ns;
                moment->from_ns = enter_ns;
                moment->to_ns = event->time_ns;
            }
        }
    return count == 0;
}

static bool uses_trace(const ppw_survey *survey)
{
    return ppw_has_trace(survey->records) && ppw_may_replay(survey->job->query, survey->records);
}

static void add_row(ppw_survey *survey, const struct ppw_finding *finding)
{
    const struct ppw_records *records = survey->records;
    struct ppw_table *table = survey->job->table;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    unsigned marks = finding->estimated ? PPW_MARK_ESTIMATED : 0;

    ppw_table_set(table, row, STAKE, ppw_marked(ppw_duration(finding->stake_ns), marks));
    ppw_table_set(table, row, SHARE,
                  ppw_ratio((double)finding->stake_ns / (double)records->summary.wall_ns));
    ppw_table_set(table, row, KIND, ppw_text(finding->kind));
    ppw_table_set(table, row, SENTENCE, ppw_text(finding->sentence));
    ppw_table_set(table, row, EVIDENCE, ppw_text(finding->evidence));
    ppw_table_set(table, row, ADVICE, ppw_text(finding->advice));
    ppw_table_set(table, row, LOST, ppw_marked(ppw_duration(finding->lost_ns), marks));
    if (finding->region != PPW_NO_ID)
        ppw_table_set(table, row, NAME, ppw_text(records->regions[finding->region].name));
    if (finding->location != PPW_NO_ID) {
        ppw_table_set(table, row, NODE, ppw_count(records->locations[finding->location].node));
        ppw_table_set(table, row, THREAD, ppw_count(records->locations[finding->location].thread));
    }
    ppw_set_place(table, row, PLACE, finding->source);
    ppw_set_file_and_line(table, row, FILE_PATH, finding->source);
    ppw_table_set_source(table, row, finding->source);
    if (uses_trace(survey)) {
        ppw_table_set(table, row, FROM, ppw_duration(finding->moment.from_ns));
        ppw_table_set(table, row, TO, ppw_duration(finding->moment.to_ns));
        ppw_table_set_moment(table, row, finding->moment);
    }
    if (survey->job->query->details &&
        finding->other_site != PPW_NO_ID) { /* a row leads to one line only */
        const struct ppw_site *site = &records->sites[finding->other_site];

        row = ppw_table_add_detail_row(table, row);
        ppw_table_set(table, row, SENTENCE,
                      ppw_text(ppw_say(survey, "%s %s.", finding->other_role,
                                       ppw_say_site(survey, finding->other_site))));
        ppw_table_set(table, row, NAME, ppw_text(records->regions[site->region].name));
        ppw_table_set_source(table, row, ppw_site_source(survey->reader, site));
    }
}

static int by_stake(const void *a, const void *b)
{
    const struct ppw_finding *left = a, *right = b;

    return PPW_COMPARE(right->stake_ns, left->stake_ns);
}

static void explain(ppw_survey *survey)
{
    struct ppw_table *table = survey->job->table;
    uint32_t first = ppw_table_notice_count(table), count = survey->findings->len;

    if (!ppw_note_stops(survey->job) && !count)
        ppw_table_add_notice(
            table, "no_findings",
            "Nothing stands out: no one cause of waiting or overhead costs %.0f%% of the run. "
            "The profile shows where the work itself goes.",
            100 * PPW_LEAST_SHARE);
    if (count > MOST_FINDINGS)
        ppw_table_add_notice(table, "more_findings", "Smaller findings are left out: %u.",
                             count - MOST_FINDINGS);
    if (!survey->records->summary.has_trace && survey->size > 1)
        ppw_table_add_notice(table, "profile_only",
                             "A profile hides imbalance that moves from step to step. Record with "
                             "ppwrun --trace for each wait's cause.");
    if (survey->records->summary.has_trace && !uses_trace(survey))
        ppw_table_add_notice(table, "trace_too_long",
                             "The trace is long, so these findings come from the profile. "
                             "ppwprof findings reads it all.");
    ppw_table_lead_with_notices(table, first);
}

/* Sums of a whole run's times and counts must fit. */
static bool check_totals(const ppw_survey *survey, GError **error)
{
    const struct ppw_records *records = survey->records;
    double total = 0;

    for (uint32_t i = 0; i < records->total_cost_count; i++)
        total += (double)records->total_costs[i].self_ns + (double)records->total_costs[i].calls;
    return total < (double)PPW_MAX_TIME_NS ||
           ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has times too long to add up",
                         survey->job->input->revisions->runs->name);
}

static bool search(ppw_survey *survey, GError **error)
{
    struct ppw_sync_scope scope = PPW_SYNC_SCOPE(survey->reader);

    scope.cancellable = survey->job->cancellable;
    scope.progress = ppw_progress_part(survey->job->progress, 0, 0.95);
    if (!check_totals(survey, error) || !ppw_survey_crews(survey, error) ||
        (uses_trace(survey) && survey->size > 1 && !ppw_survey_trace(survey, &scope, error)))
        return false;
    if (!survey->is_traced) {
        ppw_survey_early_ends(survey);
        ppw_survey_imbalance(survey);
    }
    ppw_find_distortions(survey);
    ppw_find_locks(survey);
    return ppw_find_delays(survey, error) && ppw_find_costly_calls(survey, error);
}

bool ppw_fill_findings(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_records *records = ppw_job_records(job);

    if (records->has_streams && !records->location_count)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s has only an agent's readings, and findings needs calls",
                             job->input->revisions->runs->name);

    g_autoptr(ppw_survey) survey = ppw_survey_new(job);
    bool is_sampled = ppw_reader_fact(survey->reader, PPW_FACT_SAMPLED);

    if (ppw_tells_waits(records) && !search(survey, error))
        return false;
    ppw_table_add_columns(job->table, columns, COLUMNS);
    for (uint32_t column = SENTENCE; column <= ADVICE; column++)
        ppw_table_make_prose(job->table, column);
    g_array_sort(survey->findings, by_stake);
    for (unsigned i = 0; i < MIN(survey->findings->len, MOST_FINDINGS); i++) {
        struct ppw_finding *finding = &g_array_index(survey->findings, struct ppw_finding, i);

        if (uses_trace(survey) && !finding->moment.origin && !seek_moment(survey, finding, error))
            return false;
        add_row(survey, finding);
    }
    if (is_sampled)
        ppw_table_add_notice(job->table, "only_samples",
                             "Samples alone do not tell waiting from work, so there are no "
                             "findings. The profile shows where the samples fell.");
    else if (!ppw_notice_unknown_waits(
                 job->table, records, "there are no findings. The profile shows what it does tell"))
        explain(survey);
    return true;
}
