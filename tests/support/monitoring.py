"""Runs `ppwprof monitor` in the background or on a terminal, and looks at what it has said."""
import csv
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.agent_client import PATIENCE, end_server
from support.launching import eventually
from support.product import run

# A process's memory is read each period, whether or not it runs. No budget slows that down.
QUICK = ["--interval=0.01", "--counters=page-faults", "--virtual=memory", "--cpu-budget=1000"]
WAITS = ["sh", "-c", "echo ready; read line < gate; echo released"]
HOSTILE = ["", "a b", "$(touch made)", "`touch made`; *", "'\"\\", "-n", "line\nbreak\r", "\x1b~.",
           "é\udcff\udcfe"]
SHOWS_ARGUMENTS = ["sh", "-c", r'printf "%s\0" "$@"', "sh"]

started = []


@pytest.fixture(autouse=True)
def tidy():
    """Import this into a test file, so that nothing outlives a test that fails."""
    yield
    while started:
        process = started.pop()
        process.kill()
        process.wait()
    end_server()


def monitor(*arguments, **options):
    return run("ppwprof", "monitor", *arguments, **{"stdin": subprocess.DEVNULL, **options})


def document(*arguments, **options):
    return json.loads(monitor("--format=json", *arguments, **options).stdout)


def recordings(*arguments):
    return {row["recording"]: row for row in document("--list", *arguments)["rows"]}


def arguments_arrive(*options, **how):
    done = monitor(*options, "--quiet", *SHOWS_ARGUMENTS, *HOSTILE, text=False, **how)
    return done.stdout.split(b"\0")[:-1] == [os.fsencode(word) for word in HOSTILE]


def release():
    """Fails, rather than hangs, if the program never comes to its gate."""
    run("sh", "-c", "echo >gate", timeout=60)


def background(*command, **options):
    started.append(subprocess.Popen(command, **options))
    return started[-1]


class Monitor:
    def __init__(self, *arguments, env=None):
        if not os.path.exists("gate"):
            os.mkfifo("gate")
        self.out, self.err = (Path(tempfile.mkdtemp(dir=".")) / name for name in ("out", "err"))
        with open(self.out, "w") as out, open(self.err, "w") as err:
            self.process = background("ppwprof", "monitor", *arguments, stdin=subprocess.DEVNULL,
                                      stdout=out, stderr=err, start_new_session=True,
                                      env={**os.environ, **(env or {})})

    def said(self):
        return self.err.read_text() + self.out.read_text()

    def until(self, text):
        eventually(lambda: self.process.poll() is not None or text in self.said())
        assert text in self.said()
        return self

    def rows(self):
        """Of CSV, as far as its lines are whole."""
        return list(csv.DictReader(self.out.read_text().rpartition("\n")[0].splitlines()))

    def await_rows(self, more=1):
        wanted = len(self.rows()) + more
        eventually(lambda: len(self.rows()) >= wanted)
        return self

    def interrupt(self):
        """As Ctrl-C does, to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self

    def finish(self, status=0):
        assert self.process.wait(PATIENCE) == status, self.said()
        return self


class Terminal:
    def __init__(self, *arguments):
        self.keys, self.device = os.openpty()
        self.screen = ""
        os.set_blocking(self.keys, False)
        self.process = background("setsid", "--ctty", "ppwprof", "monitor", *arguments,
                                  stdin=self.device, stdout=self.device, stderr=self.device)

    def shows(self, pattern):
        try:
            self.screen += os.read(self.keys, 1 << 16).decode(errors="replace")
        except BlockingIOError:
            pass
        return re.search(pattern, self.screen)

    def until(self, pattern, then=""):
        eventually(lambda: self.shows(pattern))
        os.write(self.keys, then.encode())
        return self

    def finish(self):
        eventually(lambda: self.shows("") and self.process.poll() is not None)
        assert self.shows("") and self.process.returncode == 0, self.screen
