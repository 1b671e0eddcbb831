"""ppwprof monitor on this machine: with the real agent, and with a script for exact answers."""
import json
import os
import termios
from pathlib import Path

import pytest

from support.agent_client import entry
from support.launching import eventually, state_of
from support.monitoring import tidy  # noqa: F401
from support.monitoring import (QUICK, WAITS, Monitor, Terminal, arguments_arrive, background,
                                document, monitor, recordings, release)
from support.product import info, rows, run, view
from support.scripted_agent import (CPU, DROP, END, HOST, PROCESS, RUN, begin, counter, data,
                                    reading, write)

MAIN = entry("STREAM", id=0, pid=70, number=70, name="main")


def columns(table, *names):
    return [tuple(row[name] for name in names) for row in table["rows"]]


def times(found):
    return {int(row["time_ns"]) for row in found}


def test_rows_add_up_to_the_saved_run_which_joins_a_workspace():
    shown = document("-T", "0.01", "-c", "task-clock,page-faults",
                     "-m", "square=pmc1**2-pmc1^2+pmc1",
                     "--workspace=w.pbw", "--revision=first", "sh", "-c", "ls / /usr; exit 3")
    totals = rows("counters", "sh.ppw")
    for name in ("task-clock", "page-faults"):
        assert sum(row[name] for row in shown["rows"]) == totals[name]["value"] > 0
    assert all(row["square"] == row["page-faults"] for row in shown["rows"])
    assert list(shown["rows"][0]) == list(view("series", "sh.ppw")["rows"][0])

    done = monitor("--workspace=w.pbw", "sh", "-c", "echo out; echo err >&2; exit 3")
    assert "out\n" in done.stdout and "err\n" in done.stderr and "status 3" in done.stderr
    assert [(row["revision"], Path(row["path"]).name)
            for row in view("workspace", "w.pbw", "list")["rows"]] == [("first", "sh.ppw"),
                                                                       ("first", "sh.2.ppw")]
    assert recordings() == {}


def test_arguments_binding_and_folder_reach_the_program():
    assert arguments_arrive()
    cpu = max(os.sched_getaffinity(0))
    said = monitor("-q", f"--cpus={cpu}", "--directory=/proc", "grep", "Cpus_allowed_list",
                   "self/status").stdout
    assert said.split()[1] == str(cpu)


def test_experiments_formulas_and_logs():
    """The agent counts what experiments share all the time, which must not shift their pmcN."""
    agent = write([data(
        begin(), MAIN, entry("STREAM", id=1, kind=PROCESS, pid=70),
        entry("STREAM", id=2, kind=HOST),
        counter(0, "energy", backend="powercap", scope=2), counter(1, "shared"),
        counter(2, "first", set=1), counter(3, "second", set=2),
        reading(0, 0, 100, (1, 10, 10), (2, 30, 30, 100, 100), set=1),
        reading(2, 0, 100, (0, 5, 5)),
        reading(0, 100, 200, (1, 30, 20), (3, 10, 10, 200, 100), set=2),
        reading(2, 100, 200, (0, 9, 4))), END])
    shown = document(agent, "--virtual=energy", "-c", "shared,first", "-m", "ratio=pmc1/pmc0",
                     "-m", "cost=(pmc0+pmc1)/virt0", "-c", "second,shared", "-m", "ratio=pmc1/pmc0",
                     "--log-counters", "--log-metrics", "x")
    assert columns(shown, "time_ns", "first", "second", "ratio", "cost", "ratio_set2") == [
        (100, 30, None, 3, 8, None), (200, None, 10, None, None, 2)]
    assert Path("scripted.ppw").read_bytes() == RUN.read_bytes()

    counters, metrics = sorted(Path().glob("scripted_local_*.log"))
    mappings = "pmc0=shared(0),second(1)\npmc1=first(0),shared(1)\nvirt0=energy\n"
    assert mappings in counters.read_text()
    assert [line.split()[1:] for line in counters.read_text().splitlines()[-2:]] == [
        "70 0 0 tick 10 30 0 5".split(), "70 0 1 tick 10 20 0 4".split()]
    assert [line.split()[2:5] for line in metrics.read_text().splitlines()[-2:]] == [
        ["3.000", "8.000", "-"], ["-", "-", "2.000"]]


def test_options_reach_the_agent():
    monitor(write([data(begin()), END]), "-c", "a,b", "--every=500", "--counter-domain=all", "-T",
            "2", "--probe=CPU load", "--trigger=start:solve", "--trace", "--recorder-option=--heap",
            "--storage=ring", "--buffer=8K", "--cpu-budget=1.5%", "--memory-budget=1M", "-N", "3",
            "x", "--y")
    assert json.loads(Path("frames.plan").read_text()) == {
        "type": "START", "target": 0, "command": ["x", "--y"], "pid": 0, "folder": "",
        "environment": [], "cpus": "", "interval_ns": 2 * 10**9,
        "probes": ["counters events=a,b domain=all every=a:500", "CPU load"],
        "triggers": ["start:solve"], "storage": 1, "buffer_bytes": 8192, "budget_cpu_ppm": 15000,
        "budget_memory_bytes": 1 << 20, "duration_ns": 3 * 10**9,
        "recorder_options": ["--heap", "--trace"], "metrics": [],
        "counter_numbers": ["set0.pmc0=a", "set0.pmc1=b"]}


def test_readings_that_only_the_client_has_outlast_a_lost_connection():
    agent = write([data(begin(), MAIN, counter(0, "events"), reading(0, 0, 100, (0, 6, 6))), DROP])
    said = monitor(agent, "--storage=connection", "--retries=0", "x", status=1).stderr
    run("sh", "-c", said.partition("run of them: ")[2].splitlines()[0])
    assert columns(view("series", "F.ppw"), "time_ns", "events") == [(100, 6)]


def test_estimates_new_columns_and_hostile_names():
    frames = [data(begin(target=2), entry("STREAM", id=0, kind=CPU, number=3),
                   counter(0, "=a\x1b[2J"), counter(1, "gone", problem="no such event"),
                   reading(0, 0, 100, (0, 7, 7, 100, 25))),
              data(counter(2, "late", is_level=True), reading(0, 100, 200, (2, 9))), END]
    shown = document(write(frames), "-S")
    assert [(row["location"], row["=a\x1b[2J"], row.get("late")) for row in shown["rows"]] == [
        ("CPU 3", 28, None), ("CPU 3", None, 9)]
    assert [notice["id"] for notice in shown["notices"]][:1] == ["counter_unavailable"]
    text, table = (monitor(write(frames), "-S", f"--format={form}") for form in ("text", "csv"))
    assert "~28" in text.stdout and "no such event" in text.stderr
    assert "\x1b" not in text.stdout + table.stdout and ",'=a" in table.stdout
    assert [part.count("\n", 0, -1) for part in table.stdout.split("\n\n")] == [1, 1]


def test_a_ring_that_moved_on_is_counted_once():
    head = [begin(), MAIN, counter(0, "events"),
            entry("OUTPUT", time_ns=5, descriptor=2, data="once\n")]
    agent = write([data(*head, reading(0, 0, 100, (0, 1, 1)), reading(0, 100, 200, (0, 3, 2))),
                   DROP,
                   data(*head, reading(0, 0, 900, (0, 50, 50), is_folded=True),
                        reading(0, 900, 1000, (0, 54, 4)), restarts=True), END])
    done = monitor(agent, "--format=json", "x")
    assert columns(json.loads(done.stdout), "time_ns", "interval_ns", "events") == [
        (100, 100, 1), (200, 100, 2), (900, 700, 47), (1000, 100, 4)]
    assert done.stderr.count("once\n") == 1 and "connected again" in done.stderr


@pytest.mark.parametrize("entries", [
    [MAIN], [begin(), reading(0, 0, 1)], [begin(), MAIN, reading(0, 0, 1, (4, 1, 1))],
    [begin(), counter(4000, "far")], [begin(), MAIN, counter(0, "a"), reading(0, 9, 1, (0, 1, 1))],
    [begin(), MAIN[:-1]]])
def test_an_unsound_journal_is_refused(entries):
    assert "journal is unsound" in monitor(write([data(*entries)]), "x", status=1).stderr


def test_an_agent_that_is_none():
    for script, cause in (("echo ppw-agent protocol 99; cat", "version 99"), ("yes", "prints much"),
                          ("echo broken >&2", "answered: broken")):
        Path("agent").write_text(f"#!/bin/sh\n{script}\n")
        os.chmod("agent", 0o755)
        assert cause in monitor("--agent=./agent", "--list", status=1).stderr
    assert "cannot be run" in monitor("--agent=./absent", "--list", status=1).stderr


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "needs a command"),
    (["--pid=1", "true"], 2, "one of a command"),
    (["-c", "cs", "-m", "x=pmc0/pmc1", "true"], 2, "the metric x: column 6"),
    (["--interval=0", "true"], 2, "0.001"),
    (["--every=5", "true"], 2, "needs a counter"),
    (["--log-metrics", "true"], 2, "needs a metric"),
    (["--list", "--stop=1"], 2, "another such task"),
    (["-o", "rows.csv", "true"], 2, "names the run"),
    (["--probe=nonsense", "true"], 1, "nonsense"),
    (["./absent"], 1, "absent"),
    (["--join=9"], 1, "9"),
    (["-o", "no/folder.ppw", "touch", "ran"], 1, "no/folder.ppw cannot be written"),
    (["--log-counters", "--log-folder=no", "touch", "ran"], 1, "no cannot be written")])
def test_mistakes_are_named_and_leave_nothing(arguments, status, cause):
    assert cause in monitor(*arguments, status=status).stderr
    assert os.listdir() == []


def test_a_batch_as_people_save_it():
    Path("list.txt").write_bytes("\ufeff# runs\r\n\r\n  echo 'a  b' # why\r\n./absent\r\necho \"é\""
                                 .encode("utf-16-le"))
    done = monitor("--batch=list.txt", "--format=json", "-o", "b.ppw", status=1)
    assert "a  b\n" in done.stderr and "é\n" in done.stderr
    assert {row["batch_run"] for row in json.loads(done.stdout)["rows"]} == {1, 3}
    assert sorted(map(str, Path().glob("*.ppw"))) == ["b-1.ppw", "b-3.ppw"]

    Path("list.txt").write_text("touch ran\n\nsort a > b\n")
    assert "line 3: no shell runs the command" in monitor("--batch=list.txt", status=1).stderr
    assert not os.path.exists("ran")


def test_settings_and_probes_from_files():
    Path("probes").write_text("memory\n")
    monitor("--save-settings=saved", "-c", "page-faults", "-m", "twice=2*pmc0", "--probes=probes",
            "echo", "a\nb")
    Path("edited").write_text("\ufeff" + Path("saved").read_text().replace("metric =", "Metric=")
                              .replace("\n", " \r\n\r\n"))
    done = monitor("--settings=edited", "--format=json", "-m", "more=twice+1")
    counted = [row for row in json.loads(done.stdout)["rows"] if row["page-faults"]]
    assert "a\nb\n" in done.stderr and "memory" in counted[0]
    assert counted[0]["more"] == 2 * counted[0]["page-faults"] + 1

    Path("edited").write_text("interval = 1\ncolour = red\n")
    assert "line 2: there is no setting 'colour'" in monitor("--settings=edited", status=1).stderr
    assert "something other than settings" in monitor("--save-settings=probes", status=1).stderr


def test_ctrl_c_resumes_an_attached_program_and_saves():
    program = background("sleep", "100")
    watching = Monitor(*QUICK, f"--pid={program.pid}", "--format=csv", "-o", "a.ppw").await_rows()
    monitor("--pause=1")
    watching.until("paused")
    eventually(lambda: state_of(program.pid) == "T")
    watching.interrupt().finish()
    eventually(lambda: state_of(program.pid) == "S")
    assert times(view("series", "a.ppw")["rows"]) == times(watching.rows())


def test_ctrl_c_ends_a_batch_but_only_leaves_what_it_joined():
    Path("list").write_text("sh -c 'echo ready; read line < gate'\ntouch ran\n")
    watching = Monitor(*QUICK, "--batch=list").until("ready\n")
    Monitor("--join=1").until("ready\n").interrupt().finish()
    assert recordings()[1]["state"] == "running"
    assert "status 143" in watching.interrupt().finish().said()
    assert info("sh.ppw")["wall_ns"] > 0 and not os.path.exists("ran")


def test_a_recording_is_steered_by_further_commands():
    os.mkfifo("gate")
    assert monitor("--detach", "--interval=1000", *WAITS).stdout == "1\n"
    pid = recordings()[1]["pid"]
    monitor("--pause=1")
    assert recordings()[1]["state"] == "paused"
    eventually(lambda: state_of(pid) == "T")
    monitor("--resume=1")
    monitor("--retune=1", "--interval=0.02", "--probe=network")
    watching = Monitor("--join=1", "--format=csv").until("net-received").until("now 20")
    monitor("--stop=1")
    watching.finish()
    assert "net-received" in rows("counters", "sh.ppw")


def test_a_retuned_period_holds_for_the_rest_of_a_batch():
    Path("list").write_text("sh -c 'echo ready; read line < gate'\ntrue\n")
    watching = Monitor("--interval=1000", "--batch=list", "-o", "b.ppw").until("ready\n")
    monitor("--retune=1", "--interval=7")
    release()
    watching.finish()
    assert int(info("b-2.ppw")["reading_interval_ns"]) == 7 * 10**9


def test_the_keyboard():
    os.mkfifo("gate")
    terminal = Terminal("--interval=100", *WAITS).until("ready\r", then=" ").until("paused")
    pid = recordings()[1]["pid"]
    eventually(lambda: state_of(pid) == "T")
    terminal.until("", then="+").until("period is now 50", then="d").finish()
    assert "--join=1" in terminal.screen and recordings()[1]["state"] == "running"
    assert termios.tcgetattr(terminal.device)[3] & termios.ECHO
    Terminal("--join=1").until("ready\r", then="q").until("saved sh.ppw").finish()


def test_a_closed_pipe_ends_and_saves_the_run():
    run("sh", "-c", f"ppwprof monitor {' '.join(QUICK)} sleep 100 | head -2")
    assert view("series", "sleep.ppw")["rows"]


def test_readings_that_only_came_down_the_connection_are_all_saved():
    watching = Monitor(*QUICK, "--interval=0.002", "--storage=connection", "--buffer=4K",
                       "--format=csv", *WAITS).await_rows(300)
    release()
    watching.finish()
    assert times(view("series", "sh.ppw")["rows"]) == times(watching.rows())
    assert list(Path().glob("*ppw-*")) == []


def test_the_profile_while_the_program_runs():
    Path("a.c").write_text("""#include <stdio.h>
        __attribute__((noinline)) void wait_at_gate(void) { fgetc(fopen("gate", "r")); }
        __attribute__((noinline)) void afterwards(void) { puts(""); }
        int main(void) { wait_at_gate(); afterwards(); }""")
    run("ppwcc", "-O1", "a.c", "-o", "a")
    watching = Monitor("--profile=0.05", "./a").until("wait_at_gate")
    assert "afterwards" not in watching.said()
    release()
    assert "afterwards" in watching.finish().said()
    assert rows("a.ppw")["wait_at_gate"]["calls"] == 1


def test_what_the_machine_has():
    facts = dict(columns(document("--describe"), "key", "value"))
    assert facts["architecture"] == os.uname().machine
    assert ("memory", True) in columns(document("--list-counters"), "name", "virtual")
    assert ("load",) in columns(document("--list-probes"), "name")
    program = background("sleep", "100.5")
    assert (program.pid, "sleep 100.5") in columns(document("--list-processes"), "pid", "command")
