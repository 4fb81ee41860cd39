"""The mollifier rule, as one weighted sum of the sorted scores."""

import math
from functools import lru_cache

import numpy as np

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray, Seed
from fd_thresh.summaries import dot

_BUMP_AREA = 0.4439938161680793
_REFINEMENT = 5
# From here on the refined grid changes the cut by less than 3e-10.
_UNREFINED_FROM = 20_000
_LONGEST_CACHED = 1 << 21


class MOLL(BaseThresholder):
    """Cut at one minus the peak of the sorted scores, smoothed by Friedrichs' mollifier.

    The cut always lies in the lower half of the scores' range, so something is always flagged.
    The rule suits scores with a long right tail; of clean normal scores it flags nearly all.

    Parameters
    ----------
    random_state : int
        Has no effect; accepted because code written for PyThresh passes it.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Friedrichs, K. O. (1944). The identity of weak and strong extensions of differential
       operators. Transactions of the American Mathematical Society 55, 132-151.
    .. [2] Kulik, D. PyThresh: outlier detection thresholding. https://github.com/KulikDM/pythresh

    Examples
    --------
    >>> MOLL().eval([1, 2, 1, 3, 2, 40])
    array([0, 0, 0, 0, 0, 1])
    """

    def __init__(self, random_state: Seed = 1234) -> None:
        self.random_state = random_state

    def cut(self, scores: FloatArray) -> float:
        n = len(scores)
        total, weights = _cached_weights(n) if n <= _LONGEST_CACHED else _weights(n)
        return max(total - dot(weights, np.sort(scores)), math.ulp(1.0))


def _bump(offsets: FloatArray) -> FloatArray:
    exponents = np.minimum(offsets * offsets - 1, -1e-300)  # so 0 outside (−1, 1)
    heights: FloatArray = np.exp(1 / exponents) / _BUMP_AREA
    return heights


def _weights(n: int) -> tuple[float, FloatArray]:
    """The cut is `total` less the sum of the sorted scores times `weights`.

    Sorted scores never fall, so their smoothed curve peaks at its last point, and one window of
    the convolution is enough.
    """
    gap = 1 / (n - 1)
    # The brackets matter: rounding decides between n − 1 and n points of padding, as in PyThresh.
    left = math.ceil((1 + gap) / gap) - 1
    right = math.ceil(((1 + (1 + gap)) - 1) / gap) - 1
    start, stop = -left * gap, 1 + right * ((1 + gap) - 1)
    n_fine = _REFINEMENT * (left + n + right)
    step = (stop - start) / (n_fine - 1)
    peak = stop - (_REFINEMENT * right + (0 if n_fine % 2 else 0.5)) * step
    if n >= _UNREFINED_FROM:
        weights = gap * _bump(peak - gap * np.arange(n))
        return float(weights.sum()), weights
    fine = start + step * np.arange(n_fine)
    mass = step * _bump(peak - fine)
    position = (fine / gap).clip(0, n - 1)
    below = np.minimum(position.astype(np.intp), n - 2)
    upper = mass * (position - below)
    return 1.0, np.add(np.bincount(below, mass - upper, n), np.bincount(below + 1, upper, n))


_cached_weights = lru_cache(maxsize=4)(_weights)
