"""From views to z-scores among the inliers, and from the largest z-score to a p-value."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr

from fd_core.arrays import BoolArray, FloatArray
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.auto import constants as c
from fd_outlier.auto.features import STEPS
from fd_outlier.auto.screening import all_but_suspects


def _centre_and_spread(values: FloatArray, robust: bool) -> tuple[FloatArray, FloatArray]:
    """Of each row: the median, and the MAD or else the deviation of the upper half."""
    ordered, middle = np.sort(values), values.shape[1] // 2
    centre = (ordered[:, middle, None] + ordered[:, -1 - middle, None]) / 2
    if robust:
        return centre, SIGMA_PER_MAD * np.sort(np.abs(ordered - centre))[:, middle, None]
    return centre, np.sqrt(np.square(ordered[:, middle:] - centre).mean(axis=1, keepdims=True))


class Scales:
    """The centre and spread of each view's logarithm among the inliers.

    `views` has a row for each of `settings` and `floors`. Unless the curves are `clean`, the scales
    are refined from a `guess` at the inliers: the MAD sheds the outliers, and the upper deviation
    then takes a skewed tail back. More steps would take back a group of outliers too.

    Attributes
    ----------
    inliers : ndarray of bool
        The curves that set the scales.
    """

    def __init__(
        self,
        views: FloatArray,
        settings: Mapping[str, tuple[float, float, float]],
        floors: FloatArray,
        guess: BoolArray,
        clean: bool,
        ties: float = 0,
        crowding: float = 1,
    ) -> None:
        self._shifts, self._tails, self._weights = np.array([*settings.values()]).T[..., None]
        self._floors, self._least_spread = floors[:, None], c.TIED_SPREAD * ties + c.LEAST_SPREAD
        self.inliers, limit = guess, fence(c.SUSPECT_ALPHA, len(guess))
        for robust in () if clean else (True, True, False):
            self._fit(views[:, self.inliers], robust)
            self.inliers = all_but_suspects(self.score(views), limit, crowding)
        self._fit(views[:, self.inliers], robust=False)

    def _fit(self, views: FloatArray, robust: bool) -> None:
        median = np.sort(views)[:, views.shape[1] // 2, None]
        self._shift = self._shifts * np.maximum(median, c.FLOOR_SHIFT * self._floors) + 1 / STEPS
        self._centre, spread = _centre_and_spread(np.log(views + self._shift), robust)
        at_floor = (np.log(self._floors + self._shift) - self._centre) / c.FLOOR_Z
        self._spread = np.maximum(self._tails * np.maximum(spread, self._least_spread), at_floor)
        self._blend_centre, width = _centre_and_spread(self.z(views)[1], robust)
        # Standardising the blend afresh must not undo the floors of its parts.
        self._blend_spread = np.maximum(c.TAIL * width, np.linalg.norm(self._weights) or 1)

    def z(self, views: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The z-score of each view, and their weighted sum."""
        z = (np.log(views + self._shift) - self._centre) / self._spread
        # A running sum, since the order of NumPy's own depends on the number of curves.
        return z, np.cumsum(self._weights * z, axis=0)[-1:]

    def score(self, views: FloatArray) -> FloatArray:
        """The z-score of the blend or, if larger, that of the strongest view."""
        z, blend = self.z(views)
        blend, top = (blend - self._blend_centre) / self._blend_spread, z.max(axis=0)
        single: FloatArray = np.minimum(top, c.KNEE + c.FADE * (top - c.KNEE))
        return np.maximum(blend[0], single) if self._weights.any() else single


def tail_share(z: FloatArray, n_curves: int, n_channels: int) -> FloatArray:
    """A bound on the share of inliers whose score is at least `z`."""
    # Each spread comes from the upper half of the curves.
    freedom = 1 / (1.5 / n_curves + 1 / c.MAX_FREEDOM)
    unfaded = np.maximum(z, c.KNEE + (z - c.KNEE) / c.FADE)
    share = stdtr(freedom, -z) + (c.TESTS - 1) * stdtr(freedom, -unfaded)
    bound: FloatArray = np.minimum(n_channels * share, 1)
    return bound


@lru_cache
def fence(alpha: float, n_curves: int, n_channels: int = 1) -> float:
    """The score at which `tail_share` is `alpha`."""

    # In logarithms, since few curves and a small alpha put it very far out.
    root = brentq(lambda x: tail_share(np.exp(x), n_curves, n_channels) - alpha, -c.KNEE, 300)
    return float(np.exp(root))
