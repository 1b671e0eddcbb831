/* Point-to-point calls. */
#include "record/probes/mpi/waiting.h"

/* The messages that a probe has matched, and that are yet to be received. */
static struct ppw_mpi_handles matched;

static struct ppw_mpi_context context_at(const struct ppw_mpi_call *call, unsigned at)
{
    return ppw_mpi_communicator(PPW_MPI_ARG(MPI_Comm, call, at));
}

/* The type, rank and tag are the arguments from `at` on. A call that MPI is about to refuse for
 * one of them sends nothing. */
static inline struct ppw_mpi_work
message(const struct ppw_mpi_call *call, struct ppw_mpi_context context, int64_t count, unsigned at)
{
    MPI_Datatype type = PPW_MPI_ARG(MPI_Datatype, call, at);
    uint32_t peer = ppw_mpi_node(context, PPW_MPI_ARG(int, call, at + 1));
    int tag = PPW_MPI_ARG(int, call, at + 2);
    bool is_sent =
        peer != PPW_MPI_NO_NODE && tag >= 0 && (count > 0 ? type != MPI_DATATYPE_NULL : !count);

    return (struct ppw_mpi_work){
        .kind = is_sent ? PPW_MPI_WORK_TRANSFER : PPW_MPI_WORK_NONE,
        .is_with_nobody = PPW_MPI_ARG(int, call, at + 1) == MPI_PROC_NULL,
        .context = context,
        .transfer = { PPW_TRANSFER_SEND, peer, ppw_mpi_bytes(count, type), (uint64_t)tag },
    };
}

/* The source and tag are the arguments from `at` on. A process of another job cannot be named. */
static inline struct ppw_mpi_work receipt(const struct ppw_mpi_call *call,
                                          struct ppw_mpi_context context, unsigned at)
{
    int source = PPW_MPI_ARG(int, call, at), tag = PPW_MPI_ARG(int, call, at + 1);
    uint32_t peer = source == MPI_ANY_SOURCE ? PPW_AWAIT_ANY : ppw_mpi_node(context, source);
    bool is_known = source == MPI_ANY_SOURCE || peer != PPW_MPI_NO_NODE;

    return (struct ppw_mpi_work){
        .kind = source == MPI_PROC_NULL ? PPW_MPI_WORK_NONE : PPW_MPI_WORK_RECEIVE,
        .is_with_nobody = source == MPI_PROC_NULL,
        .context = context,
        .transfer = { is_known ? PPW_TRANSFER_RECEIVE : PPW_TRANSFER_POST, peer, 0,
                      tag == MPI_ANY_TAG ? PPW_AWAIT_ANY : (uint32_t)tag },
    };
}

static inline int launch(struct ppw_mpi_call *call, const struct ppw_mpi_work *work)
{
    if (ppw_mpi_form(call) == PPW_MPI_BLOCKING)
        ppw_mpi_await_work(call, work, 1);
    return ppw_mpi_launch(call, ppw_mpi_form(call), work);
}

PPW_MPI_HOT int ppw_mpi_send(struct ppw_mpi_call *call)
{
    struct ppw_mpi_work work = message(call, context_at(call, 5), ppw_mpi_count(call, 1), 2);

    return launch(call, &work);
}

PPW_MPI_HOT int ppw_mpi_receive(struct ppw_mpi_call *call)
{
    struct ppw_mpi_work work = receipt(call, context_at(call, 5), 3);

    return launch(call, &work);
}

/* All partitions together are one message. */
int ppw_mpi_partitioned_send(struct ppw_mpi_call *call)
{
    int64_t count = PPW_MPI_ARG(int, call, 1) * PPW_MPI_ARG(int64_t, call, 2);
    struct ppw_mpi_work work = message(call, context_at(call, 6), count, 3);

    return ppw_mpi_launch(call, PPW_MPI_PERSISTENT, &work);
}

int ppw_mpi_partitioned_receive(struct ppw_mpi_call *call)
{
    struct ppw_mpi_work work = receipt(call, context_at(call, 6), 4);

    return ppw_mpi_launch(call, PPW_MPI_PERSISTENT, &work);
}

/* MPICH leaves the status of MPI_Isendrecv empty, so the receive is taken to be as it was posted.
 * With a wildcard nothing is known of it. */
static struct ppw_mpi_work posted_receipt(const struct ppw_mpi_call *call,
                                          struct ppw_mpi_context context, unsigned source_at)
{
    bool has_one_buffer = call->function == PPW_MPI_Isendrecv_replace;
    unsigned count_at = has_one_buffer ? 1 : source_at - 2;
    uint32_t peer = ppw_mpi_node(context, PPW_MPI_ARG(int, call, source_at));
    int tag = PPW_MPI_ARG(int, call, source_at + 1);
    uint64_t bytes =
        ppw_mpi_bytes(ppw_mpi_count(call, count_at), PPW_MPI_ARG(MPI_Datatype, call, count_at + 1));

    return (struct ppw_mpi_work){
        .kind = peer != PPW_MPI_NO_NODE && tag >= 0 ? PPW_MPI_WORK_EXCHANGED : PPW_MPI_WORK_NONE,
        .context = context,
        .transfer = { PPW_TRANSFER_RECEIVE, peer, bytes, (uint64_t)tag },
    };
}

/* Every form ends with the source, its tag, the communicator, and a status or request. */
int ppw_mpi_exchange(struct ppw_mpi_call *call)
{
    unsigned source_at = call->count - 4;
    struct ppw_mpi_context context = context_at(call, source_at + 2);
    bool is_blocking = ppw_mpi_form(call) == PPW_MPI_BLOCKING;
    const struct ppw_mpi_work works[] = {
        is_blocking ? receipt(call, context, source_at) : posted_receipt(call, context, source_at),
        message(call, context, ppw_mpi_count(call, 1), 2),
    };

    ppw_mpi_note_start(call, &works[1], 0);
    if (is_blocking)
        ppw_mpi_await_work(call, works, PPW_LENGTH(works));
    return ppw_mpi_launch(call, ppw_mpi_form(call), &works[0]);
}

int ppw_mpi_probe(struct ppw_mpi_call *call)
{
    struct ppw_mpi_work work = receipt(call, context_at(call, 2), 0);

    ppw_mpi_await_work(call, &work, 1);
    return ppw_mpi_real(call);
}

/* The probe is what takes the message's place in the order of matching, so it posts the receive. */
int ppw_mpi_match(struct ppw_mpi_call *call)
{
    int result = call->detail & PPW_MPI_POLL ? ppw_mpi_real(call) : ppw_mpi_probe(call);

    if (!ppw_mpi_returned(call, result) || result != MPI_SUCCESS || !ppw_mpi.is_tracing)
        return result;

    MPI_Message handle = *PPW_MPI_ARG(MPI_Message *, call, call->count - 2);
    struct ppw_mpi_work work = { .kind = PPW_MPI_WORK_RECEIVE, .context = context_at(call, 2) };
    struct ppw_mpi_request *request =
        handle == MPI_MESSAGE_NO_PROC ? NULL : ppw_mpi_request_new(&work);

    if (request) {
        ppw_mpi_note_start(call, &work, request->id);
        request->work.kind = PPW_MPI_WORK_MATCHED;
        ppw_mpi_request_keep(&matched, (uintptr_t)handle, request);
    }
    return result;
}

int ppw_mpi_receive_matched(struct ppw_mpi_call *call)
{
    const MPI_Message *handle = PPW_MPI_ARG(MPI_Message *, call, 3);
    struct ppw_mpi_request *request =
        handle ? ppw_mpi_request_find(&matched, (uintptr_t)*handle, UINT64_MAX, true) : NULL;

    if (!request)
        return ppw_mpi_launch(call, ppw_mpi_form(call), &(struct ppw_mpi_work){ 0 });
    if (ppw_mpi_form(call) == PPW_MPI_IMMEDIATE)
        return ppw_mpi_launch_request(call, request);

    int result = ppw_mpi_finish(call, &request->work, request->id);

    ppw_mpi_request_free(request);
    return result;
}
