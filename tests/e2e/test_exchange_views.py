"""The transfers, operations and locks views, on runs with known numbers."""
import collections
import random

import pytest

from support.exchanging import exchanges
from support.product import cells, notices, run, view
from support.scripted import scripted


@pytest.mark.parametrize("trace", [True, False])
def test_a_message_counts_once_for_its_initiator(trace):
    assert cells("from to operations bytes", "transfers", exchanges(trace=trace)) == [
        (0, 1, 3, 4316), (1, 0, 1, 8), (0, 0, 1, 0)]
    run("ppwprof", "check", "a.ppw")


@pytest.mark.parametrize("options, columns, expected", [
    ("--group=operation", "operation bytes mean_bytes", [("send", 4316, 1079), ("get", 8, 8)]),
    ("--group=size", "size_range min_bytes max_bytes operations", [
        ("0 B", 0, 0, 1), ("8 to 15 B", 8, 15, 1), ("64 to 127 B", 64, 127, 2),
        ("4 to <8 KiB", 4096, 8191, 1)]),
    ("--group=line", "name callsite bytes", [
        ("send", "ring.c:3", 4096), ("send", "ring.c:2", 220), ("get", "other.c:2", 8)]),
    ("--group=Pair,LINE --line=ring.c:3", "to line bytes", [(1, 3, 4096), (0, 3, 0)]),
    ("--line=src/other.c", "from bytes", [(1, 8)]),
    ("--operation=get", "from to share", [(1, 0, 1)]),
    ("--node=1", "from bytes", [(1, 8)]),
    ("--min-size=64 --max-size=4095", "bytes", [(220,)]),
    ("--min-size=4k", "bytes", [(4096,)]),
    ("--min-size=0.0625KiB --max-size=4095B", "bytes", [(220,)]),
    ("--max-size=0", "operations bytes", [(1, 0)])])
def test_transfers_are_grouped_and_filtered(options, columns, expected):
    assert cells(columns, "transfers", exchanges(), *options.split()) == expected
    assert not notices("transfers", "a.ppw", *options.split())


def test_size_ranges_sort_by_their_size():
    found = cells("min_bytes", "transfers", exchanges(), "--group=size,line", "--sort=size_range")
    assert found in (sorted(found), sorted(found, reverse=True)) and len(set(found)) == 4


def test_a_size_inside_a_range_says_what_it_took_in():
    assert "from 64 bytes" in notices("transfers", exchanges(), "--min-size=110")["size_widened"]
    assert "up to 127 bytes" in notices("transfers", "a.ppw", "--max-size=110")["size_widened"]


def test_locks_does_not_deny_a_wait_that_never_ended():
    stuck = scripted("a.ppw", """region lock class=lock kind=operation
        process complete=0; 0 enter main; 5 enter lock""")
    assert "no_lock_waits" not in notices("locks", stuck)
    assert notices("locks", stuck)["open_lock_waits"].startswith("1 thread was still waiting")


@pytest.mark.parametrize("name", ["durations", "series", "profile"])
def test_a_reversed_window_is_refused(name):
    said = run("ppwprof", name, exchanges(), "--from=2e-9", "--to=1e-9", status=2).stderr
    assert "must end after it starts" in said


def test_empty_views_say_why():
    serial = scripted("serial.ppw", "0 enter main; 5 leave")
    assert set(notices("transfers", serial)) == {"no_transfers"}
    assert set(notices("locks", serial)) == {"no_lock_waits"}
    assert set(notices("operations", serial)) == {"no_operations"}
    assert set(notices("transfers", exchanges(), "--line=ing.c")) == {"no_match"}
    assert "selected" in notices("locks", "a.ppw", "--node=1")["no_lock_waits"]


@pytest.mark.parametrize("words, cause", [
    ("transfers --group=peer", "pair, operation"), ("transfers --group=", "pair, operation"),
    ("transfers --operation=receive", "send, put"), ("transfers --min-size=1.5", "bytes"),
    ("transfers --max-size=", "bytes"), ("transfers --max-size=9999999999G", "bytes"),
    ("transfers --min-size=2 --max-size=1", "larger"), ("transfers --line=12", "file's name"),
    ("locks --group=size", "pair, line"), ("locks --min-size=1", "does not apply")])
def test_wrong_usage(words, cause):
    assert cause in run("ppwprof", *words.split(), exchanges(), status=2).stderr


@pytest.mark.parametrize("seed", range(3))
def test_random_transfers_give_their_exact_matrix(seed):
    chance, script = random.Random(seed), []
    expected = collections.defaultdict(lambda: [0, 0])
    for rank in range(5):
        script.append(f"process rank={rank}")
        for time in range(600):
            kind, peer = chance.randrange(9), chance.randrange(5)
            size = chance.getrandbits(40) >> chance.randrange(42)
            script.append(f"{time} enter f@a.c:{chance.randrange(3)}")
            script.append(f"{time} transfer {kind} {peer} {size}; {time} leave")
            if kind in (0, 2, 3, 4):
                expected[rank, peer, 1 << size.bit_length() >> 1][0] += 1
                expected[rank, peer, 1 << size.bit_length() >> 1][1] += size
    found = cells("from to min_bytes operations bytes", "transfers", "--group=pair,size",
                  scripted("a.ppw", "\n".join(script)))
    assert sorted(found) == sorted((*key, *sums) for key, sums in expected.items())


def test_operations_split_the_working_threads_time():
    columns = "node threads total_ns compute_ns outbound_ns inbound_ns lock_ns io_ns"
    assert cells(columns, "operations", exchanges()) == [
        (0, 2, 200, 115, 40, 0, 45, 0), (1, 1, 100, 50, 0, 50, 0, 0)]
    assert cells(columns, "operations", "a.ppw", "--from=45e-9", "--to=60e-9") == [
        (0, 2, 30, 15, 5, 0, 10, 0), (1, 1, 15, 10, 0, 5, 0, 0)]
    assert cells("total_ns", "operations", "a.ppw", "--thread=2") == [(1000,)]
    text = run("ppwprof", "operations", "a.ppw").stdout
    assert "Inbound" in text and "I/O" not in text


def test_locks_name_the_waiter_and_the_holder():
    assert cells("thread callsite holder_thread holder_callsite waits wait_ns mean_ns max_ns",
                 "locks", exchanges()) == [(0, "ring.c:6", 1, "ring.c:8", 2, 40, 20, 30),
                                           (1, "ring.c:8", None, None, 1, 5, 5, 5)]
    assert cells("holder_thread wait_ns", "locks", "a.ppw", "--group=pair", "--thread=0") == [
        (1, 40)]
    assert "thread" not in view("locks", "a.ppw", "--group=line")["rows"][0]


@pytest.mark.parametrize("window", [[], ["--from=0"]])
def test_hidden_frames_and_the_recorders_rows_stay_out_of_the_way(window):
    scripted("a.ppw", """
        region ours visibility=invisible; region start visibility=below_main
        region flush class=recorder kind=operation
        10 sample 4 0 start setup; 10 enter main
        20 sample 3 0 ours; 30 sample 2 0 ours start; 30 enter flush; 35 leave
        35 enter f; 36 leave; 40 leave""")
    assert set(cells("path self_ns sub_calls", "tree", "a.ppw", *window)) == {
        ("<thread>", 6, None), ("setup", 4, None), ("main", 22, 1), ("main;start", 2, None),
        ("main;flush", 5, 0), ("main;f", 1, 0)}
