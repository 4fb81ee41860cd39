"""The functional boxplot (Sun and Genton 2011)."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, FrozenRanks, Grid, RankMean, Reference
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_number
from fd_core.kernels.moments import envelope, largest_residual
from fd_core.stats.profile import Profile
from fd_core.stats.spread import FlatPoints
from fd_outlier.classical.base import MIN_CURVES_FOR_BAND, ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch

# About how wide the central band of a hundred Gaussian curves is.
_SIGMAS_PER_BAND = 4.0


@dataclass(frozen=True)
class Band:
    """The envelope `low`, `high` of the deepest curves, and the fence `centre` ± `reach`."""

    low: FloatArray
    high: FloatArray
    centre: FloatArray
    reach: FloatArray
    flat: FlatPoints

    @classmethod
    def of(
        cls, X: FloatArray, depth: FloatArray, flat: FlatPoints, factor: float, share: float = 0.5
    ) -> Self:
        """From the `share` of curves that are deepest; a depth of −inf bars a curve."""
        # The margin keeps 0.07 × 100 = 7.000000000000001 from taking an eighth curve.
        wanted = max(1, math.ceil(share * len(X) - 1e-9))
        low, high = envelope(X, _deepest(depth, min(wanted, int(np.isfinite(depth).sum()))))
        centre = (low + high) / 2
        width = flat.usable(high - low, X, centre, _SIGMAS_PER_BAND)
        return cls(low, high, centre, (0.5 + factor) * width, flat)

    def __call__(self, X: FloatArray) -> FloatArray:
        """Each curve's outlyingness: 1 where it touches the fence."""
        largest = largest_residual(X, self.centre, self.flat.varying / self.reach)
        # A curve on the fence, as rounded data often are, must not cross it by rounding.
        largest[np.abs(largest - 1) < 1e-12] = 1
        return self.flat.worse(largest, X, self.reach)


def _deepest(depth: FloatArray, count: int) -> IntArray:
    """The rows of the `count` largest depths; of equal ones, the earlier."""
    edge = np.partition(depth, -count)[-count]
    chosen = depth > edge
    chosen[np.flatnonzero(depth == edge)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)


class RankReference(Reference):
    """A reference with frozen ranks, which know the exact pointwise median."""

    ranks: FrozenRanks

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        profile = Profile.of_sorted(self.ranks.columns)
        return profile.median, profile.spread


class Boxplot(RankReference):
    def __init__(self, X: FloatArray, grid: Grid, factor: float) -> None:
        self.ranks = FrozenRanks(X, [RankMean("mbd", grid.weights)])
        flat = FlatPoints.of_sorted(self.ranks.columns)
        self.band = Band.of(X, self.ranks.own["mbd"], flat, factor)
        self.training = Assessment({"magnitude": self.band(X)}, self.ranks.own)

    def assess(self, X: FloatArray) -> Assessment:
        return Assessment({"magnitude": self.band(X)}, self.ranks.means(X))


class BoxplotDetector(ClassicalDetector):
    """Flags curves that leave the fence round the deepest half of the reference.

    The kind is ``magnitude``, the statistic ``mbd``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        The fence lies this many band widths outside the band.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    mbd_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Sun and Genton (2011). Functional boxplots. Journal of Computational and Graphical Statistics
    20(2), 316–334.

    Examples
    --------
    >>> X = [[level, level] for level in range(21)]  # the band is 5 to 15, the fence −10 to 30
    >>> BoxplotDetector(contamination="auto").fit(X).predict([[29, 29], [10, 31]])
    array([ 1, -1])
    """

    min_fence_curves = MIN_CURVES_FOR_BAND

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        factor: float = 1.5,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.factor = factor
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> Boxplot:
        return Boxplot(X, grid, check_number("factor", self.factor, 0))


def functional_boxplot(
    X: ArrayLike, *, argvals: ArrayLike | None = None, factor: float = 1.5
) -> BatchResult:
    """Find the outliers of a batch by the functional boxplot.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 13.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        The fence lies this many band widths outside the band.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `BoxplotDetector`, with its kinds and statistics.

    References
    ----------
    Sun and Genton (2011). Functional boxplots. Journal of Computational and Graphical Statistics
    20(2), 316–334.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[functional_boxplot(X).outliers].sum())
    (5, 5)
    """
    return run_batch(BoxplotDetector(argvals=argvals, factor=factor), X)
