#include "format/pack/chunks.h"

#include "format/pack/far_spools.h"
#include "format/wire/chunk_read.h"
#include "format/wire/outline.h"

#include <string.h>

/* Frames beyond this many stay open at the end of a trace. */
#define MAX_CLOSED_FRAMES (1u << 20)

struct link {
    uint64_t offset;
    struct ppw_spool_chunk head;
};

/* What a thread had not sealed. */
struct tail {
    uint8_t *columns[PPW_CHUNK_COLUMNS], *ends[PPW_CHUNK_COLUMNS];
    uint64_t ticks, last_ticks; /* later events are left out */
    uint32_t events, depth;
};

/* Newest first. */
static GArray *list_chunks(struct ppw_spool *spool, const struct ppw_spool_thread *thread)
{
    GArray *links = g_array_new(false, false, sizeof(struct link));
    uint64_t bytes = 0;

    for (uint64_t offset = thread->last_chunk; offset;) {
        struct ppw_spool_chunk *head = ppw_spool_read(spool, offset, 1, sizeof *head, 0);

        if (!head)
            break;
        /* A running ring may have released it since. */
        if ((spool->frozen && !head->size) ||
            (spool->trace_bytes && (bytes += head->size) > spool->trace_bytes &&
             (links->len || head->sequence < thread->live_sequence))) {
            spool->is_trace_cut = true;
            g_free(head);
            break;
        }
        g_array_append_vals(links, &(struct link){ offset, *head }, 1);
        offset =
            head->sequence > thread->first_sequence && head->previous < offset ? head->previous : 0;
        g_free(head);
    }
    return links;
}

static void copy_sealed(const struct ppw_chunk_visitor *visitor, struct ppw_spool *spool,
                        const struct link *link)
{
    uint8_t *bytes = ppw_spool_read(spool, link->offset + sizeof link->head, link->head.size, 1, 0);
    struct ppw_chunk_head head, outline;

    if (bytes && ppw_chunk_verify(bytes, link->head.size, &head) == PPW_CHUNK_OK) {
        bool is_outlined = ppw_chunk_verify(bytes + head.size, link->head.size - head.size,
                                            &outline) == PPW_CHUNK_OK;

        visitor->take(visitor->data, bytes, head.size + (is_outlined ? outline.size : 0));
    } else if (spool->frozen && spool->head.troubles[PPW_TROUBLE_RING]) {
        spool->is_trace_cut = true;
    } else {
        spool->is_damaged = true;
    }
    g_free(bytes);
}

/* Follows the events to their time and depth, and cuts off arguments that were written for an
 * event that a kill forestalled. */
static bool scan(struct tail *tail)
{
    struct ppw_column_cursor ops = { tail->columns[PPW_CHUNK_OPS], tail->ends[PPW_CHUNK_OPS] };
    struct ppw_column_cursor times = { tail->columns[PPW_CHUNK_TIMES],
                                       tail->ends[PPW_CHUNK_TIMES] };
    struct ppw_column_cursor args = { tail->columns[PPW_CHUNK_ARGS], tail->ends[PPW_CHUNK_ARGS] };
    uint64_t op, delta, values[PPW_EVENT_MAX_ARGS];
    char text[PPW_EVENT_MAX_TEXT + 1];
    unsigned count;
    bool has_text;

    for (; ops.at < ops.end; tail->events++) {
        struct ppw_column_cursor ahead = times;

        if (ppw_varint_take(&ahead, &delta) && delta > tail->last_ticks - tail->ticks) {
            tail->ends[PPW_CHUNK_OPS] = (uint8_t *)ops.at;
            times.end = tail->ends[PPW_CHUNK_TIMES] = (uint8_t *)times.at;
            break;
        }
        if (!ppw_varint_take(&ops, &op) || !ppw_varint_take(&times, &delta) ||
            (op <= PPW_EVENT_SUSPEND && !tail->depth--) ||
            (op > PPW_EVENT_SUSPEND && op < PPW_EVENT_ENTER &&
             !ppw_chunk_take_args(&args, values, &count, text, &has_text)))
            return false;
        tail->depth += op >= PPW_EVENT_ENTER || op == PPW_EVENT_RESUME;
        tail->ticks += delta;
    }
    tail->ends[PPW_CHUNK_ARGS] = (uint8_t *)args.at;
    return times.at == times.end;
}

static void append(struct tail *tail, uint64_t op, uint64_t ticks)
{
    ticks = MAX(ticks, tail->ticks);
    tail->ends[PPW_CHUNK_OPS] = ppw_varint_put(tail->ends[PPW_CHUNK_OPS], op);
    tail->ends[PPW_CHUNK_TIMES] = ppw_varint_put(tail->ends[PPW_CHUNK_TIMES], ticks - tail->ticks);
    tail->ticks = ticks;
    tail->events++;
}

static void seal(const struct ppw_chunk_visitor *visitor, const struct ppw_spool_thread *thread,
                 const struct tail *tail, double ns_per_tick, struct ppw_deflater *deflater)
{
    struct ppw_chunk_raw raw = { .start_ticks = thread->chunk_start_ticks,
                                 .end_ticks = tail->ticks,
                                 .events = tail->events,
                                 .depth = thread->start_depth };
    size_t total = 0;

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        raw.columns[i].bytes = tail->columns[i];
        total += raw.columns[i].size = (uint32_t)(tail->ends[i] - tail->columns[i]);
    }

    g_autofree uint8_t *chunk = g_malloc(PPW_CHUNK_BOUND(total) + PPW_OUTLINE_BOUND);
    g_autofree struct ppw_outliner *outliner = g_new(struct ppw_outliner, 1);

    /* Or the bytes would depend on which threads this rank had sealed before. */
    memset(deflater->seen, 0, sizeof deflater->seen);

    size_t size = ppw_chunk_seal(&raw, deflater, chunk);

    size += ppw_outline_seal(&raw, (uint64_t)(1e6 / ns_per_tick), outliner, deflater, chunk + size);
    visitor->take(visitor->data, chunk, size);
}

static uint32_t copy_tail(const struct ppw_chunk_visitor *visitor, const struct ppw_member *member,
                          const struct ppw_spool_thread *thread, struct ppw_deflater *deflater)
{
    uint32_t sizes[] = { (uint32_t)thread->fill, (uint32_t)(thread->fill >> 32), thread->args_bytes,
                         thread->stack_bytes };
    uint32_t closable = (uint32_t)MIN((uint64_t)thread->start_depth + sizes[0], MAX_CLOSED_FRAMES),
             added = 0;
    struct tail tail = { .ticks = thread->chunk_start_ticks,
                         .last_ticks = thread->seen_ticks ? thread->seen_ticks : UINT64_MAX,
                         .depth = thread->start_depth };
    bool is_whole = true;

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        tail.columns[i] = ppw_spool_read(member->spool, thread->columns[i], sizes[i], 1,
                                         closable + 4 * PPW_VARINT_MAX_BYTES);
        tail.ends[i] = tail.columns[i] ? tail.columns[i] + sizes[i] : NULL;
        is_whole &= tail.columns[i] != NULL;
    }
    if (!is_whole || !scan(&tail)) {
        member->spool->is_damaged = true;
    } else {
        uint64_t end = ppw_member_thread_end(member, thread);
        uint64_t rest = thread->loss ? 0 : ppw_member_thread_rest(member, thread);
        uint64_t closing =
            thread->seen_ticks && !member->process.complete ? PPW_EVENT_SUSPEND : PPW_EVENT_UNWIND;

        for (; !thread->loss && added < MIN(tail.depth, closable); added++)
            append(&tail, rest ? PPW_EVENT_LEAVE : closing, rest ? rest : end);
        if (rest) {
            append(&tail, PPW_EVENT_ENTER + (uint64_t)thread->idle_site, rest);
            append(&tail, closing, end);
            added += 2;
        }
        if (thread->loss) {
            append(&tail, PPW_EVENT_LOSS, 0);
            tail.ends[PPW_CHUNK_ARGS] = ppw_chunk_put_args(
                tail.ends[PPW_CHUNK_ARGS], &(uint64_t){ thread->loss - 1 }, 1, NULL);
        }
        if (tail.events)
            seal(visitor, thread, &tail, member->process.ns_per_tick, deflater);
    }
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        g_free(tail.columns[i]);
    return added;
}

void ppw_chunk_walk_init(struct ppw_chunk_walk *walk, struct ppw_spool *spool,
                         const struct ppw_spool_thread *thread)
{
    GArray *links = list_chunks(spool, thread);

    *walk = (struct ppw_chunk_walk){ thread, links, links->len, 0 };
}

void ppw_chunk_walk_clear(struct ppw_chunk_walk *walk)
{
    g_array_unref(walk->links);
}

bool ppw_chunk_walk_step(struct ppw_chunk_walk *walk, const struct ppw_member *member,
                         struct ppw_deflater *deflater, const struct ppw_chunk_visitor *visitor)
{
    const struct ppw_spool_thread *thread = walk->thread;
    const struct link *links = (const struct link *)walk->links->data;

    if (walk->left) {
        copy_sealed(visitor, member->spool, &links[--walk->left]);
        return true;
    }
    if (thread->columns[PPW_CHUNK_OPS] &&
        !(walk->links->len && links->head.sequence >= thread->live_sequence))
        walk->added = copy_tail(visitor, member, thread, deflater);
    return false;
}

uint32_t ppw_chunks_visit(const struct ppw_member *member, const struct ppw_spool_thread *thread,
                          struct ppw_deflater *deflater, const struct ppw_chunk_visitor *visitor)
{
    struct ppw_chunk_walk walk;

    if (member->spool->far.all)
        return ppw_far_spool_visit_chunks(member->spool, visitor);
    ppw_chunk_walk_init(&walk, member->spool, thread);
    while (ppw_chunk_walk_step(&walk, member, deflater, visitor))
        continue;
    ppw_chunk_walk_clear(&walk);
    return walk.added;
}

struct destination {
    ppw_writer *writer;
    uint32_t location;
};

static void write_chunk(void *argument, const uint8_t *bytes, size_t size)
{
    const struct destination *destination = argument;

    ppw_writer_add_chunk(destination->writer, destination->location, bytes, size);
}

uint32_t ppw_chunks_copy(ppw_writer *writer, uint32_t location, const struct ppw_member *member,
                         const struct ppw_spool_thread *thread, struct ppw_deflater *deflater)
{
    struct destination destination = { writer, location };

    return ppw_chunks_visit(member, thread, deflater,
                            &(struct ppw_chunk_visitor){ write_chunk, &destination });
}
