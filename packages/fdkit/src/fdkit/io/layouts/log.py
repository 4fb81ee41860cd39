"""A timestamped log, folded into one curve a day or a week by the local clock."""

import re

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.layouts.gaps import completed
from fdkit.io.layouts.keys import coded, group_of_curves, with_keys
from fdkit.io.layouts.merging import Readings, merged
from fdkit.io.layouts.sampling import Rhythm, parse_step, rhythm_of
from fdkit.io.options import MAX_SILENT_YEARS, InputError, Options, check_size
from fdkit.io.parsing.codes import measured
from fdkit.io.parsing.numbers import is_number, number_share
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.stamps import (
    DAY,
    HOUR,
    SECOND,
    Stamps,
    clock_labels,
    is_clock,
    is_date,
    stamps,
)
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import counted, listed, quoted

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_THURSDAY = 3  # 1 January 1970


def read_log(sheet: Sheet, options: Options, like: CurveTable | None) -> CurveTable:
    header = options.header if options.header is not None else sheet.header
    if header is None:
        header = not any(map(is_date, sheet.top)) and not all(map(is_number, sheet.top))
    sheet = sheet.settled(header)
    source = sheet.find(options.id) if options.id else None
    by_calendar = _by_calendar(sheet, options.group_by)
    group = sheet.find(options.group_by) if options.group_by and not by_calendar else None
    variable = sheet.find(str(options.channel)) if options.splits_channels else None
    time, clock, channels = _columns(sheet, options, taken=(source, group, variable))
    sheet = with_keys(sheet, [time] if source is None else [time, source], channels)
    times = stamps(sheet, time, options, clock)
    values = measured(sheet, channels, options)
    series, series_names = (None, None) if source is None else coded(sheet, source)

    rhythm = _rhythm(sheet, time, times, series, values, options, like)
    days = 7 if options.period == "week" else 1
    n_points = days * DAY // rhythm.step
    to_monday = _THURSDAY if days == 7 else 0
    period, point = np.divmod(rhythm.slots(times) + to_monday * DAY // rhythm.step, n_points)
    curve, owners, periods = _curves(period, series)
    check_size(len(periods), n_points, len(channels), "Pass a longer --step, such as 15min.")
    readings = Readings(sheet, [source, time, clock], channels, times, values)
    found = merged(readings, curve * n_points + point, len(periods) * n_points, options)
    curves = found.means.reshape(len(periods), n_points, -1)
    dates = (periods * days - to_monday).astype("M8[D]")
    names = np.datetime_as_string(dates).astype(object)
    if series_names is not None:
        names = series_names[owners] + " " + names

    offsets = np.arange(n_points) * rhythm.step + rhythm.phase
    seen = np.asarray(~np.isnan(curves).all(axis=2))
    present = seen.any(axis=1)
    # One night on which a logger ran must not make all the other days incomplete.
    usual = 10 * seen.sum(axis=0) >= max(1, present.sum())
    kept = usual if like is None else np.isin(offsets / HOUR, like.grid)
    notes = [*sheet.notes, *found.notes]
    if not present.all():
        count = counted(int(np.sum(~present)), str(options.period))
        notes.append(f"No readings for {count}: {listed(names[~present], 3)}.")
    if not kept.all():
        notes.append(_left_out_note(~kept, seen, names, "log" if like is None else "reference"))
        curves, offsets = curves[:, kept], offsets[kept]
    groups = None
    if group is not None:
        groups = group_of_curves(sheet, group, curve, names)
    elif by_calendar:
        groups = _calendar_groups(dates, str(options.group_by).lower(), options)
    labels = clock_labels(offsets % DAY)
    if days == 7:
        labels = [f"{_WEEKDAYS[d]} {at}" for d, at in zip(offsets // DAY, labels, strict=True)]
    return completed(
        curves,
        offsets / HOUR,
        labels,
        options,
        notes,
        names=names,
        channels=found.channels,
        groups=groups,
        series=None if series_names is None else series_names[owners],
        dates=dates,
        period=options.period,
        step=rhythm.step // SECOND,
    )


def _left_out_note(points: BoolArray, seen: BoolArray, names: TextArray, whose: str) -> str:
    start = f"Left out {counted(int(points.sum()), 'point')} that the {whose}"
    if len(having := names[seen[:, points].any(axis=1)]):
        return f"{start} seldom or never records, though {listed(having, 3)} had readings there."
    return f"{start} never records."


def _by_calendar(sheet: Sheet, group_by: str | None) -> bool:
    """A column of that name comes first."""
    word = (group_by or "").lower()
    return word in ("weekend", "month") and word not in map(str.lower, sheet.top)


def _calendar_groups(
    dates: np.typing.NDArray[np.datetime64], by: str, options: Options
) -> TextArray:
    if by == "month":
        return np.array([_MONTHS[date.month - 1] for date in dates.tolist()], dtype=object)
    if options.period == "week":
        raise InputError("--group-by weekend needs --period day.")
    return np.where(np.is_busday(dates), "weekday", "weekend").astype(object)


def _columns(
    sheet: Sheet, options: Options, taken: tuple[int | None, ...]
) -> tuple[int, int | None, list[int]]:
    """The columns of the dates, of the clock times if those stand apart, and of the values."""
    channels = [sheet.find(name) for name in options.value]
    samples = {
        at: sheet.sample(at) for at in range(len(sheet.top)) if at not in (*taken, *channels)
    }
    dated = [at for at, cells in samples.items() if any(map(is_date, cells))]
    clocks = [at for at, cells in samples.items() if cells and all(map(is_clock, cells))]
    if options.time and sheet.find(options.time) not in clocks:
        dated = [sheet.find(options.time)]
    elif not dated and len(sheet.top) == 2 and samples:
        dated = [min(samples)]
    if len(dated) != 1:
        raise InputError(f"Name the column of dates with --time: one of {listed(sheet.top, 12)}.")
    time = dated[0]
    clock = None  # dates that all stand at midnight may have their clock times in another column
    if clocks and not any(re.search(r"[1-9]0?:|:0?[1-9]", cell) for cell in sheet.sample(time)):
        clock = sheet.find(options.time) if options.time and len(clocks) > 1 else clocks[0]
        clock = clock if clock in clocks else clocks[0]
    if not channels:
        rest = [at for at, cells in samples.items() if cells and at not in (time, clock)]
        channels = [at for at in rest if number_share(samples[at]) >= 0.5] or rest
        channels = [at for at in channels if sheet.top[at]] or channels  # not pandas's index
        if len(channels) != 1:
            choices = listed([sheet.top[at] for at in channels], 12) or "there is none"
            raise InputError(f"Name the column of values with --value, once for each: {choices}.")
    return time, clock, channels


def _rhythm(
    sheet: Sheet,
    column: int,
    times: Stamps,
    series: IntArray | None,
    values: FloatArray,
    options: Options,
    like: CurveTable | None,
) -> Rhythm:
    """The log's beat. Sorting for it also shows stray stamps and series that are mixed."""
    order: IntArray | slice = slice(None)
    if series is not None:
        order = np.lexsort((times, series))
    elif (times[1:] < times[:-1]).any():
        order = np.argsort(times)
    intervals = np.diff(times[order])
    if series is not None:
        intervals[np.diff(series[order]) != 0] = -1
    if len(intervals) and intervals.max() > MAX_SILENT_YEARS * 365.25 * DAY:
        at = int(intervals.argmax())
        pair = np.arange(len(times))[order][at : at + 2]
        members = times if series is None else times[series == series[pair[0]]]
        row = int(pair[int(np.mean(members <= times[pair[0]]) > 0.5)])
        raise InputError(
            f"{sheet.place(row, column)}: {quoted(sheet.columns[column][row].as_py())} is "
            f"{intervals[at] / DAY / 365.25:.0f} years from the rest of the log, and the limit "
            f"is {MAX_SILENT_YEARS}. Correct or remove it."
        )
    settled = options.step or options.channel
    if np.count_nonzero(repeats := intervals == 0) > len(times) / 3 and not settled:
        changes = np.abs(np.diff(values[order, 0])[repeats]) > 0
        if np.count_nonzero(changes) > len(times) / 3:
            raise InputError(
                "Many stamps repeat with different values. If the log holds several series, name "
                "their column with --id or --channel; to average them, pass --channel none or "
                "--step. Or is the clock absent?"
            )
    if like is None or like.step is None:
        return rhythm_of(times, intervals, parse_step(options.step) if options.step else None)
    step = like.step * SECOND
    phase = round(like.grid[0] * HOUR) % step
    own = rhythm_of(times, intervals, step)
    return Rhythm(step, phase, own.slack if phase == own.phase == 0 else step // 2)


def _curves(period: Stamps, series: IntArray | None) -> tuple[IntArray, IntArray, IntArray]:
    """Each row's curve; and each curve's series and period, from a series' first to its last."""
    if series is None:
        periods = np.arange(period.min(), period.max() + 1)
        return period - periods[0], np.zeros_like(periods), periods
    first, last = np.full(series.max() + 1, period.max()), np.full(series.max() + 1, period.min())
    np.minimum.at(first, series, period)
    np.maximum.at(last, series, period)
    counts = last - first + 1
    check_size(int(counts.sum()), 3)
    shift = np.cumsum(counts) - counts - first
    owners = np.repeat(np.arange(len(counts)), counts)
    return period + shift[series], owners, np.arange(len(owners)) - shift[owners]
