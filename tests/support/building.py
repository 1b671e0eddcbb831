"""Builds small programs through the wrappers, and reads back what was recorded of them."""
import shutil
from pathlib import Path

import pytest

from support.product import rows, run

COMPILERS = ["gcc", "clang"]
CXX = {"gcc": "g++", "clang": "clang++"}

# A program in three files, whose calls and lines are known.
KERNEL_H = """\
/* shared by both units */
int outer(int);
static __attribute__((noinline, unused)) int in_header(int x)
{
    __asm__ volatile("");
    return x + 1;
}
"""
KERNEL_C = """\
#include "kernel.h"
static __attribute__((noinline)) int inner(int x)
{
    __asm__ volatile("");
    return in_header(x) + 1;
}
__attribute__((noinline)) int outer(int x)
{
    for (volatile int i = 0; i < 5; i++)
        x = inner(x);
    return x;
}
"""
MAIN_C = """\
#include <stdio.h>
#include "kernel.h"
int main(void)
{
    int x = 0;
    for (volatile int i = 0; i < 3; i++)
        x = outer(x);
    printf("%d\\n", x);
    return 0;
}
"""
PROGRAM = {"main.c": MAIN_C, "kernel.c": KERNEL_C, "kernel.h": KERNEL_H}
CALLS = {"main": 1, "outer": 3, "inner": 15, "in_header": 15}
CALL_SITES = {"outer": "main.c:7", "inner": "kernel.c:10", "in_header": "kernel.c:5"}


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def write(files, folder="."):
    for name, contents in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())


def ppwcc(compiler, *arguments, env=None, wrapper="ppwcc", **options):
    """Runs a wrapper around `compiler`, and checks that a success is silent."""
    chosen = {"PPW_CC": compiler, "PPW_CXX": CXX.get(compiler, compiler), **(env or {})}
    done = run(wrapper, *arguments, env=chosen, **options)
    assert done.returncode != 0 or not done.stderr
    return done


def record(program="./a.out", *options):
    """Records into run.ppw, and returns what the program printed."""
    return run("ppwrun", "--output=run.ppw", *options, program).stdout


def calls():
    """The call counts in run.ppw, without the functions that only samples saw."""
    return {name: row["calls"] for name, row in rows("profile", "run.ppw").items() if row["calls"]}


def call_sites():
    found = rows("profile", "run.ppw", "--by=callsite").items()
    return {name: Path(row["callsite"]).name for name, row in found if row["callsite"]}


def snapshot(name):
    return run("ppwprof", "source", "run.ppw", name, text=False).stdout


def check_program(program="./a.out", folder="."):
    """Records a build of PROGRAM with its sources deleted, and checks counts, lines and text."""
    for name in PROGRAM:
        Path(folder, name).unlink()
    assert record(program) == "30\n"
    assert CALLS.items() <= calls().items()
    assert CALL_SITES.items() <= call_sites().items()
    for name, text in PROGRAM.items():
        assert snapshot(Path(folder, name).absolute()) == text.encode()
