"""Finds a serial phase and a quadratic term in real programs of each programming model.

The programs sleep, so that they scale on two processors, and they time themselves."""
import re
from pathlib import Path

import pytest
from pytest import approx

from support.building import need
from support.mpi import ON_ONE_SMALL_MACHINE
from support.product import rows, run, view

SIZES = (1, 2, 3, 4)
MS = 1_000_000
PLANTED = {"set_up": lambda p: 100, "solve": lambda p: 240 / p, "pair_up": lambda p: 30 * p * p}
ON_TIME = 0.03  # with times this close, any law that fits them predicts within 10%
TRIES = 3

PHASES = r"""#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static int size;
static double took[3][4];
static inline __attribute__((always_inline)) double nap(double ms)
{
    struct timespec from, to;
    clock_gettime(CLOCK_MONOTONIC, &from);
    usleep(ms * 1000);
    clock_gettime(CLOCK_MONOTONIC, &to);
    return (to.tv_sec - from.tv_sec) * 1e9 + to.tv_nsec - from.tv_nsec;
}
__attribute__((noinline)) void set_up(void) { took[0][0] = nap(100); }
__attribute__((noinline)) void solve(int me) { took[1][me] = nap(240.0 / size); }
__attribute__((noinline)) void pair_up(int me) { took[2][me] = nap(30 * size * size); }
static void report(void)
{
    for (int me = 0; me < size; me++)
        printf("set_up %.0f solve %.0f pair_up %.0f\n", took[0][me], took[1][me], took[2][me]);
}
"""
MODELS = {
    "mpi": (["ppwmpicc"], ["mpirun.openmpi", "-n"], """#include <mpi.h>
        int main(void)
        {
            int me;
            MPI_Init(0, 0);
            MPI_Comm_rank(MPI_COMM_WORLD, &me), MPI_Comm_size(MPI_COMM_WORLD, &size);
            if (me == 0)
                set_up();
            MPI_Barrier(MPI_COMM_WORLD), solve(me), pair_up(me), report();
            return MPI_Finalize();
        }"""),
    "shmem": (["ppwshmemcc"], ["oshrun", "--mca", "memory", "^patcher", "-n"], """#include <shmem.h>
        int main(void)
        {
            shmem_init(), size = shmem_n_pes();
            if (shmem_my_pe() == 0)
                set_up();
            shmem_barrier_all(), solve(shmem_my_pe()), pair_up(shmem_my_pe()), report();
            shmem_finalize();
        }"""),
    "openmp": (["ppwcc", "-fopenmp"], None, """#include <omp.h>
        int main(int argc, char **argv)
        {
            size = atoi(argv[1]), set_up();
        #pragma omp parallel num_threads(size)
            solve(omp_get_thread_num()), pair_up(omp_get_thread_num());
            report();
        }"""),
    "pthreads": (["ppwcc", "-pthread"], None, """#include <pthread.h>
        static void *work(void *me) { return solve((long)me), pair_up((long)me), NULL; }
        int main(int argc, char **argv)
        {
            pthread_t threads[4];
            size = atoi(argv[1]), set_up();
            for (long me = 0; me < size; me++)
                pthread_create(&threads[me], 0, work, (void *)me);
            for (long me = 0; me < size; me++)
                pthread_join(threads[me], 0);
            report();
        }"""),
}
SETTINGS = {**ON_ONE_SMALL_MACHINE, "PPW_MPICC": "mpicc.openmpi", "OMP_WAIT_POLICY": "passive"}


def record(launcher, size):
    """Checks the recorded times against the program's own, and returns whether they are those that
    were planted. A busy machine may spoil a run, so there are a few tries."""
    command = [*launcher, size, "./a.out"] if launcher else ["./a.out", size]
    planted = {name: law(size) * MS for name, law in PLANTED.items()}
    agreed = False
    for _ in range(TRIES):
        done = run("ppwrun", "--trace", f"--output={size}.ppw", *command, env=SETTINGS)
        took = {name: max(map(float, re.findall(rf"{name} (\d+)", done.stdout)))
                for name in PLANTED}
        found = rows("function-scaling", f"{size}.ppw")
        recorded = {name: found[name]["time_ns"] for name in PLANTED}
        agrees = recorded == approx(took, rel=0.1) and found["solve"]["nodes"] == size
        agreed |= agrees
        if agrees and recorded == approx(planted, rel=ON_TIME):
            return True
    assert agreed, (found, took)
    return False


@pytest.mark.parametrize("model", MODELS)
def test_a_serial_phase_and_a_quadratic_term_are_found(model):
    compiler, launcher, main = MODELS[model]
    if launcher:
        need(launcher[0])
    Path("a.c").write_text(PHASES + main)
    run(*compiler, "-O1", "a.c", env=SETTINGS)
    on_time = [record(launcher, size) for size in SIZES]
    runs = [f"{size}.ppw" for size in SIZES]

    whole = view("scaling", *runs)["rows"]
    assert all(row["serialisation_efficiency"] * row["transfer_efficiency"]
               == approx(row["communication_efficiency"]) for row in whole)
    if not all(on_time):
        pytest.skip("the times are right, but the machine is too busy to plant a law")
    found = rows("function-scaling", "--nodes=4", *runs)
    assert (found["set_up"]["cause"], found["pair_up"]["cause"]) == ("serial", "extra work")
    assert found["set_up"]["lost_ns"] == approx(75 * MS, rel=0.1)
    assert found["pair_up"]["lost_ns"] == approx(472.5 * MS, rel=0.1)
    laws = rows("model", "--predict=5", *runs)
    for name, law in PLANTED.items():
        assert laws[name]["predicted_ns"] == approx(law(5) * MS, rel=0.1), laws[name]["law"]
    assert laws["pair_up"]["exponent"] + laws["pair_up"]["log_exponent"] / 2 > 1.5
