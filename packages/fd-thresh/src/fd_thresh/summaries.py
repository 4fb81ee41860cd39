"""Moments, quantiles and histograms of scaled scores, without the overhead of NumPy's own."""

import math
from collections.abc import Sequence

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.stats.spread import ROUNDING, sorted_quantile


def just_above(value: float) -> float:
    """The cut that flags what exceeds `value`, but not `value` itself."""
    return math.nextafter(value, math.inf)


def dot(a: FloatArray, b: FloatArray) -> float:
    """Unlike BLAS's, this wakes no threads and does not depend on their number."""
    return float(np.einsum("i,i->", a, b))


def mean_and_deviation(scores: FloatArray) -> tuple[float, float]:
    """The mean, and the standard deviation with divisor n."""
    mean = float(scores.sum()) / len(scores)
    centred = scores - mean
    return mean, math.sqrt(dot(centred, centred) / len(scores))


def quantiles(scores: FloatArray, levels: Sequence[float]) -> list[float]:
    """Linearly interpolated quantiles."""
    ordered = np.sort(scores)
    return [sorted_quantile(ordered, level) for level in levels]


def midpoint_quantile(ordered: FloatArray, level: float) -> float:
    """Halfway between the two values round a level, of sorted scores."""
    position = (len(ordered) - 1) * level
    return (float(ordered[math.floor(position)]) + float(ordered[math.ceil(position)])) / 2


def histogram(scores: FloatArray, n_bins: int) -> IntArray:
    """Counts in equal bins on [0, 1], each closed on the left and the last on both sides."""
    bins = np.empty(len(scores), np.intp)
    # The stretch keeps a score that lies on an edge from being rounded into the bin below.
    np.multiply(scores, n_bins * (1 + ROUNDING), out=bins, casting="unsafe")
    counts = np.bincount(bins, minlength=n_bins + 1)
    counts[-2] += counts[-1]
    return counts[:-1]
