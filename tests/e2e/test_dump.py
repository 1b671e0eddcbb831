"""ppwprof dump: every event, with the fields that the user selects."""
import csv
import io
import random
import resource
import subprocess

import pytest

from support.product import notices, run, view
from support.sanitizers import SANITIZER
from support.scripted import scripted

SCRIPT = """
notice planted "Something was lost."
region solve at=src/solve.c:7
region MPI_Send class=outbound kind=operation
counter faults count; counter memory bytes level=1
process rank=0 host=north pid=41
10 enter main; 20 enter solve@main.c:3; 22 sample 1000 0 inner innermost
30 enter MPI_Send; 31 transfer 0 1 4096 0 9; 32 leave
33 collective 1 0 1 8 16; 34 fork 2 5 4; 35 acquire 1 77; 36 release 1 77
37 counter 0 12; 38 counter 1 900; 39 allocate 4096 64; 40 free 4096; 41 io 3 10 20 text=/etc/x
42 mark step text=second; 43 counter_sample 0 5 0 0 inner; 44 join 2 5 4
50 suspend; 60 resume solve@main.c:3; 70 leave; 80 unwind; 81 loss 0 3
process rank=1 host=south pid=42
15 begin 0 1; 31 enter main; 45 leave; 46 end 0 1
"""


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return scripted(tmp_path_factory.mktemp("dump") / "run.ppw", SCRIPT, chunk_events=4)


def known(*arguments):
    return [{key: value for key, value in row.items() if value is not None}
            for row in view("dump", *arguments)["rows"]]


def test_each_kind_of_event_names_its_arguments(trace):
    fields = "event,kind,peer,bytes,bytes_in,group_id,tag,id,value,rise,frames,text"
    assert known(trace, f"--fields={fields}", "--from=22e-9", "--to=47e-9") == [
        {"event": "sample", "frames": "inner;innermost"},
        {"event": "enter"},
        {"event": "transfer", "kind": "send", "peer": 1, "bytes": 4096, "group_id": 0, "tag": 9},
        {"event": "enter"},
        {"event": "leave"},
        {"event": "collective", "kind": "one-to-all", "peer": 0, "bytes": 8, "bytes_in": 16,
         "group_id": 0},
        {"event": "fork", "kind": "team", "id": 5, "value": 4},
        {"event": "acquire", "kind": "shared", "id": 77},
        {"event": "release", "kind": "shared", "id": 77},
        {"event": "counter", "value": 12, "rise": 12},
        {"event": "counter", "value": 900},
        {"event": "allocate", "bytes": 64, "id": 4096},
        {"event": "free", "id": 4096},
        {"event": "io", "bytes": 20, "bytes_in": 10, "id": 3, "text": "/etc/x"},
        {"event": "mark", "text": "second"},
        {"event": "counter-sample", "rise": 5, "frames": "inner"},
        {"event": "join", "kind": "team", "id": 5, "value": 4},
        {"event": "leave"},
        {"event": "end", "kind": "thread", "id": 1},
    ]
    assert known(trace, "--events=loss", "--fields=kind,value") == [{"kind": "disk", "value": 3}]


def test_a_call_has_its_entry_exit_and_source_even_if_it_began_before_the_window(trace):
    fields = "--fields=name,entry,exit,duration,file,line,caller,call_file,call_line,host,pid,kind"
    place = {"name": "solve", "file": "src/solve.c", "line": 7, "caller": "main", "host": "north",
             "call_file": "main.c", "call_line": 3, "pid": 41}
    assert known(trace, fields, "--events=leave,suspend", "--from=47e-9") == [
        {**place, "entry_ns": 20, "exit_ns": 50, "duration_ns": 30},
        {**place, "entry_ns": 60, "exit_ns": 70, "duration_ns": 10, "kind": "resumed"}]


def test_text_names_each_field_and_ends_with_the_notices(trace):
    assert run("ppwprof", "dump", trace, "--node=1", "--top=3").stdout.splitlines() == [
        "time_ns=15 node=1 thread=0 event=begin depth=0 kind=thread id=1",
        "time_ns=31 node=1 thread=0 event=enter depth=1 name=main",
        "time_ns=45 node=1 thread=0 event=leave depth=1 name=main duration_ns=14",
        "Note: Something was lost."]
    found = run("ppwprof", "dump", trace, "--fields=Event, time", "--search=ALLOC").stdout
    assert found.startswith("event=allocate time_ns=39\nNote")


def test_csv_and_json_agree_and_html_has_a_table(trace):
    done = run("ppwprof", "dump", trace, "--fields=all", "--format=csv")
    assert list(csv.DictReader(io.StringIO(done.stdout))) == [
        {key: "" if value is None else str(value) for key, value in row.items()}
        for row in view("dump", trace, "--fields=all")["rows"]]
    assert "Something was lost" in done.stderr and "planted" in notices("dump", trace)
    assert "/etc/x" in run("ppwprof", "dump", trace, "--format=html").stdout


def test_names_stay_text():
    scripted("odd.ppw", "region f 'name==a, \"b\"\\\x1b[2J'; region g 'name=g(int, long)'\n"
                        "1 enter f; 2 enter g")
    options = "dump", "odd.ppw", "--fields=name"
    assert run("ppwprof", *options).stdout.splitlines() == [
        r'name="=a, \"b\"\\\x1b[2J"', 'name="g(int, long)"']
    assert run("ppwprof", *options, "--format=csv").stdout.splitlines()[1:] == [
        '"\'=a, ""b""\\\\x1b[2J"', '"g(int, long)"']
    assert view(*options)["rows"][0]["name"] == '=a, "b"\\\x1b[2J'


def test_numbers_of_every_length():
    numbers = [number for digits in range(19) for number in (10**digits - 1, 10**digits)]
    numbers.append(2**63 - 1)
    scripted("numbers.ppw", "".join(f"1 free {number}\n" for number in numbers))
    assert [row["id"] for row in view("dump", "numbers.ppw", "--fields=id")["rows"]] == numbers


def test_threads_are_merged_in_order_of_time():
    chance = random.Random(3)
    expected, script = [], ""
    for thread in range(9):
        times = sorted(chance.randrange(50 * thread, 600) for _ in range(chance.randrange(40)))
        script += f"thread start={50 * thread}\n" + "".join(f"{at} mark m\n" for at in times)
        expected += [{"time_ns": at, "thread": thread} for at in times]
    scripted("many.ppw", script, chunk_events=3)
    assert known("many.ppw", "--fields=time,thread") == sorted(
        expected, key=lambda row: (row["time_ns"], row["thread"]))


def test_a_long_trace_streams_and_a_table_stops():
    scripted("long.ppw", "generate functions=10 threads=2 rounds=25000")

    def limit():
        if not SANITIZER:  # whose shadow memory would count
            resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))

    lines = run("sh", "-c", "ppwprof dump long.ppw | wc -l", preexec_fn=limit).stdout
    assert int(lines) == view("check", "long.ppw")["rows"][0]["events"] >= 1_000_000
    child = subprocess.Popen(["ppwprof", "dump", "long.ppw"], stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE)
    assert child.stdout.readline().startswith(b"time_ns=")
    child.stdout.close()
    assert (child.stderr.read(), child.wait()) == (b"", 0)
    assert "first 20000 events" in run("ppwprof", "dump", "long.ppw", "--format=html").stdout


@pytest.mark.parametrize("option, message", [
    ("--fields=name,colour", "not 'colour'"), ("--fields=", "--fields takes"),
    ("--events=dance", "--events takes"), ("--sort=name", "no --sort"), ("--node=9", "no such")])
def test_wrong_usage(trace, option, message):
    done = run("ppwprof", "dump", trace, option, status=2)
    assert message in done.stderr and not done.stdout


def test_a_profile_has_no_events():
    scripted("profile.ppw", "1 enter main", trace=False)
    assert "--trace" in run("ppwprof", "dump", "profile.ppw", status=1).stderr
