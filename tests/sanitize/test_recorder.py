"""The fully instrumented recorder, inside a threaded program that has ASan's runtime."""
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
    TIMES(15000) tiny();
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
# Not --heap: a sanitizer calls malloc before instrumented code can run.
MODES = [[], ["--trace", "--disable-throttling"], ["--io"],
         ["--trace", "--counters=task-clock,page-faults"]]


@pytest.mark.skipif(SANITIZER == "thread", reason="TSan calls the recorder before it is ready")
@pytest.mark.parametrize("route", ["gcc", "gcc-portable"])
@pytest.mark.parametrize("mode", MODES, ids=" ".join)
def test_threads_that_come_and_go(route, mode):
    build(route, PROGRAM, "-fsanitize=address", f"-I{BUILD}/prefix/include/ppw")
    swap = f'LD_PRELOAD=$(echo "$LD_PRELOAD" | sed "s|[^:]*/libppw.so|{BUILD}/whole/libppw.so|")'
    options = f"log_path='{BUILD}/reports/recorder' halt_on_error=0 exitcode=0"
    done = run("ppwrun", "--output=run.ppw", *mode, "sh", "-c", f"{swap} exec hooked/program",
               env={"ASAN_OPTIONS": options})
    assert done.stdout == "3600\n"
    Recording().expect_calls({"worker": 12, "step": 3600, "tiny": 180001})
