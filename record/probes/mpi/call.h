/* One call of an MPI function, on its way from the recorder's entry points to a shim. */
#pragma once

#include "record/probes/mpi/table.h"
#include "record/probes/probe.h"

#define PPW_MPI_FEW_REQUESTS 32 /* that one call follows without the heap */
#define PPW_MPI_STATUS_WORDS 4

/* Of a poll that has been made already. */
struct ppw_mpi_outcome {
    int result;
    const void *requests; /* the handles, */
    uint64_t serial;      /* and the shim's serial number, as they were before it */
};

struct ppw_mpi_call {
    uintptr_t *args;
    void *real;
    const struct ppw_mpi_outcome *outcome; /* or NULL */
    const uintptr_t *slot;                 /* of the return address into the program */
    uint16_t function;                     /* enum ppw_mpi_function */
    uint8_t count;                         /* of `args` */
    bool is_large;                         /* its counts are MPI_Count */
    /* For the shim. */
    uint8_t detail;
    bool is_attempt; /* the operation has no frame yet */
    struct ppw_operation operation;
};

/* Calls the real function. */
uintptr_t ppw_mpi_forward(const struct ppw_mpi_call *call);

/* What a shim exports. */
struct ppw_mpi_shim {
    /* Makes a call of the C binding, and records it. */
    int (*record)(struct ppw_mpi_call *call);
    /* Records a call that a Fortran binding answered by itself. */
    void (*count)(struct ppw_mpi_call *call);
    /* What it takes to make a poll without the shim. */
    const struct ppw_label *(*label)(enum ppw_mpi_function function);
    size_t request_bytes;
    const void *ignored_status;
    const uint64_t *request_serial;
};
