"""Registration by smooth changes of pace."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray
from fd_core.data.grid import Grid
from fd_core.data.parameters import check_count, check_number
from fd_core.preprocessing.registration.base import Registration, channel_scales
from fd_core.preprocessing.registration.resampling import EvenGrid, indices_of, interpolate
from fd_core.preprocessing.registration.srvf import align, from_srvf, karcher_mean, to_srvf
from fd_core.preprocessing.smoother import BSplineSmoother

# The search for a warp takes time and memory in the square of this.
MOST_POINTS = 2048
# A spline for each point, up to this many, keeps the sharp peaks that are to be matched.
_MOST_SPLINES = 400


@dataclass(frozen=True)
class ElasticTemplate:
    """A Karcher mean, and how a curve is prepared for comparison with it."""

    even: EvenGrid
    smoother: BSplineSmoother | None
    scales: FloatArray
    penalty: float
    srvf: FloatArray

    def warps(self, block: FloatArray) -> FloatArray:
        srvfs = to_srvf(_prepare(block, self.even, self.smoother) / self.scales)
        cells = self.even.restore(align(srvfs, self.srvf, self.penalty)[0][:, None])[:, 0]
        return np.interp(cells, np.arange(len(self.even.points)), self.even.points)

    def apply(self, block: FloatArray, warps: FloatArray) -> FloatArray:
        return interpolate(block, indices_of(warps, self.even.given))


def _prepare(block: FloatArray, even: EvenGrid, smoother: BSplineSmoother | None) -> FloatArray:
    """The curves on the even grid. Without its level, a flat curve stays exactly flat."""
    block = block - block[..., :1]
    if smoother is not None:
        block = smoother.transform(block.transpose(0, 2, 1)).transpose(0, 2, 1)
    return np.ascontiguousarray(even.resample(block))


class ElasticRegistration(Registration):
    """Align the peaks and troughs of curves by speeding up and slowing down time.

    Each curve gets the warp that brings its square-root velocity function nearest to that of the
    template, found by dynamic programming. Warps keep both ends in place, and have slopes from 1/7
    to 7. The template is the Karcher mean of the training curves, timed so that their mean warp is
    the identity. Curves of over 2,048 points are matched at that many evenly spaced ones.

    Parameters
    ----------
    penalty : float
        The weight of ∫(1 − √γ')², which keeps a warp γ near the identity. At 1 it weighs as much
        as the squared distance, for curves with the mean total variation of the training curves.
    smooth : bool
        Whether warps are found from the curves as `BSplineSmoother` smooths them, since velocities
        magnify noise. They are applied to the curves as given either way.
    max_iter : int
        The most updates of the template.
    tol : float
        The fit stops once an update lowers the sum of squared distances by less than this share.
    argvals : array-like of shape (n_points,) or None
        The grid; None for 0, 1, 2 and so on.

    Attributes
    ----------
    template_ : ndarray of shape (n_points[, n_channels])
        The Karcher mean, at the mean level of the aligned curves.
    warps_ : ndarray of shape (n_obs, n_points)
        The warp of each training curve, as from `warps`. Its channels share it.
    n_iter_ : int
        The number of updates made.

    References
    ----------
    Srivastava, Wu, Kurtek, Klassen and Marron (2011). Registration of functional data using
    Fisher-Rao metric. arXiv:1103.3817.

    Examples
    --------
    >>> t = np.linspace(0, 1, 101)
    >>> X = np.exp(-100 * (t - np.array([[0.4], [0.5], [0.6]])) ** 2)
    >>> model = ElasticRegistration(argvals=t).fit(X)
    >>> model.transform(X).argmax(axis=1)
    array([50, 50, 50])
    >>> model.warps_[:, 50].round(2)
    array([0.4, 0.5, 0.6])
    """

    def __init__(
        self,
        *,
        penalty: float = 0.0,
        smooth: bool = True,
        max_iter: int = 20,
        tol: float = 1e-3,
        argvals: ArrayLike | None = None,
    ) -> None:
        self.penalty = penalty
        self.smooth = smooth
        self.max_iter = max_iter
        self.tol = tol
        self.argvals = argvals

    def _fit(self, block: FloatArray, grid: Grid) -> tuple[FloatArray, FloatArray]:
        penalty, tol = check_number("penalty", self.penalty, 0), check_number("tol", self.tol, 0)
        max_iter = check_count("max_iter", self.max_iter)
        even, smoother = EvenGrid.over(grid, MOST_POINTS), None
        if self.smooth:
            smoother = BSplineSmoother(nbasis=_MOST_SPLINES, argvals=grid.points)
            smoother.set_output(transform="default")
            smoother.fit((block - block[..., :1]).transpose(0, 2, 1))
        X = _prepare(block, even, smoother)
        scales = channel_scales(X)
        # With a mean speed of 1, the penalty needs no unit.
        scales *= np.linalg.norm(np.diff(X / scales), axis=1).mean() or 1
        srvf, self.n_iter_ = karcher_mean(to_srvf(X / scales), penalty, max_iter, tol)
        self._template = ElasticTemplate(even, smoother, scales, penalty, srvf)
        mean = from_srvf(srvf) * np.nan_to_num(scales, posinf=0)
        return even.restore(mean[None]), self._template.warps(block)
