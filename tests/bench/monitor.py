"""How soon `ppwprof monitor` shows a reading, and what it holds after a million."""
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Failure, Plan, Table
from support import scripted_agent as script
from support.agent_client import TYPES, Client, encode, end_server, entry, frame

THREADS, COUNTERS, BATCH = 4, 4, 100


def delays_ms(seconds: float) -> tuple[list[float], list[float]]:
    """Of a row of CSV, and of the same readings to a bare client of the agent."""
    shown = []
    command = ["ppwprof", "monitor", "--interval=0.1", "--counters=task-clock", "--virtual=memory",
               "--metric=share=pmc0/interval_ns", "--format=csv", "sleep", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as monitor:
        assert monitor.stdout
        monitor.stdout.readline()
        monitor.stdout.readline()
        client = Client(None)
        origin_ns = client.ask("LIST").items[0].begin.monotonic_ns
        for line in monitor.stdout:
            shown.append((time.monotonic_ns() - origin_ns - int(line.split(b",")[0])) / 1e6)
    journal = client.start("sleep", str(seconds), interval_ns=10**8,
                           probes=["counters events=task-clock,memory"]).journal
    bare = []
    while not journal.state().ending:
        seen = len(journal.entries)
        client.receive()
        bare += [(time.monotonic_ns() - each.end_ns) / 1e6 for each in journal.entries[seen:]
                 if each.type == "READING"]
    client.close()
    if monitor.returncode or not shown:
        raise Failure("the monitor showed no readings")
    return shown, bare


def journal_of(count: int) -> Iterator[bytes]:
    yield script.data(script.begin(), *(script.counter(n, f"c{n}") for n in range(COUNTERS)),
                      *(entry("STREAM", id=n, pid=70, number=70 + n)
                        for n in range(THREADS)))
    values = [encode("Value", {"counter": n, "rise": 1}) for n in range(COUNTERS)]
    tail = encode("READING", {"values": values})
    for first in range(0, count, BATCH):
        yield script.data(*(
            frame(TYPES["READING"], 0, tail + encode("READING", {
                "stream": n % THREADS, "start_ns": script.START_NS + n // THREADS * 100,
                "end_ns": script.START_NS + n // THREADS * 100 + 100}))
            for n in range(first, first + BATCH)))


def footprint(count: int) -> tuple[float, float]:
    """The peak of resident megabytes, and microseconds of processor time a reading."""
    command = ["ppwprof", "monitor", script.write(journal_of(count)), "--format=csv", "--retries=0",
               "--metric=ratio=pmc0/pmc1", "scripted"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as monitor:
        assert monitor.stdout
        rows = sum(bool(monitor.stdout.readline()) for _ in range(count + 1))
        status = Path(f"/proc/{monitor.pid}/status").read_text()
        cpu_ns = int(Path(f"/proc/{monitor.pid}/schedstat").read_text().split()[0])
        monitor.kill()
    peak = re.search(r"VmHWM:\s*(\d+)", status)
    if rows != count + 1 or not peak:
        raise Failure("the monitor did not show every reading")
    return int(peak[1]) / 1024, cpu_ns / count / 1000


def monitor(plan: Plan) -> None:
    """The time from the end of an interval to its line on a pipe, at 10 readings a second, beside
    that of a bare client of the agent. Then the client's peak memory, with a scripted agent that
    sends readings of four counters in four threads as fast as they are shown."""
    os.environ["PPW_AGENT_DIR"] = str(Path("agent").resolve())
    try:
        shown, bare = delays_ms(1 + plan.seconds * 2)
    finally:
        end_server()
    table = Table("Reading to line", "ppwprof monitor", "Bare client", "Ratio", "Target")
    for name, ours, floor in (("median", statistics.median(shown), statistics.median(bare)),
                              ("worst", max(shown), max(bare))):
        table.add(name, f"{ours:.2f} ms", f"{floor:.2f} ms", f"{ours / floor:.1f}x", "200 ms")
    print()
    table = Table("Readings", "Peak memory", "Growth", "CPU a reading", "Target")
    counts = [10_000, 1_000_000 if plan.repeats > 1 else 100_000]
    taken = [footprint(count) for count in counts]
    for count, (megabytes, microseconds) in zip(counts, taken):
        table.add(f"{count:,}", f"{megabytes:.1f} MB", f"{megabytes / taken[0][0]:.2f}x",
                  f"{microseconds:.1f} us", "flat")
