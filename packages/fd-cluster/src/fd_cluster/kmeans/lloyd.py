"""k-means on all the curves, wherever they are stored."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fd_cluster.base import too_few_distinct
from fd_cluster.kmeans.coreset import Coreset
from fd_cluster.kmeans.starts import Stop, best_start, lloyd_steps
from fd_cluster.space import Space, as_points, joined, over_rows, squares_to
from fd_core.arrays import FloatArray, IntArray
from fd_core.data.curves import as_curves
from fd_core.data.parameters import check_count, check_number
from fd_core.kernels.centres_kernel import assign
from fd_core.kernels.partition_kernel import Partition

_CORESET_SIZE = 8192
_CORESET_SIZE_A_CLUSTER = 256
_BORDER_SHARE = 1 / 8
_BORDER_VALUES = 1 << 24


@dataclass(frozen=True)
class Sums:
    """What a pass finds of each cluster: Σ w·(x − centre) and Σ w; and the objective."""

    residual_sum: FloatArray
    mass: FloatArray
    objective: float

    @classmethod
    def total(cls, parts: "list[Sums]") -> "Sums":
        return sum(parts[1:], parts[0])

    def __add__(self, other: Self) -> "Sums":
        return Sums(
            self.residual_sum + other.residual_sum,
            self.mass + other.mass,
            self.objective + other.objective,
        )

    @property
    def steps(self) -> FloatArray:
        """From each centre to its cluster's mean."""
        return self.residual_sum / np.maximum(self.mass, 1e-300)[:, None]  # 0 for an empty one


@dataclass(frozen=True)
class Solution:
    """Centres, with each curve's nearest."""

    centres: FloatArray
    labels: IntArray
    inertia: float
    n_iter: int


def assigned(
    centres: FloatArray, metric: FloatArray, points: FloatArray, weights: FloatArray
) -> tuple[Sums, IntArray, FloatArray]:
    """The clusters' sums, each curve's label, and by how much that centre is the nearest."""
    labels, margins = np.empty(len(points), np.intp), np.empty(len(points))

    def of_range(rows: slice) -> Sums:
        residual_sum, mass = np.zeros(centres.shape), np.zeros(len(centres))
        found = labels[rows], margins[rows], residual_sum, mass
        return Sums(
            residual_sum, mass, assign(points[rows], weights[rows], centres, metric, *found)
        )

    return Sums.total(over_rows(of_range, points, len(centres))), labels, margins


def _least_squares(
    centres: FloatArray, metric: FloatArray, points: FloatArray, weights: FloatArray
) -> FloatArray:
    return np.where(weights > 0, squares_to(centres, metric, points).min(axis=1), 0)


def _fill_empty(space: Space, centres: FloatArray, mass: FloatArray) -> None:
    """Move the centre of an empty cluster to the curve that is farthest from any."""
    squares = joined(space.map(partial(_least_squares, centres, space.metric)))
    if squares.max() <= (1e-14 * space.spread) ** 2:
        raise too_few_distinct(int(np.count_nonzero(mass)), len(centres))
    centres[mass.argmin()] = space.curves.take(squares.argmax(keepdims=True)).ravel()


def _settle_border(
    space: Space, centres: FloatArray, sums: Sums, labels: IntArray, margins: FloatArray, stop: Stop
) -> FloatArray:
    """Iterate on the curves nearest to a border between clusters, and return the new masses.

    The others keep their labels, so each iteration lowers the inertia of all with no pass over all.
    """
    size = min(int(len(labels) * _BORDER_SHARE), _BORDER_VALUES // sum(centres.shape))
    rows = np.flatnonzero(margins < np.partition(margins, size)[size])
    if not len(rows):
        centres += sums.steps
        return sums.mass
    weights = space.weights_at(rows)
    outer_mass = sums.mass - np.bincount(labels[rows], weights, len(centres))
    points = as_points(space.curves.take(rows))
    border = Partition(
        points, weights, space.metric, centres, labels[rows], sums.residual_sum, outer_mass
    )
    lloyd_steps(border, stop)
    return border.mass


def _converge(
    space: Space, centres: FloatArray, mass: FloatArray | None, n_iter: int, stop: Stop
) -> Solution:
    """Pass over all curves until the centres are their clusters' means.

    Without a `mass` the centres are the user's: they keep their order, and Lloyd's exact path.
    """
    while True:
        if mass is not None:
            centres = centres[by_size(space, centres, mass)]
        found = zip(*space.map(partial(assigned, centres, space.metric)), strict=True)
        sums, labels, margins = Sums.total(list(next(found))), *map(joined, map(list, found))
        if not sums.mass.all():
            _fill_empty(space, centres, sums.mass)
        elif n_iter >= stop.max_iter or space.longest(sums.steps) <= stop.shift:
            return Solution(centres, labels, sums.objective, max(n_iter, 1))
        elif mass is None:
            centres, n_iter = centres + sums.steps, n_iter + 1
        else:
            mass, n_iter = _settle_border(space, centres, sums, labels, margins, stop), n_iter + 1


def by_size(space: Space, centres: FloatArray, mass: FloatArray) -> IntArray:
    """Clusters from the largest down, so that the same groups get the same numbers on any seed."""
    keys = squares_to(space.landmark[None], space.metric, centres)[:, 0]
    return np.lexsort((keys, -np.round(mass / mass.sum(), 10)))


def stop_rule(space: Space, max_iter: int, tol: float) -> Stop:
    """`tol` in units of the data's spread, but no finer than the rounding of a mean."""
    max_iter, tol = check_count("max_iter", max_iter), check_number("tol", tol, 0)
    rounding = 1e-13 * space.spread + space.longest(np.spacing(space.mean)[None])
    return Stop(max_iter, max(tol * space.spread, rounding))


def kmeans(
    space: Space, n_clusters: int, n_init: int, stop: Stop, rng: np.random.Generator
) -> Solution:
    """The best of `n_init` starts. For many curves they compete on a sample, and one goes on."""
    n_init = check_count("n_init", n_init)
    size = max(_CORESET_SIZE, _CORESET_SIZE_A_CLUSTER * n_clusters)
    sampled = space.curves.n_curves > 2 * size
    coreset = Coreset.sample(space, size, rng) if sampled else Coreset.whole(space)
    best = best_start(coreset, n_clusters, n_init, stop, rng)
    return _converge(space, best.centres, best.mass, 0 if sampled else best.n_iter, stop)


def kmeans_labels(points: FloatArray, n_clusters: int, rng: np.random.Generator) -> IntArray:
    """The labels of plain points, from the best of ten starts."""
    space = Space.of(as_curves(points))
    return kmeans(space, n_clusters, 10, stop_rule(space, 100, 1e-4), rng).labels


def kmeans_from(space: Space, centres: FloatArray, stop: Stop) -> Solution:
    """Lloyd's iterations from the given centres."""
    n_iter = 0
    if space.curves.in_memory:
        points = as_points(space.curves.whole())
        partition = Partition(points, space.weights_at(), space.metric, centres)
        n_iter = lloyd_steps(partition, stop)
    return _converge(space, centres, None, n_iter, stop)
