"""How much evidence ordinary curves show, and so where the fence stands."""

from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr

from fd_core.arrays import FloatArray

# Texture ranks the ordinary curves best, so any other view fades quickly below this evidence.
KNEE = 3.0
FADE = 4.0
# The views count as this many Student variables: found by simulation, with room to spare.
TESTS = 16


def faded(z: FloatArray) -> FloatArray:
    return np.minimum(z, KNEE + FADE * (z - KNEE))


def tail_share(evidence: FloatArray, n_curves: int, n_channels: int) -> FloatArray:
    """A bound on the share of ordinary curves with this much evidence."""
    # Each spread comes from half of the curves, and no view's tail is quite normal.
    freedom = 1 / (1.5 / n_curves + 1 / 100)
    unfaded = np.maximum(evidence, KNEE + (evidence - KNEE) / FADE)
    share = stdtr(freedom, -evidence) + (TESTS - 1) * stdtr(freedom, -unfaded)
    bound: FloatArray = np.minimum(n_channels * share, 1)
    return bound


@lru_cache(maxsize=256)
def fence(alpha: float, n_curves: int, n_channels: int = 1) -> float:
    """The evidence at which `tail_share` is `alpha`."""

    def excess(log_evidence: float) -> float:
        return float(tail_share(np.exp(log_evidence), n_curves, n_channels)) - alpha

    return float(np.exp(brentq(excess, -5, 400, maxiter=500)))
