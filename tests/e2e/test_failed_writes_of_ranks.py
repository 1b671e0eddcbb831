"""The same faults while several ranks are recorded and packed: no rank's data is lost unsaid."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.faults import LONG, WRITES, Stage
from support.product import notices, rows, run, view
from support.solver_runs import solver

KINDS = ["ENOSPC", "EIO+", "SIGKILL"]
# MPI itself lives on write() and ftruncate(), and would hang or end without them.
CALLS = (*(call for call in WRITES if call not in ("write", "ftruncate")), "unlink", "unlinkat")
RECORD = ["ppwrun", "--trace", "--output=run.ppw"]
PROGRAM = r"""
#include <sys/uio.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
__attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }
int main(void)
{
#ifdef WITH_MPI
    MPI_Init(0, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    for (int i = 0; i < 100; i++)
        leaf();
    writev(1, &(struct iovec){ "done\n", 5 }, 1);
}
"""
# As srun would start it on two hosts, which share the output's folder but not $1.
TWO_HOSTS = """spools=$1; shift
for rank in 0 1; do
    SLURM_PROCID=$rank SLURM_NODEID=$rank unshare --map-root-user --uts sh -c \\
        'hostname host$SLURM_PROCID; exec "$@"' sh "$@" --spool-dir="$spools" ../program &
done
wait"""


def with_mpich(test):
    test = pytest.mark.skipif(not LONG, reason="takes minutes; set PPW_TEST_LONG=1")(test)
    return pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)(test)


def build(wrapper, *flags):
    run(wrapper, "-O1", *flags, "-x", "c", "-", "-o", "program", input=PROGRAM)
    return solver("before/run.ppw").read_bytes()


def check_recording(done, old, *places):
    """If both ranks ran, the file has both, at least after recovery, or says which it lacks."""
    def is_whole():
        return rows("profile", "now/run.ppw").get("leaf", {}).get("calls") == 200

    run("ppwprof", "check", "now/run.ppw")
    if done.stdout != "done\n" * 2 or is_whole():
        return
    said = done.stderr + run("ppwrun", "--recover", ".", *places, "--output=run.ppw", cwd="now",
                             status=None).stderr
    if Path("now/run.ppw").read_bytes() == old:
        assert "wrote no file" in said, said
    else:
        assert is_whole() or notices("info", "now/run.ppw").keys() & {
            "lost_calls", "lost_processes", "missing_ranks"}, said
        # Only a spool that could not be written may be missing.
        assert is_whole() or "fallocate" in done.args[done.args.index("-o") + 3], said


@with_mpich
@pytest.mark.parametrize("is_in_front", [True, False])
def test_ranks_on_one_host(mpirun, is_in_front):
    old = build("ppwmpicc", "-DWITH_MPI")
    launcher = [*mpirun, "-n", "2"]
    stage = Stage(*(RECORD + launcher if is_in_front else launcher + RECORD), "../program",
                  calls=CALLS)
    assert rows("profile", "now/run.ppw")["leaf"]["calls"] == 200
    for _, done in stage.faults(KINDS, 1):
        check_recording(done, old)


def test_ranks_that_copy_their_spools_from_two_hosts(monkeypatch):
    if run("unshare", "--map-root-user", "--uts", "true", status=None).returncode:
        pytest.skip("namespaces are not allowed here")
    for name, value in dict(JOB_ID=os.getpid(), STEP_ID=0, STEP_NUM_TASKS=2, STEP_NUM_NODES=2,
                            STEP_TASKS_PER_NODE="1(x2)").items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    old = build("ppwcc")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as spools:
        stage = Stage("sh", "-c", TWO_HOSTS, "sh", spools, *RECORD, calls=CALLS)
        assert rows("profile", "now/run.ppw")["leaf"]["calls"] == 200
        for _, done in stage.faults(KINDS, 1, most=3):
            check_recording(done, old, spools)
            for left in Path(spools).iterdir():
                shutil.rmtree(left)


@with_mpich
def test_packing_under_mpirun_can_be_done_again(mpirun):
    old = build("ppwmpicc", "-DWITH_MPI")
    Path("before").rename("now")  # where the spools expect the output
    run(*RECORD, "--pack-later", *mpirun, "-n", "2", "../program", cwd="now")
    Path("now").rename("before")
    stage = Stage(*mpirun, "-n", "2", "ppwmpi", "pack", "run.ppw", calls=CALLS)
    new = view("tree", "now/run.ppw")["rows"]
    assert rows("profile", "now/run.ppw")["leaf"]["calls"] == 200
    for _, done in stage.faults(KINDS, 1):
        if Path("now/run.ppw").read_bytes() == old:
            assert done.returncode != 0
            run("ppwrun", "--recover", "run.ppw", cwd="now")
        assert view("tree", "now/run.ppw")["rows"] == new
