"""The views: each a statistic of one curve against its nearest inliers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray
from fd_core.stats.spread import SIGMA_PER_MEAN_DEVIATION
from fd_outlier.auto import constants as c
from fd_outlier.auto.differences import Roughness
from fd_outlier.auto.features import STEPS, Encoder, Features, enough_of
from fd_outlier.auto.mahalanobis import Mahalanobis
from fd_outlier.auto.neighbours import CodeBook, Columns, mean_of_rows, nearest
from fd_outlier.auto.texture import Texture


def _deviation(table: NDArray[np.floating[Any]]) -> FloatArray:
    """About the deviation of each column within one pattern, from the gaps between quantiles."""
    ordered, step = np.sort(table, axis=0), max(1, int(c.NEIGHBOUR_SHARE * len(table)))
    gaps = np.sort(ordered[step:] - ordered[:-step], axis=0)
    # A normal density is about a third at its median height.
    deviation: FloatArray = gaps[len(gaps) // 2] * len(table) / (3 * step)
    return deviation


def _dominant_deviation(table: FloatArray) -> float:
    """The deviation along the rows' main direction, less that along the second.

    Where curves vary in one way only, such as by their gain, neighbours are very close, and a curve
    in the normal tail of that variation is far from all of them.
    """
    centred = table - table.mean(axis=0)
    axes = centred[:3].T
    for _ in range(4):  # subspace iteration
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    second, first = np.sort(np.append(_deviation(centred @ axes), 0))[-2:]
    return float(first - second)


def _off_main_components(centred: FloatArray, ties: float) -> Columns:
    """Columns that give each cell's standardised residual from the main principal components."""
    variances, axes = np.linalg.eigh(centred.T @ centred)
    most = max(1, min(len(centred) // c.NEIGHBOURS, len(axes) // 4))  # most axes must remain
    main = axes[:, variances > c.MAIN_SHARE * variances.sum()][:, -most:]
    rest = np.eye(len(axes)) - main @ main.T
    spread = np.abs(centred @ rest).mean(axis=0)
    return Columns(rest / (spread + (c.RESOLUTION + ties) * spread.mean() + 1 / STEPS))


class Anchors:
    """A bounded set of inliers: the first of `rows` in `X` and its `features`.

    An anchor is never its own neighbour, so training curves score as new ones do.

    Attributes
    ----------
    floors : ndarray
        For each view, the least value at which it may flag.
    """

    def __init__(self, encoder: Encoder, X: FloatArray, features: Features, rows: IntArray) -> None:
        self.rows, self._encoder = rows[: c.MAX_ANCHORS], encoder
        anchors, n = features.take(self.rows), len(self.rows)
        self._count = min(c.NEIGHBOURS, max(c.LEAST_GROUP, int(c.NEIGHBOUR_SHARE * n)), n - 1)
        self._outlines, self._codes = Columns(anchors.outline.T), CodeBook(anchors.codes)
        # Where most values tie, as rare counts do, a cell may lack variance by chance.
        self._covariance = Mahalanobis(anchors.coarse, max(encoder.ties - 0.5, 0))
        self.roughness = Roughness(encoder.differences, X, self.rows, encoder.ties)
        _, neighbours, reach = self.neighbours(anchors.outline)
        self._looseness = reach / np.median(reach)

        self._summaries, self._mean = anchors.summaries, anchors.outline.mean(axis=0)
        self._peaks = _off_main_components(anchors.outline - self._mean, encoder.ties)

        # The differences of smooth curves agree for long runs, each but one piece of evidence.
        some = slice(enough_of(X))
        own, closest = X[self.rows[some]], X[self.rows[neighbours[some, 0]]]
        above = encoder.differences(own) > encoder.differences(closest)
        turns = np.count_nonzero(above[:, 1:] != above[:, :-1]) / len(above)
        run = c.RUN_FLOOR * max(1, above.shape[1] / (2 + 2 * turns))
        spaces = anchors.outline, anchors.codes / Texture.WHOLE
        broad = c.FLOOR_Z * np.array(
            [*map(_dominant_deviation, spaces), 0, *_deviation(self._summaries)]
        )
        self.floors = np.array([*broad, c.SPIKE_FLOOR, c.SPIKE_FLOOR, run, run, c.RUN_FLOOR])

    def neighbours(self, outline: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
        """The anchor that each curve is (or −1), its neighbours, and its mean distance to them."""
        index, distance = nearest(self._outlines.squared_distances(outline), self._count + 1)
        same = distance[:, :1] < 2 / STEPS
        reach = np.where(same, distance[:, 1:], distance[:, :-1]).mean(axis=1) + c.RESOLUTION
        itself = np.where(same[:, 0], index[:, 0], -1)
        return itself, np.where(same, index[:, 1:], index[:, :-1]), reach

    def measure(self, observed: FloatArray, curves: Features) -> FloatArray:
        """A row for each of `VIEWS`. The point-by-point views see only the `observed` values."""
        itself, neighbours, reach = self.neighbours(curves.outline)
        _, unlike = nearest(self._codes.squared_distances(curves.codes), self._count, itself)
        level, amplitude = np.abs(curves.summaries - mean_of_rows(self._summaries, neighbours)).T
        white = self._covariance.whiten(curves.coarse)
        covariance = self._covariance(white, np.where(itself < 0, neighbours[:, 0], itself))
        residuals = self._peaks.products(curves.outline - self._mean)
        peak, misfit = np.abs(residuals).max(axis=1), residuals.std(axis=1)
        for limit in self._encoder.clips:  # a clipped curve leaves the linear models, but is sound
            clipped = (observed == limit).any(axis=1)
            covariance[clipped] = np.minimum(covariance[clipped], self._covariance.usual)
            peak[clipped] = np.minimum(peak[clipped], c.FLOOR_Z)
        return np.array(
            [
                # The plain distance would flag the members of a loose pattern, and the full ratio
                # harmless curves beside a tight one.
                reach / np.sqrt(self._looseness[neighbours].mean(axis=1)),
                unlike.mean(axis=1) / Texture.WHOLE,
                covariance,
                # Where high curves also vary more, as skewed data do, a high level is less odd.
                level / np.maximum(misfit / SIGMA_PER_MEAN_DEVIATION, 1),
                amplitude,
                peak,
                *self.roughness.scan(observed, neighbours, self._encoder.limits)[0],
                self._encoder.repeats(observed),
            ]
        )
