"""The speed and memory of importing PMCTrack's logs, VMS graphs and CTF traces."""
import struct
from pathlib import Path

from measuring import Command, Plan, Table
from waiting import measure

CORES = 8
METADATA = """/* CTF 1.8 */
typealias integer { size = 32; align = 8; signed = false; } := u32;
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; freq = 1000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.c.value; } := time;
stream {
    packet.context := struct { u64 content_size; u64 packet_size; };
    event.header := struct { u32 id; time timestamp; };
    event.context := struct { u32 vtid; };
};
""" + "".join(f"""event {{ name = "lttng_ust_cyg_profile:func_{name}"; id = {number};
    fields := struct {{ u64 addr; u64 call_site; }}; }};
""" for number, name in enumerate(("entry", "exit")))


def write_log(rows: int) -> list[Path]:
    with open("run.log", "w") as log:
        print("nsample    pid      event", *(f"pmc{n}".rjust(13) for n in range(4)), file=log)
        log.writelines(f"{n + 1:7} {100 + n % CORES:6}       tick {n * 7919 % 10**9:13} "
                       f"{n * 104729 % 10**9:13} {n % 99991:13} {n % 977:13} \n"
                       for n in range(rows))
    return [Path("run.log")]


def write_graph(units: int) -> list[Path]:
    paths = [Path("LoopGraph.0"), Path("Counters.0.csv")]
    with open(paths[0], "w") as graph, open(paths[1], "w") as counters:
        for n in range(units):
            turn, core = divmod(n, CORES)
            graph.write(f"unit,{core},{turn},{0x400000 + n % 50:#x},0\n")
            if turn:
                graph.write(f"commDep,{(core + 1) % CORES},{turn - 1},{core},{turn}\n")
            counters.writelines(
                f"event, {kind}, {core}, {turn}, {turn * 9000 + step * (999 + n % 997)}, "
                f"{turn * 4000 + step * 700}, {core}, {turn * 40 + step * 9}\n"
                for step, kind in enumerate(
                    ("Assigner_start", "Assigner_end", "Work_start", "Work_end")))
    return paths


def write_trace(events: int) -> list[Path]:
    Path("trace").mkdir(exist_ok=True)
    Path("trace/metadata").write_text(METADATA)
    paths = [Path(f"trace/stream_{thread}") for thread in range(2)]
    for thread, path in enumerate(paths):
        with open(path, "wb") as stream:
            for first in range(0, events // 2, 10_000):
                packet = b"".join(
                    struct.pack("<IQIQQ", n % 2, 100 * n + n * n % 97, thread,
                                0x400000 + n // 2 % 200, 0x500000)
                    for n in range(first, first + 10_000))
                stream.write(struct.pack("<QQ", *2 * [8 * (16 + len(packet))]) + packet)
    return paths


def logs(plan: Plan) -> None:
    """`ppwprof import` at two sizes, beside a peer that only reads: awk adding up a column, and
    babeltrace2 decoding. Only the VMS graph, which has no order, should take more memory when
    larger."""
    table = Table("Input       ", "MB", "CPU, s", "Wall, s", "MB/s", "Peak, MB", "CPU over peer's")
    for name, write, count in [("PMCTrack log", write_log, 3_000_000),
                               ("VMS graph", write_graph, 1_000_000),
                               ("CTF trace", write_trace, 12_000_000)]:
        for share in (40, 10) if plan.repeats == 1 else (4, 1):
            paths = write(count // share)
            megabytes = sum(path.stat().st_size for path in paths) / 1e6
            is_trace = write is write_trace
            peer: Command = (["babeltrace2", "--output-format=dummy", "trace"] if is_trace
                             else ["awk", "{ sum += $5 } END { print sum }", *paths])
            cpu, wall, peak = measure(
                ["ppwprof", "import", "trace" if is_trace else paths[0], "--output=run.ppw"])
            table.add(name, f"{megabytes:.0f}", f"{cpu:.2f}", f"{wall:.2f}",
                      f"{megabytes / wall:.0f}", f"{peak:.0f}", f"{cpu / measure(peer)[0]:.1f}x")
            for path in paths:
                path.unlink()
