"""What leads where: cells and charts to rows, rows to lines, and lines to their times."""
from support.desktop import wait_for
from support.product import run
from support.scripted import scripted
from support.solver_runs import MS, SOURCE, solver

PROFILE, TREE = "Profile Table", "Tree Table"


def test_the_gutter_gives_a_line_its_time(ppw):
    window = ppw(solver("a.ppw", extra=f"line relax solver.c:1 7 {7 * MS}"))
    wait_for(lambda: window.get("text", "Source").description, "~7.00 ms on the line itself")
    window.choose("Grouping", "By call site")
    wait_for(window.source_line, "relax(); /* second sweep */")
    wait_for(lambda: window.get("text", "Source").description, "60.0 ms in its calls")


def test_the_hot_path_unfolds_to_its_end(ppw):
    calls = "; ".join(f"{depth} enter f{depth}" for depth in range(12))
    window = ppw(scripted("a.ppw", f"""
        {calls}; 20 enter brief; 21 leave; {"; ".join(["1000 leave"] * 12)}"""))
    window.show_view(TREE)
    window.click_row(TREE, "f0")
    assert "f11" not in window.rows(TREE, "Name")
    window.key("shift+F10")
    window.click("menu item", "Unfold Hot Path")
    wait_for(lambda: window.selected(TREE), "f11")
    window.key("ctrl+p")
    wait_for(lambda: window.selected(PROFILE), "f11")


def test_two_revisions_stand_side_by_side(ppw):
    edited = "/* one */\n/* two */\n" + SOURCE.replace("the hot loop", "now blocked")
    for name, source, shift, end in ("old", SOURCE, 0, 90), ("new", edited, 2, 40):
        scripted(f"{name}.ppw", f"""
            region main at=solver.c:{7 + shift}; region relax at=solver.c:{1 + shift}
            0 enter main; {MS} enter relax; {end * MS} leave; {end * MS} leave""",
                 sources={"solver.c": source})
        run("ppwprof", "workspace", "w.pbw", "add", name, f"{name}.ppw")
    window = ppw("w.pbw")
    window.show_view("Compare")
    wait_for(window.source_line, "void relax(void) { /* now blocked */ }")
    wait_for(lambda: window.source_line("Base source"), "void relax(void) { /* the hot loop */ }")
    window.wait_label("1 change")

    def level(panel):
        text = window.get("text", panel).queryText()
        return text.getCharacterExtents(text.caretOffset, window.atspi.DESKTOP_COORDS)[1]

    window.click_row("Compare", "main")
    wait_for(lambda: window.source_line("Base source"), "int main(void)")
    wait_for(lambda: level("Source") - level("Base source"), 0)
    window.key("ctrl+j")
    wait_for(window.source_line, "/* one */")

    # The first bar lies below the chart's title and legend.
    box = window.box("chart")
    window.click_at((box.x + box.width // 3, box.y + 62))
    wait_for(lambda: window.selected("Compare"), "relax")
    window.key("ctrl+p")
    wait_for(lambda: window.rows(PROFILE, "Name", "Self")[0], ("relax", "39.0 ms"))


def test_a_flame_graph_zooms_pans_and_leads_to_lines(ppw):
    window = ppw(solver("a.ppw"), "--view=flame")

    def shows_report():
        told = window.get("chart").description
        return "main" in told and ("yes" if "report" in told else "no")

    wait_for(shows_report, "yes")
    wait_for(window.source_line)  # its panel takes room from the chart
    x, y = window.settled_middle(lambda: window.get("chart"))
    box = window.box("chart")
    window.click_at((x, box.y + 90))  # the third level
    wait_for(window.source_line, "void relax(void) { /* the hot loop */ }")
    window.xdotool("click", "--repeat", 3, "--delay", 0, 4)
    wait_for(shows_report, "no")
    window.drag((x + 400, y), (x - 400, y))
    wait_for(shows_report, "yes")
    window.key("Left", "Left", "Left")
    wait_for(shows_report, "no")
    window.click("push button", "Show All")
    wait_for(shows_report, "yes")


def test_rows_lead_to_threads_and_a_range_narrows_them(ppw):
    window = ppw(scripted("a.ppw", f"""
        thread; 0 enter work; {MS} enter read@solver.c:4; {4 * MS} leave; {30 * MS} leave
        thread; 0 enter work; {MS} enter read@solver.c:5; {2 * MS} leave; {10 * MS} leave""",
                          sources={"solver.c": SOURCE}))
    place = window.row_place(PROFILE, "read")
    window.click_at(place)
    wait_for(window.source_line, "relax(); /* first sweep */")
    window.wait_label("its costliest call")
    window.xdotool("click", "--repeat", 3, "--delay", 0, 1)
    window.wait_rows("Thread Breakdown", ["Name", "Self"],
                     [("read", "3.00 ms"), ("read", "1.00 ms")])

    window.turn_to("Timeline")
    window.wait_label("Showing")
    window.key("ctrl+f")
    window.type("read")
    window.key("Return")
    window.wait_label("read: Thread 0")
    window.key("Escape", "s")
    window.turn_to(PROFILE)
    window.wait_rows(PROFILE, ["Name", "Self"], [("read", "4.00 ms"), ("work", "2.00 ms")])
    window.turn_to("Last Calls")
    window.wait_label("not only the selected range")
    window.click("push button", "3.00 ms from 1.00 ms")
    window.turn_to(PROFILE)
    window.wait_rows(PROFILE, ["Name", "Self"], [("work", "36.0 ms"), ("read", "4.00 ms")])
