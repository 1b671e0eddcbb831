"""Launchers that mpirun or srun starts side by side write one file."""
import os
from pathlib import Path

import pytest

from support.launching import LATE_SECOND_RANK, actor, eventually, left_here, spool_folders
from support.product import info, notices, rows, run

RING_C = """\
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((noinline)) void step(void) { __asm__ volatile(""); }
int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i <= rank; i++)
        step();
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1)
        argv[1][0] == 'a' ? MPI_Abort(MPI_COMM_WORLD, 7) : (exit(7), 0);
    if (argc > 1)
        sleep(60);
    return MPI_Finalize();
}
"""


def build_ring():
    run("ppwmpicc", "-O1", "-x", "c", "-", "-o", "ring", input=RING_C)


def steps(path):
    return rows("profile", path)["step"]["calls"]


def slurm_task(rank, size, **more):
    return {"SLURM_JOB_ID": str(os.getpid()), "SLURM_STEP_ID": "0", "SLURM_PROCID": str(rank),
            "SLURM_STEP_NUM_TASKS": str(size), "SLURM_STEP_NUM_NODES": "1", **more}


def test_either_order_gives_one_file(mpirun):
    build_ring()
    assert run(*mpirun, "-n", "4", "ppwrun", "./ring").stderr.count("ppwrun:") == 1
    run("ppwrun", *mpirun, "-n", "4", "./ring")
    assert [steps("ring-4.ppw"), steps("ring-4.2.ppw")] == [1 + 2 + 3 + 4] * 2
    assert len(left_here()) == 3


@pytest.mark.parametrize("failure", ["exit", "abort"])
def test_a_failing_rank_loses_no_other(mpirun, failure):
    build_ring()
    done = run(*mpirun, "-n", "3", "ppwrun", "-o", "r.ppw", "./ring", failure, status=None)
    assert done.returncode != 0
    eventually(lambda: left_here() == ["r.ppw", "ring"])
    assert steps("r.ppw") == 1 + 2 + 3


def test_jobs_side_by_side_and_runs_in_a_row_stay_apart(mpirun):
    Path("twice").write_text(f"ppwrun {actor()}\nppwrun {actor()} nap 1\n")
    run("sh", "-c", '"$@" -n 2 sh twice & "$@" -n 3 sh twice; wait', "sh", *mpirun)
    files = sorted(Path().glob("*.ppw"))
    assert sorted((info(f)["nodes"], steps(f)) for f in files) == [
        (2, 2), (2, 4), (3, 3), (3, 6)]
    assert spool_folders() == []


def run_tasks(ranks, size, script='ppwrun -o r.ppw "$0"'):
    tasks = "".join(f"SLURM_PROCID={rank} sh -c '{script}' \"$0\" & " for rank in ranks)
    return run("sh", "-c", tasks + "wait", actor(), env=slurm_task(0, size))


def test_slurm_tasks_wait_for_a_late_one_and_keep_the_first_failure():
    run_tasks(range(3), 3, 'sleep 0.$((SLURM_PROCID * 3)); ppwrun -o r.ppw "$0" exit $SLURM_PROCID')
    assert left_here() == ["r.ppw"]
    facts = info("r.ppw")
    assert (steps("r.ppw"), facts["nodes"], facts["exit_status"]) == (3, 3, 1)


def test_a_very_late_rank_is_added_to_its_own_run_and_not_the_next():
    run_tasks(range(2), 2, LATE_SECOND_RANK + 'ppwrun "$0"; ppwrun "$0" nap 1')
    assert [(name, steps(name), info(name)["complete"]) for name in left_here()] == [
        ("actor-2.2.ppw", 4, True), ("actor-2.ppw", 2, True)]


def test_ranks_of_mpi_that_have_no_launcher_are_not_awaited(mpirun):
    build_ring()
    run(*mpirun, "-n", "1", "ppwrun", "-o", "r.ppw", "./ring", ":", "-n", "1", "./ring")
    assert (left_here(), steps("r.ppw")) == (["r.ppw", "ring"], 1)


def test_many_launchers_at_once():
    assert run_tasks(range(24), 24).stderr.count("ppwrun:") == 1
    assert (left_here(), steps("r.ppw")) == (["r.ppw"], 24)


def test_ranks_that_never_come_are_reported():
    assert "Only 2 of the job's 3 ranks" in run_tasks([0, 2], 3).stderr
    assert "missing_ranks" in notices("info", "r.ppw")


def test_a_batch_script_is_no_rank():
    run("ppwrun", actor(), env={"SLURM_JOB_ID": "5", "SLURM_PROCID": "0", "SLURM_NTASKS": "8"})
    assert "missing_ranks" not in notices("info", "actor-1.ppw")


def test_a_missing_rank_is_named_and_keeps_its_place_in_the_size():
    said = run_tasks([1], 5).stderr
    assert "lacks ranks 0, 2-4." in notices("info", "r.ppw")["missing_ranks"]
    assert (info("r.ppw")["nodes"], info("r.ppw")["complete"]) == (5, False)
    [kept] = spool_folders()
    assert f"If none does, remove {kept.resolve()}" in said
