"""Everything that ppwprof and psprocess can do with a run, taken from what they say they can."""
import glob
import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import logs
from measuring import Failure
from sweep_inputs import Input, listed

# Each is run in an input's folder, and writes to standard output or below out/.
Task = Sequence[str]
TABLE_FORMATS = ("csv", "json", "html")
PICTURE_FORMATS = ("png", "pdf")
# The options that take another way through a view.
VARIANTS = {
    "profile": ["--by=thread", "--by=callsite --top=0", "--from=0.001", "--sort=name --search=e",
                "--metric=mean=self_ns/calls"],
    "tree": ["--callers", "--by=thread", "--from=0.001", "--search=e --top=0"],
    "flame": ["--callers --format=svg"],
    "timeline": ["--exact", "--show=path,waits,messages --format=svg"],
    "dump": ["--fields=all", "--search=absent"],
    "transfers": ["--group=pair,operation,size,line"],
    "waits": ["--group=pair,line"],
    "counters": ["--by=thread", "--from=0.001"],
    "series": ["--metric=rate=pmc1/interval_ns"],
    "compare": ["--paths"],
    "function-scaling": ["--paths"],
}
ACROSS_RUNS = {"scaling", "function-scaling", "model", "trend"}
OF_TWO_SIDES = {"compare", "diff", "flame-diff"}
# `import` is timed on what the exports write, and `monitor` has sections of its own.
COMMANDS: dict[str, list[Task]] = {
    "report": [["run.ppw", "--output=out/r.html"], ["w.pbw", "--output=out/w.html"]],
    "source": [["run.ppw"]],
    "workspace": [["out/w.pbw", "add", "v1", "run.ppw"], ["w.pbw", "list"]],
    "slice": [["run.ppw", option, "--output=out/s.ppw"]
              for option in ("--from=0.001", "--anonymous", "--profile-only")],
    "sql": [["run.ppw", "SELECT name, count(*) FROM events GROUP BY name"],
            ["run.ppw", "SELECT max(self_ns) FROM view_tree"]],
    "check": [["run.ppw"]],
    "export": [], "import": [], "monitor": [],
}
cached_list = cache(listed)


def view_task(view: str, *options: str) -> Task:
    operands = (["w.pbw"] if view in ACROSS_RUNS else
                ["--workspace=w.pbw", "v1", "v2"] if view in OF_TWO_SIDES else ["run.ppw"])
    return ["ppwprof", view, *options, *operands]


def view_variants(view: str) -> list[Task]:
    charts = cached_list("Charts, for --chart").get(view, [])
    forms = [*TABLE_FORMATS, *(PICTURE_FORMATS if charts else ())]
    options = [*VARIANTS.get(view, ()), *(f"--format={form}" for form in forms),
               *(f"--chart={chart} --format=svg" for chart in charts)]
    return [view_task(view, *words.split()) for words in options]


def command_tasks() -> list[Task]:
    if unknown := set(cached_list("Commands")) - set(COMMANDS):
        raise Failure(f"no task for the command {min(unknown)}")
    return [["ppwprof", name, *words] for name, uses in COMMANDS.items() for words in uses]


def round_trips() -> list[tuple[Task, Task]]:
    """Each way out of a run, and the import of what it wrote."""
    exports: list[Task] = [
        ["ppwprof", "export", "run.ppw", f"--as={name}",
         *["--metric=twice=2*pmc0"] * ("metric" in name), f"--output=out/{name}"]
        for name in cached_list("Formats, for export --as")]
    exports += [["psprocess", "-x", *["--profile"] * (name == "profile"), "run.ppw",
                 f"--output=out/{name}.xml"] for name in ("counts", "profile")]
    return [(export, import_task(export[-1].split("=")[1])) for export in exports]


def import_task(path: str) -> Task:
    return ["ppwprof", "import", path, "--output=out/imported.ppw"]


def write_perf_script(source: Input) -> str:
    """A sample for each of the run's call paths."""
    with subprocess.Popen(["ppwprof", "export", source.folder / "run.ppw", "--as=folded"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as export, \
            open("out/perf.txt", "w") as text:
        for number, line in enumerate(export.stdout or ()):
            text.write(f"tests 7 {1 + number / 1000:.6f}: 1000000 cpu-clock:\n")
            text.writelines(f"\t4004d0 {name}+0x10 (/opt/tests)\n"
                            for name in reversed(line.rsplit(" ", 1)[0].split(";")))
            text.write("\n")
    return "out/perf.txt"


def generated(write: Callable[[int], list[Path]], share: int) -> Callable[[Input], str]:
    def writer(source: Input) -> str:
        first = write(max(source.events // share, 100))[0]
        return first.parts[0]
    return writer


# By the importer's name. None for those that read what PPW writes.
WRITERS = {"PerfSuite XML": None, "Chrome trace JSON": None, "folded stacks": None, "OTF2": None,
           "PMCTrack log": None, "perf script text": write_perf_script,
           "LTTng CTF": generated(logs.write_trace, 1),
           "VMS graph": generated(logs.write_graph, 20)}


def foreign_writers() -> Iterator[Callable[[Input], str]]:
    refusal = subprocess.run(["ppwprof", __file__], capture_output=True, text=True).stderr
    for name in refusal.split("PPW also reads: ")[1].strip().split(", "):
        if name not in WRITERS:
            raise Failure(f"no input for the importer of {name}")
        if writer := WRITERS[name]:
            yield writer


def own_files() -> list[str]:
    return sorted(glob.glob(os.environ.get("PPW_SWEEP_FILES", ""), recursive=True))
