"""Gives each worker one desktop, and each test the programs that it starts there."""
import contextlib
import importlib.util
import shutil
import tempfile

import pytest

from support.desktop import Analyzer, Desktop
from support.product import PREFIX


@pytest.fixture(scope="session")
def desktop():
    if not (PREFIX / "bin/ppw").exists():
        pytest.skip("built with --disable-gui")
    absent = [tool for tool in ("Xvfb", "dbus-run-session", "openbox", "xdotool", "xclip")
              if not shutil.which(tool)]
    if absent or not importlib.util.find_spec("pyatspi"):
        pytest.skip(f"needs {', '.join(absent) or 'python3-pyatspi'}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # short, for its sockets
        with contextlib.closing(Desktop(home)) as started:
            started.open()
            yield started


@pytest.fixture
def ppw(desktop):
    """Starts the analyzer. The test fails if that ends with an error."""
    started = []

    def start(*inputs, active="frame", **options):
        started.append(Analyzer(desktop, *inputs, **options))
        if active:
            started[-1].wait_active(active)
        return started[-1]

    yield start
    if started:
        started[-1].screenshot("last-screen.png")
    assert {program.close() for program in started} <= {None, 0}
