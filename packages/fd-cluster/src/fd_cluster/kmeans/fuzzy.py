"""Fuzzy c-means for curves."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from fd_cluster.base import BaseClusterer
from fd_cluster.kmeans.lloyd import Sums, kmeans, stop_rule
from fd_cluster.kmeans.starts import Stop
from fd_cluster.space import Space, as_points, checked_weights, map_weighted, over_rows, squares_to
from fd_core.arrays import FloatArray, Seed
from fd_core.data.parameters import check_number, generator
from fd_core.kernels.centres_kernel import assign_fuzzy, memberships

# Centres that end this close, as a share of their distance under k-means, have merged.
_MERGED = 1e-3
_LONGEST_LEAP = 16.0
# The fuzzy steps move the centres on, so their start need only settle to this share of the spread.
_START_TOL = 0.02


def _sums(
    centres: FloatArray, metric: FloatArray, fuzziness: float, X: FloatArray, weights: FloatArray
) -> Sums:
    def of_range(rows: slice) -> Sums:
        residual_sum, mass = np.zeros(centres.shape), np.zeros(len(centres))
        objective = assign_fuzzy(
            X[rows], weights[rows], centres, metric, fuzziness, residual_sum, mass
        )
        return Sums(residual_sum, mass, objective)

    return Sums.total(over_rows(of_range, X, 2 * len(centres)))


def _memberships(
    centres: FloatArray, metric: FloatArray, fuzziness: float, block: FloatArray
) -> FloatArray:
    shares = squares_to(centres, metric, block)
    memberships(shares, fuzziness)
    return shares


def _converge(
    space: Space, centres: FloatArray, fuzziness: float, stop: Stop
) -> tuple[FloatArray, float, int]:
    """The fixed point from these centres, its objective, and the passes that it took.

    Plain steps converge slowly, so each two are extrapolated (SQUAREM), and the leap
    is kept if it lowers the objective.
    """

    def sums_at(centres: FloatArray) -> Sums:
        return Sums.total(space.map(partial(_sums, centres, space.metric, fuzziness)))

    sums, n_iter = sums_at(centres), 1
    last_step = None
    while n_iter < stop.max_iter and space.longest(step := sums.steps) > stop.shift:
        n_iter += 1
        if last_step is None:
            centres, last_step = centres + step, step
            sums = sums_at(centres)
            continue
        second_difference = step - last_step
        ratio = space.longest(last_step) / (space.longest(second_difference) or np.inf)
        reach = min(max(ratio, 1.0), _LONGEST_LEAP)
        leap, last_step = centres + (2 * reach - 1) * last_step + reach**2 * second_difference, None
        if (tried := sums_at(leap)).objective <= sums.objective * (1 + 1e-12):
            centres, sums = leap, tried
    return centres, sums.objective, n_iter


class FuzzyFunctionalCMeans(BaseClusterer):
    """Fuzzy c-means: every curve belongs to every cluster, more so to the nearer ones.

    The distance is that of `FunctionalKMeans`, whose solution is the start.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    fuzziness : float
        Above 1. Memberships are proportional to distance^(−2/(fuzziness − 1)), so near 1 they
        are those of k-means.
    max_iter : int
        The most passes over the curves.
    tol : float
        Stop when no centre moves by more than this times the spread of the curves.
    n_init : int
        The starts of the k-means.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one.
    random_state : int, Generator, RandomState or None
        Seeds the starts.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The mean curves, weighted by membership^fuzziness.
    membership_ : ndarray of shape (n_obs, n_clusters)
        Each row sums to 1.
    labels_ : ndarray of shape (n_obs,)
        The nearest centre, which has the highest membership.
    inertia_ : float
        The objective: the weighted sum of membership^fuzziness × squared distance.
    n_iter_ : int
        The passes over the curves after the k-means.

    References
    ----------
    Bezdek, J. C. (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Varadhan, R. and Roland, C. (2008). Simple and globally convergent methods for accelerating the
    convergence of any EM algorithm. Scandinavian Journal of Statistics, 35(2), 335–353.

    Examples
    --------
    >>> model = FuzzyFunctionalCMeans(2).fit([[0, 0], [0, 0], [3, 3]])
    >>> model.predict_proba([[0, 0], [1, 1]])
    array([[1. , 0. ],
           [0.8, 0.2]])
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        fuzziness: float = 2.0,
        max_iter: int = 100,
        tol: float = 1e-6,
        n_init: int = 3,
        argvals: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.argvals = argvals
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. A Dask or memory-mapped array is read block by block.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_obs,) or None
            A weight of 2 counts a curve twice.

        Returns
        -------
        self
            The fitted clusterer.
        """
        self._fuzziness = check_number("fuzziness", self.fuzziness, 1, ends="()")
        curves = self._checked_curves(X)
        space = Space.of(curves, checked_weights(sample_weight, curves.n_curves))
        stop = stop_rule(space, self.max_iter, self.tol)
        self._keep_metric(space)
        roughly = Stop(stop.max_iter, max(stop.shift, _START_TOL * space.spread))
        start = kmeans(space, self.n_clusters, self.n_init, roughly, generator(self.random_state))
        centres, self.inertia_, self.n_iter_ = _converge(
            space, start.centres, self._fuzziness, stop
        )
        self._keep_centres(curves, centres)
        shares = space.squares_to(centres)
        self.labels_ = shares.argmin(axis=1)
        memberships(shares, self._fuzziness)
        self.membership_ = shares
        self._warn_if_merged(space, start.centres)
        return self

    def _warn_if_merged(self, space: Space, start: FloatArray) -> None:
        before, after = (squares_to(c, space.metric, c) for c in (start, as_points(self._centres)))
        if (after < _MERGED**2 * before).any():
            warnings.warn(
                f"At fuzziness={self.fuzziness:g} some of the {self.n_clusters} centres merge, so "
                "the labels between them mean little. Lower fuzziness or n_clusters.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def predict_proba(self, X: ArrayLike) -> Any:
        """Compute each curve's membership of each cluster.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_clusters)
            Each row sums to 1; lazy for a Dask array.
        """
        curves = self._new_curves(X, in_runs=True)
        return curves.map_rows(
            partial(_memberships, as_points(self._centres), self._metric, self._fuzziness)
        )

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score the fit on these curves; higher is better.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_obs,) or None
            A weight of 2 counts a curve twice.

        Returns
        -------
        float
            Minus their objective.
        """
        curves = self._new_curves(X)
        sums = partial(_sums, as_points(self._centres), self._metric, self._fuzziness)
        weights = checked_weights(sample_weight, curves.n_curves)
        return -Sums.total(map_weighted(sums, curves, weights)).objective
