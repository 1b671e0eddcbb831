/* Keeps a cost for each caption and a tally for each caption and counter. */
#include "format/foreign/pmctrack_sums.h"

#include "format/wire/compare.h"

#include <math.h>

struct tally {
    uint32_t path, counter;
    int64_t value, running_ns;
    bool is_multiplied;
};

struct ppw_pmc_sums {
    const GArray *counters;
    GHashTable *tallies, *costs; /* by path and counter; by path */
    int64_t table, enabled_ns, known_ns;
};

#define COUNTER(sums, id) (&g_array_index((sums)->counters, struct ppw_counter, id))

ppw_pmc_sums *ppw_pmc_sums_new(const GArray *counters)
{
    ppw_pmc_sums *sums = g_new0(ppw_pmc_sums, 1);

    sums->counters = counters;
    sums->tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    sums->costs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return sums;
}

void ppw_pmc_sums_free(ppw_pmc_sums *sums)
{
    g_hash_table_unref(sums->tallies);
    g_hash_table_unref(sums->costs);
    g_free(sums);
}

static void *find_or_add(GHashTable *table, uint32_t key, size_t size)
{
    void *found = g_hash_table_lookup(table, GUINT_TO_POINTER(key));

    if (!found)
        g_hash_table_insert(table, GUINT_TO_POINTER(key), found = g_malloc0(size));
    return found;
}

void ppw_pmc_sums_add(ppw_pmc_sums *sums, const struct ppw_pmc_row *row,
                      const struct ppw_pmc_span *span)
{
    struct ppw_cost *cost = find_or_add(sums->costs, span->path, sizeof *cost);

    cost->path = span->path;
    cost->calls += sums->table != span->table;
    cost->self_ns += span->known_ns;
    sums->table = span->table;
    sums->known_ns += span->known_ns;
    sums->enabled_ns = ppw_pmc_later(sums->enabled_ns, span->step_ns);
    for (const struct ppw_pmc_value *at = row->values; at < row->values + row->count; at++) {
        const struct ppw_counter *counter = COUNTER(sums, at->counter);

        if (!counter->alias) /* a metric */
            continue;

        struct tally *tally = find_or_add(
            sums->tallies, span->path * PPW_PMC_MAX_COUNTERS + at->counter, sizeof *tally);
        bool is_multiplied = span->totals_of > 1 && counter->scope == PPW_SCOPE_THREAD;
        /* Each experiment's total stands for the whole run. */
        int64_t value = is_multiplied && !counter->turn ? at->value / span->totals_of : at->value;

        *tally = (struct tally){ span->path, at->counter,
                                 ppw_counts_join(counter->is_level, tally->value, value),
                                 ppw_pmc_later(tally->running_ns, span->step_ns), is_multiplied };
    }
}

static void write_costs(ppw_pmc_sums *sums, ppw_writer *writer, uint32_t location)
{
    struct ppw_cost *root = find_or_add(sums->costs, PPW_PMC_ROOT_PATH, sizeof *root), *cost;
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof *root);
    GHashTableIter each;

    root->calls = 1;
    g_hash_table_iter_init(&each, sums->costs);
    while (g_hash_table_iter_next(&each, NULL, (void **)&cost)) {
        cost->total_ns = cost->outer_ns = cost == root ? sums->known_ns : cost->self_ns;
        cost->min_ns = cost->max_ns = PPW_UNKNOWN;
        g_array_append_vals(costs, cost, 1);
    }
    ppw_writer_add_costs(writer, location, (struct ppw_cost *)costs->data, costs->len);
}

static int compare_tallies(const void *a, const void *b)
{
    const struct tally *left = a, *right = b;

    return PPW_COMPARE(left->counter, right->counter);
}

/* One counter's, from `first` on. Returns those of the next. A set that took turns is scaled. */
static GList *sum_up(const ppw_pmc_sums *sums, GList *first, ppw_location_counts *counts)
{
    struct ppw_counter_sum sum = { .counter = ((struct tally *)first->data)->counter };
    const struct ppw_counter *counter = COUNTER(sums, sum.counter);
    struct ppw_path_count root = { .path = PPW_PMC_ROOT_PATH, .counter = sum.counter };
    int64_t running_ns = 0;
    GList *end = first;

    for (; end && !compare_tallies(end->data, first->data); end = end->next) {
        running_ns = ppw_pmc_later(running_ns, ((struct tally *)end->data)->running_ns);
        sum.estimated |= ((struct tally *)end->data)->is_multiplied;
    }
    if (counter->turn && !sum.estimated && running_ns && running_ns < sums->enabled_ns)
        sum = (struct ppw_counter_sum){ 0,          sum.counter,      0, sums->enabled_ns,
                                        running_ns, .estimated = true };
    for (GList *at = first; at != end; at = at->next) {
        const struct tally *tally = at->data;
        int64_t value = sum.running_ns
                            ? llround(fmin(0x1p62, (double)tally->value * (double)sum.enabled_ns /
                                                       (double)sum.running_ns))
                            : tally->value;
        struct ppw_path_count count = { tally->path, sum.counter,   value,        value,
                                        value,       sum.estimated, sum.estimated };

        sum.value = ppw_counts_join(counter->is_level, sum.value, value);
        if (tally->path == PPW_PMC_ROOT_PATH)
            root = count;
        else
            g_array_append_val(counts->paths, count);
    }
    root.total = root.outermost = sum.value;
    root.total_estimated = sum.estimated;
    g_array_append_val(counts->paths, root);
    g_array_append_val(counts->sums, sum);
    return end;
}

void ppw_pmc_sums_write(ppw_pmc_sums *sums, ppw_writer *writer, uint32_t location)
{
    g_autoptr(GList) tallies = g_list_sort(g_hash_table_get_values(sums->tallies), compare_tallies);
    g_auto(ppw_location_counts) counts = {
        g_array_new(false, false, sizeof(struct ppw_counter_sum)),
        g_array_new(false, false, sizeof(struct ppw_path_count)),
        g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };

    write_costs(sums, writer, location);
    for (GList *at = tallies; at;)
        at = sum_up(sums, at, &counts);
    ppw_writer_add_counts(writer, location, &counts);
}
