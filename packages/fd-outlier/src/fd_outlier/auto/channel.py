"""Learn what is normal in one channel, and score curves by it."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.data.grid import Grid
from fd_core.kernels.moments import envelope
from fd_core.parallel import map_ranges
from fd_core.stats.spread import ROUNDING, FlatPoints
from fd_outlier.auto import constants as c
from fd_outlier.auto.calibration import Scales
from fd_outlier.auto.differences import sensor_limits
from fd_outlier.auto.features import LARGEST, Encoder, Features, enough_of
from fd_outlier.auto.local_faults import with_local_faults
from fd_outlier.auto.screening import all_but_suspects, of_usual_magnitude, screen
from fd_outlier.auto.views import Anchors
from fd_outlier.reasons import Diagnosis, diagnose

T = TypeVar("T")


def in_ranges(function: Callable[[slice], T], X: FloatArray) -> list[T]:
    """`function` of ranges of curves, on threads; each is long enough to hide Python's overhead."""
    step = min(1 + c.RANGE_VALUES // X.shape[-1], c.MAX_SAMPLE // 2)
    return map_ranges(function, len(X), c.MAX_ANCHORS * c.OUTLINE_CELLS + X.shape[-1], step)


def _bounded(scale: FloatArray | float, residual: FloatArray) -> FloatArray:
    """`scale`, raised where squares of the standardised residuals could overflow."""
    return np.asarray(np.maximum(scale, np.abs(residual).max(axis=1, keepdims=True) / LARGEST))


class ChannelScores(NamedTuple):
    """Each curve's z-score, and a row for each view."""

    z: FloatArray
    views: FloatArray


class Copies:
    """Curves that recur exactly, such as the zeros of a closed shop, and are normal as they are."""

    def __init__(self, curves: FloatArray) -> None:
        self._curves = curves
        self.unit = float(np.ptp(curves) or np.abs(curves).max() or 1.0)
        self._tolerance = 2 * ROUNDING * np.abs(curves).max()

    def _gaps(self, observed: FloatArray) -> FloatArray:
        return np.array([np.nanmax(np.abs(observed - curve), axis=1) for curve in self._curves])

    def contains(self, observed: FloatArray) -> BoolArray:
        same: BoolArray = self._gaps(observed).min(axis=0) <= self._tolerance
        return same

    def score(self, X: FloatArray, observed: FloatArray) -> ChannelScores:
        gaps, views = self._gaps(observed).min(axis=0), np.zeros((len(c.VIEWS), len(X)))
        views[0] = gaps / self.unit
        z = np.where(gaps > self._tolerance, c.NEVER_SEEN + np.log1p(views[0]), 0)
        return ChannelScores(z, views)

    def expected(self, X: FloatArray) -> FloatArray:
        typical: FloatArray = self._curves[self._gaps(X).argmin(axis=0)]
        return typical

    def diagnose(self, X: FloatArray, observed: FloatArray) -> tuple[FloatArray, Diagnosis]:
        expected = self.expected(observed)
        # A repeated value is no fault where the copies repeat too.
        rate = np.where(np.diff(expected) == 0, 1, 1 / c.MAX_ANCHORS)
        scale = _bounded(self.unit, X - expected)
        return expected, diagnose(observed, expected, scale, repeat_rate=rate)


class Channel:
    """The anchors and scales of distinct curves `X`, which are in random order.

    Unless they are `clean`, suspects are never anchors, since even a few outliers among those would
    vouch for each other. `observed` is `X` before its gaps were filled.

    Attributes
    ----------
    own : ChannelScores
        Those of `X`.
    """

    def __init__(
        self,
        X: FloatArray,
        observed: FloatArray,
        encoder: Encoder,
        clean: bool,
        copies: Copies | None,
        crowding: float,
    ) -> None:
        self._curves, self._encoder, self._copies = X, encoder, copies
        self.unit = encoder.unit
        parts = in_ranges(lambda rows: encoder(X[rows]), X)
        features = Features._make(map(np.concatenate, zip(*parts, strict=True)))
        inliers = core = np.ones(len(X), bool) if clean else screen(features, crowding)
        for _ in range(1 if clean else 2):
            self._anchors = Anchors(encoder, X, features, np.flatnonzero(core))
            views = self._measure(observed, features)
            self._scales = Scales(
                views, c.VIEWS, self._anchors.floors, inliers, clean, encoder.ties, crowding
            )
            inliers = self._scales.inliers
            lost, outlying = np.mean(core & ~inliers), np.mean(~inliers)
            if lost <= c.MANY_OUTLIERS / 4 and outlying <= c.MANY_OUTLIERS:
                break
            core = core & inliers & all_but_suspects(self._scales.score(views), 2 * c.SUSPECT_Z)
        self._flat = _surely_flat(X, np.flatnonzero(inliers))
        self.own = self._scores(observed, views)

    def _measure(self, observed: FloatArray, features: Features) -> FloatArray:
        measure = self._anchors.measure
        return np.hstack(in_ranges(lambda at: measure(observed[at], features.take(at)), observed))

    def _scores(self, observed: FloatArray, views: FloatArray) -> ChannelScores:
        z = self._scales.score(views)
        if self._flat:
            departure = self._flat.outlyingness(observed, np.full(observed.shape[1], self.unit))
            off = departure > 0
            z[off] = np.maximum(z[off], c.NEVER_SEEN + np.log(departure[off]))
        if self._copies:
            z[self._copies.contains(observed)] = 0
        return ChannelScores(z, views)

    def score(self, X: FloatArray, observed: FloatArray) -> ChannelScores:
        return self._scores(observed, self._anchors.measure(observed, self._encoder(X)))

    def expected(self, X: FloatArray) -> FloatArray:
        """The mean of each curve's neighbours; for a copy, itself."""
        neighbours = self._anchors.rows[self._anchors.neighbours(self._encoder(X).outline)[1]].T
        typical = np.asarray(sum(self._curves[rows] for rows in neighbours) / len(neighbours))
        return np.where(self._copies.contains(X)[:, None], X, typical) if self._copies else typical

    def diagnose(self, X: FloatArray, observed: FloatArray) -> tuple[FloatArray, Diagnosis]:
        """The expected curves, and how the `observed` ones depart from them."""
        encoder, expected = self._encoder, self.expected(X)
        some = self._curves[self._anchors.rows[: enough_of(X)]]
        scale = np.sqrt(np.square(some - self.expected(some)).mean(axis=0))
        scale = _bounded(scale + c.RESOLUTION * (scale.mean() or self.unit), X - expected)
        scores = self.score(X, observed)
        z = self._scales.z(scores.views)[0]
        if self._flat:  # if the flat points set the score, the fault lies there
            alone = scores.z > np.maximum(self._scales.score(scores.views), 0)
            observed = np.where(alone[:, None] & self._flat.varying, np.nan, observed)
        rate = np.where(np.isin(observed[:, 1:], encoder.limits), 1, encoder.repeats.rate)
        if X.shape[1] <= 2:  # no second differences
            return expected, diagnose(observed, expected, scale, repeat_rate=rate)
        neighbours = self._anchors.neighbours(encoder(X).outline)[1]
        steps = self._anchors.roughness.scan(observed, neighbours, encoder.limits, keep=True)[1]
        roughness = np.exp(-c.SMOOTH_DRIFT - steps[:, 1].mean(axis=1, dtype=np.float64))
        found = diagnose(observed, expected, scale, roughness=roughness, repeat_rate=rate)
        views = dict(zip(c.VIEWS, z, strict=True))
        return expected, with_local_faults(found, observed - expected, steps, views)


def _flat_points(X: FloatArray, rows: IntArray) -> FlatPoints | None:
    """Those of the curves at `rows`, if there are any."""
    for some in rows[: c.LEAST_DISTINCT], rows:  # a few curves nearly always settle it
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


def _equal_rows(X: FloatArray, rows: IntArray) -> list[list[int]]:
    """Those of `rows` that hold each distinct curve, in the order of their first."""
    for stride in 1 + X.shape[1] // c.COARSE_CELLS, 1:  # a few points nearly always settle it
        rows_of: dict[int, list[int]] = {}
        for row, curve in zip(rows.tolist(), X[rows, ::stride] + 0.0, strict=True):
            rows_of.setdefault(hash(curve.tobytes()), []).append(row)
        if stride == 1 or len(rows_of) == len(rows):
            break
    return list(rows_of.values())


def learn_channel(X: FloatArray, observed: FloatArray, grid: Grid, clean: bool) -> Channel | Copies:
    """The model of one channel's curves `X`, which are in random order."""
    if (flat := _flat_points(X, np.arange(len(X)))) and not flat.varying.any():
        return Copies(X[:1])
    lowest, highest = X.min(axis=1), X.max(axis=1)
    rows = np.flatnonzero(clean | of_usual_magnitude(X, highest - lowest))
    # Copies are each other's neighbours at distance 0, which would leave the others no scale.
    groups = _equal_rows(X, rows)
    least = max(c.PATTERN_SHARE * len(rows), c.LEAST_GROUP)
    common = [group for group in groups if len(group) >= least]
    copies = Copies(X[[group[0] for group in common]]) if common else None
    others = len(rows) - sum(map(len, common))
    distinct = [group[0] for group in groups]
    if len(distinct) < c.LEAST_DISTINCT:
        return copies if copies and others <= max(1, c.RARE_SHARE * len(X)) else Copies(X[distinct])
    limits = sensor_limits(lowest[rows], highest[rows])
    if len(distinct) < len(X):
        X, observed = X[distinct], observed[distinct]
    encoder = Encoder(X[: c.MAX_ANCHORS], observed[: c.MAX_ANCHORS], grid, limits)
    # Without the copies, outliers are a larger share of the curves; a median bears less than half.
    crowding = 1 / max(others / len(rows), 2 * c.PATTERN_SHARE)
    return Channel(X, observed, encoder, clean, copies, crowding)
