#include "record/probes/mpi/waiting.h"

/* `work` may be NULL. */
static inline void describe(struct ppw_spool_awaited *awaited, const struct ppw_mpi_work *work)
{
    enum ppw_mpi_work_kind kind = work ? work->kind : PPW_MPI_WORK_NONE;

    if (kind == PPW_MPI_WORK_RECEIVE && work->transfer.kind == PPW_TRANSFER_RECEIVE) {
        awaited->kind = PPW_AWAIT_SENDER;
    } else if (kind == PPW_MPI_WORK_TRANSFER && work->transfer.kind == PPW_TRANSFER_SEND) {
        awaited->kind = PPW_AWAIT_RECEIVER;
    } else if (kind == PPW_MPI_WORK_COLLECTIVE) {
        awaited->kind = PPW_AWAIT_COLLECTIVE;
    } else {
        awaited->kind = PPW_AWAIT_OTHER;
        return;
    }
    awaited->peer = work->transfer.peer;
    awaited->tag = (uint32_t)work->transfer.tag;
    awaited->communicator = work->context.name;
}

static inline void publish(struct ppw_spool_waiting *waiting, uint32_t count, bool needs_all)
{
    waiting->needs_all = needs_all;
    __atomic_store_n(&waiting->count, count, __ATOMIC_RELEASE);
}

void ppw_mpi_await_work(const struct ppw_mpi_call *call, const struct ppw_mpi_work *works,
                        unsigned count)
{
    struct ppw_spool_waiting *waiting = ppw_probe_waiting(&call->operation);
    uint32_t found = 0;

    if (!waiting)
        return;
    for (unsigned i = 0; i < count; i++)
        if (!works[i].is_with_nobody)
            describe(&waiting->first[found++], &works[i]);
    publish(waiting, found, true);
}

/* False for a persistent request that has not been started. Of the sends that share a handle,
 * nothing tells which one the program means. */
static inline bool describe_request(struct ppw_spool_awaited *awaited, MPI_Request handle)
{
    ppw_mpi_hold();

    const struct ppw_mpi_request *request =
        ppw_mpi_handle_get(&ppw_mpi_requests, (uintptr_t)handle);
    bool is_open = !request || request->is_active;

    describe(awaited, request && !request->older ? &request->work : NULL);
    ppw_mpi_release();
    return is_open;
}

/* Only the first are looked up, so that a long array costs no more than a pass over it. */
void ppw_mpi_await_requests(const struct ppw_mpi_call *call, const MPI_Request *handles, int count)
{
    struct ppw_spool_waiting *waiting = handles ? ppw_probe_waiting(&call->operation) : NULL;
    uint32_t found = 0;

    if (!waiting)
        return;
    for (int i = 0; i < count; i++)
        if (handles[i] != MPI_REQUEST_NULL && !ppw_mpi_is_born_complete(handles[i]))
            found +=
                found >= PPW_SPOOL_AWAITED || describe_request(&waiting->first[found], handles[i]);
    publish(waiting, found, call->function == PPW_MPI_Waitall);
}
