"""Puts the installed product on PATH, gives each test a folder, and prints the closing count."""
import os

import pytest

pytest.register_assert_rewrite("support")

from support import emulation  # noqa: E402
from support.building import need  # noqa: E402
from support.mpi import MPIRUN, ON_ONE_SMALL_MACHINE  # noqa: E402
from support.product import IS_EMULATED, PREFIX  # noqa: E402

os.environ["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PPW_AGENT_DIR", f"{tmp_path}-agent")


@pytest.fixture(params=MPIRUN)
def mpirun(request, monkeypatch):
    """Each MPI's launcher in turn, with the wrappers set to its compilers."""
    need(MPIRUN[request.param][0], f"mpicc.{request.param}")
    for name, value in ON_ONE_SMALL_MACHINE.items():
        monkeypatch.setenv(name, value)
    for variable, compiler in (("MPICC", "mpicc"), ("MPICXX", "mpicxx"), ("MPIFC", "mpifort")):
        monkeypatch.setenv(f"PPW_{variable}", f"{compiler}.{request.param}")
    return MPIRUN[request.param]


@pytest.fixture
def oshrun(monkeypatch):
    need("oshcc")
    for name, value in ON_ONE_SMALL_MACHINE.items():
        monkeypatch.setenv(name, value)
    return ["oshrun", "--mca", "memory", "^patcher"]


def pytest_collection_modifyitems(config, items):
    if IS_EMULATED:
        emulation.choose(config, items)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
