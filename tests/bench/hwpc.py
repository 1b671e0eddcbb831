"""What libpshwpc's calls cost."""
import statistics
from pathlib import Path

from measuring import ROOT, Plan, Table, run
from programs import PREFIX, SOURCES

EVENTS = ("page-faults", "minor-faults", "major-faults", "task-clock")


def pshwpc(plan: Plan) -> None:
    """CPU time of libpshwpc's calls beside the bare system calls on an equal group of software
    events, taking turns in one process. Target: a start and suspend pair within 1.2x."""
    run(["gcc", "-O2", "-I", ROOT, SOURCES / "hwpc_calls.c", "-L", PREFIX / "lib",
         f"-Wl,-rpath,{PREFIX / 'lib'}", "-lpshwpc"])
    table = Table("Events", "Pair", "Bare pair", "Ratio", "Target", "Read", "Bare read")
    for count in (1, len(EVENTS)):
        events = "".join(f'<ps_hwpc_event type="native" name="{name}"/>' for name in EVENTS[:count])
        Path("events.xml").write_text(f"<ps_hwpc_eventlist>{events}</ps_hwpc_eventlist>")
        taken = [run(["./a.out", str(count), str(plan.seconds / 4)],
                     {"PS_HWPC_CONFIG": "events.xml"}).output.split() for _ in range(plan.repeats)]
        pair, bare, read, bare_read = (statistics.median(map(float, column))
                                       for column in zip(*taken))
        table.add(str(count), f"{pair:.0f} ns", f"{bare:.0f} ns", f"{pair / bare:.2f}x", "1.2x",
                  f"{read:.0f} ns", f"{bare_read:.0f} ns")
