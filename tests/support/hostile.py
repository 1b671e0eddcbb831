"""A run in which every name tries to be markup, a formula, a query, an escape or a path."""
import shlex

from support.product import run
from support.scripted import scripted

# Shown names may be shortened, so each trick leads in one of them.
TRICKS = ["<evil a='1'>&evil;", "\x1b]0;evil\x07\x1b[2J\x9b", "=evil()", "../../evil",
          "\"'); evil(\"", "\udcff\udcc0evil", "</script><evil>]]>-->", "%s%n\r\t\\evil"]
NAMES = [trick + "".join(TRICKS[:number] + TRICKS[number + 1:])
         for number, trick in enumerate(TRICKS)]
SOURCE = "../../evil" + "".join(TRICKS).replace(";", "") + ".c"


def hostile_run(path, scale=1, nodes=2):
    quoted = [shlex.quote(name) for name in NAMES]
    place = shlex.quote(SOURCE)
    lines = [f"fact {key} {quoted[number]}" for number, key in enumerate(
        ["program", "command", "host", "date", "ident", "compiler", "cpu", quoted[0]])]
    lines += [f"notice {quoted[2]} {quoted[1]}", f"notice other {quoted[0]}",
              f"interval {scale}000",
              "region send class=outbound kind=operation name=" + quoted[1],
              "region recv class=inbound kind=operation name=" + quoted[0],
              "region lock class=lock kind=operation name=" + quoted[2]]
    for number, name in enumerate(quoted):
        lines += [f"region f{number} name={name} at={place}:1", f"line f{number} {place}:2 3 30",
                  f"counter {name} {quoted[number - 1]} backend={name}"]
    for rank in range(nodes):
        lines += [f"process rank={rank} host={quoted[rank]} command={quoted[2]}",
                  f"thread name={quoted[rank + 1]}"]
        for number, name in enumerate(quoted):
            start, end = number * 1000 * scale, (number * 1000 + 900) * scale
            operation = "recv" if rank else "send"
            lines += [f"{start} enter f{number}@{place}:2",
                      f"{start} mark f{number} text={name}",
                      *(f"{start} counter {counter} {number}" for counter in range(len(NAMES))),
                      f"{start} enter lock@{place}:1; waited 50; {start + 50} leave",
                      f"{start + 50} enter {operation}@{place}:2",
                      f"{start + 50} transfer {min(rank, 1)} {int(not rank)} 8",
                      f"{start + 300 + 200 * rank} leave; {end} leave"]
    text = "".join(f"{name} {scale}\n" for name in NAMES).encode(errors="surrogateescape")
    return scripted(path, "\n".join(lines), sources={SOURCE: text})


def hostile_workspace():
    """w.pbw, with two revisions of two sizes each."""
    for scale, name in enumerate(TRICKS[0:3:2], 1):
        runs = [hostile_run(f"{TRICKS[nodes - 1]}{scale}.ppw", scale, nodes) for nodes in (1, 2)]
        run("ppwprof", "workspace", "w.pbw", "add", name + TRICKS[3] + TRICKS[4], *runs)
    return "w.pbw"
