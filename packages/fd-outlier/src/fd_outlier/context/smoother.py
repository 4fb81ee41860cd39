"""Regression whose coefficients drift in time, in time and memory linear in the periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels import kalman_kernel
from fd_outlier.context.constants import HORIZON

# What a period is predicted from: all other periods, the earlier ones, or those some weeks away.
Basis: TypeAlias = Literal["others", "earlier", "distant"]

_FOLDS = 4


class Term(NamedTuple):
    """A regressor, whose coefficient is an Ornstein-Uhlenbeck process.

    The coefficient starts afresh at the rows in `breaks`.
    """

    regressor: FloatArray | float
    variance: float
    days: float = np.inf
    breaks: Sequence[int] = ()


@dataclass(frozen=True)
class Smoother:
    """Predicts each row of a table without that row.

    Examples
    --------
    >>> smoother = Smoother.of([Term(1.0, 1e9)], np.arange(3))
    >>> smoother.predict(np.array([[1.0], [2], [9]]), np.ones(3), "others")[0].round(3).ravel()
    array([5.5, 5. , 1.5])
    """

    days: IntArray
    design: FloatArray
    decays: FloatArray
    prior: FloatArray

    @classmethod
    def of(cls, terms: Sequence[Term], days: IntArray) -> Self:
        design, gaps = np.empty((len(days), len(terms))), np.zeros((len(days), 1))
        gaps[:-1, 0] = days[1:] - days[:-1]
        decays = np.exp(gaps * [-1 / term.days for term in terms])
        for column, term in enumerate(terms):
            design[:, column] = term.regressor
            for row in term.breaks:
                decays[row - 1, column] = 0
        return cls(days, design, decays, np.array([term.variance for term in terms]))

    def predict(
        self, Y: FloatArray, weights: FloatArray, basis: Basis
    ) -> tuple[FloatArray, FloatArray]:
        """The predictions, and their variance in units of the noise's. `Y` may hold NaN."""
        mean, variance = self._run(Y, weights, basis != "earlier")
        if basis == "distant":
            used = np.flatnonzero(weights)
            span = self.days[used[-1]] - self.days[used[0]]
            folds = self.days // max(1, min(HORIZON, span // (2 * _FOLDS))) % _FOLDS
            for fold in range(_FOLDS):
                held = (folds == fold) & (weights > 0)
                fold_mean, fold_variance = self._run(Y, weights * ~held, True)
                mean[held], variance[held] = fold_mean[held], fold_variance[held]
        return mean, variance

    def _run(
        self, Y: FloatArray, weights: FloatArray, use_later: bool
    ) -> tuple[FloatArray, FloatArray]:
        (n, p), k = Y.shape, len(self.prior)
        mean, variance = np.empty((n, p)), np.empty(n)
        buffers = np.zeros((4, (k + 1) * max(k, p))), np.empty((n, k)), mean, variance
        kalman_kernel.predict(Y, self.design, weights, self.decays, self.prior, use_later, *buffers)
        return mean, variance
