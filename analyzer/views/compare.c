/* The compare view: the change in each function or call path, at each size in common. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/compare_counters.h"
#include "analyzer/views/counter_cells.h"
#include "analyzer/views/edits.h"
#include "analyzer/views/wall.h"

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
    CAUSE,
    BASE_CALLS,
    NEW_CALLS,
    EDIT,
    BY_CALLS,
    BY_SPEED,
    THROTTLED,
    ESTIMATED,
    IMPACT,
    BASE_WALL,
    NEW_WALL,
    WALL_VERDICT,
    FILE_PATH,
    LINE,
    PATH, /* from here on, only by path */
    DEPTH,
    BASE_TOTAL,
    NEW_TOTAL,
    TOTAL_CHANGE,
    TOTAL_VERDICT,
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
    [CAUSE] = { "cause", "Cause", PPW_TYPE_TEXT, false },
    [BASE_CALLS] = { "base_calls", "Base calls", PPW_TYPE_COUNT, false },
    [NEW_CALLS] = { "new_calls", "New calls", PPW_TYPE_COUNT, false },
    [EDIT] = { "edit", "Source lines", PPW_TYPE_TEXT, false },
    [BY_CALLS] = { "change_by_calls_ns", "From the count of calls", PPW_TYPE_DURATION, true },
    [BY_SPEED] = { "change_by_speed_ns", "From the time of a call", PPW_TYPE_DURATION, true },
    [THROTTLED] = { "throttled", "Throttled", PPW_TYPE_FLAG, true },
    [ESTIMATED] = { "estimated", "Estimated", PPW_TYPE_FLAG, true },
    [IMPACT] = { "absolute_change_ns", "Size of change", PPW_TYPE_DURATION, true },
    [BASE_WALL] = { "base_wall_ns", "Base run time", PPW_TYPE_DURATION, true },
    [NEW_WALL] = { "new_wall_ns", "New run time", PPW_TYPE_DURATION, true },
    [WALL_VERDICT] = { "wall_verdict", "Run time verdict", PPW_TYPE_TEXT, true },
    [FILE_PATH] = { "file", "File", PPW_TYPE_TEXT, true },
    [LINE] = { "line", "Line", PPW_TYPE_COUNT, true },
    [PATH] = { "path", "Path", PPW_TYPE_PATH, true },
    [DEPTH] = { "depth", "Depth", PPW_TYPE_COUNT, true },
    [BASE_TOTAL] = { "base_total_ns", "Base total", PPW_TYPE_DURATION, true },
    [NEW_TOTAL] = { "new_total_ns", "New total", PPW_TYPE_DURATION, true },
    [TOTAL_CHANGE] = { "total_change_ns", "Total change", PPW_TYPE_DURATION, false },
    [TOTAL_VERDICT] = { "total_verdict", "Total verdict", PPW_TYPE_TEXT, false },
};

/* Of one function. */
struct versions {
    struct ppw_source sides[PPW_SIDES];
};

struct listing {
    const struct ppw_view_job *job;
    const ppw_comparison *comparison;
    ppw_library *library;
    GHashTable *edits; /* summaries by struct versions, since a function may have many paths */
    bool any_edit;
    bool lacks_time; /* a run has only samples that tell none */
    ppw_compared_counters *counters;
    /* Of the pair in hand. */
    struct ppw_cell nodes, wall[PPW_SIDES], wall_verdict;
};

static void set_times(const struct listing *listing, uint32_t row, const struct ppw_change *change)
{
    const struct ppw_presence *const *sides = change->sides;
    struct ppw_table *table = listing->job->table;
    unsigned all_marks = 0;

    for (int side = 0; side < PPW_SIDES; side++) {
        const struct ppw_presence *own = sides[side];
        unsigned marks = ppw_time_marks(own->estimated, own->throttled);

        all_marks |= marks;
        ppw_table_set(table, row, BASE + side, ppw_marked(ppw_rounded(own->self.mean_ns), marks));
        ppw_table_set(table, row, BASE_WALL + side, listing->wall[side]);
        if (own->calls > 0 || (!own->present && sides[!side]->calls > 0))
            ppw_table_set(table, row, BASE_CALLS + side,
                          ppw_marked(ppw_count(llround(own->calls / own->self.count)),
                                     own->throttled ? PPW_MARK_LOWER_BOUND : 0));
    }
    ppw_table_set(table, row, CHANGE,
                  ppw_marked(ppw_rounded(change->change_ns), all_marks ? PPW_MARK_ESTIMATED : 0));
    ppw_table_set(table, row, RATIO,
                  ppw_ratio(change->change_ns / round(sides[PPW_BASE]->self.mean_ns)));
    ppw_table_set(table, row, IMPACT, ppw_rounded(fabs(change->change_ns)));
    ppw_table_set(table, row, VERDICT, ppw_text(ppw_verdict_name(change->verdict)));
    ppw_table_set(table, row, CAUSE, ppw_text(change->cause));
    ppw_table_set(table, row, BY_CALLS, ppw_rounded(change->by_calls_ns));
    ppw_table_set(table, row, BY_SPEED,
                  ppw_rounded(change->change_ns - round(change->by_calls_ns)));
    ppw_table_set(table, row, THROTTLED,
                  ppw_flag(sides[PPW_BASE]->throttled || sides[PPW_NEW]->throttled));
    ppw_table_set(table, row, ESTIMATED, ppw_flag(all_marks & PPW_MARK_ESTIMATED));
    ppw_table_set(table, row, NODES, listing->nodes);
    ppw_table_set(table, row, WALL_VERDICT, listing->wall_verdict);
}

static bool is_about_time(uint32_t column)
{
    return columns[column].type == PPW_TYPE_DURATION
               ? column != BASE_WALL && column != NEW_WALL
               : column == RATIO || column == VERDICT || column == TOTAL_VERDICT;
}

static uint32_t column_count(const struct ppw_view_job *job)
{
    return job->query->paths ? G_N_ELEMENTS(columns) : PATH;
}

static void set_totals(struct ppw_table *table, uint32_t row, const struct ppw_change *change)
{
    double base_ns = round(change->sides[PPW_BASE]->total.mean_ns);
    double new_ns = round(change->sides[PPW_NEW]->total.mean_ns);

    ppw_table_set(table, row, DEPTH, ppw_count(ppw_table_row(table, row)->depth));
    ppw_table_set(table, row, BASE_TOTAL, ppw_rounded(base_ns));
    ppw_table_set(table, row, NEW_TOTAL, ppw_rounded(new_ns));
    ppw_table_set(table, row, TOTAL_CHANGE, ppw_rounded(new_ns - base_ns));
    ppw_table_set(table, row, TOTAL_VERDICT, ppw_text(ppw_verdict_name(change->total_verdict)));
    ppw_table_set(table, row, IMPACT,
                  ppw_rounded(fmax(fabs(new_ns - base_ns), fabs(change->change_ns))));
}

static guint hash_versions(const void *key)
{
    const struct ppw_source *sides = ((const struct versions *)key)->sides;

    return ((sides[PPW_BASE].file * 2654435761u + sides[PPW_BASE].line) * 2654435761u +
            sides[PPW_NEW].file) *
               2654435761u +
           sides[PPW_NEW].line;
}

static gboolean same_versions(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct versions)) == 0;
}

static bool set_sources(struct listing *listing, uint32_t row, const struct ppw_change *change,
                        GError **error)
{
    struct ppw_source base = change->sides[PPW_BASE]->source,
                      changed = change->sides[PPW_NEW]->source;
    struct ppw_source shown = changed.origin ? changed : base;
    struct ppw_table *table = listing->job->table;
    struct versions versions = { { base, changed } };
    g_auto(ppw_edit) edit = { 0 };
    void *summary;

    ppw_set_place(table, row, PLACE, shown);
    ppw_set_file_and_line(table, row, FILE_PATH, shown);
    ppw_table_set_source(table, row, shown);
    if (base.origin && changed.origin)
        ppw_table_set_base_source(table, row, base);
    if (!g_hash_table_lookup_extended(listing->edits, &versions, NULL, &summary)) {
        if (!ppw_find_edit(listing->library, base, changed, false, &edit, error))
            return false;
        summary = ppw_sum_up_edit(&edit);
        g_hash_table_insert(listing->edits, g_memdup2(&versions, sizeof versions), summary);
        listing->any_edit |= edit.hunks && edit.hunks->len > 0;
    }
    ppw_table_set(table, row, EDIT, ppw_text(summary));
    return true;
}

static void begin_pair(struct listing *listing, const struct ppw_pair *pair)
{
    const struct ppw_repeats *base = pair->sides[PPW_BASE], *changed = pair->sides[PPW_NEW];

    listing->nodes = base->nodes == changed->nodes ? ppw_count(base->nodes) : ppw_text(NULL);
    for (int side = 0; side < PPW_SIDES; side++)
        listing->wall[side] =
            ppw_rounded(ppw_known_wall(ppw_wall_spread(pair->sides[side]).mean_ns));
    listing->wall_verdict =
        ppw_text(ppw_verdict_name(ppw_judge_runs(base, changed, listing->comparison->share)));
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static bool add_pair(struct listing *listing, const struct ppw_pair *pair, GError **error)
{
    const struct ppw_view_job *job = listing->job;
    const ppw_lineup *lineup = listing->comparison->lineup;
    g_autoptr(ppw_side) base = NULL;
    g_autoptr(ppw_side) changed = NULL;
    g_autofree uint32_t *rows = g_new(uint32_t, lineup->entries->len + 1);

    if (!ppw_sides_new(job, lineup, pair->sides, &base, &changed, error))
        return false;
    begin_pair(listing, pair);
    for (uint32_t id = 0; id < lineup->entries->len; id++) {
        const struct ppw_entry *entry = ppw_lineup_entry(lineup, id);

        rows[id] = PPW_NO_ROW;
        if (!base->presences[id].present && !changed->presences[id].present)
            continue;

        struct ppw_change change = ppw_change_of(base, changed, id, listing->comparison->share);

        rows[id] = ppw_table_add_row(job->table,
                                     entry->parent == PPW_NO_ID ? PPW_NO_ROW : rows[entry->parent]);
        ppw_table_set(job->table, rows[id], NAME, ppw_text(entry->name));
        set_times(listing, rows[id], &change);
        if (job->query->paths)
            set_totals(job->table, rows[id], &change);
        for (uint32_t column = 0; listing->lacks_time && column < column_count(job); column++)
            if (is_about_time(column))
                ppw_table_set(job->table, rows[id], column, ppw_text(NULL));
        if (!set_sources(listing, rows[id], &change, error))
            return false;
    }
    ppw_compared_counters_fill(listing->counters, job, lineup, pair, rows);
    return true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

bool ppw_fill_compare(const struct ppw_view_job *job, GError **error)
{
    static const uint32_t minor[] = { PLACE, RATIO, CAUSE, BASE_CALLS, NEW_CALLS, EDIT };
    g_autoptr(ppw_comparison) comparison = ppw_comparison_new(job, error);
    g_autoptr(ppw_library) library = ppw_library_new(job->cancellable);
    g_autoptr(GHashTable) edits =
        g_hash_table_new_full(hash_versions, same_versions, g_free, g_free);
    g_auto(ppw_compared_counters) counters = { 0 };
    struct listing listing = { .job = job,
                               .comparison = comparison,
                               .library = library,
                               .edits = edits,
                               .lacks_time = ppw_stand_in_of_input(job->input),
                               .counters = &counters };

    if (!comparison)
        return false;
    for (uint32_t i = 0; i < column_count(job); i++) {
        struct ppw_column column = columns[i];

        column.hidden |= listing.lacks_time && (is_about_time(i) || (i >= CAUSE && i <= EDIT));
        ppw_table_add_columns(job->table, &column, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(minor); i++)
        ppw_table_make_minor(job->table, minor[i]);
    ppw_table_rank_by(job->table, IMPACT);
    if (!ppw_compared_counters_begin(&counters, job, error))
        return false;
    for (uint32_t column = BASE; job->query->counter && column <= NEW; column++)
        ppw_table_make_minor(job->table, column);
    ppw_table_set_fact(job->table, "base_ns", ppw_text(job->input->revisions[PPW_BASE].name));
    ppw_table_set_fact(job->table, "new_ns", ppw_text(job->input->revisions[PPW_NEW].name));
    for (guint i = 0; i < comparison->pairs->len; i++) {
        ppw_progress_report(&job->progress, (double)i / comparison->pairs->len);
        if (!add_pair(&listing, ppw_pair_at(comparison, i), error))
            return false;
    }
    if (listing.any_edit)
        ppw_table_add_notice(job->table, "source_edited",
                             "The diff view shows each edit beside its function's change in time.");
    ppw_conclude_comparison(job, comparison);
    return true;
}
