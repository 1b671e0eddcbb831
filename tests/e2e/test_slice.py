"""ppwprof slice: a part of a run must say of that part what the run does."""
import random
import socket
import sqlite3
import zlib
from collections import Counter
from pathlib import Path

import pytest

from support import threaded
from support.exchanging import SOURCE, exchanges
from support.mpi import record_scenario
from support.product import info, notices, rows, run, view
from support.random_calls import RandomRun
from support.scripted import scripted
from support.simulated import Simulation
from support.synchronising import (RUN, THREAD_BARRIER, collective, receive, send, write_ranks,
                                   write_threads)

SLICE = "s.ppw"


def cut(source, *options):
    run("ppwprof", "slice", source, f"--output={SLICE}", *options)
    run("ppwprof", "check", SLICE)


def window(start, end):
    return f"--from={start / 1e9:.9f}", f"--to={end / 1e9:.9f}"


def waits_by_node(*arguments):
    sums = Counter()
    for row in view("waits", *arguments)["rows"]:
        assert row["wait_ns"] is not None, row
        sums[row["node"]] += row["wait_ns"]
    return +sums


@pytest.mark.parametrize("seed", range(8))
def test_a_range_has_the_profile_of_that_window(seed):
    moments = sorted({span[1] for span in RandomRun(seed, sampled=seed % 2).spans})
    start, end = sorted(random.Random(seed).sample(moments[:-1], 2))
    cut("a.ppw", *window(start, end))
    expected = rows("tree", "a.ppw", *window(start, end), key="path")
    assert rows("tree", SLICE, key="path") == expected
    assert rows("tree", SLICE, "--from=0", key="path") == expected
    assert info(SLICE)["slice_from_ns"] == start and "slice_of_time" in notices(SLICE)


@pytest.mark.parametrize("seed", range(25))
def test_messages_under_way_do_not_shift_later_waits(seed):
    simulation = Simulation(seed, 60, 1000)
    length = max(steps[-1].end for steps in simulation.steps)
    start, end = length // 4 + seed, 3 * length // 4
    least, most = Counter(), Counter()
    for steps in simulation.rounds:
        is_inside = all(start < step.start and step.end < end for step in steps)
        for step in steps:
            most[step.node] += max(min(step.start + step.wait(), end) - max(step.start, start), 0)
            is_sure = all(other.start != step.end for other in step.may_need)
            least[step.node] += step.wait() if is_inside and is_sure else 0
    cut(RUN, *window(start, end))
    waited = waits_by_node(SLICE)
    assert sum(least.values()) > 0
    assert all(least[node] <= waited[node] <= most[node] for node in simulation.nodes)
    assert not {"skewed_messages", "unmatched_messages"} & set(notices("waits", SLICE))


def test_a_wait_that_spans_the_start_keeps_its_cause():
    write_ranks([send(0, 10, 1), send(500, 510, 1), collective(600, 900)],
                [receive(150, 160, 0), receive(160, 510, 0), collective(800, 900)])
    cut(RUN, *window(100, 1000))
    assert waits_by_node(SLICE) == {0: 200, 1: 340}
    cut(RUN, *window(700, 1000))
    assert waits_by_node(SLICE) == {0: 100}


def test_a_thread_that_has_yet_to_wake_from_a_barrier_does_not_join_the_next():
    def meet(start, end):
        return collective(start, end, THREAD_BARRIER, request=1)

    write_threads([meet(0, 200), meet(300, 310)], [meet(50, 60), meet(150, 310)])
    cut(RUN, *window(100, 400))
    assert waits_by_node(SLICE) == {1: 150}


def test_each_thread_stands_where_the_range_ends():
    scripted("a.ppw", "0 enter main; 10 enter solve; 90 leave; 100 leave")
    cut("a.ppw", *window(5, 50))
    assert view("last-calls", SLICE)["rows"][0]["path"].endswith("main;solve")


def test_a_slice_of_a_slice_knows_where_it_lies():
    RandomRun(1)
    cut("a.ppw", *window(500, 2000))
    Path(SLICE).rename("b.ppw")
    cut("b.ppw", *window(250, 1000))
    assert info(SLICE)["slice_from_ns"] == 750
    assert rows(SLICE) == rows("a.ppw", *window(750, 1500))


def test_nodes_keep_their_numbers_and_tables():
    exchanges()
    cut("a.ppw", "--nodes=1")
    assert rows(SLICE) == rows("a.ppw", "--node=1")
    assert view("transfers", SLICE)["rows"] == view("transfers", "a.ppw", "--node=1")["rows"]
    cut("a.ppw", "--nodes", " 0 - 0 ")
    assert view("locks", SLICE)["rows"] == view("locks", "a.ppw")["rows"]
    assert info(SLICE)["nodes"] == 2 and "slice_of_nodes" in notices(SLICE)


def test_no_one_is_blamed_for_a_node_that_is_left_out():
    write_ranks([collective(0, 900), send(1000, 1010, 1)],
                [collective(100, 900), receive(900, 1010, 0)], [collective(800, 900)])
    cut(RUN, "--nodes=0,1")
    assert waits_by_node(SLICE) == {1: 100}
    assert "sync_left_out" in notices("waits", SLICE)
    write_threads(*([collective(start, 900, THREAD_BARRIER, request=1)] for start in (0, 100, 800)))
    cut(RUN, "--nodes=0-1")
    assert waits_by_node(SLICE) == {}


def test_the_profile_alone_is_the_same_profile():
    exchanges()
    run("ppwprof", "slice", "-p", "a.ppw", SLICE)
    for name in "tree", "transfers", "locks", "last-calls":
        assert view(name, SLICE) == view(name, "a.ppw")
    assert info(SLICE) == {**info("a.ppw"), "has_trace": False}
    assert run("ppwprof", "source", SLICE, "ring.c").stdout == SOURCE
    assert rows("check", SLICE, key="file")[SLICE]["events"] == 0


def test_sources_can_stay_behind():
    exchanges()
    cut("a.ppw", "--no-sources")
    assert run("ppwprof", "source", SLICE).stdout == ""
    assert view("timeline", SLICE)["rows"] == view("timeline", "a.ppw")["rows"]


def test_whole_intervals_move_with_the_range():
    scripted("a.ppw", "counter n count; interval 100; 0 enter main\n"
             + "".join(f"{100 * i} counter 0 {i * i}\n" for i in range(1, 7)) + "600 leave")
    cut("a.ppw", *window(200, 550))
    assert [(row["time_ns"], row["n"]) for row in view("series", SLICE)["rows"]] == [
        (100, 5), (200, 7), (300, 9)]
    assert rows("counters", SLICE)["n"]["value"] == 21


def all_bytes(path):
    """The file, and every zlib stream in it."""
    blobs = [blob for table in ("chunks", "outlines")
             for [blob] in sqlite3.connect(f"file:{path}?immutable=1", uri=True).execute(
                 f"SELECT bytes FROM {table}")]
    found = Path(path).read_bytes()
    for blob in blobs:
        rest = blob[64:]
        while rest:
            stream = zlib.decompressobj()
            found += stream.decompress(rest)
            rest = stream.unused_data
    return found


@pytest.mark.parametrize("options", [(), ("--from=0",)])
def test_an_anonymous_slice_names_no_folder_host_or_argument(options):
    Path("my secret").mkdir()
    threaded.write_program("""int main(int argc, char **argv)
        { FILE *file = fopen(argv[1], "w"); fputs("confidential", file); nap(2); fclose(file); }""",
                           "my secret/a.c")
    run("ppwcc", "-O1", "-DTOKEN=hunter2", "my secret/a.c", "-o", "my secret/solver")
    run("ppwrun", "--trace", "--io", "--output=a.ppw", "my secret/solver",
        Path("my secret/out").resolve(), "--password=hunter2", env={"OMP_PLACES": "hunter2"})
    private = [b"secret", b"hunter2", Path.cwd().name.encode(), info("a.ppw")["cpu"].encode()]
    assert all(word in all_bytes("a.ppw") for word in private)
    cut("a.ppw", "--anonymous", *options)
    assert not [word for word in private if word in all_bytes(SLICE)]
    assert socket.gethostname() not in info(SLICE).values() and info(SLICE)["program"] == "solver"
    assert run("ppwprof", "source", SLICE).stdout == ""
    assert rows(SLICE)["nap"]["calls"] == 1


def test_notices_lose_their_hosts_and_folders():
    scripted("a.ppw", """notice late "rack7.lab was late with /home/a b/x.c, as was rack7.lab."
        process host=rack7.lab command="/bin/x y"; 0 enter main; 5 leave""")
    cut("a.ppw", "--anonymous")
    assert notices(SLICE) == {"late": "host1 was late with x.c, as was host1."}


def test_a_real_step_keeps_its_waits(mpirun):
    record_scenario(mpirun, 2, """static void scenario(void) {
        for (int step = 0; step < 30; step++) {
            MPI_Request request;
            MPI_Irecv(in, 8, MPI_BYTE, previous, 0, WORLD, &request);
            usleep(rank ? 1000 : 0);
            MPI_Send(out, 8, MPI_BYTE, next, 0, WORLD);
            MPI_Wait(&request, IGNORE);
            MPI_Bcast(out, 8, MPI_BYTE, 0, WORLD);
        }}""")
    database = sqlite3.connect(f"file:{RUN}?immutable=1", uri=True)
    [[end]] = database.execute("SELECT max(end_ns) FROM locations")
    steps = view("steps", RUN, "--function=MPI_Send", "--node=1")["rows"]
    start, later = (sorted(row["start_ns"] for row in steps)[step] for step in (10, 13))
    cut(RUN, *window(start, end + 1))
    assert waits_by_node(SLICE, *window(later - start, end)) == waits_by_node(
        RUN, *window(later, end + 1)) != {}


def test_a_slice_is_no_run_for_the_gate():
    RandomRun(1)
    cut("a.ppw", *window(0, 100))
    run("ppwprof", "compare", "a.ppw", SLICE, "--fail-above=5", status=4)


@pytest.mark.parametrize("arguments, status, cause", [
    (["--output=a.ppw"], 2, "would overwrite"),
    (["other.ppw"], 2, "other.ppw exists"),
    ([], 2, "--output"),
    (["-o", SLICE, "--nodes=7"], 2, "no node 7"),
    (["-o", SLICE, "--nodes=1-0"], 2, "a list such as"),
    (["-o", SLICE, "--nodes="], 2, "a list such as"),
    (["-o", SLICE, "--from=5"], 1, "before the window starts"),
    (["-o", SLICE, "--from=0.2", "--to=0.1"], 2, "must end after"),
    (["-o", SLICE, "--nodes=1", "--from=0.0000005"], 1, "no thread"),
])
def test_what_cannot_be_cut_is_refused_and_harms_nothing(arguments, status, cause):
    before = exchanges().read_bytes()
    exchanges("other.ppw")
    assert cause in run("ppwprof", "slice", "a.ppw", *arguments, status=status).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.ppw", "other.ppw"]
    assert Path("a.ppw").read_bytes() == before


@pytest.mark.parametrize("probes", [[], ["--probe=functions", "--trace"]])
def test_a_monitored_run_keeps_its_readings(probes):
    threaded.write_program("int main(void) { TIMES(30) nap(5); }")
    run("ppwcc", "-O1", "a.c")
    run("ppwprof", "monitor", "--interval=0.01", "--counters=task-clock", "--probe=load", *probes,
        "--output=a.ppw", "./a.out")
    cut("a.ppw", "--anonymous")
    for name in "series", "counters", "dump":
        assert view(name, SLICE)["rows"] == view(name, "a.ppw")["rows"]
    assert rows(SLICE).keys() == rows("a.ppw").keys()
    start = 10**6
    inside = [{**row, "time_ns": row["time_ns"] - start} for row in view("series", "a.ppw")["rows"]
              if row["time_ns"] - row["interval_ns"] >= start]
    cut("a.ppw", *window(start, 10**12))
    assert view("series", SLICE)["rows"] == inside != []
    assert rows("counters", SLICE)["task-clock"]["value"] == sum(
        row["task-clock"] or 0 for row in inside)
    assert set(rows(SLICE)) <= set(rows("a.ppw"))
