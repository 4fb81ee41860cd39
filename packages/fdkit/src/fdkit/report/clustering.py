"""The report of `fdkit cluster`."""

from typing import Any

import numpy as np
from scipy.linalg import eigh

from fd_cluster import curve_distances
from fdkit.adapter import input_for
from fdkit.findings import Clustering
from fdkit.plot.axes import title
from fdkit.plot.clustering import MAX_NUMBERED, choice, cluster_parts, draw_clusters
from fdkit.plot.results import MAX_OVERVIEW
from fdkit.plot.style import CLUSTER_COLOURS, cluster_look, short
from fdkit.plot.thinning import subsample
from fdkit.report.cluster_cards import cluster_cards
from fdkit.report.images import OVERVIEW_BUDGET, STRIP_BUDGET, WIDE, canvas, image
from fdkit.report.months import Calendar, Mark, calendar_of
from fdkit.report.page import MAX_CARDS, render_curves

# The map takes a distance for every pair, and DTW's cost grows with the square of the length.
_MAP_CURVES, _MAP_VALUES, _LEAST_MAP = 300, 100_000, 30


def clustering_report(findings: Clustering) -> str:
    sample, members, centres, noise = cluster_parts(findings)
    found = canvas(WIDE, 4.4, min(len(sample.channels), MAX_OVERVIEW))
    for channel, ax in enumerate(found):
        draw_clusters(ax, sample, channel, members, centres, noise, findings.names)
        title(ax, short(sample.channels[channel]))
    return render_curves(
        "clustering.html",
        findings,
        sample,
        members=members,
        noise=noise,
        overview=image(found, OVERVIEW_BUDGET),
        aligned=hasattr(findings.estimator, "align"),
        representatives=hasattr(findings.estimator, "representatives_"),
        max_numbered=MAX_NUMBERED,
        calendar=_calendar(findings),
        cards=list(cluster_cards(findings, sample, members, centres)),
        map=_map(findings),
        choice=_choice(findings),
        colours=CLUSTER_COLOURS,
    )


def _map(findings: Clustering) -> str:
    """A sample of the curves, placed by classical scaling of the method's own distances."""
    numbers = range(1, min(findings.n_clusters, MAX_NUMBERED) + 1)
    size = np.clip(_MAP_VALUES // findings.analysed[0].size, _LEAST_MAP, _MAP_CURVES)
    rows = subsample(np.flatnonzero(np.isin(findings.cluster, numbers)), size)
    if len(numbers) < 2 or len(rows) < 3:
        return ""
    rows = np.union1d(rows, [findings.members(number)[0] for number in numbers])
    X = input_for(findings.estimator, findings.analysed[rows])
    squares = curve_distances(findings.estimator, X) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    variances, axes = eigh(-squares / 2, subset_by_index=[len(rows) - 2, len(rows) - 1])
    y, x = (axes * np.sqrt(variances.clip(0))).T
    (ax,) = canvas(WIDE, 4.0)
    for number in numbers:
        own = findings.cluster[rows] == number
        look: dict[str, Any] = {
            "color": cluster_look(number - 1)[0],
            "marker": "os^Dv"[(number - 1) % 5],
        }
        label = f"Cluster {number}"
        ax.plot(
            x[own],
            y[own],
            ls="none",
            ms=5,
            mew=0,
            alpha=0.75,
            label=label,
            gid=f"map-{number}",
            **look,
        )
    ax.set(xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set_visible(False)
    return image([ax], STRIP_BUDGET)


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
        name = f", {findings.names[number - 1]}" if findings.names else ""
        card = f"cluster-{number}" * (number <= MAX_CARDS)
        return Mark(look, f"cluster {number}{name}", str(number), card)

    # Clusters are numbered by falling size, so this shows a day's rarest.
    return calendar_of(findings, mark, np.where(findings.judged, findings.cluster, np.inf))
