"""A reading a row: the curve's name, the time and the value."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.layouts.gaps import completed
from fdkit.io.layouts.keys import coded, group_of_curves, with_keys
from fdkit.io.layouts.merging import Readings, merged
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.codes import measured
from fdkit.io.parsing.headings import recognised
from fdkit.io.parsing.numbers import number_share, numbers
from fdkit.io.parsing.sheet import Sheet, texts
from fdkit.io.parsing.stamps import DAY, HOUR, clock_labels, is_clock, is_date, stamps
from fdkit.io.table import CurveTable
from fdkit.wording import counted, listed

Labeller: TypeAlias = Callable[[FloatArray], list[str]]

# Between a curve's own times, a stretch of more than this many grid steps is a gap.
_GAP_STEPS = 5


def read_long(sheet: Sheet, options: Options, like: CurveTable | None) -> CurveTable:
    sheet = sheet.settled(options.header is not False)
    name, time = sheet.find(str(options.id)), sheet.find(str(options.time))
    channels = [sheet.find(value) for value in options.value]
    if len({name, time, *channels}) < 2 + len(channels):
        raise InputError("--id, --time and each --value must name different columns.")
    sheet = with_keys(sheet, [name, time], channels)
    curve, names = coded(sheet, name)
    times, label = _times(sheet, time, options)
    values = measured(sheet, channels, options)
    distinct, first_row, point = np.unique(times, return_index=True, return_inverse=True)
    pairs, pair = np.unique(curve * len(distinct) + point, return_inverse=True)
    found = merged(
        Readings(sheet, [name, time], channels, times, values), pair, len(pairs), options
    )
    owner, at = np.divmod(pairs, len(distinct))
    n_typical = int(np.median(np.bincount(owner)))
    notes = [*sheet.notes, *found.notes]
    if like is None:
        shared = n_typical >= 0.8 * len(distinct)
        grid = distinct if shared else _common_grid(owner, distinct[at], n_typical)
        labels = list(texts(sheet.columns[time].take(first_row))) if shared else label(grid)
    else:
        grid, labels = like.grid, list(like.grid_labels)
        shared = bool(np.isin(distinct, grid).all())
    check_size(len(names), len(grid), len(found.channels))
    curves = np.full((len(names), len(grid), len(found.channels)), np.nan)
    if shared:
        curves[owner, np.searchsorted(grid, distinct)[at]] = found.means
    else:
        _interpolate(curves, grid, distinct, pairs, found.means)
        if options.max_gap is None:  # a stretch of a few steps is no gap to begin with
            options = replace(options, max_gap=options.longest_gap(len(grid)) + _GAP_STEPS)
        span = f"{counted(len(grid), 'point')} from {labels[0]} to {labels[-1]}"
        notes.append(f"The curves have their own times, and were interpolated at {span}.")
    groups = None
    if options.group_by:
        groups = group_of_curves(sheet, sheet.find(options.group_by), curve, names)
    return completed(
        curves,
        grid,
        labels,
        options,
        notes,
        names=names,
        channels=found.channels,
        groups=groups,
    )


def _number_labels(grid: FloatArray) -> list[str]:
    decimals = max(0, 2 - int(np.log10(np.ptp(grid) / len(grid) or 1)))
    return [np.format_float_positional(point, decimals, trim="-") for point in grid]


def _times(sheet: Sheet, column: int, options: Options) -> tuple[FloatArray, Labeller]:
    """Each row's position, and how to write positions that are not in the file."""
    sample = sheet.sample(column)
    if options.dates or is_date(sample[0]):
        return stamps(sheet, column, options) / DAY, lambda days: list(
            np.datetime_as_string((days * DAY).astype("M8[us]"), "s")
        )
    if number_share(sample) >= 0.5:
        times = numbers(sheet, [column], options.decimal)[:, 0]
        if np.isnan(times).any():
            place = sheet.place(int(np.isnan(times).argmax()), column)
            raise InputError(f"{place}: the time is missing.")
        return times, _number_labels
    codes, labels = coded(sheet, column)
    headings = recognised(labels.tolist(), cyclic=False)
    if headings is None or len(headings.run) < len(labels):
        raise InputError(
            f"The order of the times {listed(labels)} is not clear. Write them all as numbers, "
            "dates, clock times or English month names."
        )
    if is_clock(sample[0]):
        hours = _past_midnight(headings.positions)
        return hours[codes], lambda at: clock_labels(np.rint(at * HOUR).astype(int))
    return headings.positions[codes], _number_labels


def _past_midnight(hours: FloatArray) -> FloatArray:
    """Clock times in order of appearance; those of a night, from 22:00 to 6:00, run on past 24."""
    night = hours + 24 * (hours < hours[0])
    return night if (np.diff(night) > 0).all() and np.ptp(night) < np.ptp(hours) else hours


def _common_grid(owner: IntArray, times: FloatArray, n_points: int) -> FloatArray:
    """Even steps over the range that curves usually cover, which a stray time cannot stretch."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    first, last = times[starts], times[np.append(starts[1:], len(times)) - 1]
    start, end = np.quantile(first, 0.1), np.quantile(last, 0.9)
    if np.median(last - first) < (end - start) / 2:
        raise InputError(
            "The curves cover different stretches of time. Count each curve's time from its own "
            "start or, for dates, pass --period."
        )
    return np.linspace(start, end, n_points)


def _interpolate(
    curves: FloatArray, grid: FloatArray, distinct: FloatArray, pairs: IntArray, values: FloatArray
) -> None:
    """Write each curve at the grid's points, leaving NaN in its gaps.

    `pairs` number the readings in order: the curve × ``len(distinct)`` + the time's index there.
    """
    longest = _GAP_STEPS * np.gradient(grid) if len(grid) > 1 else np.zeros(1)
    origins = np.arange(len(curves) + 1) * len(distinct)
    for channel, readings in enumerate(values.T):
        known = ~np.isnan(readings)
        keys, readings = pairs[known], readings[known]
        times, edges = distinct[keys % len(distinct)], np.searchsorted(keys, origins)
        rows = np.flatnonzero(np.diff(edges) > 1)
        after = np.searchsorted(keys, origins[rows, None] + np.searchsorted(distinct, grid))
        left = np.maximum(after - 1, edges[rows, None])
        right = np.minimum(after, edges[rows + 1, None] - 1)
        # Past either end, the gap is measured as if the curve were mirrored there.
        outside, start = left == right, times[left]
        mirror = np.where(grid <= start, grid[0], grid[-1])
        gaps = np.where(outside, 2 * np.abs(mirror - start), times[right] - start)
        along = (grid - start) / np.where(outside, np.inf, gaps)
        lines = readings[left] + along * (readings[right] - readings[left])
        curves[rows, :, channel] = np.where(gaps <= longest, lines, np.nan)
