"""The profile, tree, lines, last-calls and info views, on runs whose answers are known."""
import pytest

from support.product import cells, info, notices, rows, run
from support.scripted import scripted

PROGRAM = """
region main at=/src/m.c:30; region solve at=/src/m.c:10; region dot at=/src/m.c:3
5 enter main
10 enter solve@/src/m.c:32; 20 enter dot@/src/m.c:12; 30 leave; 50 leave
60 enter solve@/src/m.c:34; 61 enter dot@/src/m.c:12; 81 leave; 160 leave
170 enter dot@/src/m.c:36; 175 leave
200 leave; 202 exit
"""
THREADS = """
0 enter main; 100 leave
thread; 0 enter work; 10 leave; 10 enter work; 30 leave
thread; 0 enter work; 50 enter rare; 58 leave; 98 leave
"""
SAMPLED = """
region tiny throttled=1; region unseen throttled=1
notice own 'tiny was throttled.'
0 enter main; 10 enter tiny; 12 leave; 20 enter unseen; 21 leave
100 sample 30 0 tiny; 200 sample 30 0 qsort memcpy; 250 sample 30 0; 300 leave
"""


def pick(table, *columns):
    return {key: tuple(row[column] for column in columns) for key, row in table.items()}


def test_profile_is_the_default_and_ranks_by_self_time():
    scripted("a.ppw", PROGRAM)
    columns = "name callsite total_ns self_ns min_ns max_ns calls sub_calls"
    assert cells(columns, "a.ppw") == [
        ("solve", "m.c:10", 140, 110, 40, 100, 2, 2),
        ("main", "m.c:30", 195, 50, 195, 195, 1, 3),
        ("dot", "m.c:3", 35, 35, 5, 20, 3, 0),
        ("<thread>", None, 7, 7, None, None, None, None),
    ]
    assert rows("a.ppw")["solve"]["self_share"] == pytest.approx(110 / 202)


def test_profile_by_callsite():
    table = rows("profile", "--by=callsite", scripted("a.ppw", PROGRAM), key="callsite")
    assert pick(table, "name", "total_ns", "self_ns", "calls") == {
        "m.c:32": ("solve", 40, 30, 1),
        "m.c:34": ("solve", 100, 80, 1),
        "m.c:12": ("dot", 30, 30, 2),
        "m.c:36": ("dot", 5, 5, 1),
        "m.c:30": ("main", 195, 50, 1),
        None: ("<thread>", 7, 7, None),
    }


def test_tree_starts_at_main_and_folds_call_sites_within_a_path():
    assert cells("path depth total_ns calls", "tree", scripted("a.ppw", PROGRAM)) == [
        ("main", 0, 195, 1),
        ("main;solve", 1, 140, 2),
        ("main;solve;dot", 2, 30, 2),
        ("main;dot", 1, 5, 1),
        ("<thread>", 0, 7, None),
    ]
    assert cells("path callsite total_ns", "tree", "--by=callsite", "a.ppw")[1:5] == [
        ("main;solve", "m.c:34", 100),
        ("main;solve;dot", "m.c:12", 20),
        ("main;solve", "m.c:32", 40),
        ("main;solve;dot", "m.c:12", 10),
    ]


def test_tree_by_callers_splits_a_function_among_them():
    table = rows("tree", "--callers", scripted("a.ppw", PROGRAM), key="path")
    assert pick(table, "self_ns", "total_ns", "calls", "callsite") == {
        "solve": (110, 140, 2, "m.c:10"),
        "solve;main": (110, 140, 2, "m.c:30"),
        "main": (50, 195, 1, "m.c:30"),
        "dot": (35, 35, 3, "m.c:3"),
        "dot;solve": (30, 30, 2, "m.c:12"),
        "dot;solve;main": (30, 30, 2, "m.c:30"),
        "dot;main": (5, 5, 1, "m.c:36"),
        "<thread>": (7, 7, None, None),
    }


def test_a_search_among_callers_shows_who_calls():
    table = rows("tree", "--callers", "--search=solve", scripted("a.ppw", PROGRAM), key="path")
    assert list(table) == ["solve", "solve;main"]


def test_recursion_counts_once():
    scripted("a.ppw", """
        0 enter even@a.c:1; 10 enter odd@a.c:2; 30 enter even@a.c:3; 60 enter odd@a.c:2
        70 leave; 75 leave; 90 leave; 100 leave""")
    assert pick(rows("a.ppw"), "total_ns", "self_ns", "calls") == {
        "even": (100, 55, 2),
        "odd": (80, 45, 2),
    }
    by_site = rows("a.ppw", "--by=callsite", key="callsite")
    assert pick(by_site, "total_ns") == {"a.c:1": (100,), "a.c:2": (80,), "a.c:3": (35,)}


@pytest.mark.parametrize("name", ["profile", "tree"])
def test_statics_of_one_name_stay_apart(name):
    scripted("a.ppw", """
        region one name=helper at=a.c:1; region two name=helper at=b.c:2
        0 enter one; 10 leave; 10 enter two; 40 leave""")
    assert cells("name callsite self_ns", name, "a.ppw") == [
        ("helper", "b.c:2", 30),
        ("helper", "a.c:1", 10),
    ]


@pytest.mark.parametrize("how, work", [
    ("sum", (120, 128, 3)), ("mean", (60, 64, 1.5)), ("min", (30, 30, 1)), ("max", (90, 98, 2)),
])
def test_threads_are_aggregated_over_those_that_ran_the_function(how, work):
    table = rows(scripted("a.ppw", THREADS), f"--aggregate={how}")
    assert pick(table, "self_ns", "total_ns", "calls")["work"] == work
    assert pick(table, "min_ns", "max_ns")["work"] == (10, 98)
    assert table["rare"]["self_ns"] == 8
    if how != "sum":
        assert pick(table, "threads") == {"main": (1,), "work": (2,), "rare": (1,)}


def test_one_thread_one_node_and_each_thread():
    scripted("a.ppw", THREADS)
    assert pick(rows("a.ppw", "--thread=1"), "self_ns") == {"work": (30,)}
    assert cells("name thread self_ns", "a.ppw", "--by=thread") == [
        ("main", 0, 100), ("work", 2, 90), ("work", 1, 30), ("rare", 2, 8),
    ]
    assert "threads from 0 to 2" in run("ppwprof", "a.ppw", "--thread=3", status=2).stderr
    scripted("b.ppw", """
        process rank=0; thread node=0; 0 enter f; 1 leave
        process rank=1; thread node=1; 0 enter f; 20 leave; thread node=1; 0 enter f; 300 leave""")
    assert rows("b.ppw", "--node=1")["f"]["self_ns"] == 320
    assert rows("b.ppw", "--node=1", "--thread=1")["f"]["self_ns"] == 300


def test_estimates_and_lower_bounds_are_marked():
    table = rows(scripted("a.ppw", SAMPLED))
    columns = "self_ns total_ns calls sub_calls max_ns throttled estimated samples".split()
    assert pick(table, *columns) == {
        "main": (237, 300, 1, 2, 300, False, True, 1),
        "tiny": (32, 32, 1, 0, 2, True, True, 1),
        "unseen": (1, 1, 1, 0, 1, True, False, 0),
        "qsort": (0, 30, None, None, None, False, True, 0),
        "memcpy": (30, 30, None, None, None, False, True, 1),
    }
    text = {line.split()[0]: " ".join(line.split()[2:])
            for line in run("ppwprof", "a.ppw").stdout.splitlines() if line}
    assert text["main"] == "300 ns ~237 ns 79.0% 300 ns 300 ns 1 >=2"
    assert text["tiny"] == "~32 ns ~32 ns 10.7% 2 ns >=2 ns >=1 >=0"
    assert text["unseen"].startswith(">=1 ns >=1 ns")
    assert text["memcpy"] == "~30 ns ~30 ns 10.0% - - - -"


@pytest.mark.parametrize("name", ["info", "profile", "tree", "lines", "last-calls", "scaling"])
def test_a_runs_notices_show_in_every_view_and_format(name):
    scripted("a.ppw", SAMPLED)
    assert "tiny was throttled." in notices(name, "a.ppw")["own"]
    assert "tiny was throttled." in run("ppwprof", name, "a.ppw").stdout
    done = run("ppwprof", name, "a.ppw", "--format=csv")
    assert "tiny was throttled." in done.stderr and "was throttled" not in done.stdout


def test_a_window_cuts_calls():
    scripted("a.ppw", PROGRAM, chunk_events=3)
    table = rows("a.ppw", "--from=25e-9", "--to=100e-9")
    assert pick(table, "total_ns", "self_ns", "calls", "min_ns") == {
        "main": (75, 10, 1, None),
        "solve": (65, 40, 2, None),
        "dot": (25, 25, 2, 20),
    }
    between = rows("tree", "a.ppw", "--from=50e-9", "--to=60e-9", key="path")
    assert pick(between, "self_ns") == {"main": (10,)}


def test_a_window_that_cannot_be_had_says_why():
    scripted("a.ppw", PROGRAM)
    scripted("b.ppw", PROGRAM, trace=False)
    scripted("c.ppw", "0 enter f; 10 loss 1 0; 100 exit")
    assert "--trace" in run("ppwprof", "b.ppw", "--from=0", status=1).stderr
    assert "before the window" in run("ppwprof", "a.ppw", "--from=3", status=1).stderr
    assert "after it starts" in run("ppwprof", "a.ppw", "--from=2", "--to=1", status=2).stderr
    assert "incomplete_trace" in notices("c.ppw", "--from=50e-9")


def test_lines_show_their_code():
    scripted("a.ppw", "0 enter f; 9 leave; line f a.c:2 3 300; line f a.c:3 1 100"
             "\nline f a.c:99 6 600", sources={"a.c": "one\r\n\tx = 2;\r\nlast"})
    assert cells("place self_ns samples share code", "lines", "a.ppw") == [
        ("a.c:99", 600, 6, 0.6, None),
        ("a.c:2", 300, 3, 0.3, "x = 2;"),
        ("a.c:3", 100, 1, 0.1, "last"),
    ]
    assert "no_samples" in notices("lines", scripted("b.ppw", PROGRAM))


def test_last_calls():
    scripted("a.ppw", """
        process complete=0; 0 enter main; 5 enter read@m.c:7; 90 exit
        thread; 0 enter work; 9 leave""")
    assert cells("thread path callsite complete", "last-calls", "a.ppw") == [
        (0, "main;read", "m.c:7", False),
        (1, "<thread>", None, False),
    ]


def test_info_has_the_summary_and_every_fact():
    scripted("a.ppw", """
        fact program heat; fact git_revision 1234567; fact exit_status 0; fact ident a
        fact ident b; fact recorder_cost_ns 1500; fact env.OMP_NUM_THREADS 2""" + THREADS)
    facts = info("a.ppw")
    assert facts == {
        "program": "heat", "command": None, "date": None, "build_date": None, "nodes": 3,
        "processes": 1, "threads": 3, "wall_ns": 100, "events": 10, "has_trace": True,
        "complete": True, "git_revision": "1234567", "exit_status": 0, "ident": "b",
        "recorder_cost_ns": 1500, "env.OMP_NUM_THREADS": "2",
    }
    assert facts["complete"] is True
    assert [key for key, in cells("key", "info", "a.ppw")].count("ident") == 2


def test_a_deep_tree_stays_cheap_and_narrow():
    depth = 30000
    scripted("a.ppw", "\n".join(f"{i} enter f{i}" for i in range(depth)) + f"\n{depth} exit")
    lines = run("ppwprof", "tree", "a.ppw", "--top=0", timeout=20).stdout.splitlines()
    assert len(lines) == depth + 1 and max(map(len, lines)) <= 200
    assert f"[{depth - 1}] f{depth - 1} " in lines[-1]
    assert "stops at 33 levels" in run("ppwprof", "tree", "--callers", "a.ppw", timeout=20).stdout
