/* A lane's trace: its columns, and their way into the spool as chunks. */
#include "format/wire/outline.h"
#include "record/runtime/events.h"
#include "record/runtime/stack.h"
#include "record/runtime/worker.h"

#include <string.h>

/* Past the mark that calls for a flush, a column has room for the event that passed it. */
#define COLUMN_SLACK 64
#define ARGS_SLACK (PPW_CHUNK_MAX_ARGS_BYTES + COLUMN_SLACK)
#define STACK_BYTES (PPW_CHUNK_MAX_STACK * (3 + PPW_VARINT_MAX_BYTES))
struct kept_chunk {
    uint64_t offset, end_ticks;
    uint32_t size;
};

struct ppw_trace_writer {
    struct ppw_deflater deflater;
    struct ppw_outliner outliner;
    bool has_landmarks; /* marks or counter readings, which only an outline can show from afar */
    uint8_t *columns[PPW_CHUNK_COLUMNS];
    struct kept_chunk *ring; /* the chunks that a ring keeps, oldest first */
    size_t ring_first, ring_end, ring_capacity;
    struct ppw_spool_chunk head;
    uint8_t sealed[];
};

static const struct ppw_label flush_label =
    PPW_LABEL("(writing the trace)", PPW_REGION_OPERATION, PPW_CLASS_RECORDER);
static const struct ppw_label gap_label =
    PPW_LABEL(PPW_UNTRACED_REGION, PPW_REGION_OPERATION, PPW_CLASS_RECORDER);

static bool create_writer(struct ppw_lane *lane)
{
    size_t column = ppw_process.settings.column_bytes + COLUMN_SLACK;
    size_t sizes[PPW_CHUNK_COLUMNS] = { column, column, ppw_trace_args_mark() + ARGS_SLACK,
                                        STACK_BYTES };
    size_t total = sizes[0] + sizes[1] + sizes[2] + sizes[3];

    if (!ppw_spool_has_room(total) || !ppw_spool_map(&lane->column_space, total))
        return false;

    struct ppw_trace_writer *writer =
        ppw_memory_map(sizeof *writer + PPW_CHUNK_BOUND(total) + PPW_OUTLINE_BOUND);
    uint8_t *at = lane->column_space.memory;

    if (!writer)
        return false;
    for (int i = 0; i < PPW_CHUNK_COLUMNS; at += sizes[i++])
        writer->columns[i] = at;
    lane->writer = writer;
    return true;
}

static void stop(struct ppw_lane *lane, enum ppw_loss why)
{
    lane->thread.loss = 1 + why;
    lane->ops = NULL;
    lane->full_mask = 0;
    ppw_trouble(why == PPW_LOSS_BUDGET ? PPW_TROUBLE_BUDGET : PPW_TROUBLE_DISK_TRACE);
}

static uint64_t full_mask(void)
{
    return ppw_process.settings.column_bytes * (1 + (UINT64_C(1) << 32));
}

/* The trace has `open` frames, which is the lane's depth but at the edge of a gap.
 * The sequence number changes last: until then a reader takes the columns for sealed. */
static void start_chunk(struct ppw_lane *lane, uint32_t sequence, uint32_t open)
{
    struct ppw_spool_thread *thread = &lane->thread;
    uint8_t *stack = lane->writer->columns[PPW_CHUNK_STACK], *at = stack;
    uint32_t first = open > PPW_CHUNK_MAX_STACK ? open - PPW_CHUNK_MAX_STACK : 0;

    for (uint32_t depth = first + 1; depth <= open; depth++) {
        uint64_t entered = lane->frames[depth].enter_ticks;

        entered = entered < lane->traced_ticks ? lane->traced_ticks : entered;
        at = ppw_varint_put(at, lane->nodes[lane->frames[depth].node].site);
        at = ppw_varint_put(at, thread->last_ticks - entered);
    }
    thread->stack_bytes = (uint32_t)(at - stack);
    thread->start_depth = open;
    thread->chunk_start_ticks = thread->last_ticks;
    thread->fill = thread->args_bytes = 0;
    lane->full_mask = full_mask();
    PPW_ORDER_STORES();
    thread->live_sequence = sequence;
}

void ppw_trace_begin(struct ppw_lane *lane)
{
    if (!ppw_process.settings.trace)
        return;
    if (!lane->writer && !create_writer(lane)) {
        stop(lane, PPW_LOSS_DISK);
        return;
    }

    struct ppw_trace_writer *writer = lane->writer;

    writer->ring_first = writer->ring_end = 0;
    lane->ops = writer->columns[PPW_CHUNK_OPS];
    lane->times = writer->columns[PPW_CHUNK_TIMES];
    lane->args = writer->columns[PPW_CHUNK_ARGS];
    lane->gap_ticks = lane->traced_ticks = 0;
    start_chunk(lane, 0, 0);
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        lane->thread.columns[i] = lane->column_space.offset + (writer->columns[i] - lane->ops);
    if (!(__atomic_load_n(&ppw_process.head->tracing, __ATOMIC_SEQ_CST) & 1))
        __atomic_or_fetch(&lane->detour, PPW_DETOUR_TRACING, __ATOMIC_SEQ_CST);
}

/* Gives back the space of the chunks that have grown too old. */
static void turn_ring(struct ppw_lane *lane, struct kept_chunk newest)
{
    struct ppw_trace_writer *writer = lane->writer;
    uint64_t span = ppw_ticks_from_ns(ppw_process.settings.ring_ns);

    while (writer->ring_first < writer->ring_end &&
           newest.end_ticks - writer->ring[writer->ring_first].end_ticks > span) {
        const struct kept_chunk *old = &writer->ring[writer->ring_first++];

        lane->thread.first_sequence++;
        ppw_spool_release(old->offset, old->size);
        ppw_spool_count_trace(-(int64_t)old->size);
        ppw_trouble(PPW_TROUBLE_RING);
    }
    if (writer->ring_end == writer->ring_capacity) {
        size_t count = writer->ring_end - writer->ring_first, capacity = count * 2 + 256;

        if (count)
            memmove(writer->ring, writer->ring + writer->ring_first, count * sizeof newest);
        writer->ring_first = 0;
        writer->ring_end = count;
        if (ppw_memory_grow(&writer->ring, writer->ring_capacity * sizeof newest,
                            capacity * sizeof newest))
            writer->ring_capacity = capacity;
    }
    if (writer->ring_end < writer->ring_capacity)
        writer->ring[writer->ring_end++] = newest;
}

/* On failure the columns stay as they are, so the packer still finds their events. */
static bool seal(struct ppw_lane *lane, uint32_t open)
{
    const struct ppw_settings *settings = &ppw_process.settings;
    struct ppw_spool_thread *thread = &lane->thread;
    struct ppw_trace_writer *writer = lane->writer;
    uint32_t sizes[] = { (uint32_t)thread->fill, (uint32_t)(thread->fill >> 32), thread->args_bytes,
                         thread->stack_bytes };
    struct ppw_chunk_raw raw = {
        .start_ticks = thread->chunk_start_ticks,
        .end_ticks = thread->last_ticks,
        .events = ppw_spool_count_ops(lane->ops, sizes[PPW_CHUNK_OPS]),
        .depth = thread->start_depth,
    };

    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++) {
        raw.columns[i].bytes = writer->columns[i];
        raw.columns[i].size = sizes[i];
    }
    writer->head = (struct ppw_spool_chunk){
        .previous = thread->last_chunk,
        .sequence = thread->live_sequence,
        .size = (uint32_t)ppw_chunk_seal(&raw, &writer->deflater, writer->sealed),
    };
    if (writer->has_landmarks ||
        raw.end_ticks - raw.start_ticks >= raw.events * ppw_ticks_from_ns(PPW_OUTLINED_EVENT_NS))
        writer->head.size +=
            (uint32_t)ppw_outline_seal(&raw, ppw_ticks_from_ns(1000000), &writer->outliner,
                                       &writer->deflater, writer->sealed + writer->head.size);
    writer->has_landmarks = false;

    uint32_t size = sizeof writer->head + writer->head.size;
    uint64_t total = ppw_spool_count_trace(size), offset = 0;

    if (total <= settings->trace_budget && ppw_spool_has_room(total))
        offset = ppw_spool_append(&writer->head, size, settings->ring_ns);
    if (!offset) {
        stop(lane, total > settings->trace_budget ? PPW_LOSS_BUDGET : PPW_LOSS_DISK);
        return false;
    }
    thread->last_chunk = offset;
    PPW_ORDER_STORES();
    start_chunk(lane, thread->live_sequence + 1, open);
    if (settings->ring_ns)
        turn_ring(lane, (struct kept_chunk){ offset, raw.end_ticks, size });
    return true;
}

static bool make_room(struct ppw_lane *lane, uint32_t open)
{
    return !(lane->thread.fill & lane->full_mask) || seal(lane, open);
}

static void emit_resumption(struct ppw_lane *lane, uint64_t site, uint64_t delta)
{
    ppw_trace_arguments(lane, &site, 1, NULL);
    ppw_emit(lane, PPW_OP(PPW_EVENT_RESUME), delta);
}

/* A gap is a region that takes the place of the stack, in the trace alone. The columns' slack
 * holds its two events. */
static void begin_gap(struct ppw_lane *lane, uint64_t now)
{
    ppw_mutex_lock(&ppw_process.lock);

    const struct ppw_callee *gap = ppw_define_callee((uintptr_t)&gap_label, &gap_label);
    uint32_t site = gap ? ppw_define_site(gap, 0) : PPW_SPOOL_NONE;

    ppw_mutex_unlock(&ppw_process.lock);
    if (site == PPW_SPOOL_NONE) {
        stop(lane, PPW_LOSS_DISK);
        return;
    }

    uint64_t delta = ppw_advance(lane, &lane->nodes[ppw_lane_top(lane)->node], &now);

    for (uint32_t open = lane->thread.depth; open--; delta = 0) {
        ppw_emit(lane, PPW_OP(PPW_EVENT_SUSPEND), delta);
        if (!make_room(lane, open))
            return;
    }
    emit_resumption(lane, site, delta);
    lane->gap_ticks = now;
    lane->ops = NULL;
    lane->full_mask = 0;
    ppw_trouble(PPW_TROUBLE_UNTRACED);
}

static void end_gap(struct ppw_lane *lane, uint64_t now)
{
    ppw_advance(lane, &lane->nodes[ppw_lane_top(lane)->node], &now);
    lane->ops = lane->writer->columns[PPW_CHUNK_OPS];
    lane->full_mask = full_mask();
    ppw_trace_arguments_end(lane, lane->args + lane->thread.args_bytes);
    ppw_emit(lane, PPW_OP(PPW_EVENT_SUSPEND), now - lane->gap_ticks);
    lane->gap_ticks = 0;
    lane->traced_ticks = now;
    for (uint32_t open = 0; make_room(lane, open) && open < lane->thread.depth;)
        emit_resumption(lane, lane->nodes[lane->frames[++open].node].site, 0);
}

void ppw_trace_follow(struct ppw_lane *lane)
{
    uint64_t tracing = __atomic_load_n(&ppw_process.head->tracing, __ATOMIC_SEQ_CST);

    if (tracing & 1 ? !lane->gap_ticks : !lane->ops)
        return;
    ppw_worker_catch_up(lane, tracing >> 1);
    if (lane->gap_ticks)
        end_gap(lane, tracing >> 1);
    else if (lane->ops)
        begin_gap(lane, tracing >> 1);
}

void ppw_trace_end(struct ppw_lane *lane)
{
    if (lane->gap_ticks)
        end_gap(lane, 0);
    if (lane->ops && lane->thread.fill)
        seal(lane, lane->thread.depth);
    lane->ops = NULL;
    lane->full_mask = 0;
}

/* The flush's own region starts at the last event, which may have been dated back. */
static void flush(struct ppw_lane *lane, void *unused)
{
    uint64_t last = lane->thread.last_ticks, start = ppw_ticks();

    (void)unused;
    if (seal(lane, lane->thread.depth))
        ppw_stack_charge(lane, &flush_label, last, last + ppw_ticks() - start);
    ppw_process_mark_clock();
}

void ppw_trace_flush(struct ppw_lane *lane)
{
    ppw_aside(lane, flush, NULL);
}

void ppw_trace_mend(struct ppw_lane *lane)
{
    lane->thread.args_bytes = ppw_chunk_args_in_use(lane->ops, (uint32_t)lane->thread.fill,
                                                    lane->args, lane->thread.args_bytes);
    ppw_trace_flush(lane);
}

struct arguments {
    const uint64_t *args;
    unsigned count;
    const char *text;
};

static void put_arguments(struct ppw_lane *lane, void *argument)
{
    const struct arguments *put = argument;

    ppw_trace_arguments_end(lane, ppw_chunk_put_args(lane->args + lane->thread.args_bytes,
                                                     put->args, put->count, put->text));
}

void ppw_trace_arguments(struct ppw_lane *lane, const uint64_t *args, unsigned count,
                         const char *text)
{
    struct arguments put = { args, count, text };

    if (lane->ops && text) /* only text takes the C library */
        ppw_aside(lane, put_arguments, &put);
    else if (lane->ops)
        put_arguments(lane, &put);
}

void ppw_lane_note(struct ppw_lane *lane, enum ppw_event_kind kind, const uint64_t *args,
                   unsigned count, const char *text, uint64_t now)
{
    if (lane->ops && (kind == PPW_EVENT_MARK || kind == PPW_EVENT_COUNTER))
        lane->writer->has_landmarks = true;
    ppw_trace_arguments(lane, args, count, text);
    ppw_emit(lane, PPW_OP(kind), ppw_advance(lane, &lane->nodes[ppw_lane_top(lane)->node], &now));
    ppw_trace_check(lane);
}
