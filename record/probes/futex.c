/* Waits on a bare futex, which is how C++'s futures, latches, barriers, semaphores and atomics
 * sleep, and the locks of GLib and Rust. A futex is a condition whose signal is the wake. */
#include "record/probes/interpose.h"
#include "record/probes/locks.h"
#include "record/probes/operation.h"
#include "record/probes/origin.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#define WORDS long number, long a, long b, long c, long d, long e, long f
#define PASSED number, a, b, c, d, e, f

static const struct ppw_label wait_label =
    PPW_LABEL("futex wait", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);
static const struct ppw_label wake_label =
    PPW_LABEL("futex wake", PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC);

static long (*next_syscall(void))(WORDS);

/* The program's call that led here, perhaps through libraries; NULL for a runtime's own. */
static const uintptr_t *programs_call(const uintptr_t *slot)
{
    struct ppw_lane *lane =
        ppw_locks_is_runtime_code(ppw_return_address(slot)) ? NULL : ppw_operation_open(slot);

    if (!lane)
        return NULL;
    slot = ppw_origin_operation(lane) ? NULL : ppw_origin_programs_call(lane, slot);
    ppw_lane_close(lane);
    return slot;
}

static __attribute__((noinline)) long await(WORDS)
{
    const uintptr_t *slot = programs_call(PPW_RETURN_SLOT);
    struct ppw_lock_wait wait = { 0 };

    if (slot)
        ppw_lock_wait_begin(&wait, &wait_label, (void *)a, PPW_LOCK_CONDITION, slot);

    long result = next_syscall()(PASSED);

    ppw_lock_wait_end(&wait, !result || errno == ETIMEDOUT || errno == EINTR, !result);
    return result;
}

static __attribute__((noinline)) long wake(WORDS)
{
    const uintptr_t *slot = programs_call(PPW_RETURN_SLOT);
    struct ppw_operation operation = { 0 };

    if (slot)
        ppw_probe_begin(&operation, &wake_label, slot);
    ppw_lock_released(&operation, (void *)a, PPW_LOCK_CONDITION);

    long result = next_syscall()(PASSED);

    ppw_probe_end(&operation);
    return result;
}

/* Every way out is a tail call, so that other system calls find no frame of ours. */
PPW_INTERPOSE(long, syscall, (WORDS))
{
    int command = (int)b & FUTEX_CMD_MASK;

    if (number == SYS_futex && ppw_lane_peek()) {
        if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
            return await(PASSED);
        if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
            return wake(PASSED);
    }
    return next_syscall()(PASSED);
}

#ifdef PPW_STATIC
static long (*next_syscall(void))(WORDS)
{
    return PPW_REAL(syscall);
}
#else
static long call_kernel(WORDS)
{
    long result = ppw_syscall(PASSED);

    if ((unsigned long)result < -4095UL)
        return result;
    errno = (int)-result;
    return -1;
}

/* An allocator calls this as it starts, when looking the real one up would call the allocator. */
static long (*next_syscall(void))(WORDS)
{
    return real_syscall.function ? (__typeof__(call_kernel) *)real_syscall.function : call_kernel;
}
#endif
