"""Curves between their grid points, and the even grid on which they are aligned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.data.grid import Grid
from fd_core.kernels.elastic_kernel import interpolate_rows

_MOST_REFINEMENT = 4


def interpolate(block: FloatArray, positions: FloatArray) -> FloatArray:
    """The curves at fractional indices, which are shared or given for each curve."""
    positions = np.broadcast_to(positions, (len(block), positions.shape[-1]))
    out = np.empty((*block.shape[:2], positions.shape[1]))
    interpolate_rows(np.ascontiguousarray(block), positions, out)
    return out


def integrate(increments: FloatArray) -> FloatArray:
    """The curves that start at 0 and have these increments."""
    curves = np.zeros((*increments.shape[:-1], increments.shape[-1] + 1))
    np.cumsum(increments, axis=-1, out=curves[..., 1:])
    return curves


def indices_of(times: FloatArray, points: FloatArray) -> FloatArray:
    """The fractional indices of `times` among the ascending `points`."""
    return np.asarray(np.interp(times, points, np.arange(len(points))))


@dataclass(frozen=True)
class EvenGrid:
    """Evenly spaced `points` over the span of the user's grid, `given`."""

    given: FloatArray
    points: FloatArray

    @classmethod
    def over(cls, grid: Grid, most_points: float = np.inf) -> Self:
        """An uneven grid is refined to the lower quartile of its gaps, to keep its dense parts."""
        given, size = grid.points, len(grid.points)
        if np.ptp(grid.weights) > 0:
            fine = round(np.ptp(given) / np.quantile(np.diff(given), 0.25)) + 1
            size = min(max(size, fine), _MOST_REFINEMENT * size)
        elif size <= most_points:
            return cls(given, given)
        return cls(given, np.linspace(given[0], given[-1], int(min(size, most_points))))

    def resample(self, block: FloatArray) -> FloatArray:
        """Curves on the user's grid, at the even points."""
        if self.points is self.given:
            return block
        return interpolate(block, indices_of(self.points, self.given))

    def restore(self, block: FloatArray) -> FloatArray:
        """Curves at the even points, on the user's grid."""
        if self.points is self.given:
            return block
        return interpolate(block, indices_of(self.given, self.points))
