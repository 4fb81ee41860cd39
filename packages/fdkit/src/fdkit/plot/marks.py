"""Bands, lines and points: a few artists, however many curves there are."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from scipy.special import ndtri

from fd_core import BaseDetector
from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier import SparseDetector
from fdkit.adapter import ScoredCurves
from fdkit.plot.labels import MAX_NAMES, write_names
from fdkit.plot.sample import Sample
from fdkit.plot.style import FLAGGED, INNER_BAND, OUTER_BAND, TYPICAL
from fdkit.plot.thinning import DENSITY_POINTS, decimate, density_image, distinct_points, subsample

# Quantiles of this many curves are off by less than a line's width.
_BAND_CURVES = 5000
# Beyond this many vertices an artist goes into SVG and PDF as pixels.
_VECTOR_VERTICES, _VECTOR_DOTS = 5000, 1000
# Beyond this many values, curves are too slow to draw one by one and too many to tell apart.
LINE_VALUES = 50_000
_FEW_LINES = 20
_LEVELS = np.array([0.5, 0.25, 0.75, 0.05, 0.95])


class Flagged(NamedTuple):
    """The rows of the flagged curves, the oddest first, and each one's worst channel or −1."""

    rows: IntArray
    channels: IntArray

    @classmethod
    def of(cls, detector: Any, sample: Sample, scored: ScoredCurves) -> Self:
        rows = scored.worst_first
        if len(rows) and len(sample.channels) > 1 and isinstance(detector, BaseDetector):
            return cls(rows, detector.explain(np.asarray(sample.given)[rows]).channel)
        return cls(rows, np.full(len(rows), -1))


@dataclass(frozen=True, eq=False)
class Bands:
    """The pointwise median of some curves, and the limits of their middle 50% and 90%."""

    median: FloatArray
    inner: FloatArray
    outer: FloatArray

    @classmethod
    def of(cls, X: FloatArray, rows: IntArray) -> Self:
        """From the values of `X[rows]` that are not NaN; NaN at a point that has none."""
        # np.nanquantile would loop over the points in Python.
        ordered = np.sort(X[subsample(rows, _BAND_CURVES)], axis=0)
        last = (np.sum(~np.isnan(ordered), axis=0) - 1).clip(0)
        ranks = np.multiply.outer(_LEVELS, last)
        low, high = (
            np.take_along_axis(ordered, f(ranks).astype(np.intp), 0) for f in (np.floor, np.ceil)
        )
        levels = low + (high - low) * (ranks % 1)
        return cls(levels[0], levels[1:3], levels[3:])

    @classmethod
    def of_model(cls, detector: Any) -> Self | None:
        """The bands of a `SparseDetector`'s Gaussian model; None for any other detector."""
        if not isinstance(detector, SparseDetector):
            return None
        moments = [part.expected(np.empty(0)) for part in detector.channel_references_]
        mean, deviation = detector.grid_.as_given(np.array(moments)).transpose(1, 2, 0)
        levels = mean + np.multiply.outer(ndtri(_LEVELS), deviation)
        return cls(levels[0], levels[1:3], levels[3:])

    def channel(self, index: int) -> Self:
        """One channel of the bands of curves that have several."""
        return type(self)(self.median[:, index], self.inner[..., index], self.outer[..., index])

    def farthest(self, curve: FloatArray) -> tuple[int, int]:
        """The column and the channel at which `curve` lies farthest from the median."""
        unit = np.nan_to_num(self.outer[1] - self.outer[0]).mean(axis=0)
        gaps = np.abs(curve - self.median) / np.where(unit > 0, unit, 1)
        return divmod(int(np.nan_to_num(gaps, nan=-1).argmax()), len(unit))

    def draw(self, ax: Axes, grid: FloatArray) -> None:
        line(ax, grid, self.median, color=TYPICAL, linewidth=1.6, label="Typical", zorder=2.2)
        band(ax, grid, self.inner, facecolor=INNER_BAND, label="Middle 50%", zorder=1.1)
        band(ax, grid, self.outer, facecolor=OUTER_BAND, label="Middle 90%", zorder=1)


def line(ax: Axes, grid: FloatArray, curve: FloatArray, **look: Any) -> None:
    (x,), (y,) = decimate(grid, curve[None])
    ax.plot(x, y, **look)


def band(ax: Axes, grid: FloatArray, limits: FloatArray, **look: Any) -> None:
    """Fill between the two rows of `limits`."""
    x, y = decimate(grid, limits)
    outline = np.column_stack([np.append(x[0], x[1, ::-1]), np.append(y[0], y[1, ::-1])])
    outline = outline[~np.isnan(outline[:, 1])]
    ax.add_collection(PolyCollection([outline], linewidth=0, **look))
    ax.autoscale_view()


def lines(ax: Axes, grid: FloatArray, X: FloatArray, sparse: bool = False, **look: Any) -> None:
    """The rows of `X` as one artist, the first on top. A line breaks at NaN, unless `sparse`.

    Sparse readings, and any between two gaps, get a dot.
    """
    if not len(X):
        return
    vertices = np.stack(decimate(grid, X[::-1]), axis=-1)
    read = ~np.isnan(vertices[..., 1])
    segments: Any = (
        [v[keep] for v, keep in zip(vertices, read, strict=True)] if sparse else vertices
    )
    rasterized = bool(read.sum() > _VECTOR_VERTICES)
    ax.add_collection(LineCollection(segments, rasterized=rasterized, **look))
    beside = np.pad(read, [(0, 0), (1, 1)])
    if len(dots := vertices[read if sparse else read & ~beside[:, :-2] & ~beside[:, 2:]]):
        shared: dict[str, Any] = {key: look[key] for key in ("color", "zorder") if key in look}
        size, alpha = 2 + 2 * np.max(look.get("linewidth", 1)), np.max(look.get("alpha", 1))
        shared |= {"markersize": size, "alpha": alpha, "rasterized": len(dots) > _VECTOR_DOTS}
        ax.plot(*dots.T, "o", markeredgewidth=0, gid="readings", **shared)
    ax.autoscale_view()


def opacity_for(count: int, solid_up_to: int) -> float:
    """An opacity at which `count` marks show their density."""
    return float(np.clip((solid_up_to / max(count, 1)) ** 0.5, 0.06, 1))


def flagged_curves(
    ax: Axes, sample: Sample, channel: int, odd: Flagged, centre: FloatArray
) -> None:
    """Draw every flagged curve. Those worst in this channel are solid, and get their names."""
    elsewhere = (odd.channels != channel) & (odd.channels >= 0)
    rows = odd.rows[np.argsort(elsewhere, kind="stable")]
    n_named = min(MAX_NAMES, int(np.sum(~elsewhere)))
    X = sample.values[rows, :, channel]
    if len(X):
        ax.plot([], [], color=FLAGGED, linewidth=1.3, label="Flagged")
    if X[_FEW_LINES:].size > LINE_VALUES and len(sample.grid) > 1 and not sample.sparse:
        density_image(ax, sample.grid, X, FLAGGED, gid="flagged")
        X = X[:n_named]
    named = (np.arange(len(X)) < n_named)[::-1]
    look = {"color": FLAGGED, "linewidth": np.where(named, 1.3, 0.7), "gid": "flagged"}
    alpha = np.where(named, 1, 0.7 * opacity_for(len(X), 12))
    lines(ax, sample.grid, X, sample.sparse, alpha=alpha, zorder=2.1, **look)
    sample.label_grid(ax)
    drawn = np.vstack([X[:_FEW_LINES], centre])
    spots = []
    for index, curve in enumerate(X[:n_named]):
        gaps = curve - np.delete(drawn, index, axis=0)
        room_above = np.where(gaps <= 0, -gaps, np.inf).min(axis=0)
        room_below = np.where(gaps >= 0, gaps, np.inf).min(axis=0)
        above = curve >= centre
        departure = np.abs(curve - centre)
        room = np.minimum(np.where(above, room_above, room_below), departure)
        # A name goes best where its curve is far out, and clear of the other lines.
        merit = room + np.fmin.reduce(np.abs(gaps)) + departure / 2
        best = [k for k in np.argsort(-merit, kind="stable")[:40] if not np.isnan(curve[k])]
        spots.append([(sample.grid[k], curve[k], bool(above[k])) for k in best])
    write_names(ax, sample.names[rows[:n_named]], spots)


def points(
    ax: Axes, x: FloatArray, y: FloatArray, names: Any, scored: ScoredCurves, beyond: BoolArray
) -> None:
    """A point for each curve. A flagged one is a diamond: hollow, unless `beyond` this fence."""
    flagged = scored.flagged
    few = len(x) <= 2000
    dot = {"marker": "o", "color": TYPICAL, "markeredgewidth": 0, "markersize": 4.5 if few else 2}
    diamond = {"marker": "D", "color": FLAGGED, "markersize": 5 if flagged.sum() <= 100 else 2.5}
    # Many hollow marks must not hide the ordinary ones among which it lies.
    hollow = diamond | {"markerfacecolor": "none", "zorder": 2 if few else 1.9}
    hollow["alpha"] = opacity_for(int(np.sum(flagged & ~beyond)), 200)
    dot["alpha"] = 0.6 * opacity_for(min(len(x), DENSITY_POINTS), 2000)
    layers: list[tuple[BoolArray, str, str, dict[str, Any]]] = [
        (~flagged, "Ordinary", "ordinary", dot),
        (flagged & beyond, "Flagged", "flagged", diamond | {"markeredgewidth": 0.3}),
        (flagged & ~beyond, "Flagged by another rule", "flagged-elsewhere", hollow),
    ]
    for chosen, label, gid, look in layers:
        if len(rows := distinct_points(ax, x, y, np.flatnonzero(chosen))):
            ax.plot(x[rows], y[rows], ls="none", label=label, gid=gid, rasterized=not few, **look)
    worst = scored.worst_first
    worst = worst[np.argsort(~beyond[worst], kind="stable")]
    named = worst[:MAX_NAMES]
    spots = [[(x[k], y[k], True), (x[k], y[k], False)] for k in named]
    write_names(ax, names[named], spots, avoid=np.column_stack([x, y])[worst])
