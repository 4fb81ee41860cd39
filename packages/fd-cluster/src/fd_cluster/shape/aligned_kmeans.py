"""Lloyd's algorithm under a distance that aligns two curves before it compares them.

Such a distance is costly, so one is computed only where a lower bound leaves the nearest centre in
doubt. The result is that of computing them all.
"""

import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from fd_cluster.base import BaseClusterer
from fd_cluster.space import as_points
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.curves import as_curves
from fd_core.data.grid import Grid, generic_direction
from fd_core.data.parameters import check_count, check_number, generator
from fd_core.preprocessing.registration.resampling import EvenGrid

# Beyond this many curves, and 50 a cluster, the starts are compared on a sample.
_SAMPLE, _SAMPLE_PER_CLUSTER = 1000, 50
# Two distances that differ by this share may be equal but for rounding.
_SLACK = 1e-9


class AlignedSpace(Protocol):
    """A block of curves under a distance."""

    @property
    def curves(self) -> FloatArray: ...

    def matrix(self, others: FloatArray) -> FloatArray:
        """The distance from every curve to each of `others`."""

    def distances(self, centres: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
        """The distance from each curve `rows[m]` to the centre `columns[m]`."""

    def lower_bounds(self, centres: FloatArray) -> FloatArray:
        """A cheap lower bound of each entry of `matrix`."""

    def drift(self, old: FloatArray, new: FloatArray) -> FloatArray:
        """The most that any distance to each centre can fall by as it moves."""

    def losses(self, distances: FloatArray) -> FloatArray:
        """What curves at these distances from their centres add to the inertia."""

    def average(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        """Better centres for these labels, whose `distances` were the last to be computed."""

    def align(self, centres: FloatArray, labels: IntArray) -> FloatArray:
        """Each curve, matched to the points of its centre."""


@dataclass(frozen=True)
class Partition:
    """Centres, each curve's nearest one and its loss there, and lower bounds of all distances."""

    centres: FloatArray
    labels: IntArray
    losses: FloatArray
    bounds: FloatArray

    @property
    def inertia(self) -> float:
        return float(self.losses.sum())


def assign(space: AlignedSpace, centres: FloatArray, last: Partition | None = None) -> Partition:
    """Find each curve's nearest centre, trying first the one that it had in `last`."""
    rows, bounds = np.arange(len(space.curves)), space.lower_bounds(centres)
    if last is None:
        guess = bounds.argmin(axis=1)
    else:
        guess = last.labels
        np.maximum(bounds, last.bounds - space.drift(last.centres, centres), out=bounds)
    bounds[rows, guess] = upper = space.distances(centres, rows, guess)
    in_doubt = bounds <= (upper + _SLACK * (upper + upper.mean()))[:, None]
    in_doubt[rows, guess] = False
    pairs = np.divmod(np.flatnonzero(in_doubt), len(centres))
    bounds[pairs] = space.distances(centres, *pairs)
    labels = bounds.argmin(axis=1)
    return Partition(centres, labels, space.losses(bounds[rows, labels]), bounds)


def kmeans_plusplus(space: AlignedSpace, k: int, rng: np.random.Generator) -> FloatArray:
    """Curves that lie far apart: each is the best of a few, drawn in proportion to their loss."""
    curves = space.curves
    chosen = [rng.integers(len(curves))]
    losses = space.losses(space.matrix(curves[chosen])[:, 0])
    for _ in range(k - 1):
        probabilities = losses / losses.sum() if losses.any() else None
        trials = rng.choice(len(curves), 2 + int(np.log(k)), p=probabilities)
        after = np.minimum(losses[:, None], space.losses(space.matrix(curves[trials])))
        best = after.sum(axis=0).argmin()
        losses = after[:, best]
        chosen.append(trials[best])
    return curves[chosen]


def lloyd(
    space: AlignedSpace, centres: FloatArray, max_iter: int, tol: float
) -> tuple[Partition, int]:
    """The best partition on the way from these centres, and the number of iterations."""
    best = None
    current = assign(space, centres)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        centres = space.average(current.centres, current.labels)
        empty = np.flatnonzero(np.bincount(current.labels, minlength=len(centres)) == 0)
        if len(empty):
            centres[empty] = space.curves[np.argsort(-current.losses)[: len(empty)]]
        current = assign(space, centres, current)
        # k-Shape's centres maximise another sum than the inertia, which can therefore rise.
        previous = np.inf if best is None else best.inertia
        if best is None or current.inertia < previous:
            best = current
        if previous - current.inertia <= tol * current.inertia:
            break
    assert best is not None
    return best, n_iter


class AlignedKMeans(BaseClusterer):
    """k-means in an `AlignedSpace`, on an even grid."""

    init: ArrayLike | None
    n_init: int
    max_iter: int
    tol: float
    random_state: Seed

    def find_centres(self, X: FloatArray, grid: Grid) -> FloatArray:
        """Run Lloyd's algorithm from each start, and keep the centres with the least inertia.

        Parameters
        ----------
        X : ndarray of shape (n_curves, n_channels, n_points)
            The training curves.
        grid : Grid
            Their grid.

        Returns
        -------
        ndarray of shape (n_clusters, n_channels, n_points)
            The centres.
        """
        k, n_init = self.n_clusters, check_count("n_init", self.n_init)
        limits = check_count("max_iter", self.max_iter), check_number("tol", self.tol, 0)
        self._settle(X, EvenGrid.over(grid))
        space = self._space(self._prepare(X))
        if self.init is None:
            start = self._best_start(space.curves, n_init, limits)
        else:
            start = self._prepare(self._initial_centres(self.init, X))
        best, n_iter = lloyd(space, start, *limits)
        if (found := len(np.unique(best.labels))) < k:
            warnings.warn(
                f"Only {found} of n_clusters={k} clusters have curves: "
                "too few curves are distinct once they are aligned.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._aligned_centres, self.inertia_, self.n_iter_ = best.centres, best.inertia, n_iter
        return self._restore(best.centres)

    def distances(self, A: FloatArray, B: FloatArray) -> FloatArray:
        """Compute the method's distance between curves.

        Parameters
        ----------
        A : ndarray of shape (n_a, n_channels, n_points)
            Curves.
        B : ndarray of shape (n_b, n_channels, n_points)
            Other curves, or `A` itself.

        Returns
        -------
        ndarray of shape (n_a, n_b)
            The distances.
        """
        space = self._space(self._prepare(A))
        return space.matrix(space.curves if B is A else self._prepare(B))

    def align(self, X: ArrayLike) -> FloatArray:
        """Match each curve to its nearest centre, so that they can be compared point by point.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_points[, n_channels])
            In the units of `cluster_centers_`. Under DTW, the mean of the values matched to each
            point of the centre; under k-Shape, the shifted curve, with NaN where it has no value.
        """
        curves, centres = self._new_curves(X), self._aligned_centres
        space = self._space(self._prepare(curves.whole()))
        return curves.as_given(self._restore(space.align(centres, assign(space, centres).labels)))

    def _to_centres(self, block: FloatArray) -> FloatArray:
        return self._space(self._prepare(block)).matrix(self._aligned_centres)

    def _labels(self, block: FloatArray) -> IntArray:
        return assign(self._space(self._prepare(block)), self._aligned_centres).labels

    def _best_start(self, curves: FloatArray, n_init: int, limits: tuple[int, float]) -> FloatArray:
        k, rng = self.n_clusters, generator(self.random_state)
        # Curves are drawn in an order of their values, so that the order of rows does not matter.
        keys = np.einsum("ij,j->i", as_points(curves), generic_direction(curves[0].size))
        rows = rng.permutation(keys.argsort())[: max(_SAMPLE, _SAMPLE_PER_CLUSTER * k)]
        space = self._trial_space(curves[rows])
        runs = (lloyd(space, kmeans_plusplus(space, k, rng), *limits)[0] for _ in range(n_init))
        best = next(runs)
        for run in runs:
            # Rounding must not choose between two numberings of the same clusters.
            if run.inertia < best.inertia * (1 - _SLACK):
                best = run
        return best.centres

    def _initial_centres(self, init: ArrayLike, X: FloatArray) -> FloatArray:
        shape = (self.n_clusters, X.shape[2], X.shape[1])
        given = np.asarray(init).shape
        if (*given, 1)[:3] != shape:
            expected = shape if X.shape[1] > 1 else shape[:2]
            raise ValueError(f"`init` must be None or centres of shape {expected}; got {given}.")
        return as_curves(init, self.argvals).whole()

    def _settle(self, X: FloatArray, even: EvenGrid) -> None:
        """Freeze what the distance depends on."""
        self._even = even

    def _prepare(self, block: FloatArray) -> FloatArray:
        """Curves as the space holds them."""
        raise NotImplementedError

    def _restore(self, centres: FloatArray) -> FloatArray:
        """Centres of the space, as users see them."""
        raise NotImplementedError

    def _space(self, curves: FloatArray) -> AlignedSpace:
        raise NotImplementedError

    def _trial_space(self, curves: FloatArray) -> AlignedSpace:
        """The space in which the starts are compared."""
        return self._space(curves)
