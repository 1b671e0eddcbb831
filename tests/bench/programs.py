"""The workloads, their cached builds, and runs that check their results."""
import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measuring import BUILD, Command, Failure, Outcome, run

SOURCES = Path(__file__).resolve().parent / "workloads"
CACHE = BUILD / "bench/programs"
PREFIX = BUILD / "prefix"
CXX = {"gcc": "g++", "clang": "clang++"}


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: tuple[str | Path, ...]  # to the compiler, besides the driver
    files: Callable[[], Sequence[Path]] = list
    is_cxx: bool = False


def images() -> list[Path]:
    made = [CACHE / "waves.png", CACHE / "waves.jpg"]
    if not all(image.exists() for image in made):
        run(["gcc", "-O1", "-DSTB_IMAGE_WRITE_IMPLEMENTATION", SOURCES / "make_images.c", "-lm",
             "-o", CACHE / "make_images"])
        run([CACHE / "make_images", *made])
    return made


DUKTAPE = Workload("duktape", ("-I/usr/share/duktape", SOURCES / "javascript.c",
                               Path("/usr/share/duktape/duktape.c")),
                   lambda: [SOURCES / "orders.js"])
JSON = Workload("json", (SOURCES / "json.cc",), is_cxx=True)
IMAGES = Workload("images", ("-DSTB_IMAGE_IMPLEMENTATION", SOURCES / "images.c"), images)
NUMERIC = Workload("numeric", (SOURCES / "numeric.c",))
RECURSION = Workload("recursion", (SOURCES / "recursion.c",))
CLOCK = Workload("clock", (SOURCES / "clock.c",))


def compile_once(workload: Workload, compiler: str, flavour: str, output: Path) -> Outcome:
    """`flavour` is plain, ppw, or pg for uftrace."""
    real, wrapper = (CXX[compiler], "ppwc++") if workload.is_cxx else (compiler, "ppwcc")
    start = {"plain": [real], "pg": [real, "-pg"], "ppw": [wrapper]}[flavour]
    return run([*start, "-O2", *workload.inputs, SOURCES / "driver.c", "-lm", "-o", output],
               env={"PPW_CC": compiler, "PPW_CXX": CXX[compiler]})


@cache
def build(workload: Workload, compiler: str, flavour: str) -> Path:
    """Builds anew only when the sources, the compiler or our part in the build have changed."""
    read = [word for word in workload.inputs if isinstance(word, Path)]
    read += [SOURCES / "driver.c", Path(__file__)]
    if flavour == "ppw":
        read += [PREFIX / "bin/ppwcc", *sorted(PREFIX.glob("lib/ppw/*module*.a"))]
    digest = hashlib.sha256(run([compiler, "--version"]).output.encode())
    for path in read:
        digest.update(path.read_bytes())
    stem = f"{workload.name}-{compiler}-{flavour}"
    program = CACHE / f"{stem}-{digest.hexdigest()[:8]}"
    if not program.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        for stale in CACHE.glob(f"{stem}-*"):
            stale.unlink()
        compile_once(workload, compiler, flavour, CACHE / stem)
        os.rename(CACHE / stem, program)
    return program


class Job:
    """A workload at one size. However it is built and recorded, its checksum must be the same."""

    def __init__(self, workload: Workload, units: int, compiler: str = "gcc") -> None:
        self.workload, self.units, self.compiler = workload, units, compiler
        self.checksum: str | None = None

    def command(self, flavour: str) -> Command:
        return [build(self.workload, self.compiler, flavour), str(self.units),
                *self.workload.files()]

    def run(self, flavour: str, tool: Command = ()) -> Outcome:
        outcome = run([*tool, *self.command(flavour)])
        checksum = outcome.output.split()[0]
        if self.checksum not in (None, checksum):
            raise Failure(f"{self.workload.name} changed its result under {tool}")
        self.checksum = checksum
        return outcome

    def timer(self, flavour: str, tool: Command = ()) -> Callable[[], float]:
        return lambda: self.run(flavour, tool).seconds

    def peak_bytes(self, flavour: str, tool: Command = ()) -> int:
        return int(self.run(flavour, tool).output.split()[1]) * 1024


@cache
def job_lasting(workload: Workload, seconds: float, compiler: str) -> Job:
    """A job whose plain build takes a little over `seconds`."""
    units = 1
    while (taken := Job(workload, units, compiler).run("plain").seconds) < seconds / 8:
        units *= 2
    return Job(workload, int(units * seconds / taken * 1.1) + 1, compiler)
