"""The magnitude-shape plot of directional outlyingness (Dai and Genton 2018)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, Grid, Reference
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import generator
from fd_core.kernels.moments import envelope, residual_moments
from fd_core.kernels.ranks import median_and_mad
from fd_core.stats.profile import Profile
from fd_core.stats.spread import SIGMA_PER_MAD, FlatPoints
from fd_outlier.classical.base import ClassicalDetector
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


class MSPlotDetector(ClassicalDetector):
    """Flags curves by the mean and the variance of their robustly standardised residuals.

    The statistics are ``mo`` and ``vo``, and the outlyingness is their robust Mahalanobis distance
    over its cut-off. Its kind, ``magnitude`` or ``shape``, says which lies farther out.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample and of the robust covariance.

    Attributes
    ----------
    mo_train_, vo_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Dai and Genton (2018). Multivariate functional data visualization and outlier detection. Journal
    of Computational and Graphical Statistics 27(4), 923–934.

    Hardin and Rocke (2005). The distribution of robust distances. Journal of Computational and
    Graphical Statistics 14(4), 928–946.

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
    """Find the outliers of a batch by the MS-plot.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 5.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    random_state : int, Generator or None
        The seed of the robust covariance.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `MSPlotDetector`, with its kinds and statistics.

    References
    ----------
    Dai and Genton (2018). Multivariate functional data visualization and outlier detection. Journal
    of Computational and Graphical Statistics 27(4), 923–934.

    Hardin and Rocke (2005). The distribution of robust distances. Journal of Computational and
    Graphical Statistics 14(4), 928–946.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[msplot(X).outliers].sum())
    (5, 5)
    """
    return run_batch(MSPlotDetector(argvals=argvals, random_state=random_state), X)
