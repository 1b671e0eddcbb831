"""VMS's LoopGraph and Counters files, in the constraints view."""
import gzip
import random
import re
from pathlib import Path

import pytest

from support.product import info, notices, rows, run, view

# (VP, N): core, the assigner's, the work's and the responder's cycles, instructions, misses.
UNITS = {(1, 1): (0, 10, 100, 5, 200, 2), (1, 2): (0, 10, 50, 0, 100, 30),
         (333, 1): (2, 20, 400, 0, 800, 8), (1, 3): (0, 5, 45, 0, 90, 0)}
EDGES = [("ctlDep", (1, 1), (1, 2)), ("ctlDep", (1, 1), (333, 1)), ("hwDep", (1, 1), (1, 2)),
         ("ctlDep", (1, 2), (1, 3)), ("commDep", (333, 1), (1, 3))]
EXPECTED = 115 + 420 + 50


def save(units=UNITS, edges=EDGES, addresses=None, actual=600, order="core misses", folder=".",
         names=("LoopGraph.3", "Counters.3.csv")):
    graph = [f"unit,{vp},{n},{(addresses or {}).get((vp, n), 0x400000 + 16 * vp + n):#x},{n % 2}"
             for vp, n in units] + [f"{kind},{a},{b},{c},{d}" for kind, (a, b), (c, d) in edges]
    events = []
    totals = {}
    for (vp, n), (core, assigner, work, responder, instructions, misses) in units.items():
        now = totals.setdefault(core, {"cycles": 10**6 * (9 - core % 9), "instructions": 5,
                                       "misses": 7000, "core": core})
        for kind, cycles in [("AssignerInvocation_start", 999), ("Assigner_start", assigner // 2),
                             ("Assigner_end", assigner - assigner // 2), ("Work_start", 0),
                             ("Work_end", work), ("AppResponder_start", 0),
                             ("AppResponder_end", responder)]:
            now["cycles"] += cycles
            now["instructions"] += instructions if kind == "Work_end" else 3
            now["misses"] += misses if kind == "Work_end" else 1
            events.append(", ".join(map(str, ["event", kind, vp, n, *(
                now[name] for name in ["cycles", "instructions", *order.split()])])))
    if actual:
        events += [f"event, Timestamp_start, 1, 1, {10**12}, 0, 0",
                   f"event, Timestamp_end, 1, 3, {10**12 + actual}, 0, 0"]
    Path(folder).mkdir(exist_ok=True)
    for name, lines in zip(names, (graph, events)):
        Path(folder, name).write_text("\n".join(lines) + "\n")
    return names[0]


def units(*arguments):
    return rows("constraints", *arguments, key="unit")


@pytest.mark.parametrize("order", ["core misses", "misses core"])
def test_units_edges_and_shades(order):
    assert {name: tuple(row[key] for key in (
        "node", "start_ns", "wait_ns", "overhead_ns", "work_ns", "instructions",
        "misses_per_instruction", "after", "cause_unit"))
        for name, row in units(save(order=order)).items()} == {
        "(1, 1)": (0, 0, 0, 15, 100, 200, 0.01, None, None),
        "(333, 1)": (2, 0, 115, 20, 400, 800, 0.01, "ctlDep (1, 1)", "(1, 1)"),
        "(1, 2)": (0, 115, 0, 10, 50, 100, 0.3, "ctlDep (1, 1); hwDep (1, 1)", None),
        "(1, 3)": (0, 175, 360, 5, 45, 90, 0, "ctlDep (1, 2); commDep (333, 1)", "(333, 1)")}
    assert info("LoopGraph.3")["wall_ns"] == EXPECTED
    assert "import_skipped" not in notices("LoopGraph.3")
    assert list(units("LoopGraph.3", "--node=2")) == ["(333, 1)"]


@pytest.mark.parametrize("actual, notice, words", [
    (600, "as_expected", "2.5%"), (1170, "slower_than_expected", "50.0%"),
    (500, "faster_than_expected", "17.0%"), (None, "no_actual_time", "585 ns")])
def test_expected_time_against_the_timestamps(actual, notice, words):
    assert words in notices("constraints", save(actual=actual))[notice]


def test_the_picture():
    run("ppwprof", "import", save(), "--output=a.ppw")
    run("ppwprof", "constraints", "a.ppw", "--output=LoopGraph.3.svg")
    words = re.findall(r">([^<>]+)</text>", Path("LoopGraph.3.svg").read_text())
    assert {"(333, 1)", "(1, 3)", "ctlDep", "commDep", "Misses per instruction"} <= set(words)
    assert "misses_per_instruction" not in units(save(order="core"))["(1, 1)"]


def test_either_file_or_the_number_finds_the_run():
    save(folder="counters", names=("LoopGraph.3", "Counter.3.csv"))
    whole = units("counters/LoopGraph.3")
    assert units("3") == units("counters/3") == units("counters/Counter.3.csv") == whole
    save(names=("LoopGraph.4", "Counters.5.csv"))
    assert "Counter.4.csv or Counters.4.csv" in run("ppwprof", "4", status=1).stderr
    Path("g").write_bytes(gzip.compress(
        Path("LoopGraph.4").read_text().replace("\n", "\r\n\r\n").encode("utf-16")))
    assert units("Counters.5.csv", "g") == whole
    assert "one LoopGraph" in run("ppwprof", "constraints", "g", "3", status=1).stderr
    assert "No such file" in run("ppwprof", "9", status=1).stderr


def test_addresses_resolve_to_lines():
    Path("a.c").write_text("void produce(void) {}\n\nvoid consume(void) {}\nint main(void) {}\n")
    run("gcc", "-g", "-no-pie", "a.c")
    at = {words[2]: int(words[0], 16) for words in map(str.split, run(
        "nm", "a.out").stdout.splitlines()) if len(words) == 3}
    save(addresses={(1, 1): at["produce"], (1, 2): at["consume"] + 1})
    first = units("3", "--binary=a.out")["(1, 1)"]
    assert [first[key] for key in ("from_name", "from_callsite", "to_name", "to_callsite")] == [
        "produce", "a.c:1", "consume", "a.c:3"]
    assert units("3")["(1, 1)"]["from_name"] == hex(at["produce"])
    assert "--binary" in notices("3")["unnamed_addresses"]
    assert "not an ELF" in run("ppwprof", "3", "--binary=a.c", status=1).stderr


def test_unknown_records_are_reported():
    save(edges=EDGES + [("dynDep", (1, 3), (1, 1))])
    with open("LoopGraph.3", "a") as graph, open("Counters.3.csv", "a") as counters:
        graph.write("NtoN,1,2\nNtoN,3,4\nunit,1\nunit,1,4,0x1,0\n")
        counters.write("event, Nap_start, 1, 1, 5, 5, 0\n")
    assert notices("3")["import_skipped"] == (
        "Left out: 'unit' records with unknown fields (1), edges that close a cycle (1), units "
        "whose work was not measured (1), unknown 'Nap_start' events (1), unknown 'NtoN' records "
        "(2).")
    assert units("3")["(1, 3)"]["to_name"] == "0x1"


@pytest.mark.parametrize("seed", range(4))
def test_expected_time_is_the_longest_path(seed):
    chance = random.Random(seed)
    made = {(n % 7, n // 7): (*(chance.randrange(most) for most in (4, 9, 99)), 0, 1, 1)
            for n in range(150)}
    names = list(made)
    edges = [("dataDep", *(names[n] for n in sorted(chance.sample(range(150), 2))))
             for _ in range(200)]
    ends, free = {}, {}
    for name, (core, assigner, work, *_) in made.items():
        free[core] = ends[name] = assigner + work + max(
            [free.get(core, 0)] + [ends[source] for _, source, to in edges if to == name])
    found = units(save(made, edges))
    assert {name: sum(row[key] for key in ("start_ns", "wait_ns", "overhead_ns", "work_ns"))
            for name, row in found.items()} == {str(name): end for name, end in ends.items()}
    save(made, edges + [("warDep", *chance.sample(names, 2)) for _ in range(50)])
    assert len(view("constraints", "3")["rows"]) == len(made)
