"""Metrics by formula and the standard ones, in the views and the workspace."""
import json
import re
from pathlib import Path

import pytest

from support.counting import PAGES, build, perf_event, record  # noqa: F401
from support.metrics import HARDWARE, counted_run
from support.product import notices, rows, run, view
from support.scripted import scripted


@pytest.fixture(scope="module")
def hardware(tmp_path_factory):
    return scripted(tmp_path_factory.mktemp("metrics") / "h.ppw", HARDWARE)


def value(path, formula):
    return rows("profile", path, "--metric", f"m={formula}")["f"]["m"]


def refusal(path, *metrics):
    return run("ppwprof", path, *(f"--metric={metric}" for metric in metrics), status=2).stderr


def header(*arguments):
    return run("ppwprof", *arguments, "--width=0").stdout.splitlines()[0]


def test_computed_after_aggregation(hardware):
    metric = "--metric=cpi=cycles/instructions"
    solve = rows("profile", hardware, metric)["solve"]
    assert (solve["cpi"], solve["total_cpi"]) == pytest.approx((1000 / 1300, 1200 / 1400))
    apart = view("profile", hardware, metric, "--by=thread", "--search=solve")["rows"]
    assert sorted(row["cpi"] for row in apart) == pytest.approx([1 / 12, 9])
    highest = view("profile", hardware, metric, "--aggregate=max")
    assert "metric_of_extremes" in [notice["id"] for notice in highest["notices"]]
    assert "Total cpi" in header("tree", hardware, metric)
    assert "Total cpi" not in header("profile", hardware, metric)


def test_columns_earlier_metrics_and_other_views(hardware):
    found = rows("profile", hardware, "--metric=each=self_ns/calls", "--metric= my x = each*2",
                 '--metric=y="my x"+ipc')["step"]
    assert (found["each"], found["my x"], found["y"]) == (100, 200, 200.5)
    assert "total_each" not in found
    series = view("series", hardware, "--thread=1", "--metric=rate=cycles/interval_ns")["rows"]
    assert [(row["rate"], row["ipc"]) for row in series] == [(0, None), (9, pytest.approx(1 / 9))]
    assert [row["m"] for row in view("operations", hardware, "--metric=m=pmc1")["rows"]] == [
        310, 900]
    assert view("scaling", hardware, "--metric=m=wall_ns*nodes")["rows"][0]["m"] == 1000


def test_counters_across_threads_and_runs(hardware):
    apart = view("threads", hardware, "--function=solve")["rows"]
    assert [row["ipc"] for row in apart] == pytest.approx([12, 1 / 9])
    swapped = counted_run({"cycles": 100, "instructions": 300})
    plain = scripted("p.ppw", "thread; 0 enter f; 5 leave")
    for revision, path in ("plain", plain), ("old", hardware), ("new", swapped):
        run("ppwprof", "workspace", "w.pbw", "add", revision, path)
    found = rows("scaling", "w.pbw", key="revision")
    assert {name: row["ipc"] for name, row in found.items()} == {
        "plain": None, "old": pytest.approx(1420 / 1210), "new": 3}


def test_counters_view_has_metrics_as_rows(hardware):
    found = rows("counters", hardware, "--metric=sum=pmc0+pmc1", "--metric=half=value/2")
    assert (found["sum"]["value"], found["sum"]["status"]) == (2630, "exact")
    assert found["ipc"]["value"] == pytest.approx(1420 / 1210)
    assert found["mips"]["value"] == pytest.approx(1420 / 500e-9 / 1e6)
    assert found["cycles"]["half"] == 605
    apart = view("counters", hardware, "--by=thread", "--search=ipc")["rows"]
    assert [(row["thread"], round(row["value"], 2)) for row in apart] == [(0, 4.26), (1, 0.11)]


def test_numbered_counters():
    path = counted_run({"memory": 7, **{f"e{n}": n + 1 for n in range(8)}, "energy": 9},
                       {"memory": "scope=process", "energy": "scope=host"})
    assert value(path, "((pmc0+pmc1)^pmc4)/(pmc6*pmc7)") == pytest.approx(3 ** 5 / 56)
    assert value(path, "virt0*10+virt1") == 79
    assert '"pmc8"' in refusal(path, "m=pmc8")


def test_each_set_counts_from_zero():
    path = counted_run({"a": 1, "b": 6, "c": 3, "d": 20, "e": 4},
                       {"b": "set=1", "c": "set=1", "d": "set=2", "e": "set=2"})
    found = rows("profile", path, "--metric=m=pmc0/pmc1", "--metric=n=set2.pmc1+set0.pmc0")["f"]
    assert (found["m"], found["m_set2"], found["n"]) == (2, 5, 5)
    assert "m (set 1)" in header(path, "--metric=m=pmc0/pmc1")


def test_a_log_keeps_its_own_numbers():
    path = counted_run({"instr": 8, "llc": 2, "pkg": 5},
                       {"instr": "alias=pmc0", "llc": "alias=pmc3", "pkg": "alias=virt2"})
    assert value(path, "pmc0/pmc3+virt2") == 9
    assert '"pmc1"' in refusal(path, "m=pmc1")


def test_hyphens_colons_and_dots():
    path = counted_run({"a": 10, "b": 3, "a-b": 100, "x-y": 50, "BR:ALL": 5, "llc.miss": 7,
                        "skl::E:M": 2, "msr/tsc/": 11, "page": 1, "faults": 1})
    for formula, expected in {
            "a - b": 7, '"a-b"': 100, '"a"-b': 7, "b-a": -7, "x-y-b": 47, "b-x-y": -47,
            "x-y-1e+1": 40, "b-1e-1": 2.9, "b-max(a,b)": -7, "BR:ALL-llc.miss": -2, "b--a": 13,
            'skl::E:M*"msr/tsc/"': 22, "b > a ? 1/0 : 4": 4, "0x10-b": 13}.items():
        assert value(path, formula) == pytest.approx(expected), formula
    assert "column 3: a-b can be read in two ways" in refusal(path, "m=2*a-b")
    assert 'named "page-faults"' in refusal(path, "m=page-faults")


@pytest.mark.parametrize("formula, column, words", [
    ("calls*/2", 7, 'before "/"'), ("calls+", 7, "missing at the end"), ("", 1, "missing"),
    ("2*(calls", 3, "never closed"), ("calls)", 6, "closes none"), ("2 calls", 3, "an operator"),
    ("1,5*calls", 2, "write 1.5"), ("calls=3", 6, "an operator"), ('"é"+%', 5, 'before "%"'),
    ("1+foo(2)", 3, "no function"), ("sqrt(1,2)+3", 9, "one argument"), ('1+"a', 3, "quote"),
    ("calls/cycels", 7, "instructions (pmc0), "), ("1+name", 3, "holds text"),
    ("1e999", 1, "too large"), ("1 ? 2", 5, "a choice is written"),
    ("(" * 33 + "1" + ")" * 33, 33, "32 deep"), ("1+" * 50_000 + "1", 1001, "1000 bytes"),
], ids=lambda given: str(given)[:12])
def test_an_error_points_at_its_column(hardware, formula, column, words):
    message = refusal(hardware, f"m={formula}")
    assert f"--metric m: column {column}: " in message and words in message


def test_the_largest_formulas_work():
    path = counted_run({"a": 2})
    assert value(path, "(" * 32 + "a" + ")" * 32) == 2
    assert value(path, "-".join("a" * 500)) == 2 - 2 * 499
    assert value(path, "^".join("1" * 500)) == 1


def test_bad_names(hardware):
    assert "NAME=FORMULA" in refusal(hardware, "pmc0/pmc1")
    assert "needs a name" in refusal(hardware, "=1")
    assert "has a column named calls already" in refusal(hardware, "calls=1")
    assert "an earlier metric" in refusal(hardware, "m=1", "m=2")


def test_unknown_stays_unknown_and_estimates_are_marked():
    path = scripted("e.ppw", """
        counter a count; counter zero count; counter absent count problem=no
        counter energy uJ scope=host
        thread; 0 enter f; 10 counter 0 3; 10 counter 1 0; 10 counter 3 12; 10 leave""")
    for formula in "a/zero", "1/(a/zero)", "min(a/zero, 1)", "absent*0", "sqrt(-a)", "a^1000":
        assert value(path, formula) is None, formula
    text = run("ppwprof", path, "--metric=m=energy/a", "--metric=n=a/3e4", "--width=0").stdout
    assert re.search(r" ~4\.00 +0\.00010$", text, re.MULTILINE), text


def test_standard_metrics_under_either_name():
    papi = {"PAPI_TOT_INS": 900, "PAPI_TOT_CYC": 600, "PAPI_BR_INS": 50, "PAPI_BR_MSP": 5,
            "PAPI_L1_DCR": 400, "PAPI_L1_LDM": 100}
    perf = dict(zip(["instructions:u", "cpu-cycles", "branches", "branch-misses",
                     "L1-dcache-loads", "L1-dcache-load-misses"], papi.values()))
    for counts in papi, perf:
        found = rows("profile", counted_run(counts), "--metric=m=PAPI_BR_MSP/cycles")["f"]
        assert [found[name] for name in ("ipc", "branch_miss_ratio", "l1_load_miss_ratio", "mips",
                                         "m")] == pytest.approx([1.5, .1, .25, 900, 5 / 600])
        assert "mflops" not in found


def test_standard_metrics_do_not_crowd():
    counts = {"PAPI_TOT_INS": 4000, "PAPI_TOT_CYC": 1000, "PAPI_FP_INS": 500, "PAPI_L1_DCA": 800,
              "PAPI_L1_DCM": 80, "PAPI_L2_DCM": 20, "PAPI_L2_TCM": 30, "PAPI_L2_TCA": 120}
    path = counted_run(counts, start="fact cpu_mhz 2000; fact l2_line_bytes 64")
    found = rows("profile", path)["f"]
    expected = {"mflops": 500, "cpu_mflops": 1000, "cpu_use": .5, "l2_bandwidth": 3840,
                "l2_hit_rate": .75, "l2_line_reuse": 3, "l2_miss_ratio": .25, "fp_share": .125}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert re.split(r"  +", header(path).split("Total PAPI_L2_TCA")[1].strip()) == [
        "IPC", "L1 misses", "MFLOPS"]
    assert rows("profile", path, "--metric=ipc=7")["f"]["ipc"] == 7


def test_no_standard_metric_of_events_that_do_not_go_together():
    mixed = counted_run({"instructions:u": 9, "cycles:k": 3},
                        {"instructions:u": "domain=user", "cycles:k": "domain=kernel"})
    assert "ipc" not in rows("profile", mixed)["f"]
    lost = scripted("l.ppw", "counter instructions count; counter cycles count problem=no\n"
                             "thread; 0 enter f; 9 counter 0 5; 9 leave")
    assert "ipc" not in rows("profile", lost)["f"]


@pytest.mark.parametrize("words, shown", [
    (["profile"], "200"), (["profile", "--chart=pie"], "step"), (["flame"], "main"),
    (["operations"], "Node"), (["series"], "in each interval"), (["scaling"], "Nodes")])
def test_charts_draw_a_metric(hardware, words, shown):
    formula = "wall_ns" if words == ["scaling"] else "cycles"
    picture = run("ppwprof", *words, hardware, f"--metric=mine={formula}", "--draw=mine",
                  "--format=svg").stdout
    assert "mine" in picture and shown in picture
    assert "Nothing to draw" not in picture and "leave out" not in picture


def test_draw_ranks_and_shade_takes_a_metric(hardware):
    assert list(rows("profile", hardware, "--draw=ipc")) == ["main", "solve", "step"]
    assert "--draw takes one of" in run("ppwprof", hardware, "--draw=name", status=2).stderr
    assert "doubled" in run("ppwprof", "constraints", hardware, "--metric=doubled=2*work_ns",
                            "--shade=doubled", "--format=svg").stdout


def test_a_workspace_keeps_metrics(hardware):
    def change(*words, status=0):
        return run("ppwprof", "workspace", "w.pbw", "metric", *words, status=status)

    run("ppwprof", "workspace", "w.pbw", "add", "v", hardware)
    change("a=cycles<200 && 1", "b=1", "gone=2")
    change("b=calls*2", "gone=")
    assert "column 3" in change("a=5", "c=1+", status=2).stderr
    assert json.loads(change("--format=json").stdout)["rows"] == [
        {"name": "a", "formula": "cycles<200 && 1"}, {"name": "b", "formula": "calls*2"}]
    assert {name: (row["a"], row["b"]) for name, row in rows("profile", "w.pbw").items()} == {
        "main": (1, 2), "solve": (0, 4), "step": (0, 2)}
    assert rows("profile", "w.pbw", "--metric=b=9")["main"]["b"] == 9
    assert "b" not in view("scaling", "w.pbw")["rows"][0]
    assert "metric_left_out" not in notices("scaling", "w.pbw")
    page = run("ppwprof", "report", "w.pbw", "--metric=extra=b+1").stdout
    assert ">extra<" in page
    Path("w.pbw").write_text(Path("w.pbw").read_text().replace("calls*2", "calls*"))
    assert "metric_left_out" in notices("profile", "w.pbw")


def test_muparser_is_loaded_only_for_a_formula():
    path = counted_run({"page-faults": 1})
    assert ["libmuparser" in run("ppwprof", path, *words, env={"LD_DEBUG": "libs"}).stderr
            for words in ([], ["--metric=m=1"])] == [False, True]


@pytest.mark.usefixtures("perf_event")
def test_real_page_faults():
    program = build(Path.cwd(), PAGES + """
        __attribute__((noinline)) void touch(void) { fault(500); }
        int main(void) { for (int i = 0; i < 4; i++) touch(); return 0; }""")
    record(program, "--counters=page-faults,task-clock")
    touch = rows("profile", "run.ppw", "--metric=each=page-faults/calls",
                 "--metric=cost=pmc1/pmc0")["touch"]
    assert touch["each"] == touch["page-faults"] / 4 == pytest.approx(500, abs=5)
    assert touch["cost"] == pytest.approx(touch["task-clock"] / touch["page-faults"])
