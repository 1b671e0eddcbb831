"""The waits and critical-path views on scripted traces, whose answers are exact."""
import pytest

from support.mpi import (ALL_TO_ALL, ALL_TO_ONE, CANCEL, ONE_TO_ALL, POST, PUT, RECEIVE, SCAN, SEND)
from support.product import notices, run, view
from support.scripted import scripted
from support.synchronising import (AWAIT, CONDITION, EXCLUSIVE, GLOBAL, RUN, TASK, TEAM,
                                   TEAM_BARRIER, THREAD, THREAD_BARRIER, call, collective, complete,
                                   engine, path, post, receive, send, transfer, waits, write_ranks,
                                   write_threads)


def late_sender(**options):
    write_ranks([call("extra", 0, 300), call("both", 300, 1300),
                 send(1300, 1310, 1, 0, "Send@a.c:7")],
                [call("both", 0, 1000), receive(1000, 1320, 0, 0, "Recv@a.c:9"),
                 call("tail", 1320, 1400)], head="region extra at=a.c:2", **options)


def test_the_cause_is_what_only_the_late_node_did_and_not_what_it_did_last():
    late_sender()
    [row] = view("waits", RUN)["rows"]
    assert row.items() >= {
        "pattern": "late_sender", "node": 1, "name": "Recv", "callsite": "a.c:9", "wait_ns": 300,
        "waits": 1, "cause_node": 0, "cause_name": "extra", "cause_source": "a.c:2",
        "cause_callsite": "a.c:7", "time_ns": 1000}.items()
    assert path() == {(0, "extra"): 300, (0, "both"): 1000, (1, "Recv"): 20, (1, "tail"): 80}
    assert engine()[0] == [("lengths", 1400, 1380), ("segment", 0, 0, 1300, 0),
                           ("segment", 1, 1300, 1400, 0)]


def test_a_gain_ends_where_another_path_takes_over():
    late_sender()
    assert path(column="gain_ns") == {(0, "extra"): 300, (0, "both"): 300, (1, "Recv"): 20,
                                      (1, "tail"): 80}
    assert path("--group=line", column="gain_ns")[None, "both"] == 1000
    assert path("--group=line", column="imbalance_ns")[None, "extra"] == 150
    assert path("--group=pair") == {(0, None): 1300, (1, None): 100}


def test_a_window_cuts_waits_and_work():
    late_sender()
    assert waits("--from=0.0000011", "--to=0.0000012") == {("late_sender", 1, 0, "extra"): 100}
    assert path("--from=0.0000002", "--to=0.0000012") == {(0, "extra"): 100, (0, "both"): 900}
    assert waits("--node=0") == {}


@pytest.mark.parametrize("name", ["waits", "critical-path"])
def test_every_format_works_and_a_profile_names_the_option(name):
    late_sender()
    for kind in ("text", "csv", "html", "svg"):
        for group in ("pair", "line", "pair,line"):
            shown = run("ppwprof", name, RUN, f"--format={kind}", f"--group={group}").stdout
            assert "extra" in shown or group != "pair,line" or kind == "svg"
    assert "pair, line" in run("ppwprof", name, RUN, "--group=size", status=2).stderr
    late_sender(trace=False)
    assert "ppwrun --trace" in run("ppwprof", name, RUN, status=1).stderr


def test_blame_passes_along_a_chain_of_waits():
    write_ranks([call("slow", 0, 600), send(600, 600, 1)],
                [receive(0, 600, 0), call("also", 600, 800), send(800, 800, 2)],
                [receive(0, 800, 1)])
    assert waits() == {("late_sender", 1, 0, "slow"): 600, ("late_sender", 2, 0, "slow"): 600,
                       ("late_sender", 2, 1, "also"): 200}
    assert {row["peer_node"] for row in view("waits", RUN, "--node=2")["rows"]} == {1}


def test_blame_reaches_back_past_many_calls_but_not_past_a_barrier():
    chatter = [send(time, time + 1, 2) for time in range(31000, 41000, 2)]
    write_ranks(
        [call("early", 0, 1000), collective(1000, 1000), call("slow", 1000, 31000), *chatter,
         collective(41000, 41000)],
        [collective(0, 1000), *(send(time, time + 1, 2) for time in range(1000, 11000, 2)),
         collective(11000, 41000)],
        [collective(0, 1000), collective(1000, 41000)])
    assert {key: ns for key, ns in waits("--node=1").items() if ns} == {
        ("wait_at_barrier", 1, 0, "early"): 1000, ("wait_at_barrier", 1, 0, "slow"): 30000}


def test_samples_name_a_function_without_hooks_rather_than_its_library():
    write_ranks(["0 enter main", "100 sample 100 0 tiny sqrt", "200 sample 100 0 tiny",
                 collective(300, 300), "300 leave"],
                ["0 enter main", collective(100, 300), "300 leave"],
                head="region main at=a.c:9; region tiny at=a.c:1 throttled=1")
    assert waits() == {("wait_at_barrier", 1, 0, "tiny"): 200}
    assert path() == {(0, "tiny"): 200, (0, "main"): 100}


@pytest.mark.parametrize("kind, root, ends, expected", [
    (ALL_TO_ALL, -1, (30, 30, 30), {("wait_at_collective", 0, 1, "f"): 20,
                                    ("wait_at_collective", 2, 1, "f"): 10}),
    (ONE_TO_ALL, 2, (20, 30, 20), {("late_broadcast", 0, 2, "f"): 10}),
    (ALL_TO_ONE, 0, (30, 30, 20), {("early_reduce", 0, 1, "f"): 20}),
    (SCAN, -1, (10, 30, 30), {("wait_at_collective", 2, 1, "f"): 10}),
])
def test_each_collective_waits_for_whom_it_needs(kind, root, ends, expected):
    write_ranks(*([call("f", 0, start), collective(start, end, kind, root)]
                  for start, end in zip((10, 30, 20), ends)))
    assert waits() == expected


def test_a_send_that_blocks_waits_for_its_receiver():
    write_ranks([send(0, 110, 1)], [call("f", 0, 100), receive(100, 110, 0)])
    assert waits() == {("late_receiver", 0, 1, "f"): 100}


@pytest.mark.parametrize("receiver", [
    [call("Probe", 0, 101), receive(101, 102, 0)],
    [call("Mprobe", 0, 101, last=[transfer(POST, request=5)]),
     call("Mrecv", 101, 102, last=[transfer(RECEIVE, 0, request=5)])],
])
def test_a_probe_waits_for_the_sender(receiver):
    write_ranks([call("f", 0, 100), send(100, 100, 1)], receiver)
    assert waits() == {("late_sender", 1, 0, "f"): 100}


def polling(*between):
    write_ranks([call("f", 0, 100), send(100, 100, 1)],
                [post(0, 5), call("Test", 0, 1), *between,
                 call("Test", 101, 101, last=[transfer(RECEIVE, 0, request=5)])])


def test_a_loop_that_only_polls_waits():
    polling("40 sample 40 0 Test", "80 sample 40 0 Test")
    assert waits() == {("late_sender", 1, 0, "f"): 100}
    assert not notices("waits", RUN)


@pytest.mark.parametrize("between", [[], ["40 sample 40 0 Test", call("g", 50, 90)],
                                     ["40 sample 40 0 Test", "80 sample 40 0 g"]])
def test_a_loop_that_may_work_too_gets_a_notice(between):
    polling(*between)
    assert waits() == {}
    assert "100 ns" in notices("waits", RUN)["polling"]


def test_unmatched_messages_are_listed_and_the_rest_is_analysed():
    write_ranks(
        [send(0, 0, 1, 7, "Send@a.c:3"), send(0, 0, 5),
         call("Isend", 0, 0, [transfer(SEND, 1, 0, 4)]),
         call("Wait", 0, 0, last=[transfer(CANCEL, request=4)]),
         call("f", 0, 100), send(100, 100, 1)],
        [receive(0, 100, 0), receive(100, 120, 0, 9)])
    assert {(row["pattern"], row["node"], row["peer_node"], row["tag"], row["wait_ns"])
            for row in view("waits", RUN)["rows"]} == {
        ("late_sender", 1, 0, None, 100), ("unmatched_send", 0, 1, 7, None),
        ("unmatched_send", 0, 5, 0, None), ("unmatched_receive", 1, 0, 9, None)}
    told = notices("waits", RUN)
    assert list(told) == ["unmatched_messages", "never_received"]
    assert "from node 0 to 1 with tag 7, in Send (a.c:3)" in told["never_received"]


def test_a_calls_time_is_split_into_waiting_and_transfer():
    late_sender()
    assert notices("waits", RUN, "--group=line")["waiting_share"].startswith(
        "Of the 320 ns in Recv, 300 ns is waiting for others, and 20 ns is transfer")
    assert not notices("waits", RUN, "--group=line", "--node=1")


def test_a_receive_that_stays_open_for_long_is_matched():
    steps = range(10, 20010, 2)
    write_ranks([*(send(time, time, 1) for time in steps), call("f", 30000, 30100),
                 send(30100, 30100, 1, 9)],
                [post(0, 5), *(receive(time, time, 0) for time in steps),
                 call("Wait", 30000, 30100, last=[transfer(RECEIVE, 0, 9, 5)])], *[[]] * 600)
    assert waits() == {("late_sender", 1, 0, "f"): 100}
    assert not notices("waits", RUN)


def test_a_receive_that_another_thread_ends_may_be_out_of_turn():
    write_ranks([send(5, 5, 1), send(6, 6, 1)],
                [post(0, 5), receive(1, 7, 0), "thread",
                 call("Wait", 8, 9, last=[transfer(RECEIVE, 0, 0, 5)])])
    assert list(notices("waits", RUN)) == ["receives_out_of_turn"]


def test_a_message_from_the_future_has_no_wait():
    write_ranks([send(150, 150, 1), call("f", 200, 300), send(300, 300, 1)],
                [receive(0, 100, 0), receive(200, 300, 0)])
    assert sum(waits().values()) == 100
    assert "1, by up to 50 ns" in notices("waits", RUN)["skewed_messages"]


def test_waits_near_the_clock_error_are_estimates():
    scripted(RUN, f"""region Barrier class=global_sync; fact clock_error_ns 20
        process rank=0 host=a; {collective(0, 100)}
        process rank=1 host=b; {collective(100, 100)}""")
    assert "waits_near_clock_error" in notices("waits", RUN)


@pytest.mark.parametrize("after", [[], [send(400, 400, 0), collective(900, 900)]])
def test_what_follows_lost_events_is_left_out(after):
    write_ranks([collective(0, 100), receive(100, 300, 1), receive(300, 500, 1),
                 collective(500, 900)],
                [call("f", 0, 100), collective(100, 100), "150 loss 0", *after],
                [collective(99, 100), collective(800, 900)])
    assert waits() == {("wait_at_barrier", 0, 1, "f"): 100, ("wait_at_barrier", 2, 1, "f"): 1}
    for name in ("waits", "critical-path"):
        assert list(notices(name, RUN)) == ["sync_left_out"]


def test_a_ring_matches_barriers_by_time_and_leaves_messages_out():
    write_ranks([collective(0, 10), receive(10, 50, 1), collective(100, 200)],
                [send(40, 40, 0), call("f", 40, 200), collective(200, 200)],
                head="notice trace_ring 'Only the end'")
    assert {key[0] for key in waits()} == {"wait_at_barrier"}
    assert sum(waits().values()) == 100
    assert "sync_left_out" in notices("waits", RUN)


@pytest.mark.parametrize("head, first", [("notice trace_ring 'Only the end'", []),
                                         ("", ["5 loss 0"])], ids=["ring", "loss"])
def test_a_chrome_copy_pairs_no_messages_that_the_trace_could_not(head, first):
    write_ranks([*first, receive(10, 50, 1)], [send(2, 2, 0), send(40, 40, 0)], head=head)
    run("ppwprof", "export", RUN, "--as=chrome", "--output=copy.json")
    for name in (RUN, "copy.json"):
        assert not view("waits", name)["rows"]
        assert not {"never_received"} & set(notices("waits", name))
        assert "sync_left_out" in notices("waits", name)


def test_a_barrier_that_a_crashed_rank_never_reached_blames_nobody():
    hang = "enter Barrier; {0} collective 0; 900 unwind"
    write_ranks(["0 " + hang.format(0)], ["500 " + hang.format(500)], [call("f", 0, 600)])
    assert waits() == {}
    assert "2, which took 1.30" in notices("waits", RUN)["unknown_causes"]
    assert path() == {(2, "f"): 600}


def lock(start, end, kind=EXCLUSIVE):
    return call("lock", start, end, last=[f"acquire {kind} 64"])


def unlock(time, kind=EXCLUSIVE):
    return call("unlock", time, time, [f"release {kind} 64"])


@pytest.mark.parametrize("write, kind", [(write_threads, EXCLUSIVE), (write_ranks, GLOBAL)])
def test_a_queue_for_a_lock_blames_each_holder(write, kind):
    write([lock(0, 0, kind), call("f", 0, 100), unlock(100, kind)],
          [lock(20, 100, kind), call("g", 100, 150), unlock(150, kind)],
          [lock(40, 150, kind), call("h", 150, 160), unlock(160, kind)])
    assert waits() == {("lock_contention", 1, 0, "f"): 80, ("lock_contention", 2, 0, "f"): 60,
                       ("lock_contention", 2, 1, "g"): 50}
    assert path() == {(0, "f"): 100, (1, "g"): 50, (2, "h"): 10}


def test_one_address_in_two_processes_is_two_locks():
    write_ranks([lock(0, 0), unlock(100)], [lock(20, 110)])
    assert waits() == {}


def test_a_condition_waits_for_its_signal_unless_it_times_out():
    mutex = [f"acquire {EXCLUSIVE} 64"]
    write_threads(
        [call("cond_wait", 0, 110, [f"release {EXCLUSIVE} 64"], mutex + [f"acquire {CONDITION} 8"]),
         call("cond_wait", 110, 300, [f"release {EXCLUSIVE} 64"], mutex)],
        [call("produce", 0, 100), call("signal", 100, 100, [f"release {CONDITION} 8"]),
         unlock(105), unlock(200)])
    assert waits() == {("wait_on_condition", 0, 1, "produce"): 100}


def woken(start, end):
    return call("cond_wait", start, end, [f"release {EXCLUSIVE} 64"],
                [f"acquire {EXCLUSIVE} 64", f"acquire {CONDITION} 8"])


def signal(time):
    return call("signal", time, time, [f"release {CONDITION} 8"])


def test_a_faster_thread_could_take_a_lock_first():
    """Without produce, its thread has the lock at 1 and ends at 91. Its turn would come at 90."""
    write_threads([call("produce", 0, 100), signal(100), lock(101, 110), call("produce", 110, 210),
                   call("tail", 210, 300)],
                  [call("setup", 0, 80), woken(80, 100), call("take", 100, 110), unlock(110)])
    assert path(column="gain_ns")[0, "produce"] == path()[0, "produce"] == 200


@pytest.mark.parametrize("idle, gain", [([], 110), ([[woken(0, 290)]], 200)])
def test_an_idle_consumer_could_take_a_faster_producers_work(idle, gain):
    write_threads([call("produce", 0, 100), signal(100), call("produce", 100, 200), signal(200)],
                  [woken(0, 100), call("consume", 100, 190), woken(190, 200),
                   call("consume", 200, 290), signal(290)], *idle)
    assert path(column="gain_ns")[0, "produce"] == gain


def test_an_idle_thread_could_take_a_task_that_is_made_sooner():
    def task(start, number):
        return call("task", start, start + 90, [f"begin {TASK} {number}"], [f"end {TASK} {number}"])

    write_threads([call("make", 0, 100), f"100 fork {TASK} 7 1", call("make", 100, 200),
                   f"200 fork {TASK} 8 1"],
                  ["0 enter Barrier", task(100, 7), task(200, 8), "290 leave"])
    assert path(column="gain_ns")[0, "make"] == 200


def test_the_mutex_after_a_signal_costs_a_replay_nothing():
    write_threads([call("produce", 0, 100), signal(100), unlock(105)],
                  [woken(0, 110), call("consume", 110, 200)])
    assert path(column="gain_ns")[1, "consume"] == 90


def test_threads_start_meet_and_are_joined():
    def meet(start):
        return collective(start, 400, THREAD_BARRIER, request=8)

    write_threads(
        [call("create", 0, 10, last=[f"fork {THREAD} 1 1"]), call("setup", 10, 300),
         call("create", 300, 310, last=[f"fork {THREAD} 2 1"]),
         call("join", 310, 500, last=[f"join {THREAD} 2"]), call("tail", 500, 520)],
        [" start=10", f"10 begin {THREAD} 1", call("f", 10, 110), meet(110), f"400 end {THREAD} 1"],
        [" start=300", f"300 begin {THREAD} 2", call("f", 300, 400), meet(400), call("g", 400, 500),
         f"500 end {THREAD} 2"])
    assert waits() == {("wait_at_barrier", 1, 0, "setup"): 290, ("wait_at_join", 0, 2, "f"): 90,
                       ("wait_at_join", 0, 2, "g"): 100}
    assert path() == {(0, "create"): 10, (0, "setup"): 290, (2, "f"): 100, (2, "g"): 100,
                      (0, "tail"): 20}
    assert path(column="gain_ns")[0, "setup"] == 290


def test_a_team_waits_for_serial_work_for_its_slowest_and_for_tasks():
    def task(start, end, number):
        return call("task", start, end, [f"begin {TASK} {number}"], [f"end {TASK} {number}"])

    closing = f"enter Barrier; {{0}} collective {TEAM_BARRIER}; {{0}} end {TEAM} 1"
    write_threads(
        [call("serial", 0, 100), f"100 fork {TEAM} 1; 100 begin {TEAM} 1", call("f", 100, 150),
         collective(150, 200, TEAM_BARRIER), call("make", 200, 250), f"250 fork {TASK} 7 1",
         call("taskwait", 250, 300), f"300 fork {TASK} 8 1", "300 " + closing.format(300),
         f"400 leave; 400 join {TEAM} 1 2", call("tail", 400, 410)],
        [call("idle", 0, 100), f"100 begin {TEAM} 1", call("f", 100, 200),
         collective(200, 200, TEAM_BARRIER), "200 " + closing.format(200), task(250, 300, 7),
         task(300, 400, 8), "400 leave; 400 enter idle; 410 unwind"])
    assert waits() == {
        ("idle_threads", 1, 0, "serial"): 100, ("openmp_imbalance", 0, 1, "f"): 50,
        ("wait_for_task", 1, 0, "make"): 50, ("wait_for_task", 0, 1, "task"): 50,
        ("openmp_imbalance", 0, 1, "task"): 100}
    assert path() == {(0, "serial"): 100, (1, "f"): 100, (0, "make"): 50, (1, "task"): 150,
                      (0, "tail"): 10}


def test_a_wait_for_a_value_blames_who_wrote_that_variable():
    write_ranks([call("wait_until", 0, 110, last=[transfer(AWAIT, 0, 40)]),
                 call("Wait", 110, 110, last=[complete(3)])],
                [call("f", 0, 100), call("put", 100, 101, [transfer(PUT, 0, 40)])],
                [call("put", 105, 106, [transfer(PUT, 0, 48)])])
    assert waits() == {("wait_on_value", 0, 1, "f"): 100}


def test_the_causes_of_many_short_waits_are_right_in_sum():
    """Every other wait is long, which a pick of every Nth would get wrong."""
    ranks, time = ([], []), 0
    for turn in range(8000):
        name, length = ("f", 90) if turn % 2 else ("g", 30)
        ranks[0].extend([call(name, time, time + length), send(time + length, time + length, 1)])
        ranks[1].append(receive(time, time + length, 0))
        time += length
    write_ranks(*ranks)
    assert sum(waits().values()) == time
    assert waits()["late_sender", 1, 0, "f"] == pytest.approx(0.75 * time, rel=0.05)


def test_with_very_many_pairs_small_rows_lose_their_cause_but_no_time():
    nodes = range(230)
    write_ranks(*([collective(10 * late + 10 * (node == late), 10 * late + 10) for late in nodes]
                  for node in nodes))
    shown = view("waits", RUN)
    assert [notice["id"] for notice in shown["notices"]] == ["causes_folded"]
    assert sum(row["wait_ns"] for row in shown["rows"]) == 230 * 229 * 10


def test_a_pause_that_hides_a_barrier_does_not_shift_the_later_ones():
    write_ranks([call("'(paused)'", 0, 50), collective(100, 300)],
                [collective(10, 20), call("f", 100, 300), collective(300, 300)],
                head="region '(paused)' class=recorder")
    assert sum(waits().values()) == 200
    assert "paused" in notices("waits", RUN)
