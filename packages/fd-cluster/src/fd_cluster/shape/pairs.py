"""Threaded loops over pairs of curves, for kernels that take two lists of rows."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels.dtw_kernel import PAIRS
from fd_core.parallel import map_ranges

T = TypeVar("T")

# The distance from each curve `rows[m]` of one set to the curve `columns[m]` of another.
PairDistances: TypeAlias = Callable[[IntArray, IntArray], FloatArray]

_COST_PER_RANGE = 1 << 20


def map_pairs(function: Callable[[slice], T], n_pairs: int, cost: float) -> list[T]:
    """`function` of ranges of pairs that fill the kernels' lanes; `cost` is that of a pair."""
    return map_ranges(function, n_pairs, cost, PAIRS * max(1, int(_COST_PER_RANGE / cost / PAIRS)))


def distance_matrix(
    measure: PairDistances, n_rows: int, n_columns: int | None, cost: float
) -> FloatArray:
    """The distances of all pairs. Without `n_columns` both sets are one, and half is computed."""
    out = np.zeros((n_rows, n_rows if n_columns is None else n_columns))

    def fill(pairs: slice) -> None:
        rows, columns = np.divmod(np.arange(pairs.start, pairs.stop), out.shape[1])
        if n_columns is None:
            # Pairing each curve with the next, then the next but one and so on, meets each once.
            rows = (columns + rows + 1) % n_rows
            out[rows, columns] = out[columns, rows] = measure(rows, columns)
        else:
            out[rows, columns] = measure(rows, columns)

    map_pairs(fill, n_rows * (n_rows - 1) // 2 if n_columns is None else out.size, cost)
    return out
