"""Real programs with planted delays. Each notes its own times, and the views must agree with them,
however busy the machine is."""
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support import gasp, mpi, openmp
from support.product import notices, run, view
from support.synchronising import RUN, path
from support.threaded import line_of, write_program

# A program notes when each node comes to a numbered meeting, and prints that at its end.
CLOCK = r"""
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static struct { int meeting, node; long ns; } notes[256];
static int noted;
static inline long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}
#define COME(number, who) ({ int at = __sync_fetch_and_add(&noted, 1); \
    notes[at].meeting = number, notes[at].node = who, notes[at].ns = now(); })
#define DELAY(name, ms) __attribute__((noinline)) void name(void) { usleep(ms * 1000); asm(""); }
DELAY(everyone, 5)
DELAY(planted, 60)
DELAY(holding, 60)
DELAY(serial, 60)
__attribute__((destructor)) static void print_notes(void)
{
    char name[32];
    sprintf(name, "notes.%d", getpid());
    FILE *file = fopen(name, "w");
    for (int i = 0; i < noted; i++)
        fprintf(file, "%d %d %ld\n", notes[i].meeting, notes[i].node, notes[i].ns);
    fclose(file);
}
"""


def meetings():
    times = defaultdict(dict)
    for notes in Path().glob("notes.*"):
        for line in notes.read_text().splitlines():
            meeting, node, ns = map(int, line.split())
            times[meeting][node] = ns
    return times


def expect(rows, pattern, node, times, cause_name, callsite=None):
    """`times` are those of one meeting. The node waited there until the last one came."""
    rows = [row for row in rows if (row["pattern"], row["node"]) == (pattern, node)
            and callsite in (None, row["callsite"])]
    measured = max(times.values()) - times[node]
    assert sum(row["wait_ns"] for row in rows) == pytest.approx(measured, rel=0.1, abs=1e5)
    assert rows and (rows[0]["cause_node"], rows[0]["cause_name"]) == (
        max(times, key=times.get), cause_name)
    assert rows[0]["cause_source"]


def eventually(check):
    """A busy machine may stall a program anywhere, and so plant a larger delay of its own."""
    for attempts_left in range(4, -1, -1):
        for notes in Path().glob("notes.*"):
            notes.unlink()
        try:
            return check()
        except AssertionError:
            if not attempts_left:
                raise


MPI = r"""
#define MEET(number, late, call) MPI_Barrier(WORLD); if (rank == late) planted(); \
    everyone(); COME(number, rank); call
#define TAKE(source, tag) MPI_Recv(in, 8, MPI_CHAR, source, tag, WORLD, IGNORE)
#define GIVE(call, tag) call(out, 8, MPI_CHAR, next, tag, WORLD)
#define FINISH MPI_Wait(&request, IGNORE)
#define EXPOSE (MPI_Win_post(other, 0, window), MPI_Win_wait(window))
#define ACCESS (MPI_Win_start(other, 0, window), MPI_Win_complete(window))
#define SUM &value, &sum, 1, MPI_INT, MPI_SUM
static void scenario(void)
{
    MPI_Request request;
    MPI_Comm reversed;
    int value = 0, sum;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MEET(0, 0, rank ? TAKE(MPI_ANY_SOURCE, MPI_ANY_TAG) : GIVE(MPI_Send, 3));
    MEET(1, 1, rank ? TAKE(0, 0) : GIVE(MPI_Ssend, 0));
    MEET(2, 1, MPI_Barrier(reversed));
    MEET(3, 0, MPI_Bcast(&value, 1, MPI_INT, 1, reversed));
    MEET(4, 1, MPI_Reduce(SUM, 0, WORLD));
    MEET(5, 0, (MPI_Iallreduce(SUM, WORLD, &request), MPI_Wait(&request, IGNORE)));
    MPI_Irecv(in, 8, MPI_CHAR, next, 0, WORLD, &request);
    MEET(6, 1, (GIVE(MPI_Send, 0), MPI_Waitall(1, &request, MPI_STATUSES_IGNORE)));
    MPI_Comm line;
    MPI_Group world, other;
    MPI_Win window;
    MPI_Cart_create(WORLD, 1, (int[]){ 2 }, (int[]){ 0 }, 0, &line);
    MEET(7, 1, MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line));
    MEET(8, 0, (MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, line, &request), FINISH));
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){ !rank }, &other);
    MPI_Win_create(in, 8, 1, MPI_INFO_NULL, WORLD, &window);
    MEET(9, 1, rank ? EXPOSE : ACCESS);
    MEET(10, 0, rank ? EXPOSE : ACCESS);
    MPI_Win_free(&window);
    if (rank == 0)
        GIVE(MPI_Send, 99);
}
"""


def test_mpi(mpirun):
    Path("a.c").write_text(mpi.PRELUDE + CLOCK + MPI)
    run("ppwmpicc", "-O1", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "a.c")

    def check():
        mpi.record(mpirun, 2, "./a.out")
        rows, times = view("waits", RUN)["rows"], meetings()
        for number, (pattern, node) in enumerate([
                ("late_sender", 1), ("late_receiver", 0), ("wait_at_barrier", 0),
                ("late_broadcast", 1), ("early_reduce", 0), ("wait_at_collective", 1),
                ("late_sender", 0), ("wait_at_collective", 0), ("wait_at_collective", 1),
                ("wait_at_epoch", 0), ("wait_at_epoch", 1)]):
            expect(rows, pattern, node, times[number], "planted", line_of(f"MEET({number},"))
        assert [(row["node"], row["peer_node"], row["tag"]) for row in rows
                if row["pattern"].startswith("unmatched")] == [(0, 1, 99)]
        spent = {row["node"]: row["self_ns"] for row in view("profile", RUN, "--by=thread")["rows"]
                 if row["name"] == "planted"}
        assert [path()[node, "planted"] for node in spent] == pytest.approx(list(spent.values()),
                                                                            rel=0.1)

    eventually(check)


def test_a_crash_and_a_ring_give_notices(mpirun):
    Path("a.c").write_text(mpi.PRELUDE + CLOCK + """static void scenario(void) {
        for (int i = 0; i < 3000; i++ % 1000 || (everyone(), 0))
            MPI_Sendrecv(out, 8, MPI_CHAR, rank, 0, in, 8, MPI_CHAR, rank, 0, WORLD, IGNORE);
        MPI_Barrier(WORLD);
        if (rank == 0)
            while (access("waiting", F_OK)) everyone();
        else
            fclose(fopen("waiting", "w")), MPI_Barrier(WORLD);
        planted(), planted(), _exit(3); }""")
    run("ppwmpicc", "-O1", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "a.c")
    for options, notice in ((["--trace"], "unknown_causes"),
                            (["--trace-ring=0.001", "--trace-buffer=8K"], "sync_left_out")):
        def check():
            run("ppwrun", f"--output={RUN}", *options, *mpirun, "-n", 2, "./a.out", status=None)
            assert notice in notices("waits", RUN) and notice in notices("critical-path", RUN)
            assert "planted" not in {row["cause_name"] for row in view("waits", RUN)["rows"]}

        eventually(check)


@pytest.mark.parametrize("runtime", ["libgomp", "libomp"])
def test_openmp(runtime, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    openmp.build(runtime, CLOCK + r"""
int main(void)
{
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2) // first
    { if (ME) planted(); everyone(); COME(0, ME); }
    COME(1, 1); serial(); COME(1, 0);
#pragma omp parallel num_threads(2)
    {
        if (ME == 0) omp_set_lock(&lock);
#pragma omp barrier
        if (ME == 0) holding();
        COME(2, ME);
        if (ME) omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
}""")

    def check():
        run("ppwrun", f"--output={RUN}", "--trace", "./a.out")
        rows, times = view("waits", RUN)["rows"], meetings()
        expect(rows, "openmp_imbalance", 0, times[0], "planted", line_of("// first"))
        expect(rows, "idle_threads", 1, times[1], "serial")
        expect(rows, "lock_contention", 1, times[2], "holding")
        assert set(list(path())[:3]) == {(1, "planted"), (0, "serial"), (0, "holding")}
        assert not notices("waits", RUN).keys() - {"estimated"}

    eventually(check)


def test_pthreads_with_a_cause_that_only_samples_see():
    write_program(CLOCK + r"""
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
#include <semaphore.h>
static sem_t semaphore;
static int is_ready;
FN double tiny(double x) { for (int i = 0; i < 200; i++) x = x * 0.5 + 1; return x; }
static void *second(void *unused)
{
    pthread_mutex_lock(&mutex);
    planted(); everyone(); COME(0, 1); pthread_barrier_wait(&barrier);
    holding(); COME(1, 1); pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier); // again
    serial(); pthread_mutex_lock(&mutex); is_ready = 1; COME(2, 1);
    pthread_cond_signal(&condition); pthread_mutex_unlock(&mutex);
    holding(); COME(4, 1); sem_post(&semaphore);
    for (volatile double x = 0, turn = 0; turn < 300000; turn++) x = tiny(x);
    COME(3, 1);
    return NULL;
}
int main(void)
{
    pthread_t thread;
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, second, NULL);
    everyone(); COME(0, 0); pthread_barrier_wait(&barrier); // first
    COME(1, 0); pthread_mutex_lock(&mutex); // contended
    pthread_barrier_wait(&barrier);
    for (COME(2, 0); !is_ready;) pthread_cond_wait(&condition, &mutex);
    COME(4, 0); sem_wait(&semaphore); // posted
    COME(3, 0); pthread_join(thread, NULL);
}""")
    run("ppwcc", "-O1", "-pthread", "a.c")

    def check():
        run("ppwrun", f"--output={RUN}", "--trace", "./a.out")
        rows, times = view("waits", RUN)["rows"], meetings()
        expect(rows, "wait_at_barrier", 0, times[0], "planted", line_of("// first"))
        expect(rows, "lock_contention", 0, times[1], "holding", line_of("// contended"))
        expect(rows, "wait_on_condition", 0, times[2], "serial", line_of("!is_ready"))
        expect(rows, "wait_on_condition", 0, times[4], "holding", line_of("// posted"))
        joins = Counter({row["cause_name"]: row["wait_ns"] for row in rows
                         if row["pattern"] == "wait_at_join"})
        assert joins.total() == pytest.approx(times[3][1] - times[3][0], rel=0.1)
        # Time without a processor stays with the caller, here as in the profile.
        [tiny] = [row for row in view("profile", RUN)["rows"] if row["name"].startswith("tiny")]
        assert tiny["throttled"] and path()[1, "tiny"] == pytest.approx(tiny["self_ns"], rel=0.1)
        assert joins["tiny"] > tiny["self_ns"] / 2

    eventually(check)


def test_openshmem(oshrun):  # noqa: F811
    Path("a.c").write_text(CLOCK + r"""
#include <shmem.h>
static long flag, lock;
int main(void)
{
    shmem_init();
    int me = shmem_my_pe();
    shmem_barrier_all();
    if (me) planted(); everyone(); COME(0, me); shmem_barrier_all(); // first
    if (me) COME(1, me), shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    else serial(), COME(1, me), shmem_long_p(&flag, 1, 1), shmem_set_lock(&lock);
    shmem_barrier_all();
    if (me) COME(2, me), shmem_set_lock(&lock);
    else holding(), COME(2, me);
    shmem_clear_lock(&lock);
    shmem_finalize();
}""")
    run("ppwshmemcc", "-O1", "-w", "a.c")

    def check():
        mpi.record(oshrun, 2, "./a.out")
        rows, times = view("waits", RUN)["rows"], meetings()
        expect(rows, "wait_at_barrier", 0, times[0], "planted", line_of("// first"))
        expect(rows, "wait_on_value", 1, times[1], "serial")
        expect(rows, "lock_contention", 1, times[2], "holding")
        assert "unknown_causes" not in notices("waits", RUN)

    eventually(check)


def test_calls_inside_the_cpp_library_have_the_programs_line():
    write_program(r"""#include <mutex>
#include <thread>
std::mutex mutex;
FN void hold() { std::lock_guard<std::mutex> guard(mutex); nap(30); }
int main()
{
    std::thread thread([] { hold(); nap(30); hold(); nap(30); });
    hold();
    thread.join();
}""", "a.cpp")
    run("ppwc++", "-O0", "a.cpp")

    def check():
        run("ppwrun", f"--output={RUN}", "--trace", "./a.out")
        locked = line_of("guard(mutex)", "a.cpp")
        assert {(row["name"], row["callsite"]) for row in view("waits", RUN)["rows"]} == {
            ("pthread_mutex_lock", locked), ("pthread_join", line_of("join()", "a.cpp"))}
        assert {row["holder_callsite"] for row in view("locks", RUN)["rows"]} == {locked}

    eventually(check)


def test_upc():
    gasp.build("gnu", r"""void phases(void); phases(); }""" + CLOCK + r"""
static int arrived, released;
void phases(void)
{
    if (MYTHREAD == 2) planted();
    if (MYTHREAD == 2) CALL(GASP_UPC_LOCK, ON(0));
    COME(0, MYTHREAD); CALL(GASP_UPC_NOTIFY, 0, 0); __sync_fetch_and_add(&arrived, 1);
    RAISE(GASP_START, GASP_UPC_WAIT, 0, 0);
    while (__sync_fetch_and_add(&arrived, 0) < 4) usleep(500);
    RAISE(GASP_END, GASP_UPC_WAIT, 0, 0);
    if (MYTHREAD == 2) holding(), COME(1, 2), CALL(GASP_UPC_UNLOCK, ON(0));
    if (MYTHREAD == 2) __sync_fetch_and_add(&released, 1);
    if (MYTHREAD != 1) return;
    COME(1, 1); RAISE(GASP_START, GASP_UPC_LOCK, ON(0));
    while (!__sync_fetch_and_add(&released, 0)) usleep(500);
    RAISE(GASP_END, GASP_UPC_LOCK, ON(0));""")

    def check():
        gasp.record()
        rows, times = view("waits", RUN)["rows"], meetings()
        expect([row for row in rows if row["name"] == "upc_wait"], "wait_at_barrier", 3, times[0],
               "planted")
        expect(rows, "lock_contention", 1, times[1], "holding")

    eventually(check)


def test_a_parent_waits_for_its_child_process():
    write_program(CLOCK + r"""#include <sys/wait.h>
int main(void)
{
    serial();
    if (fork() == 0)
        planted(), COME(0, 1), exit(0);
    COME(0, 0); wait(NULL); everyone();
}""")
    run("ppwcc", "-O1", "a.c")

    def check():
        run("ppwrun", f"--output={RUN}", "--trace", "./a.out")
        expect(view("waits", RUN)["rows"], "wait_at_join", 0, meetings()[0], "planted")
        assert set(list(path())[:2]) == {(0, "serial"), (1, "planted")}
        assert not notices("waits", RUN)

    eventually(check)


STARTS = {
    "exec": 'if (!fork()) execl(self, self, "child", NULL); wait(0);',
    "exec-through-shell": 'if (!fork()) execl("/bin/sh", "sh", "-c", line, NULL); wait(0);',
    "vfork": 'if (!vfork()) execl(self, self, "child", NULL), _exit(1); wait(0);',
    "posix_spawn": 'posix_spawn(0, self, 0, 0, (char *[]){ self, "child", 0 }, environ); wait(0);',
    "system": "system(line);",
    "popen": 'pclose(popen(line, "w"));',
}


@pytest.mark.parametrize("start", STARTS)
def test_the_path_leads_through_another_program_and_back(start):
    Path("a.c").write_text(CLOCK + r"""
        #include <spawn.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        extern char **environ;
        int main(int count, char **words) {
            char *self = words[0], *line = "./a.out child; true";
            if (count > 1) return planted(), 0;
            serial();
            %s
            everyone();
        }""" % STARTS[start])
    run("ppwcc", "-O1", "-w", "a.c")

    def check():
        run("ppwrun", "--trace", "--io", "-o", RUN, "./a.out")
        on_path = path("--group=line")
        gains = path("--group=line", column="gain_ns")
        for name in "serial", "planted":
            assert on_path.get((None, name), 0) >= 60e6
            assert gains[None, name] == pytest.approx(on_path[None, name], rel=0.01)
        top = view("waits", RUN)["rows"][0]
        assert (top["pattern"], top["cause_name"]) == ("wait_at_join", "planted")

    eventually(check)


@pytest.mark.parametrize("runtime", openmp.RUNTIMES)
def test_an_iteration_waits_for_an_earlier_one(runtime, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    openmp.build(runtime, CLOCK + r"""
        int main(void) {
            #pragma omp parallel for ordered(1) schedule(static, 1) num_threads(2)
            for (int i = 0; i < 3; i++) {
                #pragma omp ordered depend(sink: i - 1)
                planted();
                #pragma omp ordered depend(source)
            }
        }""")

    def check():
        run("ppwrun", "--trace", "-o", RUN, "./a.out")
        assert path("--group=line")[None, "planted"] >= 180e6
        top = view("waits", RUN)["rows"][0]
        assert (top["pattern"], top["name"], top["cause_name"]) == (
            "wait_on_condition", "omp ordered depend", "planted")

    eventually(check)
