"""--trace-start and --trace-stop, and snapshots of a program that is running."""
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.otf2 import needs_otf2
from support.product import ROOT, info, notices, rows, run, view

PROGRAM = r"""
#include <ppw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#define CALLED __attribute__((noinline)) void
static volatile long sum;
static volatile int is_over;
static pthread_barrier_t both;
CALLED leaf(void) { sum++; }
CALLED setup(void) { leaf(); sum++; }
CALLED solve(void) { leaf(); leaf(); sum++; }
CALLED finish(void) { leaf(); sum++; }
CALLED unused(void) { sum++; }
CALLED deep(int left) { if (left) deep(left - 1); else { solve(); finish(); } sum++; }
static void *beside(void *none) {
    for (int i = 0; i < 3; i++) {
        pthread_barrier_wait(&both);
        leaf();
        pthread_barrier_wait(&both);
    }
    return none;
}
CALLED let_it_call(void) { pthread_barrier_wait(&both); pthread_barrier_wait(&both); sum++; }
static void *spin(void *none) { while (!is_over) deep(sum & 3); return none; }
static void *brief(void *none) { solve(); return none; }
static void *churn(void *none) {
    for (pthread_t thread; !is_over; usleep(5000))
        pthread_create(&thread, NULL, brief, NULL), pthread_join(thread, NULL);
    return none;
}
int main(int count, char **words) {
    pthread_t threads[2];
    char mode = *words[count - 1];
    setup();
    for (int i = 0; i < (mode == 'l' ? 5 : mode == 'm' ? 20000 : 0); i++) {
        ppw_counter_set("backlog", i == 1 || i == 3 ? 5000 : 10);
        solve();
        finish();
    }
    if (mode == 'd')
        deep(6000), deep(6000);
    if (mode == 't') {
        pthread_barrier_init(&both, NULL, 2);
        pthread_create(threads, NULL, beside, NULL);
        let_it_call(), solve(), let_it_call(), finish(), let_it_call();
        pthread_join(*threads, NULL);
    }
    if (mode == 'f') {
        solve();
        if (!fork())
            leaf(), finish(), leaf(), exit(0);
        wait(NULL);
    }
    if (mode == 'b')
        pthread_create(threads, NULL, spin, NULL), pthread_create(threads + 1, NULL, churn, NULL);
    for (; mode == 'b' || mode == 'w'; solve())
        if (puts("ready"), fflush(stdout), getchar() == EOF)
            break;
    is_over = 1;
    if (mode == 'b')
        pthread_join(threads[0], NULL), pthread_join(threads[1], NULL);
    return 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triggers")
    (folder / "p.c").write_text(PROGRAM)
    run("ppwcc", "-O1", "-pthread", "p.c", "-o", "p", cwd=folder)
    run("ppwcc", "-O1", "-pthread", "--inst-portable", "-static", "p.c", "-o", "static", cwd=folder)
    return folder / "p"


def entered(path="run.ppw", *options):
    return [row["name"] for row in view("dump", path, "--events=enter", *options)["rows"]
            if not row["name"].startswith("pthread_")]


def record(program, mode, *options):
    done = run("ppwrun", "--output=run.ppw", *options, program, mode)
    run("ppwprof", "check", "run.ppw")
    return done


@pytest.mark.parametrize("build", ["p", "static"])
def test_the_trace_runs_from_one_entry_to_another_and_the_profile_is_whole(program, build):
    done = record(program.with_name(build), "loop", "--trace-start=solve", "--trace-stop=finish")
    assert entered() == ["solve", "leaf", "leaf"] * 5
    calls = {name: row["calls"] for name, row in rows("run.ppw").items()}
    assert calls.items() >= {"setup": 1, "solve": 5, "finish": 5, "leaf": 16}.items()
    assert "(not traced)" not in calls and "(not traced)" in done.stderr
    assert "trace_gaps" in notices("timeline", "run.ppw") and info("run.ppw")["complete"]
    window = rows("run.ppw", "--from=0")
    assert window["main"]["total_ns"] + window["(not traced)"]["total_ns"] <= info(
        "run.ppw")["wall_ns"]


@pytest.mark.parametrize("options, expected", [
    (["--trace-stop=solve"], ["main", "setup", "leaf"]),
    (["--trace-start=p.c:fin*@5"], ["finish", "leaf"]),
    (["--trace-start=solve@2", "--trace-stop=solve@3"], "solve leaf leaf finish leaf".split()),
    (["--trace-start=backlog>4k", "--trace-stop=backlog < 11"],
     "solve leaf leaf finish leaf".split() * 2),
    (["--trace-start=time>0", "--trace-stop=time>1000s", "--trace-stop=leaf"], ["main", "setup"]),
    (["--trace-off"], []),
])
def test_conditions(program, options, expected):
    record(program, "loop", *options)
    assert entered() == expected


def test_a_trigger_is_never_throttled_and_gaps_cross_chunks(program):
    record(program, "many", "--trace-start=solve", "--trace-stop=finish", "--trace-buffer=16K")
    assert Counter(entered())["solve"] == 20000
    assert rows("run.ppw")["finish"].items() >= {"calls": 20000, "throttled": False}.items()


def test_a_deep_stack_is_restated_after_a_gap(program):
    record(program, "deep", "--trace-start=solve", "--trace-stop=finish", "--trace-buffer=16K",
           "--disable-throttling")
    events = view("dump", "run.ppw", "--events=enter", "--fields=name,depth,caller")["rows"]
    assert [row for row in events if row["name"] == "solve"] == [
        {"name": "solve", "depth": 6003, "caller": "deep"}] * 2


def test_other_threads_and_forked_children_follow(program):
    record(program, "threads", "--trace-start=solve", "--trace-stop=finish")
    assert entered("run.ppw", "--thread=1") == ["leaf"]
    run("ppwprof", "waits", "run.ppw")
    record(program, "fork", "--trace-start=solve", "--trace-stop=finish")
    assert entered("run.ppw", "--node=1") == ["leaf"]


def test_a_call_into_a_runtime_is_a_trigger_too(program):
    record(program, "threads", "--trace-start=pthread_join")
    assert [row["name"] for row in view("dump", "run.ppw", "--events=enter", "--thread=0")["rows"]
            ] == ["pthread_join"]


def test_triggers_that_do_nothing_say_why(program):
    said = record(program, "loop", "--trace-start=slove", "--trace-start=unused",
                  "--trace-stop=cycles>5").stderr
    assert "names no function of the program: slove" in said
    assert "trigger on unused that starts tracing never fired" in said
    assert "names no counter of the run: cycles" in said
    assert {"trigger_unknown", "trigger_unfired"} <= notices("run.ppw").keys()


@pytest.mark.parametrize("when", ["", "f@0", "f@x", "f@1.5", "memory>", ">5", "time<2", "time>2G"])
def test_a_bad_trigger_stops_the_run_before_it_starts(when):
    assert "--trace-start takes" in run("ppwrun", f"--trace-start={when}", "true", status=2).stderr


@pytest.fixture
def start(program):
    children = []

    def start(mode, *options):
        children.append(subprocess.Popen(["ppwrun", "-o", "run.ppw", *options, program, mode],
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert children[-1].stdout.readline() == b"ready\n"
        return children[-1]

    yield start
    for child in children:
        child.communicate(timeout=60)


def step(child):
    child.stdin.write(b"x")
    child.stdin.flush()
    assert child.stdout.readline() == b"ready\n"


def snapshot():
    run("ppwrun", "--snapshot", "--output=now.ppw")
    return "now.ppw"


def test_a_snapshot_has_the_calls_so_far_though_no_chunk_is_sealed(start):
    child = start("wait", "--trace", "--disable-sampling")
    for calls in 1, 2:
        step(child)
        assert rows(snapshot())["solve"]["calls"] == entered("now.ppw").count("solve") == calls
    assert notices("now.ppw").keys() == {"still_running"}
    child.communicate()
    assert info("run.ppw")["complete"] and rows("run.ppw")["solve"]["calls"] == 2
    assert "no run is recording" in run("ppwrun", "--snapshot", "-o", "x.ppw", status=3).stderr


def test_a_time_starts_the_trace_of_a_running_program(start):
    child = start("wait", "--trace-start=time>30ms")
    while not entered(snapshot()):
        step(child)
    first = view("dump", "now.ppw", "--events=enter")["rows"][0]
    assert first["name"] in ("main", "setup", "solve", "leaf")


@pytest.mark.parametrize("option", ["--trace-buffer=64K", "--trace-ring=0.01"])
def test_snapshots_of_a_busy_program_hold_together(start, option):
    start("busy", "--trace", "--disable-throttling", "--disable-sampling", option)
    before = 0
    for _ in range(4):
        document = view(snapshot(), "--by=thread")
        assert "damaged_spool" not in {notice["id"] for notice in document["notices"]}
        run("ppwprof", "check", "now.ppw")
        assert Path("now.ppw").stat().st_size < 8 << 20
        for row in document["rows"]:
            assert 0 <= row["self_ns"] <= row["total_ns"] + 10, row
            if row["min_ns"] is not None and row["calls"] and row["name"] != "deep":
                assert row["min_ns"] - 2 <= row["total_ns"] / row["calls"] <= row["max_ns"] + 2, row
        calls = sum(row["calls"] or 0 for row in document["rows"])
        assert calls >= before
        before = calls


@pytest.mark.parametrize("words", [
    ["slice"], ["slice", "--anonymous"], ["slice", "--from=0.1"],
    pytest.param(["export", "--as=otf2"], marks=needs_otf2), ["export", "--as=chrome"]], ids=str)
def test_no_copy_of_a_trace_with_gaps_pairs_its_messages(words):
    """Each is received a step after it was sent, so counting would pair all of them wrongly."""
    run("ppwprof", words[0], ROOT / "tests/fixtures/version-1/gaps.ppw", *words[1:],
        "--output=copy")
    shown = view("waits", "copy")
    assert {row["pattern"] for row in shown["rows"]} <= {"wait_at_barrier"}
    assert not [row for row in view("constraints", "copy")["rows"]
                if "message" in (row["after"] or "")]
    said = {notice["id"] for notice in shown["notices"]}
    assert "sync_left_out" in said and not said & {"paused", "skewed_messages"}
