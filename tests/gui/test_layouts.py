"""An array's layout, edited in the window."""
from support.desktop import wait_for
from support.scripted import scripted


def test_a_layout_follows_its_entries(ppw):
    window = ppw(scripted("a.ppw", "0 enter main; 5 leave"))
    window.show_view("Array Layout")
    window.fill("Dimensions", "2,3*THREADS")
    window.fill("Threads", "2")
    window.fill("Block size", "5")
    wait_for(lambda: "[1][4]: thread 0, block 2, phase 0" in window.get("chart").description)
    window.fill("Block size", "5/0")
    window.wait_label("divides by zero")
