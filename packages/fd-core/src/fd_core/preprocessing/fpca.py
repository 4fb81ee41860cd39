"""Functional principal components."""

from functools import partial
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fd_core.arrays import FloatArray
from fd_core.base.estimator import CurveEstimator
from fd_core.data.curves import Curves, as_curves
from fd_core.data.parameters import check_count, check_number
from fd_core.preprocessing.base import layout_of
from fd_core.preprocessing.covariance import principal_axes
from fd_core.preprocessing.products import project


class FPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, CurveEstimator):
    """Reduce each curve to its scores on the main modes of variation.

    Points count by their share of the grid, so a stretch that is sampled more densely gains no
    weight. Channels are analysed together, in their own units.

    Parameters
    ----------
    n_components : int or float
        How many to keep or, as a share between 0 and 1, the variance that they must explain.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Attributes
    ----------
    n_components_ : int
        How many were kept.
    mean_ : ndarray of shape (n_points[, n_channels])
        The mean curve.
    components_ : ndarray of shape (n_components_, n_points[, n_channels])
        Orthonormal under the grid's weights, which sum to 1.
    explained_variance_, explained_variance_ratio_ : ndarray of shape (n_components_,)
        The variance of each score, and its share of the total.

    References
    ----------
    Ramsay and Silverman (2005). Functional Data Analysis, second edition, chapter 8. Springer.

    Examples
    --------
    >>> fpca = FPCA().fit([[0, 1], [2, 3], [4, 5]])
    >>> fpca.components_, fpca.transform([[5, 6]]), fpca.inverse_transform([[-1]])
    (array([[1., 1.]]), array([[3.]]), array([[1., 2.]]))
    """

    def __init__(self, *, n_components: float = 0.95, argvals: ArrayLike | None = None) -> None:
        self.n_components = n_components
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the mean and the components.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The training curves.
        y : None
            Ignored.

        Returns
        -------
        FPCA
            This transformer.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> FloatArray:
        """Find the components, and project the same curves on them.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The training curves.
        y : None
            Ignored.

        Returns
        -------
        ndarray of shape (n_obs, n_components_)
            The scores.
        """
        scores: FloatArray = self._fit(X).map_rows(self._project)
        return scores

    def _fit(self, X: ArrayLike) -> Curves:
        count, share = 0, 0.0
        if isinstance(self.n_components, Integral):
            count = check_count("n_components", self.n_components)
        else:
            share = check_number("n_components, if not whole,", self.n_components, 0, 1, ends="()")
        curves = self._training_curves(X, max(2, count))
        shape = (-1, curves.n_channels, curves.n_points)
        if count > curves.n_channels * curves.n_points:
            raise ValueError(
                f"n_components={count} needs at least {count} values a curve; "
                f"got n_features={curves.n_points}."
            )
        found = principal_axes(curves, count, share)
        self.explained_variance_ = found.variances
        self.explained_variance_ratio_ = found.variances / (found.total_variance or 1)
        self.n_components_ = self._n_features_out = len(found.axes)
        as_given = layout_of(curves)
        self.mean_ = as_given(found.mean.reshape(shape))[0]
        self.components_ = as_given((found.axes / found.root_weights).reshape(shape))
        self._project = partial(project, found.mean, found.axes * found.root_weights)
        return curves

    def transform(self, X: ArrayLike) -> FloatArray:
        """Project curves on the components.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves.

        Returns
        -------
        ndarray of shape (n_obs, n_components_)
            The scores.
        """
        scores: FloatArray = self._new_curves(X).map_rows(self._project)
        return scores

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Rebuild curves from their scores.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_components_)
            The scores.

        Returns
        -------
        ndarray of shape (n_obs, n_points[, n_channels])
            The curves.
        """
        check_is_fitted(self)
        scores = as_curves(X, channels=False)
        if scores.n_points != self.n_components_:
            raise ValueError(
                f"X has {scores.n_points} columns, but there are {self.n_components_} components."
            )
        curves: FloatArray = scores.map_rows(partial(_rebuilt, self.mean_, self.components_))
        return curves


def _rebuilt(mean: FloatArray, components: FloatArray, scores: FloatArray) -> FloatArray:
    curves: FloatArray = np.tensordot(scores[:, 0], components, 1)
    curves += mean
    return curves
