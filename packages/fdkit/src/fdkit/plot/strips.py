"""Scores with their threshold."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fd_core.arrays import BoolArray, FloatArray
from fdkit.adapter import ScoredCurves, score_curves
from fdkit.plot.axes import as_days, compress_beyond, finish, panels
from fdkit.plot.marks import points
from fdkit.plot.sample import Sample
from fdkit.plot.style import FENCE


def scores(detector: Any, X: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw each curve's outlier score, which is minus ``score_samples``, and the threshold.

    Parameters
    ----------
    detector : fitted detector
        Any with ``score_samples`` or ``decision_function``.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes
        The panel.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> scores(create("muod").fit(X), X).get_ylabel()
    'Outlier score'
    """
    sample = Sample.of(X, detector)
    scored = score_curves(detector, sample.given)
    if np.isnan(scored.score).all():
        raise ValueError(f"{type(detector).__name__} gives no scores; use plot.outliers.")
    (panel,) = panels(ax, 1)
    cut = separating_cut(scored, -getattr(detector, "offset_", np.nan))
    draw_strip(panel, sample.rows, scored.score, sample.names, scored, cut)
    panel.set(xlabel="Row", ylabel="Outlier score")
    finish([panel])
    return panel


def threshold(thresholder: Any, scores: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw scores, higher for odder observations, and the cut of a fitted thresholder.

    Parameters
    ----------
    thresholder : fitted thresholder
        Any whose ``predict`` gives 1 for an outlier; PyThresh's too.
    scores : array-like or Series of shape (n,)
        The scores. A Series brings names.
    ax : Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes
        The panel.

    Examples
    --------
    >>> from fd_core import create
    >>> values = [1, 2, 3, 2, 1, 2, 3, 50]
    >>> [text.get_text() for text in threshold(create("iqr").fit(values), values).texts]
    ['7']
    """
    values = np.asarray(scores, dtype=np.float64)
    if values.ndim != 1:
        raise ValueError(f"scores must be one column of numbers; got the shape {values.shape}.")
    scored = ScoredCurves(np.asarray(thresholder.predict(values)) == 1, values)
    rows = np.arange(len(values))
    names = np.asarray(scores.keys()) if hasattr(scores, "keys") else rows
    (panel,) = panels(ax, 1)
    cut = separating_cut(scored, getattr(thresholder, "threshold_", np.nan))
    draw_strip(panel, rows, values, names, scored, cut)
    panel.set(xlabel="Row", ylabel="Score")
    finish([panel])
    return panel


def separating_cut(scored: ScoredCurves, claimed: float) -> float:
    """A line with the flagged scores above it: the `claimed` one if it is such. NaN if none is."""
    below = float(scored.score[~scored.flagged].max(initial=-np.inf))
    above = float(scored.score[scored.flagged].min(initial=np.inf))
    if below <= claimed <= above:
        return claimed
    return (below + above) / 2 if -np.inf < below < above < np.inf else np.nan


def draw_strip(
    ax: Axes,
    rows: Any,
    values: FloatArray,
    names: Any,
    scored: ScoredCurves,
    cut: float,
    beyond: BoolArray | None = None,
) -> None:
    """A value for each row number or date, and the fence at `cut`. Dates then need `date_ticks`."""
    if rows.dtype.kind == "M":
        rows = as_days(rows)
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if np.isfinite(cut):
        ax.axhline(cut, **FENCE)
        compress_beyond(ax, max(abs(cut), float(np.median(np.abs(values)))), values.max())
    points(ax, rows, values, names, scored, scored.flagged if beyond is None else beyond)
