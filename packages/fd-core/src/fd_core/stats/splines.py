"""B-spline bases on a grid."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from fd_core.arrays import FloatArray
from fd_core.data.grid import Grid

_SPANS_A_TILE = 20
_FUNCTIONS_UNTILED = 64


def unit_points(grid: Grid) -> FloatArray:
    """The grid moved onto [0, 1], where nothing depends on its unit or its origin."""
    shifted: FloatArray = grid.points - grid.points[0]
    return shifted / (float(shifted[-1]) or 1.0)


def bsplines(grid: Grid, nbasis: int, degree: int = 3, least_gap: float = 0.0) -> BSpline:
    """All functions of `bspline_basis` as one vector-valued spline over `unit_points(grid)`.

    A knot within `least_gap` of the one before, or of the end, is left out, and a function with it.
    """
    points = unit_points(grid)
    nbasis = min(nbasis, len(points))
    degree = min(degree, nbasis - 1)
    # As many grid points lie between any two knots, so no function falls into a gap of the grid.
    # The two ends hold more functions, and stay wide enough to tell those apart.
    last = len(points) - 1
    end = max(last / (nbasis - degree), (degree + 1) / 2)
    ranks = np.linspace(end, last - end, nbasis - degree - 1)
    knots = [0.0] * (degree + 1)
    for knot in np.interp(ranks, np.arange(len(points)), points).tolist():
        if knots[-1] + least_gap <= knot <= 1 - least_gap:
            knots.append(knot)
    return BSpline.construct_fast(np.append(knots, [1] * (degree + 1)), np.eye(len(knots)), degree)


def bspline_basis(grid: Grid, nbasis: int, degree: int = 3) -> FloatArray:
    """B-splines at the points of the ascending grid, with knots at the grid's quantiles.

    Parameters
    ----------
    grid : Grid
    nbasis : int
        How many functions; a grid of fewer points gets one for each point.
    degree : int
        Lowered to one less than the number of functions, if need be.

    Returns
    -------
    ndarray of shape (n_points, min(nbasis, n_points))

    Examples
    --------
    >>> bspline_basis(Grid.of(None, 3), 2)
    array([[1. , 0. ],
           [0.5, 0.5],
           [0. , 1. ]])
    """
    basis: FloatArray = bsplines(grid, nbasis, degree)(unit_points(grid))
    return basis


@dataclass(frozen=True)
class Banded:
    """The (n_points, nbasis) table of B-splines, as dense tiles along its diagonal.

    Only a few functions are not 0 at any point, so a product with it costs little whatever their
    number. A tile is a run of points, the functions that reach them, and their values there.
    """

    shape: tuple[int, int]
    tiles: list[tuple[slice, slice, FloatArray]]

    @classmethod
    def of(cls, splines: BSpline, points: FloatArray, order: int = 0) -> Self:
        """The derivatives of this `order` at the ascending `points`."""
        knots, degree, nbasis = splines.t, splines.k, len(splines.c)
        step = _SPANS_A_TILE if nbasis > _FUNCTIONS_UNTILED else nbasis
        spans = [*range(0, nbasis - degree, step), nbasis - degree]
        starts = [*points.searchsorted(knots[degree:][spans[:-1]]), len(points)]
        tiles = []
        for (first, last), (start, stop) in zip(pairwise(spans), pairwise(starts), strict=True):
            own = knots[first : last + 2 * degree + 1], np.eye(last - first + degree), degree
            values = BSpline.construct_fast(*own)(points[start:stop], order)
            tiles.append((slice(start, stop), slice(first, last + degree), values))
        return cls((len(points), nbasis), tiles)

    def triangle(self) -> FloatArray:
        """The R of the table's QR decomposition, from those of its tiles."""
        stacked = []
        for _, functions, values in self.tiles:
            stacked.append(np.zeros((min(values.shape), self.shape[1])))
            stacked[-1][:, functions] = np.linalg.qr(values, "r")
        return np.asarray(np.linalg.qr(np.vstack(stacked), "r") if stacked[1:] else stacked[0])

    def products(self, X: FloatArray) -> FloatArray:
        """Of each curve, its dot product with each function."""
        out = np.zeros((len(X), self.shape[1]))
        for points, functions, values in self.tiles:
            out[:, functions] += X[:, points] @ values
        return out

    def combine(self, coefficients: FloatArray, out: FloatArray) -> None:
        """Write the curves that have these coefficients to `out`."""
        for points, functions, values in self.tiles:
            np.matmul(coefficients[:, functions], values.T, out=out[:, points])
