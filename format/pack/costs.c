#include "format/pack/costs.h"

#include "format/pack/running_threads.h"
#include "format/pack/totals.h"

#define RECENT_NS 50000000

struct line_sum {
    int64_t samples, time_ns;
};

struct ppw_ledger {
    struct ppw_catalog *catalog;
    GArray *costs;    /* of the present thread */
    GArray *places;   /* for each path, 1 + its index in `costs`, or 0 */
    GArray *lines;    /* struct line_sum for each site */
    GArray *counters; /* of the present thread */
    bool is_waiting;
};

/* One thread's tree, and what is known of each node so far. */
struct tree {
    const struct ppw_member *member;
    struct ppw_spool_node *nodes;
    size_t count;
    struct node_state {
        uint32_t path;
        int64_t self_ns, sampled_ns; /* the clock's, and what samples claim of that */
    } * states;
};

struct ppw_ledger *ppw_ledger_new(struct ppw_catalog *catalog)
{
    struct ppw_ledger *ledger = g_new(struct ppw_ledger, 1);

    *ledger = (struct ppw_ledger){ catalog,
                                   g_array_new(false, false, sizeof(struct ppw_cost)),
                                   g_array_new(false, true, sizeof(uint32_t)),
                                   g_array_new(false, true, sizeof(struct line_sum)),
                                   g_array_new(false, false, sizeof(struct ppw_spool_counter)),
                                   false };
    return ledger;
}

void ppw_ledger_free(struct ppw_ledger *ledger)
{
    g_array_unref(ledger->costs);
    g_array_unref(ledger->places);
    g_array_unref(ledger->lines);
    g_array_unref(ledger->counters);
    g_free(ledger);
}

/* Until the next call. */
static struct ppw_cost *cost_at(struct ppw_ledger *ledger, uint32_t path)
{
    if (path >= ledger->places->len)
        g_array_set_size(ledger->places, ledger->catalog->paths->len);

    uint32_t *place = &g_array_index(ledger->places, uint32_t, path);

    if (!*place) {
        struct ppw_cost cost = { .path = path, .min_ns = PPW_UNKNOWN, .max_ns = PPW_UNKNOWN };

        *place = g_array_append_val(ledger->costs, cost)->len;
    }
    return &g_array_index(ledger->costs, struct ppw_cost, *place - 1);
}

static uint32_t site_of(const struct tree *tree, const struct ppw_spool_node *node)
{
    const struct ppw_process *process = &tree->member->process;

    return node->site < process->site_count ? process->sites[node->site] : PPW_NO_ID;
}

static const struct ppw_region *region_at(const struct ppw_catalog *catalog, uint32_t site)
{
    return PPW_CATALOG_REGION(catalog, PPW_CATALOG_SITE(catalog, site)->region);
}

static bool is_sound(const struct tree *tree, const struct ppw_catalog *catalog)
{
    for (size_t i = 0; i < tree->count; i++) {
        const struct ppw_spool_node *node = &tree->nodes[i];
        bool is_hits = node->kind == PPW_NODE_HITS;

        if (node->kind > PPW_NODE_PLACE || (i && node->parent >= i) || node->self < 0 ||
            (is_hits ? node->charged >= i : site_of(tree, node) == PPW_NO_ID))
            return false;
    }
    return tree->count && tree->nodes[0].kind == PPW_NODE_TIMED &&
           region_at(catalog, site_of(tree, tree->nodes))->kind == PPW_REGION_THREAD;
}

/* Ends the calls that were open when the thread's record stopped, and returns the innermost. */
static uint32_t close_frames(struct tree *tree, const struct ppw_spool_thread *thread)
{
    uint64_t rest = ppw_member_thread_rest(tree->member, thread);
    uint64_t end = rest ? rest : ppw_member_thread_end(tree->member, thread);
    g_autoptr(GHashTable) active = g_hash_table_new(NULL, NULL);
    struct ppw_spool_frame *frames =
        thread->depth ? ppw_spool_read(tree->member->spool, thread->frames,
                                       thread->depth + UINT64_C(1), sizeof *frames, 0)
                      : NULL;
    uint32_t innermost = 0;

    for (uint32_t depth = 1; frames && depth <= thread->depth && frames[depth].node < tree->count;
         depth++) {
        struct ppw_spool_node *node = &tree->nodes[frames[depth].node];
        uint64_t open_ticks = end - MIN(frames[depth].enter_ticks, end);

        if (g_hash_table_add(active, GUINT_TO_POINTER(node->tally)))
            node->outer += (int64_t)open_ticks;
        node->min = MIN(node->min, open_ticks + frames[depth].carried_ticks);
        node->max = MAX(node->max, open_ticks + frames[depth].carried_ticks);
        innermost = frames[depth].node;
    }
    g_free(frames);
    tree->nodes[innermost].self += (int64_t)(end - thread->last_ticks);
    if (!rest || thread->idle_node >= tree->count)
        return innermost;

    struct ppw_spool_node *idle = &tree->nodes[thread->idle_node];
    uint64_t idle_ticks = ppw_member_thread_end(tree->member, thread) - rest;

    idle->calls++;
    idle->self += (int64_t)idle_ticks;
    idle->outer += (int64_t)idle_ticks;
    idle->min = MIN(idle->min, idle_ticks);
    idle->max = MAX(idle->max, idle_ticks);
    return thread->idle_node;
}

/* Unwinding sees the untimed calls too, but a sample speaks only for its moment. */
static bool is_sighting_current(const struct tree *tree, const struct ppw_spool_thread *thread)
{
    uint64_t since = ppw_member_thread_end(tree->member, thread) - thread->last_ticks;

    return thread->sighted_node && thread->sighted_node < tree->count &&
           thread->sighted_events == thread->events &&
           (thread->is_sighted_waiting ||
            (!tree->member->process.complete &&
             ppw_member_duration_ns(tree->member, (int64_t)since) < RECENT_NS));
}

static void add_timed(struct ppw_ledger *ledger, struct tree *tree, size_t index)
{
    const struct ppw_spool_node *node = &tree->nodes[index];
    struct node_state *state = &tree->states[index];

    state->path = ppw_catalog_path(
        ledger->catalog, index ? tree->states[node->parent].path : PPW_NO_ID, site_of(tree, node));
    state->self_ns = ppw_member_duration_ns(tree->member, node->self);

    struct ppw_cost *cost = cost_at(ledger, state->path);

    cost->self_ns += state->self_ns;
    cost->outer_ns += ppw_member_duration_ns(tree->member, node->outer);
    cost->calls += (int64_t)node->calls;
    cost->ended_unseen |= node->has_ended_unseen;
    cost->untimed_calls |= node->has_untimed_calls;
    /* What a forked child inherits is the rest of its parent's call. */
    if (node->min <= node->max && (node->calls || !tree->member->spool->head.is_fork)) {
        int64_t min_ns = ppw_member_duration_ns(tree->member, (int64_t)node->min);

        cost->min_ns = cost->min_ns == PPW_UNKNOWN ? min_ns : MIN(cost->min_ns, min_ns);
        cost->max_ns = MAX(cost->max_ns, ppw_member_duration_ns(tree->member, (int64_t)node->max));
    }
}

/* A frame that is not shown passes its parent's path on to its callees. */
static void add_untimed(struct ppw_ledger *ledger, struct tree *tree, size_t index)
{
    struct ppw_catalog *catalog = ledger->catalog;
    const struct ppw_spool_node *node = &tree->nodes[index];
    uint32_t site = site_of(tree, node), parent = tree->states[node->parent].path;
    enum ppw_visibility visibility = region_at(catalog, site)->visibility;
    /* The timed function itself, in a part that unwinding took for another. */
    bool is_parent = !node->caller && PPW_CATALOG_PATH(catalog, parent)->region ==
                                          PPW_CATALOG_SITE(catalog, site)->region;

    if (visibility == PPW_INVISIBLE || is_parent ||
        (visibility == PPW_BELOW_MAIN && parent == tree->states[0].path)) {
        tree->states[index].path = parent;
        return;
    }
    tree->states[index].path = ppw_catalog_path(catalog, parent, site);

    struct ppw_cost *cost = cost_at(ledger, tree->states[index].path);

    cost->outer_ns += node->outer;
    cost->estimated |= node->kind == PPW_NODE_UNTIMED;
}

static uint32_t landing_path(struct ppw_ledger *ledger, const struct tree *tree, uint32_t node,
                             const struct node_state *charged)
{
    const struct ppw_spool_node *landed = &tree->nodes[node];
    uint32_t path = tree->states[node].path;

    if (path == tree->states[0].path && landed->kind == PPW_NODE_UNTIMED &&
        region_at(ledger->catalog, site_of(tree, landed))->visibility == PPW_BELOW_MAIN)
        path = ppw_catalog_path(ledger->catalog, path, site_of(tree, landed));
    /* A frame that is not shown hangs under the first activation of a recursive caller. */
    if (landed->kind == PPW_NODE_UNTIMED &&
        region_at(ledger->catalog, site_of(tree, landed))->visibility == PPW_INVISIBLE &&
        path == PPW_CATALOG_PATH(ledger->catalog, charged->path)->scope)
        path = charged->path;
    cost_at(ledger, path);
    return path;
}

/* A sample moves its period from the timed frame to where it landed. Where samples claim more
 * than the clock gave the frame, they share what there is. */
static void add_hits(struct ppw_ledger *ledger, const struct tree *tree,
                     const struct ppw_spool_node *hits)
{
    const struct node_state *charged = &tree->states[hits->charged];
    uint32_t path = landing_path(ledger, tree, hits->parent, charged);
    int64_t moved_ns =
        charged->sampled_ns <= charged->self_ns
            ? hits->self
            : (int64_t)((__int128)hits->self * charged->self_ns / charged->sampled_ns);

    cost_at(ledger, path)->samples += (int64_t)hits->calls;
    if (path == charged->path)
        return;

    struct ppw_cost *cost = cost_at(ledger, path);

    cost->self_ns += moved_ns;
    cost->estimated = true;
    cost = cost_at(ledger, charged->path);
    cost->self_ns -= moved_ns;
    cost->estimated = true;
}

static void add_line(struct ppw_ledger *ledger, uint32_t site, const struct ppw_spool_node *node)
{
    if (site >= ledger->lines->len)
        g_array_set_size(ledger->lines, ledger->catalog->sites->len);
    g_array_index(ledger->lines, struct line_sum, site).samples += (int64_t)node->calls;
    g_array_index(ledger->lines, struct line_sum, site).time_ns += node->self;
}

static void add_nodes(struct ppw_ledger *ledger, struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        const struct ppw_spool_node *node = &tree->nodes[i];

        if (node->kind == PPW_NODE_TIMED)
            add_timed(ledger, tree, i);
        else if (node->kind == PPW_NODE_UNTIMED || node->kind == PPW_NODE_INHERITED)
            add_untimed(ledger, tree, i);
        else if (node->kind == PPW_NODE_LINE)
            add_line(ledger, site_of(tree, node), node);
        else if (node->kind == PPW_NODE_HITS)
            tree->states[node->charged].sampled_ns += node->self;
    }
    for (size_t i = 0; i < tree->count; i++)
        if (tree->nodes[i].kind == PPW_NODE_HITS)
            add_hits(ledger, tree, &tree->nodes[i]);
}

static bool is_a_call(const struct tree *tree, uint64_t node)
{
    return node < tree->count && (tree->nodes[node].kind == PPW_NODE_TIMED ||
                                  tree->nodes[node].kind == PPW_NODE_UNTIMED ||
                                  tree->nodes[node].kind == PPW_NODE_INHERITED);
}

static void mark_unread(struct ppw_ledger *ledger, const struct tree *tree, GHashTable *tallies)
{
    for (size_t i = 0; g_hash_table_size(tallies) && i < tree->count; i++)
        if (tree->nodes[i].kind == PPW_NODE_TIMED &&
            g_hash_table_contains(tallies, GUINT_TO_POINTER(tree->nodes[i].tally)))
            cost_at(ledger, tree->states[i].path)->unread = true;
}

static bool is_shown_as_line(const struct ppw_ledger *ledger, uint32_t site)
{
    return PPW_CATALOG_SITE(ledger->catalog, site)->file != PPW_NO_ID &&
           region_at(ledger->catalog, site)->visibility != PPW_INVISIBLE;
}

static uint32_t line_site(const struct ppw_ledger *ledger, const struct tree *tree, uint64_t node)
{
    if (node >= tree->count || tree->nodes[node].kind != PPW_NODE_LINE)
        return PPW_NO_ID;

    uint32_t site = site_of(tree, &tree->nodes[node]);

    return is_shown_as_line(ledger, site) ? site : PPW_NO_ID;
}

static void read_counters(struct ppw_ledger *ledger, const struct tree *tree,
                          const struct ppw_spool_array *array)
{
    struct ppw_spool *spool = tree->member->spool;
    struct ppw_spool_counter *counters =
        ppw_spool_read(spool, array->offset, array->count, sizeof *counters, 0);
    g_autoptr(GHashTable) unread = g_hash_table_new(NULL, NULL);

    g_array_set_size(ledger->counters, 0);
    for (size_t i = 0; counters && i < array->count; i++) {
        uint32_t node = counters[i].node;
        bool is_hits = counters[i].kind == PPW_COUNTER_METER_HITS;

        if (!is_a_call(tree, node) || (is_hits && !is_a_call(tree, counters[i].subkey))) {
            spool->is_damaged = true;
            continue;
        }
        if (counters[i].kind == PPW_COUNTER_METER_UNREAD) {
            g_hash_table_add(unread, GUINT_TO_POINTER(counters[i].key));
            continue;
        }
        if (counters[i].kind == PPW_COUNTER_METER_LINE &&
            (counters[i].subkey = line_site(ledger, tree, counters[i].subkey)) == PPW_NO_ID)
            continue;
        if (is_hits)
            counters[i].subkey =
                landing_path(ledger, tree, (uint32_t)counters[i].subkey, &tree->states[node]);
        counters[i].node = tree->states[node].path;
        g_array_append_val(ledger->counters, counters[i]);
    }
    mark_unread(ledger, tree, unread);
    g_free(counters);
}

/* They belong to the call that was open. Those taken for an exec that failed are out of date. */
static void read_last_counts(struct ppw_ledger *ledger, const struct tree *tree,
                             const struct ppw_spool_thread *thread, uint32_t innermost)
{
    struct ppw_spool *spool = tree->member->spool;
    const struct ppw_spool_array *array = &thread->last_counts;

    if (!array->count || thread->end_ticks || !(spool->head.end_ticks || spool->head.exec_ticks))
        return;

    g_autofree struct ppw_spool_counter *last =
        ppw_spool_read(spool, array->offset, array->count, sizeof *last, 0);

    for (size_t i = 0; last && i < array->count; i++) {
        last[i].kind = PPW_COUNTER_METER_LAST;
        last[i].node = tree->states[innermost].path;
        g_array_append_val(ledger->counters, last[i]);
    }
}

static bool is_waiting(const struct tree *tree, const struct ppw_spool_waiting *waiting,
                       uint32_t innermost)
{
    uint32_t node = innermost;

    while (node && node != waiting->node)
        node = tree->nodes[node].parent;
    return node && tree->nodes[node].calls == waiting->calls;
}

bool ppw_ledger_is_waiting(const struct ppw_ledger *ledger)
{
    return ledger->is_waiting;
}

const GArray *ppw_ledger_counters(const struct ppw_ledger *ledger)
{
    return ledger->counters;
}

const GArray *ppw_ledger_add_thread(struct ppw_ledger *ledger, const struct ppw_member *member,
                                    const struct ppw_spool_thread *thread, uint32_t *last_path)
{
    struct ppw_spool *spool = member->spool;
    struct tree tree = { member, NULL, thread->nodes.count, NULL };

    tree.nodes = ppw_spool_read(spool, thread->nodes.offset, tree.count, sizeof *tree.nodes, 0);
    if (!tree.nodes || !is_sound(&tree, ledger->catalog)) {
        spool->is_damaged = true;
        g_free(tree.nodes);
        return NULL;
    }

    uint32_t innermost = close_frames(&tree, thread);

    ledger->is_waiting = is_waiting(&tree, &thread->waiting, innermost);
    if (thread->seen_ticks)
        ppw_running_nodes_reconcile(tree.nodes, tree.count);
    tree.states = g_new0(struct node_state, tree.count);
    g_array_set_size(ledger->costs, 0);
    add_nodes(ledger, &tree);
    read_counters(ledger, &tree, &thread->counters);
    read_last_counts(ledger, &tree, thread, innermost);
    *last_path =
        tree.states[is_sighting_current(&tree, thread) ? thread->sighted_node : innermost].path;
    for (unsigned i = 0; i < ledger->costs->len; i++)
        g_array_index(ledger->places, uint32_t,
                      g_array_index(ledger->costs, struct ppw_cost, i).path) = 0;
    ppw_totals_settle(ledger->catalog, ledger->costs,
                      ppw_member_ns(member, ppw_member_thread_end(member, thread)) -
                          ppw_member_ns(member, thread->start_ticks),
                      !spool->head.troubles[PPW_TROUBLE_TREE_LIMIT]);
    g_free(tree.states);
    g_free(tree.nodes);
    return ledger->costs;
}

void ppw_ledger_extents(const struct ppw_spool_thread *thread,
                        struct ppw_extent extents[PPW_LEDGER_EXTENTS])
{
    uint64_t frames = thread->depth ? thread->depth + UINT64_C(1) : 0;
    const size_t counter = sizeof(struct ppw_spool_counter);

    extents[0] = (struct ppw_extent){ thread->nodes.offset,
                                      thread->nodes.count * sizeof(struct ppw_spool_node) };
    extents[1] = (struct ppw_extent){ thread->frames, frames * sizeof(struct ppw_spool_frame) };
    extents[2] = (struct ppw_extent){ thread->counters.offset, thread->counters.count * counter };
    extents[3] =
        (struct ppw_extent){ thread->last_counts.offset, thread->last_counts.count * counter };
}

void ppw_ledger_write_lines(const struct ppw_ledger *ledger)
{
    for (unsigned id = 0; id < ledger->lines->len; id++) {
        const struct line_sum *sum = &g_array_index(ledger->lines, struct line_sum, id);
        const struct ppw_site *site = PPW_CATALOG_SITE(ledger->catalog, id);

        if (sum->samples && is_shown_as_line(ledger, id))
            ppw_writer_add_line_cost(ledger->catalog->writer,
                                     &(struct ppw_line_cost){ site->region, site->file, site->line,
                                                              sum->samples, sum->time_ns });
    }
}
