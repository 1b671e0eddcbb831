/* Pairs two revisions' sizes, describes the change in run time, and runs the gate. */
#include "analyzer/views/comparison.h"

#include "viz/cell_text.h"

#include <math.h>

GArray *ppw_chosen_repeats(const struct ppw_view_job *job,
                           const struct ppw_input_revision *revision)
{
    GArray *sizes = ppw_repeats_of(revision, job->table);

    for (guint size = sizes->len; job->query->size != PPW_ALL && size-- > 0;)
        if (ppw_repeats_at(sizes, size)->nodes != job->query->size)
            g_array_remove_index(sizes, size);
    return sizes;
}

static const struct ppw_repeats *size_at(const GArray *sizes, guint index)
{
    return index < sizes->len ? ppw_repeats_at(sizes, index) : NULL;
}

static GArray *pair_sizes(const struct ppw_view_job *job, const GArray *base, const GArray *changed)
{
    GArray *pairs = g_array_new(false, false, sizeof(struct ppw_pair));
    bool lone = base->len == 1 && changed->len == 1;

    for (guint i = 0, j = 0; i < base->len || j < changed->len;) {
        const struct ppw_repeats *a = size_at(base, i), *b = size_at(changed, j);
        bool in_base = a && (lone || !b || a->nodes <= b->nodes),
             in_new = b && (lone || !a || b->nodes <= a->nodes);

        if (in_base && in_new)
            g_array_append_vals(pairs, &(struct ppw_pair){ { a, b } }, 1);
        else
            ppw_table_add_notice(job->table, "size_unmatched",
                                 "Only %s has a run of size %u, so that size is left out.",
                                 job->input->revisions[in_new].name,
                                 ppw_repeats_at(in_base ? base : changed, in_base ? i : j)->nodes);
        i += in_base;
        j += in_new;
    }
    return pairs;
}

void ppw_notice_doubts(struct ppw_table *table, const struct ppw_repeats *base,
                       const struct ppw_repeats *changed, unsigned *told)
{
    if (base->nodes != changed->nodes)
        ppw_table_add_notice(table, "sizes_differ", "The runs differ in size: %u and %u nodes.",
                             base->nodes, changed->nodes);
    if (base->runs->len == 1 || changed->runs->len == 1)
        ppw_table_add_notice(table, "no_repeats",
                             "Without repeats the noise is unknown, so only a large change gets a "
                             "verdict. Put five runs of each size into each revision.");
    ppw_notice_different_conditions(table, base->runs->pdata[0], changed->runs->pdata[0], told);
}

ppw_comparison *ppw_comparison_new(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_input_revision *revisions = job->input->revisions;
    ppw_comparison *comparison = g_new(ppw_comparison, 1);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    unsigned told = 0;

    for (int side = 0; side < PPW_SIDES; side++) {
        comparison->sizes[side] = ppw_chosen_repeats(job, &revisions[side]);
        ppw_gather_runs(runs, comparison->sizes[side]);
    }
    comparison->pairs = pair_sizes(job, comparison->sizes[PPW_BASE], comparison->sizes[PPW_NEW]);
    comparison->lineup = ppw_lineup_new(runs, job->query->paths);
    comparison->share = 1.0 / MAX(comparison->pairs->len, 1);
    for (guint i = 0; i < comparison->pairs->len; i++)
        ppw_notice_doubts(job->table, ppw_pair_at(comparison, i)->sides[PPW_BASE],
                          ppw_pair_at(comparison, i)->sides[PPW_NEW], &told);
    if (comparison->pairs->len > 0 || job->query->fail_above >= 0)
        return comparison;
    ppw_comparison_free(comparison);
    if (job->query->size == PPW_ALL)
        ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s and %s have no size in common",
                      revisions[PPW_BASE].name, revisions[PPW_NEW].name);
    else
        ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s and %s do not both have a run of size %u",
                      revisions[PPW_BASE].name, revisions[PPW_NEW].name,
                      (unsigned)job->query->size);
    return NULL;
}

void ppw_comparison_free(ppw_comparison *comparison)
{
    for (int side = 0; side < PPW_SIDES; side++)
        g_array_unref(comparison->sizes[side]);
    g_array_unref(comparison->pairs);
    ppw_lineup_free(comparison->lineup);
    g_free(comparison);
}

static void describe_pair(struct ppw_table *table, const struct ppw_pair *pair, double share)
{
    const struct ppw_repeats *base = pair->sides[PPW_BASE], *changed = pair->sides[PPW_NEW];
    double base_ns = ppw_wall_spread(base).mean_ns, new_ns = ppw_wall_spread(changed).mean_ns;
    struct ppw_cell ratio = ppw_ratio(new_ns / base_ns - 1);
    g_autoptr(GString) text = g_string_new("Run time");

    if (base_ns == 0 || new_ns == 0) /* an imported file may give none */
        return;
    if (base->nodes == changed->nodes)
        g_string_append_printf(text, " at size %u", changed->nodes);
    g_string_append(text, " went from ");
    ppw_format_duration(text, llround(base_ns));
    g_string_append(text, " to ");
    ppw_format_duration(text, llround(new_ns));
    g_string_append(text, ratio.type == PPW_TYPE_RATIO && ratio.real > 0 ? " (+" : " (");
    ppw_format_cell(text, &ratio);
    ppw_table_add_notice(table, "wall_time", "%s, runs: %u and %u): %s.", text->str,
                         base->runs->len, changed->runs->len,
                         ppw_verdict_name(ppw_judge_runs(base, changed, share)));
}

static bool has_missing_run(const struct ppw_input *input)
{
    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++)
            if (!input->revisions[i].runs[j].reader)
                return true;
    return false;
}

static void run_gate(const struct ppw_view_job *job, const ppw_comparison *comparison)
{
    static const struct ppw_notice outcomes[] = {
        [PPW_GATE_PASSED] = { PPW_NOTICE_GATE_PASSED, "passed: run time did not grow" },
        [PPW_GATE_UNCLEAR] = { PPW_NOTICE_GATE_UNCLEAR, "cannot tell whether run time grew" },
        [PPW_GATE_FAILED] = { PPW_NOTICE_GATE_FAILED, "failed: run time grew" },
    };
    guint count = comparison->pairs->len;
    bool size_lost =
        count < MAX(comparison->sizes[PPW_BASE]->len, comparison->sizes[PPW_NEW]->len) &&
        has_missing_run(job->input);
    enum ppw_gate worst = count == 0 || size_lost ? PPW_GATE_UNCLEAR : PPW_GATE_PASSED;

    for (guint i = 0; i < count; i++) {
        const struct ppw_repeats *base = ppw_pair_at(comparison, i)->sides[PPW_BASE];
        const struct ppw_repeats *changed = ppw_pair_at(comparison, i)->sides[PPW_NEW];
        struct ppw_spread before = ppw_wall_spread(base), after = ppw_wall_spread(changed);
        enum ppw_gate outcome = PPW_GATE_UNCLEAR;

        if (ppw_repeats_finished(base) && ppw_repeats_finished(changed) &&
            base->nodes == changed->nodes && before.mean_ns > 0 && after.mean_ns > 0)
            outcome = ppw_judge_gate(&before, &after, job->query->fail_above, count);
        worst = MAX(worst, outcome);
    }
    ppw_table_add_notice(job->table, outcomes[worst].id, "The gate %s by more than %g%%.",
                         outcomes[worst].text, job->query->fail_above * 100);
}

void ppw_conclude_comparison(const struct ppw_view_job *job, const ppw_comparison *comparison)
{
    uint32_t doubts = ppw_table_notice_count(job->table);

    for (guint i = 0; i < comparison->pairs->len; i++)
        describe_pair(job->table, ppw_pair_at(comparison, i), comparison->share);
    ppw_table_lead_with_notices(job->table, doubts);
    if (job->query->fail_above >= 0)
        run_gate(job, comparison);
}
