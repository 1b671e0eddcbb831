/* Leaves the program's stack and registers as they are while the recorder does heavy work. */
#include "record/runtime/lane.h"

#include <errno.h>

struct job {
    struct ppw_lane *lane;
    ppw_lane_work *work;
    void *argument;
};

/* In assembler. With no `stack_end` it stays on the caller's stack. */
void ppw_call_on_stack(void (*function)(const struct job *), const struct job *job,
                       void *stack_end);

static void run(const struct job *job)
{
    int program_errno = errno;

    job->work(job->lane, job->argument);
    errno = program_errno;
}

/* As much as unwinding needs. It holds while the function that this is inlined into runs. */
static inline __attribute__((always_inline)) void capture(mcontext_t *context)
{
#ifdef __x86_64__
    __asm__ volatile(
        "lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3"
        : "=m"(context->gregs[REG_RIP]), "=m"(context->gregs[REG_RSP]),
          "=m"(context->gregs[REG_RBP]), "=m"(context->gregs[REG_RBX])
        :
        : "rax");
#else
    __asm__ volatile("adr x9, .; str x9, %0; mov x9, sp; str x9, %1; str x29, %2; str x19, %3"
                     : "=m"(context->pc), "=m"(context->sp), "=m"(context->regs[29]),
                       "=m"(context->regs[19])
                     :
                     : "x9");
#endif
}

void ppw_aside(struct ppw_lane *lane, ppw_lane_work *work, void *argument)
{
    if (lane && lane->is_aside) {
        work(lane, argument);
        return;
    }

    const struct job job = { lane, work, argument };
    uint64_t start = ppw_ticks(), mask = ppw_signals_block();

    if (lane) {
        struct ppw_lane_scratch *scratch = lane->scratch;

        lane->is_aside = true;
        capture(&scratch->context);
        ppw_call_on_stack(run, &job, scratch->side_stack + sizeof scratch->side_stack);
        lane->is_aside = false;
        lane->thread.recorder_ticks += ppw_ticks() - start;
    } else {
        ppw_call_on_stack(run, &job, NULL);
    }
    ppw_signals_restore(mask);
}
