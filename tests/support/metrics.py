"""Scripted runs with counters for formulas to read."""
from support.scripted import scripted

# Instructions and cycles of each function itself: main 20 and 10, step 100 and 200, and solve
# 1200 and 100 on one thread, 100 and 900 on the other.
HARDWARE = """
    counter instructions count; counter cycles count; interval 100
    thread
    0 enter main
    100 counter 0 20; 100 counter 1 10; 100 enter solve
    200 counter 0 1220; 200 counter 1 110; 200 enter step
    300 counter 0 1320; 300 counter 1 310; 300 leave
    400 leave; 500 leave
    thread
    0 enter solve
    100 counter 0 0; 100 counter 1 0
    200 counter 0 100; 200 counter 1 900; 200 leave
"""


def counted_run(counts, options=None, start=""):
    """One call of f, which takes a microsecond and counts these amounts."""
    lines = [f"counter {name} count {(options or {}).get(name, '')}" for name in counts]
    lines += ["thread", "0 enter f"]
    lines += [f"1000 counter {nth} {amount}" for nth, amount in enumerate(counts.values())]
    return scripted("c.ppw", "\n".join([start, *lines, "1000 leave"]))
