"""Times each tab of the analyzer's window and what can be done there, and lists the worst first."""
import os
import re
import shutil
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import Failure, Plan, Table, run
from sweep_inputs import Input, inputs, listed
from window import HEIGHT, PATIENCE_S, WIDTH, Screen, open_screen

QUIET_S = 0.04
LISTED = 40
OVER_VIEW = f"mousemove {WIDTH // 2} 330"
OVER_DIALOG = f"mousemove {WIDTH // 2} {HEIGHT // 2}"
# Words for xdotool. Each group leaves the tab as usable as it found it.
IN_A_TAB: list[dict[str, str]] = [
    {"go to the table": "key ctrl+f Return", "select": "key Down", "fold": "key Left",
     "unfold": "key Right",
     "page down": "key Next", "last row": "key End", "first row": "key Home"},
    {"filter": "key ctrl+f e", "filter more": "key r", "unfilter": "key Escape"},
    {"sort": "mousemove 330 HEADING click 1",
     "sort by another": f"mousemove {WIDTH - 60} HEADING click 1"},
    {"point": OVER_VIEW, "click": "click 1", "zoom in": "keydown ctrl click 4 keyup ctrl",
     "zoom out": "keydown ctrl click 5 keyup ctrl"},
    {"copy as CSV": "key ctrl+shift+c"},
]
ANYWHERE = {"dark theme": "key ctrl+d", "light theme": "key ctrl+d", "hide the source": "key F9",
            "show the source": "key F9", "reload": "key F5", "save": "key ctrl+s"}
EXPORTS = {"export the view": ("ctrl+e", "v.html"), "export a report": ("ctrl+shift+e", "r.html"),
           "export the run": ("alt+f x Down Return", "folded.txt"),
           "save a slice": ("alt+f i", "slice.ppw")}


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    main_s: float  # on the thread that answers the user, in one piece or many
    peak_mb: float


class Analyzer:
    """Takes an action's cost from the process's clocks, so a busy machine does not change it."""

    def __init__(self, screen: Screen, pid: int) -> None:
        self.screen, self.proc = screen, Path(f"/proc/{pid}")
        self.clock = ~pid << 3 | 2  # as clock_getcpuclockid() gives it
        self.before = Cost(0, 0, 0)
        self.picture, self.last = 0, "its start"
        self.costs: dict[str, Cost] = {}

    def is_running(self) -> bool:
        try:
            return any(path.read_text().rsplit(") ", 1)[1][0] in "RD"
                       for path in self.proc.glob("task/*/stat"))
        except OSError:
            return True  # a thread has just ended

    def settle(self, patience_s: float = QUIET_S) -> Cost:
        """Waits until the window has no more to do, and returns what it did since the last time."""
        start, spent = time.monotonic(), -1.0
        while spent != (spent := time.clock_gettime(self.clock)) or self.is_running():
            if time.monotonic() - start > PATIENCE_S:
                raise Failure(f"the window does not come to rest after {self.last}")
            time.sleep(patience_s)
        peak = re.search(r"VmHWM:\s*(\d+)", (self.proc / "status").read_text())
        if not peak:
            raise Failure("the window has died")
        now = Cost(spent, int((self.proc / "schedstat").read_text().split()[0]) / 1e9,
                   int(peak[1]) / 1024)
        before, self.before = self.before, now
        return Cost(now.cpu_s - before.cpu_s, now.main_s - before.main_s, now.peak_mb)

    def act(self, words: str, patience_s: float = QUIET_S) -> Cost:
        self.last = words
        self.screen.xdotool(*words.split())
        return self.settle(patience_s)

    def time(self, name: str, words: str) -> None:
        """An action that neither changes the picture nor takes time had nothing to act on."""
        cost = self.act(words)
        before, self.picture = self.picture, zlib.crc32(self.screen.pixels)
        if before != self.picture or cost.cpu_s > 0.005:
            self.costs[name] = cost

    def view(self) -> str:
        self.act("key ctrl+shift+m")
        command = run(["xclip", "-out", "-selection", "clipboard"], self.screen.env).output.split()
        return command[1] if len(command) > 1 else ""

    def work_in_tab(self, view: str, groups: Sequence[dict[str, str]]) -> None:
        for group in groups:
            if "sort" in group:
                self.act("key ctrl+f Return Home")
            heading = self.screen.selected_row() - 12
            for name, words in group.items():
                if heading > 0 or "HEADING" not in words:
                    self.time(f"{view}: {name}", words.replace("HEADING", str(heading)))

    def choose(self, name: str, keys: str, path: Path, key_to_type: str) -> None:
        self.costs[f"{name}: dialog"] = self.act(f"{OVER_DIALOG} key {keys}", 0.2)
        self.act(f"key {key_to_type}")
        self.screen.xdotool("type", "--delay", 0, str(path))
        self.settle(0.2)  # the dialog looks the name up
        self.costs[name] = self.act("key Return", 0.3)  # the button shows its press first

    def export(self, name: str, keys: str, path: Path) -> None:
        self.choose(name, keys, path, "ctrl+a")
        if not path.exists():
            raise Failure(f"the window did not {name}")
        path.unlink()


def tour(screen: Screen, source: Input, turn: int | None) -> dict[str, Cost]:
    """Visits each tab that has something to show. In each it takes one group of actions by turns,
    or all without a turn."""
    with screen.analyzer(str(source.folder / "w.pbw")) as pid:
        window = Analyzer(screen, pid)
        window.costs["start"] = window.settle(0.3)
        window.act(OVER_VIEW)
        first = view = window.view()
        for name, (key, file) in EXPORTS.items():
            if turn in (None, 0):
                window.export(name, key, Path(file).absolute())
        for place in range(len(listed("Views"))):
            window.work_in_tab(view, IN_A_TAB if turn is None else
                               [IN_A_TAB[(turn + place) % len(IN_A_TAB)]])
            cost = window.act("key ctrl+Next")
            if (view := window.view()) == first:
                break
            window.costs.setdefault(f"{view}: show", cost)
        for name, words in ANYWHERE.items():
            window.time(name, words)
        if turn in (None, 0):
            # GTK's completion would garble a longer name that is typed this fast.
            shutil.copy(source.folder / "run.ppw", source.folder / "z")
            window.choose("open a run", "ctrl+o", Path("z"), "ctrl+l")
            window.act(f"{OVER_VIEW} key ctrl+s")
            if '"z"' not in (source.folder / "w.pbw").read_text():
                raise Failure("the window did not open a run")
    return window.costs


def check_coverage(names: set[str]) -> None:
    wanted = [*(f"{view}: " for view in listed("Views")), *ANYWHERE,
              *(f": {action}" for group in IN_A_TAB for action in group)]
    if missed := [part for part in wanted if not any(part in name for name in names)]:
        print(f"Never reached, or without effect: {', '.join(part.strip(': ') for part in missed)}")


def sweep_window(plan: Plan) -> None:
    """CPU time of the window for each tab and action, on the recordings of `sweep`, until it has
    come to rest. A window that never does fails. The actions take the shapes in turn, and only the
    first shape is also timed small. PPW_SWEEP_ALL=1 times and lists everything, and
    PPW_SWEEP_ONLY=REGEX keeps some shapes."""
    is_thorough = bool(os.environ.get("PPW_SWEEP_ALL"))
    settings = Path(".config/gtk-3.0/settings.ini")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("[Settings]\ngtk-enable-animations=0\ngtk-cursor-blink=0\n")
    rows: list[tuple[str, str, Cost | None, Cost]] = []
    with open_screen() as screen:
        for turn, (small, large) in enumerate(inputs(plan)):
            if re.search(os.environ.get("PPW_SWEEP_ONLY", ""), large.shape):
                own = None if is_thorough else turn
                lesser = tour(screen, small, own) if own in (None, 0) else {}
                rows += [(name, large.shape, lesser.get(name), cost)
                         for name, cost in tour(screen, large, own).items()]
    if not rows:
        raise Failure("PPW_SWEEP_ONLY matches no shape")
    check_coverage({name for name, *_ in rows})
    rows.sort(key=lambda row: -row[3].cpu_s)
    print(f"{len(rows)} actions; the median takes {rows[len(rows) // 2][3].cpu_s * 1e3:.0f} ms.\n")
    table = Table("Action".ljust(34), "Shape", "Small, ms", "Large, ms", "Main thread", "Peak, MB")
    for name, shape, less, cost in rows if is_thorough else rows[:LISTED]:
        table.add(name, shape, f"{less.cpu_s * 1e3:.0f}" if less else "", f"{cost.cpu_s * 1e3:.0f}",
                  f"{cost.main_s * 1e3:.0f}", f"{cost.peak_mb:.0f}")
