"""The tabs for transfers, operations and locks."""
from support.desktop import wait_for
from support.exchanging import exchanges
from support.scripted import scripted


def test_transfers_are_grouped_and_filtered(ppw):
    window = ppw(exchanges())
    window.show_view("Transfers")
    window.wait_rows("Transfers", ["From", "To", "Bytes"], [
        ("0", "1", "4,316"), ("1", "0", "8"), ("0", "0", "0")])
    window.click("toggle button", "Rows by")
    window.click("check box", "line")
    window.key("Escape")
    wait_for(window.source_line, "line 3")
    window.click("toggle button", "Options")
    window.fill("Least size", "many")
    window.wait_label("--min-size takes a number of bytes")
    window.fill("Least size", "64")
    window.fill("Largest size", "1023")
    window.key("Escape")
    wait_for(lambda: window.get("toggle button", "Options").description, "Options (2)")
    window.wait_rows("Transfers", ["Call site", "Bytes"], [("ring.c:2", "220")])
    window.choose("Operation", "Gets")
    window.wait_label("none passes the filters")


def test_operations_and_locks(ppw):
    window = ppw(exchanges())
    window.show_view("Operations")
    window.wait_rows("Operations", ["Node", "Inbound"], [("0", "0 ns"), ("1", "50 ns")])
    window.show_view("Locks")
    wait_for(window.source_line, "line 6")
    window.click_row("Locks", "lock")
    window.key("Right", "Down")
    wait_for(window.source_line, "line 8")
    window.wait_rows("Locks", ["Name", "Held from"], [
        ("lock", "ring.c:8"), ("(the holder)", "ring.c:8"), ("lock", "")])


def test_empty_views_say_what_would_fill_them_and_layouts_can_be_tried(ppw):
    window = ppw(scripted("a.ppw", "0 enter main; 5 leave"))
    window.show_view("Leaks")
    window.wait_label("ppwrun --heap")
    window.show_view("Transfers")
    window.wait_label("MPI, SHMEM or UPC")

    window.show_view("Array Layout")
    window.fill("Dimensions", "[10]")
    window.fill("Block size", "3")
    window.fill("Threads", "3")
    wait_for(lambda: window.get("chart").description.count("thread 0"), 4)
