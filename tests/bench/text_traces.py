"""How fast Chrome JSON and `perf script` text come in, and how fast runs go out again."""
import multiprocessing
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import Command, Plan, Table
from waiting import measure

BLOCK_NS = 10**9
MARK = "@@@@@@"  # stands for a block's second, which keeps generating as quick as writing
Block = Callable[[random.Random], Iterator[str]]


def calls(chance: random.Random, start: int, end: int, path: int = 1,
          depth: int = 0) -> Iterator[tuple[bool, int, int, int]]:
    """Each call twice, as it begins and ends: whether it ends, its function, start and end."""
    cuts = sorted(chance.sample(range(start + 1, end), min(6, max(end - start - 1, 0) // 2 * 2)))
    for low, high in zip(cuts[::2], cuts[1::2]):
        own = path * 3 + chance.randrange(3)
        yield False, own % 997, low, high
        if depth < 7:
            yield from calls(chance, low, high, own, depth + 1)
        yield True, own % 997, low, high


def stamp(time: int) -> str:
    return f"{MARK}{time // 1000:06}.{time % 1000:03}"


def pairs(chance: random.Random) -> Iterator[str]:
    """As uftrace writes: begins and ends, with the threads interleaved."""
    events = [(end if ends else start, tid, ends, function) for tid in range(4711, 4715)
              for ends, function, start, end in calls(chance, 0, BLOCK_NS)]
    for time, tid, ends, function in sorted(events):
        yield (f'{{"ts":{stamp(time)},"ph":"{"BE"[ends]}","pid":4711,"tid":{tid},'
               f'"name":"solver_step_{function}"}},\n')


def completions(chance: random.Random) -> Iterator[str]:
    """As clang writes: whole calls, callees first, with a detail."""
    for ends, function, start, end in calls(chance, 0, BLOCK_NS):
        if ends:
            yield (f'{{"pid":9,"tid":9,"ph":"X","ts":{stamp(start)},"dur":{(end - start) / 1000},'
                   f'"name":"Instantiate{function % 12}","args":{{"detail":'
                   f'"std::vector<Mesh{function}>::push_back"}}}},\n')


def operators(chance: random.Random) -> Iterator[str]:
    """As PyTorch writes, with more args, but in no order at all."""
    whole = [call for call in calls(chance, 0, BLOCK_NS) if call[0]]
    for _, function, start, end in chance.sample(whole, len(whole)):
        yield (f'  {{\n    "ph": "X", "cat": "cpu_op", "name": "aten::op{function}", "pid": 7, '
               f'"tid": 7,\n    "ts": {stamp(start)}, "dur": {(end - start) / 1000},\n    "args": '
               f'{{"External id": {start}, "Ev Idx": {end}, "Input Dims": [[64, 128], []]}}\n'
               '  },\n')


def sampler(event: str) -> Block:
    def block(chance: random.Random) -> Iterator[str]:
        stack: list[int] = []
        for number, (ends, function, _, _) in enumerate(calls(chance, 0, BLOCK_NS)):
            if ends:
                stack.pop()
                continue
            stack.append(function)
            yield (f"solver {4711 + number % 4} [00{number % 4}] {MARK}.{number * 50:06}:"
                   f"      50000 {event}: \n")
            for each in [*reversed(stack), *range(1000, 1006)]:
                yield (f"\t    55d0c0a{each:05x} mesh::Solver::step_{each}"
                       f"+{chance.randrange(999):#x} (/opt/solver/lib/libmesh.so)\n")
            yield "\n"
    return block


def generate(path: Path, block: Block, size: int, lead: str, is_ordered: bool = True) -> None:
    chance = random.Random(1)
    texts = ["".join(block(chance)).encode() for _ in range(4)]
    seconds = list(range(100_000, 100_000 + max(4 * size // sum(map(len, texts)), 1)))
    if not is_ordered:
        chance.shuffle(seconds)
    with path.open("wb") as file:
        file.write(lead.encode())
        for second in seconds:
            file.write(texts[second % 4].replace(MARK.encode(), b"%d" % second))


def add_row(table: Table, title: str, command: Command, text: Path, target: str) -> None:
    cpu, wall, peak = measure(command)
    megabytes = text.stat().st_size / 1e6
    table.add(title, f"{megabytes:,.0f}", f"{megabytes / wall:,.0f}", f"{megabytes / cpu:,.0f}",
              target, f"{wall:.2f}", f"{peak:.0f}")


def race(plan: Plan, inputs: list[tuple[str, Block, bool]], lead: str, target: int,
         export: str) -> None:
    table = Table("Input or output".ljust(28), "MB", "MB/s", "MB/s of CPU", "Target", "Seconds",
                  "Peak MB")
    size, text = 10**9 if plan.repeats > 1 else 10**8, Path("text")
    for title, block, is_ordered in inputs:
        # In a process of its own, since a child's peak of memory starts from its parent's.
        writer = multiprocessing.get_context("fork").Process(
            target=generate, args=(text, block, size, lead, is_ordered))
        writer.start()
        writer.join()
        add_row(table, title, ["ppwprof", "import", text, "--output=run.ppw"], text, str(target))
        text.unlink()
    add_row(table, f"The last, exported as {export}",
            ["ppwprof", "export", "run.ppw", f"--as={export}", f"--output={text}"], text, "")


def json(plan: Plan) -> None:
    """`ppwprof import` of 1 GB of Chrome trace JSON in three tools' styles, and `export`."""
    race(plan, [("clang: callees first", completions, True),
                ("PyTorch, shuffled", operators, False),
                ("uftrace: begins and ends", pairs, True)], "[", 100, "chrome")


def perf_script(plan: Plan) -> None:
    """`ppwprof import` of 1 GB of `perf script` text with stacks 13 deep, and `export`."""
    race(plan, [("cycles", sampler("cycles:u"), True), ("cpu-clock", sampler("cpu-clock"), True)],
         "", 200, "folded")
