"""The window on runs that ppwcc and ppwrun really made."""
from pathlib import Path

from support.desktop import wait_for
from support.product import run

FILLER = "/* so that the function lies far down its file */\n" * 3000
HEADING = "__attribute__((noinline)) void nap(void)"
PROGRAM = f"""#include <unistd.h>
{FILLER}{HEADING}
{{
    usleep(MICROSECONDS);
    __asm__ volatile("");
}}
{FILLER}int main(void)
{{
    for (int i = 0; i < 3; i++)
        nap();
    return 0;
}}
"""


def test_two_recorded_revisions(ppw):
    Path("nap.c").write_text(PROGRAM)
    for name, microseconds in ("long", 100000), ("short", 10000):
        run("ppwcc", "-O2", f"-DMICROSECONDS={microseconds}", "nap.c", "-o", name)
        run("ppwrun", f"--output={name}.ppw", f"./{name}")
        run("ppwprof", "workspace", "w.pbw", "add", name, f"{name}.ppw")
    Path("nap.c").unlink()

    window = ppw("w.pbw")
    wait_for(lambda: ("nap", "3") in window.rows("Profile Table", "Name", "Calls"))
    window.click_row("Profile Table", "nap")
    wait_for(window.source_line, HEADING)
    window.click_row("Profile Table", "main")
    wait_for(window.source_line, "int main(void)")
    window.show_view("Scaling")
    window.wait_rows("Scaling", ["Revision"], ["long", "short"])
    window.show_view("Compare")
    window.click_row("Compare", "nap")
    wait_for(window.source_line, HEADING)
