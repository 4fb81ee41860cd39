"""The likelihood ratio test (Febrero, Galeano and González-Manteiga 2007)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, Grid, RankMean, Reference
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_count, check_number, generator
from fd_core.kernels.moments import PointwiseMoments, envelope, residual_moments
from fd_core.kernels.ranks import own_means
from fd_core.stats.spread import FlatPoints
from fd_outlier.classical.base import ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.lrt_bootstrap import already_outlying, bootstrap_maxima, standardised


class LRT(Reference):
    def __init__(
        self,
        X: FloatArray,
        grid: Grid,
        alpha: float,
        trim: float,
        n_bootstrap: int,
        rng: np.random.Generator,
    ) -> None:
        self._flat = FlatPoints.of(*envelope(X))
        self._weights = self._flat.weights(grid)
        depth = own_means(X, [RankMean("mbd", grid.weights)])["mbd"]
        # Deepest first. Breaking ties by value keeps the rows' order out of the bootstrap.
        order = np.lexsort((X[:, 0], X[:, -1], -depth))
        n_kept = len(X) - int(trim * len(X) + 1e-9)
        moments = PointwiseMoments.of(X[order[:n_kept]])
        self.centre = moments.mean
        deviation = np.sqrt(moments.variance * n_kept / (n_kept - 1))
        self.deviation = self._flat.usable(deviation, X, self.centre)
        statistic = self._statistic(X)

        self.threshold = 1.0
        if self._flat.varying.any():
            Z = standardised(X, order, self.centre, self.deviation)
            weights, replaced = self._weights.astype(Z.dtype), self.deviation != deviation
            outlying = already_outlying(Z, weights, statistic[order], n_kept, alpha)
            maxima = bootstrap_maxima(Z, weights, outlying, replaced, n_kept, n_bootstrap, rng)
            # Further digits are Monte Carlo noise, and could differ with BLAS's threads.
            quantile = round(float(np.quantile(maxima, 1 - alpha)), 3)
            self.threshold = max(quantile, 1.0)  # within one deviation no curve is outlying
        self.training = self._assessment(X, statistic)

    def _statistic(self, X: FloatArray) -> FloatArray:
        mean, variance = residual_moments(X, self.centre, 1 / self.deviation, self._weights)
        statistic: FloatArray = np.sqrt(mean**2 + variance)
        return statistic

    def _assessment(self, X: FloatArray, statistic: FloatArray) -> Assessment:
        magnitude = self._flat.worse(statistic / self.threshold, X, self.deviation * self.threshold)
        return Assessment({"magnitude": magnitude}, {"lrt": statistic})

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(X, self._statistic(X))


class LRTOutlierDetector(ClassicalDetector):
    """Flags curves whose standardised distance from the trimmed mean a clean sample rarely has.

    The kind is ``magnitude``, the statistic ``lrt``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    alpha : float
        The chance that a clean Gaussian sample gets any flag.
    n_bootstrap : int
        Resamples that set the fence.
    trim : float
        The share of least deep curves left out of the pointwise mean and deviation. Outliers that
        escape it swell the deviation, and can so hide each other.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample and of the bootstrap.

    Attributes
    ----------
    lrt_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Febrero, Galeano and González-Manteiga (2007). A functional analysis of NOx levels: location and
    scale estimation and outlier detection. Computational Statistics 22(3), 411–427.

    Examples
    --------
    >>> LRTOutlierDetector().fit([[-1], [0], [1]]).statistics([[3]])
    {'lrt': array([3.])}
    """

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        alpha: float = 0.05,
        n_bootstrap: int = 200,
        trim: float = 0.1,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.alpha = alpha
        self.n_bootstrap = n_bootstrap
        self.trim = trim
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> LRT:
        return LRT(
            X,
            grid,
            check_number("alpha", self.alpha, 0, 1, ends="()"),
            check_number("trim", self.trim, 0, 0.5),
            check_count("n_bootstrap", self.n_bootstrap),
            generator(self.random_state),
        )


def lrt(
    X: ArrayLike,
    *,
    argvals: ArrayLike | None = None,
    alpha: float = 0.05,
    n_bootstrap: int = 200,
    trim: float = 0.1,
    random_state: Seed = 0,
) -> BatchResult:
    """Find the outliers of a batch by the likelihood ratio test.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 5.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    alpha : float
        The chance that a clean Gaussian sample gets any flag.
    n_bootstrap : int
        Resamples that set the fence.
    trim : float
        The share of least deep curves left out of the pointwise mean and deviation. Outliers that
        escape it swell the deviation, and can so hide each other.
    random_state : int, Generator or None
        The seed of the bootstrap.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `LRTOutlierDetector`, with its kinds and statistics.

    References
    ----------
    Febrero, Galeano and González-Manteiga (2007). A functional analysis of NOx levels: location and
    scale estimation and outlier detection. Computational Statistics 22(3), 411–427.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[lrt(X).outliers].sum())
    (5, 5)
    """
    detector = LRTOutlierDetector(
        argvals=argvals, alpha=alpha, n_bootstrap=n_bootstrap, trim=trim, random_state=random_state
    )
    return run_batch(detector, X)
