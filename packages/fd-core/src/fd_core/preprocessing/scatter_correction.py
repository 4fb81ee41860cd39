"""Corrections for the offset and gain that light scatter gives each spectrum."""

import math
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.kernels.moments import PointwiseMoments, covariances, standardise
from fd_core.preprocessing.base import CurveToCurve, map_curves


class SNV(CurveToCurve):
    """Standard normal variate: scale each spectrum to mean 0 and standard deviation 1.

    The variance has the divisor n_points − 1. A flat spectrum becomes 0 everywhere.

    Parameters
    ----------
    argvals : array-like of shape (n_points,), optional
        The grid; even by default. On an uneven one, points count by their share of it.

    Attributes
    ----------
    n_features_in_ : int
        Points a spectrum.

    References
    ----------
    Barnes, Dhanoa and Lister (1989). Standard normal variate transformation and de-trending of
    near-infrared diffuse reflectance spectra. Applied Spectroscopy 43(5), 772–777.

    Examples
    --------
    >>> SNV().fit_transform([[1, 2, 3], [10, 30, 50]])
    array([[-1.,  0.,  1.],
           [-1.,  0.,  1.]])
    """

    min_points = 2

    def __init__(self, *, argvals: ArrayLike | None = None) -> None:
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Check the spectra and note their layout.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The spectra.
        y : None
            Ignored.

        Returns
        -------
        SNV
            This transformer.
        """
        self._training_curves(X)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Standardise each spectrum, and each of its channels, on its own.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The spectra.

        Returns
        -------
        ndarray
            The corrected spectra, in the shape of `X`.
        """
        return map_curves(self._new_curves(X), partial(_snv, self.grid_.weights))


def _snv(weights: FloatArray, block: FloatArray) -> FloatArray:
    deviation = math.sqrt(1 - 1 / len(weights))
    return standardise(block.reshape(-1, len(weights)), weights, deviation).reshape(block.shape)


class MSC(CurveToCurve):
    """Multiplicative scatter correction: undo each spectrum's offset and gain.

    A spectrum x is regressed on the mean training spectrum m as x ≈ a + b·m, and becomes
    (x − a)/b. Where x or m is flat there is no gain to undo, and only the offset is removed.

    Parameters
    ----------
    argvals : array-like of shape (n_points,), optional
        The grid; even by default. On an uneven one, points count by their share of it.

    Attributes
    ----------
    mean_ : ndarray of shape (n_points[, n_channels])
        The mean training spectrum.

    References
    ----------
    Geladi, MacDougall and Martens (1985). Linearization and scatter-correction for near-infrared
    reflectance spectra of meat. Applied Spectroscopy 39(3), 491–500.

    Examples
    --------
    >>> MSC().fit([[0, 1, 0], [0, 3, 0]]).transform([[5, 15, 5]]).round(9) + 0
    array([[0., 2., 0.]])
    """

    min_points = 2

    def __init__(self, *, argvals: ArrayLike | None = None) -> None:
        self.argvals = argvals

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the mean spectrum.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The training spectra.
        y : None
            Ignored.

        Returns
        -------
        MSC
            This transformer.
        """
        curves = self._training_curves(X)
        mean = PointwiseMoments.join(curves.map(PointwiseMoments.of)).mean
        self._mean = mean.reshape(curves.n_channels, -1)
        self.mean_ = curves.as_given(self._mean[None])[0]
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        """Correct each spectrum, and each of its channels, on its own.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            The spectra.

        Returns
        -------
        ndarray
            The corrected spectra, in the shape of `X`.
        """
        return map_curves(self._new_curves(X), partial(_msc, self._mean, self.grid_.weights))


def _msc(means: FloatArray, weights: FloatArray, block: FloatArray) -> FloatArray:
    corrected = np.empty_like(block)
    for channel, mean in enumerate(means):
        X, out = np.ascontiguousarray(block[:, channel]), corrected[:, channel]
        level, spread = covariances(mean[None], mean[None], weights)[:2, 0]
        levels, spreads, products = covariances(X, mean[None] - level, weights)
        related = np.abs(products) > 1e-12 * spread * spreads
        gains = np.divide(products, spread**2, np.ones(len(X)), where=related & (spread > 0))
        np.subtract(X, levels[:, None], out=out)
        out /= gains[:, None]
        out += level
    return corrected
