"""The assistant and the live windows of a running analyzer, and a program for them to monitor."""
import os
import re
from pathlib import Path

from support.desktop import Analyzer, wait_for
from support.product import run

# It touches fresh pages until the file "end-NAME" appears, and calls late() once "late" has.
WORKER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#define APART __attribute__((noinline))
APART void touch(void)
{
    volatile char *page = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    munmap((void *)page, 4096);
    usleep(2000);
}
APART void rest(void) { usleep(20000); }
APART void late(void) { usleep(1000); }
int main(int argc, char **argv)
{
    char end[99];
    snprintf(end, sizeof end, "end-%s", argv[1]);
    printf("<b>%s</b> has begun \xff\n", argv[1]);
    fflush(stdout);
    for (alarm(300); access(end, F_OK) != 0; touch()) {
        rest();
        if (access("late", F_OK) == 0)
            late();
    }
    return argc > 2 ? atoi(argv[2]) : 0;
}
"""


def build_worker():
    Path("worker.c").write_text(WORKER)
    run("ppwcc", "-O1", "-o", "worker", "worker.c")


def own_agent():
    return {"PPW_AGENT_DIR": os.environ["PPW_AGENT_DIR"]}


class Frame(Analyzer):
    """One window of an analyzer, known by a pattern for its title. Searches stay within it."""

    def __init__(self, analyzer, title):
        vars(self).update(vars(analyzer))
        self.analyzer = analyzer
        self.frame = wait_for(lambda: [window for window in analyzer.application()
                                       if window and re.search(title, window.name)])[-1]

    def application(self):
        assert self.process.poll() is None, f"the program ended with {self.process.returncode}"
        return self.frame

    def get(self, role, name=None, within=None):
        """A batch's commands are a flat list, which has another role than the analyzer's tables."""
        return super().get("table" if name == "Commands" else role, name, within)

    def select_row(self, table, text):
        """Rows may move between finding one and selecting it."""
        def select():
            place = {self.text(row[0]): place for place, row in enumerate(self.cells(table))}[text]
            self.get("tree table", table).queryTable().addRowSelection(place)
            return self.selected(table)

        wait_for(select, text)

    def is_active(self):
        return self.frame.getState().contains(self.atspi.STATE_ACTIVE)

    def activate(self):
        def ask():
            title = re.sub(r"\W+", ".+", self.frame.name)
            self.xdotool("search", "--onlyvisible", "--name", f"^{title}$", "windowactivate",
                         status=None)
            return self.is_active()

        wait_for(ask)

    def press(self, name, role="push button"):
        """As a screen reader does, which is quick. Not for a button that opens a dialog."""
        def node():
            found = self.get(role, name)
            return [found] if found.getState().contains(self.atspi.STATE_SENSITIVE) else None

        wait_for(node)[0].queryAction().doAction(0)

    def enter(self, name, text, role="text"):
        self.find(role, name).queryEditableText().setTextContents(str(text))

    def pick(self, combo, choice):
        def select():
            box = self.get("combo box", combo)
            places = [place for place, item in enumerate(box[0]) if re.match(choice, item.name)]
            return box.querySelection().selectChild(places[0])

        wait_for(select)

    def turn(self, title):
        tab = self.find("page tab", title)
        tab.parent.querySelection().selectChild(tab.getIndexInParent())

    def answer(self, button):
        """Clicks a button of the question that is open."""
        self.analyzer.wait_active("alert")
        Frame(self.analyzer, "^Question$").click("push button", button)

    def answer_file_dialog(self, path):
        self.analyzer.answer_file_dialog(path)

    def status(self):
        return [label for label in self.labels() if " · " in label][-1]

    def pid(self):
        return wait_for(lambda: int(re.findall(r"PID (\d+)", self.status())[0]))

    def points(self):
        """The first and last point of the graph, as (stream, seconds, value) each."""
        found = re.findall(r"^(.*): Time (\S+) (m?s), .* (\S+)$",
                           self.get("chart", "Graph").description, re.MULTILINE)
        if len(found) != 2:
            raise LookupError("there is no graph yet")
        return [(stream, float(time) / (1000 if unit == "ms" else 1), value)
                for stream, time, unit, value in found]


def relay_that_can_be_cut():
    """The path of an agent whose connection ends when the process in "relay.pid" does."""
    path = Path("relay").absolute()
    path.write_text('#!/bin/sh\necho $$ >relay.pid\nexec ppw-agent "$@"\n')
    path.chmod(0o755)
    return path
