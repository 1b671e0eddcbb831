/* Sends each MPI call to a shim, or on its way.
 *
 * A call is recorded at the one point where it enters the C binding of an MPI that we know. What
 * comes before that, a Fortran binding or a profiling layer, only lends it the program's call site.
 * So a call counts once, and MPI itself converts Fortran's handles, statuses and MPI_IN_PLACE. */
#include "record/probes/mpi/gate.h"

#include "record/runtime/lane.h"

#define NO_LIBRARY 15 /* an error code in every MPI */

/* A call that is on its way to the C binding. */
struct outer_call {
    const uintptr_t *slot; /* NULL when there is none */
    uintptr_t return_address;
    unsigned function;
    bool has_reached_mpi; /* by this function or another */
};

static PPW_THREAD_LOCAL struct outer_call outer;
struct ppw_mpi_binding *ppw_mpi_bindings[PPW_MPI_ENTRY(PPW_MPI_FUNCTION_COUNT, 0)];
static const struct ppw_mpi_shim *shim_in_use;
static bool has_missed;

/* If there is no room to keep it, the binding lasts for one call. */
static __attribute__((noinline)) const struct ppw_mpi_binding *
bind(unsigned entry, const char *symbol, uintptr_t caller, struct ppw_mpi_binding *found)
{
    *found = ppw_mpi_bind(symbol, caller);
    if (!found->real)
        return found;
    if (found->shim) {
        found->label = found->shim->label(entry / PPW_MPI_SPELLINGS);
        __atomic_store_n(&shim_in_use, found->shim, __ATOMIC_RELEASE);
    }

    uint64_t mask = ppw_signals_block();

    ppw_mutex_lock(&ppw_process.lock);

    struct ppw_mpi_binding *kept = ppw_memory_keep(sizeof *kept), **end = &ppw_mpi_bindings[entry];

    if (kept) {
        *kept = *found;
        while (*end) /* an MPI that comes later does not take over earlier callers */
            end = &(*end)->next;
        __atomic_store_n(end, kept, __ATOMIC_RELEASE);
    }
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_signals_restore(mask);
    return found;
}

/* An error handler may have left the outer call by a jump. */
static bool is_inside_outer(const struct ppw_mpi_call *call)
{
    return outer.slot > call->slot && outer.function == call->function &&
           ppw_return_address(outer.slot) == outer.return_address;
}

/* A layer that is built with hooks has a timed frame of its own, and is then the caller. */
static __attribute__((noinline)) void take_outer_site(struct ppw_mpi_call *call)
{
    const struct ppw_lane *lane = ppw_lane_peek();

    outer.has_reached_mpi = true;
    if (!is_inside_outer(call))
        return;
    if (lane && ppw_lane_top(lane)->stack >= (uintptr_t)outer.slot)
        call->slot = outer.slot;
    outer.slot = NULL;
}

static __attribute__((noinline)) uintptr_t pass_on(struct ppw_mpi_call *call, bool is_fortran)
{
    if (!call->real)
        return NO_LIBRARY;
    if (is_inside_outer(call))
        return ppw_mpi_forward(call);

    struct outer_call enclosing = outer;

    outer =
        (struct outer_call){ call->slot, ppw_return_address(call->slot), call->function, false };

    uintptr_t result = ppw_mpi_forward(call);
    const struct ppw_mpi_shim *shim = __atomic_load_n(&shim_in_use, __ATOMIC_ACQUIRE);

    /* Open MPI's Fortran binding does not pass on a call with no requests. */
    if (!outer.has_reached_mpi && is_fortran && shim)
        shim->count(call);
    else if (!outer.has_reached_mpi && !__atomic_test_and_set(&has_missed, __ATOMIC_RELAXED))
        ppw_probe_trouble(PPW_TROUBLE_UNKNOWN_MPI);
    enclosing.has_reached_mpi |= outer.has_reached_mpi;
    outer = enclosing;
    return result;
}

uintptr_t ppw_mpi_gate(uintptr_t *args, unsigned count, unsigned entry, const char *symbol,
                       const uintptr_t *slot, const struct ppw_mpi_outcome *outcome)
{
    const struct ppw_mpi_binding *binding = ppw_mpi_binding_for(entry, ppw_return_address(slot));
    enum ppw_mpi_spelling spelling = entry % PPW_MPI_SPELLINGS;
    struct ppw_mpi_binding fresh;
    struct ppw_mpi_call call;

    if (PPW_UNLIKELY(!binding))
        binding = bind(entry, symbol, ppw_return_address(slot), &fresh);
    call.args = args;
    call.real = binding->real;
    call.outcome = outcome;
    call.slot = slot;
    call.function = (uint16_t)(entry / PPW_MPI_SPELLINGS);
    call.count = (uint8_t)count;
    call.is_large = spelling >= PPW_MPI_LARGE;
    if (!binding->shim)
        return pass_on(&call, binding->is_fortran);
    if (outer.slot)
        take_outer_site(&call);
    return (uintptr_t)binding->shim->record(&call);
}
