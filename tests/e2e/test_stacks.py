"""`perf script` text and folded stacks open as runs, and runs go out as folded stacks."""
import random
import re
import textwrap
from collections import Counter
from pathlib import Path

import pytest

from support.building import need
from support.product import info, notices, rows, run, view
from support.samples import samples
from support.scripted import scripted


def saved(text, name="stacks.txt", encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return name


def hits(*arguments, column="samples"):
    return {path: row[column] for path, row in rows("tree", *arguments, key="path").items()
            if row["samples"]}


def folded(*arguments):
    lines = run("ppwprof", "export", "--as=folded", *arguments).stdout.splitlines()
    return dict(line.rsplit(" ", 1) for line in lines)


@pytest.mark.parametrize("path, expected", samples("perf-script") + samples("folded"))
def test_real_file(path, expected):
    total = sum(row["samples"] for row in view(path)["rows"])
    assert total == expected["samples"] if expected else total > 0


@pytest.mark.parametrize("head, program, weight", [
    ("dd 12 cycles:", "dd", "weight"),
    ("pool 2 12 cycles:u: ", "pool 2", "weight"),
    ("pool 2 11/12 [003] 5.000001:          9 cycles:ppp:", "pool 2", "cycles"),
    ("db: wal 12          9 cpu_core/cycles/:", "db: wal", "cpu_core/cycles/"),
    ("ab -1/-1 [000] 5.000000001: 9 sched:sched_switch: prev_comm=ab next_pid=0", "ab",
     "sched:sched_switch"),
    ("solver 5.000001: ", "solver", "weight"),
    ("pool 2 12 ", "pool 2", "weight"),
    ("dd 11/12 [003] ", "dd", "weight"),
])
@pytest.mark.parametrize("indent", ["\t", ""])
def test_first_lines_of_every_shape(head, program, weight, indent):
    path = saved(f"# a remark\n{head}\n{indent}a0 leaf+0x1f (/bin/x)\n{indent}b0 main (/bin/x)")
    assert hits(path, column=weight) == {"main;leaf": 1 if weight == "weight" else 9}
    assert info(path)["program"] == program


def test_frames_of_every_shape():
    frames = {
        "1 ns::operator()(int, (anonymous namespace)::T) const+0x2 (/lib/a b.so (deleted))":
            "ns::operator()(int, (anonymous namespace)::T) const",
        "2 Ptr::operator->() (inlined)": "Ptr::operator->()",
        "3 _Z4betav (/bin/x)": "beta()",
        "4 [unknown] (/lib/libz.so.1)": "[libz.so.1]",
        "5 [unknown] ([unknown])": "[unknown]",
        "6 [unknown] ([kernel.kallsyms])": "[kernel.kallsyms]",
        "7 Lapp/A;::run->Lapp/B;::step+0x3 (/tmp/perf-9.map)": "app/A::run;app/B::step",
        "8 bare(int)": "bare(int)",
    }
    path = saved("".join(f"x 1 cycles:\n\t{frame}\n  x.c:3\n\n" for frame in frames))
    assert hits(path) == dict.fromkeys(frames.values(), 1)
    assert "nor a frame (8)" in notices(path)["import_skipped"]


@pytest.mark.parametrize("data", ["    561f2dc54050 table+0x0 (/bin/x)", "               0",
                                  "ffffffff8187cfb8 [unknown] (//anon)"])
def test_an_address_of_data_is_no_function(data):
    frames = {"ffffffff8187cfb8 load+0x2 ([kernel.kallsyms])": "load",
              "          401000 add(int, face b) const+0x2 (/bin/x)": "add(int, face b) const"}
    path = saved("".join(f"  x 7 1.5:  1 page-faults: {data} {frame}\n" for frame in frames))
    assert hits(path) == dict.fromkeys(frames.values(), 1)


MIXED = """\
               x 7 1.000000: PERF_RECORD_COMM exec: x:7/7
               x 7 1.001000:    1000000 cpu-clock:u:  40 spin+0x1 (/bin/x)
               x 7 1.001500:          3 page-faults:u:  50 touch (/bin/x)
               x 7 1.001900:    1000000 cpu-clock:u:  40 spin+0x2 (/bin/x)
               x 8 1.010000:    1000000 cpu-clock:u:  60 rest (/bin/x)
               x 7 1.010000:    1000000 cpu-clock:u:  60 rest (/bin/x)
"""


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\n\n"), lambda text: textwrap.indent(text, "    "),
    lambda text: text.replace("\n\nx", "\n\n\ufeffx")], ids=["spaced", "indented", "joined"])
def test_perf_text_as_people_save_it(save):
    sample = "x 1 cycles:\n\t1 leaf (/bin/x)\n\t2 main (/bin/x)\n\n"
    path = saved(save("# a remark\n" * 9 + sample * 2))
    assert hits(path) == {"main;leaf": 2}
    assert "import_skipped" not in notices(path) and info(path)["nodes"] == 1


def test_a_title_that_ends_in_a_number_is_pointed_out():
    assert "title_or_stack" in notices(saved("Results of run 3\nmain;a 5\n"))
    assert "title_or_stack" not in notices(saved("my main 3\nmy main;a 5\n"))


def test_a_name_that_starts_like_a_comment_keeps_its_weight():
    path = scripted("a.ppw", "region f 'name=# hash'; 0 enter f; 5 enter g; 7 leave; 9 leave")
    run("ppwprof", "export", "--as=folded", path, "--output=a.folded")
    assert hits("a.folded") == {"\\x23 hash": 7, "\\x23 hash;g": 2}


def test_json_after_a_title_is_named():
    said = run("ppwprof", saved('My trace\n{"traceEvents": []}'), status=1).stderr
    assert "Remove what comes before its first {" in said


def test_a_clock_gives_time_and_a_trace():
    path = saved(MIXED)
    assert {name: (row["samples"], row["self_ns"], row["self_share"], row["calls"])
            for name, row in rows(path).items()} == dict.fromkeys(
        ["spin", "rest"], (2, 2e6, 0.5, None))
    assert hits(path, "--to=0.005") == {"spin": 2}
    assert (info(path)["wall_ns"], info(path)["threads"]) == (10_000_000, 2)
    assert notices(path)["import_skipped"] == (
        "Left out: records that are no samples (1), samples of page-faults:u (1).")
    assert not view("findings", path)["rows"] and "only_samples" in notices("findings", path)
    assert "only samples" in run("ppwprof", "critical-path", path, status=1).stderr
    assert folded(path) == {"spin": "2000000", "rest": "2000000"}


def test_another_event_gives_its_count_and_no_time():
    path = saved(MIXED)
    (row,) = view(path, "--event=page-faults")["rows"]
    assert [row[key] for key in ("name", "samples", "page-faults", "self_ns", "total_ns")] == [
        "touch", 1, 3, None, None]
    assert "cpu-clock:u, page-faults:u" in run("ppwprof", path, "--event=cycles", status=1).stderr


def test_a_stack_too_deep_for_a_trace_keeps_its_profile():
    frames = "".join(f"\t1 f{depth} (/bin/x)\n" for depth in range(300))
    path = saved(f"x 1 1.000000: 5 cpu-clock:\n{frames}")
    assert rows(path)["f299"]["total_ns"] == rows(path)["f0"]["self_ns"] == 5
    assert "timestamps" in notices(path)["import_skipped"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_folded_lines_as_they_occur(encoding):
    path = saved("# made 3\r\nmain;a b 2\r\n\r\njunk\nmain;read_[k] 1\nmain;f<[T; 2]> 4\n"
                 "main;a b\t3 \nmain;worker 2 5", encoding=encoding)
    assert hits(path) == {"main;a b": 5, "main;read": 1, "main;f<[T; 2]>": 4, "main;worker 2": 5}
    assert "no weight (1)" in notices(path)["import_skipped"]
    assert hits(path, "--period=0.001", column="self_ns")["main;read"] == 1_000_000


def test_fractions_two_weights_and_microseconds():
    assert folded(saved("a;b 1.25\na;b 0.5\na 2\n")) == {"a;b": "1.750", "a": "2.000"}
    path = saved("a;b 3 5\na 1 2\n")
    assert hits(path) == {"a;b": 5, "a": 2}
    assert hits(path, column="weight_before") == {"a;b": 3, "a": 1}
    path = saved("# austin: 3.6.0\n# mode: cpu\n\nP9;T0:1;m.py:f:1 20\nP9;T0:2;m.py:f:1 30\n")
    assert (hits(path, column="self_ns"), info(path)["threads"]) == ({"m.py:f:1": 50_000}, 2)


@pytest.mark.parametrize("seed", range(4))
def test_any_stacks_add_up_by_function_with_recursion(seed):
    chance, own, total, lines, script = random.Random(seed), Counter(), Counter(), "", ""
    for time in range(60):
        stack, weight = chance.choices("abcde", k=chance.randint(2, 7)), chance.randint(1, 99)
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
        lines += f"{';'.join(stack)} {weight}\n"
        script += f"x {time % 3} {time}.000000: {weight} weight:\n"
        script += "".join(f"\t1 {name} (/bin/x)\n" for name in reversed(stack)) + "\n"
    for path in saved(lines), saved(script, "script.txt"):
        assert {name: (row["weight"], row["total_weight"]) for name, row in rows(path).items()} == {
            name: (own[name], total[name]) for name in total}


def test_views_go_by_weight_where_there_is_no_time():
    base, new = saved("main;a 10\nmain;b 30\n", "base"), saved("main;a 70\nmain;b 31\n", "new")
    assert [(row["name"], row["self_share"]) for row in view(base)["rows"]] == [
        ("b", 0.75), ("a", 0.25), ("main", 0)]
    assert ">main<" in run("ppwprof", "flame", base, "--format=svg").stdout
    first = view("compare", base, new)["rows"][0]
    assert [first[key] for key in ("name", "change_weight", "change_ns", "verdict")] == [
        "a", 60, None, None]
    run("ppwprof", "compare", base, new, "--fail-above=5", status=4)
    run("ppwprof", "import", base, new, "--output=both.ppw")
    run("ppwprof", "check", "both.ppw")
    assert hits("both.ppw") == {"main;a": 80, "main;b": 61}


@pytest.mark.parametrize("text", [
    "apples 3\npears 4\n", "name;count\na;1\nb;2\n", "int a; int b = 3\nint c; return 0\n",
    "Jan 2 11:00:00 host sshd 123 error: no key\n",
    "worker 12 started:\nadd two (or three) eggs\nstir\n",
], ids=range(5))
def test_other_text_is_not_claimed(text):
    assert "not a PPW file" in run("ppwprof", saved(text), status=1).stderr


def test_a_timed_run_folds_by_nanoseconds():
    scripted("run.ppw", "0 enter main; 10 enter 'a;b'; 30 leave; 35 leave;"
             "thread; 0 enter main; 4 leave", trace=False)
    assert folded("run.ppw") == {"main": "19", "main;a:b": "20"}
    assert folded("run.ppw", "--thread=1") == {"main": "4"}


def test_perf_agrees_with_its_own_report():
    need("perf")
    saved("""volatile long sum;
        void light(void) { for (long i = 0; i < 10000000; i++) sum += i; }
        void heavy(void) { for (long i = 0; i < 30000000; i++) sum += i; }
        int main(void) { light(); heavy(); }""", "t.c")
    run("gcc", "t.c", "-o", "t")
    if run("perf", "record", "-N", "-g", "-e", "cpu-clock:u", "-o", "perf.data", "./t",
           status=None).returncode:
        pytest.skip("perf may not record here")
    found = rows(saved(run("perf", "script", "-i", "perf.data", "--header").stdout))
    report = run("perf", "report", "-i", "perf.data", "--stdio", "--no-children", "-g", "none",
                 "-F", "sample,period,sym").stdout
    figures = re.findall(r"^ +(\d+) +(\d+) +\[\.\] (light|heavy)\b", report, re.MULTILINE)
    assert len(figures) == 2
    for count, period, name in figures:
        assert (found[name]["samples"], found[name]["self_ns"]) == (int(count), int(period))
