"""What is installed beside the programs: help, manuals, and files for builds and desktops."""
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import need, record, write
from support.product import BUILD, PREFIX, ROOT, rows, run

PROGRAMS = sorted(path.name for path in PREFIX.glob("bin/*"))
MANUAL = PREFIX / "share/doc/ppw"
PKG_CONFIG = {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
SOURCES = {
    "phases.c": '#include <ppw.h>\nint main(void) { ppw_mark("here"); ppw_mark("here"); }\n',
    "counted.c": "#include <perfsuite.h>\n#include <pshwpc.h>\n"
                 "int main(void) { return ps_hwpc_init() || !ps_strerror(0); }\n",
    "probe.c": (ROOT / "examples/folder_probe.c").read_text(),
}


def needs_feature(name):
    if run("ppw-config", f"--has={name}", status=None).returncode == 1:
        pytest.skip(f"built without {name}")


def on_terminal(*command, env=None):
    """What a command prints, if that is less than a terminal's buffer."""
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=theirs, env={**os.environ, **(env or {})}, check=True)
    os.write(theirs, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return shown[:-1].decode().replace("\r\n", "\n")


@pytest.mark.parametrize("page", PROGRAMS + ["ppwprof-monitor"])
def test_man_page_holds_all_of_the_help(page):
    need("groff")
    command = page.split("-") if page == "ppwprof-monitor" else [page]
    is_wrapper = (PREFIX / "bin" / page).resolve().name == "ppwcc"
    shown = run(*command, "--ppw-help" if is_wrapper else "--help", env={"LC_ALL": "C.UTF-8"})
    assert re.search(rf"\nExamples:\n(  .*\n)*  .*{re.escape(command[0])} ", shown.stdout)
    set_page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n",
                   PREFIX / f"share/man/man1/{page}.1")
    assert set_page.stderr == ""
    assert re.search(rf"NAME\n +{re.escape(page)} - \w+ ", set_page.stdout)
    text = re.sub(r"^(Usage:|Exit status:|\S.*:$)", "", shown.stdout, flags=re.MULTILINE)
    assert "".join(text.replace("…", "...").split()) in "".join(
        re.sub(r"^ {0,3}\S.*|^ +For .*:$", "", set_page.stdout, flags=re.MULTILINE).split())


def test_a_wrappers_help_keeps_the_compilers_for_build_systems():
    ours = run("ppwcc", "--ppw-help").stdout
    assert on_terminal("ppwcc", "--help") == ours
    assert run("ppwcc", "--help").stdout == ours + "\n" + run("cc", "--help").stdout
    assert run("ppwcc", "--help", env={"PPW_CC": "absent"}).stdout == ours


@pytest.mark.parametrize("program, status", [("ppwhelp", 1), ("ppw-config", 2)])
def test_the_scripts_pass_no_escape_to_a_terminal(program, status):
    assert "a?[32m" in run(program, "a\033[32m", status=status).stderr


def test_ppwhelp_shows_lists_and_searches():
    assert run("ppwhelp").stdout == (ROOT / "README.md").read_text()
    assert run("ppwhelp", "Recording").stdout == (ROOT / "docs/recording.md").read_text()
    topics = {line.split()[0] for line in run("ppwhelp", "--list").stdout.splitlines()}
    assert topics == {page.stem for page in MANUAL.glob("docs/*.md")} | {"changelog"}
    assert "\nrecording: " in run("ppwhelp", "--search=--TRACE-ring").stdout.join("\n\n")
    assert "--list" in run("ppwhelp", "../README", status=1).stderr
    assert "no option" in run("ppwhelp", "--lisp", status=2).stderr
    paged = on_terminal("ppwhelp", "api", env={"PAGER": "head -1", "DISPLAY": "",
                                               "WAYLAND_DISPLAY": ""})
    assert paged == "# Compiling\n"


def test_ppwhelp_finds_a_subject_that_shares_its_page():
    for subject in """api charts findings heap-and-io live-window metrics mpi otf2 pgas probes
            recipes spread sql threads timeline workspace-format writing-probes""".split():
        page = Path(run("ppwhelp", "--path", subject).stdout.strip())
        assert (ROOT / "docs" / page.name).exists()


def test_the_browser_gets_a_manual_whose_links_all_lead_somewhere():
    needs_feature("html-manual")
    opened = on_terminal("ppwhelp", "api", env={"BROWSER": "echo open", "DISPLAY": ":77"})
    assert opened == f"open {MANUAL}/docs/compiling.html\n"
    broken = []
    for source in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        page = MANUAL / source.relative_to(ROOT).with_suffix(".html")
        for path, anchor in re.findall(r'(?:href|src)="([^":#]*)#?([^":]*)"', page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and f'id="{anchor}"' not in target.read_text():
                broken.append(f"{source.name}: {path}#{anchor}")
    assert broken == []


def test_ppw_config_describes_the_installation():
    version = run("ppw-config", "--version").stdout.strip()
    assert re.fullmatch(r"\d+\.\d+", version) and version in run("ppwrun", "--version").stdout
    assert (ROOT / "debian/changelog").read_text().startswith(f"ppw ({version}) ")
    assert run("ppw-config", "--prefix", "--bindir").stdout == f"{PREFIX}\n{PREFIX}/bin\n"
    assert f"--prefix={PREFIX}" in run("ppw-config", "--configure-options").stdout
    features = run("ppw-config", "--features").stdout.split()
    for feature, file in [("gui", "bin/ppw"), ("mpich", "lib/ppw/libppw-mpich.so"),
                          ("otf2", "lib/ppw/ppw-otf2"), ("ctf", "lib/ppw/ppw-read-ctf")]:
        assert (feature in features) == (PREFIX / file).exists()
    for feature in features:
        run("ppw-config", f"--has={feature}")
    for wrong in ("--has=", "--has=guy", "--cflag", "pshwpd"):
        assert "--help" in run("ppw-config", wrong, status=2).stderr


def check_what_was_built(folder):
    record(f"{folder}/ppw")
    assert "here" not in rows("run.ppw")
    record(f"{folder}/ppw-record")
    assert rows("run.ppw")["here"]["calls"] == 2
    run(f"{folder}/pshwpc", env={"PS_HWPC": "off", "LD_LIBRARY_PATH": str(PREFIX / "lib")})
    assert "ppw_probe" in run("nm", "-D", f"{folder}/ppw-probe").stdout


def test_pkg_config_and_ppw_config_give_flags_that_work():
    write(SOURCES)
    for component, *arguments in [("ppw", "phases.c"), ("ppw-record", "phases.c"),
                                  ("pshwpc", "counted.c"),
                                  ("ppw-probe", "-shared", "-fPIC", "probe.c")]:
        flags = run("pkg-config", "--cflags", "--libs", component, env=PKG_CONFIG).stdout.split()
        assert flags == run("ppw-config", "--cflags", "--libs", component).stdout.split()
        run("cc", *arguments, *flags, "-o", component)
    check_what_was_built(".")
    static = run("pkg-config", "--static", "--cflags", "--libs", "pshwpc", env=PKG_CONFIG)
    run("cc", "-static", "counted.c", *static.stdout.split())
    run("./a.out", env={"PS_HWPC": "off"})


def test_cmake_finds_targets_that_work():
    need("cmake")
    write({**SOURCES, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.13)
        project(user C)
        find_package(PPW 99 QUIET)
        if(PPW_FOUND)
          message(FATAL_ERROR "a later release was asked for")
        endif()
        find_package(PPW 4.0 REQUIRED)
        add_executable(ppw phases.c)
        target_link_libraries(ppw PPW::ppw)
        add_executable(ppw-record phases.c)
        target_link_libraries(ppw-record PPW::record)
        add_executable(pshwpc counted.c)
        target_link_libraries(pshwpc PPW::pshwpc)
        add_library(ppw-probe MODULE probe.c)
        set_target_properties(ppw-probe PROPERTIES PREFIX "" SUFFIX "")
        target_link_libraries(ppw-probe PPW::probe)
        add_custom_command(TARGET ppw POST_BUILD COMMAND PPW::ppwrun -o made.ppw ./ppw)
    """})
    run("cmake", "-B", "made", f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", "made")
    check_what_was_built("made")
    run("ppwprof", "check", "made/made.ppw")


def test_a_desktop_knows_runs_and_workspaces_by_name_and_by_content():
    needs_feature("gui")
    need("desktop-file-validate", "update-mime-database", "gio")
    for folder in ("applications", "mime"):
        shutil.copytree(PREFIX / "share" / folder, f"share/{folder}")
    assert run("desktop-file-validate", "share/applications/ppw.desktop").stdout == ""
    assert (PREFIX / "share/icons/hicolor/scalable/apps/ppw.svg").exists()
    desktop = {"XDG_DATA_DIRS": f"{Path.cwd()}/share", "XDG_DATA_HOME": str(Path.cwd()),
               "XDG_CONFIG_HOME": str(Path.cwd()), "LC_ALL": "C"}
    run("update-mime-database", "share/mime", env=desktop)
    run("update-desktop-database", "share/applications")
    for suffix, kind in (("ppw", "run"), ("pbw", "workspace")):
        sample = next(ROOT.glob(f"tests/fixtures/version-1/*.{suffix}"))
        for path in (sample, shutil.copy(sample, kind)):
            told = run("gio", "info", "-a", "standard::content-type", path, env=desktop).stdout
            assert f"application/x-ppw-{kind}\n" in told
        assert "ppw.desktop" in run("gio", "mime", f"application/x-ppw-{kind}", env=desktop).stdout


def test_the_tarball_holds_every_tracked_file():
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    # Copying them all takes seconds, which ./dev release spends.
    listed = run("make", "-s", "-C", BUILD, "--eval=listed: ; $(info $(DISTFILES))", "listed")
    packed = {(BUILD / name if name.startswith("../") else ROOT / name).resolve()
              for name in listed.stdout.split()}
    assert [path for path in packed if not path.exists()] == []
    tracked = run("git", "-C", ROOT, "ls-files", "-z").stdout.split("\0")[:-1]
    missing = {name for name in tracked if packed.isdisjoint([ROOT / name, *(ROOT / name).parents])}
    assert missing == {".gitignore", ".ci/run"}, "list the others in their Makefile.inc"
