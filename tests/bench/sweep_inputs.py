"""The sweeps' inputs: real recordings, of shapes that no other section has, at two sizes."""
import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import Command, Plan, run
from programs import CACHE, PREFIX, SOURCES
from tools import EVERY_CALL, ppw_events

GROWTH = 10
GOOGLETEST = Path("/usr/src/googletest/googletest")
COUNTERS = ("--counters=task-clock,page-faults", "--interval=0.001")
# Four threads on two processors must not spin.
PATIENT = {"OMP_WAIT_POLICY": "passive", "OMPI_MCA_mpi_yield_when_idle": "1",
           "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


@dataclass(frozen=True)
class Input:
    """A folder with run.ppw, and w.pbw that has it in the first of two revisions."""

    shape: str
    folder: Path
    events: int


def compiled(name: str, *command: str | Path) -> Path:
    digest = hashlib.sha256(repr(command).encode())
    for path in [*command, PREFIX / "bin/ppwcc", *sorted(PREFIX.glob("lib/ppw/*module*.a"))]:
        if isinstance(path, Path):
            digest.update(path.read_bytes())
    program = CACHE / f"{name}-{digest.hexdigest()[:8]}"
    if not program.exists():
        for stale in CACHE.glob(f"{name}-*"):
            stale.unlink()
        run([*command, "-o", CACHE / name])
        os.rename(CACHE / name, program)
    return program


def templates(count: int) -> Command:
    """googletest's own tests of its printers, with nothing inlined."""
    sources = ["src/gtest-all.cc", "src/gtest_main.cc", "test/googletest-printers-test.cc"]
    program = compiled("templates", "ppwc++", "-O0", f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include",
                       *(GOOGLETEST / source for source in sources))
    return [program, f"--gtest_repeat={max(1, count // GROWTH)}",
            "--gtest_filter=" + ("*" if count >= GROWTH else "PrintStlContainer*")]


def hybrid(count: int) -> Command:
    program = compiled("hybrid", "ppwmpicc", "-O2", "-fopenmp", SOURCES / "hybrid.c")
    return ["--heap", "--io", *COUNTERS, "mpirun", "--oversubscribe", "--bind-to", "none", "-n",
            "2", program, str(count)]


def arrays(count: int) -> Command:
    program = compiled("arrays", "ppwshmemcc", "-O2", SOURCES / "arrays.c")
    return ["oshrun", "--mca", "memory", "^patcher", "--oversubscribe", "-n", "2", program,
            str(count)]


def lopsided(name: str, *options: str) -> Callable[[int], Command]:
    return lambda count: [*options, compiled("shapes", "ppwcc", "-O1", "-pthread",
                                             SOURCES / "shapes.c"), name, str(count)]


@dataclass(frozen=True)
class Shape:
    command: Callable[[int], Command]
    count: int  # of the small one
    sizes: Sequence[int] = ()  # of further runs, for the views across runs


SHAPES = {
    "templates": Shape(templates, 1, sizes=(2, 4, 8)),
    "hybrid": Shape(hybrid, 400),
    "arrays": Shape(arrays, 50),
    "recursion": Shape(lopsided("recursion"), 1000),
    "threads": Shape(lopsided("threads", *COUNTERS), 400),
    "phases": Shape(lopsided("phases", *COUNTERS), 2000),
}


def record(name: str, count: int) -> Input:
    shape, folder = SHAPES[name], Path(f"{name}-{count}")
    folder.mkdir()
    paths = [folder / "run.ppw", *(folder / f"{size}.ppw" for size in shape.sizes)]
    for path, size in zip(paths, [0, *shape.sizes]):
        options = [f"--nodes={size}"] if size else []
        run([*EVERY_CALL, f"--output={path}", *options, *shape.command(count)], PATIENT)
    run(["ppwprof", "slice", paths[0], "--profile-only", f"--output={folder}/next.ppw"])
    run(["ppwprof", "workspace", folder / "w.pbw", "add", "v1", *paths])
    run(["ppwprof", "workspace", folder / "w.pbw", "add", "v2", folder / "next.ppw"])
    return Input(name, folder, ppw_events(paths[0]))


def inputs(plan: Plan) -> list[tuple[Input, Input]]:
    """Each shape, small and with ten times the work."""
    shrink = 1 if plan.seconds >= 1 else GROWTH
    counts = {name: max(1, shape.count // shrink) for name, shape in SHAPES.items()}
    return [(record(name, count), record(name, count * GROWTH)) for name, count in counts.items()]


def listed(heading: str) -> dict[str, list[str]]:
    """The lines of a part of `ppwprof --help`, by their first word."""
    part = run(["ppwprof", "--help"]).output.split(f"{heading}:\n")[1].split("\n\n")[0]
    return {line.split()[0]: re.split(",? +", line.strip())[1:]
            for line in part.splitlines() if line[2] != " "}
