"""The modified shape similarity index (Huang and Sun 2019) against a frozen reference."""

from collections.abc import Sequence

import numpy as np

from fd_core.arrays import Counts, FloatArray
from fd_core.kernels.ranks import FrozenRanks, RankMean, map_batches, tile_height
from fd_core.kernels.ranks_kernel import load_tile
from fd_core.kernels.similarity_kernel import COARSE_SHIFT, add_steps, link_steps
from fd_core.parallel import map_ranges
from fd_core.stats.spread import FlatPoints

_LINK_COST = 4


class ShapeSimilarity:
    """Frozen ranks, and how the reference's curves move from each point to the next.

    Attributes
    ----------
    ranks : FrozenRanks
        With the statistics asked for by `means`.
    flat : FlatPoints
        These are left out, so a step may span several points.
    own : ndarray
        The index of the reference curves.
    """

    def __init__(self, X: FloatArray, means: Sequence[RankMean] = ()) -> None:
        self._link(X, means)
        self.own = self._index(X, None)

    def _link(self, X: FloatArray, means: Sequence[RankMean]) -> None:
        n = len(X)
        own_below = np.empty(X.shape[::-1], np.int32)

        def keep(points: slice, below: Counts, _: Counts) -> None:
            own_below[points] = below

        self.ranks = FrozenRanks(X, [*means, RankMean("equal", np.ones(X.shape[1]))], keep)
        columns = self.ranks.columns
        self.flat = FlatPoints.of_sorted(columns)
        self._points = np.flatnonzero(self.flat.varying)
        n_steps = max(0, len(self._points) - 1)
        self._partners = np.empty((n_steps, n), np.int32)
        self._coarse = np.empty((n_steps, (n >> COARSE_SHIFT) + 1), np.int32)
        self._fine = np.empty((n_steps, n + 1), np.uint8)

        def link(steps: slice) -> None:
            link_steps(
                columns,
                own_below,
                self._points[steps.start : steps.stop + 1],
                np.empty((2, n), np.int32),
                self._partners[steps],
                self._coarse[steps],
                self._fine[steps],
            )

        map_ranges(link, n_steps, _LINK_COST * n)

    def __call__(self, X: FloatArray) -> tuple[FloatArray, dict[str, FloatArray]]:
        """The index of any curves, near 1 if they move as the reference does; and their `means`."""
        means = self.ranks.means(X)
        return self._index(X, means["equal"]), means

    def _index(self, X: FloatArray, equal: FloatArray | None) -> FloatArray:
        n_steps = len(self._partners)
        if not n_steps:
            return np.ones(len(X))

        def batch(rows: slice) -> FloatArray:
            curves, shared = X[rows], None if equal is None else equal[rows]
            height = tile_height(len(curves), n_steps)
            values, sums = np.empty((height + 1, len(curves))), np.zeros((3, len(curves)))
            for start in range(0, n_steps, height):
                steps, points = slice(start, start + height), self._points[start:][: height + 1]
                tile = values[: len(points)]
                load_tile(curves, points, tile)
                tables = self._partners[steps], self._coarse[steps], self._fine[steps]
                add_steps(self.ranks.columns, points, *tables, tile, shared, sums)
            weighted, lengths, plain = sums
            # A flat curve has no step longer than another.
            return np.divide(weighted, lengths, out=plain / n_steps, where=lengths > 0)

        return np.concatenate(map_batches(batch, X))
