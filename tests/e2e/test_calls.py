"""Call trees of real programs: tail calls, recursion, threads and processes."""
import random

import pytest

from support.building import COMPILERS, CXX, calls, need, ppwcc, record, write
from support.product import info, rows, run, view
from support.unruly import makes_tail_calls

PRELUDE = """\
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define FUNCTION __attribute__((noinline))
volatile long sink;
static inline __attribute__((always_inline, no_instrument_function)) void spin(long steps)
{
    for (long i = 0; i < steps; i++)
        sink = sink * 3 + 1;
}
"""
EXACT = ("--disable-throttling", "--disable-sampling", "--trace")
MS = 1_000_000


def build(source, compiler="gcc", *flags):
    need(compiler)
    write({"main.c": PRELUDE + source})
    ppwcc(compiler, "-O2", "main.c", "-pthread", *flags)


def tree_calls():
    found = rows("tree", "run.ppw", key="path").items()
    return {path: row["calls"] for path, row in found if row["calls"] and "(" not in path}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("level", ["-O2", "-Os"])
def test_a_tail_callee_lands_under_its_caller(compiler, level):
    build("""
        FUNCTION int last(int x) { sink = x; return x + 1; }
        FUNCTION int other(int x) { sink = -x; return x; }
        FUNCTION int direct(int x) { sink = 1; return last(x); }
        int (*volatile pointer)(int) = direct;
        int (*table[])(int) = { last, other };
        FUNCTION int by_register(int x) { return pointer(x); }
        FUNCTION int by_table(int x) { return table[x & 1](x); }
        FUNCTION int sometimes(int x) { if (x & 1) return last(x); return 7; }
        int main(void) {
            int sum = 0;
            for (volatile int i = 0; i < 10; i++)
                sum += by_register(i) + by_table(i) + sometimes(i);
            printf("%d\\n", sum);
            return 0;
        }""", compiler, level)
    assert record("./a.out", *EXACT) == "170\n"
    assert tree_calls() == {
        "main": 1, "main;by_register": 10, "main;by_register;direct": 10,
        "main;by_register;direct;last": 10, "main;by_table": 10, "main;by_table;last": 5,
        "main;by_table;other": 5, "main;sometimes": 10, "main;sometimes;last": 5,
    }


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_tail_call_into_a_library_does_not_adopt_the_next_call(compiler):
    build("""
        FUNCTION int first(void) { return rand(); }
        FUNCTION int second(void) { return sink++; }
        int (*volatile steps[])(void) = { first, second, first, first, second };
        int main(void) { for (volatile int i = 0; i < 5; i++) steps[i](); return 0; }""", compiler)
    record("./a.out", *EXACT)
    assert tree_calls() == {"main": 1, "main;first": 3, "main;second": 2}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_tail_call_crosses_into_a_shared_library(compiler):
    need(compiler)
    write({"lib.c": "volatile int seen; int far(int x) { seen = x; return x; }"})
    ppwcc(compiler, "-O2", "-fPIC", "-shared", "lib.c", "-o", "libfar.so")
    build("""
        int far(int);
        FUNCTION int near(int x) { return far(x + 1); }
        int main(void) { for (volatile int i = 0; i < 4; i++) near(i); return 0; }""",
          compiler, "-L.", "-lfar", "-Wl,-rpath,$ORIGIN")
    record("./a.out", *EXACT)
    assert tree_calls() == {"main": 1, "main;near": 4, "main;near;far": 4}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_time_after_a_tail_call_into_a_library_goes_to_the_caller(compiler):
    build("""
        FUNCTION int brief(void) { return rand(); }
        FUNCTION int nap(void) { return usleep(60000); }
        FUNCTION void sleeper(void) { brief(); usleep(60000); sink++; }
        FUNCTION void spinner(void) { brief(); spin(200000000); }
        int main(void) { nap(); sleeper(); spinner(); return 0; }""", compiler)
    record()
    found = rows("profile", "run.ppw")
    assert min(found["nap"]["self_ns"], found["sleeper"]["self_ns"]) >= 60 * MS
    assert found["brief"]["total_ns"] < found["spinner"]["self_ns"] / 3


@pytest.mark.parametrize("route", [["gcc"], ["clang"], ["gcc", "--inst-portable"]])
def test_recursion_counts_once_in_total_time(route):
    build("""
        FUNCTION void pong(int n);
        FUNCTION void ping(int n) { usleep(2000); if (n) pong(n - 1); sink++; }
        FUNCTION void pong(int n) { usleep(2000); if (n) ping(n - 1); sink++; }
        int main(void) { ping(19); return 0; }""", *route)
    record("./a.out", *EXACT)
    found = rows("profile", "run.ppw")
    assert (found["ping"]["calls"], found["pong"]["calls"]) == (10, 10)
    assert 40 * MS <= found["ping"]["total_ns"] <= found["main"]["total_ns"]
    assert found["pong"]["total_ns"] < found["ping"]["total_ns"]
    assert abs(found["ping"]["self_ns"] + found["pong"]["self_ns"] - found["ping"]["total_ns"]) < 9
    assert max(row["depth"] for row in view("tree", "run.ppw")["rows"]) <= 4


def random_program(seed):
    """Source of a random call graph with cycles, and the calls that it makes."""
    pick, count = random.Random(seed), 12
    callees = [pick.choices(range(count), k=pick.randint(0, 3)) for _ in range(count)]
    source = "".join(f"FUNCTION void f{i}(int);\n" for i in range(count))
    for i, targets in enumerate(callees):
        body = "".join(f"f{target}(n - 1); " for target in targets)
        # A compiler may turn a function's tail call to itself into a loop.
        end = "sink++;" if i in targets or pick.random() < 0.5 else ""
        source += f"void f{i}(int n) {{ sink += {i + 1}; if (n) {{ {body}{end} }} }}\n"
    starts = "".join(f"f{i}(depth); " for i in range(count))
    source += f"int main(void) {{ volatile int depth = 8; {starts} return 0; }}\n"
    expected, level = {"main": 1}, [1] * count
    for _ in range(9):
        for i, made in enumerate(level):
            expected[f"f{i}"] = expected.get(f"f{i}", 0) + made
        level = [sum(level[i] * callees[i].count(j) for i in range(count)) for j in range(count)]
    return source, expected


@pytest.mark.parametrize("seed", range(6))
def test_random_call_graphs_give_exact_counts_and_a_trace_that_agrees(seed):
    source, expected = random_program(seed)
    build(source, COMPILERS[seed % 2], *(["--inst-portable"] if seed >= 4 else []))
    record("./a.out", *EXACT, "--trace-buffer=8K")
    assert {name: n for name, n in calls().items() if "(" not in name} == expected
    facts, profile = info("run.ppw"), rows("profile", "run.ppw")
    assert sum(row["self_ns"] for row in profile.values()) == facts["wall_ns"]
    assert view("check", "run.ppw")["rows"][0]["events"] == facts["events"]
    replayed = rows("profile", "run.ppw", "--from=0")
    for name in expected:
        assert replayed[name]["calls"] == profile[name]["calls"]
        total_ns = pytest.approx(profile[name]["total_ns"], rel=0.02, abs=50)
        assert replayed[name]["total_ns"] == total_ns


THREADS = """
    FUNCTION void *work(void *unused) { spin(20000000); return unused; }
    int main(int argc, char **argv) {
        pthread_t threads[64];
        int count = atoi(argv[1]), rounds = atoi(argv[2]), joins_in = atoi(argv[3]);
        for (int round = 0; round < rounds; round++) {
            spin(20000000);
            for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
            if (joins_in) work(NULL);
            for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
        }
        return 0;
    }"""


@pytest.mark.parametrize("count, rounds, joins_in, nodes",
                         [(0, 1, 1, 1), (1, 1, 0, 1), (8, 1, 0, 8), (3, 1, 1, 4), (2, 3, 0, 2)])
def test_the_size_of_a_run_is_its_working_threads(count, rounds, joins_in, nodes):
    build(THREADS)
    run("ppwrun", "--trace", "./a.out", count, rounds, joins_in)
    path = f"a.out-{nodes}.ppw"
    facts, found = info(path), rows("profile", path)
    assert (facts["nodes"], facts["threads"]) == (nodes, 1 + count * rounds)
    assert found["work"]["calls"] == (count + joins_in) * rounds
    for name in ["pthread_create", "pthread_join"] if count else []:
        assert found[name]["calls"] == count * rounds
    assert view("check", path)["rows"][0]["events"] == facts["events"]


def test_forked_workers_are_nodes_under_the_path_that_forked_them():
    build("""
        FUNCTION void work(void) { spin(30000000); }
        FUNCTION void spawn(void) { if (!fork()) { work(); _exit(0); } }
        int main(void) { for (volatile int i = 0; i < 3; i++) spawn(); while (wait(0) > 0); }
        """)
    record("./a.out", "--trace")
    facts = info("run.ppw")
    assert (facts["nodes"], facts["processes"], facts["complete"]) == (3, 4, True)
    assert {"main": 1, "main;spawn": 3, "main;spawn;work": 3}.items() <= tree_calls().items()


def test_a_launcher_is_no_part_of_the_run():
    build("int main(void) { return 0; }")
    run("ppwrun", "--output=run.ppw", "sh", "-c", "sleep 0.5; ./a.out; true")
    facts = info("run.ppw")
    assert (facts["program"], facts["processes"]) == ("a.out", 1)
    assert facts["wall_ns"] < 400 * MS


def test_a_program_rebuilt_during_its_run_is_not_given_wrong_names():
    build('FUNCTION int mine(void) { return system("mv other a.out") + 1; }\n'
          "int main(void) { return mine() - 1; }")
    write({"other.c": "int theirs(void) { return 0; } int main(void) { return theirs(); }"})
    ppwcc("gcc", "other.c", "-o", "other")
    record()
    document = view("profile", "run.ppw")
    assert "theirs" not in {row["name"] for row in document["rows"]}
    assert "unnamed_module" in {notice["id"] for notice in document["notices"]}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_standard_threads_and_demangled_names(compiler):
    need(CXX[compiler])
    write({"main.cc": """
        #include <thread>
        namespace solver {
        template <class T> __attribute__((noinline)) void step(volatile T &x) { x = x + 1; }
        }
        int main() {
            volatile int x = 0;
            std::thread([&] { solver::step(x); solver::step(x); }).join();
        }
        """})
    ppwcc(compiler, "-O2", "main.cc", "-pthread", wrapper="ppwc++")
    record()
    assert [n for name, n in calls().items() if "solver::step<int>" in name] == [2]
    assert info("run.ppw")["threads"] == 2


@makes_tail_calls
@pytest.mark.parametrize("options", [["--trace"], ["--trace", "--disable-sampling"]])
def test_a_call_that_ends_unseen_is_an_estimate_in_every_view(options):
    build("""
        FUNCTION long parse(const char *text) { return strtol(text, NULL, 10); }
        const char *volatile text = "12";
        int main(void) { for (int i = 0; i < 3000; i++) { sink += parse(text); spin(100000); } }
        """)
    record("./a.out", *options)
    found = rows("profile", "run.ppw")
    assert found["parse"]["estimated"] and found["parse"]["calls"] == 3000
    if "--disable-sampling" not in options:
        for table in found, rows("profile", "run.ppw", "--from=0"):
            assert table["parse"]["total_ns"] < table["main"]["total_ns"] / 2


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_object_is_destroyed_once(compiler):
    need(CXX[compiler])
    write({"main.cc": "struct D { virtual ~D() {} };\n"
                      "int main() { for (int i = 0; i < 100; i++) delete new D; }"})
    ppwcc(compiler, "main.cc", wrapper="ppwc++")
    record()
    assert {"D::~D()": 100, "D::~D() [deleting]": 100}.items() <= calls().items()


def test_the_recorder_does_not_use_the_programs_own_clock():
    build("""
        static long asked;
        int clock_gettime(clockid_t clock, struct timespec *now) { asked++; return -1; }
        int main(void) { spin(100000000); printf("%ld\\n", asked); return 0; }
        """, "gcc", "-rdynamic")
    assert run("ppwrun", "-o", "run.ppw", "./a.out", env={"PPW_SYSTEM_CLOCK": "1"}).stdout == "0\n"
