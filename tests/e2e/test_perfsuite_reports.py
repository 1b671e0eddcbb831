"""PerfSuite's reports in ppwprof and psprocess."""
import gzip
import os
import random
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support.perfsuite import counting_report, profile_report, save
from support.product import info, notices, rows, run, view
from support.samples import samples
from support.scripted import scripted

COUNTS = counting_report(7, PAPI_TOT_CYC=10**9, PAPI_TOT_INS=25 * 10**8, PAPI_FP_OPS=3 * 10**8)


def lines(*arguments):
    return dict(re.findall(r"^(.+?)\.{3,} (.*)$", run("psprocess", *arguments).stdout, re.M))


@pytest.mark.parametrize("content", [
    COUNTS.encode(), gzip.compress(COUNTS.encode()), COUNTS.encode("utf-16"),
    COUNTS.replace("\n", "\r\n").encode("utf-8-sig"),
    f'<!DOCTYPE hwpcreport SYSTEM "broken.dtd">{COUNTS}'.encode(),
], ids=["plain", "gzip", "utf-16", "windows", "dtd"])
def test_counts_open_by_content(content):
    Path("report").write_bytes(content)
    save("broken.dtd", "<")
    assert rows("counters", "report")["PAPI_TOT_INS"]["value"] == 25 * 10**8
    facts = info("report")
    assert (facts["wall_ns"], facts["date"]) == (2 * 10**9, "2025-03-04T05:06:07")


@pytest.mark.parametrize("path, expected", samples("perfsuite"))
def test_real_reports(path, expected):
    Path("zipped").write_bytes(gzip.compress(path.read_bytes()))
    run("psprocess", "-x", "-o", "again.xml", "zipped")
    for form in (path, "zipped", "again.xml"):
        assert sum(row["samples"] or 0 for row in view(form)["rows"]) == expected["samples"]


def test_a_run_goes_out_through_psprocess():
    scripted("a.ppw", """counter PAPI_TOT_INS count; counter PAPI_TOT_CYC count
        0 enter main; 2000 enter a<b; 7000 counter 0 30; 7000 counter 1 20; 7000 leave; 9000 leave
        thread; 0 enter a<b; 1000 counter 0 6; 1000 counter 1 4; 1000 leave""")
    run("psprocess", "-x", "a.ppw", "-o", "counts.xml")
    counted = rows("counters", "counts.xml")
    assert (counted["PAPI_TOT_INS"]["value"], counted["ipc"]["value"]) == (36, 1.5)
    run("psprocess", "-x", "--profile", "a.ppw", "-o", "profile.xml")
    assert [rows("profile.xml")[name]["self_ns"] for name in ("main", "a<b")] == [4000, 6000]
    assert info("profile.xml")["wall_ns"] == 9000


def test_psprocess_replaces_only_what_it_wrote():
    for name in "a.xml", "b.xml":
        save(name, COUNTS)
    scripted("a.ppw", "0 enter main; 5 leave")
    run("ppwprof", "workspace", "a.pbw", "add", "v1", "a.ppw")
    for name in "a.xml", "a.ppw", "a.pbw":
        before = Path(name).read_bytes()
        assert "would overwrite" in run("psprocess", "-c", "-o", name, "b.xml", status=2).stderr
        assert Path(name).read_bytes() == before
    for _ in range(2):
        run("psprocess", "-c", "-o", "all.xml", "b.xml")


def test_blank_lines_before_the_declaration_are_named():
    save("a.xml", f'\n\n<?xml version="1.0"?>{COUNTS}')
    assert "line 3: XML or text declaration" in run("ppwprof", "a.xml", status=1).stderr


def test_nothing_that_a_document_points_to_is_opened():
    os.mkfifo("pipe")  # opening it would never return
    for declaration, status in [('SYSTEM "pipe"', 0), ('PUBLIC "a" "pipe"', 0),
                                ('[<!ENTITY % x SYSTEM "pipe"> %x;]', 1)]:
        save("a.xml", f"<!DOCTYPE hwpcreport {declaration}>{COUNTS}")
        for tool in ("ppwprof", "psprocess"):
            run(tool, "a.xml", status=status, timeout=60)


def test_multiplexed_counts_are_estimates():
    save("a.xml", counting_report(7, multiplexed="yes", PAPI_L1_DCM=5))
    assert rows("counters", "a.xml")["PAPI_L1_DCM"]["status"] == "estimated"
    assert lines("a.xml")["Multiplexed"] == "yes"


def test_profiles_give_functions_lines_and_a_comparison():
    both = profile_report(1) + profile_report(2, (1, 2))
    save("a.xml", f"<multihwpcprofilereport>{both}</multihwpcprofilereport>")
    profile = rows("a.xml")
    assert (profile["relax"]["samples"], profile["relax"]["self_ns"]) == (43, 43 * 10**7)
    assert profile["[libm.so]"]["PAPI_TOT_CYC"] == 4 * 10**7
    assert [row["samples"] for row in view("lines", "a.xml")["rows"]] == [31, 12]
    run("ppwprof", "workspace", "w.pbw", "add", "old", "a.xml")
    assert rows("scaling", "w.pbw", key="nodes")[2]["wall_ns"] == 2 * 10**9


def test_import_joins_files_and_overwrites_no_report():
    names = [save(f"{thread}.xml", counting_report(7, thread, A=thread + 1)) for thread in (1, 0)]
    run("ppwprof", "import", *names, "--output=a.ppw")
    assert (info("a.ppw")["processes"], info("a.ppw")["threads"]) == (1, 2)
    assert rows("counters", "a.ppw", "--thread=1")["A"]["value"] == 2
    for command in (["ppwprof", "import"], ["ppwprof"], ["psprocess"]):
        assert "overwrite" in run(*command, "0.xml", "--output=0.xml", status=2).stderr
    assert "PPW file already" in run("ppwprof", "import", "a.ppw", "-o", "b.ppw", status=1).stderr
    assert "also reads: PerfSuite" in run("ppwprof", save("c.xml", "<c/>"), status=1).stderr


def test_what_is_skipped_is_counted():
    text = profile_report(1).replace("<period>", "<odd/><odd/><period>").replace(">42<", ">45<")
    assert notices(save("a.xml", text))["import_skipped"] == (
        "Left out: <odd> elements (2), samples without an address (3).")


@pytest.mark.parametrize("text, cause", [
    ('<!DOCTYPE a [<!ENTITY x SYSTEM "a.xml">]><hwpcreport>&x;</hwpcreport>', "entity declar"),
    ('<!DOCTYPE a SYSTEM "a.dtd"><hwpcreport>&x;</hwpcreport>', "no DTD is loaded"),
    ("<hwpcreport>" + "<a>" * 100000, "nested too deeply"),
    (COUNTS[:-30], "ends before it is complete"),
    (COUNTS.replace(">300000000<", ">3,000<"), "line 12: <hwpcevent> has '3,000'"),
    (COUNTS.replace("1000.000", "1000,5"), "<clockspeed> has '1000,5'"),
    ("<multihwpcreport/>", "holds no PerfSuite report"),
], ids=range(7))
def test_bad_report_names_its_cause(text, cause):
    for tool in ("ppwprof", "psprocess"):
        assert cause in run(tool, save("a.xml", text), status=1).stderr


def test_changed_reports_never_crash():
    chance = random.Random(7)
    for _ in range(30):
        parts = re.split(r'(?<=[>"])([^<>"]+)(?=[<"])', chance.choice([COUNTS, profile_report(1)]))
        for place in chance.sample(range(1, len(parts), 2), 2):
            parts[place] = chance.choice(["", "0", "1e300", "-1", str(2**63 - 1), "??", "1e-300"])
        save("a.xml", "".join(parts))
        for tool in ("ppwprof", "psprocess"):
            done = run(tool, "a.xml", status=None)
            assert done.returncode in (0, 1) and "records are invalid" not in done.stderr


def test_text_has_counts_and_only_the_metrics_that_they_allow():
    text = lines(save("a.xml", COUNTS.replace("solver", "sol&#155;ver")))
    assert (text["PAPI_TOT_CYC"], text["Brand"], text["Command"]) == ("1000000000", "Abacus",
                                                                      "sol?ver")
    assert {value for label, value in text.items() if "MFLOPS" in label} == {"300.000", "150.000"}
    assert "2.500" in text.values() and not any("miss" in label.lower() for label in text)
    assert "Brand" not in lines("-b", "a.xml")


def test_own_metrics_in_xml():
    save("m.xml", """<psmetrics><metric><name>odd</name><description>Odd</description><definition>
        <apply><divide/><apply><abs/><apply><minus/><cn>1</cn><ci>l1cacheline</ci></apply></apply>
        <apply><times/><ci>CPUSECS</ci><cn>2</cn></apply></apply></definition></metric>
        <metric name="never"><apply><divide/><cn>1</cn><cn>0</cn></apply></metric></psmetrics>""")
    document = ElementTree.fromstring(run("psprocess", "-x", "-m", "m.xml",
                                          save("a.xml", COUNTS)).stdout)
    assert [(m.get("name"), float(m.text)) for m in document.iter("metric")] == [("odd", 31.5)]


def test_combining_gives_the_spread_and_can_be_undone():
    for pid, value in enumerate((1, 2, 6)):
        save(f"r.{pid}.xml", counting_report(pid, A=value))
    run("psprocess", "-c", "--glob", "r.*.xml", "-o", "all.xml")
    assert ElementTree.parse("all.xml").getroot().tag == "multihwpcreport"
    spread = re.search(r"^A\n(.*)", run("psprocess", "all.xml").stdout, re.MULTILINE)[1]
    assert [float(word) for word in spread.split()] == pytest.approx([1, 6, 2, 3, 7**0.5, 9])
    run("psprocess", "--extract", "all.xml")
    assert lines("all.2.xml")["A"] == "6"
    assert "exists" in run("psprocess", "--extract", "all.xml", status=1).stderr
    mixed = run("psprocess", "-c", "all.xml", save("p.xml", profile_report(1)), status=1)
    assert "either counts or profiles" in mixed.stderr


def test_profile_text_and_threshold():
    text = run("psprocess", "-t", "10", save("a.xml", profile_report(1))).stdout
    assert re.search(r"^ +10 +23\.81% +95\.24%  relax:/src//grid\.c:9$", text, re.MULTILINE)
    assert "libm" not in text


def test_function_keeps_the_lines_that_headers_gave_it():
    inlined = '<file name="/a.h"><function name="relax"><line lineno="7">5</line></function></file>'
    save("a.xml", profile_report(1).replace("<file", inlined + "<file", 1))
    assert [(row["samples"], row["callsite"]) for row in view("a.xml")["rows"]
            if row["name"] == "relax"] == [(45, "grid.c:7")]
    assert [row["samples"] for row in view("lines", "a.xml")["rows"]] == [30, 10, 5]
