"""Scripted runs with known times, grouped into the revisions of w.pbw."""
from support.product import run
from support.scripted import scripted

MS = 1_000_000


def calls(steps, now=0):
    """Statements that make each (name, milliseconds) call in turn. A name may be a path."""
    script = []
    for path, spent in steps:
        names = path.split(";")
        script += [f"{now} enter {name}" for name in names]
        now += round(spent * MS)
        script += [f"{now} leave"] * len(names)
    return "\n".join(script)


def timed(path, times, facts="", nodes=1, **options):
    """A run of one thread. `times` maps each function to its milliseconds, or lists its calls."""
    steps = times.items() if isinstance(times, dict) else times
    return scripted(path, f"{facts}\n{calls(steps)}", nodes=nodes, **options)


def ranks(path, each, facts="", **options):
    """A run with a process for each list of calls, in which `wait` is a barrier."""
    processes = "\n".join(f"process rank={rank}\n{calls(steps)}" for rank, steps in enumerate(each))
    return scripted(path, f"region wait class=global_sync; {facts}\n{processes}", **options)


def add(revision, *runs):
    run("ppwprof", "workspace", "w.pbw", "add", revision, *runs)


def repeats(revision, totals, nodes=1, facts=""):
    """Each total is the time of `f`, or the times of a whole run."""
    add(revision, *(timed(f"{revision}-{nodes}-{i}.ppw",
                          total if isinstance(total, (dict, list)) else {"f": total}, facts, nodes)
                    for i, total in enumerate(totals)))
