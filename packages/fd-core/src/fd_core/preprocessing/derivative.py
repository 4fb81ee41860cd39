"""Derivatives of smoothed curves."""

from typing import Self

from numpy.typing import ArrayLike

from fd_core.data.parameters import check_count
from fd_core.preprocessing.smoother import BSplineSmoother

_HIGHEST_ORDER = 4


class Derivative(BSplineSmoother):
    """Smooth each curve by a penalised spline, and differentiate that.

    The spline has the degree `order` + 3 and its derivative of `order` + 2 is penalised, so the
    result is as smooth as a curve from `BSplineSmoother`.

    Parameters
    ----------
    order : {1, 2, 3, 4}
        Which derivative.
    nbasis : int, optional
        B-splines; by default one for every three points, from 40 to 400.
    penalty : float, optional
        By default `fit` chooses one for each channel, by generalised cross-validation.
    argvals : array-like of shape (n_points,), optional
        The grid, in whose unit the derivative is taken; 0, 1, 2 and so on by default.

    Attributes
    ----------
    nbasis_ : int
        The number of B-splines used.
    penalty_, degrees_of_freedom_ : float, or ndarray of shape (n_channels,)
        The penalty used, and the effective number of parameters a curve.

    References
    ----------
    Craven and Wahba (1979). Smoothing noisy data with spline functions. Numerische Mathematik
    31(4), 377–403.

    Examples
    --------
    >>> Derivative(argvals=[1, 2, 4, 5]).fit_transform([[1, 4, 16, 25]])
    array([[ 2.,  4.,  8., 10.]])
    """

    def __init__(
        self,
        *,
        order: int = 1,
        nbasis: int | None = None,
        penalty: float | None = None,
        argvals: ArrayLike | None = None,
    ) -> None:
        super().__init__(nbasis=nbasis, penalty=penalty, argvals=argvals)
        self.order = order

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
        Derivative
            This transformer.
        """
        if (order := check_count("order", self.order)) > _HIGHEST_ORDER:
            raise ValueError(f"order must be at most {_HIGHEST_ORDER}; got {order}.")
        return self._fit(X, order)
