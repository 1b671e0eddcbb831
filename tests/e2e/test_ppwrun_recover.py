"""Nothing is lost when a run is killed or its file cannot be written."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.launching import actor, eventually, left_here, spool_folders, started, state_of
from support.product import info, notices, rows, run, view


def killed_run(*options, after=0):
    with started("ppwrun", *options, actor(), "hang") as job:
        program = int(job.stdout.readline())
        time.sleep(after)
        os.killpg(job.pid, signal.SIGKILL)
    eventually(lambda: state_of(program) == "Z")


def test_a_blocked_program_is_recovered_with_its_time_and_its_last_call():
    killed_run("--trace", "--nodes=3", "--output=r.ppw", after=1)
    assert not Path("r.ppw").exists()
    assert "wrote r.ppw" in run("ppwrun", "--recover", "r.ppw").stderr
    assert left_here() == ["r.ppw"]
    assert "recovered" in notices("info", "r.ppw")
    assert "main;hang" in view("last-calls", "r.ppw")["rows"][0]["path"]
    assert rows("profile", "r.ppw")["hang"]["total_ns"] > 0.5e9
    facts = info("r.ppw")
    assert (facts["command"], facts["nodes"]) == (f"{actor()} hang", 3)
    assert "exit_status" not in facts
    assert "nothing to recover" in run("ppwrun", "--recover", "r.ppw", status=125).stderr


@pytest.mark.parametrize("target", [[], ["."], ["actor-1.ppw"], None])
def test_a_default_name_is_recovered(target):
    killed_run()
    run("ppwrun", "--recover", "other-1.ppw", status=125)
    run("ppwrun", "--recover", *(spool_folders() if target is None else target))
    assert left_here() == ["actor-1.ppw"]


def test_each_run_is_recovered_into_its_own_file_after_the_folder_moves():
    Path("before").mkdir()
    killed_run("--output=before/a.ppw", "--nodes=2")
    killed_run("--output=before/b.ppw", "--nodes=3")
    os.rename("before", "after")
    run("ppwrun", "--recover=after/a.ppw")
    run("ppwrun", "--recover", "after")
    assert [info(f"after/{name}")["nodes"] for name in left_here("after")] == [2, 3]


def test_spools_elsewhere_are_found_and_removed():
    Path("fast").mkdir()
    killed_run("--spool-dir=fast", "--output=r.ppw")
    assert list(Path("fast").glob(".*/*.spool"))
    run("ppwrun", "--recover", "r.ppw")
    run("ppwrun", "--spool-dir=fast", "--output=s.ppw", actor())
    assert (left_here(), left_here("fast")) == (["fast", "r.ppw", "s.ppw"], [])


def test_a_living_run_is_refused_and_unharmed():
    with started("ppwrun", "--output=r.ppw", actor(), "wait", "nap", "1") as job:
        job.stdout.readline()
        assert "still alive" in run("ppwrun", "--recover", "r.ppw", status=125).stderr
        job.communicate("\n")
    assert rows("profile", "r.ppw")["step"]["calls"] == 2


def test_an_older_file_is_replaced_but_a_newer_one_is_kept():
    Path("r.ppw").write_text("older")
    killed_run("--output=r.ppw")
    run("ppwrun", "--recover", "r.ppw")
    killed_run("--output=r.ppw")
    run("ppwrun", "--output=r.ppw", actor())
    assert "is newer" in run("ppwrun", "--recover", "r.ppw", status=125).stderr
    run("ppwrun", "--recover", "r.ppw", "--output=s.ppw")
    assert ["recovered" in notices("info", name) for name in left_here()] == [False, True]


def test_a_failed_write_keeps_the_spools_and_says_what_to_type():
    done = run("ppwrun", "--output=r.ppw", "mkdir", "r.ppw", status=125)
    run("sh", "-c", re.search("ppwrun --recover .*", done.stderr)[0])
    assert left_here() == ["F.ppw", "r.ppw"]
    assert info("F.ppw")["exit_status"] == 0
    assert "recovered" not in notices("info", "F.ppw")


def test_a_kill_while_packing_leaves_nothing_after_recovery():
    run("gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", "../die.so",
        input="#include <signal.h>\nint fdatasync(int file) { return raise(SIGKILL); }")
    run("ppwrun", "--output=r.ppw", actor(), env={"LD_PRELOAD": "../die.so"}, status=-9)
    assert len(left_here()) == 2 and len(spool_folders()) == 1
    run("ppwrun", "--recover", "r.ppw", "--output=s.ppw")
    assert left_here() == ["s.ppw"]


def test_a_damaged_manifest_is_named_and_nothing_is_deleted():
    killed_run("--output=r.ppw")
    folder, = spool_folders()
    whole, before = (folder / "manifest").read_bytes(), left_here(folder)
    for size in range(0, len(whole), 37):
        (folder / "manifest").write_bytes(whole[:size])
        assert "is damaged" in run("ppwrun", "--recover", "r.ppw", status=125).stderr
    assert left_here(folder) == before
