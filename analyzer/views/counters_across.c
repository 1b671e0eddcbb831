/* Finds a counter in each run, and takes its means over repeats. */
#include "analyzer/views/counters_across.h"

#include "format/store/counts.h"

static gboolean is_same(const void *left, const void *right)
{
    const struct ppw_counter *a = left, *b = right;

    return g_str_equal(a->name, b->name) && g_str_equal(a->unit, b->unit) &&
           a->is_level == b->is_level &&
           (a->scope == PPW_SCOPE_PROGRAM) == (b->scope == PPW_SCOPE_PROGRAM);
}

static uint32_t id_in(const struct ppw_records *records, const struct ppw_counter *counter)
{
    for (uint32_t id = 0; id < records->counter_count; id++)
        if (is_same(&records->counters[id], counter))
            return id;
    return PPW_NO_ID;
}

GPtrArray *ppw_counters_of_input(const struct ppw_input *input, bool has_streams)
{
    GPtrArray *counters = g_ptr_array_new();

    for (uint32_t i = 0; i < input->revision_count; i++)
        for (uint32_t nth = 0; nth < input->revisions[i].run_count; nth++) {
            const struct ppw_input_run *run = &input->revisions[i].runs[nth];
            const struct ppw_records *records = !run->reader ? NULL
                                                : has_streams
                                                    ? ppw_reader_records_with_streams(run->reader)
                                                    : ppw_run_records(run);

            for (uint32_t id = 0; records && id < records->counter_count; id++)
                if (!g_ptr_array_find_with_equal_func(counters, &records->counters[id], is_same,
                                                      NULL))
                    g_ptr_array_add(counters, (void *)&records->counters[id]);
        }
    return counters;
}

void ppw_add_counter_columns(struct ppw_table *table, const GPtrArray *counters)
{
    for (guint i = 0; i < counters->len; i++)
        ppw_counter_column(table, counters->pdata[i], false, PPW_AGGREGATE_SUM);
}

/* Until finish_mean(), `threads` counts the runs. */
static void add_run(struct ppw_counted *mean, const struct ppw_counted *run)
{
    if (!run->threads)
        return;
    mean->value = ppw_counts_join(false, mean->value, run->value);
    mean->threads++;
    mean->marks |= run->marks;
}

static void finish_mean(struct ppw_counted *mean)
{
    if (mean->threads)
        mean->value = (int64_t)(((uint64_t)mean->value + mean->threads / 2) / mean->threads);
}

/* An experiment's counter is scaled up to the turns of the others, as a multiplexed one is. */
static struct ppw_counted counted_by_agent(const struct ppw_records *records, uint32_t id)
{
    struct ppw_counted whole = { 0 };

    for (uint32_t i = 0; i < records->counter_sum_count; i++) {
        const struct ppw_counter_sum *sum = &records->counter_sums[i];

        if (sum->counter != id)
            continue;
        struct ppw_counted part = ppw_counted_at(records, sum->location, id);

        if (records->counters[id].turn && sum->running_ns > 0)
            part = ppw_counted_for_all_turns(part.value,
                                             (double)sum->running_ns / (double)sum->enabled_ns);
        ppw_counted_combine(&whole, &part, &records->counters[id], PPW_AGGREGATE_SUM);
    }
    return whole;
}

struct ppw_counted ppw_counted_for_all_turns(int64_t value, double share)
{
    return (struct ppw_counted){ (int64_t)MIN((double)value / MIN(ABS(share), 1),
                                              (double)PPW_MAX_TIME_NS),
                                 1, PPW_MARK_ESTIMATED };
}

struct ppw_counted ppw_counted_in_runs(const GPtrArray *runs, const struct ppw_counter *counter)
{
    struct ppw_counted mean = { 0 };

    for (guint i = 0; i < runs->len; i++) {
        const struct ppw_input_run *run = runs->pdata[i];
        const struct ppw_records *all = ppw_reader_records_with_streams(run->reader);
        uint32_t id = id_in(all, counter);
        struct ppw_counted whole = id < all->first_stream.counter
                                       ? ppw_counted_in_run(ppw_run_records(run), id)
                                       : counted_by_agent(all, id);

        add_run(&mean, &whole);
    }
    finish_mean(&mean);
    return mean;
}

void ppw_set_counters_of_runs(struct ppw_table *table, uint32_t row, uint32_t first,
                              const GPtrArray *counters, const GPtrArray *runs)
{
    for (guint i = 0; i < counters->len; i++) {
        struct ppw_counted mean = ppw_counted_in_runs(runs, counters->pdata[i]);

        ppw_table_set(table, row, first + i,
                      ppw_counted_cell(&mean, counters->pdata[i], PPW_AGGREGATE_SUM));
    }
}

/* Calls that were not read got their counts from samples, which took them from their callers. */
static void mark_sampled(const struct ppw_records *records, const uint32_t *places,
                         struct ppw_entry_counts *own)
{
    for (uint32_t i = 0; i < records->total_cost_count; i++) {
        const struct ppw_cost *cost = &records->total_costs[i];
        uint32_t parent = records->paths[cost->path].parent;

        if (parent == PPW_NO_ID ||
            (cost->calls && !cost->unread && !ppw_path_region(records, cost->path)->throttled))
            continue;
        own[places[cost->path]].self.marks |= PPW_MARK_ESTIMATED;
        own[places[cost->path]].total.marks |= PPW_MARK_ESTIMATED;
        if (cost->calls)
            own[places[parent]].self.marks |= PPW_MARK_ESTIMATED;
    }
}

static void add_path(struct ppw_counted *into, const struct ppw_counter *counter, int64_t value,
                     bool is_estimated)
{
    ppw_counted_combine(
        into,
        &(struct ppw_counted){ value, value != PPW_UNKNOWN, is_estimated ? PPW_MARK_ESTIMATED : 0 },
        counter, PPW_AGGREGATE_SUM);
}

/* False if it did not count in the run. */
static bool read_run(const ppw_lineup *lineup, const struct ppw_input_run *run,
                     const struct ppw_counter *counter, struct ppw_entry_counts *own)
{
    const struct ppw_records *records = ppw_run_records(run);
    const uint32_t *places = ppw_lineup_places(lineup, run);
    uint32_t id = id_in(records, counter);
    struct ppw_counted whole = ppw_counted_in_run(records, id);
    struct ppw_counted none = { 0, !counter->is_level, whole.marks };

    if (!whole.threads)
        return false;
    if (counter->scope == PPW_SCOPE_PROCESS || counter->scope == PPW_SCOPE_HOST)
        none.marks |= PPW_MARK_ESTIMATED;
    for (uint32_t entry = 0; entry < lineup->entries->len; entry++)
        own[entry] = (struct ppw_entry_counts){ none, none };
    if (counter->scope != PPW_SCOPE_PROGRAM)
        mark_sampled(records, places, own);
    for (uint32_t i = 0; i < records->total_count_count; i++) {
        const struct ppw_path_count *count = &records->total_counts[i];
        struct ppw_entry_counts *entry = &own[places[count->path]];
        bool is_root = records->paths[count->path].parent == PPW_NO_ID;

        if (count->counter != id)
            continue;
        add_path(&entry->self, counter, count->self, count->self_estimated);
        add_path(&entry->total, counter, count->self,
                 is_root ? count->self_estimated : count->total_estimated);
    }
    for (uint32_t entry = lineup->entries->len; entry-- > 0;) {
        uint32_t parent = ppw_lineup_entry(lineup, entry)->parent;

        if (parent != PPW_NO_ID && own[entry].total.threads)
            add_path(&own[parent].total, counter, own[entry].total.value, false);
    }
    return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
struct ppw_entry_counts *ppw_counted_by_entry(const ppw_lineup *lineup, const GPtrArray *runs,
                                              const struct ppw_counter *counter)
{
    uint32_t count = lineup->entries->len;
    struct ppw_entry_counts *means = g_new0(struct ppw_entry_counts, count + 1);
    g_autofree struct ppw_entry_counts *own = g_new0(struct ppw_entry_counts, count + 1);

    for (guint i = 0; i < runs->len; i++) {
        if (!read_run(lineup, runs->pdata[i], counter, own))
            continue;
        for (uint32_t entry = 0; entry < count; entry++) {
            add_run(&means[entry].self, &own[entry].self);
            add_run(&means[entry].total, &own[entry].total);
        }
    }
    for (uint32_t entry = 0; entry < count; entry++) {
        finish_mean(&means[entry].self);
        finish_mean(&means[entry].total);
    }
    return means;
}

void ppw_set_counters_of_entries(struct ppw_table *table, const uint32_t *rows, uint32_t first,
                                 const GPtrArray *counters, const ppw_lineup *lineup,
                                 const GPtrArray *runs)
{
    for (guint i = 0; i < counters->len; i++) {
        g_autofree struct ppw_entry_counts *counts =
            ppw_counted_by_entry(lineup, runs, counters->pdata[i]);

        for (uint32_t entry = 0; entry < lineup->entries->len; entry++)
            if (rows[entry] != PPW_NO_ROW)
                ppw_table_set(
                    table, rows[entry], first + i,
                    ppw_counted_cell(&counts[entry].self, counters->pdata[i], PPW_AGGREGATE_SUM));
    }
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
