"""What a change did: causes, call paths, source diffs and trends, on scripted runs."""
import random

import pytest

from support.product import notices, rows, run, view
from support.revisions import MS, add, calls, repeats, timed
from support.scripted import scripted


def test_more_calls_are_told_from_slower_calls():
    def made(**functions):
        return [(name, ms) for name, (count, ms) in functions.items() for _ in range(count)]
    repeats("old", [made(more=(2, 10), slow=(2, 10), both=(2, 10), fewer=(4, 5), even=(4, 5))] * 2)
    repeats("new", [made(more=(6, 10), slow=(2, 15), both=(4, 20), fewer=(1, 5), even=(2, 10))] * 2)
    assert {name: (row["cause"], row["change_by_calls_ns"] / MS, row["change_by_speed_ns"] / MS)
            for name, row in rows("compare", "w.pbw").items()} == {
        "more": ("more calls", 40, 0), "slow": ("slower calls", 0, 10),
        "both": ("more, slower calls", 20, 40), "fewer": ("fewer calls", -15, 0),
        "even": (None, -10, 10)}


def test_a_lower_bound_gives_no_cause_and_shows_no_gain():
    repeats("old", [{"less": 50, "more": 50}] * 2)
    repeats("new", [{"less": 5, "more": 90}] * 2,
            facts="region less throttled=1; region more throttled=1")
    assert {name: (row["verdict"], row["cause"], row["change_by_calls_ns"])
            for name, row in rows("compare", "w.pbw").items()} == {
        "less": ("unclear", None, None), "more": ("slower", None, None)}


@pytest.mark.parametrize("samples, verdict", [(2, "unclear"), (200, "slower")])
def test_sampled_times_are_no_steadier_than_their_samples(samples, verdict):
    for revision, count in ("old", samples), ("new", 2 * samples):
        hits = "\n".join(f"{(nth + 1) * MS} sample {MS} 0 memcpy" for nth in range(count))
        add(revision, *(scripted(f"{revision}{i}.ppw", f"0 enter main\n{hits}\n{900 * MS} leave")
                        for i in range(3)))
    assert rows("compare", "w.pbw")["memcpy"]["verdict"] == verdict


def test_a_slight_function_among_many_needs_more_evidence():
    repeats("old", [{"large": 5000 + 100 * i, "slight": 0.5 + 0.01 * i} for i in range(3)])
    repeats("new", [{"large": 6000 + 100 * i, "slight": 0.6 + 0.01 * i} for i in range(3)])
    table = rows("compare", "w.pbw")
    assert (table["large"]["verdict"], table["slight"]["verdict"]) == ("slower", "unclear")


def test_a_run_that_failed_makes_nothing_faster_or_gone():
    timed("a.ppw", {"f": 900, "g": 5})
    timed("b.ppw", {"f": 10}, "fact exit_status 139")
    assert {row["verdict"] for row in view("compare", "a.ppw", "b.ppw")["rows"]} == {"unclear"}


def test_call_paths_show_a_change_that_the_flat_view_hides():
    repeats("old", [{"main;read;copy": 10, "main;write;copy": 30, "main;log": 1}] * 2)
    repeats("new", [{"main;read;copy": 30, "main;write;copy": 10, "main;read;log": 1}] * 2)
    assert rows("compare", "w.pbw")["copy"]["verdict"] == "same"
    assert {path: (row["change_ns"] / MS, row["total_change_ns"] / MS, row["total_verdict"])
            for path, row in rows("compare", "--paths", "w.pbw", key="path").items()} == {
        "main": (0, 0, "same"), "main;read": (0, 21, "slower"), "main;write": (0, -20, "faster"),
        "main;read;copy": (20, 20, "slower"), "main;write;copy": (-20, -20, "faster"),
        "main;log": (-1, -1, "gone"), "main;read;log": (1, 1, "new")}
    assert "size 4" in run("ppwprof", "compare", "--nodes=4", "w.pbw", status=1).stderr


@pytest.mark.parametrize("name", ["omp for in solve (a.c:{0})", "OpenMP region at a.c:{0}",
                                  "omp task in OpenMP region at a.c:{0} (a.c:{0})"])
def test_openmp_regions_match_after_their_lines_move(name):
    for path, lines, times in ("a.ppw", (10, 20), (1, 2)), ("b.ppw", (20, 31), (4, 8)):
        timed(path, dict(zip("pq", times)), "\n".join(
            f"region {key} 'name={name.format(line)}' at=a.c:{line}"
            for key, line in zip("pq", lines)))
    assert [(row["line"], row["base_ns"] // MS, row["new_ns"] // MS)
            for row in view("compare", "a.ppw", "b.ppw")["rows"]] == [(31, 2, 8), (20, 1, 4)]


BEFORE = """\
#define ROUNDS 10
int keep(void) { return '}'; }
void solve(void)
{
\tputs("}"); /* } */
\tfor (int i = 0; i < ROUNDS; i++) {
\t\tstep(i);
\t}
}
"""
AFTER = ("/* New. */\n" + BEFORE.replace("10", "20").replace("step(i)", "step(i, 2)")).replace(
    "\n", "\r\n")


def built(path, name, text, functions):
    regions = "\n".join(f"region {function} at={name}:{line}"
                        for function, (line, _) in functions.items())
    return timed(path, {function: ms for function, (_, ms) in functions.items()}, regions,
                 sources={name: text})


def edits(*arguments):
    return [(row["name"], row["mark"], row["base_line"] or row["new_line"], row["text"].strip())
            for row in view("diff", *arguments)["rows"] if row["mark"]]


def test_libgit2_is_loaded_only_for_a_diff():
    runs = [built(f"{name}.ppw", "/s.c", text, {"solve": (3, 100)})
            for name, text in (("a", BEFORE), ("b", AFTER))]
    assert ["libgit2" in run("ppwprof", *words, env={"LD_DEBUG": "libs"}).stderr
            for words in (runs[:1], ["diff", *runs])] == [False, True]


def test_the_edit_stands_beside_the_change():
    runs = [built("a.ppw", "/v1/s.c", BEFORE, {"keep": (2, 5), "solve": (3, 100)}),
            built("b.ppw", "/v2/s.c", AFTER, {"keep": (3, 5), "solve": (4, 400)})]
    assert {name: row["edit"] for name, row in rows("compare", *runs).items()} == {
        "solve": "1 added, 1 removed", "keep": "same"}
    assert edits(*runs) == [
        ("solve", "-", 7, "step(i);"), ("solve", "+", 8, "step(i, 2);"),
        (None, "-", 1, "#define ROUNDS 10"), (None, "+", 1, "/* New. */"),
        (None, "+", 2, "#define ROUNDS 20")]
    head = view("diff", *runs)["rows"][0]
    assert (head["where"], head["change_ns"], head["verdict"]) == ("solve", 300 * MS, "slower")
    assert "from 100 ms to 400 ms at size 1: slower, by slower calls" in head["text"]
    assert len(edits(*runs, "--function=solve")) == 2
    assert "no_edits" in notices("diff", *runs, "--function=keep")
    assert "'other'" in run("ppwprof", "diff", *runs, "--function=other", status=1).stderr
    assert "no_sources" in notices("diff", runs[0], timed("c.ppw", {"solve": 1}))


def test_a_file_that_one_side_lacks_is_all_added_or_removed():
    runs = [scripted(path, calls([("f", 1)]), sources={"same.h": "kept\n", name: text})
            for path, name, text in [("a.ppw", "old.c", "one\n"), ("b.ppw", "new.c", "two\nmore")]]
    assert edits(*runs) == [(None, "+", 1, "two"), (None, "+", 2, "more"), (None, "-", 1, "one")]


def test_a_function_that_a_macro_defines_ends_with_its_line():
    text = "KERNEL(a, +)\n\nTEST(b)\n{\n  %d;\n}\n"
    runs = [built(path, "s.c", text % value, {"a": (1, 1), "b": (3, 1)})
            for path, value in [("a.ppw", 1), ("b.ppw", 2)]]
    assert {name: row["edit"] for name, row in rows("compare", *runs).items()} == {
        "a": "same", "b": "1 added, 1 removed"}


def test_a_fortran_routine_ends_at_its_end():
    text = ("subroutine a\n do\n  x = {}\n end do\n y = {}\nEND SUBROUTINE\n"
            "subroutine b\n z = {}\nend\n")
    runs = [built(path, "s.F90", text.format(*values), {"a": (1, 1), "b": (7, 1)})
            for path, values in [("a.ppw", (1, 1, 1)), ("b.ppw", (1, 2, 2))]]
    assert [(name, line) for name, mark, line, _ in edits(*runs) if mark == "+"] == [
        ("a", 5), ("b", 8)]


@pytest.mark.parametrize("seed", range(4))
def test_the_diff_turns_one_text_into_the_other(seed):
    draw = random.Random(seed)
    before = [f"line {draw.randrange(30)}" for _ in range(120)]
    after = [line for kept in before
             for line in draw.choices([[kept], [], [kept, "added"], ["other"]], [30, 1, 1, 1])[0]]
    runs = [scripted(path, calls([("f", 1)]), sources={"data.h": "\n".join(lines)})
            for path, lines in [("a.ppw", before), ("b.ppw", after)]]
    shown = view("diff", *runs)["rows"][1:]
    for column, lines in ("base_line", before), ("new_line", after):
        numbered = [(row[column], row["text"]) for row in shown if row[column]]
        assert numbered == sorted({(number, lines[number - 1]) for number, _ in numbered})
    removed, added = ({row["base_line"] or row["new_line"] for row in shown if row["mark"] == mark}
                      for mark in "-+")
    assert ([line for number, line in enumerate(before, 1) if number not in removed]
            == [line for number, line in enumerate(after, 1) if number not in added])


def test_a_trend_shows_each_step_and_the_creep():
    for revision, f, g in ("v1", 100, 100), ("v2", 103, 100), ("v3", 106, 100), ("v4", 110, 50):
        repeats(revision, [{"f": f + noise, "g": g} for noise in (-0.2, 0, 0.2)])
    repeats("v1", [70], nodes=2)
    repeats("v4", [7], nodes=2)
    found = view("trend", "w.pbw", "--nodes=1")["rows"]
    assert [(row["time_ns"] // MS, row["verdict"], row["overall_verdict"], row["name"])
            for row in found] == [
        (200, None, None, None), (203, "same", "same", "f"), (206, "same", "slower", "f"),
        (160, "faster", "faster", "g")]
    last = view("trend", "w.pbw")["rows"][-1]
    assert (last["nodes"], last["previous"], last["change_ratio"]) == (2, "v1", -0.9)
    assert [(row["time_ns"] // MS, row["verdict"])
            for row in view("trend", "w.pbw", "--nodes=1", "--function=g")["rows"]] == [
        (100, None), (100, "same"), (100, "same"), (50, "faster")]
    assert "'h'" in run("ppwprof", "trend", "w.pbw", "--function=h", status=1).stderr
    assert "no_trend" in notices("trend", "--workspace=w.pbw", "v2")


def test_other_arguments_get_a_notice_but_another_name_does_not():
    for name, arguments in ("a", "-n 5"), ("b", "-n 5"), ("c", "-n 50"):
        timed(f"{name}.ppw", {"f": 1},
              f"fact program {name}; fact command 'env ./{name} {arguments}'")
    assert "commands_differ" not in notices("compare", "a.ppw", "b.ppw")
    assert '"-n 50"' in notices("compare", "a.ppw", "c.ppw")["commands_differ"]
