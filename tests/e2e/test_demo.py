"""The demo records two revisions at four sizes, and shows them."""
import os
from pathlib import Path

from support.building import need
from support.product import ROOT, rows, run, view

DEMO = ROOT / "examples/demo.sh"


def assert_both_revisions(workspace, *names):
    assert len({path.read_text() for path in Path("the demo").glob("*.txt")}) == 1
    assert [(row["revision"], row["nodes"], row["runs"])
            for row in view("scaling", workspace)["rows"]] == [
        (name, nodes, 1) for name in names for nodes in (1, 2, 4, 8)]


def test_the_mpi_demo_prints_without_a_display():
    need("mpirun", "mpicc")
    settings = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "REPEATS": "1"}
    printed = run(DEMO, "the demo", env=settings).stdout
    assert all(word in printed for word in ("blocking", "overlapped", "MPI_Allreduce"))
    assert_both_revisions("the demo/heat.pbw", "blocking", "overlapped")
    assert rows("profile", "the demo/overlapped-4-1.ppw")["MPI_Waitall"]["calls"] == 4 * 100


def test_the_threaded_demo_opens_the_analyzer_with_a_display():
    Path("ppw").write_text('#!/bin/sh\nrealpath "$1"\n')
    Path("ppw").chmod(0o755)
    path = f"{Path.cwd()}:{os.environ['PATH']}"
    shown = run(DEMO, "the demo", "threads", env={"DISPLAY": ":0", "PATH": path, "REPEATS": "1"})
    assert_both_revisions(shown.stdout.splitlines()[-1], "shared-sums", "private-sums")
    assert rows("profile", "the demo/shared-sums-4-1.ppw")["sum_clusters"]["calls"] == 4 * 16
