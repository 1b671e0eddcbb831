"""Runs written as OTF2: otf2-print accepts them, and they come back the same."""
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support import mpi, threaded
from support.building import need
from support.otf2 import Archive, needs_otf2, printed
from support.product import info, run, view
from support.scripted import scripted
from support.shmem import RING_C
from support.simulated import Simulation
from support.synchronising import RUN, receive, send, write_ranks

pytestmark = needs_otf2
BACK = "back.ppw"


def export(output="out", source=RUN, status=0):
    return run("ppwprof", "export", source, "--as=otf2", f"--output={output}", status=status)


def listing(path, name, *columns):
    rows = view(*name, path)["rows"]
    return sorted((tuple(row[key] for key in columns or row) for row in rows), key=repr)


def waits(path):
    sums = Counter()
    for *key, ns in listing(path, ["waits"], "pattern", "node", "thread", "name", "wait_ns"):
        sums[tuple(key)] += ns or 0
    return sums


def round_trip():
    """Checks that the run comes back the same, and returns what otf2-print shows."""
    need("otf2-print")
    export()
    shown = run("otf2-print", "-A", "--warnings-as-errors", "out/traces.otf2", errors="replace")
    assert shown.stderr == "" and "INVALID" not in shown.stdout
    run("ppwprof", "import", "out", f"--output={BACK}")
    for name in (["timeline"], ["transfers"]):
        assert listing(BACK, name) == listing(RUN, name)
    # Regions get other ids, which decide between equal causes and equal candidates for a replay.
    assert waits(BACK) == waits(RUN)
    on_path = ["critical-path"], "node", "thread", "name", "path_ns"
    assert listing(BACK, *on_path) == listing(RUN, *on_path)
    for key in ("nodes", "processes", "threads", "wall_ns", "complete"):
        assert info(BACK)[key] == info(RUN)[key]
    assert "import_skipped" not in str(view("profile", BACK)["notices"])
    return shown.stdout


def kinds(shown):
    return set(re.findall(r"^[A-Z_]+", shown, re.MULTILINE))


@pytest.mark.parametrize("seed", range(4))
def test_random_runs_come_back_the_same(seed):
    Simulation(seed, rounds=40, longest=10**7 if seed % 2 else 3)
    round_trip()
    for name in (["tree"], ["waits"]):
        assert listing(BACK, name) == listing(RUN, name)


def test_samples_counters_marks_and_calls_that_do_not_return():
    scripted(RUN, """counter cycles cycles; counter heap bytes level=1; interval 50
        region main at=a.c:3; region io class=io kind=operation; region step kind=phase
        region here kind=mark
        0 enter main; 5 counter 0 10; 10 enter f@a.c:9; 20 sample 10 0 g@a.c:20 h@a.c:30
        21 counter_sample 0 3 0 0 g@a.c:20; 22 counter_sample 0 1 0 0
        25 counter 1 900; 30 mark here text='<a> "b"'; 30 sample 5 1 k@a.c:4; 40 counter 0 110
        40 suspend; 50 resume f@a.c:9; 55 enter step; 60 unwind; 70 leave
        80 enter io; 90 io 3 0 64 text=out.dat; 90 leave; 95 allocate 4096 8; 100 exit
        thread start=7; 9 sample 2 0; 9 exit""")
    shown = round_trip()
    for name in (["tree"], ["profile", "--by=callsite"], ["counters"], ["series"], ["last-calls"]):
        columns = ("name", "value") if name == ["counters"] else ()
        assert listing(BACK, name, *columns) == listing(RUN, name, *columns)
    assert '<a> "b"' in shown and "out.dat" in shown
    assert "allocations and frees (1)" in export().stderr


def test_a_rank_that_is_missing_leaves_the_others_theirs():
    write_ranks([send(0, 1, 3), send(50, 51, 1)], [receive(10, 60, 0)])
    round_trip()
    assert printed("out/traces.otf2")[2] == {(0, 3): 8, (0, 1): 8}


MPI_SCENARIO = """
static void scenario(void)
{
    MPI_Comm reversed, ring;
    MPI_Request requests[3];
    MPI_Win window;
    MPI_Group world, other;
    int one = 1;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    usleep(2000 * rank);
    MPI_Irecv(in, 64, MPI_CHAR, MPI_ANY_SOURCE, 3, reversed, requests);
    MPI_Isend(out, 64, MPI_CHAR, rank, 3, reversed, requests + 1);
    MPI_Ibarrier(WORLD, requests + 2);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 8, MPI_CHAR, next, 0, in, 8, MPI_CHAR, previous, 0, WORLD, IGNORE);
    usleep(2000 * rank);
    MPI_Gather(out, 4, MPI_CHAR, in, 4, MPI_CHAR, 1, reversed);
    MPI_Cart_create(WORLD, 1, &size, &one, 0, &ring);
    usleep(2000 * rank);
    MPI_Neighbor_allgather(out, 4, MPI_CHAR, in, 4, MPI_CHAR, ring);
    MPI_Win_create(in, 64, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &next, &other);
    usleep(2000 * rank);
    MPI_Win_post(other, 0, window);
    MPI_Win_start(other, 0, window);
    MPI_Put(out, 16, MPI_CHAR, next, 0, 16, MPI_CHAR, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Win_free(&window);
}
"""


@pytest.mark.parametrize("mpirun", ["openmpi"], indirect=True)
def test_mpi(mpirun):
    mpi.record_scenario(mpirun, 2, MPI_SCENARIO)
    shown = round_trip()
    assert {"MPI_ISEND", "MPI_IRECV", "MPI_SEND", "RMA_PUT",
            "NON_BLOCKING_COLLECTIVE_COMPLETE"} <= kinds(shown)
    assert re.search(r"Operation: GATHER, .* Root: 1 \(.*<0>\)", shown)
    assert printed("out/traces.otf2")[2] == {(0, 1): 72, (1, 0): 72}


def test_openshmem(oshrun):  # noqa: F811
    run("ppwshmemcc", "-O1", "-w", "-x", "c", "-", "-o", "program", input=RING_C)
    mpi.record(["oshrun", "--mca", "memory", "^patcher"], 4, "./program")
    assert {"RMA_PUT", "RMA_WAIT_CHANGE", "RMA_ACQUIRE_LOCK",
            "RMA_COLLECTIVE_END"} <= kinds(round_trip())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmp_pthreads_and_processes(compiler):
    need(compiler)
    threaded.write_program("""#include <omp.h>
#include <ppw.h>
#include <sys/wait.h>
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
FN void *hold(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&mutex); nap(2); pthread_mutex_unlock(&mutex);
    return unused;
}
int main(void)
{
    pthread_t thread;
    if (!fork()) return nap(2), 0;
    wait(0);
    ppw_mark("start"); ppw_counter_add("cells", 5);
    pthread_barrier_init(&barrier, 0, 2);
    pthread_create(&thread, 0, hold, 0); hold(0); pthread_join(thread, 0);
    TIMES(3) {
        nap(1);
#pragma omp parallel num_threads(2 + turn % 2)
        {
            nap(omp_get_thread_num());
#pragma omp critical
            nap(1);
#pragma omp single
            TIMES(3)
#pragma omp task
                nap(1);
        }
    }
}""")
    run("ppwcc", "-O1", "-fopenmp", "-pthread", "a.c", env={"PPW_CC": compiler})
    threaded.record("--trace", env={"OMP_WAIT_POLICY": "passive"})
    assert {"THREAD_FORK", "THREAD_TEAM_BEGIN", "THREAD_TASK_COMPLETE", "THREAD_ACQUIRE_LOCK",
            "THREAD_CREATE", "THREAD_WAIT", "METRIC", "PARAMETER_STRING"} <= kinds(round_trip())
    assert listing(BACK, ["counters"], "name", "value") == [("cells", 5)]


def test_another_tools_archive_is_exported_too():
    with Archive() as archive:
        archive.ranks("0 +f; 5 -f")
    export(source="archive")
    assert printed("out/traces.otf2")[:2] == ({"f": 1}, {"f": 5})


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_only_an_earlier_archive_is_replaced():
    write_ranks([send(0, 1, 1)], [receive(0, 2, 0)])
    export()
    Path("out/notes.txt").write_text("mine")
    scripted(RUN, "0 enter f; 1 leave")
    export()
    assert sorted(os.listdir("out")) == ["notes.txt", "traces", "traces.def", "traces.otf2"]
    assert sorted(os.listdir("out/traces")) == ["0.def", "0.evt"]
    export("named.otf2")
    assert printed("named.otf2")[0] == {"f": 1}

    Path("out/traces/notes.txt").write_text("mine")
    Path("data/traces").mkdir(parents=True)
    for name in ("text", "text.otf2", "module.def"):
        Path(name).write_text("mine, and long enough")
    before = files()
    for output in ("out", "data", "text", "text.otf2", "module.otf2", "data.otf2", "no/such"):
        assert output.split(".")[0] in export(output, status=1).stderr
    assert "too large" in run("prlimit", "--fsize=100", "ppwprof", "export", RUN, "--as=otf2",
                              "--output=full", status=1).stderr
    assert files() == before and not Path("full").exists()
