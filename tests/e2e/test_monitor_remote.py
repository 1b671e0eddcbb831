"""ppwprof monitor through the real ssh to a real sshd, and through the real adb to a stand-in."""
import os
import shutil
from pathlib import Path

import pytest

from support.launching import eventually
from support.monitoring import tidy  # noqa: F401
from support.monitoring import (QUICK, WAITS, Monitor, Terminal, arguments_arrive, monitor,
                                recordings, release)
from support.product import info, run, view
from support.remote import PASSWORD, AdbServer, Sshd, make_key, without_network


@pytest.fixture
def sshd():
    with Sshd() as server:
        yield server


@pytest.fixture
def adb(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    with AdbServer() as server:
        yield server


def failure(*options, prefix=(), status=1, password=None):
    given = ["--password-fd=0"] if password else []
    return run(*prefix, "ppwprof", "monitor", "--list", *options, *given, status=status,
               input=password or "").stderr


@pytest.mark.parametrize("transport", ["sshd", "adb"])
def test_arguments_and_the_agents_path_arrive_unchanged(transport, request):
    server = request.getfixturevalue(transport)
    agent = Path("it's $(touch made) here").resolve()
    agent.symlink_to(shutil.which("ppw-agent"))
    assert arguments_arrive(*server.options, f"--agent={agent}", "--output=far.ppw")
    assert not os.path.exists("made")
    run("ppwprof", "check", "far.ppw")
    assert "no/such/agent cannot be run" in failure(*server.options, "--agent=no/such/agent")


@pytest.mark.parametrize("transport", ["sshd", "adb"])
def test_a_dropped_connection_comes_back_and_loses_nothing(transport, request):
    server = request.getfixturevalue(transport)
    watching = Monitor(*server.options, *QUICK, "--format=csv", "-o", "far.ppw", *WAITS)
    watching.until("ready").await_rows()
    server.cut()
    watching.until("connected again").await_rows()
    release()
    shown = watching.finish().rows()
    read = [row for row in shown if row["memory"]]
    assert all(int(later["time_ns"]) > int(row["time_ns"]) for row, later in zip(read, read[1:]))
    stored = [row for row in view("series", "far.ppw")["rows"] if row["memory"]]
    assert [int(row["time_ns"]) for row in read] == [row["time_ns"] for row in stored]
    assert watching.said().count("ready\n") == watching.said().count("released\n") == 1


def test_the_rest_is_fetched_later(sshd):
    watching = Monitor(*sshd.options, *QUICK, "--retries=0", *WAITS).until("ready\n")
    sshd.cut()
    assert "--join=1" in watching.finish(1).said()
    release()
    eventually(lambda: recordings()[1]["state"] == "done")
    assert "released" in monitor(*sshd.options, "--join=1", "-o", "later.ppw").stdout
    assert info("later.ppw")["complete"] and recordings() == {}


def test_host_keys_are_checked(sshd):
    fingerprint = run("ssh-keygen", "-lf", "host-key.pub").stdout.split()[1]
    os.remove("known_hosts")
    assert f"accept it with --host-key={fingerprint}\n" in failure(*sshd.options)
    assert "not the one that was accepted" in failure(*sshd.options, "--host-key=SHA256:other")
    assert not os.path.exists("known_hosts")
    assert recordings(*sshd.options, f"--host-key={fingerprint}") == {}

    make_key("other-host-key")
    sshd.configure(host_key="other-host-key")
    other = run("ssh-keygen", "-lf", "other-host-key.pub").stdout.split()[1]
    said = failure(*sshd.options, f"--host-key={other}")
    assert "has changed" in said
    run("sh", "-c", said.partition("with: ")[2])
    assert f"--host-key={other}" in failure(*sshd.options)


def test_keys(sshd):
    make_key("stranger")
    Path("authorized").write_text(make_key("locked", "open sesame"))
    assert "refused the key stranger" in failure(*sshd.address, "--key=stranger")
    assert "the key absent cannot be read" in failure(*sshd.address, "--key=absent")
    assert "needs its passphrase" in failure(*sshd.address, "--key=locked")
    assert "is wrong" in failure(*sshd.address, "--key=locked", password="shut")
    failure(*sshd.address, "--key=locked", password="open sesame\r\n", status=0)


def test_a_password_is_seen_by_sshd_alone(sshd):
    sshd.configure(passwords="yes")
    assert "asks for a password" in failure(*sshd.address)
    assert "Failed password" not in Path("sshd.log").read_text()
    assert "refused the password" in failure(*sshd.address, password="wrong")

    os.remove("known_hosts")
    os.mkfifo("gate")
    terminal = Terminal(*sshd.address, "--quiet", "-o", "far.ppw", *WAITS)
    terminal.until("yes/no", then="yes\n").until("Password:", then=f"{PASSWORD}\n")
    terminal.until("ready\r")
    client = terminal.process.pid
    children = [pid for listed in Path(f"/proc/{client}/task").glob("*/children")
                for pid in listed.read_text().split()]
    seen = [Path(f"/proc/{pid}/{part}").read_bytes() for pid in [client, *children]
            for part in ("cmdline", "environ")]
    release()
    terminal.finish()
    seen += [terminal.screen.encode()] + [path.read_bytes() for path in Path().iterdir()
                                          if path.is_file()]
    assert any(b"SSH_ASKPASS=" in text for text in seen)
    assert not any(PASSWORD.encode() in text for text in seen)


def test_names_are_no_options():
    for given in ("--ssh=-oProxyCommand=false", "--ssh=-F@localhost", "--adb=-a"):
        assert "cannot start with '-'" in failure(given, prefix=without_network(), status=2)
    assert "cannot hold '`'" in failure("--ssh=a`b`", prefix=without_network(), status=2)
    assert "--key needs --ssh" in failure("--key=k", status=2)


@pytest.mark.parametrize("tool", ["ssh", "adb"])
def test_a_machine_that_is_not_there(tool):
    prefix = without_network()
    options = ["--ssh-config=/dev/null"] if tool == "ssh" else []
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    said = failure(f"--{tool}=localhost", *options, prefix=prefix)
    assert "Connection refused" in said and ("port 22" if tool == "ssh" else "port 5037") in said
    assert "the host nowhere.invalid is unknown" in failure(f"--{tool}=nowhere.invalid", *options,
                                                            prefix=prefix)
    os.mkdir("bare")
    os.symlink(shutil.which("ppwprof"), "bare/ppwprof")
    assert f"{tool} cannot be run here" in failure(f"--{tool}=localhost", *options,
                                                   prefix=[*prefix, "env", "PATH=bare"])


def test_adb_names_its_troubles(adb):
    adb.devices = []
    assert "no devices" in failure(*adb.options)
    adb.devices = ["one", "two"]
    assert "more than one" in failure(*adb.options)
    assert "'three' not found" in failure(*adb.options, "--device=three")
    assert recordings(*adb.options, "--device=two") == {}
    adb.features = "cmd"
    assert "Android 7" in failure(*adb.options, "--device=two")

    adb.version, adb.requests = adb.version - 1, []
    assert "must be the same" in failure(*adb.options)
    assert adb.requests == ["host:version"]
