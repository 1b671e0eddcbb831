"""Locks, conditions, barriers and joins: counts, planted waits, and unchanged behaviour."""
import pytest

from support.building import ppwcc
from support.product import info, run, view
from support.threaded import (Profile, expect_trace_like_profile, line_of, load_balance, record,
                              waits, write_program)

PRELUDE = r"""
    #include <threads.h>
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_t other;
    volatile int stage;
    #define AWAIT(wanted) while (stage < (wanted)) usleep(100)
    #define SAY(call) printf("%d ", call)
    struct timespec *in_ms(clockid_t clock, int ms) {
        static __thread struct timespec then;
        clock_gettime(clock, &then);
        then.tv_nsec += ms * 1000000L;
        then.tv_sec += then.tv_nsec / 1000000000;
        then.tv_nsec %= 1000000000;
        return &then;
    }
"""
each_build = pytest.mark.parametrize("how", ["wrapped", "static", "unmodified"])


def build(source, how="wrapped"):
    write_program(PRELUDE + source)
    if how == "unmodified":
        run("gcc", "-O2", "-g", "a.c")
    else:
        ppwcc("gcc", "-O2", "a.c", *(["-static"] if how == "static" else []))


@each_build
def test_waits_name_the_holder(how):
    build(r"""
        void *hold(void *unused) {
            pthread_mutex_lock(&mutex); /* holds the mutex */
            stage = 1; nap(80);
            pthread_mutex_unlock(&mutex);
            pthread_rwlock_rdlock(&rwlock); /* reads */
            stage = 2; nap(80);
            pthread_rwlock_unlock(&rwlock);
            AWAIT(3); nap(80);
            pthread_mutex_lock(&mutex);
            stage = 4;
            pthread_cond_signal(&condition); /* signals */
            pthread_mutex_unlock(&mutex);
            return NULL;
        }
        int main(void) {
            pthread_create(&other, NULL, hold, NULL);
            AWAIT(1);
            pthread_mutex_lock(&mutex);
            AWAIT(2);
            pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, in_ms(CLOCK_MONOTONIC, 900));
            for (stage = 3; stage < 4;)
                pthread_cond_wait(&condition, &mutex);
            pthread_join(other, NULL);
        }""", how)
    for options in ([], ["--trace"]):
        record(*options)
        found = waits()
        for name, mark in (("pthread_mutex_lock", "holds the"), ("pthread_cond_wait", "signals"),
                           ("pthread_rwlock_clockwrlock", "/* reads")):
            assert 25 < found[name, 0, line_of(mark), 1] < 250, found
    expect_trace_like_profile()


def test_a_barrier_wait_is_not_work():
    build(r"""
        pthread_barrier_t barrier;
        void *work(void *ms) {
            TIMES(2) { nap((long)ms); pthread_barrier_wait(&barrier); }
            return NULL;
        }
        int main(void) {
            pthread_barrier_init(&barrier, NULL, 2);
            pthread_create(&other, NULL, work, (void *)10);
            work((void *)100);
            pthread_join(other, NULL);
        }""")
    record("--nodes=2")
    assert Profile().calls("pthread_barrier_wait") == 4
    assert 120 < Profile("--node=1").self_ms("pthread_barrier_wait") < 300


@each_build
def test_c11_threads_count_every_lock(how):
    build(r"""
        mtx_t lock; cnd_t all_done; int sum, done;
        int work(void *unused) {
            TIMES(30000) { mtx_lock(&lock); sum++; mtx_unlock(&lock); }
            nap(50);
            mtx_timedlock(&lock, in_ms(CLOCK_REALTIME, 900));
            done++;
            cnd_broadcast(&all_done);
            mtx_unlock(&lock);
            return -7;
        }
        int main(void) {
            thrd_t threads[3];
            int result;
            mtx_init(&lock, mtx_timed); cnd_init(&all_done);
            TIMES(3) thrd_create(&threads[turn], work, NULL);
            mtx_lock(&lock);
            while (done < 3) cnd_wait(&all_done, &lock);
            mtx_unlock(&lock);
            TIMES(3) { thrd_join(threads[turn], &result); SAY(result); }
            SAY(sum);
        }""", how)
    assert record() == "-7 -7 -7 90000 "
    expected = {"mtx_lock": 90001, "mtx_timedlock": 3, "cnd_broadcast": 3, "thrd_create": 3,
                "thrd_join": 3, "pthread_create": 0, "pthread_cond": 0}
    profile = Profile()
    assert {name: profile.calls(name) for name in expected} == expected
    assert int(info("run.ppw")["threads"]) == 4
    assert how == "unmodified" or load_balance() > 0.5


@each_build
def test_errors_and_cancellation_are_unchanged(how):
    build(r"""
        void *die_holding(void *lock) { pthread_mutex_lock(lock); return NULL; }
        void clean_up(void *unused) { SAY(pthread_mutex_unlock(&mutex)); }
        void *wait_for_ever(void *unused) {
            pthread_mutex_lock(&mutex);
            pthread_cleanup_push(clean_up, NULL);
            for (stage = 1;;) pthread_cond_wait(&condition, &mutex);
            pthread_cleanup_pop(0);
        }
        int main(void) {
            pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust;
            pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
            pthread_mutexattr_t attributes;
            struct timespec bad = { 0, -1 };
            void *result;

            pthread_mutexattr_init(&attributes);
            pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
            pthread_mutex_init(&robust, &attributes);
            pthread_create(&other, NULL, die_holding, &robust);
            SAY(pthread_timedjoin_np(other, NULL, in_ms(CLOCK_REALTIME, 900)));
            errno = 77;
            SAY(pthread_mutex_lock(&robust) == EOWNERDEAD);
            pthread_mutex_unlock(&robust);
            TIMES(2) SAY(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
            TIMES(2) SAY(pthread_mutex_lock(&checked));
            TIMES(2) SAY(pthread_mutex_unlock(&checked));
            SAY(pthread_cond_wait(&condition, &checked));
            TIMES(2) SAY(pthread_mutex_lock(&recursive));
            TIMES(3) SAY(pthread_mutex_unlock(&recursive));
            SAY(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &bad));
            SAY(pthread_rwlock_timedrdlock(&rwlock, &bad));
            TIMES(2) SAY(pthread_rwlock_wrlock(&rwlock));
            TIMES(2) SAY(pthread_mutex_timedlock(&mutex, in_ms(CLOCK_REALTIME, 1)));
            SAY(pthread_cond_timedwait(&condition, &mutex, in_ms(CLOCK_REALTIME, 1)));
            SAY(pthread_mutex_trylock(&mutex));
            pthread_mutex_unlock(&mutex);
            SAY(errno);
            pthread_create(&other, NULL, wait_for_ever, NULL);
            AWAIT(1);
            SAY(pthread_tryjoin_np(other, NULL));
            pthread_cancel(other);
            pthread_clockjoin_np(other, &result, CLOCK_MONOTONIC, in_ms(CLOCK_MONOTONIC, 900));
            SAY(result == PTHREAD_CANCELED);
        }""", how)
    for options in ([], ["--trace"]):
        assert record(*options) == "0 1 1 1 0 35 0 1 1 0 0 0 0 1 22 22 0 35 0 110 110 16 77 16 0 1 "
        assert how == "static" or Profile().calls("pthread_mutex_lock") == 9  # libgcc has its own


def test_conditions_of_the_old_layout_are_left_alone():
    if "GLIBC_2.3.2" not in run("sh", "-c", "nm -D $(gcc -print-file-name=libc.so.6)").stdout:
        pytest.skip("this C library has one layout of conditions")
    build(r"""
        __asm__(".symver pthread_cond_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
        __asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
        int main(void) {
            pthread_mutex_lock(&mutex);
            SAY(pthread_cond_signal(&condition));
            SAY(pthread_cond_timedwait(&condition, &mutex, in_ms(CLOCK_REALTIME, 1)));
        }""", "unmodified")
    assert record() == "0 110 "
    assert Profile().calls("pthread_cond") == 0


def test_idle_workers_of_an_unmodified_program_count_and_their_waits_are_not_work():
    build(r"""
        #include <semaphore.h>
        sem_t go;
        void *wait_for_it(void *unused) { sem_wait(&go); return unused; }
        void *work(void *unused) {
            for (volatile long i = 0; i < 100000000; i++) continue;
            for (int i = 0; i < 3; i++) sem_post(&go);
            return unused;
        }
        int main(void) {
            pthread_t threads[4];
            sem_init(&go, 0, 0);
            for (int i = 0; i < 4; i++)
                pthread_create(&threads[i], 0, i < 3 ? wait_for_it : work, 0);
            for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
        }""", "unmodified")
    run("ppwrun", "--output=run.ppw", "./a.out")
    (row,) = view("scaling", "run.ppw")["rows"]
    assert row["nodes"] == 4 and row["load_balance"] < 0.5


def test_a_holder_is_named_after_it_took_many_other_locks():
    build(r"""
        pthread_mutex_t many[1000];
        void *hold(void *unused) {
            pthread_mutex_lock(&mutex); /* holds the mutex */
            for (int i = 0; i < 1000; i++)
                pthread_mutex_lock(&many[i]), pthread_mutex_unlock(&many[i]);
            stage = 1; AWAIT(2); nap(200);
            pthread_mutex_unlock(&mutex);
            return NULL;
        }
        int main(void) {
            pthread_create(&other, NULL, hold, NULL);
            AWAIT(1);
            stage = 2;
            pthread_mutex_lock(&mutex);
            pthread_join(other, NULL);
        }""")
    record()
    assert waits()["pthread_mutex_lock", 0, line_of("holds the mutex"), 1] > 0
