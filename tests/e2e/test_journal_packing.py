"""ppwrun --pack: an agent's journal, alone or with the program's spools, as one run."""
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pytest

from support.journals import CPU, HOST, MS, PROCESS, THREAD, Writing
from support.product import info, notices, rows, run, view

CLOCK, FAULTS, MISSES, LOAD, MEMORY, ABSENT = range(6)


def pack(journal, folder=Path("recording"), *options):
    output = folder.with_suffix(".ppw")
    run("ppwrun", f"--pack={journal.save(folder)}", f"--output={output}", *options)
    return output


def define(journal):
    perf = {"backend": "perf_event"}
    journal.add("COUNTER", id=CLOCK, name="task-clock", unit="ns", **perf)
    journal.add("COUNTER", id=FAULTS, name="faults", set=1, **perf)
    journal.add("COUNTER", id=MISSES, name="misses", set=2, **perf)
    journal.add("COUNTER", id=LOAD, name="busy", unit="ns", backend="/proc/stat")
    journal.add("COUNTER", id=MEMORY, name="memory", unit="bytes", scope=1, is_level=1)
    journal.add("COUNTER", id=ABSENT, name="cycles", problem="no such hardware", **perf)


def busy_journal():
    journal = Writing()
    define(journal)
    journal.stream(0, THREAD, 100, 100, "solver")
    journal.stream(1, THREAD, 101, 100, "worker")
    journal.stream(2, PROCESS, pid=100)
    journal.stream(3, CPU, 7)
    journal.stream(4, HOST)
    for step in range(4):
        start, end = 10 * step, 10 * step + 10
        turn = {"enabled_ns": end * MS, "running_ns": (step // 2 + 1) * 10 * MS}
        journal.reading(0, start, end, {CLOCK: 9 * MS})
        journal.reading(0, start, end, {FAULTS + step % 2: 10 + step}, **turn)
        journal.reading(1, start, end, {CLOCK: step * MS})
        journal.reading(2, start, end, levels={MEMORY: [5, 9, 7, 1][step]})
        journal.reading(3, start, end, {LOAD: 4 * MS})
        journal.add("EVENT", start + 5, stream=3, name="sched:sched_switch", fields=f"next={step}")
    journal.add("RATE", 21, interval_ns=10 * MS, slowdown=4)
    journal.add("USAGE", 30, cpu_ns=123, memory_bytes=4096)
    journal.end(40, code=3)
    return journal


@pytest.fixture(scope="module")
def readings(tmp_path_factory):
    return pack(busy_journal(), tmp_path_factory.mktemp("journal") / "recording")


def test_info_counts_threads_and_not_cpus(readings):
    assert info(readings).items() >= {
        "program": "solver", "command": "./solver 'a b'", "host": "far", "processes": 1,
        "threads": 2, "nodes": 2, "wall_ns": 40 * MS, "exit_status": 3, "complete": True,
        "agent_cpu_ns": 123, "agent_memory_bytes": 4096}.items()
    assert notices("info", readings).keys() == {"counter_unavailable", "rate_lowered",
                                                "experiments"}


def test_readings_add_up_to_totals(readings):
    series, totals = view("series", readings)["rows"], rows("counters", readings)
    expected = {"task-clock": 42 * MS, "faults": 22, "misses": 24, "busy": 16 * MS}
    assert {name: sum(row[name] or 0 for row in series) for name in expected} == expected
    assert {name: totals[name]["value"] for name in expected} == expected
    assert totals["memory"]["value"] == 9
    assert [totals[name]["status"] for name in ("task-clock", "busy", "faults", "cycles")] == [
        "exact", "exact", "estimated", "unavailable"]
    assert rows("counters", readings, "--from=0.01", "--to=0.03")["task-clock"]["value"] == 21 * MS
    assert rows("counters", readings, "--thread=1")["task-clock"]["value"] == 6 * MS


def test_a_row_has_its_own_experiment_and_its_processs_memory(readings):
    series = view("series", readings, "--metric=share=virt1/pmc0")["rows"]
    assert [(row["time_ns"] // MS, row["faults"], row["misses"], row["memory"], row["busy"])
            for row in series if row["thread"] == 0] == [
        (10, 10, None, 5, None), (20, None, 11, 9, None), (30, 12, None, 7, None),
        (40, None, 13, 1, None)]
    assert {(row["location"], row["node"], row["thread"]) for row in series if row["busy"]} == {
        ("CPU 7", None, None)}


def test_events_and_rate_changes_are_marks_in_order(readings):
    events = view("dump", readings, "--fields=time,stream,event,name,text")["rows"]
    assert events == sorted(events, key=lambda event: event["time_ns"])
    marks = [(row["time_ns"] // MS, row["stream"], row["text"]) for row in events
             if row["event"] == "mark"]
    assert marks == [(5, "CPU 7", "next=0"), (15, "CPU 7", "next=1"),
                     (21, "agent", "interval_ns=10000000 slowdown=4"), (25, "CPU 7", "next=2"),
                     (35, "CPU 7", "next=3")]
    assert len([row for row in view("timeline", readings)["rows"] if row["kind"] == "mark"]) == 5
    picture = run("ppwprof", "timeline", readings, "--format=svg").stdout
    assert all(word in picture for word in ("CPU 7", "task-clock", "memory"))
    assert "solver" not in picture  # only readings, which get no lane
    assert "solver" in run("ppwprof", "timeline", readings, "--thread=0", "--format=svg").stdout


def test_no_view_takes_streams_for_the_programs_threads(readings):
    usage = run("ppwprof", "--help").stdout
    names = re.findall(r"^  ([a-z-]+) ", usage[usage.index("Views:"):usage.index("Charts")], re.M)
    for name in set(names) - {"info", "series", "counters", "timeline", "dump", "scaling"}:
        inputs = [readings] * (2 if name in ("compare", "diff", "flame-diff") else 1)
        done = run("ppwprof", name, *inputs, "--format=csv", status=None)
        assert done.returncode in (0, 1), (name, done.stderr)
        assert "(readings)" not in done.stdout and "4294967295" not in done.stdout, name
    assert view("profile", readings)["rows"] == []
    assert "only_readings" in notices("profile", readings)
    [scaling] = view("scaling", readings)["rows"]
    assert (scaling["wall_ns"], scaling["load_balance"]) == (40 * MS, None)
    assert "needs calls" in run("ppwprof", "findings", readings, status=1).stderr
    assert "CPU 7" in run("ppwprof", "series", readings).stdout
    run("ppwprof", "slice", readings, "--output=slice.ppw")
    assert view("series", "slice.ppw")["rows"] == view("series", readings)["rows"]
    run("ppwprof", "report", readings, "--output=report.html")
    run("ppwprof", "check", readings)


def test_multiplexed_counters_are_scaled_to_each_interval():
    journal = Writing()
    define(journal)
    journal.stream(0, THREAD, 100, 100)
    journal.reading(0, 0, 10, {CLOCK: 100}, enabled_ns=10, running_ns=5)
    journal.reading(0, 10, 20, {CLOCK: 100}, enabled_ns=20, running_ns=15)
    journal.reading(0, 20, 20, {CLOCK: 1}, enabled_ns=20, running_ns=15)
    journal.end(20)
    output = pack(journal)
    assert [row["task-clock"] for row in view("series", output)["rows"]] == [200, 101]
    assert rows("counters", output)["task-clock"].items() >= {
        "value": 301, "status": "estimated"}.items()


def test_a_journal_may_end_or_be_damaged_anywhere():
    whole = b"".join(busy_journal().entries)
    chance = random.Random(8)
    Path("cut").mkdir()
    for round in range(24):
        place = chance.randrange(len(whole))
        Path("cut/journal").write_bytes(
            whole[:place] + (bytes([chance.randrange(256)]) + whole[place + 1:]) * (round % 2))
        done = run("ppwrun", "--pack=cut", "--output=cut.ppw", status=None)
        assert done.returncode == 0 or place < 100, done.stderr
        if done.returncode == 0:
            run("ppwprof", "check", "cut.ppw")
            assert round % 2 or "recovered" in notices("info", "cut.ppw")


def test_nothing_to_pack_and_no_journal():
    Path("empty").mkdir()
    assert "nothing is recorded" in run("ppwrun", "--pack=empty", "-o", "a.ppw", status=3).stderr
    Path("empty/journal").write_text("no frames here")
    assert "no journal" in run("ppwrun", "--pack=empty", "-o", "a.ppw", status=125).stderr
    assert "--output" in run("ppwrun", "--pack=empty", status=2).stderr


PROGRAM = """
#include <stdio.h>
#include <time.h>
__attribute__((noinline)) void stamp(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%lld\\n", now.tv_sec * 1000000000LL + now.tv_nsec);
}
int main(void) { stamp(); return 0; }
"""


def test_readings_and_the_recorders_trace_share_a_clock():
    Path("p.c").write_text(PROGRAM)
    run("ppwcc", "-O1", "p.c", "-o", "p")
    Path("recording").mkdir()
    settings = run("ppwrun", "--prepare=recording", "--trace", "--", "./p", text=False).stdout
    journal = Writing(time.monotonic_ns(), has_recorder=1)
    child = subprocess.Popen(["./p"], stdout=subprocess.PIPE, env=dict(
        os.fsdecode(setting).split("=", 1) for setting in settings.split(b"\0")[:-1]))
    stamp_ms = (int(child.communicate()[0]) - journal.origin) / MS
    end_ms = (time.monotonic_ns() - journal.origin) / MS
    define(journal)
    journal.stream(0, THREAD, child.pid, child.pid)
    journal.stream(1, CPU, 0)
    journal.reading(0, 0, end_ms, {CLOCK: 77})
    journal.add("EVENT", stamp_ms, stream=1, name="inside")
    journal.end(end_ms)
    output = pack(journal)
    events = view("dump", output, "--events=enter,leave,mark")["rows"]
    assert [row["name"] for row in events] == ["main", "stamp", "inside", "stamp", "main"]
    assert info(output).items() >= {"threads": 1, "processes": 1, "exit_status": 0,
                                    "complete": True}.items()
    assert "task-clock" not in rows("profile", output)["stamp"]
    assert rows("counters", output, "--thread=0")["task-clock"].items() >= {
        "value": 77, "status": "exact"}.items()
    assert {row["name"] for row in view("timeline", output)["rows"]} >= {"stamp", "inside"}
