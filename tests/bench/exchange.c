/* exchange F.ppw PATTERN NODES EVENTS: writes the trace of a message-passing run that never took
 * place, with about so many events.
 *
 *   ring       each node works, sends to the next and receives from the one before
 *   halo       it posts, starts and awaits a message with each neighbour, and all reduce at times
 *   functions  likewise, with 500 short calls in each round's work */
#include "format/store/builder.h"

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS_A_REDUCTION 8
#define FUNCTIONS 8
#define CALL_NS 200

enum site {
    ROOT,
    SEND,
    RECEIVE,
    ISEND,
    IRECV,
    WAITALL,
    ALLREDUCE,
    FIRST_FUNCTION
};

struct node {
    ppw_track *track;
    int64_t now_ns, sent_ns;
};

struct run {
    struct node *nodes;
    uint32_t count;
    unsigned calls; /* in a round's work */
    GRand *random;
    int64_t events;
};

static void add(struct run *run, struct node *node, struct ppw_event event)
{
    event.time_ns = node->now_ns;
    run->events += ppw_track_add(node->track, &event, NULL);
}

static void enter(struct run *run, struct node *node, uint32_t site)
{
    node->now_ns += 20;
    add(run, node, (struct ppw_event){ .kind = PPW_EVENT_ENTER, .site = site });
}

static void leave(struct run *run, struct node *node)
{
    add(run, node, (struct ppw_event){ .kind = PPW_EVENT_LEAVE });
}

static void spend(struct run *run, struct node *node, int64_t from_ns, int ns)
{
    node->now_ns =
        MAX(node->now_ns, from_ns) + 10L * g_rand_int_range(run->random, ns / 20, ns / 10);
}

static void transfer(struct run *run, struct node *node, enum ppw_transfer kind, uint32_t peer,
                     uint64_t request)
{
    const uint64_t args[] = { kind, peer, 1024, 0, 7, request };

    add(run, node, (struct ppw_event){ .kind = PPW_EVENT_TRANSFER, .args = args, .arg_count = 6 });
}

static void start(struct run *run, struct node *node, enum site site, uint32_t peer,
                  uint64_t request)
{
    enter(run, node, site);
    node->sent_ns = node->now_ns;
    transfer(run, node, site == IRECV ? PPW_TRANSFER_POST : PPW_TRANSFER_SEND, peer, request);
    spend(run, node, 0, CALL_NS);
    leave(run, node);
}

static void work(struct run *run, struct node *node)
{
    for (unsigned i = 0; i < run->calls; i++) {
        enter(run, node, FIRST_FUNCTION + i % FUNCTIONS);
        spend(run, node, 0, CALL_NS);
        leave(run, node);
    }
    spend(run, node, 0, 10 * CALL_NS);
}

static void play_round(struct run *run, bool is_ring)
{
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t sides[] = { (i + 1) % run->count, (i + run->count - 1) % run->count };

        work(run, &run->nodes[i]);
        for (int side = 0; side < 2 && !is_ring; side++)
            start(run, &run->nodes[i], IRECV, 0, 1 + side);
        for (int side = 0; side < 2 - is_ring; side++)
            start(run, &run->nodes[i], is_ring ? SEND : ISEND, sides[side], is_ring ? 0 : 3 + side);
    }
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t sides[] = { (i + run->count - 1) % run->count, (i + 1) % run->count };
        struct node *node = &run->nodes[i];

        enter(run, node, is_ring ? RECEIVE : WAITALL);
        spend(run, node, MAX(run->nodes[sides[0]].sent_ns, run->nodes[sides[!is_ring]].sent_ns),
              CALL_NS);
        for (int side = 0; side < 2 - is_ring; side++)
            transfer(run, node, PPW_TRANSFER_RECEIVE, sides[side], is_ring ? 0 : 1 + side);
        for (int side = 0; side < 2 && !is_ring; side++)
            transfer(run, node, PPW_TRANSFER_COMPLETE, 0, 3 + side);
        leave(run, node);
    }
}

static void reduce(struct run *run)
{
    const uint64_t kind = PPW_COLLECTIVE_ALL_TO_ALL;
    int64_t last_ns = 0;

    for (struct node *node = run->nodes; node < run->nodes + run->count; node++) {
        enter(run, node, ALLREDUCE);
        add(run, node,
            (struct ppw_event){ .kind = PPW_EVENT_COLLECTIVE, .args = &kind, .arg_count = 1 });
        last_ns = MAX(last_ns, node->now_ns);
    }
    for (struct node *node = run->nodes; node < run->nodes + run->count; node++) {
        spend(run, node, last_ns, 10 * CALL_NS);
        leave(run, node);
    }
}

static void define(ppw_builder *builder)
{
    static const struct ppw_region calls[] = {
        [ROOT] = { "<thread>", .kind = PPW_REGION_THREAD },
        [SEND] = { "MPI_Send", PPW_CLASS_OUTBOUND, PPW_REGION_OPERATION },
        [RECEIVE] = { "MPI_Recv", PPW_CLASS_INBOUND, PPW_REGION_OPERATION },
        [ISEND] = { "MPI_Isend", PPW_CLASS_OUTBOUND, PPW_REGION_OPERATION },
        [IRECV] = { "MPI_Irecv", PPW_CLASS_INBOUND, PPW_REGION_OPERATION },
        [WAITALL] = { "MPI_Waitall", PPW_CLASS_PEER_SYNC, PPW_REGION_OPERATION },
        [ALLREDUCE] = { "MPI_Allreduce", PPW_CLASS_GLOBAL_SYNC, PPW_REGION_OPERATION },
    };

    for (int i = 0; i < FIRST_FUNCTION + FUNCTIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i - FIRST_FUNCTION);
        struct ppw_region region =
            i < FIRST_FUNCTION ? calls[i] : (struct ppw_region){ .name = name };

        region.file = region.module = PPW_NO_ID;
        ppw_builder_add_site(
            builder, &(struct ppw_site){ ppw_builder_add_region(builder, &region), PPW_NO_ID, 0 });
    }
}

static struct ppw_summary play(ppw_writer *writer, const char *pattern, uint32_t count,
                               int64_t events)
{
    /* The recorder's chunks end at 64 KB of arguments. */
    bool has_functions = g_str_equal(pattern, "functions"), is_ring = g_str_equal(pattern, "ring");
    g_autoptr(ppw_builder) builder =
        ppw_builder_new(writer, has_functions ? PPW_BUILDER_CHUNK_EVENTS : 20000);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct node *nodes = g_new0(struct node, count);
    struct run run = { nodes, count, has_functions ? 500 : 0, random, 0 };

    define(builder);
    for (uint32_t i = 0; i < count; i++) {
        ppw_builder_add_process(builder, &(struct ppw_process){ "host", pattern, 100 + i, PPW_NO_ID,
                                                                (int32_t)i, .complete = true });
        nodes[i].track = ppw_builder_begin_track(
            builder,
            &(struct ppw_location){ i, 0, i, "thread 0", .cpu_ns = PPW_UNKNOWN, .working = true },
            ROOT);
    }
    for (int64_t round = 1; run.events < events; round++) {
        play_round(&run, is_ring);
        if (!is_ring && round % ROUNDS_A_REDUCTION == 0)
            reduce(&run);
    }
    g_free(nodes);
    return ppw_builder_finish(builder);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;

    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_writer) writer = ppw_writer_new(argv[1], true, &error);

    if (writer) {
        struct ppw_summary summary =
            play(writer, argv[2], strtoul(argv[3], NULL, 10), strtoll(argv[4], NULL, 10));

        ppw_writer_set_summary(writer, &summary);
        if (ppw_writer_commit(writer, &error))
            return 0;
    }
    fprintf(stderr, "exchange: %s\n", error->message);
    return 1;
}
