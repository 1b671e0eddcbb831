"""Names stay text in every view, format and export, and choose no path."""
import csv
import io
import json
import os
import re
import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser
from pathlib import Path

import pytest

from support.faults import command_uses, empty, files, listed, some, view_uses
from support.hostile import NAMES, SOURCE, hostile_run, hostile_workspace
from support.product import rows, run


def check_terminal(text):
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text)


def check_csv(text):
    table = list(csv.reader(io.StringIO(text, newline=""), strict=True))
    assert len({len(row) for row in table}) == 1
    assert not [cell for row in table for cell in row if re.match(r"\s*[-=+@].*evil", cell)]
    check_terminal(text.replace("\r", ""))


def check_json(text):
    json.loads(text)
    check_terminal(text)


def check_xml(text):
    for element in ElementTree.fromstring(text).iter():
        assert "evil" not in element.tag + "".join(element.attrib)


class Page(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert "evil" not in tag
        for name, value in attributes:
            assert re.fullmatch("[a-z][-:a-z0-9]*", name) and "evil" not in name
            assert "evil" not in (value or "") or not re.fullmatch("on.*|style|href|src", name)

    def handle_data(self, data):
        assert not (self.cdata_elem and "evil" in data)


def check_html(text):
    assert "<evil" not in text and "&evil;" not in text
    Page().feed(text)
    check_terminal(text)


CHECKS = {"text": check_terminal, "csv": check_csv, "json": check_json, "html": check_html,
          "svg": check_xml}


@pytest.fixture(autouse=True)
def deep_folder(tmp_path, own_folder, monkeypatch):
    """Deep enough for a name that climbs to stay in sight."""
    Path("a/b/c").mkdir(parents=True)
    monkeypatch.chdir("a/b/c")
    yield
    assert not [path for path in tmp_path.rglob("*evil*")
                if (path.suffix, path.parent) != (".ppw", Path.cwd())]


def shown(*words):
    """Decoding fails unless it is UTF-8."""
    done = run("ppwprof", *words, status=None, text=False)
    assert done.returncode in (0, 1, 2), words
    check_terminal(done.stderr.decode())
    return done.stdout.decode() if done.returncode == 0 else None


def test_every_view_in_every_format():
    hostile_run("a.ppw")
    hostile_workspace()
    named = set()
    for name, *inputs in view_uses("a.ppw"):
        if len(inputs) == 2 or name in ("scaling", "function-scaling", "model", "trend"):
            inputs = ["w.pbw"]
        charts = listed("for --chart").get(name, [])
        forms = [[f"--format={form}"] for form in CHECKS if form != "svg"]
        forms += [["--format=svg", f"--chart={chart}"] for chart in some(charts, 1, name)]
        for options in forms:
            print(name, *options)
            if text := shown(name, *inputs, *options):
                CHECKS[options[0].split("=")[1]](text)
                named |= {name} if "evil" in text else set()
    assert len(named) > 0.75 * len(listed("Views"))


def test_every_command_and_export():
    hostile_run("a.ppw")
    for words in [*command_uses("a.ppw", SOURCE),
                  ["report", hostile_workspace(), "--output=out/r.html"],
                  ["workspace", "w.pbw", "list"], ["profile", NAMES[1]]]:
        print(words)
        empty("out")
        if SOURCE in words:  # A source that goes to no terminal is given byte for byte.
            assert os.fsencode(NAMES[1]) in run("ppwprof", *words, text=False).stdout
            continue
        text = shown(*words)
        assert (text is None) == (words[0] == "profile")
        check_terminal(text or "")
        for name, written in files("out").items():
            check = {"r.html": check_html, "chrome": check_json}.get(name, check_terminal)
            if "otf2" not in name and name != "s.ppw":
                check(written.decode())


@pytest.mark.parametrize("form", ["chrome", "otf2", "folded"])
def test_an_export_reads_back_with_as_many_functions(form):
    hostile_run("a.ppw")
    run("ppwprof", "export", "a.ppw", f"--as={form}", "--output=exported")
    assert sum("evil" in name for name in rows("profile", "exported")) == len(NAMES)


def test_psprocess():
    hostile_run("a.ppw")
    check_terminal(run("psprocess", "a.ppw", text=False).stdout.decode())
    document = run("psprocess", "-x", "a.ppw", text=False).stdout.decode()
    assert "evil" in document
    check_xml(document)
    check_terminal(document)


def test_a_source_cannot_drive_the_terminal():
    hostile_run("a.ppw")
    text = run("script", "-qec", "ppwprof source a.ppw \"$NAME\"", "/dev/null", text=False,
               env={"NAME": SOURCE}, input=b"").stdout.decode()
    assert text.count("<evil a") == len(NAMES)
    check_terminal(text.replace("\r\n", "\n"))
