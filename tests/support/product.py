"""Runs the installed product as a user would."""
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PPW_TEST_BUILD", ROOT / "build"))
PREFIX = BUILD / "prefix"
IS_EMULATED = bool(os.environ.get("PPW_TEST_EMULATED"))  # AArch64, by `./dev aarch64`
IS_X86 = os.uname().machine == "x86_64" and not IS_EMULATED


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command with `env` added, and checks its exit status unless `status` is None."""
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=options.pop("text", True),
        env={**os.environ, **(env or {})},
        timeout=timeout,
        **options,
    )
    assert status in (None, done.returncode), f"{command} gave {done.returncode}:\n{done.stderr}"
    return done


def view(*arguments):
    """The JSON document that `ppwprof ARGUMENTS` prints."""
    return json.loads(run("ppwprof", *arguments, "--format=json").stdout)


def rows(*arguments, key="name"):
    """A view's rows, indexed by one column."""
    return {row[key]: row for row in view(*arguments)["rows"]}


def cells(columns, *arguments):
    """A tuple for each row of a view, of the columns that `columns` names between spaces."""
    return [tuple(row[name] for name in columns.split()) for row in view(*arguments)["rows"]]


def info(path):
    return {row["key"]: row["value"] for row in view("info", path)["rows"]}


def notices(*arguments):
    return {notice["id"]: notice["text"] for notice in view(*arguments)["notices"]}
