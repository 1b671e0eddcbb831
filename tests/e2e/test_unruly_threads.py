"""Threads that end early, come in thousands, have no stack to spare, or meet a throttling."""
import pytest

from support.product import info
from support.unruly import EVERY_EVENT, MS, build, check, each_route, recordings


@each_route
def test_pthread_exit_and_cancellation_close_their_frames(route):
    build(route, r"""
        pthread_key_t key;
        pthread_barrier_t ready;
        FN void destroy(void *value) { puts("destroyed"); }
        FN void clean(void *unused) { puts("cleaned"); }
        FN void leave(void) { pthread_exit((void *)5); }
        FN void *leaver(void *unused) { pthread_setspecific(key, &key); leave(); return NULL; }
        FN void block(void) { pthread_barrier_wait(&ready); for (;;) pause(); }
        FN void *victim(void *unused) {
            pthread_cleanup_push(clean, NULL);
            block();
            pthread_cleanup_pop(0);
        }
        int main(void) {
            pthread_t thread;
            void *result;
            pthread_key_create(&key, destroy);
            pthread_barrier_init(&ready, NULL, 2);
            pthread_create(&thread, NULL, leaver, NULL);
            MUST(pthread_join(thread, &result) == 0 && result == (void *)5);
            pthread_create(&thread, NULL, victim, NULL);
            pthread_barrier_wait(&ready);
            pthread_cancel(thread);
            MUST(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
            usleep(150000);
        }""")
    for recording in recordings():
        recording.expect({"main": 1, "leaver": 1, "leaver;leave": 1, "destroy": 1, "victim": 1,
                          "victim;block": 1, "victim;clean": 1})
        assert recording.total_ns("leave") + recording.total_ns("block") < 140 * MS


@each_route
def test_asynchronous_cancellation_amid_a_hook(route):
    build(route, r"""
        volatile int is_running;
        FN void clean(void *unused) { WORK(); }
        FN void leaf(void) { WORK(); }
        FN void spin(void) { for (;;) { leaf(); is_running = 1; } }
        FN void *victim(void *unused) {
            pthread_cleanup_push(clean, NULL);
            pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
            spin();
            pthread_cleanup_pop(0);
        }
        int main(void) {
            pthread_t thread;
            TIMES(30) {
                is_running = 0;
                pthread_create(&thread, NULL, victim, NULL);
                while (!is_running) usleep(50);
                pthread_cancel(thread);
                pthread_join(thread, NULL);
            }
        }""")
    for recording in recordings(modes=[[], EVERY_EVENT], cut_short="leaf"):
        del recording.tree["victim;spin;leaf"]
        recording.expect({"main": 1, "victim": 30, "victim;spin": 30, "victim;clean": 30})


@each_route
def test_the_last_thread_runs_the_exit_handlers_when_main_has_left(route):
    check(route, r"""
        pthread_t first;
        FN void farewell(void) { puts("farewell"); }
        FN void late(void) { WORK(); }
        FN void *worker(void *unused) { pthread_join(first, NULL); late(); return NULL; }
        int main(void) {
            pthread_t thread;
            first = pthread_self();
            atexit(farewell);
            pthread_create(&thread, NULL, worker, NULL);
            pthread_exit(NULL);
        }""", {"main": 1, "worker": 1, "worker;late": 1, "farewell": 1})


@each_route
def test_exit_while_other_threads_are_busy(route):
    build(route, r"""
        pthread_barrier_t ready;
        FN void leaf(void) { WORK(); }
        FN void *worker(void *unused) { leaf(); pthread_barrier_wait(&ready); for (;;) leaf(); }
        int main(void) {
            pthread_t thread;
            pthread_barrier_init(&ready, NULL, 4);
            TIMES(3) pthread_create(&thread, NULL, worker, NULL);
            pthread_barrier_wait(&ready);
            usleep(5000);
            exit(4);
        }""")
    for recording in recordings(status=4, cut_short="leaf"):
        assert recording.tree.pop("worker;leaf") >= 3
        recording.expect({"main": 1, "worker": 3})


@pytest.mark.parametrize("route, mode", [("gcc", ["--trace"]), ("clang", [])])
def test_thousands_of_brief_threads_take_flat_memory(route, mode):
    build(route, r"""
        FN void leaf(void) { WORK(); }
        FN void *brief(void *unused) { leaf(); leaf(); return NULL; }
        FN long churn(int rounds) {
            pthread_t threads[4];
            long pages, resident;
            TIMES(rounds) {
                for (int i = 0; i < 4; i++) MUST(!pthread_create(&threads[i], NULL, brief, NULL));
                for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
            }
            FILE *status = fopen("/proc/self/statm", "r");
            fscanf(status, "%ld %ld", &pages, &resident);
            return resident * getpagesize();
        }
        int main(void) {
            long early = churn(100);
            MUST(churn(650) - early < 3 << 20);
        }""")
    for recording in recordings(modes=[mode]):
        recording.expect({"main": 1, "main;churn": 2, "brief": 3000, "brief;leaf": 6000})
        assert info("run.ppw")["threads"] == 3001


@each_route
def test_a_thread_with_hardly_any_stack_left(route):
    check(route, r"""
        #include <limits.h>
        FN void leaf(void) { TIMES(200) WORK(); }
        FN void cramped(void) { TIMES(30000) leaf(); }
        FN void *tiny(void *unused) {
            pthread_attr_t own;
            char *lowest;
            size_t size;
            pthread_getattr_np(pthread_self(), &own);
            pthread_attr_getstack(&own, (void **)&lowest, &size);
            volatile char taken[(char *)&own - lowest - 1536];
            taken[0] = 0;
            cramped();
            return (void *)(long)taken[0];
        }
        int main(void) {
            pthread_t thread;
            pthread_attr_t least;
            pthread_attr_init(&least);
            pthread_attr_setstacksize(&least, PTHREAD_STACK_MIN);
            MUST(pthread_create(&thread, &least, tiny, NULL) == 0);
            pthread_join(thread, NULL);
        }""", {"main": 1, "tiny": 1, "tiny;cramped": 1, "tiny;cramped;leaf": 30000},
          options=["--sample-rate=20000"])


@each_route
def test_threads_that_the_c_library_starts_by_itself(route):
    check(route, r"""
        #include <semaphore.h>
        #include <threads.h>
        sem_t fired;
        FN void leaf(void) { WORK(); }
        FN int standard(void *unused) { leaf(); return 6; }
        FN void on_timer(union sigval unused) { leaf(); sem_post(&fired); }
        int main(void) {
            thrd_t thread;
            timer_t timer;
            int result;
            thrd_create(&thread, standard, NULL);
            MUST(thrd_join(thread, &result) == thrd_success && result == 6);
            sem_init(&fired, 0, 0);
            timer_create(CLOCK_MONOTONIC, &(struct sigevent){ .sigev_notify = SIGEV_THREAD,
                         .sigev_notify_function = on_timer }, &timer);
            timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 1000 } }, NULL);
            sem_wait(&fired);
        }""", {"main": 1, "standard": 1, "standard;leaf": 1, "on_timer": 1, "on_timer;leaf": 1})


@each_route
def test_throttling_while_other_threads_are_inside_the_function(route):
    build(route, r"""
        pthread_barrier_t inside, released;
        FN void callee(void) { WORK(); }
        FN long tiny(long n) {
            if (n < 0) { pthread_barrier_wait(&inside); pthread_barrier_wait(&released); callee(); }
            WORK();
            return n + 1;
        }
        FN void after(void) { WORK(); }
        FN void *sleeper(void *unused) { tiny(-1); after(); return NULL; }
        FN void *hammer(void *sum) { TIMES(100000) *(long *)sum += tiny(turn); after(); return 0; }
        int main(void) {
            pthread_t threads[5];
            long sums[3] = { 0 };
            pthread_barrier_init(&inside, NULL, 3);
            pthread_barrier_init(&released, NULL, 3);
            TIMES(2) pthread_create(&threads[3 + turn], NULL, sleeper, NULL);
            pthread_barrier_wait(&inside);
            TIMES(3) pthread_create(&threads[turn], NULL, hammer, &sums[turn]);
            TIMES(3) pthread_join(threads[turn], NULL);
            pthread_barrier_wait(&released);
            TIMES(2) pthread_join(threads[3 + turn], NULL);
            printf("%ld %ld %ld\n", sums[0], sums[1], sums[2]);
        }""")
    throttled = []
    for recording in recordings():
        recording.expect({"main": 1, "sleeper": 2, "sleeper;tiny": 2, "sleeper;tiny;callee": 2,
                          "sleeper;after": 2, "hammer": 3, "hammer;tiny": 300000,
                          "hammer;after": 3})
        throttled.append(recording.throttled)
    assert throttled == [{"tiny"}, set(), {"tiny"}]
