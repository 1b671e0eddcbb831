"""The editor of metrics and the counter picker, in the real window."""
import os
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from support.desktop import wait_for
from support.live_windows import own_agent
from support.metrics import HARDWARE
from support.product import rows, run
from support.scripted import scripted

TABLE = "Profile Table"


def can_apply(window):
    return window.get("push button", "Apply").getState().contains(window.atspi.STATE_SENSITIVE)


def comma_locale():
    """The environment of a locale that writes 0,5."""
    Path("comma.def").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\n'
                                 "END LC_NUMERIC\n")
    Path("ascii.map").write_text(
        "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
        + "".join(f"<U{code:04X}> /x{code:02x}\n" for code in range(128)) + "END CHARMAP\n")
    run("localedef", "-c", "-f", "./ascii.map", "-i", "./comma.def", "./comma", status=None)
    env = {"LOCPATH": os.getcwd(), "LC_ALL": "", "LC_NUMERIC": "comma"}
    assert run("locale", "decimal_point", env=env).stdout == ",\n"
    return env


def test_metrics_are_checked_as_typed_shown_and_saved(ppw):
    run("ppwprof", "workspace", "w.pbw", "add", "v", scripted("h.ppw", HARDWARE))
    window = ppw("w.pbw", env=comma_locale())
    window.wait_rows(TABLE, ["Name", "IPC"],
                     [("solve", "1.30"), ("main", "2.00"), ("step", "0.50")])
    window.key("ctrl+m")
    window.wait_active("dialog")
    window.wait_label("instructions (pmc0)")
    window.type("mine\t1.500*(pmc1")
    window.wait_label("Column 7: this parenthesis is never closed")
    assert not can_apply(window)
    window.type("/call)")
    window.wait_label('Not in Profile Table: column 13: nothing here is named "call"')
    assert can_apply(window)
    window.key("Left", "s")
    window.wait_label("Shows in Profile Table")
    window.key("Return")
    window.wait_active("frame")
    window.wait_rows(TABLE, ["mine"], ["750.00", "15.00", "300.00"])
    window.key("ctrl+s")
    wait_for(lambda: "<metric" in Path("w.pbw").read_text())
    assert rows("profile", "w.pbw")["solve"]["mine"] == 750

    window.click("toggle button", "Options")
    window.fill("Draw by", "mine")
    window.wait_rows(TABLE, ["Name"], ["solve", "step", "main"])
    window.key("Escape")
    window.turn_to("Scaling")
    window.wait_rows("Scaling", ["Nodes"], ["2"])

    window.turn_to("Counters")
    window.key("ctrl+m")
    window.wait_active("dialog")
    window.click("push button", "Remove metric")
    window.click("push button", "Apply")
    window.wait_active("frame")
    window.key("ctrl+s")
    wait_for(lambda: "<metric" in Path("w.pbw").read_text(), False)


def test_picker_searches_chooses_and_keeps_event_lists(ppw):
    for folder, name in ("intel-rapl:0", "package-0"), ("intel-rapl:0:0", "dram"):
        zone = Path("sys/class/powercap", folder)
        zone.mkdir(parents=True)
        for file, text in ("name", name), ("energy_uj", "5"), ("max_energy_range_uj", "1000"):
            (zone / file).write_text(text + "\n")
    Path("given.xml").write_text("""<?xml version="1.0"?>
        <ps_hwpc_eventlist class="PAPI" domain="all">
          <ps_hwpc_event type="preset" name="PAPI_TOT_CYC"/>
          <ps_hwpc_event type="native" name="ELSEWHERE:A&amp;B"/>
        </ps_hwpc_eventlist>""")
    Path("broken.xml").write_text("<ps_hwpc_eventlist")
    window = ppw(env={**own_agent(), "PPW_SYSFS": str(Path("sys").absolute())})

    def wait_command(expected):
        wait_for(lambda: window.text(window.get("text", "Command")), expected)

    def use_file(button, name):
        window.click("push button", button)
        window.answer_file_dialog(name)
        window.wait_active("dialog", "Choose Counters")

    window.menu("Tools", "Choose Counters…")
    window.wait_active("dialog")
    window.wait_label("can be counted here")
    window.type("ENERGY: dram")
    wait_for(lambda: len(window.cells("Events")), 2)
    window.click_at(window.settled_middle(lambda: window.cells("Events")[1][1]))
    wait_command("ppwrun --counters=energy:package-0:dram")
    window.fill("Search counters", "PAPI_FLOPS")
    window.wait_label("PAPI_FLOPS")
    window.fill("Search counters", "page-faults")
    wait_command("ppwrun --counters=energy:package-0:dram,page-faults")
    wait_for(lambda: window.cells("Events")[0][0][0].getState().contains(
        window.atspi.STATE_CHECKED))
    use_file("Save List…", "saved.xml")
    saved = wait_for(lambda: [ElementTree.parse("saved.xml").getroot()]
                     if Path("saved.xml").exists() else None)[0]
    assert [event.get("name") for event in saved] == ["energy:package-0:dram", "page-faults"]

    use_file("Open List…", "broken.xml")
    window.wait_label("broken.xml: ")
    wait_command("ppwrun --counters=energy:package-0:dram,page-faults")
    use_file("Open List…", "given.xml")
    wait_command("ppwrun '--counters=PAPI_TOT_CYC,ELSEWHERE:A&B' --counter-domain=all")
    window.wait_label("not in this machine's list")
    window.click("push button", "Remove ELSEWHERE:A&B")
    window.click("push button", "Copy")
    wait_for(window.clipboard, b"ppwrun --counters=PAPI_TOT_CYC --counter-domain=all")
    window.click("push button", "Close")
    window.wait_active("frame")
