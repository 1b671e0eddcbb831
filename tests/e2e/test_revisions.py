"""Scaling, comparison, the gate and the workspace command, on runs whose answers are known."""
import subprocess
from pathlib import Path

import pytest

from support.product import notices, rows, run, view
from support.revisions import MS, add, repeats, timed
from support.scripted import scripted


def gate(percent):
    return run("ppwprof", "compare", "--workspace=w.pbw", "old", "new", f"--fail-above={percent}",
               status=None).returncode


def test_scaling_takes_medians_from_the_smallest_size():
    repeats("v1", [50], nodes=8)
    repeats("v1", [100, 900, 120], nodes=2)
    repeats("v2", [10, 30], nodes=4)
    columns = "revision nodes runs wall_ns speedup efficiency".split()
    assert [[row[key] for key in columns] for row in view("scaling", "w.pbw")["rows"]] == [
        ["v1", 2, 3, 120 * MS, 1, 1],
        ["v1", 8, 1, 50 * MS, 2.4, 0.6],
        ["v2", 4, 2, 20 * MS, 1, 1],
    ]
    assert set(notices("scaling", "w.pbw")) == {"time_lost"}


def test_pop_efficiencies_count_compute_time_of_working_threads():
    scripted("a.ppw", """
        region barrier class=global_sync
        thread working=0; 0 enter main; 100 leave
        thread; 0 enter work; 80 enter barrier; 100 leave; 100 leave
        thread; 0 enter work; 40 enter barrier; 100 leave; 100 leave""")
    one, two = view("scaling", "a.ppw", scripted("b.ppw", "0 enter f; 150 leave"))["rows"]
    assert one["revision"] == two["revision"] == "Default Revision"
    assert (two["nodes"], two["speedup"]) == (2, 1.5)
    assert (two["load_balance"], two["communication_efficiency"]) == (0.75, 0.8)


def test_runs_that_do_not_belong_together_get_a_notice():
    timed("a.ppw", {"f": 10}, "fact program a; fact command 'a 1'; fact cpu x")
    timed("b.ppw", {"f": 5}, "fact program a; fact command 'a 2'; fact cpu x", nodes=2)
    timed("c.ppw", {"f": 1}, "fact program c; fact command c; fact cpu y; fact exit_status 1", 2)
    assert notices("scaling", "a.ppw", "b.ppw") == {}
    assert set(notices("scaling", "a.ppw", "b.ppw", "c.ppw")) == {
        "programs_differ", "commands_differ", "machines_differ", "unfinished_run",
    }


def test_a_notice_of_many_runs_appears_once():
    repeats("v1", range(1, 9), facts="notice lost 'Events were lost.'")
    assert [notice["text"] for notice in view("scaling", "w.pbw")["notices"]] == [
        "v1-1-0.ppw: Events were lost. Likewise v1-1-1.ppw, v1-1-2.ppw, v1-1-3.ppw, v1-1-4.ppw, "
        "v1-1-5.ppw and 2 more."
    ]


def test_many_missing_runs_do_not_bury_the_table():
    repeats("v1", range(1, 9))
    for path in Path().glob("*.ppw"):
        path.unlink()
    told = [notice["text"] for notice in view("scaling", "w.pbw")["notices"]]
    assert told[5:] == ["In all, 8 runs are left out."]


def test_two_single_runs_get_verdicts_only_for_large_changes():
    timed("a.ppw", {"up": 100, "down": 300, "bit": 100, "equal": 50, "old": 7},
          "fact compiler_flags -O2; fact host a")
    timed("b.ppw", {"up": 400, "down": 100, "bit": 120, "equal": 50, "young": 9},
          "fact compiler_flags -O3; fact host b")
    report = view("compare", "a.ppw", "b.ppw")
    assert [(row["name"], row["change_ns"] // MS, row["verdict"]) for row in report["rows"]] == [
        ("up", 300, "slower"), ("down", -200, "faster"), ("bit", 20, "unclear"),
        ("young", 9, "new"), ("old", -7, "gone"), ("equal", 0, "same"),
    ]
    told = notices("compare", "a.ppw", "b.ppw")
    assert set(told) == {"no_repeats", "flags_differ", "machines_differ", "wall_time"}
    assert "from 557 ms to 679 ms (+21.9%" in told["wall_time"]
    assert report["rows"][0]["new_wall_ns"] == 679 * MS


def test_repeats_settle_small_changes_at_each_size_in_common():
    for nodes, new in {1: [110, 111, 109], 2: [100, 101, 100], 4: [70, 100, 160]}.items():
        repeats("old", [100, 101, 99], nodes)
        repeats("new", new, nodes)
    repeats("new", [5], nodes=8)
    arguments = ["compare", "--workspace=w.pbw", "old", "new"]
    table = rows(*arguments, key="nodes")
    assert {nodes: row["verdict"] for nodes, row in table.items()} == {
        1: "slower", 2: "same", 4: "unclear",
    }
    assert (table[1]["base_ns"], table[1]["new_ns"]) == (100 * MS, 110 * MS)
    assert "Only new has a run of size 8" in notices(*arguments)["size_unmatched"]
    assert view("compare", "w.pbw") == view(*arguments)


def test_functions_match_after_lines_and_checkouts_move():
    for path, root, line, times in [("a.ppw", "/v1", 1, (1, 20)), ("b.ppw", "/x/v2", 9, (3, 50))]:
        timed(path, {"p": times[0], "q": times[1], "moved": 4}, f"""
            region p name=init at={root}/io/util.c:{line}
            region q name=init at={root}/net/util.c:{line}
            region moved at={root}/file{line}.c:{line}""")
    found = view("compare", "a.ppw", "b.ppw")["rows"]
    assert [(row["file"], row["base_ns"] // MS, row["new_ns"] // MS) for row in found] == [
        ("/x/v2/net/util.c", 20, 50), ("/x/v2/io/util.c", 1, 3), ("/x/v2/file9.c", 4, 4),
    ]


def test_a_run_without_the_function_counts_as_zero():
    add("old", timed("a.ppw", {"f": 1}), timed("b.ppw", {"f": 1, "g": 8}), timed("c.ppw", {"f": 1}),
        timed("d.ppw", {"f": 1}))
    add("new", timed("e.ppw", {"f": 1, "h": 3}))
    table = rows("compare", "w.pbw")
    assert (table["g"]["base_ns"], table["h"]["base_ns"]) == (2 * MS, 0)


def test_one_stray_sample_makes_no_function_new():
    scripted("a.ppw", "0 enter main; 100 leave")
    scripted("b.ppw", "0 enter main; 50 sample 10 0 memcpy; 100 leave")
    row = rows("compare", "a.ppw", "b.ppw")["memcpy"]
    assert (row["verdict"], row["estimated"], row["new_calls"]) == ("unclear", True, None)


def test_the_gate_has_three_outcomes():
    repeats("old", [100, 102, 98, 101, 99])
    repeats("new", [110, 112, 108, 111, 109])
    assert [gate(percent) for percent in (5, 10, "20%")] == [3, 4, 0]


def test_the_gate_cannot_tell_from_too_little():
    repeats("old", [100])
    repeats("new", [120])
    assert gate(5) == 4
    run("ppwprof", "compare", "old-1-0.ppw", timed("x.ppw", {"f": 300}), "--fail-above=5", status=3)
    timed("new-1-0.ppw", {"f": 10}, "fact exit_status 139")
    assert gate(5) == 4
    timed("new-1-0.ppw", {"f": 10}, nodes=2)
    assert gate(5) == 4
    Path("new-1-0.ppw").unlink()
    assert gate(5) == 4
    assert "no size in common" in run("ppwprof", "compare", "w.pbw", status=1).stderr


def test_the_gate_does_not_pass_a_size_whose_runs_are_missing():
    for nodes in (1, 2):
        repeats("old", [100, 100], nodes)
        repeats("new", [100, 100], nodes)
    assert gate(5) == 0
    Path("new-2-0.ppw").unlink()
    Path("new-2-1.ppw").unlink()
    assert gate(5) == 4


def listing():
    return [(row["revision"], row["path"] and Path(row["path"]).name, row["status"])
            for row in view("workspace", "w.pbw", "list")["rows"]]


def test_a_workspaces_elements_may_be_in_any_case():
    scripted("a.ppw", "0 enter main; 5 leave")
    Path("w.pbw").write_text('<ppw-workspace version="1"><Revision name="v1"><RUN path="a.ppw"/>'
                             "</Revision></ppw-workspace>")
    assert rows("profile", "w.pbw")["main"]["self_ns"] == 5


def test_workspace_add_rename_remove_and_a_missing_run():
    add("v1", timed("a.ppw", {"f": 2}), timed("b.ppw", {"f": 1}, nodes=2), "a.ppw")
    add("v2", "a.ppw")
    run("ppwprof", "workspace", "w.pbw", "rename", "v1", "first")
    run("ppwprof", "workspace", "w.pbw", "remove", "v2", "a.ppw")
    assert "b.ppw, the largest run of first" in notices("w.pbw")["run_chosen"]
    Path("b.ppw").unlink()
    assert listing() == [
        ("first", "a.ppw", "ok"), ("first", "b.ppw", "missing"), ("v2", None, None),
    ]
    assert list(rows("scaling", "w.pbw", key="nodes")) == [1]
    assert "b.ppw" in notices("scaling", "w.pbw")["missing_run"]
    run("ppwprof", "workspace", "w.pbw", "remove", "first")
    assert listing() == [("v2", None, None)]


@pytest.mark.parametrize("words, cause", [
    ("add v2 a.ppw nothing.ppw", "nothing.ppw"),
    ("rename v9 x", "it has 'v1'"),
    ("remove v1 a.ppw b.ppw", "no run b.ppw"),
])
def test_a_failed_change_leaves_the_workspace_alone(words, cause):
    add("v1", timed("a.ppw", {"f": 1}))
    before = Path("w.pbw").read_bytes()
    assert cause in run("ppwprof", "workspace", "w.pbw", *words.split(), status=1).stderr
    assert Path("w.pbw").read_bytes() == before


def test_jobs_that_add_at_once_lose_nothing():
    timed("a.ppw", {"f": 1})
    jobs = [subprocess.Popen(["ppwprof", "workspace", "w.pbw", "add", f"v{i}", "a.ppw"])
            for i in range(8)]
    assert [job.wait() for job in jobs] == [0] * 8
    assert sorted(row[0] for row in listing()) == [f"v{i}" for i in range(8)]
