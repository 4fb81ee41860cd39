"""A reading a row: the curve's name, the time and the value."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.layouts.gaps import fill_gaps
from fdkit.io.layouts.keys import factorize, group_of_curves, join_groups, with_keys
from fdkit.io.layouts.merging import (
    average_sorted,
    channel_codes,
    channel_names,
    merged_note,
    refuse_mixed_rows,
)
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.codes import measured
from fdkit.io.parsing.headings import recognised
from fdkit.io.parsing.numbers import number_share, numbers
from fdkit.io.parsing.sheet import Sheet, texts
from fdkit.io.parsing.stamps import (
    DAY,
    HOUR,
    StampColumns,
    clock_labels,
    is_clock,
    is_date,
    parse_stamps,
)
from fdkit.io.table import CurveTable
from fdkit.wording import counted, listed, quoted

Labeller: TypeAlias = Callable[[FloatArray], list[str]]

# Between a curve's own times, a stretch of more than this many grid steps is a gap.
_GAP_STEPS = 5
# Curves with fewer readings than this, at their own times, are too sparse to interpolate.
_DENSE_READINGS = 12
# Sparse curves borrow from each other, which takes at least so many.
_FEWEST_SPARSE_CURVES = 10
_SPARSE_POINTS = 101


class Readings(NamedTuple):
    """By channel, the sorted `keys` and their `values`.

    A key is the curve × ``len(times)`` + the index of the reading's time in `times`.
    """

    n_curves: int
    times: FloatArray
    keys: list[IntArray]
    values: list[FloatArray]


def read_long(sheet: Sheet, options: Options, like: CurveTable | None) -> CurveTable:
    """Put the curves on their shared times, interpolate them, or keep them as sparse readings."""
    sheet = sheet.settled(options.header is not False)
    name, time = sheet.find(str(options.id)), sheet.find(str(options.time))
    columns = [sheet.find(value) for value in options.value]
    if len({name, time, *columns}) < 2 + len(columns):
        raise InputError("`id`, `time` and each `value` must name different columns.")
    sheet = with_keys(sheet, [name, time], columns)
    curve, names = factorize(sheet, name)
    times, label = _times(sheet, time, options)
    if options.rescale_time:
        times, label = _rescale(curve, times), _number_labels
    distinct, first_row, point = np.unique(times, return_index=True, return_inverse=True)
    keys = curve.astype(np.intp) * len(distinct) + point
    order = np.argsort(keys, kind="stable")
    pairs = keys[order][np.diff(keys[order], prepend=-1) > 0]
    if options.channel is None and len(pairs) <= 2 / 3 * len(keys):
        repeated, counts = np.unique(keys, return_counts=True)
        rows = np.flatnonzero(keys == repeated[counts.argmax()])
        refuse_mixed_rows(sheet, rows, [name, time, *columns], options)
    channels, parts = _channels(sheet, [name, time], columns, order, options)
    values = measured(sheet, columns, options).T
    readings, n_merged = Readings(len(names), distinct, [], []), 0
    for rows in parts:
        for column in values:
            known = rows[~np.isnan(column[rows])]
            own, means = average_sorted(keys[known], column[known])
            readings.keys.append(own)
            readings.values.append(means)
            n_merged = max(n_merged, len(known) - len(own))

    fields: dict[str, Any] = {"names": names, "channels": channels}
    fields["notes"] = (*sheet.notes, *merged_note(n_merged))
    if groups := [sheet.find(by) for by in options.group_by]:
        rows = np.arange(len(sheet))
        fields["groups"] = join_groups(
            [group_of_curves(sheet, at, factorize(sheet, at), rows, curve, names) for at in groups]
        )
    if like is not None:
        grid, labels = np.sort(like.grid), list(like.grid_labels[np.argsort(like.grid)])
        if like.sparse:
            return _sparse(readings, grid, labels, fields)
        if np.isin(distinct, grid).all():
            return fill_gaps(_at_nearest(readings, grid)[0], grid, labels, options, **fields)
        return _interpolated(readings, grid, labels, options, fields)
    owner, at = np.divmod(pairs, len(distinct))
    n_typical = int(np.median(np.bincount(owner)))
    if n_typical >= 0.8 * len(distinct):
        written = list(texts(sheet.columns[time].take(first_row)))
        labels = label(distinct) if options.rescale_time else written
        return fill_gaps(_at_nearest(readings, distinct)[0], distinct, labels, options, **fields)

    may_be_sparse = len(names) >= _FEWEST_SPARSE_CURVES and not options.rescale_time
    grid, coverage = _common_grid(owner, distinct[at], n_typical)
    if coverage < (0.1 if may_be_sparse else 0.5) and (n_typical > 1 or not may_be_sparse):
        raise InputError(
            "The curves cover different stretches of time. Count each curve's time from its own "
            "start, or pass `rescale_time` or, for dates, `period`."
        )
    if not may_be_sparse or (n_typical >= _DENSE_READINGS and coverage >= 0.5):
        table = _interpolated(readings, grid, label(grid), options, fields)
        if not may_be_sparse or table.judged.mean() >= 0.5:
            return table
    low, high = np.quantile(times, [0.01, 0.99])
    if (stray := np.abs(times - (low + high) / 2) > 3 * (high - low)).any():
        row = int(stray.argmax())
        raise InputError(
            f"{sheet.place(row, time)}: {quoted(sheet.columns[time][row].as_py())} lies far from "
            "all other times. Correct or remove it."
        )
    grid = distinct
    if len(distinct) > _SPARSE_POINTS:
        grid = np.linspace(distinct[0], distinct[-1], _SPARSE_POINTS)
    return _sparse(readings, grid, label(grid), fields)


def _channels(
    sheet: Sheet, keys: list[int], columns: list[int], order: IntArray, options: Options
) -> tuple[tuple[str, ...], list[IntArray]]:
    """The channels' names, and the rows of each label of the `channel` column, in `order`."""
    headings = [sheet.top[at] for at in columns]
    if not options.splits_channels:
        return tuple(headings), [order]
    if (column := sheet.find(str(options.channel))) in (*keys, *columns):
        raise InputError("`channel` must name another column than `id`, `time` and `value`.")
    codes, labels = channel_codes(sheet, column)
    by_label = order[np.argsort(codes[order], kind="stable")]
    parts = np.split(by_label, np.bincount(codes).cumsum()[:-1])
    return tuple(channel_names(labels.tolist(), headings)), parts


def _number_labels(grid: FloatArray) -> list[str]:
    decimals = max(0, 2 - int(np.log10(np.ptp(grid) / len(grid) or 1)))
    return [np.format_float_positional(point, decimals, trim="-") for point in grid]


def _times(sheet: Sheet, column: int, options: Options) -> tuple[FloatArray, Labeller]:
    """Each row's position, and how to write positions that are not in the file."""
    sample = sheet.sample(column)
    if options.dates or is_date(sample[0]):
        return parse_stamps(sheet, StampColumns(column), options).times / DAY, lambda days: list(
            np.datetime_as_string((days * DAY).astype("M8[us]"), "s")
        )
    if number_share(sample) >= 0.5:
        times = numbers(sheet, [column], options.decimal)[:, 0]
        if np.isnan(times).any():
            place = sheet.place(int(np.isnan(times).argmax()), column)
            raise InputError(f"{place}: the time is missing.")
        return times, _number_labels
    codes, labels = factorize(sheet, column)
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


def _rescale(curve: IntArray, times: FloatArray) -> FloatArray:
    """Each curve's times, from 0 at its first to 1 at its last."""
    first, last = (np.full(int(curve.max()) + 1, bound) for bound in (np.inf, -np.inf))
    np.minimum.at(first, curve, times)
    np.maximum.at(last, curve, times)
    # Rounding lets runs of equal length share their times.
    return np.asarray(
        (times - first[curve]) / np.where(last > first, last - first, 1)[curve]
    ).round(9)


def _common_grid(owner: IntArray, times: FloatArray, n_points: int) -> tuple[FloatArray, float]:
    """Even steps over the range that curves usually cover, and the median curve's share of it."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    first, last = times[starts], times[np.append(starts[1:], len(times)) - 1]
    start, end = np.quantile(first, 0.1), np.quantile(last, 0.9)
    coverage = float(np.median(last - first) / (end - start)) if end > start else 0.0
    # Moving the ends in a little puts them inside the span of the curves that only just miss them.
    margin = (end - start) * min(2 / n_points, 0.05)
    start = first[first <= start + margin].max(initial=start)
    return np.linspace(start, last[last >= end - margin].min(initial=end), n_points), coverage


def _at_nearest(readings: Readings, grid: FloatArray) -> tuple[FloatArray, int]:
    """The readings at their nearest points of `grid`, and how many lie beyond its ends."""
    check_size(readings.n_curves, len(grid), len(readings.keys))
    curves = np.full((readings.n_curves * len(grid), len(readings.keys)), np.nan)
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, readings.times)
    margin = np.ptp(grid) / len(grid) / 2
    covered = (readings.times >= grid[0] - margin) & (readings.times <= grid[-1] + margin)
    n_beyond = 0
    for column, keys, values in zip(curves.T, readings.keys, readings.values, strict=True):
        owner, at = np.divmod(keys, len(readings.times))
        inside = covered[at]
        cells, means = average_sorted((owner * len(grid) + nearest[at])[inside], values[inside])
        column[cells] = means
        n_beyond += int(np.sum(~inside))
    return curves.reshape(readings.n_curves, len(grid), -1), n_beyond


def _sparse(
    readings: Readings, grid: FloatArray, labels: list[str], fields: dict[str, Any]
) -> CurveTable:
    curves, n_beyond = _at_nearest(readings, grid)
    counts = np.count_nonzero(~np.isnan(curves).all(axis=2), axis=1)
    typical = counted(int(np.median(counts)), "reading")
    notes = [f"The curves are sparse, with a median of {typical}, and were not interpolated."]
    if n_beyond:
        notes.append(f"Left out {counted(n_beyond, 'reading')} beyond the reference's times.")
    fields["notes"] += tuple(notes)
    return CurveTable(
        values=curves if curves.shape[2] > 1 else curves[:, :, 0],
        grid=grid,
        grid_labels=np.array(labels, dtype=object),
        filled=np.zeros(len(curves), dtype=np.intp),
        problems=np.where(counts, "", "no data").astype(object),
        sparse=True,
        **fields,
    )


def _interpolated(
    readings: Readings,
    grid: FloatArray,
    labels: list[str],
    options: Options,
    fields: dict[str, Any],
) -> CurveTable:
    check_size(readings.n_curves, len(grid), len(readings.keys))
    curves = np.full((readings.n_curves, len(grid), len(readings.keys)), np.nan)
    far = np.zeros(curves.shape, dtype=bool)
    for at, (keys, values) in enumerate(zip(readings.keys, readings.values, strict=True)):
        _interpolate(curves[..., at], far[..., at], grid, readings.times, keys, values, options)
    if options.max_gap is None:  # a stretch of a few steps is no gap to begin with
        options = replace(options, max_gap=options.longest_gap(len(grid)) + _GAP_STEPS)
    span = f"{counted(len(grid), 'point')} from {labels[0]} to {labels[-1]}"
    done = "were each rescaled to 0 to 1" if options.rescale_time else "have their own times"
    notes = (*fields["notes"], f"The curves {done}, and were interpolated at {span}.")
    return fill_gaps(curves, grid, labels, options, bridged=far, **fields | {"notes": notes})


def _interpolate(
    curves: FloatArray,
    far: BoolArray,
    grid: FloatArray,
    distinct: FloatArray,
    keys: IntArray,
    values: FloatArray,
    options: Options,
) -> None:
    """Write each curve at the grid's points, with NaN in its gaps and outside its span.

    `far` is set where a value lies more than a step from the nearest reading.
    """
    origins = np.arange(len(curves) + 1) * len(distinct)
    times, edges = distinct[keys % len(distinct)], np.searchsorted(keys, origins)
    rows = np.flatnonzero(np.diff(edges) > 1)
    step = np.gradient(grid) if len(grid) > 1 else np.ones(1)
    if options.rescale_time:  # a short run is stretched, and that opens no gaps
        step = np.maximum(step, 1 / (np.diff(edges)[rows, None] - 1))
    after = np.searchsorted(keys, origins[rows, None] + np.searchsorted(distinct, grid))
    right = np.clip(after, edges[rows, None] + 1, edges[rows + 1, None] - 1)
    since, until = grid - times[right - 1], times[right] - grid
    lines = values[right - 1] + since / (since + until) * (values[right] - values[right - 1])
    nearest = np.minimum(since, until) / step
    known = (nearest > -1e-9) & ((since + until <= _GAP_STEPS * step) | (nearest < 1e-9))
    curves[rows], far[rows] = np.where(known, lines, np.nan), known & (nearest > 1)
