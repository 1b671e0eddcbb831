"""ppwmpi pack writes ppwrun's file byte for byte, from spools that lie on each host's own disk."""
import re
import shutil
from pathlib import Path

import pytest

from support.building import need
from support.cluster import HOSTS, cluster_in
from support.launching import left_here, spool_folders
from support.mpi import MPIRUN, PRELUDE, RUN
from support.product import BUILD, ROOT, info, notices, run
from support.spreading import answers, chained, complaints, trace_commands, written

# Rank 1 has a second thread. Its choice of call sites takes half a byte a round to store.
SCENARIO = r"""
#include <stdlib.h>
static volatile int sink;
__attribute__((noinline)) static void work(int rounds) { while (rounds--) sink++; }
static void *aside(void *rounds)
{
#define ONE(n) case n: work(n % 2), sink = n; break;
#define FOUR(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3)
    for (long left = (long)rounds; left--;)
        switch (rand() % 16) { FOUR(0) FOUR(4) FOUR(8) FOUR(12) }
    return NULL;
}
static void scenario(void)
{
    pthread_t thread;
    if (rank == 1)
        pthread_create(&thread, NULL, aside, (void *)ROUNDS), pthread_join(thread, NULL);
    for (int round = 0; round < 8; round++) {
        work(10000 * rank);
        MPI_Sendrecv(out, 8, MPI_CHAR, next, 0, in, 8, MPI_CHAR, previous, 0, WORLD, IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_MAX, WORLD);
    }
}
"""
LATER = ["ppwrun", "--trace", "--disable-throttling", "--pack-later"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with cluster_in(tmp_path_factory.mktemp("cluster")) as made:
        yield made


def build(rounds, env=None):
    run("ppwmpicc", "-O1", "-w", "-pthread", "-DLEVEL=MPI_THREAD_FUNNELED", f"-DROUNDS={rounds}L",
        "-x", "c", "-", "-o", "program", input=PRELUDE + SCENARIO, env=env)
    return Path("program").resolve()


def keep_copies(*places):
    folders = [folder for place in places for folder in spool_folders(place)
               if not folder.is_symlink()]
    return [shutil.copytree(folder, f"copies/{number}") for number, folder in enumerate(folders)]


def recovered(copies):
    run("ppwrun", "--recover", *copies, "--output=copies/alone.ppw")
    return Path("copies/alone.ppw").read_bytes()


@pytest.mark.parametrize("mpirun", ["openmpi"], indirect=True)
def test_a_trace_of_several_pieces_on_one_host(mpirun):
    done = run(*LATER, f"--output={RUN}", *mpirun, "-n", 3, build(2_500_000))
    assert complaints(done) == ["ppwrun: the spools are left on their hosts; with a rank on each, "
                                f"run: mpirun ppwmpi pack {Path(RUN).resolve()}"]
    copies = keep_copies(".")
    done = run(*mpirun, "-n", 3, "ppwmpi", "pack", RUN)
    assert [line.split(" (")[0] for line in complaints(done)] == [f"ppwrun: wrote {RUN}"]
    assert left_here() == ["copies", "program", RUN]
    assert Path(RUN).read_bytes() == recovered(copies) and Path(RUN).stat().st_size > 1 << 20
    assert info(RUN)["complete"]


@pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)
def test_many_processes_with_any_number_of_ranks(mpirun):
    """Each rank seals other threads' last chunks, whose bytes must not depend on that."""
    run("ppwcc", "-O2", ROOT / "tests/bench/workloads/brood.c", "-o", "brood")
    run(*LATER, f"--output={RUN}", "./brood", 16, 142857)
    [folder], copies = spool_folders(), keep_copies(".")
    packed = []
    for ranks in 1, 4:
        run(*mpirun, "-n", ranks, "ppwmpi", "pack", RUN, f"--output={ranks}.ppw")
        packed.append(Path(f"{ranks}.ppw").read_bytes())
        shutil.copytree(copies[0], folder)
    shutil.rmtree(folder)
    assert packed == 2 * [recovered(copies)]


@pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)
def test_a_failure_keeps_every_spool(mpirun):
    run(*LATER, f"--output={RUN}", "sh", "-c", "kill -9 $$", status=-9)
    small_disk = ["unshare", "--mount", "sh", "-c",
                  'mount -t tmpfs -o size=16k none small && exec "$@"', "sh"]
    Path("small").mkdir()
    if run(*small_disk, "true", status=None).returncode:
        pytest.skip("mount namespaces are not allowed here")
    [folder], copies = spool_folders(), keep_copies(".")
    spools, before = left_here(folder), left_here()

    def refusal(*words):
        [line] = complaints(run(*mpirun, *words, status=125))
        assert (left_here(folder), left_here()) == (spools, before)
        return line

    line = refusal("-n", 3, *small_disk, "ppwmpi", "pack", RUN, "--output=small/run.ppw")
    assert "No space left on device. The recording is kept" in line
    (folder / "gone.spool").symlink_to("nowhere")
    spools = left_here(folder)
    assert re.match(r"ppwrun: rank \d on \S+: \S+/gone.spool.*No such file.* is kept",
                    refusal("-n", 3, "ppwmpi", "pack", RUN))
    (folder / "gone.spool").unlink()
    run(*mpirun, "-n", 3, "ppwmpi", "pack", RUN)
    assert Path(RUN).read_bytes() == recovered(copies) and not spool_folders()


@pytest.mark.parametrize("mpi", MPIRUN)
def test_each_host_reads_its_own_disk(cluster, mpi):
    """Under MPICH ppwrun stands behind mpirun, and the hosts do not share the output's folder."""
    need(MPIRUN[mpi][0], f"mpicc.{mpi}")
    is_apart = mpi == "mpich"
    output = cluster.local / RUN if is_apart else RUN
    program = build(10, {"PPW_MPICC": f"mpicc.{mpi}"})
    ppwrun = ["env", "PPW_SYSTEM_CLOCK=1", *LATER, f"--output={output}",
              f"--spool-dir={cluster.local}"]
    mpirun = cluster.mpirun(mpi, alpha=1, beta=2, gamma=1)
    [advice] = complaints(cluster.run("alpha", *(mpirun + ppwrun if is_apart else ppwrun + mpirun),
                                      program))
    disks = [cluster.disk(host) for host in HOSTS]
    copies = keep_copies(*disks)
    assert len(copies) == 3
    pack = advice.split("mpirun ")[1].split()
    if is_apart:
        done = cluster.run("alpha", *cluster.mpirun(mpi, alpha=1, beta=1), *pack)
        assert "With a rank on each host" in done.stderr and all(map(spool_folders, disks))
        assert "missing_ranks" in notices("info", disks[0] / RUN)
        (disks[0] / RUN).unlink()
    assert len(complaints(cluster.run("alpha", *mpirun, *pack))) == 1
    if is_apart:
        shutil.move(disks[0] / RUN, RUN)
    assert [left_here(place) for place in (".", *disks)] == [["copies", "program", RUN], [], [], []]
    facts = info(RUN)
    assert [facts[key] for key in ("nodes", "hosts", "complete")] == [4, "3", True]
    assert Path(RUN).read_bytes() == recovered(copies)

    commands = trace_commands(RUN, facts["wall_ns"] // 2, facts["wall_ns"])
    for disk in disks[:2]:
        shutil.copy(RUN, disk)
    if is_apart:
        run(BUILD / "tests/bench/exchange", disks[2] / RUN, "ring", 4, 100)
    done = cluster.run("alpha", *mpirun, "ppwmpi", *chained(commands, "spread"), "--then", "waits",
                       cluster.local / RUN, status=1)
    [line] = complaints(done)
    assert line.startswith(f"ppwprof: rank 3 on gamma: {cluster.local / RUN}")
    assert ("is a different file here" if is_apart else "No such file") in line
    assert written("spread") == answers(commands, "alone")
    for disk in disks:
        (disk / RUN).unlink(missing_ok=True)
