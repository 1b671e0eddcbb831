"""C++'s ways of waiting, which sleep on a bare futex."""
import pytest

from support.building import ppwcc
from support.product import run, view
from support.threaded import Profile, line_of, record, write_program

# The other thread goes on only once it has seen the main one asleep in the kernel.
WAITS = r"""
#include <atomic>
#include <barrier>
#include <future>
#include <latch>
#include <semaphore>
#include <thread>
#include <string.h>
#include <sys/syscall.h>
std::atomic<int> stage;
FN void see_asleep(int wanted) {
    char path[64], text[512];
    sprintf(path, "/proc/self/task/%d/stat", getpid());
    do {
        usleep(200);
        bool is_due = stage == wanted;
        FILE *file = fopen(path, "r");
        if (!fgets(text, sizeof text, file) || fclose(file) || !is_due) strcpy(text, "");
    } while (!strstr(text, ") S "));
    nap(20);
}
int main() {
    std::promise<int> promise;
    std::future<int> future = promise.get_future();
    std::barrier<> barrier(2);
    std::latch latch(1);
    std::counting_semaphore<9> semaphore(0);
    std::atomic<int> flag(0);
    std::thread other([&] {
        see_asleep(1); promise.set_value(7);
        see_asleep(2); barrier.arrive_and_wait();
        see_asleep(3); latch.count_down();
        see_asleep(4); flag = 1; flag.notify_one();
        see_asleep(5); semaphore.release();
    });
    stage = 1; future.wait(); /* future */
    stage = 2; barrier.arrive_and_wait(); /* barrier */
    stage = 3; latch.wait(); /* latch */
    stage = 4; flag.wait(0); /* atomic */
    stage = 5; semaphore.acquire(); /* semaphore */
    other.join();
    printf("%ld", syscall(SYS_futex, &flag, 0 /* wait */, 0, NULL));
    printf(" %d", errno == EAGAIN);
    printf(" %ld", syscall(SYS_close, -1));
    printf(" %d %d\n", errno == EBADF, syscall(SYS_getpid) == getpid());
}
"""


@pytest.mark.parametrize("how", ["wrapped", "static", "unmodified"])
def test_futures_barriers_latches_atomics_and_semaphores_wait(how):
    write_program(WAITS, "a.cpp")
    flags = ["-O2", "-g", "-std=c++20", "a.cpp", *(["-static"] if how == "static" else [])]
    run("g++", *flags) if how == "unmodified" else ppwcc("g++", *flags)
    assert record("--trace") == "-1 1 -1 1 1\n"
    assert Profile("--node=0").self_ms("futex wait") > 5 * 19
    waits = [row for row in view("locks", "run.ppw")["rows"]
             if (row["name"], row["thread"], row["holder_thread"]) == ("futex wait", 0, 1)]
    assert sum(row["wait_ns"] for row in waits) > 5 * 19e6
    lines = {row["callsite"].split("/")[-1] for row in waits}
    assert lines >= {line_of(f"/* {mark} */", "a.cpp")
                     for mark in ("future", "barrier", "latch", "atomic", "semaphore")}
