"""MPI's collectives, one-sided calls and files."""
from support.mpi import (ACQUIRE, ALL_TO_ALL, ALL_TO_ONE, ATOMIC, BARRIER, GET, IO, NEIGHBOURS,
                         ONE_TO_ALL, PUT, RELEASE, SCAN, matrix, mpi_calls, record_scenario)

# On two ranks: the arguments, the kind, and the bytes that ranks 0 and 1 send and receive.
# Where MPI ignores a count and type, they are junk.
JUNK = "-7, MPI_DATATYPE_NULL"
LIST = "counts, places"
CASES = [
    ("Barrier", "WORLD", BARRIER, (0, 0, 0, 0)),
    ("Bcast", "in, 3, MPI_INT, 1, WORLD", ONE_TO_ALL, (0, 12, 12, 0)),
    ("Gather", "out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD", ALL_TO_ONE, (8, 0, 8, 16)),
    ("Gather", "rank ? MPI_IN_PLACE : out, rank ? 99 : 2, MPI_INT, in, 2, MPI_INT, 1, WORLD",
     ALL_TO_ONE, (8, 0, 8, 16)),
    ("Gatherv", "out, rank + 1, MPI_INT, in, rank ? counts : NULL, places, MPI_INT, 1, WORLD",
     ALL_TO_ONE, (4, 0, 8, 12)),
    ("Scatter", "out, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD", ONE_TO_ALL, (0, 8, 16, 8)),
    ("Scatterv", f"out, {LIST}, MPI_INT, rank ? MPI_IN_PLACE : in, 1, MPI_INT, 1, WORLD",
     ONE_TO_ALL, (0, 4, 12, 8)),
    ("Allgather", f"MPI_IN_PLACE, {JUNK}, in, 2, MPI_INT, WORLD", ALL_TO_ALL, (8, 16, 8, 16)),
    ("Allgatherv", f"MPI_IN_PLACE, {JUNK}, in, {LIST}, MPI_INT, WORLD", ALL_TO_ALL, (4, 12, 8, 12)),
    ("Alltoall", f"MPI_IN_PLACE, {JUNK}, in, 3, MPI_INT, WORLD", ALL_TO_ALL, (24, 24, 24, 24)),
    ("Alltoallv", f"out, {LIST}, MPI_INT, in, own, places, MPI_INT, WORLD", ALL_TO_ALL,
     (12, 8, 12, 16)),
    ("Alltoallw", f"out, {LIST}, types, in, own, places, own_types, WORLD", ALL_TO_ALL,
     (20, 8, 20, 32)),
    ("Reduce", "rank ? MPI_IN_PLACE : out, in, 2, MPI_INT, MPI_SUM, 1, WORLD", ALL_TO_ONE,
     (8, 0, 8, 8)),
    ("Allreduce", "MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_SUM, WORLD", ALL_TO_ALL, (16, 16, 16, 16)),
    ("Reduce_scatter", "out, in, counts, MPI_INT, MPI_SUM, WORLD", ALL_TO_ALL, (12, 4, 12, 8)),
    ("Reduce_scatter_block", "out, in, 2, MPI_INT, MPI_SUM, WORLD", ALL_TO_ALL, (16, 8, 16, 8)),
    ("Scan", "out, in, 1, MPI_INT, MPI_SUM, WORLD", SCAN, (4, 4, 4, 4)),
    ("Exscan", "out, in, 1, MPI_INT, MPI_SUM, WORLD", SCAN, (4, 4, 4, 4)),
    ("Neighbor_allgather", "out, 2, MPI_INT, in, 2, MPI_INT, line", NEIGHBOURS, (8, 8, 8, 8)),
    ("Neighbor_allgatherv", f"out, 1, MPI_INT, in, {LIST}, MPI_INT, arrow", NEIGHBOURS,
     (4, 0, 4, 4)),
    ("Neighbor_alltoall", "out, 3, MPI_INT, in, 3, MPI_INT, arrow", NEIGHBOURS, (12, 0, 0, 12)),
    ("Neighbor_alltoallv", "out, own, places, MPI_INT, in, other, places, MPI_INT, line",
     NEIGHBOURS, (4, 8, 8, 4)),
    ("Neighbor_alltoallw", "out, counts, offsets, types, in, counts, offsets, types, arrow",
     NEIGHBOURS, (4, 0, 0, 4)),
]
COLLECTIVES = r"""
static void scenario(void)
{
    int counts[] = { 1, 2 }, places[] = { 0, 64 }, own[] = { rank + 1, rank + 1 };
    int other[] = { 2 - rank, 2 - rank }, no = 0;
    MPI_Aint offsets[] = { 0, 64 };
    MPI_Datatype types[] = { MPI_INT, MPI_DOUBLE }, own_types[] = { types[rank], types[rank] };
    MPI_Comm line, arrow;
    MPI_Request request;

    MPI_Cart_create(WORLD, 1, &size, &no, 0, &line);
    MPI_Dist_graph_create_adjacent(WORLD, rank, &next, MPI_UNWEIGHTED, !rank, &next, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &arrow);
    %s
}
"""


def test_each_collective_has_its_kind_root_and_bytes(mpirun):
    calls = "".join(
        f"MPI_{name}({arguments});\n"
        f"MPI_I{name.lower()}({arguments}, &request), MPI_Wait(&request, IGNORE);\n"
        for name, arguments, _, _ in CASES)
    trace = record_scenario(mpirun, 2, COLLECTIVES % calls)
    for rank in (0, 1):
        assert [(event.call, event.kind, event.root, event.sent, event.received)
                for event in trace.collectives if event.node == rank][2:-1] == [
            (f"MPI_{form}", kind, 2 * (kind in (ONE_TO_ALL, ALL_TO_ONE)), *sizes[2 * rank:][:2])
            for name, _, kind, sizes in CASES for form in (name, f"I{name.lower()}")]
    assert matrix() == {}


WINDOWS_AND_FILES = r"""
static void reach(void)
{
    MPI_Comm reversed;
    MPI_Win window;
    MPI_Request r[4];
    int *base, other = rank;

    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Win_allocate(4096, 4, MPI_INFO_NULL, reversed, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, other, 10, 2, MPI_INT, window);
    MPI_Accumulate(out, 3, MPI_INT, other, 20, 3, MPI_INT, MPI_SUM, window);
    MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window), MPI_Win_unlock(0, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, in, 4, MPI_INT, other, 0, 4, MPI_INT, MPI_NO_OP, window);
    MPI_Fetch_and_op(out, in, MPI_LONG, other, 30, MPI_SUM, window);
    MPI_Compare_and_swap(out, out + 8, in, MPI_INT, other, 40, window);
    MPI_Rput(out, 5, MPI_INT, other, 50, 5, MPI_INT, window, &r[0]);
    MPI_Rget(in, 6, MPI_INT, other, 60, 6, MPI_INT, window, &r[1]);
    MPI_Raccumulate(out, 7, MPI_INT, other, 70, 7, MPI_INT, MPI_SUM, window, &r[2]);
    MPI_Rget_accumulate(out, 8, MPI_INT, in + 99, 8, MPI_INT, other, 80, 8, MPI_INT, MPI_SUM,
                        window, &r[3]);
    MPI_Waitall(4, r, MPI_STATUSES_IGNORE);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}
static void scenario(void)
{
    MPI_File file;
    MPI_Request request;

    reach();
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * 40, out, 10, MPI_INT, IGNORE);
    MPI_File_iwrite_at(file, 80 + rank * 10, out, 10, MPI_CHAR, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
    MPI_File_read_at(file, 70, in, 500, MPI_CHAR, IGNORE); /* past the end */
    MPI_File_read_all_begin(file, in, 7, MPI_CHAR), MPI_File_read_all_end(file, in, IGNORE);
    MPI_File_close(&file);
}
"""


def test_windows_and_files(mpirun):
    trace = record_scenario(mpirun, 2, WINDOWS_AND_FILES)
    moved = [(PUT, 4), (GET, 8), (ATOMIC, 12), (ATOMIC, 16), (ATOMIC, 8), (ATOMIC, 4), (PUT, 20),
             (GET, 24), (ATOMIC, 28), (ATOMIC, 32)]
    assert matrix() == dict.fromkeys([(0, 1), (1, 0)], (10, 156))
    for rank in (0, 1):
        assert [(event.kind, event.bytes) for event in trace.transfers
                if event.node == rank and event.kind <= ATOMIC] == moved
        assert [(note.call[4:], *note.args[1:3]) for note in trace.notes
                if note.event == IO and note.node == rank] == [
            ("File_open", 0, 0), ("File_write_at_all", 0, 40), ("Wait", 0, 10),
            ("File_read_at", 30, 0), ("File_read_all_end", 7, 0)]
    locks = [note for note in trace.notes
             if note.event in (ACQUIRE, RELEASE) and note.call.startswith("MPI_Win")]
    assert len(locks) == 4 and len({tuple(note.args) for note in locks}) == 1
    calls = mpi_calls()  # without those that MPI-IO makes itself
    assert (calls["Barrier"], calls["Put"], calls["Wait"]) == (4, 4, 2)
    assert not {"Bcast", "Allreduce", "Comm_dup"} & set(calls)
