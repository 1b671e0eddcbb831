"""Throttling, the selective file, and the samples that fill in for untimed code."""
import os
from pathlib import Path

import pytest

from support.building import COMPILERS, calls, need, ppwcc, record, write
from support.product import IS_X86, info, notices, rows, run, view

PRELUDE = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define FUNCTION __attribute__((noinline))
volatile long sink;
#define SPIN(steps) { long x = sink; for (long n = (steps) / 4; n; n--) x = x * x + 1; sink = x; }
"""
ROUTES = [["gcc"], ["clang"], ["gcc", "--inst-portable"]]
patches_code = pytest.mark.skipif(not IS_X86, reason="only x86-64 is patched")


def build(source, compiler="gcc", *flags):
    need(compiler)
    write({"main.c": PRELUDE + source})
    ppwcc(compiler, "-O2", "main.c", *flags)


def share(found, name, of):
    return found[name]["self_ns"] / found[of]["total_ns"]


COUNTED = """
    FUNCTION void tiny(void) { sink++; }
    FUNCTION void rare(void) { sink--; }
    int main(int argc, char **argv) {
        for (long i = atol(argv[1]); i > 0; i--) tiny();
        for (volatile int i = 0; i < 50; i++) rare();
        return 0;
    }"""


@pytest.mark.parametrize("route", ROUTES)
def test_only_a_function_past_the_count_is_throttled(route):
    build(COUNTED, *route)
    for count, options, timed in [(10000, [], 10000), (500000, [], 10000),
                                  (500000, ["--disable-throttling"], 500000),
                                  (5000, ["--throttling-count=100"], 100),
                                  (50000, ["--throttling-duration=0"], 50000)]:
        run("ppwrun", "--output=run.ppw", *options, "./a.out", count)
        found = rows("profile", "run.ppw")
        assert found["tiny"]["throttled"] == (timed < count)
        # A loaded machine can make one window of calls look slow.
        assert found["tiny"]["calls"] in (timed, min(2 * timed, count))
        assert (found["rare"]["calls"], found["rare"]["throttled"]) == (50, False)


def test_a_brief_function_stays_exact_while_that_is_cheap():
    build("""
        FUNCTION void brief(void) { usleep(15); sink++; }
        int main(void) { for (volatile int i = 0; i < 12000; i++) brief(); return 0; }""")
    record()
    assert calls()["brief"] == 12000


@patches_code
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("tool", [[], ["ppwrun", "--output=run.ppw"]])
def test_hot_hooks_leave_the_code_with_and_without_ppwrun(compiler, tool):
    build("""
        FUNCTION void tiny(void) { sink++; }
        int main(void) {
            for (volatile int i = 0; i < 200000; i++) tiny();
            for (const unsigned char *code = (void *)tiny; *code != 0xc3; code++)
                if (*code == 0xe8 && code[4] == (unsigned char)-(code[3] >> 7)) return 1;
            return 0;
        }""", compiler)
    assert run(*tool, "./a.out", status=None).returncode == 0


@pytest.mark.parametrize("route", ROUTES)
def test_samples_give_throttled_functions_their_time_in_the_right_place(route):
    build("""
        FUNCTION void light(void) { SPIN(800); }
        FUNCTION void heavy(void) { SPIN(2400); }
        FUNCTION void both(void) { light(); heavy(); sink++; }
        FUNCTION void solve(void) { for (int i = 0; i < 500000; i++) both(); }
        int main(void) { solve(); return 0; }""", *route)
    record("./a.out", "--trace")
    found = rows("tree", "run.ppw", key="path")
    light, heavy = (found[f"main;solve;both;{name}"] for name in ("light", "heavy"))
    assert light["throttled"] and light["estimated"] and light["samples"] > 0
    assert 1.8 < heavy["self_ns"] / light["self_ns"] < 5
    flat = rows("profile", "run.ppw")
    assert flat["both"]["total_ns"] == found["main;solve;both"]["total_ns"]
    assert sum(row["self_ns"] for row in flat.values()) == info("run.ppw")["wall_ns"]
    hottest = view("lines", "run.ppw")["rows"][0]
    assert (hottest["name"], Path(hottest["file"]).name, hottest["line"]) == ("heavy", "main.c", 10)
    run("ppwprof", "check", "run.ppw")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_timed_function_stays_under_its_throttled_callers(compiler):
    build("""
        FUNCTION void rare(void) { usleep(20000); sink++; }
        FUNCTION void inner(int is_rare) { if (is_rare) rare(); sink++; }
        FUNCTION void left(int is_rare) { inner(is_rare); sink++; }
        FUNCTION void right(int is_rare) { inner(is_rare); sink--; }
        int main(void) {
            for (volatile int i = 0; i < 100000; i++) { left(0); right(0); }
            for (volatile int i = 0; i < 2; i++) left(1);
            right(1);
            return 0;
        }""", compiler)
    record()
    found = rows("tree", "run.ppw", key="path")
    assert found["main;left;inner;rare"]["calls"] == 2
    assert found["main;right;inner;rare"]["calls"] == 1
    inner = rows("profile", "run.ppw")["inner"]
    assert inner["throttled"] and inner["total_ns"] >= 60_000_000


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_throttled_function_that_turns_slow_shows_its_time(compiler):
    build("""
        FUNCTION void varies(long steps) { SPIN(steps); }
        int main(void) {
            for (volatile int i = 0; i < 50000; i++) varies(1);
            varies(300000000);
            return 0;
        }""", compiler)
    record()
    found = rows("profile", "run.ppw")
    assert found["varies"]["throttled"]
    assert found["varies"]["samples"] > 5 * found["main"]["samples"]
    assert share(found, "varies", "main") > 0.2


@pytest.mark.parametrize("clock", ["perf", "timer"])
def test_an_unmodified_binary_gets_a_profile(clock):
    write({"main.c": PRELUDE + """
        FUNCTION void leaf(long steps) { SPIN(steps); }
        FUNCTION void small(void) { leaf(13000000); sink++; }
        FUNCTION void large(void) { leaf(39000000); sink++; }
        int main(void) { for (volatile int i = 0; i < 15; i++) { small(); large(); } }"""})
    run("gcc", "-O2", "main.c")
    run("ppwrun", "--output=run.ppw", "./a.out", env={"PPW_SAMPLE_CLOCK": clock})
    found = rows("tree", "run.ppw", key="path")
    small, large = found["main;small;leaf"], found["main;large;leaf"]
    assert small["calls"] is None and small["estimated"]
    assert 1.5 < large["samples"] / small["samples"] < 6


def test_a_library_without_hooks_gets_rows_and_holds_its_callbacks():
    write({"lib.c": "volatile long v; void crunch(void (*back)(void)) "
                    "{ for (long i = 0; i < 300000000; i++) v = v * 3 + 1; back(); v++; }"})
    run("gcc", "-O2", "-fPIC", "-shared", "lib.c", "-o", "libplain.so")
    build("""
        void crunch(void (*)(void));
        FUNCTION void done(void) { sink++; }
        int main(void) { crunch(done); return 0; }""",
          "gcc", "-L.", "-lplain", "-Wl,-rpath,$ORIGIN")
    record()
    found = rows("tree", "run.ppw", key="path")
    assert found["main;crunch;done"]["calls"] == 1
    assert found["main;crunch"]["samples"] > 5 * found["main"]["samples"]


def test_time_in_the_kernel_goes_to_the_system_call():
    build("""
        #include <fcntl.h>
        int main(void) {
            static char room[1 << 20];
            int file = open("/dev/urandom", O_RDONLY);
            for (int i = 0; i < 150; i++) sink += read(file, room, sizeof room);
            return 0;
        }""")
    record()
    assert rows("profile", "run.ppw")["read"]["samples"] > 5


def test_every_run_states_the_recorders_cost():
    build(COUNTED)
    said = run("ppwrun", "--output=run.ppw", "--disable-throttling", "./a.out", 3000000).stderr
    facts = info("run.ppw")
    assert "recorder about" in said and "recorder_cost" in notices("profile", "run.ppw")
    assert facts["events"] < facts["recorder_cost_ns"] < facts["wall_ns"] * 1.2


SELECTIONS = {
    "clean": "EXCLUDE_START\nmain.c:ra*\nEXCLUDE_END\nINCLUDE_START\n*:tiny\nINCLUDE_END\n",
    "as typed": "\ufeff# mine\r\n\r\n exclude_start \r\n  *.c : r?re # no\r\nExclude_End\r\n"
                "INCLUDE_START\r\ntiny\r\nINCLUDE_END",
    "all but two": "EXCLUDE_START\n*:*\nEXCLUDE_END\nINCLUDE_START\ntiny\nmain\nINCLUDE_END\n",
}


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("route", ROUTES + [["gcc", "-static"]])
def test_the_selective_file_excludes_and_exempts(selection, route):
    build(COUNTED, *route)
    write({"chosen": SELECTIONS[selection]})
    run("ppwrun", "--output=run.ppw", "--selective-file=chosen", "./a.out", 50000)
    assert {"main": 1, "tiny": 50000}.items() <= calls().items()
    assert "rare" not in rows("profile", "run.ppw")


def test_the_selective_file_knows_cxx_names():
    write({"chosen": "EXCLUDE_START\nns::skipped\nEXCLUDE_END\n", "main.cc": """
        namespace ns { void skipped(int) {} void kept() {} }
        int main() { ns::skipped(1); ns::kept(); }"""})
    ppwcc("gcc", "main.cc", wrapper="ppwc++")
    record("./a.out", "--selective-file=chosen")
    assert calls() == {"main": 1, "ns::kept()": 1}


@pytest.mark.parametrize("text, cause", [
    ("main.c:f\n", "line 1: 'main.c:f' is outside"),
    ("EXCLUDE_START\nf\n", "EXCLUDE_END is missing"),
    ("EXCLUDE_START\nINCLUDE_END\n", "line 2: EXCLUDE_END is missing"),
    ("EXCLUDE_START\nmain.c:\nEXCLUDE_END\n", "line 2: 'main.c:' names no function"),
    ("EXCLUDE_START\n".encode("utf-16"), "not UTF-8"),
])
def test_a_mistake_in_the_selective_file_stops_the_run_before_it_starts(text, cause):
    write({"chosen": text})
    done = run("ppwrun", "--selective-file=chosen", "touch", "ran", status=2)
    assert cause in done.stderr and not Path("ran").exists()


def test_a_throttled_function_that_later_waits_shows_its_time():
    build("""
        FUNCTION void varies(int waits) { if (waits) usleep(200000); sink++; }
        int main(void) { for (volatile int i = 0; i < 50000; i++) varies(0); varies(1); return 0; }
        """)
    record()
    found = rows("profile", "run.ppw")
    assert found["varies"]["throttled"] and found["varies"]["self_ns"] > 190_000_000
    assert {"estimated", "throttled"} <= notices("profile", "run.ppw").keys()


@pytest.mark.parametrize("last", ["pause()", "for (;;) sink++"])
def test_last_calls_names_the_throttled_function_where_a_thread_died(last):
    build(f"""
        FUNCTION void varies(int stops) {{ if (stops) {last}; sink++; }}
        int main(void) {{
            for (volatile int i = 0; i < 50000; i++) varies(0);
            alarm(1);
            varies(1);
            return 0;
        }}""")
    run("ppwrun", "--output=run.ppw", "./a.out", status=-14)
    assert [row["path"] for row in view("last-calls", "run.ppw")["rows"]] == ["main;varies"]


def test_brief_threads_get_their_share_of_samples():
    write({"main.c": PRELUDE + """
        #include <pthread.h>
        FUNCTION void *brief(void *unused) { SPIN(4000000); return unused; }
        FUNCTION void lasting(void) { SPIN(400000000); }
        int main(void) {
            pthread_t thread;
            lasting();
            for (int i = 0; i < 100; i++) {
                pthread_create(&thread, 0, brief, 0);
                pthread_join(thread, 0);
            }
            return 0;
        }"""})
    run("gcc", "-O2", "main.c", "-pthread")
    record()
    if "Hz" not in info("run.ppw")["sampling"]:
        pytest.skip("perf_event is not allowed here")
    found = rows("profile", "run.ppw")
    assert found["brief"]["samples"] > found["lasting"]["samples"] / 2


def test_a_line_is_not_charged_for_the_yielding_of_another_call():
    build("""
        #include <pthread.h>
        #include <sched.h>
        static void *rival(void *unused) { for (;;) __asm__ volatile(""); return unused; }
        FUNCTION void give_way(void) { for (int i = 0; i < 3; i++) sched_yield(); sink++; }
        FUNCTION void work(void) { SPIN(3000000); }
        int main(void) {
            pthread_create(&(pthread_t){ 0 }, NULL, rival, NULL);
            for (int i = 0; i < 60; i++) { give_way(); work(); }
            return 0;
        }""", "gcc", "-pthread")
    run("taskset", "-c", min(os.sched_getaffinity(0)), "ppwrun", "--output=run.ppw", "./a.out")
    work = rows("profile", "run.ppw")["work"]
    lines = [row for row in view("lines", "run.ppw")["rows"] if row["name"] == "work"]
    rounding_ns = 100_000_000  # a sample stands for a whole tick
    assert sum(row["self_ns"] for row in lines) <= 2 * work["total_ns"] + rounding_ns
