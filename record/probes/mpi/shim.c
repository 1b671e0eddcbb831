/* A shim's entry point: opens an operation around each call, and runs its handler. */
#include "record/probes/mpi/shim.h"

#include "record/probes/mpi/requests.h"

struct row {
    struct ppw_label label;
    ppw_mpi_handler *handler;
    uint8_t detail;
};

static ppw_mpi_handler ppw_mpi_init, ppw_mpi_finalize;

#define ppw_mpi_timed ppw_mpi_real
#define BLOCKING PPW_MPI_BLOCKING
#define IMMEDIATE PPW_MPI_IMMEDIATE
#define PERSISTENT PPW_MPI_PERSISTENT
#define SHAPE(shape, form) (PPW_MPI_SHAPE_##shape << PPW_MPI_SHAPE_SHIFT | (form))
#define ROW(name, fortran, count, class, handler, detail) \
    { PPW_LABEL("MPI_" #name, PPW_REGION_OPERATION, PPW_CLASS_##class), ppw_mpi_##handler, detail },
#define POLL(name, fortran, count, class, handler, found_at) \
    ROW(name, fortran, count, class, handler, PPW_MPI_POLL | (found_at))

static const struct row rows[] = { PPW_MPI_FUNCTIONS(ROW, ROW, POLL) };

_Static_assert(sizeof(MPI_Status) <= PPW_MPI_STATUS_WORDS * sizeof(uintptr_t), "a status");

struct ppw_mpi_state ppw_mpi;
static bool has_seen_init;

/* The thread's last MPI call was a poll that found nothing. The polls that follow are counted, but
 * read no clock and leave no event until one succeeds. */
static PPW_THREAD_LOCAL bool is_polling;

/* MPI may have been started out of our sight, as by OpenSHMEM. */
static __attribute__((noinline)) bool get_ready(void)
{
    int has_started = 0, has_ended = 0, level = 0, size = 0;

    PMPI_Initialized(&has_started);
    PMPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return false;
    PMPI_Query_thread(&level);
    PMPI_Comm_rank(MPI_COMM_WORLD, &ppw_mpi.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    ppw_mpi.is_threaded = level == MPI_THREAD_MULTIPLE;
    ppw_mpi.is_tracing = ppw_probe_is_tracing();
    ppw_probe_rank((uint32_t)ppw_mpi.rank, (uint32_t)size);
    ppw_mpi_communicators_start(size);
    __atomic_store_n(&ppw_mpi.is_ready, true, __ATOMIC_RELEASE);
    return true;
}

int ppw_mpi_real_with_helpers(struct ppw_mpi_call *call)
{
    bool setting = ppw_probe_create_helpers(true);
    int result = ppw_mpi_real(call);

    ppw_probe_create_helpers(setting);
    return result;
}

static int ppw_mpi_init(struct ppw_mpi_call *call)
{
    int result = ppw_mpi_real_with_helpers(call);

    if (result == MPI_SUCCESS && !has_seen_init && get_ready()) {
        has_seen_init = true;
        ppw_mpi_after_init();
    }
    return result;
}

static int ppw_mpi_finalize(struct ppw_mpi_call *call)
{
    ppw_mpi_note_meeting(call, ppw_mpi_communicator(MPI_COMM_WORLD), PPW_COLLECTIVE_BARRIER);

    int result = ppw_mpi_real_with_helpers(call);

    ppw_mpi.is_ready = false;
    return result;
}

static bool is_poll(const struct ppw_mpi_call *call)
{
    return call->detail & PPW_MPI_POLL;
}

static bool has_found_nothing(const struct ppw_mpi_call *call, int result)
{
    return result == MPI_SUCCESS && !*PPW_MPI_ARG(int *, call, call->detail & ~PPW_MPI_POLL);
}

bool ppw_mpi_returned(struct ppw_mpi_call *call, int result)
{
    if (is_poll(call)) {
        is_polling = has_found_nothing(call, result);
        if (is_polling)
            return false;
        if (call->is_attempt)
            ppw_probe_commit(&call->operation, true);
        call->is_attempt = false;
    }
    ppw_probe_returned(&call->operation);
    return true;
}

static int record(struct ppw_mpi_call *call)
{
    const struct row *row = &rows[call->function];
    enum ppw_probe_status status;
    int result;

    call->detail = row->detail;
    call->is_attempt = is_polling && is_poll(call);
    if (call->is_attempt)
        status = ppw_probe_attempt(&call->operation, &row->label, call->slot);
    else
        status = ppw_probe_begin(&call->operation, &row->label, call->slot);
    /* A callback inside a call may free a communicator, whose handle is then used again. */
    if (status == PPW_NESTED && row->handler != ppw_mpi_free_communicator)
        return ppw_mpi_real(call);
    is_polling = false;
    /* Handlers run during a pause too, to keep track of communicators and requests. */
    if (PPW_LIKELY(__atomic_load_n(&ppw_mpi.is_ready, __ATOMIC_ACQUIRE)) ||
        row->handler == ppw_mpi_init || get_ready())
        result = row->handler(call);
    else
        result = ppw_mpi_real(call);
    if (call->is_attempt)
        ppw_probe_count(&call->operation);
    else
        ppw_probe_end(&call->operation);
    return result;
}

static void count(struct ppw_mpi_call *call)
{
    ppw_probe_begin(&call->operation, &rows[call->function].label, call->slot);
    ppw_probe_end(&call->operation);
}

static const struct ppw_label *label(enum ppw_mpi_function function)
{
    return &rows[function].label;
}

PPW_EXPORT const struct ppw_mpi_shim ppw_mpi_shim = {
    record, count, label, sizeof(MPI_Request), MPI_STATUS_IGNORE, &ppw_mpi_request_serial,
};
