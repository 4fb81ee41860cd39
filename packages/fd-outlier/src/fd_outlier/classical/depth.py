"""Plain depth as a score."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, FrozenRanks, Grid, RankMean, Reference, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_choice
from fd_core.kernels.extremal import ExtremalDepth
from fd_core.kernels.modal import ModalDepth
from fd_core.stats.spread import FlatPoints
from fd_outlier.classical.base import MIN_CURVES_FOR_BAND, MIN_CURVES_FOR_TUKEY, ClassicalDetector
from fd_outlier.classical.boxplot import Band, RankReference

_LEAST_DEPTH = {"mbd": 0.0, "fm": 0.5, "tvd": 0.0, "hmodal": 0.0, "extremal": 0.0}
# With fewer curves, ranks are too coarse to set even a far curve apart.
_MIN_CURVES_FOR_MBD = 9


class Depth(Reference):
    """A depth as the score, and a fence on the logarithm of its height above the least possible.

    Tukey's fence on the depth itself mostly lies under that least value.
    """

    factor = 1.5

    def __init__(self, name: str, own: FloatArray, outside: float) -> None:
        """However wide the fence, a curve of the depth `outside` lies beyond it."""
        self._name, self._floor = name, _LEAST_DEPTH[name] - 0.25 / len(own)
        fence = TukeyFence.of(self._shallowness(own), self.factor)
        to_outside = float(self._shallowness(np.array(outside))) - fence.median
        self.log_fence = TukeyFence(fence.median, max(1e-9, self._reach(fence.reach, to_outside)))
        self.own_fence = self._floor + math.exp(-self.log_fence.limit)

    def _reach(self, tukey: float, to_outside: float) -> float:
        return min(tukey, 0.99 * to_outside)

    def _shallowness(self, depth: FloatArray) -> FloatArray:
        return -np.log(depth - self._floor)

    def _assessment(self, depth: FloatArray, statistic: FloatArray) -> Assessment:
        kinds = {"depth": self.log_fence(self._shallowness(depth))}
        return Assessment(kinds, {self._name: statistic}, depth)


class Modal(Depth):
    factor = 3.0  # the logarithm grows as a squared distance, which is skewed

    def __init__(self, X: FloatArray, grid: Grid) -> None:
        self.depth = ModalDepth(X, grid.weights)
        own = self.depth.own()
        super().__init__("hmodal", own, 1 / len(X))
        self.training = self._assessment(own, own)

    def assess(self, X: FloatArray) -> Assessment:
        depth = self.depth(X)
        return self._assessment(depth, depth)


class Extremal(Depth, RankReference):
    """The depths are ranks, which have no tail: the functional boxplot says where to cut them."""

    def __init__(self, X: FloatArray, grid: Grid) -> None:
        self.depth = ExtremalDepth(X, grid.weights)
        self.ranks, own = self.depth.ranks, self.depth.own()
        band = Band.of(X, own, FlatPoints.of_sorted(self.ranks.columns), factor=1.5)
        super().__init__("extremal", own, own[band(X) > 1].max(initial=0) + 0.5 / len(X))
        self.training = self._assessment(own, own)

    def _reach(self, tukey: float, to_outside: float) -> float:
        return to_outside

    def assess(self, X: FloatArray) -> Assessment:
        depth = self.depth(X)
        return self._assessment(depth, depth)


class Integrated(Depth, RankReference):
    """A depth that is the mean of pointwise depths."""

    def __init__(self, X: FloatArray, grid: Grid, name: str) -> None:
        self.ranks, self._weights = FrozenRanks(X, [RankMean(name, grid.weights)]), grid.weights
        self._halves_ties = name == "fm" and _mostly_tied(self.ranks.columns)
        depth = self._depth(X, self.ranks.own[name])
        super().__init__(name, depth, self.ranks.means(np.full((1, X.shape[1]), -np.inf))[name][0])
        self.training = self._assessment(depth, self.ranks.own[name])

    def _depth(self, X: FloatArray, statistic: FloatArray) -> FloatArray:
        if not self._halves_ties:
            return statistic
        # Fraiman and Muniz count a tie as below, which puts a value that most share at the edge.
        off_centre = np.abs(0.5 - (self.ranks.midranks(X) - 0.5) / self.ranks.columns.shape[1])
        return np.asarray(1 - (off_centre * self._weights).sum(axis=1))

    def assess(self, X: FloatArray) -> Assessment:
        statistic = self.ranks.means(X)[self._name]
        return self._assessment(self._depth(X, statistic), statistic)


def _mostly_tied(columns: FloatArray) -> bool:
    """Whether, at most points, most curves have one value. Each row of `columns` is sorted."""
    half = columns.shape[1] // 2
    return bool((columns[:, :-half] == columns[:, half:]).any(axis=1).mean() > 0.5)


class DepthDetector(ClassicalDetector):
    """Scores a curve by its depth in the reference, as fdars's estimators do.

    A depth has a least value, so it cannot tell how far outside a curve lies. The kind is
    ``depth``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    depth : {"mbd", "fm", "tvd", "hmodal", "extremal"}
        Modified band, Fraiman–Muniz, total variation, h-modal or extremal depth; also the
        statistic's name. Where most reference values are tied, the score of "fm" counts a tie as
        half below.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    mbd_train_, fm_train_, tvd_train_, hmodal_train_, extremal_train_ : ndarray
        The depths of the training curves; only the chosen one is set.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    See the functions in `fd_core.depth`.

    Examples
    --------
    >>> DepthDetector().fit([[0], [1], [1], [2]]).score_samples([[1], [9]])
    array([1., 0.])
    """

    contract_exceptions: ClassVar = {"farther_is_worse": "A depth has a least value."}

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        depth: str = "mbd",
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.depth = depth
        self.max_reference = max_reference
        self.random_state = random_state

    @property
    def min_fence_curves(self) -> int:
        """The fewest curves that `fit` takes with ``contamination="auto"``."""
        if self.depth == "mbd":
            return _MIN_CURVES_FOR_MBD
        return MIN_CURVES_FOR_BAND if self.depth == "extremal" else MIN_CURVES_FOR_TUKEY

    def freeze(self, X: FloatArray, grid: Grid) -> Depth:
        name = check_choice("depth", self.depth, _LEAST_DEPTH)
        if name == "hmodal":
            return Modal(X, grid)
        return Extremal(X, grid) if name == "extremal" else Integrated(X, grid, name)
