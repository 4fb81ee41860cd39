"""In a real browser a report shows in full, fits a phone, and runs and fetches nothing."""

import json
import os
import shutil
import subprocess

import pytest

from fdkit import detect
from fdkit.report import html_page
from report_cases import (
    HOSTILE,
    copies,
    faulty_office,
    hostile_findings,
    part,
    pictures,
    small_fleet,
    words,
)

PROBE = """<body><pre></pre><script>
// Click 85% of the way down the heat map, and say whose findings then show.
function choose(frame) {
  const page = frame.contentDocument, map = page.querySelector(".heat img");
  if (!map) return null;
  const height = map.getBoundingClientRect().height;
  page.querySelector(".heat").scrollTop = 0.85 * height - 100;
  page.querySelector(".heat").scrollIntoView();
  const box = map.getBoundingClientRect();
  page.elementFromPoint(box.left + box.width / 2, box.top + 0.8505 * height).closest("a").click();
  const card = page.querySelector(":target");
  return card.offsetHeight && card.querySelector("bdi").textContent;
}
function look(frame) {
  const page = frame.contentDocument, all = (tag) => [...page.querySelectorAll(tag)];
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    scripts: all("script").length,
    shown: all("bdi").filter((name) => name.offsetWidth).map((name) => name.textContent),
    images: all("img").map((image) => image.naturalWidth),
    deadLinks: all("a[href]").filter((link) => !page.getElementById(link.hash.slice(1))).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    visible: all("article").filter((card) => card.offsetHeight).map((card) => card.id),
    chosen: choose(frame),
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
  });
}
</script><iframe width="400" height="800" src="report.html" onload="look(this)"></iframe>"""


@pytest.fixture
def browse(tmp_path):
    """Open a page in Chromium, as narrow as a phone; gives what it shows and its complaints."""
    if not (chromium := shutil.which("chromium")):
        if "CI" in os.environ:
            pytest.fail("CI needs chromium on PATH")
        pytest.skip("chromium is not on PATH")

    def run(page):
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        (tmp_path / "probe.html").write_text(PROBE)
        flags = [
            "--headless",
            "--no-sandbox",  # which root cannot have
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--allow-file-access-from-files",
            "--enable-logging=stderr",
            f"--user-data-dir={tmp_path / 'profile'}",
            "--dump-dom",
        ]
        command = [chromium, *flags, (tmp_path / "probe.html").as_uri()]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, check=True
        )
        complaints = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
        return json.loads(words(part(done.stdout, "pre"))), complaints

    return run


def test_in_a_browser(browse):
    odd, clusters = hostile_findings()
    for page in html_page(odd), html_page(clusters):
        seen, complaints = browse(page)
        assert "<script>" in seen["shown"]
        assert seen["title"].endswith(odd.table.source)
        assert len(seen["images"]) == len(pictures(page)) >= 3
        assert all(seen["images"])
        assert seen["scripts"] == seen["deadLinks"] == seen["overflow"] == seen["requests"] == 0
        assert not complaints
    # The page's policy blocks every request and script, and Chromium complains of each attempt.
    seen, complaints = browse(page.replace("<main>", f'<main><img src="x.png">{HOSTILE[1]}'))
    assert any("x.png" in line for line in complaints)
    assert seen["title"] != "ran"


def assert_inert_and_whole(seen, complaints):
    assert all(seen["images"])
    assert seen["scripts"] == seen["deadLinks"] == seen["overflow"] == seen["requests"] == 0
    assert not complaints


def test_a_fleet_with_markup_for_names(browse):
    result = detect(small_fleet(HOSTILE), period="day", each_column=True)
    seen, complaints = browse(result.to_html())
    assert_inert_and_whole(seen, complaints)
    assert set(HOSTILE) <= set(seen["shown"])
    assert seen["chosen"] == list(result.findings.members)[int(0.8505 * 8)]


def test_a_log_and_a_thousand_copies_of_it(browse):
    findings = detect(faulty_office(), period="day").findings
    assert_inert_and_whole(*browse(html_page(findings)))
    seen, complaints = browse(html_page(copies(findings, 1000)))
    assert_inert_and_whole(seen, complaints)
    assert seen["visible"] == [f"series-{rank}" for rank in range(1, 7)]
    assert seen["chosen"] == "building 850, main meter"
