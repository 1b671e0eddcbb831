"""ppwprof as a command: its formats, output files, errors, and the source and check commands."""
import csv
import io
import json
import os
import re
import resource
import shlex
import subprocess
from pathlib import Path

import pytest

from support.product import PREFIX, rows, run, view
from support.scripted import scripted

SMALL = "0 enter main; 10 enter f; 1500010 leave; 2000000000 leave"
LONG_NAME = (
    "nlohmann::detail::parser<nlohmann::basic_json<std::map, std::vector, std::basic_string<char, "
    "std::char_traits<char>, std::allocator<char> >, bool, long> >::operator<<(std::vector<int>&)"
)


def named(*names):
    return scripted("a.ppw", "\n".join(
        f"region r{i} {shlex.quote('name=' + name)}\n{i} enter r{i}; {i + 1} leave"
        for i, name in enumerate(names)))


def test_text_is_scaled_and_aligned():
    assert run("ppwprof", "tree", scripted("a.ppw", SMALL)).stdout == (
        "Name  Call site    Total     Self  Self %      Min      Max  Calls  Sub calls\n"
        "main  -           2.00 s   2.00 s   99.9%   2.00 s   2.00 s      1          1\n"
        "  f   -          1.50 ms  1.50 ms    0.1%  1.50 ms  1.50 ms      1          0\n"
    )


def test_text_stops_at_the_top_rows_and_says_so():
    scripted("a.ppw", "generate functions=100")
    count = len(view("a.ppw")["rows"])
    assert f"top 40 of {count} rows" in run("ppwprof", "a.ppw").stdout
    assert len(run("ppwprof", "a.ppw", "--top=0").stdout.splitlines()) == count + 1


def test_a_cut_tree_keeps_the_heaviest_rows_of_every_branch():
    scripted("a.ppw", "0 enter a; 0 enter light; 1 leave; 100 leave; 100 enter b; 190 leave")
    lines = run("ppwprof", "tree", "a.ppw", "--top=2").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["Name", "a", "b", "Showing"]


def test_sort_and_search():
    scripted("a.ppw", "0 enter b; 1 enter Needle; 2 leave; 3 enter a; 9 leave; 20 leave")
    assert list(rows("a.ppw", "--sort=name")) == ["a", "b", "Needle"]
    assert list(rows("tree", "a.ppw", "--search=needle", key="path")) == ["b", "b;Needle"]


def test_long_names_give_up_their_template_arguments():
    lines = run("ppwprof", named(LONG_NAME, "x" * 500), "--width=120").stdout.splitlines()
    assert lines[1].startswith("nlohmann::detail::parser<...>::operator<<(...) ")
    assert len({len(line) for line in lines}) == 1 and len(lines[0]) <= 120
    assert LONG_NAME in run("ppwprof", "a.ppw", "--width=0").stdout


def test_a_narrow_terminal_loses_minor_columns_and_is_told():
    lines = run("ppwprof", named(LONG_NAME), "--width=70").stdout.splitlines()
    assert max(map(len, lines)) <= 70 and "--width=0" in lines[-1]
    assert "Calls" in lines[0] and "Sub calls" not in lines[0]


def test_hostile_names_stay_text():
    names = ["=1+1", "+x", "-x", "@x", 'a,"b";=c', "\x1b[2J\x9b", "bad\udcff", "\\\t名"]
    named(*names)
    assert list(rows("a.ppw")) == [name.replace("\udcff", "\ufffd") for name in names]
    for name in ("text", "csv", "json"):
        assert not re.search("[\x1b\x9b]", run("ppwprof", "a.ppw", f"--format={name}").stdout)
    sheet = csv.DictReader(io.StringIO(run("ppwprof", "a.ppw", "--format=csv").stdout))
    assert [row["name"] for row in sheet] == [
        "'=1+1", "'+x", "'-x", "'@x", 'a,"b";=c', "\\x1b[2J\\u009b", "bad\ufffd", "\\\t名",
    ]


def test_output_takes_its_format_from_its_name_and_spares_runs():
    before = scripted("a.ppw", SMALL).read_bytes()
    assert run("ppwprof", "a.ppw", "--output=p.JSON").stdout == ""
    assert json.loads(Path("p.JSON").read_text()) == view("a.ppw")
    assert "overwrite" in run("ppwprof", "a.ppw", "--output=a.ppw", status=2).stderr
    assert Path("a.ppw").read_bytes() == before
    assert "no/p.csv" in run("ppwprof", "a.ppw", "--output=no/p.csv", status=1).stderr


def test_a_failed_write_keeps_the_old_file():
    scripted("a.ppw", "generate functions=500")
    Path("p.csv").write_text("old")
    done = run("ppwprof", "a.ppw", "--output=p.csv", status=1,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert "p.csv" in done.stderr and "too large" in done.stderr
    assert Path("p.csv").read_text() == "old" and sorted(os.listdir()) == ["a.ppw", "p.csv"]


def test_a_closed_pipe_is_no_error():
    scripted("a.ppw", "generate functions=500")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(["ppwprof", "a.ppw", "--format=json"], stdout=writing,
                          stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("words, cause", [
    ("", "needs a run"),
    ("profil a.ppw", "'profil' is no view"),
    ("a.ppw --nonsense", "--nonsense"),
    ("a.ppw --format=gif", "text, csv, json, html, svg, png, pdf"),
    ("info a.ppw --output=p.png", "info has no chart"),
    ("a.ppw --by=file", "function, callsite, thread"),
    ("a.ppw --from=nan", "--from"),
    ("a.ppw --to=-1", "--to"),
    ("a.ppw --top=many", "--top"),
    ("a.ppw --sort=x", "self_ns"),
    ("a.ppw --fail-above=5", "does not apply to profile"),
    ("a.ppw a.ppw", "one input"),
    ("compare a.ppw", "BASE NEW"),
    ("workspace w.pbw", "add, list, rename, remove or metric"),
    ("workspace w.pbw rename a", "OLD NEW"),
    ("source", "takes a run"),
    ("check", "needs a run"),
])
def test_wrong_usage_names_the_cause(words, cause):
    scripted("a.ppw", SMALL)
    done = run("ppwprof", *words.split(), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_inputs_are_recognised_by_content():
    scripted("run.pbw", SMALL)
    run("ppwprof", "workspace", "space.ppw", "add", "v1", "run.pbw")
    assert view("space.ppw") == view("run.pbw")
    Path("text.ppw").write_text("Neither a run nor a workspace.\n")
    for path in ("text.ppw", "absent.ppw", "."):
        assert run("ppwprof", path, status=1).stderr.startswith(f"ppwprof: {path}")


def test_source_is_byte_for_byte_and_never_a_guess():
    text = b"\xef\xbb\xbfint x;\r\n\0\xff"
    scripted("a.ppw", SMALL, sources={"/s/a/util.c": text, "/s/b/util.c": "b", "/s/empty.h": ""})
    assert run("ppwprof", "source", "a.ppw", "a/util.c", text=False).stdout == text
    assert run("ppwprof", "source", "a.ppw", "empty.h").stdout == ""
    assert "/s/b/util.c" in run("ppwprof", "source", "a.ppw", "util.c", status=1).stderr
    assert "no source 'pty.h'" in run("ppwprof", "source", "a.ppw", "pty.h", status=1).stderr
    assert len(run("ppwprof", "source", "a.ppw").stdout.splitlines()) == 3


def test_check_finds_a_flipped_bit():
    content = bytearray(scripted("a.ppw", "generate rounds=50").read_bytes())
    content[-100] ^= 1
    Path("b.ppw").write_bytes(content)
    assert view("check", "a.ppw")["rows"][0]["events"] == 10000
    done = run("ppwprof", "check", "b.ppw", "a.ppw", "--format=json", status=1)
    assert [row["intact"] for row in json.loads(done.stdout)["rows"]] == [False, True]
    assert "b.ppw" in done.stderr


def test_help_lists_every_view_and_no_graphics_library_is_loaded():
    shown = run("ppwprof", "--help").stdout
    assert all(f"\n  {name} " in shown for name in ("profile", "last-calls", "source", "ppwprof"))
    assert not re.search("gtk|cairo|pango", run("ldd", PREFIX / "bin/ppwprof").stdout)


def test_source_inside_an_amalgamation():
    whole = ('#line 1 "a.c"\nnot this\n#line 2 "lib/b.c"\ntwo\r\n#line 4\n\tfour\n'
             '#line 1 "twice.c"\none way\n#line 1 "twice.c"\nanother way\n')
    scripted("a.ppw", "line f /src/lib/b.c:4 2 20; line g /src/twice.c:1 1 10",
             sources={"/src/all.c": whole})
    assert run("ppwprof", "source", "a.ppw", "b.c", text=False).stdout == b"\ntwo\r\n\n\tfour\n"
    assert run("ppwprof", "source", "a.ppw").stdout.split() == ["/src/lib/b.c", "/src/all.c"]
    assert "no source" in run("ppwprof", "source", "a.ppw", "twice.c", status=1).stderr
    assert [row["code"] for row in view("lines", "a.ppw")["rows"]] == ["four", None]


def test_compare_leads_with_its_verdicts_and_tells_a_difference_once():
    for revision, period in ("v1", 900), ("v2", 200):
        run("ppwprof", "workspace", "w.pbw", "add", revision, *[
            scripted(f"{revision}-{size}.ppw", f"""fact compiler_flags -D{revision}
                     0 enter main; 1000 sample {period} 0 f; 1000 leave""", nodes=size)
            for size in (1, 2, 4)])
    assert [notice["id"] for notice in view("compare", "w.pbw")["notices"]] == [
        "wall_time", "wall_time", "wall_time", "no_repeats", "flags_differ", "estimated"]
    assert "~ -700 ns" in run("ppwprof", "compare", "w.pbw").stdout


def test_the_gate_decides_on_runs_with_estimates():
    for name, end in ("quick", 10**9), ("slow", 3 * 10**9):
        scripted(f"{name}.ppw", f"0 enter main; 1000 sample 900 0 f; {end} leave")
    run("ppwprof", "compare", "quick.ppw", "slow.ppw", "--fail-above=5", status=3)
    run("ppwprof", "compare", "slow.ppw", "quick.ppw", "--fail-above=5", status=0)
