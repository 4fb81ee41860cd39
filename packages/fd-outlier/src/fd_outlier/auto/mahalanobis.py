"""A ridge Mahalanobis distance that leaves a training row out of its own fit."""

import numpy as np

from fd_core.arrays import FloatArray
from fd_outlier.auto.neighbours import Columns


class Mahalanobis:
    """The distance from the rows of `table`, whose values are of order 1.

    `ridge` is added to every variance, as a share of the mean variance.
    """

    def __init__(self, table: FloatArray, ridge: float) -> None:
        self._mean = table.mean(axis=0)
        centred = table - self._mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(table))
        self._whiten = Columns(axes / np.sqrt(variances + ridge * variances.mean() + 1e-8))
        self._known = np.sort(self._squares(table))

    def _squares(self, table: FloatArray) -> FloatArray:
        squares: FloatArray = np.square(self._whiten.products(table - self._mean)).sum(axis=1)
        return squares

    def __call__(self, table: FloatArray) -> FloatArray:
        squares, n = self._squares(table), len(self._known)
        # A training row is known by its distance, which is computed to the same bits every time.
        own = self._known.take(self._known.searchsorted(squares), mode="clip") == squares
        # Sherman and Morrison's formula takes the row out of the mean and the covariance.
        squares[own] *= n / np.maximum(n - 1 - squares[own], 1e-6)
        return np.sqrt(squares)
