"""The reports say what was found, whatever was found, in a page that is small and inert."""

import re
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from fd_cluster import cluster_optim
from fd_core import create
from fd_core.datasets import make_clusters, make_outliers
from fdkit import detect
from fdkit.report import html_page
from fdkit.report.agreement import CLASSICAL
from report_cases import (
    HOSTILE,
    clustering,
    detection,
    hostile_findings,
    ladder,
    part,
    pictures,
    table_of,
    texts,
    words,
    written,
)


def test_the_finding_comes_first_and_the_card_has_the_figures():
    X = ladder(21)
    X[20, 2], X[0] = 100, np.nan
    page = html_page(detection(table_of(X), "boxplot"))
    assert words(part(page, "h1")) == "1 of 20 curves is unusual"
    assert "c20 (unusually high): at t2 its value is 100, where 13.5 would" in words(
        part(page, "header")
    )
    card = words(part(page, "article"))
    assert "Unusually high" in card
    assert "86.5 above the expected 13.5, and higher than all 19 ordinary curves" in card
    assert "c0too many gaps" in words(part(page, 'section id="not-judged"'))
    assert "fdkit detect data.csv" in part(page, 'section id="run"')
    sections = re.findall('<section id="(.*?)"', page)
    assert sections == ["overview", "unusual", "scores", "not-judged", "run"]
    overview, _, scores = pictures(page)
    assert "c20" in written(overview)
    # In SVG y runs downwards.
    flagged, ordinary = (
        [float(mark.get("y")) for mark in scores.iterfind(f".//*[@id='{gid}']//{{*}}use")]
        for gid in ("flagged", "ordinary")
    )
    assert (len(flagged), len(ordinary)) == (1, 19)
    assert flagged[0] < min(ordinary)


def test_the_second_opinions_are_those_of_the_methods():
    X, _ = make_outliers(model=5, random_state=0)
    findings = detection(table_of(X), "tvdmss")
    page = html_page(findings)
    labels = {name: create(name, contamination="auto").fit_predict(X) for name in CLASSICAL}
    seen = set()
    for row in findings.worst_first:
        votes = re.findall("([✓✗]) (.*?)<", part(page, f'article id="curve-{row}"'))
        expected = {
            ("✓" if labels[name][row] == -1 else "✗", title)
            for name, title in CLASSICAL.items()
            if name != "tvdmss"
        }
        assert set(votes) == expected
        seen |= {sign for sign, _ in votes}
    assert seen == {"✓", "✗"}


def test_every_flagged_curve_has_a_card_or_a_row_and_a_share_is_owned_up_to():
    findings = detection(table_of(make_outliers(random_state=0)[0]), contamination=0.2)
    page = html_page(findings)
    section = part(page, 'section id="unusual"')
    assert re.findall("<bdi>c(\\d+)</bdi>", section) == [str(r) for r in findings.worst_first]
    assert "oddest 20%" in section


def test_no_outliers():
    page = html_page(detection(table_of(ladder()), "boxplot"))
    assert words(part(page, "h1")) == "None of the 20 curves is unusual"
    assert 'id="unusual"' not in page
    assert "The oddest of them" in part(page, 'section id="close-calls"')


def test_nothing_judged_is_not_all_clear():
    table = table_of(np.full((2, 6), np.nan), start="2024-01-01")
    page = html_page(detection(table, reference=table_of(ladder())))
    assert words(part(page, "h1")) == "No day could be judged"
    assert "too many gaps" in part(page, "header")
    assert "ordinary" not in words(part(page, "header"))


@pytest.mark.parametrize(("shift", "verdict"), [(0, "looks ordinary"), (-99, "is unusual")])
def test_one_new_curve_against_a_reference(shift, verdict):
    reference = table_of(ladder(29), source="normal.csv")
    today = table_of(ladder()[9:10] + shift, ["today"])
    page = html_page(detection(today, "boxplot", reference))
    assert words(part(page, "h1")) == f"today {verdict}"
    assert "normal.csv" in part(page, 'p class="lead"')
    if shift:
        assert "lower than all 29 reference curves" in words(part(page, "article"))
        assert "1 ordinary curve in 30" in part(page, "article")


def test_groups_and_channels_are_each_compared_with_their_own():
    X = np.stack([np.vstack([ladder(), ladder() + 1000])] * 2, axis=-1)
    X[25, 4, 1] = 500
    table = table_of(X, groups=texts(["low"] * 20 + ["high"] * 20), channels=("volts", "amps"))
    page = html_page(detection(table, "boxplot"))
    card = words(part(page, "article"))
    assert "c25 high Unusually low" in card
    assert "t4 in amps" in card
    assert "lower than all 19 ordinary curves" in card
    titles = [text for text in written(pictures(page)[0]) if "·" in text]
    assert titles == ["low · volts", "low · amps", "high · volts", "high · amps"]


@pytest.mark.parametrize("plugin", [IsolationForest, LocalOutlierFactor])
def test_a_plugin_that_does_not_derive_from_our_base(plugin):
    X = np.random.default_rng(0).normal(size=(40, 6, 2))
    X[7] += 9
    X[7, 4, 1] = 99
    table = table_of(X, channels=("volts", "amps"))
    findings = detect(table, method=plugin()).findings
    page = html_page(findings)
    assert "c7 (unlike the others): at t4 in amps its value is 99" in words(part(page, "header"))
    marked = pictures(page)[-1].findall(".//*[@id='flagged']//{*}use")
    assert len(marked) == findings.flagged.sum()


def test_a_plugin_that_neither_scores_nor_explains():
    X = ladder(21)
    X[20, 2] = -100
    nothing = np.full(21, np.nan)
    findings = replace(
        detection(table_of(X), "boxplot"),
        **dict.fromkeys(("score", "observed", "typical"), nothing),
        kind=texts([""] * 21),
        column=np.full(21, -1),
        method="foreign",
        estimators={"": object()},
    )
    page = html_page(findings)
    assert "at t2 its value is -100, where 12.5 would" in words(part(page, "header"))
    assert 'id="scores"' not in page
    assert "nan" not in words(page).split()


@pytest.mark.parametrize(("period", "length"), [("day", 1), ("week", 7)])
def test_the_calendar(period, length):
    X = ladder(21)
    X[20], X[3] = X[20] + 99, np.nan
    table = table_of(X, start="2024-02-26", period=period)
    calendar = part(html_page(detection(table, "boxplot")), 'section id="calendar"')
    days = re.findall('<a class="(outlier|skipped|normal)" title="(.*?):.*?>(\\d+)<', calendar)
    looks = ["normal"] * 3 + ["skipped"] + ["normal"] * 16 + ["outlier"]
    assert days == [
        (look, str(date), str((date + k).item().day))
        for look, date in zip(looks, table.dates, strict=True)
        for k in range(length)
    ]
    # February 2024 began on a Thursday.
    assert re.search('Feb 2024.*?S</small>(<i></i>){3}<a class="outside">1<', calendar)


def test_a_day_with_several_curves_shows_its_worst():
    X = ladder(21)
    X[10] += 99
    table = replace(table_of(X, start="2024-01-01"), dates=np.full(21, np.datetime64("2024-01-05")))
    page = html_page(detection(table, "boxplot"))
    assert re.findall('<a class="(\\w+)" title', page) == ["outlier"]


def test_clusters_are_described_by_their_members():
    X = np.vstack([ladder(9), ladder(3) + 100, ladder(1) + 50, np.full((1, 6), np.nan)])
    labels = np.array([1] * 9 + [2] * 3 + [0, 0])
    page = html_page(clustering(table_of(X, start="2024-01-01"), labels))
    assert words(part(page, "h1")) == "The 13 days fall into 2 clusters"
    second = words(part(page, 'article id="cluster-2"'))
    assert "3 days, 23% Higher than the others throughout" in second
    assert "Most typical2024-01-11" in second
    assert "2024-01-13" in part(page, 'section id="noise"')
    assert "2024-01-14" in part(page, 'section id="not-judged"')
    signs = re.findall("<b>(.)</b></a>", part(page, 'section id="calendar"'))
    assert "".join(signs) == "111111111222–"


@pytest.mark.parametrize(("k", "headline"), [(1, "form one cluster"), (3, "fall into 3 clusters")])
def test_the_choice_of_k_is_shown(k, headline):
    X, _ = make_clusters(n_clusters=k, random_state=0)
    choice = cluster_optim(X, k_range=range(1, 5))
    findings = clustering(table_of(X), choice.estimator.labels_ + 1, choice=choice)
    page = html_page(findings)
    assert headline in part(page, "h1")
    assert "Number of clusters" in written(pictures(page)[-1])


def test_a_cluster_in_the_middle_is_not_called_the_highest():
    X = np.vstack([ladder(9) + 50, ladder(8), ladder(2) + 100])
    page = html_page(clustering(table_of(X), np.repeat([1, 2, 3], [9, 8, 2])))
    assert re.findall('class="trend">(.*?)<', page) == [
        "Mostly higher than cluster 2, lower than cluster 3",
        "Lower than the others throughout",
        "Higher than the others throughout",
    ]


def test_all_noise_and_very_many_clusters():
    table = table_of(np.stack([ladder(40)] * 2, axis=-1))
    assert "No clusters were found" in html_page(clustering(table, np.zeros(40, int)))
    page = html_page(clustering(table, np.arange(1, 41)))
    assert "<tr><th>40</th>" in page
    assert "28 in 28 smaller clusters" in words(part(page, "header"))


def test_the_page_depends_on_the_findings_alone():
    findings = detection(table_of(make_outliers(40, 10, random_state=0)[0]))
    page = html_page(findings)
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        assert html_page(findings) == page
        assert matplotlib.rcParams["text.usetex"]


@pytest.mark.parametrize("shape", [(100_000, 12), (30, 3000), (60, 20, 14)], ids=str)
def test_large_reports_stay_under_5_mb(shape):
    X = np.random.default_rng(0).normal(size=shape)
    X[::50] = np.nan
    table = table_of(X, start="1900-01-01")
    labels = np.where(table.judged, np.arange(len(X)) % 13 + 1, 0)
    assert len(html_page(detection(table, contamination=0.1)).encode()) < 5e6
    assert len(html_page(clustering(table, labels)).encode()) < 5e6


@pytest.mark.parametrize(
    ("arguments", "headline"),
    [
        ("detect --method msplot", "3 of 61 curves are unusual"),
        ("cluster -k 3 --method fuzzy-cmeans", "The 61 curves fall into 3 clusters"),
    ],
)
def test_from_the_command_line(arguments, headline, data_file, tmp_path):
    report = tmp_path / "report.html"
    command = [*arguments.split(), str(data_file("elnino.csv")), "--report", str(report)]
    subprocess.run([sys.executable, "-m", "fdkit", *command], check=True)
    page = report.read_text(encoding="utf-8")
    assert words(part(page, "h1")) == headline
    assert f"fdkit {arguments.split()[0]}" in part(page, "pre")
    assert not re.search(r"[a-z]\.[A-Z]", words(part(page, "main")))


def test_users_text_stays_text():
    odd, clusters = hostile_findings()
    for page in html_page(odd), html_page(clusters):
        assert "<script" not in page
        assert "<img src=x" not in page
        assert all(name in words(page) for name in HOSTILE)
        assert not any(picture.findall(".//{*}script") for picture in pictures(page))
