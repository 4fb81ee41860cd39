"""Statistics that are weighted means of a curve's ranks, summed tile by tile."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fd_core.arrays import Counts, FloatArray
from fd_core.data.parameters import check_choice
from fd_core.kernels import ranks_kernel as kernels

# For n reference curves: the kernel's term, and the whole number that it is a share of.
_TERMS: dict[str, tuple[int, Callable[[int], int]]] = {
    "mbd": (kernels.BAND, lambda n: n * (n - 1)),
    "mei": (kernels.EPIGRAPH, lambda n: n),
    "fm": (kernels.FRAIMAN_MUNIZ, lambda n: 2 * n),
    "tvd": (kernels.TOTAL_VARIATION, lambda n: 4 * n * n),
    "equal": (kernels.EQUAL, lambda n: n),
    "rank": (kernels.RANK, lambda n: 2 * n),
    "squared_rank": (kernels.SQUARED_RANK, lambda n: 4 * n * n),
}


@dataclass(frozen=True)
class RankMean:
    """A statistic that is a weighted mean, over the grid, of a function of a curve's ranks.

    Parameters
    ----------
    name : str
        "mbd", "mei", "fm" or "tvd"; "rank", the mid-rank's distance from the middle as a share of
        n, or "squared_rank"; or "equal", the share of values equal to the curve's.
    weights : ndarray of shape (n_points,)
        The weight of each grid point.

    Examples
    --------
    >>> from fd_core import FrozenRanks
    >>> FrozenRanks(np.array([[0.0], [1]]), [RankMean("mei", np.ones(1))]).own
    {'mei': array([1. , 0.5])}
    """

    name: str
    weights: FloatArray


class RankSums:
    """Adds up several `RankMean` against a reference of `n` curves."""

    def __init__(self, means: Sequence[RankMean], n: int) -> None:
        self._n = n
        self._names = [check_choice("statistic", mean.name, _TERMS) for mean in means]
        self._terms = []
        totals = []
        for mean in means:
            term, whole = _TERMS[mean.name]
            # Equal weights become 1, which keeps the terms whole numbers.
            weights = mean.weights / (mean.weights.max() or 1)
            totals.append(whole(n) * (float(weights.sum()) or 1))
            self._terms.append((term, weights, math.ldexp(3, math.frexp(totals[-1])[1])))
        self._totals = np.array(totals)[:, None]

    def zeros(self, n_curves: int) -> FloatArray:
        return np.zeros((len(self._terms), n_curves))

    def add(self, sums: FloatArray, points: slice, below: Counts, upto: Counts) -> None:
        for row, (term, weights, rounder) in zip(sums, self._terms, strict=True):
            kernels.add_term(term, below, upto, self._n, weights[points], rounder, row)

    def finish(self, sums: FloatArray) -> dict[str, FloatArray]:
        return dict(zip(self._names, sums / self._totals, strict=True))
