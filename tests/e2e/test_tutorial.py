"""Runs the commands of docs/tutorial.md, and holds what it shows against what they print."""
import re
import shutil

from support.product import ROOT, rows, run

STEPS = re.findall(r"(?m)^(\$ .*\n(?:> .*\n)*)((?:(?!\$ |```).*\n)*)",
                   (ROOT / "docs/tutorial.md").read_text())


def test_the_tutorial_is_true():
    shutil.copy(ROOT / "examples/pairs.c", ".")
    assert len(STEPS) >= 10
    for typed, shown in STEPS:
        command = re.sub(r"(?m)^[$>] ", "", typed).replace("in 1 2 3 4 5;", "in 1;")
        printed = run("bash", "-ec", command, env={"OMP_WAIT_POLICY": "passive"}).stdout
        # Rows depend on the times. A heading and the lines of a diff do not.
        for line in shown.splitlines()[:1] + re.findall(r"#pragma.*", shown):
            assert all(part in printed for part in re.split(r"\s\s+", line)), typed
    assert rows("before-4.ppw")["pair_with_later"]["calls"] == 32
    assert len(rows("workspace", "study.pbw", "list", key="path")) == 6
