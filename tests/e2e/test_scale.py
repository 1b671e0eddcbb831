"""What goes wrong only with many ranks, rows or events, at the smallest size that shows it."""
import re
import sqlite3
import shutil
import socket
from pathlib import Path

import pytest

from support.faults import LONG
from support.mpi import PRELUDE
from support.product import BUILD, cells, info, notices, rows, run, view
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
# 400,000 messages, in batches so that the ranks seldom wait for the processor.
CHATTER = """
static void scenario(void)
{
    MPI_Request requests[1000];
    for (int round = 0; round < 400; round++) {
        for (int i = 0; i < 500; i++) {
            MPI_Irecv(in + i, 1, MPI_CHAR, previous, i % 3, WORLD, &requests[2 * i]);
            MPI_Isend(out, 1, MPI_CHAR, next, i % 3, WORLD, &requests[2 * i + 1]);
        }
        MPI_Waitall(1000, requests, MPI_STATUSES_IGNORE);
        MPI_Barrier(WORLD);
    }
}"""


def peak_kb(*words, program="ppwprof"):
    """With a small process between, since a child starts with its parent's peak."""
    script = "import os, sys; print(os.wait4(os.spawnvp(1, {!r}, sys.argv), 0)[2].ru_maxrss)"
    done = run("/usr/bin/python3", "-S", "-c", script.format(program), *words)
    return int(done.stdout.split()[-1])


def move_to_another_host(spool):
    with spool.open("r+b") as file:
        file.seek(file.read(1 << 22).index(f"\0{socket.gethostname()}\0".encode()) + 1)
        file.write(b"_")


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


def test_threads_that_are_read_ahead_keep_their_own_costs_and_damage_is_refused():
    functions = "".join(f"{2 * nth} enter f{nth}; {2 * nth + 1} leave\n" for nth in range(17000))
    scripted("a.ppw", "".join(
        f"process rank={rank}\n{functions}40000 enter own; {40001 + rank} leave\n"
        for rank in range(5)), trace=False)
    assert cells("node self_ns", "threads", "a.ppw", "--function=own") == [
        (rank, 1 + rank) for rank in range(5)]
    means = rows("profile", "a.ppw", "--aggregate=mean")
    assert (means["own"]["self_ns"], means["f16999"]["threads"]) == (3, 5)
    with sqlite3.connect("a.ppw") as file:
        pages = file.execute("SELECT pgoffset FROM dbstat WHERE name = 'costs'").fetchall()
    with open("a.ppw", "r+b") as file:
        file.seek(pages[len(pages) * 7 // 10][0] + 100)
        file.write(b"damage")
    assert "checksum" in run("ppwprof", "tree", "a.ppw", "--aggregate=mean", status=1).stderr


@pytest.mark.skipif(bool(SANITIZER), reason="a sanitizer pads blocks and holds freed ones back")
def test_a_row_of_a_tree_takes_little_memory():
    scripted("a.ppw", "generate functions=100 paths=100000", trace=False)
    assert peak_kb("tree", "a.ppw") - peak_kb("info", "a.ppw") < 0.39 * 100000


def test_packing_reads_a_trace_once_if_only_the_launcher_has_another_host():
    Path("a.c").write_text(BROOD)
    run("ppwcc", "-O1", "a.c", "-o", "a")
    run("ppwrun", "--pack-later", "--trace", "--trace-buffer=64K", "--disable-throttling",
        "--output=a.ppw", "env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=1", "./a")
    for spool in Path().glob(".ppw-spool-*/*.spool"):
        move_to_another_host(spool)
    counts = run("sh", "-c", "ppwrun --recover a.ppw && cat /proc/$$/io").stdout
    assert int(re.search(r"rchar: (\d+)", counts)[1]) < 1.4 * Path("a.ppw").stat().st_size
    assert rows("profile", "a.ppw")["leaf"]["calls"] == 2000000
    assert not list(Path().glob(".ppw-spool-*"))


@pytest.mark.parametrize("mpirun", ["openmpi"], indirect=True)
def test_messages_between_hosts_are_packed_in_little_memory_and_alike_by_helpers(mpirun):
    run("ppwmpicc", "-O1", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "-x", "c", "-", "-o", "a",
        input=PRELUDE + CHATTER)
    run("ppwrun", "--pack-later", "--trace", "--disable-throttling", "--output=a.ppw", *mpirun,
        "-n", 2, "./a")
    [folder] = Path().glob(".ppw-spool-*")
    move_to_another_host(max(folder.glob("*.spool"), key=lambda spool: spool.stat().st_blocks))
    shutil.copytree(folder, "copy")
    run(*mpirun, "-n", 3, "ppwmpi", "pack", "a.ppw")
    Path("tmp").mkdir()
    used_kb = peak_kb(f"TMPDIR={Path('tmp').resolve()}", "ppwrun", "--recover", "copy",
                      "--output=b.ppw", program="env")
    assert Path("a.ppw").read_bytes() == Path("b.ppw").read_bytes()
    assert info("b.ppw")["clock_alignment"] == "by the order of messages"
    assert "message_order" not in notices("b.ppw") and not list(Path("tmp").iterdir())
    assert used_kb < 50000 or SANITIZER


@pytest.mark.skipif(not LONG, reason="takes half a minute; set PPW_TEST_LONG=1")
@pytest.mark.parametrize("mpirun", ["openmpi"], indirect=True)
def test_very_many_ranks_are_decoded_in_small_blocks_and_alike_by_helpers(mpirun):
    run(BUILD / "tests/bench/exchange", "a.ppw", "halo", 8192, 8_000_000)
    assert peak_kb("critical-path", "a.ppw", "--output=a.csv") < 38 * 8192 or SANITIZER
    run(*mpirun, "-n", 2, "ppwmpi", "critical-path", "a.ppw", "--output=b.csv", timeout=600)
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
