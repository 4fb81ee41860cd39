"""The reduced forms of one channel's curves, free of the data's unit and origin."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.data.grid import Grid
from fd_core.stats.spread import ROUNDING
from fd_outlier.auto import constants as c
from fd_outlier.auto.differences import Repeats, SecondDifferences
from fd_outlier.auto.neighbours import Cells, Codes, Columns
from fd_outlier.auto.texture import Texture

# Outlines are whole multiples of 1 / STEPS, so that rounding errors cannot reorder tied distances.
STEPS = 4096
LARGEST = 1e30  # in units of the spread; it must fit a float32


class Features(NamedTuple):
    """A row for each curve.

    Attributes
    ----------
    coarse : ndarray
        The curve, averaged over at most `COARSE_CELLS` cells.
    outline : ndarray
        Coordinates in which neighbours are sought.
    summaries : ndarray
        Its level and its log amplitude.
    codes : ndarray
        Its texture.
    """

    coarse: FloatArray
    outline: FloatArray
    summaries: Singles
    codes: Codes

    def take(self, rows: IntArray | slice) -> "Features":
        return Features._make(table[rows] for table in self)


def enough_of(X: FloatArray) -> int:
    """How many curves settle a figure that is pooled over all their points."""
    return max(2 * c.LEAST_DISTINCT, c.POOLED_VALUES // X.shape[1])


def typical_size(sizes: FloatArray, rounding: float) -> float:
    """The median of the `sizes` that are more than `rounding`, or 0."""
    real = np.sort(sizes[sizes > rounding])
    return float(real[(len(real) - 1) // 2]) if len(real) else 0.0


class Encoder:
    """Turns curves into `Features`, with units taken from the reference curves `X`.

    `observed` is `X` before its gaps were filled, and `limits` are those of the sensor.

    Attributes
    ----------
    unit : float
        The typical distance of a curve from the pointwise median.
    clips : list of float
        The limits that only a minority of the curves reach.
    ties : float
        The share of second differences that are 0, as in counts and rounded values.
    """

    def __init__(
        self, X: FloatArray, observed: FloatArray, grid: Grid, limits: tuple[float, float]
    ) -> None:
        self.limits = limits
        self.clips = [at for at in limits if 0 < 2 * np.equal(X, at).any(axis=1).sum() < len(X)]
        self._fine = Cells.of(grid.weights, c.FINE_CELLS)
        means = self._fine.means(X)
        middle = np.sort(means, axis=0)[len(X) // 2]
        self._origin = float(middle.mean())
        rounding = ROUNDING * float(np.abs(middle).max())
        spread = typical_size(np.abs(means - middle).mean(axis=1), rounding)
        self.unit = spread or typical_size(np.ptp(X, axis=0), 0) or 1.0

        some = X[: enough_of(X)]
        sizes = np.abs(SecondDifferences.on(grid.points, self.unit)(some))
        usual = typical_size(sizes.sum(axis=1, dtype=np.float64) / max(sizes.shape[1], 1), 0)
        # The rounding errors of straight lines must not become the unit.
        usual = max(usual, 1 / STEPS + 100 * rounding / self.unit)
        self.differences = SecondDifferences.on(grid.points, self.unit * usual)
        tied = sizes < usual / STEPS
        always = len(tied) * int(np.count_nonzero(tied.all(axis=0)))
        self.ties = float((np.count_nonzero(tied) - always) / max(tied.size - always, 1))
        free = (some[:, 1:] != limits[0]) & (some[:, 1:] != limits[1])
        repeated = (free & (some[:, 1:] == some[:, :-1])).sum(axis=1) / free.sum(axis=1).clip(1)
        self.repeats = Repeats(observed, rounding, limits, float(np.median(repeated)))

        self._coarse = Cells.of(self._fine.weights, c.COARSE_CELLS)
        self._cells = Cells.of(self._fine.weights, c.OUTLINE_CELLS)
        weights = self._cells.weights
        damped = np.eye(len(weights)) - (1 - c.LEVEL_WEIGHT) * weights[:, None]
        self._outline = Columns(damped * np.sqrt(weights) * STEPS)
        fine = self._in_units(means - self._origin)
        # Where ties are common, so are flat curves.
        self._least_amplitude = 2 * c.RESOLUTION + self.ties * float(np.median(fine.std(axis=1)))
        self._texture = Texture.of(fine, 1e-5 + rounding / self.unit)

    def _in_units(self, fine: FloatArray) -> FloatArray:
        fine /= self.unit
        return fine.clip(-LARGEST, LARGEST, out=fine)

    def __call__(self, X: FloatArray) -> Features:
        fine = self._in_units(self._fine.means(X, self._origin))
        cells = self._cells.means(fine)
        level = (cells * self._cells.weights).sum(axis=1, keepdims=True)
        amplitude = np.sqrt((np.square(cells - level) * self._cells.weights).sum(axis=1))
        summaries = np.column_stack([level, np.log(amplitude + self._least_amplitude)])
        return Features(
            self._coarse.means(fine),
            np.rint(self._outline.products(cells)) / STEPS,
            summaries.astype(np.float32),
            self._texture.codes(fine),
        )
