"""The tab of single events, and the tabs of a run that has only an agent's readings."""
from pathlib import Path

from support.journals import CPU, Writing
from support.product import run


def test_a_run_of_readings_has_events_and_counters(ppw):
    journal = Writing()
    journal.add("COUNTER", id=0, name="switches")
    journal.stream(0, CPU, 3)
    journal.add("EVENT", 4, stream=0, name="sched:sched_switch", fields="next=7")
    journal.reading(0, 0, 10, {0: 42})
    journal.end(10)
    run("ppwrun", f"--pack={journal.save(Path('recording'))}", "--output=r.ppw")
    window = ppw("r.ppw")
    window.show_view("Events")
    window.wait_rows("Events", ["Stream", "Event", "Name"], [
        ("CPU 3", "counter", "switches"), ("CPU 3", "mark", "sched:sched_switch"),
        ("CPU 3", "counter", "switches")])
    window.show_view("Counters")
    window.wait_rows("Counters", ["Counter", "Value"], [("switches", "42")])
