"""What ppwmpi takes off rank 0, and what stays there."""
import os
import shutil
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from measuring import BUILD, Command, Failure, Plan, Table, run
from messaging import ON_ONE_MACHINE, mpirun
from programs import SOURCES

RANKS = 4
LATER: Command = ["ppwrun", "-q", "--trace", "--disable-throttling", "--pack-later",
                  "--output=run.ppw"]
# Runs a rank, and notes its seconds of CPU time and its peak of megabytes.
METER: Command = [sys.executable, "-S", "-c", """
import os, sys
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
with open("used-" + os.environ.get("OMPI_COMM_WORLD_RANK", "0"), "w") as file:
    print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=file)
sys.exit(status != 0)
"""]


def metered(command: Command, ranks: int) -> tuple[float, list[list[float]]]:
    """Seconds on the clock, and each rank's CPU time and memory. With 0 ranks there is no MPI."""
    launcher = [*mpirun(ranks), "--bind-to", "none"] if ranks else []
    seconds = run([*launcher, *METER, *command], ON_ONE_MACHINE).seconds
    return seconds, [[float(word) for word in Path(f"used-{rank}").read_text().split()]
                     for rank in range(max(ranks, 1))]


def compare(table: Table, cells: Sequence[str], alone: Command, shared: Command) -> None:
    alone_wall, [[alone_cpu, alone_megabytes]] = metered([*alone, "--output=alone.out"], 0)
    for folder in Path().glob("kept/*"):
        shutil.copytree(folder, folder.name, copy_function=os.link)
    wall, [leader, *helpers] = metered([*shared, "--output=shared.out"], RANKS)
    if Path("alone.out").read_bytes() != Path("shared.out").read_bytes():
        raise Failure(f"{' '.join(cells)}: the results differ")
    table.add(*cells, f"{alone_cpu:.2f} s, {alone_megabytes:.0f} MB",
              f"{leader[0]:.2f} s, {leader[1]:.0f} MB",
              f"{sum(cpu for cpu, _ in helpers):.2f} s, {sum(size for _, size in helpers):.0f} MB",
              f"{alone_wall:.1f}, {wall:.1f}")


def analyse(table: Table, pattern: str, nodes: int, events: int, views: Sequence[str]) -> None:
    run([BUILD / "tests/bench/exchange", "run.ppw", pattern, str(nodes), str(events)])
    for view in views:
        words = [*view.split(), "run.ppw"]
        compare(table, [view, pattern, str(nodes), f"{events / 1e6:.3g}"], ["ppwprof", *words],
                ["ppwmpi", *words])


def move_to_another_host(spool: Path) -> None:
    """The packer reads the whole trace only if the processes name several hosts."""
    name = socket.gethostname().encode()
    with spool.open("r+b") as file:
        file.seek(file.read(1 << 22).index(b"\0" + name + b"\0") + 1)
        file.write(b"_")


def pack(table: Table, cells: Sequence[str]) -> None:
    """Packing removes the spools, so each packer has links of its own."""
    [folder] = Path().glob(".ppw-spool-*")
    shutil.copytree(folder, Path("kept", folder.name), copy_function=os.link)
    compare(table, ["pack", *cells], ["ppwrun", "--recover", "run.ppw"],
            ["ppwmpi", "pack", "run.ppw"])
    shutil.rmtree("kept")


def spread(plan: Plan) -> None:
    """CPU time and peak memory of ppwprof or ppwrun alone, of rank 0 of ppwmpi, and of its three
    helpers together, whose results must be the same bytes. The first row is MPI's own cost. In
    halo every call is one of MPI, and functions has 500 others in each round. In messages each
    process is on a host of its own, and one event in ten is a send. Each is run once."""
    events, many = plan.long_events * 2 // 7, 4096 if plan.repeats > 1 else 256
    table = Table("Job              ", "Run", "Locations", "M events", "Alone           ",
                  "Rank 0          ", "Helpers         ", "Clock: alone, all")
    analyse(table, "halo", 16, 1000, ["waits"])
    analyse(table, "functions", 16, events, ["waits", "tree --from=1e-9", "durations"])
    analyse(table, "halo", 16, events, ["waits", "critical-path"])
    analyse(table, "halo", many // 4, events // 4, ["waits"])
    analyse(table, "halo", many, events, ["waits", "critical-path", "tree --from=1e-9"])

    run(["ppwcc", "-O2", SOURCES / "brood.c", "-o", "brood"])
    for processes, total in (many // 4, many * 1000), (many, many * 4000), (16, events * 20):
        run([*LATER, "./brood", str(processes), str(total // processes // 2)])
        pack(table, ["calls", str(processes), f"{total / 1e6:.3g}"])

    run(["mpicc.openmpi", "-O2", SOURCES / "messages.c", "-o", "messages"])
    rounds = events // 40
    run([*LATER, *mpirun(2), "./messages", "exchange", str(rounds)], ON_ONE_MACHINE)
    move_to_another_host(max(Path().glob(".ppw-spool-*/*.spool"),
                             key=lambda spool: spool.stat().st_blocks))
    pack(table, ["messages", "2", f"{rounds * 20 / 1e6:.3g}"])
