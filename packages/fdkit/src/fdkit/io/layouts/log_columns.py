"""Which columns of a log hold its stamps, values, covariates and labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pyarrow as pa

from fdkit.io.options import InputError, Options
from fdkit.io.parsing.headings import recognised
from fdkit.io.parsing.numbers import is_number, number_share, numbers
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.stamps import (
    DAY,
    HOUR,
    StampColumns,
    is_clock,
    is_compact_date,
    is_date,
    parse_stamps,
)
from fdkit.wording import listed

CALENDAR_GROUPS = ("weekend", "month")
_HALF_DAY = re.compile(r"(?i)[ap]\.?\s?m\.?")
# The numbers of intervals in a day, from two hours to a minute.
_INTERVALS_A_DAY = (12, 24, 48, 96, 144, 288, 1440)


@dataclass(frozen=True)
class LogColumns:
    """Positions in a sheet. A group is a column, or one of `CALENDAR_GROUPS`."""

    stamps: StampColumns
    values: list[int]
    covariates: list[int]
    groups: list[int | str]
    series: int | None
    channel: int | None


def find_columns(sheet: Sheet, options: Options) -> tuple[Sheet, LogColumns]:
    """Settle the header and the columns. A table with a day in each row is unpivoted."""
    header = options.header if options.header is not None else sheet.header
    if header is None:
        dated = any(is_date(cell) or is_compact_date(cell) for cell in sheet.top)
        header = not dated and not all(map(is_number, sheet.top))
    sheet = sheet.settled(header)
    series = sheet.find(options.id) if options.id else None
    channel = sheet.find(str(options.channel)) if options.splits_channels else None
    groups = [_group(sheet, name) for name in options.group_by]
    values = [sheet.find(name) for name in options.value]
    covariates = [sheet.find(name) for name in options.covariate]
    if both := set(values) & set(covariates):
        raise InputError(f"{listed([sheet.top[min(both)]])} cannot be a `value` and a `covariate`.")
    taken = {series, channel, *groups, *values, *covariates}
    samples = {at: sheet.sample(at) for at in range(len(sheet.top)) if at not in taken}
    stamps = _stamp_columns(sheet, samples, options)
    if channel is not None and channel in (series, *stamps.positions, *values):
        raise InputError("`channel` must name another column than `id`, `time` and `value`.")
    columns = LogColumns(stamps, values, covariates, groups, series, channel)
    if values:
        return sheet, columns
    rest = [at for at in samples if at not in stamps.positions]
    filled = [at for at in rest if samples[at]]
    numeric = [at for at in filled if number_share(samples[at]) >= 0.5]
    if unpivoted := _unpivot(sheet, columns, numeric, options):
        return unpivoted
    if options.each_column:  # a meter may have no reading at all
        numeric += [at for at in rest if not samples[at] and sheet.top[at]]
    values = sorted(numeric) or filled
    values = [at for at in values if sheet.top[at]] or values  # not pandas's index
    if not values:
        raise InputError("There is no column of values beside the stamps.")
    if len(values) > 1 and not options.each_column:
        raise InputError(
            f"Name the column of values with `value`, once for each channel: "
            f"{listed([sheet.top[at] for at in values], 12)}. If each is a series of its own, "
            "pass `each_column`."
        )
    return sheet, replace(columns, values=values)


def _group(sheet: Sheet, name: str) -> int | str:
    """A column of that name comes before the calendar."""
    word = name.lower()
    by_calendar = word in CALENDAR_GROUPS and word not in map(str.lower, sheet.top)
    return word if by_calendar else sheet.find(name)


def _stamp_columns(sheet: Sheet, samples: dict[int, list[str]], options: Options) -> StampColumns:
    dated = [at for at, cells in samples.items() if any(map(is_date, cells))]
    clocks = [at for at, cells in samples.items() if _mostly(map(is_clock, cells))]
    halves = [at for at, cells in samples.items() if _mostly(map(_HALF_DAY.fullmatch, cells))]
    named = sheet.find(options.time) if options.time else None
    if named is not None and named not in clocks:
        dated = [named]
    elif not dated:
        dated = [at for at, cells in samples.items() if _mostly(map(is_compact_date, cells))][:1]
        dated = dated or (list(samples)[:1] if len(sheet.top) == 2 else [])

    def with_clock(date: int) -> StampColumns:
        clock = None
        # Dates that all stand at midnight may have their clock times in another column.
        if clocks and not any(re.search(r"[1-9]0?:|:0?[1-9]", c) for c in sheet.sample(date)):
            following = next((at for at in clocks if at > date), clocks[0])
            clock = named if named in clocks else following
        after = date if clock is None else clock
        return StampColumns(date, clock, next((at for at in halves if at > after), None))

    found = [with_clock(date) for date in dated]
    if len(found) == 2 and (start := _start_of_two(sheet, found, options)):
        return start
    if len(found) != 1:
        raise InputError(f"Name the column of dates with `time`: one of {listed(sheet.top, 12)}.")
    return found[0]


def _mostly(tests: Iterable[object]) -> bool:
    results = list(map(bool, tests))
    return sum(results) > 0.9 * len(results)


def _start_of_two(sheet: Sheet, pair: list[StampColumns], options: Options) -> StampColumns | None:
    """Of two columns of stamps, the start of each interval if the other is its end."""
    head = replace(sheet, columns=[cells[:20_000] for cells in sheet.columns])
    try:
        first, second = (parse_stamps(head, columns, options).times for columns in pair)
    except InputError:
        return pair[0]  # reading the whole column gives the error, or settles the doubt
    start, end = np.minimum(first, second), np.maximum(first, second)
    # Local time beside UTC also differs by a steady amount, but that is seldom one step.
    steps = np.diff(np.unique(start))
    if not len(steps) or np.median(end - start) > 1.1 * np.median(steps) or (start == end).all():
        return None
    return pair[int(np.median(first - second) > 0)]._replace(starts=True)


def _unpivot(
    sheet: Sheet, columns: LogColumns, numeric: list[int], options: Options
) -> tuple[Sheet, LogColumns] | None:
    """A reading a row, if the sheet has a date and then a column for each interval of that day."""
    date = columns.stamps.date
    if options.each_column or columns.stamps.clock is not None:
        return None
    after = [at for at in numeric if at > date]
    runs = [[at for _, at in run] for _, run in groupby(enumerate(after), lambda p: p[1] - p[0])]
    run = max(runs, key=len, default=[])
    labels = [sheet.top[at] for at in run]
    if len(run) < _INTERVALS_A_DAY[0] or not (headings := recognised(labels)):
        return None
    run, positions = [run[at] for at in headings.run], headings.positions
    if is_clock(sheet.top[run[0]]):
        offsets = np.rint(positions * HOUR).astype(np.int64)
    elif len(run) in _INTERVALS_A_DAY and not np.diff(positions, 2).any():
        offsets = np.arange(len(run)) * (DAY // len(run))
    else:
        return None
    days = parse_stamps(sheet, columns.stamps, options).times
    if (days % DAY).any():
        return None
    values = numbers(sheet, run, options.decimal, options.missing)
    rows = np.repeat(np.arange(len(sheet)), len(run))
    # The columns of readings stay, empty and without cost, so that the others keep their numbers.
    empty, pivoted = pa.nulls(len(rows), pa.string()), set(run)
    cells = [empty if at in pivoted else c.take(rows) for at, c in enumerate(sheet.columns)]
    cells[date] = pa.array((days[:, None] + offsets).ravel(), pa.timestamp("us"))
    cells[run[0]] = pa.array(values.ravel())
    top = [*sheet.top[: run[0]], "value", *sheet.top[run[0] + 1 :]]
    note = f"Read each row as a day of {len(run)} readings."
    numbering = sheet.rows[np.append(0, rows + 1)]
    sheet = replace(sheet, top=top, columns=cells, rows=numbering, notes=(*sheet.notes, note))
    return sheet, replace(columns, values=run[:1])
