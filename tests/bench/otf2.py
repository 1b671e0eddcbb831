"""The speed, memory and size of importing OTF2."""
import shutil
from pathlib import Path

from measuring import BUILD, Plan, Table, run
from waiting import measure

ARCHIVES = [("functions", 1), ("functions", 16), ("halo", 16), ("functions", 2048),
            ("counters", 16)]
DESCRIPTORS = 32


def otf2(plan: Plan) -> None:
    """The time of `ppwprof import` over that of `otf2-print --silent`, which only reads (the target
    is 2 on the clock); the archive's size over the run's (the target is 4); and peak memory.
    The import may open 32 files. In halo nearly every call is one of MPI; counters has two values
    with each call and return. Each is run once."""
    size = 10**9 if plan.repeats > 1 else 5 * 10**7
    table = Table("Trace", "Locations", "Archive MB", "Print s", "Import s", "Times print",
                  "In CPU time", "Smaller", "MB", "Print MB")
    for pattern, ranks in ARCHIVES:
        run([BUILD / "tests/bench/otf2-trace", "archive", pattern, str(ranks), str(size)])
        stored = sum(path.stat().st_size for path in Path("archive").rglob("*.*"))
        peer_cpu, peer, peer_megabytes = measure(
            ["prlimit", f"--nofile={ranks + DESCRIPTORS}", "otf2-print", "--silent",
             "archive/traces.otf2"])
        cpu, wall, megabytes = measure(["prlimit", f"--nofile={DESCRIPTORS}", "ppwprof", "import",
                                        "archive", "--output=run.ppw"])
        table.add(pattern, str(ranks), f"{stored / 1e6:.0f}", f"{peer:.2f}", f"{wall:.2f}",
                  f"{wall / peer:.2f}", f"{cpu / peer_cpu:.2f}",
                  f"{stored / Path('run.ppw').stat().st_size:.1f}", f"{megabytes:.0f}",
                  f"{peer_megabytes:.0f}")
        shutil.rmtree("archive")
        Path("run.ppw").unlink()
