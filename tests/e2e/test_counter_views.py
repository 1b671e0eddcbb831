"""Counters in the views, on scripted runs whose answers are worked out by hand or by a model."""
import random
from collections import Counter

import pytest

from support.product import rows, run, view
from support.scripted import scripted

TWO_THREADS = """
    counter faults count backend=perf_event; counter cycles count problem='no PMU'
    counter memory bytes level=1 scope=process; interval 100
    thread
    0 enter main
    100 counter 0 5; 100 enter solve@a.c:1
    150 counter 2 900
    200 counter 0 25; 200 enter step
    300 counter 0 125; 300 counter 2 700; 300 leave
    400 counter 0 126; 400 leave
    700 counter 0 130; 700 leave
    thread
    0 enter solve@a.c:2
    200 counter 0 41; 200 leave
"""


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return scripted(tmp_path_factory.mktemp("counters") / "two.ppw", TWO_THREADS, chunk_events=4)


def pairs(table, counter):
    return {name: (row[counter], row[f"total_{counter}"]) for name, row in table.items()}


def test_profile_has_self_and_total_of_each_counter(two):
    profile = rows("profile", two)
    assert pairs(profile, "faults") == {"main": (9, 130), "solve": (62, 162), "step": (100, 100)}
    assert set(pairs(profile, "cycles").values()) == {(None, None)}
    assert pairs(profile, "memory") == {
        "main": (None, 900), "solve": (900, 900), "step": (700, 700)}
    assert pairs(rows("tree", two, key="path"), "faults") == {
        "main": (9, 130), "main;solve": (21, 121), "main;solve;step": (100, 100), "solve": (41, 41)}
    assert rows("tree", two, "--callers", key="path")["solve;main"]["faults"] == 21
    assert [row["faults"] for row in view("operations", two)["rows"]] == [130, 41]


@pytest.mark.parametrize("how, expected", [("sum", 62), ("mean", 31), ("min", 21), ("max", 41)])
def test_aggregations(two, how, expected):
    assert rows("profile", two, f"--aggregate={how}")["solve"]["faults"] == expected


def test_threads_apart_and_ranking(two):
    found = view("profile", two, "--by=thread", "--counter=faults")["rows"]
    assert [(row["name"], row["thread"], row["faults"]) for row in found] == [
        ("step", 0, 100), ("solve", 1, 41), ("solve", 0, 21), ("main", 0, 9)]
    assert "no counter named x" in run("ppwprof", two, "--counter=x", status=1).stderr


def test_counters_view(two):
    found = rows("counters", two)
    assert {name: (row["value"], row["status"]) for name, row in found.items()} == {
        "faults": (171, "exact"), "cycles": (None, "unavailable"), "memory": (900, "exact")}
    assert found["cycles"]["cause"] == "no PMU" and found["faults"]["backend"] == "perf_event"
    assert rows("counters", two, "--thread=1")["faults"]["value"] == 41
    window = rows("counters", two, "--from=0.0000002", "--to=0.0000004")["faults"]
    assert (window["value"], window["status"]) == (101, "estimated")


def test_series_has_every_interval(two):
    found = view("series", two, "--thread=0")["rows"]
    assert [(row["time_ns"], row["faults"], row["memory"], row["cycles"]) for row in found] == [
        (100, 5, None, None), (200, 20, 900, None), (300, 100, 700, None), (400, 1, None, None),
        (500, 0, None, None), (600, 0, None, None), (700, 4, None, None)]
    assert "<svg" in run("ppwprof", "series", two, "--format=svg").stdout


def test_multiplexed_counts_are_scaled_and_still_add_up():
    path = scripted("a.ppw", """counter misses count; interval 10
        0 enter a; 10 counter 0 1 10 3; 10 enter b; 20 counter 0 2 20 6; 20 enter c
        30 counter 0 3 30 9; 30 leave; 30 leave; 30 leave""")
    total = rows("counters", path)["misses"]
    assert (total["value"], total["status"]) == (10, "estimated")
    assert total["running_share"] == pytest.approx(0.3)
    for name in "profile", "series":
        assert sorted(row["misses"] for row in view(name, path)["rows"]) == [3, 3, 4]
    assert "~" in run("ppwprof", path).stdout


def test_a_thread_without_the_counter_makes_sums_a_floor():
    path = scripted("a.ppw", """counter misses count
        thread; 0 enter a; 10 counter 0 7; 10 leave; thread; 0 enter a; 10 leave""")
    assert rows("counters", path)["misses"]["status"] == "estimated"
    assert [row["misses"] for row in view("profile", path, "--by=thread")["rows"]] == [7, None]
    assert rows("profile", path, "--aggregate=mean")["a"]["misses"] == 7
    assert ">=7" in run("ppwprof", path).stdout.replace(" ", "")


def test_samples_share_out_what_their_frame_was_charged():
    path = scripted("a.ppw", """counter misses count; region tiny throttled=1
        0 enter main; 1 counter_sample 0 30 0 0 tiny; 2 counter_sample 0 10 0 0
        3 enter brief; 4 counter_sample 0 10 1 0; 5 counter 0 100 0 0 100 1; 6 leave
        10 counter 0 1000; 10 leave""")
    for window in [], ["--from=0"]:
        assert pairs(rows("profile", path, *window), "misses") == {
            "main": (200, 1000), "tiny": (600, 600), "brief": (200, 200)}


def test_a_counter_named_like_a_column_keeps_apart():
    path = scripted("a.ppw", "counter calls count; 0 enter a; 10 counter 0 7; 10 leave")
    row = rows("profile", path)["a"]
    assert (row["calls"], row["counter_calls"]) == (1, 7)


@pytest.mark.parametrize("seed", range(3))
def test_recursive_calls_and_windows_match_a_model(seed):
    dice = random.Random(seed)
    lines, stack, value = ["counter n count"], ["main"], 0
    own, total = Counter(), Counter()
    lines.append("0 enter main")
    for time in range(1, 300):
        rise = dice.randrange(50)
        value += rise
        own[stack[-1]] += rise
        total.update(dict.fromkeys(stack, rise))
        lines.append(f"{time} counter 0 {value}")
        if len(stack) > 1 and dice.random() < 0.45:
            stack.pop()
            lines.append(f"{time} leave")
        else:
            stack.append(dice.choice("abcd"))
            lines.append(f"{time} enter {stack[-1]}")
    path = scripted("a.ppw", "\n".join(lines + ["300 exit"]), chunk_events=50)
    expected = {name: (own[name], total[name]) for name in total}
    assert pairs(rows("profile", path), "n") == expected
    cut = f"{dice.randrange(1, 299) / 1e9:.9f}"
    halves = [rows("profile", path, f"{flag}={cut}") for flag in ("--from", "--to")]
    assert {name: tuple(sum(half[name][column] for half in halves if name in half)
                        for column in ("n", "total_n")) for name in total} == expected


def revision_run(name, solve, others="", threads=1):
    """Each thread counts 5 faults in main itself, `solve` in solve and 10 in step below that."""
    return scripted(name, others + "counter faults count\n" + threads * f"""
        thread
        0 enter main
        100 counter {others.count(";")} 5; 100 enter solve
        200 counter {others.count(";")} {5 + solve}; 200 enter step
        300 counter {others.count(";")} {15 + solve}; 300 leave; 300 leave; 400 leave
    """)


def test_compare_matches_counters_by_name_and_takes_means_of_repeats():
    run("ppwprof", "workspace", "w.pbw", "add", "old", revision_run("a.ppw", 100),
        revision_run("b.ppw", 300))
    run("ppwprof", "workspace", "w.pbw", "add", "new",
        revision_run("c.ppw", 50, "counter cells count scope=program;"))
    sides = "--workspace=w.pbw", "old", "new"
    compared = view("compare", *sides, "--counter=faults")
    solve = compared["rows"][0]
    assert [solve[key] for key in ("name", "base_faults", "new_faults", "change_faults",
                                   "change_ratio_faults")] == ["solve", 200, 50, -150, -0.75]
    assert (solve["base_cells"], solve["new_cells"], solve["change_cells"]) == (None, 0, None)
    assert "faults went from 215 to 65; cells was counted on one side only" in str(compared)
    main = rows("compare", *sides, "--paths", key="path")["main"]
    assert [main[key] for key in ("change_faults", "base_total_faults", "total_change_faults")] == [
        0, 215, -150]
    assert "no run has a counter named x" in run("ppwprof", "compare", *sides, "--counter=x",
                                                 status=1).stderr
    assert [row["faults"] for row in view("trend", "w.pbw")["rows"]] == [215, 65]
    followed = view("trend", "w.pbw", "--function=solve")["rows"]
    assert [row["faults"] for row in followed] == [200, 50]


def test_scaling_sums_counters_over_the_nodes():
    run("ppwprof", "workspace", "w.pbw", "add", "v1", revision_run("a.ppw", 100),
        revision_run("b.ppw", 60, threads=2))
    assert [(row["nodes"], row["faults"]) for row in view("scaling", "w.pbw")["rows"]] == [
        (1, 115), (2, 150)]
    assert [row["faults"] for row in view("function-scaling", "w.pbw")["rows"]
            if row["name"] == "solve"] == [100, 120]


def test_a_flame_graph_of_a_counter(two):
    picture = run("ppwprof", "flame", two, "--counter=faults", "--format=svg").stdout
    assert "faults of each call path" in picture and "Total faults 100 (58%)" in picture
    assert "is a level" in run("ppwprof", "flame", two, "--counter=memory", status=1).stderr
