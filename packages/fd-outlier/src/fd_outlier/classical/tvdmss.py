"""Total variation depth and modified shape similarity (Huang and Sun 2019)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, Grid, RankMean, TukeyFence
from fd_core.arrays import FloatArray, Seed
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.parameters import check_number
from fd_core.kernels.similarity import ShapeSimilarity
from fd_outlier.classical.base import MIN_CURVES_FOR_BAND, ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch
from fd_outlier.classical.boxplot import Band, RankReference


class TVDMSS(RankReference):
    def __init__(
        self, X: FloatArray, grid: Grid, shape_factor: float, band_factor: float, share: float
    ) -> None:
        self.similarity = ShapeSimilarity(X, [RankMean("tvd", grid.weights)])
        self.ranks = self.similarity.ranks
        tvd, mss = self.ranks.own["tvd"], self.similarity.own
        self.shape_fence = TukeyFence.of(-mss, shape_factor)
        depth = np.where(self.shape_fence(-mss) > 1, -np.inf, tvd)
        self.band = Band.of(X, depth, self.similarity.flat, band_factor, share)
        self.training = self._assessment(X, tvd, mss)

    def _assessment(self, X: FloatArray, tvd: FloatArray, mss: FloatArray) -> Assessment:
        kinds = {"shape": self.shape_fence(-mss), "magnitude": self.band(X)}
        return Assessment(kinds, {"tvd": tvd, "mss": mss})

    def assess(self, X: FloatArray) -> Assessment:
        mss, means = self.similarity(X)
        return self._assessment(X, means["tvd"], mss)


class TVDMSSDetector(ClassicalDetector):
    """Flags curves that move unlike the reference from point to point, or lie far outside it.

    The kinds are ``shape`` and ``magnitude``, the statistics ``tvd`` and ``mss``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    emp_factor_mss : float
        Tukey's factor for the shape fence.
    emp_factor_tvd : float
        The factor of the functional boxplot.
    central_region_tvd : float
        The share of curves that make the boxplot's band.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    tvd_train_, mss_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Huang and Sun (2019). A decomposition of total variation depth for understanding functional
    outliers. Technometrics 61(4), 445–458.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 3], [4, 4]]
    >>> TVDMSSDetector().fit(X).statistics([[2, 2]])["tvd"]
    array([0.24])
    """

    min_fence_curves = MIN_CURVES_FOR_BAND
    min_points = 2

    def __init__(
        self,
        *,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        emp_factor_mss: float = 1.5,
        emp_factor_tvd: float = 1.5,
        central_region_tvd: float = 0.5,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.emp_factor_mss = emp_factor_mss
        self.emp_factor_tvd = emp_factor_tvd
        self.central_region_tvd = central_region_tvd
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> TVDMSS:
        return TVDMSS(
            X,
            grid,
            check_number("emp_factor_mss", self.emp_factor_mss, 0),
            check_number("emp_factor_tvd", self.emp_factor_tvd, 0),
            check_number("central_region_tvd", self.central_region_tvd, 0, 1, ends="(]"),
        )


def tvdmss(
    X: ArrayLike,
    *,
    argvals: ArrayLike | None = None,
    emp_factor_mss: float = 1.5,
    emp_factor_tvd: float = 1.5,
    central_region_tvd: float = 0.5,
) -> BatchResult:
    """Find the outliers of a batch by total variation depth and modified shape similarity.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 13.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    emp_factor_mss : float
        Tukey's factor for the shape fence.
    emp_factor_tvd : float
        The factor of the functional boxplot.
    central_region_tvd : float
        The share of curves that make the boxplot's band.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `TVDMSSDetector`, with its kinds and statistics. A curve of
        both kinds is listed under ``shape`` alone.

    References
    ----------
    Huang and Sun (2019). A decomposition of total variation depth for understanding functional
    outliers. Technometrics 61(4), 445–458.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=2, random_state=0)
    >>> int(planted.sum()), int(planted[tvdmss(X).outliers].sum())
    (5, 5)
    """
    detector = TVDMSSDetector(
        argvals=argvals,
        emp_factor_mss=emp_factor_mss,
        emp_factor_tvd=emp_factor_tvd,
        central_region_tvd=central_region_tvd,
    )
    result = run_batch(detector, X)
    kinds = result.by_kind
    kinds["magnitude"] = np.setdiff1d(kinds["magnitude"], kinds["shape"], assume_unique=True)
    return result
