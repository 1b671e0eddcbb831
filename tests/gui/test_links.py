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
    assert window.get("text", "Source").description == "60.0 ms in its calls"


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
    box = window.get("chart").queryComponent().getExtents(window.atspi.DESKTOP_COORDS)
    window.click_at((box.x + box.width // 3, box.y + 62))
    wait_for(lambda: window.selected("Compare"), "relax")
    window.key("ctrl+p")
    wait_for(lambda: window.rows(PROFILE, "Name", "Self")[0], ("relax", "39.0 ms"))
