"""Jobs that MPI aborts, and runtimes that the recorder cannot reach."""
from pathlib import Path

import pytest

from support.launching import eventually
from support.mpi import PRELUDE, RUN
from support.product import notices, run, view


def test_an_aborted_rank_is_unfinished_and_the_file_is_announced(mpirun):
    run("ppwmpicc", "-w", "-DLEVEL=MPI_THREAD_SINGLE", "-x", "c", "-", input=PRELUDE + """
        static void scenario(void) {
            MPI_Barrier(WORLD);
            if (rank == 1)
                MPI_Abort(WORLD, 7);
            MPI_Barrier(WORLD);
        }""")
    run("sh", "-c", '"$@" 2>>said', "sh", *mpirun, "-n", 2, "ppwrun", "-o", RUN, "./a.out",
        status=None)
    eventually(lambda: f"ppwrun: wrote {RUN}" in Path("said").read_text())
    ends = {row["node"]: row for row in view("last-calls", RUN)["rows"] if row["thread"] == 0}
    assert ends[1]["path"].endswith("MPI_Abort") and not ends[1]["complete"]
    assert "ranks 0-1" in notices("info", RUN)["unfinished"]


@pytest.mark.parametrize("start, notice", [
    ("PMPI_Init", "static_mpi"), ("shmem_init", "static_shmem"), ("MPI_Init", None)])
def test_a_library_inside_the_executable_gives_a_notice(start, notice):
    run("gcc", "-x", "c", "-",
        input=f"int {start}(void) {{ return 0; }} int main(void) {{ return {start}(); }}")
    run("ppwrun", "-o", RUN, "./a.out")
    assert {id for id in notices("info", RUN) if "static" in id} == {notice} - {None}
