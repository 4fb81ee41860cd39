"""The rank of a new score among held-out scores of clean curves."""

import math
from collections.abc import Callable

import numpy as np

from fd_core.arrays import BoolArray, FloatArray

FOLDS = 5


def held_out_scores(n_curves: int, score: Callable[[BoolArray], FloatArray]) -> FloatArray:
    """The sorted scores of all curves, each from a fit that never saw it.

    `score(held)` fits on the curves outside the mask `held`, and scores those inside it.
    """
    folds = np.arange(n_curves) % FOLDS
    return np.sort(np.concatenate([score(folds == fold) for fold in np.unique(folds)]))


def conformal_p_values(held_out: FloatArray, scores: FloatArray) -> FloatArray:
    """The share of scores at least as high, counting the new one. `held_out` is sorted."""
    return (1 + len(held_out) - held_out.searchsorted(scores)) / (len(held_out) + 1)


def ranks_within(alpha: float, n_curves: int) -> int:
    """How many of the n + 1 ranks that a new curve may take have a p-value within `alpha`."""
    return math.floor(alpha * (n_curves + 1) + 1e-9)


def least_curves(alpha: float) -> int:
    """The shortest reference that can give a p-value within `alpha`."""
    return math.ceil(1 / alpha - 1 - 1e-9)
