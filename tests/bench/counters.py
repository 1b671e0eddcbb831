"""The cost of counters."""
import json
import os
import statistics
from functools import partial

from measuring import Command, Failure, Plan, Table, cpu_ratio, medians, run
from programs import DUKTAPE, Job, job_lasting
from tools import DEFAULTS, time_ppw

CHOICES = ["cycles,instructions,cache-misses,branch-misses",
           "task-clock,page-faults,context-switches,minor-faults"]


def can_count(names: str, job: Job) -> bool:
    run(["ppwrun", "--output=trial.ppw", f"--counters={names}", *job.command("ppw")])
    found = json.loads(run(["ppwprof", "counters", "trial.ppw", "--format=json"]).output)
    return all(row["status"] != "unavailable" for row in found["rows"])


def counters(plan: Plan) -> None:
    """Duktape with four counters, over the plain build: hardware events where the machine has
    them, else software events. CPU time is taken as in cpu-slowdown.

    Target: 1.10x.
    """
    job = job_lasting(DUKTAPE, plan.seconds, plan.compilers[0])
    names = next((names for names in CHOICES if can_count(names, Job(DUKTAPE, 0))), None)
    if not names:
        raise Failure("this machine can count neither set of events")
    print(f"Counters: {names}\n")
    settings: list[list[str]] = [
        [], [f"--counters={names}"], [f"--counters={names}", "--trace"]]
    plain, *ours = medians(plan.repeats, [
        job.timer("plain"), *(partial(time_ppw, job, [*DEFAULTS, *more]) for more in settings)])
    table = Table("time", "ppwrun", "with counters", "and --trace")
    table.add("wall", *(f"{seconds / plain:.3f}x" for seconds in ours))
    commands: list[Command] = [["ppwrun", "--quiet", "--output=a.ppw", *more, *job.command("ppw")]
                               for more in settings]
    processor = min(os.sched_getaffinity(0))
    ratios = [[cpu_ratio(command, job.command("plain"), processor) for command in commands]
              for _ in range(plan.repeats // 3 + 1)]
    table.add("CPU", *(f"{statistics.median(taken):.3f}x" for taken in zip(*ratios)))
