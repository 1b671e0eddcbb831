"""Files that unpack to gigabytes, or claim to, are refused soon and in little memory."""
import sqlite3
import struct
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from support.building import need
from support.exchanging import exchanges
from support.otf2 import LOCATIONS, NONE, RANKS, Archive, needs_otf2
from support.product import PREFIX, rows, run
from support.sanitizers import SANITIZER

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


def assert_refused(command, path, *more, cause=""):
    need("time")
    caps = [] if SANITIZER else [f"--as={CAP}"]  # a sanitizer reserves terabytes
    done = run("prlimit", *caps, "--cpu=30", "time", "-f", "%M %U %S", "-o", "usage",
               "ppwprof", command, path, *more, status=1)
    peak_kb, user, system = map(float, Path("usage").read_text().splitlines()[-1].split())
    print(f"{peak_kb / 1024:.0f} MiB, {user + system:.2f} s: {done.stderr[:150]}")
    assert path in done.stderr and cause in done.stderr
    assert SANITIZER or peak_kb < 200 * 1024 and user + system < 10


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


@pytest.mark.parametrize("path, head, filling, count, cause", [
    ("a.xml", REPORT, b'<a b="" c="" d=""/>', MIB, "2,000,000 elements"),
    *(("w.pbw", b'<ppw-workspace version="1">', filling, 400001, "400000")
      for filling in (b"<a/>x", b"<!---->", b"<?a?>", b"<![CDATA[]]>x"))],
    ids=["attributes", "elements", "comments", "instructions", "cdata"])
def test_xml_of_countless_small_parts(path, head, filling, count, cause):
    Path(path).write_bytes(head + filling * count)
    assert_refused("profile", path, cause=cause)


def one_call(archive):
    archive.location(0, 0, "0 +f; 1 -f")
    archive.group(0, LOCATIONS, [0] * 0x123)


@needs_otf2
@pytest.mark.parametrize("name, place, claim", [
    ("traces.otf2", 12, struct.pack("<Q", SIZE)),  # the size of a chunk of events
    ("traces.otf2", 20, struct.pack("<Q", SIZE)),  # and of definitions
    ("traces.otf2", 38, struct.pack("<Q", 2**62)),  # the number of definitions
    ("traces.def", b"\2\x23\1", b"\4\xf0\xff\xff\3"),  # of a group's members
    ("traces.def", b"\2\x23\1", b"\4\xf0\xff\xff\xff")], ids=range(5))
def test_an_archive_that_claims_too_much(name, place, claim):
    with Archive() as archive:
        one_call(archive)
    sound = Path("archive", name).read_bytes()
    start = place if isinstance(place, int) else sound.index(place)
    Path("archive", name).write_bytes(sound[:start] + claim + sound[start + len(claim):])
    assert_refused("profile", "archive")


@needs_otf2
def test_an_archive_that_names_one_large_group_over_and_over():
    with Archive() as archive:
        archive.location(0, 0, "".join(f"0 MpiSend 0 {comm} 0 8;" for comm in range(2000)))
        archive.group(1, RANKS, [0] * 200000)
        for comm in range(2000):
            archive.define("Comm", comm, "", 1, NONE, 0)
    assert_refused("profile", "archive", cause="more members than it has events")


@needs_otf2
def test_an_archive_whose_calling_contexts_go_round():
    with Archive() as archive:
        for context, (name, parent) in enumerate([("f", 1), ("g", 0), ("h", 0)]):
            archive.define("CallingContext", context, archive.region(name), NONE, parent)
        archive.location(0, 0, "0 CallingContextEnter 2 1;" * 5000)
    assert_refused("profile", "archive", cause="a million deep")


def write_ctf(fields, numbers, types="", packet=""):
    if not (PREFIX / "lib/ppw/ppw-read-ctf").exists():
        pytest.skip("PPW was built without libbabeltrace2")
    Path("trace").mkdir()
    Path("trace/metadata").write_text("""/* CTF 1.8 */
        typealias integer { size = 64; } := number;
        trace { major = 1; minor = 8; byte_order = le; };
        clock { name = c; freq = 1000000000; };
        typealias integer { size = 64; map = clock.c.value; } := stamp;
        stream { event.header := struct { stamp timestamp; }; %s };
        %s event { name = e; fields := struct { %s }; };""" % (packet, types, fields))
    Path("trace/stream").write_bytes(struct.pack(f"<{len(numbers)}Q", *numbers))


SEQUENCE = "number count; number items[count];"
CLAIMS = {
    "sequence": (SEQUENCE, [1, 2**24, 7]),
    "endless sequence": (SEQUENCE, [1, 2**62, 7]),
    "array": ("number items[10000][10000];", [1, 7]),
    "nesting": ("struct {" * 20000 + "number n;" + "} s;" * 20000, [1, 7]),
    "doubling types": ("t40 x;", [1, 7], "typedef number t0;" + "".join(
        f"typedef struct {{ t{n} a; t{n} b; }} t{n + 1};" for n in range(40))),
    "packet": ("number n;", [2**62, 2**62, 1, 7], "",
               "packet.context := struct { number content_size; number packet_size; };"),
}


def test_a_ctf_trace_with_a_true_claim_opens():
    write_ctf(SEQUENCE, [1, 10000, *range(10000)])
    assert rows("dump", "trace", "--events=mark", "--fields=name,text")["e"]["text"].startswith(
        "count = 10000, items = [0, 1, ")


@pytest.mark.parametrize("name", CLAIMS)
def test_a_ctf_trace_that_claims_too_much(name):
    write_ctf(*CLAIMS[name])
    assert_refused("profile", "trace")
