"""The agent's probe `counters`, against what the program and the kernel say themselves."""
import os
import resource
import subprocess
from pathlib import Path

import pytest

from support.probing import DRIVER, UNPRIVILEGED, Probing, paranoia, refusal, worker
from support.product import run

FAULTS = "counters events=page-faults"
SLACK = 60  # faults of starting a thread or a program
PAGE = resource.getpagesize()
FILTERED = """
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW) };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
    return execv(argv[1], argv + 1);
}
"""


@pytest.fixture(autouse=True, scope="module")
def perf_event():
    said = run(DRIVER, f"--probe={FAULTS}", "true", stdin=subprocess.DEVNULL).stdout
    if "\tperf_event\t" not in said:
        pytest.skip("perf_event is refused here")


def ordinary():
    if paranoia() != 2:
        pytest.skip("kernel.perf_event_paranoid is not 2")
    return UNPRIVILEGED


def agrees(counted, usage):
    """getrusage() also has faults in the kernel's domain, and lacks those of ending."""
    return max(usage.faults - 8, 3) <= counted <= usage.faults + 16


def need_cpu_wide():
    if run(DRIVER, "--system-wide", "true", stdin=subprocess.DEVNULL, status=None).returncode:
        pytest.skip("counting by CPU is not permitted here")


def test_an_ordinary_user_gets_each_brief_thread_and_child_from_its_first_fault_to_its_last():
    steps = "thread=500 thread=1000 join child=1500 reap storm=200 fault=2000"
    probing = Probing(FAULTS, steps=steps, prefix=ordinary()).finish()
    assert len(probing.told) == 203 and probing.notices == []
    for tid, usage in probing.told.items():
        assert agrees(probing.total("page-faults", number=tid, name="brief"), usage)
    own = probing.total("page-faults", number=probing.pid, name="worker")
    assert 2000 <= own < 2000 + 4 * SLACK
    assert len(probing.streams) == 204


def test_the_total_is_the_same_whatever_the_period():
    quiet = ["setarch", "-R"]
    totals = [Probing(FAULTS, steps="fault=3000 nap=100 fault=3000", prefix=quiet,
                      options=[f"--period={period}"]).finish().total("page-faults")
              for period in (0.001, 100)]
    assert totals[0] == pytest.approx(totals[1], abs=10) and 6000 < totals[0] < 6000 + 2 * SLACK


def test_readings_put_the_work_in_the_intervals_where_it_was_done():
    probing = Probing(FAULTS, steps="hand wait fault=1000 wait fault=300 tell")
    probing.until_waiting()
    probing.until_read("page-faults", 4)
    before = probing.total("page-faults")
    probing.go_on()
    probing.until_waiting()
    probing.until_read("page-faults", 4)
    assert probing.total("page-faults") - before == pytest.approx(1000, abs=10)
    [(tid, usage)] = probing.finish().told.items()
    assert agrees(probing.total("page-faults", number=tid), usage)
    readings = probing.of("page-faults", number=tid)
    assert [one.end_ns for one in readings[:-1]] == [one.start_ns for one in readings[1:]]


def test_a_thread_that_calls_exec_is_counted_once():
    probing = Probing(FAULTS, steps="exec=1000 fault=2000 thread=500 join").finish()
    assert 3500 <= probing.total("page-faults") < 3500 + 4 * SLACK
    assert len(probing.streams) == 3


@pytest.mark.parametrize("outlives", [False, True])
def test_an_attached_process_counts_from_then_on(outlives):
    gate, opener = os.pipe()
    steps = "fault=5000 hand wait fault=700 thread=900 join hand fault=400 wait"
    with subprocess.Popen(worker(steps), stdout=subprocess.PIPE, text=True, pass_fds=[gate],
                          env={"GATE": str(gate)}) as program:
        try:
            assert program.stdout.readline() == "waiting\n"
            probing = Probing(FAULTS, options=[f"--pid={program.pid}"])
            os.write(opener, b"x" if outlives else b"xx")
            while program.stdout.readline() != "waiting\n":
                pass
            probing.finish(stop=outlives)
            assert 2000 <= probing.total("page-faults") < 2000 + SLACK
            assert 900 <= probing.total("page-faults", name="brief") < 900 + SLACK
            assert not outlives or program.poll() is None
        finally:
            os.close(opener)
            os.close(gate)


def test_each_set_counts_what_happens_in_its_turn():
    probing = Probing(f"{FAULTS} set=minor-faults set=faults,major-faults",
                      steps="wait fault=1000 thread=200 join wait fault=3000 thread=400 join")

    def give_turn(wanted):
        while probing.of("page-faults", number=probing.pid)[-1].set == wanted:
            probing.send("counters period=5ms")
            probing.until("reading")
            probing.send("counters period=1000")

    probing.until_waiting()
    probing.until_read("page-faults", 2)
    probing.send("counters period=1000")
    give_turn(2)
    probing.go_on()
    probing.until_waiting()
    give_turn(1)
    probing.finish()
    members = {1: {"minor-faults"}, 2: {"faults", "major-faults"}}
    assert all(set(one.values) - {"page-faults"} <= members[one.set] for one in probing.readings)
    assert 1200 <= probing.total("faults") < 1200 + SLACK
    assert 3400 <= probing.total("minor-faults") < 3400 + 4 * SLACK
    assert probing.total("faults") + probing.total("minor-faults") <= probing.total("page-faults")
    last = probing.of("minor-faults", number=probing.pid)[-1].values["minor-faults"]
    assert 0 < last.running_ns < last.enabled_ns


def test_a_reading_comes_every_n_events_and_n_can_be_retuned():
    probing = Probing("counters events=task-clock every=page-faults:250", prefix=ordinary(),
                      steps="fault=2500 wait fault=2000", options=["--period=100"])
    probing.until_waiting()
    assert probing.send("counters every=page-faults:1000") == ""
    rises = [one.values["page-faults"].rise for one in probing.finish().readings]
    assert rises[:10] == [250] * 10 and rises[10] < 250
    assert rises[11:13] == [1000] * 2 and len(rises) == 14
    assert all(one.values["task-clock"].rise for one in probing.readings[:10])


def test_nothing_is_counted_during_a_pause():
    probing = Probing(FAULTS, steps="fault=1000 wait fault=4000 thread=4000 join wait fault=500")
    probing.until_waiting()
    probing.send("pause")
    probing.go_on()
    probing.until_waiting()
    probing.send("resume")
    assert 1500 <= probing.finish().total("page-faults") < 1500 + 2 * SLACK


def test_each_cpu_counts_what_is_pinned_to_it():
    need_cpu_wide()
    cpu = max(os.sched_getaffinity(0))
    probing = Probing("counters events=page-faults,cpu-clock", steps=f"pin={cpu} fault=20000",
                      options=["--system-wide"]).finish()
    assert {stream.owner for stream in probing.streams.values()} == {"cpu"}
    assert len(probing.streams) == os.cpu_count()
    assert probing.total("page-faults", number=cpu) >= 20000
    assert probing.total("cpu-clock", number=cpu) > 0


def test_an_ordinary_user_is_told_what_is_not_permitted_and_what_would_help():
    for request in ("counters", FAULTS):
        said = refusal("--system-wide", f"--probe={request}", prefix=ordinary())
        assert "perf_event_paranoid is 2 and must be at most 0" in said and "CAP_PERFMON" in said
    assert "must be at most 1" in refusal("--probe=counters events=cpu-migrations", "true",
                                          prefix=ordinary())
    if UNPRIVILEGED:  # this process has the capabilities that the driver lacks
        said = refusal(f"--pid={os.getpid()}", prefix=ordinary())
        assert "not permitted to count process" in said


def test_proc_stands_in_for_what_an_ordinary_user_may_not_count():
    probing = Probing("counters events=context-switches,no-such-event", steps="nap=50 tell",
                      prefix=ordinary()).finish()
    assert probing.counters["context-switches"].source == "/proc/TID/status"
    assert "has that name" in probing.counters["no-such-event"].problem
    told = probing.told[probing.pid].switches
    assert 45 <= probing.total("context-switches") == pytest.approx(told, abs=20)


def test_it_works_where_a_filter_kills_whoever_calls_perf_event_open():
    run("gcc", "-xc", "-", "-o", "filtered", input=FILTERED)
    probing = Probing("counters", steps="fault=2000 hand wait fault=1000 wait",
                      prefix=["./filtered"])
    for _ in range(2):
        probing.until_waiting()
        probing.until_read("page-faults", 4)
        probing.go_on()
    probing.finish()
    assert probing.counters["page-faults"].source == "/proc/TID/stat"
    assert 3000 <= probing.total("page-faults", name="worker") < 3000 + 4 * SLACK
    assert probing.total("task-clock") > 0 and "forgets a thread" in probing.notices[0]
    assert "not permitted" in refusal("--system-wide", prefix=["./filtered"])


def test_virtual_counters_go_to_the_process_and_the_host():
    zone, chip = Path("sys/class/powercap/intel-rapl:0"), Path("sys/class/hwmon/hwmon0")
    for path, text in {zone / "name": "package-0", zone / "energy_uj": "900",
                       zone / "max_energy_range_uj": "1000", chip / "name": "coretemp",
                       chip / "temp1_input": "55000"}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    probing = Probing("counters events=energy,temperature,memory", steps="fault=4000 wait",
                      env={"PPW_SYSFS": str(Path("sys").absolute())})
    probing.until_waiting()
    with open(zone / "energy_uj", "r+") as file:
        file.write("250")
    probing.until_read("memory")
    probing.finish()
    assert probing.total("energy", owner="host") == 350
    assert probing.of("temperature", owner="host")[-1].values["temperature"].value == 55000
    resident = max(one.values["memory"].value for one in probing.of("memory", owner="process"))
    assert resident == pytest.approx(4000 * PAGE, abs=4 << 20)


@pytest.mark.parametrize("request_, cause", [
    ("counters events=no-such-event", "cannot count no-such-event"),
    ("counters every=page-faults", "one counter and a whole number"),
    ("counters every=memory:5", "readings cannot go by memory"),
    ("counters domain=both", "user, kernel or all"),
    ("counters event=cycles", "no option 'event'; it takes period,events"),
    ("counters events=" + ",".join(f"r{i}" for i in range(33)), "at most 32"),
    ("counters events=,", "no counter's name"),
])
def test_a_wrong_request_names_its_cause(request_, cause):
    assert cause in refusal(f"--probe={request_}", "true")
