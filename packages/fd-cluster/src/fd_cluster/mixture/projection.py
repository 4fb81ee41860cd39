"""The coordinates in which a mixture sees curves."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.utils.extmath import randomized_svd

from fd_cluster.kmeans.coreset import ordered_sample
from fd_cluster.space import Space, as_points
from fd_core.arrays import FloatArray
from fd_core.parallel import one_blas_thread
from fd_core.stats.splines import bspline_basis

_VALUES_A_PART = 1 << 16
_SAMPLE_SIZE = 2000
_MOST_COMPONENTS = 8
_CURVES_A_COMPONENT = 10
_NEGLIGIBLE = 1e-6  # of the first component's variance


@dataclass(frozen=True)
class Projection:
    """Between curves and coordinates on an orthonormal basis, in units of the channels' deviations.

    Attributes
    ----------
    mean : ndarray of shape (n_values,)
    basis, dual : ndarray of shape (n_values, n_coordinates)
        From coordinates to curves, and back.
    log_volume : float
        The log of the volume, in the data's units, of a unit cube of coordinates.
    """

    mean: FloatArray
    basis: FloatArray
    dual: FloatArray
    log_volume: float

    @classmethod
    def _onto(cls, space: Space, orthonormal: FloatArray, log_volume: float) -> Self:
        units = _units(space)[:, None]
        return cls(space.mean, orthonormal * units, orthonormal / units, log_volume)

    @classmethod
    def on_splines(cls, space: Space, nbasis: int) -> Self:
        """`nbasis` B-splines for each channel."""
        grid, deviations = space.curves.grid, _deviations(space)
        splines = np.linalg.qr(bspline_basis(grid, nbasis) * np.sqrt(grid.weights)[:, None])[0]
        log_volume = splines.shape[1] * float(np.log(deviations).sum())
        return cls._onto(space, block_diag(*[splines] * len(deviations)), log_volume)

    @classmethod
    def on_components(cls, space: Space, rng: np.random.Generator) -> Self:
        """The leading principal components, of all channels together.

        Their number does not depend on that of the clusters, so that BIC can compare mixtures.
        """
        sample = as_points(space.curves.take(ordered_sample(space, _SAMPLE_SIZE, rng)))
        points = (sample - space.mean) / _units(space)
        most = min(_MOST_COMPONENTS, max(2, len(points) // _CURVES_A_COMPONENT), *points.shape)
        with one_blas_thread:
            _, lengths, axes = randomized_svd(points, most, n_iter=3, random_state=0)
        axes = axes[lengths**2 >= _NEGLIGIBLE * lengths[0] ** 2]
        return cls._onto(space, axes.T, len(axes) * float(np.log(_deviations(space)).mean()))

    def __call__(self, block: FloatArray) -> FloatArray:
        points = as_points(block)
        out = np.empty((len(points), self.dual.shape[1]))
        step = max(1, _VALUES_A_PART // self.mean.size)
        for start in range(0, len(points), step):
            out[start : start + step] = (points[start : start + step] - self.mean) @ self.dual
        return out

    def curves(self, Z: FloatArray) -> FloatArray:
        """The curves that have these coordinates."""
        return self.mean + Z @ self.basis.T


def _deviations(space: Space) -> FloatArray:
    """Of each channel; 1 for one that never varies."""
    deviations = space.scales[:: space.curves.n_points]
    return np.where(deviations > 0, deviations, 1)


def _units(space: Space) -> FloatArray:
    """What to divide each value by, so that curves become points of a Euclidean space."""
    return np.ravel(_deviations(space)[:, None] / np.sqrt(space.curves.grid.weights))
