"""Chauvenet's criterion."""

import math

from scipy.special import entr, ndtri

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_choice
from fd_thresh.summaries import histogram, mean_and_deviation, quantiles


class CHAU(BaseThresholder):
    """Flag scores so high that a normal sample of size N would hold half an observation there.

    Parameters
    ----------
    method : {"effective", "classic"}
        N is the exponential of the entropy of the scores' histogram, or their number.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Chauvenet, W. (1863). A Manual of Spherical and Practical Astronomy, vol. 2. Lippincott.

    Examples
    --------
    >>> CHAU(method="classic").eval([0, 0, 0, 0, 5])  # the limit is 1 + 2 × 1.28
    array([0, 0, 0, 0, 1])
    """

    def __init__(self, method: str = "effective") -> None:
        self.method = method

    def cut(self, scores: FloatArray) -> float:
        classic = check_choice("method", self.method, ("effective", "classic")) == "classic"
        size = len(scores) if classic else _effective_size(scores)
        mean, deviation = mean_and_deviation(scores)
        return mean - deviation * float(ndtri(0.5 / size))


def _effective_size(scores: FloatArray) -> float:
    n = len(scores)
    low, high = quantiles(scores, (0.25, 0.75))
    sturges = math.log2(n) + 1
    freedman_diaconis = math.cbrt(n) / (2 * (high - low)) if high > low else math.inf
    n_bins = math.ceil(max(sturges, min(freedman_diaconis, 2 * math.sqrt(n))))
    return math.exp(entr(histogram(scores, n_bins) / n).sum())
