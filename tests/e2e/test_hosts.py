"""Real launchers on hosts made of namespaces, with their own disks and wrong clocks."""
import contextlib
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from support.building import need
from support.cluster import HOSTS, cluster_in
from support.launching import LATE_SECOND_RANK, actor, eventually, left_here, started
from support.mpi import MPIRUN, RUN, Trace, matrix
from support.product import info, notices, rows, run, view

# Passes a message round a ring. Away from rank 0's host, the calendar is 5 s ahead, and "drift" or
# "wobble" makes the clock lose 25 microseconds a round, for good or until half-way.
RING_C = r"""
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define IS(word) (argc > 1 && strcmp(argv[1], word) == 0)
#define ROUNDS 60
extern long lag_ns;
int main(int argc, char **argv)
{
    int rank, size, token = 0;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < (argc > 1 && !IS("crash") ? ROUNDS : 5); round++) {
        if (rank == 1 && (IS("drift") || IS("wobble")))
            lag_ns += IS("wobble") && round >= ROUNDS / 2 ? -25000 : 25000, usleep(100);
        if (IS("collectives")) {
            round % 2 ? MPI_Barrier(MPI_COMM_WORLD)
                      : MPI_Allreduce(MPI_IN_PLACE, &token, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
            continue;
        }
        if (rank == 0)
            MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        token++;
        if (rank > 0)
            MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    }
    if (IS("crash")) {
        usleep(100000);
        rank == 0 ? raise(SIGKILL) : sleep(60);
    }
    if (rank == 0)
        printf("%d\n", token);
    MPI_Finalize();
    usleep(1000);
    return 0;
}
"""
ORDERS = ["in front", "behind"]
SYSTEM_CLOCK = ["env", "PPW_SYSTEM_CLOCK=1"]
CLOCK_C = r"""
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
long lag_ns;
int clock_gettime(clockid_t clock, struct timespec *now)
{
    char host[65];
    int result = syscall(SYS_clock_gettime, clock, now); /* signal handlers come here too */
    if (clock == CLOCK_REALTIME && gethostname(host, 65) == 0 && strcmp(host, "alpha") != 0)
        now->tv_sec += 5;
    if (clock == CLOCK_MONOTONIC && (now->tv_nsec -= lag_ns) < 0)
        now->tv_nsec += 1000000000, now->tv_sec--;
    return result;
}
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_in(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture(autouse=True)
def empty_disks(cluster):
    for host in HOSTS:
        for name in left_here(cluster.disk(host)):
            run("rm", "-r", cluster.disk(host) / name)


def ring(cluster, mpi):
    need(MPIRUN[mpi][0], f"mpicc.{mpi}")
    path = cluster.folder / f"ring-{mpi}"
    if not path.exists():
        clock = f"{path}-clock.so"  # a library, since the recorder passes over a program's own
        run("gcc", "-O1", "-shared", "-fPIC", "-x", "c", "-", "-o", clock, input=CLOCK_C)
        run(f"mpicc.{mpi}", "-O1", "-x", "c", "-", "-x", "none", clock, "-o", path, input=RING_C)
    return path


def record(cluster, mpi, order, ranks, *arguments, options=(), output=RUN, clock=SYSTEM_CLOCK,
           **more):
    ppwrun = [*clock, "ppwrun", "--trace", f"--output={output}", *options]
    mpirun = cluster.mpirun(mpi, **ranks)
    words = ppwrun + mpirun if order == "in front" else mpirun + ppwrun
    return cluster.run("alpha", *words, ring(cluster, mpi), *arguments, **more)


def own_lines(done):
    """Open MPI's launcher warns when it loses a race with its own child."""
    return [line for line in done.stderr.splitlines() if "plm:rsh: Warning: setpgid" not in line]


def left_on_disks(cluster):
    return {host: left_here(cluster.disk(host)) for host in HOSTS if left_here(cluster.disk(host))}


def delays():
    run("ppwprof", "check", RUN)
    return [receive.ns - send.ns for send, receive in Trace().messages()]


def ring_matrix(size):
    return {(rank, (rank + 1) % size): (5, 20) for rank in range(size)}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("mpi", MPIRUN)
def test_local_spools_give_one_file_on_one_clock(cluster, mpi, order):
    done = record(cluster, mpi, order, dict(alpha=1, beta=2, gamma=1),
                  options=[f"--spool-dir={cluster.local}"])
    assert (done.stdout, len(own_lines(done))) == ("20\n", 1)
    assert (left_here(), left_on_disks(cluster), matrix()) == ([RUN], {}, ring_matrix(4))
    facts = info(RUN)
    assert [facts[key] for key in ("nodes", "hosts", "complete", "exit_status", "host")] == [
        4, "3", True, 0, "alpha"]
    assert facts["clock_alignment"] == "at the start and the end"
    found_ns = int(re.search(r"calendar (\S+) ns", facts["clock.gamma"])[1])
    assert abs(found_ns + 5e9) <= facts["clock_error_ns"] + 1e6
    assert min(delays()) >= 0 and "gathered" not in notices("info", RUN)


@pytest.mark.parametrize("mpi, order", zip(MPIRUN, ORDERS))
def test_hosts_that_share_no_disk_are_gathered_over_mpi(cluster, mpi, order):
    done = record(cluster, mpi, order, dict(alpha=1, beta=2, gamma=1), output=cluster.local / RUN,
                  clock=[])
    assert len(own_lines(done)) == 1 and left_on_disks(cluster) == {"alpha": [RUN]}
    shutil.move(cluster.disk("alpha") / RUN, RUN)
    assert matrix() == ring_matrix(4) and min(delays()) >= 0
    assert "ranks 1-3 ends at" in notices("info", RUN)["gathered"]
    assert (info(RUN)["complete"], info(RUN)["exit_status"]) == (True, 0)
    assert info(RUN)["wall_ns"] < 5e9 and "clock_repaired" not in notices("info", RUN)


def test_drift_is_fitted_and_what_varies_is_repaired(cluster):
    record(cluster, "openmpi", "behind", dict(alpha=1, beta=1), "drift")
    facts = info(RUN)  # on a busy machine, slow round trips hide both faults within the bound
    assert re.search(r"rate \+[1-9]", facts["clock.beta"]) or facts["clock_error_ns"] > 700000
    assert min(delays()) >= 0
    record(cluster, "openmpi", "behind", dict(alpha=1, beta=1), "wobble")
    assert len(delays()) == 120 and min(delays()) >= 0


@pytest.mark.parametrize("order", ORDERS)
def test_a_crashed_rank_is_named_and_the_error_is_still_bounded(cluster, order):
    done = record(cluster, "openmpi", order, dict(alpha=1, beta=1), "crash", status=None)
    eventually(lambda: left_here() == [RUN])
    said = notices("info", RUN)
    assert done.returncode != 0 and "exit: ranks 0-1." in said["unfinished"]
    assert "at the start only" in said["clock_error"] and info(RUN)["clock_error_ns"] > 0
    assert matrix() == ring_matrix(2) and min(delays()) >= 0


@pytest.mark.parametrize("order", ORDERS)
def test_separate_disks_are_recovered_together_after_a_crash(cluster, order):
    record(cluster, "openmpi", order, dict(alpha=1, beta=1), "crash", status=None,
           output=cluster.local / RUN)
    eventually(lambda: all(list(cluster.disk(host).glob("**/settled")) for host in HOSTS[:2]))
    partial = cluster.disk("alpha") / RUN
    assert "lacks rank 1." in notices("info", partial)["missing_ranks"]
    assert info(partial)["nodes"] == 2
    run("ppwrun", "--recover", cluster.disk("beta"), cluster.disk("alpha"), f"--output={RUN}")
    assert matrix() == ring_matrix(2) and "missing_ranks" not in notices("info", RUN)
    assert {name for names in left_on_disks(cluster).values() for name in names} == {RUN}


@pytest.mark.parametrize("mpi, absent", zip(MPIRUN, [0, 2]))
def test_a_rank_that_is_not_recorded_stops_no_other(cluster, mpi, absent):
    script = (f'[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = {absent} ] && exec "$0"; '
              f'exec ppwrun --trace -o {RUN} "$0"')
    done = cluster.run("alpha", *cluster.mpirun(mpi, alpha=2, beta=2), "sh", "-c", script,
                       ring(cluster, mpi))
    assert done.stdout == "20\n" and info(RUN)["nodes"] == 4
    assert f"lacks rank {absent}." in notices("info", RUN)["missing_ranks"]


@pytest.mark.parametrize("traffic", [[], ["collectives"]])
def test_messages_align_clocks_where_mpi_has_no_name_service(cluster, traffic):
    Path("none.c").write_text("int PMPI_Publish_name(void) { return 1; }\n")
    run("gcc", "-shared", "-fPIC", "none.c", "-o", "none.so")
    cluster.run("alpha", *cluster.mpirun("openmpi", alpha=1, beta=1), "env", "LD_PRELOAD=./none.so",
                "ppwrun", "--trace", "-o", RUN, ring(cluster, "openmpi"), *traffic)
    facts = info(RUN)
    assert facts["clock_alignment"] == "by the order of messages"
    assert traffic or min(delays()) >= 0
    found_ns = int(re.search(r"calendar (\S+) ns", facts["clock.beta"])[1])
    assert abs(found_ns + 5e9) <= facts["clock_error_ns"] + 1e6


@pytest.mark.parametrize("mpi, shell", zip(MPIRUN, ["bash", "tcsh"]))
def test_a_batch_script_records_with_printed_settings(cluster, mpi, shell):
    need(shell)
    Path("job").write_text(run("ppwrun", f"--{shell}", "--trace", "-o", RUN).stdout + " ".join(
        map(str, [*cluster.mpirun(mpi, alpha=1, beta=1), actor(), "nap", "1\n"])))
    assert "WARNING" not in cluster.run("alpha", shell, "job").stderr
    assert (left_here(), rows("profile", RUN)["step"]["calls"]) == (["job", RUN], 4)
    assert info(RUN)["has_trace"]


def test_a_remote_rank_starts_once_with_its_name_and_the_users_variables(cluster):
    Path("say.c").write_text('#include <stdio.h>\n__attribute__((constructor)) void say(void) '
                             '{ dprintf(1, "loaded\\n"); }\n')
    run("gcc", "-shared", "-fPIC", "say.c", "-o", "libsay.so")
    run("gcc", "-x", "c", "-", "-o", "plain", "-Wl,--no-as-needed", "-L.", "-lsay",
        "-Wl,-rpath,$ORIGIN", input="#include <stdio.h>\n#include <stdlib.h>\n"
        'int main(int n, char **words) { printf("%s %s\\n", *words, getenv("MINE")); }')
    done = cluster.run("alpha", "ppwrun", *cluster.mpirun("openmpi", beta=1), "-x", "MINE=7",
                       "./plain")
    assert done.stdout == "loaded\n./plain 7\n" and info("plain-1.ppw")["processes"] == 1


def slurm_step(cluster, *command):
    """Shell text that starts five tasks with the variables that srun would give them."""
    step = {"SLURM_JOB_ID": os.getpid(), "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 5,
            "SLURM_STEP_NUM_NODES": 3, "SLURM_STEP_TASKS_PER_NODE": "2(x2),1"}
    tasks = [cluster.command(HOSTS[rank // 2], *command,
                             env={**step, "SLURM_PROCID": rank, "SLURM_NODEID": rank // 2})
             for rank in range(5)]
    return "".join(f"{shlex.join(map(str, task))} & " for task in tasks) + "wait"


def test_slurm_tasks_give_one_file_for_each_program_of_their_script(cluster):
    script = f"ppwrun -o a.ppw {actor()} exit $((SLURM_PROCID / 4 * 9)); ppwrun {actor()} nap 1"
    run("sh", "-c", slurm_step(cluster, "sh", "-c", script))
    assert left_here() == ["a.ppw", "actor-5.ppw"]
    assert [rows("profile", name)["step"]["calls"] for name in left_here()] == [5, 10]
    assert (info("a.ppw")["exit_status"], info("a.ppw")["first_failure"]) == (9, "rank 4")
    assert "only by their calendars" in notices("info", "a.ppw")["clock_error"]


def test_a_very_late_rank_is_added_to_its_hosts_part(cluster):
    script = LATE_SECOND_RANK + f"ppwrun -o a.ppw {actor()}; ppwrun -o a.ppw {actor()} nap 1"
    run("sh", "-c", slurm_step(cluster, "sh", "-c", script))
    assert left_here() == ["a.ppw"]
    assert (rows("profile", "a.ppw")["step"]["calls"], info("a.ppw")["complete"]) == (10, True)


def processes_in(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == folder and (process / "comm").read_text() in (
                    "ppwrun\n", "actor\n"):
                yield int(process.name)


def test_a_step_that_is_killed_whole_is_recovered_from_its_hosts_folders(cluster):
    step = slurm_step(cluster, "ppwrun", f"--spool-dir={cluster.local}", "-o", RUN, actor(), "hang")
    with started("sh", "-c", step) as job:
        for _ in range(5):
            job.stdout.readline()
        ours = list(processes_in(Path.cwd()))
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in ours:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
    assert f"beta:{cluster.local}/" in run("ppwrun", "--recover", RUN, status=125).stderr
    run("ppwrun", "--recover", *(next(cluster.disk(host).iterdir()) for host in HOSTS))
    assert (left_here(), left_on_disks(cluster)) == ([RUN], {})
    assert [row["node"] for row in view("last-calls", RUN)["rows"]] == [0, 1, 2, 3, 4]


def test_spools_stay_off_a_network_file_system(cluster):
    need("bindfs")
    for name in ("server", "mounted", "scratch"):
        Path(name).mkdir()
    if run("bindfs", "server", "mounted", status=None).returncode:
        pytest.skip("FUSE cannot be mounted here")
    try:
        done = run("ppwrun", "-o", "mounted/r.ppw", "printenv", "PPW_SPOOL",
                   env={"TMPDIR": str(Path("scratch").resolve())})
    finally:
        run("fusermount", "-u", "mounted")
    assert Path(done.stdout).parent == Path("scratch").resolve()
    assert (left_here("server"), left_here("scratch")) == (["r.ppw"], [])
