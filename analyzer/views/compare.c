/* The compare view: what changed between two sides at each size in common, and the gate. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/changes.h"
#include "viz/cell_text.h"

#include <math.h>

enum {
    NAME,
    PLACE,
    NODES,
    BASE,
    NEW,
    CHANGE,
    RATIO,
    VERDICT,
    BASE_CALLS,
    NEW_CALLS,
    THROTTLED,
    ESTIMATED,
    IMPACT,
    BASE_WALL,
    NEW_WALL,
    WALL_VERDICT,
    FILE_PATH,
    LINE,
};

static const struct ppw_column columns[] = {
    [NAME] = { "name", "Name", PPW_TYPE_TEXT, false },
    [PLACE] = { "place", "Defined at", PPW_TYPE_TEXT, false },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, false },
    [BASE] = { "base_ns", "Base self", PPW_TYPE_DURATION, false },
    [NEW] = { "new_ns", "New self", PPW_TYPE_DURATION, false },
    [CHANGE] = { "change_ns", "Change", PPW_TYPE_DURATION, false },
    [RATIO] = { "change_ratio", "Change %", PPW_TYPE_RATIO, false },
    [VERDICT] = { "verdict", "Verdict", PPW_TYPE_TEXT, false },
    [BASE_CALLS] = { "base_calls", "Base calls", PPW_TYPE_COUNT, false },
    [NEW_CALLS] = { "new_calls", "New calls", PPW_TYPE_COUNT, false },
    [THROTTLED] = { "throttled", "Throttled", PPW_TYPE_FLAG, true },
    [ESTIMATED] = { "estimated", "Estimated", PPW_TYPE_FLAG, true },
    [IMPACT] = { "absolute_change_ns", "Size of change", PPW_TYPE_DURATION, true },
    [BASE_WALL] = { "base_wall_ns", "Base run time", PPW_TYPE_DURATION, true },
    [NEW_WALL] = { "new_wall_ns", "New run time", PPW_TYPE_DURATION, true },
    [WALL_VERDICT] = { "wall_verdict", "Run time verdict", PPW_TYPE_TEXT, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line", PPW_TYPE_COUNT, true },
};

/* The two sides at one size. */
struct pair {
    const struct ppw_repeats *sides[PPW_SIDES];
    struct ppw_spread wall[PPW_SIDES];
    bool same_size, finished;
};

static void add_pair(GArray *pairs, const struct ppw_repeats *base,
                     const struct ppw_repeats *changed)
{
    struct pair pair = { .sides = { base, changed },
                         .same_size = base->nodes == changed->nodes,
                         .finished = true };

    for (int side = 0; side < PPW_SIDES; side++)
        for (guint i = 0; i < pair.sides[side]->runs->len; i++) {
            const struct ppw_input_run *run = pair.sides[side]->runs->pdata[i];

            ppw_spread_add(&pair.wall[side], (double)ppw_run_records(run)->summary.wall_ns, 0);
            pair.finished &= ppw_run_finished(run);
        }
    g_array_append_val(pairs, pair);
}

static const struct ppw_repeats *size_at(const GArray *sizes, guint index)
{
    return index < sizes->len ? &g_array_index(sizes, struct ppw_repeats, index) : NULL;
}

static GArray *pair_sizes(const struct ppw_view_job *job, const GArray *base, const GArray *changed)
{
    GArray *pairs = g_array_new(false, false, sizeof(struct pair));

    if (base->len == 1 && changed->len == 1) {
        add_pair(pairs, size_at(base, 0), size_at(changed, 0));
        return pairs;
    }
    for (guint i = 0, j = 0; i < base->len || j < changed->len;) {
        const struct ppw_repeats *a = size_at(base, i), *b = size_at(changed, j);
        bool in_base = a && (!b || a->nodes <= b->nodes),
             in_new = b && (!a || b->nodes <= a->nodes);

        if (in_base && in_new)
            add_pair(pairs, a, b);
        else
            ppw_table_add_notice(job->table, "size_unmatched",
                                 "Only %s has a run of size %u, so that size is left out.",
                                 job->input->revisions[in_new].name,
                                 size_at(in_base ? base : changed, in_base ? i : j)->nodes);
        i += in_base;
        j += in_new;
    }
    return pairs;
}

static enum ppw_verdict wall_verdict(const struct pair *pair)
{
    if (!pair->finished)
        return PPW_VERDICT_UNCLEAR;
    return ppw_judge_change(&pair->wall[PPW_BASE], &pair->wall[PPW_NEW]);
}

static void describe_pair(struct ppw_table *table, const struct pair *pair)
{
    const struct ppw_spread *base = &pair->wall[PPW_BASE], *changed = &pair->wall[PPW_NEW];
    struct ppw_cell ratio = ppw_ratio(changed->mean_ns / base->mean_ns - 1);
    g_autoptr(GString) text = g_string_new("Run time");

    if (pair->same_size)
        g_string_append_printf(text, " at size %u", pair->sides[PPW_NEW]->nodes);
    g_string_append(text, " went from ");
    ppw_format_duration(text, llround(base->mean_ns));
    g_string_append(text, " to ");
    ppw_format_duration(text, llround(changed->mean_ns));
    g_string_append(text, ratio.type == PPW_TYPE_RATIO && ratio.real > 0 ? " (+" : " (");
    ppw_format_cell(text, &ratio);
    ppw_table_add_notice(table, "wall_time", "%s, runs: %u and %u): %s.", text->str, base->count,
                         changed->count, ppw_verdict_name(wall_verdict(pair)));
}

static void notice_doubts(struct ppw_table *table, const struct pair *pair, unsigned *told)
{
    const struct ppw_repeats *base = pair->sides[PPW_BASE], *changed = pair->sides[PPW_NEW];

    if (!pair->same_size)
        ppw_table_add_notice(table, "sizes_differ", "The runs differ in size: %u and %u nodes.",
                             base->nodes, changed->nodes);
    if (base->runs->len == 1 || changed->runs->len == 1)
        ppw_table_add_notice(table, "no_repeats",
                             "Without repeats the noise is unknown, so only a large change gets a "
                             "verdict. Put five runs of each size into each revision.");
    ppw_notice_different_conditions(table, base->runs->pdata[0], changed->runs->pdata[0], told);
}

static unsigned time_marks(const struct ppw_presence *presence)
{
    return presence->estimated   ? PPW_MARK_ESTIMATED
           : presence->throttled ? PPW_MARK_LOWER_BOUND
                                 : 0;
}

static void add_change(struct ppw_table *table, const struct pair *pair,
                       const struct ppw_change *change)
{
    const struct ppw_presence *sides = change->sides;
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);
    int64_t base_ns = llround(sides[PPW_BASE].self.mean_ns);
    int64_t change_ns = llround(sides[PPW_NEW].self.mean_ns) - base_ns;
    unsigned marks = time_marks(&sides[PPW_BASE]) | time_marks(&sides[PPW_NEW]);

    for (int side = 0; side < PPW_SIDES; side++) {
        const struct ppw_presence *presence = &sides[side];

        ppw_table_set(
            table, row, BASE + side,
            ppw_marked(ppw_duration(llround(presence->self.mean_ns)), time_marks(presence)));
        ppw_table_set(table, row, BASE_WALL + side,
                      ppw_duration(llround(pair->wall[side].mean_ns)));
        if (presence->calls > 0 || (!presence->present && sides[!side].calls > 0))
            ppw_table_set(table, row, BASE_CALLS + side,
                          ppw_marked(ppw_count(llround(presence->calls / pair->wall[side].count)),
                                     presence->throttled ? PPW_MARK_LOWER_BOUND : 0));
    }
    ppw_table_set(table, row, NAME, ppw_text(change->name));
    if (pair->same_size)
        ppw_table_set(table, row, NODES, ppw_count(pair->sides[PPW_NEW]->nodes));
    ppw_table_set(table, row, CHANGE,
                  ppw_marked(ppw_duration(change_ns), marks & PPW_MARK_ESTIMATED));
    ppw_table_set(table, row, RATIO, ppw_ratio((double)change_ns / (double)base_ns));
    ppw_table_set(table, row, IMPACT, ppw_duration(ABS(change_ns)));
    ppw_table_set(table, row, VERDICT, ppw_text(ppw_verdict_name(change->verdict)));
    ppw_table_set(table, row, WALL_VERDICT, ppw_text(ppw_verdict_name(wall_verdict(pair))));
    ppw_table_set(table, row, THROTTLED,
                  ppw_flag(sides[PPW_BASE].throttled || sides[PPW_NEW].throttled));
    ppw_table_set(table, row, ESTIMATED, ppw_flag(marks & PPW_MARK_ESTIMATED));
    ppw_set_place(table, row, PLACE, change->source);
    ppw_set_file_and_line(table, row, FILE_PATH, change->source);
    ppw_table_set_source(table, row, change->source);
}

static bool has_missing_run(const struct ppw_input *input)
{
    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t j = 0; j < input->revisions[i].run_count; j++)
            if (!input->revisions[i].runs[j].reader)
                return true;
    return false;
}

/* `sizes` is the most that either side has. */
static void run_gate(const struct ppw_view_job *job, const GArray *pairs, guint sizes)
{
    static const struct ppw_notice outcomes[] = {
        [PPW_GATE_PASSED] = { PPW_NOTICE_GATE_PASSED, "passed: run time did not grow" },
        [PPW_GATE_UNCLEAR] = { PPW_NOTICE_GATE_UNCLEAR, "cannot tell whether run time grew" },
        [PPW_GATE_FAILED] = { PPW_NOTICE_GATE_FAILED, "failed: run time grew" },
    };
    bool size_lost = pairs->len < sizes && has_missing_run(job->input);
    enum ppw_gate worst = pairs->len == 0 || size_lost ? PPW_GATE_UNCLEAR : PPW_GATE_PASSED;

    for (guint i = 0; i < pairs->len; i++) {
        const struct pair *pair = &g_array_index(pairs, struct pair, i);
        enum ppw_gate outcome = PPW_GATE_UNCLEAR;

        if (pair->finished && pair->same_size)
            outcome = ppw_judge_gate(&pair->wall[PPW_BASE], &pair->wall[PPW_NEW],
                                     job->query->fail_above, pairs->len);
        worst = MAX(worst, outcome);
    }
    ppw_table_add_notice(job->table, outcomes[worst].id, "The gate %s by more than %g%%.",
                         outcomes[worst].text, job->query->fail_above * 100);
}

bool ppw_fill_compare(const struct ppw_view_job *job, GError **error)
{
    ppw_table_set_fact(job->table, "base_ns", ppw_text(job->input->revisions[0].name));
    ppw_table_set_fact(job->table, "new_ns", ppw_text(job->input->revisions[1].name));

    const struct ppw_input_revision *revisions = job->input->revisions;
    g_autoptr(GArray) base = ppw_repeats_of(&revisions[PPW_BASE], job->table);
    g_autoptr(GArray) changed = ppw_repeats_of(&revisions[PPW_NEW], job->table);
    g_autoptr(GArray) pairs = pair_sizes(job, base, changed);
    unsigned told = 0;

    if (pairs->len == 0 && job->query->fail_above < 0)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s and %s have no size in common",
                             revisions[PPW_BASE].name, revisions[PPW_NEW].name);
    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_table_make_minor(job->table, PLACE);
    ppw_table_make_minor(job->table, RATIO);
    ppw_table_make_minor(job->table, BASE_CALLS);
    ppw_table_make_minor(job->table, NEW_CALLS);
    ppw_table_rank_by(job->table, IMPACT);
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair *pair = &g_array_index(pairs, struct pair, i);
        g_autoptr(GArray) changes = ppw_changes_between(job, pair->sides, error);

        if (!changes)
            return false;
        for (guint nth = 0; nth < changes->len; nth++)
            add_change(job->table, pair, &g_array_index(changes, struct ppw_change, nth));
        notice_doubts(job->table, pair, &told);
    }
    uint32_t doubts = ppw_table_notice_count(job->table);

    for (guint i = 0; i < pairs->len; i++)
        describe_pair(job->table, &g_array_index(pairs, struct pair, i));
    ppw_table_lead_with_notices(job->table, doubts);
    if (job->query->fail_above >= 0)
        run_gate(job, pairs, MAX(base->len, changed->len));
    return true;
}
