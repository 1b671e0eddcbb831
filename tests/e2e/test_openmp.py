"""OpenMP programs with known counts and planted waits, on each compiler and runtime."""
import re
from pathlib import Path

import pytest

from support.building import need, ppwcc
from support.product import info, notices, run, view
from support.threaded import (Profile, expect_trace_like_profile, line_of, load_balance, record,
                              waits, write_program)

# The compiler, how it links, and what the run's facts say.
RUNTIMES = {
    "libgomp": ("gcc", ["-fopenmp"], "libgomp's calls"),
    "libomp": ("clang", ["-fopenmp"], "OMPT"),
    "gcc-on-libomp": ("gcc", ["-l:libomp.so.5"], "OMPT"),
}
each_runtime = pytest.mark.parametrize("runtime", RUNTIMES)
own_runtimes = pytest.mark.parametrize("runtime", ["libgomp", "libomp"])


@pytest.fixture(autouse=True)
def sleeping_waits(monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


def build(runtime, source, wrapped=True, name="a.c"):
    compiler, libraries, _ = RUNTIMES[runtime]
    need(compiler)
    write_program("#include <omp.h>\n#define ME omp_get_thread_num()\n" + source, name)
    tool = (lambda *words: ppwcc(compiler, *words)) if wrapped else (
        lambda *words: run(compiler, "-g", *words))
    tool("-O2", "-fopenmp", "-c", name, "-o", "a.o")
    tool("a.o", *libraries, *(["-lstdc++"] if name.endswith("pp") else []))


def paths(name, *query):
    """The paths to the rows called `name`, without lines and outlined functions."""
    return {";".join(re.sub(r" in .*", "", step) for step in row["path"].split(";")
                     if step.startswith("omp ") or "OpenMP region" not in step)
            for row in view("tree", "run.ppw", *query)["rows"] if row["name"] == name}


@each_runtime
@pytest.mark.parametrize("wrapped", [True, False])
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
                    "omp_set_nest_lock": 30, "omp_test_nest_lock": 15, "pthread": 0,
                    "solve": 5 * wrapped}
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


@own_runtimes
@pytest.mark.parametrize("wrapped", [True, False])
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
    record()
    nested = {f"main;{side};step;omp parallel;inner;omp parallel;omp critical"
              for side in ("left", "right")}
    alone = paths("omp critical") - nested
    assert nested < paths("omp critical") and len(alone) == 1 and "step" not in alone.pop()
    assert paths("omp critical", "--node=2") <= nested
    assert Profile().calls("omp critical") == 9
    assert Profile().calls("left") == wrapped
    assert int(info("run.ppw")["nodes"]) == 4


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


@own_runtimes
@pytest.mark.parametrize("wrapped", [True, False])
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
