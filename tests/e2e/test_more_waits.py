"""Waits between chosen peers, for released tasks and in a run that was cut off; and the meter."""
from pathlib import Path

import pytest

from support.mpi import NEIGHBOURS, SEND
from support.product import notices
from support.synchronising import (
    ACCESSED, EXPECT, EXPOSED, HEED, NEIGHBOUR, NOTIFY, RUN, TASK, TEAM, TEAM_BARRIER, THREAD, call,
    collective, path, transfer, waits, write_ranks, write_threads)
from support.terminal import shown_by_ppwprof


@pytest.mark.parametrize("started", [1, 100], ids=["lazy", "eager"])
def test_each_end_of_an_epoch_waits_for_the_other(started):
    write_ranks(
        [call("Wait", 0, started, [transfer(EXPECT, 1, EXPOSED)]),
         call("Wait", started, 100, [transfer(NOTIFY, 1, ACCESSED)], [transfer(HEED, 1, EXPOSED)]),
         call("fill", 100, 300),
         call("Wait", 300, 300, [transfer(NOTIFY, 1, ACCESSED)], [transfer(HEED, 1, EXPOSED)])],
        [call("prepare", 0, 100), call("Wait", 100, 100, [transfer(NOTIFY, 0, EXPOSED)]),
         call("Wait", 100, 100, last=[transfer(HEED, 0, ACCESSED)]),
         call("Wait", 100, 100, [transfer(NOTIFY, 0, EXPOSED)]),
         call("Wait", 100, 310, last=[transfer(HEED, 0, ACCESSED)])])
    assert waits() == {("wait_at_epoch", 0, 1, "prepare"): 99 + (started == 100),
                       ("wait_at_epoch", 1, 0, "fill"): 200}
    assert path() == {(1, "prepare"): 100, (0, "fill"): 200, (1, "Wait"): 10}
    assert not notices("waits", RUN)


def test_a_neighbourhood_collective_waits_only_for_neighbours():
    def rank(number, name, arrival):
        peers = [peer for peer in (number - 1, number + 1) if 0 <= peer < 4]
        return [call(name, 0, arrival), call(
            "Wait", arrival, 100,
            [f"collective {NEIGHBOURS} 0", *(transfer(NOTIFY, peer, NEIGHBOUR) for peer in peers)],
            [transfer(HEED, peer, NEIGHBOUR) for peer in peers])]

    write_ranks(rank(0, "far", 90), rank(1, "f", 10), rank(2, "near", 60), rank(3, "f", 10))
    assert waits() == {("wait_at_collective", 1, 0, "far"): 80,
                       ("wait_at_collective", 3, 2, "near"): 50}


def test_a_task_that_starts_as_another_ends_was_waiting_for_it():
    def task(name, start, end, number):
        return call(name, start, end, [f"begin {TASK} {number}"], [f"end {TASK} {number}"])

    closing = f"0 enter Barrier; 0 collective {TEAM_BARRIER}; 0 end {TEAM} 1"
    write_threads(
        [f"0 fork {TEAM} 1; 0 begin {TEAM} 1; 0 fork {TASK} 7 1; 0 fork {TASK} 8 1", closing,
         task("first", 0, 100000, 7), f"300000 leave; 300000 join {TEAM} 1 2"],
        [f"0 begin {TEAM} 1", closing, task("second", 101000, 300000, 8), "300000 leave"])
    assert waits()["wait_for_task", 1, 0, "first"] == 100000
    assert path()[0, "first"] == 100000


def test_a_runtime_does_not_wait_for_helpers_that_the_run_lacks():
    write_ranks(*[[call("Barrier", 0, 100, ["collective 0 0"], [f"join {THREAD} 1"])]] * 2)
    assert "unknown_causes" not in notices("waits", RUN)


def test_every_call_that_a_kill_cut_off_is_counted():
    write_ranks(*([" complete=0", collective(0, 10), *lines, "100 unwind"] for lines in (
        ["10 enter Wait"], ["10 enter Recv", "10 " + transfer(SEND, 0)], ["10 enter work"])))
    assert ": 2, which took 180 ns" in notices("waits", RUN)["unknown_causes"]


@pytest.mark.parametrize("is_interrupted", [False, True])
@pytest.mark.parametrize("command", [["waits"], ["profile", "--from=1e-9"], ["dump"]], ids=str)
def test_a_terminal_shows_progress_and_is_left_clean(command, is_interrupted):
    write_ranks(*([collective(time + late, time + 2) for time in range(0, 20000, 2)]
                  for late in (0, 1)))
    shown = shown_by_ppwprof(*command, RUN, "--output=waits.csv", is_interrupted=is_interrupted)
    assert shown.startswith(f"\r\033[K{command[0]}: ".encode()) and shown.endswith(b"%\r\033[K")
    assert Path("waits.csv").exists() != is_interrupted
