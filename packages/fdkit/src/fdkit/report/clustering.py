"""The report of `fdkit cluster`."""

import numpy as np

from fdkit.findings import Clustering
from fdkit.plot.axes import title
from fdkit.plot.groups import MAX_NUMBERED, choice, draw_clusters
from fdkit.plot.style import CLUSTER_COLOURS, short
from fdkit.report.cluster_cards import cluster_cards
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
from fdkit.report.page import MAX_CARDS, render, sample_of


def clustering_report(findings: Clustering) -> str:
    """One self-contained HTML page on which curves belong together. Save it as UTF-8."""
    sample = sample_of(findings)
    members = {k: findings.members(k) for k in range(1, findings.n_clusters + 1)}
    noise = np.flatnonzero(findings.judged & (findings.cluster == 0))
    centres = findings.centres.reshape(len(members), *sample.values.shape[1:])
    with report_style():
        found = canvas(WIDE, 4.4, min(len(sample.channels), MAX_PANELS))
        for channel, ax in enumerate(found):
            draw_clusters(ax, sample, channel, members, centres, noise)
            title(ax, short(sample.channels[channel]))
        return render(
            "clustering.html",
            findings,
            sample,
            members=members,
            noise=noise,
            overview=image(found, OVERVIEW_BUDGET),
            max_numbered=MAX_NUMBERED,
            calendar=_calendar(findings),
            cards=list(cluster_cards(findings, sample, members, centres)),
            choice=_choice(findings),
            colours=CLUSTER_COLOURS,
        )


def _choice(findings: Clustering) -> str:
    if findings.choice is None or not len(findings.choice.scores):
        return ""
    (ax,) = canvas(WIDE, 2.9)
    choice(findings.choice, ax=ax)
    return image([ax], STRIP_BUDGET, legend=False)


def _calendar(findings: Clustering) -> Calendar | None:
    def mark(row: int) -> Mark:
        if not (number := int(findings.cluster[row])):
            return Mark("noise", "no cluster", sign="–")
        look = f"tint{(number - 1) % len(CLUSTER_COLOURS)}"
        card = f"cluster-{number}" * (number <= MAX_CARDS)
        return Mark(look, f"cluster {number}", str(number), card)

    # Clusters are numbered by falling size, so this shows a day's rarest.
    return calendar_of(findings, mark, np.where(findings.judged, findings.cluster, np.inf))
