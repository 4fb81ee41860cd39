"""Rosner's generalised extreme Studentised deviate test."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_count, check_number
from fd_thresh.sequential import removals, student_point, thompson_tau


class GESD(BaseThresholder):
    """Remove the scores farthest from the mean, and flag the high ones up to the last significant.

    Parameters
    ----------
    max_outliers : int or "auto"
        How many scores to test, low ones included; by default half of them.
    alpha : float
        The level of the two-sided test, in (0, 1).

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Rosner, B. (1983). Percentage points for a generalized ESD many-outlier procedure.
       Technometrics 25(2), 165-172.

    Examples
    --------
    >>> GESD().eval([-90, 1, 2, 3, 4, 5, 6, 7, 40])
    array([0, 0, 0, 0, 0, 0, 0, 0, 1])
    """

    def __init__(self, max_outliers: int | str = "auto", alpha: float = 0.05) -> None:
        self.max_outliers = max_outliers
        self.alpha = alpha

    def cut(self, scores: FloatArray) -> float | None:
        n, asked = len(scores), self.max_outliers
        steps = n // 2 if asked == "auto" else check_count("max_outliers, if not 'auto',", asked)
        alpha = check_number("alpha", self.alpha, 0, 1, ends="()")
        ordered = np.sort(scores)
        deviates, from_top = removals(ordered, steps, both_ends=True)
        n_high = np.count_nonzero(from_top[: _n_outliers(deviates, n, alpha)])
        return float(ordered[-n_high]) if n_high else None


def _n_outliers(deviates: FloatArray, n: int, alpha: float) -> int:
    """The number of steps up to the last significant one."""
    stop = len(deviates)
    while stop:
        size = n - stop + 1
        tau = thompson_tau(size, student_point(size, alpha / (2 * size)))
        # Rosner's deviation has the divisor size − 1.
        critical = tau * np.sqrt(size / (size - 1))
        if deviates[stop - 1] > critical:
            break
        # Earlier steps have higher critical values, so only those above this one can reach theirs.
        candidates = np.flatnonzero(deviates[:stop] > critical)
        stop = int(candidates[-1]) + 1 if len(candidates) else 0
    return stop
