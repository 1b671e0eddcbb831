/* `ordered depend(sink)` under libomp, whose wait OMPT does not report. */
#include "record/probes/interpose.h"
#include "record/probes/locks.h"
#include "record/probes/openmp/constructs.h"
#include "record/probes/openmp/ompt.h"

static unsigned runtimes;
static bool is_recorded;

/* libomp's entry for GCC's code comes here too. */
PPW_INTERPOSE_VERSION(void, __kmpc_doacross_wait, "VERSION",
                      (void *place, int thread, const int64_t *iteration))
{
    const struct ppw_real *symbol = &real___kmpc_doacross_wait;
    const void *caller = __builtin_return_address(0);
    const uintptr_t *own = PPW_RETURN_SLOT;
    __typeof__(ppw_wrap___kmpc_doacross_wait) *real =
        PPW_LOAD(runtimes) > 1 ? ppw_probe_real(symbol->name, symbol->version, &runtimes, caller)
                               : PPW_REAL(__kmpc_doacross_wait);

    if (!PPW_LOAD(is_recorded)) {
        real(place, thread, iteration);
        return;
    }
    ppw_wait_begin(&ppw_omp_sink,
                   ppw_locks_is_runtime_code((uintptr_t)caller) ? ppw_ompt_entry(own, NULL) : own);
    real(place, thread, iteration);
    ppw_wait_end(&ppw_omp_sink, own);
    PPW_ORDER();
}

void ppw_ompt_sink_meet(const void *runtime, bool is_the_tool)
{
    /* Now, since a worker would need the loader's lock, which its opener may hold. */
    if (__atomic_add_fetch(&runtimes, 1, __ATOMIC_RELAXED) == 1)
        ppw_real_find(&real___kmpc_doacross_wait, runtime);
    if (is_the_tool)
        PPW_STORE(is_recorded, true);
}
