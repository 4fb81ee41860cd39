"""Fences, and what stands in for a spread that is zero."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.data.grid import Grid

# For normal data: the standard deviation over the median and the mean absolute deviation, and the
# upper quartile in standard deviations.
SIGMA_PER_MAD = 1.4826
SIGMA_PER_MEAN_DEVIATION = 1.2533
QUARTILE = 0.6745

ROUNDING = 8 * float(np.finfo(np.float64).eps)


def sorted_quantile(ordered: FloatArray, level: float) -> float:
    """NumPy's linear quantile of values that are already sorted, without its overhead."""
    position = (len(ordered) - 1) * level
    low, high = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    return min(low + (high - low) * (position % 1), high)


@dataclass(frozen=True)
class TukeyFence:
    """Turns a statistic into outlyingness: 0 at its median, 1 at Q3 + factor·IQR.

    Attributes
    ----------
    median : float
        That of the reference's values.
    reach : float
        The distance from it to the fence; never 0.

    Examples
    --------
    >>> fence = TukeyFence.of(np.array([1.0, 2, 3, 4, 5]))
    >>> fence.limit, fence(np.array([3.0, 7, 11]))
    (7.0, array([0., 1., 2.]))
    """

    median: float
    reach: float

    @classmethod
    def of(cls, values: FloatArray, factor: float = 1.5, resolution: float = 1e-12) -> Self:
        """Set the fence of a statistic.

        Parameters
        ----------
        values : ndarray of shape (n,)
            The statistic of the reference curves.
        factor : float
            Interquartile ranges from the upper quartile to the fence.
        resolution : float
            Differences within this are rounding.

        Returns
        -------
        TukeyFence
            Call it on any values of the statistic.
        """
        ordered = np.sort(values)
        low, median, high = (sorted_quantile(ordered, level) for level in (0.25, 0.5, 0.75))
        reach = high - median + factor * (high - low)
        if reach <= resolution:
            sigma = SIGMA_PER_MEAN_DEVIATION * float(np.abs(ordered - median).mean())
            reach = max(sigma * QUARTILE * (1 + 2 * factor), resolution)
        return cls(median, reach)

    @property
    def limit(self) -> float:
        """The statistic's value at the fence."""
        return self.median + self.reach

    def __call__(self, values: FloatArray) -> FloatArray:
        return (values - self.median) / self.reach


@dataclass(frozen=True)
class FlatPoints:
    """The grid points at which all reference curves are equal, but for rounding.

    They say nothing about ranks or scales, and a curve that differs there is outlying.

    Attributes
    ----------
    varying : ndarray of bool
        The other points.
    """

    varying: BoolArray
    _level: FloatArray
    _tolerance: FloatArray

    @classmethod
    def of(cls, low: FloatArray, high: FloatArray) -> Self:
        """From the reference's pointwise minimum and maximum."""
        ranges = high - low
        tolerance = ROUNDING * (np.abs(high) + _median_of_positive(ranges))
        return cls(ranges > tolerance, high, tolerance)

    @classmethod
    def of_sorted(cls, columns: FloatArray) -> Self:
        """From an (n_points, n_curves) table with each row sorted."""
        return cls.of(columns[:, 0], columns[:, -1].copy())

    @property
    def exist(self) -> bool:
        return not self.varying.all()

    def weights(self, grid: Grid) -> FloatArray:
        """The grid's weights with the flat points left out; all 0 if every point is flat."""
        weights = grid.weights * self.varying
        return weights / weights.sum() if self.varying.any() else weights

    def usable(
        self, spread: FloatArray, X: FloatArray, centre: FloatArray, sigmas: float = 1.0
    ) -> FloatArray:
        """A pointwise `spread` of the reference `X`, with every zero replaced.

        The stand-in is the typical spread elsewhere or, if larger, that of the values which do
        differ from `centre`. `sigmas` is the spread of normal data, in standard deviations.
        """
        lacking = (spread <= self._tolerance) | ~self.varying
        if not lacking.any():
            return spread
        typical = _median_of_positive(spread[~lacking])
        local = np.zeros(len(spread))
        differs = np.zeros(len(X), bool)
        usual_gaps = []
        for point in np.flatnonzero(lacking & self.varying):
            gaps = np.abs(X[:, point] - centre[point])
            off = gaps > self._tolerance[point] / 2
            differs |= off
            usual_gaps.append(_median_of_positive(gaps[off]))
            local[point] = usual_gaps[-1] * off.mean()
        # Scaling by the share that differs lets a few odd curves among copies stand out.
        pooled = _median_of_positive(np.array(usual_gaps)) * differs.mean()
        scale = sigmas * SIGMA_PER_MAD
        typical = typical or scale * pooled or self._size()
        return np.where(lacking, np.maximum(scale * local, typical), spread)

    def _size(self) -> float:
        """A unit for a reference of identical curves."""
        return float(np.ptp(self._level) or np.abs(self._level).max() or 1.0)

    def outlyingness(self, X: FloatArray, spread: FloatArray) -> FloatArray:
        """1 + the largest departure at a flat point, in units of `spread`; −inf without one."""
        flat = ~self.varying
        gaps = np.abs(X[:, flat] - self._level[flat])
        gaps[gaps <= 2 * self._tolerance[flat]] = -np.inf
        largest: FloatArray = (gaps / spread[flat]).max(axis=1, initial=-np.inf)
        return 1 + ROUNDING + largest

    def worse(self, elsewhere: FloatArray, X: FloatArray, spread: FloatArray) -> FloatArray:
        """The larger of the outlyingness `elsewhere` and that at the flat points."""
        return np.maximum(elsewhere, self.outlyingness(X, spread)) if self.exist else elsewhere


def _median_of_positive(values: FloatArray) -> float:
    positive = np.sort(values[values > 0])
    return sorted_quantile(positive, 0.5) if len(positive) else 0.0
