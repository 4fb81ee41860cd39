"""The points at which curves are observed, and the weight of each."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray


@dataclass(frozen=True)
class Grid:
    """A checked grid, held in ascending order.

    Attributes
    ----------
    points : ndarray
        The positions, ascending.
    weights : ndarray
        Each point's cell (half the gap to each neighbour, or an end's one gap), summing to 1.
    descending : bool
        Whether the user's columns run the other way.

    Examples
    --------
    >>> Grid.of([0, 1, 2, 5], 4).weights * 7
    array([1., 1., 2., 3.])
    """

    points: FloatArray
    weights: FloatArray
    descending: bool = False

    @classmethod
    def of(cls, argvals: ArrayLike | None, n_points: int) -> Self:
        """Check a grid, and compute its weights.

        Parameters
        ----------
        argvals : array-like of shape (n_points,), or None
            Ascending or descending positions; None stands for 0, 1, 2 and so on.
        n_points : int
            Points a curve.

        Returns
        -------
        Grid
            In ascending order.
        """
        if argvals is None:
            return cls(*_even(n_points))
        points = _checked(argvals, n_points)
        descending = bool(points[0] > points[-1])
        if descending:
            points = points[::-1].copy()
        gaps = np.diff(points)
        # Gaps that differ only by rounding get equal weights, so that tied depths stay tied.
        if n_points < 3 or np.ptp(gaps) <= 8 * np.spacing(np.abs(points).max()):
            return cls(points, _even(n_points)[1], descending)
        cells = np.concatenate([gaps[:1], (gaps[:-1] + gaps[1:]) / 2, gaps[-1:]])
        return cls(points, cells / cells.sum(), descending)

    def as_given(self, values: FloatArray, axis: int = -1) -> FloatArray:
        """Put values in the order of the user's columns.

        Parameters
        ----------
        values : ndarray
            Along the ascending grid.
        axis : int
            The axis that runs along the grid.

        Returns
        -------
        ndarray
            `values`, reversed if the grid was descending.
        """
        return np.flip(values, axis) if self.descending else values


def generic_direction(size: int) -> FloatArray:
    """A fixed vector without a pattern. Products with it order curves by their values alone."""
    return np.sin(np.arange(1.0, size + 1) ** 2)


@lru_cache(maxsize=8)
def _even(n_points: int) -> tuple[FloatArray, FloatArray]:
    """Points and weights, which are shared and so read-only."""
    points, weights = np.arange(n_points, dtype=np.float64), np.full(n_points, 1 / n_points)
    points.flags.writeable = weights.flags.writeable = False
    return points, weights


def _checked(argvals: ArrayLike, n_points: int) -> FloatArray:
    try:
        given = np.asarray(argvals)
        points = given.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"argvals must be numbers: {error}") from None
    if points.shape != (n_points,):
        found = f"length {len(points)}" if points.ndim == 1 else f"shape {points.shape}"
        raise ValueError(f"argvals has {found}, but the curves have {n_points} points.")
    if not (finite := np.isfinite(given if given.dtype.kind in "mM" else points)).all():
        raise ValueError(f"argvals holds NaN or infinity at position {finite.argmin()}.")
    steps = np.sign(np.diff(points))
    if not steps.all():
        at = np.abs(steps).argmin() + 1
        raise ValueError(f"argvals repeats the value {points[at]:g} at position {at}.")
    if (turns := steps != steps[:1]).any():
        raise ValueError(
            "argvals must be in ascending or descending order, "
            f"but it changes direction at position {turns.argmax() + 1}."
        )
    return points
