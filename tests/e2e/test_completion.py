"""Tab in a real bash, with bash-completion loading the installed file."""
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support.product import PREFIX, run

LIBRARY = Path("/usr/share/bash-completion/bash_completion")
# Ctrl-T inserts every completion, and Ctrl-O prints the line between two marks.
STARTUP = rf"""
source {LIBRARY}
bind '"\C-t": insert-completions'
bind -x '"\C-o": printf "\001%s\002" "$READLINE_LINE"; READLINE_LINE='
printf '\001\002'
"""


@pytest.fixture(scope="module")
def type_keys(tmp_path_factory):
    if not LIBRARY.exists():
        pytest.skip("bash-completion is not installed")
    folder = tmp_path_factory.mktemp("completion")
    (folder / "results").mkdir()
    (folder / ".startup").write_text(STARTUP)
    for name in ("my run.ppw", "w.pbw", "notes.txt"):
        (folder / name).touch()
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["bash", "--rcfile", ".startup", "-i"], stdin=theirs, stdout=theirs, stderr=theirs,
        cwd=folder, start_new_session=True,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm",
             "XDG_DATA_DIRS": str(PREFIX / "share")})

    def read_line():
        shown = b""
        while b"\2" not in shown:
            assert select.select([ours], [], [], 120)[0], shown
            shown += os.read(ours, 65536)
        assert b"bash: " not in shown
        return shown.split(b"\1")[1].split(b"\2")[0].decode()

    def type_and_read(keys):
        os.write(ours, f"{keys}\x0f".encode())
        return read_line()

    read_line()
    yield type_and_read
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("typed, added", [
    ("ppwprof crit", "ical-path "),
    ("ppwprof --format csv worksp", "ace "),
    ("ppwprof tree my", "\\ run.ppw "),
    ("ppwprof tree --aggr", "egate="),
    ("ppwprof tree --callers --aggregate=me", "an "),
    ("ppwprof --theme d", "ark "),
    ("ppwprof --workspace=w", ".pbw "),
    ("ppwprof --top=n", ""),
    ("ppwprof timeline --show=waits,mess", "ages "),
    ("ppwprof scaling --chart=sp", "eedup "),
    ("ppwprof export --as=chr", "ome "),
    ("ppwprof workspace w.pbw ren", "ame "),
    ("ppwprof monitor --storage=r", "ing "),
    ("ppwprof monitor --log-folder=r", "esults/"),
    ("ppwprof monitor -T 2 ppwhel", "p "),
    ("ppwmpi waits w.pbw --then crit", "ical-path "),
    ("ppwmpi pa", "ck "),
    ("ppwrun --counter-domain=k", "ernel "),
    ("ppwrun --output=a.ppw --trace ppwhel", "p "),
    ("ppwrun -o a.ppw --trace-start=f:1 ppwprof crit", "ical-path "),
    ("psrun -d k", "ernel "),
    ("ppwmpic++ --inst-p", "ortable "),
    ("ppwcc -O2 no", "tes.txt "),
    ("ppwhelp record", "ing "),
    ("ppw-config --libs psh", "wpc "),
    ("ppw-config --has=mp", "ich "),
    ("ppw-agent --desc", "ribe "),
])
def test_tab(type_keys, typed, added):
    assert type_keys(f"{typed}\t") == typed + added


def test_the_window_takes_ppwprofs_views(type_keys):
    if not (PREFIX / "bin/ppw").exists():
        pytest.skip("built without the window")
    assert type_keys("ppw --view=timel\t") == "ppw --view=timeline "


@pytest.mark.parametrize("option", ["aggregate", "by", "events", "format", "group", "theme"])
def test_the_choices_offered_are_those_that_ppwprof_takes(type_keys, option):
    offered = type_keys(f"ppwprof --{option} \x14").split()[2:]
    view = {"events": "dump", "group": "transfers"}.get(option, "profile")
    refusal = run("ppwprof", view, f"--{option}=?", "absent.ppw", status=2).stderr
    assert sorted(offered) == sorted(re.search("one of (.*), not", refusal)[1].split(", "))
