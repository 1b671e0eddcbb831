"""format/symbols on binaries from real compilers, with binutils saying where things lie."""
import os
import random
import re
from collections import namedtuple
from pathlib import Path

import pytest

from support.product import BUILD, run

TOOL = BUILD / "tests/support/name-addresses"
Answer = namedtuple("Answer", "name address is_local definition line")

MAIN = """\
#include "../inc/shape.h"
int other(int);
static __attribute__((noinline)) int helper(int n, int unused) {
    return n * n + 3;
}
__attribute__((noinline)) int solve(int n) {
    return helper(n, 7) + area(n);
}
int main(int argc, char **argv) {
    return solve(argc) + other(argc);
}
"""
OTHER = """\
static __attribute__((noinline)) int helper(int n) {
    return n * 77 + 5;
}
__attribute__((noinline)) int other(int n) { return helper(n) ^ 9; }
"""
SHAPE = "\n\nstatic __attribute__((noinline)) int area(int n) { return n * 31 + n / 7; }\n"


def ask(binary, addresses, **options):
    text = run(TOOL, binary, input="\n".join(f"{a:x}" for a in addresses), **options).stdout
    fields = [line.split("\t") for line in text.splitlines()]
    return [Answer(name, int(start), local == "1", *rest) for name, start, local, *rest in fields]


def listed(binary, *flags):
    """Each function symbol that nm knows, as (name, address, size)."""
    text = run("nm", "-S", "--defined-only", *flags, binary).stdout
    found = re.findall(r"^(\w+) (\w+) [tTwW] (.*)$", text, re.MULTILINE)
    return [(name, int(start, 16), int(size, 16)) for start, size, name in found]


def by_symbol(binary):
    symbols = listed(binary)
    return dict(zip((s[0] for s in symbols), ask(binary, (s[1] for s in symbols))))


def build(compiler, source, text, *flags):
    Path(source).write_text(text)
    run(compiler, "-O2", "-g1", source, "-o", "a", *flags)
    return by_symbol("a")


def at(file, line):
    return f"{Path.cwd() / file}:{line}"


def build_project(compiler, *flags):
    for path, text in {"src/main.c": MAIN, "src/other.c": OTHER, "inc/shape.h": SHAPE}.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    run(compiler, "-O2", *flags, "-c", "src/main.c", "./src/other.c")
    run(compiler, "-O2", *flags, "main.o", "other.o", "-o", "a")
    return [s for s in listed("a") if re.match("helper|solve|main|other|area", s[0])]


def project_functions():
    return {("main", at("src/main.c", 9)), ("solve", at("src/main.c", 6)),
            ("helper", at("src/main.c", 3)), ("helper", at("src/other.c", 1)),
            ("other", at("src/other.c", 4)), ("area", at("inc/shape.h", 3))}


def described(binary, symbols, **options):
    """Asks about the last byte of each function."""
    answers = ask(binary, (start + size - 1 for _, start, size in symbols), **options)
    assert [answer.address for answer in answers] == [start for _, start, _ in symbols]
    return {(answer.name, answer.definition) for answer in answers}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-g1", "-g -gdwarf-4", "-g -gdwarf-5 -gz", "-g1 -flto",
                                   "-g -gsplit-dwarf", "-g -gdwarf-4 -gsplit-dwarf",
                                   "-g1 -static -ffunction-sections"])
def test_names_and_definitions(compiler, flags):
    assert described("a", build_project(compiler, *flags.split())) == project_functions()


def test_statics_that_lto_makes_global_stay_local():
    symbols = build_project("gcc", "-g1", "-flto", "-flto-partition=max")
    assert any(".lto_priv" in name for name, _, _ in symbols)
    assert described("a", symbols) == project_functions()
    assert {a.is_local for a in by_symbol("a").values() if a.name == "helper"} == {True}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_agree_with_addr2line(compiler):
    symbols = build_project(compiler, "-g", "-gdwarf-4")
    addresses = [start + i for _, start, size in symbols for i in range(size)]
    theirs = run("addr2line", "-e", "a", *(f"{a:x}" for a in addresses)).stdout.splitlines()
    expected = [os.path.normpath(line.split(" ")[0]) for line in theirs]
    expected = [":0" if line.endswith(":?") else line for line in expected]
    assert [answer.line for answer in ask("a", addresses)] == expected


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("length, known", [(10, True), (3000, False)])
def test_lines_of_discarded_code_are_never_given(compiler, length, known):
    source = "volatile int v;\nint main(void) { v *= 3; v *= 5; v *= 7; }\nvoid unused(void) {\n"
    build(compiler, "a.c", source + "v += 2;\n" * length + "}\n",
          "-pie", "-fPIE", "-ffunction-sections", "-Wl,--gc-sections")
    start, size = next((start, size) for name, start, size in listed("a") if name == "main")
    lines = {answer.line for answer in ask("a", range(start, start + size))}
    assert lines == {at("a.c", 2) if known else ":0"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_prefix_map_leaves_paths_relative(compiler):
    symbols = build_project(compiler, "-g", f"-ffile-prefix-map={Path.cwd()}=./tree")
    expected = {(n, where.replace(str(Path.cwd()), "tree")) for n, where in project_functions()}
    assert described("a", symbols) == expected


@pytest.mark.parametrize("place", ["a.debug", ".debug/a.debug", "build-id", "checksum"])
def test_separate_debug_file(place):
    symbols = build_project("gcc", "-g", *["-Wl,--build-id=none"] * (place == "checksum"))
    debug = Path("a.debug" if place == "checksum" else place)
    if place == "build-id":
        digits = re.search(r"Build ID: (\w+)", run("readelf", "-n", "a").stdout)[1]
        debug = Path(f"store/.build-id/{digits[:2]}/{digits[2:]}.debug")
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "a", debug)
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * (place != "build-id"), "a")
    env = {"PPW_DEBUG_PATH": "absent:store"}
    assert described("a", symbols, env=env) == project_functions()

    run("gcc", "-g", "-O0", "src/main.c", "src/other.c", "-o", debug)
    assert {a.name for a in ask("a", (s[1] for s in symbols), env=env)} == {""}


def test_a_stripped_library_names_its_exports_and_nothing_else():
    symbols = build_project("gcc", "-g", "-shared", "-fPIC")
    run("strip", "a")
    names = [answer.name for answer in ask("a", (s[1] for s in symbols))]
    assert sorted(names) == ["", "", "", "main", "other", "solve"]


CLONES = """\
#include <stdio.h>
#include <stdlib.h>
int work(int n, int *rare)
{
    if (__builtin_expect(n < 5, 1))
        return n;
    for (int i = 0; i < n; i++)
        printf("%d %d\\n", i, rare[i]), printf("%d\\n", rand()), printf("%d\\n", rand() % n);
    return puts("done") + puts("really");
}
__attribute__((cold, noinline)) void complain(int n) { printf("%d\\n", n); }
int main(int argc, char **argv)
{
    if (argc == 9)
        complain(argc), complain(1), complain(rand()), abort();
    return work(argc, (int *)argv) + work(argc + 1, (int *)argv);
}
"""


@pytest.mark.parametrize("compiler, flags", [("gcc", []), ("gcc", ["-g0"]),
                                             ("clang", ["-mllvm", "-hot-cold-split"])])
def test_clones_fold_into_their_function(compiler, flags):
    answers = build(compiler, "a.c", CLONES, *flags)
    clones = [symbol for symbol in answers if "." in symbol]
    assert clones
    for clone in clones:
        original = answers[clone.split(".")[0]]
        assert answers[clone].name == original.name == clone.split(".")[0]
        assert answers[clone].definition == original.definition
        assert answers[clone].address != original.address
        assert not answers[clone].is_local


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names(compiler):
    answers = build(compiler, "a.cc", """\
#define KEEP __attribute__((noinline))
struct Base { int n; };
namespace mesh { struct Cell : virtual Base { Cell(int); virtual ~Cell(); }; }
mesh::Cell::Cell(int i) { n = i; }
mesh::Cell::~Cell() { n = 0; }
template <class T> KEEP T twice(T x) { return x + x; }
int main(int argc, char **) { return twice(argc) + twice(argc * .5); }
""")
    assert answers["_ZN4mesh4CellC1Ei"].address != answers["_ZN4mesh4CellC2Ei"].address
    assert {(a.name, a.definition) for s, a in answers.items() if s[:3] in ("_ZN", "_Z5")} == {
        ("mesh::Cell::Cell(int)", at("a.cc", 4)), ("mesh::Cell::~Cell()", at("a.cc", 5)),
        ("mesh::Cell::~Cell() [deleting]", at("a.cc", 5)),
        ("twice<int>(int)", at("a.cc", 6)), ("twice<double>(double)", at("a.cc", 6))}


def test_a_long_template_name_is_demangled():
    name = "n" * 3000
    answers = build("g++", "a.cc", f"void {name}(int) {{}}\nint main() {{}}\n")
    assert answers[f"_Z3000{name}i"].name == f"{name}(int)"


def test_fortran_module_procedure():
    answers = build("gfortran", "a.f90", "module heat_flow\ncontains\nsubroutine relax(x)\n"
                    "x = x / 2\nend subroutine\nend module\nprogram p\nend program\n")
    relax = answers["__heat_flow_MOD_relax"]
    assert (relax.name, relax.definition) == ("heat_flow::relax", at("a.f90", 3))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_openmp_regions_are_readable_and_apart(compiler):
    region = "#pragma omp parallel\n    __atomic_add_fetch(x, {}, 0);\n"
    source = f"void sweep(int *x) {{\n{region.format(1)}{region.format(2)}}}\n"
    answers = build(compiler, "a.cc", source, "-fopenmp", "-shared", "-fPIC")
    regions = {(a.name, a.definition) for s, a in answers.items() if "omp" in s and "." in s}
    assert regions in (
        {("sweep(int*) [OpenMP region 0]", at("a.cc", 2)),
         ("sweep(int*) [OpenMP region 1]", at("a.cc", 4))},
        {("OpenMP region at a.cc:2", at("a.cc", 2)), ("OpenMP region at a.cc:4", at("a.cc", 4))})


def test_the_c_library_has_public_names_and_no_lines():
    libc = os.path.realpath(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    wanted = ["free", "malloc", "pthread_create", "write"]
    symbols = sorted((s.split("@@")[0], a) for s, a, _ in listed(libc, "-D"))
    answers = ask(libc, (address + 4 for name, address in symbols if name in wanted))
    assert [(a.name, a.line) for a in answers] == [(name, ":0") for name in wanted]


@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now"], ["-Wl,-z,ibtplt"]])
def test_plt_stubs_agree_with_objdump(flags):
    build("gcc", "a.c", CLONES, *flags)
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", "a").stdout, re.MULTILINE)
    assert "rand@plt" in dict(stubs).values()
    answers = ask("a", (int(start, 16) + 5 for start, _ in stubs))
    assert [(a.address, a.name) for a in answers] == [(int(a, 16), name) for a, name in stubs]


def test_the_vdso():
    names = {answer.name for answer in ask("[vdso]", range(0x2000))}
    assert names & {"clock_gettime", "__kernel_clock_gettime"}


def test_refusals_name_their_cause():
    build_project("gcc", "-Wl,--build-id=0xabcdef01")
    run(TOOL, "a", "ABCDEF01", input="")
    assert "is not the file that ran" in run(TOOL, "a", "1234", status=1).stderr
    assert "not an ELF file" in run(TOOL, "src/main.c", status=1).stderr
    assert "No such file" in run(TOOL, "absent", status=1).stderr


def test_damaged_files_never_crash():
    addresses = "\n".join(f"{a:x}" for a in range(0, 0x2000, 8))
    build_project("gcc", "-g")
    whole, chance = Path("a").read_bytes(), random.Random(11)
    for _ in range(60):
        damaged = bytearray(whole[:chance.choice([None, None, chance.randrange(len(whole))])])
        for _ in range(40):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        Path("b").write_bytes(damaged)
        assert run(TOOL, "b", input=addresses.encode(), text=False, status=None).returncode >= 0
