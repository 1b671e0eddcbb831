"""Each folder includes only the folders and libraries that the architecture allows it."""
import re

import pytest

from support.product import ROOT

FORMAT = ["format/wire", "format/store", "format/symbols", "format/pack", "format/crew"]
ANALYZER = FORMAT + ["format/perfsuite", "format/foreign", "workspace", "viz", "analyzer/sync",
                     "analyzer/views", "format/request"]
MAY_INCLUDE = {
    "format/wire": [],
    "format/protocol": ["format/wire"],
    "format/crew": [],
    "format/store": ["format/wire"],
    "format/symbols": [],
    "format/pack": FORMAT + ["format/protocol"],
    "format/perfsuite": [],
    "format/request": [],
    "format/foreign": ["format/wire", "format/store", "format/symbols", "format/perfsuite"],
    "record/module": ["format/wire"],
    "record/runtime": ["format/wire", "record/module"],
    "record/counters": ["record/runtime"],
    "record/probes": ["format/wire", "record/module", "record/runtime", "record/counters"],
    "record/probes/mpi": ["format/wire", "record/module", "record/runtime", "record/probes"],
    "record/probes/shmem": ["format/wire", "record/runtime", "record/probes"],
    "record/compile": FORMAT,
    "record/launch": FORMAT + ["record/counters"],
    "record/agent": ["format/wire", "format/protocol", "format/request", "record/counters",
                     "record/launch"],
    "record/agent/probes": ["format/request", "format/wire", "record/counters"],
    "record/perfsuite": ["format/perfsuite", "record/runtime", "record/counters"],
    "packaging": [],
    "workspace": [],
    "viz": [],
    "analyzer/sync": ["format/wire", "format/store", "format/crew"],
    "analyzer/views": ANALYZER,
    "analyzer/live": ANALYZER + ["format/protocol"],
    "analyzer/cli": ANALYZER + ["analyzer/live"],
    "analyzer/gui": ANALYZER + ["analyzer/live"],
}
INSIDE_THE_PROGRAM = ["format/wire", "record/module", "record/runtime", "record/probes",
                      "record/counters", "format/perfsuite", "record/perfsuite"]


def includes(folder, pattern):
    for source in (ROOT / folder).rglob("*.[chS]"):
        for header in re.findall(rf"^#\s*include {pattern}", source.read_text(), re.MULTILINE):
            yield source.relative_to(ROOT), header


def test_every_folder_has_a_rule():
    folders = {str(path.parent.relative_to(ROOT)) for path in ROOT.glob("[!bt]*/**/Makefile.inc")}
    assert folders == set(MAY_INCLUDE)


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_folder_includes_only_what_it_may(folder):
    allowed = tuple(f"{name}/" for name in [folder] + MAY_INCLUDE[folder])
    found = includes(folder, r'"(.*/.*)"')
    assert [pair for pair in found if not pair[1].startswith(allowed)] == []


@pytest.mark.parametrize("folder", INSIDE_THE_PROGRAM)
def test_no_large_library_enters_the_users_process(folder):
    assert list(includes(folder, r"<((?:glib|gio|sqlite|libxml).*)>")) == []


@pytest.mark.parametrize("folder", sorted(set(MAY_INCLUDE) - {"analyzer/gui"}))
def test_only_the_gui_needs_gtk(folder):
    assert list(includes(folder, r"<((?:gtk|gdk).*)>")) == []
