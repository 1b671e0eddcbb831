"""Views show no figure that an imported file cannot support."""
import json
from pathlib import Path

import pytest

from support.product import info, notices, rows, run, view


def saved(name, text):
    Path(name).write_text(text)
    return name


def chrome(name, *events):
    """Each event is a phase, a name, a thread, a time in milliseconds, and further members."""
    return saved(name, json.dumps([
        {"ph": phase, "name": label, "pid": 1, "tid": thread, "ts": 1000 * ms, **more}
        for phase, label, thread, ms, more in events]))


def pool(name="pool.json", threads=4):
    """One thread idles long between two tasks, and the others end early."""
    return chrome(name, ("X", "task", 1, 800 // threads, {"dur": 1000}),
                  *[("X", "task", thread + 1, 0, {"dur": 1000}) for thread in range(threads)])


def anonymous():
    run("ppwprof", "slice", pool(), "--anonymous", "--output=shared.ppw")
    return "shared.ppw"


def exported():
    run("ppwprof", "export", pool(), "--as=chrome", "--output=again.json")
    return "again.json"


@pytest.mark.parametrize("make", [pool, anonymous, exported])
def test_idle_time_is_not_taken_for_work(make):
    path = make()
    for name in ("waits", "critical-path", "constraints"):
        assert "does not say when" in run("ppwprof", name, path, status=1).stderr
    for name in ("findings", "locks", "transfers"):
        result = view(name, path)
        assert not result["rows"]
        assert [notice["id"] for notice in result["notices"]] == ["waits_unknown"]
    first = view("operations", path)["rows"][0]
    assert (first["total_ns"], first["compute_ns"], first["compute_share"]) == (201e6, None, None)
    assert "Most to gain" not in run("ppwprof", "report", path).stdout


def test_one_thread_has_a_critical_path():
    assert rows("critical-path", pool(threads=1))["task"]["path_ns"] == 2e6


def test_scaling_has_speedup_but_no_factors():
    last = view("scaling", pool("2.json", 2), pool("4.json", 4))["rows"][-1]
    assert last["speedup"] == pytest.approx(401 / 201)
    assert [last[key] for key in ("computation_scaling", "load_balance", "transfer_efficiency",
                                  "communication_efficiency")] == [None] * 4


def test_gaps_on_added_threads_are_in_no_profile():
    path = chrome("t.json", ("X", "main", 1, 0, {"dur": 100_000}),
                  *[(phase, "fetch", 1, ms, {"id": 1})
                    for phase, ms in zip("bebe", (0, 10, 85, 100))],
                  ("i", "tick", 2, 0, {}), ("i", "tick", 2, 100, {}))
    run("ppwprof", "export", path, "--as=chrome", "--output=again.json")
    for name in (path, "again.json"):
        assert {key: row["self_share"] for key, row in rows(name).items()} == {
            "main": 0.8, "fetch": 0.2}
    assert set(rows("compare", path, "again.json")) == {"main", "fetch"}


def test_our_own_json_says_that_it_has_only_messages():
    barrier = {"dur": 5, "cat": "ppw.global_sync,operation"}
    path = chrome("t.json", *[("X", "MPI_Barrier", thread, 0, barrier) for thread in (1, 2)])
    assert "only_messages" in notices("waits", path)


def test_an_unknown_time_is_null():
    path = saved("a.folded", "main;solve 5\n")
    run("ppwprof", "workspace", "w.pbw", "add", "first", path)
    assert info(path)["wall_ns"] is None
    for arguments, column in [(["scaling", path], "wall_ns"), (["trend", path], "time_ns"),
                              (["trend", path, "--function=solve"], "time_ns"),
                              (["compare", path, path], "base_wall_ns"),
                              (["function-scaling", path], "time_ns"),
                              (["last-calls", path], "end_ns"), (["operations", path], "total_ns"),
                              (["workspace", "w.pbw", "list"], "wall_ns")]:
        assert {row[column] for row in view(*arguments)["rows"]} == {None}, arguments


def test_time_between_samples_is_no_function_that_scales():
    path = saved("perf.txt", "".join(f"x 7 {time}: 1000 cpu-clock: 40 spin (/bin/x)\n"
                                     for time in (1.0, 2.0)))
    assert "(outside functions)" not in rows("function-scaling", path)
    run("ppwprof", "export", path, "--as=chrome", "--output=again.json")
    assert set(rows("again.json")) == {"spin"}
    assert "only samples" in run("ppwprof", "constraints", path, status=1).stderr


def test_a_tools_own_file_names_the_command_that_converts_it():
    Path("perf.data").write_bytes(b"PERFILE2" + bytes(4096))
    Path("uftrace.data").mkdir()
    Path("uftrace.data/info").write_bytes(b"Ftrace!" + bytes(64))
    assert "`perf script" in run("ppwprof", "perf.data", status=1).stderr
    assert "`uftrace dump --chrome`" in run("ppwprof", "uftrace.data", status=1).stderr


def test_folded_export_says_when_it_has_no_weights():
    path = saved("a.log", "nsample pid event pmc0\n1 70 tick 500\n2 70 tick 501\n")
    export = ("ppwprof", "export", path, "--as=folded")
    assert "--counter" in run(*export, "--output=a.folded", status=1).stderr
    assert not Path("a.folded").exists()
