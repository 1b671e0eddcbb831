"""Third parties' probes: the example, and libraries that are wrong or faulty."""
import re
from pathlib import Path

import pytest

from support.agent_client import Client, end_server
from support.probing import Probing, listing, refusal
from support.product import PREFIX, ROOT, run

COMPILE = ["gcc", "-shared", "-fPIC", f"-I{PREFIX}/include/ppw"]
SKELETON = """
#include <ppw_probe.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int read_it(struct ppw_probe_host *host, enum ppw_probe_moment moment) {
    struct ppw_probe_stream stream = { sizeof stream };
    struct ppw_probe_value value = { 7, 1 };
    int number = host->open_stream(host, &stream);
    struct ppw_probe_reading reading = { sizeof reading, number, 1, &value };
    if (moment == PPW_PROBE_PERIOD) { %s; }
    return 0;
}
const struct ppw_probe ppw_probe = { sizeof ppw_probe, PPW_PROBE_VERSION, "odd",
                                     .read = read_it, %s };
"""


def build(source, name="odd.so"):
    run(*COMPILE, "-w", "-xc", "-", "-o", name, input=source)


def test_the_example_builds_against_the_installed_header_and_runs():
    Path("probes").mkdir()
    Path("spool").mkdir()
    Path("spool/early").touch()
    run(*COMPILE, "-Wall", "-Wextra", "-Werror", ROOT / "examples/folder_probe.c", "-o",
        "probes/folder.so")
    env = {"PPW_PROBE_PATH": "probes"}
    assert listing(env=env)["folder"].library == str(Path("probes/folder.so").absolute())
    probing = Probing("backlog path=spool", env=env)
    for name in ("a", 'b "c"'):
        Path("spool", name).touch()
    Path("spool/early").unlink()
    probing.until_read("files-waiting", 2)
    probing.finish(stop=True)
    assert probing.total("files-arrived", owner="host") == 2
    assert probing.readings[-1].values["files-waiting"].value == 2
    assert [event[2:] for event in probing.events] == [
        ("folder:arrival", "name=a number=1"), ("folder:arrival", r'name="b \"c\"" number=2')]
    assert "cannot follow none: No such file" in refusal("--probe=probes/folder.so path=none")
    assert "no option 'folder'" in refusal("--probe=probes/folder.so folder=spool")


def test_the_agent_runs_the_example_from_the_clients_folder():
    Path("spool").mkdir()
    run(*COMPILE, ROOT / "examples/folder_probe.c", "-o", "folder.so")
    client = Client()
    try:
        journal = client.start("touch", "spool/a", "spool/b",
                               probes=["./folder.so path=spool"]).journal
        client.until(lambda: journal.state().ending)
    finally:
        end_server()
        client.close()
    assert journal.total("files-arrived") == 2
    assert [event.fields for event in journal.of("EVENT")] == ["name=a number=1", "name=b number=2"]


def test_the_manuals_probe_runs():
    build(re.search(r"```c\n(.*?)```", (ROOT / "docs/agent.md").read_text(), re.S)[1])
    assert Probing("./odd.so").finish(stop=True).readings[-1].values["tasks"].value >= 3


def test_the_header_serves_old_c_and_cxx():
    for compiler, language, standard in (("gcc", "c", "c99"), ("g++", "c++", "c++11")):
        run(compiler, f"-x{language}", f"-std={standard}", "-pedantic-errors", "-fsyntax-only",
            PREFIX / "include/ppw/ppw_probe.h")


def test_a_library_of_higher_rank_answers_before_a_built_in_probe():
    build(SKELETON % ("", '.answers = "CPU load", .rank = 60'))
    probing = Probing("cpu load", env={"PPW_PROBE_PATH": "."}).finish(stop=True)
    assert "the probe odd was taken" in probing.notices[0]


@pytest.mark.parametrize("source, cause", [
    (None, "cannot open shared object file"),
    ("int other;", "does not define `ppw_probe`"),
    ("long ppw_probe;", "has no size"),
    (SKELETON % ("", ".version = 2"), "version 2 of the interface, and this agent has version 1"),
    (SKELETON % ("", ".read = 0"), "no function `read`"),
    (SKELETON % ("", '.name = "a b"'), "its name must be"),
    (SKELETON % ("missing()", ""), "undefined symbol: missing"),
    (SKELETON % ("", ".description = (char *)1"), "it crashed (Segmentation fault)"),
    ("__attribute__((constructor)) void f() { exit(3); }", "exited with status 3"),
], ids=lambda value: "" if value is None or "{" in value else value)
def test_a_wrong_library_is_refused_with_the_cause(source, cause):
    if source:
        build("#include <stdlib.h>\nvoid missing(void);\n" + source)
        assert cause in listing(env={"PPW_PROBE_PATH": "."})["odd.so"].problem
    said = refusal("--probe=./odd.so")
    assert said.startswith("cannot load the probe ./odd.so: ") and cause in said


@pytest.mark.parametrize("fault, cause", [
    ("abort()", "it crashed (Aborted)"),
    ("pause()", "it did not answer in 5 s"),
    ('puts("noise"); return host->fail(host, "no %s", "luck")', "no luck"),
    ("host->report(host, &reading)", "it reported counter 7, which it never added"),
    ("host->close_stream(host, 99)", "it used stream 99, which is not open"),
    ("reading.time_ns = -1; host->report(host, &reading)", "it gave a time in the future"),
])
def test_a_probe_that_goes_wrong_is_stopped_and_the_others_go_on(fault, cause):
    build(SKELETON % (fault, ""))
    probing = Probing("./odd.so", "memory")
    assert probing.until("notice")[1].startswith(f"The probe odd was stopped: {cause}")
    probing.until_read("memory-used")
    probing.finish(stop=True)
