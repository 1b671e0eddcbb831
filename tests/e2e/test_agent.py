"""ppw-agent through its protocol: the machine, programs, and the control of them."""
import os
import platform
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.agent_client import DONE, PACKING, PAUSED, RUNNING, Refusal, has_server, home
from support.agent_fixtures import await_readings, order, start_obedient, tell
from support.launching import eventually, state_of
from support.probing import worker
from support.product import info, rows, run

pytest_plugins = ["support.agent_fixtures"]

MS = 1_000_000
EXITED, SIGNALED, VANISHED, STOPPED = 1, 2, 3, 4


def test_the_machine_is_described(client):
    machine = client.ask("DESCRIBE")
    assert (machine.host, machine.architecture) == (platform.node(), platform.machine())
    assert machine.cpus == os.cpu_count() and machine.cpu and machine.agent_memory_bytes > 0
    probes = {probe.name for probe in machine.probes}
    assert probes >= {"counters", "load", "memory", "network", "disk", "functions"}
    counters = {counter.name: counter for counter in client.ask("LIST_COUNTERS").items}
    assert not counters["page-faults"].is_virtual and not counters["page-faults"].problem
    assert counters["memory"].is_virtual and counters["energy"].is_virtual
    assert os.getpid() in [process.pid for process in client.ask("LIST_PROCESSES").items]

    described = dict(line.split(None, 1) for line in run("ppw-agent", "--describe").stdout
                     .replace("Virtual counters", "Virtual").splitlines())
    assert described["CPU"] == machine.cpu and "page-faults" in described["Counters"]
    assert "memory" in described["Virtual"] and "load" in described["Probes"]
    assert probes <= set(run("ppw-agent", "--list-probes").stdout.splitlines())


def test_the_command_line():
    assert "protocol 1" in run("ppw-agent", "--version").stdout
    assert "--list-probes" in run("ppw-agent", "--help").stdout
    assert "--port" in run("ppw-agent", "--port=1", status=2).stderr
    assert "takes no command" in run("ppw-agent", "ls", status=2).stderr
    assert not home().exists()


def test_arguments_output_and_status_pass_unchanged(client):
    words = [b"", b"a b", b"$HOME;`id`", b"'\"\\", b"line\nbreak", b"*", bytes(range(1, 256))]
    started = client.start("sh", "-c", 'printf "%s\\0" "$@"; echo oops >&2; exit 42', "sh", *words)
    end = client.finish(started.id)
    assert started.journal.output().split(b"\0") == [*words, b""]
    assert started.journal.output(2) == b"oops\n"
    assert (end.state, end.ending, end.code) == (DONE, EXITED, 42)
    assert info(client.fetch(started.id))["exit_status"] == 42
    assert Path("run.ppw").stat().st_size == end.file_bytes

    end = client.finish(client.start("sh", "-c", "kill -USR1 $$").id)
    assert (end.ending, end.code) == (SIGNALED, signal.SIGUSR1)


def test_a_program_starts_as_its_own_client_would_start_it(connect):
    def circumstances():
        os.umask(0o027)
        resource.setrlimit(resource.RLIMIT_NOFILE, (123, 456))

    connect(env={**os.environ, "FIRST": "1"},
            preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_IGN))
    os.makedirs("second/inner")
    client = connect(env={**os.environ, "SECOND": "2"}, cwd="second", preexec_fn=circumstances)
    cpu = max(os.sched_getaffinity(0))
    script = ('pwd -P; echo "$FIRST,$SECOND,$THIRD"; umask; ulimit -n; cat; ls /proc/self/fd; '
              'exec grep -e Cpus_allowed_list -e SigIgn -e SigBlk /proc/self/status')
    for cpus in str(cpu), hex(1 << cpu):
        started = client.start("sh", "-c", script, folder="inner", cpus=cpus,
                               environment=["THIRD=a=b"])
        client.finish(started.id)
        *words, blocked, _, ignored, _, bound = started.journal.output().decode().split()
        assert words[:-1] == [os.path.realpath("second/inner"), ",2,a=b", "0027", "123",
                              "0", "1", "2", "3"]
        assert (int(blocked, 16), int(ignored, 16) % 2**31, int(bound)) == (0, 0, cpu)


def test_counting_starts_at_exec_and_readings_add_up_to_the_file(client):
    started = client.start(*worker("fault=3000 nap=100 fault=2000 tell"), interval_ns=2 * MS,
                           probes=["counters events=page-faults"])
    client.finish(started.id)
    total = started.journal.total("page-faults")
    assert 5000 < total <= int(started.journal.output().split()[2]) + 10
    assert rows("counters", client.fetch(started.id))["page-faults"]["value"] == total


@pytest.mark.parametrize("plan, code, words", [
    (dict(command=["no-such-program"]), 7, "no-such-program: command not found"),
    (dict(command=["/"]), 8, "cannot run /: Permission denied"),
    (dict(folder="absent"), 0, "cannot run in absent: No such file"),
    (dict(command=[]), 4, "no command"),
    (dict(command=[], target=1, pid=2**22 + 1), 7, "there is no process 4194305"),
    (dict(command=[], target=2, probes=["functions"]), 4, "command"),
    (dict(cpus="8000"), 4, "there is no CPU 8000"),
    (dict(cpus="1-0"), 4, "names no CPUs"),
    (dict(interval_ns=1), 4, "the period must be"),
    (dict(buffer_bytes=1), 4, "the buffer must be"),
    (dict(environment=["A"]), 4, "is not NAME=VALUE"),
    (dict(probes=["weather"]), 4, "weather"),
    (dict(triggers=["begin:main"]), 4, "must begin with start:"),
    (dict(triggers=["start-readings:memory>2X"]), 4, "comes a number"),
    (dict(triggers=["start-readings:heat>2"], probes=["memory"]), 4, "they have memory, "),
    (dict(recorder_options=["--no-such-option"]), 0, "--no-such-option"),
])
def test_a_bad_plan_runs_nothing_and_names_the_cause(client, plan, code, words):
    with pytest.raises(Refusal, match=words) as refusal:
        client.start("touch", "ran", **plan)
    assert refusal.value.code == code
    assert client.ask("LIST").items == [] and not Path("ran").exists()
    assert sorted(os.listdir(home())) == ["lock", "socket"]


def start_family(client):
    """A shell, and a child of it in a process group of its own."""
    started = start_obedient(client)
    order(client, started, "timeout 100 sh -c 'echo $PPID $$ >child; exec sleep 100' & "
                           "until test -s child; do sleep 0.01; done")
    return started, [started.pid, *map(int, Path("child").read_text().split())]


def are_stopped(pids):
    return {state_of(pid) == "T" for pid in pids}


def test_pause_resume_and_stop_reach_the_whole_family(client):
    started, family = start_family(client)
    client.ask("PAUSE", recording=started.id)
    eventually(lambda: are_stopped(family) == {True})
    client.ask("RESUME", recording=started.id)
    assert are_stopped(family) == {False}
    client.ask("PAUSE", recording=started.id)
    end = client.stop(started.id)
    assert (end.ending, end.code) == (SIGNALED, signal.SIGTERM)
    assert [entry.state for entry in started.journal.of("STATE")] == [
        RUNNING, PAUSED, RUNNING, PAUSED, RUNNING, PACKING, DONE]
    eventually(lambda: {state_of(pid) for pid in family} == {"Z"})
    with pytest.raises(Refusal, match="has ended"):
        client.ask("PAUSE", recording=started.id)


def test_a_pause_ends_with_its_client_unless_it_is_to_last(connect):
    watcher, pauser = connect(), connect()
    started = start_obedient(watcher)
    pauser.ask("PAUSE", recording=started.id)
    eventually(lambda: state_of(started.pid) == "T")
    pauser.relay.kill()
    order(watcher, started, ":")
    assert "has left" in started.journal.state().text

    pauser = connect()
    pauser.ask("PAUSE", recording=started.id, outlasts_client=1)
    pauser.close()
    assert watcher.ask("LIST").items[0].state.state == PAUSED


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_agents_death_resumes_an_attached_program_and_loses_no_file(connect, bystander, number):
    client = connect()
    started = client.start(target=1, pid=bystander.pid, probes=["memory"], interval_ns=5 * MS)
    await_readings(client, started.journal, 4)
    client.ask("PAUSE", recording=started.id)
    eventually(lambda: state_of(bystander.pid) == "T")
    os.kill(client.ask("DESCRIBE").agent_pid, number)
    bystander.stdin.close()
    assert bystander.wait(60) == 7
    assert client.relay.wait(60) == (number == signal.SIGKILL)
    assert ("was killed" in client.relay.stderr.read()) == (number == signal.SIGKILL)

    client = connect()
    client.follow(started.id, started.journal)
    assert client.finish(started.id).state == DONE
    assert ("agent_killed" in started.journal.notices()) == (number == signal.SIGKILL)
    assert rows("counters", client.fetch(started.id))["memory"]["value"] == max(
        value.value for _, value in started.journal.values("memory"))


def test_a_killed_agent_leaves_no_family_stopped(client):
    started, family = start_family(client)
    client.ask("PAUSE", recording=started.id)
    eventually(lambda: are_stopped(family) == {True})
    os.kill(client.ask("DESCRIBE").agent_pid, signal.SIGKILL)
    eventually(lambda: are_stopped(family) == {False})
    assert "Z" not in map(state_of, family)
    tell("kill $!; exit")


def test_a_program_may_print_after_its_agent_is_killed(client):
    start_obedient(client)
    server = client.ask("DESCRIBE").agent_pid
    os.kill(server, signal.SIGKILL)
    eventually(lambda: state_of(server) == "Z")
    tell("seq 100000 && seq 100000 >&2 && touch printed; exit")
    eventually(Path("printed").exists)


def test_what_a_program_leaves_running_may_print(client):
    os.mkfifo("gate")
    client.finish(client.start("sh", "-c", "(read line <gate; seq 100000 && touch printed) &").id)
    Path("gate").write_text("\n")
    eventually(Path("printed").exists)


def test_an_attached_program_is_given_back_as_it_was(client, bystander):
    allowed = os.sched_getaffinity(bystander.pid)
    started = client.start(target=1, pid=bystander.pid, cpus=str(min(allowed)))
    assert started.begin.command == bystander.args
    assert os.sched_getaffinity(bystander.pid) == {min(allowed)}
    client.ask("PAUSE", recording=started.id)
    assert client.stop(started.id).ending == STOPPED
    assert os.sched_getaffinity(bystander.pid) == allowed

    started = client.start(target=1, pid=bystander.pid)
    bystander.stdin.close()
    end = client.finish(started.id)
    assert (end.state, end.ending) == (DONE, VANISHED)
    with pytest.raises(Refusal, match="has ended"):
        client.start(target=1, pid=bystander.pid)
    assert bystander.wait() == 7


def test_system_wide_for_a_given_time(client):
    started = client.start(target=2, probes=["CPU load"], interval_ns=20 * MS, duration_ns=50 * MS)
    end = client.finish(started.id)
    assert (end.state, end.ending, end.text) == (DONE, STOPPED, "its time was up")
    assert end.time_ns - started.begin.monotonic_ns >= 50 * MS
    cpus = {stream.number for stream in started.journal.of("STREAM") if stream.kind == 2}
    assert len(cpus) == os.cpu_count()


def test_probes_are_retuned_while_it_runs(client):
    started = start_obedient(client, probes=["counters events=page-faults"],
                             interval_ns=3600_000 * MS)
    journal = started.journal
    client.ask("RETUNE", recording=started.id, interval_ns=2 * MS, probes=["memory"])
    client.until(lambda: len(journal.values("memory")) > 2 and journal.values("page-faults"))
    assert [(rate.interval_ns, rate.slowdown) for rate in journal.of("RATE")] == [(2 * MS, 1)]
    with pytest.raises(Refusal, match="weather"):
        client.ask("RETUNE", recording=started.id, probes=["weather"])
    client.ask("RETUNE", recording=started.id, probes=["memory period=off"])
    await_readings(client, journal, 20)
    count = len(journal.values("memory"))
    await_readings(client, journal, 5)
    assert len(journal.values("memory")) == count


def test_the_server_leaves_by_itself_and_the_next_has_its_recordings(connect):
    client = connect()
    started = start_obedient(client)
    client.close()
    tell("echo unheard; exit 3")
    eventually(lambda: not has_server())

    client = connect()
    [listed] = client.ask("LIST").items
    assert (listed.id, listed.state.state, listed.state.code) == (started.id, DONE, 3)
    client.follow(started.id, started.journal)
    client.finish(started.id)
    assert started.journal.output() == b"done\nunheard\n"
    run("ppwprof", "check", client.fetch(started.id))
    client.ask("FORGET", recording=started.id)
    client.close()
    eventually(lambda: not has_server())
    assert os.listdir(home()) == ["lock"] and client.relay.returncode == 0
    assert connect().start("true").id != started.id


def test_a_server_in_the_foreground_has_only_an_owners_unix_socket(connect):
    with subprocess.Popen(["ppw-agent", "--serve"], stdout=subprocess.PIPE, text=True,
                          stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            path = Path(server.stdout.readline().strip())
            assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600,
                                                                                         0o700)
            connect(None).close()
            client = connect(None)
            assert client.ask("DESCRIBE").agent_pid == server.pid
            assert client.ask("LIST").items == []
            assert "already runs" in run("ppw-agent", "--serve", status=1).stderr
            links = [os.readlink(link) for link in Path(f"/proc/{server.pid}/fd").iterdir()]
            sockets = {link[len("socket:["):-1] for link in links if link.startswith("socket:")}
            assert sockets and sockets <= set(Path("/proc/net/unix").read_text().split())
        finally:
            server.terminate()
    assert server.returncode == 0 and not path.exists()
