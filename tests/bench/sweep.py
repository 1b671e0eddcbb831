"""Times every view, format, command, exporter and importer, and lists the worst first."""
import contextlib
import os
import re
import resource
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import sweep_tasks
from measuring import Failure, Plan, Table
from sweep_inputs import Input, inputs, listed
from sweep_tasks import Task

PATIENCE_S = 20
LISTED = 40
Pair = tuple[Input, Input]


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float
    text_bytes: int  # written, or else imported
    refusal: str


@dataclass(frozen=True)
class Result:
    task: str
    shape: str
    events: int
    growth: float  # of the events
    small: Cost
    large: Cost


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


def measure(task: Task, folder: Path) -> Cost:
    """What takes too long is stopped, and listed with the time that it had."""
    (folder / "out").mkdir(exist_ok=True)
    before = size_of(folder / "out")
    with open(folder / "out/stdout", "w") as out, open(folder / "stderr", "w+") as errors:
        process = subprocess.Popen(task, cwd=folder, stdout=out, stderr=errors)
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (PATIENCE_S, PATIENCE_S))
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        message = errors.readline().strip()
    seconds = usage.ru_utime + usage.ru_stime
    if process.returncode < 0 and seconds < PATIENCE_S - 1:
        raise Failure(f"{' '.join(task)} in {folder} died of signal {-process.returncode}")
    size = size_of(folder / task[2]) if task[1] == "import" else size_of(folder / "out") - before
    (folder / "out/stdout").unlink()
    return Cost(seconds, usage.ru_maxrss / 1024, size, message if process.returncode > 0 else "")


class Sweep:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        self.is_thorough = bool(os.environ.get("PPW_SWEEP_ALL"))
        self.wanted = re.compile(os.environ.get("PPW_SWEEP_ONLY", ""))
        self.results: list[Result] = []
        self.untimed: list[str] = []
        self.turn = 0

    def time(self, chain: Sequence[Task], pair: Pair) -> str:
        """Each task may need the one before it. Returns why one was refused, if it was."""
        small, large = pair
        names = [re.sub(r"^ppwprof | (run.ppw|--output=\S+|--workspace=.*)|out/", "",
                        " ".join(task)) for task in chain]
        if not any(self.wanted.search(f"{name} {large.shape}") for name in names):
            return ""
        for name, task in zip(names, chain):
            if (cost := measure(task, large.folder)).refusal:
                return cost.refusal
            self.results.append(Result(name, large.shape, large.events, large.events / small.events,
                                       measure(task, small.folder), cost))
        return ""

    def clear(self) -> None:
        for pair in self.pairs:
            for source in pair:
                shutil.rmtree(source.folder / "out", ignore_errors=True)

    def deal(self, tasks: Iterable[Sequence[Task]], pairs: Sequence[Pair]) -> None:
        """Gives each chain of tasks to the next shape that takes it, or when thorough to all."""
        for chain in tasks:
            self.turn += 1
            refusals = []
            for step in range(len(pairs)):
                pair = pairs[(self.turn + step) % len(pairs)]
                refusals.append(self.time(chain, pair))
                self.clear()
                if not refusals[-1] and not self.is_thorough:
                    break
            if all(refusals):
                self.untimed.append(f"no input serves {' '.join(chain[0])}: {refusals[0]}")

    def has_rows(self, view: str, pair: Pair) -> bool:
        with subprocess.Popen(sweep_tasks.view_task(view, "--format=csv"), cwd=pair[0].folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            return all(next(iter(process.stdout or ()), b"") for _ in ("heading", "row"))

    def views(self) -> None:
        for view in listed("Views"):
            served = [pair for pair in self.pairs if self.has_rows(view, pair)]
            for pair in served:
                self.time([sweep_tasks.view_task(view)], pair)
            self.deal(([task] for task in sweep_tasks.view_variants(view)), served or self.pairs)

    def importers(self) -> None:
        pair = self.pairs[0]
        for write in sweep_tasks.foreign_writers():
            for source in pair:
                with contextlib.chdir(source.folder):
                    os.makedirs("out", exist_ok=True)
                    path = write(Input(source.shape, Path(), source.events))
            self.deal([[sweep_tasks.import_task(path)]], [pair])
        for path in sweep_tasks.own_files():
            cost = measure(sweep_tasks.import_task(os.path.abspath(path)), pair[0].folder)
            if not cost.refusal:
                self.results.append(Result(f"import {Path(path).name}", "", 0, 1, cost, cost))

    def everything(self) -> None:
        self.views()
        self.deal(([task] for task in [*sweep_tasks.command_tasks(), ["psprocess", "run.ppw"]]),
                  self.pairs)
        self.deal(sweep_tasks.round_trips(), self.pairs)
        self.importers()


def report(results: Sequence[Result], floor_s: float, count: int) -> None:
    table = Table("Task".ljust(52), "Shape", "Small, ms", "Large, ms", "Growth; events'",
                  "Peak, MB", "ns an event", "Text, MB", "ns a byte")
    for each in sorted(results, key=lambda each: -each.large.cpu_s)[:count]:
        small, large = (max(cost.cpu_s - floor_s, floor_s / 2) for cost in (each.small, each.large))
        size = each.large.text_bytes
        table.add(each.task, each.shape, f"{each.small.cpu_s * 1e3:.0f}",
                  f"{each.large.cpu_s * 1e3:.0f}", f"{large / small:.1f}; {each.growth:.1f}",
                  f"{each.large.peak_mb:.0f}",
                  f"{large * 1e9 / each.events:.0f}" if each.events else "", f"{size / 1e6:.1f}",
                  f"{large * 1e9 / size:.1f}" if size > 1e6 else "")


def sweep(plan: Plan) -> None:
    """CPU time of everything that ppwprof and psprocess list, once each, on real recordings at two
    sizes. Time that grows much more than the events do is a fault. Each view is timed on every
    shape that it has rows for; its formats, charts and options, and the commands, take the shapes
    in turn. PPW_SWEEP_ALL=1 times and lists every task on every shape, PPW_SWEEP_ONLY=REGEX keeps
    some, and PPW_SWEEP_FILES=GLOB adds files of yours to import."""
    work = Sweep(inputs(plan))
    floor = min((measure(["ppwprof", "--version"], Path()) for _ in range(10)),
                key=lambda cost: cost.cpu_s)
    for small, large in work.pairs:
        print(f"{large.shape}: {small.events:,} and {large.events:,} events")
    work.everything()
    times = sorted(each.large.cpu_s for each in work.results)
    if not times:
        raise Failure("PPW_SWEEP_ONLY matches no task")
    print(f"\n{len(times)} tasks take {sum(times):.1f} s on the large inputs, and the median "
          f"{times[len(times) // 2] * 1e3:.0f} ms. Starting takes {floor.cpu_s * 1e3:.1f} ms, "
          f"and no peak shows as less than {floor.peak_mb:.0f} MB.\n")
    report(work.results, floor.cpu_s, len(times) if work.is_thorough else LISTED)
    if work.untimed:
        raise Failure("\n".join(work.untimed))
