"""`ppwprof export --as=chrome` writes what Perfetto needs, and reads back as the same run."""
import json
import random
from pathlib import Path

import pytest

from support.product import info, rows, run, view
from support.scripted import scripted

COLUMNS = "node thread path class calls samples self_ns total_ns min_ns max_ns".split()
WORDS = ["enter"] * 4 + ["leave"] * 3 + "unwind suspend resume mark sample".split()


def exported(path):
    run("ppwprof", "export", path, "--as=chrome", "--output=out.json")
    return json.loads(Path("out.json").read_bytes().decode("utf-8"))["traceEvents"]


def costs(path):
    return sorted(([row[column] for column in COLUMNS]
                   for row in view("tree", path, "--by=thread")["rows"]), key=str)


def random_thread(chance):
    time, depth = chance.randrange(50), 0
    yield f"thread start={time} root='(outside functions)'"
    for _ in range(200):
        time += chance.choice([0, 0, 1, 7, 1000, 123_456_789])
        name = chance.choice(["a", "b", "c", "wait", "step"])
        word = chance.choice(WORDS)
        if word in ("enter", "resume"):
            depth += 1
            yield f"{time} {word} {name}"
        elif word == "mark":
            yield f"{time} mark here"
        elif word == "sample":
            yield f"{time} sample 5 {chance.randint(0, min(depth, 1))} {name} leaf"
        elif depth:
            depth -= 1
            yield f"{time} {word}"
    yield f"{time + chance.randrange(3)} exit"


@pytest.mark.parametrize("seed", range(8))
def test_import_of_an_export_has_the_same_calls_and_times(seed):
    chance = random.Random(seed)
    script = ["region wait class=lock kind=operation", "region step kind=phase"]
    for rank in range(chance.randint(1, 3)):
        script.append(f"process rank={rank}")
        for _ in range(chance.randint(1, 3)):
            script += random_thread(chance)
    scripted("run.ppw", "\n".join(script), chunk_events=64)
    exported("run.ppw")
    assert costs("out.json") == costs("run.ppw")
    before, after = info("run.ppw"), info("out.json")
    assert all(before[key] == after[key] for key in ("wall_ns", "nodes", "processes", "threads"))


def test_messages_counters_marks_and_names():
    scripted("run.ppw", """
        counter faults count; region send kind=operation class=outbound
        region receive kind=operation class=inbound
        process rank=0 command=solver; thread name=boss
        100 enter send; 100 transfer 0 1 64 0 5 0; 200 leave
        300 enter send; 300 transfer 0 1 32 0 6 0; 400 leave
        450 counter 0 7; 1500 mark done text=fine; 1500 acquire 0 1
        process rank=1 command=solver; thread
        50 enter receive; 500 transfer 1 0 32 0 6 0; 500 leave
        500 enter receive; 600 transfer 1 0 64 0 5 0; 600 leave""")
    events = exported("run.ppw")

    def of(phase):
        return [each for each in events if each["ph"] == phase]

    starts = {each["id"]: each for each in of("s")}
    assert sorted((starts[end["id"]]["pid"], starts[end["id"]]["ts"], end["pid"], end["ts"],
                   end["bp"]) for end in of("f")) == [
        (1, 0.1, 2, 0.599, "e"), (1, 0.3, 2, 0.499, "e")]
    assert [(each["name"], each["ts"], each["args"]) for each in of("C")] == [
        ("faults", 0.45, {"value": 7})]
    assert [each["args"] for each in of("i") if each["name"] == "done"] == [{"text": "fine"}]
    assert [each["args"]["name"] for each in of("M")][:3] == [
        "rank 0: solver", "boss", "rank 1: solver"]
    assert view("transfers", "out.json")["rows"] == view("transfers", "run.ppw")["rows"]
    assert "locks (1)" in run("ppwprof", "export", "run.ppw", "--as=chrome").stderr


def test_any_name_gives_valid_json():
    scripted("run.ppw", "0 enter 'q\"\\\x01\udcff é'; 1 leave")
    assert exported("run.ppw")[-1]["name"] == 'q"\\\x01\ufffd é'


def test_a_recorded_program_reads_back():
    Path("t.c").write_text("""volatile int sum;
        __attribute__((noinline)) void add(int i) { sum += i; }
        int main(void) { for (int i = 0; i < 1000; i++) add(i); }""")
    run("ppwcc", "t.c", "-o", "t")
    run("ppwrun", "--trace", "--disable-throttling", "--output=run.ppw", "./t")
    exported("run.ppw")
    before, after = rows("run.ppw"), rows("out.json")
    assert after["add"]["calls"] == before["add"]["calls"] == 1000
    # The profile rounds sums of clock ticks, and the trace each event's.
    assert abs(after["main"]["total_ns"] - before["main"]["total_ns"]) < 2000
