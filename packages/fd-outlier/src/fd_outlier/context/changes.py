"""Changes that last: an abrupt edge, and the opposite edge or the end of the log.

Seasons and weather also move the level. They set the scale by which an edge is measured.
"""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.context import constants
from fd_outlier.context.cells import Metric, cell_means, stretch_indicators

_CLIP = 2.0  # an edge of more than this many usual sizes counts less in the covariance


class Change(NamedTuple):
    """The rows from `start` to before `stop` differ by `offset` from what they would have been."""

    start: int
    stop: int
    offset: FloatArray


def running_median(X: FloatArray) -> FloatArray:
    """The median of five rows round each, which removes odd days and keeps edges."""
    padded = np.vstack([X[2:0:-1], X, X[-2:-4:-1]])
    a, b, c, d, e = (padded[start : start + len(X)] for start in range(5))
    low = np.maximum(np.minimum(a, b), np.minimum(c, d))
    high = np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.asarray(np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e)))


def find_changes(X: FloatArray, level: FloatArray, window: int) -> list[Change]:
    """The lasting changes in the rows of `X`, which are free of the weekly pattern.

    `level` is the mean curve, along which a change by a factor points.
    """
    if len(X) < 4 * window:
        return []
    smooth = running_median(X)
    cells = cell_means(smooth)
    directions = np.vstack([cell_means(level), stretch_indicators(cells.shape[1])])
    sums = np.vstack([np.zeros(cells.shape[1]), np.cumsum(cells, axis=0)])
    # Row t of the edges compares the window from row t + window with the one before it.
    edges = (sums[2 * window :] - 2 * sums[window:-window] + sums[: -2 * window]) / window
    sizes = np.sqrt(np.einsum("ij,ij->i", edges, edges))
    if not (usual := float(np.median(sizes)) or 1e-6 * sizes.max()):
        return []
    weights = np.minimum(1, _CLIP * usual / (sizes + 1e-300)) ** 4
    filters = directions @ Metric.of(edges, weights, independent=2 / window).precision
    z = filters @ edges.T
    spread = SIGMA_PER_MAD * np.sort(np.abs(z), axis=1)[:, len(edges) // 2]
    # A short log's few edges may all be small by chance, so the spread is no less than the noise's.
    steps = np.sort(np.abs(filters @ np.diff(cell_means(X), axis=0).T), axis=1)[:, len(X) // 2]
    spread = np.maximum(spread, SIGMA_PER_MAD * steps / np.sqrt(window))
    spread = np.maximum(spread, 1e-6 * np.abs(z).max(axis=1) + 1e-300)[:, None]
    z /= spread

    changes: list[Change] = []
    free = np.abs(z).max(axis=0)
    while free.max() > constants.EDGE_PAIR / np.sqrt(2):
        at = int(free.argmax())
        free[max(0, at - window + 1) : at + window] = 0
        best = int(np.abs(z[:, at]).argmax())
        # A change of the whole day shows in many stretches, one of which may win by chance.
        best = 0 if abs(z[0, at]) > 0.8 * abs(z[best, at]) else best
        sign = np.sign(z[best, at])
        course = cells @ (sign * filters[best] / spread[best])
        if span := _span(course, sign * z[best], free > 0, at, window):
            for edge in span:
                free[max(0, edge - 2 * window + 1) : edge] *= edge == len(X)
            start, stop = (_sharpened(X, smooth, edge, window) for edge in span)
            changes.append(Change(start, stop, _offset(smooth, start, stop, window)))
    return sorted(changes, key=lambda change: change.start)


def _span(
    course: FloatArray, z: FloatArray, free: FloatArray, at: int, window: int
) -> tuple[int, int] | None:
    """The rows of the change that the rising edge `z[at]` opens or closes, if any.

    `course` is the level, in the units of `z`.
    """
    edge, n = at + window, len(course)
    falls = np.where(free, -z, 0)
    peaks = (falls >= np.roll(falls, 1)) & (falls >= np.roll(falls, -1))
    least = max(constants.EDGE_LEAST, z[at] / 2, constants.EDGE_PAIR * np.sqrt(2) - z[at])
    before, after = course[at:edge].mean(), course[edge : edge + window].mean()
    middle = (before + after) / 2
    others = np.flatnonzero(peaks & (falls > least)) + window
    for other in others[np.argsort(np.abs(others - edge), kind="stable")].tolist():
        start, stop = sorted((edge, other))
        inside = course[start:stop] - middle if other > edge else middle - course[start:stop]
        if np.mean(inside > 0) > 0.75:
            return start, stop
    if z[at] < constants.EDGE_ALONE:
        return None
    # Without an opposite edge it lasts for as long as the level stays past the middle.
    stop = edge + 1 + int(np.cumsum(np.sign(course[edge:] - middle)).argmax())
    if stop - edge < window:
        return None
    return edge, n if n - stop < window else stop


def _sharpened(X: FloatArray, smooth: FloatArray, edge: int, window: int) -> int:
    """The row near `edge` from which the rows are nearer to the later mean than to the earlier."""
    if edge + window > len(X):
        return edge
    before, after = smooth[edge - window : edge].mean(0), smooth[edge : edge + window].mean(0)
    first = edge - window // 2
    step = after - before
    sides = (X[first : edge + window // 2] - (before + after) / 2) @ step
    return first + int(np.cumsum([0, *sides.clip(-step @ step / 2, step @ step / 2)]).argmin())


def _offset(smooth: FloatArray, start: int, stop: int, window: int) -> FloatArray:
    """The mean step at the change's edges, from rows near enough to share their season."""
    reach = 2 * window
    steps = [
        smooth[start : min(stop, start + reach)].mean(0)
        - smooth[max(0, start - reach) : start].mean(0)
    ]
    if stop < len(smooth):
        steps.append(
            smooth[max(start, stop - reach) : stop].mean(0) - smooth[stop : stop + reach].mean(0)
        )
    return np.asarray(np.mean(steps, axis=0))
