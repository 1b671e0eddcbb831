/* The handlers that table.h names, and how they read a call. A handler makes the real call, inside
 * an operation that is open already, and notes what it did. */
#pragma once

#include "record/probes/mpi/call.h"

#include <mpi.h>

/* A row's detail is a form, with a collective's shape above it; or a poll; or a position. */
enum ppw_mpi_form {
    PPW_MPI_BLOCKING,
    PPW_MPI_IMMEDIATE,  /* the last argument receives a request, */
    PPW_MPI_PERSISTENT, /* or one that is yet to be started */
};

#define PPW_MPI_SHAPE_SHIFT 2
/* With the position of the argument that says whether it found anything. */
#define PPW_MPI_POLL 0x80

enum ppw_mpi_shape {
    PPW_MPI_SHAPE_BARRIER,
    PPW_MPI_SHAPE_BCAST,
    PPW_MPI_SHAPE_GATHER,
    PPW_MPI_SHAPE_GATHERV,
    PPW_MPI_SHAPE_SCATTER,
    PPW_MPI_SHAPE_SCATTERV,
    PPW_MPI_SHAPE_ALLGATHER,
    PPW_MPI_SHAPE_ALLGATHERV,
    PPW_MPI_SHAPE_ALLTOALL,
    PPW_MPI_SHAPE_ALLTOALLV,
    PPW_MPI_SHAPE_ALLTOALLW,
    PPW_MPI_SHAPE_REDUCE,
    PPW_MPI_SHAPE_ALLREDUCE,
    PPW_MPI_SHAPE_REDUCE_SCATTER,
    PPW_MPI_SHAPE_REDUCE_SCATTER_BLOCK,
    PPW_MPI_SHAPE_SCAN,
};

typedef int ppw_mpi_handler(struct ppw_mpi_call *call);

ppw_mpi_handler ppw_mpi_send, ppw_mpi_receive, ppw_mpi_exchange, ppw_mpi_partitioned_send,
    ppw_mpi_partitioned_receive, ppw_mpi_probe, ppw_mpi_match, ppw_mpi_receive_matched;
ppw_mpi_handler ppw_mpi_start, ppw_mpi_poll, ppw_mpi_complete_one, ppw_mpi_complete_any,
    ppw_mpi_complete_all, ppw_mpi_complete_some, ppw_mpi_cancel, ppw_mpi_free_request;
ppw_mpi_handler ppw_mpi_collective, ppw_mpi_neighbours;
ppw_mpi_handler ppw_mpi_derive, ppw_mpi_derive_group, ppw_mpi_duplicate, ppw_mpi_connect,
    ppw_mpi_name_communicator, ppw_mpi_free_communicator;
ppw_mpi_handler ppw_mpi_create_window, ppw_mpi_free_window, ppw_mpi_put, ppw_mpi_get,
    ppw_mpi_accumulate, ppw_mpi_get_accumulate, ppw_mpi_atomic, ppw_mpi_fence, ppw_mpi_lock,
    ppw_mpi_unlock, ppw_mpi_open_epoch, ppw_mpi_end_access, ppw_mpi_end_exposure;
ppw_mpi_handler ppw_mpi_open_file, ppw_mpi_close_file, ppw_mpi_read, ppw_mpi_write,
    ppw_mpi_read_all, ppw_mpi_write_all, ppw_mpi_begin_split;

struct ppw_mpi_state {
    bool is_ready;    /* MPI has started, and what follows is known */
    bool is_threaded; /* several threads may be in MPI at once */
    bool is_tracing;
    bool has_cancelled; /* until then, a status may leave its flag for that unset */
    int rank;
};

extern __attribute__((visibility("hidden"))) struct ppw_mpi_state ppw_mpi;

/* For the handlers of the most frequent calls: all that they call becomes part of them. */
#define PPW_MPI_HOT __attribute__((flatten))

/* Handles are pointers in one MPI and integers in another. */
#define PPW_MPI_ARG(type, call, at) ((type)(call)->args[at])
#define PPW_MPI_LAST(type, call) PPW_MPI_ARG(type, call, (call)->count - 1)

static inline int ppw_mpi_real(struct ppw_mpi_call *call)
{
    return PPW_UNLIKELY(call->outcome) ? call->outcome->result : (int)ppw_mpi_forward(call);
}

/* For calls in which MPI may start threads of its own. */
int ppw_mpi_real_with_helpers(struct ppw_mpi_call *call);
/* After the real function: events from here on happen at its end. False for an empty poll. */
bool ppw_mpi_returned(struct ppw_mpi_call *call, int result);

static inline enum ppw_mpi_form ppw_mpi_form(const struct ppw_mpi_call *call)
{
    return call->detail & ((1 << PPW_MPI_SHAPE_SHIFT) - 1);
}

static inline int64_t ppw_mpi_count(const struct ppw_mpi_call *call, unsigned at)
{
    return call->is_large ? PPW_MPI_ARG(int64_t, call, at) : PPW_MPI_ARG(int, call, at);
}

/* A null type is for the program's own call to complain of. */
static inline uint64_t ppw_mpi_bytes(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (count > 0 && type && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

/* Has MPI fill in `own` if the program ignores the status, which is the last argument. */
static inline MPI_Status *ppw_mpi_status(struct ppw_mpi_call *call, MPI_Status *own)
{
    if (PPW_MPI_LAST(MPI_Status *, call) == MPI_STATUS_IGNORE)
        call->args[call->count - 1] = (uintptr_t)own;
    return PPW_MPI_LAST(MPI_Status *, call);
}

/* These fields are part of each binary interface, and MPI's functions for them are slow. */
#ifdef OPEN_MPI
static inline uint64_t ppw_mpi_status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

static inline bool ppw_mpi_status_is_cancelled(const MPI_Status *status)
{
    return status->_cancelled;
}

extern struct ompi_request_t ompi_request_empty __attribute__((weak));

/* Whether it is a handle that stands for any request that was complete at once. */
static inline bool ppw_mpi_is_born_complete(MPI_Request handle)
{
    return handle == &ompi_request_empty;
}
#else
static inline uint64_t ppw_mpi_status_bytes(const MPI_Status *status)
{
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
}

static inline bool ppw_mpi_status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

/* The top two bits mark MPICH's built-in objects. */
static inline bool ppw_mpi_is_born_complete(MPI_Request handle)
{
    return (uintptr_t)(unsigned)handle >> 30 == 1;
}
#endif
