"""The reports of `fdkit detect`, `monitor` and `threshold`."""

from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fd_outlier import PCADetector
from fdkit.adapter import ScoredCurves
from fdkit.findings import Detection, Thresholding
from fdkit.plot.assessed import Assessed
from fdkit.plot.axes import date_ticks, title
from fdkit.plot.curves import draw_aside
from fdkit.plot.kinds import headline
from fdkit.plot.marks import Bands
from fdkit.plot.peers import Peers, peers_of
from fdkit.plot.periods import largest_first, period_name
from fdkit.plot.results import MAX_OVERVIEW, draw_cut, draw_groups
from fdkit.plot.sample import Sample
from fdkit.plot.spectra import draw_outlier_map
from fdkit.plot.strips import draw_strip, separating_cut
from fdkit.plot.style import short
from fdkit.report.curve_cards import curve_cards, curve_picture, odd_curve
from fdkit.report.images import (
    CARD_BUDGET,
    NARROW,
    OVERVIEW_BUDGET,
    STRIP_BUDGET,
    WIDE,
    canvas,
    image,
)
from fdkit.report.log import MAX_EPISODES, log_parts
from fdkit.report.months import Calendar, Mark, calendar_of
from fdkit.report.page import MAX_CARDS, MAX_ROWS, noun_of, render, render_curves
from fdkit.report.phrases import caveat, percent

_CLOSE_CARDS, _MAX_ASIDES = 4, 4


def detection_report(findings: Detection) -> str:
    sample, n_flagged = Sample.of_findings(findings), int(findings.flagged.sum())
    peers = peers_of(findings, sample)
    close = findings.close_calls.tolist()[:_CLOSE_CARDS] if findings.judged.sum() > 1 else []
    in_context = findings.expectation is not None
    if in_context:
        parts = log_parts(findings, sample, close)
    else:
        parts = _comparison_parts(findings, sample, peers, close)
    return render_curves(
        "log.html" if in_context else "comparison.html",
        findings,
        sample,
        n_flagged=n_flagged,
        share=percent(n_flagged / max(1, findings.judged.sum())),
        caveat=caveat(next(iter(findings.estimators.values()), None), noun_of(findings)),
        groups=list(peers.values()),
        close=close,
        calendar=_calendar(findings, set(parts["carded"])),
        scores=_scores(findings, sample, peers),
        name_of=lambda row: period_name(findings, row) if in_context else findings.table.names[row],
        what_of=lambda row: headline(findings, row),
        **parts,
    )


def _comparison_parts(
    findings: Detection, sample: Sample, peers: dict[str, Peers], close: list[int]
) -> dict[str, Any]:
    """What comparison.html needs beyond the parts of any detection."""
    groups, overview = list(peers.values()), ""
    n_panels = len(groups) * len(sample.channels)
    if groups:
        found = canvas(WIDE, 4.4, min(n_panels, MAX_OVERVIEW))
        draw_groups(found, findings, sample, groups)
        overview = image(found, OVERVIEW_BUDGET)
    worst = findings.worst_first[:MAX_ROWS].tolist()
    odd = {row: odd_curve(findings, sample, peers, row) for row in worst + close}
    return {
        "overview": overview,
        "n_panels": n_panels,
        "carded": worst[:MAX_CARDS],
        "cards": curve_cards(findings, sample, [odd[row] for row in worst[:MAX_CARDS]]),
        "rest": [odd[row] for row in worst[MAX_CARDS:]],
        "pictures": {row: curve_picture(findings, sample, odd[row]) for row in close},
        "outlier_map": _outlier_map(findings, groups),
        "patterns": _patterns(findings, sample, groups),
        "screened": _screened(findings, sample, groups),
    }


def _outlier_map(findings: Detection, groups: list[Peers]) -> str:
    cells = []
    for peers in groups[:MAX_OVERVIEW]:
        if isinstance(peers.estimator, PCADetector):
            own = Sample.of_table(findings.table, findings.analysed[peers.rows], peers.rows)
            assessed = Assessed(peers.estimator, own, "PCADetector")
            cells += [(peers.name, assessed, channel) for channel in range(len(own.channels))]
    if not cells:
        return ""
    found = canvas(WIDE, 4.4, min(len(cells), MAX_OVERVIEW))
    for ax, (name, assessed, channel) in zip(found, cells, strict=False):
        draw_outlier_map(ax, assessed, channel)
        title(ax, " · ".join(short(w, 20) for w in (name, assessed.sample.channels[channel]) if w))
    return image(found, 2 * STRIP_BUDGET)


def _patterns(findings: Detection, sample: Sample, groups: list[Peers]) -> list[tuple[Any, str]]:
    """The names of each separate pattern's curves, and a picture of the first few patterns."""
    found: list[tuple[Any, str]] = []
    for peers in groups:
        if findings.pattern is None:
            continue
        numbers = findings.pattern[peers.rows]
        for number in np.unique(numbers[numbers > 0]):
            rows, picture = peers.rows[numbers == number], ""
            if len(found) < _MAX_ASIDES:
                picture = _aside(sample, sample.values[rows], peers.bands)
            found.append((sample.names[rows], picture))
    return found[:MAX_ROWS]


def _screened(findings: Detection, sample: Sample, groups: list[Peers]) -> list[tuple[Any, str]]:
    """For each group, the names of the reference curves that were left out, and their picture."""
    found: list[tuple[Any, str]] = []
    for peers in groups:
        if findings.reference is not None and len(
            rows := np.setdiff1d(peers.training, peers.usual)
        ):
            picture = (
                _aside(sample, peers.pool[rows], peers.bands) if len(found) < _MAX_ASIDES else ""
            )
            found.append((findings.reference.names[rows], picture))
    return found[:MAX_ROWS]


def _aside(sample: Sample, curves: FloatArray, bands: Bands) -> str:
    """Curves that are set apart without being flagged, in the channel where they differ most."""
    (ax,) = canvas(NARROW, 2.3)
    _, channel = bands.farthest(curves[0])
    bands.channel(channel).draw(ax, sample.grid)
    draw_aside(ax, sample, curves[..., channel], "")
    sample.label_grid(ax)
    title(ax, short(sample.channels[channel]) * (len(sample.channels) > 1))
    return image([ax], CARD_BUDGET, legend=False)


def _scores(findings: Detection, sample: Sample, peers: dict[str, Peers]) -> str:
    """Each curve's distance from the threshold, which every group has in its own place."""
    margin = findings.score.copy()
    for group in peers.values():
        own = ScoredCurves(findings.flagged[group.rows], margin[group.rows])
        margin[group.rows] -= separating_cut(own, -getattr(group.estimator, "offset_", np.nan))
    rows = np.flatnonzero(findings.judged)
    if len(rows) < 2 or not np.isfinite(margin[rows]).all():
        return ""
    (ax,) = canvas(WIDE, 2.9)
    scored = ScoredCurves(findings.flagged[rows], margin[rows])
    dates = findings.table.dates
    at = rows + 1 if dates is None else dates[rows]
    draw_strip(ax, at, margin[rows], sample.names[rows], scored, 0.0)
    if dates is not None:
        date_ticks(ax)
    ax.minorticks_off()
    ax.set(ylabel="Odder →", yticks=[], xlabel="Position in the file" if dates is None else "")
    return image([ax], STRIP_BUDGET, legend=False)


def _calendar(findings: Detection, carded: set[int]) -> Calendar | None:
    ranks = np.full(len(findings.table), -1)
    for rank, episode in reversed(list(enumerate(largest_first(findings.episodes)))):
        ranks[episode.first : episode.last + 1] = rank

    def mark(row: int) -> Mark:
        link = f"episode-{ranks[row] + 1}" * bool(0 <= ranks[row] < MAX_EPISODES)
        if findings.flagged[row]:
            link = f"curve-{row}" if row in carded else link
            return Mark("outlier", short(headline(findings, row), 40), card=link)
        if ranks[row] >= 0:
            return Mark("episode", f"in episode {ranks[row] + 1}", card=link)
        return Mark("normal", "ordinary")

    urgency = (~findings.judged).astype(np.float64)
    worst_first = findings.worst_first
    urgency[worst_first] = np.arange(len(worst_first), 0, -1) + 1
    return calendar_of(findings, mark, urgency)


def threshold_report(findings: Thresholding) -> str:
    (ax,) = canvas(WIDE, 3.6)
    draw_cut(ax, findings)
    worst = ScoredCurves(findings.flagged, findings.score).worst_first
    picture = image([ax], OVERVIEW_BUDGET)
    return render("threshold.html", findings, findings.source, picture=picture, worst=worst)
