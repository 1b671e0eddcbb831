"""ppwrun --counters on real programs. Page faults give exact answers on any machine."""
import signal
from pathlib import Path

import pytest

from support.building import need, ppwcc
from support.counting import PAGES, build, counted, perf_event, record  # noqa: F401
from support.product import PREFIX, notices, rows, run, view

pytestmark = pytest.mark.usefixtures("perf_event")

CALLS = PAGES + r"""
#include <pthread.h>
APART void small(void) { fault(100); }
APART void large(void) { fault(3000); }
APART void idle(void) { __asm__ volatile(""); }
APART void both(void) { small(); fault(50); large(); idle(); }
APART void *worker(void *pages) { fault((long)pages); small(); return NULL; }
int main(void)
{
    pthread_t threads[2];
    both();
    small();
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, (void *)(400 * (i + 1)));
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
"""
# A thread may find its stack or a page of code untouched.
SLACK = 8


def near(pages):
    return pytest.approx(pages + SLACK / 2, abs=SLACK / 2)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("calls"), CALLS)


@pytest.mark.parametrize("mode", ["--profile", "--trace"])
def test_faults_go_to_their_paths_and_threads(program, mode):
    record(program, mode, "--counters=page-faults,cycles-that-never-were")
    tree = rows("tree", "run.ppw", key="path")
    for path, pages in {"main;both;small": 100, "main;both;large": 3000, "main;both;idle": 0,
                        "main;small": 100, "main;both": 50}.items():
        assert tree[path]["page-faults"] == near(pages), path
    assert tree["main;both"]["total_page-faults"] == near(3150)
    workers = [row for row in view("profile", "run.ppw", "--by=thread")["rows"]
               if row["name"] == "worker"]
    assert {row["thread"]: row["page-faults"] for row in workers} == {1: near(400), 2: near(800)}
    total = counted()["page-faults"]
    assert (total["status"], total["backend"], total["domain"]) == ("exact", "perf_event", "user")
    profile = rows("profile", "run.ppw")
    assert sum(row["page-faults"] for row in view("profile", "run.ppw")["rows"]) == total["value"]
    assert profile["large"]["cycles-that-never-were"] is None
    if mode == "--trace":
        replayed = rows("profile", "run.ppw", "--from=0")
        for name in "small", "large", "both", "worker":
            for column in "page-faults", "total_page-faults":
                assert replayed[name][column] == profile[name][column]
        run("ppwprof", "check", "run.ppw")


@pytest.mark.parametrize("flags", [["-static"], ["--inst-portable"]], ids=lambda flags: flags[0])
def test_other_ways_to_build(flags):
    record(build(".", CALLS, *flags), "--papi-metrics=page-faults")
    assert rows("profile", "run.ppw")["large"]["page-faults"] == near(3000)


def test_an_unavailable_counter_is_explained_and_the_run_goes_on(program):
    said = record(program, "--counters= nonsense, page-faults,", "--counters=PAPI_NONE").stderr
    found = counted()
    assert list(found) == ["nonsense", "page-faults", "PAPI_NONE"]
    for name, cause in ("nonsense", "--list-counters"), ("PAPI_NONE", "no such preset"):
        assert (found[name]["value"], found[name]["status"]) == (None, "unavailable")
        assert cause in found[name]["cause"] and cause in said
        assert cause in notices("profile", "run.ppw")["counter_unavailable"]


def test_hardware_events(program):
    record(program, "--counters=instructions,PAPI_TOT_INS,cycles")
    found = counted()
    if found["instructions"]["status"] == "unavailable":
        assert all(row["value"] is None and row["cause"] for row in found.values())
        pytest.skip(found["instructions"]["cause"])
    large = rows("profile", "run.ppw")["large"]
    assert found["instructions"]["value"] > 3000 and found["cycles"]["value"] > 0
    assert large["total_PAPI_TOT_INS"] == pytest.approx(large["total_instructions"], rel=0.5)


THROTTLED = PAGES + r"""
static char *next;
APART void faulting(int i) { if (i % 8 == 0) *(volatile char *)(next += page) = 1; }
APART void computing(void) { for (volatile int i = 0; i < 300; i++) ; }
int main(void)
{
    next = reserve(20001);
    for (int i = 0; i < 160000; i++) {
        faulting(i);
        computing();
    }
    return 0;
}
"""


@pytest.mark.parametrize("options", [["--throttling-duration=1000000"],
                                     ["--throttling-count=1000000"], None],
                         ids=["throttled", "timed", "unmodified"])
def test_tiny_functions_get_their_own_faults_whatever_their_time(options):
    program = build(".", THROTTLED, compiler="ppwcc" if options else "gcc")
    record(program, "--counters=page-faults", *options or [])
    profile = rows("profile", "run.ppw")
    assert 18000 < profile["faulting"]["page-faults"] < 20500
    assert profile.get("computing", {"page-faults": 0})["page-faults"] < 100
    assert 20000 <= counted()["page-faults"]["value"] < 20500
    if options == ["--throttling-count=1000000"]:
        assert profile["faulting"]["calls"] == 160000


BUSY = PAGES + r"""
#include <time.h>
static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
APART void step(void) { fault(20); }
int main(void)
{
    long steps = 0;
    for (; now(CLOCK_THREAD_CPUTIME_ID) < 0.25; steps++)
        step();
    usleep(100000);
    printf("%ld\n", steps * 20);
    return 0;
}
"""


def test_intervals_add_up_and_sets_take_turns():
    pages = int(record(build(".", BUSY), "--counters=page-faults,task-clock", "--interval=0.02",
                       "--counter-set=minor-faults", "--counter-set=faults").stdout)
    found, series = counted(), view("series", "run.ppw")["rows"]
    for name, total in found.items():
        assert sum(row[name] for row in series) == total["value"]
    assert len(series) >= 17
    assert all(row["time_ns"] - row["interval_ns"] == before["time_ns"]
               for before, row in zip(series, series[1:]))
    assert sum(row["task-clock"] == 0 for row in series) >= 3
    assert found["page-faults"]["status"] == "exact" and found["page-faults"]["value"] >= pages
    for name in "minor-faults", "faults":
        assert found[name]["status"] == "estimated"
        assert found[name]["value"] == pytest.approx(pages, rel=0.4)
    assert found["minor-faults"]["running_share"] + found["faults"]["running_share"] == (
        pytest.approx(1))
    assert "counters_multiplexed" in notices("profile", "run.ppw")


def test_domains():
    program = build(".", PAGES + r"""
        #include <fcntl.h>
        APART void in_kernel(int zero, char *to) { if (read(zero, to, 500 * page) < 0) abort(); }
        APART void in_user(void) { fault(200); }
        APART void sleeping(void) { for (int i = 0; i < 5; i++) usleep(1000); }
        int main(void)
        {
            in_kernel(open("/dev/zero", O_RDONLY), reserve(500));
            in_user();
            sleeping();
        }""")
    record(program, "--counter-domain=ALL", "--counters=faults,faults:u,faults:k,cs")
    profile, found = rows("profile", "run.ppw"), counted()
    assert profile["sleeping"]["total_cs"] >= 1
    if found["faults:k"]["status"] == "unavailable":
        pytest.skip(found["faults:k"]["cause"])
    for name, expected in ("in_kernel", [500, 0, 500]), ("in_user", [200, 200, 0]):
        assert [profile[name][f"total_faults{domain}"] for domain in ("", ":u", ":k")] == [
            pytest.approx(pages, abs=12) for pages in expected]


def test_the_program_keeps_its_descriptors_and_loads_no_library():
    program = build(".", PAGES + r"""
        #include <errno.h>
        #include <fcntl.h>
        #include <string.h>
        APART void after(void) { fault(300); }
        int main(void)
        {
            int ends[2], opened = 0;
            char line[512];
            FILE *maps = fopen("/proc/self/maps", "r");
            while (fgets(line, sizeof line, maps))
                if (strstr(line, "libpapi") || strstr(line, "libpfm"))
                    return 1;
            fclose(maps);
            while (open("/dev/null", O_RDONLY) >= 0)
                opened++;
            for (int i = 3; i < 4096; i++)
                close(i);
            if (pipe2(ends, O_NONBLOCK) || write(ends[1], "kept", 5) != 5)
                return 2;
            if (system("true") || !fork())
                _exit(0);
            struct rlimit limit;
            getrlimit(RLIMIT_NOFILE, &limit);
            limit.rlim_cur = 512;
            setrlimit(RLIMIT_NOFILE, &limit);
            for (int i = 5; i < 300; i++)
                dup2(ends[0], i);
            errno = 77;
            after();
            printf("%d %d %s\n", opened, errno, read(ends[0], line, 5) == 5 ? line : "taken");
        }""")
    limited = ["sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh"]
    plain = run(*limited, program).stdout
    assert plain.endswith(" 77 kept\n")
    assert run(*limited, "ppwrun", "-o", "run.ppw", "--counters=faults,memory",
               program).stdout == plain
    assert rows("profile", "run.ppw")["after"]["faults"] == near(300)
    assert counted()["faults"]["status"] == "estimated"
    assert "counters_reopened" in notices("profile", "run.ppw")


def test_a_forked_child_counts_for_itself_and_a_kill_loses_nothing():
    program = build(".", PAGES + r"""
        #include <signal.h>
        #include <sys/wait.h>
        APART void in_child(void) { fault(700); }
        APART void in_parent(void) { fault(200); }
        int main(void)
        {
            if (!fork()) {
                in_child();
                return 0;
            }
            wait(NULL);
            in_parent();
            raise(SIGKILL);
        }""")
    record(program, "--trace", "--counters=page-faults", status=-signal.SIGKILL)
    profile = rows("profile", "run.ppw")
    # After a fork, the pages that the two share fault once more.
    assert profile["in_child"]["total_page-faults"] == pytest.approx(710, abs=10)
    assert profile["in_parent"]["total_page-faults"] == pytest.approx(210, abs=10)


UNFINISHED = PAGES + r"""
#include <pthread.h>
#include <signal.h>
static volatile int ready;
APART void *worker(void *unused) { fault(300); for (ready = 1;;) ; }
APART void end(char *how)
{
    fault(600);
    if (*how == 'r')
        execlp("true", "true", NULL);
    if (*how == 'f')
        execl("/no/such/program", "none", NULL);
    if (*how != 'e')
        raise(SIGKILL);
    exit(0);
}
int main(int count, char **words)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    while (!ready)
        ;
    end(words[1]);
}
"""


@pytest.fixture(scope="module")
def unfinished(tmp_path_factory):
    return build(tmp_path_factory.mktemp("unfinished"), UNFINISHED)


def end_early(program, how, clock="--disable-sampling", status=0):
    """With no ticks, the worker itself never reads its counters after its first instruction."""
    run("ppwrun", "--output=run.ppw", clock, "--counters=page-faults", program, how, status=status)


@pytest.mark.parametrize("how", ["exit", "replace"])
def test_a_thread_that_still_runs_at_the_end_loses_nothing(unfinished, how):
    end_early(unfinished, how)
    assert rows("profile", "run.ppw")["worker"]["page-faults"] == near(300)
    assert counted()["page-faults"]["status"] == "exact"
    end_early(unfinished, how, "--interval=100")
    whole = counted()["page-faults"]
    assert sum(row["page-faults"] for row in view("series", "run.ppw")["rows"]) == whole["value"]


@pytest.mark.parametrize("how", ["kill", "fail to exec, then kill"])
def test_a_killed_thread_gives_a_lower_bound(unfinished, how):
    end_early(unfinished, how, status=-signal.SIGKILL)
    assert counted()["page-faults"]["status"] == "estimated"
    text = run("ppwprof", "counters", "run.ppw").stdout
    assert "page-faults  >=" in text and "since their last reading is missing" in text


def test_lines_get_the_events_and_not_the_time():
    program = build(".", PAGES + r"""
        int main(void)
        {
            char *memory = reserve(20000);
            for (long i = 0; i < 20000; i++)
                memory[i * page] = 1;
            for (volatile long spin = 0; spin < 20000000; spin++) ;
        }""")
    record(program, "--counters=page-faults,memory")
    first, *others = view("lines", "run.ppw", "--counter=page-faults")["rows"]
    assert first["code"] == "memory[i * page] = 1;"
    assert first["page-faults"] == pytest.approx(20000, rel=0.1)
    assert not any(row["page-faults"] for row in others if "spin" in row["code"])
    assert "no sample gave memory to a line" in run(
        "ppwprof", "lines", "run.ppw", "--counter=memory", status=1).stderr


def test_an_event_that_one_kind_of_core_lacks_counts_on_the_other(program):
    """The kernel's software PMU plays the kind that has it: its event 2 is the page fault."""
    for name, number in ("big", 1), ("little", 9999):
        folder = Path("sys/bus/event_source/devices", name)
        folder.mkdir(parents=True)
        (folder / "cpus").write_text("0\n")
        (folder / "type").write_text(f"{number}\n")
    record(program, "--counters=r2", env={"PPW_SYSFS": str(Path("sys").absolute())})
    assert rows("profile", "run.ppw")["large"]["r2"] == near(3000)


def test_a_thread_with_little_stack_left_is_counted():
    program = build(".", PAGES + r"""
        #include <pthread.h>
        APART void cramped(void) { fault(100); }
        APART void *start(void *unused)
        {
            pthread_attr_t own;
            char *lowest;
            size_t size;
            pthread_getattr_np(pthread_self(), &own);
            pthread_attr_getstack(&own, (void **)&lowest, &size);
            volatile char taken[(char *)&own - lowest - 2048];
            taken[0] = 0;
            cramped();
            return (void *)(long)taken[0];
        }
        int main(void)
        {
            pthread_t thread;
            pthread_create(&thread, NULL, start, NULL);
            return pthread_join(thread, NULL);
        }""")
    record(program, "--trace", "--counters=page-faults,memory", "--interval=0.01")
    assert rows("profile", "run.ppw")["cramped"]["total_page-faults"] == near(100)


def test_openmp_workers_count_inside_their_region():
    program = build(".", PAGES + r"""
        APART void share(void) { fault(500); }
        int main(void)
        {
        #pragma omp parallel num_threads(3)
            share();
        }""", "-fopenmp")
    record(program, "--trace", "--counters=page-faults")
    for window in [], ["--from=0"]:
        found = view("profile", "run.ppw", "--by=thread", *window)["rows"]
        assert [row["page-faults"] for row in found if row["name"] == "share"] == [near(500)] * 3


def test_where_perf_event_is_forbidden_getrusage_stands_in(program):
    jail = build(".", r"""
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int count, char **words)
        {
            struct sock_filter rules[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }))
                return 9;
            return execvp(words[1], words + 1);
        }""", compiler="gcc")
    run(jail, "ppwrun", "-o", "run.ppw", "--counters=page-faults,migrations", program)
    found = counted()
    assert found["page-faults"]["backend"] == "getrusage"
    assert "seccomp" in found["migrations"]["cause"]
    assert rows("profile", "run.ppw")["large"]["total_page-faults"] == pytest.approx(3005, abs=10)
    run("ppwrun", "-o", "run.ppw", "--counters=page-faults", jail, program)
    assert "not permitted" in counted()["page-faults"]["cause"]


SUPPLIED = r"""
#include <ppw.h>
#define APART __attribute__((noinline))
APART void tiny(int i) { ppw_counter_add("cells", 3); ppw_counter_set("queue", i % 1000); }
int main(void)
{
    ppw_counter_add("cells", 10);
    ppw_counter_add("cells", -1);
    for (int i = 0; i < 5000; i++)
        tiny(i);
    return 0;
}
"""


def test_counters_that_the_program_supplies():
    record(build(".", SUPPLIED), "--trace", "--throttling-count=100", "--interval=0.001",
           "--throttling-duration=1000000")
    for window in [], ["--from=0"]:
        profile = rows("profile", "run.ppw", *window)
        assert profile["tiny"]["throttled"] and "(counter)" not in profile
        assert [profile["tiny"]["cells"], profile["tiny"]["queue"]] == [15000, 999]
        assert [profile["main"]["cells"], profile["main"]["total_cells"]] == [10, 15010]
    assert counted()["cells"]["status"] == "exact"
    assert sum(row["cells"] for row in view("series", "run.ppw")["rows"]) == 15010
    assert "counter_refused" in notices("profile", "run.ppw")
    run(build(".", SUPPLIED, f"-I{PREFIX}/include/ppw", "-Wall", "-Werror", compiler="gcc"))


def test_fortran_supplies_counters():
    need("gfortran")
    Path("a.F90").write_text("""#include <ppw.h>
program cells
  character(12) :: name = 'cells'
  call ppw_counter_add(name, 7)
  call ppw_counter_add('cells', 5000000000_8)
  call ppw_counter_set('depth', 3)
end program
""")
    ppwcc("gcc", "a.F90", wrapper="ppwfort")
    record("./a.out")
    assert {name: row["value"] for name, row in counted().items()} == {
        "cells": 5000000007, "depth": 3}
    run("gfortran", f"-I{PREFIX}/include/ppw", "a.F90")


@pytest.mark.parametrize("options, message", [
    (["--counters="], "takes names"), (["--counters=,"], "takes names"),
    (["--counters=a;b"], "separated by commas"),
    (["--counters=" + ",".join(f"c{i}" for i in range(33))], "at most 32"),
    (["--counters=" + "x" * 128], "shorter than 128"),
    (["--counters=cs", "--counter-domain=both"], "user, kernel or all"),
    (["--counters=cs", "--interval=0"], "from 0.001 up"),
    (["--counters=cs", "--interval=1", "--disable-sampling"], "--disable-sampling")],
    ids=range(8))
def test_wrong_usage_stops_before_the_program_starts(options, message):
    assert message in run("ppwrun", *options, "touch", "ran", status=2).stderr
    assert not Path("ran").exists()
