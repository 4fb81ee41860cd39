"""A ridge Mahalanobis distance, with one reference row left out."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.auto.neighbours import Columns


class Mahalanobis:
    """The distance from the rows of `table`, whose values are of order 1.

    Every variance gains 1 / n of the mean variance, as if one more row had varied in all
    directions, and a further share `ridge` of it.
    """

    def __init__(self, table: FloatArray, ridge: float = 0) -> None:
        self._mean = table.mean(axis=0)
        centred = table - self._mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(table))
        ridge += 1 / len(table)
        self._axes = Columns(axes / np.sqrt(variances + ridge * variances.mean() + 1e-8))
        self.rows = self.whiten(table)
        self.usual = float(np.sqrt(np.square(self.rows).sum() / len(table)))

    def whiten(self, table: FloatArray) -> FloatArray:
        return self._axes.products(table - self._mean)

    def __call__(self, white: FloatArray, without: IntArray) -> FloatArray:
        """The distance of each whitened row, as if row `without` were not in the reference.

        Callers leave out the nearest row, so that a training curve does not vouch for itself.
        """
        n, row = len(self.rows), self.rows[without]
        gap = white + row / (n - 1)  # from the mean of the others
        # Sherman and Morrison's formula takes the row out of the covariance.
        rest = np.maximum(n - 1 - np.square(row).sum(axis=1), 1e-6)
        squares = np.square(gap).sum(axis=1) + np.square((gap * row).sum(axis=1)) / rest
        distances: FloatArray = np.sqrt(squares * (n - 1) / n)
        return distances
