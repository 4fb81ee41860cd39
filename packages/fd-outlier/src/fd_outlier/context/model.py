"""Judge the periods of one channel: predict each from the others, test it, reweight, repeat."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context import constants
from fd_outlier.context.changes import Change, find_changes
from fd_outlier.context.holidays import HolidayCustom
from fd_outlier.context.residuals import LocalScale, second_differences
from fd_outlier.context.screening import Screen
from fd_outlier.context.series import Series
from fd_outlier.context.smoother import Basis, Smoother, Term
from fd_outlier.context.statistics import (
    Tails,
    Whitened,
    normal_surprise,
    repeat_rates,
    stuck_surprise,
    texture_statistics,
)
from fd_outlier.context.structure import Structure

N_TESTS = 10
# Holidays differ from each other more than weekdays do.
_HOLIDAY_SCALE = 1.5


class Judgement(NamedTuple):
    """What the model says of each period of one channel, in the units of its values.

    Attributes
    ----------
    surprise : ndarray of shape (n_periods,)
        -log of the least p-value among the `N_TESTS` tests.
    expected, lower, upper : ndarray of shape (n_periods, n_points)
        The band is two deviations to each side, before the roots are undone.
    ran_like : ndarray of int
        The weekday that the period resembles rather than its own, or -1.
    roughness, repeat_rate : ndarray
        For `diagnose`.
    """

    surprise: FloatArray
    expected: FloatArray
    lower: FloatArray
    upper: FloatArray
    ran_like: IntArray
    roughness: FloatArray
    repeat_rate: FloatArray


@dataclass(frozen=True)
class _Round:
    """`level` is the `mean` with the transform's centre added back."""

    mean: FloatArray
    level: FloatArray
    scale: FloatArray
    whitened: Whitened


class Model:
    """The model of one channel. It learns from the usable periods, and judges all."""

    def __init__(self, series: Series, screen: Screen, basis: Basis) -> None:
        self.series, self._screen, self._basis = series, screen, basis
        self._ordinary: BoolArray = screen.usable & ~series.holidays
        if np.count_nonzero(self._ordinary) < constants.MIN_PERIODS:
            self._ordinary = screen.usable
            self.series = replace(series, holidays=np.zeros(len(series), bool))
        self.structure = Structure.of(self.series, self._ordinary)
        # A Monday that ran like a Tuesday is no finding, so alike weekdays share one profile.
        self.day_types = self.structure.day_types()
        alike = self.day_types[:, None] == self.day_types
        self._profiles = alike @ self.structure.profiles / alike.sum(axis=1, keepdims=True)
        # Each type is named by its last weekday, so that a weekend is a Sunday.
        self._examples = np.flatnonzero(~np.triu(alike, 1).any(axis=1))
        self.window = constants.EDGE_PERIODS[series.length]
        self.changes: list[Change] = []
        if basis != "distant":
            level = np.asarray(self.structure.transform.centre)
            times = series.days[self.structure.rows] // series.length
            self.changes = find_changes(self.structure.rest, times, level, self.window)
        settled = self._ordinary.copy()
        for change in self.changes:
            settled[self.structure.rows[change.start : change.stop]] &= self._is_norm(change)
        self._ordinary = _if_enough(settled, self._ordinary)
        # Blank periods, such as dry days, say nothing of how far the others stray.
        varying = _if_enough(self._ordinary & ~screen.flat, self._ordinary)
        self._tails = Tails(varying, constants.TAIL_QUANTILES[series.length])
        # Identical periods leave residuals of rounding alone, which must not look large.
        centre, inverse = self.structure.transform.centre, self.structure.transform.inverse
        spread, size = float(np.abs(self.structure.rest).max()), float(np.abs(centre).max())
        least = 1e-6 * spread + 1e-12 * size or 1.0
        self._least = least, float(np.abs(inverse(least + spread) - inverse(spread)).max())

    def _is_norm(self, change: Change) -> bool:
        """A short change is not learnt from, unless a forecast has to start from it."""
        ongoing = self._basis == "earlier" and change.stop == len(self.structure.rows)
        return ongoing or change.stop - change.start >= 2 * self.window

    def _breaks(self) -> list[int]:
        """The rows at which a change that became the norm starts or stops."""
        rows = self.structure.rows
        lasting = filter(self._is_norm, self.changes)
        return [int(rows[e]) for c in lasting for e in (c.start, c.stop) if e < len(rows)]

    def judge(self, n_points: int | None = None) -> Judgement:
        """`n_points` limits the tests to that many leading points, for an unfinished period."""
        series, structure, breaks = self.series, self.structure, self._breaks()
        loadings, profiles = structure.contrasts[series.weekdays], self._profiles
        own = profiles[series.weekdays]
        weights = self._first_weights(breaks)
        smoother, scaler = self._smoothers(loadings, breaks)
        basis: Basis = "others" if self._basis == "earlier" else self._basis
        first = self._round(smoother, scaler, weights, basis, slice(None))
        surprise = np.maximum(*self._test_shape(first, own, slice(None))[:2])
        weights = self._ordinary / (1 + (surprise.clip(0) / constants.HALF_WEIGHT) ** 6)
        if series.holidays.any():
            custom = HolidayCustom.of(series, profiles, first.whitened, self._screen.usable)
            smoother, scaler = self._smoothers(custom.blend(structure.contrasts, series), breaks)
            own = custom.blend(profiles, series)

        del first  # a long log's arrays are large
        points = slice(n_points)
        final = self._round(smoother, scaler, weights, self._basis, points)
        surprise, other_day, weekday = self._test_shape(final, own, points)
        shifted = self._test_shift(final, points)
        rows = np.flatnonzero(
            (other_day > constants.HALF_WEIGHT) & (other_day > shifted) & (weekday >= 0)
        )
        change, residuals = (
            profiles[weekday[rows]] - own[rows],
            structure.Y[rows] - final.mean[rows],
        )
        rows = rows[_accounts_for(change[:, points], residuals[:, points])]
        ran_like = np.full(len(series), -1)
        ran_like[rows] = weekday[rows]
        inverse = structure.transform.inverse
        expected = inverse(final.mean)
        texture, roughness, rates = self._test_texture(expected, scaler, weights, points)
        surprise = np.max([surprise, other_day, shifted, texture], axis=0)
        lower, upper = inverse(final.mean - 2 * final.scale), inverse(final.mean + 2 * final.scale)
        if structure.transform.root:
            floor = min(0.0, np.fmin.reduce(series.values[self._ordinary], None))
            expected, lower, upper = (
                np.maximum(curve, floor) for curve in (expected, lower, upper)
            )
        idle = self._screen.idle
        surprise[idle] = expected[idle] = lower[idle] = 0
        upper[idle] = np.fmax(series.values[idle], 0)
        expected[np.abs(expected) < self._least[1]] = 0
        return Judgement(surprise, expected, lower, upper, ran_like, roughness, rates)

    def _first_weights(self, breaks: list[int]) -> FloatArray:
        """Low for periods far from their weekday's profile at the season's level."""
        rows, rest = self.structure.rows, self.structure.rest
        starts = np.searchsorted(rows, breaks).tolist()
        terms = [Term(1.0, constants.DIFFUSE, breaks=starts), Term(1.0, *constants.SEASON)]
        level = Smoother.of(terms, self.series.days[rows]).predict(
            rest, np.ones(len(rows)), "others"
        )
        squares = np.square(rest - level[0]).sum(axis=1) + 1e-300
        weights = np.zeros(len(self.series))
        weights[rows] = np.minimum(1, 4 * np.sort(squares)[len(rows) // 2] / squares) ** 2
        return weights * self._ordinary

    def _smoothers(self, loadings: FloatArray, breaks: list[int]) -> tuple[Smoother, LocalScale]:
        terms = self.structure.terms(loadings, breaks, weather=self._basis != "distant")
        days = self.series.days
        return Smoother.of(terms, days), LocalScale.of(days, loadings[:, 0], self._basis)

    def _round(
        self,
        smoother: Smoother,
        scaler: LocalScale,
        weights: FloatArray,
        basis: Basis,
        points: slice,
    ) -> _Round:
        mean, variance = smoother.predict(self.structure.Y, weights, basis)
        residuals = self.structure.Y - mean
        residuals[np.abs(residuals) < self._least[0]] = 0
        inflation = np.sqrt(1 + variance)[:, None]
        scale = scaler(residuals / inflation, weights, self._least[0])
        scale *= inflation
        scale[self.series.holidays] *= _HOLIDAY_SCALE
        whitened = Whitened.of(residuals[:, points], scale[:, points], weights, self._tails.usable)
        return _Round(mean, mean + self.structure.transform.centre, scale, whitened)

    def _test_shape(
        self, fit: _Round, own: FloatArray, points: slice
    ) -> tuple[FloatArray, FloatArray, IntArray]:
        """The largest calibrated surprise on cells; that for another type of day, and its weekday.

        `own` is each period's weekday profile.
        """
        statistics, tries = fit.whitened.shape_statistics(fit.level[:, points])
        surprise = self._tails.largest_surprise(statistics, tries)
        # Holidays would make this tail heavy, and they are the finding, so it is not calibrated.
        if self.series.length == 7 and fit.level.shape[1] % 7 == 0:
            own, alternatives = fit.level, _with_a_day_of_rest(fit.level)
            z = (
                fit.whitened.towards(own[:, points], alternatives[..., points])[0]
                * ~self.series.holidays
            )
            return surprise, normal_surprise(z, 1, len(self.structure.rows)), np.full(len(z), -1)
        z, like = fit.whitened.towards(own[:, points], self._profiles[self._examples, None, points])
        return surprise, normal_surprise(z, 1, len(self.structure.rows)), self._examples[like]

    def _test_shift(self, fit: _Round, points: slice) -> FloatArray:
        """Not calibrated either, since nearly all periods score 0."""
        level = fit.level[:, points]
        lag = max(1, round(constants.SHIFT_HOURS / (24 * self.series.length) * fit.mean.shape[1]))
        shifted = np.array([np.roll(level, lag, axis=1), np.roll(level, -lag, axis=1)])
        z = fit.whitened.towards(level, shifted)[0]
        return normal_surprise(z, constants.SHIFT_TRIES, len(self.structure.rows))

    def _test_texture(
        self, expected: FloatArray, scaler: LocalScale, weights: FloatArray, points: slice
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The largest surprise among a spike, noise and a stuck sensor; and what names them."""
        X = self.series.values
        bends = second_differences((X - expected)[:, points])
        bends[np.abs(bends) < 4 * self._least[1]] = 0
        bends /= scaler(bends, weights, self._least[1])
        bends[self.series.holidays] /= _HOLIDAY_SCALE
        statistics, tries, roughness = texture_statistics(bends)
        rates = repeat_rates(X, expected, weights, self.series.weekdays)
        stuck = stuck_surprise(rates[:, : bends.shape[1] - 1])
        stuck = self._tails.calibrate(stuck[None], stuck[None] - np.log(X.shape[1]))[0]
        # A run that is ordinary in this log must not name another fault.
        rates[stuck < constants.HALF_WEIGHT / 2] = 1
        rates[self._screen.faulty & self._screen.flat] = np.exp(-constants.DEAD_SURPRISE)
        surprise = np.maximum(self._tails.largest_surprise(statistics, tries), stuck)
        return surprise, roughness, rates


def _with_a_day_of_rest(weeks: FloatArray) -> FloatArray:
    """Seven copies of the weeks, in each of which another day is as the quietest one."""
    days = weeks.reshape(len(weeks), 7, -1)
    rest = days[:, [days.sum(axis=(0, 2)).argmin()]]
    return np.where(np.eye(7, dtype=bool)[:, None, :, None], rest, days).reshape(7, *weeks.shape)


def _accounts_for(change: FloatArray, residuals: FloatArray) -> BoolArray:
    """Whether each `change` explains a good part of what a reader sees."""
    before, after = np.nan_to_num([residuals, residuals - change])
    # The weather may have moved the level, so a fit about the mean counts too.
    return np.asarray(
        (after.var(axis=1) < constants.RESEMBLANCE * before.var(axis=1))
        | (np.vecdot(after, after) < constants.RESEMBLANCE * np.vecdot(before, before))
    )


def _if_enough(preferred: BoolArray, otherwise: BoolArray) -> BoolArray:
    return preferred if np.count_nonzero(preferred) >= constants.MIN_PERIODS else otherwise
