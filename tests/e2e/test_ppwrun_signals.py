"""The program cannot tell ppwrun from its shell: streams, signals, terminal and exit status."""
import os
import pty
import re
import resource
import select
import signal
import time
from pathlib import Path
from signal import SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGUSR1, SIGUSR2

import pytest

from support.launching import actor, eventually, left_here, started, state_of
from support.product import info, rows, run

PPWRUN = ["ppwrun", "--quiet", "--output=r.ppw"]


def test_streams_and_other_descriptors_pass_through():
    done = run("sh", "-c", '"$@" 7>seven', "sh", *PPWRUN, "sh", "-c",
               "cat; echo e >&2; echo 7 >&7; exit 42", input="in\n", status=42)
    assert (done.stdout, done.stderr, Path("seven").read_text()) == ("in\n", "e\n", "7\n")


def test_no_descriptor_of_ppwruns_reaches_the_program_and_closed_ones_stay_closed():
    def low_descriptors(*launcher):
        run("sh", "-c", '"$@" <&- 2>&- >list', "sh", *launcher, "bash", "-c",
            "for i in {0..20}; do [ -L /proc/$$/fd/$i ] && echo $i; done; :")
        return Path("list").read_text()

    assert low_descriptors(*PPWRUN) == low_descriptors()
    assert info("r.ppw")["exit_status"] == 0


def test_a_reader_sees_the_program_close_its_output():
    with started(*PPWRUN, actor(), "close", "1", "wait") as job:
        assert job.stdout.read() == ""
        assert job.poll() is None


def test_dispositions_and_mask_are_inherited():
    def unusual():
        for number in (signal.SIGCHLD, SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [SIGUSR2])

    show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    assert run(*PPWRUN, *show, preexec_fn=unusual).stdout == run(*show, preexec_fn=unusual).stdout


@pytest.mark.parametrize("program, status, cause", [
    ("no-such-program", 127, "command not found"), ("./absent", 127, "No such file"),
    ("text", 127, "./text"), ("./text", 126, "Permission denied"), ("/", 126, "denied")])
def test_a_program_that_cannot_run(program, status, cause):
    Path("text").write_text("words")
    assert cause in run(*PPWRUN, program, status=status).stderr
    assert left_here() == ["text"]


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGPIPE, SIGKILL])
def test_death_by_signal_passes_through_with_a_file_and_no_second_core(number):
    def allow_cores():
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (most, most))

    with started(*PPWRUN, actor(), "raise", int(number), preexec_fn=allow_cores) as job:
        status = os.waitpid(job.pid, 0)[1]
    assert os.WIFSIGNALED(status) and os.WTERMSIG(status) == number and not os.WCOREDUMP(status)
    assert info("r.ppw")["exit_status"] == 128 + number
    assert rows("profile", "r.ppw")["step"]["calls"] == 1


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [SIGTERM, SIGHUP, SIGINT])
def test_a_fatal_signal_ends_the_program_and_leaves_a_whole_file(number, send):
    with started(*PPWRUN, actor(), "hang") as job:
        job.stdout.readline()
        send(job.pid, number)
        assert job.wait() == -number
    assert left_here() == ["r.ppw"]
    run("ppwprof", "check", "r.ppw")
    assert rows("profile", "r.ppw")["hang"]["calls"] == 1


@pytest.mark.parametrize("send, prelude", [(os.kill, []), (os.killpg, []), (os.killpg, ["group"])])
def test_a_handled_signal_arrives_exactly_once(send, prelude):
    counted = signal.SIGRTMIN + 1  # two of these never merge into one
    marker = counted + 1
    catches = [word for n in (SIGUSR1, counted, marker) for word in ("catch", int(n))]
    with started(*PPWRUN, actor(), *prelude, *catches, "wait") as job:
        job.stdout.readline()
        for number in (SIGUSR1, counted, counted, SIGUSR1):
            send(job.pid, number)
            assert job.stdout.readline() == f"signal {int(number)}\n"
            os.kill(job.pid, marker)
            assert job.stdout.readline() == f"signal {marker}\n"
        assert job.communicate("\n")[0] == "" and job.returncode == 0


def test_a_signal_to_the_parent_reaches_ppwruns_parent():
    script = 'trap "echo got it" USR1; "$@"; echo $?'
    done = run("sh", "-c", script, "sh", *PPWRUN, actor(), "parent", int(SIGUSR1), "nap", "200")
    assert done.stdout == "got it\n0\n"


def test_killing_ppwrun_kills_the_program():
    with started(*PPWRUN, actor(), "hang") as job:
        program = int(job.stdout.readline())
        job.kill()
        eventually(lambda: state_of(program) == "Z")


def test_stopping_the_program_alone_does_not_strand_ppwrun():
    with started(*PPWRUN, actor(), "wait") as job:
        program = int(job.stdout.readline())
        os.kill(program, SIGSTOP)
        eventually(lambda: state_of(program) == "T")
        time.sleep(0.1)
        os.kill(program, SIGCONT)
        job.communicate("\n", timeout=30)
        assert job.returncode == 0


def test_ctrl_c_and_ctrl_z_in_a_real_shell():
    program = actor()
    shell, terminal = pty.fork()
    if shell == 0:
        os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {**os.environ, "HISTFILE": ""})
    screen = ""

    def type_and_await(keys, pattern):
        nonlocal screen
        start = len(screen)
        os.write(terminal, keys.encode())
        while not (found := re.search(pattern, screen[start:])):
            assert select.select([terminal], [], [], 30)[0], screen
            screen += os.read(terminal, 4096).decode()
        return found[0]

    try:
        pid = int(type_and_await(f"{' '.join(PPWRUN)} {program} catch 2 wait\n", r"\d+\r\n"))
        type_and_await("\x03", "signal 2")
        type_and_await("\x1a", "Stopped")
        assert state_of(pid) == "T"
        os.write(terminal, b"fg; echo status=$?\n")
        eventually(lambda: state_of(pid) == "S")
        type_and_await("\n", "status=0")
    finally:
        os.close(terminal)
        os.waitpid(shell, 0)
    assert screen.count("signal 2") == 1
    assert info("r.ppw")["exit_status"] == 0
