"""Threaded sums and extremes of one channel's curves, an (n_curves, n_points) table.

What is computed along a curve is the same to the bit, whatever other curves come with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels import moments_kernel as kernels
from fd_core.parallel import map_ranges


def envelope(X: FloatArray, rows: IntArray | None = None) -> tuple[FloatArray, FloatArray]:
    """The pointwise minimum and maximum of all curves, or of those at `rows`."""
    chosen = np.arange(len(X)) if rows is None else rows

    def extremes(part: slice) -> FloatArray:
        out = np.empty((2, X.shape[1]))
        kernels.column_extremes(X, chosen[part], out)
        return out

    parts = np.array(map_ranges(extremes, len(chosen), X.shape[1] / 2))
    return parts[:, 0].min(axis=0), parts[:, 1].max(axis=0)


@dataclass(frozen=True)
class PointwiseMoments:
    """The mean and variance (divisor `mass`) at each point, in a form that adds up over blocks."""

    mass: float
    _origin: FloatArray
    _shift: FloatArray
    variance: FloatArray

    @property
    def mean(self) -> FloatArray:
        return self._origin + self._shift

    @classmethod
    def of(cls, X: FloatArray, weights: FloatArray | None = None) -> Self:
        """Of the rows of `X`, or of a block's curves with their channels end to end."""
        X = X.reshape(len(X), -1)

        def moments(rows: slice) -> Any:
            own = np.ones(rows.stop - rows.start) if weights is None else weights[rows]
            # Measured from one of the curves, an offset costs no digits and a constant no variance.
            origin, mass = X[rows.start + own.argmax()].copy(), float(own.sum())
            out = np.zeros((2, X.shape[1]))
            kernels.column_moments(X[rows], own, mass or 1, origin, out)
            return cls(mass, origin, out[0], out[1])

        # Each range returns three rows, which must stay few beside its own.
        return cls.join(map_ranges(moments, len(X), X.shape[1], max(64, 2**18 // X.shape[1])))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if part.mass] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        origin, mass = parts[0]._origin, sum(part.mass for part in parts)
        shares = np.array([[part.mass / mass] for part in parts])
        shifts = np.array([(part._origin - origin) + part._shift for part in parts])
        shift = (shares * shifts).sum(axis=0)
        spreads = np.array([part.variance for part in parts]) + (shifts - shift) ** 2
        return cls(mass, origin, shift, (shares * spreads).sum(axis=0))


def _along_curves(
    kernel: Callable[..., None], width: int, X: FloatArray, *arguments: FloatArray | float
) -> FloatArray:
    out = np.empty((len(X), width))

    def run(rows: slice) -> None:
        kernel(X[rows], *arguments, np.empty((2, X.shape[1])), out[rows])

    map_ranges(run, len(X), X.shape[1])
    return out.T


def largest_residual(X: FloatArray, centre: FloatArray, scale: FloatArray) -> FloatArray:
    """Of each curve, the largest |x − centre|·scale."""
    return _along_curves(kernels.largest_residual, 1, X, centre, scale).ravel()


def subspace_distances(
    X: FloatArray, mean: FloatArray, scale: FloatArray, axes: FloatArray, variances: FloatArray
) -> FloatArray:
    """Two rows: Hotelling's T² and the squared residual of (x − mean)·scale on orthonormal axes."""
    return _along_curves(kernels.subspace_distances, 2, X, mean, scale, axes, variances)


def residual_moments(
    X: FloatArray, centre: FloatArray, scale: FloatArray, weights: FloatArray
) -> FloatArray:
    """Two rows: each curve's mean and variance of (x − centre)·scale."""
    return _along_curves(kernels.residual_moments, 2, X, centre, scale, weights)


def absolute_moments(
    X: FloatArray, mean: FloatArray, variance: FloatArray, weights: FloatArray
) -> FloatArray:
    """Two rows: each curve's means of |x − mean| and of |(x − mean)² − variance|."""
    return _along_curves(kernels.absolute_moments, 2, X, mean, variance, weights)


def covariances(X: FloatArray, others: FloatArray, weights: FloatArray) -> FloatArray:
    """Rows: each curve's mean, its deviation (0 if flat), and its covariance with each other."""
    return _along_curves(kernels.row_covariances, 2 + len(others), X, others, weights)


def standardise(X: FloatArray, weights: FloatArray, deviation: float) -> FloatArray:
    """Each curve with mean 0 and this `deviation`; a flat curve becomes 0."""
    return _along_curves(kernels.standardise, X.shape[1], X, weights, deviation).T


def regressor_sums(X: FloatArray, weights: FloatArray) -> tuple[int, FloatArray]:
    """How many curves are not flat, and three sums of those curves once centred.

    The sums weigh a curve by 1/deviation, by 1/variance and by mean/variance.
    """

    def run(rows: slice) -> tuple[int, FloatArray]:
        sums = np.zeros((3, X.shape[1]))
        return kernels.regressor_sums(X[rows], weights, np.empty((2, X.shape[1])), sums), sums

    counts, sums = zip(*map_ranges(run, len(X), X.shape[1]), strict=True)
    return sum(counts), sum(sums[1:], sums[0])
