"""The pages on logs, fleets, spectra and scores, and what a page adds to the flags."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import fdkit
from fd_cluster import curve_distances
from fd_core.datasets import make_clusters, make_outliers
from fdkit.report import html_page
from report_cases import (
    HOSTILE,
    copies,
    faulty_office,
    office,
    part,
    pictures,
    small_fleet,
    sparse_table,
    words,
    written,
)


def section(page, name):
    return part(page, f'section id="{name}"')


def test_a_log_leads_with_its_largest_episode():
    result = fdkit.detect(faulty_office(), period="day")
    page, found = result.to_html(), result.findings
    early, late = found.episodes
    assert words(part(page, "h1")).startswith("2 episodes")
    assert late.reason in words(part(page, "header"))
    assert found.expectation.basis in words(part(page, "header"))
    assert re.findall('<section id="(.*?)"', page)[:4] == [
        "overview",
        "episodes",
        "calendar",
        "unusual",
    ]
    assert late.reason in words(part(page, 'article class="wide" id="episode-1"'))
    assert early.reason in words(part(page, 'article class="wide" id="episode-2"'))
    assert {"Observed", "Expected", "Episode", "12 Mar"} <= set(written(pictures(page)[0]))
    told = words(section(page, "unusual")).lower()
    assert all(reason.lower() in told for reason in found.reasons[found.flagged])
    assert "2 missing values, neither judged nor drawn" in told
    assert re.search('title="2025-04-15[^"]*" href="#(episode-1|curve-)', page)


def test_a_holiday_is_named_as_text(tmp_path):
    readings = office(60)
    readings["2025-02-19":"2025-02-19"] *= 3
    found = fdkit.detect(readings, period="day").findings
    context = replace(found.expectation, holiday=np.full(60, HOSTILE[1], object), basis=HOSTILE[2])
    page = html_page(replace(found, expectation=context))
    assert f"Wed 19 Feb 2025, {HOSTILE[1]}" in words(section(page, "unusual"))
    assert "<script" not in page
    assert "<img src=x" not in page


@pytest.mark.parametrize(("gain", "verdict"), [(1, "looks ordinary"), (2, "is unusual")])
def test_monitoring_today_so_far(gain, verdict):
    readings = office(30)[:-12]
    readings.iloc[-12:] *= gain
    page = fdkit.monitor(readings, period="day").to_html()
    assert words(part(page, "h1")) == f"Tue 4 Feb 2025 (so far) {verdict}"
    assert "judged on its readings so far" in part(page, "header")
    assert "95% band" in written(pictures(page)[-1])


def test_monitoring_with_too_little_history_is_not_all_clear():
    page = fdkit.monitor(office(5), period="day").to_html()
    assert words(part(page, "h1")) == "No day could be judged"
    assert "too little history" in part(page, "header")


def test_a_fleet_is_ranked_and_tells_a_shared_event_once():
    page = fdkit.detect(small_fleet(), period="day", each_column=True).to_html()
    assert words(part(page, "h1")) == "1 of 8 series has episodes"
    assert re.search("<bdi>(.*?)<", section(page, "ranking"))[1] == "m7"
    assert "19 February 2025" in section(page, "shared")
    assert "19 Feb" not in words(section(page, "series"))
    assert "since 17 March" in part(page, 'article id="series-1"')
    assert "too little history" in section(page, "not-judged")
    links = re.findall('href="#(series-\\d+)"><bdi>(.*?)<', section(page, "heat-map"))
    assert len(links) == 8
    assert all(f"<bdi>{name}<" in part(page, f'article id="{card}"') for card, name in links)


def test_monitoring_a_fleet():
    logs = small_fleet()
    logs.loc[len(logs) - 24 :, "m3"] *= 2
    page = fdkit.monitor(logs, period="day", each_column=True).to_html()
    assert "Sun 13 Apr 2025" in words(section(page, "series"))
    assert "<bdi>m3<" in section(page, "ranking")
    assert "Its oddest day" in section(page, "series")


def test_a_thousand_series_with_many_findings_stay_under_5_mb():
    readings = office(730)
    gains = np.random.default_rng(0).choice([1, 0.2, 3], 730, p=[0.9, 0.05, 0.05])
    found = fdkit.detect(readings * gains.repeat(24), period="day").findings
    assert found.flagged.sum() > 20
    page = html_page(copies(found, 1200))
    assert len(page.encode()) < 5e6
    assert page.count("<article") == 1000
    assert "the first 1,000 of 1,200 series" in page


def test_close_calls_have_their_p_values():
    found = fdkit.detect(make_outliers(contamination=0, random_state=1)[0], alpha=1e-4).findings
    assert not found.flagged.any()
    told = re.findall('id="close-(\\d+)".*?p = (.*?)<', html_page(found), re.DOTALL)
    assert told
    assert told == [(str(row), f"{found.p_value[row]:.2g}") for row in found.close_calls]


def test_a_separate_pattern_is_shown_with_its_members():
    grid = np.linspace(0, 6, 40)
    X = np.sin(grid) + np.random.default_rng(0).normal(0, 0.1, (150, 40))
    X[:33] += 2 * np.cos(grid)
    found = fdkit.detect(X).findings
    members = found.table.names[found.pattern == 1].tolist()
    assert len(members) >= 30
    page = html_page(found)
    assert re.findall("<bdi>(.*?)<", section(page, "patterns")) == members
    assert "Separate pattern" in written(pictures(page)[0])
    assert 'href="#patterns"' in part(page, "header")


def test_a_screened_reference_curve_is_named_and_kept_out_of_the_band():
    X, _ = make_outliers(130, contamination=0, random_state=0)
    X[3] *= 1000
    found = fdkit.detect(X[-2:] + 30, reference=X[:-2]).findings
    page = html_page(found)
    assert re.findall("<bdi>(.*?)<", section(page, "screened")) == [found.reference.names[3]]
    assert "higher than all 127 reference curves" in words(section(page, "unusual"))


def test_pca_has_its_map_and_contributions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1)) * np.hanning(30) + rng.normal(0, 0.01, (60, 30))
    X[7, 5] += 0.3
    page = fdkit.detect(X, method="pca").to_html()
    assert "Q residual" in written(*pictures(section(page, "outlier-map")))
    assert "Adds to Q" in written(*pictures(part(page, 'article id="curve-7"')))


@pytest.mark.parametrize("method", ["auto", "msplot"])
def test_a_sparse_curve_is_quoted_by_a_reading(method):
    table = sparse_table()
    card = part(fdkit.detect(table, method=method).to_html(), 'article id="curve-0"')
    assert float(re.search("<dd><b>(.*?)<", card)[1]) in table.observed[0]
    assert len(pictures(card)[0].findall(".//*[@id='flagged']//{*}use")) == 5
    assert pictures(card)[0].find(".//*[@id='fit']") is not None


def test_the_map_of_clusters_follows_the_methods_distance():
    X, _ = make_clusters(40, random_state=0)
    X *= np.random.default_rng(0).uniform(1, 30, (40, 1))
    found = fdkit.cluster(X, 3, method="kshape").findings
    page = html_page(found)
    assert "aligned to their centre" in page
    (picture,) = pictures(section(page, "map"))
    spots = [
        (float(mark.get("x")), float(mark.get("y")))
        for k in (1, 2, 3)
        for mark in picture.iterfind(f".//*[@id='map-{k}']//{{*}}use")
    ]
    X = X[np.argsort(found.cluster, kind="stable")]
    own = curve_distances(found.estimator, X)[np.triu_indices(40, 1)]
    assert np.corrcoef(pdist(spots), own)[0, 1] > 0.9 > np.corrcoef(pdist(spots), pdist(X))[0, 1]


def test_clusters_have_calendar_names_and_representatives():
    found = fdkit.cluster(office(42), 2, period="day", method="shape").findings
    card = words(part(html_page(found), 'article id="cluster-1"'))
    assert "Weekdays" in card
    (row,) = [r for r in found.estimator.representatives_ if found.cluster[r] == 1]
    assert f"Represented by{found.table.names[row]}" in card


def test_scores():
    page = fdkit.threshold([*range(50), 999, np.nan]).to_html()
    assert words(part(page, "h1")) == "1 of 51 scores is unusual"
    assert words(section(page, "unusual")).endswith("51999")
    assert "not judged: 52" in words(part(page, "header"))
