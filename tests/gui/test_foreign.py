"""Other tools' files in the window."""
import gzip
from pathlib import Path

from support.perfsuite import profile_report


def test_gzipped_perfsuite_report_opens(ppw):
    Path("report").write_bytes(gzip.compress(profile_report(1).encode()))
    window = ppw("report")
    window.turn_to("Profile Table")
    window.wait_rows("Profile Table", ["Name"], ["(outside functions)", "relax", "[libm.so]"])
    window.wait_label("samples times their period")
