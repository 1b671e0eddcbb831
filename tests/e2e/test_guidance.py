"""What leads a newcomer from one answer to the next: help, hints and the report as text."""
import os
import re
from pathlib import Path

from support.product import notices, rows, run
from support.scripted import scripted
from support.stepping import stepping


def test_a_view_has_help_of_its_own():
    told = run("ppwprof", "scaling", "--help").stdout
    assert "--weak" in told and "--format" in told
    assert "--callers" not in told and "critical-path" not in told
    assert "--help" in run("ppwprof", "help", status=2).stderr


def test_a_column_is_sorted_by_its_title():
    scripted("a.ppw", "0 enter long; 90 enter often; 91 leave; 91 enter often; 92 leave; 99 leave")
    assert list(rows("a.ppw", "--sort=Calls"))[0] == "often"
    assert list(rows("a.ppw", "--sort=self"))[0] == "long"


def test_a_missing_run_beside_a_spool_points_to_recovery():
    assert "--recover" not in run("ppwprof", "job.ppw", status=1).stderr
    Path(".ppw-spool-abc").mkdir()
    assert "ppwrun --recover job.ppw" in run("ppwprof", "job.ppw", status=1).stderr


def test_a_hung_run_says_where_the_few_stood_before_the_many():
    calls = ["Barrier@a.c:9"] * 3 + ["Recv@a.c:4"] + ["Barrier@a.c:9"] * 2
    scripted("a.ppw", "\n".join(f"process rank={rank} complete=0; 0 enter {call}; 100 exit"
                                for rank, call in enumerate(calls)))
    for name in "findings", "last-calls":
        told = notices(name, "a.ppw")
        assert "no_findings" not in told
        assert told["stops"].endswith("1 in Recv (a.c:4) on node 3; "
                                      "5 in Barrier (a.c:9) on nodes 0, 1, 2, 4 and others.")


def test_the_profile_names_what_was_throttled():
    scripted("a.ppw", "region tiny throttled=1; 0 enter main; 1 enter tiny; 2 leave; 9 leave")
    assert "Throttled: tiny." in notices("a.ppw", "--by=thread")["throttled"]


def test_the_slowest_step_comes_with_its_range():
    options = re.findall(r"--\S+", notices("steps", stepping())["slowest_step"])
    assert options == ["--from=0.000006", "--to=0.000009"]
    assert rows("steps.ppw", *options)["stall"]["calls"] == 1


def test_single_runs_tell_of_more_calls_without_a_verdict():
    for name, count in ("old", 10), ("new", 13):
        scripted(f"{name}.ppw", "\n".join(f"{at}000000 enter halo; {at + 1}000000 leave"
                                          for at in range(count)))
    row = rows("compare", "old.ppw", "new.ppw")["halo"]
    assert (row["verdict"], row["cause"]) == ("unclear", "more calls")


def test_every_efficiency_fits_a_wide_terminal():
    told = run("ppwprof", "scaling", stepping("3.ppw", 3), stepping(), "--width=110").stdout
    assert told.splitlines()[0].endswith("Serialisation  Transfer") and "not fit" not in told


def test_a_report_is_text_on_request_and_on_a_terminal():
    scripted("a.ppw", "notice lost 'Some was lost.'; 0 enter 'main\x1b[2J'; 9 leave")
    text = run("ppwprof", "report", "a.ppw", "--format=text").stdout
    assert {"findings", "profile", "tree", "info"} <= set(re.findall(r"(?m)^== (\S+):", text))
    assert text.count("Some was lost.") == 1 and "\x1b" not in text and "<html" not in text
    run("ppwprof", "report", "a.ppw", "--output=r.txt")
    assert Path("r.txt").read_text() == text
    on_terminal = run("script", "-qec", "ppwprof report a.ppw", os.devnull, input="").stdout
    assert "== profile" in on_terminal
