"""The views across sizes and revisions, in one window."""
from support.desktop import wait_for
from support.revisions import add, timed

SOURCE = "void solve(void) {{ relax({}); }}\nvoid setup(void) {{ }}\n"


def test_losses_laws_edits_and_the_trend(ppw):
    for revision, work in ("old", 1600), ("new", 400):
        add(revision, *(timed(f"{revision}{p}.ppw", {"setup": 40, "solve": work / p},
                              "region solve at=s.c:1; region setup at=s.c:2", p,
                              sources={"s.c": SOURCE.format(work)}) for p in (1, 2, 4, 8, 16)))
    window = ppw("w.pbw")
    window.show_view("Function Scaling")
    window.fill("Nodes", "16")
    wait_for(lambda: window.rows("Function Scaling", "Name", "Lost")[0], ("setup", "37.5 ms"))

    window.show_view("Model")
    window.fill("Predict for", "100")
    wait_for(lambda: window.rows("Model", "Time on p nodes", "Predicted")[:2],
             [("40.0 ms + 1.60 s / p", "56.0 ms"), ("40.0 ms + 400 ms / p", "44.0 ms")])
    window.click_row("Model", "solve")
    wait_for(lambda: "for 100 nodes: 16" in window.find("chart").description)

    window.show_view("Source Diff")
    wait_for(lambda: window.rows("Source Diff", "Edit", "Source")[1:], [
        ("-", "void solve(void) { relax(1600); }"), ("+", "void solve(void) { relax(400); }")])

    window.show_view("Trend")
    wait_for(lambda: ("new", "1", "faster", "solve")
             in window.rows("Trend", "Revision", "Nodes", "Verdict", "Changed most"))
