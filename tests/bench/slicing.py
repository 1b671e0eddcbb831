"""The speed of slices and of SQL, beside one replay of the trace."""
from pathlib import Path

from measuring import BUILD, Plan, Table, run
from tools import ppw_rows
from waiting import measure

QUERIES = {
    "sql, a stored table": "SELECT sum(self_ns) FROM costs",
    "sql, count the events": "SELECT count(*) FROM events",
    "sql, one node by name": "SELECT name, max(duration_ns) FROM events WHERE node = 3 GROUP BY 1",
}


def slices(plan: Plan) -> None:
    """A generated trace of 16 nodes that only exchange messages, which is the dearest kind to cut.
    A range is 1% of the run. Each is run once."""
    table = Table("Command                 ", "Seconds", "Times a replay", "MB")
    run([BUILD / "tests/bench/exchange", "run.ppw", "halo", "16", str(plan.long_events)])
    wall = {row["key"]: row["value"] for row in ppw_rows("info", Path("run.ppw"))}["wall_ns"] / 1e9
    _, floor, _ = measure([BUILD / "tests/bench/replay", "run.ppw"])
    cuts = {"profile only": ["-p"], "two nodes": ["--nodes=0-1"], "anonymous": ["--anonymous"],
            "first range": [f"--to={wall / 100}"], "last range": [f"--from={wall * 0.99}"]}
    commands = {f"slice, {name}": ["slice", "run.ppw", "--output=part.ppw", *options]
                for name, options in cuts.items()}
    commands |= {name: ["sql", "run.ppw", query] for name, query in QUERIES.items()}
    for name, words in commands.items():
        _, seconds, megabytes = measure(["ppwprof", *words])
        table.add(name, f"{seconds:.2f}", f"{seconds / floor:.2f}", f"{megabytes:.0f}")
