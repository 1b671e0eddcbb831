"""The demo records two revisions at four sizes, and shows them."""
import os
from pathlib import Path

from support.product import ROOT, rows, run, view

DEMO = ROOT / "examples/demo.sh"


def test_the_demo_prints_without_a_display_and_opens_the_analyzer_with_one():
    printed = run(DEMO, "the demo", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}).stdout
    assert all(word in printed for word in ("shared-sums", "private-sums", "sum_clusters"))
    assert len({path.read_text() for path in Path("the demo").glob("*.txt")}) == 1

    Path("ppw").write_text('#!/bin/sh\nrealpath "$1"\n')
    Path("ppw").chmod(0o755)
    path = f"{Path.cwd()}:{os.environ['PATH']}"
    again = run(DEMO, "the demo", env={"DISPLAY": ":0", "PATH": path})
    workspace = again.stdout.splitlines()[-1]
    assert [(row["revision"], row["nodes"], row["runs"])
            for row in view("scaling", workspace)["rows"]] == [
        (name, nodes, 1) for name in ("shared-sums", "private-sums") for nodes in (1, 2, 4, 8)]
    assert rows("profile", "the demo/shared-sums-4.ppw")["sum_clusters"]["calls"] == 4 * 16
