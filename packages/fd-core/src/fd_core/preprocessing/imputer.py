"""Filling gaps in curves."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import BoolArray, FloatArray
from fd_core.data.curves import Curves
from fd_core.parallel import map_ranges
from fd_core.preprocessing.base import CurveToCurve, map_curves
from fd_core.preprocessing.gaps import NOTHING_TO_FILL_FROM, interpolated


class CurveImputer(CurveToCurve):
    """Fill each NaN by a straight line between the curve's nearest values on either side.

    A gap at an end takes the nearest value. A curve without any value is an error: one made up
    from the others would pass for normal.

    Parameters
    ----------
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Attributes
    ----------
    n_features_in_ : int
        Points a curve.

    Examples
    --------
    >>> CurveImputer(argvals=[0, 1, 4, 5]).fit_transform([[0, np.nan, 8, np.nan]])
    array([[0., 2., 8., 8.]])
    """

    takes_nan = True

    def __init__(self, *, argvals: ArrayLike | None = None) -> None:
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Check the curves and note their layout.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, with NaN in their gaps.
        y : None
            Ignored.

        Returns
        -------
        CurveImputer
            This transformer.
        """
        _refuse_empty(self._training_curves(X))
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Fill the gaps of each curve from its own values.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The curves, with NaN in their gaps.

        Returns
        -------
        ndarray
            A copy of `X` without NaN.
        """
        curves = self._new_curves(X)
        try:
            return map_curves(curves, partial(_filled, self.grid_.points))
        except ValueError:
            _refuse_empty(curves)  # a block does not know its rows' numbers
            raise


def _filled(points: FloatArray, block: FloatArray) -> FloatArray:
    filled = np.empty(block.shape)

    def fill(rows: slice) -> None:
        filled[rows] = interpolated(points, block[rows])

    map_ranges(fill, len(block), block.shape[1] * block.shape[2])
    return filled


def _empty(block: FloatArray) -> BoolArray:
    empty: BoolArray = np.isnan(block[..., 0])
    empty[empty] = np.isnan(block[empty]).all(axis=-1)
    return empty


def _refuse_empty(curves: Curves) -> None:
    for row, channel in np.argwhere(np.concatenate(curves.map(_empty)))[:1]:
        place = f"row {row}" + f", channel {channel}" * curves.has_channels
        raise ValueError(f"X is all NaN in {place}, {NOTHING_TO_FILL_FROM}") from None
