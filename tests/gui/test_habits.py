"""Copying, exporting, the layout, recent files, the keyboard, and the line to an editor."""
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from support.desktop import wait_for
from support.product import run
from support.scripted import scripted
from support.solver_runs import MS, solver, two_revisions

PROFILE, TREE = "Profile Table", "Tree Table"
ODD_NAME = b'=cmd,"x" \xff'.decode(errors="surrogateescape")


def copy_both_ways(window):
    """The command that the window copies, once that gives the same bytes as its CSV."""
    window.key("ctrl+shift+m")
    command = wait_for(lambda: (text := window.clipboard()).startswith(b"ppwprof ") and text)
    expected = run("sh", "-c", command.decode() + " --format=csv", text=False).stdout
    window.key("ctrl+shift+c")
    wait_for(window.clipboard, expected)
    return shlex.split(command.decode())


def test_csv_and_command_follow_what_is_on_screen(ppw):
    window = ppw(solver("it's a.ppw", extra=f"""
        region odd name='{ODD_NAME}'; thread; 0 enter odd; {MS} leave"""))
    path = str(Path("it's a.ppw").resolve())
    wait_for(lambda: len(window.rows(PROFILE, "Name")), 5)
    assert copy_both_ways(window) == ["ppwprof", "profile", path]

    window.choose("Aggregation", "Max")
    wait_for(lambda: "Threads" in window.titles(PROFILE))
    window.click_header(PROFILE, 0)
    wait_for(lambda: window.rows(PROFILE, "Name")[-1], "solve")
    window.click_header(PROFILE, 0)
    window.key("ctrl+f")
    window.type("re")
    window.wait_rows(PROFILE, ["Name"], ["report", "relax"])
    assert copy_both_ways(window) == [
        "ppwprof", "profile", "--aggregate=max", "--sort=name", "--reverse", "--search=re", path]


def test_views_across_revisions_are_copied_and_exported(ppw):
    window = ppw(two_revisions())
    window.show_view("Compare")
    wait_for(lambda: window.rows("Compare", "Name")[0], "relax")
    assert copy_both_ways(window)[-2:] == ["before", "after"]

    window.show_view("Scaling")
    window.choose("Chart", "Speedup")
    wait_for(lambda: window.get("chart", "Speedup").description)
    for name, options in ("s.svg", ["--chart=speedup"]), ("s.json", []):
        window.key("ctrl+e")
        window.answer_file_dialog(name)
        wait_for(Path(name).exists)
        run("ppwprof", "scaling", "w.pbw", *options, f"--output=cli-{name}")
        window.wait_active("frame")
    window.key("ctrl+shift+e")
    window.answer_file_dialog("all")
    wait_for(Path("all.html").exists)
    assert "Profile Table" in Path("all.html").read_text()
    assert Path("s.svg").read_bytes() == Path("cli-s.svg").read_bytes()
    assert Path("s.json").read_bytes() == Path("cli-s.json").read_bytes()


def test_the_layout_is_kept_and_the_workspace_is_recent(ppw):
    workspace = two_revisions("kept")
    window = ppw(workspace)
    window.click_row("Revisions", "after-2.ppw")
    window.show_view(TREE)
    window.click("check box", "By callers")
    window.choose("Metric", "Calls")
    window.click("toggle button", "Columns")
    window.click("check box", "Total")
    window.click("check box", "Class")
    window.key("Escape", "ctrl+s")
    wait_for(lambda: ElementTree.parse(workspace).find("layout[@view='tree']") is not None)
    window.key("ctrl+q")
    assert window.process.wait(60) == 0

    window = ppw()
    window.click("push button", "w.pbw  (kept)")
    wait_for(lambda: window.rows(TREE, "Name", "Self", "Class")[0], ("relax", "50.0 ms", "compute"))
    assert "Total" not in window.titles(TREE)
    assert {"--callers", "--sort=calls"} <= set(copy_both_ways(window))


def test_the_keyboard_reaches_views_and_an_editor_hears_of_lines(ppw):
    window = ppw("-c", solver("a.ppw"), stdout=subprocess.PIPE)
    wait_for(window.source_line, "void relax(void) { /* the hot loop */ }")
    window.key("ctrl+f", "Return", "Down")
    wait_for(window.source_line, "int main(void)")
    window.key("ctrl+Next")
    window.find("tree table", TREE)
    window.key("alt+6")
    window.find("tree table", "Last Calls")
    window.key("alt+Left")
    window.find("tree table", TREE)

    window.key("ctrl+d", "ctrl+question")
    window.wait_label("Copy as CSV")
    wait_for(window.title, "Keyboard Shortcuts")
    window.key("Escape")
    wait_for(lambda: "Parallel" in window.title())
    window.key("ctrl+q")
    told = window.process.communicate()[0].decode().splitlines()
    assert told[:2] == ["source solver.c 1", "source solver.c 7"] and told[-1] == "exit"


def test_every_view_opens_and_names_its_controls(ppw):
    window = ppw(two_revisions())
    groups = window.find("page tab list", "Groups of views")
    titles = [view.name for group in groups if group.getRoleName() == "page tab"
              for view in group[0]]
    assert len(titles) >= 15
    controls = {"push button", "toggle button", "check box", "combo box", "text", "tree table",
                "chart"}
    for title in titles:
        window.turn_to(title)
        wait_for(lambda: [node.getRoleName() for node in window.walk(groups)
                          if node.getRoleName() in controls and not node.name], [])


def test_long_names_are_shortened_and_whole_on_hover(ppw):
    name = f"ns::grid<{', '.join(['std::vector<std::pair<int, double>>'] * 6)}>::relax(int)"
    window = ppw(scripted("a.ppw", f"region f name='{name}'; 0 enter f; 9 leave"),
                 env={"GDK_SCALE": "2", "GDK_DPI_SCALE": "0.5"})
    shown = wait_for(lambda: window.rows(PROFILE, "Name")[0])
    assert shown.startswith("ns::grid<...>::relax(")
    x, y = window.row_place(PROFILE, shown)
    window.hover((2 * x, 2 * y))
    window.click_at((2 * x, 2 * y), button=3)
    window.key("n")
    wait_for(window.clipboard, name.encode())
