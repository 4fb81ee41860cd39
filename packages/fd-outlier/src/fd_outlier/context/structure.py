"""What a first, robust look at a log shows: the weekly pattern and the covariates' effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context import constants
from fd_outlier.context.series import Series
from fd_outlier.context.smoother import Term

# Readings may dip this far below zero, as a share of the largest, and still be amounts.
_NEGATIVE = 0.01
# A weekday seen less often cannot outvote one odd day.
_LEAST_WEEKS = 3
# The 99th percentile of chi-squared with 6 degrees of freedom, times a median's excess variance.
_CHANCE = 16.8 * np.pi / 2


@dataclass(frozen=True)
class Transform:
    """Signed square roots for amounts, whose noise grows with them; less a `centre`."""

    root: bool
    centre: FloatArray | float = 0.0

    def __call__(self, X: FloatArray) -> FloatArray:
        return (np.copysign(np.sqrt(np.abs(X)), X) if self.root else X) - self.centre

    def inverse(self, Y: FloatArray | float) -> FloatArray:
        Y = np.add(Y, self.centre)
        if self.root:
            Y *= np.abs(Y)
        return Y


@dataclass(frozen=True)
class Structure:
    """A log split into a weekly pattern, the covariates' effect and the rest.

    Attributes
    ----------
    transform : Transform
    Y : ndarray of shape (n_periods, n_points)
        The transformed values.
    profiles : ndarray of shape (7, n_points)
        How each weekday differs from the week's mean.
    features : ndarray of shape (n_periods, n_features)
        The covariates as regressors.
    systematic : ndarray of shape (n_periods, n_points)
        The weekday's profile plus the covariates' effect.
    rest : ndarray of shape (n_rows, n_points)
        `Y` less that, at `rows`, with gaps filled by the column's mean.
    rows : ndarray of int
        The usable periods that are no holidays.
    contrasts, variances : ndarray of shape (7, 6) and (6,)
        The principal contrasts between weekdays, and the variance of each in units of the noise.
    """

    transform: Transform
    Y: FloatArray
    profiles: FloatArray
    features: FloatArray
    systematic: FloatArray
    rest: FloatArray
    rows: IntArray
    contrasts: FloatArray
    variances: FloatArray

    @classmethod
    def of(cls, series: Series, ordinary: BoolArray) -> Self:
        rows = np.flatnonzero(ordinary)
        used, weekdays = series.values[rows], series.weekdays[rows]
        root = bool(np.fmin.reduce(used, None) >= -_NEGATIVE * np.fmax.reduce(used, None))
        Y = Transform(root)(series.values)
        centre, filled = _centred(Y[rows])
        Y -= centre
        profiles = _weekday_profiles(filled, weekdays)
        features, rest = _features(series, ordinary), filled - profiles[weekdays]
        effect: FloatArray | float = 0.0
        if features.size:
            # Differences from day to day show the effect apart from seasons and lasting changes.
            steps = np.diff(features[rows], axis=0)
            gram = steps.T @ steps + np.eye(steps.shape[1]) / constants.COVARIATE[0]
            slopes = np.linalg.solve(gram, steps.T @ np.diff(rest, axis=0))
            effect = features @ slopes
            rest -= features[rows] @ slopes
        steps = rest[1:] - rest[:-1]
        noise = float(np.sort(np.vecdot(steps, steps))[len(steps) // 2]) / 2
        # Weekdays that differ by no more than chance are all one.
        if np.vecdot(profiles, profiles).sum() * (len(rows) / 7 - 1) < _CHANCE * noise:
            rest += profiles[weekdays]
            profiles[:] = 0
        systematic = effect + profiles[series.weekdays]
        contrasts = _contrasts(profiles, noise / Y.shape[1], len(rows) / 7)
        transform = Transform(root, centre)
        return cls(transform, Y, profiles, features, systematic, rest, rows, *contrasts)

    def terms(self, loadings: FloatArray, breaks: Sequence[int], weather: bool) -> list[Term]:
        """The regression for the expected curves; `loadings` are each period's `contrasts`."""
        terms = [Term(1.0, constants.DIFFUSE, breaks=breaks), Term(1.0, *constants.SEASON)]
        if weather:
            terms.append(Term(1.0, *constants.WEATHER))
        if self.profiles.any():
            main, *others = map(Term, loadings.T, self.variances)
            terms += [main._replace(breaks=breaks), *others]
            terms.append(Term(loadings[:, 0], *constants.WEEKEND_DRIFT))
        return terms + [Term(feature, *constants.COVARIATE) for feature in self.features.T]

    def day_types(self) -> IntArray:
        """A number for each weekday, the same for those that differ by less than the noise."""
        coordinates = self.contrasts * np.sqrt(self.variances - constants.WEEKDAY)
        chance = _CHANCE / 2 / (len(self.rows) / 7)
        alike = np.square(coordinates[:, None] - coordinates).sum(axis=2) < 1 + chance
        return np.unique(np.linalg.matrix_power(alike, 6).argmax(axis=1), return_inverse=True)[1]


def _centred(Y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The mean of each column, and `Y` less it with 0 in the gaps."""
    gaps = np.isnan(Y)
    centre = np.where(gaps, 0, Y).sum(axis=0) / np.maximum(len(Y) - gaps.sum(axis=0), 1)
    return centre, np.where(gaps, 0, Y - centre)


def _weekday_profiles(Y: FloatArray, weekdays: IntArray) -> FloatArray:
    """Medians by weekday, after the mean of the seven rows round each has removed the season."""
    profiles = np.zeros((7, Y.shape[1]))
    if weekdays.min() == weekdays.max():
        return profiles
    sums = np.vstack([profiles[0], np.cumsum(Y, axis=0)])
    starts = (np.arange(len(Y)) - 3).clip(0, len(Y) - 7)
    detrended = Y - (sums[7:] - sums[:-7])[starts] / 7
    overall = np.sort(detrended, axis=0)[len(Y) // 2]
    for weekday in np.unique(weekdays):
        own = np.sort(detrended[weekdays == weekday], axis=0)
        # Of two middle values the more usual one wins, so one odd day in two is no pattern.
        profiles[weekday] = overall.clip(own[(len(own) - 1) // 2], own[len(own) // 2])
    return np.asarray(profiles - profiles.mean(axis=0))


def _contrasts(profiles: FloatArray, noise: float, weeks: float) -> tuple[FloatArray, FloatArray]:
    squares, vectors = np.linalg.eigh(profiles @ profiles.T / profiles.shape[1])
    squares, vectors = squares[:0:-1].clip(0), vectors[:, :0:-1]
    sizes = np.abs(vectors).max(axis=0)
    # A median of so many weeks has this much variance from noise alone.
    signal = (squares / (noise + 1e-12 * squares[0] + 1e-300) - np.pi / 2 / weeks) * sizes**2
    if weeks < _LEAST_WEEKS:
        signal[1:] = 0
    return vectors / sizes, constants.WEEKDAY + signal.clip(0, constants.DIFFUSE)


def _features(series: Series, ordinary: BoolArray) -> FloatArray:
    """Each covariate standardised, and its hinges at the terciles: for heating and for cooling."""
    features = []
    for values in series.covariates.T:
        seen = ~np.isnan(values)
        used = values[seen & ordinary]
        if len(used) and np.ptp(used):
            values = np.where(seen, values, np.interp(series.days, series.days[seen], values[seen]))
            low, high = np.quantile(used, [1 / 3, 2 / 3])
            pieces = values - used.mean(), np.maximum(low - values, 0), np.maximum(values - high, 0)
            features += [piece / used.std() for piece in pieces]
    return np.array(features).reshape(-1, len(series)).T
