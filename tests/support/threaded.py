"""Builds and records threaded programs, and looks at what each thread did."""
from collections import Counter
from pathlib import Path

from support.product import run, view

MS = 1000000
PRELUDE = r"""#define _GNU_SOURCE 1
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define FN __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory") /* keeps a last call from being a jump */
#define TIMES(count) for (int turn = 0; turn < (count); turn++)
FN void nap(int ms) { usleep(ms * 1000); STAY(); }
"""


def write_program(source, name="a.c"):
    Path(name).write_text(PRELUDE + source)


def line_of(mark, name="a.c"):
    """`FILE:LINE` of the one line that has `mark`."""
    [number] = [number for number, line in enumerate(Path(name).read_text().splitlines(), 1)
                if mark in line]
    return f"{name}:{number}"


def record(*options, program="./a.out", env=None):
    """Records into run.ppw, checking the file and that the program prints what it does alone."""
    alone = run(program, env=env).stdout
    assert run("ppwrun", "--output=run.ppw", *options, program, env=env).stdout == alone
    assert view("check", "run.ppw")["rows"][0]["intact"]
    return alone


class Profile:
    """Sums over the rows whose name begins with some text."""

    def __init__(self, *query):
        self.rows = view("profile", "run.ppw", *query)["rows"]
        assert all(0 <= row["self_ns"] <= row["total_ns"] for row in self.rows)

    def sum(self, column, name):
        return sum(row[column] or 0 for row in self.rows if row["name"].startswith(name))

    def calls(self, name):
        return self.sum("calls", name)

    def self_ms(self, name):
        return self.sum("self_ns", name) / MS


def expect_trace_like_profile():
    whole, replayed = Profile(), Profile("--from=0")
    for row in whole.rows:
        if row["calls"]:
            assert replayed.calls(row["name"]) == whole.calls(row["name"]), row["name"]
        if row["class"] not in ("compute", "recorder"):
            assert abs(replayed.self_ms(row["name"]) - whole.self_ms(row["name"])) < 1, row["name"]


def waits():
    """Milliseconds by the waiter's call and thread, and the holder's line and thread."""
    found = Counter()
    for row in view("locks", "run.ppw")["rows"]:
        held_from = row["holder_callsite"] and Path(row["holder_callsite"]).name
        found[row["name"], row["thread"], held_from, row["holder_thread"]] += row["wait_ns"] / MS
    return found


def load_balance():
    return view("scaling", "run.ppw")["rows"][0]["load_balance"]
