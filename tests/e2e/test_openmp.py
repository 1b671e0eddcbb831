"""OpenMP programs with known counts and planted waits, on each compiler and runtime."""
import re
from itertools import product
from pathlib import Path

import pytest

from support.building import need
from support.mpi import BEGIN, END, TEAM, notes
from support.openmp import RUNTIMES, build
from support.product import info, notices, run, view
from support.threaded import (Profile, expect_trace_like_profile, line_of, load_balance, record,
                              waits, write_program)

DYNAMIC = [runtime for runtime in RUNTIMES if runtime != "static-libgomp"]
each_runtime = pytest.mark.parametrize("runtime", DYNAMIC)
own_builds = pytest.mark.parametrize("runtime, wrapped", [
    ("libgomp", True), ("libgomp", False), ("libomp", True), ("libomp", False),
    ("static-libgomp", True)])
own_runtimes = pytest.mark.parametrize("runtime", ["libgomp", "libomp"])


@pytest.fixture(autouse=True)
def sleeping_waits(monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def paths(name, *query):
    """The paths to the rows called `name`, without lines and outlined functions."""
    return {";".join(re.sub(r" in .*", "", step) for step in row["path"].split(";")
                     if step.startswith("omp ") or "OpenMP region" not in step)
            for row in view("tree", "run.ppw", *query)["rows"] if row["name"] == name}


@pytest.mark.parametrize("runtime, wrapped", [*product(DYNAMIC, [True, False]),
                                              ("static-libgomp", True)])
def test_each_construct_counts_once(runtime, wrapped):
    build(runtime, r"""
        omp_lock_t lock; omp_nest_lock_t nest; int sum, a, b, c;
        FN void solve(void) {
            #pragma omp parallel num_threads(3) /* here */
            {
                #pragma omp barrier
                #pragma omp for schedule(dynamic) nowait
                TIMES(10) {
                    #pragma omp critical
                    a++;
                    #pragma omp critical(other)
                    b++;
                    omp_set_lock(&lock); c++; omp_unset_lock(&lock);
                }
                omp_set_nest_lock(&nest); omp_set_nest_lock(&nest);
                sum += omp_test_nest_lock(&nest);
                TIMES(3) omp_unset_nest_lock(&nest);
                STAY();
            }
            STAY();
        }
        int main(void) {
            omp_init_lock(&lock); omp_init_nest_lock(&nest);
            TIMES(5) solve();
            printf("%d %d %d %d\n", sum, a, b, c);
        }""", wrapped)
    for options in ([], ["--trace"]):
        assert record(*options) == "45 50 50 50\n"
        profile, facts = Profile(), info("run.ppw")
        expected = {f"omp parallel in solve ({line_of('here')})": 15, "omp implicit barrier": 15,
                    "omp barrier": 15, "omp for in": 15, "omp critical": 100, "omp_set_lock": 50,
                    "omp_set_nest_lock": 30, "omp_test_nest_lock": 15,
                    "solve": 5 * wrapped,
                    # libgcc takes a lock as a static executable starts.
                    "pthread_c" if "static" in runtime else "pthread": 0}
        if runtime != "libomp":  # GCC gives the call the line before, and its body solve's name
            expected["solve"] = 20 * wrapped
            expected["omp parallel in solve (a.c:"] = expected.pop(next(iter(expected)))
        assert {name: profile.calls(name) for name in expected} == expected
        assert (facts["openmp"], int(facts["nodes"])) == (RUNTIMES[runtime][2], 3)
    expect_trace_like_profile()


@each_runtime
@pytest.mark.parametrize("policy", ["passive", "active"])
def test_planted_imbalance_is_found_and_idling_is_not_work(runtime, policy):
    build(runtime, r"""
        int main(void) {
            TIMES(2) {
                #pragma omp parallel num_threads(2)
                {
                    #pragma omp barrier
                    nap(ME ? 20 : 80);
                }
                nap(50);
            }
        }""")
    record("--trace", env={"OMP_WAIT_POLICY": policy})
    worker = Profile("--node=1")
    assert 70 < worker.self_ms("omp implicit barrier") < 190
    assert 80 < worker.self_ms("omp idle") < 190
    assert 0.52 < load_balance() < 0.68  # 40 ms against 260
    expect_trace_like_profile()


@own_builds
def test_workers_sit_under_the_openers_path_in_nested_teams(runtime, wrapped):
    build(runtime, r"""
        FN void inner(int wide) {
            #pragma omp parallel num_threads(2) if(wide)
            {
                #pragma omp critical
                STAY();
                if (wide) nap(30);
                STAY();
            }
            STAY();
        }
        FN void step(int wide) { if (wide) {
            #pragma omp parallel num_threads(2)
            { inner(wide); STAY(); }
        } STAY(); }
        FN void left(void) { step(1); STAY(); }
        FN void right(void) { step(1); STAY(); }
        int main(void) {
            omp_set_max_active_levels(2);
            TIMES(50000) step(0); /* which throttles it */
            left(); right(); inner(0);
            puts("done");
        }""", wrapped)
    record("--trace")
    nested = {f"main;{side};step;omp parallel;inner;omp parallel;omp critical"
              for side in ("left", "right")}
    alone = paths("omp critical") - nested
    assert nested < paths("omp critical") and len(alone) == 1 and "step" not in alone.pop()
    assert paths("omp critical", "--node=2") <= nested
    assert paths("omp critical", "--node=2", "--from=0") == paths("omp critical", "--node=2")
    assert Profile().calls("omp critical") == 9
    assert Profile().calls("left") == wrapped
    assert int(info("run.ppw")["nodes"]) == 4


@own_runtimes
def test_a_window_keeps_the_path_that_opened_a_workers_region(runtime):
    build(runtime, r"""
        FN void step(void) {
            #pragma omp parallel num_threads(2)
            { nap(5); STAY(); }
            STAY();
        }
        FN void left(void) { step(); STAY(); }
        FN void right(void) { step(); STAY(); }
        int main(void) { left(); right(); }""")
    record("--trace")
    begin, end = [note.ns for note in notes() if note.node == 1 and note.event in (BEGIN, END)
                  and note.args[0] == TEAM][2:]
    for from_ns in (begin, (begin + end) // 2):
        window = ["--node=1", f"--from={from_ns / 1e9:.9f}", f"--to={end / 1e9:.9f}"]
        assert paths("nap", *window) == {"main;right;step;omp parallel;nap"}
        profile = Profile(*window)
        assert (profile.calls("right"), profile.sum("total_ns", "right")) == (0, end - from_ns)
        assert profile.sum("total_ns", "left") == 0


@pytest.mark.parametrize("runtime, wrapped, size", [
    ("libomp", False, 4), ("libomp", True, 4), ("libgomp", False, 2)])
def test_a_league_of_teams(runtime, wrapped, size):
    """libgomp runs the teams in turn."""
    build(runtime, r"""
        pthread_barrier_t all;
        FN void league(int teams) {
            #pragma omp teams num_teams(teams) thread_limit(2)
            {
                #pragma omp parallel num_threads(2)
                { if (teams > 1) pthread_barrier_wait(&all); STAY(); }
                STAY();
            }
            STAY();
        }
        int main(void) {
            pthread_barrier_init(&all, NULL, SIZE);
            league(2); league(1); league(2);
        }""".replace("SIZE", str(size)), wrapped)
    record("--trace", env={"KMP_TEAMS_THREAD_LIMIT": "4"})
    assert paths("pthread_barrier_wait") == {
        "main;league;omp teams;omp parallel;pthread_barrier_wait"}
    assert Profile().calls("omp teams in league") == (5 if runtime == "libomp" else 3)
    assert (Profile().calls("omp parallel"), Profile().calls("pthread_create")) == (10, 0)
    assert int(info("run.ppw")["nodes"]) == size
    expect_trace_like_profile()


@pytest.mark.parametrize("runtime, wrapped, strip", [
    *product(["libgomp", "libomp"], [True, False], [False]), ("libomp", False, True)])
def test_each_of_directly_nested_regions_has_its_own_row(runtime, wrapped, strip):
    build(runtime, r"""
        FN void solve(void) {
            #pragma omp parallel num_threads(2)
            #pragma omp parallel num_threads(2)
            #pragma omp parallel num_threads(2)
            { nap(0); STAY(); }
            #pragma omp parallel num_threads(3)
            #pragma omp task
            { nap(0); STAY(); }
            STAY();
        }
        int main(void) { omp_set_max_active_levels(3); solve(); }""", wrapped)
    if strip:
        run("strip", "--strip-debug", "a.out")
    record()
    found = {row["name"]: row["calls"] for row in Profile().rows if " in " in row["name"]}
    assert sorted(found.values()) == [2, 3, 3, 4, 8] and "kmp" not in str(found), found


def test_a_runtime_that_is_linked_in_unseen_gives_a_notice():
    write_program("int main(void) {\n#pragma omp parallel num_threads(2)\nnap(1);\n}")
    run("gcc", "-fopenmp", "-c", "a.c")
    run("gcc", "a.o", "-l:libgomp.a")
    record()
    assert "linked into the executable" in notices("run.ppw")["openmp_unrecorded"]


@own_runtimes
def test_teams_of_changing_size(runtime):
    build(runtime, r"""
        int main(void) {
            TIMES(8) {
                #pragma omp parallel num_threads(turn % 2 ? 2 : 4)
                nap(20);
            }
        }""")
    record("--trace")
    assert Profile().calls("omp parallel") == Profile().calls("nap") == 24
    assert int(info("run.ppw")["nodes"]) == 4
    assert 0.62 < load_balance() < 0.85  # two threads work half as long as the others
    expect_trace_like_profile()


@own_builds
def test_tasks_count_once_and_keep_their_data(runtime, wrapped):
    build(runtime, r"""
        #include <vector>
        struct alignas(64) wide { long value; };
        FN int fib(int n) {
            int a, b;
            if (n < 2) return n;
            #pragma omp task shared(a) if(n > 4) /* first */
            a = fib(n - 1);
            #pragma omp task shared(b) untied /* second */
            b = fib(n - 2);
            #pragma omp taskwait
            return a + b;
        }
        int main(void) {
            long sum = 0, copied = 0;
            std::vector<int> numbers(100, 3);
            wide aligned = { 7 };
            #pragma omp parallel num_threads(2)
            #pragma omp single
            {
                printf("%d\n", fib(12));
                #pragma omp task firstprivate(numbers, aligned) shared(copied)
                { nap(60); copied = numbers[99] + aligned.value; }
                #pragma omp taskloop reduction(+:sum) num_tasks(4) firstprivate(numbers)
                for (int i = 0; i < 100; i++) sum += i * numbers[i];
                #pragma omp taskloop reduction(+:sum) num_tasks(4)
                for (int i = 0; i < 100; i++) sum += i;
            }
            printf("%ld %ld\n", sum, copied);
        }""", wrapped, "a.cpp")
    assert record("--trace") == "144\n19800 10\n"
    profile = Profile()
    for mark in ("first */", "second */"):
        assert profile.calls(f"omp task in fib(int) ({line_of(mark, 'a.cpp')})") == 232
    assert profile.calls("omp task in") == 2 * 232 + 9
    assert profile.calls("omp taskwait") == 232
    assert profile.sum("total_ns", "omp task in") > 60e6
    expect_trace_like_profile()


@own_runtimes
def test_waits_for_dependences_on_a_worker_of_an_earlier_team(runtime):
    build(runtime, r"""
        int x;
        volatile int stage;
        #define RUNNING(n) _Pragma("omp task depend(out:x)") \
            { stage = n; while (stage == n) nap(1); nap(5); x++; } \
            while (stage != n) usleep(100); stage = 0;
        int main(void) {
            TIMES(2) {
                #pragma omp parallel num_threads(2)
                if (ME) {
                    RUNNING(1)
                    #pragma omp task depend(in:x) if(0)
                    printf("%d ", x);
                    RUNNING(2)
                    #pragma omp taskwait depend(in:x)
                    printf("%d ", x);
                }
            }
        }""")
    assert record("--trace") == "1 2 3 4 "
    assert (Profile().calls("omp taskwait"), Profile().calls("omp task in")) == (4, 6)
    expect_trace_like_profile()


@own_runtimes
def test_a_cancelled_loop_ends_at_its_barrier(runtime):
    build(runtime, r"""
        int main(void) {
            #pragma omp parallel num_threads(2)
            {
                #pragma omp for schedule(dynamic)
                TIMES(100) {
                    #pragma omp cancel for
                }
                nap(1);
                STAY();
            }
        }""")
    record(env={"OMP_CANCELLATION": "true"})
    assert paths("nap") == {"main;omp parallel;nap"}
    assert (Profile().calls("omp for in"), Profile().calls("nap")) == (2, 2)


def test_an_untied_task_ends_on_the_thread_that_hands_it_back():
    build("libomp", r"""
        int main(void) {
            #pragma omp parallel num_threads(2)
            #pragma omp single
            for (int i = 0, chain; i < 40; i++) {
                #pragma omp task depend(inout: chain) untied
                { nap(1);
                  #pragma omp taskyield
                  nap(1); }
            }
        }""")
    record("--trace")
    assert (Profile().calls("omp task in"), Profile().calls("nap")) == (40, 80)
    events = [row["event"] for row in view("dump", "run.ppw")["rows"]
              if (row["name"] or "").startswith("omp task in")]
    assert events.count("suspend") == events.count("resume") == 80
    expect_trace_like_profile()


@each_runtime
def test_waits_for_an_earlier_iteration(runtime):
    build(runtime, r"""
        int main(void) {
            int sums[4][3] = { { 1, 1, 1 } };
            #pragma omp parallel for ordered(2) num_threads(2) schedule(static, 1)
            for (int i = 1; i < 4; i++)
                for (int j = 0; j < 3; j++) {
                    #pragma omp ordered depend(sink: i - 1, j)
                    sums[i][j] = sums[i - 1][j] * 2;
                    #pragma omp ordered depend(source)
                }
            printf("%d", sums[3][2]);
        }""")
    waits_made = 9 if runtime == "libomp" else 6  # GCC leaves out those of the first row
    assert record() == "8" and Profile().calls("omp ordered depend") == waits_made
    assert {path.split(";")[0] for path in paths("omp ordered depend")} == {"main"}


@own_runtimes
def test_contention_names_the_holder(runtime):
    build(runtime, r"""
        omp_lock_t lock;
        volatile int stage;
        int main(void) {
            omp_init_lock(&lock);
            #pragma omp parallel num_threads(2)
            if (ME) {
                #pragma omp critical
                { stage = 1; nap(80); }
                omp_set_lock(&lock); /* holder */
                stage = 2; nap(80);
                omp_unset_lock(&lock);
            } else {
                while (stage < 1) usleep(100);
                #pragma omp critical
                STAY();
                while (stage < 2) usleep(100);
                if (omp_test_lock(&lock)) omp_unset_lock(&lock);
                nap(10);
                omp_set_lock(&lock);
                omp_unset_lock(&lock);
            }
        }""")
    record()
    found = waits()
    assert 25 < found["omp_set_lock", 0, line_of("holder"), 1] < 200
    assert [25 < ms < 200 for (name, thread, _, holder), ms in found.items()
            if (name, thread, holder) == ("omp critical", 0, 1)] == [True]


def test_fortran():
    need("gfortran")
    Path("a.f90").write_text("""program main
  use omp_lib
  integer(omp_lock_kind) :: lock
  integer :: i, total = 0
  call omp_init_lock(lock)
  !$omp parallel do num_threads(2) schedule(dynamic)
  do i = 1, 100
    call omp_set_lock(lock)
    total = total + i
    call omp_unset_lock(lock)
  end do
  print '(i0)', total
end program
""")
    run("ppwfort", "-O2", "-fopenmp", "a.f90")
    assert record() == "5050\n"
    assert (Profile().calls("omp parallel"), Profile().calls("omp_set_lock")) == (2, 100)


def test_a_pause_leaves_workers_in_step():
    build("libgomp", r"""
        #include <ppw.h>
        int main(void) {
            TIMES(3) {
                if (turn == 1) ppw_pause();
                #pragma omp parallel num_threads(2)
                nap(10);
                if (turn == 1) ppw_resume();
                nap(40);
            }
        }""")
    record("--trace")
    worker = Profile("--node=1")
    assert worker.calls("nap") == 2 and worker.self_ms("omp idle") > 100


@pytest.mark.parametrize("where", ["program", "library", "environment"])
def test_the_users_own_tool_keeps_working(where):
    need("clang")
    Path("tool.c").write_text(r"""
        #include <omp-tools.h>
        #include <stdio.h>
        static int start(ompt_function_lookup_t look_up, int device, ompt_data_t *data) {
            return puts("my tool") > 0;
        }
        static void end(ompt_data_t *data) {}
        ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
            static ompt_start_tool_result_t tool = { start, end };
            return &tool;
        }""")
    write_program("int main(void) {\n#pragma omp parallel num_threads(2)\nnap(1);\n}")
    run("clang", "-shared", "-fPIC", "tool.c", "-o", "tool.so")
    linked = {"program": ["tool.c"], "library": ["./tool.so"], "environment": []}[where]
    run("clang", "-fopenmp", "a.c", *linked)
    env = {"OMP_TOOL_LIBRARIES": "./tool.so"} if where == "environment" else {}
    assert record(env=env) == "my tool\n"
    assert info("run.ppw")["openmp"] == "not recorded"
    assert "openmp_unrecorded" in notices("run.ppw")


def test_plugins_keep_their_own_runtimes_and_the_program_finds_none():
    """One plugin has a renamed copy of libgomp, as Python's wheels do."""
    Path("plugin.c").write_text(r"""
        int count(void) {
            int sum = 0;
            #pragma omp parallel num_threads(3)
            {
                #pragma omp for schedule(dynamic) reduction(+:sum)
                for (int i = 0; i < 100; i++) sum += i;
                #pragma omp barrier
            }
            return sum;
        }
        int at_load;
        __attribute__((constructor)) static void load(void) { at_load = count(); }""")
    write_program(r"""
        #include <dlfcn.h>
        extern void omp_set_lock(void) __attribute__((weak));
        int main(int count, char **words) {
            printf("%d %d\n", !!dlsym(RTLD_DEFAULT, "GOMP_parallel"), !!omp_set_lock);
            const char *names[] = { "./one.so", "./two.so", "./one.so" };
            TIMES(3) {
                void *plugin = dlopen(names[turn], RTLD_NOW | RTLD_LOCAL);
                printf("%d\n", ((int (*)(void))dlsym(plugin, "count"))());
            }
        }""")
    original = Path(run("gcc", "-print-file-name=libgomp.so").stdout.strip()).read_bytes()
    Path("libgomp.so.9").write_bytes(original.replace(b"libgomp.so.1\0", b"libgomp.so.9\0"))
    run("gcc", "-O2", "-fopenmp", "-fPIC", "-c", "plugin.c")
    run("gcc", "-shared", "plugin.o", "-fopenmp", "-o", "one.so")
    run("gcc", "-shared", "plugin.o", "libgomp.so.9", "-Wl,-rpath,$ORIGIN", "-o", "two.so")
    run("gcc", "a.c")
    assert record() == "0 0\n4950\n4950\n4950\n"
    assert Profile().calls("omp parallel") == 15


def test_ranks_multiply_the_teams_size(mpirun):
    write_program(r"""
        #include <mpi.h>
        int main(void) {
            MPI_Init(NULL, NULL);
            #pragma omp parallel num_threads(2)
            nap(1);
            MPI_Finalize();
        }""")
    run("ppwmpicc", "-fopenmp", "a.c")
    run("ppwrun", "--output=run.ppw", *mpirun, "-n", 4, "./a.out")
    assert int(info("run.ppw")["nodes"]) == 8


def test_a_lock_is_released_before_the_next_thread_takes_it():
    """libomp reports a release afterwards, and the first from a line is slow to record."""
    turn = "omp_set_lock(&lock); usleep(300); omp_unset_lock(&lock);\n"
    build("libomp", """int main(void) {
        omp_lock_t lock;
        omp_init_lock(&lock);
        #pragma omp parallel num_threads(2)
        {""" + 30 * turn + "} }")
    run("ppwrun", "--trace", "--disable-sampling", "--output=run.ppw", "./a.out")
    events = view("dump", "run.ppw", "--events=acquire,release")["rows"]
    taken, released = ([row["time_ns"] for row in events if row["event"] == kind]
                       for kind in ("acquire", "release"))
    assert len(taken) == len(released) == 60
    # A thread may yet lose its processor between reading the clock and telling the other.
    assert sum(later < earlier for earlier, later in zip(released, taken[1:])) <= 2


@pytest.mark.parametrize("runtime", ["libomp", "gcc-on-libomp"])
def test_counts_hold_while_another_thread_leaves_critical_sections(runtime):
    """As it leaves one, libomp takes away the return address that the first thread has noted."""
    build(runtime, r"""
        omp_lock_t lock; volatile int is_done; int sum;
        FN void tested(void) { TIMES(100000) if (omp_test_lock(&lock)) omp_unset_lock(&lock); }
        FN void shared(void) {
            #pragma omp for schedule(static, 1)
            for (int i = 0; i < 2; i++)
                TIMES(i * 20) {
                    #pragma omp critical
                    sum++;
                }
        }
        int main(void) {
            omp_init_lock(&lock);
            #pragma omp parallel num_threads(2)
            {
                if (ME == 0) { tested(); is_done = 1; }
                while (!is_done) {
                    #pragma omp critical
                    sum++;
                }
                TIMES(2000) shared();
                STAY();
            }
        }""", wrapped=False)
    record()
    first = Profile("--node=0")
    assert [first.calls(name) for name in ("omp_test_lock", "omp barrier", "omp implicit barrier")
            ] == [100000, 2000, 1]
