"""Other tools' files in the window."""
import gzip
from pathlib import Path

import pytest

from support.desktop import wait_for
from support.perfsuite import profile_report
from support.product import info, rows, run
from support.stepping import stepping


def test_gzipped_perfsuite_report_opens(ppw):
    Path("report").write_bytes(gzip.compress(profile_report(1).encode()))
    window = ppw("report")
    window.turn_to("Profile Table")
    window.wait_rows("Profile Table", ["Name"], ["(outside functions)", "relax", "[libm.so]"])
    window.wait_label("samples times their period")


def test_run_is_sliced_and_exported_and_the_export_opens(ppw):
    window = ppw(stepping(), "--view=timeline")
    window.wait_label("Showing")
    window.key("ctrl+f")
    window.type("stall")
    window.key("Return")
    window.wait_label("stall: Node 2")
    window.key("Escape", "s", "Escape")
    window.wait_label("Selected 6.60 us to 8.60 us")
    window.menu("File", "Save Slice…")
    window.answer_file_dialog("part.ppw")
    wait_for(Path("part.ppw").exists)
    assert info("part.ppw")["wall_ns"] == rows("profile", "part.ppw")["stall"]["self_ns"] == 2000

    window.wait_active("frame")
    window.click("menu", "File")
    window.click("menu", "Export Run As")
    window.click("menu item", "Chrome trace JSON…")
    window.answer_file_dialog("steps.json")
    wait_for(Path("steps.json").exists)
    window.wait_active("frame")
    window.key("ctrl+o")
    window.answer_file_dialog("steps.json")
    window.wait_revisions("Default Revision", "steps.ppw", "steps.json")
    window.turn_to("Profile Table")
    wait_for(lambda: dict(window.rows("Profile Table", "Name", "Calls"))["solve"], "40")


def test_trace_that_is_a_folder_opens(ppw):
    exported = run("ppwprof", "export", stepping(), "--as=otf2", "--output=archive", status=None)
    if exported.returncode:
        pytest.skip(exported.stderr)
    window = ppw("archive")
    window.wait_revisions("Default Revision", "archive")
    wait_for(lambda: dict(window.rows("Profile Table", "Name", "Calls"))["solve"], "40")
