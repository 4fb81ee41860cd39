"""Magnitude and shape outlyingness about the pointwise mean and variance."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fd_core import Assessment, Reference, TukeyFence
from fd_core.arrays import FloatArray
from fd_core.data.curves import Curves
from fd_core.kernels.moments import PointwiseMoments, absolute_moments
from fd_outlier.classical.base import ClassicalDetector
from fd_outlier.classical.batch import BatchResult, run_batch

_TINY = 1e-300  # a curve at the mean of identical curves has no logarithm


def _mo_and_vo(moments: PointwiseMoments, weights: FloatArray, block: FloatArray) -> FloatArray:
    return absolute_moments(block[:, 0], moments.mean, moments.variance, weights)


class MagnitudeShape(Reference):
    def __init__(self, curves: Curves) -> None:
        self.moments = PointwiseMoments.join(curves.map(PointwiseMoments.of))
        self._mo_and_vo = partial(_mo_and_vo, self.moments, curves.grid.weights)
        mo, vo = np.concatenate(curves.map(self._mo_and_vo), axis=1)
        self.log_fence = TukeyFence.of(np.log(mo**2 + vo**2 + _TINY), resolution=1e-9)
        self.own_fence = -math.exp(min(self.log_fence.limit, 709))
        self.training = self._assessment(mo, vo)

    def _assessment(self, mo: FloatArray, vo: FloatArray) -> Assessment:
        size = mo**2 + vo**2
        kinds = {"magnitude-shape": self.log_fence(np.log(size + _TINY))}
        return Assessment(kinds, {"mo": mo, "vo": vo}, own_score=-size)

    def assess(self, X: FloatArray) -> Assessment:
        return self._assessment(*self._mo_and_vo(X[:, None]))


class MagnitudeShapeDetector(ClassicalDetector):
    """Scores a curve by −(MO² + VO²), its mean distances from the pointwise mean and variance.

    The kind is ``magnitude-shape``, the statistics ``mo`` and ``vo``. The sum mixes units, so
    rescaling the curves can change the labels.

    Parameters
    ----------
    contamination : float, "auto", thresholder or its name
        The cut: that share of the training curves, the method's own fence, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Attributes
    ----------
    mo_train_, vo_train_ : ndarray
        The statistics of the training curves, with a column for each channel if there are several.
    mu_, var_ : ndarray of shape (n_points[, n_channels])
        The reference's pointwise mean and variance (divisor n).
    offset_ : float
        The score below which a curve is flagged.

    Examples
    --------
    >>> MagnitudeShapeDetector().fit([[-1], [-1], [1], [1]]).score_samples([[2]])
    array([-13.])
    """

    samples_reference = False
    contract_exceptions: ClassVar = {"scale": "The score adds terms of different units."}

    def freeze_channel(self, curves: Curves) -> MagnitudeShape:
        return MagnitudeShape(curves)

    def _keep(self, curves: Curves) -> None:
        super()._keep(curves)
        moments = [channel.moments for channel in self.channel_references_]
        self.mu_, self.var_ = curves.as_given(
            np.array([[m.mean for m in moments], [m.variance for m in moments]])
        )


def magnitude_shape(X: ArrayLike, *, argvals: ArrayLike | None = None) -> BatchResult:
    """Find the outliers of a batch by Tukey's fence on log(MO² + VO²).

    Parameters
    ----------
    X : array-like of shape (n_obs, n_points[, n_channels])
        The curves; at least 5.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.

    Returns
    -------
    BatchResult
        The outliers at the own fence of `MagnitudeShapeDetector`, with its kinds and statistics.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, planted = make_outliers(model=1, random_state=0)
    >>> int(planted.sum()), int(planted[magnitude_shape(X).outliers].sum())
    (5, 5)
    """
    return run_batch(MagnitudeShapeDetector(argvals=argvals), X)
