"""The magnitude-shape plot of directional outlyingness (Dai and Genton 2018)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, BaseDetector, Grid, Reference
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import generator
from fd_core.kernels.moments import envelope, residual_moments
from fd_core.kernels.ranks import median_and_mad
from fd_core.stats.profile import Profile
from fd_core.stats.spread import SIGMA_PER_MAD, FlatPoints
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.robust_ellipse import RobustEllipse

_LEVEL = 0.993


class MSPlot(Reference):
    def __init__(self, X: FloatArray, grid: Grid, rng: np.random.Generator) -> None:
        self._flat = FlatPoints.of(*envelope(X))
        self._weights = self._flat.weights(grid)
        median, mad = median_and_mad(X)
        self.profile = Profile(median, self._flat.usable(SIGMA_PER_MAD * mad, X, median))
        points = self._points(X)
        self.ellipse = RobustEllipse.of(points, _LEVEL, rng)
        self.training = self._assessment(X, points)

    def _points(self, X: FloatArray) -> FloatArray:
        points = residual_moments(X, self.profile.median, 1 / self.profile.spread, self._weights)
        used = int(np.count_nonzero(self._weights))
        points[1] *= used / max(1, used - 1)
        return points

    def _assessment(self, X: FloatArray, points: FloatArray) -> Assessment:
        distance = self.ellipse.distance(points)
        # The kind is that of the coordinate which lies farther out on its own.
        (xx, _), (_, yy) = self.ellipse.precision
        mo, vo = np.abs(points - self.ellipse.centre[:, None])
        by_level = mo / yy**0.5 >= vo / xx**0.5
        magnitude = self._flat.worse(distance * by_level, X, self.profile.spread)
        kinds = {"magnitude": magnitude, "shape": distance * ~by_level}
        return Assessment(kinds, {"mo": points[0], "vo": points[1]})

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(X, self._points(X))

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.profile.median, self.profile.spread


class MSPlotDetector(BaseDetector):
    """Flags curves by the mean and the variance of their robustly standardised residuals.

    The statistics are ``mo`` and ``vo``, and the outlyingness is their robust Mahalanobis distance
    over its cut-off. Its kind, ``magnitude`` or ``shape``, says which lies farther out. See
    `BaseDetector` for the parameters.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 4]]
    >>> MSPlotDetector().fit(X).statistics([[5, 5]])["mo"] * 1.4826
    array([3.])
    """

    min_curves = 5
    min_points = 2

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> MSPlot:
        return MSPlot(X, grid, generator(self.random_state))


def msplot(
    X: ArrayLike, *, argvals: ArrayLike | None = None, random_state: Seed = 0
) -> BatchResult:
    """The outliers of `X` by the MS-plot; see `MSPlotDetector`."""
    return run_batch(MSPlotDetector(argvals=argvals, random_state=random_state), X)
