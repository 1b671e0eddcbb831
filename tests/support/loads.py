"""Scripts of ranks that work for given times between barriers."""
from support.synchronising import call

MS = 1000000
HEAD = """region main at=a.c:1; region solve at=a.c:10; region setup at=a.c:20
region fill at=a.c:30
region MPI_Init class=global_sync kind=operation; region parallel kind=operation
region 'omp idle' class=global_sync kind=operation
"""


def work(name, start, end):
    return call(name, start * MS, end * MS)


def steps(*loads, cost=0):
    """Each step gives every rank's function and milliseconds, and ends with a barrier."""
    ranks, now = [["0 enter main"] for _ in loads[0]], 0
    for load in loads:
        end = now + max(ms for _, ms in load) + cost
        for lines, (name, ms) in zip(ranks, load):
            lines += [work(name, now, now + ms)] * (ms > 0)
            lines.append(call("Barrier@a.c:5", (now + ms) * MS, end * MS, ["collective 0 0 0"]))
        now = end
    return [[*lines, f"{now * MS} leave"] for lines in ranks]


def solving(*times):
    return [("solve", ms) for ms in times]
