"""How soon the agent delivers a reading, and what it costs."""
import contextlib
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace as Message
from unittest import mock

from measuring import Failure, Plan, Table
from support.agent_client import HEAD, TYPES, Client, Journal, end_server

COUNTERS = "task-clock,page-faults,context-switches"
BUSY_THREADS = """import threading, time
def nap():
    while True: time.sleep(0.05)
for _ in range(64): threading.Thread(target=nap).start()"""


class Stopwatch(Journal):
    """Keeps how old each reading was when it came."""

    def __init__(self) -> None:
        super().__init__()
        self.ages_ms: list[float] = []

    def take(self, data: Message) -> None:
        now_ns, self.entries = time.monotonic_ns(), []
        super().take(data)
        self.ages_ms += [(now_ns - reading.end_ns) / 1e6 for reading in self.of("READING")]


class Tally(Journal):
    """Counts readings without decoding them, which Python could not do fast enough."""

    readings = 0

    def take(self, data: Message) -> None:
        at = 0
        while at < len(data.entries):
            _, kind, size, _ = HEAD.unpack_from(data.entries, at)
            self.readings += kind == TYPES["READING"]
            at += HEAD.size + size


def cpu_seconds(pids: list[int]) -> float:
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9


def megabytes(pids: list[int], kind: str = "Rss") -> float:
    text = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(map(int, re.findall(rf"^{kind}: +(\d+)", text, re.MULTILINE))) * 1024 / 1e6


@contextlib.contextmanager
def connected() -> Iterator[tuple[Client, list[int]]]:
    """A client of a new server, and all of the agent's processes."""
    with mock.patch.dict(os.environ, PPW_AGENT_DIR=os.path.abspath("agent")):
        client = Client()
        try:
            yield client, [client.relay.pid, client.ask("DESCRIBE").agent_pid]
        finally:
            end_server()
            client.close()
            shutil.rmtree("agent")


def perf_stat(seconds: float) -> tuple[float, float]:
    """The share of a core and the megabytes that the peer takes for the same counters."""
    with subprocess.Popen(["perf", "stat", "-I", "100", "-e", COUNTERS, "-o", "perf.txt", "sh",
                           "-c", "echo; read x"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as perf:
        if not perf.stdout or not perf.stdout.readline():
            raise Failure("perf stat did not start")
        before = cpu_seconds([perf.pid])
        time.sleep(seconds)
        return (cpu_seconds([perf.pid]) - before) / seconds, megabytes([perf.pid])


def ten_a_second(seconds: float) -> None:
    table = Table("At 10 readings a second", "Median age, ms", "Oldest, ms", "CPU, %", "RSS, MB",
                  "PSS, MB", "CPU / perf's", "RSS / perf's")
    table.add("Target", "", "200", "1", "10", "", "", "")
    peer = perf_stat(seconds) if shutil.which("perf") else None
    counters = [f"counters events={COUNTERS}"]
    system = ["load", "memory", "network", "disk"]
    for name, probes in ("three counters", counters), ("and four more probes", counters + system):
        with connected() as (client, pids):
            started = client.start("sleep", "1000", probes=probes, interval_ns=100_000_000)
            watch = client.journals[started.id] = Stopwatch()
            start, before = time.monotonic(), cpu_seconds(pids)
            client.until(lambda: time.monotonic() > start + seconds and watch.ages_ms)
            share = (cpu_seconds(pids) - before) / (time.monotonic() - start)
            compared = peer if probes is counters else None
            table.add(name, f"{statistics.median(watch.ages_ms):.2f}", f"{max(watch.ages_ms):.2f}",
                      f"{100 * share:.2f}", f"{megabytes(pids):.1f}",
                      f"{megabytes(pids, 'Pss'):.1f}",
                      f"{share / compared[0]:.2f}x" if compared else "",
                      f"{megabytes(pids) / compared[1]:.2f}x" if compared else "")


def many(readings: int) -> None:
    table = Table(f"{readings:,} readings", "RSS at a tenth, MB", "At the end, MB",
                  "CPU a reading, us", "Bytes a reading")
    for storage, name in enumerate(["disk", "ring", "connection"]):
        with connected() as (client, pids):
            started = client.start(sys.executable, "-c", BUSY_THREADS, storage=storage,
                                   probes=[f"counters events={COUNTERS}"], interval_ns=1_000_000)
            tally = client.journals[started.id] = Tally()
            before = cpu_seconds(pids)
            client.until(lambda: tally.readings >= readings // 10)
            early = megabytes(pids)
            for tenths in range(2, 11):
                client.until(lambda: tally.readings >= readings * tenths // 10)
            table.add(name, f"{early:.2f}", f"{megabytes(pids):.2f}",
                      f"{1e6 * (cpu_seconds(pids) - before) / tally.readings:.1f}",
                      f"{client.ask('LIST').items[0].journal_bytes / tally.readings:.0f}")


def agent(plan: Plan) -> None:
    """A reading's age when a local client has it, and the cost of all of ppw-agent's processes
    together, beside `perf stat -I 100`. Then their memory over many readings of 65 threads, which
    must stay flat once a buffer of 2 MiB has filled."""
    ten_a_second(2.5 * plan.seconds)
    print()
    many(1_000_000 if plan.repeats > 1 else 50_000)
