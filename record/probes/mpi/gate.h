/* Where the recorder's MPI entry points lead. */
#pragma once

#include "record/probes/mpi/call.h"

/* The symbols by which a program may call one function. */
enum ppw_mpi_spelling {
    PPW_MPI_C,
    PPW_MPI_C_PROFILING,
    PPW_MPI_LARGE,
    PPW_MPI_LARGE_PROFILING,
    PPW_MPI_FORTRAN,
    PPW_MPI_F08,
    PPW_MPI_F08_ARRAYS,
    PPW_MPI_F08_LARGE,
    PPW_MPI_SPELLINGS
};

#define PPW_MPI_ENTRY(function, spelling) ((function)*PPW_MPI_SPELLINGS + (spelling))

/* What one entry point stands in for, when it is called from a range of code. */
struct ppw_mpi_binding {
    struct ppw_mpi_binding *next;
    uintptr_t callers, callers_size;
    void *real;
    const struct ppw_mpi_shim *shim; /* if `real` is the C binding of an MPI that we know */
    const struct ppw_label *label;   /* and the shim's for the function */
    bool is_fortran;                 /* it is the Fortran binding of one */
};

extern __attribute__((visibility("hidden"))) struct ppw_mpi_binding *ppw_mpi_bindings[];

/* NULL before the first call from that code. */
static inline const struct ppw_mpi_binding *ppw_mpi_binding_for(unsigned entry, uintptr_t caller)
{
    const struct ppw_mpi_binding *binding =
        __atomic_load_n(&ppw_mpi_bindings[entry], __ATOMIC_ACQUIRE);

    while (binding && PPW_UNLIKELY(caller - binding->callers >= binding->callers_size))
        binding = __atomic_load_n(&binding->next, __ATOMIC_ACQUIRE);
    return binding;
}

uintptr_t ppw_mpi_gate(uintptr_t *args, unsigned count, unsigned entry, const char *symbol,
                       const uintptr_t *slot, const struct ppw_mpi_outcome *outcome);

/* Slow. Leaves `real` NULL if no library has the symbol. */
struct ppw_mpi_binding ppw_mpi_bind(const char *symbol, uintptr_t caller);
