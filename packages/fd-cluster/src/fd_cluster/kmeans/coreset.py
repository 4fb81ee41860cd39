"""The curves that k-means starts are drawn from and compared on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg.lapack import dgeqrt

from fd_cluster.space import Space, as_points, squares_to
from fd_core.arrays import FloatArray, IntArray


def stratified_draw(probabilities: FloatArray, size: int, rng: np.random.Generator) -> IntArray:
    """`size` ascending positions, one from each equal slice of the cumulated probabilities."""
    passed = np.cumsum(probabilities)
    marks = (np.arange(size) + rng.random(size)) * (passed[-1] / size)
    return np.asarray(passed.searchsorted(marks.clip(max=np.nextafter(passed[-1], 0)), "right"))


def ordered_sample(space: Space, size: int, rng: np.random.Generator) -> IntArray:
    """The rows of at most `size` curves, in an order that depends on their values alone."""
    rows = space.sort_keys().argsort()
    if len(rows) <= size:
        return rows
    return rows[np.unique(stratified_draw(np.ones(len(rows)), size, rng))]


def _keys_and_importance(
    space: Space, squares_from: Callable[[FloatArray], FloatArray]
) -> tuple[FloatArray, FloatArray]:
    keys, squares = squares_from(np.array([space.landmark, space.mean])).T
    return keys, 1 + squares / (space.spread**2 or 1)


def _draw_coreset(
    weights: FloatArray,
    importance: FloatArray,
    order: IntArray,
    size: int,
    rng: np.random.Generator,
) -> tuple[IntArray, FloatArray]:
    """At most `size` rows in that order, weighted so that their inertia estimates that of all.

    Half of a curve's probability goes by its squared distance from the mean (a lightweight
    coreset), so a handful of distant curves among millions still get their centre.
    """
    probabilities = (weights * importance)[order]
    at, draws = np.unique(stratified_draw(probabilities, size, rng), return_counts=True)
    return order[at], draws / importance[order[at]] * (probabilities.sum() / size)


@dataclass(frozen=True)
class Coreset:
    """Weighted points in memory.

    Attributes
    ----------
    points, weights, metric : ndarray
        Of several copies of a curve, one has the weight of all and the others none.
    importance : ndarray
        By how much a point's probability of being sampled exceeds its weight.
    order : ndarray
        The points that have weight, in an order that depends on their values alone. Random draws
        walk along it, so shuffled rows give the same result, and a weight of 2 that of two copies.
    """

    points: FloatArray
    weights: FloatArray
    metric: FloatArray
    importance: FloatArray
    order: IntArray

    @classmethod
    def of(cls, space: Space, points: FloatArray, weights: FloatArray) -> Self:
        keys, importance = _keys_and_importance(
            space, partial(squares_to, metric=space.metric, block=points)
        )
        order = keys.argsort()
        order = order[weights[order] > 0]
        fresh = np.ones(len(order), bool)
        fresh[1:] = keys[order[1:]] != keys[order[:-1]]
        if fresh.all():
            return cls(points, weights, space.metric, importance, order)
        for at in np.array_split(np.flatnonzero(~fresh), 8):  # in parts, to bound the copies
            fresh[at] = (points[order[at]] != points[order[at - 1]]).any(axis=1)
        merged = np.zeros(len(points))
        merged[order[fresh]] = np.add.reduceat(weights[order], np.flatnonzero(fresh))
        return cls(points, merged, space.metric, importance, order[fresh])

    @classmethod
    def whole(cls, space: Space) -> Self:
        """All the curves."""
        return cls.of(space, as_points(space.curves.whole()), space.weights_at())

    @classmethod
    def sample(cls, space: Space, size: int, rng: np.random.Generator) -> Self:
        """A weighted sample of the curves."""
        keys, importance = _keys_and_importance(space, space.squares_to)
        rows, weights = _draw_coreset(space.weights_at(), importance, keys.argsort(), size, rng)
        return cls.of(space, as_points(space.curves.take(rows)), weights)

    def in_span(self) -> "Coreset":
        """The points of `order`, in as few coordinates as there are points. Distances are kept."""
        gaps = self.points[self.order]
        gaps -= gaps[len(gaps) // 2].copy()
        gaps *= np.sqrt(self.metric)
        # Householder's reflections, since a Gram matrix would lose near curves beside a far one.
        reflected = dgeqrt(min(32, len(gaps)), gaps.T, overwrite_a=True)[0]
        points, every = np.ascontiguousarray(np.tril(reflected[: len(gaps)].T)), self.order
        count = len(every)
        return Coreset(
            points, self.weights[every], np.ones(count), self.importance[every], np.arange(count)
        )

    def means(self, labels: IntArray, n_clusters: int) -> FloatArray:
        """The mean of each cluster of the points of `order`; of an empty one, the first point."""
        means = np.tile(self.points[self.order[0]], (n_clusters, 1))
        for cluster in np.unique(labels):
            rows = self.order[labels == cluster]
            first = self.points[rows[0]]
            means[cluster] = first + np.average(self.points[rows] - first, 0, self.weights[rows])
        return means

    def subsample(self, size: int, rng: np.random.Generator) -> "Coreset":
        """A weighted sample of this coreset."""
        rows, weights = _draw_coreset(self.weights, self.importance, self.order, size, rng)
        return Coreset(
            self.points[rows], weights, self.metric, self.importance[rows], np.arange(len(rows))
        )
