"""Outliers among curves with a few readings each."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import betaln, chdtrc, chdtri, fdtrc

from fd_core import Assessment, BaseDetector, Grid, Reference
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.base.channels import ByChannel
from fd_core.base.detector import MAX_REFERENCE
from fd_core.data.curves import Curves
from fd_core.data.parameters import check_number
from fd_core.kernels.distinct import distinct_rows
from fd_core.preprocessing.reduced_rank import (
    NBASIS,
    Readings,
    ReducedRank,
    SplineBasis,
    fit_reduced_rank,
    refuse_unread,
)

# Each refit leaves out the curves below this Gaussian p-value: first to unmask, then to be precise.
_TRIMMING = (0.3, 0.2, 0.01)
# The first fit leaves out curves with a reading this many median deviations from the median.
_GROSS = 10.0
# The outliers' density on the log of the distance: 15% of the curves, spread over 10 units.
_OUTLIER_DENSITY = 0.015
_TINY = 1e-300


def _robust_model(readings: Readings, basis: SplineBasis) -> ReducedRank:
    counts = readings.counts
    gaps = np.abs(readings.values - np.median(readings.values))
    farthest = np.maximum.reduceat(gaps, readings.starts[:-1])
    kept = farthest <= max(_GROSS * np.median(gaps), np.quantile(farthest, 0.85))
    for level in _TRIMMING:
        distances = (
            fit_reduced_rank(readings.select(kept), basis, None).condition(readings).distances
        )
        scale = np.median(distances / chdtri(counts, 0.5)) + _TINY
        kept = chdtrc(counts, distances / scale) >= level
    return fit_reduced_rank(readings.select(kept), basis, None)


def _fit_f_distribution(distances: FloatArray, counts: IntArray) -> tuple[float, float]:
    """The scale s and degrees of freedom ν for which distance/count is s·F(count, ν).

    That is the distance's distribution if the readings are multivariate t. A broad density of
    outliers keeps those from passing for a heavy tail.
    """
    logs, halves = np.log(distances + _TINY), counts / 2
    sizes = np.arange(1, counts.max() + 1) / 2

    def loss(parameters: FloatArray) -> float:
        freedom = 1 / parameters[1]
        odds = logs - parameters[0] - math.log(freedom)
        density = halves * odds - (halves + freedom / 2) * np.logaddexp(0, odds)
        density -= betaln(sizes, freedom / 2)[counts - 1]
        return -float(np.log(np.exp(density) + _OUTLIER_DENSITY).mean())

    # The model is itself estimated, so a small sample has heavy tails in any case.
    bounds = [(-math.log(100), None), (min(2 / len(logs), 0.5), 0.5)]
    start = [max(float(np.median(logs - np.log(counts))), bounds[0][0]), 0.25]
    log_scale, inverse = minimize(loss, start, bounds=bounds).x
    return math.exp(log_scale), 1 / inverse


class Sparse(Reference):
    """A robust `ReducedRank` model, and the distribution of the distances from it."""

    def __init__(self, X: FloatArray, grid: Grid, alpha: float) -> None:
        readings = Readings.of(X[distinct_rows(np.nan_to_num(X))])
        readings = readings.select(readings.counts > 0).sample()
        if not len(readings.values):
            raise ValueError("A channel of X is all NaN, but each needs at least 1 reading.")
        self.alpha, self.model = alpha, _robust_model(readings, SplineBasis(grid, NBASIS))
        distances = self.model.condition(readings).distances
        self.scale, self.freedom = _fit_f_distribution(distances, readings.counts)

    def assess(self, X: FloatArray) -> Assessment:
        readings = Readings.of(X)
        counts, distances = readings.counts.clip(1), self.model.condition(readings).distances
        ratios = distances / (self.scale * counts)
        p_values = fdtrc(counts, self.freedom, ratios)
        # Where the p-value underflows, the distance still ranks the curves.
        logs = np.log(p_values.clip(_TINY)) - np.log1p(ratios) * (p_values < _TINY)
        outlyingness = logs / math.log(self.alpha)

        curve = np.repeat(np.arange(len(X)), readings.counts)
        levels = np.bincount(curve, readings.values - self.model.mean[readings.points], len(X))
        levelled = readings._replace(values=readings.values - (levels / counts)[curve])
        by_level = self.model.condition(levelled).distances < distances / 2
        kinds = {"magnitude": outlyingness * by_level, "shape": outlyingness * ~by_level}
        return Assessment(kinds, {"distance": np.sqrt(distances)})

    def expected(self, X: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self.model.mean, np.sqrt((self.model.loadings**2).sum(axis=1) + self.model.noise)


class SparseChannels(ByChannel):
    """A curve may lack readings in a channel, but not in all."""

    def assess(self, block: FloatArray) -> Assessment:
        refuse_unread(block)
        return super().assess(block)


class SparseDetector(BaseDetector):
    """Judges each curve on its own readings alone, however few and wherever they lie.

    The model of `SparseFPCA`, fitted without the curves that it explains worst, gives the mean and
    covariance of a curve's readings. The statistic ``distance`` is their Mahalanobis distance, and
    its p-value comes from an F distribution whose scale and tail are fitted to the training curves.
    The kind is ``magnitude`` if a shift of the whole curve explains half of the squared distance,
    else ``shape``.

    Parameters
    ----------
    alpha : float in (0, 0.5]
        The share of inliers that cross the method's own fence.
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the one that `alpha` sets, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default. `X` has NaN where a curve has no reading.
    max_reference : int
        A memory-mapped or Dask array is fitted on this many curves.
    random_state : int, Generator or None
        The seed of that sample.

    Attributes
    ----------
    distance_train_ : ndarray of shape (n_obs[, n_channels])
        The statistic of the training curves.
    offset_ : float
        The score below which a curve is flagged.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(60, 1)) - np.arange(20) + rng.normal(0, 0.3, (60, 20))
    >>> X[7] = X[7, ::-1]  # one curve rises
    >>> X[rng.random(X.shape) < 0.7] = np.nan
    >>> np.flatnonzero(SparseDetector(contamination="auto").fit_predict(X) == -1)
    array([7])
    """

    min_curves = 8
    takes_nan = True

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        contamination: Any = 0.1,
        argvals: ArrayLike | None = None,
        max_reference: int = MAX_REFERENCE,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.alpha = alpha
        self.max_reference = max_reference
        self.random_state = random_state

    def freeze(self, X: FloatArray, grid: Grid) -> Sparse:
        return Sparse(X, grid, self._channel_alpha)

    def freeze_channels(self, curves: Curves) -> tuple[SparseChannels, Assessment]:
        refuse_unread(curves.whole())
        alpha = check_number("alpha", self.alpha, 0, 0.5, ends="(]")
        self._channel_alpha = alpha / curves.n_channels
        channels, found = self.freeze_each_channel(curves)
        return SparseChannels(channels.channels), found

    def p_values(self, X: ArrayLike) -> FloatArray:
        """The share of inliers, read at the same points, that lie at least as far out.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            NaN where a curve has no reading.

        Returns
        -------
        ndarray of shape (n_obs,)
            With several channels, the least p-value times their number.
        """
        outlyingness = -np.asarray(self.score_samples(X))
        p_values: FloatArray = self.n_channels_in_ * self._channel_alpha**outlyingness
        return p_values.clip(max=1)
