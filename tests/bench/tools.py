"""Records with PPW, uftrace and perf, and reads what they wrote. Files go to the current folder."""
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from measuring import Command, Failure, run
from programs import Job, Workload

RUN = Path("run.ppw")
UFTRACE_DATA = Path("uftrace.data")
UFTRACE_EVENT_BYTES = 16
DEFAULTS: Command = ["ppwrun", f"--output={RUN}"]
EVERY_CALL: Command = [*DEFAULTS, "--trace", "--disable-throttling"]
Shares = dict[str, float]


def ppw_rows(view: str, path: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(
        run(["ppwprof", view, path, "--format=json"]).output)["rows"]
    return rows


def ppw_events(path: Path = RUN) -> int:
    """Refuses a run that lost data, which would flatter every figure."""
    info = {row["key"]: row["value"] for row in ppw_rows("info", path)}
    if not info["complete"]:
        raise Failure(f"{path} is incomplete")
    return int(info["events"])


def time_ppw(job: Job, tool: Command) -> float:
    RUN.unlink(missing_ok=True)
    return job.run("ppw", tool).seconds


def time_uftrace(job: Job) -> float:
    """Deleting the last recording is no part of uftrace's time."""
    shutil.rmtree(UFTRACE_DATA, ignore_errors=True)
    return job.run("pg", ["uftrace", "record", "-d", UFTRACE_DATA]).seconds


def uftrace_events() -> int:
    streams = UFTRACE_DATA.glob("[0-9]*.dat")
    return sum(stream.stat().st_size for stream in streams) // UFTRACE_EVENT_BYTES


def uftrace_bytes() -> int:
    return sum(path.stat().st_size for path in UFTRACE_DATA.iterdir())


@cache
def events_a_unit(workload: Workload) -> float:
    counts = []
    for units in (1, 3):
        time_ppw(Job(workload, units), EVERY_CALL)
        counts.append(ppw_events())
    return (counts[1] - counts[0]) / 2


def job_with_events(workload: Workload, events: int) -> Job:
    return Job(workload, max(1, round(events / events_a_unit(workload))))


def without_parameters(name: str) -> str:
    end = re.search(r"\)( const| volatile| &&?)*$", name)
    depth = 0
    for index in range(end.start() if end else -1, -1, -1):
        depth += {")": 1, "(": -1}.get(name[index], 0)
        if depth == 0:
            return name[:index]
    return name


def shares(weights: Iterable[tuple[str, int]]) -> Shares:
    """Shares by name. The two tools choose differently among the C library's aliases."""
    totals: Counter[str] = Counter()
    for name, weight in weights:
        name = re.sub(r"^_*(GI_+)?(libc_)?", "", name).replace("memcpy", "memmove")
        totals["free" if name == "cfree" else name] += weight
    whole = totals.total()
    if not whole:
        raise Failure("a profile is empty")
    return {name: weight / whole for name, weight in totals.items()}


def ppw_shares(job: Job) -> Shares:
    time_ppw(job, DEFAULTS)
    rows = ppw_rows("profile", RUN)
    return shares((without_parameters(row["name"].split("@")[0]), row["self_ns"]) for row in rows)


def perf_shares(job: Job) -> Shares:
    """Of the plain build, named by perf and c++filt so that none of our code has a say."""
    job.run("plain", ["perf", "record", "--quiet", "--no-buildid-cache", "--event=cpu-clock:u",
                      "--output=perf.data", "--"])
    text = run(["perf", "script", "--input=perf.data", "--fields=ip,sym", "--no-demangle"]).output
    counts = Counter(re.split("[.@]", line.split()[-1])[0] for line in text.splitlines())
    names = run(["c++filt", "--no-params", "--no-verbose"], text_in="\n".join(counts) + "\n")
    return shares(zip(names.output.splitlines(), counts.values(), strict=True))


def agreement(first: Shares, second: Shares) -> float:
    return sum(min(share, second.get(name, 0)) for name, share in first.items())
