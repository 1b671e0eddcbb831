/* Sums each side's runs by entry, and judges the differences. */
#include "analyzer/views/changes.h"
#include "analyzer/views/together.h"
#include "format/store/imported.h"

#include <math.h>
#include <string.h>

/* With fewer, the other side's samples may well have missed the function by chance. */
#define SAMPLES_THAT_SHOW_PRESENCE 8
#define NOTABLE_GROWTH 0.05 /* in calls */
#define MAIN_CAUSE 0.75     /* of a change */

/* What one run spent in one entry. The variances are what counting samples causes. */
struct share {
    double self_ns, self_variance, total_ns, total_variance;
};

/* Samples that give a function its time take it from the nearest caller that the clock timed. */
static void add_sampling_variance(const struct ppw_records *records, const uint32_t *places,
                                  uint32_t *timed, struct share *shares,
                                  const struct ppw_cost *cost)
{
    uint32_t parent = records->paths[cost->path].parent;
    bool sampled = parent != PPW_NO_ID && cost->estimated &&
                   (cost->calls == 0 || ppw_path_region(records, cost->path)->throttled);

    timed[cost->path] = sampled ? timed[parent] : cost->path;
    if (!sampled || cost->samples == 0)
        return;

    double variance = pow((double)cost->self_ns, 2) / (double)cost->samples;

    shares[places[cost->path]].self_variance += variance;
    shares[places[cost->path]].total_variance += variance;
    shares[places[timed[cost->path]]].self_variance += variance;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void read_run(ppw_side *side, const uint32_t *places, const struct ppw_input_run *run,
                     struct share *shares)
{
    const struct ppw_records *records = ppw_run_records(run);
    g_autofree uint32_t *timed = g_new0(uint32_t, records->path_count + 1);
    bool is_sampled = ppw_reader_fact(run->reader, PPW_FACT_SAMPLED);

    for (uint32_t i = 0; i < records->total_cost_count; i++) {
        const struct ppw_cost *cost = &records->total_costs[i];
        const struct ppw_region *region = ppw_path_region(records, cost->path);
        struct ppw_presence *presence = &side->presences[places[cost->path]];
        bool is_root = records->paths[cost->path].parent == PPW_NO_ID;

        add_sampling_variance(records, places, timed, shares, cost);
        if (is_root && (cost->self_ns == 0 || ppw_is_gap(region, is_sampled)))
            continue;
        shares[places[cost->path]].self_ns += (double)cost->self_ns;
        presence->present = true;
        presence->source = ppw_source_at(run->reader, region->file, region->line);
        presence->calls += is_root ? 0 : (double)cost->calls;
        presence->samples += (double)cost->samples;
        presence->throttled |= region->throttled;
        presence->estimated |= cost->estimated || cost->ended_unseen;
    }
}

static void add_shares(ppw_side *side, const ppw_lineup *lineup, struct share *shares)
{
    for (uint32_t entry = lineup->entries->len; entry-- > 0;) {
        struct share *share = &shares[entry];
        uint32_t parent = ppw_lineup_entry(lineup, entry)->parent;

        ppw_spread_add(&side->presences[entry].self, share->self_ns, share->self_variance);
        if (!lineup->by_path)
            continue;
        share->total_ns += share->self_ns;
        ppw_spread_add(&side->presences[entry].total, share->total_ns, share->total_variance);
        if (parent == PPW_NO_ID)
            continue;
        shares[parent].total_ns += share->total_ns;
        /* A total that the clock gave does not vary with the samples below it. */
        if (shares[parent].total_variance > 0 || side->presences[parent].calls == 0)
            shares[parent].total_variance += share->total_variance;
    }
}

ppw_side *ppw_side_new(const struct ppw_view_job *job, const ppw_lineup *lineup,
                       const struct ppw_repeats *repeats, GError **error)
{
    size_t count = lineup->entries->len;
    g_autofree struct share *shares = g_new(struct share, count + 1);
    g_autoptr(ppw_side) side = g_new(ppw_side, 1);

    *side = (ppw_side){ repeats, g_new0(struct ppw_presence, count + 1), 0,
                        ppw_repeats_finished(repeats) };
    for (guint i = 0; i < repeats->runs->len; i++) {
        if (!ppw_job_continues(job, error))
            return NULL;
        memset(shares, 0, count * sizeof *shares);
        read_run(side, ppw_lineup_places(lineup, repeats->runs->pdata[i]), repeats->runs->pdata[i],
                 shares);
        add_shares(side, lineup, shares);
    }
    for (size_t entry = 0; entry < count; entry++)
        side->tested_ns +=
            side->presences[entry].self.mean_ns + side->presences[entry].total.mean_ns;
    return g_steal_pointer(&side);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

struct summing {
    const struct ppw_view_job *job;
    const ppw_lineup *lineup;
    const struct ppw_repeats *const *repeats;
    ppw_side **sides[PPW_SIDES];
};

static bool sum_side(void *data, uint32_t side, GError **error)
{
    const struct summing *summing = data;

    return (*summing->sides[side] =
                ppw_side_new(summing->job, summing->lineup, summing->repeats[side], error));
}

bool ppw_sides_new(const struct ppw_view_job *job, const ppw_lineup *lineup,
                   const struct ppw_repeats *const repeats[PPW_SIDES], ppw_side **base,
                   ppw_side **changed, GError **error)
{
    struct summing summing = { job, lineup, repeats, { [PPW_BASE] = base, [PPW_NEW] = changed } };

    return ppw_take_steps(job, PPW_SIDES, sum_side, &summing, error);
}

void ppw_side_free(ppw_side *side)
{
    g_free(side->presences);
    g_free(side);
}

static enum ppw_verdict judge_presence(const struct ppw_presence *const sides[PPW_SIDES])
{
    const struct ppw_presence *only = sides[sides[PPW_NEW]->present ? PPW_NEW : PPW_BASE];

    if (only->calls == 0 && only->samples < SAMPLES_THAT_SHOW_PRESENCE)
        return PPW_VERDICT_UNCLEAR;
    return sides[PPW_NEW]->present ? PPW_VERDICT_NEW : PPW_VERDICT_GONE;
}

/* Sharing the risk by time lets the functions that matter keep their verdicts among 100,000 that
 * do not. A time that is a lower bound can show only that its own side is the slower. */
static enum ppw_verdict judge_times(const struct ppw_presence *const sides[PPW_SIDES],
                                    const struct ppw_spread *base, const struct ppw_spread *changed,
                                    double share_per_ns)
{
    enum ppw_verdict verdict =
        ppw_judge_change(base, changed, share_per_ns * (base->mean_ns + changed->mean_ns));

    for (int side = 0; side < PPW_SIDES; side++)
        if (sides[side]->throttled && !sides[side]->estimated &&
            verdict != (side == PPW_NEW ? PPW_VERDICT_SLOWER : PPW_VERDICT_FASTER))
            return PPW_VERDICT_UNCLEAR;
    return verdict;
}

static void explain(struct ppw_change *change)
{
    static const char *const causes[][3] = {
        { "faster calls", "fewer, faster calls", "fewer calls" },
        { "slower calls", "more, slower calls", "more calls" },
    };
    const struct ppw_presence *base = change->sides[PPW_BASE], *changed = change->sides[PPW_NEW];

    if (base->throttled || changed->throttled || base->calls == 0 || changed->calls == 0)
        return;

    double growth = (changed->calls / changed->self.count) / (base->calls / base->self.count);

    change->by_calls_ns = (growth - 1) * base->self.mean_ns;

    double part = change->by_calls_ns / change->change_ns;

    if (change->verdict == PPW_VERDICT_SLOWER || change->verdict == PPW_VERDICT_FASTER)
        change->cause = causes[change->verdict == PPW_VERDICT_SLOWER]
                              [(part > 1 - MAIN_CAUSE) + (part >= MAIN_CAUSE)];
    /* Counts are exact, however noisy the times. */
    else if (change->verdict == PPW_VERDICT_UNCLEAR && fabs(growth - 1) > NOTABLE_GROWTH &&
             part >= MAIN_CAUSE)
        change->cause = causes[growth > 1][2];
}

struct ppw_change ppw_change_of(const ppw_side *base, const ppw_side *changed, uint32_t entry,
                                double share)
{
    const struct ppw_presence *a = &base->presences[entry], *b = &changed->presences[entry];
    struct ppw_change change = { .sides = { a, b },
                                 .change_ns = round(b->self.mean_ns) - round(a->self.mean_ns),
                                 .by_calls_ns = NAN };
    double share_per_ns = share / (base->tested_ns + changed->tested_ns + 1);

    /* A run that stopped early would make everything faster or gone. */
    if (!base->finished || !changed->finished)
        return change;
    if (!a->present || !b->present) {
        change.verdict = change.total_verdict = judge_presence(change.sides);
        return change;
    }
    change.verdict = judge_times(change.sides, &a->self, &b->self, share_per_ns);
    if (a->total.count)
        change.total_verdict = judge_times(change.sides, &a->total, &b->total, share_per_ns);
    explain(&change);
    return change;
}

enum ppw_verdict ppw_judge_runs(const struct ppw_repeats *base, const struct ppw_repeats *changed,
                                double share)
{
    struct ppw_spread a = ppw_wall_spread(base), b = ppw_wall_spread(changed);

    if (!ppw_repeats_finished(base) || !ppw_repeats_finished(changed) || a.mean_ns == 0 ||
        b.mean_ns == 0)
        return PPW_VERDICT_UNCLEAR;
    return ppw_judge_change(&a, &b, share);
}
