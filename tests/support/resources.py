"""Builds and records the programs of the heap and file I/O tests."""
import re
from pathlib import Path

from support.product import run, view


def record(source, *options, compiler="ppwcc", name="p.c", flags=(), **how):
    """Leaves the run in p.ppw, and returns ppwrun's result."""
    Path(name).write_text(source)
    run(compiler, "-g", "-O2", "-w", name, "-o", "p", "-pthread", *flags)
    return run("ppwrun", "-q", *options, "--output=p.ppw", "./p", **how)


def tag_of(callsite):
    """The word after the @ on that line of the source, or else the call site itself."""
    name, _, line = (callsite or "").partition(":")
    text = Path(name).read_text().splitlines()[int(line) - 1] if Path(name).is_file() else ""
    return (re.findall(r"@(\w+)", text) or [callsite])[0]


def by_tag(view_name, *columns, options=()):
    found = view(view_name, "p.ppw", *options)["rows"]
    tagged = {tag_of(row["callsite"]): tuple(row[id] for id in columns) for row in found}
    assert sum(1 for row in found if row["callsite"]) == len(tagged.keys() - {None}), found
    return tagged
