"""Jobs that hang or that MPI aborts, and runtimes that the recorder cannot reach."""
import contextlib
import os
import signal
from pathlib import Path

import pytest

from support.launching import eventually, started
from support.mpi import PRELUDE, RUN
from support.product import notices, run, view

DEADLOCK = r"""
    static int query(void *state, MPI_Status *status) { return 0; }
    static int release(void *state) { return 0; }
    static int cancel(void *state, int is_complete) { return 0; }
    static void scenario(void) {
        MPI_Comm backwards, half, across;
        MPI_Request requests[9];
        dprintf(1, "%d\n", getpid());
        MPI_Comm_split(WORLD, 0, -rank, &backwards);
        MPI_Comm_split(WORLD, rank % 2, rank, &half);
        MPI_Intercomm_create(half, 0, WORLD, !(rank % 2), 0, &across);
        MPI_Sendrecv(out, 1, MPI_CHAR, next, 1, in, 1, MPI_CHAR, previous, 1, WORLD, IGNORE);
        MPI_Comm_set_name(backwards, "/secret/backwards");
        if (rank == 0)
            MPI_Recv(in, 1, MPI_CHAR, 3, 7, backwards, IGNORE);
        if (rank == 1)
            MPI_Ssend(out, 1, MPI_CHAR, 1, 8, across);
        if (rank == 2) {
            requests[0] = MPI_REQUEST_NULL;
            MPI_Irecv(in, 1, MPI_CHAR, MPI_PROC_NULL, 2, WORLD, &requests[1]);
            MPI_Recv_init(in, 1, MPI_CHAR, 0, 3, WORLD, &requests[2]);
            MPI_Recv_init(in + 1, 1, MPI_CHAR, 4, 4, WORLD, &requests[3]);
            MPI_Start(&requests[3]);
            MPI_Irecv(in + 2, 1, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[4]);
            MPI_Ibarrier(WORLD, &requests[5]);
            for (int i = 6; i < 9; i++)
                MPI_Issend(out, 1, MPI_CHAR, 3, i, WORLD, &requests[i]);
            MPI_Waitall(9, requests, MPI_STATUSES_IGNORE);
        }
        if (rank == 3) { /* MPICH gives the second request the handle of the first */
            MPI_Irecv(in, 1, MPI_CHAR, 4, 5, WORLD, requests);
            for (int is_done = 0; !is_done;)
                MPI_Test(requests, &is_done, IGNORE);
            MPI_Grequest_start(query, release, cancel, NULL, requests);
            MPI_Wait(requests, IGNORE);
        }
        MPI_Send(out, 1, MPI_CHAR, 3, 5, WORLD);
        MPI_Barrier(half);
    }"""
STOPS = [
    ("MPI_Recv", "rank 1 to send tag 7 on /secret/backwards"),
    ("MPI_Ssend", "rank 2 to receive tag 8 on an unnamed communicator"),
    ("MPI_Waitall", "one or more of: rank 4 to send tag 4, any rank to send any tag, a collective, "
                    "rank 3 to receive tag 6, and up to 2 more"),
    ("MPI_Wait", "an operation without a known peer"),
    ("MPI_Barrier", None)]


def last_calls(path, columns="name waits_for"):
    return [tuple(row[column] for column in columns.split())
            for row in view("last-calls", path)["rows"] if row["thread"] == 0]


def is_deadlocked():
    run("ppwrun", "--snapshot", "--output=now.ppw")
    stops = last_calls("now.ppw")
    return [(name, bool(text)) for name, text in stops] == [
        (name, bool(text)) for name, text in STOPS]


def test_a_killed_deadlock_says_who_waited_for_whom(mpirun):
    run("ppwmpicc", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "-x", "c", "-", input=PRELUDE + DEADLOCK)
    with started("ppwrun", "-o", RUN, *mpirun, "-n", len(STOPS), "./a.out") as job:
        ranks = [int(job.stdout.readline()) for _ in STOPS]
        try:
            eventually(is_deadlocked)
        finally:
            for number in signal.SIGSTOP, signal.SIGKILL:  # so that none sees another die
                for pid in ranks:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, number)
        job.communicate()
    assert last_calls(RUN) == last_calls("now.ppw") == STOPS
    assert last_calls(RUN, "awaited peer tag communicator")[:3] == [
        (1, 1, 7, "/secret/backwards"), (1, 2, 8, None), (6, None, None, None)]
    assert f"Rank 0 waits for {STOPS[0][1]}; rank 1 waits for" in notices("findings", RUN)["stops"]
    run("ppwprof", "slice", RUN, "--anonymous", "--nodes=0,2", "--output=part.ppw")
    assert last_calls("part.ppw") == [("MPI_Recv", "rank 1 to send tag 7 on backwards"), STOPS[2]]


def test_an_aborted_rank_is_unfinished_and_the_file_is_announced(mpirun):
    run("ppwmpicc", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "-x", "c", "-", input=PRELUDE + """
        static void scenario(void) {
            MPI_Barrier(WORLD);
            if (rank == 1)
                MPI_Abort(WORLD, 7);
            MPI_Barrier(WORLD);
        }""")
    run("sh", "-c", '"$@" 2>>said', "sh", *mpirun, "-n", 2, "ppwrun", "-o", RUN, "./a.out",
        status=None)
    eventually(lambda: f"ppwrun: wrote {RUN}" in Path("said").read_text())
    ends = {row["node"]: row for row in view("last-calls", RUN)["rows"] if row["thread"] == 0}
    assert ends[1]["path"].endswith("MPI_Abort") and not ends[1]["complete"]
    assert "ranks 0-1" in notices("info", RUN)["unfinished"]


@pytest.mark.parametrize("start, notice", [
    ("PMPI_Init", "static_mpi"), ("shmem_init", "static_shmem"), ("MPI_Init", None)])
def test_a_library_inside_the_executable_gives_a_notice(start, notice):
    run("gcc", "-x", "c", "-",
        input=f"int {start}(void) {{ return 0; }} int main(void) {{ return {start}(); }}")
    run("ppwrun", "-o", RUN, "./a.out")
    assert {id for id in notices("info", RUN) if "static" in id} == {notice} - {None}
