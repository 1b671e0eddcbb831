"""Revisions, drags and drops, saving, missing runs and the question on quitting."""
import contextlib
from pathlib import Path
from xml.etree import ElementTree

from support.desktop import Program, wait_for
from support.product import run
from support.solver_runs import solver, two_revisions

DEFAULT = "Default Revision"
BOTH = ["before", "before-1.ppw", "before-2.ppw", "after", "after-1.ppw", "after-2.ppw"]

FILE_MANAGER = r"""
#include <gtk/gtk.h>
static void give(GtkWidget *from, GdkDragContext *drag, GtkSelectionData *data, guint info,
                 guint time, char **uris) { gtk_selection_data_set_uris(data, uris); }
int main(int argc, char **argv)
{
    gtk_init(&argc, &argv);
    GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL);
    GtkWidget *files = gtk_button_new_with_label("Files");
    gtk_drag_source_set(files, GDK_BUTTON1_MASK, NULL, 0, GDK_ACTION_COPY | GDK_ACTION_MOVE);
    gtk_drag_source_add_uri_targets(files);
    g_signal_connect(files, "drag-data-get", G_CALLBACK(give), argv + 1);
    gtk_container_add(GTK_CONTAINER(window), files);
    gtk_window_move(GTK_WINDOW(window), 600, 300);
    gtk_widget_show_all(window);
    gtk_main();
}
"""

# A disk that does not answer for slow.ppw until the file "go" exists, nor to background work
# while the file "stall" does. It avoids dlsym(), since TSan's symbolizer opens files too.
SLOW_DISK = r"""
#define _GNU_SOURCE
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#define AT_FDCWD -100
int open(const char *name, int flags, int mode)
{
    while (strstr(name, "slow.ppw") && access("go", F_OK) != 0)
        usleep(10000);
    return syscall(SYS_openat, AT_FDCWD, name, flags, mode);
}
ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    while (gettid() != getpid() && access("stall", F_OK) == 0)
        usleep(10000);
    return syscall(SYS_pread64, fd, bytes, size, offset);
}
"""


def saved(path):
    return {revision.get("name"): [entry.get("path") for entry in revision]
            for revision in ElementTree.parse(path).getroot().iter("revision")}


def save(window):
    wait_for(lambda: window.title().startswith("*"))
    window.key("ctrl+s")
    wait_for(lambda: window.title().startswith("w.pbw"))


def test_from_welcome_to_a_workspace_that_survives_a_move(ppw):
    solver("old/a.ppw")
    solver("old/b.ppw", sweep_ms=20)
    window = ppw()
    window.wait_label("ppwrun --trace --output")
    window.click("push button", "Open Runs…")
    window.answer_file_dialog("old/a.ppw")
    window.wait_revisions(DEFAULT, "a.ppw")

    window.menu("File", "New Revision…")
    window.answer_name_dialog("<b>tuned</b> & _fast")
    window.click_row("Revisions", "<b>tuned</b> & _fast", button=3)
    window.click("menu item", "Open…")
    window.answer_file_dialog("old/b.ppw")
    window.wait_revisions(DEFAULT, "a.ppw", "<b>tuned</b> & _fast", "b.ppw")

    window.click_row("Revisions", DEFAULT)
    window.key("F2")
    window.answer_name_dialog("plain")
    window.key("ctrl+s")
    window.answer_file_dialog("old/w")
    wait_for(lambda: window.title().startswith("w.pbw"))
    window.key("ctrl+q")
    assert window.process.wait(60) == 0

    Path("old").rename("new")
    window = ppw()
    window.menu("File", "Load Workspace…")
    window.answer_file_dialog("new/w.pbw")
    window.wait_revisions("plain", "a.ppw", "<b>tuned</b> & _fast", "b.ppw")
    window.click_row("Revisions", "b.ppw")
    wait_for(lambda: window.rows("Profile Table", "Self")[0], "50.0 ms")


def test_runs_are_dragged_moved_and_closed(ppw):
    window = ppw(two_revisions())
    window.drag(window.row_place("Revisions", "before-2.ppw"),
                window.row_place("Revisions", "after-1.ppw"))
    window.wait_revisions("before", "before-1.ppw", "after", "after-1.ppw", "after-2.ppw",
                          "before-2.ppw")
    window.click_row("Revisions", "after-1.ppw", button=3)
    window.click("menu", "Move To")
    window.click("menu item", "before")
    window.wait_revisions("before", "before-1.ppw", "after-1.ppw", "after", "after-2.ppw",
                          "before-2.ppw")
    window.key("ctrl+w")
    window.wait_revisions("before", "before-1.ppw", "after", "after-2.ppw", "before-2.ppw")
    window.menu("File", "Close Revision")
    window.click("push button", "Close Revision")
    save(window)
    assert saved("w.pbw") == {"after": ["runs/after-2.ppw", "runs/before-2.ppw"]}
    assert len(list(Path("runs").iterdir())) == 4


def test_drop_from_another_program(ppw, desktop):
    flags = run("pkg-config", "--cflags", "--libs", "gtk+-3.0").stdout.split()
    run("cc", "-xc", "-", "-o", "files", *flags, input=FILE_MANAGER)
    dropped = [solver(name).absolute().as_uri() for name in ("a b.ppw", "é%.ppw")]
    window = ppw(two_revisions())
    target = window.row_place("Revisions", "after")
    with contextlib.closing(Program(desktop, "./files", *dropped)) as files:
        files.wait_active("frame")
        source = files.settled_middle(lambda: files.get("push button", "Files"))
        files.drag(source, target)
        window.wait_revisions(*BOTH, "a b.ppw", "é%.ppw")


def test_missing_runs_are_kept_and_located(ppw):
    workspace = two_revisions()
    Path("runs").rename("elsewhere")
    window = ppw(workspace)
    window.wait_label("This run is missing")
    window.wait_rows("Revisions", ["Status"], ["2 runs", "missing", "missing"] * 2)
    window.key("F2")
    window.answer_name_dialog("first")
    save(window)
    assert saved(workspace)["first"] == ["runs/before-1.ppw", "runs/before-2.ppw"]

    whole = Path("elsewhere/after-2.ppw").read_bytes()
    Path("elsewhere/after-2.ppw").write_bytes(whole[:len(whole) // 2])
    window.click("push button", "Locate…")
    window.answer_file_dialog("elsewhere/before-1.ppw")
    window.wait_rows("Revisions", ["Status"],
                     ["2 runs", "1 node", "2 nodes", "2 runs", "1 node", "unreadable"])
    window.click_row("Revisions", "after-2.ppw")
    window.wait_label("truncated")
    window.show_view("Scaling")
    window.wait_label("after-2.ppw of after is left out")
    save(window)
    assert saved(workspace)["after"] == ["elsewhere/after-1.ppw", "elsewhere/after-2.ppw"]

    Path("elsewhere/after-2.ppw").write_bytes(whole)
    window.key("F5")
    window.wait_rows("Scaling", ["Nodes"], ["1", "2", "1", "2"])


def test_unsaved_changes_are_asked_about(ppw):
    workspace = two_revisions()
    window = ppw(workspace)
    window.wait_revisions(*BOTH)
    window.key("ctrl+n")
    window.answer_name_dialog("third")
    window.key("alt+F4")
    window.click("push button", "Cancel")
    window.wait_active("frame")

    window.key("ctrl+shift+o")
    window.answer_file_dialog(workspace)
    window.wait_label("Save the changes")
    window.click("push button", "Discard")
    window.wait_revisions(*BOTH)
    window.wait_active("frame")

    window.key("ctrl+n")
    window.answer_name_dialog("fourth")
    run("ppwprof", "workspace", workspace, "add", "theirs", "runs/after-1.ppw")
    window.key("ctrl+q")
    window.click("push button", "Save")
    window.wait_label("Another program has changed it")
    window.click("push button", "Replace")
    assert window.process.wait(60) == 0
    assert list(saved(workspace)) == ["before", "after", "fourth"]


def test_runs_from_the_command_line_are_no_unsaved_change(ppw):
    for nodes in 16, 2:
        solver(f"runs/a-{nodes}.ppw")
    window = ppw("runs")
    window.wait_revisions(DEFAULT, "a-2.ppw", "a-16.ppw")
    window.key("ctrl+q")
    assert window.process.wait(60) == 0


def test_a_bad_workspace_names_its_fault(ppw):
    Path("w.pbw").write_text('<ppw-workspace version="7"/>')
    ppw("w.pbw", active="alert").wait_label("too new")


def test_a_slow_disk_blocks_nothing_and_work_can_be_cancelled(ppw):
    run("cc", "-xc", "-", "-shared", "-fPIC", "-o", "slow.so", input=SLOW_DISK)
    window = ppw(solver("slow.ppw"), solver("quick.ppw", sweep_ms=20),
                 env={"LD_PRELOAD": "./slow.so"})
    window.wait_rows("Revisions", ["Status"], ["2 runs", "loading…", "1 node"])
    window.click_row("Revisions", "quick.ppw")
    wait_for(lambda: window.rows("Profile Table", "Self")[0], "50.0 ms")
    Path("go").touch()
    window.wait_rows("Revisions", ["Status"], ["2 runs", "1 node", "1 node"])
    wait_for(lambda: window.rows("Profile Table", "Self")[0], "50.0 ms")
    wait_for(window.source_line)

    Path("stall").touch()
    window.turn_to("Call Durations")
    window.find("progress bar", "Working")
    window.click("push button", "Cancel")
    window.wait_label("The view was not computed")
    Path("stall").unlink()
    window.click("push button", "Start Again")
    wait_for(lambda: "relax" in window.get("chart").description)
    window.wait_at_rest()  # the bar that pulsed has stopped

    solver("b.ppw").rename("quick.ppw")  # so that nothing of it has been read
    window.turn_to("Experiment Info")
    window.key("F5")
    window.wait_label("116 ms")
    window.wait_rows("Revisions", ["Status"], ["2 runs", "1 node", "1 node"])
    window.key("ctrl+shift+e")
    window.wait_active("file chooser")
    Path("stall").touch()
    window.answer_file_dialog("all.html")
    window.wait_label("Writing the report")
    window.click("push button", "Cancel")
    wait_for(lambda: not window.get("push button", "Cancel").getState().contains(
        window.atspi.STATE_SENSITIVE))
    Path("stall").unlink()
    window.wait_active("frame")
    assert not list(Path().glob("*all.html*"))
