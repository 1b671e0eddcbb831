"""Real LTTng traces, against what babeltrace2 prints of them."""
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support.building import need
from support.lttng import FAST_FUNCTIONS, FUNCTIONS, record, session
from support.product import PREFIX, info, notices, rows, run, view

PROGRAM = """#include <dlfcn.h>
#include <lttng/tracef.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
static jmp_buf back;
static int rounds;
int leaf(int n) { return n + 1; }
void *work(void *p) { for (int i = 0; i < rounds; i++) leaf(i); tracef("done %d", 7); return p; }
void jump(void) { longjmp(back, 1); }
void outer(void) { if (!setjmp(back)) jump(); }
void use(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, "entry"))();
    dlclose(library);
}
int main(int argc, char **argv)
{
    pthread_t thread;
    rounds = atoi(argv[1]);
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    pthread_join(thread, NULL);
    if (argc > 2) { outer(); use("./one.so"); use("./two.so"); }
}
"""
LIBRARY = """__attribute__((constructor)) static void start_NAME(void) {}
static void in_NAME(void) {}
void entry(void) { in_NAME(); }
"""


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    need("babeltrace2")
    folder = tmp_path_factory.mktemp("ctf")
    flags = ("gcc", "-g", "-finstrument-functions")
    for name in ("one", "two"):
        (folder / f"{name}.c").write_text(LIBRARY.replace("NAME", name))
        run(*flags, "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so", cwd=folder)
    (folder / "a.c").write_text(PROGRAM)
    run(*flags, "a.c", "-llttng-ust", "-pthread", cwd=folder)
    run(*flags, "-no-pie", "a.c", "-llttng-ust", "-pthread", "-o", "fixed", cwd=folder)
    record(folder, session("full", f"{FUNCTIONS} ./a.out 500 more"),
           session("ranks", f"for n in 3 4; do {FAST_FUNCTIONS} ./fixed $n; done",
                   "--buffers-pid --blocking-timeout=inf", "vtid"),
           session("bare", f"{FUNCTIONS} ./fixed 3", contexts="", events="'*cyg_profile*'"),
           session("lossy", f"{FUNCTIONS} ./a.out 20000", "--subbuf-size=4096 --num-subbuf=2 "
                   "--read-timer=1000000"))
    return folder


def printed(trace):
    return run("babeltrace2", "--clock-seconds", "--no-delta", trace)


def marks(trace):
    exported = json.loads(run("ppwprof", "export", trace, "--as=chrome").stdout)
    return [event for event in exported["traceEvents"] if event["ph"] == "i"]


def calls(*arguments):
    return {name: row["calls"] for name, row in rows(*arguments).items()}


def test_counts_and_times_are_babeltraces(traces):
    events = re.findall(r"^\[(\d+)\.(\d+)\] \S+ (\S+): .*vtid = (\d+)(.*)",
                        printed(traces / "full").stdout, re.MULTILINE)
    names = Counter(name for _, _, name, _, _ in events)
    found = rows(traces / "full")
    entries = names.pop("lttng_ust_cyg_profile:func_entry")
    del names["lttng_ust_cyg_profile:func_exit"]
    assert Counter(mark["name"] for mark in marks(traces / "full")) == names
    assert sum(row["calls"] or 0 for row in view(traces / "full")["rows"]) == entries
    addresses = [re.search(r" addr = (\w+)", rest) for *_, rest in events]
    ((leaf, _),) = Counter(match[1] for match in addresses if match).most_common(1)
    assert found["leaf"]["calls"] == 1000
    assert found["leaf"]["self_ns"] == sum(
        int(seconds + nanoseconds) * (1 if name.endswith("exit") else -1)
        for (seconds, nanoseconds, name, _, _), match in zip(events, addresses)
        if match and match[1] == leaf)
    facts = info(traces / "full")
    assert (facts["program"], facts["nodes"], facts["complete"]) == ("a.out", 2, True)
    assert facts["threads"] == len({thread for _, _, _, thread, _ in events})


def test_calls_nest_and_have_their_lines(traces):
    tree = rows("tree", traces / "full", key="path")
    paths = {path.removeprefix("(outside functions);") for path in tree}
    assert {"main;work;leaf", "work;leaf", "main;outer;jump", "main;use;start_one",
            "main;use;start_two", "main;use;entry;in_one", "main;use;entry;in_two"} <= paths
    assert rows(traces / "full", "--by=callsite")["jump"]["callsite"] == "a.c:11"
    assert "1 end with a caller's exit" in notices(traces / "full")["unended_calls"]
    assert "unnamed_addresses" not in notices(traces / "full")


def test_marks_keep_their_fields(traces):
    texts = [mark.get("args", {}).get("text", "") for mark in marks(traces / "full")]
    assert texts.count('msg = "done 7"') == 2
    assert any(re.match(r'baddr = 0x[0-9a-f]+, memsz = \d+, .*path = ".*/one.so"', text)
               for text in texts)


def test_session_trace_and_metadata_open_alike(traces):
    (metadata,) = (traces / "full").rglob("metadata")
    run("ppwprof", "import", metadata, "--output=a.ppw")
    assert view("a.ppw") == view(metadata.parent) == view(traces / "full")
    assert "a folder" in run("ppwprof", traces, status=1).stderr


def test_fast_events_of_several_processes(traces):
    assert info(traces / "ranks")["processes"] == 2
    assert [calls(traces / "ranks", f"--node={node}")["leaf"] for node in (0, 1)] == [6, 8]


def test_without_contexts_or_binaries(traces):
    assert {"threads_are_cpus", "unnamed_addresses"} <= set(notices(traces / "bare"))
    assert calls(traces / "bare", "--binary", traces / "fixed")["leaf"] == 6


def test_another_build_names_nothing(traces):
    shutil.copy(traces / "one.so", "kept.so")
    shutil.copy(traces / "two.so", traces / "one.so")
    try:
        assert "one.so" in notices(traces / "full")["unnamed_addresses"]
        found = calls(traces / "full")
        assert found["in_two"] == 1 and sum(name.startswith("one.so+0x") for name in found) == 3
        assert calls(traces / "full", "--binary=kept.so")["in_one"] == 1
    finally:
        shutil.copy("kept.so", traces / "one.so")


def test_discarded_events_are_losses(traces):
    lost = sum(map(int, re.findall(r"discarded (\d+) event", printed(traces / "lossy").stderr)))
    if not lost:
        pytest.skip("LTTng kept up")
    assert f"discarded {lost} events" in notices(traces / "lossy")["lost_events"]
    assert info(traces / "lossy")["complete"] is False
    events = view("dump", traces / "lossy", "--events=mark,loss", "--fields=name,text")["rows"]
    gaps = [row["text"] for row in events if row["name"] == "(discarded)"]
    assert 0 < sum(int(text.removeprefix("events=")) for text in gaps) <= lost
    assert "waits_unknown" in notices("findings", traces / "lossy")


@pytest.mark.parametrize("victim, damage", [
    ("metadata", lambda content: content[:1500]),
    ("metadata", lambda content: content.replace(b"struct", b"stract")),
    ("c_?", lambda content: content[:-100]),
    ("c_?", lambda content: bytes(8) + content[8:])])
def test_damaged_traces_get_a_message(traces, victim, damage):
    (metadata,) = (traces / "full").rglob("metadata")
    for path in Path(shutil.copytree(metadata.parent, "copy")).glob(victim):
        path.write_bytes(damage(path.read_bytes()))
    assert re.search(r"CTF trace copy cannot be read: \S", run("ppwprof", "copy", status=1).stderr)


def test_only_the_reader_loads_libbabeltrace():
    assert "babeltrace" not in run("ldd", PREFIX / "bin" / "ppwprof").stdout
