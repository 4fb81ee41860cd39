"""The distance of the scores' distribution from a normal one."""

from functools import lru_cache
from numbers import Integral

import numpy as np
from scipy.special import ndtr

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray, Seed
from fd_core.data.parameters import check_count, generator
from fd_core.data.scores import MinMax

_MOST_DRAWS = 1500
# The smoothed distribution is so smooth that more bins or points move the cut by about 1e-4.
_BINS = 512
_MOST_POINTS = 9000


class DSN(BaseThresholder):
    """Cut by how far the scores' smoothed distribution function lies from a normal sample's centre.

    Parameters
    ----------
    random_state : int, Generator or None
        Seeds the normal sample.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    References
    ----------
    .. [1] Kulik, D. PyThresh: outlier detection thresholding. https://github.com/KulikDM/pythresh

    Examples
    --------
    >>> DSN().eval([1, 2, 1, 3, 2, 40])
    array([0, 0, 0, 0, 0, 1])
    """

    def __init__(self, random_state: Seed = 1234) -> None:
        self.random_state = random_state

    def cut(self, scores: FloatArray) -> float:
        if isinstance(self.random_state, Integral):
            seed = check_count("random_state", self.random_state, 0)
        else:
            seed = int(generator(self.random_state).integers(2**32))
        n_points = min(3 * len(scores), _MOST_POINTS)
        centre = _normal_centre(min(len(scores), _MOST_DRAWS), n_points, seed)
        distances = (_smoothed_cdf(scores, n_points) - centre) ** 2
        return float(1 - distances.mean() / distances.max())


def _smoothed_cdf(scores: FloatArray, n_points: int) -> FloatArray:
    """The distribution function of a Gaussian kernel estimate, at even points from 0 to 1."""
    position = scores * _BINS
    below = position.astype(np.intp)
    position -= below
    # Each score is shared between the two nodes round it.
    upper = np.bincount(below, position, _BINS + 1)
    mass = np.bincount(below, minlength=_BINS + 1) - upper
    mass[1:] += upper[:-1]
    kernel = ndtr(np.linspace(-1, 1, 2 * _BINS + 1) * len(scores) ** 0.2)
    at_nodes = np.convolve(kernel, mass / len(scores), "valid")
    return np.asarray(np.interp(np.linspace(0, _BINS, n_points), np.arange(_BINS + 1), at_nodes))


@lru_cache(maxsize=256)
def _normal_centre(n_draws: int, n_points: int, seed: int) -> float:
    from sklearn.covariance import MinCovDet  # slow to import, and no other rule needs it

    draws = np.random.RandomState(seed).standard_normal(n_draws)
    cdf = _smoothed_cdf(MinMax.of(draws)(draws), n_points)
    return float(MinCovDet(random_state=0).fit(cdf[:, None]).location_[0])
