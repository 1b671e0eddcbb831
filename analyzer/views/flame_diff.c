/* The flame-diff view: two sides' call trees laid over each other. */
#include "analyzer/views/catalog.h"
#include "analyzer/views/changes.h"
#include "analyzer/views/counter_cells.h"

#include <inttypes.h>

enum {
    NAME,
    PATH,
    FIRST_TOTAL,
    CHANGE = FIRST_TOTAL + PPW_SIDES,
    FIRST_SELF,
    SELF_CHANGE = FIRST_SELF + PPW_SIDES,
    COLUMNS
};

static const struct ppw_column columns[COLUMNS] = {
    { "name", "Name", PPW_TYPE_TEXT, false },
    { "path", "Path", PPW_TYPE_PATH, true },
    { "base_total_ns", "Base total", PPW_TYPE_DURATION, false },
    { "new_total_ns", "New total", PPW_TYPE_DURATION, false },
    { "total_change_ns", "Change", PPW_TYPE_DURATION, false },
    { "base_self_ns", "Base self", PPW_TYPE_DURATION, false },
    { "new_self_ns", "New self", PPW_TYPE_DURATION, false },
    { "self_change_ns", "Self change", PPW_TYPE_DURATION, false },
};

#define DIFFERENCE \
    .place = PPW_CHART_MAIN, .zoom = PPW_ZOOM_X, .x = "name", .reference = "self_change_ns"

const struct ppw_chart ppw_flame_diff_charts[] = {
    { "new", "Time in {new}, and its change from {base}", ppw_chart_flame, "New", DIFFERENCE,
      .values = { "new_total_ns", "base_total_ns", "total_change_ns", "self_change_ns" } },
    { "base", "Time in {base}, and its change to {new}", ppw_chart_flame, "Base", DIFFERENCE,
      .values = { "base_total_ns", "new_total_ns", "total_change_ns", "self_change_ns" } },
    { 0 },
};

static void set_times(struct ppw_table *table, uint32_t row, uint32_t first_column, double base_ns,
                      double new_ns, const unsigned marks[PPW_SIDES])
{
    ppw_table_set(table, row, first_column + PPW_BASE,
                  ppw_marked(ppw_rounded(base_ns), marks[PPW_BASE]));
    ppw_table_set(table, row, first_column + PPW_NEW,
                  ppw_marked(ppw_rounded(new_ns), marks[PPW_NEW]));
    ppw_table_set(table, row, first_column + PPW_SIDES,
                  ppw_marked(ppw_rounded(new_ns - base_ns),
                             marks[PPW_BASE] | marks[PPW_NEW] ? PPW_MARK_ESTIMATED : 0));
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
static void add_rows(struct ppw_table *table, const ppw_lineup *lineup, const ppw_side *base_side,
                     const ppw_side *new_side)
{
    g_autofree uint32_t *rows = g_new(uint32_t, lineup->entries->len);

    for (uint32_t i = 0; i < lineup->entries->len; i++) {
        const struct ppw_entry *entry = ppw_lineup_entry(lineup, i);
        const struct ppw_presence *base = &base_side->presences[i],
                                  *changed = &new_side->presences[i];
        const unsigned marks[PPW_SIDES] = { ppw_time_marks(base->estimated, base->throttled),
                                            ppw_time_marks(changed->estimated,
                                                           changed->throttled) };

        rows[i] = PPW_NO_ROW;
        if (!base->present && !changed->present)
            continue;
        rows[i] =
            ppw_table_add_row(table, entry->parent == PPW_NO_ID ? PPW_NO_ROW : rows[entry->parent]);
        ppw_table_set(table, rows[i], NAME, ppw_text(entry->name));
        set_times(table, rows[i], FIRST_TOTAL, base->total.mean_ns, changed->total.mean_ns, marks);
        set_times(table, rows[i], FIRST_SELF, base->self.mean_ns, changed->self.mean_ns, marks);
        ppw_table_set_source(table, rows[i], entry->source);
        if (base->source.origin && changed->source.origin)
            ppw_table_set_base_source(table, rows[i], base->source);
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* The size that is `wanted`, or the largest that both sides have, or else the largest of each.
 * False if a side lacks the wanted one. */
static bool choose_size(GArray *const sizes[PPW_SIDES], int64_t wanted,
                        const struct ppw_repeats *chosen[PPW_SIDES])
{
    bool found = false;

    for (int side = 0; side < PPW_SIDES; side++)
        chosen[side] = ppw_repeats_at(sizes[side], sizes[side]->len - 1);
    for (unsigned i = 0; i < sizes[PPW_BASE]->len; i++)
        for (unsigned j = 0; j < sizes[PPW_NEW]->len; j++) {
            uint32_t nodes = ppw_repeats_at(sizes[PPW_BASE], i)->nodes;

            if (nodes == ppw_repeats_at(sizes[PPW_NEW], j)->nodes &&
                (wanted == PPW_ALL || wanted == nodes)) {
                chosen[PPW_BASE] = ppw_repeats_at(sizes[PPW_BASE], i);
                chosen[PPW_NEW] = ppw_repeats_at(sizes[PPW_NEW], j);
                found = true;
            }
        }
    return found || wanted == PPW_ALL;
}

static void add_notices(const struct ppw_view_job *job, GArray *const sizes[PPW_SIDES],
                        const struct ppw_repeats *const chosen[PPW_SIDES])
{
    unsigned told = 0;

    if (chosen[PPW_BASE]->nodes != chosen[PPW_NEW]->nodes)
        ppw_table_add_notice(job->table, "different_sizes",
                             "The sides have no size in common: the base has %u nodes and the new "
                             "one %u. Times are summed over threads.",
                             chosen[PPW_BASE]->nodes, chosen[PPW_NEW]->nodes);
    else if (job->query->size == PPW_ALL && (sizes[PPW_BASE]->len > 1 || sizes[PPW_NEW]->len > 1))
        ppw_table_add_notice(
            job->table, "size_chosen",
            "These are the runs of %u nodes, the largest size that both sides have.",
            chosen[PPW_NEW]->nodes);
    ppw_notice_different_conditions(job->table, chosen[PPW_BASE]->runs->pdata[0],
                                    chosen[PPW_NEW]->runs->pdata[0], &told);
}

bool ppw_fill_flame_diff(const struct ppw_view_job *job, GError **error)
{
    const struct ppw_input_revision *revisions = job->input->revisions;
    g_autoptr(GArray) base = ppw_repeats_of(&revisions[PPW_BASE], job->table);
    g_autoptr(GArray) changed = ppw_repeats_of(&revisions[PPW_NEW], job->table);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    GArray *const sizes[PPW_SIDES] = { base, changed };
    const struct ppw_repeats *chosen[PPW_SIDES];

    if (!base->len || !changed->len)
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "%s has no run to compare",
                             revisions[base->len ? PPW_NEW : PPW_BASE].name);
    if (ppw_stand_in_of_input(job->input))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "a run's samples tell no time; compare --paths shows the change in %s",
                             ppw_stand_in_of_input(job->input));
    if (!choose_size(sizes, job->query->size, chosen))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "%s and %s do not both have a run of %" PRId64 " nodes",
                             revisions[PPW_BASE].name, revisions[PPW_NEW].name, job->query->size);
    add_notices(job, sizes, chosen);
    for (int side = 0; side < PPW_SIDES; side++)
        g_ptr_array_extend(runs, chosen[side]->runs, NULL, NULL);

    struct ppw_query by_path = *job->query;
    struct ppw_view_job summing = *job;

    by_path.paths = true;
    summing.query = &by_path;

    g_autoptr(ppw_lineup) lineup = ppw_lineup_new(runs, true);
    g_autoptr(ppw_side) base_side = NULL;
    g_autoptr(ppw_side) new_side = NULL;

    if (!ppw_sides_new(&summing, lineup, chosen, &base_side, &new_side, error))
        return false;
    ppw_table_add_columns(job->table, columns, COLUMNS);
    ppw_table_rank_by(job->table, FIRST_TOTAL + PPW_NEW);
    ppw_table_set_fact(job->table, "base", ppw_text(revisions[PPW_BASE].name));
    ppw_table_set_fact(job->table, "new", ppw_text(revisions[PPW_NEW].name));
    add_rows(job->table, lineup, base_side, new_side);
    return true;
}
