"""The sections that time every call, beside uftrace."""
from functools import partial

import tools
from measuring import BUILD, Plan, Table, medians, run, timer
from programs import CLOCK, DUKTAPE, JSON, RECURSION, Job
from tools import EVERY_CALL, RUN, job_with_events, ppw_events, time_ppw, time_uftrace

WORKLOADS = [DUKTAPE, JSON, RECURSION]


def millions(count: float) -> str:
    return f"{count / 1e6:.1f}M"


def events(plan: Plan) -> None:
    """Added wall time and bytes an event, with compression and packing.

    Each tool is divided by its own count of events. Targets: a third of uftrace's time, and
    0.5 bytes.
    """
    table = Table("workload", "PPW events", "ns an event", "bytes an event", "uftrace events",
                  "ns an event", "bytes an event", "time ratio")
    for workload in WORKLOADS:
        job = job_with_events(workload, plan.race_events)
        plain, ours, theirs = medians(plan.repeats, [
            job.timer("plain"), partial(time_ppw, job, EVERY_CALL), partial(time_uftrace, job)])
        our_count, their_count = ppw_events(), tools.uftrace_events()
        our_ns, their_ns = (ours - plain) * 1e9 / our_count, (theirs - plain) * 1e9 / their_count
        table.add(workload.name, millions(our_count), f"{our_ns:.1f}",
                  f"{RUN.stat().st_size / our_count:.2f}", millions(their_count),
                  f"{their_ns:.1f}", f"{tools.uftrace_bytes() / their_count:.2f}",
                  f"{our_ns / their_ns:.2f}")
    reads = Job(CLOCK, max(1, plan.race_events // 1000000))
    idle, busy = medians(plan.repeats, [Job(CLOCK, 0).timer("plain"), reads.timer("plain")])
    print(f"\nReading the clock takes {(busy - idle) * 1e3 / reads.units:.1f} ns.")


def profile(plan: Plan) -> None:
    """The time to a flat profile of a Duktape trace.

    Target: 100 times sooner than uftrace, and no slower as the trace grows.
    """
    table = Table("PPW events", "ppwprof profile", "uftrace events", "uftrace report", "sooner")
    for size in (plan.long_events // 10, plan.long_events):
        job = job_with_events(DUKTAPE, size)
        time_ppw(job, EVERY_CALL)
        time_uftrace(job)
        ours, theirs = medians(plan.repeats, [
            timer(["ppwprof", "profile", RUN]),
            timer(["uftrace", "report", "--no-pager", "-d", tools.UFTRACE_DATA])])
        table.add(millions(ppw_events()), f"{ours * 1e3:.1f} ms", millions(tools.uftrace_events()),
                  f"{theirs * 1e3:.0f} ms", f"{theirs / ours:.0f}x")


def replay(plan: Plan) -> None:
    """A full replay of a trace on one core, from start to exit of a program that visits each event.

    Target: 100M events a second.
    """
    table = Table("workload", "events", "events a second")
    command = [BUILD / "tests/bench/replay", RUN]
    for workload in WORKLOADS:
        time_ppw(job_with_events(workload, plan.race_events), EVERY_CALL)
        count = int(run(command).output.split()[0])
        seconds, = medians(plan.repeats, [timer(command)])
        table.add(workload.name, millions(count), millions(count / seconds))


def memory(plan: Plan) -> None:
    """What tracing adds to the peak resident memory of a program with one thread.

    Target: 4 MB plus the call tree, however long the run.
    """
    table = Table("workload", "events", "plain", "added")
    for workload in WORKLOADS:
        for size in (plan.long_events // 20, plan.long_events):
            job = job_with_events(workload, size)
            plain, traced = medians(plan.repeats, [
                partial(job.peak_bytes, "plain"), partial(job.peak_bytes, "ppw", EVERY_CALL)])
            table.add(workload.name, millions(ppw_events()), f"{plain / 1e6:.1f} MB",
                      f"{(traced - plain) / 1e6:.1f} MB")
