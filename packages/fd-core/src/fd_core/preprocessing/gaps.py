"""Straight lines across gaps. The file readers use this too, without importing scikit-learn."""

import numpy as np

from fd_core.arrays import FloatArray

NOTHING_TO_FILL_FROM = "so there is nothing to fill it from. Leave such curves out."


def interpolated(points: FloatArray, block: FloatArray) -> FloatArray:
    """A copy of `block` with each NaN on the line between its neighbours along the last axis."""
    filled, n_points = block.copy(), len(points)
    values = filled.reshape(-1)
    missing = np.flatnonzero(np.isnan(values))
    # A gap is a run of missing values within one curve.
    starts = np.flatnonzero((np.diff(missing, prepend=-2) > 1) | (missing % n_points == 0))
    lengths = np.diff(starts, append=len(missing))
    if (lengths == n_points).any():
        raise ValueError(f"A curve in X is all NaN, {NOTHING_TO_FILL_FROM}")
    first = missing[starts]
    after = first + lengths
    left = np.where(first % n_points == 0, after, first - 1)
    right = np.where(after % n_points == 0, left, after)
    origin = points[left % n_points]
    widths = np.where(left == right, np.inf, points[right % n_points] - origin)
    gap = np.repeat(np.arange(len(starts)), lengths)
    along = (points[missing % n_points] - origin[gap]) / widths[gap]
    values[missing] = values[left][gap] + along * (values[right] - values[left])[gap]
    return filled
