/* Each counter on both sides of a comparison, and its change. */
#include "analyzer/views/compare_counters.h"

#include "analyzer/views/counters_across.h"
#include "viz/cell_text.h"

enum {
    BASE,
    NEW,
    CHANGE,
    RATIO,
    IMPACT,
    GROUP, /* by path, a second group has the totals */
};

static const struct {
    const char *id, *title;
} prefixes[][GROUP] = {
    { { "base_", "Base " },
      { "new_", "New " },
      { "change_", "Change in " },
      { "change_ratio_", "Change % in " },
      { "absolute_change_", "Size of change in " } },
    { { "base_total_", "Base total " },
      { "new_total_", "New total " },
      { "total_change_", "Total change in " },
      { "total_change_ratio_", "Total change % in " },
      { "absolute_total_change_", "Size of total change in " } },
};

static uint32_t columns_each(const struct ppw_view_job *job)
{
    return job->query->paths ? 2 * GROUP : GROUP;
}

/* Only the chosen counter shows more than its change. */
static void add_columns(const struct ppw_view_job *job, const struct ppw_counter *counter,
                        bool is_chosen)
{
    for (uint32_t i = 0; i < columns_each(job); i++) {
        uint32_t part = i % GROUP;
        bool is_main = i + GROUP >= columns_each(job);
        struct ppw_column form = {
            prefixes[i / GROUP][part].id,
            prefixes[i / GROUP][part].title,
            part == RATIO ? PPW_TYPE_RATIO : ppw_counter_type(counter, PPW_AGGREGATE_SUM),
            part == IMPACT || !(is_main && (is_chosen || part == CHANGE)),
        };

        ppw_counter_column_like(job->table, counter, form);
    }
}

static bool is_read_by_agent(const struct ppw_input *input, const char *name)
{
    g_autoptr(GPtrArray) all = ppw_counters_of_input(input, true);

    for (guint i = 0; i < all->len; i++)
        if (g_str_equal(((const struct ppw_counter *)all->pdata[i])->name, name))
            return true;
    return false;
}

bool ppw_compared_counters_begin(ppw_compared_counters *compared, const struct ppw_view_job *job,
                                 GError **error)
{
    const char *wanted =
        job->query->counter ? job->query->counter : ppw_stand_in_of_input(job->input);

    *compared = (ppw_compared_counters){ ppw_counters_of_input(job->input, false),
                                         ppw_table_column_count(job->table), PPW_NO_ID };
    for (guint i = 0; i < compared->counters->len; i++) {
        const struct ppw_counter *counter = compared->counters->pdata[i];

        if (compared->chosen == PPW_NO_ID && !g_strcmp0(wanted, counter->name))
            compared->chosen = i;
        add_columns(job, counter, compared->chosen == i);
        if (compared->chosen == i)
            ppw_table_rank_by(job->table, ppw_table_column_count(job->table) - GROUP + IMPACT);
    }
    if (wanted && compared->chosen == PPW_NO_ID && is_read_by_agent(job->input, wanted))
        return ppw_view_fail(error, PPW_VIEW_ERROR_DATA,
                             "an agent read %s, so it is not known by function; without --counter, "
                             "a note compares its totals",
                             wanted);
    return !wanted || compared->chosen != PPW_NO_ID ||
           ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "no run has a counter named %s", wanted);
}

static void work_out(struct ppw_cell cells[GROUP], const struct ppw_counter *counter,
                     const struct ppw_counted *base, const struct ppw_counted *changed)
{
    struct ppw_counted change = { changed->value - base->value, base->threads && changed->threads,
                                  base->marks || changed->marks ? PPW_MARK_ESTIMATED : 0 };

    cells[BASE] = ppw_counted_cell(base, counter, PPW_AGGREGATE_SUM);
    cells[NEW] = ppw_counted_cell(changed, counter, PPW_AGGREGATE_SUM);
    cells[CHANGE] = ppw_counted_cell(&change, counter, PPW_AGGREGATE_SUM);
    cells[RATIO] =
        change.threads && base->value
            ? ppw_marked(ppw_ratio((double)change.value / (double)base->value), change.marks)
            : ppw_text(NULL);
    change.value = ABS(change.value);
    cells[IMPACT] = ppw_counted_cell(&change, counter, PPW_AGGREGATE_SUM);
}

static void set_group(struct ppw_table *table, uint32_t row, uint32_t first,
                      const struct ppw_cell cells[GROUP])
{
    for (uint32_t part = 0; part < GROUP; part++)
        ppw_table_set(table, row, first + part, cells[part]);
}

static void describe_whole(GString *text, const struct ppw_counter *counter,
                           const struct ppw_pair *pair)
{
    struct ppw_counted base = ppw_counted_in_runs(pair->sides[PPW_BASE]->runs, counter);
    struct ppw_counted changed = ppw_counted_in_runs(pair->sides[PPW_NEW]->runs, counter);
    struct ppw_cell cells[GROUP];

    if (!base.threads && !changed.threads)
        return;
    g_string_append_printf(text, "%s%s", text->len ? "; " : "", counter->name);
    if (!base.threads || !changed.threads) {
        g_string_append(text, " was counted on one side only");
        return;
    }
    work_out(cells, counter, &base, &changed);
    g_string_append(text, " went from ");
    ppw_format_cell(text, &cells[BASE]);
    g_string_append(text, " to ");
    ppw_format_cell(text, &cells[NEW]);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_compared_counters_fill(const ppw_compared_counters *compared,
                                const struct ppw_view_job *job, const ppw_lineup *lineup,
                                const struct ppw_pair *pair, const uint32_t *rows)
{
    g_autoptr(GString) wholes = g_string_new(NULL);
    g_autoptr(GPtrArray) all = ppw_counters_of_input(job->input, true);
    uint32_t nodes = pair->sides[PPW_NEW]->nodes;
    struct ppw_cell cells[GROUP];

    for (guint i = 0; i < compared->counters->len; i++) {
        const struct ppw_counter *counter = compared->counters->pdata[i];
        uint32_t first = compared->first_column + i * columns_each(job);
        g_autofree struct ppw_entry_counts *base =
            ppw_counted_by_entry(lineup, pair->sides[PPW_BASE]->runs, counter);
        g_autofree struct ppw_entry_counts *changed =
            ppw_counted_by_entry(lineup, pair->sides[PPW_NEW]->runs, counter);

        for (uint32_t entry = 0; entry < lineup->entries->len; entry++) {
            if (rows[entry] == PPW_NO_ROW)
                continue;
            work_out(cells, counter, &base[entry].self, &changed[entry].self);
            set_group(job->table, rows[entry], first, cells);
            if (!job->query->paths)
                continue;
            work_out(cells, counter, &base[entry].total, &changed[entry].total);
            set_group(job->table, rows[entry], first + GROUP, cells);
        }
    }
    for (guint i = 0; i < all->len; i++)
        describe_whole(wholes, all->pdata[i], pair);
    if (wholes->len)
        ppw_table_add_notice(job->table, "counter_totals", "At %u %s, in all: %s.", nodes,
                             nodes == 1 ? "node" : "nodes", wholes->str);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_compared_counters_clear(ppw_compared_counters *compared)
{
    g_clear_pointer(&compared->counters, g_ptr_array_unref);
}
