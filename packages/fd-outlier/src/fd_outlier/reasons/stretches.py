"""Stretches of neighbouring points, found in every row at once."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.kernels import stretches_kernel


class Stretches(NamedTuple):
    """The `first` and `last` column of one stretch in each row, and the `total` over it."""

    first: IntArray
    last: IntArray
    total: FloatArray

    @classmethod
    def of_largest_sum(cls, terms: FloatArray) -> Self:
        """Kadane's maximum subarray.

        Examples
        --------
        >>> Stretches.of_largest_sum(np.array([[1.0, -5, 2, -1, 3, -1]]))
        Stretches(first=array([2]), last=array([4]), total=array([4.]))
        """
        return cls._found_by(stretches_kernel.largest_sum, terms)

    @classmethod
    def of_best_offset(cls, z: FloatArray) -> Self:
        """Where a constant fits best; the `total` is the sum of squares that it explains."""
        return cls._found_by(stretches_kernel.best_offset, z)

    @classmethod
    def _found_by(cls, kernel: Callable[..., None], table: FloatArray) -> Self:
        ends, totals = np.empty((len(table), 2), np.intp), np.empty(len(table))
        kernel(np.ascontiguousarray(table), ends, totals)
        return cls(ends[:, 0], ends[:, 1], totals)

    @classmethod
    def of_heaviest_run(cls, member: BoolArray, terms: FloatArray) -> Self:
        """The unbroken run of members whose non-negative `terms` have the largest sum."""
        terms = np.where(member, terms, 0)
        return cls.of_largest_sum(np.where(member, terms, -1 - terms.sum(axis=1, keepdims=True)))

    def mask(self, n_points: int) -> BoolArray:
        columns = np.arange(n_points)
        return (columns >= self.first[:, None]) & (columns <= self.last[:, None])
