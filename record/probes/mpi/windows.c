/* One-sided calls. */
#include "record/probes/mpi/requests.h"

static struct ppw_mpi_handles windows, exclusive_locks;

static struct ppw_mpi_scope window_at(const struct ppw_mpi_call *call, unsigned at)
{
    return ppw_mpi_scope_get(&windows, (uintptr_t)PPW_MPI_ARG(MPI_Win, call, at));
}

/* The detail is the communicator's position. */
int ppw_mpi_create_window(struct ppw_mpi_call *call)
{
    struct ppw_mpi_scope parent =
        ppw_mpi_communicator_scope(PPW_MPI_ARG(MPI_Comm, call, call->detail));

    ppw_mpi_note_meeting(call, parent.context, PPW_COLLECTIVE_ALL_TO_ALL);

    int result = ppw_mpi_real_with_helpers(call);

    if (result == MPI_SUCCESS)
        ppw_mpi_scope_add(&windows, (uintptr_t)*PPW_MPI_LAST(MPI_Win *, call), &parent, "window");
    return result;
}

int ppw_mpi_free_window(struct ppw_mpi_call *call)
{
    const MPI_Win *window = PPW_MPI_ARG(MPI_Win *, call, 0);

    if (window)
        ppw_mpi_scope_end(call, &windows, (uintptr_t)*window);
    return ppw_mpi_real(call);
}

/* The window is the last argument, but for a request. */
static int reach(struct ppw_mpi_call *call, enum ppw_mpi_form form, enum ppw_transfer kind,
                 unsigned target_at, uint64_t bytes)
{
    struct ppw_mpi_context context =
        window_at(call, call->count - 1 - (form == PPW_MPI_IMMEDIATE)).context;
    uint32_t peer = ppw_mpi_node(context, PPW_MPI_ARG(int, call, target_at));
    struct ppw_mpi_work work = {
        .kind = peer == PPW_MPI_NO_NODE ? PPW_MPI_WORK_NONE : PPW_MPI_WORK_TRANSFER,
        .context = context,
        .transfer = { kind, peer, bytes, 0 },
    };

    return ppw_mpi_launch(call, form, &work);
}

/* The target's rank is followed by its displacement, count and type. Those give the size, since
 * with MPI_NO_OP the origin's mean nothing. */
static int reach_array(struct ppw_mpi_call *call, enum ppw_transfer kind, unsigned target_at)
{
    return reach(call, ppw_mpi_form(call), kind, target_at,
                 ppw_mpi_bytes(ppw_mpi_count(call, target_at + 2),
                               PPW_MPI_ARG(MPI_Datatype, call, target_at + 3)));
}

int ppw_mpi_put(struct ppw_mpi_call *call)
{
    return reach_array(call, PPW_TRANSFER_PUT, 3);
}

int ppw_mpi_get(struct ppw_mpi_call *call)
{
    return reach_array(call, PPW_TRANSFER_GET, 3);
}

int ppw_mpi_accumulate(struct ppw_mpi_call *call)
{
    return reach_array(call, PPW_TRANSFER_ATOMIC, 3);
}

int ppw_mpi_get_accumulate(struct ppw_mpi_call *call)
{
    return reach_array(call, PPW_TRANSFER_ATOMIC, 6);
}

/* The detail is the type's position, and the target follows. */
int ppw_mpi_atomic(struct ppw_mpi_call *call)
{
    return reach(call, PPW_MPI_BLOCKING, PPW_TRANSFER_ATOMIC, call->detail + 1u,
                 ppw_mpi_bytes(1, PPW_MPI_ARG(MPI_Datatype, call, call->detail)));
}

int ppw_mpi_fence(struct ppw_mpi_call *call)
{
    ppw_mpi_note_meeting(call, window_at(call, 1).context, PPW_COLLECTIVE_BARRIER);
    return ppw_mpi_real(call);
}

static void note_epoch(const struct ppw_mpi_call *call, const struct ppw_mpi_scope *window,
                       enum ppw_mpi_way way, enum ppw_transfer kind, enum ppw_word word)
{
    ppw_mpi_note_word(call, window->peers[way], window->context.group, kind, word);
}

/* MPI may make an origin wait for its targets here, or only as its epoch ends. */
int ppw_mpi_open_epoch(struct ppw_mpi_call *call)
{
    if (!ppw_mpi.is_tracing)
        return ppw_mpi_real(call);

    enum ppw_mpi_way way = call->function == PPW_MPI_Win_post ? PPW_MPI_INWARDS : PPW_MPI_OUTWARDS;

    ppw_mpi_scope_set_peers(&windows, (uintptr_t)PPW_MPI_ARG(MPI_Win, call, 2), way,
                            ppw_mpi_group_peers(PPW_MPI_ARG(MPI_Group, call, 0)));

    struct ppw_mpi_scope window = window_at(call, 2);

    note_epoch(call, &window, way,
               way == PPW_MPI_INWARDS ? PPW_TRANSFER_NOTIFY : PPW_TRANSFER_EXPECT,
               PPW_WORD_EXPOSED);
    return ppw_mpi_real(call);
}

int ppw_mpi_end_access(struct ppw_mpi_call *call)
{
    struct ppw_mpi_scope window = window_at(call, 0);

    note_epoch(call, &window, PPW_MPI_OUTWARDS, PPW_TRANSFER_NOTIFY, PPW_WORD_ACCESSED);

    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result) && result == MPI_SUCCESS)
        note_epoch(call, &window, PPW_MPI_OUTWARDS, PPW_TRANSFER_HEED, PPW_WORD_EXPOSED);
    return result;
}

int ppw_mpi_end_exposure(struct ppw_mpi_call *call)
{
    int result = ppw_mpi_real(call);

    if (ppw_mpi_returned(call, result) && result == MPI_SUCCESS) {
        struct ppw_mpi_scope window = window_at(call, 0);

        note_epoch(call, &window, PPW_MPI_INWARDS, PPW_TRANSFER_HEED, PPW_WORD_ACCESSED);
    }
    return result;
}

/* The same in every rank; 0 if there is no such lock or no trace. */
static uint64_t lock_object(const struct ppw_mpi_call *call, unsigned target_at)
{
    struct ppw_mpi_scope window = window_at(call, call->count - 1u);
    uint32_t node = ppw_mpi_node(window.context, PPW_MPI_ARG(int, call, target_at));

    return ppw_mpi.is_tracing && node != PPW_MPI_NO_NODE ? window.identity + node : 0;
}

static void note_lock(const struct ppw_mpi_call *call, enum ppw_event_kind kind, uint64_t object)
{
    const uint64_t args[] = { PPW_LOCK_GLOBAL, object };

    ppw_probe_event(&call->operation, kind, args, PPW_LENGTH(args), NULL);
}

int ppw_mpi_lock(struct ppw_mpi_call *call)
{
    uint64_t object = PPW_MPI_ARG(int, call, 0) == MPI_LOCK_EXCLUSIVE ? lock_object(call, 1) : 0;
    int result = ppw_mpi_real(call);

    if (result != MPI_SUCCESS || !object)
        return result;
    ppw_probe_returned(&call->operation);
    ppw_mpi_hold();

    struct ppw_mpi_handle *held = ppw_mpi_handle_add(&exclusive_locks, object);

    if (held)
        held->value = &exclusive_locks;
    ppw_mpi_release();
    if (held)
        note_lock(call, PPW_EVENT_ACQUIRE, object);
    return result;
}

int ppw_mpi_unlock(struct ppw_mpi_call *call)
{
    uint64_t object = lock_object(call, 0);

    ppw_mpi_hold();

    bool is_exclusive = ppw_mpi_handle_remove(&exclusive_locks, object);

    ppw_mpi_release();
    if (is_exclusive)
        note_lock(call, PPW_EVENT_RELEASE, object);
    return ppw_mpi_real(call);
}
