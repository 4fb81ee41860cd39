"""A timestamped log, folded into one curve a day or a week by the local clock."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.layouts.gaps import fill_gaps
from fdkit.io.layouts.keys import group_of_curves, join_groups
from fdkit.io.layouts.merging import average_sorted, merged_note
from fdkit.io.layouts.placement import THURSDAY, Periods, Placed, choose_grid, place
from fdkit.io.layouts.series import Series, row_indices, split_series
from fdkit.io.options import MIN_POINTS, InputError, Options, check_size
from fdkit.io.parsing.codes import without_codes
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.stamps import DAY, HOUR, SECOND, clock_labels
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import counted, listed

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Absent periods may take this many values before a stray stamp is suspected.
_MOST_ABSENT_VALUES = 10_000_000


def read_log(sheet: Sheet, options: Options, like: CurveTable | None) -> CurveTable:
    """Read all series of a log into one table, on one grid."""
    series = [read() for _, read in split_series(sheet, options)]
    if not series:
        raise InputError("There are no readings.")
    return fold(series, options, like)


def fold(series: Sequence[Series], options: Options, like: CurveTable | None) -> CurveTable:
    """Cut each series into periods, from that of its first stamp to that of its last."""
    days = 7 if options.period == "week" else 1
    periods = Periods(choose_grid(series, options, like, days), days)
    check_size(1, periods.n_points, advice="Pass a longer `step`, such as 15min.")
    placed = [place(one, periods, options, like) for one in series]
    starts = np.cumsum([0, *(one.n_periods for one in placed)]).tolist()
    check_size(starts[-1], MIN_POINTS)
    channels = _channel_names(series, options)
    cells, values, registers = _stack(placed, starts, periods, channels, options)
    seen = cells[0] if len(channels) == 1 else _distinct(cells)
    by_period = np.searchsorted(seen, np.arange(starts[-1] + 1) * periods.n_points)
    present = np.diff(by_period) > 0
    if not present.any() and like is None:
        raise InputError("There are no readings.")
    n_absent = len(present) - np.count_nonzero(present)
    if n_absent > 10 * present.sum() and n_absent * periods.n_points > _MOST_ABSENT_VALUES:
        raise max(placed, key=lambda one: one.n_periods).series.stray_stamp()
    kept = _kept_points(seen, int(present.sum()), periods, like)
    n_kept = int(kept.sum())
    if n_kept < MIN_POINTS:
        advice = (
            " Pass a shorter `step`." if options.step else ' Pass `period="week"`.' * (days < 7)
        )
        raise InputError(
            f"The log has {counted(n_kept, 'reading')} a {options.period}, and a curve needs at "
            f"least {MIN_POINTS}.{advice}"
        )
    check_size(starts[-1], n_kept, len(channels), "Pass a longer `step`, such as 15min.")
    curves = _scatter(cells, values, starts[-1], kept)

    dates, names, owners = _names(placed, days)
    log = series[0].log
    notes = [note for one in placed for note in (*one.series.log.sheet.notes, *one.notes)]
    notes = [*dict.fromkeys(notes), *merged_note(sum(one.n_merged for one in placed))]
    if n_absent:
        count = counted(int(n_absent), str(options.period))
        notes.append(f"No readings for {count}: {listed(names[~present], 3)}.")
    if n_kept < len(kept):
        period, point = np.divmod(seen, periods.n_points)
        notes.append(_left_out_note(kept, names[np.unique(period[~kept[point]])], like))
    offsets = np.flatnonzero(kept) * periods.grid.step + periods.grid.phase
    groups = covariates = None
    if log.columns.groups:
        groups = join_groups(
            [_groups(by, placed, periods, dates, names) for by in log.columns.groups]
        )
    if log.covariates:
        covariates = np.concatenate([_covariates(one, periods, kept, options) for one in placed])
    return fill_gaps(
        curves,
        offsets / HOUR,
        _labels(offsets.tobytes(), periods),
        options,
        notes,
        names=names,
        channels=channels,
        groups=groups,
        dates=dates,
        period=options.period,
        step=periods.grid.step // SECOND,
        series=owners,
        covariates=covariates,
        covariate_names=tuple(log.sheet.top[at] for at in log.columns.covariates),
        stamps="end" if all(one.ends for one in placed) else "start",
        cumulative=registers,
    )


def _channel_names(series: Sequence[Series], options: Options) -> tuple[str, ...]:
    if options.splits_channels:
        return tuple(sorted({channel.name for one in series for channel in one.channels}))
    if options.each_column and len(series) > 1:
        return ("value",)
    return tuple(channel.name for channel in series[0].channels)


def _stack(
    placed: list[Placed],
    starts: list[int],
    periods: Periods,
    channels: tuple[str, ...],
    options: Options,
) -> tuple[list[IntArray], list[FloatArray], tuple[bool, ...]]:
    """By channel: the cells of all series end to end, their values, and whether all are totals."""
    cells: list[list[IntArray]] = [[] for _ in channels]
    values: list[list[FloatArray]] = [[] for _ in channels]
    registers = [True] * len(channels)
    for one, start in zip(placed, starts, strict=False):
        for at, (channel, own) in enumerate(zip(one.series.channels, one.cells, strict=True)):
            column = channels.index(channel.name) if options.splits_channels else at
            cells[column].append(own + start * periods.n_points if start else own)
            values[column].append(one.values[at])
            registers[column] &= one.registers[at]
    return list(map(_joined, cells)), list(map(_joined, values)), tuple(registers)


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _distinct(cells: list[IntArray]) -> IntArray:
    merged = np.sort(np.concatenate(cells), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def _kept_points(
    seen: IntArray, n_present: int, periods: Periods, like: CurveTable | None
) -> BoolArray:
    """The points of the grid. One night on which a logger ran must not put a gap in other days."""
    n_points = periods.n_points
    if like is not None:
        offsets = np.arange(n_points) * periods.grid.step + periods.grid.phase
        return np.isin(offsets / HOUR, like.grid)
    if 10 * (n_present * n_points - len(seen)) <= 9 * n_present:  # too few are missing to count
        return np.ones(n_points, dtype=bool)
    return 10 * np.bincount(seen - seen // n_points * n_points, minlength=n_points) >= n_present


def _scatter(
    cells: list[IntArray], values: list[FloatArray], n_periods: int, kept: BoolArray
) -> FloatArray:
    """The (periods, kept points, channels) array, with NaN in the cells without a reading."""
    n_kept = np.count_nonzero(kept)
    curves = np.full((n_periods * n_kept, len(cells)), np.nan)
    for column, where, readings in zip(curves.T, cells, values, strict=True):
        if n_kept < len(kept):
            period, point = np.divmod(where, len(kept))
            where = (period * n_kept + (kept.cumsum() - 1)[point])[kept[point]]
            readings = readings[kept[point]]
        unbroken = len(where) and where[-1] - where[0] + 1 == len(where)
        column[slice(where[0], where[-1] + 1) if unbroken else where] = readings
    return curves.reshape(n_periods, n_kept, len(cells))


def _covariates(placed: Placed, periods: Periods, kept: BoolArray, options: Options) -> FloatArray:
    series, cells, values = placed.series, [], []
    everywhere = placed.cells_of(series.times, periods)
    inside = (everywhere >= 0) & (everywhere < placed.n_periods * len(kept))
    if not kept.all():  # a daily figure stamped at midnight serves a log of office hours too
        points = np.flatnonzero(kept)
        point = everywhere % len(kept)
        everywhere += points[np.searchsorted(points[:-1], point)] - point
    for column in series.log.covariates:
        readings = without_codes(column[series.rows], options)
        known = inside & ~np.isnan(readings)
        if not kept.all():
            period = everywhere // len(kept)
            known &= kept[point] | ~np.isin(period, period[known & kept[point]])
        where, means = average_sorted(everywhere[known], readings[known])
        cells.append(where)
        values.append(means)
    return _scatter(cells, values, placed.n_periods, kept)


def _names(
    placed: list[Placed], days: int
) -> tuple[NDArray[np.datetime64], TextArray, TextArray | None]:
    """Each curve's date, name and series."""
    dates, written = zip(*(_dates(one.first, one.n_periods, days) for one in placed), strict=True)
    if placed[0].series.name is None:
        return np.concatenate(dates), np.concatenate(written), None
    owners = np.array([one.series.name for one in placed], dtype=object)
    names = [f"{owner} " + own for owner, own in zip(owners, written, strict=True)]
    return np.concatenate(dates), _joined(names), owners.repeat([one.n_periods for one in placed])


@lru_cache(maxsize=8)  # the series of a fleet mostly share their dates and labels
def _dates(first: int, count: int, days: int) -> tuple[NDArray[np.datetime64], TextArray]:
    dates = (np.arange(first, first + count) * days - THURSDAY * (days == 7)).astype("M8[D]")
    return dates, np.datetime_as_string(dates).astype(object)


@lru_cache(maxsize=8)
def _labels(packed_offsets: bytes, periods: Periods) -> list[str]:
    offsets = np.frombuffer(packed_offsets, np.int64)
    clocks = clock_labels(offsets % DAY)
    if periods.days == 1:
        return clocks
    weekdays = [_WEEKDAYS[day] for day in offsets // DAY]
    return weekdays if periods.grid.step == DAY else list(map("{} {}".format, weekdays, clocks))


def _left_out_note(kept: BoolArray, having: TextArray, like: CurveTable | None) -> str:
    whose = "log" if like is None else "reference"
    start = f"Left out {counted(int(np.sum(~kept)), 'point')} that the {whose}"
    if len(having):
        return f"{start} seldom or never records, though {listed(having, 3)} had readings there."
    return f"{start} never records."


def _groups(
    by: int | str,
    placed: list[Placed],
    periods: Periods,
    dates: NDArray[np.datetime64],
    names: TextArray,
) -> TextArray:
    """Each curve's group, by a column or by the calendar."""
    if by == "month":
        return np.take(np.array(_MONTHS, dtype=object), dates.astype("M8[M]").astype(np.intp) % 12)
    if isinstance(by, str):
        if periods.days == 7:
            raise InputError('`group_by="weekend"` needs `period="day"`.')
        return np.where(np.is_busday(dates), "weekday", "weekend").astype(object)
    groups, start = [], 0
    for one in placed:
        series, own = one.series, names[start : start + one.n_periods]
        curve = one.cells_of(series.times, periods) // periods.n_points
        inside = (curve >= 0) & (curve < one.n_periods)
        rows, log = row_indices(series.rows)[inside], series.log
        groups.append(group_of_curves(log.sheet, by, log.groups[by], rows, curve[inside], own))
        start += one.n_periods
    return np.concatenate(groups)
