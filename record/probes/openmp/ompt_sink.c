/* `ordered depend` under libomp, whose wait OMPT does not report. libomp's entries for GCC's code
 * lead to these functions too. */
#include "record/probes/interpose.h"
#include "record/probes/locks.h"
#include "record/probes/openmp/constructs.h"
#include "record/probes/openmp/ompt.h"

typedef void doacross_function(void *place, int thread, const int64_t *iteration);

static unsigned runtimes;
static bool is_recorded;

static doacross_function *real_for(struct ppw_real *real, const uintptr_t *own)
{
    const void *caller = (void *)ppw_return_address(own);

    if (PPW_LOAD(runtimes) > 1)
        return ppw_probe_real(real->name, real->version, real, caller);
    return real->function ? real->function : ppw_real_find(real, caller);
}

static const uintptr_t *programs_call(const uintptr_t *own)
{
    return ppw_locks_is_runtime_code(ppw_return_address(own)) ? ppw_ompt_entry(own, NULL) : own;
}

PPW_INTERPOSE_VERSION(void, __kmpc_doacross_wait, "VERSION",
                      (void *place, int thread, const int64_t *iteration))
{
    const uintptr_t *own = PPW_RETURN_SLOT;
    bool records = PPW_LOAD(is_recorded);

    if (records)
        ppw_sink_begin(programs_call(own));
    real_for(&real___kmpc_doacross_wait, own)(place, thread, iteration);
    if (records)
        ppw_sink_end(own);
    PPW_ORDER();
}

PPW_INTERPOSE_VERSION(void, __kmpc_doacross_post, "VERSION",
                      (void *place, int thread, const int64_t *iteration))
{
    const uintptr_t *own = PPW_RETURN_SLOT;

    if (PPW_LOAD(is_recorded) && ppw_process.settings.trace)
        ppw_source_reached(programs_call(own));
    real_for(&real___kmpc_doacross_post, own)(place, thread, iteration);
}

void ppw_ompt_sink_meet(const void *runtime, bool is_the_tool)
{
    /* Now, since a worker would need the loader's lock, which its opener may hold. */
    if (__atomic_add_fetch(&runtimes, 1, __ATOMIC_RELAXED) == 1) {
        ppw_real_find(&real___kmpc_doacross_wait, runtime);
        ppw_real_find(&real___kmpc_doacross_post, runtime);
    }
    if (is_the_tool)
        PPW_STORE(is_recorded, true);
}
