"""Times a live graph, from what a program does to the pixels that show it."""
import os
import statistics
import time
from pathlib import Path

from measuring import Plan, Table, run
from window import Screen, open_screen, until

PERIOD_S = 0.01
LINE = bytes.fromhex("66ff33")  # the green of the style "hacker", as the screen holds it

# Its threads keep busy enough to be read. At each byte from the pipe it takes 500 page faults.
PROGRAM = r"""
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
static void *stir(void *unused) { for (;;) usleep(2000); return unused; }
int main(int argc, char **argv)
{
    char byte, *pages;
    pthread_t thread;
    for (int i = atoi(argv[1]); i > 1; i--)
        pthread_create(&thread, 0, stir, 0);
    for (int cue = open("cue", O_RDONLY); read(cue, &byte, 1) == 1; munmap(pages, 500 * 4096)) {
        pages = mmap(0, 500 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 500; i++)
            ((volatile char *)pages)[i * 4096] = 1;
    }
}
"""


def has_peak(screen: Screen) -> bool:
    """Whether the first thread's line stands high near the graph's right end. With no window
    manager, the live window lies at the top left."""
    return any(LINE in row for row in screen.strip(640, 830, 230, 240))


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure(screen: Screen, threads: int, peaks: int, seconds: float) -> tuple[list[float], int]:
    """The delays of some peaks, and how much the analyzer grows in the next `seconds`."""
    Path("live.conf").write_text(f"command = ./peaks {threads}\ncounters = page-faults\n"
                                 f"interval = {PERIOD_S}\nstyle = hacker\ncpu-budget = 100\n")
    delays = []
    with screen.analyzer("--monitor=live.conf") as pid, open("cue", "wb", buffering=0) as cue:
        time.sleep(2)  # for the graph to fill, and the program's start to leave it
        for turn in range(peaks):
            until(lambda: not has_peak(screen))
            time.sleep(0.1 + 0.0037 * turn)  # out of step with the period
            start = time.perf_counter()
            cue.write(b"!")
            until(lambda: has_peak(screen))
            delays.append(time.perf_counter() - start)
        before = resident_bytes(pid)
        time.sleep(seconds)
        return delays, resident_bytes(pid) - before


def live_window(plan: Plan) -> None:
    """From a burst of page faults in a monitored program until its peak is on a virtual screen.
    That includes the wait for the next reading, up to 10 ms. Then the analyzer's growth while
    readings keep coming."""
    Path("peaks.c").write_text(PROGRAM)
    run(["cc", "-O1", "-pthread", "-o", "peaks", "peaks.c"])
    os.mkfifo("cue")
    seconds = 10 * plan.seconds
    table = Table("Threads", "Median", "Worst", "Target", "Readings", "Growth")
    with open_screen() as screen:
        screen.env["PPW_AGENT_DIR"] = str(Path("agent").absolute())
        for threads in 1, 32:
            delays, growth = measure(screen, threads, 4 * plan.repeats, seconds)
            table.add(str(threads), f"{statistics.median(delays) * 1000:.0f} ms",
                      f"{max(delays) * 1000:.0f} ms", "200 ms",
                      f"{threads * seconds / PERIOD_S:,.0f}", f"{growth / 1e6:.1f} MB")
