"""What a curve does from point to point: its second differences and its repeated values.

Each row's result has the same bits in any batch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels import differences_kernel as kernel
from fd_core.parallel import map_ranges
from fd_outlier.auto import constants as c
from fd_outlier.auto.neighbours import LANES, mean_of_rows


def sensor_limits(lowest: FloatArray, highest: FloatArray) -> tuple[float, float]:
    """The least minimum and the greatest maximum that two curves share exactly, or NaN.

    Such a value is a floor or a ceiling, as 0 is for rain. Resting on it is no fault.

    Examples
    --------
    >>> sensor_limits(np.array([0.0, -3, 0, 1]), np.array([4.0, 5, 6, 7]))
    (0.0, nan)
    """

    def least_shared(values: FloatArray) -> float:
        ordered = np.sort(values)
        return float(np.append(ordered[1:][ordered[1:] == ordered[:-1]], np.nan)[0])

    return least_shared(lowest), -least_shared(-highest)


@dataclass(frozen=True)
class SecondDifferences:
    """The height of each inner point above the line through its two neighbours, in `unit`.

    Examples
    --------
    >>> SecondDifferences.on(np.array([0.0, 1, 4, 5]))(np.array([[0.0, 1, 4, 6]]))
    array([[ 0.  , -0.75]], dtype=float32)
    """

    before: FloatArray
    unit: float

    @classmethod
    def on(cls, points: FloatArray, unit: float = 1.0) -> Self:
        return cls((points[2:] - points[1:-1]) / (points[2:] - points[:-2]), unit)

    def __call__(self, X: FloatArray) -> Singles:
        out = np.empty((len(X), len(self.before)), np.float32)
        if out.size:
            kernel.differences(X, self.before, self.unit, out)
        return out


class Roughness:
    """The second differences of the anchors `X[rows]`, to hold other curves against.

    A curve's neighbours give it an expected difference, size and log size. On long curves those are
    means over cells, and a sharp step that anchors share, such as a switch at the same second each
    day, adds to the size at its point. `ties` is the share of differences that are 0.
    """

    def __init__(
        self, differences: SecondDifferences, X: FloatArray, rows: IntArray, ties: float
    ) -> None:
        self._differences, self._floor = differences, c.SMOOTH_FLOOR + ties
        size = len(differences.before)
        self._width = 1 if size <= 2 * c.FINE_CELLS else LANES * -(-size // (LANES * c.FINE_CELLS))
        self._table = np.empty((len(rows), 3, -(-size // self._width)), np.float32)

        def summarise(part: slice) -> Singles:
            excess = np.zeros((2, size), np.float32)
            if size:
                settings = (
                    differences.before,
                    differences.unit,
                    self._floor,
                    self._width,
                    c.SPIKE_CAP,
                )
                kernel.summarise(X, rows[part], *settings, self._table[part], excess)
            return excess

        parts = np.array(
            map_ranges(summarise, len(rows), 2 * size, 1 + c.RANGE_VALUES // (size + 1))
        )
        # The largest excess is left out, so that no anchor vouches for its own spike.
        shared = parts[:, 0].sum(axis=0) + np.sort(parts[:, 1], axis=0)[:-1].sum(axis=0)
        self._extra: Singles = shared / np.float32(len(rows) - 1) + np.float32(c.RESOLUTION + ties)

    def scan(
        self, X: FloatArray, neighbours: IntArray, limits: tuple[float, float], keep: bool = False
    ) -> tuple[FloatArray, Singles]:
        """The rows spike, rough and smooth, and with `keep` each curve's terms of the two runs."""
        out, of = np.zeros((3, len(X))), self._differences
        steps = np.empty((len(X) if keep else 1, 2, len(of.before)), np.float32)
        if steps.size:
            usual = mean_of_rows(self._table, neighbours), self._width, self._extra
            rule = self._floor, c.SPIKE_CAP, c.ROUGH_DRIFT, c.SMOOTH_DRIFT
            kernel.scan_differences(X, of.before, of.unit, *usual, *rule, *limits, steps, out)
        return out, steps


class Repeats:
    """How surprising a repeated value is at each step, among the curves `X`.

    Steps within `tolerance` are repeats, unless they are at one of the `limits`. `least_share` is
    the least probability that a repeat is given.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(55, 5))
    >>> Repeats(X, 0, (0, np.nan), 0)(np.array([[1.0, 2, 2, 2, 5], [1, 0, 0, 0, 5]])).round()
    array([6., 0.])
    """

    def __init__(
        self, X: FloatArray, tolerance: float, limits: tuple[float, float], least_share: float
    ) -> None:
        self._rule, counts = (tolerance, *limits), np.zeros(X.shape[1] - 1)
        kernel.count_repeats(X, *self._rule, counts)
        # One repeat is left out, so that no curve vouches for its own.
        self.rate = np.minimum(np.maximum((counts - 1) / len(X), least_share) + 1 / len(X), 1)
        # Less 1, since repeats come in runs wherever they are common.
        self._surprise = np.maximum(-np.log(self.rate) - 1, 0)

    def __call__(self, X: FloatArray) -> FloatArray:
        """The summed surprise of each curve's oddest run of repeats."""
        out = np.zeros(len(X))
        kernel.scan_repeats(X, self._surprise, *self._rule, out)
        return out
