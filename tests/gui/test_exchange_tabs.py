"""The tabs for transfers, operations and locks."""
import pytest

from support.desktop import wait_for
from support.exchanging import exchanges
from support.scripted import scripted


def test_transfers_are_grouped_and_filtered(ppw):
    window = ppw(exchanges())
    window.click("page tab", "Transfers")
    window.wait_rows("Transfers", ["From", "To", "Bytes"], [
        ("0", "1", "4,316"), ("1", "0", "8"), ("0", "0", "0")])
    window.choose("Grouping", "By source line")
    wait_for(window.source_line, "line 3")
    window.screenshot("transfers.png")
    window.choose("Size", "64 B to <1 KiB")
    window.wait_rows("Transfers", ["Call site", "Bytes"], [("ring.c:2", "220")])
    window.choose("Operation", "Gets")
    window.wait_label("none passes the filters")


def test_operations_and_locks(ppw):
    window = ppw(exchanges())
    window.click("page tab", "Operations")
    window.wait_rows("Operations", ["Node", "Inbound"], [("0", "0 ns"), ("1", "50 ns")])
    window.screenshot("operations.png")
    window.click("page tab", "Locks")
    wait_for(window.source_line, "line 6")
    window.click_row("Locks", "lock")
    window.key("Right", "Down")
    wait_for(window.source_line, "line 8")
    window.wait_rows("Locks", ["Name", "Held from"], [
        ("lock", "ring.c:8"), ("(the holder)", "ring.c:8"), ("lock", "")])


def test_a_serial_run_has_none_of_them(ppw):
    window = ppw(scripted("a.ppw", "0 enter main; 5 leave"))
    window.wait_rows("Profile Table", ["Name"], ["main"])
    assert window.get("page tab", "Scaling")
    for name in "Transfers", "Operations", "Locks":
        with pytest.raises(LookupError):
            window.get("page tab", name)
