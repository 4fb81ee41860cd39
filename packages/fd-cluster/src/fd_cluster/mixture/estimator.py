"""A Gaussian mixture of curves' principal components or B-spline coefficients."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fd_cluster.base import BaseClusterer
from fd_cluster.kmeans.lloyd import by_size, kmeans, stop_rule
from fd_cluster.mixture.em import Mixture, fit_mixture
from fd_cluster.mixture.projection import Projection
from fd_cluster.space import Space, joined
from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.data.curves import as_curves
from fd_core.data.parameters import check_count, check_number, generator


@dataclass(frozen=True)
class _Model:
    projection: Projection
    mixture: Mixture

    def responsibilities(self, block: FloatArray) -> FloatArray:
        return self.mixture.posterior(self.projection(block))[0]

    def log_densities(self, block: FloatArray) -> FloatArray:
        return self.mixture.posterior(self.projection(block))[1] - self.projection.log_volume

    def totals(self, block: FloatArray) -> FloatArray:
        """The log likelihood, and the log probability of the labels."""
        responsibilities, densities = self.mixture.posterior(self.projection(block))
        densities -= self.projection.log_volume
        return np.array([densities.sum(), np.log(responsibilities.max(axis=1)).sum()])


class FunctionalGMM(BaseClusterer):
    """A Gaussian mixture of the curves' leading principal components, or of spline coefficients.

    Unlike k-means, it lets groups differ in size, spread and covariance. EM starts from k-means;
    on principal components also from k-means of the whitened scores, and the likelier fit is kept.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    nbasis : int or None
        None takes the principal components: one for every ten curves, from 2 to 8, less any that
        hardly vary. A number takes that many B-splines for each channel, at most one a grid point.
    max_iter : int
        The most iterations of EM.
    tol : float
        Stop when the mean log density changes by less than this.
    reg_covar : float
        This share of a channel's variance is added to every component's variances.
    n_init : int
        The starts of the k-means.
    max_reference : int
        A Dask or memory-mapped array of more curves is fitted on a uniform sample of this many.
    argvals : array-like of shape (n_points,) or None
        The grid; None for an even one.
    random_state : int, Generator, RandomState or None
        Seeds the starts.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_points[, n_channels])
        The mean of all curves plus each component's departure from it on the basis.
    weights_ : ndarray of shape (n_clusters,)
        The components' shares, largest first.
    membership_ : ndarray of shape (n_obs, n_clusters)
        Each training curve's probability of each component.
    labels_ : ndarray of shape (n_obs,)
        The most probable component.
    n_coordinates_ : int
        How many principal components or spline coefficients the mixture sees.
    n_iter_ : int
        The iterations of EM.
    converged_ : bool
        Whether EM reached `tol`.
    degenerate_ : bool
        Whether one of several components has too few curves for a covariance. Its density then
        rests on `reg_covar`, and `bic` and `icl` flatter the fit.

    References
    ----------
    Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from incomplete data
    via the EM algorithm. Journal of the Royal Statistical Society B, 39(1), 1–38.

    Biernacki, C., Celeux, G. and Govaert, G. (2000). Assessing a mixture model for clustering with
    the integrated completed likelihood. IEEE Transactions on Pattern Analysis and Machine
    Intelligence, 22(7), 719–725.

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
        nbasis: int | None = None,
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
        """Find the components.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves. A Dask or memory-mapped array is read block by block.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted clusterer.
        """
        curves = reference = self._checked_curves(X)
        size = check_count("max_reference", self.max_reference, self.n_clusters)
        if not curves.in_memory:
            reference = curves.holding(curves.sample(size, self.random_state))
        space, rng = Space.of(reference), generator(self.random_state)
        if self.nbasis is None:
            projection = Projection.on_components(space, rng)
        else:
            projection = Projection.on_splines(space, check_count("nbasis", self.nbasis))
        Z = projection(reference.whole())
        coordinates = Space.of(as_curves(Z))
        starts = [coordinates]
        if self.nbasis is None and self.n_clusters > 1 and Z.shape[1] > 1 and space.spread > 0:
            # Groups that lie side by side differ along a minor component, which k-means overlooks.
            starts.append(Space.of(as_curves(Z / Z.std(axis=0))))
        fits = [self._run_em(Z, start, rng) for start in starts]
        found, self.n_iter_, self.converged_ = fits[0]
        if len(fits) > 1 and _fits_better(fits[1][0], found, Z):
            found, self.n_iter_, self.converged_ = fits[1]
        order = by_size(coordinates, found.means, found.weights)
        mixture = replace(found, sums=found.sums[order])
        self._model, self.weights_ = _Model(projection, mixture), mixture.weights
        self.degenerate_, self.n_coordinates_ = mixture.degenerate, Z.shape[1]
        self._keep_metric(space)
        self._keep_centres(curves, projection.curves(mixture.means))
        self.membership_ = (
            mixture.posterior(Z)[0]
            if curves.in_memory
            else joined(curves.map(self._model.responsibilities))
        )
        self.labels_ = self.membership_.argmax(axis=1)
        return self

    def _run_em(
        self, Z: FloatArray, start: Space, rng: np.random.Generator
    ) -> tuple[Mixture, int, bool]:
        ridge = check_number("reg_covar", self.reg_covar, 0, ends="()")
        tol, stop = check_number("tol", self.tol, 0), stop_rule(start, self.max_iter, 1e-3)
        labels = kmeans(start, self.n_clusters, self.n_init, stop, rng).labels
        return fit_mixture(Z, labels, ridge, self.max_iter, tol)

    def _labels(self, block: FloatArray) -> IntArray:
        return np.asarray(self._model.responsibilities(block).argmax(axis=1))

    def predict_proba(self, X: ArrayLike) -> Any:
        """Compute each curve's probability of each component.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs, n_clusters)
            The probabilities; lazy for a Dask array.
        """
        return self._new_curves(X).map_rows(self._model.responsibilities)

    def score_samples(self, X: ArrayLike) -> Any:
        """Compute the log density of each curve's coordinates.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        ndarray of shape (n_obs,)
            The log densities; lazy for a Dask array.
        """
        return self._new_curves(X).map_rows(self._model.log_densities)

    def _totals(self, X: ArrayLike) -> tuple[int, float, float]:
        curves = self._new_curves(X)
        likelihood, certainty = np.sum(curves.map(self._model.totals), axis=0)
        return curves.n_curves, float(likelihood), float(certainty)

    def _penalty(self, n_curves: int) -> float:
        return self._model.mixture.n_parameters * float(np.log(n_curves))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Score the fit on these curves; higher is better.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.
        y : None
            Ignored.

        Returns
        -------
        float
            The mean of `score_samples`.
        """
        n_curves, likelihood, _ = self._totals(X)
        return likelihood / n_curves

    def bic(self, X: ArrayLike) -> float:
        """Compute the Bayesian information criterion.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        float
            BIC; lower is better.
        """
        n_curves, likelihood, _ = self._totals(X)
        return self._penalty(n_curves) - 2 * likelihood

    def icl(self, X: ArrayLike) -> float:
        """Compute the integrated completed likelihood, which counts against overlap.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Curves on the training grid.

        Returns
        -------
        float
            BIC less twice the log probability of the labels; lower is better.
        """
        n_curves, likelihood, certainty = self._totals(X)
        return self._penalty(n_curves) - 2 * (likelihood + certainty)


def _fits_better(rival: Mixture, first: Mixture, Z: FloatArray) -> bool:
    """Whether `rival` is clearly the likelier, and not for a component of too few curves."""
    gain = rival.posterior(Z)[1].sum() - first.posterior(Z)[1].sum()
    return bool(gain > 1 and not rival.degenerate)
