"""Hot-deck imputation, so that a gap looks like the same stretch of a similar curve."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.data.grid import Grid
from fd_core.preprocessing.gaps import interpolated
from fd_outlier.auto import constants as c
from fd_outlier.auto.neighbours import Cells, Columns, nearest


def fill_gaps(X: FloatArray, donors: FloatArray, grid: Grid) -> FloatArray:
    """`X` with each NaN taken from a similar donor, shifted to meet the edges of its gap.

    Distances and textures need whole curves, and a straight line would stand out in both. No value
    is invented that lies outside the donors' range at its point. Donors may have gaps themselves.
    """
    rows = np.flatnonzero(np.isnan(X.sum(axis=1)))
    if not len(rows):
        return X
    part, whole = X[rows], interpolated(grid.points, donors)
    missing = np.isnan(part)
    candidates = whole[_similar(part, donors, whole, grid)]
    # The candidate nearest their median within the gaps, since one of them may be faulty there.
    misfit = np.abs(candidates - np.median(candidates, axis=1, keepdims=True)) * missing[:, None]
    donor = candidates[np.arange(len(rows)), misfit.sum(axis=2).argmin(axis=1)]
    guess = donor + interpolated(grid.points, part - donor)
    filled = X.copy()
    filled[rows] = np.where(missing, guess.clip(whole.min(axis=0), whole.max(axis=0)), part)
    return filled


def _similar(X: FloatArray, donors: FloatArray, whole: FloatArray, grid: Grid) -> IntArray:
    """The donors nearest each curve where it has values; those that share its gaps come last."""
    cells = Cells.of(grid.weights, c.OUTLINE_CELLS)
    origin = float(whole[0, 0])
    own, theirs = cells.means(interpolated(grid.points, X), origin), cells.means(whole, origin)
    lacking, lacked = (cells.means(np.isnan(Y).astype(np.float64)) for Y in (X, donors))
    weights = cells.weights * (1 - lacking)
    # Σ w (x − d)² = Σ w d² − 2 Σ w x d + Σ w x²
    terms = Columns(np.hstack([theirs**2, theirs]).T)
    squares = terms.products(np.hstack([weights, -2 * weights * own]))
    squares = np.maximum(squares + (weights * own**2).sum(axis=1, keepdims=True), 0)
    squares += squares.max(axis=1, keepdims=True) * Columns(lacked.T).products(lacking)
    return nearest(squares, min(c.DONORS, len(donors)))[0]
