"""Runs ppwprof on a terminal, with a clock so quick that any work shows its progress."""
import os
import pty
import signal
from contextlib import suppress

from support.product import run

# Each look at the clock finds a second gone. The last one stands for the user's Ctrl-C.
SLOW_CLOCK = """#include <signal.h>
long g_get_monotonic_time(void)
{
    static long looks;
    if (++looks == LAST_LOOK)
        raise(SIGINT);
    return looks * 1000000;
}"""


def shown_by_ppwprof(*words, is_interrupted=False):
    run("cc", "-shared", "-fPIC", f"-DLAST_LOOK={3 * is_interrupted}", "-xc", "-", "-o", "clock.so",
        input=SLOW_CLOCK)
    child, terminal = pty.fork()
    if not child:
        try:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execvpe("ppwprof", ["ppwprof", *map(str, words)],
                       {**os.environ, "TERM": "xterm", "LD_PRELOAD": "./clock.so"})
        finally:
            os._exit(127)
    shown = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as screen:
        while part := screen.read(4096):
            shown += part
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGINT * is_interrupted
    return shown
