"""The sections that use PPW's default settings."""
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product, repeat
from pathlib import Path

from measuring import Command, Plan, Table, cpu_ratio, medians
from programs import DUKTAPE, IMAGES, JSON, NUMERIC, Job, Workload, compile_once, job_lasting
from tools import DEFAULTS, agreement, perf_shares, ppw_shares, time_ppw

WORKLOADS = [DUKTAPE, JSON, IMAGES, NUMERIC]


def slowdown(plan: Plan) -> None:
    """Wall time over that of the plain build, with packing.

    Targets: 1.05x with GCC on x86-64, and 1.10x with Clang.
    """
    table = Table("workload", "compiler", "plain", "no ppwrun", "ppwrun", "ppwrun --trace")
    for compiler, workload in product(plan.compilers, WORKLOADS):
        job = job_lasting(workload, plan.seconds, compiler)
        plain, *ours = medians(plan.repeats, [
            job.timer("plain"), job.timer("ppw"), partial(time_ppw, job, DEFAULTS),
            partial(time_ppw, job, [*DEFAULTS, "--trace"])])
        table.add(workload.name, compiler, f"{plain:.2f} s", *(f"{s / plain:.3f}x" for s in ours))


def cpu_slowdown(plan: Plan) -> None:
    """The same in CPU time, for a machine whose speed varies too much for wall times.

    Each run takes turns with the plain build on one processor. The switches add to the cost of
    sampling and of the recorder's cache misses, so this errs on the high side.
    """
    table = Table("workload", "compiler", "plain again", "no ppwrun", "ppwrun", "ppwrun --trace")
    processors = sorted(os.sched_getaffinity(0))[:2]
    for compiler, workload in product(plan.compilers, WORKLOADS):
        job = job_lasting(workload, plan.seconds, compiler)
        plain, ours = job.command("plain"), job.command("ppw")
        record: Command = ["ppwrun", "--quiet"]
        commands = [plain, ours, [*record, "--output=a.ppw", *ours],
                    [*record, "--output=b.ppw", "--trace", *ours]]
        ratios: list[list[float]] = [[] for _ in commands]
        with ThreadPoolExecutor(len(processors)) as pool:
            for _, first in product(range(plan.repeats), range(0, len(commands), len(processors))):
                taken = pool.map(cpu_ratio, commands[first:], repeat(plain), processors)
                for index, ratio in enumerate(taken, first):
                    ratios[index].append(ratio)
        table.add(workload.name, compiler, *(f"{statistics.median(r):.3f}x" for r in ratios))


def perf_agreement(plan: Plan) -> None:
    """Agreement with perf's samples of user time in the plain build.

    It is the sum over functions of the smaller of two shares of self time. Two runs of perf show
    how much chance alone takes away. Target: 90%.
    """
    table = Table("workload", "compiler", "PPW and perf", "perf and perf")
    for compiler, workload in product(plan.compilers, WORKLOADS):
        job = job_lasting(workload, plan.seconds, compiler)
        earlier, ours, theirs = perf_shares(job), [], []
        for _ in range(plan.repeats):
            ours.append(agreement(ppw_shares(job), earlier))
            later = perf_shares(job)
            theirs.append(agreement(later, earlier))
            earlier = later
        table.add(workload.name, compiler, *(f"{statistics.median(a):.1%}" for a in (ours, theirs)))


def fixed_cost(plan: Plan) -> None:
    """What ppwrun adds to a small program that ends at once.

    Target: 30 ms.
    """
    job = Job(NUMERIC, 0)
    plain, *ours = medians(plan.repeats * 8, [
        job.timer("plain"), job.timer("plain", DEFAULTS), job.timer("ppw", DEFAULTS),
        job.timer("ppw", [*DEFAULTS, "--trace"])])
    table = Table("plain", "ppwrun, plain build", "ppwrun", "ppwrun --trace")
    table.add(f"{plain * 1e3:.1f} ms", *(f"{(s - plain) * 1e3:+.1f} ms" for s in ours))


def time_build(workload: Workload, compiler: str, flavour: str) -> float:
    return compile_once(workload, compiler, flavour, Path("built")).seconds


def build_time(plan: Plan) -> None:
    """The time to compile and link at -O2.

    The wrapper's includes its hooks, -g1 and the snapshot.
    """
    table = Table("workload", "compiler", "plain", "ppwcc", "added")
    for compiler, workload in product(plan.compilers, WORKLOADS):
        plain, ours = medians(plan.repeats, [
            partial(time_build, workload, compiler, flavour) for flavour in ("plain", "ppw")])
        table.add(workload.name, compiler, f"{plain:.2f} s", f"{ours:.2f} s",
                  f"{ours / plain - 1:+.0%}")
