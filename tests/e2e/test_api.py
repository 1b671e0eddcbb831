"""Phases, marks and pausing, in each language and under each of PPW's prefixes."""
import pytest

from support.building import COMPILERS, CXX, call_sites, calls, need, ppwcc, record, write
from support.product import PREFIX, rows, run

HEADERS = PREFIX / "include/ppw"
PREFIXES = {"cprof": "__GASP_CPROF__", "pmpi": "__GASP_PMPI__", "pshmem": "__GASP_PSHMEM__",
            "pupc": "__UPC_PUPC__"}

PHASES = """\
#include <ppw.h>
static __attribute__((noinline)) void work(void) { __asm__ volatile(""); }
static __attribute__((noinline)) void note(void)
{
    ppw_mark("noted");
}
int main(void)
{
    char name[] = "inner";
    int i;
    ppw_phase_begin("outer");
    for (i = 0; i < 3; i++) {
        ppw_phase_begin(name);
        work();
        ppw_phase_end("inner");
    }
    name[0] = 'X';
    ppw_phase_end("outer");
    ppw_pause();
    work();
    ppw_resume();
    ppw_mark(0);
    note();
    return name[0] != 'X';
}
"""
EVENTS = """\
#include <errno.h>
#include <stdio.h>
#include <{P}.h>
static __attribute__((noinline)) void work(void) {{ __asm__ volatile(""); }}
int main(void)
{{
    unsigned event = {P}_create_event("exchange", "%s %d");
    int first = {P}_control(0), second = {P}_control(0);
    work();
    printf("%d %d %d", first, second, {P}_control(5));
    {P}_event_start(event);
    work();
    errno = 77;
    {P}_event_atomic({P}_create_event("sent", "%s %d %g"), "block", 12, 0.5);
    printf(" %d", errno);
    {P}_event_end(event);
    {P}_event_atomic(123456);
    printf(" %d", {P}_control(1));
#ifdef {MACRO}
    printf(" with PPW");
#endif
    return 0;
}}
"""
FORTRAN = """\
#include "ppw.h"
program p
  character(len=20) :: padded = "solve"
  call ppw_phase_begin(padded)
  call ppw_mark("halfway")
  call ppw_phase_end("solve")
  call ppw_pause()
  call ppw_mark("unseen")
  call ppw_resume
end program
"""
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic-errors"]


def tree():
    return {path: row["calls"] for path, row in rows("tree", "run.ppw", key="path").items()}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto", "-O2 -static", "--inst-portable"])
def test_phases_marks_and_pausing(compiler, flags):
    write({"a.c": PHASES})
    ppwcc(compiler, *flags.split(), "a.c")
    record()
    expected = {"main;outer": 1, "main;outer;inner": 3, "main;outer;inner;work": 3,
                "main;note;noted": 1}
    assert expected.items() <= tree().items() and calls()["work"] == 3
    assert {"outer": "a.c:11", "inner": "a.c:13", "noted": "a.c:5"}.items() <= call_sites().items()


def test_phases_without_function_hooks():
    write({"a.c": PHASES})
    ppwcc("gcc", "--noinst-functions", "a.c")
    record()
    assert calls()["inner"] == 3 and "work" not in calls()


@pytest.mark.parametrize("prefix", PREFIXES)
def test_ppws_spellings(prefix):
    write({"a.c": EVENTS.format(P=prefix, MACRO=PREFIXES[prefix])})
    ppwcc("gcc", "-O2", "a.c")
    assert run("./a.out").stdout == record("./a.out", "--trace") == "1 0 0 77 1 with PPW"
    assert {"main;exchange;work": 1, "main;exchange;sent": 1}.items() <= tree().items()
    assert calls()["work"] == 1
    assert f" {prefix}_" not in run("nm", "a.out").stdout
    run("gcc", f"-I{HEADERS}", "a.c")
    assert run("./a.out").stdout == "1 0 0 77 1"


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("standard", ["c89", "c17", "c++98", "c++20"])
def test_the_headers_suit_every_dialect_with_and_without_ppw(compiler, standard):
    is_cxx = "+" in standard
    source = "a.cc" if is_cxx else "a.c"
    write({source: "".join(f"#include <{prefix}.h>\n" for prefix in PREFIXES) + PHASES})
    flags = [*STRICT, f"-std={standard}", source]
    ppwcc(compiler, *flags, wrapper="ppwc++" if is_cxx else "ppwcc")
    run("./a.out")
    run(CXX[compiler] if is_cxx else compiler, f"-I{HEADERS}", *flags)
    run("./a.out")


def test_fortran():
    write({"a.F90": FORTRAN})
    assert run("ppwfort", "-O2", "-std=f2008", *STRICT, "a.F90").stderr == ""
    record()
    assert {"solve": 1, "halfway": 1}.items() <= calls().items() and "unseen" not in calls()
    assert call_sites()["solve"] == "a.F90:4"
    run("gfortran", f"-I{HEADERS}", "-std=f2008", "-pedantic-errors", "a.F90")
    assert run("./a.out").stdout == ""


@pytest.mark.parametrize("named_by_user", [False, True])
def test_our_pshmem_h_includes_openshmems(named_by_user):
    need("oshcc")
    write({"a.c": "#include <shmem.h>\n#include <pshmem.h>\n"
                  "int main(void) { return pshmem_control(1) + pshmem_my_pe(); }\n"})
    flags = run("oshcc", "--showme:compile").stdout.split() if named_by_user else []
    run("ppwshmemcc", "-Werror=implicit-function-declaration", *flags, "a.c")


def test_a_library_exports_nothing_of_ours():
    write({"a.c": '#include <ppw.h>\nvoid only(void) { ppw_mark("m"); }\n'})
    ppwcc("gcc", "-shared", "-fPIC", "-Wl,--no-undefined", "a.c")
    assert run("nm", "-Dj", "--defined-only", "a.out").stdout == "only\n"
