"""Plain depth as a score."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, BaseDetector, FrozenRanks, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_choice
from fd_outlier.classical.boxplot import RankReference

_LEAST_DEPTH = {"mbd": 0.0, "fm": 0.5, "tvd": 0.0}


class Depth(RankReference):
    """Depth has a floor that Tukey's fence mostly falls under, so the fence is on its logarithm."""

    def __init__(self, X: FloatArray, grid: Grid, name: str) -> None:
        self._name = name
        self.ranks = FrozenRanks(X, [RankMean(name, grid.weights)])
        self._floor = _LEAST_DEPTH[name] - 0.25 / len(X)
        self._weights = grid.weights
        self._halves_ties = name == "fm" and _mostly_tied(self.ranks.columns)
        depth = self._depth(X, self.ranks.own)
        fence = TukeyFence.of(self._shallowness(depth))
        # However wide the fence, a curve that is outside all others everywhere lies beyond it.
        outside = self.ranks.means(np.full((1, X.shape[1]), -np.inf))[name]
        to_outside = float(self._shallowness(outside)[0]) - fence.median
        self.log_fence = TukeyFence(fence.median, max(1e-9, min(fence.reach, 0.99 * to_outside)))
        self.own_fence = self._floor + math.exp(-self.log_fence.limit)
        self.training = self._assessment(depth, self.ranks.own)

    def _depth(self, X: FloatArray, statistics: dict[str, FloatArray]) -> FloatArray:
        if not self._halves_ties:
            return statistics[self._name]
        # Fraiman and Muniz count a tie as below, which puts a value that most share at the edge.
        off_centre = np.abs(0.5 - (self.ranks.midranks(X) - 0.5) / self.ranks.columns.shape[1])
        return np.asarray(1 - (off_centre * self._weights).sum(axis=1))

    def _shallowness(self, depth: FloatArray) -> FloatArray:
        return -np.log(depth - self._floor)

    def _assessment(self, depth: FloatArray, statistics: dict[str, FloatArray]) -> Assessment:
        return Assessment({"depth": self.log_fence(self._shallowness(depth))}, statistics, depth)

    def assess(self, X: FloatArray) -> Assessment:
        statistics = self.ranks.means(X)
        return self._assessment(self._depth(X, statistics), statistics)


def _mostly_tied(columns: FloatArray) -> bool:
    """Whether, at most points, most curves have one value. Each row of `columns` is sorted."""
    half = columns.shape[1] // 2
    return bool((columns[:, :-half] == columns[:, half:]).any(axis=1).mean() > 0.5)


class DepthDetector(BaseDetector):
    """Scores a curve by its depth in the reference, as fdars's estimators do.

    Depth sees ranks alone: neither how far outside a curve lies, nor a short spike. The kind is
    ``depth``. See `BaseDetector` for shared parameters.

    Parameters
    ----------
    depth : {"mbd", "fm", "tvd"}
        Modified band, Fraiman–Muniz or total variation depth; also the statistic's name. Where
        most reference values are tied, the score of "fm" counts a tie as half below.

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
