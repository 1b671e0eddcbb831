"""A client of ppw-agent, written from docs/protocol.md, whose tables it reads for the fields."""
import contextlib
import fcntl
import os
import re
import select
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace as Message
from typing import Any, Callable, Iterator, Sequence

GREETING = b"ppw-agent protocol 1\n"
HEAD = struct.Struct("<BBII")
PATIENCE = 60
RUNNING, PAUSED, PACKING, DONE, FAILED = range(5)

TYPES: dict[str, int] = {}
FIELDS: dict[str, list[tuple[str, str, bool]]] = {}


def read_tables() -> None:
    text = (Path(__file__).resolve().parents[2] / "docs/protocol.md").read_text()
    columns: list[str] = []
    bodies = {}
    for line in re.findall(r"^\| (.*)\|$", text, re.MULTILINE):
        cells = [cell.strip() for cell in line.split("|")]
        if re.fullmatch(r"[A-Z][a-z ]+|`code`", cells[0]):
            columns = cells
            continue
        row = dict(zip(columns, cells))
        name = row.get("Name", row.get("Record", "")).strip("`")
        if "Name" in row:
            TYPES[name] = int(row["Type"])
        if "Body" in row:
            bodies[name] = row["Body"].strip("`")
        if "Fields" in row:
            FIELDS[name] = [(field, kind, bool(star)) for field, kind, star
                            in re.findall(r"`(\w+):?(\w*)(\*?)`", row["Fields"])]
    FIELDS.update({name: FIELDS.get(body, []) for name, body in bodies.items()})


read_tables()
NAMES = {number: name for name, number in TYPES.items()}


def leb128(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb128(number >> 7)


def encode(name: str, fields: dict[str, Any]) -> bytes:
    tags = {field[0]: tag for tag, field in enumerate(FIELDS[name], 1)}
    body = b""
    for field, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, int):
                body += leb128(2 * tags[field]) + leb128(2 * item if item >= 0 else -2 * item - 1)
            else:
                data = os.fsencode(item)
                body += leb128(2 * tags[field] + 1) + leb128(len(data)) + data
    return body


def frame(kind: int, request: int, body: bytes = b"") -> bytes:
    return HEAD.pack(0xFE, kind, len(body), request) + body


def take_leb128(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while data[at] & 128:
        number, shift, at = number | (data[at] & 127) << shift, shift + 7, at + 1
    return number | data[at] << shift, at + 1


def convert(kind: str, data: bytes) -> Any:
    return os.fsdecode(data) if kind == "text" else data if kind == "bytes" else decode(kind, data)


def decode(name: str, body: bytes) -> Message:
    layout = FIELDS[name]
    fields = {field: [] if is_list else convert(kind, b"") if kind else 0
              for field, kind, is_list in layout}
    at = 0
    while at < len(body):
        key, at = take_leb128(body, at)
        number, at = take_leb128(body, at)
        field, kind, is_list = layout[key // 2 - 1]
        value = convert(kind, body[at:at + number]) if key % 2 else number >> 1 ^ -(number & 1)
        at += key % 2 * number
        fields[field] = [*fields[field], value] if is_list else value
    return Message(type=name, **fields)


def entry(kind: str, /, **fields: Any) -> bytes:
    return frame(TYPES[kind], 0, encode(kind, fields))


def entries_in(data: bytes) -> Iterator[Message]:
    at = 0
    while at < len(data):
        mark, kind, size, _ = HEAD.unpack_from(data, at)
        assert mark == 0xFE and at + HEAD.size + size <= len(data)
        at += HEAD.size + size
        yield decode(NAMES[kind], data[at - size:at])


class Refusal(Exception):
    def __init__(self, error: Message) -> None:
        super().__init__(error.text)
        self.code, self.text = error.code, error.text


class Journal:
    """What a client has of one recording."""

    def __init__(self) -> None:
        self.entries: list[Message] = []
        self.offset = self.restarts = 0

    def take(self, data: Message) -> None:
        if data.restarts:
            self.entries, self.restarts = [], self.restarts + 1
        self.entries += entries_in(data.entries)
        self.offset = data.next_offset

    def of(self, kind: str) -> list[Message]:
        return [entry for entry in self.entries if entry.type == kind]

    def state(self) -> Message:
        return [decode("STATE", b""), *self.of("STATE")][-1]

    def output(self, descriptor: int = 1) -> bytes:
        return b"".join(entry.data for entry in self.of("OUTPUT") if entry.descriptor == descriptor)

    def notices(self) -> dict[str, str]:
        return {entry.id: entry.text for entry in self.of("NOTICE")}

    def values(self, name: str) -> list[tuple[Message, Message]]:
        """Each value of a counter, after its reading."""
        ids = {entry.id for entry in self.of("COUNTER") if entry.name == name}
        return [(reading, value) for reading in self.of("READING") for value in reading.values
                if value.counter in ids]

    def total(self, name: str) -> int:
        """The sum of a counter's rises, which must be that of its streams' last totals."""
        totals = {reading.stream: value.value for reading, value in self.values(name)}
        rises: int = sum(value.rise for _, value in self.values(name))
        assert rises == sum(totals.values())
        return rises


def home() -> Path:
    return Path(os.environ["PPW_AGENT_DIR"])


class Client:
    """Talks to a new `ppw-agent` on its standard streams, or with `command=None` to the socket."""

    def __init__(self, command: Sequence[str] | None = ("ppw-agent",), greeting: bytes = GREETING,
                 **options: Any) -> None:
        self.journals: dict[int, Journal] = {}
        self.requests, self.unread = 0, b""
        self.link = socket.socket(socket.AF_UNIX)
        if command:
            self.link.close()
            self.link, other = socket.socketpair()
            with other:
                self.relay = subprocess.Popen(command, stdin=other.fileno(), stdout=other.fileno(),
                                              stderr=subprocess.PIPE, text=True, **options)
        else:
            folder = os.open(home(), os.O_PATH)  # since an address has no room for a long path
            self.link.connect(f"/proc/self/fd/{folder}/socket")
            os.close(folder)
        self.link.settimeout(PATIENCE)
        with contextlib.suppress(BrokenPipeError):  # it may have refused us already
            self.link.sendall(greeting)
        assert self.read(len(GREETING)) == GREETING

    def read(self, size: int) -> bytes:
        while len(self.unread) < size:
            more = self.link.recv(1 << 18)
            if not more:
                raise EOFError
            self.unread += more
        data, self.unread = self.unread[:size], self.unread[size:]
        return data

    def receive(self) -> tuple[int, Message]:
        mark, kind, size, request = HEAD.unpack(self.read(HEAD.size))
        assert mark == 0xFE
        message = decode(NAMES[kind], self.read(size))
        if message.type == "ERROR":
            raise Refusal(message)
        if message.type == "DATA":
            self.journals.setdefault(message.recording, Journal()).take(message)
        return request, message

    def send(self, name: str, **fields: Any) -> int:
        self.requests += 1
        self.link.sendall(frame(TYPES[name], self.requests, encode(name, fields)))
        return self.requests

    def ask(self, name: str, **fields: Any) -> Message:
        request = self.send(name, **fields)
        while (reply := self.receive())[0] != request:
            pass
        return reply[1]

    def start(self, *command: Any, **plan: Any) -> Message:
        """The recording, with its `journal`. No budget interferes unless it is given."""
        started: Message = self.ask("START", **{"command": list(command), "budget_cpu_ppm": 10**9,
                                                **plan}).items[0]
        started.pid = started.begin.pid
        started.journal = self.journals[started.id] = Journal()
        return started

    def follow(self, recording: int, journal: Journal | None = None) -> Journal:
        journal = self.journals[recording] = journal or Journal()
        self.ask("FOLLOW", recording=recording, offset=journal.offset)
        return journal

    def until(self, condition: Callable[[], Any]) -> None:
        end = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < end
            self.receive()
            while len(self.unread) > HEAD.size and time.monotonic() < end:
                self.receive()

    def finish(self, recording: int) -> Message:
        """Waits for the journal's end, and returns its last entry."""
        journal = self.journals[recording]
        self.until(lambda: journal.state().state >= DONE)
        return journal.state()

    def stop(self, recording: int) -> Message:
        self.ask("STOP", recording=recording)
        return self.finish(recording)

    def fetch(self, recording: int, path: str = "run.ppw", is_snapshot: bool = False) -> str:
        piece = self.ask("SNAPSHOT" if is_snapshot else "FETCH", recording=recording)
        data = piece.data
        while len(data) < piece.file_bytes:
            data += self.ask("FETCH", recording=recording, offset=len(data),
                             is_snapshot=is_snapshot).data
        Path(path).write_bytes(data)
        return path

    def close(self) -> None:
        self.link.close()
        if hasattr(self, "relay") and not self.relay.returncode and self.relay.stderr:
            self.relay.wait(PATIENCE)
            self.relay.stderr.close()


def has_server() -> bool:
    if not (home() / "lock").exists():
        return False
    with open(home() / "lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def end_server() -> None:
    """Terminates the server of this test's own folder, if there is one, and waits for it."""
    try:
        client = Client(None)
        server = os.pidfd_open(client.ask("DESCRIBE").agent_pid)
    except (OSError, EOFError):
        return
    signal.pidfd_send_signal(server, signal.SIGTERM)
    assert select.select([server], [], [], PATIENCE)[0]
    os.close(server)
    client.close()
