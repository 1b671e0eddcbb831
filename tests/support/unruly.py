"""Runs a program plainly and under the recorder, and holds the two against each other."""
from collections import Counter
from pathlib import Path

import pytest

from support.building import CXX, need, ppwcc
from support.product import IS_X86, run, view

ROUTES = ["gcc", "clang", "gcc-portable"]
MODES = [[], ["--disable-throttling"], ["--trace"]]
EVERY_EVENT = ["--trace", "--disable-throttling"]
# Flushes, reviews, patches and samples then all happen amid live values.
RESTLESS = ["--sample-rate=20000", "--trace-buffer=8K"]
SIGNED = "-mbranch-protection=standard"
THROTTLING_COUNT = 10000
MS = 1_000_000
OPERATIONS = {"sem_wait", "sem_post",
              "pthread_create", "pthread_join", "fork", "wait", "waitpid", "pthread_barrier_wait",
              "pthread_mutex_lock", "pthread_mutex_unlock", "pthread_cond_wait",
              "pthread_cond_signal", "pthread_cond_broadcast", "thrd_create", "thrd_join"}
# These say nothing of whether the record is right.
ROUTINE_NOTICES = {"throttled", "estimated", "recorder_cost"}

each_route = pytest.mark.parametrize("route", ROUTES)
x86_only = pytest.mark.skipif(not IS_X86, reason="needs x86-64")
makes_tail_calls = pytest.mark.skipif(not IS_X86, reason="the portable route makes no tail calls")

PRELUDE = r"""
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __clang__
#define FN __attribute__((noinline))
#else
#define FN __attribute__((noipa))
#endif
static __thread volatile long sink;
#define WORK() ((void)(sink = sink + 1))
#define TIMES(n) for (volatile long turn = 0; turn < (n); turn = turn + 1)
#define NOW_US(clock) \
    ({ struct timespec t_; clock_gettime(clock, &t_); t_.tv_sec * 1000000L + t_.tv_nsec / 1000; })
#define BURN_MS(ms) \
    for (long end_ = NOW_US(CLOCK_THREAD_CPUTIME_ID) + (ms) * 1000; \
         NOW_US(CLOCK_THREAD_CPUTIME_ID) < end_;) TIMES(20000) WORK()
#define MUST(holds) ((holds) ? (void)0 : (fprintf(stderr, "not so: %s\n", #holds), _exit(99)))
/* For a number that differs from run to run. */
#define TELL(name, number) \
    ({ FILE *f_ = fopen(name ".told", "w"); fprintf(f_, "%ld", (long)(number)); fclose(f_); })
"""


def told(name):
    return int(Path(f"{name}.told").read_text())


def build(route, source, *flags, name="program", suffix=".c"):
    """Builds plain/NAME with the compiler alone, and hooked/NAME through the wrapper."""
    compiler, _, portable = route.partition("-")
    plain, wrapper = (compiler, "ppwcc") if suffix == ".c" else (CXX[compiler], "ppwc++")
    need(plain)
    Path(name + suffix).write_text(PRELUDE + source)
    words = ["-O2", "-w", "-pthread", name + suffix, *flags, "-o"]
    if portable and not IS_X86:  # where every route is portable, so this one differs otherwise
        words.insert(0, SIGNED)
    for folder in "plain", "hooked":
        Path(folder).mkdir(exist_ok=True)
    run(plain, *words, f"plain/{name}")
    ppwcc(compiler, *["--inst-portable"] * bool(portable), *words, f"hooked/{name}",
          wrapper=wrapper)


class Recording:
    """A file that passes `check`, with its tree cut down to the program's own timed calls."""

    def __init__(self, path="run.ppw", *query):
        assert query or view("check", path)["rows"][0]["intact"]
        document = view("tree", path, *query)
        self.notices = {notice["id"] for notice in document["notices"]} - ROUTINE_NOTICES
        self.rows = document["rows"]
        self.throttled = {row["name"] for row in self.rows if row["throttled"]}
        timed = {row["name"] for row in self.rows if row["calls"] and row["class"] != "recorder"}
        self.tree, self.calls = Counter(), Counter()
        for row in self.rows:
            if row["calls"] and row["name"] in timed - OPERATIONS:
                steps = [name for name in row["path"].split(";") if name in timed]
                self.tree[";".join(steps)] += row["calls"]
                self.calls[row["name"]] += row["calls"]

    def total_ns(self, name):
        return sum(row["total_ns"] for row in self.rows if row["name"] == name)

    def expect_calls(self, expected):
        """Exact counts, but for functions that had enough calls to be throttled, and were."""
        for name, count in expected.items():
            if name in self.throttled:
                assert THROTTLING_COUNT <= self.calls[name] <= count, name
            else:
                assert self.calls[name] == count, name

    def expect(self, tree, notices=()):
        """The whole tree, as calls by path, and all the notices."""
        counts = Counter()
        for path, count in tree.items():
            counts[path.rpartition(";")[2]] += count

        def exact(paths):
            return {path: count for path, count in paths.items()
                    if path.rpartition(";")[2] not in self.throttled}

        assert exact(self.tree) == exact(tree)
        assert set(self.tree) <= set(tree)
        self.expect_calls(counts)
        assert self.notices == set(notices)


def recordings(*arguments, options=(), modes=MODES, status=0, launcher=(), cut_short=None,
               **how):
    """Records the program in each mode, checking that it behaves as the plain build does, and that
    a trace has the profile's counts. `cut_short` names a function whose hooks may never finish."""
    plain = run(*launcher, "plain/program", *arguments, status=status, **how)
    for mode in modes:
        print("ppwrun", *mode, *options)
        done = run("ppwrun", "--output=run.ppw", *mode, *options, *launcher, "hooked/program",
                   *arguments, status=status, **how)
        errors = [line for line in done.stderr.splitlines() if not line.startswith("ppwrun: ")]
        assert (done.stdout, errors) == (plain.stdout, plain.stderr.splitlines())
        recording = Recording()
        assert not (recording.throttled and "--disable-throttling" in mode)
        if "--trace" in mode and not recording.notices & {"trace_budget", "trace_ring"}:
            replayed = Recording("run.ppw", "--from=0").calls
            for name in replayed.keys() | recording.calls.keys():
                assert name == cut_short or replayed[name] == recording.calls[name], name
        yield recording


def check(route, source, tree, *flags, notices=(), suffix=".c", **how):
    """Builds a program and expects the same tree in each mode."""
    build(route, source, *flags, suffix=suffix)
    for recording in recordings(**how):
        recording.expect(tree, notices)
