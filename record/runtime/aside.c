/* Leaves the program's stack and registers as they are while the recorder does heavy work. */
#include "record/runtime/meter.h"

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

    if (job->lane && job->lane->meter)
        ppw_meter_hold(job->lane);
    job->work(job->lane, job->argument);
    if (job->lane && job->lane->meter)
        ppw_meter_release(job->lane);
    errno = program_errno;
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
        ppw_context_capture(&scratch->context);
        ppw_call_on_stack(run, &job, scratch->side_stack + sizeof scratch->side_stack);
        lane->is_aside = false;

        /* No work here takes long, so more is time without a processor. */
        uint64_t spent = ppw_ticks() - start;

        lane->thread.recorder_cost +=
            (spent < ppw_process.long_ticks ? spent : ppw_process.long_ticks) *
            PPW_SPOOL_COST_PER_TICK;
    } else {
        ppw_call_on_stack(run, &job, NULL);
    }
    ppw_signals_restore(mask);
}
