"""Functional principal components of curves with a few readings each."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from fd_core.arrays import FloatArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.parameters import check_count, check_number
from fd_core.preprocessing.covariance import with_positive_peaks
from fd_core.preprocessing.reduced_rank import (
    NBASIS,
    Posterior,
    Readings,
    ReducedRank,
    SplineBasis,
    fit_reduced_rank,
    refuse_unread,
)


class SparseFPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CurveEstimator):
    """Principal components of curves that are each read at a few points of their own.

    The readings of all curves are pooled into a smooth mean and covariance, and each curve's scores
    are their conditional expectation given its readings (PACE). Mean and covariance are penalised
    splines fitted by likelihood, so that no curve needs to span the whole grid.

    Parameters
    ----------
    n_components : int, optional
        By default the Bayesian information criterion chooses, up to 8.
    nbasis : int
        B-splines for the mean and for each component; the data choose how far they are smoothed.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Attributes
    ----------
    n_components_ : int
        How many were kept.
    mean_ : ndarray of shape (n_points,)
        The mean curve.
    components_ : ndarray of shape (n_components_, n_points)
        Orthonormal under the grid's weights, which sum to 1.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components_,)
        The variance of each score, and its share of that of a reading, noise included.
    noise_variance_ : float
        The variance of a reading round its own curve.

    References
    ----------
    Yao, Müller and Wang (2005). Functional data analysis for sparse longitudinal data. Journal of
    the American Statistical Association 100(470), 577–590.

    James, Hastie and Sugar (2000). Principal component models for sparse functional data.
    Biometrika 87(3), 587–602.

    Examples
    --------
    >>> X = np.arange(6.0) + np.arange(9.0)[:, None]  # nine parallel lines
    >>> X[::2, :3] = X[1::2, 4:] = np.nan
    >>> fitted, lower, upper = SparseFPCA().fit(X).reconstruct(X)
    >>> fitted[2].round(1)
    array([2., 3., 4., 5., 6., 7.])
    """

    takes_channels = False
    takes_nan = True

    def __init__(
        self,
        *,
        n_components: int | None = None,
        nbasis: int = NBASIS,
        argvals: ArrayLike | None = None,
    ) -> None:
        self.n_components = n_components
        self.nbasis = nbasis
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Estimate the mean, the components and the noise.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points)
            NaN where a curve has no reading; each curve needs at least one.
        y : None
            Ignored.

        Returns
        -------
        SparseFPCA
            This transformer.
        """
        rank = self.n_components
        rank = None if rank is None else check_count("n_components", rank)
        curves = self._training_curves(X, 1 + (rank or 1))
        readings = Readings.join(curves.map(_readings))
        basis = SplineBasis(curves.grid, check_count("nbasis", self.nbasis))
        model = fit_reduced_rank(readings, basis, rank)

        root = np.sqrt(curves.grid.weights)
        axes, deviations, _ = np.linalg.svd(model.loadings * root[:, None], full_matrices=False)
        components = with_positive_peaks(axes) / root
        loadings = np.ascontiguousarray(components.T * deviations)
        self._model = ReducedRank(model.mean, loadings, model.noise)
        self.n_components_ = self._n_features_out = len(components)
        self.mean_, self.components_ = map(curves.grid.as_given, (model.mean, components))
        self.explained_variance_, self.noise_variance_ = deviations**2, model.noise
        self.explained_variance_ratio_ = deviations**2 / (deviations @ deviations + model.noise)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """The expected scores of each curve, given its readings.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points)
            NaN where a curve has no reading.

        Returns
        -------
        ndarray of shape (n_obs, n_components_)
            The scores; the fewer the readings, the more they shrink towards 0.
        """
        task = partial(_scores, self._model, np.sqrt(self.explained_variance_))
        scores: FloatArray = self._new_curves(X).map_rows(task)
        return scores

    def reconstruct(
        self, X: ArrayLike, *, level: float = 0.95
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each whole curve as expected from its readings, with a pointwise confidence band.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points)
            NaN where a curve has no reading.
        level : float
            The chance that the band holds the curve, without its noise, at a point.

        Returns
        -------
        fitted, lower, upper : ndarray of shape (n_obs, n_points)
            The curves and the limits of their bands.
        """
        width = ndtri((1 + check_number("level", level, 0, 1, ends="()")) / 2)
        posterior = _posterior(self._model, self._new_curves(X).whole())
        loadings = self.grid_.as_given(self._model.loadings, axis=0)
        fitted = self.mean_ + posterior.scores @ loadings.T
        variance = np.tensordot(
            posterior.covariances, loadings[:, :, None] * loadings[:, None], ([1, 2], [1, 2])
        )
        margin = width * np.sqrt(variance.clip(0))
        return fitted, fitted - margin, fitted + margin


def _readings(block: FloatArray) -> Readings:
    refuse_unread(block)
    return Readings.of(block[:, 0])


def _posterior(model: ReducedRank, block: FloatArray) -> Posterior:
    return model.condition(_readings(block))


def _scores(model: ReducedRank, deviations: FloatArray, block: FloatArray) -> FloatArray:
    return _posterior(model, block).scores * deviations
