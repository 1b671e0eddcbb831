"""What becomes of the agent's data: slow and broken connections, rings, full disks, the budget,
triggers and snapshots."""
import os
import resource
import signal
import socket
from pathlib import Path

import pytest

from support.agent_client import (DONE, FAILED, GREETING, TYPES, Refusal, encode, entries_in, frame,
                                  has_server, home)
from support.agent_fixtures import await_readings, order, start_obedient, tell
from support.building import ppwcc, write
from support.launching import eventually
from support.product import notices, rows, run

pytest_plugins = ["support.agent_fixtures"]

MS = 1_000_000
RING, CONNECTION = 1, 2
FAULTS = ["counters events=page-faults"]
SEQ = b"".join(b"%d\n" % number for number in range(1, 300_001))


def test_a_client_that_does_not_read_stalls_nobody_and_misses_nothing(connect):
    quick, slow = connect(), connect(None)
    started = start_obedient(quick, interval_ns=5 * MS)
    late = slow.follow(started.id)
    slow.link.sendall(frame(TYPES["LIST"], 99) * 2000)
    tell("seq 300000; exit")
    quick.finish(started.id)
    assert started.journal.output() == b"done\n" + SEQ
    quick.ask("FORGET", recording=started.id)
    assert quick.ask("LIST").items == []

    slow.finish(started.id)
    assert late.entries == started.journal.entries
    assert list(entries_in((home() / "1/journal").read_bytes())) == late.entries[:-1]
    run("ppwprof", "check", slow.fetch(started.id))
    slow.close()
    eventually(lambda: not (home() / "1").exists())


@pytest.mark.parametrize("storage", [0, CONNECTION])
def test_a_dropped_connection_loses_nothing(connect, storage):
    client = connect()
    started = start_obedient(client, storage=storage, buffer_bytes=1 << 18, probes=FAULTS,
                             interval_ns=2 * MS)
    await_readings(client, started.journal, 3)
    if storage == CONNECTION:
        assert [entry.type for entry in entries_in((home() / "1/journal").read_bytes())] == [
            "BEGIN"]
    client.relay.kill()
    client.close()
    tell("seq 300000; exit")
    eventually(lambda: not has_server())

    client = connect()
    journal = client.follow(started.id, started.journal)
    client.finish(started.id)
    assert journal.output() == b"done\n" + SEQ and not journal.restarts
    assert ("connection_behind" in journal.notices()) == (storage == CONNECTION)
    assert rows("counters", client.fetch(started.id))["page-faults"]["value"] == journal.total(
        "page-faults")


def test_a_ring_is_bounded_and_keeps_the_totals(connect):
    client = connect()
    started = start_obedient(client, storage=RING, buffer_bytes=1 << 13, probes=FAULTS,
                             interval_ns=MS // 2)
    client.until(lambda: started.journal.offset > 1 << 15)
    late = connect()
    late.follow(started.id)
    tell("exit")
    client.finish(started.id)
    late.finish(started.id)
    assert (home() / "1/journal").stat().st_size < 1 << 14
    journals = [late.journals[started.id]]
    client.close()
    late.close()
    eventually(lambda: not has_server())

    client = connect()
    journals.append(client.follow(started.id))
    client.finish(started.id)
    total = started.journal.total("page-faults")
    for journal in journals:
        assert journal.restarts and journal.entries[0].type == "BEGIN"
        assert journal.of("READING")[0].is_folded and journal.total("page-faults") == total > 0
    assert rows("counters", client.fetch(started.id))["page-faults"]["value"] == total
    assert "readings_folded" in notices("counters", "run.ppw")


def test_a_client_learns_that_a_ring_died_with_its_server(connect):
    client = connect()
    started = client.start(target=2, probes=["memory"], storage=RING, interval_ns=2 * MS)
    await_readings(client, started.journal, 20)
    os.kill(client.ask("DESCRIBE").agent_pid, signal.SIGKILL)
    client.close()

    client = connect()
    client.follow(started.id, started.journal)
    client.finish(started.id)
    assert "agent_killed" in started.journal.notices() and not started.journal.restarts


def test_a_full_disk_is_told_and_the_file_is_made_once_there_is_room(client):
    server = client.ask("DESCRIBE").agent_pid
    started = start_obedient(client, probes=FAULTS, interval_ns=2 * MS, buffer_bytes=1 << 14)
    journal, room = started.journal, resource.prlimit(server, resource.RLIMIT_FSIZE)
    resource.prlimit(server, resource.RLIMIT_FSIZE, (3, room[1]))
    client.until(lambda: "disk_full" in journal.notices())
    assert f"{home()}/1: File too large" in journal.notices()["disk_full"]
    with pytest.raises(Refusal, match="cannot make a recording in") as refusal:
        client.start("true")
    assert refusal.value.code == 9

    tell("seq 300000; exit 5")
    end = client.finish(started.id)
    assert (end.state, end.code) == (FAILED, 5) and "File too large" in end.text
    assert "bytes of output were lost" in journal.notices()["disk_loss"]
    with pytest.raises(Refusal, match="has no file: cannot write"):
        client.fetch(started.id)

    resource.prlimit(server, resource.RLIMIT_FSIZE, room)
    client.ask("STOP", recording=started.id)
    client.follow(started.id)
    assert client.finish(started.id).state == DONE
    assert rows("counters", client.fetch(started.id))["page-faults"]["value"] == journal.total(
        "page-faults")


def test_the_agent_reports_its_cost_and_keeps_to_a_budget(client):
    plan = dict(probes=["memory"], interval_ns=2 * MS, target=2)
    by_cpu = client.start(budget_cpu_ppm=100, **plan)
    by_memory = client.start(budget_memory_bytes=1000, storage=RING, **plan)
    for started, words in (by_cpu, "against a budget of 0.01%"), (by_memory, "MiB against"):
        journal = started.journal
        client.until(lambda: "rates_lowered" in journal.notices())
        assert words in journal.notices()["rates_lowered"]
        usage, rate = journal.of("USAGE")[0], journal.of("RATE")[0]
        assert usage.cpu_ns > 0 and usage.cpu_ppm > 100 and usage.memory_bytes > 1 << 20
        assert rate.slowdown > 1 and rate.interval_ns == 2 * MS
    assert "buffer_shrunk" in by_memory.journal.notices()

    journal, rate = by_cpu.journal, by_cpu.journal.of("RATE")[0]
    client.ask("PAUSE", recording=by_cpu.id)
    client.until(lambda: journal.state().state)
    later = [reading for reading in journal.of("READING") if reading.end_ns > rate.time_ns]
    period_ns = 2 * MS * min(rate.slowdown for rate in journal.of("RATE"))
    assert len(later) <= 2 + (journal.state().time_ns - rate.time_ns) / period_ns
    client.stop(by_cpu.id)
    assert "rates_lowered" in notices("counters", client.fetch(by_cpu.id))


def test_thresholds_start_and_stop_the_readings(client):
    started = start_obedient(client, probes=["memory", *FAULTS], interval_ns=5 * MS,
                             triggers=["start-readings: memory > 20M", "stop-readings:memory<10M"])
    journal = started.journal
    assert journal.of("READING") == []
    order(client, started, "dd if=/dev/zero bs=30M count=1 2>/dev/null | sleep 100 &")
    client.until(lambda: any(not reading.is_folded for reading, _ in journal.values("memory")))
    order(client, started, "kill $!")
    client.until(lambda: "readings are off" in journal.notices()["trigger"])
    client.stop(started.id)
    on, off = (notice.time_ns for notice in journal.of("NOTICE") if notice.id == "trigger")
    kept = [(reading, value) for reading, value in journal.values("memory")
            if not reading.is_folded]
    first = min(reading.end_ns for reading, _ in kept)
    assert max(value.value for reading, value in kept if reading.end_ns == first) > 20 << 20
    assert first < on and max(reading.end_ns for reading, _ in kept) < off
    assert rows("counters", client.fetch(started.id))["page-faults"]["value"] == journal.total(
        "page-faults")


def test_a_time_starts_the_readings(client):
    started = client.start(target=2, probes=["memory"], interval_ns=2 * MS,
                           triggers=["start-readings:time>0.03"])
    client.until(lambda: started.journal.of("READING"))
    [fired] = [notice for notice in started.journal.of("NOTICE") if notice.id == "trigger"]
    assert fired.time_ns > started.begin.monotonic_ns + 30 * MS


PHASES = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define STEP(name) __attribute__((noipa)) void name(FILE *orders) \
    { puts("done"); fflush(stdout); fgetc(orders); }
STEP(before) STEP(growing) STEP(after)
char *volatile block;
int main(void) {
    FILE *orders = fopen("orders", "r+");
    before(orders);
    memset(block = malloc(60 << 20), 1, 60 << 20);
    growing(orders);
    after(orders);
}
"""


def test_triggers_start_tracing_and_snapshots_show_the_profile_so_far(client):
    write({"a.c": PHASES})
    ppwcc("gcc", "-O1", "a.c")
    os.mkfifo("orders")
    started = client.start("./a.out", probes=["memory"], triggers=["start:memory>50M"],
                           interval_ns=5 * MS)
    client.until(started.journal.output)
    assert started.begin.has_recorder
    so_far = rows("profile", client.fetch(started.id, "now.ppw", is_snapshot=True))
    assert "before" in so_far and "after" not in so_far
    tell("")
    client.until(lambda: "tracing is on" in started.journal.notices().get("trigger", ""))
    tell("\n")
    client.finish(started.id)
    assert {"before", "after"} <= set(rows("profile", client.fetch(started.id)))
    events = run("ppwprof", "dump", "run.ppw").stdout
    assert "after" in events and "before" not in events
    with pytest.raises(Refusal, match="has no profile"):
        client.ask("SNAPSHOT", recording=client.start("true").id)

    started = client.start("./a.out", triggers=["start:growing", "stop:after"])
    client.until(started.journal.output)
    tell("\n\n")
    client.finish(started.id)
    events = run("ppwprof", "dump", client.fetch(started.id)).stdout
    assert "growing" in events and "before" not in events


@pytest.mark.parametrize("greeting, code, words", [
    (b"ppw-agent protocol 2\n", 2, "version 2 of the agent's protocol, and this end version 1"),
    (b"hello\x1b\n", 1, r'said "hello\033\n" in place of'),
    (GREETING + b"ls\n", 1, r'garbage where a message should begin: "ls\n"'),
    (GREETING + b"\xfe\x01\xff\xff\xff\xff\0\0\0\0", 1, "claims 4294967295 bytes"),
    (GREETING + frame(TYPES["START"], 1, b"\x05\x7fab"), 1, "damaged: bad length"),
    (GREETING + frame(TYPES["START"], 1, encode("START", {"target": 3})), 1, "bad target"),
    (GREETING + frame(TYPES["START"], 1, encode("START", {"command": ["a\0b"]})), 1, "bad command"),
], ids=range(7))
def test_garbage_ends_only_its_own_connection(connect, greeting, code, words):
    other, broken = connect(), connect(greeting=greeting)
    with pytest.raises(Refusal) as refusal:
        broken.receive()
    assert refusal.value.code == code and words in refusal.value.text
    assert broken.relay.wait(60) == 1 and words in broken.relay.stderr.read()
    assert other.ask("LIST").items == []


def test_wrong_requests_are_refused_and_the_connection_goes_on(client):
    started = start_obedient(client)
    client.link.sendall(frame(31, 99))
    with pytest.raises(Refusal, match="no request of type 31"):
        client.receive()
    for name, fields, words in [
            ("PAUSE", dict(recording=9), "no recording 9"), ("FORGET", {}, "stop it first"),
            ("FETCH", {}, "is not done"), ("FETCH", dict(is_snapshot=1), "has no snapshot"),
            ("FOLLOW", dict(offset=1), "at offset 1 "), ("FOLLOW", dict(offset=-1), "offset -1"),
            ("FOLLOW", dict(offset=1 << 62), "at offset"),
            ("LIST_COUNTERS", dict(domain="public"), "user, kernel or all")]:
        with pytest.raises(Refusal, match=words):
            client.ask(name, **{"recording": started.id, **fields})
    order(client, started, ":")


def test_requests_from_a_closed_input_are_still_answered(client):
    client.send("LIST_COUNTERS")
    client.send("LIST")
    client.link.shutdown(socket.SHUT_WR)
    assert {client.receive()[1].type for _ in range(2)} == {"COUNTERS", "RECORDINGS"}
    assert client.relay.wait(60) == 0


@pytest.mark.parametrize("fault", ["open to other users", "symbolic link", "another user"])
def test_a_folder_that_is_not_private_is_refused(connect, fault):
    if fault == "symbolic link":
        Path("real").mkdir(0o700)
        home().symlink_to(Path("real").absolute())
    else:
        home().mkdir(0o700)
    if fault == "open to other users":
        home().chmod(0o750)
    elif fault == "another user" and os.geteuid():
        pytest.skip("only root can give a folder away")
    elif fault == "another user":
        os.chown(home(), 12345, -1)
    with pytest.raises(Refusal, match=fault):
        connect().receive()
    assert os.listdir(home()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_users_connection_is_refused_even_if_it_gets_in(client):
    home().chmod(0o711)
    (home() / "socket").chmod(0o666)
    folder = os.open(home(), os.O_PATH)
    with socket.socket(socket.AF_UNIX) as link:
        os.seteuid(12345)
        try:
            link.connect(f"/proc/self/fd/{folder}/socket")
        finally:
            os.seteuid(0)
            os.close(folder)
        said = link.makefile("rb").read()
    [error] = entries_in(said.removeprefix(GREETING))
    assert error.code == 8 and "for one user only" in error.text
