/* The C library's locks, conditions, barriers and semaphores, POSIX and C11.
 *
 * A lock is tried first, and only a call that must wait reads the clock. */
#include "record/probes/interpose.h"
#include "record/probes/locks.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

/* In a mutex's kind: robust, or with a priority protocol. Trying those is not the same as locking
 * them: the try of one that is not recoverable leaves it locked. */
#define SPECIAL_KINDS (16 | 32 | 64)
#define WAITER_SHIFT 3 /* in a condition's count of references */

extern __attribute__((weak)) char __libc_single_threaded;

#define LABEL(name, class) \
    static const struct ppw_label name##_label = PPW_LABEL(#name, PPW_REGION_OPERATION, class)

/* C11's results are 0 for success too, and none of them is EOWNERDEAD. */
static inline bool has_lock(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

/* Some calls refuse a bad deadline even if the lock is free. */
static inline bool is_valid(clockid_t clock, const struct timespec *const volatile deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           (unsigned long)deadline->tv_nsec < 1000000000;
}

/* A try would also cost a lone thread the atomic instruction that the C library spares it. */
static inline bool may_try(const void *mutex)
{
    return !(((const pthread_mutex_t *)mutex)->__data.__kind & SPECIAL_KINDS) &&
           !(&__libc_single_threaded && __libc_single_threaded);
}

static inline bool seems_free(const void *mutex)
{
    return !__atomic_load_n(&((const pthread_mutex_t *)mutex)->__data.__lock, __ATOMIC_RELAXED);
}

#define COUNT(name, kind, result)                                                                \
    ppw_lock_count(&name##_label, has_lock(result) ? (const void *)lock : NULL, PPW_LOCK_##kind, \
                   PPW_RETURN_SLOT)

#define TRY(name, type, kind)              \
    LABEL(name, PPW_CLASS_LOCK);           \
    PPW_INTERPOSE(int, name, (type lock))  \
    {                                      \
        int result = PPW_REAL(name)(lock); \
                                           \
        COUNT(name, kind, result);         \
        return result;                     \
    }

#define UNLOCK(name, type)                                                                        \
    LABEL(name, PPW_CLASS_LOCK);                                                                  \
    PPW_INTERPOSE(int, name, (type lock))                                                         \
    {                                                                                             \
        ppw_lock_release(&name##_label, (const void *)lock, PPW_LOCK_EXCLUSIVE, PPW_RETURN_SLOT); \
        return PPW_REAL(name)(lock);                                                              \
    }

/* Where it `can_try` it does, and otherwise it goes by `is_free`. */
#define LOCK(name, parameters, arguments, kind, timed_out, try, can_try, is_free)              \
    LABEL(name, PPW_CLASS_LOCK);                                                               \
    PPW_INTERPOSE(int, name, parameters)                                                       \
    {                                                                                          \
        bool tries = can_try;                                                                  \
        struct ppw_lock_wait wait;                                                             \
        int result;                                                                            \
                                                                                               \
        if (PPW_LIKELY(tries ? PPW_REAL(try)(lock) == 0 : (is_free))) {                        \
            result = tries ? 0 : PPW_CALL_REAL(name, arguments);                               \
            COUNT(name, kind, result);                                                         \
            return result;                                                                     \
        }                                                                                      \
        ppw_lock_wait_begin(&wait, &name##_label, (const void *)lock, PPW_LOCK_##kind,         \
                            PPW_RETURN_SLOT);                                                  \
        result = PPW_CALL_REAL(name, arguments);                                               \
        ppw_lock_wait_end(&wait, has_lock(result) || result == (timed_out), has_lock(result)); \
        return result;                                                                         \
    }

#define MUTEX(name, parameters, arguments, timed_out, try, is_valid)                          \
    LOCK(name, parameters, arguments, EXCLUSIVE, timed_out, try, may_try(lock) && (is_valid), \
         seems_free(lock))

#define RWLOCK(how, kind)                                                                        \
    TRY(pthread_rwlock_try##how, pthread_rwlock_t *, kind)                                       \
    LOCK(pthread_rwlock_##how, (pthread_rwlock_t * lock), (lock), kind, ETIMEDOUT,               \
         pthread_rwlock_try##how, true, false)                                                   \
    LOCK(pthread_rwlock_timed##how, (pthread_rwlock_t * lock, deadline until), (lock, until),    \
         kind, ETIMEDOUT, pthread_rwlock_try##how, is_valid(CLOCK_REALTIME, until), false)       \
    LOCK(pthread_rwlock_clock##how, (pthread_rwlock_t * lock, clockid_t clock, deadline until),  \
         (lock, clock, until), kind, ETIMEDOUT, pthread_rwlock_try##how, is_valid(clock, until), \
         false)

typedef const struct timespec *deadline;

TRY(pthread_mutex_trylock, pthread_mutex_t *, EXCLUSIVE)
MUTEX(pthread_mutex_lock, (pthread_mutex_t * lock), (lock), ETIMEDOUT, pthread_mutex_trylock, true)
MUTEX(pthread_mutex_timedlock, (pthread_mutex_t * lock, deadline until), (lock, until), ETIMEDOUT,
      pthread_mutex_trylock, true)
MUTEX(pthread_mutex_clocklock, (pthread_mutex_t * lock, clockid_t clock, deadline until),
      (lock, clock, until), ETIMEDOUT, pthread_mutex_trylock, is_valid(clock, until))
UNLOCK(pthread_mutex_unlock, pthread_mutex_t *)

TRY(mtx_trylock, mtx_t *, EXCLUSIVE)
MUTEX(mtx_lock, (mtx_t * lock), (lock), thrd_timedout, mtx_trylock, true)
MUTEX(mtx_timedlock, (mtx_t * lock, deadline until), (lock, until), thrd_timedout, mtx_trylock,
      true)
UNLOCK(mtx_unlock, mtx_t *)

RWLOCK(rdlock, SHARED)
RWLOCK(wrlock, EXCLUSIVE)
UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t *)

TRY(pthread_spin_trylock, pthread_spinlock_t *, EXCLUSIVE)
LOCK(pthread_spin_lock, (pthread_spinlock_t * lock), (lock), EXCLUSIVE, ETIMEDOUT,
     pthread_spin_trylock, true, false)
UNLOCK(pthread_spin_unlock, pthread_spinlock_t *)

static void end_condition(struct ppw_lock_wait *wait, const void *mutex, int result, int timed_out)
{
    ppw_probe_returned(&wait->operation);
    if (result != EPERM && result != ENOTRECOVERABLE)
        ppw_lock_acquired(&wait->operation, mutex, PPW_LOCK_EXCLUSIVE);
    ppw_lock_wait_end(wait, has_lock(result) || result == timed_out, has_lock(result));
}

static inline bool has_waiters(const void *condition)
{
    return __atomic_load_n(&((const pthread_cond_t *)condition)->__data.__wrefs,
                           __ATOMIC_RELAXED) >>
           WAITER_SHIFT;
}

#define WAIT(interpose, name, parameters, arguments, timed_out)                                    \
    LABEL(name, PPW_CLASS_PEER_SYNC);                                                              \
    interpose(int, name, parameters)                                                               \
    {                                                                                              \
        struct ppw_lock_wait wait;                                                                 \
                                                                                                   \
        ppw_lock_wait_begin(&wait, &name##_label, condition, PPW_LOCK_CONDITION, PPW_RETURN_SLOT); \
        ppw_lock_released(&wait.operation, mutex, PPW_LOCK_EXCLUSIVE);                             \
                                                                                                   \
        int result = PPW_CALL_REAL(name, arguments);                                               \
                                                                                                   \
        end_condition(&wait, mutex, result, timed_out);                                            \
        return result;                                                                             \
    }

#define SIGNAL(interpose, name)                                                                   \
    LABEL(name, PPW_CLASS_PEER_SYNC);                                                             \
    interpose(int, name, (void *condition))                                                       \
    {                                                                                             \
        if (has_waiters(condition) || ppw_process.settings.trace)                                 \
            ppw_lock_time_release(&name##_label, condition, PPW_LOCK_CONDITION, PPW_RETURN_SLOT); \
        else                                                                                      \
            ppw_lock_count(&name##_label, NULL, PPW_LOCK_CONDITION, PPW_RETURN_SLOT);             \
        return PPW_REAL(name)(condition);                                                         \
    }

/* Here the C library also has these functions for an older layout of a condition. Programs that
 * were linked against those do not come through us. */
#if defined __x86_64__ && !defined PPW_STATIC
#define NEWER(type, name, parameters) PPW_INTERPOSE_VERSION(type, name, "GLIBC_2.3.2", parameters)
#else
#define NEWER PPW_INTERPOSE
#endif

WAIT(NEWER, pthread_cond_wait, (void *condition, void *mutex), (condition, mutex), ETIMEDOUT)
WAIT(NEWER, pthread_cond_timedwait, (void *condition, void *mutex, deadline until),
     (condition, mutex, until), ETIMEDOUT)
WAIT(PPW_INTERPOSE, pthread_cond_clockwait,
     (void *condition, void *mutex, clockid_t clock, deadline until),
     (condition, mutex, clock, until), ETIMEDOUT)
WAIT(PPW_INTERPOSE, cnd_wait, (void *condition, void *mutex), (condition, mutex), thrd_timedout)
WAIT(PPW_INTERPOSE, cnd_timedwait, (void *condition, void *mutex, deadline until),
     (condition, mutex, until), thrd_timedout)
SIGNAL(NEWER, pthread_cond_signal)
SIGNAL(NEWER, pthread_cond_broadcast)
SIGNAL(PPW_INTERPOSE, cnd_signal)
SIGNAL(PPW_INTERPOSE, cnd_broadcast)

LABEL(pthread_barrier_wait, PPW_CLASS_GLOBAL_SYNC);

PPW_INTERPOSE(int, pthread_barrier_wait, (pthread_barrier_t * barrier))
{
    const uint64_t args[] = { PPW_COLLECTIVE_THREAD_BARRIER, 0, 0, 0, 0, (uintptr_t)barrier };
    struct ppw_operation operation;

    ppw_probe_begin(&operation, &pthread_barrier_wait_label, PPW_RETURN_SLOT);
    ppw_probe_event(&operation, PPW_EVENT_COLLECTIVE, args, PPW_LENGTH(args), NULL);

    int result = PPW_REAL(pthread_barrier_wait)(barrier);

    ppw_probe_end(&operation);
    return result;
}

/* A semaphore has no holder, so its wait is only an operation. In a trace, a post is a signal. */
#define SEMAPHORE(name, parameters, arguments)                            \
    LABEL(name, PPW_CLASS_PEER_SYNC);                                     \
    PPW_INTERPOSE(int, name, parameters)                                  \
    {                                                                     \
        struct ppw_operation operation;                                   \
                                                                          \
        ppw_probe_begin(&operation, &name##_label, PPW_RETURN_SLOT);      \
                                                                          \
        int result = PPW_CALL_REAL(name, arguments);                      \
                                                                          \
        ppw_probe_returned(&operation);                                   \
        if (result == 0)                                                  \
            ppw_lock_acquired(&operation, semaphore, PPW_LOCK_CONDITION); \
        ppw_probe_end(&operation);                                        \
        return result;                                                    \
    }

SEMAPHORE(sem_wait, (sem_t * semaphore), (semaphore))
SEMAPHORE(sem_timedwait, (sem_t * semaphore, deadline until), (semaphore, until))

LABEL(sem_post, PPW_CLASS_PEER_SYNC);

PPW_INTERPOSE(int, sem_post, (sem_t * semaphore))
{
    if (ppw_process.settings.trace)
        ppw_lock_release(&sem_post_label, semaphore, PPW_LOCK_CONDITION, PPW_RETURN_SLOT);
    return PPW_REAL(sem_post)(semaphore);
}
