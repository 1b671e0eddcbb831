"""The report and views' pages, as headless Chromium shows them."""
import html
import json
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from support.exchanging import SCRIPT, SOURCE, exchanges
from support.product import run
from support.scripted import scripted

HOSTILE = '</title></svg></script><b id="planted">&amp;"'

# Uses the report in a frame as a reader would, and prints what it saw.
READER = """<iframe src="report.html" width="1280" height="800"></iframe><pre></pre><script>
onload = async () => {
  const frame = frames[0], page = frame.document, all = query => [...page.querySelectorAll(query)];
  const shown = element => element.getClientRects().length > 0;
  const names = id => all(`#${id} tbody tr`).filter(shown)
    .map(row => row.cells[0].lastChild.textContent);
  const press = (query, label) => all(query).find(each => each.textContent === label).click();
  const seen = {sections: all('section[id]').map(each => each.id), planted: all('#planted').length,
                contents: all('nav a').map(each => each.hash.slice(1)), ranked: names('profile'),
                tooltips: all('#flame svg title').map(each => each.textContent),
                overflows: page.documentElement.scrollWidth > frame.innerWidth};
  seen.clipped = all('figure > svg text').filter(shown).filter(text => {
    const inner = text.getBoundingClientRect();
    const outer = text.closest('figure').firstElementChild.getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right ||
      inner.top < outer.top || inner.bottom > outer.bottom;
  }).map(text => text.textContent);
  press('#profile th button', 'Name');
  seen.sorted = names('profile');
  press('#transfers button', 'Mean size');
  seen.charts = all('#transfers figure > svg').filter(shown)
    .map(each => each.getAttribute('aria-label'));
  seen.unfolded = names('tree').length;
  all('#tree td button:enabled').forEach(each => each.click());
  seen.folded = names('tree').length;
  await new Promise(done => {
    frame.addEventListener('hashchange', done);
    press('#profile a', 'recv');
  });
  const line = page.querySelector(':target');
  seen.line = shown(line) && line.lastChild.textContent;
  const ink = () => frame.getComputedStyle(all('#flame text')[0]).fill;
  page.documentElement.classList.remove('dark');
  seen.inks = [ink(), page.documentElement.classList.add('dark') || ink()];
  document.querySelector('pre').textContent = JSON.stringify(seen);
};
</script>"""


def sections(page):
    return re.findall(r'<section id="([^"]+)"', page)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_workspace_report_works_in_chromium():
    script = SCRIPT.replace("enter work", f"enter '{HOSTILE}'") + f"notice odd '{HOSTILE}'"
    sources = {"/src/ring.c": SOURCE.replace("line 4", HOSTILE)}
    run("ppwprof", "workspace", "w.pbw", "add", HOSTILE, exchanges())
    run("ppwprof", "workspace", "w.pbw", "add", "new", scripted("b.ppw", script, sources=sources))
    run("ppwprof", "report", "w.pbw", "--output=report.html")
    Path("reader.html").write_text(READER)
    # Chromium's sandbox cannot start as root or in a container. The pages are the test's own.
    page = run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
               "--disable-background-networking", "--disable-component-update",
               "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-dev-shm-usage",
               "--allow-file-access-from-files", f"--user-data-dir={Path.cwd()}/profile",
               "--virtual-time-budget=60000", "--dump-dom", Path("reader.html").resolve().as_uri(),
               env={"HOME": str(Path.cwd())}, timeout=300).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page)[1]))
    assert {"scaling", "compare", "flame-diff", "profile", "transfers"} <= set(seen["sections"])
    assert seen["contents"] == seen["sections"]
    assert seen["planted"] == 0 and HOSTILE in seen["ranked"] and seen["line"] == HOSTILE
    assert any(tooltip.startswith(HOSTILE) for tooltip in seen["tooltips"])
    assert seen["clipped"] == [] and not seen["overflows"]
    assert seen["sorted"][-5:] == ["get", "lock", "main", "recv", "send"] != seen["ranked"][-5:]
    assert seen["charts"] == ["Mean size"]
    assert 0 < seen["folded"] < seen["unfolded"]
    assert seen["inks"] == ["rgb(36, 41, 43)", "rgb(238, 238, 236)"]


def test_a_run_report_is_self_contained_and_names_what_is_missing():
    scripted("a.ppw", SCRIPT + "notice lost 'Some events were lost.'", trace=False)
    page = run("ppwprof", "report", "a.ppw").stdout
    assert {"profile", "flame", "transfers", "info"} <= set(sections(page))
    assert not {"durations", "scaling", "compare"} & set(sections(page))
    assert "Call Durations: Record with ppwrun --trace." in page
    assert page.count("Some events were lost.") == 1
    links = re.findall(r'(?:href|src)="(.*?)"', page)
    assert links and all(link.startswith(("#", "data:")) for link in links)


def test_a_long_source_is_cut_to_the_lines_that_rows_lead_to():
    text = "".join(f"line {number}\r\n" for number in range(1, 5001))
    scripted("a.ppw", "region f at=/s/f.c:3000; line f /s/f.c:3002 2 2000000; 0 enter f; 9 leave",
             sources={"/s/f.c": text})
    page = run("ppwprof", "report", "a.ppw").stdout
    assert "<span>~2.00 ms</span><span>3002</span>line 3002</div>" in page
    assert "line 2000" not in page and "(excerpts)" in page


def test_a_failed_report_keeps_the_old_one():
    run("ppwprof", "workspace", "w.pbw", "add", "v", exchanges())
    Path("a.ppw").unlink()
    Path("r.html").write_text("old")
    assert "no run to show" in run("ppwprof", "report", "w.pbw", "-o", "r.html", status=1).stderr
    assert Path("r.html").read_text() == "old"


def test_any_view_is_a_page_and_any_bytes_stay_text():
    name = HOSTILE + "\x1b\udcff\uffff"
    scripted("a.ppw", f"0 enter '{name}'; 0 enter g; 10 leave; 50 leave")
    shown = HOSTILE + "\\x1b\ufffd\\uffff"
    picture = ElementTree.fromstring(run("ppwprof", "flame", "a.ppw", "--format=svg").stdout)
    assert shown in [element.text for element in picture.iter()]
    page = run("ppwprof", "a.ppw", "--format=html", "--top=1", "--theme=dark").stdout
    assert HOSTILE not in page and shown in html.unescape(page)
    assert page.count("<figure") == 2 and "top 1 of 2 rows" in page and 'class="dark"' in page
    assert "wall_ns" in run("ppwprof", "info", "a.ppw", "--format=html").stdout


def test_a_report_does_not_replay_a_long_trace():
    exchanges()
    replaying = {"durations", "waits", "critical-path", "constraints"}
    assert replaying <= set(sections(run("ppwprof", "report", "a.ppw", "--max-events=0").stdout))
    page = run("ppwprof", "report", "a.ppw", "a.ppw", "--max-events=5").stdout
    assert {"findings", "timeline", "scaling"} <= set(sections(page))
    assert not replaying & set(sections(page))
    for reason in "Use ppwprof waits", "findings come from the profile", "out for long traces":
        assert reason in page
