"""The reduced forms of one channel's curves, free of the data's unit and origin."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.data.grid import Grid
from fd_core.parallel import map_ranges
from fd_core.stats.spread import ROUNDING
from fd_outlier.auto.bends import Bends, repeated_share, scan_repeats
from fd_outlier.auto.neighbours import Cells, Codes, Columns
from fd_outlier.auto.texture import Texture

FINE_CELLS = 256
OUTLINE_CELLS = 32
SHAPE_CELLS = 16
# The level often varies more than all else together, and would alone pick the neighbours.
LEVEL_WEIGHT = 0.3
# Outlines are whole multiples of 1 / STEPS, so that rounding errors cannot reorder tied distances.
STEPS = 4096
AMPLITUDE_FLOOR = 0.1  # so that a flat curve has a logarithm
LARGEST = 1e30  # in units of the spread; it must fit a float32


class Features(NamedTuple):
    """A row for each curve.

    Attributes
    ----------
    fine, coarse : ndarray
        The curve, averaged over at most `FINE_CELLS` and `SHAPE_CELLS` cells.
    outline : ndarray
        Coordinates in which neighbours are sought.
    probes : ndarray
        Each outline cell's value, and how far it stands out from the cells around it.
    codes : ndarray
        Its texture.
    repeats : ndarray
        The surprise of its oddest run of repeated values, and the first and last step of the run.
    """

    fine: FloatArray
    coarse: FloatArray
    outline: FloatArray
    probes: Singles
    codes: Codes
    repeats: FloatArray

    def take(self, rows: IntArray | slice) -> "Features":
        return Features._make(table[rows] for table in self)


def enough_of(X: FloatArray) -> int:
    """How many curves settle a figure that is pooled over all their points."""
    return max(12, 2**17 // X.shape[1])


def typical_size(sizes: FloatArray, rounding: float) -> float:
    """The median of the `sizes` that are more than `rounding`, or 0."""
    real = np.sort(sizes[sizes > rounding])
    return float(real[(len(real) - 1) // 2]) if len(real) else 0.0


def _probes(cells: int) -> FloatArray:
    """Columns that pick each cell, then a narrow and a wide bump on it against its flanks."""
    gaps = np.abs(np.arange(cells) - np.arange(cells)[:, None])

    def mean_within(near: int, far: int) -> FloatArray:
        inside = (gaps >= near) & (gaps <= far)
        shares: FloatArray = inside / np.maximum(inside.sum(axis=0), 1)
        return shares

    narrow = mean_within(0, 0) - mean_within(1, 2)
    return np.hstack([mean_within(0, 0), narrow, mean_within(0, 1) - mean_within(2, 3)])


class Describer:
    """Turns curves into `Features`, with units taken from the reference curves `X`."""

    def __init__(self, X: FloatArray, grid: Grid) -> None:
        self.cells = Cells.of(grid.weights, FINE_CELLS)
        means = np.concatenate(
            map_ranges(lambda rows: self.cells.means(X[rows]), len(X), X.shape[1] / 2)
        )
        middle = np.sort(means, axis=0)[len(X) // 2]
        self.origin = float(middle.mean())
        rounding = ROUNDING * float(np.abs(middle).max())
        spread = typical_size(np.abs(means - middle).mean(axis=1), rounding)
        self.unit = spread or typical_size(np.ptp(X, axis=0), 0) or 1.0
        # Straight lines bend by rounding errors alone, which must not become the unit.
        least = 1e-4 + 100 * rounding / self.unit
        sizes = np.abs(Bends.on(grid.points, self.unit)(X[: enough_of(X)]))
        usual = typical_size(sizes.sum(axis=1, dtype=np.float64) / max(sizes.shape[1], 1), 0)
        self.bends = Bends.on(grid.points, self.unit * max(usual, least))
        tied = sizes < 1e-3 * max(usual, least)
        always = len(tied) * int(np.count_nonzero(tied.all(axis=0)))
        # Where ties are common, as in counts and rounded values, a tie is weak evidence, and a
        # place where a few neighbours happen to be calm is not a calm place.
        self.ties = float((np.count_nonzero(tied) - always) / max(tied.size - always, 1))

        self._tolerance = rounding
        repeated = repeated_share(X, rounding)
        # Less 1, since repeats come in runs wherever they are common.
        self._surprise = np.maximum(-np.log(repeated + 1 / len(X)) - 1, 0)

        self._coarse = Cells.of(self.cells.weights, SHAPE_CELLS)
        self._middle = Cells.of(self.cells.weights, OUTLINE_CELLS)
        weights = self._middle.weights
        damped = np.eye(len(weights)) - (1 - LEVEL_WEIGHT) * weights[:, None]
        self._outline = Columns(damped * np.sqrt(weights) * STEPS)
        self._probes = Columns(_probes(len(weights)))
        # Probe j is centred on the points from edges[j % n] up to the next edge.
        self.probe_edges = self.cells.edges[self._middle.edges]
        fine = self._in_units(means - self.origin)
        self._texture = Texture.of(fine, 1e-5 + rounding / self.unit)

    def _in_units(self, fine: FloatArray) -> FloatArray:
        fine /= self.unit
        return fine.clip(-LARGEST, LARGEST, out=fine)

    def __call__(self, X: FloatArray) -> Features:
        fine = self._in_units(self.cells.means(X, self.origin))
        middle = self._middle.means(fine)
        return Features(
            fine,
            self._coarse.means(fine),
            np.rint(self._outline.products(middle)) / STEPS,
            self._probes.products(middle).astype(np.float32),
            self._texture.codes(fine),
            scan_repeats(X, self._surprise, self._tolerance, penalty=2),
        )
