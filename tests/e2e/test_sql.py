"""ppwprof sql: the tables, the events and the views, and nothing but reading."""
import random
import subprocess
from pathlib import Path

import pytest

from support.exchanging import exchanges
from support.product import notices, rows, run, view
from support.random_calls import RandomRun
from support.scripted import scripted
from support.solver_runs import solver, two_revisions


def select(query, *inputs):
    return [tuple(row.values()) for row in view("sql", *(inputs or ["a.ppw"]), query)["rows"]]


def test_tables_events_and_views_agree():
    exchanges()
    assert select("SELECT sum(bytes) FROM transfers") == select(
        "SELECT sum(bytes) FROM view_transfers") == select(
        "SELECT sum(bytes) FROM events WHERE kind IN ('send', 'get')") == [(4324,)]
    assert select("""SELECT p.name, total_ns - sum(duration_ns) FROM view_profile p
        JOIN events e ON e.name = p.name WHERE event = 'leave' GROUP BY 1""") == [
        (name, 0) for name in ("get", "lock", "main", "recv", "send", "work")]


def test_every_view_is_a_table_with_its_own_rows():
    exchanges()
    names = [name for name in rows("sql", "a.ppw") if name.startswith("view_")]
    assert "view_critical_path" in names
    assert "duration_ns" in rows("sql", "a.ppw")["events"]["holds"]
    for name in names:
        own = name[5:].replace("_", "-")
        inputs = ["a.ppw"] * (2 if own in ("compare", "diff", "flame-diff") else 1)
        if run("ppwprof", own, *inputs, status=None).returncode == 0:
            selected = view("sql", *inputs, f"SELECT * FROM {name}")["rows"]
            assert selected == view(own, *inputs)["rows"], name
        else:
            run("ppwprof", "sql", *inputs, f"SELECT * FROM {name}", status=1)


def test_views_take_their_options_and_workspaces():
    exchanges()
    assert select("SELECT node, twice FROM view_profile WHERE name = 'main' ORDER BY 1", "a.ppw",
                  "--by=thread", "--metric=twice=2*self_ns") == [(0, 40), (1, 100)]
    assert select("SELECT count(*) FROM events", "a.ppw", "--node=1", "--to=0.00000004") == [(2,)]
    workspace = two_revisions()
    assert len(select("SELECT DISTINCT revision FROM view_scaling", workspace)) == 2
    assert "run_chosen" in notices("sql", workspace, "SELECT 1")
    solver("b.ppw", 40)
    solver("c.ppw", 60)
    assert select("SELECT change_ns FROM view_compare WHERE name = 'main'", "b.ppw", "c.ppw") == [
        (rows("compare", "b.ppw", "c.ppw")["main"]["change_ns"],)]


@pytest.mark.parametrize("seed", range(3))
def test_narrowing_the_scan_changes_no_answer(seed):
    times = [span[2] for span in RandomRun(seed).spans]
    chance = random.Random(seed)

    def condition():
        pick = chance.choice
        if chance.random() < 0.3:
            return f"@{pick(['node', 'thread'])} {pick(['= 1', 'IN (2, 0)', '= 0.5'])}"
        return f"@time_ns {pick(['=', '<', '<=', '>', '>='])} {pick(times)}{pick(['', '.5'])}"

    for _ in range(12):
        where = f"{condition()} {chance.choice(['AND', 'OR'])} {condition()}"
        query = f"SELECT time_ns, node, name, duration_ns FROM events WHERE {where} ORDER BY 1"
        narrowed, whole = (select(query.replace("@", mark)) for mark in ("", "+"))
        assert sorted(narrowed, key=str) == sorted(whole, key=str), where
        assert [row[0] for row in narrowed] == sorted(row[0] for row in whole), where


def test_values_keep_their_kinds_and_text_stays_text():
    scripted("a.ppw", "notice lost 'Some is lost.'; 0 enter =cmd; 1500 leave")
    answer = view("sql", "a.ppw", "SELECT 1 a, 0.5 A, x'00ff' b, NULL c, 'é' d; -- the end")
    assert answer["rows"] == [{"a": 1, "A_2": 0.5, "b": "00ff", "c": None, "d": "é"}]
    assert answer["notices"] == [{"id": "lost", "text": "Some is lost."}]
    query = "SELECT name, duration_ns, char(27) || '[2J' AS wipe FROM events WHERE event = 'leave'"
    text = run("ppwprof", "sql", "a.ppw", query).stdout
    assert "1.50 us" in text and "\x1b" not in text
    assert "'=cmd,1500" in run("ppwprof", "sql", "a.ppw", query, "--format=csv").stdout


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


def test_csv_streams_and_text_has_a_limit():
    exchanges()
    with subprocess.Popen(["ppwprof", "sql", "a.ppw", ENDLESS, "--format=csv"],
                          stdout=subprocess.PIPE) as process:
        assert [process.stdout.readline().strip() for _ in range(3)] == [b"i", b"0", b"1"]
    assert process.returncode == 0
    assert "LIMIT" in run("ppwprof", "sql", "a.ppw", ENDLESS, status=1).stderr


@pytest.mark.parametrize("query, cause", [
    ("DELETE FROM costs", "only reads"),
    ("CREATE TEMP TABLE t (a)", "only reads"),
    ("VACUUM INTO 'copy.db'", "only reads"),
    ("ATTACH 'other.db' AS other", "only reads"),
    ("SELECT load_extension('x')", "not authorized"),
    ("SELECT 1; SELECT 2", "one statement"),
    (" ", "one statement"),
    ('SELECT "nmae" FROM regions', "no such column: nmae"),
    ("SELEC 1", "syntax error"),
])
def test_a_wrong_or_writing_statement_is_refused(query, cause):
    before = exchanges().read_bytes()
    done = run("ppwprof", "sql", "a.ppw", query, "--output=out.csv", status=2)
    assert cause in done.stderr
    assert list(Path().iterdir()) == [Path("a.ppw")] and Path("a.ppw").read_bytes() == before


def test_missing_events_and_damage_are_errors():
    exchanges(trace=False)
    assert "--trace" in run("ppwprof", "sql", "a.ppw", "SELECT * FROM events", status=1).stderr
    whole = bytearray(exchanges().read_bytes())
    whole[whole.index(b"PPWC") + 70] ^= 1
    Path("a.ppw").write_bytes(whole)
    for table in "events", "chunks":
        done = run("ppwprof", "sql", "a.ppw", f"SELECT * FROM {table}", status=1)
        assert "damaged" in done.stderr


@pytest.mark.parametrize("chunk_events", [7, 5000])
def test_readings_keep_their_totals_however_they_are_stored(chunk_events):
    chance, totals, readings = random.Random(chunk_events), [0] * 34, []
    for time in range(1, 1500):
        counter = chance.choice([0, 0, 0, 31, 33])
        totals[counter] = max(totals[counter] + chance.choice([0, 5, 10**10, 77, -3]), 0)
        readings.append((time, f"c{counter}", totals[counter], chance.choice([0] * 9 + [8])))
    scripted("a.ppw", "".join(f"counter c{id} count\n" for id in range(34)) + "".join(
        f"{time} counter {name[1:]} {total} {enabled} {enabled}\n"
        for time, name, total, enabled in readings), chunk_events=chunk_events)
    assert select("SELECT time_ns, name, value, coalesce(enabled_ns, 0) FROM events"
                  " WHERE time_ns > 700") == readings[700:]
