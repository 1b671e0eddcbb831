/* A sample never ends a wait, but one that comes due inside a wait is delivered ahead of the
 * program's signal that does. This keeps it from deciding how the wait ends. */
#include "record/probes/interpose.h"
#include "record/probes/samples.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

/* Here the sample would put the thread's own mask back, and the wait would end with the program's
 * signal still unhandled. So the sample waits instead. */
#define MASKED_WAIT(name, parameters, arguments)       \
    PPW_INTERPOSE(int, name, parameters)               \
    {                                                  \
        sigset_t wider;                                \
                                                       \
        if (mask && ppw_sample_signal_is_borrowed()) { \
            wider = *mask;                             \
            sigaddset(&wider, PPW_SAMPLE_SIGNAL);      \
            mask = &wider;                             \
        }                                              \
        return PPW_CALL_REAL(name, arguments);         \
    }

MASKED_WAIT(sigsuspend, (const sigset_t *mask), (mask))
MASKED_WAIT(ppoll, (void *files, unsigned long count, const void *timeout, const sigset_t *mask),
            (files, count, timeout, mask))
MASKED_WAIT(__ppoll_chk,
            (void *files, unsigned long count, const void *timeout, const sigset_t *mask,
             size_t size),
            (files, count, timeout, mask, size))
MASKED_WAIT(pselect,
            (int count, void *reads, void *writes, void *errors, const void *timeout,
             const sigset_t *mask),
            (count, reads, writes, errors, timeout, mask))
MASKED_WAIT(epoll_pwait, (int file, void *events, int count, int timeout, const sigset_t *mask),
            (file, events, count, timeout, mask))

/* The calls for which SA_RESTART decides between a restart and EINTR. */
static bool obeys_restart_flag(uintptr_t number, uintptr_t second_argument)
{
    static const uint16_t calls[] = {
        SYS_read,   SYS_readv,   SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_mq_timedreceive,
        SYS_write,  SYS_writev,  SYS_sendto,   SYS_sendmsg, SYS_sendmmsg, SYS_mq_timedsend,
        SYS_accept, SYS_accept4, SYS_connect,  SYS_wait4,   SYS_waitid,   SYS_openat,
        SYS_flock,  SYS_fcntl,   SYS_ioctl,
    };
    int operation = (int)second_argument & FUTEX_CMD_MASK;

    for (size_t i = 0; i < PPW_LENGTH(calls); i++)
        if (calls[i] == number)
            return true;
    return number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
}

/* Whether the handler that runs after ours is one that interrupts system calls. */
static bool next_handler_interrupts(const ucontext_t *context)
{
    uint64_t pending = 0;

    PPW_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
    for (pending &= ~context->uc_sigmask.__val[0]; pending; pending &= pending - 1) {
        int number = __builtin_ctzl(pending) + 1;
        struct {
            sighandler_t handler;
            uint64_t flags, restorer, mask;
        } action = { SIG_DFL, 0, 0, 0 }; /* as the kernel lays it out */

        PPW_SYSCALL(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
        if (number != PPW_SAMPLE_SIGNAL && action.handler != SIG_DFL && action.handler != SIG_IGN)
            return !(action.flags & SA_RESTART);
    }
    return false;
}

void ppw_sample_undo_restart(ucontext_t *context, bool may_end_wait)
{
#ifdef __x86_64__
    greg_t *registers = context->uc_mcontext.gregs;

    (void)may_end_wait;
    /* The instruction leaves its own end in rcx, and a restart steps back over its two bytes. */
    if (registers[REG_RCX] == registers[REG_RIP] + 2 &&
        obeys_restart_flag(registers[REG_RAX], registers[REG_RSI]) &&
        memcmp((const void *)registers[REG_RIP], "\x0f\x05", 2) == 0 &&
        next_handler_interrupts(context)) {
        registers[REG_RIP] += 2;
        registers[REG_RAX] = -EINTR;
    }
#else
    const uint32_t svc = 0xd4000001;
    mcontext_t *machine = &context->uc_mcontext;

    /* The registers are the same before a call that has not begun, and that may never wait. */
    if (may_end_wait && obeys_restart_flag(machine->regs[8], machine->regs[1]) &&
        *(const uint32_t *)machine->pc == svc && next_handler_interrupts(context)) {
        machine->pc += sizeof svc;
        machine->regs[0] = -EINTR;
    }
#endif
}
