"""ppwrun's options, file names and facts."""
import datetime
import os
import platform
import random
import re
from pathlib import Path

import pytest

from support.building import need
from support.launching import actor, left_here, spool_folders, started
from support.product import ROOT, info, notices, rows, run


def environment_under(*options, env=None):
    text = run("ppwrun", "--output=r.ppw", *options, "env", "-0", env=env).stdout
    return dict(pair.split("=", 1) for pair in text.split("\0") if pair)


def test_a_run_leaves_one_file_and_one_line():
    done = run("ppwrun", actor(), "nap", "1")
    assert left_here() == ["actor-1.ppw"]
    assert done.stdout == ""
    assert re.fullmatch(r"ppwrun: wrote actor-1\.ppw \([\d.]+ s, 1 node, .*\)\n", done.stderr)
    assert rows("profile", "actor-1.ppw")["step"]["calls"] == 2


def test_default_names_are_numbered_even_in_a_race():
    Path("actor-6.ppw").write_text("mine")
    run("sh", "-c", 'for i in 1 2 3; do ppwrun --nodes=6 "$0" & done; wait', actor())
    assert left_here() == ["actor-6.2.ppw", "actor-6.3.ppw", "actor-6.4.ppw", "actor-6.ppw"]
    assert Path("actor-6.ppw").read_text() == "mine"
    assert info("actor-6.3.ppw")["nodes"] == 6


def test_output_is_replaced_only_at_the_end_and_through_a_link():
    Path("real").mkdir()
    Path("real/r.ppw").write_text("old")
    Path("r.ppw").symlink_to("real/r.ppw")
    with started("ppwrun", "--quiet", "--output=r.ppw", actor(), "wait") as job:
        job.stdout.readline()
        assert Path("r.ppw").read_text() == "old"
        assert [folder.stat().st_mode & 0o777 for folder in spool_folders("real")] == [0o700]
        assert job.communicate("\n") == ("", "")
    assert Path("r.ppw").is_symlink() and left_here("real") == ["r.ppw"]
    assert info("r.ppw")["program"] == "actor"


@pytest.mark.parametrize("option, cause", [
    ("--output=absent/r.ppw", "No such file"), ("--output=.", "is a folder"),
    ("--output=pipe", "not a regular file"), ("--output=" + "n" * 300, "too long"),
    ("--spool-dir=absent", "No such file"), ("--spool-dir=pipe", "Not a directory")])
def test_an_unwritable_place_stops_the_run_before_it_starts(option, cause):
    os.mkfifo("pipe")
    done = run("ppwrun", option, actor(), status=125)
    assert cause in done.stderr and done.stdout == ""
    assert left_here() == ["pipe"]


def test_only_a_run_or_an_empty_file_is_replaced_under_another_name():
    Path("empty").touch()
    for _ in range(2):
        run("ppwrun", "--output=empty", actor())
    run("ppwprof", "workspace", "study.pbw", "add", "v1", "empty")
    before = Path("study.pbw").read_text()
    assert "it is no run" in run("ppwrun", "--output=study.pbw", actor(), status=125).stderr
    assert Path("study.pbw").read_text() == before


@pytest.mark.parametrize("options, cause", [
    ("--nodes=0", "whole number"), ("--nodes=2.5", "whole number"), ("--nodes=", "whole number"),
    ("--trace-budget=-1", "a size"), ("--trace-budget=5X", "a size"), ("--trace-ring=0", "seconds"),
    ("--trace-ring=1.2.3", "seconds"), ("--sample-rate=1e3", "from 1 to"), ("--output=", "empty"),
    ("--throttling-count=" + "9" * 30, "whole number"), ("--trace --profile", "either"),
    ("--profile --trace-ring=1", "no trace"),
    ("--trace-handling=fast", "centralized"), ("--bash --tcsh", "only one"), ("--tarce", "tarce")])
def test_wrong_usage(options, cause):
    done = run("ppwrun", *options.split(), actor(), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_help_version_and_no_program():
    assert "--trace-ring=SECONDS" in run("ppwrun", "--help").stdout
    assert run("ppwrun", "--version").stdout.startswith("ppwrun (")
    assert "name a program" in run("ppwrun", "--trace", status=2).stderr


def test_every_option_is_documented():
    manual = (ROOT / "docs/recording.md").read_text()
    options = set(re.findall(r"--[a-z0-9-]+", run("ppwrun", "--help").stdout))
    assert [option for option in options if f"`{option}" not in manual] == []


def test_options_reach_the_recorder_in_its_units():
    seen = environment_under(
        "--trace-buffer=64k", "--trace-budget", "1.5GiB", "--trace-ring=0.25", "--start-paused",
        "--throttling-count=77", "--throttling-duration=2.5", "--disable-throttling",
        "--sample-rate=99", "--trace-handling=reduced")
    assert {
        "PPW_TRACEMODE": "1", "PPW_TRACEBUFFERSIZE": "65536", "PPW_TRACE_BUDGET": "1610612736",
        "PPW_TRACE_RING_MS": "250", "PPW_START_PAUSED": "1", "PPW_THROTTLING_COUNT": "77",
        "PPW_THROTTLING_NS": "2500", "PPW_DISABLE_THROTTLING": "1", "PPW_SAMPLE_HZ": "99",
    }.items() <= seen.items()
    assert environment_under("--disable-sampling")["PPW_SAMPLE_HZ"] == "0"


def test_the_environment_changes_no_more_than_it_must():
    users = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "detect_leaks=0"}
    seen = environment_under(env=users)
    changed = {name for name, value in seen.items() if os.environ.get(name) != value}
    assert changed == {"LD_PRELOAD", "ASAN_OPTIONS", "PPW_SPOOL", "OMPI_PPW_RUN",
                       "OMPI_MCA_mca_base_envar_file_prefix"}
    assert all(seen[name].startswith(f"{value}:") for name, value in users.items())


def test_a_sanitized_program_starts():
    Path("a.c").write_text("int main(void) { return 3; }\n")
    run("gcc", "-fsanitize=address", "a.c")
    run("ppwrun", "./a.out", status=3, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert info("a.out-1.ppw")["exit_status"] == 3


def test_variables_are_defaults_that_options_override():
    env = {"PPW_OUTPUT": "e.ppw", "PPW_TRACEMODE": "1"}
    run("ppwrun", actor(), env=env)
    run("ppwrun", "--profile", "-o", "o.ppw", actor(), env=env)
    assert left_here() == ["e.ppw", "o.ppw"]
    assert [info(name)["has_trace"] for name in left_here()] == [True, False]


def test_a_program_restarts_itself_unnoticed():
    done = run("bash", "-c", 'exec -a chosen "$0"', actor(), env={"PPW_OUTPUT": "e.ppw"})
    assert (done.stdout, done.stderr) == ("chosen\n", "")
    assert info("e.ppw")["command"] == "chosen"


def test_disable_records_nothing():
    done = run("ppwrun", "--disable", actor(), "exit", "4", status=4, env={"PPW_OUTPUT": "e.ppw"})
    assert (done.stderr, left_here()) == ("", [])


@pytest.mark.parametrize("shell, evaluate", [("bash", 'eval "$(cat s)"'), ("tcsh", "source s")])
def test_printed_settings_record_a_program(shell, evaluate):
    need(shell)
    name = "it's $a !b `c`.ppw"
    Path("s").write_text(run("ppwrun", f"--{shell}", "--trace", "--nodes=5", "-o", name).stdout)
    run(shell, "-c", f"{evaluate}; mkdir sub; cd sub; {actor()}")
    assert (info(name)["has_trace"], info(name)["nodes"]) == (True, 5)


def test_printed_settings_without_an_output_give_the_default_name():
    script = 'eval "$(ppwrun --bash)"; "$0"; "$0"; eval "$(ppwrun --bash --disable)"; "$0"'
    run("bash", "-c", script, actor())
    assert left_here() == ["actor-1.2.ppw", "actor-1.ppw"]


def test_facts():
    run("ppwrun", "-o", "r.ppw", actor(), "exit", "9", status=9,
        env={"OMP_NUM_THREADS": "3", "API_TOKEN": "swordfish"})
    facts = info("r.ppw")
    assert (facts["exit_status"], facts["env.OMP_NUM_THREADS"]) == (9, "3")
    assert facts["host"] == platform.node() and platform.release() in facts["kernel"]
    assert facts["cpu"] in Path("/proc/cpuinfo").read_text() or "part 0x" in facts["cpu"]
    age = datetime.datetime.now().astimezone() - datetime.datetime.fromisoformat(facts["date"])
    assert 0 <= age.total_seconds() < 120
    assert b"swordfish" not in Path("r.ppw").read_bytes()


def test_any_arguments_pass_through_and_the_command_reads_back():
    chance = random.Random(5)
    pieces = [b"a", b" ", b"'", b'"', b"\\", b"$x", b"\n", b"\x1b", b"\xff", "é".encode(), b"*"]
    words = [b"--trace", b"--", b""] + [b"".join(chance.choices(pieces, k=4)) for _ in range(80)]
    printed = run("ppwrun", "-o", "r.ppw", "--", "printf", "%s\\0", *map(os.fsdecode, words),
                  text=False).stdout
    assert printed.split(b"\0")[:-1] == words
    assert run("bash", "-c", info("r.ppw")["command"], text=False).stdout == printed


def test_an_inner_ppwrun_makes_a_file_of_its_own():
    run("ppwrun", "--trace", "-o", "outer.ppw", "sh", "-c", '"$0" nap 1; ppwrun "$0"', actor())
    assert left_here() == ["actor-1.ppw", "outer.ppw"]
    assert rows("profile", "outer.ppw")["step"]["calls"] == 2
    assert rows("profile", "actor-1.ppw")["step"]["calls"] == 1
    assert info("actor-1.ppw")["has_trace"] is False


def test_a_child_that_ends_soon_is_waited_for():
    run("ppwrun", "-o", "r.ppw", actor(), "fork", "nap", "200")
    assert rows("profile", "r.ppw")["step"]["calls"] == 2
    assert "outlived" not in notices("info", "r.ppw")


def test_a_child_that_stays_is_packed_as_it_stands_and_left_running():
    with started("ppwrun", "-q", "-o", "r.ppw", actor(), "fork", "wait", "catch", "10",
                 "raise", "10") as job:
        job.stdout.readline()
        assert job.wait() == 0
        assert "A process outlived" in job.stderr.readline()
        assert job.communicate("\n") == ("signal 10\n", "")
    assert left_here() == ["r.ppw"]
    assert "outlived" in notices("info", "r.ppw")


def test_a_program_that_cannot_be_recorded_is_reported():
    Path("a.c").write_text("int main(void) { return 0; }\n")
    run("gcc", "-static", "a.c")
    assert "wrote no file" in run("ppwrun", "./a.out", status=125).stderr
    assert left_here() == ["a.c", "a.out"]
