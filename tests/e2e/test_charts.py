"""Pictures of views, and the views that exist for their pictures, on runs known by hand."""
import re
import struct
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support.exchanging import exchanges
from support.product import cells, notices, rows, run, view
from support.scripted import scripted

SVG = "{http://www.w3.org/2000/svg}"
CALLS = """
    0 enter main
    0 enter solve; 0 enter step; 100 leave; 100 enter step; 600 leave; 600 leave
    600 enter step; 700 leave; 700 enter "io(int)"; 900 leave; 1000 leave
    thread
    0 enter solve; 0 enter step; 2000 leave; 2000 leave
    thread working=0
    5000 exit
"""


class Picture:
    def __init__(self, *words):
        self.root = ElementTree.fromstring(run("ppwprof", *words, "--format=svg").stdout)
        self.texts = [text.text or "" for text in self.root.iter(f"{SVG}text")]
        self.targets = {shape[0].text: shape for shape in self.root.iter()
                        if shape.get("class") == "target"}

    def box(self, start):
        """Left, top, width and height of the one target whose tooltip starts so."""
        [shape] = [shape for tooltip, shape in self.targets.items() if tooltip.startswith(start)]
        return [float(shape.get(key)) for key in ("x", "y", "width", "height")]

    def fill(self, start):
        """The colour that is painted under that target's top left corner."""
        left, top = self.box(start)[:2]
        [colour] = {box.get("fill") for box in self.root.iter(f"{SVG}rect") if box.get("fill")
                    and (float(box.get("x", -1)), float(box.get("y", -1))) == (left, top)}
        return colour


def ranks(count, peers, slow=None):
    lines = ["region send class=outbound kind=operation"]
    for rank in range(count):
        end = 900 if rank == slow else 100
        sends = "".join(f"{end} transfer 0 {peer % count} 64; " for peer in peers(rank))
        lines.append(f"process rank={rank}; 0 enter main; {end} enter send; {sends}"
                     "1000 leave; 1000 leave")
    return scripted("ranks.ppw", "\n".join(lines), trace=False)


def test_every_chart_of_every_view_is_well_formed():
    exchanges()
    listing = run("ppwprof", "--help").stdout.split("--chart:\n")[1].split("\n\n")[0]
    charts = {line.split()[0]: line.replace(",", "").split()[1:] for line in listing.splitlines()}
    assert charts["transfers"] == ["bytes", "operations", "mean-size"]
    for name, names in charts.items():
        compares = run("ppwprof", name, "a.ppw", status=None).returncode == 2
        inputs = ["a.ppw"] * (2 if compares else 1)
        for chart in names:
            assert Picture(name, *inputs, f"--chart={chart}").texts, (name, chart)


def test_png_and_pdf_need_no_display():
    scripted("a.ppw", CALLS + "notice lost 'Some events were lost.'")
    nowhere = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    run("ppwprof", "a.ppw", "--size=500x300", "--theme=dark", "--output=p.png", env=nowhere)
    assert struct.unpack(">II", Path("p.png").read_bytes()[16:24]) == (500, 300)
    assert run("convert", "p.png", "-format", "%[hex:p{1,1}]", "info:").stdout[:6] == "2D2D2D"
    run("ppwprof", "flame", "a.ppw", "--output=p.PDF", env=nowhere)
    text = run("pdftotext", "p.PDF", "-").stdout
    assert "solve" in text and "Some events were lost." in text


def test_a_function_has_one_colour_everywhere():
    scripted("a.ppw", CALLS)
    flame, threads = Picture("flame", "a.ppw"), Picture("threads", "a.ppw")
    assert flame.fill("io(int)") == threads.fill("Node 0: io(int)") != flame.fill("main")


def test_flame_graph_nests_calls_at_their_widths():
    scripted("a.ppw", CALLS)
    flame = Picture("flame", "a.ppw", "--thread=0", "--size=1024x300")
    left, top, width, height = flame.box("main")
    assert width == 1000
    assert flame.box("solve\nTotal 600 ns (60%)") == [left, top + height, 600, height]
    assert flame.box("step\nTotal 600 ns") == [left, top + 2 * height, 600, height]
    assert flame.box("io(int)") == [left + 600, top + height, 200, height]
    callers = Picture("flame", "a.ppw", "--thread=0", "--callers", "--size=1024x300")
    assert callers.box("step")[1:3] == [top, 700]


def test_flame_difference_colours_what_changed():
    scripted("a.ppw", "0 enter main; 0 enter f; 400 leave; 400 enter g; 800 leave; "
                      "800 enter gone; 900 leave; 1000 leave")
    scripted("b.ppw", "0 enter main; 0 enter f; 700 leave; 700 enter g; 900 leave; 1000 leave")
    found = cells("path base_total_ns new_total_ns self_change_ns", "flame-diff", "a.ppw", "b.ppw")
    assert found == [("main", 1000, 1000, 0), ("main;f", 400, 700, 300), ("main;g", 400, 200, -200),
                     ("main;gone", 100, 0, -100)]
    new = Picture("flame-diff", "a.ppw", "b.ppw", "--size=1024x300")
    slower, faster = bytes.fromhex(new.fill("f\n")[1:]), bytes.fromhex(new.fill("g\n")[1:])
    assert slower[0] > slower[2] and faster[2] > faster[0]
    assert new.box("f\n")[2] == 700 and "gone" not in new.texts
    assert Picture("flame-diff", "a.ppw", "b.ppw", "--chart=base",
                   "--size=1024x300").box("gone")[2] == 100


def test_threads_show_who_did_nothing_but_not_idle_helpers():
    scripted("a.ppw", CALLS)
    columns = "name node self_ns calls self_of_mean"
    assert cells(columns, "threads", "a.ppw", "--function=io") == [
        ("io(int)", 0, 200, 1, 2), ("io(int)", 1, 0, 0, 0)]
    assert cells("name self_ns", "threads", "a.ppw")[:2] == [("step", 700), ("step", 2000)]
    assert cells("self_ns", "threads", "a.ppw", "--function=step", "--to=0.0000002") == [
        (200,), (200,)]
    assert "Mean 1.35 us" in Picture("threads", "a.ppw", "--function=step").texts
    assert "solve; step" in run("ppwprof", "threads", "a.ppw", "--function=s", status=1).stderr
    assert "no function 'x'" in run("ppwprof", "threads", "a.ppw", "--function=x", status=1).stderr


def test_durations_count_whole_calls_in_their_bins():
    scripted("a.ppw", CALLS)
    columns = "min_ns max_ns calls total_ns"
    assert cells(columns, "durations", "a.ppw", "--function=step") == [
        (100, 119, 2, 200), (500, 599, 1, 500), (2000, 2499, 1, 2000)]
    assert cells(columns, "durations", "a.ppw", "--function=step", "--from=0.00000005",
                 "--to=0.000001") == [(100, 119, 1, 100), (500, 599, 1, 500)]
    assert "100 ns to <120 ns: step 2" in Picture("durations", "a.ppw", "--function=step").targets
    assert "no_trace" in notices("durations", scripted("b.ppw", CALLS, trace=False))


def test_durations_agree_with_the_profile():
    edges = [0, 1, 9, 10, 11, 12, 99, 100, 1023, 1024, 10**6 - 1, 10**6, 2**40, 2**52]
    scripted("a.ppw", "generate functions=20 paths=60 threads=3 rounds=20\n" + "".join(
        f"thread; 0 enter e{ns}; {ns} leave\n" for ns in edges))
    bins = view("durations", "a.ppw")["rows"]
    for name, row in rows("profile", "a.ppw").items():
        own = [each for each in bins if each["name"] == name]
        assert sum(each["calls"] for each in own) == (row["calls"] or 0)
        if own:
            assert own[0]["min_ns"] <= row["min_ns"] <= own[0]["max_ns"]
            assert own[-1]["min_ns"] <= row["max_ns"] <= own[-1]["max_ns"]


def test_heat_map_has_a_row_for_each_initiator():
    exchanges()
    sent = Picture("transfers", "a.ppw")
    assert set(sent.targets) == {"From 0, To 0: 0 B", "From 0, To 1: 4.21 KiB", "From 1, To 0: 8 B"}
    assert sent.box("From 0, To 1")[1] == sent.box("From 0, To 0")[1] < sent.box("From 1, To 0")[1]
    assert sent.fill("From 0, To 1") != sent.fill("From 1, To 0")
    small = Picture("transfers", "a.ppw", "--chart=mean-size", "--operation=send", "--max-size=127")
    assert "From 0, To 1: 110 B" in small.targets
    assert "Mean size (sends, up to 127 B)" in small.texts
    assert "leave out" in " ".join(Picture("transfers", "a.ppw", "--group=line").texts)
    assert "64 to 127 B: send 2 (100%)" in Picture("sizes", "a.ppw").targets


def test_thousands_of_nodes_stay_readable():
    ranks(4096, lambda rank: [rank + 1], slow=2731)
    ring = Picture("transfers", "ranks.ppw")
    assert len(ring.targets) == 128 and ring.box("From 64–127, To 64–127: 3.94 KiB")[2] >= 5
    nodes = Picture("operations", "ranks.ppw")
    assert len(nodes.targets) < 1000 and "Node 2,731: Compute 900 ns (90%)" in nodes.targets


def test_pies_and_stacks_add_up():
    exchanges()
    assert {"Compute: 165 ns (55.0%)", "Inbound: 50 ns (16.7%)"} <= set(
        Picture("operations", "a.ppw", "--chart=pie").targets)
    shares = Picture("operations", "a.ppw", "--chart=shares")
    assert abs(shares.box("Node 1: Compute")[3] - shares.box("Node 1: Inbound")[3]) <= 1
    scripted("many.ppw", "".join(f"{n * 10} enter f{n}; {n * 10 + 10} leave;" for n in range(40)))
    assert "30 others: 300 ns (75.0%)" in Picture("many.ppw", "--chart=pie").targets


def test_a_ranked_view_without_charts_gets_bars():
    exchanges()
    assert any("40 ns" in tooltip for tooltip in Picture("locks", "a.ppw").targets)


@pytest.mark.parametrize("options, elements", [
    ("--dimensions=10 --block-size=3", [4, 3, 3]),
    ("--dimensions=[2][4*THREADS] --block-size=THREADS/2", [8, 8, 8]),
    ("--dimensions=2,5 --block-size=* --threads=THREADS+1", [3, 3, 3, 1]),
    ("--dimensions=(1+2)*3 --block-size=[]", [9]),
])
def test_layouts_deal_blocks_as_upc_does(options, elements):
    ranks(3, lambda rank: [])
    assert cells("elements", "distribution", "ranks.ppw", *options.split()) == [
        (count,) for count in elements]
    targets = Picture("distribution", "ranks.ppw", *options.split()).targets
    owners = [int(re.search(r"thread (\d+)", tooltip)[1]) for tooltip in targets]
    assert [owners.count(thread) for thread in sorted(set(owners))] == elements


def test_a_huge_layout_is_one_image():
    ranks(4, lambda rank: [])
    run("ppwprof", "distribution", "ranks.ppw", "--dimensions=[1000000][1000000]", "--block-size=*",
        "--chart=whole", "--size=400x300", "--output=p.png")
    ends = run("convert", "p.png", "-format", "%[hex:p{250,90}] %[hex:p{250,260}]", "info:").stdout
    assert [colour[:6] for colour in ends.split()] == ["440154", "FDE725"]


@pytest.mark.parametrize("words, cause", [
    ("a.ppw --format=svg --chart=x", "bars, pie"),
    ("a.ppw --chart=pie", "svg, png, pdf or html"),
    ("a.ppw --format=svg --size=10x500", "from 160 to 8192"),
    ("a.ppw --format=svg --theme=blue", "light, dark"),
    ("a.ppw --shade=self_ns", "does not apply"),
    ("check a.ppw --format=png", "no chart"),
    ("report a.ppw --output=r.pdf", "a report is html"),
    ("distribution a.ppw --dimensions=4/0", "divides by zero"),
    ("distribution a.ppw --dimensions=N", "whole number or THREADS"),
    ("distribution a.ppw --dimensions=[4][1-1]", "from 1 to"),
    ("distribution a.ppw --dimensions=4 --threads=" + "(" * 99 + "1", "nested too deeply"),
    ("distribution a.ppw --dimensions=9999999999*9999999999", "too large"),
])
def test_wrong_usage_names_the_cause(words, cause):
    scripted("a.ppw", CALLS)
    assert cause in run("ppwprof", *words.split(), status=2).stderr


def test_charts_of_one_view_agree_in_their_series():
    scripted("1.ppw", "0 enter solve; 800 leave; 800 enter setup; 900 leave", nodes=1)
    scripted("2.ppw", "0 enter solve; 400 leave; 400 enter setup; 500 leave", nodes=2)
    for chart in ("time", "lost"):
        legend = Picture("function-scaling", "1.ppw", "2.ppw", f"--chart={chart}").texts[1:3]
        assert legend == ["solve", "setup"]


@pytest.mark.parametrize("chunk_events", [2, 1000])
def test_durations_leave_out_calls_that_were_set_aside(chunk_events):
    scripted("a.ppw", """0 enter main; 0 enter main; 100 enter fiber; 200 suspend; 5000 resume fiber
                         9000 leave; 9000 enter fiber; 30000 leave; 40000 leave; 64000 leave""",
             chunk_events=chunk_events)
    assert cells("name calls total_ns", "durations", "a.ppw") == [
        ("main", 1, 40000), ("main", 1, 64000), ("fiber", 1, 21000)]


def test_durations_under_a_stack_that_chunks_cannot_name():
    depth = 5000
    scripted("a.ppw", "".join(f"{ns} enter down\n" for ns in range(depth)) + "".join(
        f"{depth + ns} leave\n" for ns in range(depth)), chunk_events=500)
    bins = cells("calls total_ns", "durations", "a.ppw")
    assert [sum(column) for column in zip(*bins)] == [depth, depth * depth]


def test_too_many_pairs_are_summed_in_blocks():
    ranks(514, lambda rank: range(514))
    done = run("ppwprof", "transfers", "ranks.ppw", "--format=csv")
    assert "blocks of 2 nodes" in done.stderr
    titles, *lines = done.stdout.splitlines()
    assert titles.startswith("from,from_last,to,to_last,operations,bytes,")
    assert {tuple(map(int, line.split(",")[:6])) for line in lines} == {
        (a, a + 1, b, b + 1, 4, 256) for a in range(0, 514, 2) for b in range(0, 514, 2)}
    assert len(view("transfers", "ranks.ppw", "--node=7")["rows"]) == 514


def test_a_layout_starts_whole_where_one_block_would_fill_the_picture():
    ranks(4, lambda rank: [])
    texts = Picture("distribution", "ranks.ppw", "--dimensions=4000000", "--block-size=*").texts
    assert "The whole array: its first elements are all on one thread." in texts
