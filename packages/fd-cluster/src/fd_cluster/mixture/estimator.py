"""A Gaussian mixture of curves' B-spline coefficients."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fd_cluster.base import BaseClusterer
from fd_cluster.kmeans.lloyd import by_size, kmeans, stop_rule
from fd_cluster.mixture.em import Mixture, fit_mixture
from fd_cluster.space import Space, as_points, joined
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.curves import as_curves
from fd_core.data.parameters import check_count, check_number, generator
from fd_core.stats.splines import bspline_basis

_VALUES_A_PART = 1 << 16


@dataclass(frozen=True)
class _Projection:
    """Between curves and their coordinates on the splines, in units of each channel's deviation.

    The coordinates are those of an orthonormal basis of the splines, so they keep distances.
    """

    mean: FloatArray  # (n_channels, n_points)
    scales: FloatArray  # (n_channels, 1)
    basis: FloatArray  # (n_points, nbasis)
    dual: FloatArray  # the basis times the grid's weights

    @classmethod
    def of(cls, space: Space, nbasis: int) -> Self:
        grid, shape = space.curves.grid, (space.curves.n_channels, -1)
        root = np.sqrt(grid.weights)[:, None]
        orthonormal = np.linalg.qr(bspline_basis(grid, nbasis) * root)[0]
        scales = space.scales.reshape(shape)[:, :1]
        scales = np.where(scales > 0, scales, 1)
        return cls(space.mean.reshape(shape), scales, orthonormal / root, orthonormal * root)

    def __call__(self, block: FloatArray) -> FloatArray:
        n, n_channels, n_points = block.shape
        out = np.empty((n, n_channels, self.dual.shape[1]))
        step = max(1, _VALUES_A_PART // self.mean.size)
        for start in range(0, n, step):
            centred = (block[start : start + step] - self.mean).reshape(-1, n_points)
            out[start : start + step] = (centred @ self.dual).reshape(-1, *out.shape[1:])
        out /= self.scales
        return as_points(out)

    def curves(self, Z: FloatArray) -> FloatArray:
        by_channel = Z.reshape(len(Z), len(self.mean), -1) * self.scales
        return as_points(self.mean + by_channel @ self.basis.T)


@dataclass(frozen=True)
class _Model:
    projection: _Projection
    mixture: Mixture

    def chances(self, block: FloatArray) -> FloatArray:
        return self.mixture.posterior(self.projection(block))[0]

    def labels(self, block: FloatArray) -> IntArray:
        return np.asarray(self.chances(block).argmax(axis=1))

    def log_densities(self, block: FloatArray) -> FloatArray:
        return self._in_units(self.mixture.posterior(self.projection(block))[1])

    def _in_units(self, log_densities: FloatArray) -> FloatArray:
        nbasis = self.projection.basis.shape[1]
        return np.asarray(log_densities - nbasis * np.log(self.projection.scales).sum())

    def totals(self, block: FloatArray) -> FloatArray:
        """The log likelihood, and the log probability of the labels."""
        chances, densities = self.mixture.posterior(self.projection(block))
        return np.array([self._in_units(densities).sum(), np.log(chances.max(axis=1)).sum()])


class FunctionalGMM(BaseClusterer):
    """A Gaussian mixture of the curves' least-squares coefficients on a few B-splines.

    Unlike k-means, it lets groups differ in size, spread and covariance. EM starts from k-means.

    Parameters
    ----------
    n_clusters : int
    nbasis : int
        B-splines for each channel, at most one a grid point. Finer detail is not seen.
    max_iter : int
    tol : float
        Stop when the mean log density changes by less than this.
    reg_covar : float
        This share of a channel's variance is added to every component's variances.
    n_init : int
        The starts of the k-means.
    max_reference : int
        A Dask or memory-mapped array of more curves is fitted on a uniform sample of this many.
    argvals : array-like or None
        The grid; None for an even one.
    random_state : int, Generator, RandomState or None

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The mean of all curves plus each component's departure from it, which is a spline.
    weights_ : ndarray of shape (n_clusters,)
        The components' shares, largest first.
    membership_ : ndarray of shape (n_obs, n_clusters)
    labels_ : ndarray of shape (n_obs,)
        The most probable component.
    n_iter_ : int
    converged_ : bool
    degenerate_ : bool
        Whether one of several components has too few curves for a covariance. Its density then
        rests on `reg_covar`, and `bic` and `icl` flatter the fit.

    Examples
    --------
    >>> model = FunctionalGMM(2).fit([[0, 0], [1, 0], [2, 3], [20, 20], [22, 20]])
    >>> model.labels_, model.weights_
    (array([0, 0, 0, 1, 1]), array([0.6, 0.4]))
    >>> model.cluster_centers_
    array([[ 1.,  1.],
           [21., 20.]])
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        nbasis: int = 5,
        max_iter: int = 200,
        tol: float = 1e-6,
        reg_covar: float = 1e-6,
        n_init: int = 10,
        max_reference: int = 50_000,
        argvals: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.nbasis = nbasis
        self.max_iter = max_iter
        self.tol = tol
        self.reg_covar = reg_covar
        self.n_init = n_init
        self.max_reference = max_reference
        self.argvals = argvals
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components."""
        nbasis = check_count("nbasis", self.nbasis)
        reg_covar = check_number("reg_covar", self.reg_covar, 0, ends="()")
        tol = check_number("tol", self.tol, 0)
        curves = reference = self._checked_curves(X)
        size = check_count("max_reference", self.max_reference, self.n_clusters)
        if not curves.in_memory:
            reference = curves.holding(curves.sample(size, self.random_state))
        space = Space.of(reference)
        self._keep_metric(space)
        projection = _Projection.of(space, nbasis)
        Z = projection(reference.whole())
        coordinates = Space.of(as_curves(Z))
        stop = stop_rule(coordinates, self.max_iter, 1e-3)
        start = kmeans(
            coordinates, self.n_clusters, self.n_init, stop, generator(self.random_state)
        )
        found, self.n_iter_, self.converged_ = fit_mixture(
            Z, start.labels, reg_covar, self.max_iter, tol
        )
        order = by_size(coordinates, found.means, found.weights)
        mixture = replace(found, sums=found.sums[order])
        self._model, self.weights_ = _Model(projection, mixture), mixture.weights
        smallest = round(mixture.weights.min() * len(Z))
        self.degenerate_ = self.n_clusters > 1 and smallest <= Z.shape[1]
        self._keep_centres(curves, projection.curves(mixture.means))
        self.membership_ = (
            mixture.posterior(Z)[0] if curves.in_memory else joined(curves.map(self._model.chances))
        )
        self.labels_ = self.membership_.argmax(axis=1)
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The most probable component of each curve. Lazy for a Dask array."""
        return self._new_curves(X).map_rows(self._model.labels)

    def predict_proba(self, X: ArrayLike) -> Any:
        """Each curve's probability of each component. Lazy for a Dask array."""
        return self._new_curves(X).map_rows(self._model.chances)

    def score_samples(self, X: ArrayLike) -> Any:
        """The log density of each curve's coordinates on the splines. Lazy for a Dask array."""
        return self._new_curves(X).map_rows(self._model.log_densities)

    def _totals(self, X: ArrayLike) -> tuple[int, float, float]:
        curves = self._new_curves(X)
        likelihood, certainty = np.sum(curves.map(self._model.totals), axis=0)
        return curves.n_curves, float(likelihood), float(certainty)

    def _penalty(self, n_curves: int) -> float:
        return self._model.mixture.n_parameters * float(np.log(n_curves))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `score_samples`."""
        n_curves, likelihood, _ = self._totals(X)
        return likelihood / n_curves

    def bic(self, X: ArrayLike) -> float:
        """The Bayesian information criterion; lower is better."""
        n_curves, likelihood, _ = self._totals(X)
        return self._penalty(n_curves) - 2 * likelihood

    def icl(self, X: ArrayLike) -> float:
        """BIC less twice the log probability of the labels, which counts against overlap."""
        n_curves, likelihood, certainty = self._totals(X)
        return self._penalty(n_curves) - 2 * (likelihood + certainty)
