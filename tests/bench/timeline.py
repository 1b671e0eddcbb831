"""The timeline on long traces: the real window's frames, and ppwprof."""
import contextlib
import os
import queue
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measuring import BUILD, Command, Failure, Plan, Table, run
from tools import ppw_events, ppw_rows

RUN = Path("long.ppw")
FULL_EVENTS = 1_000_000_000
PATIENCE_S = 60
KEY_PAUSE_S = 0.02
# One thread as fast as it can be recorded, so that its chunks come without outlines.
SHAPES = {"1 thread": (1, 25), "1,024 nodes": (1024, 10_000)}


@dataclass(frozen=True)
class Frame:
    milliseconds: float
    ended_s: float  # on the monotonic clock
    caveats: str


class Window:
    """ppw on its own X server. It logs each frame of the timeline."""

    def __init__(self, env: dict[str, str]) -> None:
        self.env = env
        self.frames: queue.Queue[Frame] = queue.Queue()
        self.started_s = time.monotonic()
        self.process = subprocess.Popen(["ppw", "--view=timeline", RUN], text=True,
                                        env={**env, "G_MESSAGES_DEBUG": "ppw-timeline"},
                                        stdout=subprocess.PIPE)
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.process.stdout or ():
            if found := re.search(r"frame of (\d+) us at (\d+) us: (.*)", line):
                self.frames.put(Frame(int(found[1]) / 1e3, int(found[2]) / 1e6, found[3]))

    def next_frame(self) -> Frame:
        try:
            return self.frames.get(timeout=PATIENCE_S)
        except queue.Empty:
            raise Failure("the window drew no timeline") from None

    def wait_exact(self) -> Frame:
        while "…" in (frame := self.next_frame()).caveats:
            pass
        return frame

    def act(self, *words: str) -> list[Frame]:
        """The frames that some input gives, while the work behind earlier input goes on."""
        run(["xdotool", *words], self.env)
        time.sleep(KEY_PAUSE_S)
        return [self.frames.get() for _ in range(self.frames.qsize())]

    def close(self) -> float:
        """Returns the peak of its memory in MB."""
        self.process.kill()
        return float(os.wait4(self.process.pid, 0)[2].ru_maxrss) / 1024


@contextlib.contextmanager
def screen() -> Iterator[dict[str, str]]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as server, \
            tempfile.TemporaryDirectory() as home:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            yield {"PATH": os.environ["PATH"], "DISPLAY": f":{number}", "HOME": home,
                   "LC_ALL": "C.UTF-8", "NO_AT_BRIDGE": "1",
                   "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local"}
        finally:
            server.terminate()


def travel(window: Window) -> list[Frame]:
    """Zooms from the whole run down to single calls and back, with a drag at every other level."""
    frames = window.act("mousemove", "760", "300")
    for button in "45":
        for _ in range(10):
            frames += window.act("click", "--repeat", "5", "--delay", "30", button)
            frames += window.act("mousedown", "1")
            for step in [*range(1, 7), *range(5, -1, -1)]:
                frames += window.act("mousemove", str(760 - 45 * step), "300")
            frames += window.act("mouseup", "1")
    return frames


def measure_window(shape: str, table: Table) -> None:
    with screen() as env:
        window = Window(env)
        try:
            first = window.next_frame()
            exact = window.wait_exact() if "…" in first.caveats else first
            times = [frame.milliseconds for frame in travel(window)]
        finally:
            megabytes = window.close()
    if len(times) < 50:
        raise Failure(f"the window drew only {len(times)} frames")
    first_s, exact_s = (frame.ended_s - window.started_s for frame in (first, exact))
    table.add(shape, "First picture, from the program's start", f"{first_s:.2f} s", "1 s")
    table.add(shape, "The same picture, exact", f"{exact_s:.1f} s", "")
    table.add(shape, f"Median of {len(times)} frames", f"{statistics.median(times):.1f} ms",
              "16 ms")
    table.add(shape, "Worst frame", f"{max(times):.1f} ms", "50 ms")
    table.add(shape, "The window's memory", f"{megabytes:.0f} MB", "500 MB")


def seconds_and_megabytes(command: Command) -> tuple[float, float]:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Failure(f"{command!r} gave {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure_command(shape: str, table: Table) -> None:
    wall_s = next(row["value"] for row in ppw_rows("info", RUN) if row["key"] == "wall_ns") / 1e9
    windows = [[f"--from={wall_s * (1 - share) * 0.6:.9f}",
                f"--to={wall_s * ((1 - share) * 0.6 + share):.9f}"]
               for share in (1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)]
    for name in "csv", "svg":
        taken = [seconds_and_megabytes(["ppwprof", "timeline", RUN, f"--format={name}", *window])
                 for window in windows]
        seconds, megabytes = (max(values) for values in zip(*taken))
        table.add(shape, f"ppwprof as {name.upper()}, worst of {len(windows)} windows",
                  f"{seconds:.2f} s, {megabytes:.0f} MB", "0.5 s, 300 MB")


def timeline(plan: Plan) -> None:
    """A billion events, or 20 million when quick. A frame lasts from the start of drawing until the
    X server has finished, while finer pictures are being made on other threads."""
    events = FULL_EVENTS if plan.seconds >= 1 else FULL_EVENTS // 50
    table = Table(f"{'Trace':11}", f"{'Measure':40}", f"{'Measured':16}", f"{'Target':13}")
    for shape, (nodes, event_ns) in SHAPES.items():
        run([BUILD / "tests/bench/long-trace", RUN, str(nodes), str(events), str(event_ns)])
        table.add(shape, "Events", f"{ppw_events(RUN):,}", "")
        measure_command(shape, table)
        measure_window(shape, table)
        RUN.unlink()
