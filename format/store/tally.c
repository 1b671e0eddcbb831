/* A call tree with recursion folded, and the stack that walks it. */
#include "format/store/tally.h"

struct node {
    struct node *parent;
    uint32_t site, region;
    struct node *base; /* where its callees hang: itself, or its region's first node on the path */
    size_t *open;      /* activations of its region, shared by the region's nodes */
    struct ppw_cost cost;
};

struct frame {
    struct node *node;
    int64_t enter_ns;
    bool is_call;
};

struct ppw_tally {
    const struct ppw_tally_run *run;
    GPtrArray *nodes;     /* parents first */
    GHashTable *children; /* the nodes, by parent and site */
    GHashTable *open;     /* region to size_t */
    GArray *stack;        /* struct frame, the root's first */
    int64_t now_ns;
};

static guint hash_node(gconstpointer key)
{
    const struct node *node = key;

    return (node->parent ? node->parent->cost.path : 0) * 2654435761u + node->site;
}

static gboolean same_node(gconstpointer a, gconstpointer b)
{
    const struct node *left = a, *right = b;

    return left->parent == right->parent && left->site == right->site;
}

static struct node *child(ppw_tally *tally, struct node *parent, uint32_t site)
{
    struct node key = { .parent = parent, .site = site };
    struct node *node = g_hash_table_lookup(tally->children, &key);
    struct ppw_path path = { parent ? parent->cost.path : PPW_NO_ID, site };

    if (node)
        return node;
    node = g_new(struct node, 1);
    *node = key;
    node->region = g_array_index(tally->run->site_regions, uint32_t, site);
    node->base = node;
    node->cost.path = tally->run->intern_path(tally->run->context, &path);
    node->cost.min_ns = node->cost.max_ns = PPW_UNKNOWN;
    if ((node->open = g_hash_table_lookup(tally->open, GUINT_TO_POINTER(node->region)))) {
        for (struct node *above = parent; above; above = above->parent)
            if (above->region == node->region)
                node->base = above;
    } else {
        node->open = g_new0(size_t, 1);
        g_hash_table_insert(tally->open, GUINT_TO_POINTER(node->region), node->open);
    }
    g_hash_table_add(tally->children, node);
    g_ptr_array_add(tally->nodes, node);
    return node;
}

static struct frame *frame_out(const ppw_tally *tally, size_t steps)
{
    return &g_array_index(tally->stack, struct frame, tally->stack->len - 1 - steps);
}

ppw_tally *ppw_tally_new(const struct ppw_tally_run *run, uint32_t root_site, int64_t start_ns)
{
    ppw_tally *tally = g_new(ppw_tally, 1);

    *tally = (ppw_tally){
        .run = run,
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .children = g_hash_table_new(hash_node, same_node),
        .open = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .stack = g_array_new(false, false, sizeof(struct frame)),
        .now_ns = start_ns,
    };
    ppw_tally_push(tally, root_site, true);
    return tally;
}

void ppw_tally_free(ppw_tally *tally)
{
    g_hash_table_unref(tally->children);
    g_hash_table_unref(tally->open);
    g_ptr_array_unref(tally->nodes);
    g_array_unref(tally->stack);
    g_free(tally);
}

void ppw_tally_advance(ppw_tally *tally, int64_t now_ns)
{
    frame_out(tally, 0)->node->cost.self_ns += now_ns - tally->now_ns;
    tally->now_ns = now_ns;
}

void ppw_tally_push(ppw_tally *tally, uint32_t site, bool is_call)
{
    struct node *parent = tally->stack->len ? frame_out(tally, 0)->node->base : NULL;
    struct frame frame = { child(tally, parent, site), tally->now_ns, is_call };

    frame.node->cost.calls += is_call;
    ++*frame.node->open;
    g_array_append_val(tally->stack, frame);
}

void ppw_tally_pop(ppw_tally *tally, bool has_ended)
{
    const struct frame *frame = frame_out(tally, 0);
    struct ppw_cost *cost = &frame->node->cost;
    int64_t spent_ns = tally->now_ns - frame->enter_ns;

    if (--*frame->node->open == 0)
        cost->outer_ns += spent_ns;
    if (has_ended && frame->is_call) {
        cost->min_ns = cost->min_ns == PPW_UNKNOWN ? spent_ns : MIN(cost->min_ns, spent_ns);
        cost->max_ns = MAX(cost->max_ns, spent_ns);
    }
    g_array_set_size(tally->stack, tally->stack->len - 1);
}

void ppw_tally_sample(ppw_tally *tally, uint64_t period_ns, uint64_t ended, const uint64_t *sites,
                      size_t count)
{
    struct node *timed = frame_out(tally, 0)->node, *chain[PPW_EVENT_MAX_ARGS];
    struct node *hit = frame_out(tally, MIN(ended, ppw_tally_depth(tally)))->node;
    int64_t moved_ns = (int64_t)MIN(period_ns, (uint64_t)timed->cost.self_ns);

    for (size_t i = 0; i < count; i++) {
        hit = chain[i] = child(tally, hit->base, sites[i]);
        if ((*hit->open)++ == 0)
            hit->cost.outer_ns += moved_ns;
    }
    for (size_t i = 0; i < count; i++)
        --*chain[i]->open;
    hit->cost.samples++;
    if (hit == timed)
        return;
    timed->cost.self_ns -= moved_ns;
    hit->cost.self_ns += moved_ns;
    timed->cost.estimated = hit->cost.estimated = true;
}

size_t ppw_tally_depth(const ppw_tally *tally)
{
    return tally->stack->len - 1;
}

uint32_t ppw_tally_frame(const ppw_tally *tally, size_t index, int64_t *enter_ns)
{
    const struct frame *frame = &g_array_index(tally->stack, struct frame, index + 1);

    *enter_ns = frame->enter_ns;
    return frame->node->site;
}

uint32_t ppw_tally_current_path(const ppw_tally *tally)
{
    return frame_out(tally, 0)->node->cost.path;
}

GArray *ppw_tally_finish(ppw_tally *tally)
{
    GArray *costs = g_array_sized_new(false, false, sizeof(struct ppw_cost), tally->nodes->len);

    while (tally->stack->len)
        ppw_tally_pop(tally, true);
    for (size_t i = tally->nodes->len; i-- > 0;) {
        struct node *node = tally->nodes->pdata[i];

        node->cost.total_ns += node->cost.self_ns;
        if (node->parent)
            node->parent->cost.total_ns += node->cost.total_ns;
        g_array_append_val(costs, node->cost);
    }
    return costs;
}
