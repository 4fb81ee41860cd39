"""The report of `fdkit detect`."""

import numpy as np

from fdkit.findings import Detection
from fdkit.plot.axes import title
from fdkit.plot.curves import draw_outliers
from fdkit.plot.cuts import draw_strip, parting
from fdkit.plot.sample import Sample
from fdkit.plot.style import short
from fdkit.plot.verdict import Odd, Verdict
from fdkit.report.curve_cards import curve_cards, departure
from fdkit.report.images import (
    MAX_PANELS,
    OVERVIEW_BUDGET,
    STRIP_BUDGET,
    WIDE,
    canvas,
    image,
    report_style,
)
from fdkit.report.months import Calendar, Mark, calendar_of
from fdkit.report.page import MAX_CARDS, MAX_ROWS, noun_of, render, sample_of
from fdkit.report.peers import Peers, peers_of
from fdkit.report.words import caveat, percent, plain_kind


def detection_report(findings: Detection) -> str:
    """One self-contained HTML page on which curves are odd, and why. Save it as UTF-8."""
    sample, noun = sample_of(findings), noun_of(findings)
    peers = peers_of(findings)
    worst_first = findings.worst_first
    listed = [departure(findings, peers, int(row)) for row in worst_first[:MAX_ROWS]]
    with report_style():
        return render(
            "detection.html",
            findings,
            sample,
            n_flagged=len(worst_first),
            share=percent(len(worst_first) / max(1, findings.judged.sum())),
            caveat=caveat(next(iter(findings.estimators.values()), None), noun),
            groups=list(peers.values()),
            overview=_overview(findings, sample, list(peers.values())) if peers else "",
            n_panels=len(peers) * len(sample.channels),
            calendar=_calendar(findings, set(worst_first[:MAX_CARDS].tolist())),
            cards=curve_cards(findings, sample, listed[:MAX_CARDS]),
            rest=listed[MAX_CARDS:],
            scores=_scores(findings, sample, peers),
        )


def _overview(findings: Detection, sample: Sample, groups: list[Peers]) -> str:
    """A panel for each group and channel or, of too many, for those with the most outliers."""
    n_channels = len(sample.channels)
    counts = np.array(
        [np.bincount(findings.channel[g.worst_first].clip(0), minlength=n_channels) for g in groups]
    )
    chosen = np.sort(np.argsort(-counts.ravel(), kind="stable")[:MAX_PANELS])
    blamed = np.where(findings.column < 0, -1, findings.channel)
    found = canvas(WIDE, 4.4, len(chosen))
    for ax, group, channel in zip(found, *np.divmod(chosen, n_channels), strict=True):
        peers = groups[group]
        odd = Odd(peers.worst_first, blamed[peers.worst_first])
        ordinary = peers.rows[~findings.flagged[peers.rows]]
        draw_outliers(ax, sample, channel, ordinary, odd, peers.bands.channel(channel))
        title(ax, " · ".join(short(w, 20) for w in (peers.name, sample.channels[channel]) if w))
    return image(found, OVERVIEW_BUDGET)


def _scores(findings: Detection, sample: Sample, peers: dict[str, Peers]) -> str:
    """Each curve's distance from the line, which every group has in its own place."""
    margin = findings.score.copy()
    for name, group in peers.items():
        own = Verdict(findings.flagged[group.rows], margin[group.rows])
        margin[group.rows] -= parting(own, -getattr(findings.estimators[name], "offset_", np.nan))
    rows = np.flatnonzero(findings.judged)
    if len(rows) < 2 or not np.isfinite(margin[rows]).all():
        return ""
    (ax,) = canvas(WIDE, 2.9)
    verdict = Verdict(findings.flagged[rows], margin[rows])
    dates = findings.table.dates
    at = rows + 1 if dates is None else dates[rows]
    draw_strip(ax, at, margin[rows], sample.names[rows], verdict, 0.0)
    ax.minorticks_off()
    ax.set(ylabel="Odder →", yticks=[], xlabel="Position in the file" if dates is None else "")
    return image([ax], STRIP_BUDGET, legend=False)


def _calendar(findings: Detection, carded: set[int]) -> Calendar | None:
    def mark(row: int) -> Mark:
        if not findings.flagged[row]:
            return Mark("normal", "ordinary")
        what = plain_kind(findings.kind[row], findings.observed[row] >= findings.typical[row])
        return Mark("outlier", short(what, 40), card=f"curve-{row}" * (row in carded))

    urgency = (~findings.judged).astype(np.float64)
    worst_first = findings.worst_first
    urgency[worst_first] = np.arange(len(worst_first), 0, -1) + 1
    return calendar_of(findings, mark, urgency)
