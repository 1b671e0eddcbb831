"""Measures PPW beside its peers. Every figure is a median of interleaved repeats."""
import argparse
import contextlib
import dataclasses
import inspect
import os
import platform
import re
import sys
import tempfile
from pathlib import Path

import agent
import constructs
import counters
import defaults
import dumping
import every_call
import hwpc
import live_window
import logs
import messaging
import metrics
import otf2
import monitor
import packing
import probes
import revisions
import scale
import slicing
import spreading
import sweep
import sweep_window
import text_traces
import timeline
import waiting
import window
from measuring import BUILD, Failure, Plan
from programs import CACHE, PREFIX

SECTIONS = {
    "events": every_call.events,
    "profile": every_call.profile,
    "replay": every_call.replay,
    "dump": dumping.dump,
    "packing": packing.packing,
    "memory": every_call.memory,
    "slowdown": defaults.slowdown,
    "cpu-slowdown": defaults.cpu_slowdown,
    "agreement": defaults.perf_agreement,
    "fixed-cost": defaults.fixed_cost,
    "constructs": constructs.constructs,
    "counters": counters.counters,
    "probes": probes.probes,
    "agent": agent.agent,
    "monitor": monitor.monitor,
    "metrics": metrics.metrics,
    "build-time": defaults.build_time,
    "mpi": messaging.mpi,
    "pshwpc": hwpc.pshwpc,
    "otf2": otf2.otf2,
    "revisions": revisions.revisions,
    "waits": waiting.waits,
    "spread": spreading.spread,
    "scale": scale.scale,
    "slices": slicing.slices,
    "window": window.window,
    "live-window": live_window.live_window,
    "timeline": timeline.timeline,
    "logs": logs.logs,
    "json": text_traces.json,
    "perf-script": text_traces.perf_script,
    "sweep": sweep.sweep,
    "sweep-window": sweep_window.sweep_window,
}
FULL = Plan(repeats=5, seconds=4, race_events=40_000_000, long_events=70_000_000,
            compilers=("gcc", "clang"))
QUICK = dataclasses.replace(FULL, repeats=1, seconds=0.3, race_events=2_000_000,
                            long_events=4_000_000)


def parse_arguments() -> tuple[list[str], Plan]:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--quick", action="store_true",
                        help="short single runs, which show that it works and no more")
    parser.add_argument("--repeats", type=int, metavar="N", help=f"instead of {FULL.repeats}")
    parser.add_argument("--compiler", choices=FULL.compilers,
                        help="only this one, where a section has both")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in SECTIONS]:
        parser.error(f"no section is named {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if given.repeats is not None and given.repeats < 1:
        parser.error("--repeats takes a number above 0")
    plan = QUICK if given.quick else FULL
    return given.names or list(SECTIONS), dataclasses.replace(
        plan, repeats=given.repeats or plan.repeats,
        compilers=[given.compiler] if given.compiler else plan.compilers)


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model[1] if model else platform.machine()}, {os.cpu_count()} processors, "
            f"Linux {platform.release()}, load {os.getloadavg()[0]:.1f}")


def main() -> int:
    names, plan = parse_arguments()
    os.environ["PATH"] = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    CACHE.mkdir(parents=True, exist_ok=True)
    print(f"{describe_machine()}; repeats: {plan.repeats}")
    failed = False
    for name in names:
        print(f"\n## {name}\n\n{inspect.getdoc(SECTIONS[name])}\n", flush=True)
        with tempfile.TemporaryDirectory(dir=BUILD / "bench") as folder, contextlib.chdir(folder):
            try:
                SECTIONS[name](plan)
            except Failure as failure:
                print(f"bench: {name}: {failure}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
