"""Drives ppw as a real window: xdotool gives the input, and AT-SPI reads what is on screen."""
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

from support.product import run
from support.sanitizers import SANITIZER

PATIENCE_S = 40


def wait_for(probe, expected=True):
    """Calls `probe` until it gives `expected`, or anything true for True, and returns that."""
    from gi.repository import GLib

    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            seen = probe()
            if seen if expected is True else seen == expected:
                return seen
        # A widget is not there yet, or just went. One that went has no interfaces left.
        except (LookupError, GLib.Error, NotImplementedError) as error:
            seen = error
        assert time.monotonic() < deadline, f"waited for {expected!r}, last saw {seen!r}"
        time.sleep(0.03)


class Desktop:
    """An X server with a window manager and buses of its own. A process can have only one."""

    def __init__(self, home):
        self.log = Path(home, "desktop.log").open("w")
        self.processes = []
        self.env = {
            **{key: os.environ[key] for key in ("PATH", "G_SLICE") if key in os.environ},
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "LC_ALL": "C.UTF-8",
            "GSETTINGS_BACKEND": "memory",
            "GIO_USE_VFS": "local",
        }
        settings = Path(home, ".config/gtk-3.0/settings.ini")
        settings.parent.mkdir(parents=True)
        settings.write_text("[Settings]\ngtk-enable-animations=0\n")

    def open(self):
        display = self.start(
            r"\d+", "Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset")
        self.env["DISPLAY"] = ":" + display
        self.env["DBUS_SESSION_BUS_ADDRESS"] = self.start(
            "unix:.*",
            "dbus-run-session", "--", "openbox", "--startup", "printenv DBUS_SESSION_BUS_ADDRESS")
        address = self.run("dbus-send", "--session", "--print-reply=literal", "--dest=org.a11y.Bus",
                           "/org/a11y/bus", "org.a11y.Bus.GetAddress").strip()
        with mock.patch.dict(os.environ, AT_SPI_BUS_ADDRESS=address):
            import pyatspi
            self.atspi = pyatspi
            pyatspi.setTimeout(10000, 10000)
            self.root = pyatspi.Registry.getDesktop(0)

    def start(self, ready, *command):
        """Starts a server and returns the line with which it says that it is ready."""
        server = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=self.log,
                                  text=True, start_new_session=True)
        self.processes.append(server)
        line = next((line.strip() for line in server.stdout if re.match(ready, line)), None)
        assert line, f"{command[0]} did not start: {Path(self.log.name).read_text()}"
        return line

    def run(self, *command, status=0):
        return run(*command, env=self.env, status=status).stdout

    def close(self):
        for server in reversed(self.processes):
            os.killpg(server.pid, signal.SIGTERM)
            server.wait()
        self.log.close()


class Program:
    """A GTK program on the desktop. Any warning or critical from GTK ends it."""

    def __init__(self, desktop, *command, env=None, stdout=None):
        self.desktop = desktop
        self.atspi = desktop.atspi
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env={**desktop.env, "G_DEBUG": "fatal-warnings", **(env or {}),
                 "PYTEST_CURRENT_TEST": os.environ.get("PYTEST_CURRENT_TEST", "")}, stdout=stdout)

    def close(self):
        """Ends the program, and returns its exit status if it had ended by itself."""
        status = self.process.poll()
        self.process.kill()
        self.process.wait()
        return status

    def xdotool(self, *words, status=0):
        return self.desktop.run("xdotool", *words, status=status).strip()

    def application(self):
        assert self.process.poll() is None, f"the program ended with {self.process.returncode}"
        self.desktop.root.clear_cache()
        return [application for application in self.desktop.root
                if application and application.get_process_id() == self.process.pid][0]

    def walk(self, node):
        """What is on screen below `node`, without the cells of tables."""
        for child in node:
            if child and child.getState().contains(self.atspi.STATE_SHOWING):
                yield child
                if "table" not in child.getRoleName():
                    yield from self.walk(child)

    def get(self, role, name=None, within=None):
        for node in self.walk(within or self.application()):
            if node.getRoleName() == role and name in (None, node.name.strip()):
                return node
        raise LookupError(f"no {role} {name!r}")

    def find(self, role, name=None):
        return wait_for(lambda: [self.get(role, name)])[0]

    def labels(self, within=None):
        return [node.name for node in self.walk(within or self.application())
                if node.getRoleName() == "label"]

    def box(self, role, name=None):
        """Its extents on the screen, once it has stopped moving."""
        self.settled_middle(lambda: self.get(role, name))
        return wait_for(lambda: [self.get(role, name).queryComponent().getExtents(
            self.atspi.DESKTOP_COORDS)])[0]

    def wait_described(self, role, name, part):
        wait_for(lambda: part in self.get(role, name).description)

    def wait_label(self, part):
        return wait_for(lambda: [label for label in self.labels() if part in label][0])

    def title(self):
        """That of the window which gets the keys."""
        return self.xdotool("getactivewindow", "getwindowname", status=None)

    def wait_active(self, role, name=None):
        """Waits until such a window gets the keys."""
        wait_for(lambda: self.get(role, name).getState().contains(self.atspi.STATE_ACTIVE))

    def middle(self, node):
        box = node.queryComponent().getExtents(self.atspi.DESKTOP_COORDS)
        if box.x < 0 or box.width <= 1:
            raise LookupError(f"{node.name} has no place yet")
        return box.x + box.width // 2, box.y + box.height // 2

    def settled_middle(self, locate):
        """Where the node that `locate` returns lies, once it has stopped moving."""
        places = [None]

        def same_twice():
            places.append(self.middle(locate()))
            return places[-1] == places[-2]

        wait_for(same_twice)
        return places[-1]

    def click(self, role, name, button=1):
        self.click_at(self.settled_middle(lambda: self.get(role, name)), button)

    def move_to(self, place):
        self.xdotool("mousemove", *place)
        self.round_trip()  # a tooltip that lies there must go, or it takes the press
        self.round_trip()

    def click_at(self, place, button=1):
        self.move_to(place)
        self.xdotool("click", "--delay", 0, button)

    def hover(self, place):
        """Rests the pointer there until a tooltip shows. Screen readers are not told of those, so
        it counts as a second window of the program. GTK may want a second move."""
        def has_tooltip():
            windows = self.xdotool("search", "--onlyvisible", "--pid", self.process.pid)
            return len(windows.split()) > 1

        def rest():
            self.xdotool("mousemove", place[0], place[1] + 1, "mousemove", *place)
            return any(time.sleep(0.1) or has_tooltip() for _ in range(15))

        wait_for(rest)

    def key(self, *keys):
        self.xdotool("key", *keys)

    def type(self, text):
        self.xdotool("type", "--delay", 4, "--", text)

    def drag(self, start, end):
        """Each step waits for the program under the pointer, as a hand's slowness would."""
        self.move_to(start)
        self.xdotool("mousedown", 1)
        for step in range(1, 9):
            self.xdotool("mousemove", *(a + (b - a) * step // 8 for a, b in zip(start, end)))
            self.round_trip()
        for wiggle in (1, 2, 1, 0):
            self.xdotool("mousemove", end[0] + wiggle, end[1])
            self.round_trip()
        self.xdotool("mouseup", 1)

    def round_trip(self):
        """Returns once each program has answered. One that is just leaving may fail to."""
        wait_for(lambda: [[window and window.getState() for window in application or ()]
                          for application in self.desktop.root] is not None)

    def wait_at_rest(self):
        """Waits for a quarter of a second in which the program does not run at all."""
        clock = ~self.process.pid << 3 | 2  # as clock_getcpuclockid() gives it

        def cpu_time():
            if SANITIZER == "thread":  # whose own thread wakes ten times a second
                return Path(f"/proc/{self.process.pid}/schedstat").read_text()
            return time.clock_gettime(clock)

        def rests():
            before = cpu_time()
            time.sleep(0.25)
            return cpu_time() == before

        wait_for(rests)

    def screenshot(self, path):
        self.desktop.run("import", "-window", "root", path)


class Analyzer(Program):
    def __init__(self, desktop, *inputs, **options):
        super().__init__(desktop, "ppw", *inputs, **options)

    def cells(self, table):
        """A table's visible rows, as lists of accessible cells."""
        grid = self.get("tree table", table).queryTable()
        return [[grid.getAccessibleAt(row, column) for column in range(grid.nColumns)]
                for row in range(grid.nRows)]

    @staticmethod
    def text(node):
        if node is None:
            raise LookupError("the row has gone")
        return node.queryText().getText(0, -1)

    def rows(self, table, *titles):
        """The texts under these column titles: a tuple a row, or a string for one title."""
        grid = self.get("tree table", table).queryTable()
        columns = {grid.getColumnDescription(column): column for column in range(grid.nColumns)}
        found = [tuple(self.text(grid.getAccessibleAt(row, columns[title])) for title in titles)
                 for row in range(grid.nRows)]
        return [row[0] for row in found] if len(titles) == 1 else found

    def wait_rows(self, table, titles, expected):
        wait_for(lambda: self.rows(table, *titles), expected)

    def row_place(self, table, text):
        """Where the first cell with this text lies."""
        return self.settled_middle(
            lambda: [row[0] for row in self.cells(table) if self.text(row[0]) == text][0])

    def click_row(self, table, text, button=1):
        self.click_at(self.row_place(table, text), button)

    def selected(self, table):
        """The first text of the selected row."""
        grid = self.get("tree table", table).queryTable()
        return self.text(grid.getAccessibleAt(grid.getSelectedRows()[0], 0))

    def titles(self, table):
        grid = self.get("tree table", table).queryTable()
        return [grid.getColumnDescription(column) for column in range(grid.nColumns)]

    def click_header(self, table, column):
        self.click_at(self.settled_middle(
            lambda: self.get("tree table", table).queryTable().getColumnHeader(column)))

    def wait_revisions(self, *expected):
        self.wait_rows("Revisions", ["Name"], list(expected))

    def show_view(self, title):
        """Clicks the tab of the view's group, and then its own."""
        def group():
            return [tab.name for tab in self.get("page tab list", "Groups of views")
                    if tab.getRoleName() == "page tab"
                    and title in (view.name for view in tab[0])][0]

        def tab():
            return self.get("page tab", title, self.get("page tab list", "Views"))

        self.click("page tab", wait_for(group))
        self.click_at(self.settled_middle(tab))
        wait_for(lambda: tab().getState().contains(self.atspi.STATE_SELECTED))

    def turn_to(self, title):
        """The same as a screen reader does it, which is quicker."""
        groups = self.get("page tab list", "Groups of views")
        for place, group in enumerate(tab for tab in groups if tab.getRoleName() == "page tab"):
            titles = [view.name for view in group[0]]
            if title in titles:
                group[0].querySelection().selectChild(titles.index(title))
                groups.querySelection().selectChild(place)
                return wait_for(lambda: self.get("page tab", title, group[0]).getState().contains(
                    self.atspi.STATE_SELECTED))
        raise LookupError(f"no view {title!r}")

    def clipboard(self):
        return subprocess.run(["xclip", "-out", "-selection", "clipboard"], env=self.desktop.env,
                              capture_output=True, timeout=PATIENCE_S).stdout

    def fill(self, entry, text):
        self.click("text", entry)
        wait_for(lambda: self.get("text", entry).getState().contains(self.atspi.STATE_FOCUSED))
        self.key("ctrl+a", "BackSpace")
        self.type(text)
        self.key("Return")

    def choose(self, combo, choice):
        self.click("combo box", combo)
        self.click("menu item", choice)

    def menu(self, menu, item):
        self.click("menu", menu)
        self.click("menu item", item)

    def answer_file_dialog(self, path):
        self.wait_active("file chooser")
        self.key("ctrl+l", "ctrl+a")
        self.type(str(Path(path).absolute()))
        dialog = self.title()

        def is_answered():
            """The dialog ignores Return until it has looked the name up, and then takes a quarter
            of a second to close. A Return too many would go to the window behind it."""
            self.key("Return")
            deadline = time.monotonic() + 2
            while (is_open := self.title() == dialog) and time.monotonic() < deadline:
                time.sleep(0.05)
            return not is_open

        wait_for(is_answered)

    def answer_name_dialog(self, name):
        self.wait_active("dialog")
        self.type(name)
        self.key("Return")
        self.wait_active("frame")

    def source_line(self, panel="Source"):
        """The line of the snapshot that the panel points at, which must be in sight."""
        source = self.get("text", panel)
        text = source.queryText()
        top = text.getCharacterExtents(text.caretOffset, self.atspi.DESKTOP_COORDS)[1]
        box = source.queryComponent().getExtents(self.atspi.DESKTOP_COORDS)
        if not box.y <= top < box.y + box.height:
            raise LookupError("the line is out of sight")
        return text.getStringAtOffset(text.caretOffset, self.atspi.TEXT_GRANULARITY_LINE)[0].strip()
