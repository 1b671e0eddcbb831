"""The builder's costs, worked out by hand and read with Python's plain SQLite."""
import random
import sqlite3
import struct
import zlib

import pytest

from support.product import run
from support.scripted import TOOL, scripted

COSTS = """
    WITH RECURSIVE named(id, name) AS (
        SELECT id, '' FROM paths WHERE parent IS NULL
        UNION ALL
        SELECT paths.id, named.name || '/' || regions.name FROM paths
        JOIN named ON paths.parent = named.id
        JOIN sites ON sites.id = paths.site JOIN regions ON regions.id = sites.region)
    SELECT name, self_ns, total_ns, outer_ns, min_ns, max_ns, calls, samples, estimated
    FROM total_costs JOIN named ON named.id = total_costs.path"""


def costs(script):
    database = sqlite3.connect(scripted("run.ppw", script))
    return {row[0]: row[1:] for row in database.execute(COSTS)}


def test_recursion_is_folded_and_counted_once():
    assert costs(
        "0 enter a; 10 enter b; 20 enter a; 30 enter b; 35 leave; 40 enter c; 47 leave;"
        "50 leave; 60 leave; 70 leave; 75 exit"
    ) == {
        "": (5, 75, 75, 75, 75, 1, 0, 0),
        "/a": (20, 70, 70, 70, 70, 1, 0, 0),
        "/a/b": (25, 43, 50, 5, 50, 2, 0, 0),
        "/a/b/a": (18, 18, 0, 30, 30, 1, 0, 0),
        "/a/c": (7, 7, 7, 7, 7, 1, 0, 0),
    }


def test_a_resumed_frame_is_no_new_call():
    assert costs("0 enter a; 10 suspend; 30 resume a; 35 leave")["/a"] == (
        15, 15, 15, None, None, 1, 0, 0
    )


def test_a_sample_moves_its_period_to_what_it_hit():
    found = costs("0 enter a; 50 sample 20 0 b c; 60 sample 20 0; 100 leave")
    assert found["/a"] == (80, 100, 100, 100, 100, 1, 1, 1)
    assert found["/a/b"] == (0, 20, 20, None, None, 0, 0, 0)
    assert found["/a/b/c"] == (20, 20, 20, None, None, 0, 1, 1)


@pytest.mark.parametrize("seed", range(10))
def test_random_calls_add_up(seed):
    choose = random.Random(seed)
    script, stack, inside, now = [], [], dict.fromkeys("abcd", 0), 0
    for _ in range(300):
        if stack and choose.random() < 0.5:
            script.append(f"{now} leave")
            stack.pop()
        else:
            stack.append(choose.choice("abcd"))
            script.append(f"{now} enter {stack[-1]}")
        step = choose.randrange(9)
        now += step
        for name in set(stack):
            inside[name] += step
    found = costs(";".join(script + [f"{now} exit"]))
    assert sum(row[0] for row in found.values()) == found[""][1] == now
    for name, expected in inside.items():
        assert sum(row[2] for path, row in found.items() if path.endswith(name)) == expected


def test_other_programs_can_check_and_decode_a_file():
    path = scripted("run.ppw", "5 enter a; 300 leave", sources={"a.c": "int a;"})
    data = path.read_bytes()
    for number, start in enumerate(range(0, len(data), 4096), 1):
        body, checksum = struct.unpack_from("<4092sI", data, start)
        assert zlib.crc32(body, number) == checksum
    database = sqlite3.connect(path)
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert zlib.decompress(*database.execute("SELECT zlib FROM snapshots").fetchone()) == b"int a;"
    (chunk,) = database.execute("SELECT bytes FROM chunks").fetchone()
    assert struct.unpack_from("<4sIQQII", chunk) == (b"PPWC", zlib.crc32(chunk[8:]), 0, 300, 2, 0)
    assert zlib.decompress(chunk[64:]) == bytes([31 + 1, 0])


def test_generate_makes_the_size_asked_for():
    script = "generate functions=500 paths=500 processes=3 threads=2 rounds=4"
    database = sqlite3.connect(scripted("run.ppw", script))
    assert database.execute("SELECT events, nodes FROM summary").fetchone() == (24000, 6)
    assert database.execute("SELECT count(*) FROM costs").fetchone() == (6 * 501,)


@pytest.mark.parametrize(
    "script, cause", [("5 enter a; 4 leave", "backwards"), ("5 leave", "none is open")]
)
def test_impossible_events_are_refused(script, cause, tmp_path):
    assert cause in run(TOOL, "run.ppw", input=script, status=1).stderr
    assert list(tmp_path.iterdir()) == []
