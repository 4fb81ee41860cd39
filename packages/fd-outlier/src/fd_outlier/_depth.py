"""Plain depth as a score."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, BaseDetector, FrozenRanks, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.detector import MAX_REFERENCE
from fd_core.parameters import check_choice
from fd_outlier._boxplot import RankReference

_LEAST_DEPTH = {"mbd": 0.0, "fm": 0.5, "tvd": 0.0}


class Depth(RankReference):
    """Depth has a floor that Tukey's fence mostly falls under, so the fence is on its logarithm."""

    def __init__(self, X: FloatArray, grid: Grid, name: str) -> None:
        self._name = name
        self.ranks = FrozenRanks(X, [RankMean(name, grid.weights)])
        self._floor = _LEAST_DEPTH[name] - 0.25 / len(X)
        fence = TukeyFence.of(self._shallowness(self.ranks.own[name]))
        # However wide the fence, a curve that is outside all others everywhere lies beyond it.
        outside = self.ranks.means(np.full((1, X.shape[1]), -np.inf))[name]
        to_outside = float(self._shallowness(outside)[0]) - fence.median
        self.log_fence = TukeyFence(fence.median, max(1e-9, min(fence.reach, 0.99 * to_outside)))
        self.own_fence = self._floor + math.exp(-self.log_fence.limit)
        self.training = self._assessment(self.ranks.own)

    def _shallowness(self, depth: FloatArray) -> FloatArray:
        return -np.log(depth - self._floor)

    def _assessment(self, statistics: dict[str, FloatArray]) -> Assessment:
        depth = statistics[self._name]
        return Assessment({"depth": self.log_fence(self._shallowness(depth))}, statistics, depth)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(self.ranks.means(X))


class DepthDetector(BaseDetector):
    """Scores a curve by its depth in the reference, as fdars's estimators do.

    Depth sees ranks alone: neither how far outside a curve lies, nor a short spike. The kind is
    ``depth``. See `BaseDetector` for shared parameters.

    Parameters
    ----------
    depth : {"mbd", "fm", "tvd"}
        Modified band, Fraiman–Muniz or total variation depth; also the statistic's name.

    Examples
    --------
    >>> DepthDetector().fit([[0], [1], [1], [2]]).score_samples([[1], [9]])
    array([1., 0.])
    """

    contract_exceptions: ClassVar = {"farther_is_worse": "Depth sees ranks alone."}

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

    def freeze(self, X: FloatArray, grid: Grid) -> Depth:
        return Depth(X, grid, check_choice("depth", self.depth, _LEAST_DEPTH))
