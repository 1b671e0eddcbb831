"""The Nth write fails, or a signal comes at it: files stay whole, and no recording is lost."""
import json
import signal
from pathlib import Path

import pytest

from support.exchanging import exchanges
from support.faults import WRITES, Stage, files
from support.journals import THREAD, Writing
from support.product import PREFIX, notices, rows, run, view
from support.solver_runs import solver

ERRORS = ["ENOSPC", "EIO", "ENOSPC+"]
KINDS = [*ERRORS, "SIGKILL", "SIGINT", "SIGTERM"]
TRACE = json.dumps([{"ph": "X", "name": f"f{n % 7}", "ts": 2 * n, "dur": 1, "pid": 1, "tid": 1}
                    for n in range(100)])
# It writes with a call that is not made to fail, and errno must stay its own.
PROGRAM = r"""
#include <errno.h>
#include <pthread.h>
#include <sys/uio.h>
volatile int sink;
__attribute__((noinline)) void leaf(void) { sink++; }
__attribute__((noinline)) void *work(void *unused)
{
    errno = EDOM;
    for (int i = 0; i < 3000; i++)
        leaf();
    return errno == EDOM ? 0 : &errno;
}
int main(void)
{
    pthread_t thread;
    void *spoilt = work(0), *also;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, &also);
    writev(1, &(struct iovec){ spoilt || also ? "wrong\n" : "right\n", 6 }, 1);
    return 7;
}
"""


def lay_out():
    Path("before").mkdir()
    exchanges("before/a.ppw")
    solver("before/old.ppw")
    Path("before/trace.json").write_text(TRACE)
    Path("before/old.csv").write_text("an earlier table\n")
    run("ppwprof", "workspace", "w.pbw", "add", "v1", "old.ppw", cwd="before")
    run("ppwprof", "export", "old.ppw", "--as=otf2", "--output=archive", cwd="before")


def meaning(path):
    if path.suffix == ".ppw":
        run("ppwprof", "check", path)
    return view("tree", path)["rows"] if path.suffix in (".ppw", "") else path.read_bytes()


def part(tree, name, inside=True):
    return {path: text for path, text in tree.items() if (path.split("/")[0] == name) == inside}


@pytest.mark.parametrize("words, output", [
    ("import trace.json --output=old.ppw", "old.ppw"),
    ("import archive --output=a.ppw", "a.ppw"),
    ("slice a.ppw --from=0.00000002 --output=old.ppw", "old.ppw"),
    ("export a.ppw --as=chrome --output=trace.json", "trace.json"),
    ("export a.ppw --as=otf2 --output=archive", "archive"),
    ("profile trace.json --output=old.csv", "old.csv"),
    ("dump archive --output=old.csv", "old.csv"),
    ("workspace w.pbw add v2 a.ppw", "w.pbw"),
])
def test_an_output_is_the_old_one_or_the_whole_new_one(words, output):
    lay_out()
    stage = Stage("ppwprof", *words.split())
    assert stage.sound.returncode == 0, stage.sound.stderr
    new = meaning(Path("now", output))
    for kind, done in stage.faults(KINDS, 1 + ("otf2" in words)):
        after = files("now")
        assert done.returncode in (0, 1) or done.returncode == -getattr(signal, kind)
        assert part(stage.before, output, False).items() <= after.items()
        if "the old archive is kept" in done.stderr or (output, kind) == ("archive", "SIGKILL"):
            # An archive has three parts, which no call can replace at once.
            if set(stage.before.values()) <= set(after.values()):
                continue
        if done.returncode == 0 or part(after, output) != part(stage.before, output):
            assert meaning(Path("now", output)) == new
        if kind != "SIGKILL":
            assert part(after, output, False) == part(stage.before, output, False)
            assert not any(".ppw-" in path for path in after)


@pytest.mark.parametrize("words", ["export a.ppw --as=otf2 --output=archive", "profile archive"])
def test_a_signal_while_a_helper_works_ends_it_and_leaves_nothing(words):
    lay_out()
    stage = Stage("ppwprof", *words.split(), calls=("poll", "ppoll"))
    call = "poll" if ("poll", 1) in stage.moments else "ppoll"
    assert stage.play(f"--inject={call}:signal=SIGTERM:when=1").returncode == -signal.SIGTERM
    assert files("now") == stage.before


def test_the_writer_of_otf2_notices_each_failed_write():
    lay_out()
    helper = PREFIX / "lib/ppw/ppw-otf2"
    stage = Stage("sh", "-c", f'exec "{helper}" export a.ppw out new <a.ppw', calls=("write",))
    assert stage.sound.returncode == 0, stage.sound.stderr
    new = meaning(Path("now/out"))
    for _, done in stage.faults(ERRORS, 8):
        assert done.returncode == 1 or meaning(Path("now/out")) == new


def test_a_recording_is_whole_or_says_what_it_lost_or_can_be_recovered():
    Path("program.c").write_text(PROGRAM)
    run("ppwcc", "-O1", "-pthread", "program.c", "-o", "program")
    old = solver("before/run.ppw").read_bytes()
    stage = Stage("ppwrun", "--trace", "--disable-throttling", "--trace-buffer=4096",
                  "--output=run.ppw", "../program", calls=(*WRITES, "unlink", "unlinkat"))
    assert (stage.sound.returncode, stage.sound.stdout) == (7, "right\n")
    for kind, done in stage.faults([*ERRORS, "SIGKILL"], 3):
        is_old = Path("now/run.ppw").read_bytes() == old
        if not done.stdout:
            assert done.returncode != 7 and (is_old or kind == "SIGKILL")
            continue
        assert done.stdout == "right\n"
        if is_old and "wrote no file" in done.stderr:
            continue
        if is_old:
            recovery = run("ppwrun", "--recover", cwd="now", status=None)
            if "wrote no file" in recovery.stderr and kind != "SIGKILL":
                continue
        run("ppwprof", "check", "now/run.ppw")
        said = notices("info", "now/run.ppw").keys()
        if not said & {"lost_calls", "lost_processes"}:
            assert rows("profile", "now/run.ppw")["leaf"]["calls"] == 6000
            if "disk_full" not in said:
                assert rows("profile", "now/run.ppw", "--from=0")["leaf"]["calls"] == 6000


def test_a_monitored_run_can_be_packed_again():
    journal = Writing()
    journal.add("COUNTER", id=0, name="faults", backend="perf_event")
    journal.stream(0, THREAD, 100, 100, "solver")
    for step in range(50):
        journal.reading(0, step, step + 1, {0: step})
    journal.end(50)
    old = solver("before/run.ppw").read_bytes()
    journal.save(Path("before/recording"))
    pack = "ppwrun", "--pack=recording", "--output=run.ppw"
    stage = Stage(*pack)
    new = view("series", "now/run.ppw")["rows"]
    assert len(new) == 50
    for _, done in stage.faults(KINDS, 3):
        if Path("now/run.ppw").read_bytes() == old:
            assert done.returncode != 0
            run(*pack, cwd="now")
        assert view("series", "now/run.ppw")["rows"] == new
