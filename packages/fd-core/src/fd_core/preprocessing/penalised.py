"""Penalised splines, in the basis in which smoothing only shrinks each coefficient."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.interpolate import BSpline

from fd_core.arrays import FloatArray
from fd_core.curves import Curves
from fd_core.grid import Grid
from fd_core.preprocessing.base import batches
from fd_core.splines import bsplines, unit_points

_PENALTIES_PER_DECADE = 8
# A smaller share of a computed quantity than this is rounding.
_RESOLUTION = 1e-13
# On a single curve plain cross-validation now and then follows the noise. A degree of freedom
# therefore costs 1.4 there, and ever closer to 1 as more curves steady the criterion.
_EXTRA_COST = 0.4
_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(2)


@dataclass(frozen=True)
class SplineModes:
    """The Demmler–Reinsch basis: splines that are orthogonal both on the grid and in roughness.

    Attributes
    ----------
    values : ndarray of shape (n_points, nbasis)
        The modes on the grid; orthonormal.
    derivatives : ndarray of shape (n_points, nbasis)
        Their derivatives of the order that was asked for, in the grid's units.
    roughness : ndarray of shape (nbasis,)
        A penalty λ shrinks a mode by 1/(1 + λ·roughness).
    """

    values: FloatArray
    derivatives: FloatArray
    roughness: FloatArray

    @classmethod
    def of(cls, grid: Grid, nbasis: int, order: int) -> Self:
        """Penalising the derivative two above `order` keeps that of `order` smooth."""
        penalised = order + 2
        # Across a gap h between knots, the penalty's root grows as h to the power ½ − penalised.
        # Closer knots, as on a logarithmic grid, would drown the smooth modes in rounding.
        least_gap = _RESOLUTION ** (1 / (penalised - 0.5))
        points, splines = unit_points(grid), bsplines(grid, nbasis, penalised + 1, least_gap)
        orthonormal, triangle = np.linalg.qr(splines(points))
        to_coefficients = np.linalg.inv(triangle)
        # Setting the unpenalised polynomials apart keeps them exact, so an offset leaks nowhere.
        polynomials = orthonormal.T @ np.vander(2 * points - 1, penalised, increasing=True)
        rotation = np.linalg.qr(polynomials, "complete")[0]
        roughness = np.zeros(len(rotation))
        if len(rotation) > penalised:
            rough = rotation[:, penalised:]
            # Decomposing the penalty itself, not its root, would lose the smoothest modes.
            root = _penalty_root(splines, penalised) @ (to_coefficients @ rough)
            _, singular, directions = np.linalg.svd(root, full_matrices=False)
            rotation[:, penalised:] = rough @ directions.T
            roughness[penalised:] = len(points) * singular**2
        values = derivatives = orthonormal @ rotation
        if order:
            unit = np.ptp(grid.points) ** -float(order)
            derivatives = splines(points, order) @ (to_coefficients @ rotation * unit)
        return cls(values, derivatives, roughness)

    def shrinkage(self, penalties: FloatArray) -> FloatArray:
        """What is left of each mode, with a row for each penalty."""
        return 1 / (1 + penalties[:, None] * self.roughness)

    def best_penalties(self, curves: Curves) -> FloatArray:
        """For each channel, the penalty with the least generalised cross-validation error."""
        rough = self.roughness[self.roughness > 0]
        sums = np.sum(curves.map(partial(_energies, self.values)), axis=0)
        if not len(rough):
            return np.zeros(curves.n_channels)
        # From next to no smoothing to next to a polynomial.
        low, high = -np.log10([100 * rough.max(), rough.min() / 100]) * _PENALTIES_PER_DECADE
        penalties = 10 ** (np.arange(np.floor(high), low, -1) / _PENALTIES_PER_DECADE)
        kept = self.shrinkage(penalties)
        by_mode, total = sums[:, :-1], sums[:, -1]
        beyond = np.maximum(total - by_mode.sum(axis=1), _RESOLUTION * total)
        cost = 1 + _EXTRA_COST / curves.n_curves
        unspent = curves.n_points - cost * kept.sum(axis=1, keepdims=True)
        errors = (beyond + (1 - kept) ** 2 @ by_mode.T) / np.maximum(unspent, 1e-9) ** 2
        errors[unspent[:, 0] <= 0] = np.inf
        best: FloatArray = penalties[errors.argmin(axis=0)]
        return best


def _penalty_root(splines: BSpline, order: int) -> FloatArray:
    """R such that |Rc|² is the integral of the squared derivative, which is piecewise linear."""
    knots = np.unique(splines.t)
    halves = np.diff(knots)[:, None] / 2
    nodes = knots[:-1, None] + halves * (1 + _GAUSS_NODES)
    root: FloatArray = splines(nodes.ravel(), order)
    return root * np.sqrt(halves * _GAUSS_WEIGHTS).reshape(-1, 1)


def _energies(modes: FloatArray, block: FloatArray) -> FloatArray:
    """For each channel, the sums of squares along each mode and, last, in all."""
    sums = np.zeros((block.shape[1], modes.shape[1] + 1))
    for rows in batches(block):
        for channel, curves in zip(sums, block[rows].transpose(1, 0, 2), strict=True):
            levelled = curves - curves[:, :1]
            coefficients = levelled @ modes
            channel[:-1] += np.einsum("ij,ij->j", coefficients, coefficients)
            channel[-1] += np.vdot(levelled, levelled)
    return sums


def smooth(modes: SplineModes, penalties: FloatArray, order: int, block: FloatArray) -> FloatArray:
    """The smoothed curves of a block, or their derivatives."""
    smoothed = np.empty_like(block)
    for channel, kept in enumerate(modes.shrinkage(penalties)):
        for rows in batches(block):
            curves = block[rows, channel]
            # Without its level a flat curve has a derivative of exactly 0.
            coefficients = (curves - curves[:, :1] if order else curves) @ modes.values
            coefficients *= kept
            np.matmul(coefficients, modes.derivatives.T, out=smoothed[rows, channel])
    return smoothed
