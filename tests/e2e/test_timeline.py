"""The timeline and steps views, as tables and as pictures."""
import sqlite3
from xml.etree import ElementTree

import pytest

from support.building import need, ppwcc, write
from support.product import BUILD, notices, run, view
from support.sanitizers import SANITIZER
from support.scripted import scripted
from support.stepping import stepping

SVG = "{http://www.w3.org/2000/svg}"


def listed(*arguments, columns=("kind", "name", "depth", "start_ns", "end_ns")):
    rows = view("timeline", *arguments)["rows"]
    return [tuple(row[column] for column in columns) for row in rows]


def picture(*arguments):
    """The texts and the tooltips of a picture."""
    root = ElementTree.fromstring(run("ppwprof", *arguments, "--format=svg").stdout)
    return ([node.text for node in root.iter(SVG + "text")],
            [node.text for node in root.iter(SVG + "title")])


def test_a_short_trace_is_listed_call_by_call():
    scripted("a.ppw", """0 enter main; 10 enter f; 30 leave; 35 mark ready text='half way'
                         70 sample 30 0 g h; 90 sample 50 0 g; 100 leave""", chunk_events=3)
    assert listed("a.ppw") == [
        ("call", "main", 1, 0, 100), ("call", "f", 2, 10, 30), ("mark", "ready", None, 35, 35),
        ("sampled", "g", 2, 40, 70), ("sampled", "h", 3, 40, 70), ("sampled", "g", 2, 70, 90)]
    assert listed("a.ppw", columns=["text"])[2] == ("half way",)
    assert listed("a.ppw", "--from=0.00000002", "--to=0.00000005",
                  columns=("name", "start_ns", "end_ns", "cut")) == [
        ("main", 20, 50, True), ("f", 20, 30, True), ("ready", 35, 35, False),
        ("g", 40, 50, True), ("h", 40, 50, True)]


def test_a_window_ends_where_it_was_asked_to():
    scripted("a.ppw", "0 enter main; 5000000 enter f; 5000100 leave; 9000000 leave")
    assert listed("a.ppw", "--to=0.005000001") == [
        ("call", "main", 1, 0, 5000001), ("call", "f", 2, 5000000, 5000001)]


def test_a_lost_end_is_shown_as_lost():
    scripted("a.ppw", "0 enter main; 400 loss 1; 1000 exit")
    assert listed("a.ppw") == [("call", "main", 1, 0, 400), ("lost", None, None, 400, 1000)]
    assert "Not recorded" in picture("timeline", "a.ppw")[0]


def test_a_run_without_a_trace_says_how_to_get_one():
    scripted("a.ppw", "0 enter main; 5 leave", trace=False)
    for name in "timeline", "steps":
        assert "--trace" in run("ppwprof", name, "a.ppw", status=1).stderr


def test_the_picture_has_names_messages_waits_and_the_path():
    texts, tooltips = picture("timeline", stepping(), "--show=messages,waits,path")
    assert {"Node 0", "Node 3", "main", "stall", "MPI_Barrier", "Critical path"} <= set(texts)
    assert "64 bytes from Node 0 to Node 1\nTag 7, received after 300 ns" in tooltips
    assert "Waits 400 ns in MPI_Recv (late sender)\nfor Node 0 in MPI_Send" in tooltips
    assert sum(tooltip.startswith("Waits 2.00 us in MPI_Barrier") for tooltip in tooltips) == 3
    assert "The critical path" in tooltips

    texts, tooltips = picture("timeline", "steps.ppw", "--show=classes", "--node=2")
    assert {"Node 2", "Global sync"} <= set(texts) and "Node 0" not in texts
    assert not [tooltip for tooltip in tooltips if tooltip.startswith(("Waits", "64 bytes"))]


def test_names_stay_text_in_a_picture():
    scripted("a.ppw", "region f name='<b>&\x1b'; 0 enter f; 5 mark m text='</title>'; 10 leave")
    texts, tooltips = picture("timeline", "a.ppw")
    assert any(text.startswith("<b>&") for text in texts)
    assert "m: </title>\nAt 5 ns" in tooltips


def test_counters_become_tracks():
    scripted("a.ppw", """counter faults ''; counter heat C level=1; 0 enter main
                         0 counter 0 0; 0 counter 1 40; 1000 counter 0 3; 1000 counter 1 50
                         2000 counter 0 4; 2000 counter 1 70; 2000 leave""")
    tooltips = picture("timeline", "a.ppw")[1]
    assert [tooltip for tooltip in tooltips if tooltip.startswith(("faults", "heat"))] == [
        "faults: 3 M/s", "faults: 1 M/s", "heat: 50 (C)", "heat: 70 (C)"]
    assert "faults: 1 M/s" in picture("timeline", "a.ppw", "--from=0.0000014", "--to=0.0000015")[1]


def test_brief_threads_share_lanes():
    scripted("a.ppw", "0 enter main; 9000 leave\n" + "\n".join(
        f"thread start={start}; {start} enter work; {start + 150} leave"
        for start in range(0, 8000, 100)))
    texts, tooltips = picture("timeline", "a.ppw")
    assert [text for text in texts if text.startswith("Thread")] == [
        "Thread 0", "Thread 1+", "Thread 2+"]
    assert len([row for row in listed("a.ppw") if row[1] == "work"]) == 80


@pytest.mark.skipif(SANITIZER == "thread", reason="writing 40 million events takes TSan minutes")
def test_a_long_trace_is_sampled_but_keeps_its_one_long_call():
    run(BUILD / "tests/bench/long-trace", "a.ppw", 128, 40_000_000, 1000)
    document = view("timeline", "a.ppw")
    assert {notice["id"] for notice in document["notices"]} == {
        "timeline_sampled", "timeline_folded"}
    (stall,) = (row for row in document["rows"] if row["name"] == "stall")
    assert stall["node"] == 85 and abs(stall["duration_ns"] - 3 * 1_562_500) < 1_000_000
    assert "timeline_sampled" not in notices("timeline", "a.ppw", "--node=85")


def test_a_recorded_trace_has_outlines_for_marks_and_shows_what_it_dropped():
    need("gcc")
    write({"a.c": """#include <ppw.h>
        __attribute__((noinline)) void tick(void) { __asm__ volatile(""); }
        int main(void) {
            for (int i = 0; i < 300000; i++) {
                tick();
                if (i == 100000) ppw_mark("third");
            }
        }"""})
    ppwcc("gcc", "-O2", "a.c")
    run("ppwrun", "--trace", "--disable-throttling", "--output=a.ppw", "./a.out")
    run("ppwprof", "check", "a.ppw")
    (mark,) = (row for row in view("timeline", "a.ppw")["rows"] if row["kind"] == "mark")
    with sqlite3.connect("file:a.ppw?immutable=1", uri=True) as store:
        (outlined, last), = store.execute(
            "SELECT max(is_outlined), max(id) = (SELECT max(id) FROM chunks) FROM outlines"
            " WHERE ? BETWEEN start_ns AND end_ns", [mark["start_ns"]])
    assert (mark["name"], outlined, last) == ("third", 1, 0)
    assert "lost" not in {kind for kind, in listed("a.ppw", columns=["kind"])}

    run("ppwrun", "--trace-ring=0.001", "--disable-throttling", "--output=a.ppw", "./a.out")
    kinds = [kind for kind, in listed("a.ppw", columns=["kind"])]
    assert kinds.count("lost") == 1
    assert "steps_incomplete" in notices("steps", "a.ppw", "--function=tick")


def test_steps_name_the_outlier_and_the_node_behind_it():
    rows = view("steps", stepping())["rows"]
    assert {key: rows[0][key] for key in ("step", "start_ns", "end_ns", "time_ns", "relative",
                                          "work_ns", "node", "calls", "name")} == {
        "step": 7, "start_ns": 6000, "end_ns": 9000, "time_ns": 3000, "relative": 3,
        "work_ns": 2600, "node": 2, "calls": 4, "name": "step"}
    assert [row["step"] for row in rows if row["outlier"]] == [7]
    assert sorted(row["step"] for row in rows) == list(range(1, 11))
    texts, tooltips = picture("steps", "steps.ppw")
    assert "Time of each call of step" in texts
    assert "Step 7: 3.00 us\nMost work: 2.60 us, on node 2" in tooltips

    slowest = view("steps", "steps.ppw", "--function=MPI_Barrier")["rows"][0]
    assert (slowest["time_ns"], slowest["min_ns"], slowest["mean_ns"]) == (2400, 400, 1900)
    assert "nil" in run("ppwprof", "steps", "steps.ppw", "--function=nil", status=1).stderr


def test_a_step_is_an_outermost_call_without_its_pauses():
    scripted("a.ppw", """0 enter f; 1 enter f; 2 leave; 10 leave
                         20 enter f; 25 suspend; 90 resume f; 97 leave; 100 enter f""")
    assert [(row["step"], row["time_ns"], row["end_ns"]) for row in
            view("steps", "a.ppw", "--function=f")["rows"]] == [(2, 12, 97), (1, 10, 10)]
    assert "no_steps" in notices("steps", "a.ppw")


def test_very_many_steps_share_rows_and_keep_the_slowest():
    scripted("a.ppw", "\n".join(f"{100 * i} enter f; {100 * i + (90 if i == 31415 else 10)} leave"
                                for i in range(50000)))
    document = view("steps", "a.ppw")
    assert len(document["rows"]) == 16667
    assert [(row["step"], row["time_ns"]) for row in document["rows"] if row["outlier"]] == [
        (31416, 90)]
    assert "steps_folded" in {notice["id"] for notice in document["notices"]}
