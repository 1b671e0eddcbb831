"""Point-to-point MPI: exact counts, exact matrices, and traces in which every message pairs up."""
import os
from collections import Counter
from pathlib import Path

import pytest

from support.mpi import CANCEL, RECEIVE, RUN, matrix, mpi_calls, record, record_scenario
from support.product import info, notices, rows

EVERY_FORM = r"""
#define TO(tag) out, tag, MPI_CHAR, next, tag, WORLD
#define FROM_ANY in, 4096, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD
#define FROM(tag) in + 100 * tag, 100, MPI_CHAR, previous, tag, WORLD
static void scenario(void)
{
    static char room[9999];
    MPI_Request r[40], p[8];
    MPI_Status status;
    MPI_Message message;
    MPI_Datatype strided;
    int flag, index, done, which[40];

    MPI_Buffer_attach(room, sizeof room);
    for (int i = 0; i < 8; i++)
        MPI_Irecv(FROM_ANY, &r[i]);
    MPI_Barrier(WORLD);
    MPI_Send(TO(1)), MPI_Bsend(TO(2)), MPI_Ssend(TO(3)), MPI_Rsend(TO(4));
    MPI_Isend(TO(5), &r[8]), MPI_Ibsend(TO(6), &r[9]);
    MPI_Issend(TO(7), &r[10]), MPI_Irsend(TO(8), &r[11]);
    MPI_Wait(&r[7], &status);
    assert(status.MPI_TAG == 8 && status.MPI_SOURCE == previous);
    MPI_Waitany(12, r, &index, IGNORE);
    do MPI_Testany(12, r, &index, &flag, IGNORE); while (!flag);
    do MPI_Testsome(12, r, &done, which, MPI_STATUSES_IGNORE); while (!done);
    MPI_Waitsome(12, r, &done, which, MPI_STATUSES_IGNORE);
    do MPI_Testall(12, r, &flag, MPI_STATUSES_IGNORE); while (!flag);

    for (int i = 0; i < 4; i++)
        MPI_Recv_init(FROM((9 + i)), &p[i]);
    MPI_Send_init(TO(9), &p[4]), MPI_Bsend_init(TO(10), &p[5]);
    MPI_Ssend_init(TO(11), &p[6]), MPI_Rsend_init(TO(12), &p[7]);
    for (int turn = 0; turn < 3; turn++) {
        MPI_Startall(4, p);
        MPI_Barrier(WORLD);
        for (int i = 4; i < 8; i++)
            MPI_Start(&p[i]);
        MPI_Waitall(8, p, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(8, p, MPI_STATUSES_IGNORE); /* all inactive */
    for (int i = 0; i < 8; i++)
        MPI_Request_free(&p[i]);

    MPI_Sendrecv(out, 13, MPI_CHAR, next, 13, FROM_ANY, IGNORE);
    MPI_Sendrecv_replace(in, 14, MPI_CHAR, next, 14, MPI_ANY_SOURCE, 14, WORLD, IGNORE);
    MPI_Bsend(TO(15)), MPI_Bsend(TO(16));
    MPI_Mprobe(MPI_ANY_SOURCE, 15, WORLD, &message, IGNORE);
    MPI_Mrecv(in, 99, MPI_CHAR, &message, IGNORE);
    do MPI_Improbe(previous, MPI_ANY_TAG, WORLD, &flag, &message, IGNORE); while (!flag);
    MPI_Imrecv(in, 99, MPI_CHAR, &message, r);
    do MPI_Test(r, &flag, IGNORE); while (!flag);

    MPI_Type_vector(3, 2, 10, MPI_INT, &strided), MPI_Type_commit(&strided);
    MPI_Isend(out, 2, strided, next, 17, WORLD, r), MPI_Request_free(r);
    MPI_Probe(previous, 17, WORLD, IGNORE);
    MPI_Recv(in, 5, strided, previous, 17, WORLD, IGNORE);
    for (int i = 0; i < 20; i++)
        MPI_Irecv(FROM(18), &r[i]), MPI_Isend(out, i, MPI_CHAR, next, 18, WORLD, &r[20 + i]);
    MPI_Waitall(40, r, MPI_STATUSES_IGNORE);

    /* None of these is a message. */
    MPI_Send(out, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, IGNORE);
    MPI_Irecv(in, 9, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, &r[0]);
    MPI_Irecv(FROM(19), &r[1]), MPI_Cancel(&r[1]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    assert(MPI_Send(out, 1, MPI_CHAR, size, 0, WORLD));
    assert(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, WORLD));
    assert(MPI_Send(out, 1, MPI_CHAR, next, 0, MPI_COMM_NULL));
}
"""


def test_every_form_of_sending_receiving_and_completing(mpirun):
    trace = record_scenario(mpirun, 3, EVERY_FORM)
    sizes = [*range(1, 9), *[9, 10, 11, 12] * 3, 13, 14, 15, 16, 48, *range(20)]
    ring = {(rank, (rank + 1) % 3): (len(sizes), sum(sizes)) for rank in range(3)}
    assert matrix() == ring
    pairs = trace.messages()
    assert sorted(send.bytes for send, _ in pairs) == sorted(sizes * 3)
    assert [event.call for event in trace.transfers if event.kind == CANCEL] == ["MPI_Waitall"] * 3
    once = """Init_thread Finalize Ssend Rsend Ibsend Issend Irsend Wait Waitany Waitsome Send_init
        Bsend_init Ssend_init Rsend_init Sendrecv Sendrecv_replace Mprobe Mrecv Imrecv Probe
        Cancel""".split()
    each = dict(dict.fromkeys(once, 1), Irecv=30, Barrier=4, Send=5, Bsend=3, Isend=22, Recv=2,
                Recv_init=4, Startall=3, Start=12, Waitall=6, Request_free=9)
    calls = mpi_calls()
    assert all(calls.pop(name) >= 3 for name in "Test Testany Testsome Testall Improbe".split())
    assert calls == {name: count * 3 for name, count in each.items()}

    record(mpirun, 3, "./program", options=())
    assert matrix() == ring


COMMUNICATORS = r"""
static void pass(MPI_Comm comm, int to, int bytes)
{
    MPI_Sendrecv(out, bytes, MPI_CHAR, to, 0, in, 4096, MPI_CHAR, MPI_ANY_SOURCE, 0, comm, IGNORE);
}
static void scenario(void)
{
    MPI_Comm half, inter, merged, copy;
    MPI_Request r[2];

    MPI_Comm_split(WORLD, rank % 2, -rank, &half); /* 2 0 and 3 1 */
    pass(half, rank / 2, 1);
    MPI_Intercomm_create(half, 0, WORLD, rank % 2 ? 2 : 3, 7, &inter);
    pass(inter, 1 - rank / 2, 10);
    MPI_Bcast(in, 5, MPI_CHAR, rank == 1 ? MPI_ROOT : rank == 3 ? MPI_PROC_NULL : 1, inter);
    MPI_Intercomm_merge(inter, rank % 2, &merged); /* 2 0 3 1 */
    pass(merged, rank == 2 ? 3 : rank == 1 ? 0 : rank == 0 ? 2 : 1, 100);
    for (int i = 0; i < 2; i++) { /* the handle is used again, and freed with a receive open */
        MPI_Comm_idup(i ? half : WORLD, &copy, r), MPI_Wait(r, IGNORE);
        MPI_Irecv(in, 4096, MPI_CHAR, MPI_ANY_SOURCE, 0, copy, r);
        MPI_Send(out, 1000, MPI_CHAR, i ? rank / 2 : rank ^ 1, 0, copy);
        MPI_Comm_free(&copy);
        MPI_Wait(r, IGNORE);
    }
    pass(MPI_COMM_SELF, 0, 3);
}
"""


def test_peers_are_world_ranks_in_every_communicator(mpirun):
    trace = record_scenario(mpirun, 4, COMMUNICATORS)
    expected = {0: (1, 3), 1: (2, 1010), 2: (2, 1001), 3: (1, 100)}
    assert matrix() == {(a, b): expected[a ^ b] for a in range(4) for b in range(4)}
    groups = {send.group for send, _ in trace.messages()}
    assert sorted(trace.groups[group] for group in groups) == sorted([
        [2, 0], [3, 1], [2, 0, 3, 1], [2, 0, 3, 1], [0, 1, 2, 3], [2, 0], [3, 1],
        [0], [1], [2], [3]])
    assert {event.node: (event.root, event.sent, event.received) for event in trace.collectives
            if event.call == "MPI_Bcast"} == {
                0: (2, 0, 5), 1: (2, 5, 0), 2: (2, 0, 5), 3: (0, 0, 0)}


THREADS = r"""
static MPI_Request handed_over[4];
static void *work(void *argument)
{
    int id = (long)argument;
    char got[64];
    MPI_Request r[2];

    for (int i = 0; i < 200; i++) {
        MPI_Irecv(got, 64, MPI_CHAR, MPI_ANY_SOURCE, id, WORLD, &r[0]);
        MPI_Isend(out, i % 50, MPI_CHAR, next, id, WORLD, &r[1]);
        for (int flag = 0; MPI_Testall(2, r, &flag, MPI_STATUSES_IGNORE), !flag;)
            usleep(1);
    }
    MPI_Irecv(in + id, 1, MPI_CHAR, previous, 9, WORLD, &handed_over[id]);
    return NULL;
}
static void scenario(void)
{
    pthread_t threads[4];

    for (long i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++)
        MPI_Send(out, 1, MPI_CHAR, next, 9, WORLD);
    MPI_Waitall(4, handed_over, MPI_STATUSES_IGNORE);
}
"""


def test_requests_are_followed_across_threads(mpirun):
    trace = record_scenario(mpirun, 2, THREADS, level="MPI_THREAD_MULTIPLE")
    assert matrix() == dict.fromkeys([(0, 1), (1, 0)], (804, 16 * sum(range(50)) + 4))
    assert Counter(send.tag for send, _ in trace.messages()) == {
        0: 400, 1: 400, 2: 400, 3: 400, 9: 8}


BUSY = r"""
__attribute__((noinline)) static void spin(MPI_Request *request)
{
    for (int i = 0, flag; i < 5000000; i++)
        MPI_Test(request, &flag, IGNORE), MPI_Iprobe(0, 5, WORLD, &flag, IGNORE);
    for (int i = 0, flag; i < 5000000; i++)
        MPI_Test(request, &flag, IGNORE);
}
static void scenario(void)
{
    MPI_Request request;

    MPI_Irecv(in, 1, MPI_CHAR, 0, 0, WORLD, &request);
    spin(&request);
    for (int i = 0; i < 300000; i++)
        MPI_Send(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
    MPI_Send(out, 1, MPI_CHAR, 0, 0, WORLD);
    MPI_Wait(&request, IGNORE);
}
"""


def test_empty_polls_collapse_and_nothing_is_throttled(mpirun, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "0")
    record_scenario(mpirun, 1, BUSY)
    profile = rows("profile", RUN)
    assert [(profile[name]["calls"], profile[name]["throttled"])
            for name in ("MPI_Test", "MPI_Iprobe", "MPI_Send")] == [
                (10000000, False), (5000000, False), (300001, False)]
    assert not [name for name in ("pthread_create", "pthread_join")
                if profile.get(name, {}).get("calls")]
    assert info(RUN)["events"] < 2 * 300000 + 20000
    assert info(RUN)["nodes"] == info(RUN)["threads"] == 1
    assert "untraced_polls" in notices("profile", RUN, "--from=0")
    if "no_samples" not in notices("profile", RUN):
        for name in ("MPI_Test", "MPI_Iprobe"):
            assert profile[name]["samples"] and profile[name]["total_ns"] > 0


POLLED = r"""
#define UNTIL_FOUND(tag, count, poll, status) \
    MPI_Irecv(in, 4096, MPI_CHAR, MPI_ANY_SOURCE, tag, WORLD, &r[count - 1]); \
    for (int i = 0; i <= 100; i++) { \
        if (i == 100) \
            MPI_Send(out, tag, MPI_CHAR, 0, tag, WORLD); \
        poll; \
        assert(!!found == (i == 100)); \
    } \
    assert(r[count - 1] == MPI_REQUEST_NULL && (status))
static void scenario(void)
{
    MPI_Request r[40];
    MPI_Status s[40];
    int found, at[40];

    for (int i = 0; i < 40; i++)
        r[i] = MPI_REQUEST_NULL;
    UNTIL_FOUND(1, 1, MPI_Test(r, &found, IGNORE), 1);
    UNTIL_FOUND(2, 1, MPI_Test(r, &found, s), s->MPI_TAG == 2);
    UNTIL_FOUND(3, 3, MPI_Testany(3, r, at, &found, IGNORE), *at == 2);
    UNTIL_FOUND(4, 32, MPI_Testall(32, r, &found, MPI_STATUSES_IGNORE), 1);
    UNTIL_FOUND(5, 5, MPI_Testsome(5, r, &found, at, s), *at == 4 && s->MPI_TAG == 5);
    UNTIL_FOUND(6, 40, MPI_Testany(40, r, at, &found, s), *at == 39 && s->MPI_TAG == 6);
}
"""


def test_a_poll_that_succeeds_after_empty_ones_receives_its_message(mpirun):
    trace = record_scenario(mpirun, 1, POLLED)
    assert [(receipt.call, receipt.tag, receipt.bytes) for receipt in trace.transfers
            if receipt.kind == RECEIVE] == [
                (f"MPI_{call}", tag, tag) for tag, call in enumerate(
                    ["Test", "Test", "Testany", "Testall", "Testsome", "Testany"], 1)]
    calls = mpi_calls()
    assert [calls[call] for call in ("Test", "Testany", "Testall", "Testsome")] == [
        202, 202, 101, 101]


YIELDING = r"""
#include <time.h>
static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}
__attribute__((noinline)) static void work(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 10000; i++)
            ;
}
static void scenario(void)
{
    double polled = 0;

    for (int round = 0; round < 10; round++) {
        MPI_Request request;

        work(rank ? 0.002 : 0.03);
        if (rank == 0) {
            MPI_Send(out, 1, MPI_CHAR, 1, 0, WORLD);
            continue;
        }
        MPI_Irecv(in, 1, MPI_CHAR, 0, 0, WORLD, &request);
        polled -= MPI_Wtime();
        for (int found = 0; !found;)
            MPI_Test(&request, &found, IGNORE);
        polled += MPI_Wtime();
    }
    if (rank)
        fprintf(fopen("polled", "w"), "%f", polled);
}
"""


@pytest.mark.parametrize("mpirun", ["openmpi"], indirect=True)
def test_a_poll_that_yields_its_processor_gets_the_time(mpirun):
    one_processor = ["taskset", "-c", min(os.sched_getaffinity(0))]
    record_scenario([*one_processor, *mpirun], 2, YIELDING)
    if "no_samples" in notices("profile", RUN):
        pytest.skip("this machine gives no samples")
    assert rows("profile", RUN)["MPI_Test"]["self_ns"] == pytest.approx(
        float(Path("polled").read_text()) * 1e9, rel=0.15)


VERSION_4 = r"""
static void scenario(void)
{
    MPI_Request r[2];
    MPI_Count counts[] = { 1, 2 };
    MPI_Aint places[] = { 0, 1 };

    MPI_Irecv_c(in, 99, MPI_CHAR, previous, 1, WORLD, r);
    MPI_Send_c(out, 1, MPI_CHAR, next, 1, WORLD), MPI_Wait(r, IGNORE);
    MPI_Isendrecv(out, 20, MPI_CHAR, next, 2, in, 20, MPI_CHAR, previous, 2, WORLD, r);
    MPI_Wait(r, IGNORE);
    MPI_Psend_init(out, 3, 100, MPI_CHAR, next, 3, WORLD, MPI_INFO_NULL, &r[0]);
    MPI_Precv_init(in, 3, 100, MPI_CHAR, previous, 3, WORLD, MPI_INFO_NULL, &r[1]);
    MPI_Startall(2, r), MPI_Pready_range(0, 2, r[0]), MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Request_free(&r[0]), MPI_Request_free(&r[1]);
    MPI_Allgatherv_init_c(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD,
                          MPI_INFO_NULL, r);
    for (int i = 0; i < 2; i++)
        MPI_Start(r), MPI_Wait(r, IGNORE);
    MPI_Request_free(r);
}
"""


@pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)
def test_large_counts_partitions_and_persistent_collectives(mpirun):
    trace = record_scenario(mpirun, 2, VERSION_4)
    assert matrix() == {(0, 1): (3, 321), (1, 0): (3, 321)}
    assert len(trace.messages()) == 6
    assert sorted((event.node, event.sent, event.received) for event in trace.collectives
                  if event.call == "MPI_Start") == [(0, 4, 12)] * 2 + [(1, 8, 12)] * 2
