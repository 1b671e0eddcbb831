/* Writes a long trace quickly: long-trace OUTPUT NODES EVENTS NS_AN_EVENT.
 *
 * Each node takes steps of nested calls. With several nodes, a step ends in a message around a ring
 * and an all-reduce. In one step, one node lies idle for as long as three. Chunks are cut, sealed
 * and outlined as the recorder does it. The profile has only each thread's root. */
#include "format/store/writer.h"
#include "format/wire/outline.h"

#include <stdio.h>

#define COLUMN_BYTES (128u << 10)
#define ROOM (COLUMN_BYTES + PPW_CHUNK_MAX_ARGS_BYTES)
#define STEPS 200
#define SLOW_STEP 130
#define SLOW_STEPS 3
#define DEEPEST 9
#define KERNELS 40

enum site {
    ROOT,
    MAIN,
    STEP,
    STALL,
    SEND,
    RECEIVE,
    REDUCE,
    FIRST_PHASE,
    FIRST_KERNEL = FIRST_PHASE + 3
};

static const struct ppw_region named[] = {
    { "<thread>", .kind = PPW_REGION_THREAD },
    { .name = "main" },
    { "step", .kind = PPW_REGION_PHASE },
    { .name = "stall" },
    { "MPI_Send", PPW_CLASS_OUTBOUND, .kind = PPW_REGION_OPERATION },
    { "MPI_Recv", PPW_CLASS_INBOUND, .kind = PPW_REGION_OPERATION },
    { "MPI_Allreduce", PPW_CLASS_GLOBAL_SYNC, .kind = PPW_REGION_OPERATION },
    { .name = "assemble" },
    { .name = "smooth" },
    { .name = "restrict_grid" },
};

static struct {
    ppw_writer *writer;
    uint32_t node, nodes;
    uint64_t event_ns, step_ns, now, random, events;
    struct ppw_chunk_raw chunk;
    uint8_t columns[PPW_CHUNK_COLUMNS][ROOM], *ends[PPW_CHUNK_COLUMNS];
    uint64_t sites[DEEPEST + 2], entries[DEEPEST + 2];
    uint32_t depth;
    struct ppw_deflater deflater;
    struct ppw_outliner outliner;
    uint8_t sealed[PPW_CHUNK_BOUND(PPW_CHUNK_COLUMNS * ROOM) + PPW_OUTLINE_BOUND];
} run;

static uint32_t draw(uint32_t below)
{
    run.random = run.random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((run.random >> 32) * below >> 32);
}

static void start_chunk(void)
{
    run.chunk = (struct ppw_chunk_raw){ run.now, run.now, .depth = run.depth };
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        run.chunk.columns[i].bytes = run.ends[i] = run.columns[i];
    for (uint32_t i = 0; i < run.depth; i++)
        run.ends[PPW_CHUNK_STACK] = ppw_varint_put(
            ppw_varint_put(run.ends[PPW_CHUNK_STACK], run.sites[i]), run.now - run.entries[i]);
}

static void seal(void)
{
    run.chunk.end_ticks = run.now;
    for (int i = 0; i < PPW_CHUNK_COLUMNS; i++)
        run.chunk.columns[i].size = run.ends[i] - run.columns[i];

    size_t size = ppw_chunk_seal(&run.chunk, &run.deflater, run.sealed);

    if (run.now - run.chunk.start_ticks >= (uint64_t)run.chunk.events * PPW_OUTLINED_EVENT_NS)
        size +=
            ppw_outline_seal(&run.chunk, 1000000, &run.outliner, &run.deflater, run.sealed + size);
    ppw_writer_add_chunk(run.writer, run.node, run.sealed, size);
    run.events += run.chunk.events;
    start_chunk();
}

static inline void emit(uint64_t op, uint64_t after_ns)
{
    run.now += after_ns;
    run.ends[PPW_CHUNK_OPS] = ppw_varint_put(run.ends[PPW_CHUNK_OPS], op);
    run.ends[PPW_CHUNK_TIMES] = ppw_varint_put(run.ends[PPW_CHUNK_TIMES], after_ns);
    run.chunk.events++;
    if (op >= PPW_EVENT_ENTER) {
        run.sites[run.depth] = op - PPW_EVENT_ENTER;
        run.entries[run.depth++] = run.now;
    }
    run.depth -= op == PPW_EVENT_LEAVE;
    if (run.ends[PPW_CHUNK_TIMES] - run.columns[PPW_CHUNK_TIMES] >= COLUMN_BYTES)
        seal();
}

static void leave_at(uint64_t time)
{
    emit(PPW_EVENT_LEAVE, MAX(time, run.now) - run.now);
}

static void note(enum ppw_event_kind kind, uint64_t time, const uint64_t args[3])
{
    run.ends[PPW_CHUNK_ARGS] = ppw_chunk_put_args(run.ends[PPW_CHUNK_ARGS], args, 3, NULL);
    emit(kind, MAX(time, run.now) - run.now);
}

static void compute(uint32_t phase, uint64_t until)
{
    emit(PPW_EVENT_ENTER + FIRST_PHASE + phase, 0);
    for (uint32_t floor = run.depth; run.now < until || run.depth > floor;) {
        uint32_t level = run.depth - floor;
        bool enters = run.now < until && run.depth < DEEPEST && (level == 0 || draw(9) < 4);
        uint32_t kernel = (phase * 13 + level * 3 + draw(4) / 3 + draw(8) / 7) % KERNELS;

        emit(enters ? PPW_EVENT_ENTER + FIRST_KERNEL + kernel : PPW_EVENT_LEAVE,
             run.event_ns * (draw(8) + 1) / 6);
    }
    leave_at(run.now);
}

/* Computing takes up to three quarters of a step, and no node leaves before all have arrived. */
static void take_step(uint32_t step)
{
    uint64_t start = run.now, work = run.step_ns * (700 + draw(100)) / 1000;
    uint64_t delay = step == SLOW_STEP ? SLOW_STEPS * run.step_ns : 0;
    uint32_t slow_node = run.nodes * 2 / 3, left = (run.node + run.nodes - 1) % run.nodes;

    emit(PPW_EVENT_ENTER + STEP, 0);
    for (uint32_t phase = 0; phase < 3; phase++)
        compute(phase, start + work * (phase + 1) / 3);
    if (delay && run.node == slow_node) {
        emit(PPW_EVENT_ENTER + STALL, 0);
        leave_at(run.now + delay);
    }
    if (run.nodes > 1) {
        emit(PPW_EVENT_ENTER + SEND, 0);
        note(PPW_EVENT_TRANSFER, 0,
             (uint64_t[]){ PPW_TRANSFER_SEND, (run.node + 1) % run.nodes, 8192 });
        leave_at(run.now + run.event_ns);
        emit(PPW_EVENT_ENTER + RECEIVE, 0);
        note(PPW_EVENT_TRANSFER, start + run.step_ns * 85 / 100 + (left == slow_node ? delay : 0),
             (uint64_t[]){ PPW_TRANSFER_RECEIVE, left, 8192 });
        leave_at(run.now);
        emit(PPW_EVENT_ENTER + REDUCE, 0);
        note(PPW_EVENT_COLLECTIVE, start + run.step_ns + delay,
             (uint64_t[]){ PPW_COLLECTIVE_ALL_TO_ALL, 0, 0 });
        leave_at(run.now);
    }
    leave_at(run.now);
}

static void write_node(void)
{
    struct ppw_process process = {
        "host",           "long-trace",    .parent = PPW_NO_ID, .rank = (int)run.node,
        .complete = true, .ns_per_tick = 1
    };
    struct ppw_location location = { run.node, .node = run.node, .name = "", .working = true };
    uint64_t before = run.events;

    ppw_writer_add_process(run.writer, &process);
    ppw_writer_add_location(run.writer, &location);
    run.now = 0;
    start_chunk();
    emit(PPW_EVENT_ENTER + MAIN, 0);
    for (uint32_t step = 0; step < STEPS; step++)
        take_step(step);
    leave_at(run.now);
    seal();
    process.end_ns = location.end_ns = (int64_t)run.now;
    location.events = (int64_t)(run.events - before);
    ppw_writer_update_process(run.writer, run.node, &process);
    ppw_writer_update_location(run.writer, run.node, &location);
    ppw_writer_add_costs(run.writer, run.node,
                         &(struct ppw_cost){ 0, location.end_ns, location.end_ns, location.end_ns,
                                             location.end_ns, .max_ns = location.end_ns },
                         1);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc != 5) {
        fputs("usage: long-trace OUTPUT NODES EVENTS NS_AN_EVENT\n", stderr);
        return 2;
    }
    run.nodes = MAX(g_ascii_strtoull(argv[2], NULL, 10), 1);
    run.event_ns = MAX(g_ascii_strtoull(argv[4], NULL, 10), 6);
    run.step_ns = g_ascii_strtoull(argv[3], NULL, 10) / run.nodes * run.event_ns / STEPS;
    run.writer = ppw_writer_new(argv[1], true, &error);
    for (uint32_t site = 0; run.writer && site < FIRST_KERNEL + KERNELS; site++) {
        g_autofree char *name = g_strdup_printf("kernel_%u", site - FIRST_KERNEL);
        struct ppw_region region =
            site < FIRST_KERNEL ? named[site] : (struct ppw_region){ .name = name };

        region.file = region.module = PPW_NO_ID;
        ppw_writer_add_site(
            run.writer,
            &(struct ppw_site){ ppw_writer_add_region(run.writer, &region), PPW_NO_ID, 0 });
    }
    if (run.writer) {
        ppw_writer_add_path(run.writer, &(struct ppw_path){ PPW_NO_ID, ROOT });
        for (; run.node < run.nodes; run.node++)
            write_node();
        ppw_writer_set_summary(
            run.writer,
            &(struct ppw_summary){ (int64_t)run.now, (int64_t)run.events, run.nodes, true, true });
        ppw_writer_commit(run.writer, &error);
    }
    if (error)
        fprintf(stderr, "long-trace: %s\n", error->message);
    ppw_writer_free(run.writer);
    return error != NULL;
}
