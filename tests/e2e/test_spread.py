"""ppwmpi gives ppwprof's answers byte for byte, and ends cleanly when a rank cannot go on."""
import contextlib
import random
import re
import shutil
from pathlib import Path

import pytest

from support.product import BUILD, PREFIX, run
from support.scripted import scripted
from support.simulated import Simulation
from support.spreading import answers, chained, complaints, trace_commands, written
from support.synchronising import RUN

PROMPT_END = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


def counted_threads(seed):
    """Each thread meets its paths in an order of its own, with a counter that is scaled."""
    dice = random.Random(seed)
    lines = ["counter misses count"]
    for _ in range(5):
        lines.append("thread")
        total = 0
        for time in range(0, 3000, 100):
            total += dice.randint(1, 99)
            lines.append(f"{time} enter {dice.choice('abcd')}; {time + 9} enter "
                         f"{dice.choice('efg')}; {time + 40} counter 0 {total} {time + 40} "
                         f"{(time + 40) // 3}; {time + 50} leave; {time + 70} leave")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Commands, and ppwprof's answers."""
    folder = tmp_path_factory.mktemp("spread")
    commands = []
    with contextlib.chdir(folder):
        # The second has many equal times, and the third several slices of each rank.
        for seed, rounds, longest in (1, 60, 10**7), (2, 100, 2), (3, 1500, 10**5):
            end = max(steps[-1].end for steps in Simulation(seed, rounds, longest).steps)
            commands += trace_commands(Path(RUN).rename(folder / f"{seed}.ppw"), end // 3, end // 2)
        run(BUILD / "tests/bench/exchange", "halo.ppw", "halo", 5, 400_000)
        counted = scripted(folder / "counted.ppw", counted_threads(4), chunk_events=16)
        commands += [[view, folder / "halo.ppw"] for view in ("waits", "critical-path", "steps")]
        commands += [[view, counted, "--from=0.0000005", "--to=0.0000025"]
                     for view in ("profile", "tree", "threads", "counters")]
        commands += [["scaling", folder / "1.ppw", folder / "halo.ppw"]]
        return commands, answers(commands, "alone")


def test_answers_are_those_of_ppwprof(mpirun, cases):
    """Seven helpers are more than any of the runs has locations, and two are fewer."""
    commands, expected = cases
    ranks = 8 if "openmpi" in mpirun[0] else 3
    done = run(*mpirun, "-n", ranks, "ppwmpi", *chained(commands, "spread"))
    assert (written("spread"), done.stdout, complaints(done)) == (expected, "", [])


def test_one_rank_or_no_launcher_works_alone(mpirun, cases):
    words = cases[0][0]
    expected = run("ppwprof", *words).stdout
    assert run(*mpirun, "-n", 1, "ppwmpi", *words).stdout == expected
    assert run("ppwmpi", *words).stdout == expected


def test_damage_that_a_helper_meets_ends_the_job_with_one_message(mpirun):
    run(BUILD / "tests/bench/exchange", RUN, "ring", 4, 400_000)
    content = bytearray(Path(RUN).read_bytes())
    content[len(content) // 2] ^= 1
    Path(RUN).write_bytes(content)
    alone = run("ppwprof", "waits", RUN, status=1).stderr
    done = run(*mpirun, "-n", 3, "ppwmpi", "waits", RUN, "--output=w.csv", "--then", "info", RUN,
               status=1, env=PROMPT_END)
    [line] = complaints(done)
    assert re.fullmatch(r"ppwprof: rank [12] on \S+: /\S+/" + re.escape(alone[9:-1]), line)
    assert (done.stdout, Path("w.csv").exists()) == ("", False)


def test_another_build_on_one_rank_is_refused(mpirun):
    program = PREFIX / "bin/ppwmpi"
    build = bytes.fromhex(re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1])
    other = Path(shutil.copy(program, "other"))
    other.write_bytes(program.read_bytes().replace(build, bytes(len(build))))
    done = run(*mpirun, "-n", 1, program, "info", RUN, ":", "-n", 1, "./other", "info", RUN,
               status=1, env=PROMPT_END)
    [line] = complaints(done)
    assert re.search(r"rank 1 on \S+ runs PPW \S+ \(build 00000000\), but rank 0", line)


@pytest.mark.parametrize("mpirun", ["mpich"], indirect=True)
def test_a_rank_that_cannot_load_mpi_leaves_none_waiting(mpirun):
    done = run(*mpirun, "-n", 1, "ppwmpi", "info", RUN, ":",
               "-n", 1, "env", "PPW_MPI=../x", "ppwmpi", "info", RUN, status=None)
    assert done.returncode
    assert complaints(done) == ["ppwprof: PPW_MPI takes openmpi or mpich, not '../x'"]


def test_tasks_of_srun_without_mpi_are_refused():
    done = run("ppwmpi", "info", RUN, env={"SLURM_STEP_NUM_TASKS": "4"}, status=1)
    assert "srun has started 4 tasks with no MPI" in done.stderr


@pytest.mark.parametrize("program", ["ppwprof", "ppwrun", "ppwmpi"])
def test_no_program_links_mpi(program):
    assert not re.search(r"NEEDED.*mpi", run("readelf", "-d", PREFIX / "bin" / program).stdout)
