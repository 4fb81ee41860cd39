"""Stretches of neighbouring points, found in every row at once."""

from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray


class Stretches(NamedTuple):
    """The `first` and `last` column of one stretch in each row, and the `total` over it."""

    first: IntArray
    last: IntArray
    total: FloatArray

    @classmethod
    def of_largest_sum(cls, terms: FloatArray) -> Self:
        """Kadane's maximum subarray, from running sums.

        Examples
        --------
        >>> Stretches.of_largest_sum(np.array([[1.0, -5, 2, -1, 3, -1]]))
        Stretches(first=array([2]), last=array([4]), total=array([4.]))
        """
        sums = np.cumsum(terms, axis=1)
        before = np.hstack([np.zeros((len(terms), 1)), sums[:, :-1]])
        lowest = np.minimum.accumulate(before, axis=1)
        last, rows = (sums - lowest).argmax(axis=1), np.arange(len(terms))
        starts = (before == lowest[rows, last, None]) & (np.arange(terms.shape[1]) <= last[:, None])
        first = terms.shape[1] - 1 - starts[:, ::-1].argmax(axis=1)
        return cls(first, last, sums[rows, last] - before[rows, first])

    @classmethod
    def of_heaviest_run(cls, member: BoolArray, terms: FloatArray) -> Self:
        """The unbroken run of members whose non-negative `terms` have the largest sum."""
        terms = np.where(member, terms, 0)
        return cls.of_largest_sum(np.where(member, terms, -1 - terms.sum(axis=1, keepdims=True)))

    def mask(self, n_points: int) -> BoolArray:
        columns = np.arange(n_points)
        return (columns >= self.first[:, None]) & (columns <= self.last[:, None])
