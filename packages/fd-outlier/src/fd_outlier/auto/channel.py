"""Learn what is ordinary in one channel, and judge curves by it."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.data.grid import Grid
from fd_core.kernels.moments import envelope
from fd_core.stats.spread import ROUNDING, FlatPoints
from fd_outlier.auto import naming
from fd_outlier.auto.calibration import FLOOR_EVIDENCE, Scales, strongest
from fd_outlier.auto.features import Describer
from fd_outlier.auto.ranges import gathered, in_ranges
from fd_outlier.auto.screening import PATTERN_SHARE, all_but_suspects, screen
from fd_outlier.auto.views import MAX_ANCHORS, STATISTICS, Anchors, Measures

LEAST_DISTINCT = 6
PASSES = 3
# Two points have no bends and no timing, and their other views nearly coincide, so the fence
# allows for more false alarms than they can raise.
SHORT_GAIN = 1.3
# The evidence of a curve that differs, however little, where the reference never does.
UNHEARD_OF = 10.0


class Verdict(NamedTuple):
    """Of each curve: the evidence against it, the index of its kind, and its views."""

    evidence: FloatArray
    kinds: IntArray
    views: dict[str, FloatArray]


class Copies:
    """Curves that recur exactly, such as the zeros of a closed shop, and are normal as they are."""

    def __init__(self, curves: FloatArray) -> None:
        self._curves = curves
        self._unit = float(np.ptp(curves) or np.abs(curves).max() or 1.0)
        self._tolerance = 2 * ROUNDING * np.abs(curves).max()

    def _gaps(self, X: FloatArray) -> FloatArray:
        return np.array([np.abs(X - curve).max(axis=1) for curve in self._curves])

    def contains(self, X: FloatArray) -> BoolArray:
        same: BoolArray = self._gaps(X).min(axis=0) <= self._tolerance
        return same

    def judge(self, X: FloatArray) -> Verdict:
        gaps = self._gaps(X).min(axis=0)
        evidence = np.where(gaps > self._tolerance, UNHEARD_OF + np.log1p(gaps / self._unit), 0)
        views = {name: np.zeros(len(X)) for name in STATISTICS} | {"peak": gaps / self._unit}
        return Verdict(evidence, np.full(len(X), naming.SHAPE), views)

    def locate(self, X: FloatArray) -> tuple[IntArray, FloatArray]:
        typical = self._curves[self._gaps(X).argmin(axis=0)]
        points = np.abs(X - typical).argmax(axis=1)
        return points, typical[np.arange(len(X)), points]


class Channel:
    """The anchors and scales of distinct curves `X`, which are in random order.

    Unless they are `clean`, suspects are never anchors, since even a few outliers among those would
    vouch for each other. Where outliers prove to be many, the anchors are sifted again.

    Attributes
    ----------
    own : Verdict
        That of `X`.
    """

    def __init__(
        self, X: FloatArray, grid: Grid, clean: bool, copies: Copies | None, crowding: float
    ) -> None:
        self.n_curves, self._copies = len(X), copies
        self._describe = Describer(X[:MAX_ANCHORS], grid)
        features = in_ranges(lambda rows: self._describe(X[rows]), X)
        ordinary = core = np.ones(len(X), bool) if clean else screen(features, crowding)
        for _ in range(PASSES):
            self._anchors = Anchors(self._describe, X, features, np.flatnonzero(core))
            found = in_ranges(lambda rows: self._anchors.measure(X[rows], features.take(rows)), X)
            views = found.views
            if clean:
                self._scales = Scales.of(views, self._anchors.floors, ordinary)
                break
            self._scales, ordinary = Scales.despite_outliers(
                views, self._anchors.floors, ordinary, crowding
            )
            if np.mean(core & ~ordinary) <= 0.02 and np.mean(ordinary) >= 0.92:
                break
            core = core & ordinary & all_but_suspects(strongest(self._scales.evidence(views)), 2.0)
        # A copy of the anchors alone is made only if it frees much.
        self._curves, self._rows = X, self._anchors.rows
        if 2 * len(self._rows) < len(X):
            self._curves, self._rows = gathered(X, self._rows), np.arange(len(self._rows))
        self._flat = _surely_flat(X, np.flatnonzero(ordinary))
        self.own = self._verdict(X, found)

    def _departure(self, X: FloatArray) -> FloatArray:
        """Above 1 for a curve that differs where the reference is flat, else −inf."""
        assert self._flat
        return self._flat.outlyingness(X, np.full(X.shape[1], self._describe.unit))

    def _in_curves(self, found: Measures) -> Measures:
        return found._replace(neighbours=self._rows[found.neighbours])

    def _verdict(self, X: FloatArray, found: Measures) -> Verdict:
        by_view = self._scales.evidence(found.views, SHORT_GAIN if X.shape[1] == 2 else 1)
        evidence = strongest(by_view)
        kinds = naming.name(X, self._curves, self._in_curves(found), by_view)
        if self._flat:
            departure = self._departure(X)
            off = departure > 0
            # Whatever else is faintly odd about such a curve is not why it is flagged.
            kinds[off & (evidence < FLOOR_EVIDENCE)] = naming.SHAPE
            evidence[off] = np.maximum(evidence[off], UNHEARD_OF + np.log(departure[off]))
        if self._copies:
            evidence[self._copies.contains(X)] = 0
        return Verdict(evidence, kinds, found.views)

    def judge(self, X: FloatArray) -> Verdict:
        return self._verdict(X, self._anchors.measure(X, self._describe(X)))

    def locate(self, X: FloatArray) -> tuple[IntArray, FloatArray]:
        found = self._anchors.measure(X, self._describe(X))
        verdict = self._verdict(X, found)
        edges = self._describe.probe_edges
        points, typical = naming.place(
            X, self._curves, self._in_curves(found), verdict.kinds, edges
        )
        if self._flat:
            rows = np.flatnonzero((verdict.kinds == naming.SHAPE) & (self._departure(X) > 0))
            gaps = np.abs(X[rows] - self._curves[self._rows[0]]) * ~self._flat.varying
            points[rows] = gaps.argmax(axis=1)
            typical[rows] = self._curves[self._rows[0], points[rows]]
        return points, typical


def _flat_points(X: FloatArray, rows: IntArray) -> FlatPoints | None:
    """Those of the curves at `rows`, if there are any."""
    for some in rows[:4], rows:  # a few curves nearly always settle it
        if not (flat := FlatPoints.of(*envelope(X, some))).exist:
            return None
    return flat


def _surely_flat(X: FloatArray, rows: IntArray) -> FlatPoints | None:
    """The points at which no curve differs, unless that may be chance, as with rare counts."""
    if not (flat := _flat_points(X, rows)):
        return None
    # If a point is one or two curves short of flat, then the next curve may well break a flat one.
    ordered = np.sort(X[np.ix_(rows, flat.varying)], axis=0)
    nearly = (ordered[0] == ordered[-3]) | (ordered[2] == ordered[-1]) | (ordered[1] == ordered[-2])
    return None if nearly.any() else flat


def _equal_rows(X: FloatArray) -> list[list[int]]:
    """The rows of each distinct curve, in the order of their first."""
    for stride in 1 + X.shape[1] // 16, 1:  # a few points nearly always tell all curves apart
        rows_of: dict[int, list[int]] = {}
        for row, curve in enumerate(X[:, ::stride] + 0.0):
            rows_of.setdefault(hash(curve.tobytes()), []).append(row)
        if stride == 1 or len(rows_of) == len(X):
            break
    return list(rows_of.values())


def learn_channel(X: FloatArray, grid: Grid, clean: bool) -> Channel | Copies:
    """The model of one channel's curves, which are in random order."""
    if (flat := _flat_points(X, np.arange(len(X)))) and not flat.varying.any():
        return Copies(X[:1])
    # Copies are each other's neighbours at distance 0, which would leave the others no scale.
    groups = _equal_rows(X)
    common = [rows for rows in groups if len(rows) >= max(PATTERN_SHARE * len(X), 3)]
    copies = Copies(X[[rows[0] for rows in common]]) if common else None
    others = 1 - sum(map(len, common)) / len(X)
    if copies and others < PATTERN_SHARE:
        return copies
    distinct = X if len(groups) == len(X) else X[[rows[0] for rows in groups]]
    if len(distinct) < LEAST_DISTINCT:
        return Copies(distinct)
    # Without the copies, outliers are a larger share of the curves; a median bears up to half.
    return Channel(distinct, grid, clean, copies, crowding=min(1 / others, 2.3))
