"""Hampel's rule."""

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_number
from fd_core.stats.spread import SIGMA_PER_MAD, SIGMA_PER_MEAN_DEVIATION
from fd_thresh.summaries import just_above, quantiles


class MAD(BaseThresholder):
    """Flag scores more than `factor` robust standard deviations above the median.

    The deviation comes from the median distance to the median or, if that is 0, the mean distance.

    Parameters
    ----------
    factor : float
        Robust standard deviations from the median to the cut.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Leys, C., Ley, C., Klein, O., Bernard, P. and Licata, L. (2013). Detecting outliers: do
       not use standard deviation around the mean, use absolute deviation around the median. Journal
       of Experimental Social Psychology 49(4), 764-766.

    Examples
    --------
    >>> MAD().eval([1, 2, 3, 4, 8])  # the limit is 3 + 3 × 1.4826
    array([0, 0, 0, 0, 1])
    """

    def __init__(self, factor: float = 3) -> None:
        self.factor = factor

    def cut(self, scores: FloatArray) -> float:
        (median,) = quantiles(scores, [0.5])
        distances = scores - median
        (typical,) = quantiles(np.abs(distances, out=distances), [0.5])
        sigma = SIGMA_PER_MAD * typical or SIGMA_PER_MEAN_DEVIATION * float(distances.mean())
        return just_above(median + check_number("factor", self.factor, 0) * sigma)
