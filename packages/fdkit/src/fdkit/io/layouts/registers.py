"""Running totals: recognise a meter's register, and turn it into use per step."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fdkit.io.layouts.sampling import Grid
from fdkit.io.parsing.stamps import DAY, Stamps

# Fewer rises than this may be a trend that happened not to fall.
_FEWEST_RISES = 24


class Use(NamedTuple):
    """The amount used in each of `slots`, and how often the register started again."""

    slots: Stamps
    amounts: FloatArray
    restarts: int


def may_be_register(stamps: Stamps, values: FloatArray) -> bool:
    """Whether values rise by varying amounts, and fall only in rare resets or misreadings."""
    n_falls = np.count_nonzero(values[1:] < values[:-1])
    if n_falls > np.count_nonzero(values[1:] > values[:-1]) / 10 or len(values) <= _FEWEST_RISES:
        return False
    days = (stamps[-1] - stamps[0]) / DAY
    before, after = values[:-1], values[1:]
    n_slight = np.count_nonzero((after < before) & (after > before / 2))
    changes = np.diff(values[~_misread(values)])
    rises = changes[changes > 0]
    return bool(
        days >= 2
        and values.min() >= 0
        and len(rises) >= _FEWEST_RISES
        # A slow drift, once rounded, rises seldom and by one unit at a time.
        and (len(rises) >= min(2 * days, len(values) / 2) or rises.max() > 2.5 * rises.min())
        and n_slight <= len(rises) / 200
        and np.count_nonzero(changes < 0) <= 1 + days / 5
        and np.ptp(changes[changes >= 0]) > 1e-6 * rises.max()
    )


def varies_like_use(stamps: Stamps, totals: FloatArray) -> bool:
    """Whether the rate of a rising log goes up and down, as that of a trend does not."""
    sound = ~_misread(totals)
    changes, intervals = np.diff(totals[sound]), np.diff(stamps[sound])
    rising = (changes >= 0) & (intervals > 0)
    rates = changes[rising] / intervals[rising]
    size = max(6, int(len(rates) * (DAY / 4 / (stamps[-1] - stamps[0]))))
    if len(means := rates[: len(rates) // size * size].reshape(-1, size).mean(axis=1)) < 3:
        return False
    # Noise on a trend cancels within six hours, and a growth curve's rate turns only once.
    lasting = size * np.abs(np.diff(means)).mean() > 1.75 * np.abs(np.diff(rates)).mean()
    means = means.clip(*np.sort(means)[[1, -2]])  # so that one leak does not set the scale
    return bool(lasting and np.abs(np.diff(means)).sum() > 2.5 * np.ptp(means))


def use_per_step(stamps: Stamps, totals: FloatArray, grid: Grid) -> Use:
    """The differences of a register at the points of `grid`. The stamps are sorted.

    Nothing says when the use in a gap or at a reset took place, so those slots are left out.
    """
    # The repeated hour of autumn has two totals for one time.
    repeats = np.diff(stamps) == 0
    sound = np.append(True, ~repeats) & ~np.isin(
        stamps, stamps[1:][repeats & (np.diff(totals) != 0)]
    )
    stamps, totals = stamps[sound], totals[sound]
    if len(totals) > 1:
        sound = ~_misread(totals)
        stamps, totals = stamps[sound], totals[sound]
    if len(totals) < 2:
        return Use(stamps[:0], totals[:0], 0)
    changes, intervals = np.diff(totals), np.diff(stamps)
    most = 3 * np.quantile(changes[changes > 0], 0.99) if (changes > 0).any() else 0
    restarts = np.flatnonzero(changes < -np.minimum(most, np.abs(totals[:-1]) / 2))
    carried = np.zeros(len(totals))
    carried[restarts + 1] = _capacity(totals[restarts], totals[restarts + 1], most)
    # A logger may write 0 until it first reaches the meter.
    unknown = (intervals > 1.9 * grid.step) | ((totals[:-1] == 0) & (changes > 100 * most))
    unknown[restarts] |= carried[restarts + 1] == 0

    slots = (stamps - grid.phase) // grid.step
    slots = np.union1d(slots, slots + 1)
    # Times count from the first stamp, so that floats hold them exactly.
    times = stamps - stamps[0]
    edges = (slots + np.arange(2)[:, None]) * grid.step + (grid.phase - stamps[0])
    unwrapped = totals + carried.cumsum()
    start, end = np.interp(edges, times, unwrapped, np.nan, np.nan)
    blind = np.interp(edges, times, np.append(0, (intervals * unknown).cumsum()))
    known = (blind[0] == blind[1]) & ~np.isnan(end - start)
    # Equal use must give equal values, which the subtraction's rounding would spoil.
    decimals = 13 - int(np.ceil(np.log10(np.abs(unwrapped).max() or 1)))
    return Use(slots[known], np.round((end - start)[known], decimals), len(restarts))


def _misread(totals: FloatArray) -> BoolArray:
    """Readings off the register's course, such as a 0 or a spike, after which it goes on."""
    starts = np.flatnonzero(np.diff(totals, prepend=np.nan) != 0)
    levels, lengths = totals[starts], np.diff(starts, append=len(totals))
    before, level, after = levels[:-2], levels[1:-1], levels[2:]
    off = np.zeros(len(levels), dtype=bool)
    off[1:-1] = (after >= before) & ((level < before) | ((level > after) & (lengths[1:-1] == 1)))
    return np.repeat(off, lengths)


def _capacity(before: FloatArray, after: FloatArray, most: float) -> FloatArray:
    """The count at which a decimal or binary register rolled over; 0 if it was reset instead."""
    top = np.maximum(before, 1)
    decimal, binary = 10 ** np.floor(np.log10(top) + 1), 65536 ** np.floor(np.log2(top) / 16 + 1)
    capacity = np.minimum(decimal, binary)
    return np.where((capacity - before + after <= most) & (capacity > 100 * most), capacity, 0)
