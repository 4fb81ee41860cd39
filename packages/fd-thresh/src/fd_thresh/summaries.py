"""Moments, quantiles and histograms of scaled scores, without the overhead of NumPy's own."""

import math
from collections.abc import Sequence

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.stats.spread import ROUNDING, sorted_quantile

# Up to this length one sort takes less time than the calls of a selection.
_SORT_OUTRIGHT = 4096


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
    ordered = sorted_at(scores, levels)
    return [sorted_quantile(ordered, level) for level in levels]


def midpoint_quantile(ordered: FloatArray, level: float) -> float:
    """Halfway between the two values round a level, of scores that are sorted at least there."""
    low, high = _ranks(len(ordered), level)
    return (float(ordered[low]) + float(ordered[high])) / 2


def sorted_at(scores: FloatArray, levels: Sequence[float]) -> FloatArray:
    """A copy in which the values round each level stand where a sort would put them."""
    values = scores.copy()
    _select(values, sorted({rank for level in levels for rank in _ranks(len(values), level)}))
    return values


def _ranks(n: int, level: float) -> tuple[int, int]:
    position = (n - 1) * level
    return math.floor(position), math.ceil(position)


def _select(values: FloatArray, ranks: list[int]) -> None:
    # One rank a call, since NumPy's partition is vectorised only then.
    if not ranks:
        return
    if len(values) <= _SORT_OUTRIGHT:
        values.sort()
    elif ranks in ([0], [len(values) - 1]):
        (end,), extreme = ranks, values.argmax() if ranks[0] else values.argmin()
        values[end], values[extreme] = values[extreme], values[end]
    else:
        half = len(ranks) // 2
        pivot = ranks[half]
        values.partition(pivot)
        _select(values[:pivot], ranks[:half])
        _select(values[pivot + 1 :], [rank - pivot - 1 for rank in ranks[half + 1 :]])


def histogram(scores: FloatArray, n_bins: int) -> IntArray:
    """Counts in equal bins on [0, 1], each closed on the left and the last on both sides."""
    bins = np.empty(len(scores), np.intp)
    # The stretch keeps a score that lies on an edge from being rounded into the bin below.
    np.multiply(scores, n_bins * (1 + ROUNDING), out=bins, casting="unsafe")
    counts = np.bincount(bins, minlength=n_bins + 1)
    counts[-2] += counts[-1]
    return counts[:-1]
