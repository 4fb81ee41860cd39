"""Periods that must never become the norm: those of a dead meter, and those in another unit."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context.constants import CUSTOMARY, DEAD_SURPRISE, FADED, GROSS_RATIO
from fd_outlier.context.series import Series

# The live periods that show how a log stood lately, and how it began.
_RECENT, _EARLY = 5, 56


class Screen(NamedTuple):
    """Which periods are `faulty`, `flat`, `idle` for the season, and `usable`.

    A usable one is known, mostly read, and neither faulty nor idle.
    """

    faulty: BoolArray
    usable: BoolArray
    flat: BoolArray
    idle: BoolArray

    @classmethod
    def of(cls, series: Series) -> Self:
        low, high = np.fmin.reduce(series.values, axis=1), np.fmax.reduce(series.values, axis=1)
        read = np.count_nonzero(series.values == series.values, axis=1)
        whole = 2 * read > read.max(initial=1)
        known = whole & series.known
        # Holidays on which all is shut are judged as holidays.
        counted = known & ~series.holidays
        flat = (low == high) & (read > 1)
        dead = _against_custom(flat & whole, counted, series.weekdays) & ~(
            series.holidays & _usual_on_holidays(flat, known & series.holidays)
        )
        dead = _improbable(dead, series.values[known & ~flat])
        # A few equal readings are a dead meter only if it was dead before.
        dead[1:] |= dead[:-1] & ~whole[1:] & (low == high)[1:] & (low[1:] == low[:-1])
        size = np.maximum(high, -low)
        live = known & ~flat
        usual = _usual_size(size[live])
        gross = ~flat & ((size > usual * GROSS_RATIO) | (whole & (size < usual / GROSS_RATIO)))
        faulty = dead | _against_custom(gross, counted, series.weekdays)
        small = FADED * usual
        idle = _faded((flat | gross) & (size < small), size, live & ~gross, small)
        return cls(faulty & ~idle, known & ~faulty & ~idle, flat, idle)


def _usual_size(sizes: FloatArray) -> float:
    """The median; or that of the first weeks, if the unit has changed at a stroke since."""
    if not len(sizes):
        return np.nan
    overall, early = (float(np.sort(part)[len(part) // 2]) for part in (sizes, sizes[:_EARLY]))
    if max(overall, early) <= GROSS_RATIO * min(overall, early):
        return overall
    steps = np.diff(np.log(np.median(sliding_window_view(sizes, _RECENT), axis=1)))
    return early if np.abs(steps).max() > np.log(GROSS_RATIO) else overall


def _improbable(flat: BoolArray, live: FloatArray) -> BoolArray:
    """The runs of flat periods that chance would not give, as it does where counts are rare."""
    if not flat.any():
        return flat
    rates = (np.count_nonzero(live[:, 1:] == live[:, :-1], axis=0) + 0.5) / (len(live) + 1)
    runs = np.cumsum(~flat)
    return np.asarray(flat & (np.bincount(runs, flat)[runs] * -np.log(rates).sum() > DEAD_SURPRISE))


def _faded(quiet: BoolArray, size: FloatArray, live: BoolArray, small: float) -> BoolArray:
    """The quiet periods that follow a gradual decline, as heating in summer does.

    The median of the last few live periods decides; at the start of the log, that of the first.
    """
    sizes = size[live]
    if not quiet.any() or len(sizes) < _RECENT:
        return np.zeros_like(quiet)
    recent = np.median(sliding_window_view(sizes, _RECENT), axis=1)
    return np.asarray(quiet & (recent[(np.cumsum(live) - _RECENT).clip(0)] < small))


def _usual_on_holidays(flat: BoolArray, holidays: BoolArray) -> bool:
    return bool(np.count_nonzero(flat & holidays) >= CUSTOMARY * np.count_nonzero(holidays))


def _against_custom(suspect: BoolArray, counted: BoolArray, weekdays: IntArray) -> BoolArray:
    """The suspects that are rare on their weekday. A run of them counts once, however long."""
    if not suspect.any():
        return suspect
    own = suspect[counted]
    runs = np.cumsum(~own)
    mass: FloatArray = own / np.maximum(np.bincount(runs, own)[runs], 1)
    suspects, others = (np.bincount(weekdays[counted], w, 7) for w in (mass, ~own))
    # One run is no custom, unless the weekday has nothing else.
    lone = len(np.unique(runs[own])) == 1
    rare = (suspects < CUSTOMARY * (suspects + others)) | (lone & (others.sum() > 0))
    return np.asarray(suspect & (rare | (suspects == 0))[weekdays])
