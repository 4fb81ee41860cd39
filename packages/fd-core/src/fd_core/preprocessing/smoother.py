"""Smoothing by penalised B-splines."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.data.parameters import check_count, check_number
from fd_core.parallel import one_blas_thread
from fd_core.preprocessing.base import CurveToCurve, map_curves
from fd_core.preprocessing.penalised import SplineModes, smooth


class BSplineSmoother(CurveToCurve):
    """Replace each curve by a cubic spline that trades closeness against curvature.

    The spline minimises the mean squared residual plus `penalty` times the integral of its squared
    second derivative, with the grid scaled to run from 0 to 1.

    Parameters
    ----------
    nbasis : int, optional
        B-splines, and so the finest detail that can be kept. By default one for every three points,
        from 40 to 400; never more than there are points.
    penalty : float, optional
        By default `fit` chooses one for each channel, by generalised cross-validation.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Attributes
    ----------
    nbasis_ : int
        The number of B-splines used.
    penalty_ : float, or ndarray of shape (n_channels,)
        The penalty used.
    degrees_of_freedom_ : float, or ndarray of shape (n_channels,)
        The effective number of parameters a curve. Close to `nbasis_`, the basis is the limit.

    References
    ----------
    Craven and Wahba (1979). Smoothing noisy data with spline functions. Numerische Mathematik
    31(4), 377–403.

    Examples
    --------
    >>> BSplineSmoother().fit_transform([[0, 2, 0, 2, 0, 2, 0, 2]]).round(1)
    array([[0.7, 0.8, 0.9, 1. , 1. , 1.1, 1.2, 1.3]])
    """

    def __init__(
        self,
        *,
        nbasis: int | None = None,
        penalty: float | None = None,
        argvals: ArrayLike | None = None,
    ) -> None:
        self.nbasis = nbasis
        self.penalty = penalty
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Build the basis and, unless it is given, choose the penalty.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The training curves.
        y : None
            Ignored.

        Returns
        -------
        BSplineSmoother
            This transformer.
        """
        return self._fit(X, order=0)

    def _fit(self, X: ArrayLike, order: int) -> Self:
        nbasis = None if self.nbasis is None else check_count("nbasis", self.nbasis, order + 1)
        penalty = None if self.penalty is None else check_number("penalty", self.penalty, 0)
        curves = self._training_curves(X)
        if curves.n_points <= order:
            raise ValueError(
                f"A derivative of order {order} needs at least {order + 1} points a curve; "
                f"got n_features={curves.n_points}."
            )
        nbasis = nbasis or min(max(curves.n_points // 3, 40), 400)
        with one_blas_thread:
            modes = SplineModes.of(curves.grid, nbasis, order)
        if penalty is None:
            penalties = modes.best_penalties(curves)
        else:
            penalties = np.full(curves.n_channels, penalty)
        freedom = modes.shrinkage(penalties).sum(axis=1)
        self._smooth = partial(smooth, modes, modes.smoothing_maps(penalties), order)
        self.nbasis_ = len(modes.roughness)
        self.penalty_ = penalties if curves.has_channels else penalties.item()
        self.degrees_of_freedom_ = freedom if curves.has_channels else freedom.item()
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Evaluate the fitted splines on the grid.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves.

        Returns
        -------
        ndarray
            The result, in the shape of `X`.
        """
        return map_curves(self._new_curves(X), self._smooth)
