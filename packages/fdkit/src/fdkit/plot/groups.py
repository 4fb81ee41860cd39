"""Clusters with their centres, and the choice of their number."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fdkit.plot.axes import Panels, Target, finish, panels
from fdkit.plot.crowd import at_most
from fdkit.plot.marks import LINE_VALUES, Bands, band, bundle, fading, line
from fdkit.plot.sample import Sample
from fdkit.plot.style import FLAGGED, MUTED, TYPICAL, cluster_look
from fdkit.plot.verdict import input_for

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
    X, channel, ax
        As for `outliers`.

    Returns
    -------
    Axes, or an array of them
    """
    sample = Sample.of(X, clusterer)
    if hasattr(clusterer, "predict"):
        labels = np.asarray(clusterer.predict(input_for(clusterer, sample)))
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
        centres = np.array([sample.values[rows].mean(axis=0) for rows in members.values()])
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        draw_clusters(panel, sample, index, members, centres, np.flatnonzero(labels < 0))
    return finish(list(found.values()))


def draw_clusters(
    ax: Axes,
    sample: Sample,
    channel: int,
    members: dict[int, IntArray],
    centres: FloatArray,
    noise: IntArray,
) -> None:
    """`members` maps each cluster's number to its rows, in the order of `centres`."""
    X, grid = sample.values[..., channel], sample.grid
    most = min(_FEW, LINE_VALUES // len(grid))
    few = len(noise) + sum(map(len, members.values())) <= most
    thin: dict[str, Any] = {"linewidth": 0.6, "zorder": 1.5}
    strays = X[at_most(noise, max(most, 10))]
    bundle(ax, grid, strays, color=MUTED, alpha=0.4, label="No cluster", **thin)
    numbered = list(members)[:MAX_NUMBERED]
    for position, number in enumerate(numbered):
        rows = members[number]
        colour, dashes = cluster_look(position)
        if few:
            opacity = 0.45 * fading(len(X), 60)
            bundle(ax, grid, X[rows], color=colour, alpha=opacity, gid=f"members-{number}", **thin)
        elif len(rows):
            opacity = 0.16 * fading(len(numbered), 4)
            band(ax, grid, Bands.of(X, rows).outer, facecolor=colour, alpha=opacity)
        line(
            ax,
            grid,
            centres[position, :, channel],
            color=colour,
            linestyle=dashes,
            linewidth=2.2 if len(grid) <= 200 else 1.2,
            label=f"Cluster {number} ({len(rows):,})",
            gid=f"centre-{number}",
        )
    if len(others := centres[MAX_NUMBERED:]):
        label = f"Other centres ({len(others):,})"
        bundle(ax, grid, others[..., channel], color=MUTED, label=label, gid="centres", **thin)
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

    Returns
    -------
    Axes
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
