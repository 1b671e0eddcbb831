"""Runs and times commands, and prints tables."""
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PPW_TEST_BUILD", ROOT / "build"))
Command = Sequence[str | Path]


class Failure(Exception):
    """A measurement could not be taken, or cannot be trusted."""


@dataclass(frozen=True)
class Plan:
    """How much to measure."""

    repeats: int
    seconds: float  # of a plain run, for slowdown and agreement
    race_events: int
    long_events: int
    compilers: Sequence[str]


@dataclass(frozen=True)
class Outcome:
    seconds: float
    output: str


def run(command: Command, env: Mapping[str, str] | None = None, text_in: str = "") -> Outcome:
    start = time.perf_counter()
    try:
        done = subprocess.run(command, input=text_in, capture_output=True, text=True,
                              env={**os.environ, **(env or {})})
    except FileNotFoundError as error:
        raise Failure(f"{command[0]} is not installed") from error
    seconds = time.perf_counter() - start
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} gave {done.returncode}: {done.stderr}")
    return Outcome(seconds, done.stdout)


def cpu_ratio(command: Command, reference: Command, processor: int) -> float:
    """The CPU time of a command and its children over that of another. The two take turns on one
    processor, a few milliseconds at a time, so a change in the machine's speed falls on both."""
    started = [subprocess.Popen(["taskset", "-c", str(processor), *words],
                                stdout=subprocess.DEVNULL) for words in (command, reference)]
    seconds: list[float] = []
    for process in started:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise Failure(f"{process.args!r} gave {process.returncode}")
        seconds.append(usage.ru_utime + usage.ru_stime)
    return seconds[0] / seconds[1]


def timer(command: Command) -> Callable[[], float]:
    return lambda: run(command).seconds


def medians(repeats: int, measures: Sequence[Callable[[], float]]) -> list[float]:
    """Takes the measures in turn, each round starting one further on, so that a drift in the
    machine's speed falls on all alike."""
    taken: list[list[float]] = [[] for _ in measures]
    for turn in range(repeats):
        for step in range(len(measures)):
            index = (turn + step) % len(measures)
            taken[index].append(measures[index]())
    return [statistics.median(values) for values in taken]


class Table:
    """Prints Markdown a row at a time, since a row may take a minute."""

    def __init__(self, *columns: str) -> None:
        self.widths = [max(len(column), 10) for column in columns]
        self.add(*columns)
        self.add(*("-" * width for width in self.widths))

    def add(self, *cells: str) -> None:
        padded = (cell.ljust(width) for cell, width in zip(cells, self.widths, strict=True))
        print(f"| {' | '.join(padded)} |", flush=True)
