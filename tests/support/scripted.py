"""Writes .ppw files with known contents, through ppw-script.

Statements end at a line's end or a semicolon, and words are quoted as in a shell. Times are
nanoseconds. A PLACE is FILE:LINE. A SITE is NAME or NAME@PLACE, the place being that of the call.

    fact KEY VALUE
    notice ID TEXT
    source PATH LOCAL_FILE
    region NAME [at=PLACE] [class=io] [kind=phase] [throttled=1] [name=SHOWN]
                [visibility=below_main|invisible]
    line NAME PLACE SAMPLES NS
    group NAME NODE...
    counter NAME UNIT [level=1] [scope=process|host|program] [set=N] [backend=B] [problem=TEXT]
    interval NS
    process [rank=N] [host=H] [command=C] [pid=N] [parent=N] [complete=0]
    thread [name=NAME] [start=TIME] [node=N] [cpu=NS] [working=0] [root=NAME]
    TIME enter SITE
    TIME leave | unwind | suspend
    TIME resume SITE
    TIME mark SITE [text=TEXT]
    TIME sample PERIOD ENDED SITE...
    TIME counter ID RUNNING_TOTAL [ENABLED_NS RUNNING_NS]
    TIME counter_sample ID WEIGHT UNREAD ENDED SITE...
    TIME KIND NUMBER... [text=TEXT]
    TIME exit
    waited NS [holder=LOCATION] [at=SITE]
    generate [functions=100] [paths=FUNCTIONS] [threads=1] [processes=1] [rounds=1] [seed=1]

Regions, the first process and a process's first thread appear when first used, so `region` comes
before that. `name=` lets two regions show one name. A thread starts at 0, has the root "<thread>",
and ends at `exit` or its last event. KIND is any other kind of format/wire/event.h in lower case.
`waited` is a wait of the innermost call for a lock; locations count from 0 through the script.
`generate` adds threads that each make `paths` calls of f0, f1 and so on, `rounds` times over.
"""
import shlex
import tempfile
from pathlib import Path

from support.product import BUILD, run

TOOL = BUILD / "tests/support/ppw-script"


def scripted(path, script, *, sources=None, trace=True, **options):
    """Writes `path` and returns it. `sources` maps a path to its text or bytes.

    The options are `nodes` and `wall_ns`, which replace the derived ones, and `chunk_events`.
    """
    if not trace:
        options["chunk_events"] = 0
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, text) in enumerate((sources or {}).items()):
            local = Path(folder, str(number))
            local.write_bytes(text.encode() if isinstance(text, str) else text)
            script += "\n" + shlex.join(["source", name, str(local)])
        words = [f"{key}={value}" for key, value in options.items()]
        run(TOOL, path, *words, input=script, errors="surrogateescape")
    return Path(path)
