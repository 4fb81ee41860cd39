"""Registration by a shift along the grid."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from fd_core.arrays import FloatArray
from fd_core.data.grid import Grid
from fd_core.data.parameters import check_count, check_number
from fd_core.parallel import map_ranges
from fd_core.preprocessing.registration.base import Registration, channel_scales
from fd_core.preprocessing.registration.resampling import (
    EvenGrid,
    indices_of,
    integrate,
    interpolate,
)

# The fit has converged once no shift changes by this share of a grid step.
_TOLERANCE = 0.01
# A stretch with less than this share of a curve's variance is flat but for rounding.
_FLAT = 1e-10
_COST_PER_VALUE = 40


@dataclass(frozen=True)
class ShiftTemplate:
    """A mean curve on the even grid, and the search for lags of at most `reach` steps."""

    even: EvenGrid
    scales: FloatArray
    reach: float
    periodic: bool
    mean: FloatArray

    @property
    def step(self) -> float:
        return float(np.ptp(self.even.points)) / (len(self.even.points) - 1)

    def lags(self, block: FloatArray) -> FloatArray:
        """The shift of each curve on the even grid, in steps."""
        cost = _COST_PER_VALUE * self.mean.size
        step = max(1, 2**16 // self.mean.size)
        return np.concatenate(map_ranges(lambda r: self._lags(block[r]), len(block), cost, step))

    def _lags(self, block: FloatArray) -> FloatArray:
        n = block.shape[2]
        most = min(int(np.ceil(self.reach)), n - 2)
        # One more lag on each side gives every candidate two neighbours.
        lags = np.arange(-most - 1, most + 2)
        correlations = _correlations(
            _standardise(block, self.scales),
            _standardise(self.mean, self.scales),
            most + 1,
            self.periodic,
        )
        before, middle, after = correlations[:, :-2], correlations[:, 1:-1], correlations[:, 2:]
        is_peak = (middle >= before - _FLAT) | (lags[1:-1] == -most)
        is_peak &= (middle >= after - _FLAT) | (lags[1:-1] == most)
        # Of equal peaks, as in a wave, the nearest wins: it rests on the longest overlap.
        distance = np.abs(lags[1:-1]) / n
        merit = middle * (1 if self.periodic else np.sqrt(1 - distance)) - 1e-6 * distance
        best = np.where(is_peak, merit, -np.inf).argmax(axis=1)
        before, middle, after = (a[np.arange(len(best)), best] for a in (before, middle, after))
        # The vertex of the parabola through the peak and its neighbours.
        curvature = 2 * middle - before - after
        vertex = (after - before) / (2 * np.where(curvature > _FLAT, curvature, np.inf))
        return np.asarray(np.clip(best - most + vertex.clip(-1, 1), -self.reach, self.reach))

    def mean_at(self, block: FloatArray, lags: FloatArray) -> FloatArray:
        """The mean of the shifted curves on the even grid.

        It adds up the mean increments of the curves that reach each step, so that it does not jump
        where one of them ends.
        """
        n = block.shape[2]

        def sums(rows: slice) -> tuple[FloatArray, FloatArray]:
            positions, curves = np.arange(n) + lags[rows, None], block[rows]
            covered = np.diff(positions if self.periodic else positions.clip(0, n - 1))
            if self.periodic:
                positions, curves = positions % n, _closed(curves)
            return np.diff(interpolate(curves, positions)).sum(axis=0), covered.sum(axis=0)

        totals, counts = zip(*map_ranges(sums, len(block), 4 * self.mean.size), strict=True)
        return integrate(sum(totals) / np.maximum(sum(counts), 1))

    def warps(self, block: FloatArray) -> FloatArray:
        return self.even.given + self.step * self.lags(self.even.resample(block))[:, None]

    def apply(self, block: FloatArray, warps: FloatArray) -> FloatArray:
        points = self.even.given
        if self.periodic:
            period = self.step * len(self.even.points)
            block, warps = _closed(block), points[0] + (warps - points[0]) % period
            points = np.append(points, points[0] + period)
        return interpolate(block, indices_of(warps, points))


def _closed(block: FloatArray) -> FloatArray:
    return np.concatenate([block, block[..., :1]], axis=2)


def _standardise(curves: FloatArray, scales: FloatArray) -> FloatArray:
    """Centred, with a sum of squares of 1; a flat curve becomes exactly 0."""
    curves = (curves - curves[..., :1]) / scales
    curves -= curves.mean(axis=-1, keepdims=True)
    norms = np.sqrt(np.square(curves).sum(axis=(-2, -1), keepdims=True))
    return np.asarray(curves / np.where(norms > 0, norms, 1))


def _overlap_sums(values: FloatArray, most: int) -> FloatArray:
    """The sums of values[t + lag] over the t that keep both in range, for lags up to ±most."""
    total = values.sum(axis=-1, keepdims=True)
    head, tail = values[..., :most].cumsum(axis=-1), values[..., : -most - 1 : -1].cumsum(axis=-1)
    return np.concatenate([total - tail[..., ::-1], total, total - head], axis=-1)


def _correlations(X: FloatArray, mean: FloatArray, most: int, periodic: bool) -> FloatArray:
    """Pearson's correlation of x[t + lag] with mean[t] where they overlap, for lags up to ±most."""
    n, lags = X.shape[2], np.arange(-most, most + 1)
    size = n if periodic else fft.next_fast_len(n + most, real=True)
    spectra = (fft.rfft(X, size) * fft.rfft(mean, size).conj()).sum(axis=1)
    products: FloatArray = fft.irfft(spectra, size)[:, lags]
    if periodic:
        return products
    counts = n - np.abs(lags)
    x, y = _overlap_sums(X, most), _overlap_sums(mean, most)[:, ::-1]
    xx = (_overlap_sums(X * X, most) - x * x / counts).sum(axis=1)
    yy = (_overlap_sums(mean * mean, most)[:, ::-1] - y * y / counts).sum(axis=0)
    norms = np.sqrt(np.where((xx > _FLAT) & (yy > _FLAT), xx * yy, np.inf))
    return np.asarray((products - (x * y).sum(axis=1) / counts) / norms)


class ShiftRegistration(Registration):
    """Align curves by moving each one along the grid.

    A curve's shift maximises its correlation with the template where the two overlap, so its level
    and amplitude do not matter. The search covers every shift up to `max_shift`, and resolves
    fractions of a grid step. The template is the mean of the shifted curves, and lies where their
    mean shift is 0.

    Parameters
    ----------
    max_shift : float in (0, 0.5] or None
        The largest shift, as a share of the curve. None means 0.25, or 0.5 if `periodic`.
    periodic : bool
        Whether the first point follows the last, one step on, as the hours of a day do. What
        leaves at one end then returns at the other. Otherwise the end's value fills the gap.
    max_iter : int
        The most updates of the template.
    argvals : array-like of shape (n_points,) or None
        The grid; None for 0, 1, 2 and so on.

    Attributes
    ----------
    template_ : ndarray of shape (n_points[, n_channels])
        The curve that all others are aligned to.
    shifts_ : ndarray of shape (n_obs,)
        How late each training curve is, in the grid's unit. Its channels share the shift.
    warps_ : ndarray of shape (n_obs, n_points)
        The grid plus each shift.
    n_iter_ : int
        The number of updates made.

    References
    ----------
    Ramsay and Silverman (2005). Functional Data Analysis, second edition, chapter 7. Springer.

    Examples
    --------
    >>> X = [[0, 0, 1, 4, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 4, 1, 0, 0]]
    >>> model = ShiftRegistration().fit(X)
    >>> model.shifts_.round(1)
    array([-1.,  1.])
    >>> model.transform([[0, 0, 0, 0, 0, 2, 8, 2, 0]]).round()
    array([[0., 0., 0., 2., 8., 2., 0., 0., 0.]])
    """

    def __init__(
        self,
        *,
        max_shift: float | None = None,
        periodic: bool = False,
        max_iter: int = 20,
        argvals: ArrayLike | None = None,
    ) -> None:
        self.max_shift = max_shift
        self.periodic = periodic
        self.max_iter = max_iter
        self.argvals = argvals

    def _fit(self, block: FloatArray, grid: Grid) -> tuple[FloatArray, FloatArray]:
        max_iter, periodic = check_count("max_iter", self.max_iter), bool(self.periodic)
        share = (0.5 if periodic else 0.25) if self.max_shift is None else self.max_shift
        share = check_number("max_shift", share, 0, 0.5, ends="(]")
        even = EvenGrid.over(grid)
        X = even.resample(block)
        reach = share * (X.shape[2] - 1 + periodic)
        template = ShiftTemplate(even, channel_scales(X), reach, periodic, X.mean(axis=0))
        lags = np.zeros(len(X))
        for self.n_iter_ in range(1, max_iter + 1):
            previous, lags = lags, template.lags(X)
            lags -= lags.mean()
            template = replace(template, mean=template.mean_at(X, lags))
            if np.abs(lags - previous).max() < _TOLERANCE:
                break
        self._template, self.shifts_ = template, template.step * template.lags(X)
        return even.restore(template.mean[None]), even.given + self.shifts_[:, None]
