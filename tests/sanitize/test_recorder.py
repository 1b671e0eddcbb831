"""The fully instrumented recorder, inside a threaded program that has the sanitizer's runtime."""
import pytest

from support.product import BUILD, run
from support.sanitizers import SANITIZER
from support.unruly import Recording, build

PROGRAM = r"""
#include <ppw.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_barrier_t barrier;
long total;
FN void tiny(void) { WORK(); }
FN void down(int depth) { if (depth) down(depth - 1); WORK(); }
FN void step(long turn) {
    char name[32];
    sprintf(name, "phase %ld", turn);
    ppw_phase_begin(name);
    ppw_counter_add(name, 1);
    pthread_mutex_lock(&lock);
    total++;
    pthread_mutex_unlock(&lock);
    free(realloc(malloc(10), 1000));
    ppw_phase_end(name);
}
FN void *worker(void *unused) {
    pthread_barrier_wait(&barrier);
    TIMES(300) step(turn);
    TIMES(2000) tiny();
    down(3000);
    FILE *file = tmpfile();
    fputs("text", file);
    fclose(file);
    BURN_MS(10);
    ppw_mark("done");
    return NULL;
}
int main(void) {
    pthread_t threads[4];
    pthread_barrier_init(&barrier, NULL, 4);
    TIMES(3) {
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, worker, NULL);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    }
    ppw_pause();
    ppw_resume();
    if (!fork()) tiny(), exit(0);
    wait(NULL);
    printf("%ld\n", total);
}
"""
# The main thread pauses and exits amid threads that wait for one another.
RESTLESS = r"""
#include <ppw.h>
#include <semaphore.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
sem_t progress;
long turns;
FN void tiny(void) { WORK(); }
FN void *brief(void *unused) {
    pthread_rwlock_wrlock(&table);
    TIMES(1000) tiny();
    pthread_rwlock_unlock(&table);
    return NULL;
}
FN void *player(void *side) {
    for (pthread_t helper;; sem_post(&progress)) {
        pthread_create(&helper, NULL, brief, NULL);
        pthread_mutex_lock(&lock);
        while (turns % 2 != (long)side) pthread_cond_wait(&changed, &lock);
        turns++;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&lock);
        brief(NULL);
        pthread_join(helper, NULL);
    }
}
int main(void) {
    pthread_t thread;
    sem_init(&progress, 0, 0);
    for (long side = 0; side < 2; side++) pthread_create(&thread, NULL, player, (void *)side);
    TIMES(30) {
        while (sem_wait(&progress)) {}
        if (turn % 10 == 3) ppw_pause();
        if (turn % 10 == 5) ppw_resume();
    }
    puts("played");
}
"""
# Not --heap: a sanitizer calls malloc before instrumented code can run.
MODES = [[], ["--trace", "--disable-throttling"], ["--io"],
         ["--trace", "--counters=task-clock,page-faults"]]


def record(route, mode, source):
    build(route, source, f"-fsanitize={SANITIZER}", f"-I{BUILD}/prefix/include/ppw")
    swap = f'LD_PRELOAD=$(echo "$LD_PRELOAD" | sed "s|[^:]*/libppw.so|{BUILD}/whole/libppw.so|")'
    options = f"log_path='{BUILD}/reports/recorder' halt_on_error=0 exitcode=0"
    # TSan would call the recorder's sigaltstack() before instrumented code can run.
    return run("ppwrun", "--output=run.ppw", *mode, "sh", "-c", f"{swap} exec hooked/program",
               env={"ASAN_OPTIONS": options,
                    "TSAN_OPTIONS": f"{options} use_sigaltstack=0 atexit_sleep_ms=0 "
                                    "report_thread_leaks=0"}).stdout


@pytest.mark.parametrize("route", ["gcc", "gcc-portable"])
@pytest.mark.parametrize("mode", MODES, ids=" ".join)
def test_threads_that_come_and_go(route, mode):
    assert record(route, mode, PROGRAM) == "3600\n"
    Recording().expect_calls({"worker": 12, "step": 3600, "tiny": 24001})


@pytest.mark.parametrize("mode", MODES[::3], ids=" ".join)
def test_pauses_and_an_exit_amid_busy_threads(mode):
    assert record("gcc-portable", mode, RESTLESS) == "played\n"
    assert Recording().calls["player"] == 2
