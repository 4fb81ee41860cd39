"""Each method's own picture. Its fence is drawn where the detector's `contamination` put it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import fd_outlier
from fdkit.plot.assessed import Assessed
from fdkit.plot.axes import Panels, Target, finish, panels, title
from fdkit.plot.marks import Flagged, band, flagged_curves, line
from fdkit.plot.spectra import outlier_map
from fdkit.plot.strips import draw_strip, scores
from fdkit.plot.style import FENCE, INNER_BAND, MUTED, TYPICAL

_UNIT = np.linspace(0, 1, 201)


def boxplot(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """The functional boxplot: the central band, its fence, and the flagged curves.

    Parameters
    ----------
    detector : fitted BoxplotDetector, OutliergramDetector, TVDMSSDetector or DepthgramDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> [line.get_gid() for line in boxplot(create("boxplot").fit(X), X).lines].count("fence")
    2
    """
    classes = "BoxplotDetector", "OutliergramDetector", "TVDMSSDetector", "DepthgramDetector"
    assessed = Assessed(detector, X, *classes)
    sample = assessed.sample
    odd = Flagged.of(detector, sample, assessed.scored)
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        reference = assessed.references[index]
        box = reference.band
        # Where all reference curves are equal, any departure starts at an outlyingness of 1.
        reach = box.reach * np.where(box.flat.varying, assessed.cut, max(assessed.cut - 1, 0))
        median = np.median(reference.ranks.columns, axis=1)
        levels = np.array([median, box.low, box.high, box.centre - reach, box.centre + reach])
        levels = detector.grid_.as_given(levels)
        line(panel, sample.grid, levels[0], color=TYPICAL, lw=1.6, label="Median", zorder=2.2)
        band(panel, sample.grid, levels[1:3], facecolor=INNER_BAND, label="Central curves")
        for fence in levels[3:]:
            line(panel, sample.grid, fence, **FENCE)
        flagged_curves(panel, sample, index, odd, levels[0])
    return finish(list(found.values()))


def outliergram(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """The outliergram: a curve far below the parabola has an odd shape.

    The height is the parabola less the curve's ``distance``. That is its band depth, unless values
    are tied.

    Parameters
    ----------
    detector : fitted OutliergramDetector or DepthgramDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> outliergram(create("outliergram").fit(X), X).get_xlabel()
    'Modified epigraph index'
    """
    assessed = Assessed(detector, X, "OutliergramDetector", "DepthgramDetector")
    found = assessed.sample.channel_panels(channel, ax)
    for index, panel in found.items():
        reference = assessed.references[index]
        n = reference.ranks.columns.shape[1]
        parabola = np.polynomial.Polynomial([-2 / n, 2 * (n + 1), -2 * n]) / (n - 1)
        mei = assessed.statistic("mei", index)
        depth = parabola(mei) - assessed.statistic("distance", index)
        x = np.union1d(_UNIT, mei[:: len(mei) // 500 + 1])
        fence = parabola(x) - assessed.limit(reference.shape_fence)
        panel.plot(x, parabola(x), color=MUTED, linewidth=1, label="Curves that cross no other")
        panel.plot(x, fence, **FENCE)
        panel.set_ylim(min(depth.min(), 0) - 0.03, max(parabola(x).max(), depth.max()) + 0.04)
        # The second step flags curves that lie above the fence; they are drawn hollow.
        below = (
            assessed.statistic("distance", index) >= assessed.limit(reference.shape_fence) - 1e-9
        )
        assessed.scatter(panel, mei, depth, assessed.beyond("shape", index) & below)
        tied = np.abs(depth - assessed.statistic("mbd", index)).max() > 4 / n
        panel.set_xlabel("Modified epigraph index")
        panel.set_ylabel("Band depth, less ties" if tied else "Modified band depth")
    return finish(list(found.values()))


def msplot(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """The MS-plot: the mean against the variance of outlyingness, with the robust ellipse.

    Parameters
    ----------
    detector : fitted MSPlotDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> msplot(create("msplot").fit(X), X).get_xlabel()
    'Mean outlyingness (MO)'
    """
    assessed = Assessed(detector, X, "MSPlotDetector")
    found = assessed.sample.channel_panels(channel, ax)
    circle = assessed.cut * np.array([np.cos(2 * np.pi * _UNIT), np.sin(2 * np.pi * _UNIT)])
    for index, panel in found.items():
        ellipse = assessed.references[index].ellipse
        outline = np.linalg.solve(np.linalg.cholesky(ellipse.precision).T, circle)
        panel.plot(*(ellipse.centre[:, None] + outline), **FENCE)
        mo, vo = assessed.statistic("mo", index), assessed.statistic("vo", index)
        assessed.scatter(panel, mo, vo, ellipse.distance(np.array([mo, vo])) > assessed.cut)
        panel.set(xlabel="Mean outlyingness (MO)", ylabel="Variation of outlyingness (VO)")
    return finish(list(found.values()))


def muod(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """MUOD's shape, magnitude and amplitude indices, each in a panel with its fence.

    Parameters
    ----------
    detector : fitted MUODDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> len(muod(create("muod").fit(X), X))
    3
    """
    assessed = Assessed(detector, X, "MUODDetector")
    sample = assessed.sample
    cells = [(k, name) for k in sample.chosen(channel) for name in assessed.references[k].fences]
    found = panels(ax, len(cells), columns=3)
    for panel, (index, name) in zip(found, cells, strict=True):
        limit = assessed.limit(assessed.references[index].fences[name])
        values, beyond = assessed.statistic(name, index), assessed.beyond(name, index)
        draw_strip(panel, sample.rows, values, sample.names, assessed.scored, limit, beyond)
        title(panel, ", ".join(filter(None, [f"{name.title()} index", sample.channels[index]])))
        panel.set_xlabel("Row")
    return finish(found)


def tvdmss(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """Total variation depth against shape similarity: a curve below the fence has an odd shape.

    Parameters
    ----------
    detector : fitted TVDMSSDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    channel : int or str, optional
        The one channel to draw; by default all.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> tvdmss(create("tvdmss").fit(X), X).get_ylabel()
    'Shape similarity (MSS)'
    """
    assessed = Assessed(detector, X, "TVDMSSDetector")
    found = assessed.sample.channel_panels(channel, ax)
    for index, panel in found.items():
        limit = -assessed.limit(assessed.references[index].shape_fence)
        panel.plot([0, 0.25], [limit, limit], **FENCE)
        tvd, mss = assessed.statistic("tvd", index), assessed.statistic("mss", index)
        assessed.scatter(panel, tvd, mss, assessed.beyond("shape", index))
        panel.set(xlabel="Total variation depth (TVD)", ylabel="Shape similarity (MSS)")
    return finish(list(found.values()))


def depthgram(detector: Any, X: ArrayLike, *, ax: Target = None) -> Panels:
    """The depthgram's three panels: above the fence, a curve's channels do not belong together.

    On one channel the method is the outliergram, and so is the picture.

    Parameters
    ----------
    detector : fitted DepthgramDetector
        The detector whose statistics and fence are drawn.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> len(depthgram(create("depthgram").fit(np.dstack([X, X**2])), np.dstack([X, X**2])))
    3
    """
    assessed = Assessed(detector, X, "DepthgramDetector")
    if len(assessed.references) == 1:
        return outliergram(detector, X, ax=ax)
    n = assessed.references[0].ranks.columns.shape[1]
    limit = assessed.limit(detector.reference_.joint_fence)
    fence = np.polynomial.Polynomial([2 / n + limit, 1, -n / (2 * (n - 1))])
    found = panels(ax, 3)
    for panel, name in zip(found, ("channels", "time", "correlation"), strict=True):
        x, y = (
            1 - assessed.statistic(f"mei_of_mbd_{name}"),
            assessed.statistic(f"mbd_of_mei_{name}"),
        )
        panel.plot(_UNIT, fence(_UNIT), **FENCE)
        assessed.scatter(panel, x, y, y > fence(x))
        title(panel, name.title())
        panel.set(xlabel="1 − MEI of the depths", ylabel="MBD of the epigraph indices")
    return finish(found)


_OWN_PICTURES: dict[str, Callable[..., Panels]] = {
    "BoxplotDetector": boxplot,
    "OutliergramDetector": outliergram,
    "MSPlotDetector": msplot,
    "MUODDetector": muod,
    "TVDMSSDetector": tvdmss,
    "DepthgramDetector": depthgram,
    "PCADetector": outlier_map,
}


def diagnostic(detector: Any, X: ArrayLike, *, ax: Any = None) -> Panels:
    """The detector's own picture or, if it has none, its `scores`.

    Parameters
    ----------
    detector : fitted detector
        Any with scores.
    X : array-like, DataFrame or CurveTable
        The curves to judge.
    ax : Axes or array of Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    Axes or ndarray of Axes
        The panels.

    Examples
    --------
    >>> from fd_core import create
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(random_state=0)
    >>> diagnostic(create("msplot").fit(X), X).get_xlabel()
    'Mean outlyingness (MO)'
    """
    for name, picture in _OWN_PICTURES.items():
        if isinstance(detector, getattr(fd_outlier, name)):
            return picture(detector, X, ax=ax)
    return scores(detector, X, ax=ax)
