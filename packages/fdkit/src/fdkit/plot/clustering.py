"""Clusters with their centres, and the choice of their number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fdkit.adapter import input_for
from fdkit.findings import Clustering
from fdkit.plot.axes import Panels, Target, finish, panels
from fdkit.plot.marks import LINE_VALUES, Bands, band, line, lines, opacity_for
from fdkit.plot.sample import Sample
from fdkit.plot.style import FLAGGED, MUTED, TYPICAL, cluster_look, short
from fdkit.plot.thinning import subsample

# Up to this many curves are drawn one by one; of more, each cluster's band.
_FEW = 500
# More clusters than this cannot be told apart by colour and dashes.
MAX_NUMBERED = 16
_CRITERIA = {
    "silhouette": "Silhouette (higher is better)",
    "calinski_harabasz": "Calinski–Harabasz (higher is better)",
    "bic": "BIC (lower is better)",
    "icl": "ICL (lower is better)",
}


def clusters(
    clusterer: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """Draw each cluster's centre over its curves or, of many curves, over its middle 90%.

    Parameters
    ----------
    clusterer : fitted clusterer
        Any with ``predict``, or with ``labels_`` for these very curves. Without
        ``cluster_centers_`` on the grid of `X`, a centre is the mean. Label −1 is drawn as noise.
        Of the clusters after the sixteenth just the centres are drawn, in grey.
        One with ``align``, such as k-Shape, has its curves drawn as aligned to their centres.
    X : array-like, DataFrame or CurveTable
        The curves to label.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        One for each channel drawn.

    Examples
    --------
    >>> from fd_cluster import FunctionalKMeans
    >>> X = [[0, 0], [0, 1], [9, 9], [9, 8]]
    >>> clusters(FunctionalKMeans(2).fit(X), X).get_legend_handles_labels()[1]
    ['Cluster 0 (2)', 'Cluster 1 (2)']
    """
    sample = Sample.of(X, clusterer)
    if hasattr(clusterer, "predict"):
        labels = np.asarray(clusterer.predict(input_for(clusterer, sample.given)))
    elif len(labels := np.asarray(clusterer.labels_)) != len(sample.values):
        raise ValueError(
            f"{type(clusterer).__name__} can label only the {len(labels)} curves that it was "
            f"fitted on, but X has {len(sample.values)}."
        )
    members = {int(k): np.flatnonzero(labels == k) for k in np.unique(labels[labels >= 0])}
    known = np.asarray(getattr(clusterer, "cluster_centers_", ()))
    if len(known) and known[0].size == sample.values[0].size:
        centres = known.reshape(-1, *sample.values.shape[1:])[list(members)]
    else:
        centres = np.array(
            [np.atleast_3d(sample.given)[rows].mean(axis=0) for rows in members.values()]
        )
    sample = aligned(clusterer, sample, np.flatnonzero(labels >= 0))
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        draw_clusters(panel, sample, index, members, centres, np.flatnonzero(labels < 0))
    return finish(list(found.values()))


def aligned(clusterer: Any, sample: Sample, rows: IntArray) -> Sample:
    """The sample with these `rows` aligned to their centres, if the method aligns curves."""
    if not hasattr(clusterer, "align") or not len(rows):
        return sample
    values = np.full_like(sample.values, np.nan)
    given = (
        sample.given.iloc[rows] if hasattr(sample.given, "iloc") else np.asarray(sample.given)[rows]
    )
    values[rows] = np.atleast_3d(clusterer.align(given))
    return replace(sample, values=values, sparse=False)


def cluster_parts(findings: Clustering) -> tuple[Sample, dict[int, IntArray], FloatArray, IntArray]:
    """What `draw_clusters` takes: the curves, each cluster's rows, the centres, and the noise."""
    sample = Sample.of_findings(findings)
    sample = aligned(findings.estimator, sample, np.flatnonzero(findings.cluster))
    members = {k: findings.members(k) for k in range(1, findings.n_clusters + 1)}
    centres = findings.centres.reshape(len(members), *sample.values.shape[1:])
    return sample, members, centres, np.flatnonzero(findings.judged & (findings.cluster == 0))


def draw_clusters(
    ax: Axes,
    sample: Sample,
    channel: int,
    members: dict[int, IntArray],
    centres: FloatArray,
    noise: IntArray,
    names: Sequence[str] = (),
) -> None:
    """`members` maps each cluster's number to its rows, in the order of `centres`."""
    X, grid = sample.values[..., channel], sample.grid
    most = min(_FEW, LINE_VALUES // len(grid))
    few = len(noise) + sum(map(len, members.values())) <= most or sample.sparse
    thin: dict[str, Any] = {"linewidth": 0 if sample.sparse else 0.6, "zorder": 1.5}
    strays = X[subsample(noise, max(most, 10))]
    lines(ax, grid, strays, sample.sparse, color=MUTED, alpha=0.4, label="No cluster", **thin)
    numbered = list(members)[:MAX_NUMBERED]
    for position, number in enumerate(numbered):
        rows = members[number]
        name = f"{number}: {short(names[position], 60)}" if names else f"Cluster {number}"
        colour, dashes = cluster_look(position)
        if few:
            opacity = 0.45 * opacity_for(len(X), 60)
            look = {"color": colour, "alpha": 0.5 if sample.sparse else opacity, **thin}
            lines(
                ax, grid, X[subsample(rows, _FEW)], sample.sparse, gid=f"members-{number}", **look
            )
        elif len(rows):
            opacity = 0.16 * opacity_for(len(numbered), 4)
            band(ax, grid, Bands.of(X, rows).outer, facecolor=colour, alpha=opacity)
        line(
            ax,
            grid,
            centres[position, :, channel],
            color=colour,
            linestyle=dashes,
            linewidth=2.2 if len(grid) <= 200 else 1.2,
            label=f"{name} ({len(rows):,})",
            gid=f"centre-{number}",
        )
    if len(others := centres[MAX_NUMBERED:]):
        label = f"Other centres ({len(others):,})"
        lines(
            ax, grid, others[..., channel], color=MUTED, label=label, gid="centres", linewidth=0.6
        )
    sample.label_grid(ax)
    if numbered:
        _number_centres(ax, grid, centres[:MAX_NUMBERED, :, channel], numbered)


def _number_centres(ax: Axes, grid: FloatArray, centres: FloatArray, numbers: list[int]) -> None:
    """Put each cluster's number on its centre, so that no reader depends on colour."""
    # Each gets a stretch of the axis, and in the middle of that the spot farthest from the others.
    shares = (np.arange(len(centres))[:, None] + np.linspace(0.3, 0.7, 9)) / len(centres)
    spots = grid[0] + shares * (grid[-1] - grid[0])
    rising = np.argsort(grid)
    heights = np.array([np.interp(spots, grid[rising], centre[rising]) for centre in centres])
    look: dict[str, Any] = {"ha": "center", "va": "center_baseline", "fontsize": "small"}
    for position, number in enumerate(numbers):
        own, others = heights[position, position], np.delete(heights[:, position], position, axis=0)
        best = np.abs(others - own).min(axis=0, initial=np.inf).argmax()
        edge = cluster_look(position)[0]
        ring = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": edge, "lw": 1.5}
        ax.text(spots[position, best], own[best], str(number), bbox=ring, **look)


def choice(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the score of each number of clusters, and mark the one that was chosen.

    Parameters
    ----------
    result : ClusterChoice
        What `cluster_optim` returned.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes
        The panel.

    Examples
    --------
    >>> from fd_cluster import cluster_optim
    >>> from fd_core.datasets import make_clusters
    >>> result = cluster_optim(make_clusters(n_clusters=3, random_state=0)[0])
    >>> choice(result).get_legend_handles_labels()[1]
    ['Chosen: 3']
    """
    (panel,) = panels(ax, 1)
    scores = dict(result.scores)
    panel.plot(list(scores), list(scores.values()), "o-", color=TYPICAL, gid="scores")
    best = result.best_k
    if np.isfinite(scores.get(best, np.nan)):
        panel.plot(
            best, scores[best], "D", color=FLAGGED, ms=9, label=f"Chosen: {best}", gid="best"
        )
    else:
        panel.axvline(best, color=FLAGGED, linestyle="dashed", label=f"Chosen: {best}", gid="best")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.set(xlabel="Number of clusters", ylabel=_CRITERIA.get(result.criterion, result.criterion))
    finish([panel])
    return panel
