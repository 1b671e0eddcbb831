/* Fits the instrumented recorder to the way in which TSan ends threads and delivers signals. */
#include "record/runtime/system.h"

#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

int __real_pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
bool __real_ppw_sample_signal_take(signal_handler *handler);
uint64_t __real_ppw_signals_block(void);
void __real_ppw_signals_restore(uint64_t mask);

static pthread_key_t exit_key;
static void (*on_thread_exit)(void *);
static signal_handler *on_sample;
static PPW_THREAD_LOCAL volatile int blockings;

/* The recorder retires a thread in the last round of destructors. So does TSan, whose key comes
 * first, and instrumented code crashes after that. Here the recorder's rounds all come at once. */
static void run_every_round(void *lane)
{
    for (; lane; lane = pthread_getspecific(exit_key)) {
        pthread_setspecific(exit_key, NULL);
        on_thread_exit(lane);
    }
}

int __wrap_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    if (on_thread_exit) /* the lanes' key is the first */
        return __real_pthread_key_create(key, destructor);
    on_thread_exit = destructor;

    int result = __real_pthread_key_create(key, run_every_round);

    exit_key = *key;
    return result;
}

/* TSan unmaps its copy with the thread but remembers who read it, and does not see the recorder
 * map that address anew. */
__attribute__((no_sanitize_thread, noipa)) static siginfo_t unwatched_copy(const siginfo_t *info)
{
    return *info;
}

/* TSan holds a signal back until its next interceptor or atomic. By then the registers that it kept
 * are stale, and signals may be blocked by a system call that it has not seen. */
static void sample_here(int number, siginfo_t *info, void *stale)
{
    siginfo_t own = unwatched_copy(info);
    ucontext_t here;

    (void)stale;
    if (!blockings && getcontext(&here) == 0)
        on_sample(number, &own, &here);
}

bool __wrap_ppw_sample_signal_take(signal_handler *handler)
{
    on_sample = handler;
    return __real_ppw_sample_signal_take(sample_here);
}

uint64_t __wrap_ppw_signals_block(void)
{
    blockings++;
    return __real_ppw_signals_block();
}

void __wrap_ppw_signals_restore(uint64_t mask)
{
    __real_ppw_signals_restore(mask);
    blockings--;
}
