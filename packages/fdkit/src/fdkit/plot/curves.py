"""The curves themselves: all outliers over the typical band, or one explained."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.explanation import Explanation
from fd_core.preprocessing import SparseFPCA
from fd_outlier import AutoDetector, SparseDetector
from fdkit.adapter import ScoredCurves, score_curves
from fdkit.findings import told_apart
from fdkit.plot.axes import Panels, Target, finish, panels, title
from fdkit.plot.marks import (
    LINE_VALUES,
    Bands,
    Flagged,
    band,
    flagged_curves,
    line,
    lines,
    opacity_for,
)
from fdkit.plot.sample import Sample
from fdkit.plot.style import ASIDE, DASHES, FLAGGED, INK, STRETCH, TYPICAL, short
from fdkit.plot.thinning import subsample

# Up to this many inliers are drawn one by one; of more, only the bands.
_FEW = 150


class Departure(NamedTuple):
    """Where a curve departs most, the value expected there, and the columns of its odd stretch."""

    column: int
    channel: int
    typical: float
    first: int
    last: int


def outliers(
    detector: Any,
    X: ArrayLike,
    *,
    reference: ArrayLike | None = None,
    channel: int | str | None = None,
    ax: Target = None,
) -> Panels:
    """Draw the flagged curves over the band of the ordinary ones, and name the worst.

    Parameters
    ----------
    detector : fitted detector
        Any that labels outliers −1, as scikit-learn's do; a pipeline too.
    X : array-like, DataFrame or CurveTable
        The curves to judge. The last two bring names and a grid.
    reference : array-like, DataFrame or CurveTable, optional
        The curves that make the band; by default those of `X` that are not flagged.
    channel : int or str, optional
        By default each channel gets a panel.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        One for each channel drawn.

    Examples
    --------
    >>> from fd_outlier import BoxplotDetector
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 40]]
    >>> ax = outliers(BoxplotDetector(contamination=0.2).fit(X), X)
    >>> [text.get_text() for text in ax.texts]
    ['4']
    """
    sample = Sample.of(X, detector)
    scored = score_curves(detector, sample.given)
    bands = _bands(detector, sample, scored, reference)
    odd = Flagged.of(detector, sample, scored)
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        own = bands and bands.channel(index)
        draw_outliers(panel, sample, index, np.flatnonzero(~scored.flagged), odd, own)
    return finish(list(found.values()))


def explain(
    detector: Any,
    X: ArrayLike,
    curve: int | str | None = None,
    *,
    reference: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one curve over the typical band, and mark its odd stretch and worst point.

    Parameters
    ----------
    detector : fitted detector
        For one without ``explain``, the mark is where the curve is farthest from the median.
    X : array-like, DataFrame or CurveTable
        The curves to judge. Of several channels, the worst is drawn.
    curve : int or str, optional
        A row number or a name; by default the oddest curve.
    reference : array-like, DataFrame or CurveTable, optional
        The curves that make the band; by default those of `X` that are not flagged.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes
        Its title says what is odd.

    Examples
    --------
    >>> from fd_outlier import BoxplotDetector
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 40]]
    >>> explain(BoxplotDetector(contamination=0.2).fit(X), X).get_title("left")
    '4 – magnitude: 40 at 1, typically 2'
    """
    sample = Sample.of(X, detector)
    scored = score_curves(detector, sample.given)
    row = chosen_row(sample, scored, curve)
    bands = _bands(detector, sample, scored, reference)
    given = sample.given
    one = given.iloc[[row]] if hasattr(given, "iloc") else given[row : row + 1]
    if hasattr(detector, "explain"):
        why: Explanation = detector.explain(one)[0]
        kind, at = (
            f"{why.kind}: ",
            Departure(why.column, why.channel, why.typical, why.first, why.last),
        )
    elif bands:
        kind, at = "", farthest_from_median(sample.values[row], bands)
    else:
        raise ValueError("Every curve is flagged, so give ordinary ones as `reference`.")
    (panel,) = panels(ax, 1)
    flagged, (column, channel, typical, *_) = bool(scored.flagged[row]), at
    expected = expected_curve(detector, one)
    usual = sample.values[~scored.flagged] if reference is None else Sample.of(reference).values
    fit = sparse_fit(sample, usual, row, channel) if sample.sparse else None
    draw_one(panel, sample, row, at, bands, flagged, expected, fit)
    observed, usually = told_apart(np.atleast_3d(one)[0, column, channel], typical)
    who = short(sample.names[row]) + ("" if flagged else " (not flagged)")
    where = short(sample.place(column))
    if len(sample.channels) > 1:
        where += f" in {short(sample.channels[channel])}"
    if np.isnan(sample.values[row, column, channel]):
        observed += " (filled)"
    title(panel, f"{who} – {kind}{observed} at {where}, typically {usually}")
    finish([panel])
    return panel


def chosen_row(sample: Sample, scored: ScoredCurves, curve: int | str | None) -> int:
    """The position of the curve with this number or name, or else of the oddest."""
    if curve is not None:
        return sample.find(curve)
    return int([*scored.worst_first[:1], scored.score.argmax()][0])


def farthest_from_median(curve: FloatArray, bands: Bands) -> Departure:
    """The departure of a curve whose detector gives no explanation."""
    column, channel = bands.farthest(curve)
    return Departure(column, channel, bands.median[column, channel], column, column)


def expected_curve(detector: Any, one: Any) -> FloatArray | None:
    """What `auto` compared this one curve with, by point and channel; None for other detectors."""
    return np.atleast_3d(detector.expected(one))[0] if isinstance(detector, AutoDetector) else None


def sparse_fit(sample: Sample, usual: FloatArray, row: int, channel: int) -> FloatArray | None:
    """The fit to a row's readings and its 95% limits, by a model of the `usual` curves."""
    X, one = usual[..., channel], sample.values[row : row + 1, :, channel]
    X = X[~np.isnan(X).all(axis=1)]
    if len(X) < SparseDetector.min_curves or np.isnan(one).all():
        return None
    return np.vstack(SparseFPCA(argvals=sample.grid).fit(X).reconstruct(one))


def _bands(
    detector: Any, sample: Sample, scored: ScoredCurves, reference: ArrayLike | None
) -> Bands | None:
    if reference is None:
        values, rows = sample.values, np.flatnonzero(~scored.flagged)
    else:
        values = Sample.of(reference).values
        rows = np.arange(len(values))
    if values.shape[1:] != sample.values.shape[1:]:
        raise ValueError(
            f"The reference has (points, channels) = {values.shape[1:]}, "
            f"but X has {sample.values.shape[1:]}."
        )
    return Bands.of_model(detector) or (Bands.of(values, rows) if len(rows) else None)


def draw_outliers(
    ax: Axes,
    sample: Sample,
    channel: int,
    inliers: IntArray,
    odd: Flagged,
    bands: Bands | None,
) -> None:
    if bands:
        bands.draw(ax, sample.grid)
    if sample.sparse:
        X = sample.values[subsample(inliers, 5 * _FEW), :, channel]
        look: dict[str, Any] = {"color": TYPICAL, "linewidth": 0, "alpha": 0.3, "zorder": 1.5}
        lines(ax, sample.grid, X, True, gid="ordinary", **look)
    elif 0 < len(inliers) <= max(1, min(_FEW, LINE_VALUES // len(sample.grid))):
        # A few curves, such as today's over its reference, are dark, to differ from the median.
        look = {"color": TYPICAL, "linewidth": 0.5, "alpha": 0.3, "zorder": 1.5}
        if len(inliers) <= 7:
            look = {"color": INK, "linewidth": 0.9, "alpha": 0.8, "zorder": 2.25}
        X = sample.values[inliers, :, channel]
        lines(ax, sample.grid, X, label="Ordinary", gid="ordinary", **look)
    centre = bands.median if bands else Bands.of(sample.values[..., channel], odd.rows).median
    flagged_curves(ax, sample, channel, odd, centre)


def draw_aside(ax: Axes, sample: Sample, X: FloatArray, label: str) -> None:
    """Curves that are set apart without being flagged."""
    X = X[subsample(np.arange(len(X)), 1 + LINE_VALUES // len(sample.grid))]
    look: dict[str, Any] = {"color": ASIDE, "linewidth": 0.9, "alpha": opacity_for(len(X), 8)}
    lines(ax, sample.grid, X, sample.sparse, zorder=2, label=label, gid="aside", **look)


def draw_one(
    ax: Axes,
    sample: Sample,
    row: int,
    at: Departure,
    bands: Bands | None,
    flagged: bool = True,
    expected: FloatArray | None = None,
    fit: FloatArray | None = None,
) -> None:
    """One curve over the `bands`, with its `expected` curve or the `fit` to its readings."""
    grid, curve = sample.grid, sample.values[row, :, at.channel]
    if bands:
        bands.channel(at.channel).draw(ax, grid)
    if expected is not None:
        look: dict[str, Any] = {"color": INK, "linewidth": 1, "linestyle": DASHES, "zorder": 2.25}
        line(ax, grid, expected[:, at.channel], label="Expected", gid="expected", **look)
    if fit is not None:
        colour = FLAGGED if flagged else INK
        band(
            ax, grid, fit[1:], facecolor=colour, alpha=0.18, zorder=1.2, label="95% band of the fit"
        )
        line(ax, grid, fit[0], color=colour, linewidth=1, label="Fitted curve", gid="fit")
    draw_observed(ax, sample, curve, flagged, "This curve", joined=fit is None)
    if flagged:
        mark_stretch(ax, grid, at.first, at.last)
    if not np.isnan((value := curve[at.column]) + at.typical):
        x = grid[at.column]
        ax.plot([x, x], [at.typical, value], color=INK, lw=1, zorder=2.4, gid="departure")
        ax.plot(x, at.typical, "_", color=INK, markersize=9, zorder=2.4, clip_on=False)
        ring: dict[str, Any] = {"color": INK, "markerfacecolor": "none", "clip_on": False}
        ax.plot(x, value, "o", markersize=8, zorder=2.5, label="Departs most", **ring)


def draw_observed(
    ax: Axes, sample: Sample, curve: FloatArray, flagged: bool, label: str, joined: bool = True
) -> None:
    """The readings of the one curve that a panel is about."""
    colour, gid = (FLAGGED, "flagged") if flagged else (INK, "ordinary")
    look: dict[str, Any] = {"color": colour, "zorder": 2.3, "gid": gid, "label": label}
    if joined:
        width = 1.8 if len(curve) <= 200 else 0.9
        lines(ax, sample.grid, curve[None], sample.sparse, linewidth=width, **look)
    else:
        ax.plot(sample.grid, curve, "o", markersize=5, **look)
    sample.label_grid(ax)


def mark_stretch(ax: Axes, grid: FloatArray, first: int, last: int) -> None:
    """Shade the columns `first` to `last`, each to half-way to its neighbour."""
    if first >= 0:
        ends = np.interp([first - 0.5, last + 0.5], np.arange(len(grid)), grid)
        ax.axvspan(
            *ends, color=STRETCH, linewidth=0, zorder=0.4, label="Odd stretch", gid="stretch"
        )
