"""The h-modal depth against a frozen reference."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from fd_core.arrays import FloatArray
from fd_core.kernels.distinct import distinct_rows
from fd_core.kernels.ranks import median_and_mad
from fd_core.parallel import map_products
from fd_core.stats.spread import ROUNDING, sorted_quantile

_BANDWIDTH_QUANTILE = 0.15
_BANDWIDTH_SAMPLE = 500
_ROWS, _COLUMNS = 128, 512  # a tile of kernel values that stays in the cache
# Beyond this many squared bandwidths from the centre, a matrix product loses too many digits.
_FAR = 1e3


class ModalDepth:
    """The mean Gaussian kernel of a curve's distances from the reference curves `Y`."""

    def __init__(self, Y: FloatArray, weights: FloatArray, bandwidth: float | None = None) -> None:
        rows = distinct_rows(Y)
        sample = Y[rows[:: math.ceil(len(rows) / _BANDWIDTH_SAMPLE)]]
        self._centre, root = median_and_mad(sample)[0], np.sqrt(weights)
        rounding = ROUNDING * (float(np.abs(self._centre).max()) or 1e-50)
        self.bandwidth = max(bandwidth or _bandwidth((sample - self._centre) * root), rounding)
        self._scale = root / self.bandwidth
        # With its last two columns swapped, a product gives x·y − |x|²/2 − |y|²/2.
        self._reference = self._augmented(Y)

    def _augmented(self, X: FloatArray) -> FloatArray:
        rows = np.ones((len(X), X.shape[1] + 2))
        scaled = np.subtract(X, self._centre, out=rows[:, :-2])
        scaled *= self._scale
        rows[:, -1] = np.einsum("ij,ij->i", scaled, scaled) / -2
        return rows

    def _sums(self, augmented: FloatArray, start: int = 0) -> tuple[FloatArray, FloatArray]:
        """The kernel between some curves and the reference from row `start` on, summed each way."""
        left = np.column_stack([augmented[:, :-2], augmented[:, :-3:-1]])
        far = np.flatnonzero(augmented[:, -1] < -_FAR / 2)
        by_curve, by_reference = np.zeros(len(left)), np.zeros(len(self._reference))
        for first in range(start, len(self._reference), _COLUMNS):
            right = self._reference[first : first + _COLUMNS]
            tile = left @ right.T
            if len(far):
                tile[far] = cdist(left[far, :-2], right[:, :-2], "sqeuclidean") / -2
            np.exp(tile, out=tile)
            by_curve += tile @ np.ones(len(right))
            by_reference[first : first + _COLUMNS] = np.ones(len(left)) @ tile
        return by_curve, by_reference

    def _mean(self, sums: FloatArray) -> FloatArray:
        # The last digits of a matrix product depend on the batch.
        return (sums / len(self._reference)).round(10)

    def own(self) -> FloatArray:
        """The depths of the reference curves, from one triangle of the symmetric kernel."""
        n = len(self._reference)

        def triangle(rows: slice) -> FloatArray:
            total = np.zeros(n)
            for start in range(rows.start, rows.stop, _ROWS):
                by_curve, by_reference = self._sums(self._reference[start : start + _ROWS], start)
                total[start : start + _ROWS] += by_curve
                total[start + _ROWS :] += by_reference[start + _ROWS :]
            return total

        step = _ROWS * math.ceil(n / (64 * _ROWS))
        return self._mean(np.sum(map_products(triangle, n, 4 * n, step), axis=0))

    def __call__(self, X: FloatArray) -> FloatArray:
        def sums(rows: slice) -> FloatArray:
            return self._sums(self._augmented(X[rows]))[0]

        cost = 4 * len(self._reference)
        return self._mean(np.concatenate(map_products(sums, len(X), cost, _ROWS)))


def _bandwidth(points: FloatArray) -> float:
    """A low quantile of the distances between the rows; 0 for a single row."""
    if len(points) < 2:
        return 0.0
    products = points @ points.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    pairs = np.sqrt(squares[np.tri(len(points), k=-1, dtype=bool)].clip(0))
    return sorted_quantile(np.sort(pairs), _BANDWIDTH_QUANTILE)
