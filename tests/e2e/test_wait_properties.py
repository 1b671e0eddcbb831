"""The waits and critical path of random message-passing runs, against a reference."""
import random
from collections import Counter

import pytest

from support.product import info, view
from support.simulated import Simulation
from support.synchronising import RUN, engine, path, write_ranks


def waits_by(*columns):
    sums = Counter()
    for row in view("waits", RUN)["rows"]:
        sums[tuple(row[column] for column in columns)] += row["wait_ns"] or 0
    return sums


@pytest.mark.parametrize("seed", range(10))
def test_waits_path_and_gains_are_those_of_the_reference(seed):
    run = Simulation(seed, rounds=60, longest=10**7)
    expected = Counter()
    for step in sum(run.steps, []):
        if step.wait():
            expected[step.cause()[0], step.node, step.name] += step.wait()
    assert waits_by("pattern", "node", "name") == expected
    assert path() == run.path()
    assert engine()[0][0] == ("lengths", run.length(), run.length(lambda step: not step.is_work))
    rows = view("critical-path", RUN)["rows"]
    assert all(row["replayed"] for row in rows[:3])
    for row in rows[:6]:
        gain = run.length() - run.length(
            lambda step: (step.node, step.name) == (row["node"], row["name"]))
        assert row["gain_ns"] == gain if row["replayed"] else row["gain_ns"] >= gain


@pytest.mark.parametrize("seed", range(10))
def test_a_coarse_clock_with_many_equal_times_loses_no_wait(seed):
    run = Simulation(seed, rounds=100, longest=2)
    least, most = run.bounds_of_waits()
    assert least <= waits_by("node", "name") <= most
    assert not view("waits", RUN)["notices"]
    assert sum(path().values()) == run.length()


@pytest.mark.parametrize("longest", [3, 1000])
def test_a_window_has_what_overlaps_it_with_an_index_or_without(longest):
    run = Simulation(longest, rounds=3000, longest=longest)
    end = max(steps[-1].end for steps in run.steps)
    starts = [run.random.randrange(end) for _ in range(12)]
    windows = [(0, end + 1)] + [(start, start + end // 100) for start in starts]
    coarse, whole, *parts = engine(50, windows)
    least, most = run.bounds_of_waits()
    assert least.total() <= sum(line[4] for line in whole if line[0] == "call") <= most.total()
    assert len(coarse) <= 51 and (coarse[1][2], coarse[-1][3]) == (0, end)
    assert all(before[3] == after[2] for before, after in zip(coarse[1:], coarse[2:]))
    assert sorted(parts[0]) == sorted(whole)
    for (start, stop), plain, indexed in zip(windows[1:], parts[1::2], parts[2::2]):
        assert sorted(plain) == sorted(indexed)
        assert sorted(line for line in plain if line[0] != "segment") == sorted(
            line for line in whole if line[0] != "segment" and line[3] >= start
            and (min(line[2], line[5]) if line[0] == "late_sender" else line[2]) < stop)


def nonsense(chance):
    """A thread whose events make no sense together."""
    lines, time, depth = ["thread"], 0, 0
    for _ in range(300):
        time += chance.choice([0, 0, 1, 9])
        kind = chance.choices(
            ["enter", "leave", "unwind", "transfer", "collective", "fork", "join", "begin", "end",
             "acquire", "release", "sample", "loss"], [60, 60, 4, 60, 30] + [10] * 7 + [0.1])[0]
        words = [chance.randrange(9 if kind in ("transfer", "collective") else 4)] + [
            chance.choice([0, 0, 0, 1, 1, 2, 2**62]) for _ in range(5)]
        name = chance.choice("f g Send Recv Probe Wait Barrier lock write".split())
        if kind in ("leave", "unwind") and not depth:
            continue
        depth += (kind == "enter") - (kind in ("leave", "unwind"))
        words = {"enter": [name], "leave": [], "unwind": [], "sample": [5, words[0], name],
                 "transfer": words[:2] + [8] + words[3:]}.get(kind, words)
        lines.append(" ".join(map(str, [time, kind, *words])))
    return lines


@pytest.mark.parametrize("seed", range(10))
def test_events_that_make_no_sense_give_waits_that_fit_in_the_run(seed):
    chance = random.Random(seed)
    write_ranks(*(nonsense(chance) + nonsense(chance) for _ in range(3)), head="group g 2 0")
    wall_ns = int(info(RUN)["wall_ns"])
    assert all(0 <= ns <= wall_ns for ns in waits_by("node", "thread").values())
    assert sum(row["path_ns"] for row in view("critical-path", RUN)["rows"]) <= wall_ns
