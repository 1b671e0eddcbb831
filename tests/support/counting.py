"""Programs whose page faults are known, and what ppwrun counted of them."""
from pathlib import Path

import pytest

from support.product import rows, run

PAGES = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline, no_instrument_function))
static long page;
__attribute__((constructor)) static void find_page(void) { page = sysconf(_SC_PAGESIZE); }
INLINE char *reserve(long pages)
{
    char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                        -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    return memory;
}
INLINE void fault(long pages)
{
    char *memory = reserve(pages);
    for (long i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, pages * page);
}
"""


@pytest.fixture(scope="session")
def perf_event():
    """Skips the test where page faults cannot be counted through perf_event."""
    if "perf_event  " not in run("ppwrun", "--list-counters=minor-faults").stdout:
        pytest.skip("perf_event is not allowed here")


def build(folder, source, *flags, compiler="ppwcc"):
    Path(folder, "a.c").write_text(source)
    run(compiler, "-O1", "-pthread", "-Wl,-z,now", *flags, "a.c", cwd=folder)
    return Path(folder, "a.out").absolute()


def record(program, *options, **keywords):
    return run("ppwrun", "--output=run.ppw", *options, program, **keywords)


def counted(*options):
    return rows("counters", "run.ppw", *options)
