/* Collective calls, and the bytes that this rank gives and gets in each. */
#include "record/probes/mpi/requests.h"

#include <stdlib.h>

/* How much of a buffer takes part. */
enum spread {
    NOTHING,
    ONE,        /* a count */
    EACH,       /* a count for each peer */
    EACH_LOCAL, /* a count for each rank of our own group */
    LISTED,     /* an array of counts, one for each peer */
    LISTED_LOCAL,
    TYPED, /* arrays of counts and of types */
    OWN,   /* our own entry of an array of counts */
};

/* With the positions of its arguments. */
struct side {
    uint8_t spread, buffer, count, type;
};

struct shape {
    enum ppw_collective kind;
    uint8_t communicator; /* the root, if there is one, comes just before */
    struct side send, receive;
};

#define SHAPE(name, kind, ...) [PPW_MPI_SHAPE_##name] = { PPW_COLLECTIVE_##kind, __VA_ARGS__ }

static const struct shape shapes[] = {
    SHAPE(BARRIER, BARRIER, 0, { NOTHING, 0, 0, 0 }, { NOTHING, 0, 0, 0 }),
    SHAPE(BCAST, ONE_TO_ALL, 4, { ONE, 0, 1, 2 }, { ONE, 0, 1, 2 }),
    SHAPE(GATHER, ALL_TO_ONE, 7, { ONE, 0, 1, 2 }, { EACH, 3, 4, 5 }),
    SHAPE(GATHERV, ALL_TO_ONE, 8, { ONE, 0, 1, 2 }, { LISTED, 3, 4, 6 }),
    SHAPE(SCATTER, ONE_TO_ALL, 7, { EACH, 0, 1, 2 }, { ONE, 3, 4, 5 }),
    SHAPE(SCATTERV, ONE_TO_ALL, 8, { LISTED, 0, 1, 3 }, { ONE, 4, 5, 6 }),
    SHAPE(ALLGATHER, ALL_TO_ALL, 6, { ONE, 0, 1, 2 }, { EACH, 3, 4, 5 }),
    SHAPE(ALLGATHERV, ALL_TO_ALL, 7, { ONE, 0, 1, 2 }, { LISTED, 3, 4, 6 }),
    SHAPE(ALLTOALL, ALL_TO_ALL, 6, { EACH, 0, 1, 2 }, { EACH, 3, 4, 5 }),
    SHAPE(ALLTOALLV, ALL_TO_ALL, 8, { LISTED, 0, 1, 3 }, { LISTED, 4, 5, 7 }),
    SHAPE(ALLTOALLW, ALL_TO_ALL, 8, { TYPED, 0, 1, 3 }, { TYPED, 4, 5, 7 }),
    SHAPE(REDUCE, ALL_TO_ONE, 6, { ONE, 0, 2, 3 }, { ONE, 1, 2, 3 }),
    SHAPE(ALLREDUCE, ALL_TO_ALL, 5, { ONE, 0, 2, 3 }, { ONE, 1, 2, 3 }),
    SHAPE(REDUCE_SCATTER, ALL_TO_ALL, 5, { LISTED_LOCAL, 0, 2, 3 }, { OWN, 1, 2, 3 }),
    SHAPE(REDUCE_SCATTER_BLOCK, ALL_TO_ALL, 5, { EACH_LOCAL, 0, 2, 3 }, { ONE, 1, 2, 3 }),
    SHAPE(SCAN, SCAN, 5, { ONE, 0, 2, 3 }, { ONE, 1, 2, 3 }),
};

/* The blocks of one buffer. */
struct blocks {
    int count;
    MPI_Comm grid; /* if not null, its edges have no neighbour and so no block */
};

static const struct shape *shape_of(const struct ppw_mpi_call *call)
{
    return &shapes[call->detail >> PPW_MPI_SHAPE_SHIFT];
}

static bool is_present(struct blocks blocks, int index)
{
    int pair[2] = { 0, 0 };

    if (blocks.grid != MPI_COMM_NULL)
        PMPI_Cart_shift(blocks.grid, index / 2, 1, &pair[0], &pair[1]);
    return pair[index % 2] != MPI_PROC_NULL;
}

static int64_t listed_count(const struct ppw_mpi_call *call, struct side side, int index)
{
    const void *counts = PPW_MPI_ARG(void *, call, side.count);

    if (!counts)
        return 0;
    return call->is_large ? ((const MPI_Count *)counts)[index] : ((const int *)counts)[index];
}

static uint64_t side_bytes(const struct ppw_mpi_call *call, struct side side,
                           const struct ppw_mpi_members *members, struct blocks blocks)
{
    const MPI_Datatype *types = PPW_MPI_ARG(MPI_Datatype *, call, side.type);
    int64_t elements = 0;
    uint64_t bytes = 0;

    if (side.spread == EACH_LOCAL || side.spread == LISTED_LOCAL)
        blocks.count = members->size;
    switch (side.spread) {
    case NOTHING:
        return 0;
    case ONE:
        elements = ppw_mpi_count(call, side.count);
        break;
    case OWN:
        elements = listed_count(call, side, members->rank);
        break;
    case EACH:
    case EACH_LOCAL:
        elements = blocks.count;
        for (int i = 0; blocks.grid != MPI_COMM_NULL && i < blocks.count; i++)
            elements -= !is_present(blocks, i);
        elements *= ppw_mpi_count(call, side.count);
        break;
    case TYPED:
        for (int i = 0; types && i < blocks.count; i++)
            bytes +=
                is_present(blocks, i) ? ppw_mpi_bytes(listed_count(call, side, i), types[i]) : 0;
        return bytes;
    default:
        for (int i = 0; i < blocks.count; i++)
            elements += is_present(blocks, i) ? listed_count(call, side, i) : 0;
    }
    return ppw_mpi_bytes(elements, PPW_MPI_ARG(MPI_Datatype, call, side.type));
}

/* With MPI_IN_PLACE a side's own count and type mean nothing, and the other side describes it. */
static struct side settle(const struct ppw_mpi_call *call, struct side side, struct side other)
{
    if (PPW_MPI_ARG(void *, call, side.buffer) != MPI_IN_PLACE || side.count == other.count)
        return side;
    if (side.spread == ONE)
        other.spread = other.spread == EACH ? ONE : OWN;
    return other;
}

/* A request still needs a record, for a wait to say what it is. */
static int launch_untraced(struct ppw_mpi_call *call)
{
    if (ppw_mpi_form(call) == PPW_MPI_BLOCKING)
        return ppw_mpi_real(call);

    MPI_Comm communicator = PPW_MPI_ARG(MPI_Comm, call, shape_of(call)->communicator);
    struct ppw_mpi_work work = { .kind = PPW_MPI_WORK_COLLECTIVE,
                                 .context = ppw_mpi_communicator(communicator) };

    return ppw_mpi_launch(call, ppw_mpi_form(call), &work);
}

PPW_MPI_HOT int ppw_mpi_collective(struct ppw_mpi_call *call)
{
    if (!ppw_mpi.is_tracing)
        return launch_untraced(call);

    const struct shape *shape = shape_of(call);
    struct ppw_mpi_work work = {
        .kind = PPW_MPI_WORK_COLLECTIVE,
        .context = ppw_mpi_communicator(PPW_MPI_ARG(MPI_Comm, call, shape->communicator)),
        .collective.kind = shape->kind,
    };
    const struct ppw_mpi_members *members = work.context.members;
    bool sends = true, receives = true, is_outwards = shape->kind == PPW_COLLECTIVE_ONE_TO_ALL;

    if (!members)
        return ppw_mpi_real(call);
    if (is_outwards || shape->kind == PPW_COLLECTIVE_ALL_TO_ONE) {
        int root = PPW_MPI_ARG(int, call, shape->communicator - 1);
        bool is_root = root == (members->is_inter ? MPI_ROOT : members->rank);
        /* A root is among the many too, but it does not broadcast to itself. */
        bool is_of_many = root >= 0 && !(is_root && shape == &shapes[PPW_MPI_SHAPE_BCAST]);

        work.collective.root =
            1 + (is_root ? (uint32_t)ppw_mpi.rank : ppw_mpi_node(work.context, root));
        sends = is_outwards ? is_root : is_of_many;
        receives = is_outwards ? is_of_many : is_root;
    }

    struct blocks blocks = { members->peer_count, MPI_COMM_NULL };

    if (sends)
        work.collective.sent =
            side_bytes(call, settle(call, shape->send, shape->receive), members, blocks);
    if (receives)
        work.collective.received =
            side_bytes(call, settle(call, shape->receive, shape->send), members, blocks);
    return ppw_mpi_launch(call, ppw_mpi_form(call), &work);
}

static void find_neighbours(MPI_Comm communicator, int rank, struct blocks *in, struct blocks *out)
{
    int topology = MPI_UNDEFINED, is_weighted;

    *in = *out = (struct blocks){ 0, MPI_COMM_NULL };
    PMPI_Topo_test(communicator, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(communicator, &in->count, &out->count, &is_weighted);
        return;
    }
    if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(communicator, rank, &in->count);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(communicator, &in->count);
        *in = (struct blocks){ 2 * in->count, communicator };
    }
    *out = *in;
}

/* Leaves the communicator's scope with the neighbours that find_neighbours() has counted. */
static void list_neighbours(MPI_Comm communicator, struct ppw_mpi_context context, int in_count,
                            int out_count)
{
    int count = in_count + out_count, topology = MPI_UNDEFINED;
    int *in = ppw_mpi_allocate(2 * (size_t)count + 1, sizeof *in), *out = in; /* then weights */

    if (!in)
        return;
    PMPI_Topo_test(communicator, &topology);
    if (topology == MPI_DIST_GRAPH) {
        out = in + in_count;
        PMPI_Dist_graph_neighbors(communicator, in_count, in, in + count, out_count, out,
                                  out + count);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors(communicator, context.members->rank, in_count, in);
    } else {
        for (int i = 0; i < in_count; i += 2)
            PMPI_Cart_shift(communicator, i / 2, 1, &in[i], &in[i + 1]);
    }
    ppw_mpi_communicator_set_peers(communicator, PPW_MPI_OUTWARDS,
                                   ppw_mpi_rank_peers(context, out, out_count));
    ppw_mpi_communicator_set_peers(communicator, PPW_MPI_INWARDS,
                                   ppw_mpi_rank_peers(context, in, in_count));
    free(in);
}

int ppw_mpi_neighbours(struct ppw_mpi_call *call)
{
    const struct shape *shape = shape_of(call);
    MPI_Comm communicator = PPW_MPI_ARG(MPI_Comm, call, shape->communicator);
    struct ppw_mpi_work work = { .kind = PPW_MPI_WORK_COLLECTIVE,
                                 .context = ppw_mpi_communicator(communicator),
                                 .collective.kind = PPW_COLLECTIVE_NEIGHBOURS };
    const struct ppw_mpi_members *members = work.context.members;
    struct blocks in, out;

    if (!ppw_mpi.is_tracing)
        return launch_untraced(call);
    if (!members)
        return ppw_mpi_real(call);
    find_neighbours(communicator, members->rank, &in, &out);
    work.collective.sent = side_bytes(call, shape->send, members, out);
    work.collective.received = side_bytes(call, shape->receive, members, in);
    if (!ppw_mpi_communicator_scope(communicator).peers[PPW_MPI_INWARDS])
        list_neighbours(communicator, work.context, in.count, out.count);

    struct ppw_mpi_scope scope = ppw_mpi_communicator_scope(communicator);

    work.collective.in = scope.peers[PPW_MPI_INWARDS];
    work.collective.out = scope.peers[PPW_MPI_OUTWARDS];

    int result = ppw_mpi_launch(call, ppw_mpi_form(call), &work);

    if (ppw_mpi_form(call) == PPW_MPI_BLOCKING && ppw_mpi_returned(call, result) &&
        result == MPI_SUCCESS)
        ppw_mpi_note_end(call, &work, 0, NULL);
    return result;
}
