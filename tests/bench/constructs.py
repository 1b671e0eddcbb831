"""The section on locks, OpenMP, OpenSHMEM, the heap and file I/O."""
import shutil
from functools import partial

from measuring import Command, Plan, Table, medians, run
from messaging import ON_ONE_MACHINE
from programs import SOURCES
from tools import DEFAULTS

OPENMP = ["region", "task", "critical"]
OPTIONS: dict[str, list[str]] = {"mutex": [], "malloc": ["--heap"], "write": ["--io"]}
SHMEM = ["shmem_long_put", "shmem_long_atomic_add", "shmem_quiet"]
OSHRUN: Command = ["oshrun", "--mca", "memory", "^patcher", "-n", "1"]


def nanoseconds(tool: Command, program: str, name: str) -> float:
    return float(run([*tool, program, name, "20000"], ON_ONE_MACHINE).output)


def constructs(plan: Plan) -> None:
    """What recording adds to one construct on one thread of an unmodified program.

    Each run gives its quickest batch.
    """
    table = Table("construct", "compiler", "option", "plain ns", "PPW adds")
    for compiler in plan.compilers:
        program = f"./constructs-{compiler}"
        run([compiler, "-O2", "-fopenmp", SOURCES / "constructs.c", "-o", program])
        for name in OPENMP + (list(OPTIONS) if compiler == plan.compilers[0] else []):
            options = OPTIONS.get(name, [])
            plain, ours = medians(plan.repeats, [
                partial(nanoseconds, tool, program, name) for tool in ([], [*DEFAULTS, *options])])
            table.add(name, compiler, " ".join(options), f"{plain:.0f}", f"{ours - plain:.0f}")
    if not shutil.which("oshcc"):
        return
    run(["oshcc", "-O2", SOURCES / "symmetric.c", "-o", "symmetric"])
    for name in SHMEM:
        plain, ours, traced = medians(plan.repeats, [
            partial(nanoseconds, [*tool, *OSHRUN], "./symmetric", name)
            for tool in ([], DEFAULTS, [*DEFAULTS, "--trace"])])
        for option, measured in (("", ours), ("--trace", traced)):
            table.add(name, "oshcc", option, f"{plain:.0f}", f"{measured - plain:.0f}")
