"""What stops scaling and what a law predicts, on scripted runs with exact answers."""
import random
import re

import pytest
from pytest import approx

from support.product import notices, rows, run, view
from support.revisions import MS, add, calls, ranks, repeats, timed
from support.scripted import scripted


def amdahl(nodes, work=None):
    """Rank 0 sets up for 40 ms while the others wait. Then all share 800 ms of work."""
    solve = ("main;solve", work or 800 / nodes)
    return ranks(f"{nodes}.ppw", [[("main;setup", 40), solve]]
                 + [[("main;wait", 40), solve]] * (nodes - 1), trace=False)


def losses(*arguments, key="name"):
    return {row[key]: (row["lost_ns"] / MS, row["cause"])
            for row in view("function-scaling", *arguments)["rows"] if row["lost_ns"]}


def test_a_serial_phase_is_named_beside_the_wait_that_it_causes():
    runs = [amdahl(nodes) for nodes in (1, 2, 8)]
    last = view("scaling", *runs)["rows"][-1]
    assert (last["speedup"], last["lost_ns"], last["computation_scaling"]) == (6, 35 * MS, 1)
    assert (last["load_balance"], last["communication_efficiency"]) == (0.75, 1)
    assert (last["serialisation_efficiency"], last["transfer_efficiency"]) == (None, None)
    told = notices("scaling", *runs)
    assert "main;setup (serial, 35.0 ms)" in told["time_lost"] and "--trace" in told["no_trace"]
    assert losses(*runs, "--nodes=2") == {"setup": (20, "serial"), "wait": (20, "synchronisation")}
    assert losses(*runs, "--paths", key="path") == {
        "main;setup": (35, "serial"), "main;wait": (35, "synchronisation")}
    assert [(row["nodes"], row["time_ns"] / MS, row["efficiency"], row["calls"])
            for row in view("function-scaling", *runs, "--search=solve")["rows"]] == [
        (1, 800, 1, 1), (2, 400, 1, 2), (8, 100, 1, 8)]
    assert "no run of that size" in notices("function-scaling", *runs, "--nodes=3")["size_missing"]
    assert "one_size" in notices("function-scaling", runs[0])


def relay(path, sends=True):
    """Rank 0 works for 40 ns and sends, which takes 20 ns to arrive. Then rank 1 works for 40."""
    return scripted(path, f"""
        region send class=outbound; region receive class=inbound
        process rank=0; 0 enter work; 40 leave
        40 enter send; {"40 transfer 0 1 8 0 0 0" if sends else ""}; 45 leave
        process rank=1; 0 enter receive; 60 transfer 1 0 8 0 0 0; 60 leave
        60 enter work; 100 leave""")


def test_a_trace_tells_waiting_in_turn_from_the_cost_of_transfer():
    [row] = view("scaling", relay("a.ppw"))["rows"]
    assert (row["load_balance"], row["communication_efficiency"]) == (1, 0.4)
    assert (row["serialisation_efficiency"], row["transfer_efficiency"]) == (0.5, 0.8)
    assert view("scaling", relay("b.ppw", sends=False))["rows"][0]["transfer_efficiency"] is None
    assert "b.ppw" in notices("scaling", "b.ppw")["trace_unmatched"]


def test_starting_and_ending_the_runtime_is_no_communication():
    [row] = view("scaling", scripted("a.ppw", """
        region MPI_Init class=global_sync; region MPI_Finalize class=global_sync
        process rank=0; 0 enter MPI_Init; 300 leave; 300 enter work; 400 leave
        400 enter MPI_Finalize; 400 collective 0 0; 450 leave
        process rank=1; thread start=200; 200 enter MPI_Init; 300 leave; 300 enter work; 350 leave
        350 enter MPI_Finalize; 350 collective 0 0; 450 leave"""))["rows"]
    assert (row["wall_ns"], row["startup_ns"], row["parallel_efficiency"]) == (450, 350, 0.75)
    assert (row["serialisation_efficiency"], row["transfer_efficiency"]) == (1, 1)


def test_a_late_rank_that_starts_no_runtime_is_start_up_too():
    [row] = view("scaling", scripted("a.ppw", """
        process rank=0; 0 enter work; 100 leave
        process rank=1; thread start=400; 400 enter work; 500 leave""", trace=False))["rows"]
    assert (row["startup_ns"], row["communication_efficiency"]) == (400, 1)


def test_weak_scaling_expects_the_same_time_at_every_size():
    runs = [amdahl(2, work=60), amdahl(8, work=85)]
    last = view("scaling", "--weak", *runs)["rows"][-1]
    assert (last["efficiency"], last["speedup"], last["lost_ns"]) == (0.8, 3.2, 25 * MS)
    assert last["computation_scaling"] == approx(80 / 90)
    assert "looks_weak" in set(notices("scaling", *runs)) - set(notices("scaling", "--weak", *runs))
    assert losses("--weak", *runs) == {"solve": (25, "extra work"), "wait": (15, "synchronisation")}


def test_uneven_work_is_imbalance():
    one = ranks("1.ppw", [[("f", 100)]])
    two = ranks("2.ppw", [[("f", 70)], [("f", 30), ("wait", 40)]])
    assert losses(one, two)["f"] == (20, "imbalance")


def test_a_main_thread_that_only_joins_counts_for_its_serial_part():
    def threaded(count):
        share = 80 // count
        worker = f"thread start={20 * MS}\n{calls([('solve', share)], 20 * MS)}\n"
        return scripted(f"{count}.ppw", f"""region join class=peer_sync; thread working=0
            {calls([("setup", 20), ("join", share)])}\n{worker * count}""")
    runs = [threaded(1), threaded(4)]
    assert losses(*runs) == {"setup": (15, "serial"), "<idle>": (15, "idle")}
    last = view("scaling", *runs)["rows"][-1]
    assert (last["load_balance"], last["communication_efficiency"]) == (25 / 40, 1)


def test_threads_that_come_and_go_take_over_one_node():
    steps = [f"thread start={step * 10 * MS}\n{calls([('f', 10)], step * 10 * MS)}"
             for step in range(5) for _ in range(2)]
    scripted("a.ppw", "\n".join(steps), nodes=2)
    assert rows("function-scaling", "a.ppw")["f"]["time_ns"] == 50 * MS
    assert view("scaling", "a.ppw")["rows"][0]["parallel_efficiency"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_losses_add_up_and_efficiencies_multiply(seed):
    draw = random.Random(seed)
    paths = ["a", "a;b", "a;wait", "c;b", "c;a;wait", "wait"]
    runs = [ranks(f"{nodes}.ppw", [[(draw.choice(paths), draw.randint(1, 50)) for _ in range(9)]
                                   for _ in range(nodes)], trace=False) for nodes in (2, 3, 7)]
    first, _, last = view("scaling", *runs)["rows"]
    assert last["efficiency"] == approx(
        last["computation_scaling"] * last["load_balance"] * last["communication_efficiency"]
        / first["parallel_efficiency"])
    for option in ("--paths", "--nodes=7"):
        found = view("function-scaling", option, *runs)["rows"]
        assert sum(row["excess_ns"] for row in found) == approx(last["lost_ns"], abs=len(found))


def test_repeats_give_a_median_and_a_spread():
    repeats("v1", [{"f": 90, "g": 10}, {"f": 100, "g": 10}, {"f": 150, "g": 10}])
    assert view("scaling", "w.pbw")["rows"][0]["spread"] == approx(60 / 110)
    assert [(row["time_ns"] / MS, row["spread"])
            for row in view("function-scaling", "w.pbw")["rows"]] == [(100, 0.6), (10, 0)]


def test_more_nodes_than_processors_get_a_notice():
    facts = "fact processors 2; fact host h; process host=h"
    runs = [timed(f"{nodes}.ppw", {"f": 8 / nodes}, facts, nodes) for nodes in (1, 2, 4)]
    assert notices("scaling", *runs[:2]) == {}
    assert "From 4 nodes up" in notices("scaling", *runs)["oversubscribed"]


def quadratic(sizes):
    return [timed(f"{p}.ppw", {"setup": 40, "solve": 800 / p, "pairs": 0.2 * p * p}, nodes=p)
            for p in sizes]


def test_the_model_finds_each_law_and_predicts_from_it():
    runs = quadratic([1, 2, 4, 8, 16, 32])
    found = view("model", *runs, "--predict=100")["rows"]
    assert [(row["name"], row["law"], row["predicted_ns"]) for row in found] == [
        ("<run>", "40.0 ms + 800 ms / p + 200 us * p^2", 2048 * MS),
        ("pairs", "200 us * p^2", 2000 * MS), ("setup", "40.0 ms", 40 * MS),
        ("solve", "800 ms / p", 8 * MS)]
    assert (found[0]["low_ns"], found[0]["high_ns"]) == approx((2048 * MS,) * 2, rel=1e-3)
    assert (found[0]["exponent"], found[0]["coefficient_ns"]) == approx((2, 0.2 * MS))
    assert rows("model", *runs)["pairs"]["nodes"] == 128
    assert "far_prediction" in notices("model", *runs, "--predict=1000")
    picture = run("ppwprof", "model", *runs, "--search=pairs", "--format=svg").stdout
    assert "Predicted for 128 nodes: 3.28 s" in picture
    assert re.findall(r"Measured at size (\d+)", picture) == "1 2 4 8 16 32".split()


def test_the_model_says_when_it_has_too_little_or_fits_badly():
    runs = quadratic([1, 2, 4, 8])
    assert view("model", *runs[:3])["rows"] == []
    assert "too few sizes for a law" in notices("model", *runs[:3])["too_few_points"]
    assert "few_points" in notices("model", *runs)
    for revision in "abc":
        add(revision, runs[0])
    assert "c and 2 more revisions have too few" in notices("model", "w.pbw")["too_few_points"]
    add("wild", *(timed(f"w{p}.ppw", {"f": ms}, nodes=p)
                  for p, ms in enumerate([50, 200, 40, 300, 60], 1)))
    assert "poor_fit" in notices("model", "w.pbw")
    whole = rows("model", "w.pbw")["<run>"]
    assert whole["low_ns"] < 40 * MS and whole["high_ns"] > 200 * MS


@pytest.mark.parametrize("name", ["scaling", "function-scaling", "model", "trend"])
def test_empty_and_missing_runs_are_no_failure(name):
    add("v1", *(scripted(f"{nodes}.ppw", "thread working=0", nodes=nodes) for nodes in range(1, 6)))
    add("v2", gone := timed("gone.ppw", {"f": 1}))
    gone.unlink()
    assert "missing_run" in notices(name, "w.pbw")
    assert run("ppwprof", name, "w.pbw", "--format=svg").stdout.endswith("</svg>\n")
