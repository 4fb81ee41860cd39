"""Changes that last: an abrupt edge, and the opposite edge or the end of the log.

Seasons and weather also move the level. They set the scale by which an edge is measured.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.context import constants
from fd_outlier.context.cells import Metric, cell_means, stretch_indicators

_UPPER_QUARTILE, _UPPER_DECILE = 1.15, 1.645  # of |z|


class Change(NamedTuple):
    """The rows from `start` to before `stop` differ by `offset` from what they would have been."""

    start: int
    stop: int
    offset: FloatArray


def running_median(X: FloatArray, window: int) -> FloatArray:
    """Removes what lasts for half a `window` of rows or less, and keeps edges."""
    from scipy.ndimage import median_filter

    h = window // 2 + 1
    P = np.pad(X.T, ((0, 0), (h, h)), "reflect")
    return median_filter(P.ravel(), 2 * h + 1).reshape(P.shape)[:, h:-h].T.copy()


def find_changes(X: FloatArray, level: FloatArray, window: int) -> list[Change]:
    """The changes of at least `window` rows of `X`, which is free of the weekly pattern.

    `level` is the mean curve, along which a change by a factor points. The clearest change is
    taken out of the rows, and the scan is repeated.
    """
    if len(X) < 3 * window:
        return []
    smooth = running_median(X, window)
    scan = _Scan(cell_means(X), cell_means(smooth), cell_means(level), window)
    changes = []
    while span := scan.next_span():
        change = Change(*span, _offset(smooth, *span, window))
        smooth[change.start : change.stop] -= change.offset
        scan.remove(change)
        if change.stop - change.start >= window:
            changes.append(change)
    return sorted(changes, key=lambda change: change.start)


class _Scan:
    """The z-score of an edge at each row, along the whole curve and along each stretch of it.

    Edge t compares the `window` rows from t + window with as many before them.
    """

    def __init__(self, cells: FloatArray, smooth: FloatArray, level: FloatArray, window: int):
        self._smooth, self._window = smooth.copy(), window
        self._free, self._removed = np.ones(len(cells), bool), list[Change]()
        edges = self._edges()
        sizes = np.einsum("ij,ij->i", edges, edges) + 1e-300
        usual = max(np.sort(sizes)[len(sizes) // 2], 1e-12 * sizes.max())
        metric = Metric.of(edges, np.minimum(1, 4 * usual / sizes) ** 2)
        directions = np.vstack([level, stretch_indicators(len(level))])
        filters = directions @ metric.precision / np.sqrt(metric.norms(directions))[:, None]
        z = filters @ edges.T
        spread = np.sort(np.abs(z), axis=1)[:, 3 * len(edges) // 4] / _UPPER_QUARTILE
        # A short log's few edges may all be small by chance, but not smaller than its noise allows.
        steps = np.sort(np.abs(filters @ np.diff(cells, axis=0).T), axis=1)[
            :, 9 * len(cells) // 10 - 1
        ]
        spread = np.maximum(spread, steps / (_UPPER_DECILE * np.sqrt(2 * window)))
        spread = np.maximum(spread, constants.EDGE_FLOOR)[:, None]
        spread[1:] *= constants.STRETCH_PENALTY
        self._filters, self._z = filters / spread, z / spread

    def _edges(self) -> FloatArray:
        sums, w = np.zeros((len(self._smooth) + 1, self._smooth.shape[1])), self._window
        np.cumsum(self._smooth, axis=0, out=sums[1:])
        return np.asarray((sums[2 * w :] - 2 * sums[w:-w] + sums[: -2 * w]) / w)

    def remove(self, change: Change) -> None:
        self._removed.append(change)
        self._smooth[change.start : change.stop] -= cell_means(change.offset)
        self._z, reach = self._filters @ self._edges().T, self._window // 2
        for edge in change.start, change.stop:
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
        """The rows between two edges, if the level stays up there and no change ends among them."""
        start, rise = self._crossing(int(edges[0]), along)
        stop, fall = self._crossing(int(edges[1]), -along)
        reach = self._window // 2
        crosses = any(
            start + reach < a < stop - reach < b - 2 * reach
            or a + 2 * reach < start + reach < b < stop - reach
            for a, b, _ in self._removed
        )
        above = self._smooth[start:stop] @ along > min(rise, -fall)
        return (start, stop) if start < stop and not crosses and above.mean() > 0.75 else None

    def _after(self, at: int) -> tuple[int, int]:
        """The rows after a lone edge for which the level stays past its middle."""
        along, n = self._filter(self._z[:, at]), len(self._free)
        edge, middle = self._crossing(at, along)
        if edge < min(4 * self._window, n / 4):  # then the start of the log is what is odd
            return 0, edge
        stop = edge + 1 + int(np.cumsum(np.sign(self._smooth[edge:] @ along - middle)).argmax())
        return edge, n if n - stop < self._window else stop


def _offset(smooth: FloatArray, start: int, stop: int, window: int) -> FloatArray:
    """The mean step at the change's edges, from rows near enough to share their season."""
    reach, inside = 2 * window, smooth[start:stop]
    sides = (inside[:reach], smooth[:start][-reach:]), (inside[-reach:], smooth[stop:][:reach])
    steps = [within.mean(axis=0) - beside.mean(axis=0) for within, beside in sides if len(beside)]
    return np.asarray(np.mean(steps, axis=0))
