/* The trend view: run time, or one function's time, through all revisions at each size. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/comparison.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/counters_across.h"
#include "analyzer/views/wall.h"

#include <math.h>

enum {
    REVISION,
    NODES,
    RUNS,
    TIME,
    RATIO,
    VERDICT,
    OVERALL_RATIO,
    OVERALL_VERDICT,
    NAME,
    NAME_CHANGE,
    LEAST,
    GREATEST,
    PREVIOUS,
    SERIES,
};

static const struct ppw_column columns[] = {
    [REVISION] = { "revision", "Revision", PPW_TYPE_TEXT, false },
    [NODES] = { "nodes", "Nodes", PPW_TYPE_COUNT, false },
    [RUNS] = { "runs", "Runs", PPW_TYPE_COUNT, false },
    [TIME] = { "time_ns", "Time", PPW_TYPE_DURATION, false },
    [RATIO] = { "change_ratio", "Change", PPW_TYPE_RATIO, false },
    [VERDICT] = { "verdict", "Verdict", PPW_TYPE_TEXT, false },
    [OVERALL_RATIO] = { "overall_ratio", "Since the first", PPW_TYPE_RATIO, false },
    [OVERALL_VERDICT] = { "overall_verdict", "Overall", PPW_TYPE_TEXT, false },
    [NAME] = { "name", "Changed most", PPW_TYPE_TEXT, false },
    [NAME_CHANGE] = { "change_ns", "By", PPW_TYPE_DURATION, false },
    [LEAST] = { "min_ns", "Fastest", PPW_TYPE_DURATION, true },
    [GREATEST] = { "max_ns", "Slowest", PPW_TYPE_DURATION, true },
    [PREVIOUS] = { "previous", "Compared with", PPW_TYPE_TEXT, true },
    [SERIES] = { "series", "Size", PPW_TYPE_TEXT, true },
};

/* The first and the latest revision that have one size. */
struct history {
    ppw_side *first, *latest;
    const char *latest_name;
};

struct listing {
    const struct ppw_view_job *job;
    ppw_lineup *lineup;
    uint32_t followed; /* an entry, or PPW_NO_ID for the run time */
    GHashTable *histories;
    double share;
    unsigned told;
    const GPtrArray *counters;
};

static void free_history(void *data)
{
    struct history *history = data;

    if (history->latest != history->first)
        ppw_side_free(history->latest);
    ppw_side_free(history->first);
    g_free(history);
}

static struct ppw_spread time_of(const struct listing *listing, const ppw_side *side)
{
    return listing->followed == PPW_NO_ID ? ppw_wall_spread(side->repeats)
                                          : side->presences[listing->followed].self;
}

/* Sets a ratio's column and the verdict's after it. */
static void set_change(const struct listing *listing, uint32_t row, uint32_t column,
                       const ppw_side *base, const ppw_side *side)
{
    enum ppw_verdict verdict = ppw_judge_runs(base->repeats, side->repeats, listing->share);
    uint32_t entry = listing->followed;

    if (entry != PPW_NO_ID) {
        ppw_side one[PPW_SIDES] = { *base, *side };

        if (!base->presences[entry].present && !side->presences[entry].present)
            return;
        /* It is the only function that is tested. */
        for (int i = 0; i < PPW_SIDES; i++)
            one[i].tested_ns = one[i].presences[entry].self.mean_ns;
        verdict = ppw_change_of(&one[PPW_BASE], &one[PPW_NEW], entry, listing->share).verdict;
    }
    ppw_table_set(listing->job->table, row, column,
                  ppw_ratio(time_of(listing, side).mean_ns / time_of(listing, base).mean_ns - 1));
    ppw_table_set(listing->job->table, row, column + 1, ppw_text(ppw_verdict_name(verdict)));
}

/* Among the functions with a verdict that goes the way of the run time. */
static void name_largest_change(const struct listing *listing, uint32_t row, const ppw_side *base,
                                const ppw_side *side)
{
    struct ppw_table *table = listing->job->table;
    double direction = time_of(listing, side).mean_ns < time_of(listing, base).mean_ns ? -1 : 1;
    struct ppw_change largest = { 0 };
    uint32_t found = PPW_NO_ID;

    for (uint32_t entry = 0; entry < listing->lineup->entries->len; entry++) {
        double change_ns =
            side->presences[entry].self.mean_ns - base->presences[entry].self.mean_ns;

        if (listing->followed == PPW_NO_ID ? direction * change_ns <= fabs(largest.change_ns)
                                           : entry != listing->followed)
            continue;

        struct ppw_change change = ppw_change_of(base, side, entry, listing->share);

        if (entry == listing->followed ||
            (change.verdict != PPW_VERDICT_UNCLEAR && change.verdict != PPW_VERDICT_SAME)) {
            largest = change;
            found = entry;
        }
    }
    if (found == PPW_NO_ID)
        return;

    struct ppw_source before = base->presences[found].source, after = side->presences[found].source;

    ppw_table_set(table, row, NAME, ppw_text(ppw_lineup_entry(listing->lineup, found)->name));
    ppw_table_set(table, row, NAME_CHANGE, ppw_rounded(largest.change_ns));
    ppw_table_set_source(table, row, after.origin ? after : before);
    if (before.origin && after.origin)
        ppw_table_set_base_source(table, row, before);
}

static uint32_t add_row(const struct listing *listing, const char *revision, const ppw_side *side)
{
    struct ppw_table *table = listing->job->table;
    struct ppw_spread time = time_of(listing, side);
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW), nodes = side->repeats->nodes;
    g_autofree char *series = g_strdup_printf("%u %s", nodes, nodes == 1 ? "node" : "nodes");
    const struct ppw_presence *own =
        listing->followed == PPW_NO_ID ? NULL : &side->presences[listing->followed];

    if (own ? ppw_stand_in_of_input(listing->job->input) != NULL
            : isnan(ppw_known_wall(time.least_ns)))
        time.mean_ns = time.least_ns = time.greatest_ns = NAN;
    ppw_table_set(table, row, REVISION, ppw_text(revision));
    ppw_table_set(table, row, NODES, ppw_count(nodes));
    ppw_table_set(table, row, SERIES, ppw_text(series));
    ppw_table_set(table, row, RUNS, ppw_count(time.count));
    ppw_table_set(table, row, TIME,
                  ppw_marked(ppw_rounded(time.mean_ns),
                             own ? ppw_time_marks(own->estimated, own->throttled) : 0));
    ppw_table_set(table, row, LEAST, ppw_rounded(time.least_ns));
    ppw_table_set(table, row, GREATEST, ppw_rounded(time.greatest_ns));
    return row;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that the table takes the history. */
static void set_counters(const struct listing *listing, uint32_t row, const GPtrArray *runs)
{
    struct ppw_table *table = listing->job->table;

    if (listing->followed == PPW_NO_ID) {
        ppw_set_counters_of_runs(table, row, G_N_ELEMENTS(columns), listing->counters, runs);
        return;
    }

    g_autofree uint32_t *rows = g_new(uint32_t, listing->lineup->entries->len);

    for (uint32_t entry = 0; entry < listing->lineup->entries->len; entry++)
        rows[entry] = entry == listing->followed ? row : PPW_NO_ROW;
    ppw_set_counters_of_entries(table, rows, G_N_ELEMENTS(columns), listing->counters,
                                listing->lineup, runs);
}

static bool add_size(struct listing *listing, const char *revision,
                     const struct ppw_repeats *repeats, GError **error)
{
    ppw_side *side = ppw_side_new(listing->job, listing->lineup, repeats, error);
    void *key = GUINT_TO_POINTER(repeats->nodes);
    struct history *history = g_hash_table_lookup(listing->histories, key);

    if (!side)
        return false;

    uint32_t row = add_row(listing, revision, side);

    set_counters(listing, row, repeats->runs);
    if (history) {
        ppw_table_set(listing->job->table, row, PREVIOUS, ppw_text(history->latest_name));
        set_change(listing, row, RATIO, history->latest, side);
        set_change(listing, row, OVERALL_RATIO, history->first, side);
        name_largest_change(listing, row, history->latest, side);
        ppw_notice_doubts(listing->job->table, history->latest->repeats, repeats, &listing->told);
        if (history->latest != history->first)
            ppw_side_free(history->latest);
    } else {
        history = g_new(struct history, 1);
        history->first = side;
        g_hash_table_insert(listing->histories, key, history);
    }
    history->latest = side;
    history->latest_name = revision;
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static bool choose_function(struct listing *listing, GError **error)
{
    const char *name = listing->job->query->function;
    unsigned count = 0;

    for (uint32_t entry = 0; name && entry < listing->lineup->entries->len; entry++)
        if (g_str_equal(ppw_lineup_entry(listing->lineup, entry)->name, name) && count++ == 0)
            listing->followed = entry;
    if (name && count == 0)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "no run has a function '%s'", name);
    if (count > 1)
        ppw_table_add_notice(listing->job->table, "namesakes",
                             "%u functions are called %s. This is the first that ran.", count,
                             name);
    return true;
}

bool ppw_fill_trend(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_input *input = job->input;
    g_autoptr(GPtrArray) revisions = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    guint rows = 0;

    for (uint32_t i = 0; i < input->revision_count; i++) {
        GArray *sizes = ppw_chosen_repeats(job, &input->revisions[i]);

        g_ptr_array_add(revisions, sizes);
        ppw_gather_runs(runs, sizes);
        rows += sizes->len;
    }

    g_autoptr(ppw_lineup) lineup = ppw_lineup_new(runs, false);
    g_autoptr(GHashTable) histories = g_hash_table_new_full(NULL, NULL, NULL, free_history);
    g_autoptr(GPtrArray) counters = ppw_counters_of_input(input, !job->query->function);
    struct listing listing = { job, lineup, PPW_NO_ID, histories, 1.0 / MAX(rows, 1), 0, counters };
    g_autofree char *of = g_strconcat(job->query->function ? "of self time in " : "of run time",
                                      job->query->function, NULL);

    ppw_table_add_columns(job->table, columns, G_N_ELEMENTS(columns));
    ppw_add_counter_columns(job->table, counters);
    ppw_table_make_minor(job->table, RUNS);
    ppw_table_make_minor(job->table, OVERALL_VERDICT);
    ppw_table_set_fact(job->table, "of", ppw_text(of));
    if (!choose_function(&listing, error))
        return false;
    for (uint32_t i = 0; i < input->revision_count; i++) {
        const GArray *sizes = revisions->pdata[i];

        ppw_progress_report(&job->progress, (double)i / input->revision_count);
        for (guint size = 0; size < sizes->len; size++)
            if (!add_size(&listing, input->revisions[i].name, ppw_repeats_at(sizes, size), error))
                return false;
    }
    if (rows == g_hash_table_size(histories))
        ppw_table_add_notice(job->table, "no_trend",
                             "A trend needs two revisions or more with runs of the same size.");
    return true;
}
