"""Builds a program for each of OpenMP's runtimes."""
from functools import partial

from support.building import need, ppwcc
from support.product import run
from support.threaded import write_program

# The compiler, how it links, and what the run's facts say.
RUNTIMES = {
    "libgomp": ("gcc", ["-fopenmp"], "libgomp's calls"),
    "libomp": ("clang", ["-fopenmp"], "OMPT"),
    "static-libgomp": ("gcc", ["-fopenmp", "-static"], "libgomp's calls"),
    "gcc-on-libomp": ("gcc", ["-l:libomp.so.5"], "OMPT"),
}


def build(runtime, source, wrapped=True, name="a.c"):
    compiler, libraries, _ = RUNTIMES[runtime]
    need(compiler)
    write_program("#include <omp.h>\n#define ME omp_get_thread_num()\n" + source, name)
    tool = (lambda *words: ppwcc(compiler, *words)) if wrapped else (
        lambda *words: run(compiler, "-g", *words))
    tool("-O2", "-fopenmp", "-c", name, "-o", "a.o")
    if "-static" in libraries:  # the linker warns of libgomp's dlopen
        tool = partial(run, "ppwcc", env={"PPW_CC": compiler})
    tool("a.o", *libraries, *(["-lstdc++"] if name.endswith("pp") else []))
