/* Findings that are not the program's doing: too few processors, and the recorder's own cost. */
#include "analyzer/views/findings/survey.h"

#define LEAST_RECORDER_SHARE 0.05
/* Below this share of the processors in use, threads without one are taken to be asleep. */
#define BUSY_PROCESSORS 0.5

static struct ppw_moment whole_run(const ppw_survey *survey)
{
    return (struct ppw_moment){ survey->reader, -1, 0, survey->records->summary.wall_ns };
}

/* The run knows the processors of ppwrun's host only. A launcher may give its ranks others than
 * ppwrun was allowed, which shows in their using more. */
static void find_crowding(ppw_survey *survey)
{
    const struct ppw_records *records = survey->records;
    int64_t processors = ppw_reader_number(survey->reader, "processors"),
            allowed = ppw_reader_number(survey->reader, "allowed_processors");
    struct ppw_finding finding = PPW_FINDING("oversubscription");
    double cpu_ns = 0, computing_ns = 0, active_ns = 0;

    for (uint32_t i = 0; i < records->location_count; i++) {
        const struct ppw_worker *worker = &survey->workers[i];
        int64_t own_ns = records->locations[i].cpu_ns;

        if (g_strcmp0(records->processes[worker->crew].host, records->processes->host))
            return;
        if (!worker->counts || own_ns == PPW_UNKNOWN)
            continue;
        cpu_ns += (double)own_ns;
        computing_ns += (double)worker->computing_ns;
        active_ns += (double)worker->active_ns / survey->size;
        finding.lost_ns += MAX(worker->computing_ns - own_ns, 0);
    }
    if (allowed && cpu_ns <= 1.05 * (double)allowed * (double)records->summary.wall_ns)
        processors = allowed;
    finding.stake_ns = ppw_stake_of(survey, (double)finding.lost_ns);
    if (!processors || survey->size <= processors ||
        cpu_ns < BUSY_PROCESSORS * (double)processors * active_ns ||
        !ppw_is_notable(survey, finding.stake_ns, PPW_LEAST_SHARE))
        return;

    const char *noun = ppw_say_noun(survey, survey->size > records->process_count);

    finding.moment = whole_run(survey);
    finding.sentence = ppw_say(
        survey, "%s share %s, and spend at least %s of their work without one.",
        ppw_say_count(survey, survey->size, noun), ppw_say_count(survey, processors, "processor"),
        ppw_say_time(survey, finding.lost_ns));
    finding.evidence =
        ppw_say(survey, "Their work takes %s by the clock, and they use %s of processor time.",
                ppw_say_time(survey, (int64_t)computing_ns), ppw_say_time(survey, (int64_t)cpu_ns));
    finding.advice = ppw_say(survey,
                             "Use more processors, or at most %s. Until then, waits may come from "
                             "taking turns and not from uneven work.",
                             ppw_say_count(survey, processors, noun));
    g_array_append_val(survey->findings, finding);
}

static int64_t timed_calls(const struct ppw_records *records, const struct ppw_cost *cost)
{
    return cost->untimed_calls || records->paths[cost->path].parent == PPW_NO_ID ? 0 : cost->calls;
}

/* A path of the function that has the most calls, or NULL. */
static const struct ppw_cost *most_called(const struct ppw_records *records, int64_t *calls,
                                          int64_t *its_calls)
{
    int64_t *by_region = g_new0(int64_t, records->region_count);
    const struct ppw_cost *top = NULL;

    *calls = *its_calls = 0;
    for (const struct ppw_cost *cost = records->total_costs;
         cost < records->total_costs + records->total_cost_count; cost++) {
        int64_t *sum = &by_region[ppw_path_region_id(records, cost->path)];

        *calls += timed_calls(records, cost);
        if ((*sum += timed_calls(records, cost)) > *its_calls) {
            *its_calls = *sum;
            top = cost;
        }
    }
    g_free(by_region);
    return top;
}

static void find_recorder_cost(ppw_survey *survey)
{
    const struct ppw_records *records = survey->records;
    struct ppw_finding finding = PPW_FINDING("recorder_overhead");
    int64_t cost_ns = ppw_reader_number(survey->reader, "recorder_cost_ns"), calls, top_calls;
    const struct ppw_cost *top = most_called(records, &calls, &top_calls);

    finding.lost_ns = cost_ns + survey->recorder_waits_ns;
    finding.stake_ns = ppw_stake_of(survey, (double)finding.lost_ns);
    if (!top || !ppw_is_notable(survey, finding.stake_ns, LEAST_RECORDER_SHARE))
        return;

    /* About one event's cost lies inside each call. */
    double event_ns = (double)cost_ns / (double)MAX(records->summary.events, 2 * calls);

    for (uint32_t site = 0; site < records->site_count; site++)
        survey->sums[site].claimed_ns += (int64_t)(event_ns * (double)survey->sums[site].calls);
    finding.estimated = true;
    finding.moment = whole_run(survey);
    finding.sentence = ppw_say(
        survey,
        "Recording costs about %s%s, so functions with many calls look slower than they are.",
        ppw_say_time(survey, finding.lost_ns), survey->size > 1 ? " in all" : "");
    finding.evidence = ppw_say(
        survey, "Of %s, %s go to %s.%s", ppw_say_count(survey, calls, "recorded call"),
        ppw_say_cell(survey, ppw_count(top_calls)), ppw_say_subject(survey, top->path, &finding),
        survey->recorder_waits_ns
            ? ppw_say(survey, " %s of the cost is peers waiting for the recorder.",
                      ppw_say_time(survey, survey->recorder_waits_ns))
            : "");
    finding.advice =
        ppw_reader_number(survey->reader, "heap_peak_bytes") > 0
            ? "Take times from a run without --heap, which follows every allocation, also those of "
              "libraries."
        : ppw_path_region(records, top->path)->kind == PPW_REGION_FUNCTION
            ? "Leave throttling on, or exclude the most called functions with ppwrun "
              "--selective-file."
        : records->summary.has_trace
            ? "Record without --trace, which costs less for each call."
            : "Calls of this kind are always timed, so take their times as upper bounds.";
    g_array_append_val(survey->findings, finding);
}

void ppw_find_distortions(ppw_survey *survey)
{
    find_crowding(survey);
    find_recorder_cost(survey);
}
