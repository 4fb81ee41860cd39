"""Massive unsupervised outlier detection (Azcorra et al. 2018)."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, Reference, TukeyFence
from fd_core.arrays import FloatArray
from fd_core.data.curves import Curves
from fd_core.data.parameters import check_number
from fd_core.kernels.moments import covariances, regressor_sums
from fd_outlier.classical.base import ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch

_INDICES = ("shape", "magnitude", "amplitude")


def _block_sums(weights: FloatArray, block: FloatArray) -> tuple[int, FloatArray, float]:
    sizes = np.sort(np.abs(block[:9, 0]).max(axis=1))
    return *regressor_sums(block[:, 0], weights), float(sizes[len(sizes) // 2])


def _indices(regressors: FloatArray, weights: FloatArray, block: FloatArray) -> FloatArray:
    mean, deviation, scaled, slope, level = covariances(block[:, 0], regressors, weights)
    indices = np.zeros((3, len(block)))
    np.divide(scaled, deviation, out=indices[0], where=deviation > 0)
    indices[0] -= 1
    np.subtract(mean, level, out=indices[1])
    np.subtract(slope, 1, out=indices[2])
    return np.abs(indices, out=indices)


class MUOD(Reference):
    """Covariance is linear, so a mean over reference curves is a covariance with one vector."""

    def __init__(self, curves: Curves, factor: float) -> None:
        weights = curves.grid.weights
        counts, sums, sizes = zip(*curves.map(partial(_block_sums, weights)), strict=True)
        regressors = sum(sums[1:], sums[0]) / max(1, sum(counts))
        self._indices = partial(_indices, regressors, weights)
        indices = np.concatenate(curves.map(self._indices), axis=1)
        # Only the magnitude has the curves' unit, so its rounding error scales with them.
        units = 1.0, sizes[0] or 1e-100, 1.0
        self.fences = {
            name: TukeyFence.of(index, factor, 1e-12 * unit)
            for name, index, unit in zip(_INDICES, indices, units, strict=True)
        }
        self.training = self._assessment(indices)

    def _assessment(self, indices: FloatArray) -> Assessment:
        statistics = dict(zip(_INDICES, indices, strict=True))
        return Assessment({k: self.fences[k](index) for k, index in statistics.items()}, statistics)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(self._indices(X[:, None]))


class MUODDetector(ClassicalDetector):
    """Flags curves by their mean correlation, intercept and slope on the reference curves.

    The kinds and the statistics are ``shape``, ``magnitude`` and ``amplitude``.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        Tukey's factor for the three fences.

    Attributes
    ----------
    shape_train_, magnitude_train_, amplitude_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    offset_ : float
        The score below which a curve is flagged.

    References
    ----------
    Azcorra, Chiroque, Cuevas, Fernández Anta, Laniado, Lillo, Romo and Sguera (2018). Unsupervised
    scalable statistical method for identifying influential users in online social networks.
    Scientific Reports 8, 6955.

    Examples
    --------
    >>> X = [[0, 2], [1, 3], [2, 4]]
    >>> MUODDetector().fit(X).statistics([[0, 6]])
    {'shape': array([0.]), 'magnitude': array([3.]), 'amplitude': array([2.])}
    """

    min_points = 2
    samples_reference = False
    contract_exceptions: ClassVar = {"offset": "The magnitude is an intercept."}

    def __init__(
        self, *, contamination: Any = 0.1, argvals: ArrayLike | None = None, factor: float = 1.5
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.factor = factor

    def freeze_channel(self, curves: Curves) -> MUOD:
        return MUOD(curves, check_number("factor", self.factor, 0))


def muod(X: ArrayLike, *, argvals: ArrayLike | None = None, factor: float = 1.5) -> BatchResult:
    """Find the outliers of a batch by massive unsupervised outlier detection.

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 5.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    factor : float
        Tukey's factor for the three fences.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `MUODDetector`, with its kinds and statistics.

    References
    ----------
    Azcorra, Chiroque, Cuevas, Fernández Anta, Laniado, Lillo, Romo and Sguera (2018). Unsupervised
    scalable statistical method for identifying influential users in online social networks.
    Scientific Reports 8, 6955.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[muod(X).outliers].sum())
    (5, 5)
    """
    return run_batch(MUODDetector(argvals=argvals, factor=factor), X)
