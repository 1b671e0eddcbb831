"""What goes wrong only with many ranks, rows or events, at the smallest size that shows it."""
import re
import socket
from pathlib import Path

import pytest

from support.product import cells, rows, run, view
from support.sanitizers import SANITIZER
from support.scripted import scripted

# One long trace among many spools.
BROOD = """#include <sys/wait.h>
#include <unistd.h>
static volatile int sink;
__attribute__((noinline)) void leaf(int rounds) { while (rounds--) sink++; }
int main(void)
{
    for (int i = 0; i < 40; i++, wait(0))
        if (!fork())
            return 0;
    for (unsigned i = 0; i < 2000000; i++)
        leaf(i * 2654435761u >> 27);
}"""


def peak_kb(*command):
    """With a small process between, since a child starts with its parent's peak."""
    script = "import os, sys; print(os.wait4(os.spawnvp(1, 'ppwprof', sys.argv), 0)[2].ru_maxrss)"
    return int(run("/usr/bin/python3", "-S", "-c", script, *command).stdout.split()[-1])


def test_many_locations_are_replayed_at_once_whole_and_in_little_memory():
    texts = [f"{nth} " + "x" * (nth * 37 % 1000) for nth in range(200)]
    marks = "\n".join(f"{nth} mark m 'text={text}'" for nth, text in enumerate(texts))
    scripted("a.ppw", f"generate functions=3 processes=4095\nprocess\n{marks}")
    assert cells("text", "dump", "a.ppw", "--node=4095") == [(text,) for text in texts]
    dumping_kb = peak_kb("dump", "a.ppw", "--output=a.csv")
    assert SANITIZER or dumping_kb - peak_kb("info", "a.ppw") < 30 * 4096
    assert Path("a.csv").read_text().count(",enter,") == 3 * 4095


def test_a_large_tree_has_each_path_once_and_shows_the_heaviest():
    scripted("a.ppw", "generate functions=5000 threads=2", trace=False)
    tree = [row for row in view("tree", "a.ppw")["rows"] if row["name"] != "<thread>"]
    assert sorted(row["name"] for row in tree) == sorted(f"f{nth}" for nth in range(5000))
    assert {row["calls"] for row in tree} == {2}
    totals = {row["name"]: row["total_ns"] for row in tree}
    shown = re.findall(r"^ *(f\d+)", run("ppwprof", "tree", "a.ppw", "--top=70").stdout, re.M)
    assert sorted(totals[name] for name in shown) == sorted(totals.values())[-70:]


@pytest.mark.skipif(bool(SANITIZER), reason="a sanitizer pads blocks and holds freed ones back")
def test_a_row_of_a_tree_takes_little_memory():
    scripted("a.ppw", "generate functions=100 paths=100000", trace=False)
    assert peak_kb("tree", "a.ppw") - peak_kb("info", "a.ppw") < 0.39 * 100000


def test_packing_reads_a_trace_once_if_only_the_launcher_has_another_host():
    Path("a.c").write_text(BROOD)
    run("ppwcc", "-O1", "a.c", "-o", "a")
    run("ppwrun", "--pack-later", "--trace", "--trace-buffer=64K", "--disable-throttling",
        "--output=a.ppw", "env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=1", "./a")
    host = f"\0{socket.gethostname()}\0".encode()
    for spool in Path().glob(".ppw-spool-*/*.spool"):
        with spool.open("r+b") as file:
            file.seek(file.read(1 << 16).index(host) + 1)
            file.write(b"_")
    counts = run("sh", "-c", "ppwrun --recover a.ppw && cat /proc/$$/io").stdout
    assert int(re.search(r"rchar: (\d+)", counts)[1]) < 1.4 * Path("a.ppw").stat().st_size
    assert rows("profile", "a.ppw")["leaf"]["calls"] == 2000000
    assert not list(Path().glob(".ppw-spool-*"))
