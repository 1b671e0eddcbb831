"""The MPI section, on Open MPI and beside EZTrace."""
import os
import re
import resource
import shutil
import time
from functools import partial
from pathlib import Path

from measuring import Command, Failure, Plan, Table, medians, run
from programs import SOURCES
from tools import DEFAULTS, RUN, ppw_events, ppw_rows

ON_ONE_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo", "HWLOC_COMPONENTS": "-gl",
}
TRACED: Command = [*DEFAULTS, "--trace"]
EZTRACE_DATA = Path("messages_trace")
HPCC_EXAMPLE = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


def mpirun(ranks: int) -> Command:
    return ["mpirun.openmpi", "-n", str(ranks)]


def loop(command: Command) -> int:
    """Returns the number of calls that each rank made."""
    if "eztrace" in command:
        shutil.rmtree(EZTRACE_DATA, ignore_errors=True)
    found = re.search(r"calls (\d+)", run(command, ON_ONE_MACHINE).output)
    if not found:
        raise Failure("the loop printed no result")
    return int(found[1])


def cpu_seconds(command: Command) -> float:
    """Of the whole command, so that writing and packing the trace count."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    loop(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands(ranks: int, pattern: str, rounds: int) -> list[Command]:
    """Plain, under PPW, and under EZTrace."""
    program = ["./messages", pattern, str(rounds)]
    return [[*mpirun(ranks), *program], [*TRACED, *mpirun(ranks), *program],
            [*mpirun(ranks), "eztrace", "-t", "openmpi", *program]]


def call_costs(plan: Plan) -> None:
    """Time is taken on one rank that talks to itself, where no wait for a peer can hide it, and
    less that of a run of one round. These runs are short, so each tool's quickest one counts."""
    def measure(pattern: str, rounds: int) -> list[float]:
        taken = [[cpu_seconds(command) for command in commands(1, pattern, rounds)]
                 for _ in range(plan.repeats)]
        return [min(seconds) for seconds in zip(*taken)]

    table = Table("pattern", "plain ns", "PPW adds", "EZTrace adds", "ratio", "PPW bytes",
                  "EZTrace bytes")
    fixed = measure("exchange", 1)
    rounds = plan.race_events // 20
    for pattern in ("exchange", "blocking", "collective", "poll"):
        seconds = measure(pattern, rounds)
        _, traced, eztraced = commands(2, pattern, rounds)
        calls = loop(traced)
        ppw_events()
        loop(eztraced)
        plain, ours, theirs = ((spent - start) * 1e9 / calls
                               for spent, start in zip(seconds, fixed, strict=True))
        their_bytes = sum(path.stat().st_size for path in EZTRACE_DATA.rglob("*.*"))
        table.add(pattern, f"{plain:.0f}", f"{ours - plain:.0f}", f"{theirs - plain:.0f}",
                  f"{(ours - plain) / (theirs - plain):.2f}",
                  f"{RUN.stat().st_size / calls / 2:.2f}", f"{their_bytes / calls / 2:.1f}")


def time_hpcc(tool: Command) -> float:
    report = Path("hpccoutf.txt")
    report.unlink(missing_ok=True)
    seconds = run([*tool, *mpirun(2), "hpcc"], ON_ONE_MACHINE).seconds
    if "Success=1" not in report.read_text():
        raise Failure("hpcc's own checks failed")
    return seconds


def hpcc(plan: Plan) -> None:
    if not HPCC_EXAMPLE.exists():
        raise Failure(f"{HPCC_EXAMPLE} is missing")
    text = re.sub(r"(?m)^\d+(\s+Ns)", rf"{3700 if plan.seconds > 1 else 200}\1",
                  HPCC_EXAMPLE.read_text())
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^\d+(\s+Ps)", r"1\1", text))
    plain, traced = medians(min(plan.repeats, 3),
                            [partial(time_hpcc, []), partial(time_hpcc, TRACED)])
    ppw_events()
    calls = sum(row["calls"] or 0 for row in ppw_rows("profile", RUN)
                if row["name"].startswith("MPI_"))
    Table("hpcc, plain", "traced", "slowdown", "MPI calls", "file").add(
        f"{plain:.2f} s", f"{traced:.2f} s", f"{traced / plain:.3f}x", f"{calls / 1e6:.1f}M",
        f"{RUN.stat().st_size / 1e6:.1f} MB")


def seconds_to_pack(ranks: int) -> float:
    """From the last rank's exit, which a shell around each rank notes, to ppwrun's."""
    Path("exits").write_text("")
    run([*TRACED, *mpirun(ranks), "bash", "-c",
         "./messages exchange 1000 && echo $EPOCHREALTIME >>exits"],
        {**ON_ONE_MACHINE, "OMPI_MCA_mpi_yield_when_idle": "1", "LC_ALL": "C"})
    seconds = time.time() - max(map(float, Path("exits").read_text().split()))
    if len(ppw_rows("transfers", RUN)) != ranks:
        raise Failure("ranks are missing")
    return seconds


def mpi(plan: Plan) -> None:
    """Added CPU time and bytes for a traced MPI call, unmodified hpcc on 2 ranks, and packing.

    Targets: a third of EZTrace's time, 4 bytes, 1.03x for hpcc, and 1 s for 64 ranks.
    """
    run(["mpicc.openmpi", "-O2", SOURCES / "messages.c", "-o", "messages"])
    call_costs(plan)
    print()
    hpcc(plan)
    seconds, = medians(min(plan.repeats, 3), [partial(seconds_to_pack, 64)])
    print(f"\n64 ranks on {os.cpu_count()} processors are packed {seconds:.2f} s after their exit.")
