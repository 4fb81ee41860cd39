"""Compare curves with their nearest anchors, in a few reduced forms.

Each row's result has the same bits in any batch. Nothing here starts threads: callers split the
rows into ranges that fit the cache.
"""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels import neighbours_kernel as kernel

Codes: TypeAlias = NDArray[np.int16]

LANES, _STRIP = 8, 32  # vector widths, as in the kernels


def _padded(table: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """`table` with zeros added, up to multiples of `rows` and `columns`."""
    height, width = table.shape
    padded = np.zeros((height + -height % rows, width + -width % columns), table.dtype)
    padded[:height, :width] = table
    return padded


def even_edges(size: int, parts: int) -> IntArray:
    parts = min(parts, size)
    return (np.arange(parts + 1) * size + parts // 2) // parts


@dataclass(frozen=True)
class Cells:
    """Runs of neighbouring points, over which a curve is averaged.

    Attributes
    ----------
    edges : ndarray
        The first point of each cell, and then the number of points.
    weights : ndarray
        The summed weight of each cell's points.

    Examples
    --------
    >>> Cells.of(np.full(4, 0.25), 2).means(np.array([[1.0, 3, 5, 9]]))
    array([[2., 7.]])
    """

    edges: IntArray
    weights: FloatArray
    _within: FloatArray

    @classmethod
    def of(cls, weights: FloatArray, at_most: int) -> Self:
        edges = even_edges(len(weights), at_most)
        totals = np.add.reduceat(weights, edges[:-1])
        return cls(edges, totals, weights / totals.repeat(edges[1:] - edges[:-1]))

    def means(self, X: FloatArray, origin: float = 0.0) -> FloatArray:
        """The weighted mean of ``X - origin`` in each cell."""
        if len(self.weights) == X.shape[1]:
            return X - origin
        out = np.empty((len(X), len(self.weights)))
        kernel.cell_means(X, self._within, self.edges, origin, out)
        return out


class Columns:
    """The columns of a table, to multiply rows by or to measure rows against.

    Examples
    --------
    >>> columns, row = Columns(np.array([[1.0, 0], [2, 1]])), np.array([[1.0, 3]])
    >>> columns.products(row), columns.squared_distances(row)
    (array([[7., 3.]]), array([[1., 5.]]))
    """

    def __init__(self, table: FloatArray) -> None:
        strips = _padded(table, 1, _STRIP).reshape(len(table), -1, _STRIP).swapaxes(0, 1)
        self._strips, self._width = np.ascontiguousarray(strips), table.shape[1]

    def products(self, X: FloatArray) -> FloatArray:
        return self._against(X, gaps=False)

    def squared_distances(self, X: FloatArray) -> FloatArray:
        return self._against(X, gaps=True)

    def _against(self, X: FloatArray, gaps: bool) -> FloatArray:
        out = np.empty((len(X), _STRIP * len(self._strips)))
        kernel.against_columns(np.ascontiguousarray(X), self._strips, gaps, out)
        return out[:, : self._width]


class CodeBook:
    """Rows of `Texture` codes, to measure other codes against."""

    def __init__(self, codes: Codes) -> None:
        self._codes, self._count = _padded(codes, 4, 1), len(codes)
        self._lengths = np.square(self._codes, dtype=np.float64).sum(axis=1)

    def squared_distances(self, X: Codes) -> FloatArray:
        out = np.empty((len(X), len(self._codes)))
        kernel.code_distances(X, self._codes, self._lengths, out)
        return out[:, : self._count]


def nearest(
    squares: FloatArray, count: int, skip: IntArray | None = None
) -> tuple[IntArray, FloatArray]:
    """The `count` least columns of each row but column `skip`, and the roots of their values.

    Examples
    --------
    >>> nearest(np.array([[9.0, 0, 25, 4]]), 2, skip=np.array([1]))
    (array([[3, 0]]), array([[2., 3.]]))
    """
    shape = len(squares), count + 1
    index, distance = np.empty(shape, np.intp), np.empty(shape)
    kernel.nearest(squares, np.full(len(squares), -1) if skip is None else skip, index, distance)
    return index[:, :count].copy(), distance[:, :count]


def mean_of_rows(table: Singles, rows: IntArray) -> Singles:
    """``table[rows].mean(axis=1)``, without the copy."""
    out = np.empty((len(rows), *table.shape[1:]), np.float32)
    kernel.mean_of_rows(table.reshape(len(table), -1), rows, out.reshape(len(rows), -1))
    return out
