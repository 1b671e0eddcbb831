"""The speed and memory of the analyses that match a trace's synchronisation."""
import os
import subprocess
import time
from pathlib import Path

from measuring import BUILD, Command, Failure, Plan, Table, run

TRACES = [("functions", 16), ("ring", 16), ("halo", 16), ("ring", 1024), ("halo", 1024)]


def measure(command: Command) -> tuple[float, float, float]:
    """Seconds of CPU time and on the clock, and the peak of resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure(f"{command!r} gave {process.returncode}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024


def waits(plan: Plan) -> None:
    """Millions of events a second of CPU time (the target is 20) and on the clock, and peak memory
    (the target is under 1,000 MB at any length). The floor only decodes. In ring and halo every
    call is one of MPI; functions has 500 other calls in each round. Each is run once.
    PPW_BENCH_EVENTS sets the traces' length."""
    events = int(os.environ.get("PPW_BENCH_EVENTS", plan.long_events))
    table = Table("Trace", "Nodes", "View of it    ", "M/s a core", "Times floor", "M/s", "MB")
    for pattern, nodes in TRACES:
        run([BUILD / "tests/bench/exchange", "run.ppw", pattern, str(nodes), str(events)])
        floor, _, _ = measure([BUILD / "tests/bench/replay", "run.ppw"])
        for view in ("waits", "critical-path", "constraints", "findings"):
            cpu, wall, megabytes = measure(["ppwprof", view, "run.ppw"])
            table.add(pattern, str(nodes), view, f"{events / cpu / 1e6:.1f}", f"{cpu / floor:.1f}",
                      f"{events / wall / 1e6:.1f}", f"{megabytes:.0f}")
        Path("run.ppw").unlink()
