"""The wrappers answer like the compilers behind them, and leave nothing else behind."""
import os
import pty
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support.building import COMPILERS, PROGRAM, need, ppwcc, write
from support.product import run

FILES = {
    **PROGRAM,
    "ok.c": "int main(void) { return 0; }\n",
    "bad.c": "int main(void) { return missing; }\n",
    "warns.c": "int main(void) { int unused; return 0; }\n",
    "unlinked.c": "char absent(void);\nint main(void) { return absent(); }\n",
    "plain.s": '.data\n.globl word\nword: .long 1\n.section .note.GNU-stack,"",%progbits\n',
    "expanded.S": "#define ONE 1\n.data\n.long ONE\n",
    "self.rsp": "@self.rsp",
}
PROBES = [
    "",
    "--version",
    "-v",
    "-dumpversion",
    "-dumpmachine",
    "-print-search-dirs",
    "-print-prog-name=ld",
    "-E ok.c",
    "-E -P -x c -",
    "-M main.c",
    "-MM main.c kernel.c",
    "-c -MD -MP main.c",
    "-c -MMD -MF deps.d -MT target -o other.o kernel.c",
    "-c -Wp,-MMD,deps.d kernel.c",
    "-c bad.c",
    "-c absent.c",
    "-c ok.c bad.c",
    "-c ok.c -o",
    "-c ok.c -o /dev/null",
    "-c -x c /dev/null -o empty.o",
    "-c -Wall warns.c",
    "-c -Wall -Werror warns.c",
    "-c -fno-such-flag ok.c",
    "-c -Werror plain.s expanded.S",
    "-c -g -save-temps ok.c",
    "-fsyntax-only ok.c",
    "-S ok.c",
    "-Werror -Wall -Wextra -std=c89 -pedantic-errors ok.c",
    "-Werror ok.c plain.s -o both",
    "-Werror kernel.h",
    "-g -gsplit-dwarf -c ok.c",
]


def outcome(folder, *command, env=None):
    write(FILES, folder)
    done = run(*command, cwd=folder, env={**(env or {}), "TMPDIR": str(Path(folder).absolute())},
               input="int from_stdin;\n", status=None)
    dependencies = [path.read_text() for path in sorted(Path(folder).glob("*.d"))]
    return done.returncode, done.stdout, done.stderr, sorted(os.listdir(folder)), dependencies


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("probe", PROBES)
def test_a_probe_gives_the_compilers_own_answer(compiler, probe):
    wrapped = outcome("wrapped", "ppwcc", *probe.split(), env={"PPW_CC": compiler})
    assert wrapped == outcome("plain", compiler, *probe.split())


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_link_probe_fails_for_a_missing_function(compiler):
    write(FILES)
    assert "undefined reference to `absent'" in ppwcc(compiler, "unlinked.c", status=1).stderr
    assert not Path("a.out").exists()


def test_a_response_file_that_names_itself_is_the_compilers_error():
    write(FILES)
    assert "too many @-files" in ppwcc("gcc", "@self.rsp", status=1).stderr


@pytest.mark.parametrize("compiler", COMPILERS)
def test_arguments_arrive_untouched(compiler):
    text = "two  words; $(id) `x` 'q' --noinst"
    write({"my dir/a.h": "#include <stdio.h>\n",
           "a.c": "#include <a.h>\nint main(void) { return puts(TEXT) < 0; }\n"})
    ppwcc(compiler, "-I", "my dir", f'-DTEXT="{text}"', "a.c", "-o", "--noinst")
    assert run("./--noinst").stdout == text + "\n"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_source_in_a_pipe_is_left_to_the_compiler(compiler):
    run("bash", "-c", "ppwcc -x c <(echo 'int main(void) { return 7; }')", env={"PPW_CC": compiler})
    run("./a.out", status=7)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-O2", "-O2 -static", "--inst-portable"])
def test_an_unrecorded_program_prints_and_writes_nothing_extra(compiler, flags):
    write(PROGRAM)
    ppwcc(compiler, *flags.split(), "main.c", "kernel.c")
    done = run("./a.out")
    assert (done.stdout, done.stderr) == ("30\n", "")
    assert sorted(os.listdir()) == sorted([*PROGRAM, "a.out"])
    assert "ppw" not in run("readelf", "-d", "a.out").stdout
    assert "Build ID" in run("readelf", "-n", "a.out").stdout


def test_a_program_without_the_c_library_links():
    write({"bare.c": "void _start(void) { __builtin_trap(); }\n"})
    ppwcc("gcc", "-nostdlib", "-static", "bare.c")
    assert run("./a.out", status=None).returncode in (-signal.SIGILL, -signal.SIGTRAP)


def test_gprof_still_works():
    need("gprof")
    write(PROGRAM)
    ppwcc("gcc", "-pg", "main.c", "kernel.c")
    run("./a.out")
    flat = [line.split() for line in run("gprof", "-b", "-p").stdout.splitlines()]
    assert [words[3] for words in flat if words[-1:] == ["inner"]] == ["15"]


def test_a_program_keeps_its_own_instrument_functions_hooks():
    write({"own.c": """
        static int entries;
        #define HOOK __attribute__((no_instrument_function)) void
        HOOK __cyg_profile_func_enter(void *f, void *c) { entries++; }
        HOOK __cyg_profile_func_exit(void *f, void *c) {}
        int main(void) { return entries; }
    """})
    ppwcc("gcc", "-finstrument-functions", "own.c")
    run("./a.out", status=1)


def test_another_target_is_built_without_hooks():
    write(FILES)
    ppwcc("clang", "--target=riscv64-linux-gnu", "-c", "ok.c")
    run("clang", "--target=riscv64-linux-gnu", "-c", "ok.c", "-o", "plain.o")
    assert Path("ok.o").read_bytes() == Path("plain.o").read_bytes()


def test_noinst_gives_the_compilers_own_object():
    write(FILES)
    ppwcc("gcc", "--noinst", "-O2", "-c", "kernel.c")
    run("gcc", "-O2", "-c", "kernel.c", "-o", "plain.o")
    assert Path("kernel.o").read_bytes() == Path("plain.o").read_bytes()
    assert "conflicts" in ppwcc("gcc", "--noinst", "--inst", "ok.c", status=2).stderr


def test_showcommand_prints_a_command_that_works():
    write(FILES)
    shown = run("ppwcc", "--ppw-showcommand", "ok.c", "-o", "two words").stderr
    assert shown.startswith("+ cc ok.c -o 'two words' ") and not Path("two words").exists()
    run(*shlex.split(shown)[1:])
    run("./two words")
    assert "\n+ cc -c ok.c " in run("ppwcc", "--ppw-verbose", "-c", "ok.c").stderr
    assert Path("ok.o").exists()


def test_ppws_version_is_for_people():
    banner = "ppwcc (Parallel Performance Wizard) "
    first, rest = run("ppwcc", "-V").stdout.split("\n", 1)
    assert first.startswith(banner) and rest == run("cc", "--version").stdout
    ours, theirs = pty.openpty()
    subprocess.run(["ppwcc", "--version"], stdout=theirs, check=True)
    assert os.read(ours, 200).decode().startswith(banner)


@pytest.mark.parametrize("wrapper, variable", [
    ("ppwcc", "PPW_CC"), ("ppwc++", "PPW_CXX"), ("ppwfort", "PPW_FC"), ("ppwmpicc", "PPW_MPICC"),
    ("ppwmpic++", "PPW_MPICXX"), ("ppwmpifort", "PPW_MPIFC"), ("ppwshmemcc", "PPW_SHMEMCC"),
])
def test_each_wrapper_has_its_variable(wrapper, variable):
    assert run(wrapper, "-x", "c", env={variable: "echo 'a  b'"}).stdout == "a  b -x c\n"
    assert variable in run(wrapper, "--ppw-help").stdout
    missing = run(wrapper, "-c", "a.c", env={variable: "no-such-compiler"}, status=127).stderr
    assert "no-such-compiler" in missing and variable in missing


def test_a_wrapper_that_leads_to_itself_says_so():
    assert "set PPW_CC to the real compiler" in ppwcc("ppwcc", "--version", status=2).stderr


def test_a_compiler_killed_by_a_signal_is_seen_so():
    write({**FILES, "dies": "#!/bin/sh\nkill -TERM $$\n"})
    ppwcc("sh dies", "-c", "ok.c", status=-signal.SIGTERM)
