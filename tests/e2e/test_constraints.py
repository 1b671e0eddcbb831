"""The constraint graph of scripted runs: its table and its picture."""
import random
import re
from xml.etree import ElementTree

import pytest

from support.product import notices, run, view
from support.scripted import scripted
from support.synchronising import (
    RUN, THREAD, call, collective, receive, send, write_ranks, write_threads)

HEAD = "region main at=a.c:1; region solve at=a.c:10\n"
SVG = "{http://www.w3.org/2000/svg}"


def write_pair(cpu=("", "")):
    write_ranks(
        [f"thread {cpu[0]}", "0 enter main", call("solve", 0, 600),
         send(600, 620, 1, name="Send@a.c:3"), collective(700, 910), "1000 leave"],
        [f"thread {cpu[1]}", "0 enter main", receive(100, 650, 0, name="Recv@a.c:4"),
         call("solve", 650, 900), collective(900, 910), "1000 leave"], head=HEAD)


def units(*options):
    return {row["unit"]: row for row in view("constraints", RUN, *options)["rows"]}


def columns(rows, *names):
    return {label: tuple(row[name] for name in names) for label, row in rows.items()}


def picture(*options):
    svg = run("ppwprof", "constraints", RUN, "--format=svg", *options).stdout
    root = ElementTree.fromstring(svg)
    return ([node.text for node in root.iter(f"{SVG}text")],
            [node.text for node in root.iter(f"{SVG}title")])


def test_units_edges_and_lines():
    write_pair()
    assert columns(units(), "start_ns", "wait_ns", "overhead_ns", "work_ns", "after") == {
        "(0, 1)": (0, 0, 0, 600, None), "(0, 2)": (600, 0, 20, 80, None),
        "(0, 3)": (700, 200, 10, 90, "barrier (1, 2)"),
        "(1, 1)": (0, 0, 0, 100, None), "(1, 2)": (100, 500, 50, 250, "message (0, 1)"),
        "(1, 3)": (900, 0, 10, 90, None)}
    lines = columns(units(), "name", "from_name", "from_callsite", "to_name", "to_callsite")
    assert lines["(0, 1)"] == ("solve", "(start)", "a.c:1", "Send", "a.c:3")
    assert lines["(1, 2)"] == ("solve", "Recv", "a.c:4", "Barrier", None)
    assert lines["(1, 3)"] == ("main", "Barrier", None, "(end)", "a.c:1")


def test_threads_begin_with_their_first_unit():
    write_threads([call("create", 10, 20, [f"fork {THREAD} 1"]),
                   call("join", 30, 95, last=[f"join {THREAD} 1"])],
                  [" start=15", f"15 begin {THREAD} 1", call("solve", 15, 90),
                   f"90 end {THREAD} 1"], head=HEAD)
    assert columns(units(), "work_ns", "after") == {
        "(0, 1)": (10, None), "(0, 2)": (10, None), "(0, 3)": (0, "join (1, 1)"),
        "(1, 1)": (75, "fork (0, 1)")}


def test_labels_tell_every_thread_apart():
    scripted(RUN, "process rank=0; 0 enter f; 9 leave; thread; 0 enter f; 9 leave\n"
                  "process rank=0; 10 enter f; 19 leave")
    assert set(units()) == {"(0, 1)", "(0.1, 1)", "(0/2, 1)"}


@pytest.mark.parametrize("cpu, notice, text", [
    (("cpu=1000", "cpu=1000"), "as_expected", "1.00 us, actual 1.00 us: a difference of 0.0%"),
    (("cpu=985", "cpu=1000"), "as_expected", "989 ns to 1.00 us"),  # up to 15/770 of 600
    (("cpu=770", "cpu=1000"), "expected_time_unsure", "821 ns to 1.00 us"),  # 230/770 of that
    (("cpu=385", "cpu=1000"), "slower_than_expected", " to 700 ns, actual 1.00 us"),
    (("", ""), "no_expected_time", "how long its threads had a processor")])
def test_expected_against_actual_time(cpu, notice, text):
    write_pair(cpu)
    assert text in notices("constraints", RUN)[notice]


@pytest.mark.parametrize("spins, notice, text", [
    (True, "slower_than_expected", "time 0 ns, actual 2.00 us"),
    (False, "as_expected", "time 2.00 us, actual 2.00 us")])
def test_samples_tell_a_sleep_at_work_from_a_sleep_in_a_wait(spins, notice, text):
    """Two ranks take turns to work and to wait, and each has a processor for half of the time."""
    def half(start, works):
        samples = [f"{start + 10 * nth} sample 10 0" for nth in range(1, 100)] * (works != spins)
        entry = "solve" if works else f"Barrier; {start} collective 0"
        lines = [f"{start} enter {entry}", *samples, f"{start + 1000} leave"]
        return lines + [collective(start + 1000, start + 1000)] * works

    write_ranks(*(["thread cpu=1000", *half(0, first), *half(1000, not first)]
                  for first in (True, False)), head=HEAD)
    assert text in notices("constraints", RUN)[notice]


def write_counted():
    def reading(time, instructions, misses):
        return f"{time} counter 0 {instructions}; {time} counter 1 {misses}"

    write_ranks([reading(0, 0, 0), reading(100, 1000, 10), collective(100, 200),
                 reading(200, 9000, 9010), reading(300, 10000, 9510), collective(300, 400),
                 collective(500, 600), reading(700, 14000, 9910), "700 exit"],
                head="counter instructions ''; counter L1-dcache-load-misses ''\n")


def test_counters_cover_work_only():
    write_counted()
    assert columns(units(), "instructions", "misses_per_instruction") == {
        "(0, 1)": (1000, 0.01), "(0, 2)": (1000, 0.5), "(0, 3)": (1000, 0.1), "(0, 4)": (1000, 0.1)}
    assert re.findall(r"~?1,000", run("ppwprof", "constraints", RUN, "--width=0").stdout) == [
        "1,000", "1,000", "~1,000", "~1,000"]


def test_what_the_program_supplies_goes_whole_to_its_unit():
    write_ranks(["90 counter 0 50", collective(100, 200), "210 counter 0 57", "220 counter 1 4",
                 collective(300, 400), "500 exit"],
                head="counter cells '' scope=program; counter queue '' scope=program level=1\n")
    assert columns(units(), "cells", "queue") == {
        "(0, 1)": (50, None), "(0, 2)": (7, 4), "(0, 3)": (0, None)}


def test_any_column_shades_the_picture():
    write_counted()
    assert {"Misses per instruction", "1.0%", "50.0%"} <= set(picture()[0])
    assert "Misses per instruction" not in picture("--shade=overhead_ns")[0]
    refusal = run("ppwprof", "constraints", RUN, "--shade=name", status=2).stderr
    assert "instructions, L1-dcache-load-misses" in refusal


@pytest.mark.parametrize("chart", ["time", "order"])
def test_the_picture_has_labels_a_legend_and_tooltips(chart):
    write_pair()
    texts, tooltips = picture(f"--chart={chart}")
    assert set(units()) | {"message", "barrier", "Runtime overhead", "Work"} <= set(texts)
    assert "lock" not in texts
    assert any("Unit: (1, 2)" in tip and "From: a.c:4" in tip and "After: message (0, 1)" in tip
               for tip in tooltips)


def test_a_run_without_a_trace_says_what_to_do():
    scripted(RUN, "0 enter f; 9 leave", trace=False)
    assert "ppwrun --trace" in run("ppwprof", "constraints", RUN, status=1).stderr


def write_random(seed, rounds):
    """Returns when the run ends."""
    chance = random.Random(seed)
    size = chance.randint(2, 4)
    ranks, clocks = [[] for _ in range(size)], [1] * size
    for _ in range(rounds):
        sender, receiver = chance.sample(range(size), 2)
        sent, posted = (clocks[rank] + chance.randint(1, 50) for rank in (sender, receiver))
        clocks[sender] = sent + chance.randint(0, 5)
        clocks[receiver] = max(sent, posted) + chance.randint(0, 5)
        ranks[sender].append(send(sent, clocks[sender], receiver))
        ranks[receiver].append(receive(posted, clocks[receiver], sender))
    write_ranks(*([*lines, f"{max(clocks) + 1} exit"] for lines in ranks), chunk_events=64)
    return max(clocks) + 1


@pytest.mark.parametrize("seed", range(8))
def test_units_tile_each_thread_and_any_window_agrees(seed):
    end = write_random(seed, 150)
    whole, reached = units(), {}
    for row in whole.values():
        assert (row["start_ns"], row["number"]) == reached.get(row["node"], (0, 1))
        row["end"] = row["start_ns"] + row["wait_ns"] + row["overhead_ns"] + row["work_ns"]
        reached[row["node"]] = (row["end"], row["number"] + 1)
    assert {time for time, _ in reached.values()} == {end}
    assert sum((row["after"] or "").startswith("message") for row in whole.values()) == 150
    for row in whole.values():
        if row["wait_ns"]:
            assert whole[row["cause_unit"]]["end"] == row["start_ns"] + row["wait_ns"]
    start, stop = sorted(random.Random(seed).sample(range(1, end), 2))
    fields = ("start_ns", "wait_ns", "work_ns", "to_name")
    assert columns(units(f"--from={start}e-9", f"--to={stop}e-9", "--node=1"), *fields) == columns(
        {label: row for label, row in whole.items()
         if row["node"] == 1 and row["end"] > start and row["start_ns"] < stop}, *fields)


def test_a_long_run_gets_a_window_that_can_be_asked_for_again():
    end = write_random(1, 4000)
    chosen = units()
    assert 70 < len(chosen) < 120
    assert end / 5 < min(row["start_ns"] for row in chosen.values()) < 0.6 * end
    window = re.findall(r"--\w+=[\d.]+\d", notices("constraints", RUN)["default_window"])
    assert units(*window) == chosen
    texts, tooltips = picture("--from=0")
    assert any("Zoom in" in text for text in texts) and len(tooltips) < 2000
