"""Writes OTF2 archives with known contents through libotf2, and reads what otf2-print says.

A location's records are statements "TICKS RECORD ARGUMENT...", which end at a semicolon or a line's
end. RECORD is the end of a name OTF2_EvtWriter_*, and its arguments are numbers. "+NAME" and
"-NAME" enter and leave a region; "+NAME A=V" adds the attribute A with an unsigned value.
"Metric ID VALUE..." takes whole numbers and fractions."""
import ctypes
import ctypes.util
import re
import struct
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support.product import PREFIX, run

needs_otf2 = pytest.mark.skipif(not (PREFIX / "lib/ppw/ppw-otf2").exists(),
                                reason="PPW was built without libotf2")
NONE = 2**32 - 1
ROLES = dict(function=1, parallel=5, critical=12, block=13, barrier=15, implicit_barrier=16,
             task=20, taskwait=22, io=27)
USER, COMPILER, OPENMP, MPI, PTHREAD = 1, 2, 3, 4, 7
THREAD, STREAM, METRICS = 1, 2, 3
LOCATIONS, RANKS, SELF = 4, 5, 6
UINT64, INT64, DOUBLE = 4, 8, 10
CHUNK_BYTES = 256 * 1024
FLUSH = ctypes.CFUNCTYPE(ctypes.c_uint8)(lambda: 1)
FLUSHING = (ctypes.c_void_p * 2)(ctypes.cast(FLUSH, ctypes.c_void_p), None)


def array(kind, values):
    return (kind * len(values))(*values)


class Archive:
    """Use it in a `with`. `define` writes any global definition; a str stands for its id."""

    def __init__(self, folder="archive", rate=10**9, offset=0, length=0):
        self.library = ctypes.CDLL(ctypes.util.find_library("open-trace-format2")
                                   or ctypes.util.find_library("otf2"))
        self.strings, self.regions, self.processes = {}, {}, set()
        self.archive = self.call("Archive_Open", str(folder).encode(), b"traces", 0, CHUNK_BYTES,
                                 CHUNK_BYTES, 1, 1)
        self.call("Archive_SetFlushCallbacks", self.archive, FLUSHING, 0)
        for step in ("SetSerialCollectiveCallbacks", "OpenEvtFiles", "OpenDefFiles"):
            self.call(f"Archive_{step}", self.archive)
        self.definitions = self.call("Archive_GetGlobalDefWriter", self.archive)
        self.define("ClockProperties", rate, offset, length, -1)
        self.define("SystemTreeNode", 0, "quartz", "node", NONE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call("Archive_Close", self.archive)

    def call(self, name, *arguments):
        function = getattr(self.library, f"OTF2_{name}")
        function.restype = ctypes.c_uint64
        return function(*(ctypes.c_uint64(each) if isinstance(each, int) else each
                          for each in arguments))

    def write(self, name, *arguments):
        assert self.call(name, *arguments) & NONE == 0, name

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.define("String", self.strings[text], text.encode())
        return self.strings[text]

    def define(self, kind, *arguments):
        self.write(f"GlobalDefWriter_Write{kind}", self.definitions,
                   *[self.string(each) if isinstance(each, str) else each for each in arguments])

    def region(self, key, role="function", paradigm=None, file=NONE, line=0, name=None):
        if key not in self.regions:
            self.regions[key] = len(self.regions)
            paradigm = paradigm or (MPI if key.startswith("MPI_") else PTHREAD
                                    if key.startswith("pthread_") else COMPILER
                                    if role == "function" else OPENMP)
            self.define("Region", self.regions[key], name or key, key, "", ROLES[role], paradigm, 0,
                        file, line, line)
        return self.regions[key]

    def group(self, number, kind, members, paradigm=MPI, flags=0):
        self.define("Group", number, "", kind, paradigm, flags, len(members),
                    array(ctypes.c_uint64, members))

    def comm(self, number, members, kind=RANKS, **options):
        self.group(100 + number, kind, members, **options)
        self.define("Comm", number, "", 100 + number, NONE, 0)

    def ranks(self, *scripts):
        """A location for each, and communicator 0 of all."""
        for rank, script in enumerate(scripts):
            self.location(rank, rank, script)
        self.group(0, LOCATIONS, range(len(scripts)))
        self.comm(0, range(len(scripts)))

    def metric(self, number, name, unit, mode, kind=UINT64, exponent=0, source=0, occurrence=0):
        self.define("MetricMember", number, name, "", source, mode, kind, 1, exponent, unit)
        self.define("MetricClass", number, 1, array(ctypes.c_uint32, [number]), occurrence, 2)

    def record(self, writer, ticks, name, *words):
        attributes = 0
        if name[0] in "+-":
            for word in words:
                attributes = attributes or self.call("AttributeList_New")
                self.write("AttributeList_AddUint64", attributes, *map(int, word.split("=")))
            arguments = [self.region(name[1:])]
            name = "Enter" if name[0] == "+" else "Leave"
        elif name == "Metric":
            kinds = [DOUBLE if "." in word else INT64 if "-" in word else UINT64
                     for word in words[1:]]
            values = b"".join(struct.pack("d", float(word)) if "." in word
                              else struct.pack("q", int(word)) for word in words[1:])
            arguments = [int(words[0]), len(kinds), array(ctypes.c_uint8, kinds), values]
        else:
            arguments = [int(word) for word in words]
        self.write(f"EvtWriter_{name}", writer, attributes, int(ticks), *arguments)

    def location(self, number, process, script, kind=THREAD, offsets=(), mapping=(),
                 creator=NONE):
        """`offsets` are pairs of ticks and what to add there; `mapping` has regions' ids."""
        statements = [words for line in re.split("[;\n]", script) if (words := line.split())]
        writer = self.call("Archive_GetEvtWriter", self.archive, number)
        for words in statements:
            self.record(writer, *words)
        self.write("Archive_CloseEvtWriter", self.archive, writer)
        writer = self.call("Archive_GetDefWriter", self.archive, number)
        for ticks, offset in offsets:
            self.write("DefWriter_WriteClockOffset", writer, ticks, offset, ctypes.c_double(0))
        if mapping:
            table = self.call("IdMap_CreateFromUint64Array", len(mapping),
                              array(ctypes.c_uint64, mapping), 0)
            self.write("DefWriter_WriteMappingTable", writer, 3, table)
        self.write("Archive_CloseDefWriter", self.archive, writer)
        if process not in self.processes:
            self.processes.add(process)
            self.define("LocationGroup", process, "", 1 if creator == NONE else 2, 0, creator)
        self.define("Location", number, "Master thread", kind, len(statements), process)


def printed(anchor):
    """From otf2-print's text: calls and total ticks by name, and sends by pair of locations."""
    calls, ticks, sends, stacks = Counter(), Counter(), Counter(), defaultdict(list)
    for line in run("otf2-print", Path(anchor)).stdout.splitlines():
        if found := re.match(r'(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)"', line):
            kind, location, time, name = found.groups()
            if kind == "ENTER":
                calls[name] += 1
                stacks[location, name].append(int(time))
            elif stacks[location, name]:
                ticks[name] += int(time) - stacks[location, name].pop()
        elif found := re.match(r"MPI_I?SEND +(\d+) .*?<(\d+)>\).*Length: (\d+)", line):
            sends[int(found[1]), int(found[2])] += int(found[3])
    return calls, ticks, sends
