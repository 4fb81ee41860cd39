"""One channel of a log, with what is known of each period."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import BoolArray, FloatArray, IntArray

_MONDAY = 4  # 5 January 1970
_PER_PERIOD = ("values", "days", "weekdays", "covariates", "holidays", "known")


class Calendar(NamedTuple):
    """The user's dates, covariates and holidays, checked and put into the `order` of the dates."""

    order: IntArray
    days: IntArray
    covariates: FloatArray
    holidays: BoolArray
    length: int

    @classmethod
    def of(
        cls,
        n_periods: int,
        length: int,
        dates: ArrayLike | None,
        covariates: ArrayLike | None,
        holidays: ArrayLike | None,
        start: int = _MONDAY,
    ) -> Self:
        days = start + length * np.arange(n_periods) if dates is None else _days(dates)
        means = np.empty((n_periods, 0)) if covariates is None else _means(covariates)
        marks = np.zeros(n_periods, bool) if holidays is None else np.asarray(holidays)
        if marks.dtype != bool or marks.ndim != 1:
            raise ValueError("holidays must be True or False for each period.")
        for name, column in ("dates", days), ("covariates", means), ("holidays", marks):
            if len(column) != n_periods:
                raise ValueError(f"{name} has {len(column)} rows, but X has {n_periods}.")
        order = np.argsort(days, kind="stable")
        days = days[order]
        if (close := np.diff(days) < length).any():
            date = np.datetime64(int(days[close.argmax() + 1]), "D")
            raise ValueError(f"The period of {date} overlaps another: X must be one series.")
        return cls(order, days, means[order], marks[order], length)


def _days(dates: ArrayLike) -> IntArray:
    given = np.asarray(dates)
    if given.ndim != 1 or given.dtype.kind in "fiub":
        raise ValueError("dates must hold one date for each period.")
    if given.dtype == object:  # a date in a time zone is that of its own clock
        given = np.array([str(date)[:10] for date in given])
    days = given.astype("M8[D]")
    if np.isnat(days).any():
        raise ValueError(f"dates lacks a date at position {np.isnat(days).argmax()}.")
    return days.astype(np.intp)


def _means(covariates: ArrayLike) -> FloatArray:
    values = np.array(covariates, dtype=np.float64, ndmin=1)
    if values.ndim > 3 or np.isinf(values).any():
        raise ValueError("covariates must be finite or NaN, in at most three dimensions.")
    if values.ndim < 3:
        return values.reshape(len(values), -1)
    # A gap takes the usual value at that time of day, so that it does not bias its period's mean.
    seen = ~np.isnan(values)
    usual = values.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    counts = seen.sum(axis=1)
    departure = (values - usual).sum(axis=1, where=seen) / np.where(counts, counts, np.nan)
    return np.asarray(departure + usual.sum(axis=0) / np.maximum(seen.any(axis=0).sum(axis=0), 1))


@dataclass(frozen=True)
class Series:
    """Periods in order of time.

    Attributes
    ----------
    values : ndarray of shape (n_periods, n_points)
        NaN where there is no reading.
    days : ndarray of int
        Each period's place in time, in days since 1970.
    weekdays : ndarray of int
        0 for Monday, and for every week.
    covariates : ndarray of shape (n_periods, n_covariates)
        The mean of each over the period, or NaN.
    holidays : ndarray of bool
    known : ndarray of bool
        The periods that may be learnt from. The others are only judged.
    length : int
        The days in a period.
    """

    values: FloatArray
    days: IntArray
    weekdays: IntArray
    covariates: FloatArray
    holidays: BoolArray
    known: BoolArray
    length: int

    @classmethod
    def of(cls, values: FloatArray, calendar: Calendar) -> Self:
        _, days, covariates, holidays, length = calendar
        weekdays = (days - _MONDAY) % 7 * (length == 1)
        return cls(values, days, weekdays, covariates, holidays, np.ones(len(days), bool), length)

    def __len__(self) -> int:
        return len(self.days)

    def take(self, rows: IntArray | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_PERIOD})

    def concatenate(self, other: Self) -> Self:
        pairs = {name: [getattr(self, name), getattr(other, name)] for name in _PER_PERIOD}
        columns: dict[str, Any] = {name: np.concatenate(pair) for name, pair in pairs.items()}
        return replace(self, **columns)
