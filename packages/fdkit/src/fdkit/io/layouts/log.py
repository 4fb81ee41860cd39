"""A timestamped log, folded into one curve a day or a week by the local clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.layouts.gaps import fill_gaps
from fdkit.io.layouts.keys import group_of_curves, join_groups
from fdkit.io.layouts.merging import average_sorted, merged_note
from fdkit.io.layouts.registers import is_register, use_per_step
from fdkit.io.layouts.sampling import Grid, format_step, parse_step
from fdkit.io.layouts.series import Series, row_indices, split_series
from fdkit.io.options import MIN_POINTS, InputError, Options, check_size
from fdkit.io.parsing.codes import without_codes
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.stamps import DAY, HOUR, SECOND, Stamps, clock_labels
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import counted, listed, quoted

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_THURSDAY = 3  # 1 January 1970
# Absent periods may take this many values before a stray stamp is suspected.
_MOST_ABSENT_VALUES = 10_000_000


@dataclass(frozen=True)
class Periods:
    """Days, or weeks from Monday, on a grid. Period 0 holds 1 January 1970."""

    grid: Grid
    days: int

    @property
    def n_points(self) -> int:
        return self.days * DAY // self.grid.step

    @property
    def origin(self) -> int:
        """The slot at which period 0 starts."""
        return -_THURSDAY * DAY // self.grid.step if self.days == 7 else 0


class Placed(NamedTuple):
    """A series on the grid: by channel, the cells that have a reading and their values.

    A cell counts the points from the start of the series' `first` period.
    """

    series: Series
    first: int
    n_periods: int
    cells: list[IntArray]
    values: list[FloatArray]
    ends: bool
    registers: list[bool]
    n_merged: int
    notes: list[str]

    def cells_of(self, times: Stamps, periods: Periods) -> IntArray:
        """The cells of other readings in the same rows."""
        slots = self.series.channels[0].sampling.slots(times, periods.grid, self.ends)
        return slots - (periods.origin + self.first * periods.n_points)


def read_log(sheet: Sheet, options: Options, like: CurveTable | None) -> CurveTable:
    """Read all series of a log into one table, on one grid."""
    series = [read() for _, read in split_series(sheet, options)]
    if not series:
        raise InputError("There are no readings.")
    return fold(series, options, like)


def fold(series: Sequence[Series], options: Options, like: CurveTable | None) -> CurveTable:
    """Cut each series into periods, from that of its first stamp to that of its last."""
    days = 7 if options.period == "week" else 1
    periods = Periods(_grid(series, options, like, days), days)
    check_size(1, periods.n_points, advice="Pass a longer `step`, such as 15min.")
    placed = [_place(one, periods, options, like) for one in series]
    channels = tuple(channel.name for channel in series[0].channels)
    if options.splits_channels:
        channels = tuple(sorted({channel.name for one in series for channel in one.channels}))
    elif options.each_column and len(series) > 1:
        channels = ("value",)
    starts = np.cumsum([0, *(one.n_periods for one in placed)]).tolist()
    check_size(starts[-1], MIN_POINTS)

    cells: list[list[IntArray]] = [[] for _ in channels]
    values: list[list[FloatArray]] = [[] for _ in channels]
    registers = [False] * len(channels)
    for one, start in zip(placed, starts, strict=False):
        for at, channel in enumerate(one.series.channels):
            column = channels.index(channel.name) if options.splits_channels else at
            cells[column].append(
                one.cells[at] + start * periods.n_points if start else one.cells[at]
            )
            values[column].append(one.values[at])
            registers[column] |= one.registers[at]
    stacked = list(map(_joined, cells))
    seen = stacked[0] if len(channels) == 1 else _distinct(stacked)
    by_period = np.searchsorted(seen, np.arange(starts[-1] + 1) * periods.n_points)
    present = np.diff(by_period) > 0
    if not present.any() and like is None:
        raise InputError("There are no readings.")
    n_absent = len(present) - np.count_nonzero(present)
    if n_absent > 10 * present.sum() and n_absent * periods.n_points > _MOST_ABSENT_VALUES:
        raise max(placed, key=lambda one: one.n_periods).series.stray_stamp()
    kept = _kept_points(seen, int(present.sum()), periods, like)
    n_kept = np.count_nonzero(kept)
    if n_kept < MIN_POINTS and days == 1 and not options.step:
        raise InputError(
            f"The log has {counted(int(n_kept), 'reading')} a day, and a curve needs at least "
            f'{MIN_POINTS}. Pass `period="week"`.'
        )
    check_size(starts[-1], int(n_kept), len(channels), "Pass a longer `step`, such as 15min.")
    curves = _scatter(stacked, list(map(_joined, values)), starts[-1], kept)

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
        cumulative=tuple(registers),
    )


def _grid(series: Sequence[Series], options: Options, like: CurveTable | None, days: int) -> Grid:
    if like is not None and like.step is not None:
        return Grid(like.step * SECOND, round(like.grid[0] * HOUR) % (like.step * SECOND))
    grids = [c.sampling.grid for one in series for c in one.channels if len(c.times) > 1]
    grids = sorted([grid for grid in grids if grid.step * MIN_POINTS <= days * DAY] or grids)
    # A step that nine channels in ten fill; the finer ones are averaged.
    grid = grids[len(grids) * 9 // 10] if grids else Grid(HOUR, 0)
    step = parse_step(options.step) if options.step else grid.step
    return grid if step == grid.step else Grid(step, 0)


def _place(series: Series, periods: Periods, options: Options, like: CurveTable | None) -> Placed:
    grid, channels, notes = periods.grid, series.channels, list(series.notes)
    expected = like.cumulative if like is not None else ()
    registers = [
        is_register(channel.times, channel.values, any(expected[at : at + 1]))
        if options.cumulative is None
        else options.cumulative
        for at, channel in enumerate(channels)
    ]
    bounds = series.times[[0, -1]]
    edge = options.stamps or series.log.edge
    if edge is None and like is not None and like.stamps == "end":
        edge = "end"
    ends = edge == "end" if edge else channels[0].sampling.ends_intervals(*bounds.tolist())
    if ends and not options.stamps and not all(registers):
        notes.append('Took each stamp as the end of its interval; `stamps="start"` undoes that.')
    slots, values, span, n_merged = [], [], [], 0
    for (name, times, readings, sampling), register in zip(channels, registers, strict=True):
        first, last = sampling.slots(bounds, grid, ends and not register).tolist()
        span += [first, max(first, last - register)]
        if sampling.changes:
            steps = " and ".join(map(format_step, sorted(set(sampling.intervals))))
            notes.append(f"The log has steps of {steps}, and was read at {format_step(grid.step)}.")
        if register:
            snapped = np.maximum.accumulate(sampling.snap(times))
            own, means, restarts = use_per_step(snapped, readings, grid)
            notes.append(_register_note(name, grid, restarts, options))
        else:
            if (
                sampling.changes
                and (amounts := sampling.amounts_per_step(times, readings, grid.step)) is not None
            ):
                readings = amounts
                notes.append(
                    f"The values scale with the step, and are per {format_step(grid.step)}."
                )
            own, means = average_sorted(sampling.slots(times, grid, ends), readings)
            n_merged = max(n_merged, len(times) - len(own))
        slots.append(own)
        values.append(means)
        span += own[:1].tolist() + own[-1:].tolist()
    first, last = ((slot - periods.origin) // periods.n_points for slot in (min(span), max(span)))
    for own in slots:
        own -= periods.origin + first * periods.n_points
    return Placed(series, first, last - first + 1, slots, values, ends, registers, n_merged, notes)


def _register_note(name: str, grid: Grid, restarts: int, options: Options) -> str:
    note = f"Read {quoted(name)} as a running total, and took its use per {format_step(grid.step)}"
    note += f", through {counted(restarts, 'reset')} or rollover{'s' * (restarts > 1)}" * bool(
        restarts
    )
    return note + ("." if options.cumulative else "; `cumulative=False` undoes that.")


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
    dates = (np.arange(first, first + count) * days - _THURSDAY * (days == 7)).astype("M8[D]")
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
        return np.array(_MONTHS, dtype=object)[dates.astype("M8[M]").astype(int) % 12]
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
