"""Runs the recipes of docs/scripting.md as they stand there."""
import csv
import re
import sys
from pathlib import Path

import pytest

from support.building import need
from support.exchanging import exchanges
from support.mpi import ON_ONE_SMALL_MACHINE, PRELUDE
from support.product import ROOT, info, rows, run, view
from support.slurm import beside_slurm

RECIPES = (ROOT / "docs/scripting.md").read_text().partition("\n## pandas\n")[2]
TABLES, EVENTS, GATE, JOB = re.findall(r"(?ms)^```\w+\n(.*?)^```", RECIPES)


def frame(recipe):
    pytest.importorskip("pandas")
    printed = run(sys.executable, "-c", recipe, exchanges("a #1?.ppw")).stdout
    return {row[0]: [float(cell) for cell in row[1:]]
            for row in list(csv.reader(printed.strip().splitlines()))[1:]}


def test_pandas_reads_the_tables():
    seconds = frame(TABLES)
    assert seconds["send"] == pytest.approx([40e-9, 0])
    assert seconds["recv"] == pytest.approx([0, 40e-9])


def test_pandas_reads_the_events():
    medians = frame(EVENTS)
    assert medians["send"] == [10] and medians["lock"] == [10] and medians["main"] == [100]


@pytest.mark.parametrize("base, new, status", [("slow", "quick", 0), ("quick", "slow", 3)])
def test_the_gate_passes_a_gain_and_fails_a_loss(base, new, status):
    for name, microseconds in ("quick", 0), ("slow", 300000):
        run("ppwcc", "-x", "c", "-", "-o", name,
            input=f"#include <unistd.h>\nint main(void) {{ return usleep({microseconds}); }}")
    Path("gate.sh").write_text(GATE)
    run("sh", "gate.sh", f"./{base}", f"./{new}", status=status)
    assert "usleep(300000)" in Path("gate/report.html").read_text()


def test_jobs_under_a_real_slurm_make_a_study():
    need("mpicc.openmpi")
    run("ppwmpicc", "-w", "-DLEVEL=0", "-x", "c", "-", "-o", "ring",
        env={"PPW_MPICC": "mpicc.openmpi"}, input=PRELUDE + """static void scenario(void) {
            MPI_Sendrecv(out, 8, MPI_BYTE, next, 0, in, 8, MPI_BYTE, previous, 0, WORLD, IGNORE);
        }""")
    Path("job.sh").write_text(JOB)
    beside_slurm("""sbatch --ntasks=1 job.sh ./ring; sbatch --ntasks=3 job.sh ./ring
        while [ -n "$(squeue --noheader)" ]; do sleep 0.1; done""", ON_ONE_SMALL_MACHINE)
    logs = "".join(path.read_text() for path in Path().glob("slurm-*.out"))
    assert Path("study.pbw").exists(), logs
    assert list(rows("scaling", "study.pbw", key="nodes")) == [1, 3], logs
    facts = info("run-3-2.ppw")
    assert facts["complete"] and facts["env.SLURM_JOB_ID"] == "2", logs
    assert {(row["from"], row["to"], row["bytes"])
            for row in view("transfers", "shared-run-3-2.ppw")["rows"]} == {
                (0, 1, 8), (1, 2, 8), (2, 0, 8)}
