"""In a real browser a report shows in full, fits a phone, and runs and fetches nothing."""

import json
import os
import shutil
import subprocess

import pytest

from fdkit.report import html_page
from report_cases import HOSTILE, hostile_findings, part, pictures, words

PROBE = """<body><pre></pre><script>
function look(frame) {
  const page = frame.contentDocument, all = (tag) => [...page.querySelectorAll(tag)];
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    scripts: all("script").length,
    shown: all("bdi").filter((name) => name.offsetWidth).map((name) => name.textContent),
    images: all("img").map((image) => image.naturalWidth),
    deadLinks: all("a[href]").filter((link) => !page.getElementById(link.hash.slice(1))).length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
  });
}
</script><iframe width="400" src="report.html" onload="look(this)"></iframe>"""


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
