"""The outliergram (Arribas-Gil and Romo 2014)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, FrozenRanks, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_number
from fd_core.kernels.moments import envelope, largest_residual
from fd_core.stats.spread import FlatPoints
from fd_outlier.classical.base import ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.boxplot import Band, RankReference


class Outliergram(RankReference):
    def __init__(
        self, X: FloatArray, grid: Grid, shape_factor: float, band_factor: float, shift: bool
    ) -> None:
        flat = FlatPoints.of(*envelope(X))
        varying = flat.weights(grid)
        means = [RankMean("mbd", grid.weights), RankMean("mei", grid.weights)]
        means += [RankMean("rank", varying), RankMean("squared_rank", varying)]
        self.ranks, self._shift = FrozenRanks(X, means), shift
        self.shape_fence = TukeyFence.of(self._distance(self.ranks.own), shape_factor)
        self.band = Band.of(X, self.ranks.own["mbd"], flat, band_factor)
        self.training = self._assessment(X, self.ranks.own)

    def _distance(self, means: dict[str, FloatArray]) -> FloatArray:
        # The distance below the MBD–MEI parabola is 2·var(rank)/(n(n − 1)).
        n = self.ranks.columns.shape[1]
        variance: FloatArray = (means["squared_rank"] - means["rank"] ** 2).clip(0)
        return variance * float(2 * n / (n - 1))

    def _shifted_inside(self, X: FloatArray, mei: FloatArray) -> tuple[IntArray, FloatArray]:
        """The rows that lie outside all other curves somewhere, and those curves moved just inside.

        A low curve is moved up, and a high one down. A reference value equal to the curve's counts
        as its own, and not as another's.
        """
        columns, varying = self.ranks.columns, self.band.flat.varying
        low, high = columns[:, 1], columns[:, -2]
        beyond = largest_residual(X, (low + high) / 2, 2 * varying / (high - low).clip(1e-200))
        rows = np.flatnonzero(beyond > 1 + 1e-12)
        outer, is_low = X[rows], mei[rows, None] >= 0.5
        edge = np.where(is_low, columns[:, 0], columns[:, -1])
        edge = np.where(outer == edge, np.where(is_low, low, high), edge)
        direction = np.where(is_low, 1.0, -1.0)
        gaps = (edge - outer) * direction * varying
        widest = gaps.max(axis=1, keepdims=True)
        # The curve then touches the edge exactly, whatever the rounding.
        shifted = np.where(gaps == widest, edge, outer + direction * widest)
        outside = widest[:, 0] > 0
        return rows[outside], shifted[outside]

    def _assessment(self, X: FloatArray, means: dict[str, FloatArray]) -> Assessment:
        distance = self._distance(means)
        statistics = {"mbd": means["mbd"], "mei": means["mei"], "distance": distance}
        if self._shift:
            statistics["shifted_distance"] = second = distance.copy()
            rows, shifted = self._shifted_inside(X, means["mei"])
            if len(rows):
                second[rows] = self._distance(self.ranks.means(shifted))
            distance = np.maximum(distance, second)
        kinds = {"shape": self.shape_fence(distance), "magnitude": self.band(X)}
        return Assessment(kinds, statistics)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(X, self.ranks.means(X))


class OutliergramDetector(ClassicalDetector):
    """Flags curves whose rank keeps changing, and those outside the functional boxplot.

    The kinds are ``shape`` and ``magnitude``, the statistics ``mbd``, ``mei`` and ``distance``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        Tukey's factor, for both fences.
    shift : bool
        Whether to take the second step: a curve that lies outside all others somewhere is shifted
        just inside them and tested again. Its distance there is the statistic ``shifted_distance``.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    mbd_train_, mei_train_, distance_train_, shifted_distance_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Arribas-Gil and Romo (2014). Shape outlier detection and visualization for functional data: the
    outliergram. Biostatistics 15(4), 603–619.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 4], [5, 5]]
    >>> print(OutliergramDetector().fit(X).explain([[-1, 5]])[0])
    shape: -1 at 0, typically 2.5
    """

    min_fence_curves = 17  # with fewer, its fences flag over a fifth of clean curves

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        factor: float = 1.5,
        shift: bool = True,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.factor = factor
        self.shift = shift
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> Outliergram:
        factor = check_number("factor", self.factor, 0)
        if not isinstance(self.shift, bool | np.bool_):
            raise ValueError(f"shift must be True or False; got {self.shift!r}.")
        return Outliergram(X, grid, factor, factor, bool(self.shift))


def outliergram(
    X: ArrayLike, *, argvals: ArrayLike | None = None, factor: float = 1.5, shift: bool = True
) -> BatchResult:
    """Find the outliers of a batch by the outliergram.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 17.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        Tukey's factor, for both fences.
    shift : bool
        Whether to take the second step: a curve that lies outside all others somewhere is shifted
        just inside them and tested again. Its distance there is the statistic ``shifted_distance``.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `OutliergramDetector`, with its kinds and statistics.

    References
    ----------
    Arribas-Gil and Romo (2014). Shape outlier detection and visualization for functional data: the
    outliergram. Biostatistics 15(4), 603–619.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=8, random_state=0)
    >>> int(planted.sum()), int(planted[outliergram(X).outliers].sum())
    (5, 5)
    """
    return run_batch(OutliergramDetector(argvals=argvals, factor=factor, shift=shift), X)
