"""The outliergram (Arribas-Gil and Romo 2014)."""

from typing import Any

from numpy.typing import ArrayLike

from fd_core import Assessment, BaseDetector, FrozenRanks, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_number
from fd_core.kernels.moments import envelope
from fd_core.stats.spread import FlatPoints
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.boxplot import Band, RankReference


class Outliergram(RankReference):
    def __init__(self, X: FloatArray, grid: Grid, shape_factor: float, band_factor: float) -> None:
        flat = FlatPoints.of(*envelope(X))
        varying = flat.weights(grid)
        means = [RankMean("mbd", grid.weights), RankMean("mei", grid.weights)]
        means += [RankMean("rank", varying), RankMean("squared_rank", varying)]
        self.ranks = FrozenRanks(X, means)
        statistics = self._statistics(self.ranks.own)
        self.shape_fence = TukeyFence.of(statistics["distance"], shape_factor)
        self.band = Band.of(X, statistics["mbd"], flat, band_factor)
        self.training = self._assessment(X, statistics)

    def _statistics(self, means: dict[str, FloatArray]) -> dict[str, FloatArray]:
        # The distance below the MBD–MEI parabola is 2·var(rank)/(n(n − 1)).
        n = self.ranks.columns.shape[1]
        variance = (means["squared_rank"] - means["rank"] ** 2).clip(0)
        return {"mbd": means["mbd"], "mei": means["mei"], "distance": 2 * n / (n - 1) * variance}

    def _assessment(self, X: FloatArray, statistics: dict[str, FloatArray]) -> Assessment:
        shape = self.shape_fence(statistics["distance"])
        return Assessment({"shape": shape, "magnitude": self.band(X)}, statistics)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(X, self._statistics(self.ranks.means(X)))


class OutliergramDetector(BaseDetector):
    """Flags curves whose rank keeps changing, and those outside the functional boxplot.

    The kinds are ``shape`` and ``magnitude``, the statistics ``mbd``, ``mei`` and ``distance``.
    See `BaseDetector` for shared parameters.

    Parameters
    ----------
    factor : float
        Tukey's factor, for both fences.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 4], [5, 5]]
    >>> print(OutliergramDetector().fit(X).explain([[-1, 5]])[0])
    shape: -1 at 0, typically 2.5
    """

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

    def freeze(self, X: FloatArray, grid: Grid) -> Outliergram:
        factor = check_number("factor", self.factor, 0)
        return Outliergram(X, grid, factor, factor)


def outliergram(
    X: ArrayLike, *, argvals: ArrayLike | None = None, factor: float = 1.5
) -> BatchResult:
    """The outliers of `X` by the outliergram; see `OutliergramDetector`."""
    return run_batch(OutliergramDetector(argvals=argvals, factor=factor), X)
