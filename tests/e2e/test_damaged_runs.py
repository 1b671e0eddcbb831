"""A run that is cut or has a bit flipped: each view and command answers rightly, or refuses."""
import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from support.exchanging import SCRIPT, SOURCE
from support.faults import LONG, command_uses, empty, files, some, view_uses
from support.product import run
from support.scripted import scripted

COUNTED = f"""counter faults events; interval 50
    region main at=/src/ring.c:1; line main /src/ring.c:2 3 30
    {SCRIPT}
    process rank=2
    0 counter 0 0; 0 enter main; 10 mark half text=way; 50 counter 0 7
    100 counter 0 9; 100 leave"""


def outcome(words):
    """The status, the output, the meaning of what was written, and the complaints."""
    empty("out")
    done = run("ppwprof", *words, status=None, timeout=60)
    written = {name: text for name, text in files("out").items() if not name.endswith(".otf2")}
    if "s.ppw" in written:
        written["s.ppw"] = run("ppwprof", "dump", "out/s.ppw").stdout
    return done.returncode, done.stdout, written, done.stderr


def pages(path):
    """Where each page lies that holds rows. Every page has a checksum of its own."""
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as database:
        (size,), = database.execute("PRAGMA page_size")
    data = Path(path).read_bytes()
    return [range(start, start + size) for start in range(0, len(data), size)
            if data[start + 3:start + 5] != b"\0\0"]


def test_every_view_and_command_is_right_or_says_that_the_file_is_damaged():
    sound = scripted("a.ppw", COUNTED, sources={"/src/ring.c": SOURCE}, chunk_events=4).read_bytes()
    chance = random.Random(1)
    damages = [(chance.choice(page[-100:]), 1 << chance.randrange(8)) for page in pages("a.ppw")]
    uses = [[*words, "--format=json"] for words in view_uses("a.ppw")]
    uses += command_uses("a.ppw", "ring.c")
    right = [outcome(words) for words in uses]
    assert sum(status == 0 for status, *_ in right) > 0.8 * len(uses)
    for words, expected in zip(uses, right):
        others = [(chance.randrange(100), 1 << chance.randrange(8)),
                  (chance.randrange(len(sound)), None)]
        for offset, bit in [*some(damages, 3, str(words)), *(others if LONG else others[-1:])]:
            damaged = bytearray(sound if bit else sound[:offset])
            if bit:
                damaged[offset] ^= bit
            Path("a.ppw").write_bytes(damaged)
            status, output, written, complaints = outcome(words)
            if (status, output, written) != expected[:3]:
                said = complaints if status else f"{output}{written}{complaints}"
                assert status in (0, 1), (words, offset, bit, complaints)
                assert re.search("a.ppw is (damaged|truncated|not a PPW file|too new)", said), (
                    words, offset, bit, complaints)
                assert status == 0 or not written, (words, offset, bit)
