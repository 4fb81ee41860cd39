"""The extremal depth against a frozen reference."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import Counts, FloatArray
from fd_core.kernels import ranks_kernel as kernels
from fd_core.kernels.ranks import FrozenRanks, Visitor, map_batches


class ExtremalDepth:
    """The share of the reference curves `Y` that are at least as extreme as a curve.

    A curve's distribution of pointwise depths is written as a string of bytes, such that the more
    extreme of two curves has the earlier string.
    """

    def __init__(self, Y: FloatArray, weights: FloatArray) -> None:
        self._n = len(Y)
        # Whole numbers, so that equal sums of weights stay equal.
        self._weights = np.rint(weights / weights.max() * (2**31 // len(weights))).astype(np.int64)
        levels = np.empty(Y.shape[::-1], np.int32)
        self.ranks = FrozenRanks(Y, visit=self._recorder(levels))
        self._reference = np.empty(Y.shape, np.uint64)
        map_batches(lambda rows: self._encode(levels, rows.start, self._reference[rows]), Y)
        self._order = _strings(self._reference).argsort()

    def _recorder(self, levels: Counts) -> Visitor:
        def record(points: slice, below: Counts, upto: Counts) -> None:
            levels[points] = self._n - np.abs(below - self._n + upto)  # n times the pointwise depth

        return record

    def _encode(self, levels: Counts, first: int, keys: NDArray[np.uint64]) -> None:
        kernels.pack_levels(levels, first, self._weights, keys)
        keys.sort()
        kernels.merge_levels(keys)

    def _share(self, keys: NDArray[np.uint64]) -> FloatArray:
        return (
            _strings(self._reference).searchsorted(_strings(keys), "right", self._order) / self._n
        )

    def own(self) -> FloatArray:
        """The depths of the reference curves."""
        return self._share(self._reference)

    def __call__(self, X: FloatArray) -> FloatArray:
        def batch(rows: slice) -> FloatArray:
            levels, keys = (
                np.empty(X[rows].shape[::-1], np.int32),
                np.empty_like(X[rows], np.uint64),
            )
            for counts in self.ranks.counts(X[rows]):
                self._recorder(levels)(*counts)
            self._encode(levels, 0, keys)
            return self._share(keys)

        return np.concatenate(map_batches(batch, X))


def _strings(keys: NDArray[np.uint64]) -> NDArray[Any]:
    return keys.view(f"S{keys.shape[1] * 8}").ravel()
