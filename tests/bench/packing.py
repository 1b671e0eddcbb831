"""The section that packs a monitored run: snapshots of its program, and its journal."""
import re
import subprocess
import sys
import time
from pathlib import Path

from measuring import ROOT, Failure, Plan, Table, run
from programs import DUKTAPE, job_lasting
from tools import EVERY_CALL, ppw_rows

THREADS = 8


def snapshots(plan: Plan) -> None:
    job = job_lasting(DUKTAPE, plan.seconds, "gcc")
    table = Table("program's age", "events so far", "snapshot", "size")
    now = Path("now.ppw")
    with subprocess.Popen([*EVERY_CALL, "--quiet", *job.command("ppw")],
                          stdout=subprocess.DEVNULL) as program:
        start = time.monotonic()
        for share in (0.25, 0.5, 1):
            time.sleep(max(0, start + share * plan.seconds - time.monotonic()))
            age = time.monotonic() - start
            seconds = run(["ppwrun", "--snapshot", f"--output={now}"]).seconds
            facts = {row["key"]: row["value"] for row in ppw_rows("info", now)}
            table.add(f"{age:.1f} s", f"{facts['events'] / 1e6:.0f}M", f"{seconds * 1e3:.0f} ms",
                      f"{now.stat().st_size / 1e6:.1f} MB")
    if program.returncode:
        raise Failure(f"the program gave {program.returncode}")


def write_journal(readings: int) -> None:
    """In a process of its own, which gives its memory back."""
    run([sys.executable, "-B", "-c", f"""
from pathlib import Path
from support.journals import THREAD, Writing
journal = Writing()
journal.add("COUNTER", id=0, name="task-clock", unit="ns")
for thread in range({THREADS}):
    journal.stream(thread, THREAD, 100 + thread, 100)
for nth in range({readings}):
    journal.reading(nth % {THREADS}, nth // {THREADS}, nth // {THREADS} + 1, {{0: nth % 9973}})
journal.save(Path("recording"))
"""], env={"PYTHONPATH": str(ROOT / "tests")})


def watch_peak_kb(process: subprocess.Popen[bytes]) -> int:
    """Until it ends. The peak that wait4() gives would include ours, from before its exec."""
    peak = 0
    while process.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) if found else peak
        time.sleep(0.002)
    return peak


def packing(plan: Plan) -> None:
    """Snapshots of a program that traces every call, and the packing of an agent's journal.

    Targets: a snapshot's time and size do not grow with the run, nor packing's memory with the
    number of readings.
    """
    snapshots(plan)
    print()
    table = Table("readings", "packing", "peak memory", "size")
    for readings in (plan.race_events // 160, plan.race_events // 40):
        write_journal(readings)
        start = time.monotonic()
        packer = subprocess.Popen(["ppwrun", "--pack=recording", "--output=readings.ppw"])
        peak_kb = watch_peak_kb(packer)
        if packer.returncode:
            raise Failure(f"ppwrun --pack gave {packer.returncode}")
        table.add(f"{readings:,}", f"{time.monotonic() - start:.2f} s",
                  f"{peak_kb / 1e3:.0f} MB",
                  f"{Path('readings.ppw').stat().st_size / 1e6:.1f} MB")
