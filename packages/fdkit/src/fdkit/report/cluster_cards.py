"""A card for each of the largest clusters: its band, and how it differs from the others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Clustering, told_apart
from fdkit.plot.marks import Bands, band, line, lines
from fdkit.plot.sample import Sample
from fdkit.plot.style import DASHES, MUTED, cluster_look
from fdkit.plot.thinning import subsample
from fdkit.report.images import CARD_BUDGET, NARROW, canvas, image
from fdkit.report.page import MAX_CARDS
from fdkit.report.phrases import percent, trend

# Below this membership a curve could as well belong to another cluster.
_SURE = 0.6
_READINGS_OF = 300  # sparse curves in a card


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


def cluster_cards(
    findings: Clustering, sample: Sample, members: dict[int, IntArray], centres: FloatArray
) -> Iterator[Card]:
    bands = {k: Bands.of(sample.values, members[k]) for k in list(members)[:MAX_CARDS]}
    # One scale for all cards, so that the eye can compare them.
    levels = np.concatenate([centres, *(own.outer for own in bands.values())])
    for number, own in bands.items():
        rows, centre = members[number], centres[number - 1]
        others = np.flatnonzero((findings.cluster > 0) & (findings.cluster != number))
        column, channel, values = 0, 0, None
        (ax,) = canvas(NARROW, 2.3)
        if len(others):
            rest = Bands.of(
                findings.analysed.reshape(sample.values.shape) if sample.sparse else sample.values,
                others,
            )
            column, channel = rest.farthest(centre)
            values = told_apart(centre[column, channel], rest.median[column, channel])
            line(ax, sample.grid, rest.median[:, channel], color=MUTED, lw=1.2, ls=DASHES)
        colour = cluster_look(number - 1)[0]
        if sample.sparse:
            readings = sample.values[subsample(rows, _READINGS_OF), :, channel]
            lines(ax, sample.grid, readings, True, color=colour, linewidth=0, alpha=0.4)
        for limits in () if sample.sparse else (own.outer, own.inner):
            band(ax, sample.grid, limits[..., channel], facecolor=colour, alpha=0.2)
        line(ax, sample.grid, centre[:, channel], color=colour, linewidth=2)
        sample.label_grid(ax)
        ends = np.nanmin(levels[..., channel]), np.nanmax(levels[..., channel])
        ax.update_datalim([(sample.grid[0], end) for end in ends])
        ax.autoscale_view(scalex=False)
        weights = findings.membership
        yield Card(
            number=number,
            members=rows,
            share=percent(len(rows) / findings.judged.sum()),
            picture=image([ax], CARD_BUDGET, legend=False),
            column=column,
            channel=channel,
            values=values,
            trend="" if findings.names else trend(centres[..., channel], number),
            n_unsure=0 if weights is None else int(np.sum(weights[rows, number - 1] < _SURE)),
        )
