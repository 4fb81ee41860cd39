"""Users' outlier scores as one checked column on the scale from 0 to 1."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from fd_core.arrays import FloatArray


def as_scores(scores: ArrayLike) -> FloatArray:
    """`scores` as float64 of shape (n,), or (n, d) with d > 1; not yet known to be finite."""
    if isinstance(scores, np.ma.MaskedArray):
        scores = np.ma.filled(scores.astype(np.float64), np.nan)
    values: FloatArray
    # scikit-learn's check takes longer than most rules, so plain arrays skip it.
    if type(scores) is np.ndarray and scores.dtype.kind in "fiub":
        values = scores.astype(np.float64, copy=False)
    else:
        lenient = {"ensure_2d": False, "allow_nd": True, "ensure_all_finite": False}
        values = check_array(scores, dtype=np.float64, ensure_min_samples=0, **lenient)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"Scores must have the shape (n,) or (n, d) and not be empty; got {values.shape}."
        )
    return values[:, 0] if values.shape[1:] == (1,) else values


def check_finite(values: FloatArray) -> None:
    """Refuse NaN and infinity, naming the first."""
    finite = np.isfinite(values)
    if not finite.all():
        at = np.unravel_index(finite.argmin(), finite.shape)
        place = f"row {at[0]}" + (f", column {at[1]}" if len(at) > 1 else "")
        found = "NaN" if np.isnan(values[at]) else "infinity"
        raise ValueError(f"The scores contain {found} at {place}; every score must be finite.")


@dataclass(frozen=True)
class MinMax:
    """Maps the lowest of some scores to 0 and the highest to 1."""

    low: float
    span: float
    constant: bool

    @classmethod
    def of(cls, scores: FloatArray) -> Self:
        low = float(scores.min())
        span = float(scores.max()) - low
        if not math.isfinite(span):
            check_finite(scores)
            raise ValueError("The scores span more than a float can hold: rescale them.")
        # Equal scores have no unit. They all map to 0, and anything higher lands beyond 1.
        return cls(low, span or max(math.ulp(low) / 2, math.ulp(0.0)), not span)

    def __call__(self, scores: FloatArray) -> FloatArray:
        scaled = scores - self.low
        scaled /= self.span
        return scaled

    def least_reaching(self, level: float) -> float:
        """The least score that maps to `level` or more, rounding included."""
        guess = self.low + level * self.span
        slack = 8 * math.ulp(max(abs(guess), abs(self.low), self.span))
        below, above = guess - slack, guess + slack
        while below < (middle := below + (above - below) / 2) < above:
            if (middle - self.low) / self.span >= level:
                above = middle
            else:
                below = middle
        return above


@dataclass(frozen=True)
class Blend:
    """Joins columns of scores: each is scaled, then weighted by the leading singular vector."""

    scales: list[MinMax]
    weights: FloatArray

    @classmethod
    def of(cls, scores: FloatArray) -> Self:
        check_finite(scores)
        columns = np.array(scores.T, order="C")
        scales = [MinMax.of(column) for column in columns]
        for column, scale in zip(columns, scales, strict=True):
            column[:] = scale(column)
        if len(columns) <= len(scores):
            leading = np.linalg.eigh(columns @ columns.T)[1][:, -1]
        else:
            leading = np.linalg.svd(columns, full_matrices=False)[0][:, 0]
        # No entry of the matrix is negative, so those of the vector share one sign.
        return cls(scales, np.abs(leading) * [not scale.constant for scale in scales])

    def __call__(self, scores: FloatArray) -> FloatArray:
        # Column by column: a matrix product rounds a row differently in different batches.
        blended = np.zeros(len(scores))
        for column, scale, weight in zip(scores.T, self.scales, self.weights, strict=True):
            if weight:
                blended += weight * scale(column)
        return blended
