"""The extremal depth against a frozen reference."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import Counts, FloatArray
from fd_core.kernels import ranks_kernel as kernels
from fd_core.kernels.ranks import FrozenRanks, map_batches


class ExtremalDepth:
    """The share of the reference curves `Y` that are at least as extreme as a curve.

    A curve's distribution of pointwise depths is written as a string of bytes, such that the more
    extreme of two curves has the earlier string.
    """

    def __init__(self, Y: FloatArray, weights: FloatArray) -> None:
        self._n = len(Y)
        # Whole numbers, so that equal sums of weights stay equal.
        self._weights = np.rint(weights / weights.max() * (2**31 // len(weights))).astype(np.int64)
        self._keys = np.empty(Y.shape, np.uint64)
        self.ranks = FrozenRanks(Y, visit=partial(self._pack, self._keys))
        map_batches(lambda rows: _finish(self._keys[rows]), Y)
        self._order = _strings(self._keys).argsort()

    def _pack(self, keys: NDArray[np.uint64], points: slice, below: Counts, upto: Counts) -> None:
        kernels.pack_levels(below, upto, self._n, points.start, self._weights, keys)

    def _share(self, keys: NDArray[np.uint64]) -> FloatArray:
        return _strings(self._keys).searchsorted(_strings(keys), "right", self._order) / self._n

    def own(self) -> FloatArray:
        """The depths of the reference curves."""
        return self._share(self._keys)

    def __call__(self, X: FloatArray) -> FloatArray:
        def batch(rows: slice) -> FloatArray:
            keys = np.empty(X[rows].shape, np.uint64)
            for counts in self.ranks.counts(X[rows]):
                self._pack(keys, *counts)
            _finish(keys)
            return self._share(keys)

        return np.concatenate(map_batches(batch, X))


def _finish(keys: NDArray[np.uint64]) -> None:
    keys.sort()
    kernels.merge_levels(keys)


def _strings(keys: NDArray[np.uint64]) -> NDArray[Any]:
    return keys.view(f"S{keys.shape[1] * 8}").ravel()
