"""What a monitor's saved run gives to formulas, exports, comparisons and slices."""
import json
import re
from pathlib import Path

import pytest

from support.journals import CPU, HOST, MS, THREAD, Writing
from support.monitoring import document, monitor, tidy  # noqa: F401
from support.product import notices, rows, run, view

SHARED, FIRST, SECOND, BUSY, SENT = range(5)
NUMBERS = ["set1.pmc0=shared", "set1.pmc1=first", "set2.pmc0=second", "set2.pmc1=shared"]


def pack(folder, rate=1, threads=True, cpus=True):
    """Each 10 ms, a thread counts 100 shared, and in their turns 50 first or 25 second."""
    journal = Writing(metrics=["ratio=set1.pmc1/set1.pmc0"], counter_numbers=NUMBERS)
    for id, name, turn in (SHARED, "shared", 0), (FIRST, "first", 1), (SECOND, "second", 2):
        journal.add("COUNTER", id=id, name=name, set=turn, backend="perf_event")
    journal.add("COUNTER", id=BUSY, name="busy", backend="/proc/stat")
    journal.add("COUNTER", id=SENT, name="sent", scope=2)
    journal.stream(0, THREAD, 4711, 100, 'so"lver')
    journal.stream(1, CPU, 7)
    journal.stream(2, CPU, 9)
    journal.stream(3, HOST)
    for step in range(4):
        span = 10 * step, 10 * step + 10
        if threads:
            journal.reading(0, *span, {SHARED: 100 * rate})
            journal.reading(0, *span, {FIRST + step % 2: (50, 25)[step % 2] * rate},
                            enabled_ns=span[1] * MS, running_ns=(step // 2 + 1) * 10 * MS)
        for cpu in (1, 2) if cpus else ():
            journal.reading(cpu, *span, {BUSY: cpu})
        journal.reading(3, *span, {SENT: 8})
    journal.end(40)
    output = folder.with_suffix(".ppw")
    run("ppwrun", f"--pack={journal.save(folder)}", f"--output={output}")
    return output


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return pack(tmp_path_factory.mktemp("monitored") / "run")


def export(path, form, *options, **how):
    return run("ppwprof", "export", path, f"--as={form}", *options, **how)


def table_of(log):
    return [line.split()[1:] for line in log[log.index("nsample"):].splitlines()]


def test_the_saved_run_has_the_live_metrics_and_numbers():
    shown = document("-T", "0.005", "--cpu-budget=1000", "--output=a.ppw",
                     "-c", "page-faults,task-clock", "-m", "sum=pmc0-pmc1",
                     "-c", "minor-faults,task-clock", "-m", "sum=2*pmc0+pmc1", "sleep", "0.1")

    def picked(table):
        return sorted((row["time_ns"], row["sum"], row["sum_set2"]) for row in table["rows"])

    assert picked(view("series", "a.ppw")) == picked(shown)
    assert any(row["sum"] is not None for row in shown["rows"])
    for row in view("series", "a.ppw", "--metric=own=pmc0")["rows"]:
        assert (row["own"], row["own_set2"]) == (row["page-faults"], row["minor-faults"])


def test_a_client_that_joins_has_them_too():
    number = monitor("--detach", "-T", "600", "-c", "page-faults,task-clock", "-m", "twice=2*pmc0",
                     "-c", "minor-faults,task-clock", "true").stdout.strip()
    shown = document(f"--join={number}", "-m", "clock=set2.pmc1")["rows"]
    assert shown[0]["twice"] == 2 * shown[0]["page-faults"] > 0
    assert shown[0]["clock"] == shown[0]["task-clock"]


def test_a_trigger_that_names_no_function_is_told_at_the_end():
    said = monitor("-q", "--trigger=start:slove", "true").stderr
    assert "names no function of the program: slove" in said


def test_the_helper_that_finds_a_triggers_function_is_not_the_program():
    run("ppwcc", "-x", "c", "-", "-o", "lone", input="int main(void) { return 0; }")
    monitor("-q", "-T", "1000", "-c", "page-faults", "--trigger=start:main", "-o", "a.ppw",
            "sh", "-c", "./lone; exit")
    counted = view("counters", "a.ppw", "--by=thread")["rows"]
    assert [re.search(r"\((.*), tid", row["location"])[1] for row in counted] == ["sh", "lone"]
    assert "main" in rows("profile", "a.ppw")


def test_marks_are_explained_by_what_befalls_counters(saved):
    said = notices("counters", saved)
    assert "other experiments' turns" in said["lower_bounds"]
    assert "did not count all the time" in said["estimated"]
    assert not re.search("sample|throttl", " ".join(said.values()))


def test_dump_selects_a_tracepoints_own_fields():
    journal = Writing()
    journal.stream(0, CPU, 7)
    texts = ['comm="a \\"b\\" pid=1" pid=2', "prev_pid=3 comm=x", '= "pid pid= "', 'pid="']
    for ms, text in enumerate(texts):
        journal.add("EVENT", ms, stream=0, name="switch", fields=text)
    journal.end(10)
    run("ppwrun", f"--pack={journal.save(Path('events'))}", "--output=a.ppw")
    found = view("dump", "a.ppw", "--fields=text.pid,text,text.comm,text.pid")["rows"]
    assert [list(row.values()) for row in found] == [
        ["2", texts[0], 'a "b" pid=1'], [None, texts[1], "x"], [None, texts[2], None],
        ["", texts[3], None]]
    many = ",".join(f"text.{nth}" for nth in range(33))
    assert "32" in run("ppwprof", "dump", "a.ppw", f"--fields={many}", status=2).stderr


def test_a_metric_of_the_whole_run_makes_up_for_other_turns(saved):
    totals = rows("counters", saved)
    assert [totals[name]["value"] for name in ("shared", "first", "ratio")] == [400, 100, 0.5]
    assert totals["ratio"]["status"] == "estimated"
    wrong = run("ppwprof", "series", saved, "--metric=x=pmc2", status=2).stderr
    assert "shared (set1.pmc0) (set2.pmc1), first (set1.pmc1)" in wrong


def test_logs_have_the_threads_with_their_experiments(saved):
    done = export(saved, "counter-log")
    assert "pmc0=shared(0),second(1)\npmc1=first(0),shared(1)\n[Event counts]" in done.stdout
    assert table_of(done.stdout)[1:] == 2 * ["4711 0 0 tick 100 50 10000".split(),
                                             "4711 0 1 tick 25 100 10000".split()]
    assert "rows of the host and of CPUs (12)" in done.stderr
    Path("back.log").write_text(done.stdout)
    assert [row["first"] for row in view("series", "back.log")["rows"]] == [50, None, 50, None]
    assert table_of(export(saved, "metric-log").stdout) == [["pid", "ratio"]] + 2 * [
        ["4711", "0.500"], ["4711", "-"]]


def test_counters_that_share_a_column_keep_their_units():
    journal = Writing(counter_numbers=["set1.pmc0=faults", "set2.pmc0=clock"])
    for id, (name, unit) in enumerate([("faults", "count"), ("clock", "ns")]):
        journal.add("COUNTER", id=id, name=name, unit=unit, set=id + 1, backend="perf_event")
    journal.stream(0, THREAD, 4711, 100, "solver")
    for step in range(2):
        journal.reading(0, 10 * step, 10 * step + 10, {step: 5})
    journal.end(20)
    run("ppwrun", f"--pack={journal.save(Path('run'))}", "--output=a.ppw")
    export("a.ppw", "counter-log", "--output=a.log")
    assert [rows("counters", "a.log")[name]["unit"] for name in ("faults", "clock")] == [
        "count", "ns"]
    assert "--as=counter-log" in run("psprocess", "a.ppw", status=1).stderr


def test_a_log_without_threads_has_the_cpus():
    table = table_of(export(pack(Path("cpus"), threads=False), "counter-log").stdout)
    assert table[0][0] == "cpu"
    assert [(row[0], row[-1]) for row in table[1:]] == 4 * [("7", "1"), ("9", "2")]
    assert "only the host's" in export(pack(Path("host"), threads=False, cpus=False),
                                       "counter-log", status=1).stderr


def test_chrome_has_each_stream(saved):
    events = json.loads(export(saved, "chrome").stdout)["traceEvents"]
    last = {(event["name"], key): value for event in events if event["ph"] == "C"
            for key, value in event["args"].items()}
    thread = 'thread 0 (so"lver, tid 4711)'
    assert last == {("shared", thread): 400, ("first", thread): 100, ("second", thread): 50,
                    ("busy", "CPU 7"): 4, ("busy", "CPU 9"): 8, ("sent", "host"): 32}


def test_a_recorded_program_is_exported_with_its_readings():
    monitor("-q", "--probe=functions", "--counters=page-faults", "--output=a.ppw", "true")
    total = rows("counters", "a.ppw")["page-faults"]["value"]
    assert sum(int(row[-2]) for row in table_of(export("a.ppw", "counter-log").stdout)[1:]) == total
    done = export("a.ppw", "chrome")
    assert "not traced" in done.stderr
    assert any(event["ph"] == "C" for event in json.loads(done.stdout)["traceEvents"])
    assert "an agent's streams" in export("a.ppw", "folded").stderr


def test_runs_are_compared_by_their_totals(saved):
    doubled = pack(Path("doubled"), rate=2)
    said = notices("compare", saved, doubled)["counter_totals"]
    assert "shared went from 400 to 800" in said and "second went from ~100 to ~200" in said
    assert "an agent read shared" in run("ppwprof", "compare", saved, doubled, "--counter=shared",
                                         status=1).stderr
    assert view("scaling", saved, doubled)["rows"][0]["shared"] == 600


def test_a_slice_that_cuts_a_reading_has_lower_bounds(saved):
    for start, status, value in (10, "exact", 300), (15, "estimated", 200), (35, "estimated", 0):
        run("ppwprof", "slice", saved, f"--from={start / 1000}", f"--output={start}.ppw")
        shared = rows("counters", f"{start}.ppw")["shared"]
        assert (shared["status"], shared["value"]) == (status, value)


def test_an_anonymous_slice_keeps_the_numbers(saved):
    run("ppwprof", "slice", saved, "--anonymous", "--output=shared.ppw")
    first = view("series", "shared.ppw", "--thread=0", "--metric=own=pmc1")["rows"][0]
    assert (first["own"], first["own_set2"]) == (50, 100) and "ratio" not in first
