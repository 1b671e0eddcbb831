/* Gathers amounts by key, then shares out, scales and sums them up the call tree. */
#include "format/store/counts.h"

#include "format/wire/compare.h"

#define RECENT_ENTRIES 256

struct entry {
    struct ppw_path_count count;
    int64_t charged, hit_weight, shared_weight;
};

struct hit {
    uint32_t counter, charged, landed;
    int64_t weight;
};

struct ppw_counts {
    const GArray *counters;
    GArray *sums; /* by counter; one that did not count here has the location PPW_NO_ID */
    GTree *entries, *hits, *line_hits, *intervals;
    struct entry **recent; /* spares most readings the search; NULL until the first */
};

static int compare_hits(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct hit, landed) + sizeof(uint32_t));
}

static int compare_intervals(const void *a, const void *b)
{
    const struct ppw_interval_count *left = a, *right = b;

    return left->end_ns != right->end_ns ? PPW_COMPARE(left->end_ns, right->end_ns)
                                         : PPW_COMPARE(left->counter, right->counter);
}

static int compare_by(const void *a, const void *b, void *compare)
{
    return ((GCompareFunc)compare)(a, b);
}

static GTree *new_set(GCompareFunc compare)
{
    return g_tree_new_full(compare_by, (void *)compare, g_free, NULL);
}

/* The set's record that equals `key`, which is a copy of it at first. */
static void *member(GTree *set, const void *key, size_t size)
{
    void *found = g_tree_lookup(set, key);

    if (!found) {
        found = g_memdup2(key, size);
        g_tree_insert(set, found, found);
    }
    return found;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable */
#define EACH(node, set) \
    for (GTreeNode *node = g_tree_node_first(set); node; (node) = g_tree_node_next(node))
/* NOLINTEND(bugprone-macro-parentheses) */

ppw_counts *ppw_counts_new(const GArray *counters)
{
    ppw_counts *counts = g_new(ppw_counts, 1);

    *counts = (ppw_counts){ counters,
                            g_array_new(false, false, sizeof(struct ppw_counter_sum)),
                            new_set(ppw_path_count_compare),
                            new_set(compare_hits),
                            new_set(compare_hits),
                            new_set(compare_intervals),
                            NULL };
    return counts;
}

void ppw_counts_free(ppw_counts *counts)
{
    g_array_unref(counts->sums);
    g_tree_unref(counts->entries);
    g_tree_unref(counts->hits);
    g_tree_unref(counts->line_hits);
    g_tree_unref(counts->intervals);
    g_free(counts->recent);
    g_free(counts);
}

static const struct ppw_counter *counter_at(const ppw_counts *counts, uint64_t id)
{
    return &g_array_index(counts->counters, struct ppw_counter, id);
}

static void add(const ppw_counts *counts, uint64_t counter, int64_t *total, int64_t amount)
{
    *total = ppw_counts_join(counter_at(counts, counter)->is_level, *total, MAX(amount, 0));
}

static struct ppw_counter_sum *sum_of(ppw_counts *counts, uint32_t counter)
{
    while (counts->sums->len <= counter)
        g_array_append_vals(
            counts->sums,
            &(struct ppw_counter_sum){ .location = PPW_NO_ID, .counter = counts->sums->len }, 1);

    struct ppw_counter_sum *sum = &g_array_index(counts->sums, struct ppw_counter_sum, counter);

    sum->location = 0;
    return sum;
}

static struct entry *entry_at(ppw_counts *counts, uint32_t counter, uint32_t path)
{
    if (!counts->recent)
        counts->recent = g_new0(struct entry *, RECENT_ENTRIES);

    struct entry **recent = &counts->recent[(path * 7 + counter) % RECENT_ENTRIES];

    if (*recent && (*recent)->count.path == path && (*recent)->count.counter == counter)
        return *recent;

    struct entry key = { .count = { .path = path, .counter = counter } };

    key.count.self = counter_at(counts, counter)->is_level ? PPW_UNKNOWN : 0;
    return *recent = member(counts->entries, &key, sizeof key);
}

void ppw_counts_charge(ppw_counts *counts, uint64_t counter, uint32_t path, int64_t amount)
{
    if (counter >= counts->counters->len)
        return;
    add(counts, counter, &sum_of(counts, counter)->value, amount);
    if (amount > 0 || counter_at(counts, counter)->is_level) {
        struct entry *entry = entry_at(counts, counter, path);

        add(counts, counter, &entry->count.self, amount);
        entry->charged = entry->count.self;
    }
}

void ppw_counts_add_outer(ppw_counts *counts, uint64_t counter, uint32_t path, int64_t amount)
{
    if (counter < counts->counters->len && amount > 0)
        add(counts, counter, &entry_at(counts, counter, path)->count.outermost, amount);
}

void ppw_counts_add_hit(ppw_counts *counts, uint64_t counter, uint32_t charged, uint32_t landed,
                        int64_t weight)
{
    if (counter >= counts->counters->len || weight <= 0 || counter_at(counts, counter)->is_level)
        return;

    struct hit key = { counter, charged, landed, 0 }, *hit = member(counts->hits, &key, sizeof key);
    struct entry *entry = entry_at(counts, counter, charged);

    weight = MIN(weight, INT64_MAX - entry->hit_weight);
    hit->weight += weight;
    entry->hit_weight += weight;
}

void ppw_counts_add_line_hit(ppw_counts *counts, uint64_t counter, uint32_t charged, uint32_t site,
                             int64_t weight)
{
    struct hit key = { counter, charged, site, 0 };

    if (counter < counts->counters->len && !counter_at(counts, counter)->is_level)
        add(counts, counter, &((struct hit *)member(counts->line_hits, &key, sizeof key))->weight,
            weight);
}

void ppw_counts_add_interval(ppw_counts *counts, uint64_t counter, int64_t start_ns, int64_t end_ns,
                             int64_t amount)
{
    struct ppw_interval_count key = { counter, start_ns, end_ns, 0 };

    if (counter < counts->counters->len)
        add(counts, counter,
            &((struct ppw_interval_count *)member(counts->intervals, &key, sizeof key))->value,
            amount);
}

void ppw_counts_set_times(ppw_counts *counts, uint64_t counter, int64_t enabled_ns,
                          int64_t running_ns, bool has_gap)
{
    if (counter >= counts->counters->len)
        return;

    struct ppw_counter_sum *sum = sum_of(counts, counter);
    bool is_partial = running_ns > 0 && running_ns < enabled_ns;

    sum->enabled_ns = is_partial ? enabled_ns : 0;
    sum->running_ns = is_partial ? running_ns : 0;
    sum->estimated = is_partial || has_gap;
}

static int64_t share_of(int64_t amount, int64_t part, int64_t whole)
{
    return (int64_t)MIN((__int128)amount * part / whole, INT64_MAX);
}

/* Shares are differences of running totals, so that they add up to the whole. */
static void share_out(ppw_counts *counts)
{
    EACH(node, counts->hits)
    {
        const struct hit *hit = g_tree_node_key(node);
        struct entry *from = entry_at(counts, hit->counter, hit->charged);

        if (hit->landed == hit->charged || !from->charged || !hit->weight)
            continue;

        struct entry *to = entry_at(counts, hit->counter, hit->landed);
        int64_t earlier = share_of(from->charged, from->shared_weight, from->hit_weight);
        int64_t moved =
            share_of(from->charged, from->shared_weight += hit->weight, from->hit_weight) - earlier;

        from->count.self -= moved;
        add(counts, hit->counter, &to->count.self, moved);
        from->count.self_estimated = to->count.self_estimated = to->count.total_estimated = true;
    }
}

static int64_t scaled(const struct ppw_counter_sum *sum, int64_t raw)
{
    return sum->running_ns ? share_of(raw, sum->enabled_ns, sum->running_ns) : raw;
}

/* `so_far` has each counter's raw running total. */
static int64_t next_scaled(ppw_counts *counts, uint32_t counter, int64_t *so_far, int64_t raw)
{
    const struct ppw_counter_sum *sum =
        &g_array_index(counts->sums, struct ppw_counter_sum, counter);
    int64_t before = so_far[counter];

    if (!sum->running_ns || counter_at(counts, counter)->is_level)
        return raw;
    add(counts, counter, &so_far[counter], raw);
    return scaled(sum, so_far[counter]) - scaled(sum, before);
}

static bool has_counted(const ppw_counts *counts, uint32_t counter)
{
    return counter < counts->sums->len &&
           g_array_index(counts->sums, struct ppw_counter_sum, counter).location != PPW_NO_ID;
}

int64_t ppw_counts_charged(const ppw_counts *counts, uint32_t counter)
{
    return has_counted(counts, counter)
               ? g_array_index(counts->sums, struct ppw_counter_sum, counter).value
               : 0;
}

void ppw_counts_share_among_lines(ppw_counts *counts, GArray *lines)
{
    EACH(node, counts->line_hits)
    {
        const struct hit *hit = g_tree_node_key(node);
        const struct entry *from = entry_at(counts, hit->counter, hit->charged);

        if (!from->charged || !from->hit_weight)
            continue;

        struct ppw_path_count line = { .path = hit->landed, .counter = hit->counter };

        line.self =
            scaled(sum_of(counts, hit->counter),
                   share_of(from->charged, MIN(hit->weight, from->hit_weight), from->hit_weight));
        if (line.self)
            g_array_append_val(lines, line);
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
/* A parent has a lower id, so one that this adds is still to come. */
static void sum_up(ppw_counts *counts, ppw_path_lookup *lookup, const void *data)
{
    g_autofree int64_t *so_far = g_new0(int64_t, counts->sums->len);
    GTreeNode *node = g_tree_node_last(counts->entries);

    for (; node; node = g_tree_node_previous(node)) {
        struct ppw_path_count *count = g_tree_node_key(node);
        uint32_t parent = lookup(data, count->path).parent;

        if (!has_counted(counts, count->counter))
            continue;
        count->self = next_scaled(counts, count->counter, so_far, count->self);
        count->outermost = scaled(sum_of(counts, count->counter), count->outermost);
        add(counts, count->counter, &count->total, count->self);
        if (parent == PPW_NO_ID)
            continue;

        struct entry *above = entry_at(counts, count->counter, parent);

        add(counts, count->counter, &above->count.total, count->total);
        /* Samples alone gave a path that was never charged its total. */
        above->count.total_estimated |=
            count->total_estimated && !above->charged && !above->count.outermost;
    }
}

static bool is_recursive(ppw_path_lookup *lookup, const void *data, uint32_t path)
{
    struct ppw_path_shape own = lookup(data, path), above = own;

    while (above.parent != PPW_NO_ID)
        if ((above = lookup(data, above.parent)).region == own.region)
            return true;
    return false;
}

/* The subtrees of a region's non-recursive paths do not overlap, so its inclusive count is at least
 * theirs. That supplies what was not read: for untimed calls, and those that never returned. */
static void fill_outer(const ppw_counts *counts, GArray *array, ppw_path_lookup *lookup,
                       const void *data)
{
    struct ppw_path_count *all = (struct ppw_path_count *)array->data;
    g_autoptr(GTree) regions = new_set(ppw_path_count_compare);
    g_autofree struct ppw_path_count **of_count = g_new(struct ppw_path_count *, array->len);

    for (unsigned i = 0; i < array->len; i++) {
        struct ppw_path_count key = { .path = lookup(data, all[i].path).region,
                                      .counter = all[i].counter };
        struct ppw_path_count *region = member(regions, &key, sizeof key);

        of_count[i] = is_recursive(lookup, data, all[i].path) ? NULL : region;
        add(counts, key.counter, &region->outermost, all[i].outermost);
        add(counts, key.counter, &region->total, of_count[i] ? all[i].total : 0);
    }
    for (unsigned i = 0; i < array->len; i++) {
        struct ppw_path_count *region = of_count[i];
        int64_t added =
            region ? MIN(region->total - region->outermost, all[i].total - all[i].outermost) : 0;

        if (counter_at(counts, all[i].counter)->is_level) {
            all[i].outermost = all[i].total;
        } else if (added > 0) {
            all[i].outermost += added;
            region->outermost += added;
        }
    }
}

struct ppw_location_counts ppw_counts_finish(ppw_counts *counts, ppw_path_lookup *lookup,
                                             const void *data)
{
    struct ppw_location_counts done = {
        g_array_new(false, false, sizeof(struct ppw_counter_sum)),
        g_array_new(false, false, sizeof(struct ppw_path_count)),
        g_array_new(false, false, sizeof(struct ppw_interval_count)),
    };
    g_autofree int64_t *so_far = g_new0(int64_t, counts->sums->len);

    share_out(counts);
    sum_up(counts, lookup, data);
    EACH(node, counts->entries)
    {
        const struct ppw_path_count *count = g_tree_node_key(node);

        if (has_counted(counts, count->counter))
            g_array_append_vals(done.paths, count, 1);
    }
    fill_outer(counts, done.paths, lookup, data);
    EACH(node, counts->intervals)
    {
        struct ppw_interval_count interval = *(struct ppw_interval_count *)g_tree_node_key(node);

        if (!has_counted(counts, interval.counter))
            continue;
        interval.value = next_scaled(counts, interval.counter, so_far, interval.value);
        g_array_append_val(done.intervals, interval);
    }
    for (uint32_t counter = 0; counter < counts->sums->len; counter++) {
        struct ppw_counter_sum sum = g_array_index(counts->sums, struct ppw_counter_sum, counter);

        sum.value = scaled(&sum, sum.value);
        if (has_counted(counts, counter))
            g_array_append_val(done.sums, sum);
    }
    return done;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

void ppw_location_counts_clear(struct ppw_location_counts *counts)
{
    g_clear_pointer(&counts->sums, g_array_unref);
    g_clear_pointer(&counts->paths, g_array_unref);
    g_clear_pointer(&counts->intervals, g_array_unref);
}
