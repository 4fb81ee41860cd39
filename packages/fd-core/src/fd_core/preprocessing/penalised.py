"""Penalised splines, in the basis in which smoothing only shrinks each coefficient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.interpolate import BSpline

from fd_core.arrays import FloatArray
from fd_core.data.curves import Curves
from fd_core.data.grid import Grid
from fd_core.parallel import map_products
from fd_core.stats.splines import Banded, bsplines, unit_points

T = TypeVar("T")

_PENALTIES_PER_DECADE = 8
# A smaller share of a computed quantity than this is rounding.
_RESOLUTION = 1e-13
# On a single curve plain cross-validation now and then follows the noise. A degree of freedom
# therefore costs 1.4 there, and ever closer to 1 as more curves steady the criterion.
_EXTRA_COST = 0.4
# One penalty is well determined by this much data.
_SAMPLE_CURVES, _SAMPLE_VALUES = 500, 1 << 20
_GAUSS_NODES, _GAUSS_WEIGHTS = leggauss(2)


@dataclass(frozen=True)
class SplineModes:
    """The Demmler–Reinsch basis: splines that are orthogonal both on the grid and in roughness.

    Attributes
    ----------
    splines, derivatives : Banded
        The B-splines on the grid, and their derivatives of the order that was asked for.
    modes : ndarray of shape (nbasis, nbasis)
        Each column has the coefficients of a mode. On the grid the modes are orthonormal.
    unit : float
        What turns those derivatives into the grid's units.
    roughness : ndarray of shape (nbasis,)
        A penalty λ shrinks a mode by 1/(1 + λ·roughness).
    """

    splines: Banded
    derivatives: Banded
    modes: FloatArray
    unit: float
    roughness: FloatArray

    @classmethod
    def of(cls, grid: Grid, nbasis: int, order: int) -> Self:
        """Penalising the derivative two above `order` keeps that of `order` smooth."""
        penalised = order + 2
        # Across a gap h between knots, the penalty's root grows as h to the power ½ − penalised.
        # Closer knots, as on a logarithmic grid, would drown the smooth modes in rounding.
        least_gap = _RESOLUTION ** (1 / (penalised - 0.5))
        points, splines = unit_points(grid), bsplines(grid, nbasis, penalised + 1, least_gap)
        table = Banded.of(splines, points)
        to_coefficients = np.linalg.inv(table.triangle())
        # Setting the unpenalised polynomials apart keeps them exact.
        powers = np.vander(2 * points - 1, penalised, increasing=True).T
        polynomials, fitted = np.zeros((penalised, table.shape[1])), np.zeros(powers.shape)
        for _ in range(2):  # the second round is iterative refinement
            polynomials += table.products(powers - fitted) @ to_coefficients
            table.combine(polynomials @ to_coefficients.T, fitted)
        rotation = np.linalg.qr(polynomials.T, "complete")[0]
        roughness = np.zeros(len(rotation))
        if len(rotation) > penalised:
            rough = rotation[:, penalised:]
            # Decomposing the penalty itself, not its root, would lose the smoothest modes.
            root = _penalty_root(splines, penalised) @ (to_coefficients @ rough)
            _, singular, directions = np.linalg.svd(root, full_matrices=False)
            rotation[:, penalised:] = rough @ directions.T
            roughness[penalised:] = len(points) * singular**2
        derivatives = Banded.of(splines, points, order) if order else table
        unit = float(np.ptp(grid.points) ** -float(order))
        return cls(table, derivatives, to_coefficients @ rotation, unit, roughness)

    def shrinkage(self, penalties: FloatArray) -> FloatArray:
        """What is left of each mode, with a row for each penalty."""
        return 1 / (1 + penalties[:, None] * self.roughness)

    def smoothing_maps(self, penalties: FloatArray) -> FloatArray:
        """For each penalty, what turns a curve's products with the splines into coefficients."""
        return self.modes * (self.unit * self.shrinkage(penalties))[:, None] @ self.modes.T

    def best_penalties(self, curves: Curves) -> FloatArray:
        """For each channel, the penalty with the least generalised cross-validation error."""
        rough = self.roughness[self.roughness > 0]
        sample = curves.sample(max(_SAMPLE_CURVES, _SAMPLE_VALUES // curves.n_points), 0)
        sums = _sums_of_squares(self, sample)
        if not len(rough):
            return np.zeros(curves.n_channels)
        # From next to no smoothing to next to a polynomial.
        low, high = -np.log10([100 * rough.max(), rough.min() / 100]) * _PENALTIES_PER_DECADE
        penalties = 10 ** (np.arange(np.floor(high), low, -1) / _PENALTIES_PER_DECADE)
        kept = self.shrinkage(penalties)
        by_mode, total = sums[:, :-1], sums[:, -1]
        beyond = np.maximum(total - by_mode.sum(axis=1), _RESOLUTION * total)
        cost = 1 + _EXTRA_COST / curves.n_curves
        freedom = curves.n_points - cost * kept.sum(axis=1, keepdims=True)
        errors = (beyond + (1 - kept) ** 2 @ by_mode.T) / np.maximum(freedom, 1e-9) ** 2
        errors[freedom[:, 0] <= 0] = np.inf
        best: FloatArray = penalties[errors.argmin(axis=0)]
        return best


def _penalty_root(splines: BSpline, order: int) -> FloatArray:
    """R such that |Rc|² is the integral of the squared derivative, which is piecewise linear."""
    knots = np.unique(splines.t)
    halves = np.diff(knots)[:, None] / 2
    nodes = knots[:-1, None] + halves * (1 + _GAUSS_NODES)
    root: FloatArray = splines(nodes.ravel(), order)
    return root * np.sqrt(halves * _GAUSS_WEIGHTS).reshape(-1, 1)


def _sums_of_squares(modes: SplineModes, block: FloatArray) -> FloatArray:
    """For each channel, the sums of squares along each mode and, last, in all."""

    def of_range(rows: slice) -> FloatArray:
        sums = np.empty((block.shape[1], len(modes.modes) + 1))
        for channel, curves in zip(sums, block[rows].transpose(1, 0, 2), strict=True):
            levelled = curves - curves[:, :1]
            coefficients = modes.splines.products(levelled) @ modes.modes
            channel[:-1] = np.einsum("ij,ij->j", coefficients, coefficients)
            channel[-1] = np.vdot(levelled, levelled)
        return sums

    return np.asarray(np.sum(_over_rows(of_range, block), axis=0))


def smooth(modes: SplineModes, maps: FloatArray, order: int, block: FloatArray) -> FloatArray:
    """The smoothed curves of a block, or their derivatives, by `SplineModes.smoothing_maps`."""
    smoothed = np.empty_like(block)

    def of_range(rows: slice) -> None:
        for channel, to_coefficients in enumerate(maps):
            curves = block[rows, channel]
            # Subtracting the first value keeps large offsets exact, and flat derivatives 0.
            coefficients = modes.splines.products(curves - curves[:, :1]) @ to_coefficients
            if not order:  # B-splines add up to 1
                coefficients += curves[:, :1]
            modes.derivatives.combine(coefficients, smoothed[rows, channel])

    _over_rows(of_range, block)
    return smoothed


def _over_rows(function: Callable[[slice], T], block: FloatArray) -> list[T]:
    """`function` of runs of rows whose temporary copies stay in the cache."""
    size = block.shape[1] * block.shape[2]
    return map_products(function, len(block), 4 * size, max(32, (1 << 17) // size))
