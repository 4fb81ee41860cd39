"""B-spline bases on a grid."""

import numpy as np
from scipy.interpolate import BSpline

from fd_core.arrays import FloatArray
from fd_core.grid import Grid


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
