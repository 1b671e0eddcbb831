"""The tabs, the source panel and the experiment's information, on runs with known numbers."""
from support.desktop import wait_for
from support.product import run, view
from support.scripted import scripted
from support.solver_runs import MS, solver, two_revisions

PROFILE, TREE = "Profile Table", "Tree Table"


def test_help_and_version_need_no_display(desktop):
    nowhere = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "GDK_BACKEND": "x11"}
    assert "[INPUT...]" in run("ppw", "--help", env=nowhere).stdout
    assert run("ppw", "--version", env=nowhere).stdout.startswith("ppw ")
    assert "--wrong" in run("ppw", "--wrong", env=nowhere, status=2).stderr
    assert "ppwprof" in run("ppw", env=nowhere, status=1).stderr


def test_profile_unfolds_call_sites_and_the_source_follows(ppw):
    window = ppw(solver("a.ppw"))
    window.wait_rows(PROFILE, ["Name", "Self", "Calls"], [
        ("relax", "100 ms", "2"), ("main", "10.0 ms", "1"), ("solve", "5.00 ms", "1"),
        ("report", "1.00 ms", "1")])
    wait_for(window.source_line, "void relax(void) { /* the hot loop */ }")
    window.click_row(PROFILE, "relax")
    window.key("Right", "Down")
    wait_for(lambda: window.rows(PROFILE, "Call site", "Self")[1:3],
             [("solver.c:5", "60.0 ms"), ("solver.c:4", "40.0 ms")])
    wait_for(window.source_line, "relax(); /* second sweep */")

    window.click_header(PROFILE, 0)
    window.wait_rows(PROFILE, ["Name"], ["main", "relax", "relax", "relax", "report", "solve"])
    window.click_header(PROFILE, 0)
    window.wait_rows(PROFILE, ["Name"], ["solve", "report", "relax", "relax", "relax", "main"])
    window.click_row(PROFILE, "report")
    window.wait_label("No snapshot of this file")
    window.wait_label("report.c:3")

    window.key("ctrl+f")
    window.type("MAI")
    window.wait_rows(PROFILE, ["Name"], ["main"])
    wait_for(window.source_line, "int main(void)")
    window.type("x")
    window.wait_label("No row matches")
    window.key("Escape")
    window.wait_rows(PROFILE, ["Name"], ["solve", "report", "relax", "main"])


def test_source_inside_an_amalgamation(ppw):
    whole = ('#line 1 "a.c"\nnot this\n#line 7 "b.c"\nseven\neight\n'
             '#line 1 "twice.c"\none way\n#line 1 "twice.c"\nanother way\n')
    window = ppw(scripted("a.ppw", """
        region f at=/src/b.c:8; region g at=/src/twice.c:1
        0 enter f; 9 enter g; 10 leave; 10 leave""", sources={"/src/all.c": whole}))
    wait_for(window.source_line, "eight")
    window.wait_label("within /src/all.c")
    window.click_row(PROFILE, "g")
    window.wait_label("No snapshot of this file")


def test_tree_top_down_and_by_callers(ppw):
    window = ppw(solver("a.ppw"))
    window.show_view(TREE)
    window.wait_rows(TREE, ["Name", "Total"], [
        ("main", "116 ms"), ("solve", "105 ms"), ("relax", "100 ms"), ("report", "1.00 ms")])
    window.click("check box", "By callers")
    wait_for(lambda: window.rows(TREE, "Name", "Self")[0], ("relax", "100 ms"))
    wait_for(lambda: ("main", "100 ms") in window.rows(TREE, "Name", "Self"))


def test_threads_are_picked_and_aggregated(ppw):
    window = ppw(scripted("a.ppw", f"""
        thread; 0 enter work; {30 * MS} leave
        thread name=helper; 0 enter work; {10 * MS} leave"""))
    window.wait_rows(PROFILE, ["Self"], ["40.0 ms"])
    window.choose("Aggregation", "Mean")
    window.wait_rows(PROFILE, ["Self"], ["20.0 ms"])
    window.click("toggle button", "Thread")
    window.click_at(window.settled_middle(
        lambda: window.get("table", "Threads").queryTable().getAccessibleAt(2, 0)))
    window.wait_rows(PROFILE, ["Self"], ["10.0 ms"])


def test_marks_notices_and_names_stay_text(ppw):
    name = "<b>hot</b> &amp; %s"
    window = ppw(scripted(b"<i>&\xff.ppw".decode(errors="surrogateescape"), f"""
        notice lost '<u>Some</u> events & more were lost.'
        region hot throttled=1 name='{name}'
        0 enter main; 0 enter hot; {MS} leave; {9 * MS} sample {5 * MS} 0 hot; {9 * MS} leave"""))
    wait_for(lambda: window.rows(PROFILE, "Name", "Self", "Calls")[0], (name, "~6.00 ms", ">=1"))
    window.wait_label("<u>Some</u> events & more were lost.")
    assert window.rows("Revisions", "Name")[1].startswith("<i>&")


def test_scaling_and_comparison(ppw):
    window = ppw(two_revisions())
    window.show_view("Scaling")
    window.wait_rows("Scaling", ["Revision", "Nodes", "Run time"], [
        ("before", "1", "216 ms"), ("before", "2", "116 ms"),
        ("after", "1", "116 ms"), ("after", "2", "66.0 ms")])
    window.wait_described("chart", "Run time", "after: Nodes 2, Run time 66.0 ms")
    window.wait_described("chart", "Speedup", "before: Nodes 2, Speedup 1.86")

    window.show_view("Compare")
    wait_for(lambda: window.rows("Compare", "Name", "Change", "Verdict")[0],
             ("relax", "-100 ms", "faster"))
    window.wait_described("chart", "Self time", "Base self 200 ms, New self 100 ms")
    window.choose("Base", "after")
    window.wait_label("Choose two different revisions")
    window.choose("New", "before")
    wait_for(lambda: window.rows("Compare", "Name", "Verdict")[0], ("relax", "slower"))


def test_information_follows_the_selected_run(ppw):
    window = ppw(two_revisions())
    window.wait_label("216 ms")
    window.click_row("Revisions", "after-2.ppw")
    window.wait_label("66.0 ms")
    window.menu("View", "Experiment Info")
    wait_for(lambda: dict(window.rows("Experiment Info", "Key", "Value"))["ident"],
             "$Id: solver 1.7 $")


def test_search_among_many_rows(ppw):
    window = ppw(scripted("a.ppw", "generate functions=100000", trace=False))

    def count():
        return window.get("tree table", PROFILE).queryTable().nRows

    first = wait_for(count)
    scrollbar = wait_for(lambda: [
        node for node in window.get("tree table", PROFILE).parent
        if node.getRoleName() == "scroll bar" and node.queryValue().maximumValue > first][0])
    scrollbar.queryValue().currentValue = scrollbar.queryValue().maximumValue
    wait_for(lambda: count() > first)
    window.key("ctrl+f")
    window.type("f98765")
    wait_for(lambda: window.get("tree table", PROFILE).queryTable().nRows, 1)
    window.wait_rows(PROFILE, ["Name"], ["f98765"])


def test_the_end_of_a_long_table_is_within_reach(ppw):
    window = ppw(scripted("a.ppw", "generate functions=1200", trace=False))
    last = view("profile", "a.ppw")["rows"][-1]["name"]
    window.click_at(window.settled_middle(
        lambda: window.get("tree table", PROFILE).queryTable().getAccessibleAt(0, 0)))
    window.key("End")
    wait_for(lambda: window.selected(PROFILE), last)
