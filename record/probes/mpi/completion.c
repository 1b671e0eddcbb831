/* Starting persistent requests, and every form of waiting and testing. */
#include "record/probes/mpi/waiting.h"

#include <stdlib.h>
#include <string.h>

/* The requests of one call as they were before it, since MPI clears those that complete. */
struct batch {
    const MPI_Request *after;
    MPI_Request *before;
    MPI_Status *statuses;
    int count;
    uint64_t serial;
    void *memory;
    MPI_Request few_requests[PPW_MPI_FEW_REQUESTS];
    MPI_Status few_statuses[PPW_MPI_FEW_REQUESTS];
};

/* False if there is nothing to follow. */
static inline bool copy_handles(struct batch *batch, const struct ppw_mpi_call *call, int count,
                                const MPI_Request *requests, int status_count)
{
    if (count <= 0 || !requests || !__atomic_load_n(&ppw_mpi_requests.count, __ATOMIC_RELAXED))
        return false;
    batch->memory = NULL;
    batch->before = batch->few_requests;
    batch->statuses = batch->few_statuses;
    if (count > PPW_MPI_FEW_REQUESTS) {
        batch->memory =
            malloc((size_t)count * sizeof(MPI_Request) + (size_t)status_count * sizeof(MPI_Status));
        if (!batch->memory) {
            ppw_probe_trouble(PPW_TROUBLE_MPI_MEMORY);
            return false;
        }
        batch->statuses = batch->memory;
        batch->before = (MPI_Request *)(batch->statuses + status_count);
    }
    batch->after = requests;
    batch->count = count;
    batch->serial = __atomic_load_n(&ppw_mpi_request_serial, __ATOMIC_RELAXED);
    if (PPW_UNLIKELY(call->outcome)) {
        batch->serial = call->outcome->serial;
        requests = call->outcome->requests;
    }
    if (batch->memory)
        memcpy(batch->before, requests, (size_t)count * sizeof(MPI_Request));
    else
        for (int i = 0; i < count; i++)
            batch->before[i] = requests[i];
    return true;
}

/* Only a trace needs the statuses. In both MPIs, MPI_STATUSES_IGNORE is the same as
 * MPI_STATUS_IGNORE. */
static inline bool prepare(struct batch *batch, struct ppw_mpi_call *call, int count,
                           const MPI_Request *requests, bool has_many_statuses)
{
    if (!(call->detail & PPW_MPI_POLL))
        ppw_mpi_await_requests(call, requests, count);
    if (!copy_handles(batch, call, count, requests, has_many_statuses ? count : 1))
        return false;
    if (ppw_mpi.is_tracing)
        batch->statuses = ppw_mpi_status(call, batch->statuses);
    return true;
}

static int conclude(const struct batch *batch, int result)
{
    if (batch->memory)
        free(batch->memory);
    return result;
}

static void complete(const struct ppw_mpi_call *call, const struct batch *batch, int index,
                     const MPI_Status *status)
{
    if (index < 0 || index >= batch->count || batch->before[index] == MPI_REQUEST_NULL)
        return;

    bool is_freed = batch->after[index] == MPI_REQUEST_NULL;
    struct ppw_mpi_request *request = ppw_mpi_request_find(
        &ppw_mpi_requests, (uintptr_t)batch->before[index], batch->serial, is_freed);

    if (!request || !(is_freed || request->is_persistent))
        return;
    if (request->is_active && ppw_mpi.is_tracing)
        ppw_mpi_note_end(call, &request->work, request->id, status);
    request->is_active = false;
    if (is_freed)
        ppw_mpi_request_free(request);
}

int ppw_mpi_poll(struct ppw_mpi_call *call)
{
    int result = ppw_mpi_real(call);

    ppw_mpi_returned(call, result);
    return result;
}

/* The count is first, then the array. */
static inline bool prepare_array(struct batch *batch, struct ppw_mpi_call *call,
                                 bool has_many_statuses)
{
    return prepare(batch, call, PPW_MPI_ARG(int, call, 0), PPW_MPI_ARG(MPI_Request *, call, 1),
                   has_many_statuses);
}

/* After other errors the outputs mean nothing. */
static bool has_statuses(int result)
{
    return result == MPI_SUCCESS || result == MPI_ERR_IN_STATUS;
}

PPW_MPI_HOT int ppw_mpi_complete_one(struct ppw_mpi_call *call)
{
    struct batch batch;

    if (!prepare(&batch, call, 1, PPW_MPI_ARG(MPI_Request *, call, 0), false))
        return ppw_mpi_poll(call);

    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result))
        complete(call, &batch, 0, batch.statuses);
    return result;
}

PPW_MPI_HOT int ppw_mpi_complete_any(struct ppw_mpi_call *call)
{
    const int *index = PPW_MPI_ARG(int *, call, 2);
    struct batch batch;

    if (!index || !prepare_array(&batch, call, false))
        return ppw_mpi_poll(call);

    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result))
        complete(call, &batch, *index, batch.statuses);
    return conclude(&batch, result);
}

PPW_MPI_HOT int ppw_mpi_complete_all(struct ppw_mpi_call *call)
{
    struct batch batch;

    if (!prepare_array(&batch, call, true))
        return ppw_mpi_poll(call);

    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result))
        for (int i = 0; i < batch.count; i++)
            if (result == MPI_SUCCESS || batch.after[i] == MPI_REQUEST_NULL ||
                (has_statuses(result) &&
                 (!ppw_mpi.is_tracing || batch.statuses[i].MPI_ERROR != MPI_ERR_PENDING)))
                complete(call, &batch, i, &batch.statuses[i]);
    return conclude(&batch, result);
}

int ppw_mpi_complete_some(struct ppw_mpi_call *call)
{
    struct batch batch;

    if (!prepare_array(&batch, call, true))
        return ppw_mpi_poll(call);

    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result) && has_statuses(result))
        for (int i = 0; i < *PPW_MPI_ARG(int *, call, 2); i++)
            complete(call, &batch, PPW_MPI_ARG(int *, call, 3)[i], &batch.statuses[i]);
    return conclude(&batch, result);
}

/* Open MPI gives a new handle to a buffered send whose last start is still under way. */
static void follow_new_handles(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        struct ppw_mpi_request *moved =
            batch->after[i] == batch->before[i]
                ? NULL
                : ppw_mpi_request_find(&ppw_mpi_requests, (uintptr_t)batch->before[i],
                                       batch->serial, true);

        if (moved)
            ppw_mpi_request_keep(&ppw_mpi_requests, (uintptr_t)batch->after[i], moved);
    }
}

int ppw_mpi_start(struct ppw_mpi_call *call)
{
    int count = call->function == PPW_MPI_Start ? 1 : PPW_MPI_ARG(int, call, 0);
    struct batch batch;

    if (!copy_handles(&batch, call, count, PPW_MPI_LAST(MPI_Request *, call), 0))
        return ppw_mpi_real(call);
    for (int i = 0; i < count; i++) {
        struct ppw_mpi_request *request =
            ppw_mpi_request_find(&ppw_mpi_requests, (uintptr_t)batch.before[i], UINT64_MAX, false);

        if (request && request->is_persistent) {
            request->is_active = true;
            ppw_mpi_note_start(call, &request->work, request->id);
        }
    }

    int result = ppw_mpi_real(call);

    follow_new_handles(&batch);
    return conclude(&batch, result);
}

int ppw_mpi_cancel(struct ppw_mpi_call *call)
{
    ppw_mpi.has_cancelled = true;
    return ppw_mpi_real(call);
}

/* Its end will never be seen, so it ends here. */
int ppw_mpi_free_request(struct ppw_mpi_call *call)
{
    const MPI_Request *handle = PPW_MPI_ARG(MPI_Request *, call, 0);
    struct ppw_mpi_request *request =
        handle ? ppw_mpi_request_find(&ppw_mpi_requests, (uintptr_t)*handle, UINT64_MAX, true)
               : NULL;

    if (request && request->is_active && ppw_mpi.is_tracing)
        ppw_mpi_note_end(call, &request->work, request->id, NULL);
    if (request)
        ppw_mpi_request_free(request);
    return ppw_mpi_real(call);
}
