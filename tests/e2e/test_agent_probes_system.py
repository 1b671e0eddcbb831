"""The agent's probes of load, memory, disks, networks and tracepoints, and their choice."""
import os
import resource
import shlex
from pathlib import Path

import pytest

from support.probing import DRIVER, UNPRIVILEGED, Probing, in_namespace, listing, paranoia, refusal
from support.product import run

PAGE = resource.getpagesize()
MB = 1 << 20
TRACEFS = "(test -d /sys/kernel/tracing/events || mount -t tracefs nodev /sys/kernel/tracing)"


def overwrite(path, text):
    """In one write, so that a reader never finds it empty."""
    with open(path, "r+") as file:
        file.write(text)


def test_a_core_is_busy_for_as_long_as_a_program_spins_on_it():
    cpu = max(os.sched_getaffinity(0))
    probing = Probing("load", steps=f"pin={cpu} spin=300", prefix=UNPRIVILEGED).finish()
    assert len(probing.streams) == os.cpu_count()
    busy_ns = sum(probing.total(f"{kind}-time", number=cpu)
                  for kind in ("user", "system", "stolen"))
    assert busy_ns > 150e6
    assert 50 < max(one.values["load"].value for one in probing.of("load", number=cpu)) <= 100


def test_load_is_the_share_of_the_kernels_ticks_that_were_not_idle():
    line = "cpu  0\ncpu0 {} 100 100 {} 100 100 100 100 0 0\ncpu5 1 1 1 {} 1 1 1 1 0 0\nintr 1\n"
    Path("stat").write_text(line.format(100, 100, 100))
    probing = Probing("load", options=["--period=100"],
                      prefix=in_namespace("mount --bind stat /proc/stat"))
    overwrite("stat", line.format(130, 110, 140))
    probing.finish(stop=True)
    assert {probing.streams[one.stream].number: one.values["load"].value
            for one in probing.readings} == {0: 75, 5: 0}
    assert probing.total("user-time") == 30 * 10**9 // os.sysconf("SC_CLK_TCK")


def test_cpu_load_takes_the_best_source_and_says_which():
    best = Probing("CPU  Load", steps="tell").finish()
    assert "the probe load was taken" in best.notices[0] and "load" in best.counters
    hidden = in_namespace("mount --bind /dev/null /proc/stat")
    next_best = Probing("CPU load", steps="spin=20", prefix=hidden).finish()
    assert "the probe cpu-time was taken" in next_best.notices[0]
    assert "/proc/stat lists no CPU" in next_best.notices[0]
    assert next_best.total("task-clock") > 10e6
    assert listing(hidden)["load"].problem == "/proc/stat lists no CPU"


def test_memory_follows_the_program_and_its_child():
    probing = Probing("memory", steps="fault=2000 fork fault=6000 wait", prefix=UNPRIVILEGED)
    probing.until_waiting()
    while len({one.stream for one in probing.of("memory")}) < 2:
        probing.until_read("memory")
    probing.until_read("memory-used", 2)
    probing.finish()
    peaks = [max(one.values["memory"].value for one in probing.of("memory", pid=stream.pid))
             for stream in probing.streams.values() if stream.name == "worker"]
    assert peaks == pytest.approx([2000 * PAGE, 8000 * PAGE], abs=3 * MB)
    host = probing.of("memory-used")[-1].values
    total_kb = int(Path("/proc/meminfo").read_text().split()[1])
    assert host["memory-used"].value + host["memory-available"].value == total_kb * 1024


def test_each_byte_written_is_counted_once_though_a_parent_inherits_its_childs():
    probing = Probing("disk", steps=f"write={MB} fork write={2 * MB} wait write={MB // 2}",
                      prefix=UNPRIVILEGED)
    if probing.counters["io-written"].problem:
        pytest.skip(probing.finish().counters["io-written"].problem)
    probing.until_waiting()
    while len({one.stream for one in probing.of("io-written")}) < 2:
        probing.until_read("io-written")
    probing.until_read("disk-written", 2)
    assert probing.total("io-written", pid=probing.pid) == MB
    assert probing.total("io-written") == 3 * MB + len("waiting\n")
    assert probing.finish().total("io-written") == 3 * MB + MB // 2 + len("waiting\n")


def test_disks_add_up_those_that_are_named():
    line = "   8 0 sda {0} 0 {1} 0 {0} 0 {1} 0 0 0 0\n   8 16 sdb 1 0 {1} 0 1 0 {1} 0 0 0 0\n"
    Path("disks").write_text(line.format(10, 100))
    prefix = in_namespace("mount --bind disks /proc/diskstats")
    probing = Probing("disk devices=sda period=100", prefix=prefix)
    overwrite("disks", line.format(13, 108))
    probing.finish(stop=True)
    assert [probing.total(name) for name in ("disk-written", "disk-writes")] == [8 * 512, 3]
    assert "no device 'sdc', only sd" in refusal("--probe=disk devices=sdc", prefix=prefix)


def test_the_network_carries_what_the_program_sends_itself():
    probing = Probing("network devices=lo", steps="send=500000", prefix=UNPRIVILEGED).finish()
    assert probing.total("net-sent") >= 500000 and probing.total("packets-received") >= 500


def test_a_network_of_its_own_carries_nothing_else():
    up = ("import fcntl, socket, struct; "
          "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))")
    alone = in_namespace(f"python3 -c {shlex.quote(up)}", "--net")
    probing = Probing("network", steps="send=500000", prefix=alone).finish()
    assert probing.total("packets-sent") == 500
    assert probing.total("net-received") in (500 * (1000 + 28), 500 * (1000 + 42))


def fields_of(event):
    return dict(word.split("=", 1) for word in shlex.split(event[3]))


def traced():
    prefix = in_namespace(TRACEFS)
    if problem := listing(prefix)["tracepoints"].problem:
        pytest.skip(problem)
    return prefix


def test_each_context_switch_is_an_event_with_named_fields_and_is_counted():
    probing = Probing("scheduling", "tracepoints events=sched:sched_switch,sched:sched_process_e*",
                      "counters events=sched:sched_switch", steps="hand nap=40 tell",
                      prefix=traced()).finish()
    [(tid, usage)] = probing.told.items()
    switches = [fields_of(event) for event in probing.events
                if event[2] == "sched:sched_switch" and probing.streams[event[0]].number == tid]
    assert usage.switches <= len(switches) == probing.total("sched:sched_switch", number=tid)
    assert {(one["prev_comm"], one["prev_pid"]) for one in switches} == {("worker", str(tid))}
    [started] = [fields_of(one) for one in probing.events if one[2] == "sched:sched_process_exec"]
    assert started["filename"].endswith("/worker") and started["pid"] == str(probing.pid)


def test_system_wide_events_go_by_cpu_and_the_budget_thins_them():
    cpu = max(os.sched_getaffinity(0))
    probing = Probing("scheduling", steps=f"pin={cpu} nap=40 wait", options=["--system-wide"],
                      prefix=traced())
    probing.until_waiting()
    probing.send("pause")
    probing.send("slow 4")
    probing.send("resume")
    notices = " ".join(probing.finish().notices)
    own = [one for one in probing.events if f" prev_pid={probing.pid} " in one[3]]
    found = sum(probing.streams[one[0]][::2] == ("cpu", cpu) for one in own)
    assert found >= 30 or "were lost" in notices  # on a machine that switches madly
    assert "one event in 4" in notices


def test_tracepoints_say_what_they_lack():
    Path("sys").mkdir()
    nowhere = {"PPW_SYSFS": str(Path("sys").absolute())}
    assert "mount -t tracefs" in listing(env=nowhere)["tracepoints"].problem
    assert "mount -t tracefs" in refusal("--probe=counters events=sched:sched_switch", "true",
                                         env=nowhere)
    assert "no tracepoint sched:none" in refusal("--probe=tracepoints events=sched:none",
                                                 prefix=traced())
    if paranoia() > 0:
        assert "must be -1" in refusal("--probe=scheduling", prefix=traced() + UNPRIVILEGED)


def test_the_recorders_probes_are_listed_and_need_a_command():
    assert list(listing())[:9] == ["counters", "load", "cpu-time", "memory", "network", "disk",
                                   "tracepoints", "functions", "user-events"]
    assert Probing("function tracing", "user events", steps="tell").finish().jobs == 3
    assert "give a command" in refusal("--probe=functions", f"--pid={os.getpid()}")
    assert "no probe answers 'gpu'. This machine has counters, load" in refusal("--probe=GPU")


def test_probes_are_retuned_started_and_ended_while_running():
    probing = Probing("memory period=1000", "network")
    probing.until_read("net-sent", 2)
    assert probing.of("memory-used") == []
    assert probing.send("memory period=5ms") == ""
    probing.until_read("memory-used", 2)
    assert "no device 'none'" in probing.send("network devices=none")
    probing.until_read("net-sent")
    assert probing.send("network period=off") == probing.send("disk") == ""
    ended = len(probing.of("net-sent"))
    probing.until_read("disk-read", 2)
    assert len(probing.of("net-sent")) == ended
    assert "is not running" in probing.send("network period=off")
    assert probing.send("network devices=lo") == ""
    probing.until_read("net-sent")
    probing.send("slow 10000")
    slowed = len(probing.of("disk-read"))
    assert len(probing.finish(stop=True).of("disk-read")) <= slowed + 2
    assert probing.names.count("net-sent") == 1


CLEAN = "counters events=a,b 'set=c d'\ncpu load period=0.02\n'./My Probe.so' x=1\n"


@pytest.mark.parametrize("text", [
    CLEAN,
    "\ufeff# mine\r\n\r\n  Counters\tEVENTS=a,b set=\"c d\"  # why\r\n'CPU  load' period=20ms\r\n"
    "./My\\ Probe.so\u00a0x=1",
    CLEAN.replace("\n", "\r"),
])
def test_a_file_of_probes_reads_the_same_however_it_was_saved(text):
    Path("probes").write_bytes(text.encode())
    assert run(DRIVER, "--parse=probes").stdout == CLEAN


@pytest.mark.parametrize("content, cause", [
    (b"load\n\nmemory period=0,5\n", "probes: line 3: period takes seconds"),
    (b"counters events=a, b\n", "'b' is no option"),
    (b"counters events = a\n", "'=' is no option"),
    (b"load 'x\n", "ends inside quotes"),
    (b"period=1\n", "does not begin with a probe's name"),
    (b"# nothing\n", "names no probe"),
    ("load\n".encode("utf-16"), "save it as UTF-8"),
    (b"load\n" * 65, "at most 64 probes"),
    (b"x" * 9000, "at most 8192 bytes"),
    (b"\n" * (MB + 1), "at most 1 MB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_file_of_probes_names_the_line_and_the_cause(content, cause):
    Path("probes").write_bytes(content)
    assert cause in refusal("--parse=probes")
