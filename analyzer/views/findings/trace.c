/* Delays that a trace shows, and the critical path that says whether they hold the run up. */
#include "analyzer/sync/path.h"
#include "analyzer/views/findings/survey.h"
#include "analyzer/views/traced.h"

static bool is_loss(const ppw_survey *survey, const struct ppw_dependency *dependency)
{
    uint32_t site = dependency->waiter.site;

    return dependency->wait_ns && survey->workers[dependency->waiter.location].counts &&
           site != PPW_NO_ID && dependency->kind != PPW_DEPENDS_FORK && survey->sums[site].ns > 0;
}

/* A wait for a peer that was itself communicating stays with the waiting call. */
static void take_dependency(void *data, const struct ppw_dependency *dependency)
{
    ppw_survey *survey = data;
    uint32_t site = dependency->waiter.site,
             count = is_loss(survey, dependency) ? dependency->blame_count : 0;

    for (const struct ppw_blame *blame = dependency->blames; count--; blame++) {
        const struct ppw_region *region =
            blame->region == PPW_NO_ID ? NULL : &survey->records->regions[blame->region];

        if (region && (region->class == PPW_CLASS_RECORDER || ppw_is_beyond_help(region))) {
            survey->sums[site].claimed_ns += blame->ns;
            survey->recorder_waits_ns += region->class == PPW_CLASS_RECORDER ? blame->ns : 0;
        } else if (!region || !ppw_is_runtime_call(region) ||
                   dependency->kind == PPW_DEPENDS_LOCK) {
            ppw_survey_delay(
                survey, dependency->waiter.location,
                (struct ppw_delay){ blame->region, blame->location, site, dependency->kind,
                                    blame->ns, .from_ns = dependency->start_ns,
                                    .to_ns = dependency->start_ns + dependency->wait_ns });
        }
    }
}

static bool needs_path(const ppw_survey *survey)
{
    double idled_ns = 0;

    for (size_t i = 0; i < survey->delays.count; i++)
        idled_ns +=
            survey->delays.items[i].kind == PPW_DEPENDS_LOCK ? 0 : survey->delays.items[i].idled_ns;
    return ppw_is_notable(survey, ppw_stake_of(survey, idled_ns), PPW_LEAST_SHARE);
}

static void forget_delays(ppw_survey *survey)
{
    survey->delays.count = 0;
    survey->recorder_waits_ns = 0;
    ppw_map3_clear(&survey->places);
    ppw_map3_init(&survey->places);
    for (uint32_t i = 0; i < survey->records->site_count; i++)
        survey->sums[i].claimed_ns = 0;
}

bool ppw_survey_trace(ppw_survey *survey, const struct ppw_sync_scope *scope, GError **error)
{
    struct ppw_sync_scope waits = *scope, path = *scope;
    struct ppw_sync_report report;

    waits.progress = ppw_progress_part(scope->progress, 0, 0.4);
    path.progress = ppw_progress_part(scope->progress, 0.4, 1);
    if (!ppw_sync_sweep(
            &waits, &(struct ppw_sync_visitor){ take_dependency, .data = survey, .blame = true },
            &report, error))
        return false;
    if (report.broken_nodes) {
        forget_delays(survey);
        ppw_table_add_notice(
            survey->job->table, "partial_trace",
            "The trace lacks part of the run, so these findings come from the profile.");
        return true;
    }
    survey->is_traced = true;
    ppw_add_sync_notices(survey->job->table, &report);
    ppw_survey_early_ends(survey);
    return !needs_path(survey) || (survey->path_shares = ppw_path_shares(&path, NULL, error));
}
