/* One call of an MPI function, on its way from the recorder's entry points to a shim. */
#pragma once

#include "record/probes/mpi/table.h"
#include "record/probes/probe.h"

struct ppw_mpi_call {
    uintptr_t *args;
    void *real;
    const uintptr_t *slot; /* of the return address into the program */
    uint16_t function;     /* enum ppw_mpi_function */
    uint8_t count;         /* of `args` */
    bool is_large;         /* its counts are MPI_Count */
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
};
