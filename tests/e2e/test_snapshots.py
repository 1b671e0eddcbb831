"""A recording holds the source as it was compiled, and the facts of the build."""
import os
import random
import shutil
from pathlib import Path

import pytest

from support.building import (
    COMPILERS, KERNEL_C, KERNEL_H, MAIN_C, PROGRAM, calls, check_program, need, ppwcc, record,
    snapshot, write,
)
from support.product import info, notices, rows, run, view

either_compiler = pytest.mark.parametrize("compiler", COMPILERS)


def facts(key):
    return [row["value"] for row in view("info", "run.ppw")["rows"] if row["key"] == key]


def file_of_call_to(function):
    return rows("profile", "run.ppw", "--by=callsite")[function]["callsite"].rsplit(":", 1)[0]


def is_absent(name):
    return run("ppwprof", "source", "run.ppw", name, status=None).returncode == 1


@pytest.mark.parametrize("compiler, flag", [("gcc", "-O2"), ("clang", "-O2"), ("clang", "-flto")])
def test_any_bytes_in_a_file_or_its_name(compiler, flag):
    noise = bytes(random.Random(7).choices(range(256), k=100_000)).replace(b"*", b"")
    odd = os.fsdecode(b"a \"b\" \\ $#,:%\n\t\xc3\xa9")
    files = {
        f"{odd}/a.c": b'\xef\xbb\xbf#include "e.h"\r\n#include "n.h"\r\nint main(void) {return 0;}',
        f"{odd}/n.h": b"/*" + noise + b"*/",
        f"{odd}/e.h": b"",
    }
    write(files)
    ppwcc(compiler, flag, "-w", "-c", f"{odd}/a.c")
    ppwcc(compiler, flag, "a.o")
    shutil.rmtree(odd)
    record()
    for name, contents in files.items():
        assert snapshot(Path(name).name) == contents


@either_compiler
def test_system_headers_are_left_out(compiler):
    write({**PROGRAM, "vendor/v.h": "\n", "own/o.h": "#include <v.h>\n#include <ppw.h>\n"})
    ppwcc(compiler, "-isystem", "vendor", "-include", "own/o.h", "main.c", "kernel.c")
    record()
    assert not is_absent("o.h")
    assert is_absent("v.h") and is_absent("stdio.h") and is_absent("ppw.h")


@either_compiler
def test_standard_input(compiler):
    write(PROGRAM)
    ppwcc(compiler, "main.c", "-x", "c", "-", input=KERNEL_C)
    record()
    assert snapshot(file_of_call_to("inner")) == KERNEL_C.encode()


@either_compiler
def test_the_file_behind_generated_code(compiler):
    write({**PROGRAM, "kernel.c": '#line 1 "kernel.y"\n' + KERNEL_C, "kernel.y": "the grammar\n"})
    ppwcc(compiler, "main.c", "kernel.c")
    record()
    assert snapshot(file_of_call_to("inner")) == b"the grammar\n"


@either_compiler
@pytest.mark.parametrize("root", ["/virtual", ".", "", "project"])
@pytest.mark.parametrize("spelling", ["../src/kernel.c", "{}/src/kernel.c", "sub/../link.c"])
def test_a_prefix_map_renames_the_snapshot_with_the_lines(compiler, root, spelling):
    write(PROGRAM, "src")
    write({"link.c": KERNEL_C, "sub/keep": ""}, "out")
    here = Path.cwd()
    ppwcc(compiler, f"-ffile-prefix-map={here}={root}", f"-I{here}/src", "../src/main.c",
          spelling.format(here), cwd="out")
    assert str(here).encode() not in Path("out/a.out").read_bytes()
    record("out/a.out")
    assert snapshot(file_of_call_to("inner")) == KERNEL_C.encode()


def test_a_folder_reached_through_a_link():
    write(PROGRAM, "real")
    Path("link").symlink_to("real")
    ppwcc("gcc", "main.c", "kernel.c", cwd="link", env={"PWD": str(Path("link").absolute())})
    check_program("link/a.out", "link")


@either_compiler
@pytest.mark.parametrize("command, compiler_prefix, hard_link", [
    (["ccache", "ppwcc"], "", False), (["ppwcc"], "ccache ", False), (["ppwcc"], "ccache ", True),
], ids=["in front", "behind", "behind with hard links"])
def test_ccache_hits_and_is_never_stale(compiler, command, compiler_prefix, hard_link):
    need("ccache")
    env = {"CCACHE_DIR": str(Path("cache").absolute()), "PPW_CC": compiler_prefix + compiler,
           "CCACHE_HARDLINK" if hard_link else "CCACHE_NOHARDLINK": "1"}

    def build():
        Path("kernel.o").unlink(missing_ok=True)
        assert run(*command, "-O2", "-c", "kernel.c", env=env).stderr == ""
        assert Path("kernel.o").read_bytes().count(b"ppw-unit:") == 1
        counts = dict(map(str.split, run("ccache", "--print-stats", env=env).stdout.splitlines()))
        return int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])

    old = {"kernel.h": KERNEL_H.replace("shared", "sHaReD"), "kernel.c": KERNEL_C + "/* old */"}
    write(old)
    assert (build(), build()) == (0, 1)
    for name in old:
        write({name: PROGRAM[name]})
        build()
    write(PROGRAM)
    ppwcc(compiler, "main.c", "kernel.o")
    check_program()


def test_a_failed_build_leaves_the_old_object_as_it_was():
    write(PROGRAM)
    ppwcc("gcc", "-c", "kernel.c")
    before = Path("kernel.o").read_bytes()
    write({"kernel.c": "not C"})
    ppwcc("gcc", "-c", "kernel.c", status=1)
    assert Path("kernel.o").read_bytes() == before


@pytest.mark.parametrize("flag", ["-g0", "-s"])
def test_a_build_without_debug_information_holds_no_source(flag):
    write(PROGRAM)
    ppwcc("gcc", flag, "main.c", "kernel.c")
    assert b"ppw-text:" not in Path("a.out").read_bytes()


def test_an_object_with_more_sections_than_its_header_can_count():
    data = "".join(f'.section .data.s{i},"aw"\n.byte 0\n' for i in range(65300))
    source = data + '.text\nnop\n.section .note.GNU-stack,"",%progbits\n'
    write({**PROGRAM, "many.s": source})
    ppwcc("gcc", "-g", "-c", "many.s")
    ppwcc("gcc", "main.c", "kernel.c", "many.o")
    record()
    assert snapshot("many.s") == source.encode()


def test_two_contents_of_one_path_are_a_notice():
    write({**PROGRAM, "kernel.h": KERNEL_H + "/* older */"})
    ppwcc("gcc", "-c", "main.c", env={"SOURCE_DATE_EPOCH": "1000"})
    write(PROGRAM)
    ppwcc("gcc", "main.o", "kernel.c", env={"SOURCE_DATE_EPOCH": "2000"})
    record()
    assert snapshot("kernel.h") == KERNEL_H.encode()
    assert any("kernel.h" in text for text in notices("info", "run.ppw").values())


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_snapshot_never_gives_wrong_source(seed):
    write(PROGRAM)
    ppwcc("gcc", "main.c", "kernel.c")
    program, chance = bytearray(Path("a.out").read_bytes()), random.Random(seed)
    start, end = program.index(b"ppw-text:"), program.rindex(b"\nflags ")
    for _ in range(3):
        program[chance.randrange(start, end)] = chance.randrange(256)
    Path("a.out").write_bytes(program)
    record()
    assert calls()["inner"] == 15
    for name, text in PROGRAM.items():
        assert is_absent(name) or snapshot(name) == text.encode()


@either_compiler
def test_the_same_epoch_gives_the_same_program(compiler):
    for folder in ["one", "two"]:
        write(PROGRAM, folder)
        ppwcc(compiler, f"-ffile-prefix-map={Path(folder).absolute()}=.", "-O2", "-DA=b c",
              "main.c", "kernel.c", cwd=folder, env={"SOURCE_DATE_EPOCH": "1700049600"})
    assert Path("one/a.out").read_bytes() == Path("two/a.out").read_bytes()
    record("one/a.out")
    assert info("run.ppw")["build_date"].startswith("2023-11-15")
    assert f"{compiler} version " in facts("compiler")[0]
    assert "-O2 '-DA=b c'" in info("run.ppw").values()


def test_the_git_revision_and_ident_strings():
    ident = "$Id: main.c 42 $"
    main = f'{MAIN_C}const char id[] = "$5, $No:end $, {ident}";\n#ident "hello"\n'
    write({**PROGRAM, "main.c": main})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ["init -q", "add .", "commit -qm first"]:
        run(*git, *step.split())
    commit = run("git", "rev-parse", "--short=12", "HEAD").stdout.strip()
    for revision in [commit, commit + "-dirty"]:
        ppwcc("gcc", "main.c", "kernel.c")
        record()
        assert revision in info("run.ppw").values()
        write({"kernel.h": KERNEL_H + "\n"})
    assert "hello" in facts("ident")
    assert [text for text in facts("ident") if "$" in text] == [ident]
