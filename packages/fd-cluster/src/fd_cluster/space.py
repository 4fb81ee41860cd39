"""Weighted curves as points with a distance: what every clusterer starts from."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray
from fd_core.data.curves import Curves
from fd_core.data.grid import generic_direction
from fd_core.kernels.centres_kernel import squared_distances
from fd_core.kernels.moments import PointwiseMoments
from fd_core.parallel import map_ranges

T = TypeVar("T")


def as_points(block: FloatArray) -> FloatArray:
    """A block with each curve's channels end to end."""
    return block.reshape(len(block), -1)


def joined(parts: list[Any]) -> Any:
    """Arrays end to end, with no copy of a lone one."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def over_rows(function: Callable[[slice], T], points: FloatArray, n_centres: int) -> list[T]:
    """`function` of ranges of the points, which it measures against `n_centres` centres."""
    cost = (points.shape[1] + 8) * (n_centres + 4) / 8
    # Each range returns sums as large as the centres, which must stay small beside the range.
    return map_ranges(function, len(points), cost, max(int(5e5 / cost), min(32 * n_centres, 512)))


def squares_to(centres: FloatArray, metric: FloatArray, block: FloatArray) -> FloatArray:
    """The squared distance from each curve to each centre."""
    points = as_points(block)
    out = np.empty((len(points), len(centres)))
    over_rows(
        lambda rows: squared_distances(points[rows], centres, metric, out[rows]),
        points,
        len(centres),
    )
    return out


def checked_weights(sample_weight: ArrayLike | None, n_curves: int) -> FloatArray | None:
    """One finite weight of at least 0 for each curve, or None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in [(), (n_curves,)]:
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_curves} curves.")
    weights = np.full(n_curves, weights)
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative; row {row} has {weights[row]:g}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one curve must count.")
    return weights


def _on_points(function: Callable[..., T], block: FloatArray, *weights: FloatArray) -> T:
    return function(as_points(block), weights[0] if weights else np.ones(len(block)))


def map_weighted(function: Callable[..., T], curves: Curves, weights: FloatArray | None) -> list[T]:
    """`function(points, weights)` of every block."""
    return curves.map(partial(_on_points, function), *([] if weights is None else [weights]))


def _channel_variances(variances: FloatArray) -> FloatArray:
    """What each channel's squared distance is divided by. A lone channel keeps its unit."""
    if len(variances) == 1 or not variances.any():
        return np.ones(len(variances))
    # A channel that never varies tells no two curves apart, and is left out.
    return np.where(variances > 0, variances, np.inf)


@dataclass(frozen=True)
class Space:
    """Curves with their weights, under the distance d²(x, c) = Σ metric·(x − c)².

    Attributes
    ----------
    curves : Curves
    weights : ndarray or None
    metric : ndarray
        The grid's weights for each channel, over that channel's variance if there are several.
    mean : ndarray
    scales : ndarray
        For each value of a curve, the deviation of its channel.
    spread : float
        The root of the mean d² to the mean.
    """

    curves: Curves
    weights: FloatArray | None
    metric: FloatArray
    mean: FloatArray
    scales: FloatArray
    spread: float

    @classmethod
    def of(cls, curves: Curves, weights: FloatArray | None = None) -> Self:
        moments = PointwiseMoments.join(map_weighted(PointwiseMoments.of, curves, weights))
        cells = curves.grid.weights
        variances = (moments.variance.reshape(curves.n_channels, -1) * cells).sum(axis=1)
        units = 1 / _channel_variances(variances)
        metric = (units[:, None] * cells).ravel()
        scales = np.sqrt(variances).repeat(len(cells))
        return cls(curves, weights, metric, moments.mean, scales, float(variances @ units) ** 0.5)

    def map(self, function: Callable[[FloatArray, FloatArray], T]) -> list[T]:
        """`function(points, weights)` of every block."""
        return map_weighted(function, self.curves, self.weights)

    def weights_at(self, rows: IntArray | None = None) -> FloatArray:
        """The weights of these curves, or of all."""
        if self.weights is None:
            return np.ones(self.curves.n_curves if rows is None else len(rows))
        return self.weights if rows is None else self.weights[rows]

    def squares_to(self, centres: FloatArray) -> FloatArray:
        """The squared distance from every curve to each centre."""
        squares: FloatArray = joined(self.curves.map(partial(squares_to, centres, self.metric)))
        return squares

    def sort_keys(self) -> FloatArray:
        """A number for each curve that orders them by their values alone. Copies get the same."""
        return self.squares_to(self.landmark[None])[:, 0]

    def longest(self, steps: FloatArray) -> float:
        """The length of the longest of these moves."""
        return math.sqrt(max((steps * steps).dot(self.metric).tolist()))

    @property
    def channel_scales(self) -> FloatArray:
        """What each channel's values are divided by in the distance."""
        return np.sqrt(_channel_variances(self.scales[:: self.curves.n_points] ** 2))

    @property
    def landmark(self) -> FloatArray:
        """A curve in general position: distance from it orders curves, whatever their unit."""
        return self.mean + self.scales * generic_direction(len(self.mean))
