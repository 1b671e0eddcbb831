"""Live monitoring in the real window: the assistant, the graphs, and what reaches the workspace."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.desktop import wait_for
from support.launching import state_of
from support.live_windows import Frame, build_worker, own_agent, relay_that_can_be_cut
from support.product import info, rows, run, view
from support.remote import Sshd

TABLE = "Profile Table"


@pytest.fixture(autouse=True)
def worker():
    build_worker()
    yield
    for name in "abc":
        Path(f"end-{name}").touch()


def own_functions(main):
    """Samples add the C library's, at any time."""
    return [name for name in main.rows(TABLE, "Name") if name in ("late", "main", "rest", "touch")]


def shown_time(main):
    return main.get("drawing area", "Timeline").description


def test_assistant_starts_a_run_that_updates_graphs_profile_and_timeline(ppw):
    analyzer = ppw(env=own_agent())
    main = Frame(analyzer, "Untitled")
    analyzer.key("ctrl+l")
    assistant = Frame(analyzer, "^Monitor$")
    assistant.press("Next")
    assistant.wait_label("can be counted here")
    assistant.press("Add Experiment")
    assistant.fill("Search counters", "minor-faults")
    assistant.press("Add Metric")
    assistant.enter("Metric name", "twice")
    assistant.enter("Formula", "2 * pmc1")
    assistant.wait_label('nothing here is named "pmc1"')
    assistant.wait_label("One of the metrics is wrong")
    assistant.enter("Formula", "2 * pmc0")
    assistant.press("Next")
    assistant.enter("Command", "./worker a")
    assistant.enter("Period", "soon")
    assistant.wait_label("Period takes a number")
    assistant.enter("Period", 20)
    assistant.press("Profile a program that was built with ppwcc", "check box")
    assistant.press("Write a log of the metrics", "check box")
    assistant.pick("Style", "Hacker")
    assistant.press("Dashed", "check box")
    assistant.press("Start")

    live = Frame(analyzer, "worker a$")
    pid = live.pid()
    wait_for(lambda: f"tid {pid})" in live.points()[1][0])
    wait_for(lambda: live.text(live.get("text", "Output")), "<b>a</b> has begun \ufffd\n")
    live.wait_label("% of a core")
    live.pick("Experiment", "Experiment 2")
    wait_for(lambda: live.frame.name, "twice, experiment 2 – ./worker a")
    live.activate()
    live.key("ctrl+s")
    live.answer_file_dialog("graph.svg")
    wait_for(lambda: Path("graph.svg").exists())
    assert re.search(r'<polyline [^>]*stroke="#33ff66".*dasharray', Path("graph.svg").read_text())
    assert "twice in each interval" in Path("graph.svg").read_text()

    main.activate()
    main.turn_to(TABLE)
    wait_for(lambda: "touch" in main.rows(TABLE, "Name"))
    wait_for(lambda: main.rows("Revisions", "Status")[1], "recording")
    main.click_header(TABLE, 0)
    wait_for(lambda: own_functions(main), ["main", "rest", "touch"])
    main.select_row(TABLE, "touch")
    Path("late").touch()
    wait_for(lambda: own_functions(main), ["late", "main", "rest", "touch"])
    wait_for(lambda: main.selected(TABLE), "touch")

    main.turn_to("Timeline")
    whole = wait_for(lambda: shown_time(main))
    wait_for(lambda: shown_time(main) != whole)
    main.press("Zoom in")
    wait_for(lambda: not shown_time(main).startswith("Showing 0 "))
    zoomed = shown_time(main)

    live.activate()
    live.press("Pause")
    wait_for(lambda: state_of(pid), "T")
    live.key("ctrl+w")
    live.answer("Keep Running")
    wait_for(lambda: state_of(pid) not in ("T", "Z"))
    Path("end-a").touch()
    main.wait_revisions("Default Revision", "worker.ppw")
    wait_for(lambda: main.rows("Revisions", "Status")[1], "1 node")
    assert shown_time(main) == zoomed
    profile = rows("profile", "worker.ppw")
    assert profile["touch"]["calls"] == profile["rest"]["calls"] > profile["late"]["calls"]
    assert "twice" in "".join(log.read_text() for log in Path().glob("*metric*"))


def test_batch_history_windows_and_a_dropped_connection(ppw):
    Path("commands").write_text("./worker a 3\n./worker b\n./worker c\n")
    Path("batch.conf").write_text(f"agent = {relay_that_can_be_cut()}\nbatch = commands\n"
                                  "counters = page-faults,task-clock\ninterval = 0.005\n"
                                  "cpu-budget = 100\n")
    analyzer = ppw("--monitor=batch.conf", active=None, env=own_agent())
    live = Frame(analyzer, "worker a 3$")
    first = live.pid()
    start = wait_for(live.points)[0][1]
    wait_for(lambda: live.points()[0][1] > start + 0.5)
    live.press("Whole Run", "radio button")
    wait_for(lambda: live.points()[0][1] < start + 0.5)
    live.press("Retune", "toggle button")
    live.enter("Period", 50)
    live.press("Apply")
    live.wait_described("toggle button", "Retune", "Every 50 ms")

    os.kill(int(Path("relay.pid").read_text()), signal.SIGKILL)
    live.wait_label("The connection was lost")
    Path("end-a").touch()
    wait_for(lambda: state_of(first), "Z")
    live.press("Reconnect")
    live.wait_rows("Commands", ["State"], ["Ended with status 3", "Running", "Waiting"])
    second = wait_for(lambda: live.pid() != first and live.pid())
    wait_for(lambda: f"tid {second})" in live.points()[1][0])

    live.press("New Window")
    other = wait_for(lambda: [Frame(analyzer, "worker b$")]
                     if Frame(analyzer, "worker b$").frame != live.frame else None)[0]
    other.pick("Metric", "(?i)task.clock")
    other.press("Hide Controls")
    wait_for(lambda: other.labels(), [])
    wait_for(lambda: "task" in other.get("chart", "Graph").description.lower())
    live.activate()
    live.click_row("Commands", "./worker a 3")
    wait_for(lambda: f"tid {first})" in live.points()[1][0])
    assert live.text(live.get("text", "Output")).startswith("<b>a</b>")

    live.press("Stop")
    wait_for(lambda: live.rows("Commands", "State")[2], "Skipped")
    Frame(analyzer, "Untitled").wait_revisions("Default Revision", "worker.ppw", "worker.2.ppw")
    assert state_of(second) == "Z"
    for window in live, other:
        window.activate()
        window.key("ctrl+w")
    wait_for(lambda: len(analyzer.application()), 1)
    assert sum(row["page-faults"] for row in view("series", "worker.ppw")["rows"]) == rows(
        "counters", "worker.ppw")["page-faults"]["value"]


@pytest.fixture
def running():
    with subprocess.Popen(["./worker", "a"], stdout=subprocess.DEVNULL) as program:
        yield program
        program.kill()


def test_ssh_asks_about_a_new_key_and_quitting_spares_an_attached_program(ppw, running):
    with Sshd() as sshd:
        Path("known_hosts").write_text("")
        analyzer = ppw()
        analyzer.key("ctrl+l")
        assistant = Frame(analyzer, "^Monitor$")
        assistant.press("SSH", "radio button")
        for field, text in (("Host", "127.0.0.1"), ("Port", sshd.port), ("User", sshd.user),
                            ("Key", "a 100% key"), ("Configuration", "ssh_config")):
            assistant.enter(field, text)
        assistant.enter("Password", "sesame", "password text")
        assistant.press("Next")
        assistant.wait_label(run("ssh-keygen", "-lf", "host-key.pub").stdout.split()[1])
        assistant.press("Trust This Key")
        assistant.wait_label("can be counted here")
        assistant.press("Next")
        assistant.press("Running PID", "radio button")
        assistant.enter("PID", running.pid)
        assistant.click("push button", "Save Settings…")
        assistant.answer_file_dialog("saved.conf")
        assistant.wait_label("The settings are saved")
        saved = Path("saved.conf").read_text()
        assert f"pid = {running.pid}" in saved and "sesame" not in saved

        assistant.press("Start")
        live = Frame(analyzer, "^cpu_percent .* on ")
        wait_for(lambda: f"tid {running.pid})" in live.points()[1][0])
        live.press("Pause")
        wait_for(lambda: state_of(running.pid), "T")
        live.activate()
        live.key("ctrl+q")
        live.answer("Discard")
        assert analyzer.process.wait(60) == 0
    assert state_of(running.pid) not in ("T", "Z")
    assert "worker" in info("worker.ppw")["command"]


def test_program_that_quitting_left_running_is_rejoined(ppw):
    Path("one.conf").write_text("command = ./worker a\ninterval = 0.02\n")
    analyzer = ppw("--monitor=one.conf", active=None, env=own_agent())
    live = Frame(analyzer, "worker a$")
    pid = live.pid()
    live.press("Pause")
    wait_for(lambda: state_of(pid), "T")
    live.activate()
    live.key("ctrl+q")
    live.answer("Keep Running")
    assert analyzer.process.wait(60) == 0
    wait_for(lambda: state_of(pid) not in ("T", "Z"))

    Path("end-a").touch()
    analyzer = ppw(env=own_agent())
    analyzer.key("ctrl+l")
    assistant = Frame(analyzer, "^Monitor$")
    assistant.press("Next")
    assistant.wait_label("./worker a")
    assistant.press("Rejoin")
    Frame(analyzer, "Untitled").wait_revisions("Default Revision", "worker.ppw")
    assert rows("counters", "worker.ppw")["page-faults"]["value"] > 0
