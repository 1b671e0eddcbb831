"""The timeline's page, by pointer and by keyboard."""
import re

import pytest

from support.desktop import wait_for
from support.product import BUILD, run
from support.scripted import scripted
from support.stepping import stepping

NAMES_PX, MARGIN_PX, AXIS_Y, LANES_Y = 92, 12, 48, 58
UNITS = {"": 1, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class Timeline:
    def __init__(self, window):
        self.window = window
        window.wait_label("Showing")
        window.settled_middle(self.area)

    def area(self):
        return self.window.get("drawing area", "Timeline")

    def shown(self):
        found = re.fullmatch(r"Showing (\S+) ?(\S*) to (\S+) (\S+)", self.area().description)
        if not found:
            raise LookupError("nothing is shown yet")
        return float(found[1]) * UNITS[found[2]], float(found[3]) * UNITS[found[4]]

    def wait_shown(self, start, end):
        wait_for(self.shown, pytest.approx((start, end), abs=(end - start) / 50))

    def settle(self):
        """Until all is drawn exactly."""
        wait_for(lambda: not any("…" in label for label in self.window.labels()))

    def place(self, time_ns, y):
        box = self.window.box("drawing area", "Timeline")
        start, end = wait_for(self.shown)
        across = (time_ns - start) / (end - start) * (box.width - NAMES_PX - MARGIN_PX)
        return round(box.x + NAMES_PX + across), box.y + y


def test_pointer_zooms_pans_chooses_and_selects(ppw):
    window = ppw(stepping(), "--view=timeline")
    timeline = Timeline(window)
    timeline.wait_shown(0, 13000)
    timeline.settle()

    window.hover(timeline.place(7500, LANES_Y + 8))
    window.xdotool("click", "--repeat", 3, "--delay", 0, 4)
    start, end = 7500 - 7500 / 1.3**3, 7500 + 5500 / 1.3**3
    timeline.wait_shown(start, end)
    window.drag(timeline.place(8000, LANES_Y + 8), timeline.place(7000, LANES_Y + 8))
    timeline.wait_shown(start + 1000, end + 1000)
    window.click("push button", "Show all")
    timeline.wait_shown(0, 13000)
    timeline.settle()

    window.click_at(timeline.place(7500, LANES_Y + 38))
    window.wait_label("step: Node 0, 3.00 us from 6.00 us")
    wait_for(window.source_line, "line 2")
    window.drag(timeline.place(6700, AXIS_Y), timeline.place(8500, AXIS_Y))
    window.click("push button", "Show in Table")
    wait_for(lambda: set(window.rows("Profile Table", "Name")),
             {"main", "step", "stall", "MPI_Barrier"})


def test_keys_find_walk_and_copy_the_command(ppw):
    window = ppw(stepping(), "--view=timeline")
    timeline = Timeline(window)
    window.key("ctrl+f")
    window.type("STAL")
    window.key("Return")
    window.wait_label("stall: Node 2, 2.00 us from 6.60 us")
    wait_for(window.source_line, "line 4")
    window.key("Return")
    window.wait_label("no more")
    window.key("Escape", "z")
    timeline.wait_shown(6100, 9100)
    window.key("Up")
    window.wait_label("step: Node 2, 3.00 us")
    window.key("n")
    window.wait_label("step: Node 3, 3.00 us")
    window.key("shift+n")
    window.wait_label("step: Node 2, 3.00 us")
    window.key("s", "Escape")
    window.wait_label("Selected 6.00 us to 9.00 us")
    window.key("Escape", "Home", "plus", "Right")
    timeline.wait_shown(3250 + 812, 9750 + 812)

    window.click("toggle button", "Show")
    window.click("check box", "Critical path")
    window.key("Escape")
    window.key("ctrl+shift+m")
    wait_for(lambda: re.search(rb"ppwprof timeline .*--from=0.00000406\d --to=0.00001056\d "
                               rb"--show=messages,waits,path", window.clipboard()))


def test_a_step_leads_to_its_moment_and_its_node_among_many(ppw):
    window = ppw(stepping(ranks=1100), "--view=timeline")
    timeline = Timeline(window)
    timeline.settle()
    window.click_at(timeline.place(7500, LANES_Y))  # a line of pixels that several nodes share
    window.wait_label("stall: Node 2, 2.00 us")
    window.show_view("Steps")
    window.click_row("Steps", "7")
    window.key("Return")
    window.wait_label("Node 2, 3.00 us from 6.0")
    wait_for(lambda: window.get("drawing area", "Timeline").description,
             "Showing 5.25 us to 9.75 us")
    wait_for(lambda: window.get("scroll bar", "Lanes").queryValue().maximumValue > 100)


def test_following_a_step_narrows_the_tables_to_it(ppw):
    window = ppw(stepping(), "--view=steps")
    window.click_row("Steps", "7")
    window.key("ctrl+p")
    wait_for(lambda: dict(window.rows("Profile Table", "Name", "Calls")).get("solve"), "4")
    window.show_view("Waits")
    wait_for(lambda: "stall" in window.rows("Waits", "Late because of"))
    assert "To reach" not in window.titles("Waits")


def test_a_long_trace_is_refined_and_other_runs_follow(ppw):
    run(BUILD / "tests/bench/long-trace", "a.ppw", 1, 8_000_000, 25)
    scripted("b.ppw", "0 enter main; 5 leave", trace=False)
    window = ppw("a.ppw", "b.ppw", "--view=timeline")
    window.click_row("Revisions", "a.ppw")
    timeline = Timeline(window)
    timeline.settle()
    window.click_at(timeline.place(wait_for(timeline.shown)[1] / 2, LANES_Y + 8))
    window.wait_label("main: Thread 0")
    window.click_row("Revisions", "b.ppw")
    window.wait_label("ppwrun --trace")
