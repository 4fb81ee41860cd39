"""Users' outlier scores as one checked column on the scale from 0 to 1."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from fd_core.arrays import FloatArray

# Scaled from this many spreads below the bulk, scores still keep six digits of their differences.
_FARTHEST = 1e10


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


def _far_below(bulk: FloatArray) -> float:
    middle = float(np.quantile(bulk, 0.5, method="lower"))
    gaps = np.abs(bulk[bulk != middle] - middle)
    return middle - _FARTHEST * float(np.median(gaps)) if len(gaps) else -math.inf


@dataclass(frozen=True)
class MinMax:
    """Maps the lowest of some scores to 0 and the highest to 1.

    A placeholder such as −1e30 would round all other scores to 1. So `low` may be `raised` to a
    value that is merely very low, and whatever lies below it maps to 0 as well.
    """

    low: float
    span: float
    constant: bool
    raised: bool = False

    @classmethod
    def of(cls, scores: FloatArray) -> Self:
        low, high = float(scores.min()), float(scores.max())
        span = high - low
        if not math.isfinite(span):
            check_finite(scores)
            raise ValueError("The scores span more than a float can hold: rescale them.")
        at_the_top = scores > high - span / 1000
        if 2 * np.count_nonzero(at_the_top) > len(scores):
            floor = _far_below(scores[at_the_top])
            if floor > low:
                return cls(floor, high - floor, constant=False, raised=True)
        # Equal scores have no unit. They all map to 0, and anything higher lands beyond 1.
        return cls(low, span or max(math.ulp(low) / 2, math.ulp(0.0)), not span)

    def __call__(self, scores: FloatArray) -> FloatArray:
        scaled = scores - self.low
        scaled /= self.span
        return scaled.clip(0) if self.raised else scaled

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
