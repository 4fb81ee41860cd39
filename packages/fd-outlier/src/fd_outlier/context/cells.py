"""Curves averaged over cells, and tests along given directions among such cells."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.context import constants
from fd_outlier.context.constants import CELLS, STRETCH_WIDTHS


def cell_means(X: FloatArray) -> FloatArray:
    """The means of the last axis over at most `CELLS` runs of neighbouring points."""
    n_points = X.shape[-1]
    if n_points <= CELLS:
        return X
    edges = _edges(n_points)
    return np.asarray(np.add.reduceat(X, edges[:-1], axis=-1) / np.diff(edges))


def spread_over_points(cells: FloatArray, n_points: int) -> FloatArray:
    """The transpose of `cell_means`: each cell's value is shared among its points."""
    if n_points <= CELLS:
        return cells
    sizes = np.diff(_edges(n_points))
    return np.repeat(cells / sizes, sizes, axis=1)


def _edges(n_points: int) -> IntArray:
    return np.arange(CELLS + 1) * n_points // CELLS


@cache
def stretch_indicators(n_cells: int) -> FloatArray:
    """A row of zeros and ones for each stretch of cells that is tested."""
    widths = {min(width, n_cells) for width in STRETCH_WIDTHS}
    ends = np.array([(a, a + w) for w in sorted(widths) for a in range(n_cells - w + 1)])
    cells = np.arange(n_cells)
    return np.asarray((cells >= ends[:, :1]) & (cells < ends[:, 1:]), dtype=np.float64)


@cache
def _lags(n_cells: int) -> IntArray:
    cells = np.arange(n_cells)
    return np.asarray(np.abs(cells - cells[:, None]))


@dataclass(frozen=True)
class Metric:
    """The inverse of a shrunk covariance of rows, and each row's `share` in that covariance."""

    precision: FloatArray
    share: FloatArray

    @classmethod
    def of(cls, rows: FloatArray, weights: FloatArray, correlation: float = 0.0) -> Self:
        """The target is stationary, with that share of the mean `correlation` at each lag."""
        total = weights.sum()
        shrinkage = constants.SHRINKAGE_PERIODS / (constants.SHRINKAGE_PERIODS + total)
        share = weights * ((1 - shrinkage) / total)
        covariance, lags = (rows.T * share) @ rows, _lags(rows.shape[1])
        target = np.bincount(lags.ravel(), covariance.ravel()) / ((1 - shrinkage) * len(lags))
        target[1:] *= correlation / 2
        target[0] = target[0] or 1.0
        return cls(np.linalg.inv(covariance + shrinkage * target[lags]), share)

    def norms(self, directions: FloatArray) -> FloatArray:
        """The squared Mahalanobis length of each direction; never 0."""
        return np.asarray(np.vecdot(directions @ self.precision, directions) + 1e-300)
