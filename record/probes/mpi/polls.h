/* Programs poll tens of millions of times a second, nearly always in vain. So the entry point makes
 * a repeated poll itself, and a shim hears of it only if it finds something. */
#pragma once

#include "record/probes/attempt.h"
#include "record/probes/mpi/gate.h"
#include "record/probes/mpi/words.h"

/* How a poll gives its requests. One that has any ends with their statuses. */
enum ppw_mpi_requests {
    PPW_MPI_NO_REQUEST,
    PPW_MPI_ONE_REQUEST,   /* first */
    PPW_MPI_MANY_REQUESTS, /* their count, then the array */
};

typedef uintptr_t ppw_mpi_poll_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                        uintptr_t);
typedef uint32_t __attribute__((may_alias)) ppw_mpi_handle_part;

/* Stands in for ppw_mpi_gate(). `found_at` is the argument that says whether it found anything. */
static inline __attribute__((always_inline)) uintptr_t
ppw_mpi_poll_gate(uintptr_t *args, unsigned count, unsigned entry, const char *symbol,
                  const uintptr_t *slot, enum ppw_mpi_requests form, unsigned found_at)
{
    const struct ppw_mpi_binding *binding = ppw_mpi_binding_for(entry, ppw_return_address(slot));
    bool is_many = form == PPW_MPI_MANY_REQUESTS;
    unsigned request_count = is_many ? (unsigned)args[0] : form == PPW_MPI_ONE_REQUEST;
    uint32_t node = binding && request_count <= PPW_MPI_FEW_REQUESTS && (!form || args[is_many])
                        ? ppw_attempt_repeat(binding->label, slot)
                        : 0;

    if (PPW_UNLIKELY(!node))
        return ppw_mpi_gate(args, count, entry, symbol, slot, NULL);

    const struct ppw_spool_head *spool = ppw_process.head;
    uintptr_t before[PPW_MPI_FEW_REQUESTS], statuses[PPW_MPI_FEW_REQUESTS][PPW_MPI_STATUS_WORDS];
    struct ppw_mpi_outcome outcome;

    if (form) {
        const struct ppw_mpi_shim *shim = binding->shim;
        const ppw_mpi_handle_part *requests = (const ppw_mpi_handle_part *)args[is_many];
        size_t parts = request_count * shim->request_bytes / sizeof *requests;

        for (size_t i = 0; i < parts; i++)
            ((ppw_mpi_handle_part *)before)[i] = requests[i];
        if (args[count - 1] == (uintptr_t)shim->ignored_status)
            args[count - 1] = (uintptr_t)statuses;
        outcome.serial = __atomic_load_n(shim->request_serial, __ATOMIC_RELAXED);
    }
#define WORD(index) ((index) < count ? args[index] : 0)
    outcome.result = (int)((ppw_mpi_poll_function *)binding->real)(PPW_WORDS_6(WORD));
#undef WORD

    struct ppw_lane *lane =
        !outcome.result && !*(const int *)args[found_at] && spool == ppw_process.head
            ? ppw_lane_try((uintptr_t)slot)
            : NULL;

    if (PPW_LIKELY(lane)) {
        ppw_attempt_count(lane, node);
        ppw_lane_close(lane);
        return 0; /* NOLINT(clang-analyzer-core.StackAddressEscape): `args` is not read again */
    }
    ppw_attempt_end();
    outcome.requests = before;
    return ppw_mpi_gate(args, count, entry, symbol, slot, &outcome);
}
