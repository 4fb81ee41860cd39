"""The report of `fdkit cluster`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Clustering, told_apart
from fdkit.plot.axes import title
from fdkit.plot.groups import choice, draw_clusters
from fdkit.plot.marks import Bands, band
from fdkit.plot.sample import Sample
from fdkit.plot.style import CLUSTER_COLOURS, MUTED, cluster_look, short
from fdkit.report.images import MAX_PANELS, NARROW, WIDE, canvas, image, report_style
from fdkit.report.months import Calendar, Mark, calendar_of
from fdkit.report.page import MAX_ROWS, render
from fdkit.report.words import percent, trend

MAX_CARDS = 12
_OVERVIEW_BUDGET, _CARD_BUDGET = 900_000, 100_000
# Below this membership a curve could as well belong to another cluster.
_SURE = 0.6


@dataclass(frozen=True)
class Card:
    """A cluster, and the point at which its centre differs most from the others' median."""

    number: int
    members: IntArray
    share: str
    picture: str
    column: int
    channel: int
    values: tuple[str, str] | None
    trend: str
    n_unsure: int


def clustering_report(findings: Clustering) -> str:
    """One self-contained HTML page on which curves belong together. Save it as UTF-8."""
    table = findings.table
    sample = Sample.of_table(table, findings.analysed, np.arange(len(table)))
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
            members=members,
            noise=noise,
            channels=sample.channels,
            overview=image(found, _OVERVIEW_BUDGET),
            max_panels=MAX_PANELS,
            calendar=_calendar(findings),
            cards=list(_cards(findings, sample, members, centres)),
            choice=_choice(findings),
            colours=CLUSTER_COLOURS,
            max_rows=MAX_ROWS,
        )


def _cards(
    findings: Clustering, sample: Sample, members: dict[int, IntArray], centres: FloatArray
) -> Iterator[Card]:
    bands = {k: Bands.of(sample.values, members[k]) for k in list(members)[:MAX_CARDS]}
    levels = [*centres, *(limit for own in bands.values() for limit in own.outer)]
    for number, own in bands.items():
        rows, centre = members[number], centres[number - 1]
        others = np.flatnonzero(findings.judged & (findings.cluster != number))
        column, channel, values = 0, 0, None
        (ax,) = canvas(NARROW, 2.3)
        if len(others):
            rest = Bands.of(sample.values, others)
            column, channel = rest.farthest(centre)
            values = told_apart(centre[column, channel], rest.median[column, channel])
            ax.plot(sample.grid, rest.median[:, channel], color=MUTED, lw=1.2, ls=(0, (4, 3)))
        colour = cluster_look(number - 1)[0]
        for limits in own.outer, own.inner:
            band(ax, sample.grid, limits[..., channel], facecolor=colour, alpha=0.2)
        ax.plot(sample.grid, centre[:, channel], color=colour, linewidth=2)
        sample.label_grid(ax)
        # One scale for all cards, so that the eye can compare them.
        ends = [pick(level[:, channel]) for level in levels for pick in (np.min, np.max)]
        ax.update_datalim([(sample.grid[0], end) for end in ends])
        ax.autoscale_view(scalex=False)
        weights = findings.membership
        yield Card(
            number=number,
            members=rows,
            share=percent(len(rows) / findings.judged.sum()),
            picture=image([ax], _CARD_BUDGET, legend=False),
            column=column,
            channel=channel,
            values=values,
            trend=trend(centres[..., channel], number),
            n_unsure=0 if weights is None else int(np.sum(weights[rows, number - 1] < _SURE)),
        )


def _choice(findings: Clustering) -> str:
    if findings.choice is None or not len(findings.choice.scores):
        return ""
    (ax,) = canvas(WIDE, 2.9)
    choice(findings.choice, ax=ax)
    return image([ax], _CARD_BUDGET, legend=False)


def _calendar(findings: Clustering) -> Calendar | None:
    names, judged = findings.table.names, findings.judged

    def mark(row: int) -> Mark:
        name, number = short(names[row], 40), int(findings.cluster[row])
        if not judged[row]:
            return Mark("skipped", f"{name}: not judged")
        if not number:
            return Mark("noise", f"{name}: no cluster", sign="–")
        look = f"tint{(number - 1) % len(CLUSTER_COLOURS)}"
        card = f"cluster-{number}" * (number <= MAX_CARDS)
        return Mark(look, f"{name}: cluster {number}", str(number), card)

    # Clusters are numbered by falling size, so this shows a day's rarest.
    return calendar_of(findings.table, mark, np.where(judged, findings.cluster, np.inf))
