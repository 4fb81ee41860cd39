"""Changes that last: an abrupt edge, and the opposite edge or the end of the log.

Seasons and weather also move the level. They set the scale by which an edge is measured.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.kernels import stretches_kernel
from fd_outlier.context import constants
from fd_outlier.context.cells import Metric, cell_means, stretch_indicators

_UPPER_QUARTILE, _UPPER_DECILE = 1.15, 1.645  # of |z|


class Change(NamedTuple):
    """The rows from `start` to before `stop` and what they would have been without it."""

    start: int
    stop: int
    baseline: FloatArray


def running_median(X: FloatArray, window: int) -> FloatArray:
    """Removes what lasts for half a `window` of rows or less, and keeps edges."""
    out = np.empty(X.shape)
    stretches_kernel.running_median(X, np.empty((window // 2 + 3, X.shape[1])), out)
    return out


def find_changes(X: FloatArray, times: IntArray, level: FloatArray, window: int) -> list[Change]:
    """The changes of at least `window` rows of `X`, which is free of the weekly pattern.

    `times` number the periods of the rows, and `level` is the mean curve, along which a change by
    a factor points. The clearest change is taken out of the rows, and the scan is repeated.
    """
    changes: list[Change] = []
    if len(X) < 3 * window:
        return changes
    course = running_median(X, window)
    smooth = course.copy()
    scan = _Scan(cell_means(X), cell_means(smooth), cell_means(level), times, window)
    # The longer window finds a change that is small beside the noise of a few periods.
    longer = constants.LONG_WINDOW * window
    for width in (window, longer)[: 1 + (len(X) >= 4 * longer)]:
        scan.set_window(width)
        while span := scan.next_span():
            (start, stop), offset = span, _offset(smooth, *span, 2 * window)
            smooth[start:stop] -= offset
            scan.remove(start, stop, cell_means(offset))
            if stop - start >= window:
                changes.append(Change(start, stop, course[start:stop] - offset))
    return sorted(changes, key=lambda change: change.start)


class _Scan:
    """The z-score of an edge at each row, along the whole curve and along each stretch of it.

    Edge t compares the `window` rows from t + window with as many before them.
    """

    def __init__(
        self, cells: FloatArray, smooth: FloatArray, level: FloatArray, times: IntArray, window: int
    ) -> None:
        self._smooth, self._times, self._window = smooth.copy(), times, window
        self._free, self._removed = np.ones(len(cells), bool), list[tuple[int, int]]()
        edges = self._edges()
        sizes = np.vecdot(edges, edges) + 1e-300
        usual = max(np.sort(sizes)[len(sizes) // 2], 1e-12 * sizes.max())
        metric = Metric.of(edges, np.minimum(1, 4 * usual / sizes) ** 2)
        directions = np.vstack([level, stretch_indicators(len(level))])
        self._unit = directions @ metric.precision / np.sqrt(metric.norms(directions))[:, None]
        steps = self._unit @ (cells[1:] - cells[:-1]).T
        self._noise = _upper_size(steps, 0.9) / _UPPER_DECILE

    def set_window(self, window: int) -> None:
        self._window = window
        z = self._unit @ self._edges().T
        # A short log's few edges may all be small by chance, but not smaller than its noise allows.
        least = np.maximum(self._noise / np.sqrt(2 * window), constants.EDGE_FLOOR)
        spread = np.maximum(_upper_size(z, 0.75) / _UPPER_QUARTILE, least)[:, None]
        spread[1:] *= constants.STRETCH_PENALTY
        self._filters, self._z = self._unit / spread, z / spread
        for span in self._removed:
            self._block(span)

    def _edges(self) -> FloatArray:
        sums, w = np.zeros((len(self._smooth) + 1, self._smooth.shape[1])), self._window
        np.cumsum(self._smooth, axis=0, out=sums[1:])
        # Across absent periods the seasons have had longer to move the level.
        elapsed = (self._times[2 * w - 1 :] - self._times[: 1 - 2 * w]) / (2 * w - 1)
        return np.asarray(
            (sums[2 * w :] - 2 * sums[w:-w] + sums[: -2 * w]) / (w * elapsed[:, None])
        )

    def remove(self, start: int, stop: int, offset: FloatArray) -> None:
        self._smooth[start:stop] -= offset
        self._z = self._filters @ self._edges().T
        self._removed.append((start, stop))
        self._block((start, stop))

    def _block(self, edges: tuple[int, int]) -> None:
        reach = self._window // 2
        for edge in edges:
            self._free[max(0, edge - reach) : edge + reach + 1] = False

    def next_span(self) -> tuple[int, int] | None:
        """The rows of the clearest change that is left."""
        window = self._window
        free = self._free[window : len(self._free) - window + 1]
        strength = np.abs(self._z).max(axis=0) * free
        if strength.max() < constants.EDGE_PAIR / np.sqrt(2):
            return None
        nearby = (np.arange(len(free))[:, None] + np.arange(window) - window // 2).clip(
            0, len(free) - 1
        )
        peaks = (strength == strength[nearby].max(axis=1)) & (strength > constants.EDGE_LEAST)
        for edges, z in self._pairs(np.flatnonzero(peaks)):
            if span := self._between(edges, self._filter(z)):
                free[edges] = False
                return span
        at = int(strength.argmax())
        free[at] = False
        return self._after(at) if strength[at] > constants.EDGE_ALONE else None

    def _pairs(self, peaks: IntArray) -> Iterator[tuple[IntArray, FloatArray]]:
        """Edges of which the second undoes the first, and their joint scores; the best first."""
        longest = min(constants.LONGEST_PAIR * self._window, len(self._free) // 2)
        gaps = peaks - peaks[:, None]
        edges = peaks[np.array(np.nonzero((gaps > 0) & (gaps <= longest)))]
        opening, closing = self._z[:, edges[0]], self._z[:, edges[1]]
        joint = (opening - closing) / np.sqrt(2)
        misfit = np.abs(opening + closing).max(axis=0) / np.sqrt(2)
        # A long change has had more chances to find a closing edge.
        chances = ((edges[1] - edges[0]) / self._window).clip(1)
        strength = np.sqrt((np.square(joint).max(axis=0) - 2 * np.log(chances)).clip(0))
        merit = strength - misfit / 2
        fits = np.flatnonzero((strength > constants.EDGE_PAIR) & (misfit < strength / 2 + 1))
        for pair in fits[np.argsort(-merit[fits], kind="stable")]:
            yield edges[:, pair], joint[:, pair]

    def _filter(self, z: FloatArray) -> FloatArray:
        """The one along which an edge with these scores rises most."""
        best = int(np.abs(z).argmax())
        return np.asarray(np.sign(z[best]) * self._filters[best])

    def _crossing(self, at: int, along: FloatArray) -> tuple[int, float]:
        """The row at which the level rises past the middle of edge `at`, and that middle."""
        rows = slice(at, at + 2 * self._window)
        before, after = (self._smooth[rows] @ along).reshape(2, -1).mean(axis=1)
        middle, half = (before + after) / 2, abs(after - before) / 2
        sides = (self._smooth[rows] @ along - middle).clip(-half, half)
        return at + 1 + int(np.cumsum(sides[:-1]).argmin()), middle

    def _between(self, edges: IntArray, along: FloatArray) -> tuple[int, int] | None:
        """The rows between two edges, if the level stays up there and they are a new change.

        Changes may lie within each other, but not half so.
        """
        start, rise = self._crossing(int(edges[0]), along)
        stop, fall = self._crossing(int(edges[1]), -along)
        above = self._smooth[start:stop] @ along > min(rise, -fall)
        if start >= stop or above.mean() <= 0.75:
            return None
        for first, last in self._removed:
            early, late = (
                np.sign(gap) * (abs(gap) > self._window // 2)
                for gap in (start - first, stop - last)
            )
            overlaps = min(stop, last) - max(start, first) > self._window // 2
            again = max(abs(start - first), abs(stop - last)) < self._window
            if again or (overlaps and early * late > 0):
                return None
        return start, stop

    def _after(self, at: int) -> tuple[int, int]:
        """The rows after a lone edge for which the level stays past its middle."""
        along, n = self._filter(self._z[:, at]), len(self._free)
        edge, middle = self._crossing(at, along)
        if edge < min(4 * self._window, n / 4):  # then the start of the log is what is odd
            return 0, edge
        stop = edge + 1 + int(np.cumsum(np.sign(self._smooth[edge:] @ along - middle)).argmax())
        # A return that takes longer is the work of the seasons.
        faded = stop - edge < constants.FADE * self._window and stop <= n - self._window
        return edge, stop if faded else n


def _upper_size(table: FloatArray, level: float) -> FloatArray:
    """That quantile of each row's absolute values."""
    sizes = np.abs(table)
    sizes.sort(axis=1)
    return sizes[:, int(level * (table.shape[1] - 1))]


def _offset(smooth: FloatArray, start: int, stop: int, reach: int) -> FloatArray:
    """The mean step at the change's edges, from rows near enough to share their season."""
    inside = smooth[start:stop]
    sides = (inside[:reach], smooth[:start][-reach:]), (inside[-reach:], smooth[stop:][:reach])
    steps = [within.mean(axis=0) - beside.mean(axis=0) for within, beside in sides if len(beside)]
    return np.asarray(np.mean(steps, axis=0))
