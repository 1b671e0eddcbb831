"""What each target starts from: small sound inputs, and the real runs that some of them edit."""
import os
import random
import shutil
import struct
from pathlib import Path

from support import perfsuite
from support.exchanging import exchanges
from support.mpi import ON_ONE_SMALL_MACHINE
from support.product import ROOT, run
from support.simulated import Simulation
from support.synchronising import RUN

THREADS = r"""
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
__attribute__((noinline)) int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    for (volatile int i = 0; i < 2000000; i++) {}
    pthread_mutex_unlock(&lock);
    return malloc(fib(6));
}
int main(int argc, char **argv)
{
    pthread_t thread;
    FILE *file = tmpfile();
    pthread_create(&thread, NULL, work, NULL);
    fprintf(file, "%p", work(NULL));
    fclose(file);
    pthread_join(thread, NULL);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 4; i++)
        work(NULL);
    if (argc > 1)
        raise(SIGKILL);
}
"""
RANKS = r"""
#include <mpi.h>
int main(void)
{
    int rank, sum;
    MPI_Comm pair;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &pair);
    for (int i = 0; i < 3; i++) {
        MPI_Irecv(&sum, 1, MPI_INT, rank, i, pair, &request);
        MPI_Send(&rank, 1, MPI_INT, rank, i, pair);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, pair);
    }
    return MPI_Finalize();
}
"""
SELECTIVE = b"""\xef\xbb\xbf# comment\r\nEXCLUDE_START\r\nlogging.c:*\nmesh::Cell::get*\nEXCLUDE_END

INCLUDE_START
solver.c:[a-r]?lax
std::vector::push_back
INCLUDE_END
"""
REQUESTS = b"""# comment
counters events=page-faults set=cycles,instructions every=cycles:1000\r
CPU load period=0.5
"./lib queue.so" period=off
"""
WORKSPACE = b"""<?xml version="1.0" encoding="UTF-8"?>
<ppw-workspace version="1"><!-- kept -->
<revision name="a &amp; b"><run path="../x.ppw"/><run path-escaped="%FF.ppw"/></revision>
<revision name-escaped="%01"/><metric name="r" formula="a/b"/><layout of="window" view="tree"/>
</ppw-workspace>
"""


def record(name, *options_and_command):
    """Keeps the run, and its spools as they were before packing."""
    *options, command = options_and_command
    run("ppwrun", f"--output=runs/{name}.ppw", "--trace", "--trace-buffer=4096", *options,
        "sh", "-c", f'{command}; cp -r "$PPW_SPOOL" spools/{name}', env=ON_ONE_SMALL_MACHINE)


def make_bases():
    """Fills runs/ and spools/ in the current folder."""
    os.mkdir("runs")
    os.mkdir("spools")
    Path("threads.c").write_text(THREADS)
    Path("ranks.c").write_text(RANKS)
    run("ppwcc", "-O1", "-fopenmp", "threads.c", "-o", "threads")
    run("ppwmpicc", "-O1", "ranks.c", "-o", "ranks")
    record("counted", "--counters=task-clock,page-faults", "--interval=0.002", "./threads")
    record("killed", "--heap", "--io", "./threads kill")
    record("ranks", "mpirun -n 2 ./ranks")
    exchanges("runs/exchanges.ppw")
    Simulation(1, 8, 1000)
    os.rename(RUN, "runs/simulated.ppw")
    shutil.copy(ROOT / "tests/fixtures/version-1/ring.ppw", "runs")


def uses(tails):
    """Each of the things that use.c does, with each of the tails."""
    return [struct.pack("<I", use) + tail for use in range(48) for tail in tails]


def events():
    """Calls of each class on each location, with the events that they carry."""
    chance = random.Random(1)

    def call(location):
        kind = chance.randrange(4, 21)
        carried = [kind * 4 + location, 1, 6, *(chance.randrange(3) for _ in range(6))]
        return [chance.randrange(21, 64) * 4 + location, 9, *carried, location, 20]

    return uses([bytes(byte for turn in range(24) for byte in call(turn % 4))])


def chunks():
    def chunk(location, depth, *columns):
        return bytes([location, depth]) + b"".join(
            bytes([len(column), *column]) for column in columns) + b"\0\0"

    send, mark = [8, 0, 1, 8, 0], [3, 11, 2, 104, 105]
    return uses([chunk(0, 0, [40, 34, 6, 0, 4], [1] * 5, send + mark, [])
                 + chunk(0, 1, [0], [5], [], [9, 7])])


def protocol():
    body = bytes([2, 0, 5, 2]) + b"ls" + bytes([6, 9])
    return [b"ppw-agent protocol 1\n" + struct.pack("<BBII", 0xfe, kind, len(each), 7) + each
            for kind in range(128) for each in (b"", body)]


def perfsuite_reports():
    reports = [perfsuite.counting_report(1, PAPI_TOT_CYC=5), perfsuite.profile_report(2)]
    return [text.encode() for text in (*reports, f"<multihwpcreport>{reports[0] * 2}"
                                                 "</multihwpcreport>")]


SEEDS = {
    "chunks": chunks,
    "events": events,
    "spools": lambda: uses([bytes([base, 0, 0, 40, 1]) for base in range(3)]),
    "store": lambda: uses([bytes([base, 0, 0, 16, 2, 0, 5]) for base in range(6)]),
    "workspaces": lambda: [WORKSPACE],
    "selective-files": lambda: [SELECTIVE],
    "requests": lambda: [REQUESTS],
    "protocol": protocol,
    "perfsuite": perfsuite_reports,
}
