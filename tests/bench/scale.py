"""The section that packs very large runs and opens their tables."""
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import Command, Failure, Plan, Table, run
from scale_runs import RUNS, record
from spreading import metered

MOST_SECONDS, MOST_MEGABYTES = 2, 1000
USUAL_DESCRIPTORS: Command = ["prlimit", "--nofile=1024"]
TWO_SIDED = {"compare", "diff", "flame-diff"}
# These read a trace from end to end, so the longest trace is beyond them.
REPLAYS = ["findings", "steps", "durations", "dump", "waits", "critical-path", "constraints",
           "scaling"]
# Options that make for other work, or for many more rows.
VARIANTS = ["profile --by=callsite", "profile --by=thread", "profile --aggregate=max",
            "tree --callers", "tree --aggregate=mean", "compare --paths",
            "function-scaling --paths"]
# Runs that are there for the memory of packing, and of these views.
ONLY_VIEWS: Mapping[str, Sequence[str]] = {
    "messages": [], "long-ranks": ["waits", "critical-path", "dump --to=0.000205"]}


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def cost_of(command: Command) -> Cost:
    wall, [[cpu, megabytes]] = metered([*USUAL_DESCRIPTORS, *command], 0)
    return Cost(wall, cpu, megabytes)


def all_views() -> list[str]:
    listing = run(["ppwprof", "--help"]).output
    return re.findall(r"^  (\S+)", listing.split("Views:")[1].split("\n\n")[0], re.M)


def make(name: str, size: int, folder: Path) -> tuple[Path, Cost | None]:
    """The run, and what packing it cost unless the folder had it already."""
    path, unchecked = folder / f"{name}-{size}.ppw", folder / "unchecked.ppw"
    if path.exists():
        return path, None
    play = RUNS[name][0](size)
    printed = record(play, unchecked)
    cost = cost_of(["ppwrun", "--recover", unchecked])
    play.check(unchecked, printed)
    return unchecked.rename(path), cost


def open_view(view: str, path: Path) -> Cost | None:
    """None if it refuses the run as not having what it needs."""
    name, *options = view.split()
    if name == "dump":
        options.append(f"--output={os.devnull}")
    try:
        return cost_of(["ppwprof", name, *options, *[path] * (2 if name in TWO_SIDED else 1)])
    except Failure:
        if name in ("model", "distribution", "series"):
            return None
        raise


def add_row(table: Table, job: str, small: Cost | None, large: Cost | None, is_timed: bool) -> None:
    if not large:
        return
    misses = ["time"] * (is_timed and large.wall > MOST_SECONDS)
    misses += ["memory"] * (large.megabytes > MOST_MEGABYTES)
    growth = small and f"{large.cpu / small.cpu:.1f}x, {large.megabytes / small.megabytes:.1f}x"
    table.add(job, f"{large.wall:.2f}", f"{large.cpu:.2f}", f"{large.megabytes:.0f}",
              f"{MOST_SECONDS} s, " * is_timed + f"{MOST_MEGABYTES} MB", growth or "",
              ", ".join(misses))


def measure(name: str, size: int, folder: Path, views: Mapping[str, bool]) -> None:
    """`views` says of each whether it has a target of time."""
    (small, small_packing), (large, packing) = (make(name, n, folder) for n in (size // 10, size))
    table = Table(f"{size:,} {name}, {large.stat().st_size / 1e6:,.0f} MB".ljust(34), "Clock, s",
                  "CPU, s", "MB", "Target      ", "Growth      ", "Missed")
    add_row(table, "Packing", small_packing, packing, False)
    for view, is_timed in views.items():
        add_row(table, view, open_view(view, small), open_view(view, large), is_timed)
    print()


def chosen_runs() -> Sequence[str]:
    names = os.environ.get("PPW_BENCH_SCALE", ",".join(RUNS)).split(",")
    if not set(names) <= set(RUNS):
        raise Failure(f"PPW_BENCH_SCALE takes some of {','.join(RUNS)}")
    return names


def scale(plan: Plan) -> None:
    """Packing and every table, once each, on runs that the real recorder writes and whose counts
    and times are known. Growth is that of CPU time and peak memory from a tenth of the size. Views
    that replay a trace get a hundredth of the events, and no target of time there. Those that
    refuse a run are left out. The messages are all between hosts, and each of the long ranks fills
    its buffer. It takes about fifteen minutes and 15 GB of disk.
    PPW_BENCH_SCALE picks among ranks,functions,paths,events,messages,long-ranks. PPW_BENCH_RUNS
    names a folder that keeps the runs; those that it has are not made again."""
    folder = Path(os.environ.get("PPW_BENCH_RUNS", "."))
    if "PPW_BENCH_RUNS" in os.environ and not folder.is_absolute():
        raise Failure("PPW_BENCH_RUNS takes an absolute path")
    folder.mkdir(exist_ok=True)
    views = [*all_views(), *VARIANTS]
    for name in chosen_runs():
        size = RUNS[name][1] // (1 if plan.seconds > 1 else 1000 if name == "events" else 10)
        if name in ONLY_VIEWS:
            measure(name, size, folder, dict.fromkeys(ONLY_VIEWS[name], False))
            continue
        if name == "events":
            measure(name, max(size // 100, 10_000_000), folder, dict.fromkeys(REPLAYS, False))
        measure(name, size, folder,
                {view: True for view in views if name != "events" or view not in REPLAYS})
