"""The section that prints every event, beside uftrace."""
import tools
from every_call import millions
from measuring import Plan, Table, medians, timer
from programs import DUKTAPE
from tools import EVERY_CALL, RUN, job_with_events, ppw_events, time_ppw, time_uftrace


def dump(plan: Plan) -> None:
    """The time to print each event of a Duktape trace, and to the first line.

    Each tool is divided by its own count of events. Target: a third of `uftrace dump`'s time.
    """
    job = job_with_events(DUKTAPE, plan.race_events // 8)
    time_ppw(job, EVERY_CALL)
    time_uftrace(job)
    forms = ["text", "csv", "json"]
    theirs, first, *ours = medians(plan.repeats, [
        timer(["sh", "-c", f"uftrace dump --no-pager -d {tools.UFTRACE_DATA} > /dev/null"]),
        timer(["sh", "-c", f"ppwprof dump {RUN} | head -n 1"]),
        *(timer(["sh", "-c", f"ppwprof dump --format={form} {RUN} > /dev/null"])
          for form in forms)])
    their_ns = theirs * 1e9 / tools.uftrace_events()
    table = Table("format", "PPW events", "ns an event", "uftrace, ns an event", "time ratio")
    for form, seconds in zip(forms, ours):
        our_ns = seconds * 1e9 / ppw_events()
        table.add(form, millions(ppw_events()), f"{our_ns:.0f}", f"{their_ns:.0f}",
                  f"{our_ns / their_ns:.2f}")
    print(f"\n`ppwprof dump | head -n 1` ends after {first * 1e3:.0f} ms.")
