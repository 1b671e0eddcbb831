/* Borrows the sample signal without the program seeing it: handler, mask and signal stack read
 * back as the program left them. A program that wants the signal gets it, and sampling stops. */
#include "record/probes/interpose.h"
#include "record/probes/samples.h"

#include <sys/syscall.h>

#define SIGNAL_BIT (UINT64_C(1) << (PPW_SAMPLE_SIGNAL - 1))
/* A set this large came from sigfillset, and shows no interest in any one signal. */
#define SIGNALS_IN_A_BLANKET 16

static bool is_borrowed;
static struct sigaction programs_action;
static uint64_t shielded; /* the signals whose handlers block ours at our wish, not the program's */
static PPW_THREAD_LOCAL bool seems_blocked;
static PPW_THREAD_LOCAL uint64_t blocked_with; /* the signals that were really blocked with it */
static PPW_THREAD_LOCAL void *our_stack;

static bool has_handler(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* It has its own handlers but its parent's memory. */
static bool is_vfork_child(void)
{
    return *ppw_process.is_recording && !ppw_process_is_ours();
}

static int change_action(const struct sigaction *action, struct sigaction *before);

static void give_back(void)
{
    uint64_t mask = ppw_signals_block();

    if (!is_vfork_child() && __atomic_exchange_n(&is_borrowed, false, __ATOMIC_ACQ_REL)) {
        if (*ppw_process.is_recording)
            ppw_samples_stop();
        change_action(&programs_action, NULL); /* ignoring it drops those that are pending */
        mask |= seems_blocked ? SIGNAL_BIT : 0;
    }
    ppw_signals_restore(mask);
}

static int change_other_action(int number, const struct sigaction *action,
                               struct sigaction *before);

PPW_INTERPOSE(int, sigaction,
              (int number, const struct sigaction *action, struct sigaction *before))
{
    if (number == PPW_SAMPLE_SIGNAL && is_borrowed && action && has_handler(action->sa_handler))
        give_back();
    if (number != PPW_SAMPLE_SIGNAL || !is_borrowed)
        return change_other_action(number, action, before);

    struct sigaction previous = programs_action;

    if (action && !has_handler(action->sa_handler))
        programs_action = *action;
    if (before)
        *before = previous;
    return 0;
}

static int change_action(const struct sigaction *action, struct sigaction *before)
{
    return PPW_REAL(sigaction)(PPW_SAMPLE_SIGNAL, action, before);
}

/* A signal stack may have room for one handler only, so no sample interrupts one that runs there.
 * SA_NODEFER is the mark of a handler that leaves by longjmp, which would keep ours blocked. */
static int change_other_action(int number, const struct sigaction *action, struct sigaction *before)
{
    uint64_t bit = UINT64_C(1) << ((number - 1) & 63);
    bool was_shielded = __atomic_load_n(&shielded, __ATOMIC_RELAXED) & bit;
    bool shields = is_borrowed && action && !(action->sa_mask.__val[0] & SIGNAL_BIT) &&
                   (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK;
    struct sigaction changed;

    if (shields) {
        changed = *action;
        changed.sa_mask.__val[0] |= SIGNAL_BIT;
    }
    if (PPW_REAL(sigaction)(number, shields ? &changed : action, before) != 0)
        return -1;
    if (action && shields != was_shielded && !is_vfork_child())
        __atomic_xor_fetch(&shielded, bit, __ATOMIC_RELAXED);
    if (before && was_shielded)
        before->sa_mask.__val[0] &= ~SIGNAL_BIT;
    return 0;
}

/* Strict C99 and the like get the second name for the first. */
#define SIGNAL(name)                                                            \
    PPW_INTERPOSE(sighandler_t, name, (int number, sighandler_t handler))       \
    {                                                                           \
        sighandler_t before = programs_action.sa_handler;                       \
                                                                                \
        if (number == PPW_SAMPLE_SIGNAL && is_borrowed && has_handler(handler)) \
            give_back();                                                        \
        if (number != PPW_SAMPLE_SIGNAL || !is_borrowed)                        \
            return PPW_REAL(name)(number, handler);                             \
        programs_action.sa_handler = has_handler(handler) ? before : handler;   \
        return before;                                                          \
    }

SIGNAL(signal)
SIGNAL(__sysv_signal)

bool ppw_sample_signal_take(void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction ours = { .sa_sigaction = handler,
                              .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };

    ours.sa_mask.__val[0] = UINT64_MAX; /* cancellation too, which sigfillset leaves out */
    is_borrowed = change_action(NULL, &programs_action) == 0 &&
                  !has_handler(programs_action.sa_handler) && change_action(&ours, NULL) == 0;
    return is_borrowed;
}

bool ppw_sample_signal_is_borrowed(void)
{
    return is_borrowed;
}

bool ppw_sample_signal_seems_blocked(void)
{
    return seems_blocked;
}

void ppw_sample_signal_adopt(bool inherited)
{
    uint64_t ours = SIGNAL_BIT, before = 0;

    if (is_borrowed)
        PPW_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, &before, sizeof ours);
    seems_blocked = inherited || before & ours;
    blocked_with = before & ~ours;
}

/* A handler's return, siglongjmp and setcontext restore a mask without telling us. */
static void notice_restored_mask(void)
{
    uint64_t mask = 0;

    if (seems_blocked && PPW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask) == 0)
        seems_blocked = !blocked_with || mask & blocked_with;
}

/* A blocked sample would stay pending, and then end a sigsuspend or turn up in a sigwait. */
static int change_mask(__typeof__(sigprocmask) *real, int how, const sigset_t *set,
                       sigset_t *before)
{
    notice_restored_mask();

    bool is_named = set && sigismember(set, PPW_SAMPLE_SIGNAL) == 1, seemed_blocked = seems_blocked;
    sigset_t allowed;

    if (is_borrowed && is_named && how != SIG_UNBLOCK && !seems_blocked &&
        __builtin_popcountl(set->__val[0]) < SIGNALS_IN_A_BLANKET)
        give_back();
    if (!is_borrowed)
        return real(how, set, before);
    if (is_named && how != SIG_UNBLOCK) {
        allowed = *set;
        sigdelset(&allowed, PPW_SAMPLE_SIGNAL);
    }

    bool is_change = set && (is_named || how == SIG_SETMASK);
    int result = real(how, is_named && how != SIG_UNBLOCK ? &allowed : set, before);

    if (result == 0 && is_change) {
        seems_blocked = is_named && how != SIG_UNBLOCK;
        blocked_with = seems_blocked ? allowed.__val[0] : 0;
    }
    if (result == 0 && before && seemed_blocked)
        sigaddset(before, PPW_SAMPLE_SIGNAL);
    return result;
}

PPW_INTERPOSE(int, sigprocmask, (int how, const sigset_t *set, sigset_t *before))
{
    return change_mask(PPW_REAL(sigprocmask), how, set, before);
}

PPW_INTERPOSE(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *before))
{
    return change_mask(PPW_REAL(pthread_sigmask), how, set, before);
}

void ppw_sample_signal_stack(void *memory, size_t size)
{
    stack_t present = { 0 }, ours = { memory, memory ? 0 : SS_DISABLE, size };

    PPW_SYSCALL(SYS_sigaltstack, NULL, &present);
    if ((present.ss_flags & SS_DISABLE || present.ss_sp == our_stack) &&
        PPW_SYSCALL(SYS_sigaltstack, &ours, NULL) == 0)
        our_stack = memory;
}

/* Runtimes unmap the signal stack that they find at a thread's end. */
PPW_INTERPOSE(int, sigaltstack, (const stack_t *stack, stack_t *before))
{
    int result = PPW_REAL(sigaltstack)(stack, before);

    if (result == 0 && before && our_stack && before->ss_sp == our_stack)
        *before = (stack_t){ .ss_flags = SS_DISABLE };
    return result;
}
