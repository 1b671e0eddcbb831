/* Adds a sample of the calling thread to its call tree and trace. */
#pragma once

#include "record/runtime/lane.h"

/* For a signal handler that blocks all signals. The sample stands for `period_ns`. */
void ppw_sample(const mcontext_t *context, uint64_t period_ns);
/* Likewise, but runs `work` aside and charges its time to the recorder. Not amid a hook. */
void ppw_sample_set_up(const mcontext_t *context, ppw_lane_work *work);

static inline uintptr_t ppw_context_address(const mcontext_t *context)
{
#ifdef __x86_64__
    return (uintptr_t)context->gregs[REG_RIP];
#else
    return context->pc;
#endif
}

static inline uintptr_t ppw_context_stack(const mcontext_t *context)
{
#ifdef __x86_64__
    return (uintptr_t)context->gregs[REG_RSP];
#else
    return context->sp;
#endif
}
