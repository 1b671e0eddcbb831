"""What must hold for any run, checked on seeded random ones against a plain replay."""
import csv
import io
from collections import Counter

import pytest

from support.product import rows, run, view
from support.random_calls import RandomRun


def shown_times(*options):
    table = rows("a.ppw", *options)
    return {name: (row["self_ns"], row["total_ns"]) for name, row in table.items()}


@pytest.mark.parametrize("seed", range(6))
def test_profile_and_any_window_equal_a_plain_replay(seed):
    model = RandomRun(seed)
    assert shown_times() == model.times()
    assert {name: rows("a.ppw")[name]["calls"] for name in model.calls} == model.calls
    for _ in range(5):
        start, end = sorted(model.random.sample(range(2500), 2))
        assert shown_times(f"--from={start}e-9", f"--to={end}e-9") == model.times(start, end)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["profile", "tree"])
def test_self_times_add_up_and_no_total_exceeds_the_thread(seed, name):
    model = RandomRun(seed, sampled=True)
    for thread in range(3):
        for by in ("function", "callsite"):
            found = view(name, "a.ppw", f"--thread={thread}", f"--by={by}")["rows"]
            assert sum(row["self_ns"] for row in found) == model.thread_time(thread)
            assert all(row["self_ns"] <= row["total_ns"] <= model.thread_time(thread)
                       for row in found)
    key = "path" if name == "tree" else "name"
    whole = rows(name, "a.ppw", key=key)
    assert rows(name, "a.ppw", "--from=0", key=key) == whole
    summed = Counter()
    for row in view(name, "a.ppw", "--by=thread")["rows"]:
        summed[row[key]] += row["total_ns"]
    assert dict(summed) == {path: row["total_ns"] for path, row in whole.items()}


@pytest.mark.parametrize("seed", range(3))
def test_the_top_of_the_callers_tree_is_the_profile(seed):
    RandomRun(seed, sampled=True)
    callers = rows("tree", "--callers", "a.ppw", key="path")
    for name, row in rows("a.ppw").items():
        del row["callsite"]
        assert {column: callers[name][column] for column in row} == row


@pytest.mark.parametrize("words", ["profile", "tree", "info", "scaling", "function-scaling",
                                   "trend", "compare a.ppw", "compare --paths a.ppw"])
def test_formats_agree(words):
    RandomRun(7, sampled=True)
    arguments = [*words.split(), "a.ppw"]
    expected = [
        {column: "" if value is None else str(value).lower() for column, value in row.items()}
        for row in view(*arguments)["rows"]
    ]
    sheet = run("ppwprof", *arguments, "--format=csv").stdout
    assert list(csv.DictReader(io.StringIO(sheet.lower()))) == expected
    text = run("ppwprof", *arguments, "--top=0").stdout.lower().splitlines()
    first = "nodes" if words == "scaling" else next(iter(expected[0]))  # a lone revision is hidden
    firsts = [row[first].split()[0] for row in expected]
    assert [line.split()[0] for line in text[1:len(expected) + 1]] == firsts
