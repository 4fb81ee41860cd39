"""The curves themselves: all outliers over the typical band, or one explained."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import told_apart
from fdkit.plot.axes import Panels, Target, finish, panels, title
from fdkit.plot.marks import LINE_VALUES, Bands, bundle, flagged_curves
from fdkit.plot.sample import Sample
from fdkit.plot.style import FLAGGED, INK, TYPICAL, short
from fdkit.plot.verdict import Odd, Verdict

# Up to this many ordinary curves are drawn one by one; of more, only the bands.
_FEW = 150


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

    Returns
    -------
    Axes, or an array of them

    Examples
    --------
    >>> from fd_outlier import BoxplotDetector
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 40]]
    >>> ax = outliers(BoxplotDetector(contamination="auto").fit(X), X)
    >>> [text.get_text() for text in ax.texts]
    ['4']
    """
    sample = Sample.of(X, detector)
    verdict = Verdict.of(detector, sample)
    usual, rows = _usual(sample, verdict, reference)
    odd = Odd.of(detector, sample, verdict)
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        bands = Bands.of(usual[..., index], rows) if len(rows) else None
        draw_outliers(panel, sample, index, np.flatnonzero(~verdict.flagged), odd, bands)
    return finish(list(found.values()))


def explain(
    detector: Any,
    X: ArrayLike,
    curve: int | str | None = None,
    *,
    reference: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one curve over the typical band, and mark where it departs most.

    Parameters
    ----------
    detector : fitted detector
        For one without ``explain``, the mark is where the curve is farthest from the median.
    X, reference, ax
        As for `outliers`. Of several channels, the worst is drawn.
    curve : int or str, optional
        A row number or a name; by default the oddest curve.

    Returns
    -------
    Axes
    """
    sample = Sample.of(X, detector)
    verdict = Verdict.of(detector, sample)
    worst = [*verdict.worst_first[:1], verdict.oddness.argmax()][0]
    row = int(worst) if curve is None else sample.find(curve)
    usual, rows = _usual(sample, verdict, reference)
    bands = Bands.of(usual, rows) if len(rows) else None
    if hasattr(detector, "explain"):
        given = sample.given
        one = given.iloc[[row]] if hasattr(given, "iloc") else given[row : row + 1]
        why = detector.explain(one)[0]
        kind, column, channel, typical = f"{why.kind}: ", why.column, why.channel, why.typical
    elif bands:
        column, channel = bands.farthest(sample.values[row])
        kind, typical = "", bands.median[column, channel]
    else:
        raise ValueError("Every curve is flagged, so give ordinary ones as reference=.")
    (panel,) = panels(ax, 1)
    flagged = bool(verdict.flagged[row])
    draw_one(
        panel, sample, row, column, channel, typical, bands and bands.channel(channel), flagged
    )
    observed, usually = told_apart(sample.values[row, column, channel], typical)
    who = short(sample.names[row]) + ("" if flagged else " (not flagged)")
    where = short(sample.place(column))
    if len(sample.channels) > 1:
        where += f" in {short(sample.channels[channel])}"
    title(panel, f"{who} – {kind}{observed} at {where}, typically {usually}")
    finish([panel])
    return panel


def _usual(
    sample: Sample, verdict: Verdict, reference: ArrayLike | None
) -> tuple[FloatArray, IntArray]:
    """Curves, and the rows of them that make the band."""
    if reference is None:
        return sample.values, np.flatnonzero(~verdict.flagged)
    values = Sample.of(reference).values
    if values.shape[1:] != sample.values.shape[1:]:
        raise ValueError(
            f"The reference has (points, channels) = {values.shape[1:]}, "
            f"but X has {sample.values.shape[1:]}."
        )
    return values, np.arange(len(values))


def draw_outliers(
    ax: Axes,
    sample: Sample,
    channel: int,
    ordinary: IntArray,
    odd: Odd,
    bands: Bands | None,
) -> None:
    if bands:
        bands.draw(ax, sample.grid)
    if 0 < len(ordinary) <= max(1, min(_FEW, LINE_VALUES // len(sample.grid))):
        # A handful, such as today's curve over its reference, must not pass for the median.
        look = {"color": TYPICAL, "linewidth": 0.5, "alpha": 0.3, "zorder": 1.5}
        if len(ordinary) <= 7:
            look = {"color": INK, "linewidth": 0.9, "alpha": 0.8, "zorder": 2.25}
        X = sample.values[ordinary, :, channel]
        bundle(ax, sample.grid, X, label="Ordinary", gid="ordinary", **look)
    centre = bands.median if bands else sample.values[..., channel].mean(axis=0)
    flagged_curves(ax, sample, channel, odd, centre)


def draw_one(
    ax: Axes,
    sample: Sample,
    row: int,
    column: int,
    channel: int,
    typical: float,
    bands: Bands | None,
    flagged: bool = True,
) -> None:
    """One curve, with a stroke at `column` from the `typical` value to its own."""
    if bands:
        bands.draw(ax, sample.grid)
    curve, x = sample.values[row, :, channel], sample.grid[column]
    colour, gid = (FLAGGED, "flagged") if flagged else (INK, "ordinary")
    width = 1.8 if len(curve) <= 200 else 0.9
    bundle(
        ax,
        sample.grid,
        curve[None],
        color=colour,
        lw=width,
        zorder=2.3,
        gid=gid,
        label="This curve",
    )
    ax.plot([x, x], [typical, curve[column]], color=INK, lw=1, zorder=2.4, gid="departure")
    ax.plot(x, typical, "_", color=INK, markersize=9, zorder=2.4, clip_on=False)
    look: dict[str, Any] = {"color": INK, "markerfacecolor": "white", "clip_on": False}
    ax.plot(x, curve[column], "o", zorder=2.5, label="Departs most", **look)
    sample.label_grid(ax)
