/* A busy thread changes its tree every few nanoseconds, so no copy is of one instant. But sums only
 * grow, columns only lengthen, and arrays that move stay behind. So a copy is good if it was brief,
 * nothing moved or was sealed meanwhile, and no long call ended. */
#include "format/pack/running_threads.h"

#define TRIES 24
/* A copy may take this long, and a nanosecond a byte. Calls that are longer must be seen whole. */
#define BRIEF_NS 200000

struct copy {
    struct ppw_spool *spool;
    uint64_t offset;
    struct ppw_spool_thread first, last; /* before the tree was read, and after */
    struct ppw_spool_frame *frames;      /* that were open at `last` */
};

static bool read_head(const struct copy *copy, struct ppw_spool_thread *thread)
{
    return ppw_spool_read_into(copy->spool, copy->offset, thread, sizeof *thread);
}

static uint64_t ticks_now(const struct ppw_spool *spool)
{
    return spool->head.ticks_are_ns ? (uint64_t)ppw_clock_ns(CLOCK_MONOTONIC) : ppw_counter_ticks();
}

/* Those that had been entered by the time of the head, and stayed for two readings. */
static struct ppw_spool_frame *read_frames(struct ppw_spool *spool, struct ppw_spool_thread *thread)
{
    uint64_t count = thread->depth + UINT64_C(1);
    struct ppw_spool_frame *frames =
        ppw_spool_read(spool, thread->frames, count, sizeof *frames, 0);
    g_autofree struct ppw_spool_frame *again =
        ppw_spool_read(spool, thread->frames, count, sizeof *frames, 0);
    uint32_t depth = 0;

    while (frames && again && depth < thread->depth &&
           frames[depth + 1].enter_ticks <= thread->last_ticks &&
           frames[depth + 1].enter_ticks == again[depth + 1].enter_ticks &&
           frames[depth + 1].node == again[depth + 1].node)
        depth++;
    thread->depth = depth;
    return frames;
}

/* When the outermost call began that was open before the copy and not after it, or 0. */
static uint64_t oldest_ended(const struct copy *copy, const struct ppw_spool_frame *before)
{
    for (uint32_t depth = 1; depth <= copy->first.depth; depth++)
        if (depth > copy->last.depth ||
            before[depth].enter_ticks != copy->frames[depth].enter_ticks)
            return before[depth].enter_ticks;
    return 0;
}

/* One reading may have caught it half written. */
static bool is_same_waiting(const struct ppw_spool_waiting *a, const struct ppw_spool_waiting *b)
{
    return a->calls == b->calls && a->node == b->node && a->count == b->count &&
           a->needs_all == b->needs_all && memcmp(a->first, b->first, sizeof a->first) == 0;
}

/* Returns whether the copy is good; one that is not is still sound. */
static bool copy_profile(struct copy *copy)
{
    struct ppw_spool *spool = copy->spool;
    struct ppw_spool_thread middle = { 0 }, *last = &copy->last;
    size_t bytes_before = spool->frozen->len;
    int64_t start_ns = ppw_clock_ns(CLOCK_MONOTONIC);

    read_head(copy, &copy->first);

    g_autofree struct ppw_spool_frame *before = read_frames(spool, &copy->first);
    struct ppw_spool_array counters = copy->first.counters;

    /* Counters name nodes, so they come first. */
    counters.offset =
        ppw_spool_freeze(spool, counters.offset, counters.count, sizeof(struct ppw_spool_counter));
    read_head(copy, &middle);

    struct ppw_spool_array nodes = middle.nodes;

    nodes.offset =
        ppw_spool_freeze(spool, nodes.offset, nodes.count, sizeof(struct ppw_spool_node));

    uint64_t now = ticks_now(spool);

    read_head(copy, last);

    bool has_moved = last->nodes.offset != middle.nodes.offset ||
                     last->counters.offset != copy->first.counters.offset;
    int64_t took_ns = ppw_clock_ns(CLOCK_MONOTONIC) - start_ns;
    uint32_t depth = last->depth;

    g_free(copy->frames);
    copy->frames = read_frames(spool, last);
    if (!is_same_waiting(&copy->first.waiting, &last->waiting))
        last->waiting.count = 0;
    last->counters = counters;
    last->nodes = nodes;
    last->seen_ticks = MAX(now, last->last_ticks);

    struct ppw_clock_mark start = spool->head.start;
    uint64_t ended = oldest_ended(copy, before);
    double ticks_per_ns = spool->head.ticks_are_ns ? 1
                                                   : (double)(now - start.ticks) /
                                                         (double)(start_ns + took_ns - start.ns);
    int64_t brief_ns = BRIEF_NS + (int64_t)(spool->frozen->len - bytes_before);
    bool was_still = last->events == copy->first.events && last->depth == depth;

    return !has_moved &&
           (was_still || (took_ns < brief_ns && (!ended || (double)(last->seen_ticks - ended) <
                                                               (double)brief_ns * ticks_per_ns)));
}

/* The columns may run on past `seen_ticks`. Returns false if a chunk was sealed meanwhile. */
static bool copy_columns(struct copy *copy)
{
    struct ppw_spool_thread now = { 0 }, after = { 0 }, *last = &copy->last;

    if (!last->columns[PPW_CHUNK_OPS])
        return true;
    read_head(copy, &now);
    read_head(copy, &after);
    last->fill = now.fill;
    last->args_bytes = after.args_bytes; /* arguments are written ahead of their event */

    const uint32_t sizes[] = { (uint32_t)last->fill, (uint32_t)(last->fill >> 32), last->args_bytes,
                               last->stack_bytes };

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        last->columns[i] = ppw_spool_freeze(copy->spool, last->columns[i], sizes[i], 1);
    read_head(copy, &after);
    return after.last_chunk == copy->first.last_chunk &&
           after.live_sequence == copy->first.live_sequence && after.number == last->number &&
           after.fill >= last->fill;
}

static char *read_task_file(const struct ppw_spool *spool, int32_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", spool->head.pid, tid, name);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The recorder notes these only as a thread ends. */
static void describe(const struct ppw_spool *spool, struct ppw_spool_thread *thread)
{
    g_autofree char *name = read_task_file(spool, thread->tid, "comm");
    g_autofree char *times = read_task_file(spool, thread->tid, "schedstat");

    if (name)
        g_strlcpy(thread->name, name, sizeof thread->name);
    if (times)
        thread->cpu_ns = MAX(thread->cpu_ns, g_ascii_strtoll(times, NULL, 10));
}

bool ppw_running_thread_copy(struct ppw_spool *spool, uint64_t offset,
                             struct ppw_spool_thread *thread)
{
    struct copy copy = { .spool = spool, .offset = offset };
    unsigned kept = spool->frozen->len;
    bool was_damaged = spool->is_damaged, is_same = false, has_columns = false;

    for (int tries = TRIES; tries--;) {
        spool->is_damaged = was_damaged;
        g_byte_array_set_size(spool->frozen, kept);

        bool is_good = copy_profile(&copy);

        has_columns = copy_columns(&copy);
        is_same = copy.first.is_occupied && copy.last.is_occupied &&
                  copy.first.number == copy.last.number;
        if (!is_same || (is_good && has_columns))
            break;
    }
    *thread = copy.last;
    if (is_same && copy.frames) {
        thread->frames = PPW_SPOOL_FROZEN | spool->frozen->len;
        g_byte_array_append(spool->frozen, (const uint8_t *)copy.frames,
                            (thread->depth + 1) * sizeof *copy.frames);
        if (!has_columns)
            thread->columns[PPW_CHUNK_OPS] = 0;
        if (!thread->end_ticks && !spool->head.end_ticks)
            describe(spool, thread);
    } else {
        spool->is_damaged = was_damaged;
    }
    g_free(copy.frames);
    return is_same && copy.frames;
}

void ppw_running_nodes_reconcile(struct ppw_spool_node *nodes, size_t count)
{
    g_autoptr(GHashTable) recursive = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < count; i++)
        if (nodes[i].scope != i)
            g_hash_table_add(recursive, GUINT_TO_POINTER(nodes[i].tally));
    for (struct ppw_spool_node *node = nodes; node < nodes + count; node++) {
        if (node->kind != PPW_NODE_TIMED || !node->calls || node->min > node->max ||
            node->has_untimed_calls ||
            g_hash_table_contains(recursive, GUINT_TO_POINTER(node->tally)))
            continue;
        node->outer = MAX(node->outer, node->self);
        node->min = MIN(node->min, (uint64_t)node->outer / node->calls);
        node->max = CLAMP(node->max, (uint64_t)node->outer / node->calls, (uint64_t)node->outer);
    }
}
