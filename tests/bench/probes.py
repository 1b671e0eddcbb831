"""What each of the agent's probes costs."""
import os
import re
import subprocess
import time
from pathlib import Path

from measuring import BUILD, Command, Failure, Plan, Table, medians, run, timer

DRIVER = BUILD / "tests/support/probe-driver"
ALL = ["counters", "load", "memory", "network", "disk"]
THREADS = r"""
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *doze(void *naps) { while (naps) usleep(50000); return 0; }
int main(int argc, char **argv) {
    pthread_t thread;
    for (int n = atoi(argv[1]); n--;)
        if (pthread_create(&thread, 0, doze, argv[2]) || (!argv[2] && pthread_join(thread, 0)))
            return 1;
    return argv[2] && pause();
}
"""


def steady_cost(requests: list[str], pid: int, seconds: float) -> tuple[float, float]:
    """The share of a core, and the resident megabytes, once it has started."""
    command: Command = [DRIVER, "--period=0.1", f"--pid={pid}",
                        *(f"--probe={one}" for one in requests)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as driver:
        def spent() -> float:
            return int(Path(f"/proc/{driver.pid}/schedstat").read_text().split()[0]) / 1e9

        time.sleep(0.3)
        before = spent()
        time.sleep(seconds)
        share = (spent() - before) / seconds
        resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{driver.pid}/status").read_text())
        driver.communicate(b"stop\n")
    if driver.returncode or not resident:
        raise Failure(f"{command!r} gave {driver.returncode}")
    return share, int(resident[1]) / 1024


def probes(plan: Plan) -> None:
    """The probes alone, with each reading printed, at 10 readings a second. The target for the
    whole agent is 1% of a core and 10 MB. Then the time on the clock that following a program's
    threads adds to starting and joining one."""
    run(["gcc", "-O2", "-xc", "-", "-pthread"], text_in=THREADS)
    table = Table("Probes  ", "Threads", "Of a core", "Target", "MB", "Target")
    for requests, threads in [*(([one], 4) for one in ALL), (ALL, 4), (ALL, 100)]:
        with subprocess.Popen(["./a.out", str(threads - 1), "stay"]) as program:
            try:
                share, megabytes = steady_cost(requests, program.pid, plan.seconds)
            finally:
                program.kill()
        table.add("all five" if len(requests) > 1 else requests[0], str(threads), f"{share:.2%}",
                  "1%", f"{megabytes:.1f}", "10")
    count = int(2500 * plan.seconds)
    plain: Command = ["./a.out", str(count)]
    followed: Command = ["sh", "-c", f'"$@" <{os.devnull} >{os.devnull}', "sh", DRIVER, *plain]
    alone, watched = medians(plan.repeats, [timer(plain), timer(followed)])
    print(f"\nA thread's start and end: {1e6 * alone / count:.0f} us alone, "
          f"{1e6 * watched / count:.0f} us under the probe `counters`.")
