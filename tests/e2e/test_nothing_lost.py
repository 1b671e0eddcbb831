"""What is kept when a run crashes, is killed, or runs out of room."""
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.product import info, run, view
from support.unruly import EVERY_EVENT, MODES, MS, Recording, build, each_route, recordings, told

# One thread blocks early, and the other ends as its argument says.
DOOMED = r"""
    pthread_barrier_t ready;
    pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    FN void step(void) { WORK(); }
    FN void stuck(void) { pthread_barrier_wait(&ready); pthread_mutex_lock(&held); WORK(); }
    FN void *waiter(void *unused) { stuck(); return NULL; }
    FN void overflow(void) { char room[4096]; sink = (long)room; overflow(); WORK(); }
    FN void doom(const char *how) {
        puts("doomed");
        fflush(stdout);
        if (!strcmp(how, "fault")) *(volatile int *)8 = 1;
        if (!strcmp(how, "abort")) abort();
        if (!strcmp(how, "overflow")) overflow();
        for (;;) pause();
    }
    int main(int count, char **words) {
        pthread_t thread;
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
        pthread_barrier_init(&ready, NULL, 2);
        pthread_mutex_lock(&held);
        pthread_create(&thread, NULL, waiter, NULL);
        pthread_barrier_wait(&ready);
        while (*(volatile int *)&held != 2) usleep(100); /* until it has a waiter */
        TIMES(5000) step();
        doom(words[1]);
    }"""
DOOMED_TREE = {"main": 1, "main;step": 5000, "main;doom": 1, "waiter": 1, "waiter;stuck": 1}


def last_calls():
    return [row["path"] for row in view("last-calls", "run.ppw")["rows"]]


@contextmanager
def started(*words):
    """A recording whose program has printed its first line. All of it is killed afterwards."""
    Path("run.ppw").unlink(missing_ok=True)
    with subprocess.Popen(["ppwrun", "--output=run.ppw", *words], stdout=subprocess.PIPE,
                          start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as job:
        try:
            assert job.stdout.readline()
            yield job
        finally:
            if job.returncode is None:
                os.killpg(job.pid, signal.SIGKILL)
            job.stdout.read()


@each_route
def test_a_crash_leaves_a_whole_file(route):
    build(route, DOOMED)
    for how, number in ("fault", signal.SIGSEGV), ("abort", signal.SIGABRT):
        for recording in recordings(how, status=-number):
            recording.expect(DOOMED_TREE, ["unfinished"])
            assert last_calls() == ["main;doom", "waiter;stuck;pthread_mutex_lock"]
    for recording in recordings("overflow", status=-signal.SIGSEGV, modes=[EVERY_EVENT],
                                launcher=["prlimit", "--stack=1000000:"]):
        assert 200 < recording.calls["overflow"] < 250
        assert last_calls()[0].startswith("main;doom;overflow")


@each_route
@pytest.mark.parametrize("number, send", [(signal.SIGTERM, os.kill), (signal.SIGINT, os.killpg)])
def test_sigterm_and_ctrl_c_leave_a_whole_file(route, number, send):
    build(route, DOOMED)
    for mode in MODES:
        with started(*mode, "hooked/program", "hang") as job:
            send(job.pid, number)
            assert job.wait(60) == -number
        Recording().expect(DOOMED_TREE, ["unfinished"])
        assert last_calls() == ["main;doom", "waiter;stuck;pthread_mutex_lock"]


@pytest.mark.parametrize("route, mode", zip(["gcc", "gcc-portable", "clang"], MODES))
def test_recovery_after_sigkill_shows_where_each_thread_had_long_stood(route, mode):
    build(route, DOOMED)
    with started(*mode, "hooked/program", "hang"):
        time.sleep(1.5)
    assert not Path("run.ppw").exists()
    run("ppwrun", "--recover")
    recording = Recording()
    recording.expect(DOOMED_TREE, ["unfinished", "recovered"])
    assert last_calls() == ["main;doom", "waiter;stuck;pthread_mutex_lock"]
    assert recording.total_ns("stuck") > 500 * MS


@each_route
def test_sigkill_at_any_moment_loses_no_call(route):
    build(route, r"""
        #include <sys/mman.h>
        FN void leaf(void) { WORK(); }
        FN void down(int n) { if (n) down(n - 1); leaf(); }
        FN void *brief(void *unused) { down(300); return NULL; }
        FN void *churn(void *unused) {
            for (pthread_t thread;; pthread_join(thread, NULL))
                pthread_create(&thread, NULL, brief, NULL);
        }
        FN void counted(volatile long *count) { ++*count; }
        int main(void) {
            pthread_t thread;
            int file = open("count", O_RDWR | O_CREAT | O_TRUNC, 0600);
            ftruncate(file, sizeof(long));
            long *count = mmap(NULL, sizeof(long), PROT_WRITE, MAP_SHARED, file, 0);
            counted(count);
            write(1, "\n", 1);
            pthread_create(&thread, NULL, churn, NULL);
            for (;;) counted(count);
        }""")
    chance = random.Random(route)
    for turn in range(9):
        ring = ["--trace-ring=0.005"] * (turn % 3 == 0)
        with started(*EVERY_EVENT, *ring, "--trace-buffer=8K", "--sample-rate=20000",
                     "hooked/program"):
            time.sleep(chance.uniform(0, 0.03))
        run("ppwrun", "--recover")
        recording = Recording()
        assert recording.notices - {"trace_ring"} == {"unfinished", "recovered"}
        count = int.from_bytes(Path("count").read_bytes(), "little")
        assert recording.tree["main;counted"] in (count, count + 1)


# Its trace does not compress well, and it asks for more room as it goes.
LONG = r"""
    FN void left(void) { WORK(); }
    FN void right(void) { WORK(); }
    FN void early(void) { WORK(); }
    FN void late(void) { WORK(); }
    FN void *worker(void *unused) { late(); return NULL; }
    int main(int count, char **words) {
        long turns = atol(words[1]), lefts = 0;
        pthread_t thread;
        early();
        TIMES(turns) if (random() & 64) left(), lefts++; else right();
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
        late();
        TELL("lefts", lefts);
        puts("finished");
    }"""


def long_tree(turns):
    return {"main": 1, "main;early": 1, "main;left": told("lefts"), "main;late": 1,
            "main;right": turns - told("lefts"), "worker": 1, "worker;late": 1}


def traced(*window):
    return Recording("run.ppw", *(window or ["--from=0"])).calls


@each_route
def test_a_budget_ends_the_trace_but_not_the_profile(route):
    build(route, LONG)
    for recording in recordings(1000000, modes=[EVERY_EVENT], options=["--trace-budget=100K"]):
        recording.expect(long_tree(1000000), ["trace_budget"])
        assert Path("run.ppw").stat().st_size < 400_000
        assert traced()["early"] == 1 and 0 < traced()["left"] < told("lefts") / 2


@each_route
def test_a_ring_keeps_the_end_of_the_trace_and_all_of_the_profile(route):
    build(route, LONG)
    for recording in recordings(1000000, modes=[EVERY_EVENT],
                                options=["--trace-ring=0.002", "--trace-buffer=16K"]):
        recording.expect(long_tree(1000000), ["trace_ring"])
        assert (traced()["early"], traced()["late"]) == (0, 2)
        assert traced()["left"] < told("lefts") / 2
        dropped = view("profile", "run.ppw", "--to=0.001")
        assert sum(row["self_ns"] for row in dropped["rows"]) == 0
        assert "partly_traced" in {notice["id"] for notice in dropped["notices"]}


def on_small_disk(size, script):
    """Runs a script with a file system of that size at disk/."""
    Path("disk").mkdir(exist_ok=True)
    mount = f"mount -t tmpfs -o size={size} none disk"
    if run("sh", "-c", f"unshare -rm {mount}", status=None).returncode:
        pytest.skip("cannot mount a tmpfs in a private namespace")
    return run("unshare", "-rm", "sh", "-ec", f"{mount}; {script}")


@each_route
def test_a_disk_that_the_trace_would_fill(route):
    build(route, LONG)
    done = on_small_disk("3m", "ppwrun --trace --disable-throttling --output=disk/run.ppw "
                               "hooked/program 3000000; cp disk/run.ppw .")
    assert done.stdout == "finished\n" and "disk space" in done.stderr
    Recording().expect(long_tree(3000000), ["disk_full"])
    assert traced()["early"] == 1


FILLER = r"""
    FN void before(void) { WORK(); }
    FN void down(int n) { if (n) down(n - 1); WORK(); }
    FN void *worker(void *unused) { down(5); return NULL; }
    int main(int count, char **words) {
        static char block[4096];
        pthread_t thread;
        before();
        for (int file = creat("disk/filler", 0600); write(file, block, sizeof block) > 0;) WORK();
        MUST(errno == ENOSPC);
        TIMES(200000) before();
        down(3000);
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
        if (!fork()) { down(5); _exit(0); }
        wait(NULL);
        BURN_MS(10);
        puts("finished");
    }"""


@each_route
def test_a_disk_that_the_program_fills_to_the_last_block(route):
    build(route, FILLER)
    for mode in [], EVERY_EVENT:
        done = on_small_disk("4m", f"ppwrun {' '.join(mode)} --spool-dir=disk --output=run.ppw "
                                   "hooked/program")
        assert done.stdout == "finished\n"
        recording = Recording()
        recording.expect_calls({"main": 1, "before": 200001})
        assert recording.notices == {"lost_calls", "lost_processes", *["disk_full"] * bool(mode)}
        assert not info("run.ppw")["complete"]


def test_a_recording_that_cannot_be_packed_for_want_of_space_is_kept():
    build("gcc", FILLER)
    done = on_small_disk("4m", "ppwrun --output=disk/run.ppw hooked/program || echo failed; "
                               "rm disk/filler; ppwrun --recover disk; cp disk/run.ppw .")
    assert done.stdout == "finished\nfailed\n" and "--recover" in done.stderr
    assert Recording().tree["main"] == 1


@pytest.mark.parametrize("route, limit", [("gcc", 3 << 20), ("clang", 3 << 20), ("gcc", 300_000)])
def test_a_file_size_limit_raises_no_signal(route, limit):
    build(route, LONG)
    done = run("prlimit", f"--fsize={limit}", "ppwrun", *EVERY_EVENT, "--output=run.ppw",
               "hooked/program", 2000000)
    assert done.stdout == "finished\n"
    Recording().expect(long_tree(2000000), ["disk_full"])


def test_a_stray_write_into_the_date_costs_no_count():
    build("gcc", r"""
        FN void leaf(void) { WORK(); }
        int main(void) { leaf(); leaf(); }""")
    run("ppwrun", "--pack-later", "--output=run.ppw", "hooked/program")
    spool, = Path().glob(".ppw-spool-*/**/*.spool")
    with open(spool, "r+b") as file:
        head = memoryview(file.read(256)).cast("q")
        file.seek(8 * min(range(len(head)), key=lambda word: abs(head[word] - time.time_ns())))
        file.write(bytes(7) + b"\x80")
    run("ppwrun", "--recover")
    shown = view("profile", "run.ppw")
    assert {row["name"]: row["calls"] for row in shown["rows"]}["leaf"] == 2
    assert "damaged_spool" in {notice["id"] for notice in shown["notices"]}


def test_a_child_that_may_write_no_file_is_said_to_be_missing():
    build("gcc", r"""
        FN void leaf(void) { WORK(); }
        int main(void) {
            int status;
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 });
            if (!fork()) { leaf(); _exit(0); }
            wait(&status);
            return status;
        }""")
    for recording in recordings():
        recording.expect({"main": 1}, ["lost_processes"])


@each_route
def test_the_system_clock_gives_the_same_record(route):
    build(route, r"""
        FN double scale(double x) { WORK(); return x * 1.0001; }
        FN void rest(void) { usleep(50000); WORK(); }
        int main(void) {
            double x = 1;
            TIMES(20000) x = scale(x);
            long start = NOW_US(CLOCK_MONOTONIC);
            rest();
            TELL("rest", NOW_US(CLOCK_MONOTONIC) - start);
            printf("%a\n", x);
        }""")
    for recording in recordings(env={"PPW_SYSTEM_CLOCK": "1"}):
        recording.expect({"main": 1, "main;scale": 20000, "main;rest": 1})
        assert info("run.ppw")["clock"] == "CLOCK_MONOTONIC"
        assert 50 * MS <= recording.total_ns("rest") <= (told("rest") + 1) * 1000


def test_flushes_run_on_the_programs_own_thread_and_are_shown():
    build("gcc", r"""
        #include <sys/stat.h>
        FN void leaf(void) { WORK(); }
        int main(void) {
            struct stat threads;
            TIMES(200000) leaf();
            stat("/proc/self/task", &threads);
            printf("%ld\n", (long)threads.st_nlink);
        }""")
    for recording in recordings(modes=[EVERY_EVENT], options=["--trace-buffer=16K"]):
        flushes = [row for row in recording.rows if row["name"] == "(writing the trace)"]
        assert {row["class"] for row in flushes} == {"recorder"}
        assert sum(row["self_ns"] for row in flushes) >= 400000 // 8192 * 1000  # 1 us each
