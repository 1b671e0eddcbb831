"""Times the analyzer's real window, from an input to the pixels that answer it."""
import contextlib
import mmap
import os
import statistics
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import BUILD, Failure, Plan, Table, medians, run

WIDTH, HEIGHT = 1280, 800
SELECTED = bytes.fromhex("e48435")  # Adwaita's blue, as the screen holds it
PATIENCE_S = 60


class Screen:
    """An X server whose pixels lie in a file, so that looking at them costs the window nothing."""

    def __init__(self, display: str) -> None:
        self.env = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "DISPLAY": display,
                    "GTK_THEME": "Adwaita", "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory",
                    "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        with open("Xvfb_screen0", "rb") as file:
            self.pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        header = struct.unpack_from(">25I", self.pixels)
        self.start: int = header[0] + 12 * header[19]  # past the colour map

    def strip(self, left: int, right: int, top: int, bottom: int) -> list[bytes]:
        places = (self.start + 4 * WIDTH * y for y in range(top, bottom))
        return [self.pixels[place + 4 * left:place + 4 * right] for place in places]

    def selected_row(self) -> int:
        """The top of the table's selected row, or 0."""
        column = self.strip(WIDTH - 30, WIDTH - 29, 0, HEIGHT)
        found = [y for y, pixel in enumerate(column) if pixel.startswith(SELECTED)]
        return found[0] if len(found) > 4 else 0

    def is_blank(self) -> bool:
        return not any(pixel[0] for pixel in self.strip(WIDTH - 30, WIDTH - 29, 0, HEIGHT))

    def xdotool(self, *words: str | int) -> None:
        run(["xdotool", *map(str, words)], self.env)

    @contextlib.contextmanager
    def analyzer(self, *inputs: str) -> Iterator[int]:
        with subprocess.Popen(["ppw", *inputs], env=self.env) as process:
            try:
                yield process.pid
            finally:
                process.kill()
        until(self.is_blank)


def until(happened: Callable[[], object]) -> None:
    start = time.perf_counter()
    while not happened():
        if time.perf_counter() - start > PATIENCE_S:
            raise Failure("the window did not answer")
        time.sleep(0.002)


@contextlib.contextmanager
def open_screen() -> Iterator[Screen]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", ".",
               "-noreset", "-nocursor"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield Screen(f":{server.stdout.readline().strip()}")
        finally:
            server.terminate()


def start_timer(screen: Screen, *inputs: str) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        with screen.analyzer(*inputs):
            until(screen.selected_row if inputs else lambda: not screen.is_blank())
            return time.perf_counter() - start
    return measure


def answer_timer(screen: Screen, top: int, *action: str | int) -> Callable[[], float]:
    """From the launch of xdotool until other names stand in the table's third to sixth row."""
    def names() -> list[bytes]:
        return screen.strip(290, 380, top + 50, top + 140)

    def measure() -> float:
        time.sleep(0.6)  # or two clicks would be a double-click
        before = names()
        start = time.perf_counter()
        screen.xdotool(*action)
        until(lambda: names() != before)
        return time.perf_counter() - start
    return measure


def script(path: str, text: str, *options: str) -> str:
    run([BUILD / "tests/support/ppw-script", path, *options], text_in=text)
    return path


def workspaces(runs: int) -> tuple[str, str]:
    """One as it comes, and the same opening on a view that needs every run."""
    for revision in range(runs // 10):
        paths = [script(f"{revision}-{nodes}.ppw",
                        f"generate functions=1000 processes={nodes} seed={revision}",
                        "chunk_events=0") for nodes in range(1, 11)]
        run(["ppwprof", "workspace", "w.pbw", "add", f"v{revision}", *paths])
    end = "</ppw-workspace>"
    Path("scaling.pbw").write_text(
        Path("w.pbw").read_text().replace(end, f'<layout of="window" view="scaling"/>{end}'))
    return "w.pbw", "scaling.pbw"


def window(plan: Plan) -> None:
    """The analyzer's window on a virtual screen, from a start or an input until the answer is
    painted. The floor is the start of a window with nothing in it."""
    rows = script("rows.ppw", "generate functions=100000", "chunk_events=0")
    events = script("events.ppw", f"generate functions=1000 rounds={plan.long_events // 2000}")
    plain, scaling = workspaces(200)
    starts = {"Start, 100,000 functions": (rows, 0.5),
              f"Start, {plan.long_events:,} events": (events, 0.5),
              "Start, 200 runs": (plain, 1.0),
              "Start, 200 runs and their Scaling": (scaling, 1.0)}
    table = Table("Measure".ljust(34), "Time", "Target", "Times floor")
    with open_screen() as screen:
        start_timer(screen)()  # fills the font cache
        floor, *times = medians(plan.repeats, [
            start_timer(screen), *(start_timer(screen, path) for path, _ in starts.values())])
        table.add("Start, nothing", f"{floor * 1000:.0f} ms", "", "")
        for (name, (_, target)), seconds in zip(starts.items(), times):
            table.add(name, f"{seconds * 1000:.0f} ms", f"{target * 1000:.0f} ms",
                      f"{seconds / floor:.1f}")
        with screen.analyzer(rows):
            until(screen.selected_row)
            top = screen.selected_row()
            screen.xdotool("mousemove", 400, top + 200, "key", "ctrl+f")
            click: list[str | int] = [top - 12, "click", "--delay", 0, 1]
            # Each of a pair undoes the other, so they keep their order.
            pairs: list[dict[str, list[str | int]]] = [
                {"Filter 100,000 rows to 41%": ["key", "--delay", 0, "9"],
                 "Filter back to all": ["key", "--delay", 0, "BackSpace"]},
                {"Sort 100,000 rows by name": ["mousemove", 400, *click],
                 "Sort them by a number": ["mousemove", WIDTH - 490, *click]}]
            for pair in pairs:
                taken = [[answer_timer(screen, top, *action)() for action in pair.values()]
                         for _ in range(plan.repeats)]
                for name, values in zip(pair, zip(*taken)):
                    table.add(name, f"{statistics.median(values) * 1000:.0f} ms", "100 ms", "")
