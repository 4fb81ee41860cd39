"""The views: each a statistic of one curve against its nearest ordinary curves."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.neighbours import (
    BendScan,
    CodeBook,
    Columns,
    Contrasts,
    Texture,
    contrasts,
    mean_of_rows,
    nearest,
    scan_bends,
)
from fd_outlier.auto.features import STEPS, Describer, Features
from fd_outlier.auto.mahalanobis import Mahalanobis

MAX_ANCHORS = 256
NEIGHBOURS = 10  # their mean is the typical curve
CLOSEST = 10  # of which these give the distance
RIDGE = 0.02
PO = 0.5
PT = 0
# One bend counts for at most this many usual ones, so that a spike alone is not a rough stretch.
BEND_CAP = 5.0
DRIFTS = (1.6, 1.0)
DISTANCE_FLOOR = 0.05
STATISTICS = (
    "distance",
    "texture",
    "covariance",
    "level",
    "amplitude",
    "timing",
    "peak",
    "spike",
    "rough",
    "smooth",
)


class Measures(NamedTuple):
    """The views of some curves by name, and the details from which a fault is named and placed."""

    views: dict[str, FloatArray]
    contrasts: Contrasts
    scan: BendScan
    neighbours: IntArray


class _Isolation:
    """The distance to the closest anchors, set against how far apart those anchors are.

    The root is a compromise: the plain distance flags every curve of a loose pattern, and the
    full ratio flags harmless curves beside a tight one.
    """

    def __init__(self, squares: FloatArray, floor: float, power: float) -> None:
        self._power = power
        self._count = min(NEIGHBOURS, max(3, len(squares) // 6))
        self._floor = floor
        self.own_neighbours, self._own = self._reach(squares, np.arange(len(squares)))

    def _reach(self, squares: FloatArray, skip: IntArray) -> tuple[IntArray, FloatArray]:
        neighbours, distances = nearest(squares, self._count, skip)
        return neighbours, distances[:, :CLOSEST].mean(axis=1) + self._floor

    def __call__(self, squares: FloatArray, skip: IntArray) -> tuple[IntArray, FloatArray]:
        neighbours, reach = self._reach(squares, skip)
        return neighbours, reach / self._own[neighbours].mean(axis=1) ** self._power


class Anchors:
    """A bounded set of ordinary curves: the first of `rows` in `features`.

    An anchor is never its own neighbour, so training curves score as new ones do.
    """

    def __init__(self, describer: Describer, features: Features, rows: IntArray) -> None:
        self.rows = rows[:MAX_ANCHORS]
        anchors = features.take(self.rows)
        self._weights, self._bend_floor = describer.cells.weights, describer.bend_floor
        self._outlines, self._codes = Columns(anchors.outline.T), CodeBook(anchors.codes)
        self._by_outline = _Isolation(
            self._outlines.squared_distances(anchors.outline), DISTANCE_FLOOR, PO
        )
        self._by_texture = _Isolation(
            self._codes.squared_distances(anchors.codes), Texture.WHOLE / 2, PT
        )
        self._covariance = Mahalanobis(features.coarse[rows], RIDGE)
        self._fine = anchors.fine.astype(np.float32)
        typical = mean_of_rows(self._fine, self._by_outline.own_neighbours)
        spread = np.abs(anchors.fine - typical).mean(axis=0)
        self._precision = 1 / (spread + 0.1 * spread.mean() + 1e-4)

        self._bends = np.empty((len(self.rows), 3, anchors.bends.shape[1]), np.float32)
        signed, size, logarithm = self._bends.transpose(1, 0, 2)
        signed[:] = anchors.bends
        sizes = np.abs(anchors.bends)
        np.log(sizes + self._bend_floor, out=logarithm)
        for _ in range(2):  # a few neighbours alone give too noisy a scale
            wide = np.hstack([sizes[:, :1], sizes, sizes[:, -1:]])
            sizes = (wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]) / 3
        size[:] = sizes + 0.05

    def measure(self, curves: Features) -> Measures:
        squares = self._outlines.squared_distances(curves.outline)
        closest = squares.argmin(axis=1)
        itself = np.where(squares[np.arange(len(squares)), closest] < 4 / STEPS**2, closest, -1)
        neighbours, distance = self._by_outline(squares, itself)
        _, texture = self._by_texture(self._codes.squared_distances(curves.codes), itself)
        typical, lag = mean_of_rows(self._fine, neighbours), max(1, len(self._weights) // 32)
        broad = contrasts(curves.fine, typical, self._weights, self._precision, lag)
        usual = mean_of_rows(self._bends, neighbours)
        scan = scan_bends(curves.bends, usual, self._bend_floor, BEND_CAP, DRIFTS)
        views = {
            "distance": distance,
            "texture": texture,
            "covariance": self._covariance(curves.coarse),
            "level": np.abs(broad.level),
            "amplitude": np.abs(np.log((broad.amplitude + 0.1) / (broad.typical_amplitude + 0.1))),
            "timing": np.abs(broad.timing),
            "peak": broad.peak,
            "spike": scan.spike,
            "rough": scan.rough,
            "smooth": scan.smooth,
        }
        return Measures(views, broad, scan, neighbours)
