"""Files that a release wrote open whole in every later one. The fixtures are never rewritten."""
import json
from pathlib import Path

import pytest

from support.product import run, view

VERSIONS = sorted((Path(__file__).parent.parent / "fixtures").glob("version-*"))
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


def test_every_format_version_has_its_files():
    run("ppwrun", "--output=new.ppw", "true")
    current = int.from_bytes(Path("new.ppw").read_bytes()[60:64], "big")
    assert [folder.name for folder in VERSIONS] == [f"version-{n + 1}" for n in range(current)]


@each_version
def test_views_give_the_answers_that_they_gave_then(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for command, (columns, *expected) in json.loads(Path("answers.json").read_text()).items():
        found = [[row[column] for column in columns] for row in view(*command.split())["rows"]]
        assert sorted(found, key=repr) == sorted(expected, key=repr), command


@each_version
def test_the_source_is_inside(folder):
    source = run("ppwprof", "source", folder / "ring.ppw", "ring.c").stdout
    assert "MPI_Sendrecv(kept, 100" in source
