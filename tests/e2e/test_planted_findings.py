"""Real programs with planted causes. Each times itself, and the findings and the constraint graph
must agree with it, however busy the machine is."""
import os
from collections import Counter
from pathlib import Path

import pytest

from support import mpi, openmp
from support.product import notices, run, view
from support.synchronising import RUN
from support.threaded import line_of, write_program

STOPWATCH = r"""
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static long timed[4][8];
static inline __attribute__((always_inline)) long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}
enum { SETUP, SOLVE, LOCK, OTHER };
#define TIMED(what, who, statement) \
    ({ long start = now(); statement; timed[what][who] += now() - start; })
#define SLEEPER __attribute__((noinline)) void
SLEEPER setup(int who) { TIMED(SETUP, who, usleep(200000)); }
SLEEPER solve(int who) { TIMED(SOLVE, who, usleep(who == 1 ? 80000 : 20000)); }
SLEEPER update(void) { usleep(70000); asm(""); }
__attribute__((destructor)) static void print_times(void)
{
    int file = open("times", O_WRONLY | O_CREAT | O_APPEND, 0644);
    for (int i = 0; i < 32; i++)
        dprintf(file, "%d %d %ld\n", i / 8, i % 8, timed[i / 8][i % 8]);
}
"""
SETUP, SOLVE, LOCK, OTHER = range(4)
MODES = pytest.mark.parametrize("mode", [["--trace"], []], ids=["trace", "profile"])


def own_times(what):
    times = Counter()
    for line in Path("times").read_text().splitlines():
        kind, who, ns = map(int, line.split())
        times[who] += ns * (kind == what)
    return +times


def eventually(check):
    """A busy machine may stall a program anywhere, and so plant a cause of its own."""
    for attempts_left in range(5, -1, -1):
        Path("times").unlink(missing_ok=True)
        try:
            return check()
        except AssertionError:
            if not attempts_left:
                raise


def expect(rows, kind, name, lost_ns, mark, node=None):
    found = [row for row in rows if row["name"] == name]
    assert [row["kind"] for row in found] == [kind], rows
    assert found[0]["lost_ns"] == pytest.approx(lost_ns, rel=0.1)
    assert found[0]["callsite"] == line_of(mark) and line_of(mark) in found[0]["finding"]
    assert node in (None, found[0]["node"])
    return found[0]


def expect_three_causes(late_kind, lock_name):
    """Three nodes: 0 sets up alone, 1 has more to solve, and all take turns at a lock."""
    rows, solving = view("findings", RUN)["rows"], own_times(SOLVE)
    expect(rows, "serial_phase", "setup", 2 * own_times(SETUP)[0], "SLEEPER setup", 0)
    expect(rows, late_kind, "solve", 3 * solving[1] - solving.total(), "SLEEPER solve", 1)
    if lock_name:  # a trace also shows the first holders waiting as long for the last
        expect(rows, "lock_contention", lock_name,
               own_times(LOCK).total() * (2 if rows[0]["to_ns"] else 1), "TIMED(LOCK")
        assert "update" not in {row["name"] for row in rows}
    assert sum(row["share"] for row in rows) < 1


def expect_units_between(from_mark, to_mark, steps):
    """The units that solve lie between those lines, and their work is what the program timed."""
    units = [row for row in view("constraints", RUN)["rows"] if row["name"] == "solve"]
    assert len(units) == 3 * steps
    assert {row["to_callsite"] for row in units} == {line_of(to_mark)}
    assert line_of(from_mark) in {row["from_callsite"] for row in units}
    for node, ns in own_times(SOLVE).items():
        assert sum(row["work_ns"] for row in units if row["node"] == node) == pytest.approx(
            ns, rel=0.1)
    # They sleep at their work, which spinning in their waits must not hide.
    busy = [row["share"] for row in view("sql", RUN, """
        SELECT 1.0 * cpu_ns / sum(self_ns) AS share FROM costs
        JOIN locations ON locations.id = location JOIN paths ON paths.id = path
        JOIN sites ON sites.id = site JOIN regions ON regions.id = region
        WHERE working AND class NOT BETWEEN 1 AND 5 GROUP BY location""")["rows"]]
    verdicts = {"slower_than_expected", "expected_time_unsure", "as_expected"} & set(
        notices("constraints", RUN))
    assert len(verdicts) == 1
    assert max(busy) > 0.5 or verdicts == {"slower_than_expected"}
    assert verdicts != {"as_expected"}


@MODES
def test_mpi(mpirun, mode):
    Path("a.c").write_text(mpi.PRELUDE + STOPWATCH + """static void scenario(void) {
        MPI_Barrier(WORLD);
        if (rank == 0) setup(rank);
        MPI_Bcast(in, 8, MPI_CHAR, 0, WORLD);
        for (int step = 0; step < 3; step++) {
            solve(rank);
            MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD); } }""")
    run("ppwmpicc", "-O1", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "a.c")

    def check():
        mpi.record(mpirun, 3, "./a.out", options=mode)
        expect_three_causes("late_node" if mode else "load_imbalance", None)
        if mode:
            expect_units_between("MPI_Bcast", "MPI_Allreduce", 3)

    eventually(check)


@MODES
def test_openshmem(oshrun, mode):  # noqa: F811
    Path("a.c").write_text(STOPWATCH + """#include <shmem.h>
    static long lock;
    int main(void) {
        shmem_init();
        int me = shmem_my_pe();
        shmem_barrier_all();
        if (me == 0) setup(me);
        shmem_barrier_all(); // set up
        for (int step = 0; step < 3; step++) {
            solve(me);
            shmem_barrier_all(); } // solved
        TIMED(LOCK, me, shmem_set_lock(&lock));
        update(), update();
        shmem_clear_lock(&lock);
        shmem_finalize(); }""")
    run("ppwshmemcc", "-O1", "-w", "a.c")

    def check():
        mpi.record(oshrun, 3, "./a.out", options=mode)
        expect_three_causes("late_node" if mode else "load_imbalance", "shmem_set_lock")
        assert "PE 1 is late" in run("ppwprof", "findings", RUN).stdout
        if mode:
            expect_units_between("// set up", "// solved", 3)

    eventually(check)


@MODES
@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_openmp(runtime, mode):
    openmp.build(runtime, STOPWATCH + """int main(void) {
        omp_lock_t lock;
        omp_init_lock(&lock);
        setup(0);
        #pragma omp parallel num_threads(3)
        {
            for (int step = 0; step < 3; step++) {
                solve(ME);
                #pragma omp barrier
            }
            TIMED(LOCK, ME, omp_set_lock(&lock));
            update();
            omp_unset_lock(&lock);
        } }""")

    def check():
        run("ppwrun", f"--output={RUN}", *mode, "./a.out", env={"OMP_WAIT_POLICY": "passive"})
        expect_three_causes("openmp_imbalance", "omp_set_lock")

    eventually(check)


@MODES
def test_pthreads_that_the_main_thread_only_directs(mode):
    write_program(STOPWATCH + """static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_barrier_t barrier;
    static void *work(void *who) {
        TIMED(LOCK, (long)who, pthread_mutex_lock(&mutex));
        update();
        pthread_mutex_unlock(&mutex);
        pthread_barrier_wait(&barrier);
        TIMES(3) solve((long)who);
        return NULL; }
    int main(void) {
        pthread_t threads[3];
        pthread_barrier_init(&barrier, NULL, 3);
        setup(0);
        TIMES(3) pthread_create(&threads[turn], NULL, work, (void *)(turn + 1L));
        TIMES(3) pthread_join(threads[turn], NULL); }""")
    run("ppwcc", "-O1", "-pthread", "a.c")

    def check():
        run("ppwrun", f"--output={RUN}", *mode, "./a.out")
        expect_three_causes("load_imbalance", "pthread_mutex_lock")
        text = run("ppwprof", "findings", RUN, "--width=0").stdout
        assert "pthread_join" not in text and "by ending early" in text
        assert ("the holder was running update" in text) == bool(mode)

    eventually(check)


def test_a_flood_of_tiny_messages(mpirun):
    Path("a.c").write_text(mpi.PRELUDE + STOPWATCH + """static void scenario(void) {
        TIMED(OTHER, 0, for (int i = 0; i < 600000; i++)
            MPI_Sendrecv(out, 8, MPI_CHAR, 0, 0, in, 8, MPI_CHAR, 0, 0, WORLD, IGNORE)); }""")
    run("ppwmpicc", "-O1", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "a.c")

    def check():
        mpi.record(mpirun, 1, "./a.out", options=())
        rows = {row["kind"]: row for row in view("findings", RUN)["rows"]}
        assert "tiny_messages" in rows
        assert rows["tiny_messages"]["finding"].startswith("600,000 transfers of 8 bytes")
        assert 0.4 < rows["tiny_messages"]["lost_ns"] / own_times(OTHER)[0] < 1  # less the hooks

    eventually(check)


def test_io_and_the_recorder():
    write_program(STOPWATCH + """FN int tiny(int x) { STAY(); return x + 1; }
    int main(int count, char **words) {
        int ends[2], sum = 0;
        if (count > 1) TIMES(2000000) sum = tiny(sum);
        if (count > 1 || pipe(ends)) return 0;
        if (!fork()) usleep(200000), write(ends[1], "x", 1), _exit(0);
        TIMED(OTHER, 0, read(ends[0], &sum, 1)); }""")
    run("ppwcc", "-O1", "-w", "a.c")

    def check():
        run("ppwrun", f"--output={RUN}", "--io", "./a.out")
        expect(view("findings", RUN)["rows"], "io", "read", own_times(OTHER)[0], "read(ends")
        run("ppwrun", f"--output={RUN}", "--disable-throttling", "./a.out", "calls")
        assert [(row["kind"], row["name"]) for row in view("findings", RUN)["rows"]] == [
            ("recorder_overhead", "tiny")]

    eventually(check)


def test_the_processors_that_a_run_was_allowed_are_noted():
    if os.cpu_count() == 1:
        pytest.skip("needs two processors")
    run("taskset", "-c", min(os.sched_getaffinity(0)), "ppwrun", f"--output={RUN}", "true")
    assert {"key": "allowed_processors", "value": "1"} in view("info", RUN)["rows"]
