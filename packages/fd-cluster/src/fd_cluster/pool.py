"""The curves that k-means starts are drawn from and compared on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_cluster.space import Space, as_points, squares_to
from fd_core.arrays import FloatArray, IntArray


def evenly_drawn(chances: FloatArray, size: int, rng: np.random.Generator) -> IntArray:
    """`size` ascending positions, one from each equal slice of the cumulated chances."""
    passed = np.cumsum(chances)
    marks = (np.arange(size) + rng.random(size)) * (passed[-1] / size)
    return np.asarray(passed.searchsorted(marks.clip(max=np.nextafter(passed[-1], 0)), "right"))


@dataclass(frozen=True)
class Pool:
    """Weighted points in memory.

    Attributes
    ----------
    points, weights, metric : ndarray
        Of several copies of a curve, one has the weight of all and the others none.
    order : ndarray
        The points that have weight, in an order that depends on their values alone. Random draws
        walk along it, so shuffled rows give the same result, and a weight of 2 that of two copies.
    """

    points: FloatArray
    weights: FloatArray
    metric: FloatArray
    order: IntArray

    @classmethod
    def of(cls, space: Space, points: FloatArray, weights: FloatArray) -> Self:
        keys = squares_to(space.landmark[None], space.metric, points)[:, 0]
        order = keys.argsort()
        order = order[weights[order] > 0]
        fresh = np.ones(len(order), bool)
        fresh[1:] = keys[order[1:]] != keys[order[:-1]]
        if fresh.all():
            return cls(points, weights, space.metric, order)
        for at in np.array_split(np.flatnonzero(~fresh), 8):  # in parts, to bound the copies
            fresh[at] = (points[order[at]] != points[order[at - 1]]).any(axis=1)
        merged = np.zeros(len(points))
        merged[order[fresh]] = np.add.reduceat(weights[order], np.flatnonzero(fresh))
        return cls(points, merged, space.metric, order[fresh])

    @classmethod
    def whole(cls, space: Space) -> Self:
        """All the curves."""
        return cls.of(space, as_points(space.curves.whole()), space.weights_at())

    @classmethod
    def sample(cls, space: Space, size: int, rng: np.random.Generator) -> Self:
        """At most `size` curves, weighted so that their inertia estimates that of all.

        Half of a curve's chance goes by its squared distance from the mean (a lightweight coreset),
        so a handful of distant curves among millions still get their centre.
        """
        keys, squares = space.squares_to(np.array([space.landmark, space.mean])).T
        order = keys.argsort()
        lift = 1 + squares / (space.spread**2 or 1)
        chances = space.weights_at() * lift
        rows, draws = np.unique(order[evenly_drawn(chances[order], size, rng)], return_counts=True)
        weights = draws / lift[rows] * (chances.sum() / size)
        return cls.of(space, as_points(space.curves.take(rows)), weights)
