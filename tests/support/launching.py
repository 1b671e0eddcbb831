"""Starts ppwrun as a shell would, around a program that does what its arguments say."""
import contextlib
import functools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support.product import run

# Shell text that holds a Slurm task back until the others have given up on it.
LATE_SECOND_RANK = "while [ $SLURM_PROCID = 1 ] && ! ls | grep -q ppw; do sleep 0.02; done; "
# Acts out its arguments in order. "hang" and "wait" first print its pid.
ACTOR_C = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define IS(word) (strcmp(*argv, word) == 0)
static void report(int number) { dprintf(1, "signal %d\n", number); }
__attribute__((noinline)) void step(void) { __asm__ volatile(""); }
__attribute__((noinline)) void hang(void) { dprintf(1, "%d\n", getpid()); sleep(60); step(); }
int main(int argc, char **argv)
{
    char line[9];
    step();
    if (argc == 1)
        puts(*argv);
    while (*++argv) {
        if (IS("hang")) hang();
        if (IS("exit")) exit(atoi(*++argv));
        if (IS("raise")) raise(atoi(*++argv));
        if (IS("parent")) kill(getppid(), atoi(*++argv));
        if (IS("close")) close(atoi(*++argv));
        if (IS("nap")) usleep(atoi(*++argv) * 1000), step();
        if (IS("group")) setpgid(0, 0);
        if (IS("fork") && fork()) return usleep(50000);
        if (IS("catch")) signal(atoi(*++argv), report);
        if (IS("wait")) dprintf(1, "%d\n", getpid()), read(0, line, sizeof line);
    }
    return 0;
}
"""


@functools.cache
def actor():
    folder = Path(tempfile.mkdtemp(dir=Path.cwd().parent))
    (folder / "actor.c").write_text(ACTOR_C)
    run("ppwcc", "-O1", "-w", "actor.c", "-o", "actor", cwd=folder)
    return folder / "actor"


@contextlib.contextmanager
def started(*command, **options):
    """A job in a process group of its own, of which nothing outlives the block."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    with subprocess.Popen([str(word) for word in command], text=True, process_group=0,
                          **{**pipes, **options}) as job:
        try:
            yield job
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def state_of(pid):
    """The letter that ps shows, with a process that is gone counting as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0].decode()
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def left_here(folder="."):
    return sorted(os.listdir(folder))


def spool_folders(folder="."):
    return sorted(Path(folder).glob(".ppw-spool-*"))
