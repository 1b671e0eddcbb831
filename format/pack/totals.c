#include "format/pack/totals.h"

#include "format/store/cost_order.h"

#define ROUNDING_NS 1000

/* Rounding, or a kill amid an event, leaves a few nanoseconds over. The largest takes them. */
static void balance(struct ppw_cost *costs, size_t count, int64_t thread_ns)
{
    struct ppw_cost *largest = costs;

    for (size_t i = 0; i < count; i++) {
        thread_ns -= costs[i].self_ns;
        largest = costs[i].self_ns > largest->self_ns ? &costs[i] : largest;
    }
    largest->self_ns = MAX(largest->self_ns + thread_ns, 0);
}

/* All that runs inside a path hangs below it, or below the outermost ancestor that a call beneath
 * it recurses into. Sampled inclusive time cannot pass the total of that path. */
static void sum_and_cap(const struct ppw_catalog *catalog, GArray *array, bool is_tree_whole)
{
    struct ppw_cost *costs = (struct ppw_cost *)array->data;
    uint32_t *bounds = g_new(uint32_t, array->len);

    for (unsigned i = 0; i < array->len; i++) {
        bounds[i] = PPW_CATALOG_PATH(catalog, costs[i].path)->scope;
        costs[i].total_ns = costs[i].self_ns;
    }
    for (unsigned i = array->len; i-- > 1;) {
        struct ppw_cost *parent =
            ppw_costs_find(array, i, PPW_CATALOG_PATH(catalog, costs[i].path)->record.parent);

        parent->total_ns += costs[i].total_ns;
        bounds[parent - costs] = MIN(bounds[parent - costs], bounds[i]);
    }
    for (unsigned i = 0; i < array->len; i++) {
        int64_t most_ns =
            is_tree_whole ? ppw_costs_find(array, i, bounds[i])->total_ns : costs[0].total_ns;

        costs[i].outer_ns = CLAMP(costs[i].outer_ns, 0, most_ns);
        /* A call that ended unseen looked longer than it was; others differ only by rounding. */
        if (costs[i].calls && (costs[i].ended_unseen || costs[i].max_ns - most_ns < ROUNDING_NS)) {
            costs[i].max_ns = MIN(costs[i].max_ns, most_ns);
            costs[i].min_ns =
                MIN(costs[i].min_ns, costs[i].ended_unseen ? most_ns / costs[i].calls : most_ns);
        }
    }
    g_free(bounds);
}

/* The subtrees of a region's non-recursive paths do not overlap, so its total is at least theirs,
 * and at most the thread's. Samples fall short where a timed callee was off the CPU. */
static void fit_regions(const struct ppw_catalog *catalog, struct ppw_cost *costs, size_t count)
{
    struct sums {
        int64_t outer_ns, least_ns;
    } *all = g_new0(struct sums, count);
    struct sums **of_cost = g_new(struct sums *, count);
    g_autoptr(GHashTable) by_region = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < count; i++) {
        const struct ppw_catalog_path *path = PPW_CATALOG_PATH(catalog, costs[i].path);

        of_cost[i] = g_hash_table_lookup(by_region, GUINT_TO_POINTER(path->region));
        if (!of_cost[i])
            g_hash_table_insert(by_region, GUINT_TO_POINTER(path->region), of_cost[i] = &all[i]);
        costs[i].outer_ns = MIN(costs[i].outer_ns, costs[0].total_ns - of_cost[i]->outer_ns);
        of_cost[i]->outer_ns += costs[i].outer_ns;
        of_cost[i]->least_ns += path->scope == costs[i].path ? costs[i].total_ns : 0;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t added_ns =
            MIN(of_cost[i]->least_ns - of_cost[i]->outer_ns, costs[i].total_ns - costs[i].outer_ns);

        if (added_ns > 0 && PPW_CATALOG_PATH(catalog, costs[i].path)->scope == costs[i].path) {
            costs[i].outer_ns += added_ns;
            of_cost[i]->outer_ns += added_ns;
        }
    }
    g_free(of_cost);
    g_free(all);
}

void ppw_totals_settle(const struct ppw_catalog *catalog, GArray *costs, int64_t thread_ns,
                       bool is_tree_whole)
{
    ppw_costs_sort(costs);
    balance((struct ppw_cost *)costs->data, costs->len, thread_ns);
    sum_and_cap(catalog, costs, is_tree_whole);
    fit_regions(catalog, (struct ppw_cost *)costs->data, costs->len);
}
