"""The depthgram (Alemán-Gómez et al. 2021)."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, FrozenRanks, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.base.channels import ByChannel
from fd_core.base.detector import MAX_REFERENCE
from fd_core.base.reference import BlockReference
from fd_core.data.curves import Curves, channel_of
from fd_core.data.parameters import check_number
from fd_outlier.classical.base import ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.outliergram import Outliergram

PANELS = ("channels", "time", "correlation")


class _Panel:
    """Frozen tables of epigraph indices and depths, which give a curve its two coordinates."""

    def __init__(self, epigraph: FloatArray, depth: FloatArray, weights: FloatArray) -> None:
        means = [RankMean("squared_rank", weights)]
        self._epigraph = FrozenRanks(epigraph, means)
        self._depth = FrozenRanks(depth, [RankMean("mei", weights)])
        self.own = self._coordinates(self._epigraph.own, self._depth.own)

    def __call__(self, epigraph: FloatArray, depth: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self._coordinates(self._epigraph.means(epigraph), self._depth.means(depth))

    def _coordinates(
        self, epigraph: dict[str, FloatArray], depth: dict[str, FloatArray]
    ) -> tuple[FloatArray, FloatArray]:
        # (r − 1)(n − r) = (n − 1)²/4 − (r − (n + 1)/2)²
        n = self._depth.columns.shape[1]
        enclosing = (n - 1) ** 2 / 4 - n * n * epigraph["squared_rank"] + n - 1
        return enclosing / (n * (n - 1) / 2), depth["mei"]


class Depthgram(ByChannel):
    """The outliergram of each channel, and the three panels across them."""

    def __init__(self, channels: ByChannel, block: FloatArray, grid: Grid, factor: float) -> None:
        super().__init__(channels.channels)
        self._n = len(block)
        self._weights = grid.weights / grid.weights.max()
        ranks = self._centred_ranks(block)
        agreement = np.einsum("cip,cip,p->c", ranks[1:], ranks[:-1], self._weights)
        self.signs = np.cumprod([1, *np.where(agreement < 0, -1, 1)])
        weights = [np.ones(len(ranks)), grid.weights, grid.weights]
        tables = zip(self._tables(ranks), weights, strict=True)
        self._panels = [_Panel(*pair, panel_weights) for pair, panel_weights in tables]
        self._own = [panel.own for panel in self._panels]
        self.joint_fence = TukeyFence.of(self._excess(self._own).ravel(), factor)

    def _centred_ranks(self, block: FloatArray) -> FloatArray:
        """Mid-ranks less the middle one, by channel. They are halves, so their sums are exact."""
        ranks = [
            c.reference.ranks.midranks(channel_of(block, k)) for k, c in enumerate(self.channels)
        ]
        return np.asarray(np.array(ranks) - (self._n + 1) / 2)

    def _tables(self, ranks: FloatArray) -> list[tuple[FloatArray, FloatArray]]:
        """Each panel's epigraph and depth tables, up to an increasing map, which keeps ranks."""
        squares = ranks**2
        depth = -squares.sum(axis=0)
        over_time = [-(table * self._weights).sum(axis=2).T.copy() for table in (ranks, squares)]
        return [
            (over_time[0], over_time[1]),
            (-ranks.sum(axis=0), depth),
            (-(ranks * self.signs[:, None, None]).sum(axis=0), depth),
        ]

    def _excess(self, coordinates: list[tuple[FloatArray, FloatArray]]) -> FloatArray:
        n = self._n
        y, mei = np.array(coordinates).transpose(1, 0, 2)
        z = 1 - mei
        return np.asarray(y - (2 / n + z - n * z**2 / (2 * (n - 1))))

    def _with_panels(
        self, found: Assessment, coordinates: list[tuple[FloatArray, FloatArray]]
    ) -> Assessment:
        statistics = dict(found.statistics)
        for panel, (y, mei) in zip(PANELS, coordinates, strict=True):
            statistics |= {f"mbd_of_mei_{panel}": y, f"mei_of_mbd_{panel}": mei}
        joint = self.joint_fence(self._excess(coordinates).max(axis=0))
        return replace(found, kinds={**found.kinds, "joint": joint}, statistics=statistics)

    def training(self, by_channel: Assessment) -> Assessment:
        return self._with_panels(by_channel, self._own)

    def assess(self, block: FloatArray) -> Assessment:
        tables = zip(self._panels, self._tables(self._centred_ranks(block)), strict=True)
        return self._with_panels(super().assess(block), [panel(*pair) for panel, pair in tables])


class DepthgramDetector(ClassicalDetector):
    """The outliergram's and the boxplot's rules on each channel, and a rule across channels.

    On one channel the first two are the whole method, without the outliergram's second step. The
    kinds are ``shape`` and ``magnitude``, the statistics ``mbd``, ``mei`` and ``distance``. Several
    channels add the kind ``joint`` and the statistics ``mbd_of_mei_PANEL`` and ``mei_of_mbd_PANEL``
    for the panels ``channels``, ``time`` and ``correlation``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    outliergram_factor : float
        Tukey's factor for the shape and joint fences.
    boxplot_factor : float
        The factor of the functional boxplot.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    mbd_train_, mei_train_, distance_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Alemán-Gómez, Arribas-Gil, Desco, Elías and Romo (2021). Depthgram: visualizing outliers in high
    dimensional functional data with application to task fMRI data exploration. arXiv:2103.08874.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 10, 2))
    >>> list(DepthgramDetector().fit(X).training_.kinds)
    ['shape', 'magnitude', 'joint']
    """

    min_fence_curves = 15  # with fewer, its fences flag over a fifth of clean curves

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        outliergram_factor: float = 1.5,
        boxplot_factor: float = 1.5,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.outliergram_factor = outliergram_factor
        self.boxplot_factor = boxplot_factor
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> Outliergram:
        return Outliergram(
            X,
            grid,
            check_number("outliergram_factor", self.outliergram_factor, 0),
            check_number("boxplot_factor", self.boxplot_factor, 0),
            shift=False,
        )

    def freeze_channels(self, curves: Curves) -> tuple[BlockReference, Assessment]:
        channels, found = self.freeze_each_channel(curves)
        if curves.n_channels == 1:
            return channels, found
        panels = Depthgram(channels, curves.whole(), curves.grid, self.outliergram_factor)
        return panels, panels.training(found)


def depthgram(
    X: ArrayLike,
    *,
    argvals: ArrayLike | None = None,
    outliergram_factor: float = 1.5,
    boxplot_factor: float = 1.5,
) -> BatchResult:
    """Find the outliers of a batch by the depthgram.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 15.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    outliergram_factor : float
        Tukey's factor for the shape and joint fences.
    boxplot_factor : float
        The factor of the functional boxplot.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `DepthgramDetector`, with its kinds and statistics.

    References
    ----------
    Alemán-Gómez, Arribas-Gil, Desco, Elías and Romo (2021). Depthgram: visualizing outliers in high
    dimensional functional data with application to task fMRI data exploration. arXiv:2103.08874.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[depthgram(X).outliers].sum())
    (5, 5)
    """
    detector = DepthgramDetector(
        argvals=argvals, outliergram_factor=outliergram_factor, boxplot_factor=boxplot_factor
    )
    return run_batch(detector, X)
