"""The modified Thompson tau test."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_number
from fd_thresh.sequential import removals, student_point, thompson_tau

_STEPS_AT_ONCE = 1 << 14


class MTT(BaseThresholder):
    """Remove the highest score for as long as Thompson's tau test finds it too high.

    Parameters
    ----------
    alpha : float
        The level of each one-sided test, in (0, 0.5).

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Thompson, W. R. (1935). On a criterion for the rejection of observations and the
       distribution of the ratio of deviation to sample standard deviation. Annals of Mathematical
       Statistics 6(4), 214-219.

    Examples
    --------
    >>> MTT().eval([1, 2, 3, 4, 5, 6, 7, 8, 40])
    array([0, 0, 0, 0, 0, 0, 0, 0, 1])
    """

    def __init__(self, alpha: float = 0.01) -> None:
        self.alpha = alpha

    def cut(self, scores: FloatArray) -> float | None:
        alpha = check_number("alpha", self.alpha, 0, 0.5, ends="()")
        ordered = np.sort(scores)
        deviates, _ = removals(ordered, len(ordered), both_ends=False)
        n_removed = _first_to_pass(deviates, len(ordered), alpha)
        return float(ordered[-n_removed]) if n_removed else None


def _first_to_pass(deviates: FloatArray, n: int, alpha: float) -> int:
    """The first step that is not significant."""
    start = 0
    while start < len(deviates):
        stop = min(start + _STEPS_AT_ONCE, (start + n) // 2, len(deviates))
        sizes = n - np.arange(start, stop, dtype=np.float64)
        # The smallest sample has the highest point of t, so steps above its tau are significant.
        bounds = thompson_tau(sizes, student_point(n - stop + 1, alpha))
        for step in map(int, start + np.flatnonzero(deviates[start:stop] <= bounds)):
            if deviates[step] <= thompson_tau(n - step, student_point(n - step, alpha)):
                return step
        start = stop
    return len(deviates)
