"""A cautious rule that extrapolates the upper tail from the lower scores."""

import numpy as np
from scipy.special import exprel, ndtri

from fd_core import BaseThresholder
from fd_core.arrays import FloatArray
from fd_thresh.summaries import mean_and_deviation, quantiles

_SIGMAS = 3.0
_LEVELS: list[float] = np.linspace(0.05, 0.6, 15).tolist()


def _lognormal_shapes() -> tuple[FloatArray, FloatArray]:
    """For each skew g, (exp(gz) − 1)/g at the levels, centred and of length 1, and at the cut."""
    z = np.append(ndtri(_LEVELS), _SIGMAS)
    shapes = z * exprel(np.linspace(0, 0.6, 13)[:, None] * z)
    shapes -= shapes[:, :-1].mean(axis=1, keepdims=True)
    shapes /= np.linalg.norm(shapes[:, :-1], axis=1, keepdims=True)
    return shapes[:, :-1], shapes[:, -1]


_SHAPES, _AT_CUT = _lognormal_shapes()


class TAIL(BaseThresholder):
    """Fit a shifted lognormal to the lower 60% of the scores, and flag beyond its three sigmas.

    The cut is at most three standard deviations above the mean. Few clean scores are flagged, but
    outliers are missed more often the larger their share.

    Attributes
    ----------
    labels_, dscores_, thresh_, threshold_
        The labels, the scaled scores and the cut: see `fd_core.BaseThresholder`.

    Examples
    --------
    >>> TAIL().eval([1, 2, 3, 4, 5, 6, 7, 8, 40])
    array([0, 0, 0, 0, 0, 0, 0, 0, 1])
    """

    def cut(self, scores: FloatArray) -> float:
        mean, deviation = mean_and_deviation(scores)
        ceiling = mean + _SIGMAS * deviation
        lower = np.array(quantiles(scores, _LEVELS))
        if lower[0] == lower[-1]:
            return ceiling
        centre = lower.mean()
        # With shapes of length 1, the steepest slope leaves the least residual.
        slopes = _SHAPES @ (lower - centre)
        best = slopes.argmax()
        return min(float(centre + slopes[best] * _AT_CUT[best]), ceiling)
