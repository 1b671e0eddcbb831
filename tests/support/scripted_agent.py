"""An agent whose one recording is a file of DATA frames, for answers that are known beforehand.

Run as a program, it takes that file, and leaves the plan that it gets beside it. An empty frame in
the file drops the connection, once."""
import json
import shlex
import sys
from pathlib import Path
from typing import Any, Iterable

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.agent_client import (DONE, GREETING, HEAD, NAMES, TYPES,  # noqa: E402
                                  decode, encode, entry, frame)

RUN = Path(__file__).resolve().parents[1] / "fixtures/version-1/ring.ppw"
DROP = frame(0, 0)
START_NS = 10**9
THREAD, PROCESS, CPU, HOST = range(4)


def begin(**fields: Any) -> bytes:
    return entry("BEGIN", **{"command": ["scripted"], "pid": 70, "monotonic_ns": START_NS,
                             "interval_ns": 100, **fields})


def counter(number: int, name: str, **fields: Any) -> bytes:
    return entry("COUNTER", **{"id": number, "name": name, "unit": "count",
                               "backend": "perf_event", **fields})


def reading(stream: int, start: int, end: int, *values: tuple[int, ...], **fields: Any) -> bytes:
    """A value is the counter, its level or total, its rise, and the times enabled and running."""
    names = ("counter", "value", "rise", "enabled_ns", "running_ns")
    return entry("READING", stream=stream, start_ns=START_NS + start, end_ns=START_NS + end,
                 values=[encode("Value", dict(zip(names, value))) for value in values], **fields)


def data(*entries: bytes, restarts: bool = False) -> bytes:
    return entry("DATA", recording=1, restarts=restarts, entries=b"".join(entries))


END = data(entry("STATE", state=DONE, ending=1))


def write(frames: Iterable[bytes]) -> str:
    """Returns the option that makes it the agent."""
    with open("frames", "wb") as file:
        file.writelines(frames)
    program = Path("scripted-agent").resolve()
    command = shlex.join([sys.executable, "-S", __file__, str(program.with_name("frames"))])
    program.write_text(f"#!/bin/sh\nexec {command}\n")
    program.chmod(0o755)
    return f"--agent={program}"


def send_journal(path: str) -> None:
    place = Path(f"{path}.place")
    with open(path, "rb") as frames:
        frames.seek(int(place.read_text()) if place.exists() else 0)
        while (head := frames.read(HEAD.size)) not in (b"", DROP):
            sys.stdout.buffer.write(head + frames.read(HEAD.unpack(head)[2]))
        if head:
            place.write_text(str(frames.tell()))
            sys.exit()


def serve(path: str) -> None:
    source, out = sys.stdin.buffer, sys.stdout.buffer
    out.write(GREETING)
    out.flush()
    source.readline()
    while head := source.read(HEAD.size):
        _, kind, size, number = HEAD.unpack(head)
        request = decode(NAMES[kind], source.read(size))
        name, fields = "OK", dict[str, Any]()
        if request.type == "START":
            Path(f"{path}.plan").write_text(json.dumps(vars(request)))
            name, fields = "RECORDINGS", {"items": [encode("Recording", {"id": 1})]}
        elif request.type == "FETCH":  # in short pieces, which a client must take too
            name, fields = "FILE", {"file_bytes": RUN.stat().st_size, "offset": request.offset,
                                    "data": RUN.read_bytes()[request.offset:][:50_000]}
        out.write(frame(TYPES[name], number, encode(name, fields)))
        if request.type in ("START", "FOLLOW"):
            send_journal(path)
        out.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
