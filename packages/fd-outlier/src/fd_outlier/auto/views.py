"""The views: each a statistic of one curve against its nearest ordinary curves."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.auto.bends import BendScan, UsualBends
from fd_outlier.auto.features import (
    AMPLITUDE_FLOOR,
    OUTLINE_CELLS,
    STEPS,
    Describer,
    Features,
    enough_of,
)
from fd_outlier.auto.floors import breadth, floors
from fd_outlier.auto.mahalanobis import Mahalanobis
from fd_outlier.auto.neighbours import (
    CodeBook,
    Columns,
    Contrasts,
    contrasts,
    mean_of_rows,
    nearest,
)
from fd_outlier.auto.texture import Texture

STATISTICS = (
    *("distance", "texture", "covariance"),
    *("level", "amplitude", "peak"),
    *("spike", "rough", "smooth", "stuck"),
)
MAX_ANCHORS = 256
NEIGHBOURS = 10  # their mean is a curve's typical curve
RIDGE = 0.005
# One bend counts for at most this many usual ones, so that a spike alone is not a rough stretch.
BEND_CAP = 5.0
# A bend is rough from 1.6 times the usual size, and smooth from 1 below the usual logarithm.
DRIFTS = (1.6, 1.0)
DISTANCE_FLOOR = 0.05


class Measures(NamedTuple):
    """The views of some curves by name, and the details from which a fault is named and placed."""

    views: dict[str, FloatArray]
    contrasts: Contrasts
    scan: BendScan
    neighbours: IntArray
    peak_at: IntArray
    repeats: FloatArray


class Anchors:
    """A bounded set of ordinary curves: the first of `rows` in `X` and its `features`.

    An anchor is never its own neighbour, so training curves score as new ones do.
    """

    def __init__(
        self, describer: Describer, X: FloatArray, features: Features, rows: IntArray
    ) -> None:
        self.rows = rows[:MAX_ANCHORS]
        anchors = features.take(self.rows)
        self._count = min(NEIGHBOURS, max(3, len(self.rows) // 6), len(self.rows) - 1)
        self._weights, ties = describer.cells.weights, describer.ties
        self._outlines, self._codes = Columns(anchors.outline.T), CodeBook(anchors.codes)
        self._covariance = Mahalanobis(features.coarse[rows], RIDGE)
        self._fine = anchors.fine.astype(np.float32)

        _, neighbours, reach = self._neighbours(anchors.outline)
        self._bends = UsualBends(describer.bends, X, self.rows, 0.003 + ties, 0.05 + ties)
        self._looseness = reach / np.median(reach)
        self._misfit = np.median(self._contrasts(anchors, neighbours).misfit) + DISTANCE_FLOOR
        self._probes = anchors.probes
        spread = np.abs(anchors.probes - mean_of_rows(self._probes, neighbours)).mean(axis=0)
        spread = np.maximum(spread, 0.45 * breadth(anchors.probes)).reshape(3, -1)
        pooled = (0.1 + ties) * spread.mean(axis=1, keepdims=True)
        self._probe_spread = (spread + pooled + 1e-4).ravel()
        some = slice(enough_of(X))
        own, closest = X[self.rows[some]], X[self.rows[neighbours[some, 0]]]
        self.floors = floors(
            anchors, self._weights, describer.bends(own) > describer.bends(closest)
        )

    def _neighbours(self, outline: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
        """The anchor that each curve is (or −1), its neighbours, and its mean distance to them."""
        squares = self._outlines.squared_distances(outline)
        closest = squares.argmin(axis=1)
        itself = np.where(squares[np.arange(len(squares)), closest] < 4 / STEPS**2, closest, -1)
        neighbours, distances = nearest(squares, self._count, itself)
        return itself, neighbours, distances.mean(axis=1) + DISTANCE_FLOOR

    def _contrasts(self, curves: Features, neighbours: IntArray) -> Contrasts:
        lag = max(1, len(self._weights) // OUTLINE_CELLS)
        return contrasts(curves.fine, mean_of_rows(self._fine, neighbours), self._weights, lag)

    def measure(self, X: FloatArray, curves: Features) -> Measures:
        itself, neighbours, reach = self._neighbours(curves.outline)
        _, unlike = nearest(self._codes.squared_distances(curves.codes), self._count, itself)
        broad = self._contrasts(curves, neighbours)
        peaks = np.abs(curves.probes - mean_of_rows(self._probes, neighbours)) / self._probe_spread
        peak_at = peaks.argmax(axis=1)
        scan = self._bends.scan(X, neighbours, BEND_CAP, DRIFTS)
        ratio = (broad.amplitude + AMPLITUDE_FLOOR) / (broad.typical_amplitude + AMPLITUDE_FLOOR)
        views = {
            # The plain distance would flag the members of a loose pattern, and the full ratio
            # harmless curves beside a tight one.
            "distance": reach / np.sqrt(self._looseness[neighbours].mean(axis=1)),
            "texture": unlike.mean(axis=1) / Texture.WHOLE + 0.5,
            "covariance": self._covariance(curves.coarse),
            # Where high curves also vary more, as skewed data do, a high level is less odd.
            "level": np.abs(broad.level) / np.maximum(broad.misfit / self._misfit, 1),
            "amplitude": np.abs(np.log(ratio)),
            "peak": peaks[np.arange(len(peaks)), peak_at].astype(np.float64),
            "spike": scan.spike,
            "rough": scan.rough,
            "smooth": scan.smooth,
            "stuck": curves.repeats[:, 0].copy(),
        }
        return Measures(views, broad, scan, neighbours, peak_at, curves.repeats)
