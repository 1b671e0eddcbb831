"""Small files that unpack to a gigabyte are refused, soon and in little memory."""
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from support.building import need
from support.exchanging import exchanges
from support.product import run

MIB = 1 << 20
CAP = 1024 * MIB  # of address space
SIZE = 1024 * MIB
CHROME = b'{"traceEvents":[{"ph":"X","ts":1,"dur":1,"pid":1,"tid":1,"name":"f"},'
REPORT = b'<?xml version="1.0"?>\n<hwpcreport version="1.0">'
PERF = b"solver 12 1.000001: 1000 cpu-clock:\n\t401000 leaf+0x1 (/bin/solver)\n"
LOG = b"nsample pid event pmc0\n1 70 tick 600\n"
GRAPH = b"unit,1,1,0x400000,0\n"
# How it starts, and what is then repeated.
BOMBS = {
    "zeros": (b"", b"\0"),
    "blanks": (b"", b" "),
    "empty lines": (b"", b"\n"),
    "chrome name": (CHROME + b'{"name":"', b"a"),
    "chrome number": (CHROME + b'{"ts":', b"1"),
    "chrome nesting": (CHROME + b'{"args":', b"["),
    "chrome blanks": (CHROME, b" "),
    "chrome preamble": (b'{"a":[', b"0,"),
    "xml text": (REPORT, b"a"),
    "xml attribute": (REPORT + b'<a b="', b"a"),
    "xml nesting": (REPORT, b"<a>"),
    "xml elements": (REPORT, b"<a/>"),
    "perf line": (PERF, b"a"),
    "perf stack": (PERF, b"\t401000 leaf+0x1 (/bin/solver)\n"),
    "perf empty lines": (PERF, b"\n"),
    "folded line": (b"a;b 1\n" * 2000, b"a;"),
    "folded empty lines": (b"a;b 1\n", b"\n"),
    "pmctrack line": (LOG, b"1 "),
    "pmctrack empty lines": (LOG, b"\n"),
    "vms line": (GRAPH, b"1,"),
    "vms units": (GRAPH, GRAPH),
    "vms edges": (GRAPH, b"ctlDep,1,1,1,2\n"),
}


def bomb(head, filling, wbits):
    """After a full flush, a piece of a stream can be repeated. Nobody reads as far as its end."""
    packer = zlib.compressobj(wbits=wbits)
    start = packer.compress(head) + packer.flush(zlib.Z_FULL_FLUSH)
    piece = packer.compress(filling * (MIB // len(filling))) + packer.flush(zlib.Z_FULL_FLUSH)
    return start + piece * (SIZE // MIB) + packer.flush()


def assert_refused(command, path, *more):
    need("time")
    done = run("prlimit", f"--as={CAP}", "--cpu=30", "time", "-f", "%M %U %S", "-o", "usage",
               "ppwprof", command, path, *more, status=1)
    peak_kb, user, system = map(float, Path("usage").read_text().splitlines()[-1].split())
    print(f"{peak_kb / 1024:.0f} MiB, {user + system:.2f} s: {done.stderr[:150]}")
    assert path in done.stderr
    assert peak_kb < 200 * 1024 and user + system < 10


def craft(statement, *values):
    """Edits a.ppw, and mends its checksums."""
    with closing(sqlite3.connect("a.ppw")) as database, database:
        database.execute(statement, values)
    data = Path("a.ppw").read_bytes()
    pages = [data[start:start + 4092] for start in range(0, len(data), 4096)]
    Path("a.ppw").write_bytes(b"".join(page + struct.pack("<I", zlib.crc32(page, number))
                                       for number, page in enumerate(pages, 1)))


@pytest.mark.parametrize("name", BOMBS)
def test_a_foreign_file(name):
    path = "LoopGraph.1" if name.startswith("vms") else "bomb.gz"
    Path("Counters.1.csv").write_text("event, Work_start, 1, 1, 5, 5, 0\n")
    Path(path).write_bytes(bomb(*BOMBS[name], wbits=31))
    assert_refused("profile", path)


@pytest.mark.parametrize("claimed", [100, 64 * MIB, SIZE])
def test_a_source_snapshot(claimed):
    exchanges()
    craft("UPDATE snapshots SET size = size")
    run("ppwprof", "check", "a.ppw")
    craft("UPDATE snapshots SET size = ?, zlib = ?", claimed, bomb(b"", b"a", wbits=15))
    assert_refused("source", "a.ppw", "ring.c")
    assert_refused("check", "a.ppw")


@pytest.mark.parametrize("claimed", [4 * MIB, SIZE])
def test_chunks(claimed):
    exchanges()
    with closing(sqlite3.connect("a.ppw")) as database:
        (sound,), = database.execute("SELECT bytes FROM chunks WHERE id = 0")
    column = bomb(b"", b"\0", wbits=15)
    rest = sound[8:32] + struct.pack("<II", claimed, len(column)) * 4 + column * 4
    craft("UPDATE chunks SET bytes = ? WHERE id = 0",
          sound[:4] + struct.pack("<I", zlib.crc32(rest)) + rest)
    for command in "dump", "waits", "check":
        assert_refused(command, "a.ppw")
