"""UPC through GASP. No UPC compiler is packaged, so a C driver raises the events, and a script
stands in for each compiler's command line."""
import random
import sqlite3
from pathlib import Path

import pytest

from support import mpi
from support.gasp import build, record
from support.mpi import RUN, Trace, matrix
from support.product import info, notices, rows, run, view

RING = r"""
char buffer[1];
for (int i = 0; i <= MYTHREAD; i++)
    CALL(GASP_UPC_PUT, 1, ON(MYTHREAD + 1), buffer, N 8); // ring
CALL(GASP_UPC_GET, 1, buffer, ON(MYTHREAD), N 4);
if (MYTHREAD == 0) {
    CALL(GASP_UPC_MEMGET, buffer, ON(3), N 1000);
    CALL(GASP_UPC_MEMCPY, ON(2), ON(3), N 50);
    CALL(GASP_UPC_MEMSET, ON(2), 0, N 7);
    CALL(GASP_UPC_GLOBAL_ALLOC, N 2, N 64, ON(0));
    CALL(GASP_UPC_GLOBAL_ALLOC, N 2, N -1, &(void *){ NULL });
}
for (int i = 0; i < 3; i++) {
    RAISE(GASP_START, GASP_UPC_ALL_ALLOC, N 10, N 100); // grid
    CALL(GASP_UPC_NOTIFY, 0, 0);
    CALL(GASP_UPC_PUT, 1, ON(0), buffer, N 8);
    RAISE(GASP_END, GASP_UPC_ALL_ALLOC, N 10, N 100, ON(0));
}
if (MYTHREAD == 2)
    CALL(GASP_UPC_ALLOC, N 24, ON(2));
CALL(GASP_UPC_LOCK, ON(1));
CALL(GASP_UPC_UNLOCK, ON(1));
CALL(GASP_UPC_LOCK_ATTEMPT, ON(1), 0);
CALL(GASP_UPC_NOTIFY, 0, 0);
CALL(GASP_UPC_WAIT, 0, 0);
CALL(77777);
unsigned step = gasp_create_event(context, "step", "%s %.1f");
RAISE(GASP_START, step);
RAISE(GASP_ATOMIC, step, "half", 0.5);
RAISE(GASP_END, step);
"""
RING_MATRIX = {(0, 1): (1, 8), (1, 2): (2, 16), (2, 3): (3, 24), (3, 0): (4, 32),
               (0, 3): (2, 1050), (0, 2): (2, 57)}


def calls(*options):
    return {name: row["calls"] for name, row in rows("profile", RUN, *options).items()}


def place_of(comment):
    lines = Path("src/app.upc").read_text().splitlines()
    return f"app.upc:{1 + next(i for i, line in enumerate(lines) if line.endswith(comment))}"


@pytest.mark.parametrize("style", ["gnu", "berkeley"])
def test_threads_and_processes_give_the_same_exact_answers(style):
    build(style, RING)
    local = {(node, node): (1, 4) for node in range(4) if style == "berkeley"}
    for processes in (1, 2, 4):
        record(processes)
        assert int(info(RUN)["nodes"]) == 4
        assert matrix() == RING_MATRIX | local
        assert calls().items() >= {
            "upc_put": 10, "upc_all_alloc": 12, "upc_notify": 4, "upc_wait": 4, "upc_lock": 4,
            "upc_lock_attempt": 4, "upc_collective_exit": 4, "upc_memcpy": 1}.items()
        assert [calls(f"--node={node}")["upc_put"] for node in range(4)] == [1, 2, 3, 4]
        threads = view("last-calls", RUN)["rows"]
        assert sorted(row["node"] for row in threads if row["node"] < 4) == [0, 1, 2, 3]
        arrays = rows("arrays", RUN)
        assert {name: (row["kind"], row["bytes"], row["min_thread_bytes"], row["max_thread_bytes"],
                       row["allocations"]) for name, row in arrays.items()} == {
            "upc_all_alloc": ("collective", 1000, 200, 300, 3),
            "upc_global_alloc": ("global", 128, 0, 64, 1), "upc_alloc": ("local", 24, 0, 24, 1)}
    assert arrays["upc_all_alloc"]["callsite"] == place_of("// grid")
    trace = Trace()
    assert [event.call for event in trace.collectives if event.node == 1] == [
        "upc_notify", "upc_collective_exit"]
    locks = [(note.event, note.args[1]) for note in trace.notes
             if note.event in (mpi.ACQUIRE, mpi.RELEASE)]
    assert len(locks) == 8 and len(set(locks)) == 2
    shares = view("arrays", RUN, "--by=thread")["rows"]
    assert [(row["node"], row["thread_bytes"]) for row in shares if row["kind"] == "local"] == [
        (2, 24)]
    put = rows("profile", RUN, "--by=callsite")["upc_put"]
    assert put["callsite"] == place_of("// ring")
    assert sqlite3.connect(RUN).execute(
        "SELECT DISTINCT path FROM files JOIN sites ON files.id = file WHERE path LIKE '%app.upc'"
    ).fetchall() == [(f"{Path.cwd()}/src/app.upc",)]
    assert run("ppwprof", "source", RUN, "app.upc").stdout == Path("src/app.upc").read_text()
    steps = [row["calls"] for row in view("profile", RUN)["rows"] if row["name"] == "step"]
    assert sum(steps) == 8  # a phase and a mark on each thread


def test_inst_local_keeps_a_threads_accesses_to_its_own_data():
    build("gnu", RING, "--inst-local", "--ppw-overschedule")
    record()
    assert calls()["upc_get_local"] == calls()["upc_main"] == 4
    assert matrix() == RING_MATRIX | {(node, node): (1, 4) for node in range(4)}


def test_berkeleys_static_arrays_functions_and_non_blocking_transfers():
    build("berkeley", r"""
        char buffer[1];
        RAISE(GASP_ATOMIC, GASP_BUPC_STATIC_SHARED, N 6, N 40, ON(0), buffer, N 8, "u", "double");
        RAISE(GASP_ATOMIC, GASP_BUPC_STATIC_SHARED, N 1, N 4, ON(0), buffer, N 4, "n", "int");
        #ifdef FUNCTIONS
        RAISE(GASP_START, GASP_C_FUNC, "solve");
        #endif
        CALL(GASP_UPC_NB_GET_INIT, 1, buffer, ON(MYTHREAD + 2), N 16, buffer);
        CALL(GASP_BUPC_NB_TRYSYNC, buffer, 0);
        CALL(GASP_UPC_NB_SYNC, buffer);
        CALL(GASP_UPC_ALL_BROADCAST, ON(0), ON(1), N 8, 0);
        RAISE(GASP_END, GASP_C_FUNC, "solve");
        """, "--inst-functions")
    record(2)
    assert matrix() == {(node, (node + 2) % 4): (1, 16) for node in range(4)}
    assert {(event.node, event.root - 1, event.sent) for event in Trace().collectives
            if event.kind == mpi.ONE_TO_ALL} == {(0, 1, 0), (1, 1, 8), (2, 1, 0), (3, 1, 0)}
    tree = rows("tree", RUN, key="path")
    assert tree["solve;upc_nb_sync"]["calls"] == tree["solve;upc_all_broadcast"]["calls"] == 4
    arrays = rows("arrays", RUN)
    assert arrays.keys() == {"u", "n"}
    assert arrays["u"].items() >= {
        "kind": "static", "type": "double", "element_bytes": 8, "blocks": 6, "block_elements": 5,
        "threads": 4, "bytes": 240, "allocations": 1}.items()
    assert [(row["node"], row["thread_bytes"]) for row in
            view("arrays", RUN, "--by=thread")["rows"] if row["name"] == "u"] == [
        (0, 80), (1, 80), (2, 40), (3, 40)]
    assert [row["bytes"] for row in view("distribution", RUN)["rows"]] == [80, 80, 40, 40]
    assert [row["bytes"] for row in view("distribution", RUN, "--threads=2")["rows"]] == [120, 120]
    assert "shared [1] int n[1], THREADS = 4" in run(
        "ppwprof", "distribution", RUN, "--array=n", "--format=svg").stdout


def test_control_is_for_one_thread_and_the_program_sees_the_same_unrecorded():
    build("gnu", r"""
        char buffer[1];
        unsigned last = 0;
        errno = 42;
        int first = gasp_control(context, MYTHREAD != 1);
        CALL(GASP_UPC_MEMPUT, ON(0), buffer, N 1);
        int second = gasp_control(context, 0), third = gasp_control(context, 0);
        CALL(GASP_UPC_MEMPUT, ON(0), buffer, N 10);
        gasp_control(context, 1);
        CALL(GASP_UPC_MEMPUT, ON(0), buffer, N 100);
        for (int i = 0; i < 1100; i++)
            last = gasp_create_event(context, (char[]){ 'a' + i / 64, '0' + i % 64, 0 }, NULL);
        CALL(last);
        printf("%d %d %d %d %d %u\n", MYTHREAD, first, second, third, errno, last);
        """)
    expected = [f"{node} 1 {int(node != 1)} 0 42 1999" for node in range(4)]
    assert sorted(run("./app").stdout.splitlines()) == expected
    assert not list(Path().glob("*.ppw"))
    for processes in (1, 4):
        assert sorted(record(processes).splitlines()) == expected
        assert matrix() == {(0, 0): (2, 101), (1, 0): (1, 100), (2, 0): (2, 101), (3, 0): (2, 101)}
        assert calls()["(other user events)"] == 4
        assert "unmatched_phase" not in notices("profile", RUN)
    assert "(paused)" in calls()


def test_random_transfers_add_up_in_a_static_program_started_by_ppw_output():
    chance, expected, body = random.Random(4), {}, "char buffer[1];\n"
    for _ in range(200):
        me, target, source, size = (chance.randrange(limit) for limit in (4, 4, 4, 1 << 34))
        body += f"if (MYTHREAD == {me}) CALL(GASP_UPC_MEMCPY, ON({target}), ON({source}), {size}L);"
        for peer in [peer for peer in (target, source) if peer != me] or [me]:
            count, total = expected.get((me, peer), (0, 0))
            expected[me, peer] = (count + 1, total + size)
    build("gnu", body, "-static")
    run("./app", env={"PPW_OUTPUT": RUN})
    assert matrix() == expected


def test_a_compiler_without_gasp_is_named_as_the_cause():
    assert "built with GASP support" in build("gnu", "", status=1).stderr
    missing = run("ppwupcc", "app.o", env={"PPW_UPCC": "./nothing"}, status=1)
    assert "./nothing" in missing.stderr and "PPW_UPCC" in missing.stderr
