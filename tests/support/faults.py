"""Every way to read a run, and failures and signals at chosen system calls.

PPW_TEST_LONG=1 makes the tests of faults try every case, where they otherwise try a seeded few.
"""
import functools
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support.building import need
from support.product import run

LONG = bool(os.environ.get("PPW_TEST_LONG"))
WRITES = ("write", "pwrite64", "pwritev", "fallocate", "ftruncate", "fsync", "fdatasync", "rename",
          "renameat", "renameat2", "mkdir", "mkdirat")
TRACED = {"LSAN_OPTIONS": "detect_leaks=0"}  # a leak check would need ptrace for itself
# What follows each command's name. A command that reads no run has no entry in its list.
COMMANDS = {
    "report": [["RUN", "--output=out/r.html"]],
    "source": [["RUN"], ["RUN", "SOURCE"]],
    "slice": [["RUN", "--output=out/s.ppw"], ["RUN", "--from=0.00000002", "--output=out/s.ppw"]],
    "check": [["RUN"]],
    "sql": [["RUN", f"SELECT * FROM {table}"] for table in ("regions", "events", "view_tree")],
    "workspace": [["out/w.pbw", "add", "v1", "RUN"]],
    "import": [],
    "monitor": [],
}


def some(cases, count, seed):
    cases = list(cases)
    return cases if LONG else random.Random(seed).sample(cases, min(count, len(cases)))


@functools.cache
def listed(heading):
    """The lines of a part of `ppwprof --help`, by their first word."""
    part = run("ppwprof", "--help").stdout.split(f"{heading}:\n")[1].split("\n\n")[0]
    return {line.split()[0]: line.replace(",", "").split()[1:]
            for line in part.splitlines() if line[2] != " "}


def exporters():
    return run("ppwprof", "export", status=2).stderr.split("one of ")[1].split("\n")[0].split(", ")


def view_uses(path):
    """The words for each view that `ppwprof --help` lists."""
    return [[name, *[path] * (2 if "two runs" in " ".join(title) or "diff" in name else 1)]
            for name, title in listed("Views").items()]


def command_uses(path, source):
    """The same for each command and exporter. What they write goes to out/."""
    known = {**COMMANDS, "export": [
        ["RUN", f"--as={name}", f"--output=out/{name}", *["--metric=m=2*pmc0"] * ("metric" in name)]
        for name in exporters()]}
    return [[name, *({"RUN": path, "SOURCE": source}.get(word, word) for word in words)]
            for name in listed("Commands") for words in known[name]]


def files(folder="."):
    """All that is below a folder, with None for a folder's contents."""
    return {str(path.relative_to(folder)): None if path.is_dir() else path.read_bytes()
            for path in Path(folder).rglob("*")}


def empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)


class Stage:
    """Runs a command under strace, each time in a new copy of before/ that is called now/."""

    def __init__(self, *command, calls=WRITES):
        need("strace")
        if run("strace", "true", status=None).returncode:
            pytest.skip("ptrace is not allowed here")
        self.command, self.calls = command, calls
        Path("before/tmp").mkdir(parents=True, exist_ok=True)
        self.before = files("before")
        self.sound = self.play()
        # strace counts each kind of call in each thread.
        self.moments = sorted({
            (call, nth) for (_, call), rests in self.log.items()
            for nth, rest in enumerate(rests, 1) if call not in WRITES or self.is_to_file(rest)})
        # No disk can fail the write with which one of GLib's threads wakes another.
        self.wakes = "[eventfd]" in Path("calls.log").read_text()

    @staticmethod
    def is_to_file(rest):
        return not re.match(r"\d+<(pipe|socket|anon_inode|/dev)", rest)

    def play(self, *injection):
        shutil.rmtree("now", ignore_errors=True)
        shutil.copytree("before", "now")
        calls = ",".join(f"?{call}" for call in self.calls)
        done = run("env", "--default-signal", "strace", "-fqqy", "-s0", "-o", "../calls.log",
                   f"--trace={calls}", *injection, *self.command, cwd="now", status=None,
                   env={"TMPDIR": os.path.abspath("now/tmp"), **TRACED}, timeout=60)
        self.log = {}
        for thread, call, rest in re.findall(r"^(\d+) +(\w+)\((.*)", Path("calls.log").read_text(),
                                             re.MULTILINE):
            self.log.setdefault((thread, call), []).append(rest)
        return done

    def faults(self, kinds, count, most=None):
        """Plays each kind of fault at each moment. Yields the kind and how the command ended.

        A kind is an errno, with + if all later calls fail too, or a signal. Few calls are not
        writes, so the seeded few are spread over the calls: `count` of each, and `most` in all.
        """
        by_call = {}
        for call, nth in self.moments:
            by_call.setdefault(call, []).extend(
                (call, nth, kind) for kind in kinds
                if kind.startswith("SIG") or call != "write" or not self.wakes)
        seed = " ".join(map(str, self.command[:2]))
        chosen = [case for cases in by_call.values() for case in some(cases, count, seed)]
        for call, nth, kind in some(chosen, most, seed) if most else chosen:
            what = f"signal={kind}" if kind.startswith("SIG") else f"error={kind.strip('+')}"
            injection = f"--inject={call}:{what}:when={nth}{'+' * kind.endswith('+')}"
            print(injection)
            yield kind, self.play(injection)
