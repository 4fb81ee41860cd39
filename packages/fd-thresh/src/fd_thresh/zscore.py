"""The rule of so many standard deviations."""

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_number
from fd_core.stats.spread import ROUNDING
from fd_thresh.summaries import mean_and_deviation


class ZSCORE(BaseThresholder):
    """Flag scores at least `factor` standard deviations above the mean.

    Parameters
    ----------
    factor : float
        Standard deviations from the mean to the cut.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    Examples
    --------
    >>> ZSCORE(factor=2).eval([0, 0, 0, 0, 5])  # the mean is 1, the deviation 2
    array([0, 0, 0, 0, 1])
    """

    def __init__(self, factor: float = 3) -> None:
        self.factor = factor

    def cut(self, scores: FloatArray) -> float | None:
        mean, deviation = mean_and_deviation(scores)
        limit = mean + check_number("factor", self.factor, 0) * deviation
        flagged = scores[scores >= limit * (1 - ROUNDING)]
        return float(flagged.min()) if len(flagged) else None
