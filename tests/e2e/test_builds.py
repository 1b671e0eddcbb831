"""However a program is built, its recording has the right calls, lines and source."""
import shutil
from pathlib import Path

import pytest

from support.building import (
    CALLS, COMPILERS, CXX, PROGRAM, call_sites, calls, check_program, need, ppwcc, record,
    snapshot, write,
)
from support.product import run

GOOGLETEST = Path("/usr/src/googletest/googletest")

either_compiler = pytest.mark.parametrize("compiler", COMPILERS)


@either_compiler
@pytest.mark.parametrize("flags", [
    "-O0", "-O1", "-O2", "-O3", "-Os", "-O2 -g3", "-O2 -gdwarf-4", "-O2 -g -gsplit-dwarf",
    "-O2 -gz", "-O2 -fno-pie -no-pie", "-O2 -static", "-O2 -fPIE -static-pie",
    "-O0 --inst-portable", "-O2 --inst-portable", "-O2 -fno-asynchronous-unwind-tables",
    "-O2 -fcf-protection -fno-plt",
])
def test_flags(compiler, flags):
    write(PROGRAM)
    compiling = [flag for flag in flags.split() if flag not in ("-no-pie", "-static-pie")]
    ppwcc(compiler, *compiling, "-Werror", "-c", "main.c", "kernel.c")
    ppwcc(compiler, *flags.split(), "main.o", "kernel.o")
    check_program()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("compiler, lto", [
    ("gcc", "-fno-lto"), ("gcc", "-flto"), ("clang", "-fno-lto"), ("clang", "-flto"),
    ("clang", "-flto=thin"),
])
def test_archives_section_collection_and_lto(compiler, lto, linker):
    need(f"ld.{linker}")
    if (compiler, lto, linker) == ("gcc", "-flto", "lld"):
        lto += " -ffat-lto-objects"  # lld cannot load GCC's plug-in
    write(PROGRAM)
    flags = ["-O2", "-Werror", *lto.split()]
    ppwcc(compiler, *flags, "-ffunction-sections", "-c", "main.c", "kernel.c")
    run("ar", "rc", "libkernel.a", "kernel.o")
    ppwcc(compiler, *flags, f"-fuse-ld={linker}", "-Wl,--gc-sections", "main.o", "-L.", "-lkernel")
    assert Path("a.out").read_bytes().count(b"ppw-text:") == len(PROGRAM)
    check_program()


@either_compiler
@pytest.mark.parametrize("steps", [
    ["main.c kernel.c"],
    ["-flto main.c kernel.c"],
    ["-c kernel.c", "main.c kernel.o"],
    ["-c kernel.c main.c", "-r main.o kernel.o -o both.o", "both.o"],
    ["-fPIC -shared kernel.c -o libkernel.so", "main.c -L. -lkernel -Wl,-rpath,$ORIGIN"],
    ["-E kernel.c -o kernel.i", "-x cpp-output kernel.i -x c main.c"],
    ["@compile.rsp", "@link.rsp"],
], ids=" then ".join)
def test_steps(compiler, steps):
    write({**PROGRAM, "compile.rsp": "'-c'\r\n@inputs.rsp\r\n", "inputs.rsp": 'ma\\in.c "kernel.c"',
           "link.rsp": "main.o kernel.o"})
    for step in steps:
        ppwcc(compiler, "-O2", "-Werror", *step.split())
    check_program()


@either_compiler
def test_assembly_output_keeps_its_hooks(compiler):
    write(PROGRAM)
    ppwcc(compiler, "-O2", "-S", "kernel.c")
    ppwcc(compiler, "-Werror", "main.c", "kernel.s")
    record()
    assert CALLS.items() <= calls().items()


@either_compiler
def test_a_precompiled_header_is_used_and_kept(compiler):
    header = b"#warning read as text\n"
    write({**PROGRAM, "all.h": header})
    ppwcc(compiler, "-w", "-x", "c-header", "all.h", "-o", "all.h.gch")
    ppwcc(compiler, "-Winvalid-pch", "-include", "all.h", "main.c", "kernel.c")
    check_program()
    assert snapshot("all.h") == header


def test_separate_debug_information():
    write(PROGRAM)
    ppwcc("gcc", "-O2", "main.c", "kernel.c")
    run("objcopy", "--only-keep-debug", "a.out", "a.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a.out")
    assert b"ppw-text:" not in Path("a.out").read_bytes()
    check_program()


@either_compiler
def test_equal_functions_keep_their_own_counts(compiler):
    write({"a.c": """
        volatile int n;
        static __attribute__((noinline)) void one(void) { n++; }
        static __attribute__((noinline)) void two(void) { n++; }
        int main(void) { one(); two(); two(); return 0; }
    """})
    ppwcc(compiler, "-O2", "a.c")
    record()
    assert {"one": 1, "two": 2}.items() <= calls().items()


def test_the_portable_route_skips_system_headers():
    write({"a.cc": "#include <vector>\nint main() { return std::vector<int>(3)[1]; }\n"})
    ppwcc("gcc", "--inst-portable", "a.cc", wrapper="ppwc++")
    record()
    assert calls()["main"] == 1 and not [name for name in calls() if "std::" in name]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -flto", "-cpp --inst-portable"])
def test_fortran(flags):
    files = {
        "sizes.f90": "module sizes\n  integer :: total = 0\nend module\n",
        "my includes/count.inc": "  INCLUDE \"nested.inc\"\n",
        "my includes/nested.inc": "  integer, parameter :: n = 4\n",
        "step.f90": "subroutine step()\n  use sizes\n  total = total + 1\nend subroutine\n",
        "main.f90": "program p\n  use sizes\n  include 'count.inc'\n  integer :: i\n"
                    "  do i = 1, n\n    call step()\n  end do\n  print '(i0)', total\nend\n",
    }
    write(files)
    run("ppwfort", *flags.split(), "-fno-inline", "-Wall", "-Werror", "-I", "my includes", "-c",
        "sizes.f90", "step.f90", "main.f90")
    assert run("ppwfort", *flags.split(), "sizes.o", "step.o", "main.o").stderr == ""
    for name in files:
        Path(name).unlink()
    assert record() == "4\n"
    [step] = [name for name in calls() if name.startswith("step")]
    assert (calls()[step], call_sites()[step]) == (4, "main.f90:6")
    for name in files.keys() - {"sizes.f90"}:
        assert snapshot(name) == files[name].encode()


def test_an_mpi_wrapper_over_ppwcc_instruments_once():
    need("mpicc")
    write(PROGRAM)
    run("ppwmpicc", "-O2", "main.c", "kernel.c", env={"OMPI_CC": "ppwcc", "MPICH_CC": "ppwcc"})
    assert Path("a.out").read_bytes().count(b"ppw-unit:") == 2
    check_program()


@either_compiler
def test_cmake_with_a_part_of_googletest(compiler):
    need("cmake")
    if not GOOGLETEST.exists():
        pytest.skip("googletest is not installed")
    shutil.copytree(GOOGLETEST / "samples", "src")
    write({
        "main.cc": '#include "sample1.h"\nint main() { return Factorial(3) + IsPrime(4) - 6; }\n',
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.16)
            project(sample CXX)
            add_library(sample SHARED sample1.cc)
            add_executable(main main.cc)
            target_link_libraries(main sample)
            target_precompile_headers(main PRIVATE sample1.h)
        """,
    }, "src")
    tools = {"CXX": "ppwc++", "PPW_CXX": CXX[compiler]}
    found = run("cmake", "-S", "src", "-B", "out", "-DCMAKE_BUILD_TYPE=Release", env=tools).stdout
    assert {"gcc": "identification is GNU", "clang": "identification is Clang"}[compiler] in found
    assert run("cmake", "--build", "out", env=tools).stderr == ""
    assert "Building" not in run("cmake", "--build", "out", env=tools).stdout
    shutil.rmtree("src")
    record("out/main")
    assert {"Factorial(int)": 1, "IsPrime(int)": 1}.items() <= calls().items()
    assert snapshot("sample1.cc") == (GOOGLETEST / "samples/sample1.cc").read_bytes()


def test_autoconf_and_libtool():
    need("autoreconf", "libtoolize")
    write({
        **PROGRAM,
        "configure.ac": "AC_INIT([k], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n"
                        "AC_CHECK_FUNCS([strlen absent])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "lib_LTLIBRARIES = libkernel.la\nlibkernel_la_SOURCES = kernel.c\n"
                       "bin_PROGRAMS = main\nmain_LDADD = libkernel.la\n",
    }, "src")
    run("autoreconf", "-i", cwd="src")
    answers = run("./configure", "CC=ppwcc", f"--prefix={Path.cwd()}", cwd="src").stdout
    for answer in ["strlen... yes", "absent... no", "-DPIC works... yes", "-static works... yes"]:
        assert answer in answers
    run("make", "install", cwd="src")
    check_program("bin/main", "src")
