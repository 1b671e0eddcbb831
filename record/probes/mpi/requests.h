/* Follows what a call sets going, to the call in which it completes. */
#pragma once

#include "record/probes/mpi/communicators.h"

enum ppw_mpi_work_kind {
    PPW_MPI_WORK_NONE,     /* as with MPI_PROC_NULL */
    PPW_MPI_WORK_TRANSFER, /* a send, put, get or atomic */
    PPW_MPI_WORK_RECEIVE,
    PPW_MPI_WORK_MATCHED,   /* a receive that a probe has posted already */
    PPW_MPI_WORK_EXCHANGED, /* a receive whose status is not to be read */
    PPW_MPI_WORK_COLLECTIVE,
    PPW_MPI_WORK_READ,
    PPW_MPI_WORK_WRITE,
};

struct ppw_mpi_work {
    enum ppw_mpi_work_kind kind;
    bool is_with_nobody; /* a send or receive with MPI_PROC_NULL; not kept with a request */
    struct ppw_mpi_context context;
    union {
        /* For a receive this is what was asked for, if its kind is PPW_TRANSFER_RECEIVE. */
        struct {
            enum ppw_transfer kind;
            uint32_t peer;
            uint64_t bytes, tag;
        } transfer;
        struct {
            enum ppw_collective kind;
            uint32_t root; /* 1 + its node, or 0 */
            uint64_t sent, received;
            const struct ppw_mpi_peers *in, *out; /* of a neighbourhood, else NULL */
        } collective;
        struct {
            uint64_t id;
            bool is_collective;
        } file;
    };
};

struct ppw_mpi_request {
    struct ppw_mpi_work work;
    struct ppw_mpi_request *older; /* with the same handle */
    uint64_t serial;               /* rises with the time at which it got its handle */
    uint64_t id;                   /* for events; no two requests that are open have the same */
    bool is_persistent, is_active;
};

/* Notes the start or end of work. A request of 0 means that one call does it all. */
void ppw_mpi_note_start(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                        uint64_t request);
void ppw_mpi_note_end(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                      uint64_t request, const MPI_Status *status);

/* Makes the real call, of any form, and notes the work or keeps it with its request. A blocking
 * call that receives, reads or writes has a status as its last argument. */
int ppw_mpi_launch(struct ppw_mpi_call *call, enum ppw_mpi_form form,
                   const struct ppw_mpi_work *work);
/* The same for a call that returns a request, with a record that the caller has. */
int ppw_mpi_launch_request(struct ppw_mpi_call *call, struct ppw_mpi_request *request);

/* The same for a blocking call with a status, whose start has been noted. */
int ppw_mpi_finish(struct ppw_mpi_call *call, const struct ppw_mpi_work *work, uint64_t request);

extern __attribute__((visibility("hidden"))) struct ppw_mpi_handles ppw_mpi_requests;

/* NULL if memory is short. */
struct ppw_mpi_request *ppw_mpi_request_new(const struct ppw_mpi_work *work);
void ppw_mpi_request_free(struct ppw_mpi_request *request);
/* Gives the record to the table. */
void ppw_mpi_request_keep(struct ppw_mpi_handles *table, uintptr_t handle,
                          struct ppw_mpi_request *request);
/* To be read before a call that frees handles, which other threads may be given at once. */
extern __attribute__((visibility("hidden"))) uint64_t ppw_mpi_request_serial;
/* The record that had the handle as of `serial`, or NULL. With `is_freed` the caller takes it. */
struct ppw_mpi_request *ppw_mpi_request_find(struct ppw_mpi_handles *table, uintptr_t handle,
                                             uint64_t serial, bool is_freed);

/* Notes a completed read or write. */
void ppw_mpi_note_io(const struct ppw_mpi_call *call, const struct ppw_mpi_work *work,
                     uint64_t bytes);
