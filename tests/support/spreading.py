"""Runs ppwprof's commands alone and under ppwmpi, and compares what they write."""
from pathlib import Path

from support.product import run


def trace_commands(path, start, end):
    """Every way into a trace that ppwmpi shares out. The window is in nanoseconds."""
    window = [f"--from={start / 1e9:.9f}", f"--to={end / 1e9:.9f}"]
    return [[*words, path] for words in (
        ["waits"], ["critical-path"], ["constraints"], ["findings"], ["durations"], ["steps"],
        ["waits", *window], ["critical-path", *window], ["tree", "--by=thread", *window],
        ["operations", *window], ["durations", "--node=1", *window])]


def chained(commands, folder):
    """One command line that writes each command's table into the folder."""
    Path(folder).mkdir()
    return [word for number, words in enumerate(commands)
            for word in ("--then", *words, f"--output={folder}/{number}.json")][1:]


def written(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def answers(commands, folder):
    """What ppwprof writes for each command, as written() has it."""
    Path(folder).mkdir()
    for number, words in enumerate(commands):
        run("ppwprof", *words, f"--output={folder}/{number}.json")
    return written(folder)


def complaints(done):
    """Our own lines among the launcher's."""
    return [line for line in done.stderr.splitlines() if line.startswith("ppw")]
