"""Tukey's fence."""

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_thresh.summaries import just_above, midpoint_quantile, sorted_at


class IQR(BaseThresholder):
    """Flag scores at least 1.5 interquartile ranges above the upper quartile.

    Examples
    --------
    >>> IQR().eval([1, 2, 3, 4, 8])  # the fence is 4 + 1.5 × 2
    array([0, 0, 0, 0, 1])
    """

    def cut(self, scores: FloatArray) -> float:
        ordered = sorted_at(scores, (0.25, 0.75))
        low, high = midpoint_quantile(ordered, 0.25), midpoint_quantile(ordered, 0.75)
        return max(high + 1.5 * (high - low), just_above(high))
