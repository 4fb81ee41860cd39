"""Tukey's fence."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_thresh.summaries import just_above, midpoint_quantile


class IQR(BaseThresholder):
    """Flag scores at least 1.5 interquartile ranges above the upper quartile.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Tukey, J. W. (1977). Exploratory Data Analysis. Addison-Wesley.

    Examples
    --------
    >>> IQR().eval([1, 2, 3, 4, 8])  # the fence is 4 + 1.5 × 2
    array([0, 0, 0, 0, 1])
    """

    def cut(self, scores: FloatArray) -> float:
        ordered = np.sort(scores)
        low, high = midpoint_quantile(ordered, 0.25), midpoint_quantile(ordered, 0.75)
        return max(high + 1.5 * (high - low), just_above(high))
