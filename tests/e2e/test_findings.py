"""Findings on scripted runs, whose answers are exact."""
import random

import pytest

from support.loads import HEAD, MS, solving, steps, work
from support.mpi import RECEIVE, SEND
from support.product import notices, run, view
from support.scripted import scripted
from support.synchronising import (
    EXCLUSIVE, REGIONS, RUN, TEAM, TEAM_BARRIER, THREAD, call, collective, receive, send, transfer,
    write_ranks, write_threads)

MODES = pytest.mark.parametrize("trace", [True, False], ids=["trace", "profile"])


def found(*columns):
    return [tuple(row[column] / MS if column.endswith("_ns") else row[column] for column in columns)
            for row in view("findings", RUN)["rows"]]


def summary():
    return found("kind", "name", "node", "lost_ns", "stake_ns")


@MODES
def test_a_balanced_run_yields_none(trace):
    write_ranks(*steps(*[solving(100, 101, 99, 100)] * 5, cost=5), head=HEAD, trace=trace)
    assert summary() == []
    assert run("ppwprof", "findings", RUN).stdout.startswith("Note: Nothing stands out")
    assert ("profile_only" in notices("findings", RUN)) != trace


def test_starting_the_runtime_is_no_finding():
    write_ranks(*([call("MPI_Init", 0, end * MS), collective(end * MS, 300 * MS),
                   work("solve", 300, 310)] for end in (200, 300)), head=HEAD)
    assert summary() == []


@MODES
def test_a_late_rank_and_a_serial_phase_are_ranked(trace):
    write_ranks(*steps([("setup", 40), ("setup", 0), ("setup", 0), ("setup", 0)],
                       *[solving(10, 10, 50, 10)] * 2), head=HEAD, trace=trace)
    assert summary() == [("late_node" if trace else "load_imbalance", "solve", 2, 240, 60),
                         ("serial_phase", "setup", 0, 120, 30)]
    about = "" if trace else "about "
    assert found("finding", "callsite") == [
        ("Rank 2 is late because of solve (a.c:10). "
         f"Others lose {about}240 ms in all waiting in Barrier (a.c:5).", "a.c:10"),
        ("Rank 0 alone runs setup (a.c:20). "
         f"Others lose {about}120 ms in all waiting in Barrier (a.c:5).", "a.c:20")]
    assert "100 ms in solve, and the others 20.0 ms on average" in found("evidence")[0][0]
    if trace:
        assert found("from_ns", "to_ns") == [(50, 90), (0, 40)]
        assert "100 ms of the critical path" in found("evidence")[0][0]


@MODES
def test_ranks_with_different_jobs_of_one_length_yield_none(trace):
    write_ranks(*steps(*[[("solve", 100), ("fill", 100)]] * 3, cost=15), head=HEAD, trace=trace)
    assert summary() == []


def test_imbalance_that_moves_needs_a_trace():
    ranks = steps(solving(50, 10), solving(10, 50))
    write_ranks(*ranks, head=HEAD)
    assert found("kind", "lost_ns") == [("load_imbalance", 80)]
    assert "The totals are about even" in found("advice")[0][0]
    write_ranks(*ranks, head=HEAD, trace=False)
    assert found("kind", "lost_ns") == [("communication", 80)]
    assert "--trace" in found("advice")[0][0]


def test_lateness_spread_over_many_functions_is_one_finding():
    write_ranks(*steps(*[[(f"f{nth}", 10), (f"f{nth}", 13)] for nth in range(20)]), head=HEAD)
    assert found("kind", "node", "lost_ns") == [("late_node", 1, 60)]
    assert "many functions" in found("finding")[0][0]


def test_waiting_off_the_critical_path_is_no_finding():
    write_ranks([work("solve", 0, 100)], [work("fill", 0, 60), send(60 * MS, 60 * MS, 2)],
                [receive(0, 60 * MS, 1)], head=HEAD)
    assert summary() == []


def test_two_causes_that_hide_each_other_are_still_a_finding():
    write_ranks(*steps([("solve", 100), ("fill", 99), ("setup", 0), ("setup", 0)]), head=HEAD)
    assert found("name", "node") == [("solve", 0)]
    assert "alone gains only 1.00 ms" in found("evidence")[0][0]


def test_workers_are_not_late_for_a_master_that_only_waits():
    write_ranks([receive(0, 50 * MS, 1), receive(50 * MS, 100 * MS, 2)],
                [work("solve", 0, 50), send(50 * MS, 50 * MS, 0), work("solve", 50, 100)],
                [work("solve", 0, 100), send(100 * MS, 100 * MS, 0)], head=HEAD)
    assert found("kind", "node", "finding") == [(
        "idle_node", 0, "Rank 0 has next to no work. It loses 100 ms in all waiting in Recv, "
        "while 2 ranks run solve (a.c:10).")]
    assert found("evidence") == [("It works for 0 ns, and rank 1 for 100 ms.",)]


@MODES
def test_hanging_until_a_kill_is_not_the_cost_of_communicating(trace):
    write_ranks(*[[" complete=0", work("solve", 0, 10), f"{10 * MS} enter Recv",
                   f"{100 * MS} sample 0 0"]] * 2, head=HEAD, trace=trace)
    assert summary() == []


def test_a_chain_of_waits_goes_back_to_its_start():
    write_ranks([work("fill", 0, 60), send(60 * MS, 60 * MS, 1)],
                [receive(0, 60 * MS, 0), send(60 * MS, 60 * MS, 2)],
                [receive(0, 60 * MS, 1), work("solve", 60, 70)], head=HEAD)
    assert summary() == [("serial_phase", "fill", 0, 120, 40)]


def test_a_trace_with_a_gap_falls_back_on_the_profile():
    ranks = steps(*[solving(10, 50)] * 2)
    ranks[0].insert(3, f"{50 * MS} loss 1 0")
    write_ranks(*ranks, head=HEAD)
    assert summary() == [("load_imbalance", "solve", 1, 80, 40)]
    assert "partial_trace" in notices("findings", RUN)


def team_member(start, busy, end, last=()):
    return [call("parallel", start * MS, end * MS, [f"begin {TEAM} 1"]).rpartition(";")[0],
            work("solve", start, start + busy),
            call("Barrier", (start + busy) * MS, end * MS,
                 [f"end {TEAM} 1", f"collective {TEAM_BARRIER}"][::-1], last), f"{end * MS} leave"]


@MODES
def test_openmp_time_outside_regions_and_inside(trace):
    main = ["0 enter main", work("setup", 0, 30), f"{30 * MS} fork {TEAM} 1 3",
            *team_member(30, 20, 80, [f"join {TEAM} 1 3"]), work("setup", 80, 110)]
    members = [[f"thread start={30 * MS}", *team_member(30, busy, 80),
                work("'omp idle'", 80, 110)] for busy in (50, 20)]
    scripted(RUN, REGIONS + HEAD + "\n".join(main + members[0] + members[1]), trace=trace)
    assert summary() == [("serial_phase", "setup", 0, 120, 40),
                         ("openmp_imbalance", "solve", 1, 60, 20)]


def hybrid_rank(load, end, is_inside=False):
    """Three threads share 100 ms of setup. Then the main one solves, and meets the other rank."""
    def team(*rest):
        return [f"0 enter parallel; 0 begin {TEAM} 1", work("setup", 0, 100), *rest]

    def closing(start, stop):
        return call("TeamBarrier", start * MS, stop * MS,
                    [f"collective {TEAM_BARRIER}", f"end {TEAM} 1"]) + f"; {stop * MS} leave"

    met = call("Barrier@a.c:5", (100 + load) * MS, end * MS, ["collective 0 0 0"])
    alone = [*[work("solve", 100, 100 + load)] * (load > 0), met]
    main = team(*alone, closing(end, end)) if is_inside else team(closing(100, 100), *alone)
    member = (team(closing(100, end)) if is_inside
              else team(closing(100, 100), work("'omp idle'", 100, end)))
    return ["0 enter main", f"0 fork {TEAM} 1 3", *main, *["thread", *member] * 2]


HYBRID = HEAD + "region TeamBarrier class=global_sync kind=operation\n"


@MODES
def test_a_waiting_rank_loses_the_time_of_its_whole_team(trace):
    write_ranks(hybrid_rank(60, 160), hybrid_rank(0, 160), head=HYBRID, trace=trace)
    [(lost, stake, sentence)] = [row for row in found("lost_ns", "stake_ns", "finding")
                                 if "waiting in" in row[2]]
    assert (lost, stake) == (180, 30)
    assert sentence.endswith("180 ms in all, 60.0 ms of it waiting in Barrier (a.c:5) and 120 ms "
                             "on threads that idle meanwhile.")


def test_a_call_that_idles_a_team_counts_each_thread_once():
    write_ranks(*[hybrid_rank(0, 200)] * 2, head=HYBRID)
    assert found("kind", "lost_ns", "stake_ns") == [("communication", 600, 100)]
    assert found("finding")[0][0].endswith("Threads that idle meanwhile lose 400 ms more.")
    write_ranks(*[hybrid_rank(0, 200, is_inside=True)] * 2, head=HYBRID)
    assert found("kind", "lost_ns", "stake_ns") == [("communication", 600, 100)]


def directed(*lives, setup=0):
    """A main thread that sets up, starts threads, and waits for them."""
    end = max(end for _, end in lives)
    return [["0 enter main", work("setup", 0, setup), f"{setup * MS} fork {THREAD} 1",
             call("join", setup * MS, end * MS, last=[f"join {THREAD} {len(lives)}"])],
            *([f" start={start * MS}", work("solve", start, end)] for start, end in lives)]


def test_a_main_thread_that_only_directs_loses_nothing():
    write_threads(*directed((0, 100), (0, 100)), head=HEAD)
    assert summary() == []


def test_threads_that_end_early_batch_by_batch():
    write_threads(*directed((40, 60), (40, 90), (90, 110), (90, 140), setup=40), head=HEAD)
    assert found("kind", "name", "lost_ns", "stake_ns") == [
        ("load_imbalance", "solve", 60, 30), ("serial_phase", "setup", 40, 20)]
    assert found("from_ns", "to_ns")[1] == (0, 40)


def test_a_lock_and_the_waiting_that_follows_are_one_finding():
    def turn(nth):
        waited = f"; waited {nth * 30 * MS} holder={nth - 1} at=lock@a.c:7" * (nth > 0)
        return [f"0 enter lock@a.c:7{waited}; {nth * 30 * MS} acquire {EXCLUSIVE} 9",
                f"{nth * 30 * MS} leave", work("fill", nth * 30, nth * 30 + 30),
                call("unlock", (nth + 1) * 30 * MS, (nth + 1) * 30 * MS,
                     [f"release {EXCLUSIVE} 9"]),
                call("Barrier", (nth + 1) * 30 * MS, 91 * MS, ["collective 6 0 0 0 0 5"])]

    write_threads(*map(turn, range(3)), head=HEAD)
    assert found("kind", "lost_ns", "stake_ns", "callsite", "from_ns", "to_ns") == [
        ("lock_contention", 180, 60, "a.c:7", 0, 60)]
    assert "the holder was running fill (a.c:30)" in found("evidence")[0][0]


@MODES
@pytest.mark.parametrize("size, kind", [(8, "tiny_messages"), (80000, "communication")])
def test_many_messages(trace, size, kind):
    def rank(name, first=(), last=()):
        return [call(name, turn * 10000, turn * 10000 + 5000,
                     *([event.replace(" 8 ", f" {size} ") for event in events]
                       for events in (first, last))) for turn in range(2000)]

    write_ranks(rank("Send@a.c:3", [transfer(SEND, 1)]), rank("Recv", last=[transfer(RECEIVE, 0)]),
                trace=trace)
    assert found("kind", "lost_ns", "callsite") == [(kind, 20, "a.c:3")]


def test_io_counts_from_a_tenth_of_the_run():
    for ms, expected in ((9, []), (30, [("io", 30, "a.c:4", 0, 30)])):
        write_threads([work("write@a.c:4", 0, ms), work("solve", ms, 100)])
        assert found("kind", "stake_ns", "callsite", "from_ns", "to_ns") == expected


@pytest.mark.parametrize("facts, cpu_ms, expected", [
    ("processors 2", 50, [("oversubscription", 50)]),
    ("processors 8; fact allowed_processors 2", 50, [("oversubscription", 50)]),
    ("processors 8; fact allowed_processors 1", 50, []),  # the launcher gave its ranks others
    ("processors 4", 50, []), ("processors 2", 1, []), ("processors many", 50, [])])
def test_more_ranks_than_processors(facts, cpu_ms, expected):
    write_ranks(*[[f"thread cpu={cpu_ms * MS}", work("solve", 0, 100)]] * 4, head=f"fact {facts}")
    assert found("kind", "stake_ns") == expected


def test_the_recorder_is_a_finding_past_a_twentieth():
    for ms, expected in ((4, []), (20, [("recorder_overhead", "solve", 20)])):
        write_threads([work("solve", 0, 100)], head=f"fact recorder_cost_ns {ms * MS}")
        assert found("kind", "name", "stake_ns") == expected
    write_threads([work("solve", 0, 100)],
                  head=f"fact recorder_cost_ns {20 * MS}; fact heap_peak_bytes 1")
    assert "without --heap" in found("advice")[0][0]


def test_the_recorders_cost_names_the_function_with_most_calls_over_all_paths():
    def repeated(name, start, count):
        return "; ".join(work(name, start + nth, start + nth + 1) for nth in range(count))

    write_threads([repeated("narrow", 0, 4),
                   f"{10 * MS} enter a; {repeated('wide', 10, 3)}; {20 * MS} leave",
                   f"{20 * MS} enter b; {repeated('wide', 20, 3)}; {30 * MS} leave"],
                  head=f"fact recorder_cost_ns {10 * MS}")
    assert found("evidence")[0][0].startswith("Of 12 recorded calls, 6 go to wide")


def test_a_slice_gives_no_longest_call_since_it_may_have_cut_that():
    write_ranks(*[[collective(0, 10 * MS), collective(10 * MS, 100 * MS)]] * 2)
    assert "and up to 90.0 ms" in found("evidence")[0][0]
    run("ppwprof", "slice", RUN, "--to=0.05", "--output=part.ppw")
    assert view("findings", "part.ppw")["rows"][0]["evidence"] == (
        "Its 4 calls there take 25.0 ms on average.")


def test_only_the_largest_are_listed_and_text_wraps():
    write_ranks(*steps(*[[(f"f{nth}", 1), (f"f{nth}", 20 + nth)] for nth in range(9)]))
    assert found("name") == [(f"f{nth}",) for nth in range(8, 1, -1)]
    assert "left out: 2" in notices("findings", RUN)["more_findings"]
    lines = run("ppwprof", "findings", RUN, "--width=50").stdout.splitlines()
    assert max(len(line) for line in lines if not line.startswith("Note")) <= 50


@pytest.mark.parametrize("seed", range(12))
def test_no_time_is_reported_twice_and_none_that_matters_is_missed(seed):
    chance = random.Random(seed)
    size, names = chance.randint(2, 6), ["solve", "fill", "setup"]
    loads = [[(name, chance.choice([20, 20, 20, chance.randint(0, 90)])) for _ in range(size)]
             for name in chance.choices(names, k=chance.randint(1, 12))]
    waits = {name: sum(size * max(ms for _, ms in load) - sum(ms for _, ms in load)
                       for load in loads if load[0][0] == name) for name in names}
    wall = sum(max(ms for _, ms in load) for load in loads)
    for trace in (True, False):
        write_ranks(*steps(*loads), head=HEAD, trace=trace)
        rows = found("name", "lost_ns", "stake_ns")
        assert sum(lost for _, lost, _ in rows) <= sum(waits.values())
        assert [row[2] for row in rows] == sorted((row[2] for row in rows), reverse=True)
        assert all(0.03 * wall <= stake <= lost / size + 1e-6 for _, lost, stake in rows)
        if trace:
            assert {(name, ms) for name, ms in waits.items() if ms / size > 0.031 * wall} <= {
                row[:2] for row in rows}
