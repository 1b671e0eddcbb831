"""Chrome trace JSON opens as a run, whichever tool wrote it."""
import gzip
import json
import random
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from support.building import need
from support.product import info, notices, rows, run, view
from support.samples import samples

ROOT_NAME = "(outside functions)"


def event(phase, name, time, **more):
    return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1, **more}


def span(name, time, duration, **more):
    return event("X", name, time, dur=duration, **more)


def trace(events, name="t.json", **top):
    Path(name).write_text(json.dumps({**top, "traceEvents": events}))
    return name


def tree(path):
    """Each path's calls and total microseconds."""
    return {key: (row["calls"], row["total_ns"] / 1000)
            for key, row in rows("tree", path, key="path").items() if key != ROOT_NAME}


@pytest.mark.parametrize("path, expected", samples("chrome"))
def test_real_file(path, expected):
    found = rows("profile", path)
    assert {name: found[name]["calls"] for name in expected.get("calls", {})} == expected.get(
        "calls", {})


def test_times_keep_every_digit_in_any_spelling():
    Path("t.json").write_text("""[
        {"ph":"X","name":"epoch","pid":1,"tid":5000000000,"ts":1700000000000000.001,"dur":1e1},
        {"ph":"X","name":"quoted","pid":"1","tid":"5000000000","ts":"1700000000000000.002",
         "dur":"0.0026"},
        {"ph":"B","name":"pair","pid":1,"tid":5000000000,"ts":1.700000000000000007e15},
        {"ph":"E","pid":1,"tid":5000000000,"ts":1700000000000000008E-3},
        {"ph":"M","name":"thread_name","pid":1,"tid":5000000000,"ts":0,"args":{"name":"w"}},
        {"ph":"i","name":"stray","pid":1,"tid":5000000000,"ts":0},
        {"ph":"X","name":"no time","pid":1,"ts":"soon","dur":1}, {}]""")
    assert tree("t.json") == {
        "epoch": (1, 10), "epoch;quoted": (1, 0.003), "epoch;pair": (1, 0.001)}
    assert info("t.json")["wall_ns"] == 10_000
    assert notices("t.json")["import_skipped"] == (
        "Left out: events at time 0, far from all others (1), "
        "events without a phase or a sound time (1).")


def random_calls(chance, start, end, path=()):
    """Calls that nest strictly, parents first, as (path, start, end)."""
    cuts = sorted(chance.sample(range(start + 1, end), min(2 * chance.randint(1, 3),
                                                           max(end - start - 1, 0) // 2 * 2)))
    for low, high in zip(cuts[::2], cuts[1::2]):
        own = (*path, f"f{len(path)}{chance.choice('ab')}")
        yield own, low, high
        if len(path) < 4:
            yield from random_calls(chance, low, high, own)


@pytest.mark.parametrize("seed", range(6))
def test_any_order_and_any_mix_of_forms_give_one_tree(seed):
    chance, events, calls, totals = random.Random(seed), [], Counter(), Counter()
    for tid in -1, "worker", 7:
        for path, start, end in random_calls(chance, -5000, 5000):
            calls[";".join(path)] += 1
            totals[";".join(path)] += end - start
            events += ([span(path[-1], start, end - start, tid=tid)] if chance.random() < seed / 5
                       else [event("B", path[-1], start, tid=tid), event("E", "", end, tid=tid)])
    chance.shuffle(events)
    assert tree(trace(events)) == {path: (calls[path], totals[path]) for path in calls}


def test_more_events_than_memory_holds_are_sorted_on_disk():
    count = 150_000  # with a begin and an end each, in an order that no run of the sort has alone
    with open("t.json", "w") as file:
        file.write('[{"ph":"X","name":"main","ts":0,"dur":%d}' % (4 * count))
        for phase, offset in ("E", 3), ("B", 1):
            file.writelines(',{"ph":"%s","name":"f","ts":%d}'
                            % (phase, i * 7919 % count * 4 + offset) for i in range(count))
    assert tree("t.json") == {"main": (1, 4 * count), "main;f": (count, 2 * count)}
    failed = run("ppwprof", "import", "t.json", "--output=t.ppw", env={"TMPDIR": "none"}, status=1)
    assert "none" in failed.stderr and not Path("t.ppw").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_equal_spans_nest_as_the_tool_writes_the_others(order):
    events = [span("outer", 0, 10), span("a", 2, 5), span("b", 2, 5)][::order]
    assert list(tree(trace(events))) == ["outer", "outer;a", "outer;a;b"]


def test_overlapping_calls_keep_their_lengths_and_their_callees():
    path = trace([span("main", 0, 100), span("a", 10, 10), span("b", 15, 15), span("c", 22, 3),
                  span("rounded", 90, 10.001)])
    assert tree(path) == {"main": (1, 100), "main;a": (1, 10), "b": (1, 15), "b;c": (1, 3),
                          "main;rounded": (1, 10)}
    assert notices(path)["overlapping_calls"].endswith("(2).")
    assert info(path)["nodes"] == 1


@pytest.mark.parametrize("edges, expected, notice", [
    ("B a 0, B b 1, E x 2, E y 3", {"a": 3, "a;b": 1}, None),
    ("E z 0, B a 1, E z 2, E a 5", {"a": 4}, "import_skipped"),
    ("B a 0, B b 1, E a 5, B c 6, E c 7", {"a": 5, "a;b": 4, "c": 1}, "unfinished_calls"),
    ("B a 0, B b 1, E linux:schedule 2, i m 9", {"a": 9, "a;b": 8}, "unfinished_calls"),
    ("B a 0, E z 2, B z 2, E a 4", {"a": 4, "a;z": 0}, None),
    ("B a 0, X b 1, E a 4, i m 9", {"a": 4, "a;b": 3}, "unfinished_calls"),
])
def test_unbalanced_ends(edges, expected, notice):
    path = trace([event(*edge.split()) for edge in edges.split(", ")])
    assert {key: total for key, (_, total) in tree(path).items()} == expected
    assert notice in notices(path) if notice else not notices(path)


def test_async_calls_nest_only_within_their_id():
    def edge(phase, name, time, **more):
        return event(phase, name, time, cat="net", **more)

    path = trace([span("main", 0, 50), edge("e", "get", 40, id="0x1", tid=2),
                  edge("b", "get", 0, id="0x1"), edge("b", "read", 5, id="0x1"),
                  edge("b", "other", 10, id2={"local": 1}),
                  edge("e", "other", 12, id2={"local": 1}),
                  edge("e", "other", 11, id2={"local": 1}, pid=2), edge("e", "read", 20, id="0x1"),
                  edge("S", "old", 30, id=9), edge("T", "old", 31, id=9),
                  edge("F", "old", 33, id=9)])
    assert tree(path) == {"main": (1, 50), "get": (1, 40), "get;read": (1, 15), "other": (1, 2),
                          "old": (1, 3)}
    assert "ends without a begin (1)" in notices(path)["import_skipped"]


def test_marks_counters_and_what_is_left_out():
    path = trace([span("main", 0, 100), event("I", "seen", 5, args={"message": "hello", "n": 1}),
                  event("C", "queue", 10, args={"value": 3}),
                  event("C", "queue", 20, args={"value": -1}),
                  event("C", "queue", 30, args={"value": "8"}),
                  event("C", "cpu", 10, id=2, args={"user": "1.25", "system": 2}),
                  event("s", "f", 1, id=1), event("f", "f", 2, id=1), event("N", "thing", 3, id=1)],
                 systemTraceEvents="# tracer: nop")
    assert {name: row["value"] for name, row in rows("counters", path).items()} == {
        "queue": 8, "cpu[2].user": 1250, "cpu[2].system": 2}
    assert [row["queue"] for row in view("series", path)["rows"] if row["queue"]] == [3, 8]
    assert [(row["name"], row["text"]) for row in view("timeline", path)["rows"]
            if row["kind"] == "mark"] == [("seen", "hello")]
    assert re.findall(r"(\w+) \((\d)\)", notices(path)["import_skipped"]) == [
        ("counters", "1"), ("formats", "1"), ("events", "2"), ("events", "1"), ("args", "1")]


def test_samples_of_both_forms_leave_calls_their_times():
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)"}},
             {"id": 2, "parent": 1, "callFrame": {"functionName": "draw"}},
             {"id": 3, "parent": 2, "callFrame": {"functionName": ""}}]
    chunk = {"cpuProfile": {"nodes": nodes, "samples": [2, 3, 3]}, "timeDeltas": [5, 10, 20]}
    path = trace([span("task", 0, 100),
                  event("P", "Profile", 0, id=1, args={"data": {"startTime": 0}}),
                  event("P", "ProfileChunk", 90, id=1, tid=9, args={"data": chunk})],
                 samples=[{"pid": 1, "tid": 2, "ts": time, "sf": 2} for time in ("10", "14")],
                 stackFrames={"1": {"name": "run"}, "2": {"name": "hot", "parent": 1}})
    assert {key: (row["samples"], row["self_ns"])
            for key, row in rows("tree", path, key="path").items()} == {
        "task": (0, 100_000), "draw": (1, 0), "draw;(anonymous)": (2, 30_000), "run": (0, 0),
        "run;hot": (2, 4000)}


def test_a_file_a_rank_merges_on_one_clock():
    for rank, base in (10, 5_000), (2, 0):
        events = [span("step", 1.5, 10 + rank, pid=77, tid=77), span("kernel", 2, 3, pid=0, tid=7),
                  span("PyTorch Profiler (0)", 0, 30, pid="Spans", tid="PyTorch Profiler"),
                  span("backward", 3, 1, pid=77, tid=78),
                  event("M", "process_labels", 0, pid=0, args={"labels": "GPU 0"})]
        trace(events, f"{rank}.json", distributedInfo={"rank": rank},
              baseTimeNanoseconds=1_700_000_000_000_000_001 + base)
    run("ppwprof", "import", "10.json", "2.json", "--output=t.ppw")
    run("ppwprof", "check", "t.ppw")
    assert (info("t.ppw")["nodes"], info("t.ppw")["wall_ns"]) == (2, 35_000)
    assert {(row["node"], row["thread"], row["total_ns"])
            for row in view("t.ppw", "--by=thread")["rows"] if row["name"] == "step"} == {
        (2, 0, 12_000), (10, 0, 20_000)}
    assert rows("t.ppw", "--node=2", "--thread=2").keys() == {"kernel"}
    assert ">10: GPU 0" in run("ppwprof", "timeline", "t.ppw", "--format=svg").stdout


def test_files_without_ranks_are_numbered_by_their_names():
    names = [trace([span("step", 0, number)], f"r{number}.json") for number in (10, 2)]
    run("ppwprof", "import", *names, "--output=t.ppw")
    assert {row["node"]: row["total_ns"] for row in view("t.ppw", "--by=thread")["rows"]} == {
        0: 2000, 1: 10_000}


ONE = '{"ph":"X","name":"a","ts":1,"dur":2}'


@pytest.mark.parametrize("content, is_whole", [
    (f"[{ONE}".encode(), True),
    (f"[{ONE},\r\n".encode("utf-16"), True),
    (f'\ufeff{{"traceEvents":[{ONE},\n],"otherData":{{}}}}'.encode(), True),
    (f'{{"notes":"{"x" * 300_000}","traceEvents":[{ONE}]}}'.encode(), True),
    (f'[{ONE[:-1]},"args":{{"a":NaN,"b":[-Infinity,{{"c":Infinity}}]}}}}]'.encode(), True),
    (f'[{ONE},{{"ph":"X","name":"b","ts":1,"dur":1'.encode(), False),
    (f'{{"traceEvents":[{ONE},'.encode(), False),
    (gzip.compress(f'{{"traceEvents":[{ONE},'.encode())[:-8], False),
], ids=["unclosed", "wide", "comma", "late", "nan", "cut", "cut object", "cut gzip"])
def test_containers(content, is_whole):
    Path("t").write_bytes(content)
    assert tree("t") == {"a": (1, 2)}
    assert info("t")["complete"] == is_whole and ("trace_cut" in notices("t")) != is_whole


@pytest.mark.parametrize("text, cause", [
    (f"[{ONE}, nonsense]", "near byte 4"),
    (f'[{ONE},{{"args":{"[" * 2000}', "1000 levels"),
    (f'[{ONE},{{"ph":"i","ts":1e14}}]', "104 days"),
    ('{"name":"package","samples":[{"ph":"X","ts":1}]}', "not a PPW file"),
    ('[{"name":"soil","ph":7}]', "not a PPW file"),
    ("[]", "not a PPW file"),
], ids=range(6))
def test_refusals_name_the_cause(text, cause):
    Path("t.json").write_text(text)
    assert cause in run("ppwprof", "t.json", status=1).stderr


def test_a_trace_without_events_opens():
    assert info(trace([event("M", "process_name", 0, args={"name": "idle"})]))["events"] == 0


def test_clang_agrees_with_its_own_totals():
    need("clang++")
    Path("t.cc").write_text("#include <utility>\n"
                            "template<int N> int f() { return f<N - 1>() + N; }\n"
                            "template<> int f<0>() { return 0; }\nint main() { return f<9>(); }\n")
    run("clang++", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "t.cc")
    totals = {each["name"].removeprefix("Total "): each
              for each in json.loads(Path("t.json").read_text())["traceEvents"]
              if each["name"].startswith("Total ")}
    found = rows("profile", "t.json")
    for name in "ExecuteCompiler", "Frontend", "Backend", "InstantiateFunction", "ParseClass":
        # clang adds up nanoseconds, and cuts each call's ends to microseconds.
        assert abs(found[name]["total_ns"] - 1000 * totals[name]["dur"]) <= 1000 * (
            found[name]["calls"] + 1)
    assert found["Frontend"]["calls"] == totals["Frontend"]["args"]["count"]
    assert f"Total rows ({len(totals)})" in notices("t.json")["import_skipped"]
    assert rows("t.json", "--by=callsite", key="callsite")["utility"]["name"] == "Source"


def test_uftrace_agrees_with_its_own_report():
    need("uftrace")
    Path("t.c").write_text("""#include <pthread.h>
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        void *work(void *none) { fib(9); return none; }
        int main(void) { pthread_t t; pthread_create(&t, 0, work, 0);
                         work(0); pthread_join(t, 0); }""")
    run("gcc", "-pg", "-pthread", "t.c", "-o", "solver")
    run("uftrace", "record", "--no-event", "./solver")
    Path("t.json").write_text(run("uftrace", "dump", "--chrome").stdout)
    found, units = rows("t.json"), {"us": 1000, "ms": 10**6, "s": 10**9}
    report = re.findall(r"^ *(\S+) +(\w+) +(\S+) +(\w+) +(\d+) +(\w+)$",
                        run("uftrace", "report").stdout, re.MULTILINE)
    assert {"main", "work", "fib"} <= {row[-1] for row in report}
    for total, total_unit, own, own_unit, calls, name in report:
        assert found[name]["calls"] == int(calls)
        for column, figure, unit in ("total_ns", total, total_unit), ("self_ns", own, own_unit):
            assert abs(found[name][column] - Decimal(figure) * units[unit]) < units[unit] // 1000
    assert (info("t.json")["program"], info("t.json")["threads"]) == ("solver", 2)
