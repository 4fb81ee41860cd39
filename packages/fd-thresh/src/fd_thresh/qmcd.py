"""The quasi-Monte Carlo discrepancy rule."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_thresh.summaries import dot, mean_and_deviation, midpoint_quantile


class QMCD(BaseThresholder):
    """Flag a share of the scores equal to their wrap-around discrepancy, at most a sixth.

    The discrepancy measures how far the scores are from being spread evenly over their range.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Kulik, D. PyThresh: outlier detection thresholding. https://github.com/KulikDM/pythresh

    Examples
    --------
    >>> QMCD().eval([1, 2, 1, 3, 2, 40])
    array([0, 0, 0, 0, 0, 1])
    """

    def cut(self, scores: FloatArray) -> float:
        n, ordered = len(scores), np.sort(scores)
        _, deviation = mean_and_deviation(ordered)
        # The sum of the distances within all pairs, from each score's rank.
        distances = dot(np.arange(1 - n, n, 2, dtype=np.float64), ordered)
        discrepancy = 1 / 6 + 2 * deviation**2 - 2 * distances / n**2
        return midpoint_quantile(ordered, min(1 - discrepancy, 1))
