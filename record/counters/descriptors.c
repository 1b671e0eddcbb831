/* Keeps the engine's descriptors among numbers that the program does not use. */
#include "record/counters/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* Past a larger limit, the table of descriptors would take megabytes. */
#define LARGEST_LIMIT_TO_PASS 65536
#define FIRST_UNDER_LARGE_LIMIT 1025
#define SHARE_OF_SMALL_LIMIT 8

static long copy_past_limit(long descriptor, const struct rlimit *limit)
{
    const struct rlimit lifted = { limit->rlim_max, limit->rlim_max };

    if (limit->rlim_cur > LARGEST_LIMIT_TO_PASS || limit->rlim_cur + 1 >= limit->rlim_max ||
        PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, &lifted, NULL) < 0)
        return -EMFILE;

    /* The first number past the limit is the spool's. */
    long copy = PPW_SYSCALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, limit->rlim_cur + 1);

    PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, limit, NULL);
    return copy;
}

long ppw_descriptor_put_aside(long descriptor)
{
    /* The process that holds it, so that a fork amid this leaves the child no lock. */
    static int holder;
    int self = (int)PPW_SYSCALL(SYS_getpid);
    uint64_t mask = ppw_signals_block();
    struct rlimit limit = { 0 };

    while (__atomic_exchange_n(&holder, self, __ATOMIC_ACQUIRE) == self)
        PPW_SYSCALL(SYS_sched_yield);
    PPW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);

    long copy = copy_past_limit(descriptor, &limit);
    uint64_t top = limit.rlim_cur - limit.rlim_cur / SHARE_OF_SMALL_LIMIT;

    if (copy < 0)
        copy = PPW_SYSCALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC,
                           top < FIRST_UNDER_LARGE_LIMIT ? top : FIRST_UNDER_LARGE_LIMIT);
    __atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
    ppw_signals_restore(mask);
    PPW_SYSCALL(SYS_close, descriptor);
    return copy < 0 ? -EMFILE : copy;
}
