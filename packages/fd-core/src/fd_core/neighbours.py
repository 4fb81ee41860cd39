"""Compare curves with their nearest anchors, in a few reduced forms.

Each row's result has the same bits in any batch. Nothing here starts threads: callers split the
rows into ranges that fit the cache.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fd_core._kernels import neighbours as kernel
from fd_core.arrays import FloatArray, IntArray, Singles

Codes: TypeAlias = NDArray[np.int16]

_STRIP, _LANES = 32, 8  # as in the kernel


def _padded(table: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """`table` with zeros added, up to multiples of `rows` and `columns`."""
    height, width = table.shape
    padded = np.zeros((height + -height % rows, width + -width % columns), table.dtype)
    padded[:height, :width] = table
    return padded


def _even_edges(size: int, parts: int) -> IntArray:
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
        edges = _even_edges(len(weights), at_most)
        totals = np.add.reduceat(weights, edges[:-1])
        return cls(edges, totals, weights / totals.repeat(edges[1:] - edges[:-1]))

    def means(self, X: FloatArray, origin: float = 0.0) -> FloatArray:
        """The weighted mean of ``X - origin`` in each cell."""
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
        self._table, self._width = _padded(table, 1, _STRIP), table.shape[1]

    def products(self, X: FloatArray) -> FloatArray:
        return self._against(X, gaps=False)

    def squared_distances(self, X: FloatArray) -> FloatArray:
        return self._against(X, gaps=True)

    def _against(self, X: FloatArray, gaps: bool) -> FloatArray:
        out = np.empty((len(X), self._table.shape[1]))
        kernel.against_columns(np.ascontiguousarray(X), self._table, gaps, out)
        return out[:, : self._width]


class CodeBook:
    """Rows of `Texture` codes, to measure other codes against."""

    def __init__(self, codes: Codes) -> None:
        self._codes, self._count = _padded(codes, 4, 1), len(codes)

    def squared_distances(self, X: Codes) -> FloatArray:
        out = np.empty((len(X), len(self._codes)))
        kernel.code_distances(X, self._codes, out)
        return out[:, : self._count]


def nearest(squares: FloatArray, count: int, skip: IntArray) -> tuple[IntArray, FloatArray]:
    """The `count` least columns of each row but column `skip`, and the roots of their values.

    Examples
    --------
    >>> nearest(np.array([[9.0, 0, 25, 4]]), 2, skip=np.array([1]))
    (array([[3, 0]]), array([[2., 3.]]))
    """
    index, distance = np.empty((len(squares), count), np.intp), np.empty((len(squares), count))
    kernel.nearest(squares, skip, index, distance)
    return index, distance


def mean_of_rows(table: Singles, rows: IntArray) -> Singles:
    """``table[rows].mean(axis=1)``, without the copy."""
    out = np.empty((len(rows), *table.shape[1:]), np.float32)
    if out.size:  # curves of two points have no bends
        kernel.mean_of_rows(table.reshape(len(table), -1), rows, out.reshape(len(rows), -1))
    return out


@dataclass(frozen=True)
class Texture:
    """Histograms of a curve's values, slopes and bends, by scale and by stretch of the grid.

    A code grows with the share s of a stretch that lies above one of the reference's quantiles
    there, as √s − √(1 − s), whose noise is much the same at any s. It changes little when a
    feature moves a little, and no single value can dominate it.
    """

    _scales: int
    _edges: IntArray
    _levels: Singles

    STRETCHES = 5
    QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
    WHOLE = 240  # the code of a share of 1

    @classmethod
    def of(cls, X: FloatArray, resolution: float) -> Self:
        """From reference curves of order 1. Differences within `resolution` are rounding."""
        size, lag = X.shape[1], 1
        lengths = [size]
        while size > 2 * lag and lag <= max(1, X.shape[1] / 8):
            lengths += [size - lag, size - 2 * lag]
            size, lag = size - lag, 2 * lag
        starts = np.cumsum([0, *lengths])
        stretches = [
            start + _even_edges(length, cls.STRETCHES)[1:]
            for start, length in zip(starts, lengths, strict=False)
        ]
        edges = np.concatenate([starts[:1], *stretches])
        levels = np.zeros((len(edges) - 1, _LANES), np.float32)
        texture = cls(len(lengths) // 2, edges, levels)
        bank, quantiles = texture._bank(X), np.array(cls.QUANTILES)
        for row, (start, stop) in zip(levels, pairwise(edges), strict=True):
            values = np.sort(bank[:, start:stop], axis=None)
            row[: len(quantiles)] = values[(quantiles * len(values)).astype(np.intp)]
        # Tied values must all fall on one side of a level, however they were rounded.
        levels += 1e-6 * np.abs(levels) + resolution
        return texture

    def _bank(self, X: FloatArray) -> Singles:
        bank = np.empty((len(X), self._edges[-1]), np.float32)
        kernel.filter_bank(X.copy(), self._scales, bank)
        return bank

    def codes(self, X: FloatArray) -> Codes:
        count = len(self.QUANTILES)
        size = len(self._levels) * count
        out = np.zeros((len(X), size + -size % _STRIP), np.int16)
        kernel.shares_above(self._bank(X), self._edges, self._levels, count, self.WHOLE, out)
        return out


def bends(X: FloatArray, points: FloatArray, unit: float) -> Singles:
    """How far each inner point lies above the line through its two neighbours, in `unit`.

    Examples
    --------
    >>> bends(np.array([[0.0, 1, 4, 6]]), np.array([0.0, 1, 4, 5]), 1.0)
    array([[ 0.  , -0.75]], dtype=float32)
    """
    out = np.empty((len(X), max(len(points) - 2, 0)), np.float32)
    kernel.bends(X, (points[2:] - points[1:-1]) / (points[2:] - points[:-2]), unit, out)
    return out


class Contrasts(NamedTuple):
    """How each curve differs from its typical curve.

    Attributes
    ----------
    level : ndarray
        The difference of their means.
    amplitude, typical_amplitude, misfit : ndarray
        The standard deviation along the grid of the curve, the typical curve and their difference.
    timing : ndarray
        The part of `misfit` that a shift in time explains; positive if the curve is early.
    """

    level: FloatArray
    amplitude: FloatArray
    typical_amplitude: FloatArray
    misfit: FloatArray
    timing: FloatArray


def contrasts(X: FloatArray, typical: Singles, weights: FloatArray, lag: int) -> Contrasts:
    """Compare each row of `X` with that of `typical`. Slopes reach `lag` points to each side."""
    out = np.empty((len(Contrasts._fields), len(X)))
    kernel.contrasts(X, typical, weights, lag, out)
    return Contrasts(*out)


class BendScan(NamedTuple):
    """The oddest bend, and the summed evidence and the ends of the roughest and smoothest runs."""

    spike: FloatArray
    spike_at: FloatArray
    rough: FloatArray
    rough_first: FloatArray
    rough_last: FloatArray
    smooth: FloatArray
    smooth_first: FloatArray
    smooth_last: FloatArray


def scan_bends(
    bend: Singles, usual: Singles, floor: float, cap: float, drifts: tuple[float, float]
) -> BendScan:
    """Scan each curve's bends against what is usual for it.

    Parameters
    ----------
    bend : ndarray of shape (n_curves, n_bends)
    usual : ndarray of shape (n_curves, 3, n_bends)
        The expected bend, its expected size, and the expected ``log(abs(bend) + floor)``.
    floor : float
    cap : float
        The most that one bend counts towards a rough run, in expected sizes.
    drifts : pair of float
        What a bend must exceed to add to a rough run, and to a smooth one.
    """
    out = np.empty((len(BendScan._fields), len(bend)))
    kernel.scan_bends(bend, usual, floor, cap, *drifts, out)
    return BendScan(*out)


def scan_repeats(
    X: FloatArray, surprise: FloatArray, tolerance: float, penalty: float
) -> FloatArray:
    """Each curve's most surprising run of repeated values: its sum, its first and its last step.

    A step within `tolerance` adds its `surprise`, and any other takes `penalty` away.

    Examples
    --------
    >>> scan_repeats(np.array([[1.0, 2, 2, 2, 5]]), np.full(4, 3.0), 0, 2)
    array([[6., 1., 2.]])
    """
    out = np.empty((len(X), 3))
    kernel.scan_repeats(X, surprise, tolerance, penalty, out)
    return out
