"""Builds and records MPI programs, and pairs up the messages in their traces."""
import json
from collections import defaultdict, namedtuple

from support.product import BUILD, run, view

RUN = "run.ppw"
MPIRUN = {"openmpi": ["mpirun.openmpi"], "mpich": ["mpirun.mpich", "-launcher", "fork"]}
ON_ONE_SMALL_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo", "UCX_TLS": "self,sm",
    # hwloc looks for GPUs on every X display, and ends the rank if that server stops meanwhile.
    "HWLOC_COMPONENTS": "-gl",
}
PRELUDE = """\
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
static int rank, size, next, previous;
static char out[4096], in[4096];
static void scenario(void);
int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, LEVEL, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    scenario();
    return MPI_Finalize();
}
"""

# As format/wire/event.h numbers them.
TRANSFER, COLLECTIVE, ACQUIRE, RELEASE, IO = 6, 7, 12, 13, 17
FORK, JOIN, BEGIN, END = 8, 9, 10, 11
THREAD, PROCESS, TEAM, TASK = range(4)
SEND, RECEIVE, PUT, GET, ATOMIC, POST, COMPLETE, CANCEL = range(8)
BARRIER, ONE_TO_ALL, ALL_TO_ONE, ALL_TO_ALL, SCAN, NEIGHBOURS = range(6)
Note = namedtuple("Note", "event node ns call args")
Transfer = namedtuple("Transfer", "node ns call kind peer bytes group tag request")
Collective = namedtuple("Collective", "node ns call kind group root sent received request")


def record(mpirun, ranks, *command, options=("--trace",)):
    done = run("ppwrun", f"--output={RUN}", *options, *mpirun, "-n", ranks, *command)
    run("ppwprof", "check", RUN)
    return done


def record_scenario(mpirun, ranks, text, level="MPI_THREAD_SINGLE"):
    run("ppwmpicc", "-O1", "-w", "-pthread", f"-DLEVEL={level}", "-x", "c", "-", "-o", "program",
        input=PRELUDE + text)
    record(mpirun, ranks, "./program")
    return Trace()


def matrix():
    return {(row["from"], row["to"]): (row["operations"], row["bytes"])
            for row in view("transfers", RUN)["rows"]}


def mpi_calls():
    return {row["name"][4:]: row["calls"] for row in view("profile", RUN)["rows"]
            if row["name"].startswith("MPI_") and row["calls"]}


def listing():
    lines = run(BUILD / "tests/support/list-notes", RUN).stdout.splitlines()
    return [json.loads(line) for line in lines]


def notes(lines=None):
    """The events that have arguments, in order of time."""
    return sorted((Note(*line[:4], line[4:]) for line in lines or listing() if line[0] != "group"),
                  key=lambda note: note.ns)


class Trace:
    """Loading it checks that every request ends once and that all collectives line up."""

    def __init__(self):
        lines = listing()
        self.groups = {line[1]: line[2:] for line in lines if line[0] == "group"}
        self.notes = notes(lines)
        self.groups[0] = sorted({note.node for note in self.notes
                                 if note.call in ("MPI_Finalize", "shmem_finalize")})
        self.transfers, self.collectives, self.receives = [], [], []
        self.follow_requests()
        sequences = defaultdict(lambda: defaultdict(list))
        for event in self.collectives:
            sequences[event.group][event.node].append((event.call, event.kind))
        for group, by_node in sequences.items():
            assert sorted(by_node) == sorted(self.groups[group])
            assert len({tuple(sequence) for sequence in by_node.values()}) == 1

    def follow_requests(self):
        """Leaves the receives in the order in which they were posted."""
        opened = {}
        for place, note in enumerate(self.notes):
            if note.event == COLLECTIVE:
                self.collectives.append(event := Collective(*note[1:4], *note.args))
            elif note.event == TRANSFER:
                self.transfers.append(event := Transfer(*note[1:4], *note.args))
            else:
                continue
            key = (event.node, event.request)
            if note.event == TRANSFER and event.kind in (RECEIVE, COMPLETE, CANCEL):
                posted = opened.pop(key) if event.request else place
                if event.kind == RECEIVE:
                    self.receives.append((posted, event))
            elif event.request:
                assert key not in opened
                opened[key] = place
        assert not opened
        self.receives = [event for _, event in sorted(self.receives)]

    def messages(self):
        """Pairs sends with receives by MPI's rule of order, and checks that none is left over."""
        sends = defaultdict(list)
        for event in self.transfers:
            if event.kind == SEND:
                sends[event.node, event.peer, event.group, event.tag].append(event)
        pairs = [(sends[event.peer, event.node, event.group, event.tag].pop(0), event)
                 for event in self.receives]
        assert not any(sends.values())
        assert all(send.bytes == receive.bytes for send, receive in pairs)
        return pairs
