"""The large runs: programs that the real recorder records, and their known answers."""
import hashlib
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import ROOT, Command, Failure, run
from programs import CACHE, PREFIX, SOURCES
from tools import ppw_events, ppw_rows

RECORD: Command = ["ppwrun", "--quiet", "--pack-later", "--trace", "--disable-throttling",
                   "--disable-sampling"]
FLAGS = [f"-I{ROOT}", "-D_GNU_SOURCE"]
# For hooks after inlining, and for those before it.
UNHOOKED_HEADERS = ["--param=max-inline-insns-single=1000",
                    "-finstrument-functions-exclude-file-list=record/runtime/,stage_lane.h"]
STAGE = '#include "tests/bench/workloads/stage.h"\n'
FILE_FUNCTIONS = 1000
LAYERS, LAYER_FUNCTIONS, CALLEES = 11, 200, 4
STEP_CELLS = 10_000
CELL_EVENTS = 6
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Play:
    """A command, and the check of its run, which is given the number that the command printed."""

    command: Command
    check: Callable[[Path, int], None]


def compiled(name: str, text: str) -> Path:
    """An object file, kept from one time to the next: 100,000 functions take half a minute."""
    digest = hashlib.sha256(text.encode() + (SOURCES / "stage.h").read_bytes())
    source = CACHE / "scale" / digest.hexdigest()[:12] / f"{name}.c"
    if not source.with_suffix(".o").exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
        run(["ppwcc", *FLAGS, "-c", source, "-o", "part.o"])
        shutil.move("part.o", source.with_suffix(".o"))
    return source.with_suffix(".o")


def link(name: str, inputs: Command) -> str:
    """The recorder takes the first clock that follows it, so the stage is a library."""
    stage = Path("libstage.so").absolute()
    run(["gcc", "-O2", "-shared", "-fPIC", *FLAGS, SOURCES / "stage.c", "-o", stage,
         PREFIX / "lib/ppw/libppw.so", f"-Wl,-rpath,{PREFIX}/lib/ppw"])
    run(["ppwcc", *FLAGS, *inputs, stage, "-o", name])
    return f"./{name}"


def expect(what: str, found: object, known: object) -> None:
    if found != known:
        raise Failure(f"{what}: {found}, where {known} is right")


def sum_of(rows: Iterable[Row], column: str, prefix: str = "") -> int:
    return sum(row[column] or 0 for row in rows if row.get("name", "").startswith(prefix))


def solver(ranks: int, steps: int, cells: int) -> Play:
    def check(path: Path, flux_ns: int) -> None:
        profile = ppw_rows("profile", path)
        expect("ranks", len(ppw_rows("last-calls", path)), ranks)
        expect("calls of flux", sum_of(profile, "calls", "flux"), ranks * steps * cells * 2)
        expect("time in flux", sum_of(profile, "self_ns", "flux"), flux_ns)
        expect("sends", sum_of(profile, "calls", "MPI_Isend"), ranks * steps * 4)
        expect("bytes", sum_of(ppw_rows("sizes", path), "bytes"), ranks * steps * 4 * 4096)
        if ppw_events(path) < 2 * sum_of(profile, "calls"):
            raise Failure(f"{path} has too few events")

    program = link("solver", ["-O2", *UNHOOKED_HEADERS, SOURCES / "solver.c"])
    return Play([program, str(ranks), str(steps), str(cells)], check)


def ranks(count: int) -> Play:
    return solver(count, steps=5, cells=2)


def events(count: int) -> Play:
    return solver(16, steps=-(-count // (16 * STEP_CELLS * CELL_EVENTS)), cells=STEP_CELLS)


def long_ranks(count: int) -> Play:
    """Each rank fills its buffer, and has more calls of MPI than a replay looks ahead."""
    return solver(count, steps=100, cells=200)


def main_file(declarations: str, work: str) -> str:
    """Ranks that differ a little, and so have something to wait for."""
    return f"""{STAGE}{declarations}
int64_t run_rank(const long *numbers)
{{
    mpi_init();

    int64_t start_ns = stage_ns;
{work}

    int64_t worked_ns = stage_ns - start_ns;

    stage_ns += stage_rank * worked_ns / 10;
    mpi_allreduce(0, start_ns + worked_ns + stage_ranks * worked_ns / 10);
    mpi_finalize();
    return worked_ns;
}}
"""


def functions(count: int) -> Play:
    """On 4 ranks. Each file is a tree of calls."""
    def name(file: int, nth: int) -> str:
        return f"unit_{file}_update_field_{nth}"

    def unit(file: int) -> str:
        return STAGE + "".join(
            f"void {name(file, nth)}(void)\n{{\n    stage_ns += {100 + (file + nth * 37) % 900};\n"
            + "".join(f"    {name(file, callee)}();\n" for callee in range(FILE_FUNCTIONS)[
                CALLEES * nth + 1:CALLEES * (nth + 1) + 1]) + "}\n"
            for nth in reversed(range(FILE_FUNCTIONS)))

    def check(path: Path, worked_ns: int) -> None:
        rows = [row for row in ppw_rows("profile", path) if row["name"].startswith("unit_")]
        expect("functions", len({row["name"] for row in rows}), len(files) * FILE_FUNCTIONS)
        expect("calls of each", {row["calls"] for row in rows}, {4})
        expect("their time", sum_of(rows, "self_ns"), worked_ns)

    files = range(count // FILE_FUNCTIONS)
    main = main_file("".join(f"void {name(file, 0)}(void);\n" for file in files),
                     "".join(f"\n    {name(file, 0)}();" for file in files))
    objects = [compiled("main", main), *(compiled(f"unit_{file}", unit(file)) for file in files)]
    return Play([link("functions", objects), "4"], check)


def paths(count: int) -> Play:
    """On 2 ranks. A function shares the calls that are left among four of the next layer's."""
    def function(layer: int, nth: int) -> str:
        calls = "".join(
            f"    if (left > {part + 1})\n        layer_{layer + 1}_visit_"
            f"{(nth * CALLEES + part + layer) % LAYER_FUNCTIONS}"
            f"((left + {CALLEES - 2 - part}) / {CALLEES});\n"
            for part in range(CALLEES) if layer + 1 < LAYERS)
        return (f"void layer_{layer}_visit_{nth}(long left)\n{{\n"
                f"    stage_ns += {100 + nth * 37 % 900} + stage_ns % 7;\n{calls}}}\n")

    def check(path: Path, worked_ns: int) -> None:
        profile = ppw_rows("profile", path)
        expect("calls", sum_of(profile, "calls", "layer_"), 2 * count)
        expect("their time", sum_of(profile, "self_ns", "layer_"), worked_ns)
        run(["ppwprof", "tree", path, "--output=tree.csv"])
        with open("tree.csv") as rows:
            expect("call paths", sum(row.startswith("layer_") for row in rows), count)
        Path("tree.csv").unlink()

    layers = STAGE + "".join(function(layer, nth) for layer in reversed(range(LAYERS))
                             for nth in range(LAYER_FUNCTIONS))
    main = main_file("void layer_0_visit_0(long left);\n", "\n    layer_0_visit_0(numbers[0]);")
    program = link("paths", [compiled("main", main), compiled("layers", layers)])
    return Play([program, "2", str(count)], check)


def messages(count: int) -> Play:
    """On 256 ranks, each of which has a partner on the other of two hosts."""
    def check(path: Path, _: int) -> None:
        expect("sends", sum_of(ppw_rows("profile", path), "calls", "MPI_Isend"), 256 * rounds)

    rounds = count // 256
    main = main_file("", """
    for (long round = 0; round < numbers[0]; round++) {
        struct message message = { stage_rank ^ 128, 0, 8 };

        mpi_irecv(&message);
        mpi_isend(&message);
        mpi_waitall(&message, 1, stage_ns + 1000);
    }""")
    return Play([link("messages", [compiled("main", main)]), "256", str(rounds)], check)


RUNS: Mapping[str, tuple[Callable[[int], Play], int]] = {
    "ranks": (ranks, 16_384),
    "functions": (functions, 100_000),
    "paths": (paths, 1_000_000),
    "events": (events, 10_000_000_000),
    "messages": (messages, 20_000_000),
    "long-ranks": (long_ranks, 16_384),
}


def record(play: Play, path: Path) -> int:
    """Leaves the spools for `path`, and returns the number that the program printed."""
    return int(run([*RECORD, f"--output={path}", *play.command], {"PPW_SYSTEM_CLOCK": "1"}).output)
