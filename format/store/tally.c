/* A call tree with recursion folded, and the stack that walks it. */
#include "format/store/tally.h"

#define FIRST_SLOTS 16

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
    bool is_whole;  /* its call began here */
    bool is_unread; /* a reading passed it over */
    unsigned rises; /* where the rises within it begin */
};

struct rise {
    uint32_t counter;
    int64_t amount;
};

struct ppw_tally {
    const struct ppw_tally_run *run;
    GPtrArray *nodes; /* parents first */
    /* Every event passes through these two, and GLib's containers would triple its cost. */
    struct node **children; /* the nodes by parent and site, at most a quarter full */
    struct frame *stack;    /* the root's first */
    size_t slots, frames, stack_room;
    GHashTable *open;  /* region to size_t */
    GArray *inherited; /* sites, for the next frame that opens on the root */
    size_t floor;      /* frames below those of events: the root, and those it has inherited */
    int64_t now_ns;
    ppw_counts *counts;
    struct rise *rises; /* for each open frame, one for each counter that rose in it */
    unsigned rise_count, rise_room;
};

static guint hash_path(gconstpointer key)
{
    const struct ppw_path *path = key;

    return path->parent * 2654435761u + path->site;
}

static gboolean same_path(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct ppw_path)) == 0;
}

void ppw_tally_run_init(struct ppw_tally_run *run)
{
    *run = (struct ppw_tally_run){
        .site_regions = g_array_new(false, false, sizeof(uint32_t)),
        .visibilities = g_array_new(false, true, sizeof(enum ppw_visibility)),
        .counters = g_array_new(false, false, sizeof(struct ppw_counter)),
        .paths = g_array_new(false, false, sizeof(struct ppw_path)),
        .path_ids = g_hash_table_new_full(hash_path, same_path, g_free, NULL),
    };
}

void ppw_tally_run_clear(struct ppw_tally_run *run)
{
    g_array_unref(run->site_regions);
    g_array_unref(run->visibilities);
    g_array_unref(run->counters);
    g_array_unref(run->paths);
    g_hash_table_unref(run->path_ids);
}

GArray *ppw_tally_run_take_paths(struct ppw_tally_run *run)
{
    GArray *paths = run->paths;

    run->paths = g_array_new(false, false, sizeof(struct ppw_path));
    return paths;
}

uint32_t ppw_tally_run_path(const struct ppw_tally_run *run, const struct ppw_path *path)
{
    void *id;

    if (!run->is_single && g_hash_table_lookup_extended(run->path_ids, path, NULL, &id))
        return GPOINTER_TO_UINT(id);
    if (!run->is_single)
        g_hash_table_insert(run->path_ids, g_memdup2(path, sizeof *path),
                            GUINT_TO_POINTER(run->paths->len));
    return g_array_append_vals(run->paths, path, 1)->len - 1;
}

static inline struct node **slot_of(const ppw_tally *tally, const struct node *parent,
                                    uint32_t site)
{
    size_t at = (((uintptr_t)parent << 16) + site) * UINT64_C(0x9e3779b97f4a7c15) >> 32;

    for (;; at++) {
        struct node **slot = &tally->children[at & (tally->slots - 1)];

        if (!*slot || ((*slot)->parent == parent && (*slot)->site == site))
            return slot;
    }
}

static void double_slots(ppw_tally *tally)
{
    g_free(tally->children);
    tally->slots *= 2;
    tally->children = g_new0(struct node *, tally->slots);
    for (unsigned i = 0; i < tally->nodes->len; i++) {
        struct node *node = tally->nodes->pdata[i];

        *slot_of(tally, node->parent, node->site) = node;
    }
}

static G_GNUC_NO_INLINE struct node *add_child(ppw_tally *tally, struct node *parent, uint32_t site)
{
    struct ppw_path path = { parent ? parent->cost.path : PPW_NO_ID, site };
    struct node *node = g_new(struct node, 1);

    *node = (struct node){ .parent = parent, .site = site };
    node->region = g_array_index(tally->run->site_regions, uint32_t, site);
    node->base = node;
    node->cost.path = ppw_tally_run_path(tally->run, &path);
    node->cost.min_ns = node->cost.max_ns = PPW_UNKNOWN;
    if ((node->open = g_hash_table_lookup(tally->open, GUINT_TO_POINTER(node->region)))) {
        for (struct node *above = parent; above; above = above->parent)
            if (above->region == node->region)
                node->base = above;
    } else {
        node->open = g_new0(size_t, 1);
        g_hash_table_insert(tally->open, GUINT_TO_POINTER(node->region), node->open);
    }
    *slot_of(tally, parent, site) = node;
    g_ptr_array_add(tally->nodes, node);
    if (tally->nodes->len > tally->slots / 4)
        double_slots(tally);
    return node;
}

static inline struct node *child(ppw_tally *tally, struct node *parent, uint32_t site)
{
    struct node *node = *slot_of(tally, parent, site);

    return G_LIKELY(node) ? node : add_child(tally, parent, site);
}

static struct frame *frame_out(const ppw_tally *tally, size_t steps)
{
    return &tally->stack[tally->frames - 1 - steps];
}

/* A resumed frame is no new call. */
static inline void open_frame(ppw_tally *tally, uint32_t site, bool is_call)
{
    struct node *parent = tally->frames ? frame_out(tally, 0)->node->base : NULL;
    struct node *node = child(tally, parent, site);

    node->cost.calls += is_call;
    ++*node->open;
    if (G_UNLIKELY(tally->frames == tally->stack_room)) {
        tally->stack_room = 2 * tally->stack_room + 8;
        tally->stack = g_renew(struct frame, tally->stack, tally->stack_room);
    }
    tally->stack[tally->frames++] =
        (struct frame){ node, tally->now_ns, is_call, false, tally->rise_count };
}

static bool is_shown(const struct ppw_tally_run *run, const struct node *caller, uint32_t site,
                     bool is_hit)
{
    uint32_t region = g_array_index(run->site_regions, uint32_t, site);
    enum ppw_visibility visibility =
        region < run->visibilities->len
            ? g_array_index(run->visibilities, enum ppw_visibility, region)
            : PPW_VISIBLE;

    return ppw_sampled_frame_shows(visibility, caller->parent != NULL, is_hit);
}

static G_GNUC_NO_INLINE void open_inherited(ppw_tally *tally)
{
    if (tally->frames == 1) {
        for (unsigned i = 0; i < tally->inherited->len; i++) {
            uint32_t above = g_array_index(tally->inherited, uint32_t, i);

            if (is_shown(tally->run, frame_out(tally, 0)->node, above, false))
                open_frame(tally, above, false);
        }
        tally->floor = tally->frames;
    }
    g_array_set_size(tally->inherited, 0);
}

static inline void push(ppw_tally *tally, uint32_t site, bool is_call)
{
    if (G_UNLIKELY(tally->inherited->len))
        open_inherited(tally);
    open_frame(tally, site, is_call);
}

void ppw_tally_inherit(ppw_tally *tally, const struct ppw_event *event)
{
    g_array_set_size(tally->inherited, event->arg_count);
    for (unsigned i = 0; i < event->arg_count; i++)
        g_array_index(tally->inherited, uint32_t, i) = (uint32_t)event->args[i];
}

ppw_tally *ppw_tally_new(const struct ppw_tally_run *run, uint32_t root_site, int64_t start_ns)
{
    ppw_tally *tally = g_new(ppw_tally, 1);

    *tally = (ppw_tally){
        .run = run,
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .children = g_new0(struct node *, FIRST_SLOTS),
        .slots = FIRST_SLOTS,
        .open = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .inherited = g_array_new(false, false, sizeof(uint32_t)),
        .floor = 1,
        .now_ns = start_ns,
        .counts = ppw_counts_new(run->counters),
    };
    push(tally, root_site, true);
    return tally;
}

void ppw_tally_free(ppw_tally *tally)
{
    g_free(tally->children);
    g_hash_table_unref(tally->open);
    g_ptr_array_unref(tally->nodes);
    g_free(tally->stack);
    ppw_counts_free(tally->counts);
    g_free(tally->rises);
    g_array_unref(tally->inherited);
    g_free(tally);
}

void ppw_tally_advance(ppw_tally *tally, int64_t now_ns)
{
    frame_out(tally, 0)->node->cost.self_ns += now_ns - tally->now_ns;
    tally->now_ns = now_ns;
}

void ppw_tally_push_cut(ppw_tally *tally, uint32_t site)
{
    push(tally, site, true);
    frame_out(tally, 0)->is_whole = false;
}

/* Adds to the rises in places `first` to `end`, and returns their new end. */
static unsigned add_rise(ppw_tally *tally, unsigned first, unsigned end, struct rise more)
{
    struct rise *rises = tally->rises;

    while (first < end && rises[first].counter != more.counter)
        first++;
    more.amount =
        first < end ? ppw_counts_join(false, rises[first].amount, more.amount) : more.amount;
    rises[first] = more;
    return end + (first == end);
}

/* The rises within a frame become its caller's. */
static G_GNUC_NO_INLINE void pass_rises_out(ppw_tally *tally, const struct frame *frame)
{
    unsigned end = frame->rises;

    for (unsigned i = frame->rises; i < tally->rise_count; i++) {
        struct rise rise = tally->rises[i];

        if (*frame->node->open == 1 && !frame->is_unread)
            ppw_counts_add_outer(tally->counts, rise.counter, frame->node->cost.path, rise.amount);
        if (frame->node->parent)
            end = add_rise(tally, frame[-1].rises, end, rise);
    }
    tally->rise_count = end;
}

static inline void close_frame(ppw_tally *tally, bool has_ended)
{
    const struct frame *frame = frame_out(tally, 0);
    struct ppw_cost *cost = &frame->node->cost;
    int64_t spent_ns = tally->now_ns - frame->enter_ns;

    if (frame->rises < tally->rise_count)
        pass_rises_out(tally, frame);
    if (--*frame->node->open == 0)
        cost->outer_ns += spent_ns;
    if (has_ended && frame->is_whole) {
        cost->min_ns = cost->min_ns == PPW_UNKNOWN ? spent_ns : MIN(cost->min_ns, spent_ns);
        cost->max_ns = MAX(cost->max_ns, spent_ns);
    }
    tally->frames--;
}

void ppw_tally_pop(ppw_tally *tally, bool has_ended)
{
    close_frame(tally, has_ended);
    if (tally->frames == tally->floor)
        for (; tally->floor > 1; tally->floor--)
            close_frame(tally, false);
}

/* Moves up to a period from the innermost frame to the sites, which hang below the frames that had
 * not ended. */
static void take_sample(ppw_tally *tally, const struct ppw_event *sample)
{
    size_t ended = MIN(ppw_event_arg(sample, 1), ppw_tally_depth(tally)), count = 0;
    struct node *timed = frame_out(tally, 0)->node, *chain[PPW_EVENT_MAX_ARGS];
    struct node *hit = frame_out(tally, ended)->node;
    int64_t moved_ns = (int64_t)MIN(ppw_event_arg(sample, 0), (uint64_t)timed->cost.self_ns);

    for (unsigned i = 2; i < sample->arg_count; i++) {
        if (!is_shown(tally->run, hit, sample->args[i], i + 1 == sample->arg_count))
            continue;
        hit = chain[count++] = child(tally, hit->base, sample->args[i]);
        if ((*hit->open)++ == 0)
            hit->cost.outer_ns += moved_ns;
    }
    for (size_t i = 0; i < count; i++)
        --*chain[i]->open;
    for (size_t i = 0; i < ended; i++) {
        struct node *node = frame_out(tally, i)->node;

        node->cost.outer_ns -= *node->open == 1 ? moved_ns : 0;
        node->cost.ended_unseen = true;
    }
    hit->cost.samples++;
    if (hit == timed)
        return;
    timed->cost.self_ns -= moved_ns;
    hit->cost.self_ns += moved_ns;
    timed->cost.estimated = hit->cost.estimated = true;
}

/* The path that the sites after `frames_arg` lead to, below the frame so many out. Each function on
 * the way includes the rise once, which the folded tree could not tell afterwards. */
static uint32_t follow_sites(ppw_tally *tally, const struct ppw_event *event, unsigned frames_arg,
                             int64_t rise)
{
    size_t out = MIN(ppw_event_arg(event, frames_arg), ppw_tally_depth(tally)), count = 0;
    struct node *node = frame_out(tally, out)->node, *chain[PPW_EVENT_MAX_ARGS];

    for (unsigned i = frames_arg + 1; i < event->arg_count; i++) {
        if (!is_shown(tally->run, node, event->args[i], i + 1 == event->arg_count))
            continue;
        node = chain[count++] = child(tally, node->base, event->args[i]);
        if ((*node->open)++ == 0)
            ppw_counts_add_outer(tally->counts, event->args[0], node->cost.path, rise);
    }
    while (count)
        --*chain[--count]->open;
    return node->cost.path;
}

static int64_t amount_at(const struct ppw_event *event, unsigned index)
{
    return (int64_t)MIN(ppw_event_arg(event, index), INT64_MAX);
}

static void take_reading(ppw_tally *tally, const struct ppw_event *reading)
{
    uint64_t counter = ppw_event_arg(reading, PPW_READING_COUNTER);
    int64_t rise = amount_at(reading, PPW_READING_RISE);
    size_t out = MIN(ppw_event_arg(reading, PPW_READING_FRAMES_OUT), ppw_tally_depth(tally));

    if (counter >= tally->run->counters->len)
        return;

    bool is_level = g_array_index(tally->run->counters, struct ppw_counter, counter).is_level;
    unsigned end = tally->rise_count;

    ppw_counts_charge(tally->counts, counter,
                      follow_sites(tally, reading, PPW_READING_FRAMES_OUT, is_level ? 0 : rise),
                      is_level ? amount_at(reading, PPW_READING_VALUE) : rise);
    if (is_level || !rise)
        return;
    for (size_t i = 0; i < out && !frame_out(tally, i)->is_unread; i++) {
        frame_out(tally, i)->is_unread = true;
        frame_out(tally, i)->node->cost.unread = true;
    }
    if (end == tally->rise_room) {
        tally->rise_room = 2 * end + 8;
        tally->rises = g_renew(struct rise, tally->rises, tally->rise_room);
    }
    tally->rise_count =
        add_rise(tally, frame_out(tally, 0)->rises, end, (struct rise){ counter, rise });
}

static void take_counter_sample(ppw_tally *tally, const struct ppw_event *sample)
{
    size_t unread = MIN(ppw_event_arg(sample, 2), ppw_tally_depth(tally));

    ppw_counts_add_hit(
        tally->counts, ppw_event_arg(sample, 0), frame_out(tally, unread)->node->cost.path,
        follow_sites(tally, sample, PPW_COUNTER_SAMPLE_SITES - 1, 0), amount_at(sample, 1));
}

void ppw_tally_enter(ppw_tally *tally, int64_t now_ns, uint32_t site)
{
    ppw_tally_advance(tally, now_ns);
    push(tally, site, true);
}

void ppw_tally_leave(ppw_tally *tally, int64_t now_ns)
{
    ppw_tally_advance(tally, now_ns);
    ppw_tally_pop(tally, true);
}

void ppw_tally_apply(ppw_tally *tally, const struct ppw_event *event)
{
    ppw_tally_advance(tally, event->time_ns);
    if (event->kind == PPW_EVENT_ENTER)
        push(tally, event->site, true);
    else if (event->kind == PPW_EVENT_RESUME && ppw_event_arg(event, 1) == PPW_RESUME_CUT)
        ppw_tally_push_cut(tally, ppw_event_arg(event, 0));
    else if (event->kind == PPW_EVENT_RESUME)
        push(tally, ppw_event_arg(event, 0), false);
    else if (event->kind <= PPW_EVENT_SUSPEND)
        ppw_tally_pop(tally, event->kind != PPW_EVENT_SUSPEND);
    else if (event->kind == PPW_EVENT_SAMPLE)
        take_sample(tally, event);
    else if (event->kind == PPW_EVENT_COUNTER)
        take_reading(tally, event);
    else if (event->kind == PPW_EVENT_COUNTER_SAMPLE)
        take_counter_sample(tally, event);
    else if (event->kind == PPW_EVENT_INHERIT)
        ppw_tally_inherit(tally, event);
}

size_t ppw_tally_depth(const ppw_tally *tally)
{
    return tally->frames - tally->floor;
}

uint32_t ppw_tally_frame(const ppw_tally *tally, size_t index, int64_t *enter_ns)
{
    const struct frame *frame = &tally->stack[tally->floor + index];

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

    while (tally->frames)
        close_frame(tally, true);
    for (size_t i = tally->nodes->len; i-- > 0;) {
        struct node *node = tally->nodes->pdata[i];

        node->cost.outer_ns = MAX(node->cost.outer_ns, 0);
        node->cost.total_ns += node->cost.self_ns;
        if (node->parent)
            node->parent->cost.total_ns += node->cost.total_ns;
        g_array_append_val(costs, node->cost);
    }
    return costs;
}

ppw_counts *ppw_tally_counts(ppw_tally *tally)
{
    return tally->counts;
}

static struct ppw_path_shape shape_of(const void *data, uint32_t id)
{
    const struct ppw_tally_run *run = data;
    struct ppw_path path = g_array_index(run->paths, struct ppw_path, id);

    return (struct ppw_path_shape){ path.parent,
                                    g_array_index(run->site_regions, uint32_t, path.site) };
}

struct ppw_location_counts ppw_tally_finish_counts(ppw_tally *tally)
{
    return ppw_counts_finish(tally->counts, shape_of, tally->run);
}
