"""From a log's rows to each series' readings in time order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.layouts.keys import factorize, select_rows
from fdkit.io.layouts.log_columns import LogColumns, find_columns
from fdkit.io.layouts.merging import channel_codes, channel_names, refuse_mixed_rows
from fdkit.io.layouts.sampling import Sampling, infer_sampling
from fdkit.io.options import MAX_SILENT_YEARS, InputError, Options, StampEdge
from fdkit.io.parsing.codes import without_codes
from fdkit.io.parsing.numbers import numbers
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.stamps import DAY, Stamps, lacks_stamp, parse_stamps
from fdkit.io.table import TextArray
from fdkit.wording import counted, quoted

Rows: TypeAlias = IntArray | slice
Factorized: TypeAlias = tuple[IntArray, TextArray]


@dataclass(frozen=True)
class Log:
    """A sheet with its columns parsed. `values` and `covariates` hold an array a column."""

    sheet: Sheet
    columns: LogColumns
    times: Stamps
    edge: StampEdge | None
    utc: Stamps | None
    values: list[FloatArray]
    covariates: list[FloatArray]
    channel: Factorized | None
    groups: dict[int, Factorized]

    @cached_property
    def unchunked(self) -> Sheet:
        return _unchunked(self.sheet)


class Channel(NamedTuple):
    """One quantity's readings in time order, without NaN."""

    name: str
    times: Stamps
    values: FloatArray
    sampling: Sampling


@dataclass(frozen=True)
class Series:
    """The `rows` of `log` that make one series, in the order of their `times`."""

    name: str | None
    log: Log
    rows: Rows
    times: Stamps
    channels: list[Channel]
    notes: list[str]

    def starts_a_step_late(self) -> bool:
        """Whether the first stamp is one step past midnight, as if it ended an interval."""
        sampling = self.channels[0].sampling
        if sampling.snap(self.times[:1])[0] % DAY != sampling.intervals[0]:
            return False
        # Whole days of UTC also run from 01:00 to 00:00 on a clock that is an hour ahead.
        return self.log.utc is None or bool(self.log.utc[self.rows][0] % DAY)

    def stray_stamp(self) -> InputError:
        """The error for the stamp on the emptier side of the longest silence."""
        intervals = np.diff(self.times)
        at = int(intervals.argmax())
        days = intervals[at] / DAY
        row = int(row_indices(self.rows)[at + (2 * (at + 1) > len(self.times))])
        sheet, column = self.log.sheet, self.log.columns.stamps.date
        apart = f"{days / 365.25:.0f} years" if days > 700 else f"{days:.0f} days"
        return InputError(
            f"{sheet.place(row, column)}: {quoted(sheet.columns[column][row].as_py())} is {apart} "
            "from the rest of the log. Correct or remove it."
        )


def split_series(
    sheet: Sheet, options: Options
) -> Iterator[tuple[str | None, Callable[[], Series]]]:
    """Each series' name and a function that reads it, so that one's error spares the others."""
    sheet, columns = find_columns(sheet, options)
    if options.each_column:
        if columns.series is not None:
            raise InputError("Series are named by `id` or by `each_column`, not by both.")
        log = _parse(sheet, columns, options, values=False)
        for at in columns.values:
            yield sheet.top[at], partial(_column_series, log, at, options)
    elif columns.series is None:
        yield None, partial(_own_series, None, sheet, columns, None, options)
    else:
        yield from _named_series(sheet, columns, columns.series, options)


def _named_series(
    sheet: Sheet, columns: LogColumns, column: int, options: Options
) -> Iterator[tuple[str, Callable[[], Series]]]:
    codes, names = factorize(sheet, column)
    # One pass over all rows is quickest. If a cell is faulty, each series is parsed by itself.
    try:
        log = None if _unstamped(sheet, columns).size else _parse(sheet, columns, options)
    except InputError:
        log = None
    if log is None or "" in names:
        sheet = _unchunked(sheet)
    for name, rows in zip(names, _rows_by_code(codes, len(names)), strict=True):
        if not name:
            rows = row_indices(rows)
            for at in columns.values:
                if (row := pc.index(sheet.columns[at].take(rows).is_valid(), True).as_py()) >= 0:
                    yield name, partial(_refuse_empty, sheet, int(rows[row]), column)
                    break
        elif log is None:
            yield name, partial(_own_series, name, sheet, columns, rows, options)
        else:
            yield name, partial(_series, name, log, rows, options)


def _refuse_empty(sheet: Sheet, row: int, column: int) -> Series:
    raise InputError(f"{sheet.place(row, column)}: the cell is empty.")


def _rows_by_code(codes: IntArray, n_codes: int) -> list[Rows]:
    changes = codes[1:] != codes[:-1]
    if np.count_nonzero(changes) < n_codes:
        edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(codes)]
        return list(map(slice, edges, edges[1:]))
    if np.array_equal(codes[n_codes:], codes[:-n_codes]):  # every series at every time
        return [slice(code, len(codes), n_codes) for code in range(n_codes)]
    # NumPy sorts integers of up to 16 bits by counting.
    narrow = codes.astype(np.min_scalar_type(n_codes))
    order = np.argsort(narrow, kind="stable")
    starts = np.searchsorted(narrow, np.arange(1, n_codes, dtype=narrow.dtype), sorter=order)
    return list(np.split(order, starts))


def _unchunked(sheet: Sheet) -> Sheet:
    """Each `take` from a chunked column joins its chunks, so they are joined once beforehand."""
    return replace(sheet, columns=pa.table(sheet.columns, sheet.top).combine_chunks().columns)


def row_indices(rows: Rows) -> IntArray:
    """The rows as an array."""
    return np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, slice) else rows


def _own_series(
    name: str | None, sheet: Sheet, columns: LogColumns, rows: Rows | None, options: Options
) -> Series:
    log = _parse(sheet if rows is None else select_rows(sheet, row_indices(rows)), columns, options)
    return _series(name, log, slice(0, len(log.times)), options)


def _column_series(log: Log, column: int, options: Options) -> Series:
    values = list(numbers(log.sheet, [column], options.decimal, options.missing).T)
    log = replace(log, columns=replace(log.columns, values=[column]), values=values)
    return _series(log.sheet.top[column], log, slice(0, len(log.times)), options)


def _unstamped(sheet: Sheet, columns: LogColumns) -> IntArray:
    return lacks_stamp(sheet.columns[columns.stamps.date])


def _with_stamps(sheet: Sheet, columns: LogColumns) -> Sheet:
    """Without the rows that lack a stamp. Many readings without one are an error."""
    if not len(lacking := _unstamped(sheet, columns)):
        return sheet
    valid = [np.asarray(sheet.columns[at].take(lacking).is_valid()) for at in columns.values]
    note = ""
    if len(lost := lacking[np.any(valid, axis=0)]):
        place = sheet.place(int(lost[0]), columns.stamps.date)
        if len(lost) > len(sheet) / 20:
            raise InputError(
                f"{place}: the stamp is missing, in {counted(len(lost), 'row')} in all."
            )
        note = f"Left out {counted(len(lost), 'row')} without a stamp ({place})."
    if len(lacking) == len(sheet):
        raise InputError("There are no readings.")
    return sheet.without_rows(lacking, note)


def _parse(sheet: Sheet, columns: LogColumns, options: Options, values: bool = True) -> Log:
    sheet = _with_stamps(sheet, columns)

    def parsed(positions: list[int]) -> list[FloatArray]:
        return (
            list(numbers(sheet, positions, options.decimal, options.missing).T) if positions else []
        )

    times, edge, utc = parse_stamps(sheet, columns.stamps, options)
    return Log(
        sheet,
        columns,
        times,
        edge,
        utc,
        values=parsed(columns.values) if values else [],
        covariates=parsed(columns.covariates),
        channel=None if columns.channel is None else channel_codes(sheet, columns.channel),
        groups={at: factorize(sheet, at) for at in columns.groups if isinstance(at, int)},
    )


def _series(name: str | None, log: Log, rows: Rows, options: Options) -> Series:
    """Sort the rows, and find each channel's readings and sampling."""
    times = np.ascontiguousarray(log.times[rows])
    intervals = np.diff(times)
    if intervals.min(initial=0) < 0:
        order = np.argsort(times, kind="stable")
        rows, times = row_indices(rows)[order], times[order]
        intervals = np.diff(times)
    series = Series(name, log, rows, times, [], [])
    if intervals.max(initial=0) > MAX_SILENT_YEARS * 365.25 * DAY:
        raise series.stray_stamp()
    parts = {"": rows} if log.channel is None else _split_channels(series, *log.channel)
    headings = [log.sheet.top[at] for at in log.columns.values]
    names = iter(headings if log.channel is None else channel_names(list(parts), headings))
    for part in parts.values():
        for column in log.values:
            values = without_codes(np.ascontiguousarray(column[part]), options)
            own, spacing = (times, intervals) if part is rows else (log.times[part], None)
            if np.isnan(values.max()):
                known = ~np.isnan(values)
                own, values, spacing = own[known], values[known], None
            spacing = np.diff(own) if spacing is None else spacing
            # The hour that autumn repeats is a far smaller share of a log.
            if options.channel is None and np.count_nonzero(spacing) < 0.95 * len(own) - 1:
                _refuse_repeats(series, own, values, options)
            series.channels.append(Channel(next(names), own, values, infer_sampling(own, spacing)))
    return series


def _refuse_repeats(series: Series, times: Stamps, values: FloatArray, options: Options) -> None:
    """Many readings with one stamp may be copies, or several series that must not be averaged."""
    log, repeats = series.log, np.diff(times) == 0
    stamps, counts = np.unique(times, return_counts=True)
    rows = np.flatnonzero(series.times == stamps[counts.argmax()])
    used = [
        *log.columns.stamps.positions,
        log.columns.series,
        *log.columns.values,
        *log.columns.covariates,
    ]
    refuse_mixed_rows(select_rows(log.unchunked, row_indices(series.rows)), rows, used, options)
    if not options.step and np.count_nonzero(np.diff(values)[repeats]) > len(times) / 3:
        raise InputError(
            "Many stamps repeat with different values. If the log holds several series, name "
            'their column with `id` or `channel`; to average them, pass `channel="none"` or '
            "`step`. Or is the clock absent?"
        )


def _split_channels(series: Series, codes: IntArray, labels: TextArray) -> dict[str, Rows]:
    """The rows of each channel. Labels that take turns, as day and night tariffs do, make one."""
    rows, codes = row_indices(series.rows), codes[series.rows]
    present = np.unique(codes)
    # Only labels that differ in one word can be parts of one channel.
    alike: dict[tuple[str, ...], list[int]] = {}
    for code in present.tolist():
        words = labels[code].split()
        for at in range(len(words)):
            alike.setdefault((*words[:at], "", *words[at + 1 :]), []).append(code)
    names = {code: labels[code] for code in present.tolist()}
    joined = np.arange(len(labels))
    for words, members in alike.items():
        free = len(members) > 1 and all(names.get(code) == labels[code] for code in members)
        if free and _take_turns(series.times, codes, members):
            name = " ".join(filter(None, words)) or " + ".join(labels[members])
            series.notes.append(
                f"Joined {' and '.join(map(quoted, labels[members]))}, which take turns in time."
            )
            names = {code: label for code, label in names.items() if code not in members}
            names[members[0]], joined[members] = name, members[0]
    codes = joined[codes]
    return {label: rows[codes == code] for code, label in names.items()}


def _take_turns(times: Stamps, codes: IntArray, members: list[int]) -> bool:
    """Whether the labels never share a stamp, and alternate in runs of several readings."""
    among = np.isin(codes, members)
    times, codes = times[among], codes[among]
    turns = np.diff(codes) != 0
    shared = (turns & (np.diff(times) == 0)).any()
    return not shared and 2 * len(members) <= int(turns.sum()) <= len(times) / 3
