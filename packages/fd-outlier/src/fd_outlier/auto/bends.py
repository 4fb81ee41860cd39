"""What a curve does from point to point: its bends and its repeated values.

Each row's result has the same bits in any batch.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import FloatArray, IntArray, Singles
from fd_core.kernels import bends_kernel as kernel
from fd_core.parallel import map_ranges
from fd_outlier.auto.neighbours import mean_of_rows

# Up to here every bend has its own usual values. Longer curves share them within cells.
MOST_SINGLE_BENDS = 512
_CELLS = 256
_LANES = 8
# A bend of this many times its cell's size, if it recurs at that point, is part of the pattern.
_SHARP = 4.0


@dataclass(frozen=True)
class Bends:
    """How far each inner point lies above the line through its two neighbours, in `unit`.

    Examples
    --------
    >>> Bends.on(np.array([0.0, 1, 4, 5]))(np.array([[0.0, 1, 4, 6]]))
    array([[ 0.  , -0.75]], dtype=float32)
    """

    before: FloatArray
    unit: float

    @classmethod
    def on(cls, points: FloatArray, unit: float = 1.0) -> Self:
        return cls((points[2:] - points[1:-1]) / (points[2:] - points[:-2]), unit)

    def __call__(self, X: FloatArray) -> Singles:
        out = np.empty((len(X), len(self.before)), np.float32)
        if out.size:  # curves of two points have no bends
            kernel.bends(X, self.before, self.unit, out)
        return out


class BendScan(NamedTuple):
    """The oddest bend, and the summed evidence and the ends of the roughest and smoothest runs."""

    spike: FloatArray
    spike_at: FloatArray
    rough: FloatArray
    rough_first: FloatArray
    rough_last: FloatArray
    smooth: FloatArray
    smooth_first: FloatArray
    smooth_last: FloatArray


class UsualBends:
    """The bends of the anchors `X[rows]`, to hold other curves against.

    A curve's neighbours give it an expected bend, an expected size (plus `cushion`) and an expected
    ``log(size + floor)``. On long curves those are means over cells, and the sharp bends that
    anchors share, such as a switch at the same second each day, add to the size at their point.
    """

    def __init__(
        self, bends: Bends, X: FloatArray, rows: IntArray, floor: float, cushion: float
    ) -> None:
        self._bends, self._floor, size = bends, floor, len(bends.before)
        self._width = 1 if size <= MOST_SINGLE_BENDS else _LANES * -(-size // (_LANES * _CELLS))
        self._table = np.empty((len(rows), 3, -(-size // self._width)), np.float32)

        def summarise(part: slice) -> Singles:
            excess = np.zeros((2, size), np.float32)
            if size:
                settings = bends.before, bends.unit, floor, self._width, _SHARP
                kernel.summarise(X, rows[part], *settings, self._table[part], excess)
            return excess

        parts = np.array(map_ranges(summarise, len(rows), 2 * size, max(64, 2**16 // (size + 1))))
        # The largest excess is left out, so that no anchor vouches for its own spike.
        shared = parts[:, 0].sum(axis=0) + np.sort(parts[:, 1], axis=0)[:-1].sum(axis=0)
        self._extra: Singles = shared / np.float32(len(rows) - 1) + np.float32(cushion)

    def scan(
        self, X: FloatArray, neighbours: IntArray, cap: float, drifts: tuple[float, float]
    ) -> BendScan:
        """Scan each curve's bends against those of its `neighbours` among the anchors.

        One bend counts towards a rough run for at most `cap` expected sizes. `drifts` is what it
        must exceed to add to a rough run, and to a smooth one.
        """
        out, bends = np.zeros((len(X), len(BendScan._fields))), self._bends
        if len(bends.before):
            usual = mean_of_rows(self._table, neighbours), self._width, self._extra, self._floor
            kernel.scan_bends(X, bends.before, bends.unit, *usual, cap, *drifts, out)
        return BendScan(*out.T.copy())


def repeated_share(X: FloatArray, tolerance: float) -> FloatArray:
    """For each step, the share of the curves that move by `tolerance` at most."""

    def count(rows: slice) -> FloatArray:
        counts = np.zeros(X.shape[1] - 1)
        kernel.count_repeats(X[rows], tolerance, counts)
        return counts

    counts = map_ranges(count, len(X), X.shape[1] / 2)
    return sum(counts[1:], counts[0]) / len(X)


def scan_repeats(
    X: FloatArray, surprise: FloatArray, tolerance: float, penalty: float
) -> FloatArray:
    """Each curve's most surprising run of repeated values: its sum, its first and its last step.

    A step within `tolerance` adds its `surprise`, and any other takes `penalty` away.

    Examples
    --------
    >>> scan_repeats(np.array([[1.0, 2, 2, 2, 5]]), np.full(4, 3.0), 0, 2)
    array([[6., 1., 2.]])
    """
    out = np.zeros((len(X), 3))
    kernel.scan_repeats(X, surprise, tolerance, penalty, out)
    return out
