/* Writes messages, collectives and one-sided operations, in the ranks of their communicators. */
#include "format/foreign/otf2/writing.h"

#define MOST_MISSING_NODES 65536 /* each costs an empty location */
#define FAR_NODE "transfers and collectives with nodes that the run cannot have"

uint32_t ppw_otf2_address(const struct ppw_records *records, uint32_t location)
{
    int32_t rank = records->processes[records->locations[location].process].rank;

    return records->process_count == 1 && rank >= 0 ? (uint32_t)rank
                                                    : records->locations[location].node;
}

bool ppw_otf2_admit(struct ppw_otf2_writing *run, uint64_t node)
{
    if (node >= (uint64_t)run->records->location_count + MOST_MISSING_NODES)
        return false;
    run->world_size = MAX(run->world_size, node + 1);
    return true;
}

struct ppw_otf2_party *ppw_otf2_party_of(struct ppw_otf2_writing *run, uint64_t id)
{
    struct ppw_otf2_party *party = ppw_otf2_find(run->groups, id);

    if (party || id >= run->records->group_count)
        return party;

    const struct ppw_group *group = &run->records->groups[id];
    g_autoptr(GArray) nodes = id ? g_array_new(false, false, sizeof(uint64_t)) : NULL;
    const char *world = run->paradigm == OTF2_PARADIGM_MPI ? "MPI_COMM_WORLD" : "All nodes";

    for (uint32_t i = 0; id && i < group->node_count; i++)
        if (ppw_otf2_admit(run, group->nodes[i]))
            g_array_append_vals(nodes, &(uint64_t){ group->nodes[i] }, 1);
    party =
        ppw_otf2_add_party(run, run->paradigm, id ? group->name : world, g_steal_pointer(&nodes));
    return ppw_otf2_keep(run->groups, id, party);
}

/* PPW_NO_ID if it is no member. */
static uint32_t rank_in(struct ppw_otf2_writing *run, const struct ppw_otf2_party *party,
                        uint64_t node)
{
    if (party->members)
        return ppw_otf2_find_number(party->ranks, node) - 1;
    return ppw_otf2_admit(run, node) ? node : PPW_NO_ID;
}

static OTF2_RmaWinRef window_of(struct ppw_otf2_writing *run, struct ppw_otf2_party *party)
{
    if (party->window == OTF2_UNDEFINED_RMA_WIN) {
        party->window = run->windows->len;
        g_ptr_array_add(run->windows, party);
    }
    return party->window;
}

static void start_request(const struct ppw_otf2_pen *pen, uint64_t id,
                          const struct ppw_otf2_request *request)
{
    ppw_otf2_keep(pen->run->requests, id, g_memdup2(request, sizeof *request));
}

static void complete(const struct ppw_otf2_pen *pen, uint64_t id)
{
    const struct ppw_otf2_request *request = ppw_otf2_find(pen->run->requests, id);

    if (!request) {
        OTF2_EvtWriter_MpiIsendComplete(PPW_OTF2_AT(pen), id - 1);
    } else if (request->is_transfer) {
        OTF2_EvtWriter_RmaOpCompleteNonBlocking(PPW_OTF2_AT(pen), request->party->window,
                                                request->operation);
    } else {
        ppw_otf2_attach(pen, PPW_OTF2_VARIANT, request->has_neighbours);
        OTF2_EvtWriter_NonBlockingCollectiveComplete(PPW_OTF2_AT(pen), request->op,
                                                     request->party->id, request->root,
                                                     request->sent, request->received, id - 1);
    }
    g_hash_table_remove(pen->run->requests, GSIZE_TO_POINTER(id));
}

static void put_message(const struct ppw_otf2_pen *pen, const struct ppw_event *event,
                        OTF2_CommRef comm, uint32_t rank)
{
    bool is_send = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND) == PPW_TRANSFER_SEND;
    uint64_t bytes = ppw_event_arg(event, PPW_TRANSFER_ARG_BYTES);
    uint64_t tag = ppw_event_arg(event, PPW_TRANSFER_ARG_TAG);
    uint64_t request = ppw_event_arg(event, PPW_TRANSFER_ARG_REQUEST);

    ppw_otf2_attach(pen, PPW_OTF2_KEY, tag > UINT32_MAX ? tag : 0);
    if (request)
        (is_send ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(PPW_OTF2_AT(pen), rank, comm,
                                                                      tag, bytes, request - 1);
    else
        (is_send ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(PPW_OTF2_AT(pen), rank, comm,
                                                                    tag, bytes);
}

static void put_one_sided(struct ppw_otf2_pen *pen, const struct ppw_event *event,
                          struct ppw_otf2_party *party, uint32_t rank)
{
    uint64_t kind = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND);
    uint64_t bytes = ppw_event_arg(event, PPW_TRANSFER_ARG_BYTES);
    uint64_t request = ppw_event_arg(event, PPW_TRANSFER_ARG_REQUEST);
    OTF2_RmaWinRef window = window_of(pen->run, party);

    ppw_otf2_attach(pen, PPW_OTF2_KEY, ppw_event_arg(event, PPW_TRANSFER_ARG_TAG));
    if (kind == PPW_TRANSFER_AWAIT) {
        OTF2_EvtWriter_RmaWaitChange(PPW_OTF2_AT(pen), window);
        return;
    }
    if (kind >= PPW_TRANSFER_NOTIFY) {
        ppw_otf2_attach(pen, PPW_OTF2_VARIANT, kind);
        OTF2_EvtWriter_RmaSync(PPW_OTF2_AT(pen), window, rank,
                               kind == PPW_TRANSFER_NOTIFY ? OTF2_RMA_SYNC_TYPE_NOTIFY_OUT
                                                           : OTF2_RMA_SYNC_TYPE_NOTIFY_IN);
        return;
    }
    if (kind == PPW_TRANSFER_ATOMIC)
        OTF2_EvtWriter_RmaAtomic(PPW_OTF2_AT(pen), window, rank, OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
                                 bytes, 0, ++pen->operations);
    else
        (kind == PPW_TRANSFER_PUT ? OTF2_EvtWriter_RmaPut : OTF2_EvtWriter_RmaGet)(
            PPW_OTF2_AT(pen), window, rank, bytes, ++pen->operations);
    if (request)
        start_request(pen, request,
                      &(struct ppw_otf2_request){ party, true, .operation = pen->operations });
    else
        OTF2_EvtWriter_RmaOpCompleteBlocking(PPW_OTF2_AT(pen), window, pen->operations);
}

static void put_with_peer(struct ppw_otf2_pen *pen, const struct ppw_event *event, uint64_t kind)
{
    struct ppw_otf2_writing *run = pen->run;
    struct ppw_otf2_party *party =
        ppw_otf2_party_of(run, ppw_event_arg(event, PPW_TRANSFER_ARG_GROUP));
    uint64_t peer =
        kind == PPW_TRANSFER_AWAIT ? pen->address : ppw_event_arg(event, PPW_TRANSFER_ARG_PEER);

    if (!party || rank_in(run, party, peer) == PPW_NO_ID ||
        rank_in(run, party, pen->address) == PPW_NO_ID)
        party = ppw_otf2_party_of(run, 0);

    uint32_t rank = rank_in(run, party, peer);

    if (rank == PPW_NO_ID)
        ppw_skip(run->skipped, 1, FAR_NODE);
    else if (kind <= PPW_TRANSFER_RECEIVE)
        put_message(pen, event, party->id, rank);
    else
        put_one_sided(pen, event, party, rank);
}

void ppw_otf2_put_transfer(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    uint64_t kind = ppw_event_arg(event, PPW_TRANSFER_ARG_KIND);
    uint64_t request = ppw_event_arg(event, PPW_TRANSFER_ARG_REQUEST);

    if (kind == PPW_TRANSFER_SEND && request) /* its handle may have been one that was freed */
        g_hash_table_remove(pen->run->requests, GSIZE_TO_POINTER(request));
    if (kind == PPW_TRANSFER_POST)
        OTF2_EvtWriter_MpiIrecvRequest(PPW_OTF2_AT(pen), request - 1);
    else if (kind == PPW_TRANSFER_CANCEL)
        OTF2_EvtWriter_MpiRequestCancelled(PPW_OTF2_AT(pen), request - 1);
    else if (kind == PPW_TRANSFER_COMPLETE)
        complete(pen, request);
    else if (kind <= PPW_TRANSFER_HEED)
        put_with_peer(pen, event, kind);
    else
        ppw_skip(pen->run->skipped, 1, "events of other kinds");
}

/* The event has the pattern, and the call's name says which operation of that pattern it is. */
static OTF2_CollectiveOp operation_of(const char *call, uint64_t pattern)
{
#define OPERATION(pattern, word, op)                            \
    {                                                           \
        word, PPW_COLLECTIVE_##pattern, OTF2_COLLECTIVE_OP_##op \
    }
    static const struct {
        const char *word;
        uint8_t pattern;
        OTF2_CollectiveOp op;
    } operations[] = {
        OPERATION(ONE_TO_ALL, "scatterv", SCATTERV),
        OPERATION(ONE_TO_ALL, "scatter", SCATTER),
        OPERATION(ONE_TO_ALL, "", BCAST),
        OPERATION(ALL_TO_ONE, "gatherv", GATHERV),
        OPERATION(ALL_TO_ONE, "gather", GATHER),
        OPERATION(ALL_TO_ONE, "", REDUCE),
        OPERATION(ALL_TO_ALL, "gatherv", ALLGATHERV),
        OPERATION(ALL_TO_ALL, "gather", ALLGATHER),
        OPERATION(ALL_TO_ALL, "collect", ALLGATHER),
        OPERATION(ALL_TO_ALL, "alltoallv", ALLTOALLV),
        OPERATION(ALL_TO_ALL, "alltoallw", ALLTOALLW),
        OPERATION(ALL_TO_ALL, "scatter_block", REDUCE_SCATTER_BLOCK),
        OPERATION(ALL_TO_ALL, "scatter", REDUCE_SCATTER),
        OPERATION(ALL_TO_ALL, "reduce", ALLREDUCE),
        OPERATION(ALL_TO_ALL, "_to_all", ALLREDUCE),
        OPERATION(ALL_TO_ALL, "", ALLTOALL),
        OPERATION(SCAN, "exscan", EXSCAN),
        OPERATION(SCAN, "", SCAN),
    };

    pattern = pattern == PPW_COLLECTIVE_NEIGHBOURS ? PPW_COLLECTIVE_ALL_TO_ALL : pattern;
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (operations[i].pattern == pattern && strcasestr(call, operations[i].word))
            return operations[i].op;
    return OTF2_COLLECTIVE_OP_BARRIER;
}

void ppw_otf2_end_collective(struct ppw_otf2_pen *pen)
{
    const struct ppw_otf2_request *end = &pen->collective;

    pen->has_collective = false;
    ppw_otf2_attach(pen, PPW_OTF2_VARIANT, end->has_neighbours);
    if (pen->run->paradigm == OTF2_PARADIGM_MPI)
        OTF2_EvtWriter_MpiCollectiveEnd(PPW_OTF2_AT(pen), end->op, end->party->id, end->root,
                                        end->sent, end->received);
    else
        OTF2_EvtWriter_RmaCollectiveEnd(PPW_OTF2_AT(pen), end->op, OTF2_RMA_SYNC_LEVEL_PROCESS,
                                        window_of(pen->run, end->party), end->root, end->sent,
                                        end->received);
}

static void put_among_nodes(struct ppw_otf2_pen *pen, const struct ppw_event *event,
                            struct ppw_otf2_party *party)
{
    uint64_t pattern = ppw_event_arg(event, PPW_COLLECTIVE_ARG_KIND);
    uint64_t root = ppw_event_arg(event, PPW_COLLECTIVE_ARG_ROOT);
    uint64_t request = ppw_event_arg(event, PPW_COLLECTIVE_ARG_REQUEST);
    const struct ppw_region *call = ppw_otf2_call(pen);

    pen->collective = (struct ppw_otf2_request){
        .party = party,
        .has_neighbours = pattern == PPW_COLLECTIVE_NEIGHBOURS,
        .op = operation_of(call->name, pattern),
        .root = root ? rank_in(pen->run, party, root - 1) : OTF2_COLLECTIVE_ROOT_NONE,
        .sent = ppw_event_arg(event, PPW_COLLECTIVE_ARG_SENT),
        .received = ppw_event_arg(event, PPW_COLLECTIVE_ARG_RECEIVED),
    };
    if (request) {
        start_request(pen, request, &pen->collective);
        OTF2_EvtWriter_NonBlockingCollectiveRequest(PPW_OTF2_AT(pen), request - 1);
        return;
    }
    (pen->run->paradigm == OTF2_PARADIGM_MPI ? OTF2_EvtWriter_MpiCollectiveBegin
                                             : OTF2_EvtWriter_RmaCollectiveBegin)(PPW_OTF2_AT(pen));
    pen->has_collective = true;
    if (call->class == PPW_CLASS_COMPUTE)
        ppw_otf2_end_collective(pen);
}

void ppw_otf2_put_collective(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    uint64_t pattern = ppw_event_arg(event, PPW_COLLECTIVE_ARG_KIND);
    struct ppw_otf2_party *party =
        pattern < PPW_COLLECTIVE_THREAD_BARRIER
            ? ppw_otf2_party_of(pen->run, ppw_event_arg(event, PPW_COLLECTIVE_ARG_GROUP))
            : NULL;

    if (party)
        put_among_nodes(pen, event, party);
    else if (pattern == PPW_COLLECTIVE_THREAD_BARRIER)
        ppw_otf2_put_note(pen, PPW_OTF2_THREAD_BARRIER,
                          ppw_event_arg(event, PPW_COLLECTIVE_ARG_REQUEST));
    else if (pattern == PPW_COLLECTIVE_TEAM_BARRIER)
        ppw_otf2_put_note(pen, PPW_OTF2_TEAM_BARRIER, 0);
    else
        ppw_skip(pen->run->skipped, 1, FAR_NODE);
}

void ppw_otf2_put_global_lock(struct ppw_otf2_pen *pen, const struct ppw_event *event)
{
    OTF2_RmaWinRef window = window_of(pen->run, ppw_otf2_party_of(pen->run, 0));
    uint64_t lock = ppw_event_arg(event, 1);

    if (event->kind == PPW_EVENT_ACQUIRE)
        OTF2_EvtWriter_RmaAcquireLock(PPW_OTF2_AT(pen), window, OTF2_UNDEFINED_UINT32, lock,
                                      OTF2_LOCK_EXCLUSIVE);
    else
        OTF2_EvtWriter_RmaReleaseLock(PPW_OTF2_AT(pen), window, OTF2_UNDEFINED_UINT32, lock);
}
