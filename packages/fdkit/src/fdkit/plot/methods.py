"""Each method's own picture. Its fence is drawn where the detector's `contamination` put it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

import fd_outlier
from fd_core import TukeyFence
from fd_core.arrays import BoolArray, FloatArray
from fdkit.plot.axes import Panels, Target, finish, panels, title
from fdkit.plot.cuts import draw_strip, scores
from fdkit.plot.marks import band, flagged_curves, line, points
from fdkit.plot.sample import Sample
from fdkit.plot.style import FENCE, INNER_BAND, MUTED, TYPICAL
from fdkit.plot.verdict import Odd, Verdict

_UNIT = np.linspace(0, 1, 201)


class _Judged:
    """Curves as assessed by a detector, which must be of one of the classes named."""

    def __init__(self, detector: Any, X: ArrayLike, *classes: str) -> None:
        if not any(isinstance(detector, getattr(fd_outlier, name)) for name in classes):
            raise TypeError(
                f"This picture needs a fitted {' or '.join(classes)}, not "
                f"{type(detector).__name__}. plot.diagnostic picks one that suits any detector."
            )
        self.sample = Sample.of(X, detector)
        self._found = detector.assess(self.sample.given)
        self.verdict = Verdict(self._found.score < detector.offset_, -self._found.score)
        self.references = detector.channel_references_
        # The outlyingness at which flags begin: 1 is the method's own fence.
        self.cut = -float(detector.offset_)

    def statistic(self, name: str, channel: int = 0) -> FloatArray:
        return _column(self._found.statistics[name], channel)

    def beyond(self, kind: str, channel: int) -> BoolArray:
        return _column(self._found.kinds[kind], channel) > self.cut

    def limit(self, fence: TukeyFence) -> float:
        return fence.median + self.cut * fence.reach

    def scatter(self, ax: Axes, x: FloatArray, y: FloatArray, beyond: BoolArray) -> None:
        points(ax, x, y, self.sample.names, self.verdict, beyond)


def _column(values: FloatArray, channel: int) -> FloatArray:
    return values if values.ndim == 1 else values[:, channel]


def boxplot(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """The functional boxplot: the central band, its fence, and the flagged curves.

    Parameters
    ----------
    detector : fitted BoxplotDetector, OutliergramDetector, TVDMSSDetector or DepthgramDetector
    X, channel, ax
        As for `outliers`.
    """
    classes = "BoxplotDetector", "OutliergramDetector", "TVDMSSDetector", "DepthgramDetector"
    judged = _Judged(detector, X, *classes)
    sample = judged.sample
    odd = Odd.of(detector, sample, judged.verdict)
    found = sample.channel_panels(channel, ax)
    for index, panel in found.items():
        reference = judged.references[index]
        box = reference.band
        # Where all reference curves are equal, any departure starts at an outlyingness of 1.
        reach = box.reach * np.where(box.flat.varying, judged.cut, max(judged.cut - 1, 0))
        median = np.median(reference.ranks.columns, axis=1)
        lines = np.array([median, box.low, box.high, box.centre - reach, box.centre + reach])
        lines = detector.grid_.as_given(lines)
        line(panel, sample.grid, lines[0], color=TYPICAL, lw=1.6, label="Median", zorder=2.2)
        band(panel, sample.grid, lines[1:3], facecolor=INNER_BAND, label="Central curves")
        for fence in lines[3:]:
            line(panel, sample.grid, fence, **FENCE)
        flagged_curves(panel, sample, index, odd, lines[0])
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
    X, channel, ax
        As for `outliers`.
    """
    judged = _Judged(detector, X, "OutliergramDetector", "DepthgramDetector")
    found = judged.sample.channel_panels(channel, ax)
    for index, panel in found.items():
        reference = judged.references[index]
        n = reference.ranks.columns.shape[1]
        parabola = np.polynomial.Polynomial([-2 / n, 2 * (n + 1), -2 * n]) / (n - 1)
        mei = judged.statistic("mei", index)
        depth = parabola(mei) - judged.statistic("distance", index)
        x = np.union1d(_UNIT, mei[:: len(mei) // 500 + 1])
        fence = parabola(x) - judged.limit(reference.shape_fence)
        panel.plot(x, parabola(x), color=MUTED, linewidth=1, label="Curves that cross no other")
        panel.plot(x, fence, **FENCE)
        panel.set_ylim(min(depth.min(), 0) - 0.03, max(parabola(x).max(), depth.max()) + 0.04)
        judged.scatter(panel, mei, depth, judged.beyond("shape", index))
        tied = np.abs(depth - judged.statistic("mbd", index)).max() > 4 / n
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
    X, channel, ax
        As for `outliers`.
    """
    judged = _Judged(detector, X, "MSPlotDetector")
    found = judged.sample.channel_panels(channel, ax)
    circle = judged.cut * np.array([np.cos(2 * np.pi * _UNIT), np.sin(2 * np.pi * _UNIT)])
    for index, panel in found.items():
        ellipse = judged.references[index].ellipse
        outline = np.linalg.solve(np.linalg.cholesky(ellipse.precision).T, circle)
        panel.plot(*(ellipse.centre[:, None] + outline), **FENCE)
        mo, vo = judged.statistic("mo", index), judged.statistic("vo", index)
        judged.scatter(panel, mo, vo, ellipse.distance(np.array([mo, vo])) > judged.cut)
        panel.set(xlabel="Mean outlyingness (MO)", ylabel="Variation of outlyingness (VO)")
    return finish(list(found.values()))


def muod(
    detector: Any, X: ArrayLike, *, channel: int | str | None = None, ax: Target = None
) -> Panels:
    """MUOD's shape, magnitude and amplitude indices, each in a panel with its fence.

    Parameters
    ----------
    detector : fitted MUODDetector
    X, channel, ax
        As for `outliers`.
    """
    judged = _Judged(detector, X, "MUODDetector")
    sample = judged.sample
    cells = [(k, name) for k in sample.chosen(channel) for name in judged.references[k].fences]
    found = panels(ax, len(cells), columns=3)
    for panel, (index, name) in zip(found, cells, strict=True):
        limit = judged.limit(judged.references[index].fences[name])
        values, beyond = judged.statistic(name, index), judged.beyond(name, index)
        draw_strip(panel, sample.rows, values, sample.names, judged.verdict, limit, beyond)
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
    X, channel, ax
        As for `outliers`.
    """
    judged = _Judged(detector, X, "TVDMSSDetector")
    found = judged.sample.channel_panels(channel, ax)
    for index, panel in found.items():
        limit = -judged.limit(judged.references[index].shape_fence)
        panel.plot([0, 0.25], [limit, limit], **FENCE)
        tvd, mss = judged.statistic("tvd", index), judged.statistic("mss", index)
        judged.scatter(panel, tvd, mss, judged.beyond("shape", index))
        panel.set(xlabel="Total variation depth (TVD)", ylabel="Shape similarity (MSS)")
    return finish(list(found.values()))


def depthgram(detector: Any, X: ArrayLike, *, ax: Target = None) -> Panels:
    """The depthgram's three panels: above the fence, a curve's channels do not belong together.

    On one channel the method is the outliergram, and so is the picture.

    Parameters
    ----------
    detector : fitted DepthgramDetector
    X, ax
        As for `outliers`.
    """
    judged = _Judged(detector, X, "DepthgramDetector")
    if len(judged.references) == 1:
        return outliergram(detector, X, ax=ax)
    n = judged.references[0].ranks.columns.shape[1]
    limit = judged.limit(detector.reference_.joint_fence)
    fence = np.polynomial.Polynomial([2 / n + limit, 1, -n / (2 * (n - 1))])
    found = panels(ax, 3)
    for panel, name in zip(found, ("channels", "time", "correlation"), strict=True):
        x, y = 1 - judged.statistic(f"mei_of_mbd_{name}"), judged.statistic(f"mbd_of_mei_{name}")
        panel.plot(_UNIT, fence(_UNIT), **FENCE)
        judged.scatter(panel, x, y, y > fence(x))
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
}


def diagnostic(detector: Any, X: ArrayLike, *, ax: Any = None) -> Panels:
    """The detector's own picture or, if it has none, its `scores`.

    Parameters
    ----------
    detector : fitted detector
        Any with scores.
    X, ax
        As for `outliers`.
    """
    for name, picture in _OWN_PICTURES.items():
        if isinstance(detector, getattr(fd_outlier, name)):
            return picture(detector, X, ax=ax)
    return scores(detector, X, ax=ax)
