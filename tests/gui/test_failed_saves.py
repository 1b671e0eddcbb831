"""A save or export that fails is told, and harms neither the earlier file nor the window."""
import resource
from pathlib import Path

from support.desktop import wait_for
from support.faults import files, some
from support.solver_runs import two_revisions

ROOM = 8192


def leave_room(window, size):
    resource.prlimit(window.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def dismiss(window, heading):
    window.wait_label(heading)
    window.wait_label("File too large")
    window.click("push button", "OK")
    window.wait_active("frame")


def test_saving_and_exporting_without_room(ppw):
    workspace = Path(two_revisions("study"))
    workspace.write_text(workspace.read_text() + f"<!--{'x' * ROOM}-->")
    for name in "old.html", "old.ppw":
        Path("study", name).write_bytes(Path("study/runs/after-1.ppw").read_bytes())
    before = files("study")
    window = ppw(workspace, env={"XDG_DATA_HOME": str(Path("data").absolute())})
    window.wait_rows("Revisions", ["Status"], ["2 runs", "1 node", "2 nodes"] * 2)
    leave_room(window, ROOM)
    window.key("ctrl+n")
    window.answer_name_dialog("third")
    window.key("ctrl+q")
    window.click("push button", "Save")
    dismiss(window, "The workspace was not saved")

    window.click_row("Revisions", "after-1.ppw")
    for item, name, heading in some([("Export Report…", "old.html", "was not exported"),
                                     ("Save Slice…", "old.ppw", "Nothing was written")], 1, seed=0):
        window.menu("File", item)
        window.answer_file_dialog(f"study/{name}")
        window.click("push button", "Replace")
        dismiss(window, heading)
    assert files("study") == before

    assert window.title().startswith("*")
    leave_room(window, resource.RLIM_INFINITY)
    window.key("ctrl+s")
    wait_for(lambda: 'name="third"' in workspace.read_text())
