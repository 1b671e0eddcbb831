/* Calls that may block get no region, but no sample sees a wait. So the shadow stack is settled on
 * both sides, lest a frame that ended unseen be charged, and an untimed caller is given its wait.
 */
#include "record/probes/interpose.h"
#include "record/probes/operation.h"
#include "record/runtime/sample.h"

#include <sys/types.h>

/* Unwinding takes about a microsecond: it is for waits, and gaps between calls, of this share of
 * a millisecond. */
#define SHARE_WORTH_UNWINDING 4

/* Just below the caller's stack pointer, and so above all frames that have ended. On AArch64 the
 * return address lies deeper. */
#define TOP_OF_FRAME ((const uintptr_t *)__builtin_dwarf_cfa() - 1)

struct wait {
    uintptr_t slot;
    uint64_t ticks, sampled_ns; /* at its start */
};

static void sight(struct ppw_lane *lane, void *wait)
{
    ppw_sample_wait_begins(lane, ((struct wait *)wait)->slot);
}

/* Samples have already placed the part that the kernel spent working. The next one must not take
 * the rest for a stall. */
static void account(struct ppw_lane *lane, void *argument)
{
    const struct wait *wait = argument;
    const uint64_t second_ns = 1000000000;
    uint64_t elapsed_ns = (uint64_t)((unsigned __int128)(ppw_ticks() - wait->ticks) * second_ns /
                                     ppw_ticks_from_ns(second_ns));
    uint64_t sampled_ns = lane->sampled_ns - wait->sampled_ns;

    if (elapsed_ns > sampled_ns) {
        ppw_sample_wait_ended(lane, wait->slot, elapsed_ns - sampled_ns);
        if (lane->sampler.idle_ns)
            lane->sampler.idle_ns += (int64_t)(elapsed_ns - sampled_ns);
    }
}

static struct wait begin_wait(const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);
    struct wait wait = { (uintptr_t)slot, 0, 0 };

    if (!lane)
        return wait;
    if (ppw_process.settings.sample_period_ns) {
        wait.ticks = ppw_ticks();
        wait.sampled_ns = lane->sampled_ns;
    }
    if (wait.ticks > lane->sighted_ticks + ppw_process.long_ticks / SHARE_WORTH_UNWINDING) {
        ppw_aside(lane, sight, &wait);
        lane->sighted_ticks = wait.ticks;
    }
    ppw_lane_close(lane);
    return wait;
}

static void end_wait(struct wait *wait)
{
    struct ppw_lane *lane = wait->ticks ? ppw_lane_open(wait->slot) : NULL;

    if (lane) {
        if (ppw_ticks() - wait->ticks > ppw_process.long_ticks / SHARE_WORTH_UNWINDING)
            ppw_aside(lane, account, wait);
        lane->thread.sighted_node = 0;
        ppw_lane_close(lane);
    }
    ppw_operation_end((const uintptr_t *)wait->slot);
}

#define BLOCKING(type, name, parameters, arguments)   \
    PPW_INTERPOSE(type, name, parameters)             \
    {                                                 \
        struct wait wait = begin_wait(TOP_OF_FRAME);  \
        type result = PPW_CALL_REAL(name, arguments); \
                                                      \
        end_wait(&wait);                              \
        return result;                                \
    }

/* Pointers pass through untouched, so their types do not matter. */
BLOCKING(unsigned, sleep, (unsigned seconds), (seconds))
BLOCKING(int, usleep, (unsigned length), (length))
BLOCKING(int, nanosleep, (const void *length, void *left), (length, left))
BLOCKING(int, clock_nanosleep, (int clock, int flags, const void *length, void *left),
         (clock, flags, length, left))
BLOCKING(int, sched_yield, (void), ()) /* as MPI waits with more ranks than cores */
BLOCKING(int, pause, (void), ())
BLOCKING(int, poll, (void *files, unsigned long count, int timeout), (files, count, timeout))
BLOCKING(int, select, (int count, void *reads, void *writes, void *errors, void *timeout),
         (count, reads, writes, errors, timeout))
BLOCKING(int, epoll_wait, (int file, void *events, int count, int timeout),
         (file, events, count, timeout))
BLOCKING(ssize_t, read, (int file, void *bytes, size_t size), (file, bytes, size))
BLOCKING(ssize_t, recv, (int file, void *bytes, size_t size, int flags), (file, bytes, size, flags))
BLOCKING(int, accept, (int file, void *address, void *size), (file, address, size))
BLOCKING(int, fsync, (int file), (file))
