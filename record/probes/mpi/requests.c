/* The records of open requests, and the events at their start and end.
 *
 * A handle has a stack of records: MPI gives one handle to all sends that complete at once, and a
 * thread may be given a handle before another has seen its wait for that handle return. */
#include "record/probes/mpi/requests.h"

struct ppw_mpi_handles ppw_mpi_requests;
static struct ppw_mpi_request *spare;
uint64_t ppw_mpi_request_serial;
static uint64_t last_id;

/* Field by field, since a wide load of what was just stored in parts stalls. A transfer covers all
 * of the union but a collective's neighbours. */
static void copy_work(struct ppw_mpi_work *copy, const struct ppw_mpi_work *work)
{
    copy->kind = work->kind;
    copy->context.members = work->context.members;
    copy->context.group = work->context.group;
    copy->context.name = work->context.name;
    copy->transfer.kind = work->transfer.kind;
    copy->transfer.peer = work->transfer.peer;
    copy->transfer.bytes = work->transfer.bytes;
    copy->transfer.tag = work->transfer.tag;
    if (work->kind == PPW_MPI_WORK_COLLECTIVE) {
        copy->collective.in = work->collective.in;
        copy->collective.out = work->collective.out;
    }
}

/* Ids that come round again compress well, but only one thread's events show their order. */
struct ppw_mpi_request *ppw_mpi_request_new(const struct ppw_mpi_work *work)
{
    ppw_mpi_hold();

    struct ppw_mpi_request *request = spare;

    if (request)
        spare = request->older;
    else
        request = ppw_mpi_allocate(1, sizeof *request);
    if (request) {
        if (!request->id || ppw_mpi.is_threaded)
            request->id = ++last_id;
        copy_work(&request->work, work);
        request->is_persistent = request->is_active = false;
    }
    ppw_mpi_release();
    return request;
}

void ppw_mpi_request_free(struct ppw_mpi_request *request)
{
    ppw_mpi_hold();
    request->older = spare;
    spare = request;
    ppw_mpi_release();
}

void ppw_mpi_request_keep(struct ppw_mpi_handles *table, uintptr_t handle,
                          struct ppw_mpi_request *request)
{
    ppw_mpi_hold();

    struct ppw_mpi_handle *entry = ppw_mpi_handle_add(table, handle);

    if (entry) {
        request->serial = ppw_mpi_request_serial + 1;
        __atomic_store_n(&ppw_mpi_request_serial, request->serial, __ATOMIC_RELAXED);
        request->older = entry->value;
        entry->value = request;
    }
    ppw_mpi_release();
    if (!entry)
        ppw_mpi_request_free(request);
}

struct ppw_mpi_request *ppw_mpi_request_find(struct ppw_mpi_handles *table, uintptr_t handle,
                                             uint64_t serial, bool is_freed)
{
    ppw_mpi_hold();

    struct ppw_mpi_handle *entry = table->count ? ppw_mpi_handle_place(table, handle) : NULL;
    struct ppw_mpi_request *request = entry ? entry->value : NULL, *newer = NULL;

    for (; request && request->serial > serial; request = request->older)
        newer = request;
    if (request && is_freed) {
        if (newer)
            newer->older = request->older;
        else if (request->older)
            entry->value = request->older;
        else
            ppw_mpi_handle_remove(table, handle);
    }
    ppw_mpi_release();
    return request;
}

static void note_request(const struct ppw_mpi_call *call, enum ppw_transfer kind, uint32_t group,
                         uint64_t request)
{
    if (request && ppw_mpi.is_tracing)
        ppw_probe_transfer(
            &call->operation,
            &(struct ppw_probe_transfer){ .kind = kind, .group = group, .request = request });
}

static void note_transfer(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                          uint64_t request)
{
    ppw_probe_transfer(&call->operation,
                       &(struct ppw_probe_transfer){ work->transfer.kind, work->transfer.peer,
                                                     work->transfer.bytes, work->context.group,
                                                     work->transfer.tag, request });
}

static void note_collective(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                            uint64_t request)
{
    const uint64_t args[] = { work->collective.kind,     work->context.group,
                              work->collective.root,     work->collective.sent,
                              work->collective.received, request };

    if (work->context.members)
        ppw_probe_event(&call->operation, PPW_EVENT_COLLECTIVE, args, PPW_LENGTH(args), NULL);
    if (PPW_UNLIKELY(work->collective.out))
        ppw_mpi_note_word(call, work->collective.out, work->context.group, PPW_TRANSFER_NOTIFY,
                          PPW_WORD_NEIGHBOUR);
}

static bool is_file_work(const struct ppw_mpi_work *work)
{
    return work->kind == PPW_MPI_WORK_READ || work->kind == PPW_MPI_WORK_WRITE;
}

void ppw_mpi_note_start(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                        uint64_t request)
{
    if (work->kind == PPW_MPI_WORK_TRANSFER)
        note_transfer(call, work, request);
    else if (work->kind == PPW_MPI_WORK_RECEIVE || work->kind == PPW_MPI_WORK_EXCHANGED)
        note_request(call, PPW_TRANSFER_POST, work->context.group, request);
    else if (work->kind == PPW_MPI_WORK_COLLECTIVE)
        note_collective(call, work, request);
    else if (is_file_work(work) && work->file.is_collective)
        note_collective(call,
                        &(struct ppw_mpi_work){ .context = work->context,
                                                .collective.kind = PPW_COLLECTIVE_ALL_TO_ALL },
                        request);
}

/* The status has the source, tag and size, whatever wildcards the program gave. */
static void note_receipt(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                         uint64_t request, const MPI_Status *status)
{
    uint32_t peer = status ? ppw_mpi_node(work->context, status->MPI_SOURCE) : PPW_MPI_NO_NODE;

    if (peer == PPW_MPI_NO_NODE)
        note_request(call, PPW_TRANSFER_COMPLETE, 0, request);
    else
        ppw_probe_transfer(&call->operation,
                           &(struct ppw_probe_transfer){
                               PPW_TRANSFER_RECEIVE, peer, ppw_mpi_status_bytes(status),
                               work->context.group, (uint64_t)status->MPI_TAG, request });
}

void ppw_mpi_note_end(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                      uint64_t request, const MPI_Status *status)
{
    switch (work->kind) {
    case PPW_MPI_WORK_NONE:
        return;
    case PPW_MPI_WORK_TRANSFER:
    case PPW_MPI_WORK_RECEIVE:
    case PPW_MPI_WORK_MATCHED:
        if (ppw_mpi.has_cancelled && request && status && ppw_mpi_status_is_cancelled(status))
            note_request(call, PPW_TRANSFER_CANCEL, 0, request);
        else if (work->kind == PPW_MPI_WORK_TRANSFER)
            note_request(call, PPW_TRANSFER_COMPLETE, 0, request);
        else
            note_receipt(call, work, request, status);
        return;
    case PPW_MPI_WORK_EXCHANGED:
        note_transfer(call, work, request);
        return;
    case PPW_MPI_WORK_COLLECTIVE:
        note_request(call, PPW_TRANSFER_COMPLETE, 0, request);
        if (PPW_UNLIKELY(work->collective.in))
            ppw_mpi_note_word(call, work->collective.in, work->context.group, PPW_TRANSFER_HEED,
                              PPW_WORD_NEIGHBOUR);
        return;
    case PPW_MPI_WORK_READ:
    case PPW_MPI_WORK_WRITE:
        if (status)
            ppw_mpi_note_io(call, work, ppw_mpi_status_bytes(status));
        if (work->file.is_collective)
            note_request(call, PPW_TRANSFER_COMPLETE, 0, request);
        return;
    }
}

/* The start is noted first, so that it precedes the peer's receipt and outlives a kill. */
int ppw_mpi_launch_request(struct ppw_mpi_call *call, struct ppw_mpi_request *request)
{
    if (!request)
        return ppw_mpi_real(call);
    request->is_active = !request->is_persistent;
    if (request->is_active)
        ppw_mpi_note_start(call, &request->work, request->id);

    int result = ppw_mpi_real(call);

    if (result == MPI_SUCCESS) {
        MPI_Request handle = *PPW_MPI_LAST(MPI_Request *, call);

        if (ppw_mpi.is_tracing || request->is_persistent || !ppw_mpi_is_born_complete(handle))
            ppw_mpi_request_keep(&ppw_mpi_requests, (uintptr_t)handle, request);
        else
            ppw_mpi_request_free(request);
        return result;
    }
    if (request->is_active && request->work.kind != PPW_MPI_WORK_NONE)
        note_request(call, PPW_TRANSFER_CANCEL, 0, request->id);
    ppw_mpi_request_free(request);
    return result;
}

/* A message that was too long for its buffer has been received all the same. */
static bool has_delivered(int result)
{
    int class = result;

    if (result != MPI_SUCCESS)
        PMPI_Error_class(result, &class);
    return class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE;
}

int ppw_mpi_finish(struct ppw_mpi_call *call, const struct ppw_mpi_work *work, uint64_t request)
{
    MPI_Status own = { 0 };
    const MPI_Status *status = ppw_mpi_status(call, &own);
    int result = ppw_mpi_real(call);

    ppw_probe_returned(&call->operation);
    ppw_mpi_note_end(call, work, request, has_delivered(result) ? status : NULL);
    return result;
}

int ppw_mpi_launch(struct ppw_mpi_call *call, enum ppw_mpi_form form,
                   const struct ppw_mpi_work *work)
{
    if (form != PPW_MPI_BLOCKING) {
        struct ppw_mpi_request *request = ppw_mpi_request_new(work);

        if (request)
            request->is_persistent = form == PPW_MPI_PERSISTENT;
        return ppw_mpi_launch_request(call, request);
    }
    ppw_mpi_note_start(call, work, 0);
    if (ppw_mpi.is_tracing && (work->kind == PPW_MPI_WORK_RECEIVE || is_file_work(work)))
        return ppw_mpi_finish(call, work, 0);
    return ppw_mpi_real(call);
}
