"""Curves averaged over cells, and tests along given directions among such cells."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray
from fd_outlier.context.constants import CELLS, SHRINKAGE_PERIODS, STRETCH_WIDTHS


def cell_means(X: FloatArray) -> FloatArray:
    """The means of the last axis over at most `CELLS` runs of neighbouring points."""
    n_points = X.shape[-1]
    if n_points <= CELLS:
        return X
    edges = np.arange(CELLS + 1) * n_points // CELLS
    return np.asarray(np.add.reduceat(X, edges[:-1], axis=-1) / np.diff(edges))


@cache
def stretch_indicators(n_cells: int) -> FloatArray:
    """A row of zeros and ones for each stretch of cells that is tested."""
    widths = {min(width, n_cells) for width in STRETCH_WIDTHS}
    ends = np.array([(a, a + w) for w in sorted(widths) for a in range(n_cells - w + 1)])
    cells = np.arange(n_cells)
    return np.asarray((cells >= ends[:, :1]) & (cells < ends[:, 1:]), dtype=np.float64)


@dataclass(frozen=True)
class Metric:
    """The inverse of a shrunk covariance of rows, and each row's `share` in that covariance."""

    precision: FloatArray
    share: FloatArray

    @classmethod
    def of(cls, rows: FloatArray, weights: FloatArray, independent: float = 1.0) -> Self:
        """`independent` is the share of the rows that carry information of their own."""
        total = weights.sum()
        shrinkage = SHRINKAGE_PERIODS / (SHRINKAGE_PERIODS + total * independent)
        share = weights * ((1 - shrinkage) / total)
        covariance = (rows.T * share) @ rows
        mean_variance = covariance.trace() / (1 - shrinkage) / len(covariance)
        covariance.flat[:: len(covariance) + 1] += shrinkage * (mean_variance or 1.0)
        return cls(np.linalg.inv(covariance), share)

    def norms(self, directions: FloatArray) -> FloatArray:
        """The squared Mahalanobis length of each direction; never 0."""
        squares = np.einsum("...i,...i->...", directions @ self.precision, directions)
        return np.asarray(squares + 1e-300)
