"""Runs every GLib test program: tests/unit/NAME_test.c is built as tests/unit/NAME_test."""
import pytest

from support.product import BUILD, ROOT, run
from support.sanitizers import SANITIZER

NAMES = sorted(source.stem for source in (ROOT / "tests/unit").glob("*_test.c"))
# Their exhaustive cases take minutes under TSan, and reach no thread that these do not.
BRIEF = {"events_test": ["-p", "/events/small-chunks", "-p", "/events/threads"],
         "store_damage_test": ["-p", "/damage/rewritten"]} if SANITIZER == "thread" else {}


@pytest.mark.parametrize("name", NAMES)
def test_program(name):
    if SANITIZER == "thread" and name == "deflate_test":
        pytest.skip("has no threads, and takes TSan long")
    report = run(BUILD / "tests/unit" / name, *BRIEF.get(name, []), status=None)
    assert report.returncode == 0, report.stdout + report.stderr
    assert "\nok 1 " in report.stdout
