"""The pictures of `PCADetector`: the outlier map, and what each wavelength contributes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fdkit.plot.assessed import Assessed
from fdkit.plot.axes import Panels, Target, finish, panels, title
from fdkit.plot.curves import chosen_row
from fdkit.plot.marks import band
from fdkit.plot.sample import Sample
from fdkit.plot.style import FENCE, FLAGGED, short
from fdkit.wording import counted

STATISTICS = {"leverage": "t2", "residual": "q"}
_TITLES = {"t2": "T²", "q": "Q"}
_FLOOR = 1e-3  # of the limit


def outlier_map(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """Draw Hotelling's T² against the Q residual, with the limit of each.

    A curve on the right is extreme within the components. One at the top has something that they
    lack. The axes are logarithmic, and start no lower than a thousandth of the limit.

    Parameters
    ----------
    detector : fitted PCADetector
        The detector whose statistics and limits are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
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
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> outlier_map(create("pca").fit(X), X).get_ylabel()
    'Q residual'
    """
    assessed = Assessed(detector, X, "PCADetector")
    found = assessed.sample.channel_panels(channel, ax)
    for index, panel in found.items():
        draw_outlier_map(panel, assessed, index)
    return finish(list(found.values()))


def draw_outlier_map(ax: Axes, assessed: Assessed, channel: int) -> None:
    reference = assessed.references[channel]
    limits = reference.limits * assessed.cut**2
    t2, q = assessed.statistic("t2", channel), assessed.statistic("q", channel)
    # Outliers can lie hundreds of times beyond a limit. A statistic of 0 has no logarithm.
    t2, q = t2.clip(_FLOOR * limits[0]), q.clip(_FLOOR * limits[1])
    ax.set(xscale="log", yscale="log")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    ax.axvline(limits[0], **FENCE)
    ax.axhline(limits[1], **FENCE)
    ax.update_datalim([limits / 10, 2 * limits])
    beyond = assessed.beyond("leverage", channel) | assessed.beyond("residual", channel)
    assessed.scatter(ax, t2, q, beyond)
    components = counted(len(reference.subspace.axes), "component")
    ax.set(xlabel=f"Hotelling's T² ({components})", ylabel="Q residual")


def contributions(
    detector: Any, X: ArrayLike, curve: int | str | None = None, *, ax: Target = None
) -> Panels:
    """Draw what each point of one curve, such as a wavelength, adds to its T² and its Q.

    Parameters
    ----------
    detector : fitted PCADetector
        The detector whose ``contributions`` are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge. Of several channels, the worst is drawn.
    curve : int or str, optional
        A row number or a name; by default the oddest curve.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    ndarray of Axes
        The panels of T² and of Q.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> contributions(create("pca").fit(X), X, 3)[1].get_ylabel()
    'Adds to Q'
    """
    assessed = Assessed(detector, X, "PCADetector")
    sample = assessed.sample
    row = chosen_row(sample, assessed.scored, curve)
    given = sample.given
    one = given.iloc[[row]] if hasattr(given, "iloc") else given[row : row + 1]
    channel = detector.explain(one)[0].channel
    found = panels(ax, 2, columns=1)
    for panel, (name, parts) in zip(found, detector.contributions(one).items(), strict=True):
        own = np.atleast_3d(parts)[0, :, channel]
        draw_contributions(panel, sample, own, name)
        limit = assessed.references[channel].limits[int(name == "q")] * assessed.cut**2
        who = ", ".join(filter(None, [short(sample.names[row]), short(sample.channels[channel])]))
        title(panel, f"{who}: {_TITLES[name]} = {own.sum():.3g}, limit {limit:.3g}")
    return finish(found)


def draw_contributions(ax: Axes, sample: Sample, parts: FloatArray, statistic: str) -> None:
    band(ax, sample.grid, np.array([0 * parts, parts]), facecolor=FLAGGED, gid=statistic)
    sample.label_grid(ax)
    ax.set_ylabel(f"Adds to {_TITLES[statistic]}")
