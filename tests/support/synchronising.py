"""Scripts of parallel runs, and what the trace-analysis engine makes of a run."""
import json

from support.mpi import COMPLETE, POST, RECEIVE, SEND
from support.product import BUILD, run, view
from support.scripted import scripted

RUN = "run.ppw"
THREAD_BARRIER, TEAM_BARRIER = 6, 7
THREAD, PROCESS, TEAM, TASK = range(4)
EXCLUSIVE, SHARED, CONDITION, GLOBAL = range(4)
AWAIT, NOTIFY, EXPECT, HEED = range(8, 12)
NEIGHBOUR, EXPOSED, ACCESSED = range(3)
CLASSES = {
    "outbound": "Send Isend put", "inbound": "Recv Irecv Probe Mprobe Mrecv",
    "peer_sync": "Wait Test create join cond_wait signal taskwait wait_until",
    "global_sync": "Init Barrier Collective idle", "lock": "lock unlock", "io": "write",
}
REGIONS = "".join(f"region {name} class={kind} kind=operation\n"
                  for kind, names in CLASSES.items() for name in names.split())


def call(name, start, end, first=(), last=()):
    """A call with events at its start and at its end."""
    return "; ".join([f"{start} enter {name}", *(f"{start} {event}" for event in first),
                      *(f"{end} {event}" for event in last), f"{end} leave"])


def transfer(kind, peer=0, tag=0, request=0, group=0):
    return f"transfer {kind} {peer} 8 {group} {tag} {request}"


def send(start, end, peer, tag=0, name="Send"):
    return call(name, start, end, [transfer(SEND, peer, tag)])


def receive(start, end, peer, tag=0, name="Recv"):
    return call(name, start, end, last=[transfer(RECEIVE, peer, tag)])


def post(time, request):
    return call("Irecv", time, time, [transfer(POST, request=request)])


def complete(request):
    return transfer(COMPLETE, request=request)


def collective(start, end, kind=0, root=-1, group=0, request=0):
    return call("Collective" if kind else "Barrier", start, end,
                [f"collective {kind} {group} {root + 1} 8 8 {request}"])


def write_ranks(*ranks, head="", **options):
    """Each rank is a list of statements."""
    return scripted(RUN, REGIONS + head + "".join(
        f"\nprocess rank={rank}" + ("" if lines and lines[0].startswith(" ") else "\n")
        + "\n".join(lines) for rank, lines in enumerate(ranks)), **options)


def write_threads(*threads, head=""):
    return scripted(RUN, REGIONS + head + "".join(
        "\nthread" + ("" if lines[0].startswith(" ") else "\n") + "\n".join(lines)
        for lines in threads))


def waits(*options):
    """(pattern, node, cause's node, cause's name) to nanoseconds."""
    sums = {}
    for row in view("waits", RUN, *options)["rows"]:
        key = (row["pattern"], row["node"], row["cause_node"], row["cause_name"])
        sums[key] = sums.get(key, 0) + (row["wait_ns"] or 0)
    return sums


def path(*options, column="path_ns"):
    return {(row.get("node"), row.get("name")): row[column]
            for row in view("critical-path", RUN, *options)["rows"]}


def engine(limit=10**9, windows=()):
    """The parts that list-sync prints, each a list of tuples."""
    parts = []
    for line in run(BUILD / "tests/support/list-sync", RUN, limit,
                    *(end for window in windows for end in window)).stdout.splitlines():
        if line == '["part"]':
            parts.append([])
        else:
            parts[-1].append(tuple(json.loads(line)))
    return parts
