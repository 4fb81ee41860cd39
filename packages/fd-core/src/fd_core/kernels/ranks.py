"""Ranks against a frozen reference, from one sort of each of its columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from fd_core.arrays import Counts, FloatArray
from fd_core.kernels import ranks_kernel as kernels
from fd_core.kernels.rank_sums import RankMean, RankSums
from fd_core.parallel import map_ranges, share_ranges

__all__ = ["FrozenRanks", "RankMean", "median_and_mad", "own_means"]

T = TypeVar("T")
# Sees the counts below, and below or equal, at some points: a row a point, a column a curve.
Visitor = Callable[[slice, Counts, Counts], None]

MAX_CURVES = 2**31 - 2
_SORT_COST = 12
_SMALL_TILE = 1 << 15


def tile_height(n_curves: int, n_points: int) -> int:
    """Points to treat at once: a cache line's worth, but a small part of a large input."""
    return min(n_points, max(1, min(8, n_points // 12), _SMALL_TILE // n_curves))


def map_batches(function: Callable[[slice], T], X: FloatArray) -> list[T]:
    """`function` of ranges of curves long enough to pay for bringing each column into cache."""
    longest = max(128, min(1 << 15, (1 << 23) // X.shape[1]))
    batches = 2 * -(-len(X) // (2 * longest)) if X.size > _SMALL_TILE else 1
    return map_ranges(function, len(X), _SORT_COST * X.shape[1], step=-(-len(X) // batches))


def _sort_tile(tile: FloatArray, columns: FloatArray, below: Counts, upto: Counts) -> None:
    kernels.pack_keys(tile, columns)
    columns.sort()
    order = np.empty(tile.shape[1], np.int32)
    point = 0
    while (point := kernels.unpack_keys(tile, point, columns, order, below, upto)) < len(tile):
        columns[point].view(np.int64)[:] = tile[point].argsort()


def own_means(
    X: FloatArray,
    means: Sequence[RankMean],
    columns: FloatArray | None = None,
    visit: Visitor | None = None,
) -> dict[str, FloatArray]:
    """The statistics of curves against themselves. `columns`, if given, gets the sorted values."""
    n, p = X.shape
    if n > MAX_CURVES:
        raise ValueError(f"A reference may hold at most {MAX_CURVES:,} curves; got {n:,}.")
    sums, height, all_points = RankSums(means, n), tile_height(n, p), np.arange(p)

    def worker(tiles: Iterator[slice]) -> FloatArray:
        totals = sums.zeros(n)
        values = np.empty((1 if columns is not None else 2, height, n))
        counts = np.empty((2, height, n), np.int32)
        for points in tiles:
            used = points.stop - points.start
            tile, (below, upto) = values[0, :used], counts[:, :used]
            kernels.load_tile(X, all_points[points], tile)
            _sort_tile(tile, values[1, :used] if columns is None else columns[points], below, upto)
            sums.add(totals, points, below, upto)
            if visit:
                visit(points, below, upto)
        return totals

    first, *others = share_ranges(worker, p, height, _SORT_COST * X.size)
    return sums.finish(sum(others, first))


def median_and_mad(X: FloatArray) -> FloatArray:
    """Two rows: the pointwise median, and the median absolute deviation from it."""
    n, p = X.shape

    def middle(tile: FloatArray) -> FloatArray:
        tile.partition(n // 2)
        upper = tile[:, n // 2]
        return (upper + (upper if n % 2 else tile[:, : n // 2].max(axis=1))) / 2

    def both(points: slice) -> FloatArray:
        tile = np.empty((points.stop - points.start, n))
        kernels.load_tile(X, np.arange(points.start, points.stop), tile)
        median = middle(tile)
        tile -= median[:, None]
        return np.array([median, middle(np.abs(tile, out=tile))])

    return np.concatenate(map_ranges(both, p, _SORT_COST * n, tile_height(n, p)), axis=1)


class FrozenRanks:
    """The sorted columns of a reference `X`, which is finite, C-ordered float64.

    Parameters
    ----------
    X : ndarray of shape (n_curves, n_points)
        The reference curves.
    means : sequence of RankMean
        The statistics that `own` and `means` give.
    visit : callable, optional
        Called with a slice of points and the reference's own counts there, maybe from two threads.

    Attributes
    ----------
    columns : ndarray of shape (n_points, n_curves)
        The sorted reference values at each point.
    own : dict of str to ndarray
        The statistics of the reference curves.

    Examples
    --------
    >>> ranks = FrozenRanks(np.array([[0.0], [1], [1], [2]]), [RankMean("mbd", np.ones(1))])
    >>> ranks.own["mbd"]
    array([0.5, 1. , 1. , 0.5])
    >>> ranks.midranks(np.array([[1.0], [1.5]]))
    array([[2.5],
           [3.5]])
    """

    def __init__(
        self, X: FloatArray, means: Sequence[RankMean] = (), visit: Visitor | None = None
    ) -> None:
        self.columns: FloatArray = np.empty(X.shape[::-1])
        self.own = own_means(X, means, self.columns, visit)
        self._sums = RankSums(means, len(X))

    def counts(self, X: FloatArray) -> Iterator[tuple[slice, Counts, Counts]]:
        """Count the reference values below each value, a few points at a time.

        Parameters
        ----------
        X : ndarray of shape (n_obs, n_points)
            Any curves, as C-ordered float64.

        Yields
        ------
        points, below, upto : slice, ndarray, ndarray
            The counts below, and below or equal: a row a point. The arrays are reused.
        """
        m, p = X.shape
        height = tile_height(m, p)
        values, counts = np.empty((height, m)), np.empty((2, height, m), np.int32)
        for start in range(0, p, height):
            points = slice(start, min(start + height, p))
            used = points.stop - start
            below, upto = counts[0, :used], counts[1, :used]
            kernels.load_tile(X, np.arange(start, points.stop), values[:used])
            kernels.search_tile(self.columns[points], values[:used], below, upto)
            yield points, below, upto

    def means(self, X: FloatArray) -> dict[str, FloatArray]:
        """Compute the statistics that were asked for at construction.

        Parameters
        ----------
        X : ndarray of shape (n_obs, n_points)
            Any curves, as C-ordered float64.

        Returns
        -------
        dict of str to ndarray
            For each `RankMean`, one number a curve.
        """

        def batch(rows: slice) -> FloatArray:
            totals = self._sums.zeros(rows.stop - rows.start)
            for points, below, upto in self.counts(X[rows]):
                self._sums.add(totals, points, below, upto)
            return totals

        return self._sums.finish(np.concatenate(map_batches(batch, X), axis=1))

    def midranks(self, X: FloatArray) -> FloatArray:
        """Rank each value among the reference values at its point.

        Parameters
        ----------
        X : ndarray of shape (n_obs, n_points)
            Any curves, as C-ordered float64.

        Returns
        -------
        ndarray of shape (n_obs, n_points)
            The number of reference values below, plus half of one more than those equal.
        """
        ranks = np.empty(X.shape)

        def batch(rows: slice) -> None:
            for points, below, upto in self.counts(X[rows]):
                ranks[rows, points] = (below.T + 1.0 + upto.T) / 2

        map_batches(batch, X)
        return ranks
