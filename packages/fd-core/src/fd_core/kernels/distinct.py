"""Copies of a curve, which would shrink a robust scatter to nothing."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.data.grid import generic_direction
from fd_core.kernels.moments import residual_moments


def distinct_rows(X: FloatArray) -> IntArray:
    """A row for each distinct curve, in an order that depends on the values alone."""
    ones, direction = np.ones(X.shape[1]), generic_direction(X.shape[1])
    keys = residual_moments(X, 0 * ones, ones, direction / direction.sum())[0]
    return np.unique(keys, return_index=True)[1]
