"""Cells as dates and clock times. A stamp is microseconds since 1970 on the local clock."""

import re
import warnings
from collections.abc import Callable
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.options import InputError, Options, StampEdge
from fdkit.io.parsing.numbers import number_share, numbers
from fdkit.io.parsing.sheet import MISSING, Column, Sheet, as_text, cast_or_none, concatenate, texts
from fdkit.wording import quoted

Stamps: TypeAlias = NDArray[np.int64]

SECOND = 10**6
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND

_SPACE = "[ \u00a0\u202f]"
_CLOCK = (
    r"(?i)^(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    rf"{_SPACE}?(?:(?P<half>[ap])\.?{_SPACE}?m\.?)? ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<sign>[-+])(?P<east>\d\d):?(?P<east_minute>\d\d)?|[a-z]{3,4}|[-–] ?\d\d?:\d\d)?$"
)
_STAMP = rf"(?s)^(?P<date>.*?)(?:,?{_SPACE}+|T|_|$)(?P<clock>\d\d?:\d\d.*)?$"
# A start and an end in one cell; the group is the start.
_RANGE = r"^(.*?\d:\d\d.*?)(?: [-–] | to |/).*\d:\d\d.*$"
_DATE = re.compile(r"(\w+,? )?\d{1,4}([-/. ]+)\w{1,9}\2\d{1,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4}")
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(T?\d{4}(\d\d)?)?")
_OFFSET = re.compile(r"(?i)(?:utc|gmt)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?")
# The unit and the origin of dates that are written as numbers.
_COUNTS = {"unix": (SECOND, 0), "unix-ms": (1000, 0), "excel": (DAY, -25569 * DAY)}


class StampColumns(NamedTuple):
    """The column of dates, and those of clock times and of AM or PM if they stand apart.

    `starts` says that the table has other columns for the end of each interval.
    """

    date: int
    clock: int | None = None
    half_day: int | None = None
    starts: bool = False

    @property
    def positions(self) -> tuple[int | None, ...]:
        return self.date, self.clock, self.half_day


class ParsedStamps(NamedTuple):
    """The stamps, and which end of its interval each marks if their spelling tells.

    `utc` holds the same instants in UTC, if the stamps name a zone.
    """

    times: Stamps
    edge: StampEdge | None = None
    utc: Stamps | None = None


def is_clock(cell: str) -> bool:
    return re.match(_CLOCK, cell) is not None


def is_date(cell: str) -> bool:
    return _DATE.match(cell) is not None and number_share([cell]) == 0


def is_compact_date(cell: str) -> bool:
    """Whether a cell is a date such as 20240131, with or without a clock time."""
    return _COMPACT_DATE.fullmatch(cell) is not None


def lacks_stamp(cells: Column) -> IntArray:
    """The rows whose cell is empty or a word such as NA."""
    lacking = cells.is_null() if cells.null_count else None
    if cells.type == pa.string() and (pc.min(pc.binary_length(cells)).as_py() or 0) <= 4:
        words = pa.array([*MISSING, "nat", None])
        lacking = pc.is_in(pc.ascii_lower(cells), words)
    return np.flatnonzero([] if lacking is None else np.asarray(lacking))


def clock_times(cells: Column) -> tuple[FloatArray, FloatArray]:
    """Microseconds since midnight (NaN if no clock time), and ahead of UTC (NaN if not given)."""
    parts = pc.extract_regex(cells, _CLOCK)

    def text(name: str) -> Column:
        return pc.utf8_lower(pc.struct_field(parts, name))

    def number(name: str) -> FloatArray:
        padded = pc.utf8_lpad(pc.replace_substring(text(name), ",", "."), 1, "0")
        return np.asarray(padded.cast(pa.float64()), dtype=np.float64)

    half, sign = texts(text("half")), texts(text("sign"))
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "p"))
    east = np.where(sign == "-", -1, 1) * (number("east") * HOUR + number("east_minute") * MINUTE)
    east[(sign == "") & (texts(text("utc")) == "")] = np.nan
    return np.rint(hour * HOUR + number("minute") * MINUTE + number("second") * SECOND), east


def parse_stamps(sheet: Sheet, columns: StampColumns, options: Options) -> ParsedStamps:
    """Read a column of stamps that has no empty cells."""
    cells = sheet.columns[columns.date]
    edge: StampEdge | None = "start" if columns.starts else None

    def describe(row: int, at: int = columns.date) -> str:
        return f"{sheet.place(row, at)}: {quoted(sheet.columns[at][row].as_py())}"

    if cells.null_count:
        row = pc.index(cells.is_null(), True).as_py()
        raise InputError(f"{sheet.place(row, columns.date)}: the date is missing.")
    if options.dates in _COUNTS:
        counts = numbers(sheet, [columns.date], options.decimal)[:, 0]
        times = _from_counts(counts, options, describe)
        if options.timezone and options.dates != "excel":
            return ParsedStamps(_in_zone(times, options.timezone), edge, times)
        return ParsedStamps(times, edge)
    whole = columns.clock is None and columns.half_day is None
    if whole and pa.types.is_timestamp(cells.type):
        if cells.type.tz:
            times = _microseconds(cells)
            return ParsedStamps(_in_zone(times, options.timezone or cells.type.tz), edge, times)
        return ParsedStamps(_zoned(_microseconds(cells), None, options), edge)
    cells = as_text(cells)
    if whole and (plain := cast_or_none(cells, pa.timestamp("us"))) is not None:
        return ParsedStamps(_zoned(_microseconds(plain), None, options), edge)
    if is_compact_date(cells[0].as_py()):
        cells = pc.replace_substring_regex(cells, r"^(\d{8})T?(\d\d)(\d\d)", r"\1 \2:\3:")
        cells = pc.replace_substring_regex(cells, ":$", "")
    if re.match(_RANGE, cells[0].as_py()):
        cells, edge = pc.replace_substring_regex(cells, _RANGE, r"\1"), "start"
    dates, clocks = _dates_and_clocks(cells)
    if columns.clock is not None:
        clocks = as_text(sheet.columns[columns.clock]).fill_null("?")
    if columns.half_day is not None:
        halves = as_text(sheet.columns[columns.half_day]).fill_null("?")
        clocks = pc.binary_join_element_wise(clocks, halves, " ")
    clock_column = columns.date if columns.clock is None else columns.clock
    local, east, spelt = _from_text(dates, clocks, options, describe, clock_column)
    # Summer time moves a clock by an hour. Meters with names of their own may be anywhere.
    far = np.zeros(0) if east is None else np.abs(east - np.fmax.reduce(east)) > HOUR
    if far.any() and not (options.timezone or options.id):
        raise InputError(
            f"{describe(int(far.argmax()))} is in another time zone than other stamps. Name the "
            "zone whose days are meant with `timezone`."
        )
    utc = None if east is None else local - np.nan_to_num(east).astype(np.int64)
    return ParsedStamps(_zoned(local, east, options), edge or spelt, utc)


def _zoned(local: Stamps, east: FloatArray | None, options: Options) -> Stamps:
    """On the clock of `timezone`. `east` is how far each stamp is ahead of UTC, if it says."""
    if not options.timezone:
        return local
    if east is None or not (known := ~np.isnan(east)).any():
        raise InputError(
            "The stamps have no offset such as Z or +01:00, so `timezone` cannot move them. "
            "Leave it out if they are local times; end them in Z if they are UTC."
        )
    local[known] = _in_zone(local[known] - east[known].astype(np.int64), options.timezone)
    return local


def _dates_and_clocks(cells: Column) -> tuple[Column, Column]:
    first = re.match(_STAMP, cells[0].as_py())
    # Slicing is far quicker than matching, and suits stamps that all part at one place.
    if first and first["clock"] and first.start("clock") == (end := first.end("date")) + 1:
        around = pc.unique(pc.utf8_slice_codeunits(cells, end, end + 4))
        if pc.all(pc.match_substring_regex(around, r"^[ T]\d\d?:")).as_py():
            return pc.utf8_slice_codeunits(cells, 0, end), pc.utf8_slice_codeunits(cells, end + 1)
    parts = pc.extract_regex(cells, _STAMP)
    return pc.struct_field(parts, "date"), pc.struct_field(parts, "clock")


def _microseconds(cells: Column) -> Stamps:
    exact = cells.cast(pa.timestamp("us", cells.type.tz), safe=False)
    return np.asarray(exact.cast(pa.int64()), dtype=np.int64)


def _in_zone(utc: Stamps, zone: str) -> Stamps:
    import pandas as pd

    if offset := _OFFSET.fullmatch(zone):
        ahead = int(offset[2]) * HOUR + int(offset[3] or 0) * MINUTE
        return utc + (ahead if offset[1] == "+" else -ahead)
    try:
        ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"Unknown time zone {quoted(zone)}; write it as Europe/Madrid or +01:00."
        ) from None
    local = pd.DatetimeIndex(utc.view("M8[us]"), tz="UTC").tz_convert(zone).tz_localize(None)
    return np.asarray(local, dtype="M8[us]").view(np.int64)


def _from_counts(counts: FloatArray, options: Options, describe: Callable[[int], str]) -> Stamps:
    unit, origin = _COUNTS[str(options.dates)]
    # Rounding to a second mends the fractions of a day that a spreadsheet cuts short.
    grain = SECOND if unit == DAY else 1
    if not (sane := np.abs(counts) < 1e17 / unit).all():
        raise InputError(f"{describe(int(sane.argmin()))} is not a date in {options.dates} form.")
    result: Stamps = np.rint(counts * (unit / grain)).astype(np.int64) * grain + origin
    return result


def _from_text(
    dates: Column, clocks: Column, options: Options, describe: Callable[..., str], clock_column: int
) -> tuple[Stamps, FloatArray | None, StampEdge | None]:
    """The stamps, their offsets and their edge. Each distinct date and time is read once."""
    (date_of, distinct_dates), (clock_of, distinct_clocks) = _encoded(dates), _encoded(clocks)
    days = _days(
        texts(distinct_dates), options.dates, lambda at: describe(int((date_of == at).argmax()))
    )
    time, east = clock_times(pc.replace_substring_regex(distinct_clocks, "^$", "0:00"))
    if np.isnan(time).any():
        row = int(np.isnan(time)[clock_of].argmax())
        raise InputError(f"{describe(row, clock_column)} has no valid clock time.")
    # In 01:00-02:00, what looks like an offset moves with the clock.
    ranges = len(time) > 2 and np.ptp((time + east) % DAY) == 0
    offsets = None if ranges or np.isnan(east).all() else east[clock_of]
    edge: StampEdge | None = "end" if time.max() == DAY and time.min() > 0 else None
    if ranges or re.match(_RANGE, distinct_clocks[0].as_py()):
        edge = "start"
    return days[date_of] + time.astype(np.int64)[clock_of], offsets, edge


def _encoded(cells: Column) -> tuple[IntArray, Column]:
    encoded = concatenate([cells]).dictionary_encode().combine_chunks()
    return np.asarray(encoded.indices), encoded.dictionary


def _formats(date: str) -> dict[str, str]:
    """The ways to read a date, by the order of day, month and year."""
    from pandas.tseries.api import guess_datetime_format

    if short := re.fullmatch(r"\d\d?([-/. ])(\d\d?|[A-Za-z]{3})\1\d\d", date):
        orders = ("dmy", "mdy", "ymd") if short[2].isdecimal() else ("dmy",)
        month = "%m" if short[2].isdecimal() else "%b"
        return {o: short[1].join(f"%{part}" for part in o).replace("%m", month) for o in orders}
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(date, dayfirst=first) or "" for first in (True, False)]
    found = {}
    for guess in guesses:
        order = "".join(re.findall("%([dmbBYy])", guess)).lower().replace("b", "m")
        if order in ("dmy", "mdy", "ymd"):
            found[order] = guess
    return found


def _days(dates: NDArray[np.object_], style: str | None, describe: Callable[[int], str]) -> Stamps:
    import pandas as pd

    # "May" is both a short and a full name, so the last date has a say in the format too.
    formats = {pair for date in (dates[0], dates[-1]) for pair in _formats(date).items()}
    readings = [
        (order, np.asarray(pd.to_datetime(dates, format=form, errors="coerce"), dtype="M8[us]"))
        for order, form in sorted(formats)
        if style in (None, order)
    ]
    whole = {order: days for order, days in readings if not np.isnat(days).any()}
    if not whole:
        best = min((np.isnat(days) for _, days in readings), key=np.sum, default=np.ones(1))
        at = int(best.argmax())
        advice = "Write every date in one form, such as 2024-01-31."
        if number_share([dates[at]]):
            advice = "For dates written as numbers, set `dates` to unix, unix-ms or excel."
        raise InputError(
            f"{describe(at)} is not a date{f' in {style} order' * bool(style)}. {advice}"
        )
    first, *others = whole.values()
    for other in others:
        if (differs := other != first).any():
            at = int(differs.argmax())
            choices = [f'{days[at].astype("M8[D]")} (`dates="{o}"`)' for o, days in whole.items()]
            raise InputError(f"{describe(at)} may be {' or '.join(choices)}. Say which.")
    return first.view(np.int64)


def clock_labels(times: Stamps) -> list[str]:
    """Times since midnight, with seconds only if some have them."""
    end = 8 if (times % MINUTE).any() else 5
    return [text[11:][:end] for text in np.datetime_as_string(times.astype("M8[us]"), "s")]
