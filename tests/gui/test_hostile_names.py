"""Names stay text in the window. Markup that does not parse would end it, as any warning does."""
from support.desktop import wait_for
from support.faults import some
from support.hostile import TRICKS, hostile_workspace


def test_tabs_show_hostile_names_as_text(ppw):
    window = ppw(hostile_workspace())
    wait_for(lambda: any(name.startswith(TRICKS[0]) for name in window.rows("Revisions", "Name")))
    window.turn_to("Profile Table")
    wait_for(lambda: any("&evil;" in name for name in window.rows("Profile Table", "Name")))
    window.wait_label(TRICKS[0])
    window.click_row("Revisions", window.rows("Revisions", "Name")[2])
    groups = window.find("page tab list", "Groups of views")
    titles = [view.name for group in groups if group.getRoleName() == "page tab"
              for view in group[0]]
    for title in [*some(titles, 3, seed=1), "Timeline"]:
        window.turn_to(title)
        wait_for(lambda: [node for node in window.walk(groups)
                          if node.getRoleName() in ("progress bar", "animation")], [])
    assert window.process.poll() is None
