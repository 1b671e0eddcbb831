/* Gathers call sites for one finding. */
#include "analyzer/views/findings/bundle.h"

const struct ppw_region *ppw_region_at(const ppw_survey *survey, uint32_t site)
{
    return &survey->records->regions[survey->records->sites[site].region];
}

int64_t ppw_unclaimed_ns(const ppw_survey *survey, uint32_t site)
{
    const struct ppw_call_sum *sum = &survey->sums[site];
    bool is_lock = ppw_region_at(survey, site)->class == PPW_CLASS_LOCK; /* it may be a deadlock */

    return MAX(sum->ns - sum->claimed_ns - (is_lock ? 0 : sum->unreturned_ns), 0);
}

void ppw_bundle_add(const ppw_survey *survey, struct ppw_bundle *bundle, uint32_t site)
{
    const struct ppw_call_sum *sum = &survey->sums[site];
    int64_t ns = ppw_unclaimed_ns(survey, site);

    if (!ns)
        return;
    bundle->ns += ns;
    bundle->calls += sum->calls;
    bundle->idled_ns += sum->idled_ns * (double)ns / (double)sum->ns;
    bundle->estimated |= sum->estimated;
    bundle->sites++;
    if (ns > bundle->top_ns) {
        bundle->top_ns = ns;
        bundle->top = site;
    }
}

struct ppw_finding *ppw_bundle_report(ppw_survey *survey, const char *kind,
                                      const struct ppw_bundle *bundle, double least_share)
{
    struct ppw_finding finding = PPW_FINDING(kind);

    finding.stake_ns = ppw_stake_of(survey, bundle->idled_ns);
    if (!ppw_is_notable(survey, finding.stake_ns, least_share))
        return NULL;
    finding.lost_ns = bundle->ns + ppw_idled_beside(bundle->ns, bundle->idled_ns);
    finding.estimated = bundle->estimated;
    finding.region = survey->records->sites[bundle->top].region;
    finding.source = ppw_site_source(survey->reader, &survey->records->sites[bundle->top]);
    finding.sought_site = bundle->top;
    finding.moment.location = survey->sums[bundle->top].longest_at;
    g_array_append_val(survey->findings, finding);
    return &g_array_index(survey->findings, struct ppw_finding, survey->findings->len - 1);
}

const char *ppw_say_bundle(ppw_survey *survey, const struct ppw_bundle *bundle)
{
    const char *time = ppw_say(survey, "%s%s", ppw_say_time(survey, bundle->ns),
                               survey->size > 1 ? " in all" : "");
    int64_t beside_ns = ppw_idled_beside(bundle->ns, bundle->idled_ns);
    const char *beside = beside_ns ? ppw_say(survey, ". Threads that idle meanwhile lose %s more",
                                             ppw_say_time(survey, beside_ns))
                                   : "";

    if (bundle->top_ns >= bundle->ns - bundle->ns / 50)
        return ppw_say(survey, "%s, in %s%s", time, ppw_say_site(survey, bundle->top), beside);
    return ppw_say(survey, "%s, %s of it in %s%s", time, ppw_say_time(survey, bundle->top_ns),
                   ppw_say_site(survey, bundle->top), beside);
}

const char *ppw_say_calls(ppw_survey *survey, uint32_t site)
{
    const struct ppw_call_sum *sum = &survey->sums[site];

    if (!sum->calls)
        return "Only samples saw those calls.";
    if (sum->calls == 1)
        return "It is called there once.";

    /* A call that a slice or a pause cuts has time but no length. */
    bool knows_longest = sum->longest_ns >= sum->ns / sum->calls &&
                         !ppw_has_notice(survey->records, PPW_NOTICE_SLICE_OF_TIME);

    return ppw_say(survey, "Its %s there take %s on average%s%s.",
                   ppw_say_count(survey, sum->calls, "call"),
                   ppw_say_time(survey, sum->ns / sum->calls), knows_longest ? ", and up to " : "",
                   knows_longest ? ppw_say_time(survey, sum->longest_ns) : "");
}
