"""Writes agents' journals with known answers."""
from pathlib import Path
from typing import Any

from support.agent_client import PACKING, encode, entry

ORIGIN = 5_000_000_000
MS = 1_000_000
THREAD, PROCESS, CPU, HOST = range(4)


class Writing:
    """Times are milliseconds after the beginning."""

    def __init__(self, origin: int = ORIGIN, **begin: Any) -> None:
        self.origin = origin
        self.totals: dict[tuple[int, int], int] = {}
        self.entries = [entry("BEGIN", **{
            "command": ["./solver", "a b"], "pid": 100, "host": "far", "cpu": "Z80",
            "monotonic_ns": origin, "realtime_ns": 1_700_000_000 * 10**9, "interval_ns": 10 * MS,
            **begin})]

    def at(self, ms: float) -> int:
        return self.origin + round(ms * MS)

    def add(self, kind: str, /, ms: float | None = None, **fields: Any) -> None:
        when = {} if ms is None else {"time_ns": self.at(ms)}
        self.entries.append(entry(kind, **fields, **when))

    def stream(self, id: int, kind: int, number: int = 0, pid: int = 0, name: str = "") -> None:
        self.add("STREAM", id=id, kind=kind, number=number, pid=pid, name=name,
                 start_ns=self.origin)

    def reading(self, stream: int, start: float, end: float, rises: dict[int, int] = {},
                levels: dict[int, int] = {}, **times: int) -> None:
        values = [encode("Value", {"counter": id, "value": level}) for id, level in levels.items()]
        for id, rise in rises.items():
            total = self.totals[stream, id] = self.totals.get((stream, id), 0) + rise
            values.append(encode("Value", {"counter": id, "value": total, "rise": rise, **times}))
        self.add("READING", stream=stream, start_ns=self.at(start), end_ns=self.at(end),
                 values=values)

    def end(self, ms: float, code: int = 0) -> None:
        self.add("STATE", ms, state=PACKING, ending=1, code=code)

    def save(self, folder: Path) -> Path:
        folder.mkdir(exist_ok=True)
        (folder / "journal").write_bytes(b"".join(self.entries))
        return folder
