"""Other tools' OTF2 archives: each kind of quirk with known answers, and real ones."""
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from support.building import need
from support.mpi import MPIRUN, ON_ONE_SMALL_MACHINE
from support.otf2 import (CHUNK_BYTES, DOUBLE, INT64, LOCATIONS, METRICS, NONE, OPENMP, RANKS, SELF,
                          STREAM, USER, Archive, needs_otf2, printed)
from support.product import BUILD, info, notices, rows, run, view
from support.samples import samples
from support.synchronising import RUN, path, waits
from support.terminal import shown_by_ppwprof

pytestmark = needs_otf2
WORKER = 2**32
BCAST, ALLREDUCE, REDUCE, CREATE_HANDLE, DESTROY_HANDLE = 1, 11, 12, 17, 18


def load(source="archive"):
    assert run("ppwprof", "import", source, f"--output={RUN}").stdout == ""
    run("ppwprof", "check", RUN)


def column(name, *query, key="name"):
    return {label: row[name] for label, row in rows(*(query or ["profile"]), RUN, key=key).items()}


def table(query):
    with closing(sqlite3.connect(RUN)) as database:
        return [list(row) for row in database.execute(query)]


def wait_sums():
    sums = Counter()
    for (pattern, node, *_), ns in waits().items():
        sums[pattern, node] += ns
    return sums


def matrix():
    return {(row["from"], row["to"]): [row["operations"], row["bytes"]]
            for row in view("transfers", RUN)["rows"]}


def call(name, start, end, first="", last=""):
    return "; ".join([f"{start} +{name}", *(f"{start} {each}" for each in first.split(",") if each),
                      *(f"{end} {each}" for each in last.split(",") if each), f"{end} -{name};"])


def collective(name, start, end, operation, comm=0, root=NONE):
    return call(name, start, end, "MpiCollectiveBegin",
                f"MpiCollectiveEnd {operation} {comm} {root} 8 8")


@pytest.mark.parametrize("anchor, expected", samples("otf2"))
def test_real_archives_give_their_known_values(anchor, expected):
    load(anchor)
    profile = rows("profile", RUN)
    assert {name: row["calls"] for name, row in profile.items()
            if not name.startswith("(")} == expected["calls"]
    for name, ns in expected.get("self_ns", {}).items():
        # Each event's time is rounded to a nanosecond.
        events = profile[name]["calls"] + profile[name]["sub_calls"]
        assert abs(profile[name]["self_ns"] - ns) <= 1 + 2 * events**0.5
    assert {f"{a}->{b}": sums for (a, b), sums in matrix().items()} == expected["transfers"]
    assert not any(pattern.startswith("unmatched") for pattern, _ in wait_sums())
    assert 0 < sum(path().values()) <= int(info(RUN)["wall_ns"])


def test_regions_ticks_offsets_and_mappings():
    start = 7 * 10**15
    with Archive(rate=2_500_000_000, offset=start - 10**6) as archive:
        archive.region("main", file="/src/a.c", line=5)
        archive.region("solve", file="/src/a.c", line=20)
        archive.region("MPI_Send", file="MPI")
        archive.region("unused")
        program = archive.string("/bin/heat")
        archive.location(0, 0, f"{start} ProgramBegin {program} 0 0; {start} +main;"
                         + call("solve", start + 250, start + 5 * 10**10)
                         + f"{start + 10**11} -main; {start + 10**11} ProgramEnd 0")
        # Its clock is behind, and it numbers the two regions the other way round.
        archive.location(1, 1, call("main", 1000, 3500) + call("MPI_Send", 3500, 3525),
                         offsets=[(0, start), (10**6, start)], mapping=[1, 0, 2])
    assert rows("profile", "archive") == rows("profile", "archive/traces.otf2")
    load()
    assert column("self_ns") == {"main": 2 * 10**10 + 100, "solve": 2 * 10**10 + 900,
                                 "MPI_Send": 10}
    facts = info(RUN)
    assert (facts["program"], int(facts["wall_ns"]), int(facts["nodes"])) == ("heat", 4 * 10**10, 2)
    assert table("SELECT name, class, line FROM regions WHERE kind < 2 ORDER BY 1") == [
            ["MPI_Send", 3, 0], ["main", 0, 5], ["solve", 0, 20]]
    assert table("SELECT max(start_ns) FROM locations") == [[400]]
    assert notices("profile", RUN) == {}


def test_peers_are_world_ranks_in_every_kind_of_communicator():
    with Archive() as archive:
        archive.location(7, 7, call("work", 0, 100) + call("MPI_Send", 100, 110, "MpiSend 0 1 5 16")
                         + call("MPI_Send", 120, 121, "MpiSend 0 2 0 1")
                         + call("MPI_Recv", 121, 122, last="MpiRecv 0 2 0 1")
                         + call("MPI_Send", 300, 301, "MpiSend 1 4 0 64")
                         + call("MPI_Send", 310, 311, "MpiSend 99 5 0 64"))
        archive.location(WORKER + 7, 7, call("MPI_Isend", 200, 201, "MpiIsend 1 3 9 32 0")
                         + call("MPI_Wait", 201, 202, last="MpiIsendComplete 0"))
        archive.location(3, 3, call("MPI_Irecv", 0, 1, "MpiIrecvRequest 0")
                         + call("MPI_Wait", 50, 210, last="MpiIrecv 0 3 9 32 0"))
        archive.location(5, 5, call("MPI_Recv", 30, 115, last="MpiRecv 1 1 5 16")
                         + call("MPI_Recv", 280, 305, last="MpiRecv 0 4 0 64"))
        archive.group(0, LOCATIONS, [7, 3, 5])
        archive.comm(5, [0, 1, 2])
        archive.comm(1, [2, 0])
        archive.comm(2, [], SELF)
        archive.comm(3, [1, 0], flags=1)
        archive.group(50, RANKS, [0])
        archive.group(51, RANKS, [1, 2])
        archive.define("InterComm", 4, "", 50, 51, NONE, 0)
    load()
    assert matrix() == {(0, 2): [2, 80], (0, 0): [1, 1], (0, 1): [1, 32]}
    assert wait_sums() == {("late_sender", 2): 70 + 20, ("late_sender", 1): 150}
    assert waits()["late_sender", 2, 0, "work"] == 70
    assert "without a known peer (1)" in notices("profile", RUN)["import_skipped"]


def test_collectives_blocking_and_not():
    def rank(late):
        return (call("work", 0, 10 + late) + collective("MPI_Bcast", 10 + late, 100, BCAST, 1, 0)
                + call("MPI_Iallreduce", 200 + late, 201 + late, "NonBlockingCollectiveRequest 7")
                + call("f", 201 + late, 201 + late) * 400
                + call("MPI_Wait", 210 + late, 300,
                       last=f"NonBlockingCollectiveComplete {ALLREDUCE} 0 {NONE} 8 8 7")
                + collective("MPI_Reduce", 400 + late, 500, REDUCE, 1, 1)
                + collective("MPI_Comm_dup", 600 + late, 700, CREATE_HANDLE)
                + collective("MPI_Comm_free", 800 + late, 900, DESTROY_HANDLE))

    with Archive() as archive:
        archive.ranks(rank(0), rank(50))
        archive.comm(1, [1, 0])
    load()
    assert wait_sums() == {("late_broadcast", 0): 50, ("wait_at_collective", 0): 40,
                           ("early_reduce", 0): 50, ("wait_at_barrier", 0): 50}
    assert path()[1, "work"] == 60
    assert view("scaling", RUN)["rows"][0]["nodes"] == 2
    assert "<svg" in run("ppwprof", "timeline", RUN, "--format=svg").stdout


def test_one_sided_transfers_epochs_and_locks():
    fence = "RmaCollectiveBegin", f"RmaCollectiveEnd 0 3 0 {NONE} 0 0"
    with Archive() as archive:
        archive.ranks(
            call("MPI_Win_start", 0, 50, last="RmaGroupSync 1 0 21")
            + call("MPI_Put", 50, 51, "RmaPut 0 0 64 1") + call("MPI_Get", 51, 52, "RmaGet 0 0 8 2")
            + call("MPI_Win_complete", 90, 91, last="RmaGroupSync 3 0 21,RmaOpCompleteBlocking 0 1")
            + call("MPI_Win_lock", 100, 101, last="RmaAcquireLock 0 0 0 0")
            + call("MPI_Win_unlock", 140, 141, "RmaReleaseLock 0 0 0")
            + call("MPI_Win_fence", 200, 260, *fence),
            call("work", 0, 40) + call("MPI_Win_post", 40, 41, last="RmaGroupSync 0 0 20")
            + call("MPI_Win_wait", 60, 95, last="RmaGroupSync 3 0 20")
            + call("MPI_Win_lock", 110, 145, "RmaRequestLock 0 0 0 0", "RmaAcquireLock 0 0 0 0")
            + call("MPI_Accumulate", 150, 151, "RmaAtomic 0 1 0 16 0 1")
            + call("MPI_Win_fence", 255, 260, *fence))
        archive.comm(1, [1, 0])
        archive.define("RmaWin", 0, "", 1, 0)
        archive.group(20, RANKS, [0])
        archive.group(21, RANKS, [1])
    load()
    assert matrix() == {(0, 1): [2, 72], (1, 0): [1, 16]}
    assert wait_sums() == {("wait_at_epoch", 0): 40, ("wait_at_epoch", 1): 30,
                           ("lock_contention", 1): 30, ("wait_at_barrier", 0): 55}


def openmp_regions(archive):
    for role in ("parallel", "implicit_barrier", "critical", "block", "task", "taskwait"):
        archive.region(role, role)


def team(start, arrival, end, body="", number=0):
    return (f"{start} ThreadTeamBegin {number}; {start} +parallel; {body}"
            + call("implicit_barrier", arrival, end)
            + f"{end} -parallel; {end} ThreadTeamEnd {number};")


def forked(start, arrival, end, body="", number=0):
    return (f"{start} ThreadFork {OPENMP} 2;" + team(start, arrival, end, body, number)
            + f"{end} ThreadJoin {OPENMP};")


def critical(start, got, end):
    return (f"{start} +critical; {got} ThreadAcquireLock {OPENMP} 1 1;" + call("block", got, end)
            + f"{end} ThreadReleaseLock {OPENMP} 1 1; {end} -critical;")


def test_teams_nest_and_workers_lie_under_their_opener():
    with Archive() as archive:
        openmp_regions(archive)
        archive.location(0, 0, "0 +main;" + forked(10, 20, 100) + call("serial", 100, 300)
                         + "300 +again;" + forked(300, 5400, 9000, critical(300, 301, 5400))
                         + "9000 -again; 9000 -main")
        archive.location(WORKER, 0, team(15, 90, 100, forked(20, 30, 80, number=1))
                         + team(305, 8900, 9000, critical(400, 5410, 8900)))
        archive.location(2 * WORKER, 0, team(25, 70, 80, call("inner", 25, 70), number=1))
    load()
    assert wait_sums() == {("openmp_imbalance", 0): 70 + 3500, ("openmp_imbalance", 1): 40,
                           ("idle_threads", 1): 200, ("lock_contention", 1): 5000}
    assert waits()["idle_threads", 1, 0, "serial"] == 200
    calls = column("calls", "tree", key="path")
    assert (calls["main"], calls["main;parallel"], calls["main;again;parallel"]) == (1, 2, 2)
    assert calls["main;parallel;inner"] == 1
    assert [row["wait_ns"] for row in view("locks", RUN)["rows"]] == [5010]
    assert int(info(RUN)["nodes"]) == 3


def test_tasks_have_stacks_of_their_own():
    with Archive() as archive:
        openmp_regions(archive)
        archive.location(0, 0, f"""0 ThreadFork {OPENMP} 2; 0 ThreadTeamBegin 0; 0 +parallel
            30 ThreadTaskCreate 0 0 1; 30 ThreadTaskCreate 0 0 2; 40 +implicit_barrier
            210 -implicit_barrier; 210 -parallel; 210 ThreadTeamEnd 0; 210 ThreadJoin {OPENMP}""")
        archive.location(WORKER, 0, """0 ThreadTeamBegin 0; 0 +parallel; 10 +implicit_barrier
            35 ThreadTaskSwitch 0 0 1; 35 +task; 40 +one; 50 ThreadTaskSwitch 0 1 0
            50 ThreadTaskSwitch 0 0 2; 50 +task; 50 +two; 100 -two; 100 -task
            100 ThreadTaskComplete 0 0 2; 100 ThreadTaskSwitch 0 0 1; 200 -one; 200 -task
            201 ThreadTaskComplete 0 0 1; 201 ThreadTaskSwitch 0 1 0
            210 -implicit_barrier; 210 -parallel; 210 ThreadTeamEnd 0""")
    load()
    profile = rows("profile", RUN)
    assert [(profile[name]["calls"], profile[name]["total_ns"]) for name in ("one", "two")] == [
        (1, 110), (1, 50)]
    assert wait_sums() == {("wait_for_task", 1): 20, ("openmp_imbalance", 0): 160}
    assert notices("profile", RUN) == {}


def test_a_thread_that_only_starts_and_joins_others_does_not_count():
    with Archive() as archive:
        archive.location(0, 0, call("pthread_create", 0, 1, "ThreadCreate 0 1")
                         + call("pthread_create", 1, 2, "ThreadCreate 0 2")
                         + call("pthread_join", 2, 101, last="ThreadWait 0 1")
                         + call("pthread_join", 101, 201, last="ThreadWait 0 2"))
        for number in (1, 2):
            archive.location(number * WORKER, 0, f"5 ThreadBegin 0 {number};"
                             + call("work", 5, 100 * number)
                             + f"{100 * number} ThreadEnd 0 {number}")
    load()
    assert wait_sums() == {("wait_at_join", 0): 98 + 99}
    assert int(info(RUN)["nodes"]) == 2


def test_metrics_of_every_mode():
    with Archive(length=1000) as archive:
        archive.metric(0, "PAPI_TOT_CYC", "#", 0, source=1)
        archive.metric(1, "heap", "B", 17)
        archive.metric(2, "steps", "#", 32)
        archive.metric(3, "user", "s", 0, exponent=-6)
        archive.metric(4, "power", "W", 0, DOUBLE, occurrence=2)
        archive.metric(5, "cold", "C", 17, INT64, occurrence=2)
        archive.define("MetricInstance", 6, 4, 9, 2, 0)
        archive.location(0, 0, """0 Metric 0 5; 0 +main; 10 Metric 0 105; 10 +f; 15 Metric 1 700
            16 Metric 1 300; 17 Metric 2 3; 18 Metric 2 4; 19 Metric 3 2; 20 Metric 0 1105; 20 -f
            900 Metric 0 1115; 900 -main""")
        archive.location(9, 1, "1 Metric 6 80.25; 500 Metric 6 12.5; 1000 Metric 5 -4", METRICS)
        archive.location(10, 2, call("kernel", 100, 200), STREAM, creator=0)
        archive.location(11, 3, "")
    load()
    assert column("value", "counters") == {
        "PAPI_TOT_CYC": 1115, "heap": 700, "steps": 7, "user": 2000, "power": 80250, "cold": None}
    assert column("PAPI_TOT_CYC")["f"] == 1000
    assert [row["power"] for row in view("series", RUN)["rows"] if row["power"]] == [80250, 12500]
    assert [int(info(RUN)[key]) for key in ("nodes", "processes", "threads")] == [1, 1, 3]
    assert sum(path().values()) == 900
    assert "below zero or out of range (1)" in notices("profile", RUN)["import_skipped"]


def test_calling_contexts_samples_and_parameters():
    with Archive() as archive:
        archive.define("SourceCodeLocation", 0, "a.c", 12)
        archive.define("SourceCodeLocation", 1, "a.c", 30)
        for number, (name, place, parent) in enumerate([
                ("main", 0, NONE), ("solve", 1, 0), ("MPI_Barrier", NONE, 1), ("poll", NONE, 2)]):
            archive.define("CallingContext", number, archive.region(name), place, parent)
        archive.define("InterruptGenerator", 0, "timer", 0, 1, -9, 100)
        archive.define("InterruptGenerator", 1, "cycles", 1, 1, 0, 5000)
        archive.define("Parameter", 0, "step", 1)
        archive.location(0, 0, """0 ParameterInt 0 -3; 100 CallingContextSample 1 3 0
            200 CallingContextSample 1 1 0; 250 CallingContextSample 0 1 1
            250 CallingContextEnter 2 3; 400 CallingContextSample 3 2 0
            400 CallingContextLeave 2""")
    load()
    tree = rows("tree", RUN, key="path")
    assert {name: (row["self_ns"], row["samples"])
            for name, row in tree.items() if row["self_ns"]} == {
        "main": (50, 1), "main;solve": (200, 2), "main;solve;MPI_Barrier": (50, 0),
        "main;solve;MPI_Barrier;poll": (100, 1)}
    assert column("callsite", "profile", "--by=callsite")["MPI_Barrier"] == "a.c:30"
    assert table("SELECT line, samples FROM line_costs ORDER BY 1") == [[12, 1], [30, 2]]
    assert [(row["name"], row["text"]) for row in view("timeline", RUN)["rows"]
            if row["kind"] == "mark"] == [("step", "-3")]


def test_file_operations_count_once():
    with Archive() as archive:
        for name in ("open", "write", "MPI_File_read"):
            archive.region(name, "io")
        archive.define("IoRegularFile", 0, "/data/in", 0)
        archive.define("IoHandle", 0, "fd", 0, 0, 0, NONE, NONE)
        archive.define("IoHandle", 1, "STDOUT", NONE, 0, 1, NONE, NONE)
        archive.location(0, 0, call("open", 0, 7, last="IoCreateHandle 0 0 0 0") + call(
            "MPI_File_read", 10, 30, "IoOperationBegin 0 0 0 99 1,IoOperationBegin 0 0 0 99 2",
            "IoOperationComplete 0 64 2,IoOperationComplete 0 64 1")
            + call("write", 40, 45, "IoOperationBegin 1 1 0 5 1", "IoOperationComplete 1 5 1"))
    load()
    assert table("SELECT name, access, bytes, time_ns FROM file_uses ORDER BY 1, 2") == [
            ["/data/in", 0, 64, 20], ["/data/in", 2, 0, 7], ["STDOUT", 1, 5, 5]]


def test_unbalanced_streams_pauses_and_flushes():
    with Archive() as archive:
        archive.location(0, 0, """0 -never; 0 +main; 10 +a; 20 +b; 30 -a; 40 -b
            50 MeasurementOnOff 2; 150 MeasurementOnOff 1; 160 BufferFlush 190; 160 +c; 200 -c
            200 MpiRequestTest 1; 200 MpiIrecvRequest 1; 210 MeasurementOnOff 2""")
    load()
    assert column("self_ns") == {"main": 50, "a": 10, "b": 10, "c": 10, "(paused)": 100,
                                 "(writing the trace)": 30}
    said = notices("profile", RUN)
    assert "around them: 1; with their thread's last record: 1" in said["import_unbalanced"]
    assert "not open (2)" in said["import_skipped"] and "requests (1)" in said["import_skipped"]
    assert "import_open_receives" in said


def test_a_clock_that_is_corrected_backwards():
    with Archive() as archive:
        archive.location(0, 0, call("a", 1000, 1100) + call("b", 1200, 1300),
                         offsets=[(1000, 0), (1100, 0), (1200, -150), (1300, -150)])
    load()
    assert column("total_ns") == {"a": 100, "b": 50}
    assert notices("profile", RUN)["import_reordered"].endswith(": 1.")


@pytest.mark.parametrize("entry, said", [(2000, None), (5000, "3.000 us")])
def test_clocks_that_disagree_at_a_barrier_are_reported(entry, said):
    with Archive() as archive:
        archive.ranks(collective("MPI_Barrier", 0, 2000, 0),
                      collective("MPI_Barrier", entry, 6000, 0))
    found = notices("waits", "archive").get("import_clock_skew")
    assert said in found if said else found is None


def test_a_long_stream_and_a_call_that_lasts_too_long():
    many = "".join(call("f", 3 * i, 3 * i + 1) for i in range(40000))
    with Archive() as archive:
        archive.ranks(many)
    load()
    assert (column("calls")["f"], column("self_ns")["f"]) == (40000, 40000)
    with Archive("slow", rate=1) as archive:
        archive.ranks(many + call("g", 10**6, 10**8) + call("f", 10**8, 10**8) * 5000)
    assert "104 days" in refusal("slow")


def test_ids_that_are_given_twice_and_locks_that_are_only_arguments():
    with Archive() as archive:
        archive.define("Attribute", 0, "mutex", "", 4)
        for key in ("mpi_send_", "MPI_Recv", "pthread_mutex_lock", "pthread_mutex_unlock",
                    "Working"):
            archive.region(key, paradigm=USER)
        archive.region("Working2", paradigm=USER, name="Working")
        archive.location(0, 0, "0 +Working;" + call("mpi_send_", 50, 51, "MpiSend 1 0 0 4")
                         + "60 +pthread_mutex_lock 0=77; 61 -pthread_mutex_lock;"
                         "90 +pthread_mutex_unlock 0=77; 91 -pthread_mutex_unlock; 99 -Working")
        archive.location(1, 0, "70 +pthread_mutex_lock 0=77; 92 -pthread_mutex_lock")
        archive.location(2**30, 1, "0 +Working2;" + call("MPI_Recv", 10, 55, last="MpiRecv 0 0 0 4")
                         + "99 -Working2")
        archive.group(0, LOCATIONS, [0, 2**30])
        archive.group(0, RANKS, [0, 1])
        archive.define("Comm", 0, "MPI_COMM_WORLD", 0, NONE, 0)
        archive.group(1, LOCATIONS, [0, 1], OPENMP)
        archive.define("Comm", 0, "team", 1, NONE, 0)
    load()
    assert wait_sums() == {("late_sender", 1): 40, ("lock_contention", 0): 20}
    assert column("calls")["Working"] == 2


def refusal(*command):
    done = run("ppwprof", *command, status=1)
    assert done.stdout == "" and len(done.stderr.splitlines()) == 1
    return done.stderr


def test_partial_and_damaged_archives():
    with Archive("whole") as archive:
        archive.ranks(call("f", 0, 1), "".join(call("g", 2 * i, 2 * i + 1) for i in range(15000)))

    def spoil(name, keep=None):
        shutil.rmtree("archive", ignore_errors=True)
        shutil.copytree("whole", "archive")
        file = Path("archive", name)
        file.unlink() if keep is None else file.write_bytes(file.read_bytes()[:keep])

    for name, keep, cause in [("traces/1.evt", None, "missing"),
                              ("traces/1.evt", 900, "truncated"), ("traces/1.def", 19, "truncated"),
                              ("traces/1.evt", CHUNK_BYTES, "truncated"),
                              ("traces/1.evt", CHUNK_BYTES + 900, "truncated")]:
        spoil(name, keep)
        load()
        said = notices("profile", RUN)["import_damaged"]
        assert "location 1" in said and cause in said
        assert column("calls")["f"] == 1 and info(RUN)["complete"] in (False, "no")
        assert (10000 < column("calls").get("g", 0) < 15000) == ((keep or 0) >= CHUNK_BYTES)
    before = Path(RUN).read_bytes()
    for name, keep, cause in [("traces.def", None, "traces.def"), ("traces.def", 100, "truncated"),
                              ("traces.otf2", 12, "traces.otf2")]:
        spoil(name, keep)
        assert cause in refusal("import", "archive", f"--output={RUN}")
    assert Path(RUN).read_bytes() == before
    assert "each alone" in refusal("import", "whole", "archive", "--output=two.ppw")
    shutil.copy("whole/traces.otf2", "whole/other.otf2")
    assert "holds 2 OTF2 archives" in refusal("whole")
    shutil.copy("whole/traces.otf2", "renamed")
    assert "NAME.otf2" in refusal("renamed")


def test_flipped_bytes_give_a_sound_run_or_one_line():
    chance = random.Random(1)
    with Archive() as archive:
        openmp_regions(archive)
        archive.metric(0, "cycles", "#", 0)
        archive.ranks(*[forked(0, 5, 9, critical(1, 2, 3)) + "10 Metric 0 7;"
                        + call("MPI_Send", 10, 11, "MpiSend 1 0 0 8")
                        + collective("MPI_Bcast", 20, 30, BCAST, 0, 0)] * 2)
    files = sorted(Path("archive").rglob("*.*"))
    for _ in range(30):
        file = chance.choice(files)
        whole = file.read_bytes()
        at = chance.randrange(7, len(whole))
        file.write_bytes(whole[:at] + chance.randbytes(1) + whole[at + 1:])
        done = run("ppwprof", "import", "archive", f"--output={RUN}", status=None, errors="replace")
        file.write_bytes(whole)
        assert done.returncode in (0, 1) and "[OTF2]" not in done.stderr
        if done.returncode:
            assert len(done.stderr.splitlines()) == 1
        else:
            run("ppwprof", "check", RUN)
    assert list(Path().glob(".ppw-*")) == []


def test_many_locations_need_few_descriptors():
    with Archive() as archive:
        archive.ranks(*(collective("MPI_Barrier", rank, 500, 0) for rank in range(200)))
    run("prlimit", "--nofile=24", "ppwprof", "import", "archive", f"--output={RUN}")
    assert sum(wait_sums().values()) == sum(range(200))


EZTRACED = """#include <mpi.h>
#include <unistd.h>
int main(void)
{
    int rank, data[4] = { 0 };
    MPI_Comm reversed;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int i = 0; i < 5; i++) {
        if (rank == 0)
            usleep(2000), MPI_Send(data, 4, MPI_INT, 0, i, reversed);
        else
            MPI_Recv(data, 4, MPI_INT, 1, i, reversed, MPI_STATUS_IGNORE);
        MPI_Bcast(data, 1, MPI_INT, 1, reversed);
    }
    return MPI_Finalize();
}
"""


def test_eztrace_gives_what_otf2_print_shows():
    need("eztrace", "otf2-print", "mpicc.openmpi")
    run("mpicc.openmpi", "-x", "c", "-", "-o", "a", input=EZTRACED)
    run(*MPIRUN["openmpi"], "-n", 2, "eztrace", "-t", "openmpi", "./a", env=ON_ONE_SMALL_MACHINE)
    calls, ticks, sends = printed("a_trace/eztrace_log.otf2")
    load("a_trace")
    for name in ("MPI_Send", "MPI_Recv", "MPI_Bcast", "MPI_Comm_split", "Working"):
        assert (column("calls")[name], column("total_ns")[name]) == (calls[name], ticks[name])
    assert list(sends.values()) == [80] and matrix() == {(0, 1): [5, 80]}
    assert not any(pattern.startswith("unmatched") for pattern, _ in wait_sums())


def test_an_import_shows_its_progress_on_a_terminal():
    run(BUILD / "tests/bench/otf2-trace", "archive", "functions", 2, 100_000)
    run("ppwprof", "export", "archive", "--as=chrome", "--output=trace.json")
    for source in ("archive", "trace.json"):
        assert b"import: 100%\r\033[K" in shown_by_ppwprof("import", source, f"--output={RUN}")
