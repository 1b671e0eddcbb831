"""Runs every GLib test program: tests/unit/NAME_test.c is built as tests/unit/NAME_test."""
import pytest

from support.product import BUILD, ROOT, run

NAMES = sorted(source.stem for source in (ROOT / "tests/unit").glob("*_test.c"))


@pytest.mark.parametrize("name", NAMES)
def test_program(name):
    report = run(BUILD / "tests/unit" / name, status=None)
    assert report.returncode == 0, report.stdout + report.stderr
    assert "\nok 1 " in report.stdout
