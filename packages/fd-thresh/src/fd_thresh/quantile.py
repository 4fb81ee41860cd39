"""A fixed share."""

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_number
from fd_thresh.summaries import just_above, quantiles


class QUANTILE(BaseThresholder):
    """Flag the highest scores, up to a fixed share of all.

    Parameters
    ----------
    contamination : float
        The share, in (0, 0.5].

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    Examples
    --------
    >>> QUANTILE(contamination=0.4).eval([5, 1, 4, 2, 3])
    array([1, 0, 1, 0, 0])
    """

    def __init__(self, contamination: float = 0.1) -> None:
        self.contamination = contamination

    def cut(self, scores: FloatArray) -> float:
        share = check_number("contamination", self.contamination, 0, 0.5, ends="(]")
        return just_above(*quantiles(scores, [1 - share]))
