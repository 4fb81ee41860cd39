"""The expected curves of a log, and the size that their residuals usually have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.stats.spread import SIGMA_PER_MEAN_DEVIATION
from fd_outlier.context import constants
from fd_outlier.context.smoother import Basis, Smoother, Term


@dataclass(frozen=True)
class LocalScale:
    """Estimates the deviation of residuals by the point, the season and the type of day."""

    smoother: Smoother
    basis: Basis

    @classmethod
    def of(cls, days: IntArray, weekend: FloatArray, basis: Basis) -> Self:
        """`weekend` is each period's loading on the main contrast between weekdays."""
        terms = [
            Term(1.0, 1.0),
            Term(1.0, *constants.SCALE_SEASON),
            Term(weekend, constants.SCALE_WEEKEND),
        ]
        return cls(Smoother.of(terms, days), "earlier" if basis == "earlier" else "others")

    def __call__(self, residuals: FloatArray, weights: FloatArray, least: float) -> FloatArray:
        """The usual size of a residual is taken to be at least `least`."""
        sizes = np.abs(residuals)
        usual = weights @ np.fmax(sizes, 0) / (weights @ (sizes == sizes) + 1e-300)
        usual = np.maximum(usual, max(constants.SCALE_FLOOR * usual.mean(), least))
        sizes /= usual
        np.minimum(sizes, constants.SCALE_CAP, out=sizes)
        sizes -= 1
        local = self.smoother.predict(sizes, weights, self.basis)[0]
        # One point's estimate is noisy, so it is averaged with that of the whole period.
        local += 2 + local.mean(axis=1, keepdims=True)
        np.maximum(local, 2 * constants.SCALE_FLOOR, out=local)
        local *= usual * (SIGMA_PER_MEAN_DEVIATION / 2)
        return local


def second_differences(X: FloatArray) -> FloatArray:
    """Twice each point less its neighbours; an end has its one neighbour on both sides."""
    if X.shape[1] < 2:
        return np.zeros_like(X)
    padded = np.hstack([X[:, 1:2], X, X[:, -2:-1]])
    return np.asarray(2 * X - padded[:, :-2] - padded[:, 2:])
