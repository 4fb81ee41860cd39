"""The one entry to the readers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from fdkit.io.formats.load import Source, load, source_name
from fdkit.io.layouts.fleet import read_series
from fdkit.io.layouts.log import read_log
from fdkit.io.layouts.long import read_long
from fdkit.io.layouts.wide import read_array, read_wide
from fdkit.io.options import (
    ColumnName,
    ColumnNames,
    DateStyle,
    InputError,
    Options,
    Period,
    StampEdge,
)
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.table import CurveTable
from fdkit.wording import listed, quoted


def read_curves(
    source: Source,
    *,
    transpose: bool = False,
    id: ColumnName | None = None,
    time: ColumnName | None = None,
    value: ColumnNames = (),
    channel: ColumnName | None = None,
    covariate: ColumnNames = (),
    drop: ColumnNames = (),
    each_column: bool = False,
    period: Period | None = None,
    step: str | None = None,
    timezone: str | None = None,
    stamps: StampEdge | None = None,
    cumulative: bool | None = None,
    rescale_time: bool = False,
    group_by: ColumnNames | None = None,
    max_missing: float = 0.2,
    max_gap: int | None = None,
    missing: str | float | Iterable[str | float] = (),
    header: bool | None = None,
    names: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dates: DateStyle | None = None,
    like: CurveTable | None = None,
) -> CurveTable:
    """Read curves from files, a data frame or an array.

    By default each row is a curve. With `id`, `time` and `value` each row is one reading of a
    named curve. With `period` the table is a log, which is folded into one curve a day or a week.
    A column is given by its heading or by its number from 1.

    Parameters
    ----------
    source : path, list of paths, open file, data frame, Series, array or CurveTable
        A file is CSV, TSV, xlsx, Parquet or ``.npy``, and may be compressed; ``"-"`` is standard
        input. Several files, or a folder, are the parts of one table, or hold one curve each.
        A frame of pandas, polars or Arrow is read as the file that it would be saved as.
    transpose : bool, default=False
        Each column is a curve.
    id : str or int, optional
        The column of the curves' names or, in a log, of the series' names.
    time : str or int, optional
        The column of the times.
    value : str, int or a list of them, optional
        The column of values; several are channels.
    channel : str or int, optional
        A column that says which channel each row holds, or "none" to average such rows.
    covariate : str, int or a list of them, optional
        Columns of a log, such as the temperature, that help to explain its values.
    drop : str, int or a list of them, optional
        Columns to leave out. "none" keeps those that are unlike the rest, without asking.
    each_column : bool, default=False
        Each column of numbers in a log is a series of its own.
    period : {"day", "week"}, optional
        The stretch of a log that makes one curve.
    step : str, optional
        A log's step, such as "15min"; readings within a step are averaged.
    timezone : str, optional
        The zone to whose clock a log's UTC stamps and offsets are moved, such as "Europe/Madrid".
    stamps : {"start", "end"}, optional
        Which end of its interval a log's stamp marks. By default the stamps tell.
    cumulative : bool, optional
        Whether a log holds a meter's running total, whose differences are then the values.
        By default the values tell.
    rescale_time : bool, default=False
        In a long table, map each curve's own span of time to the range from 0 to 1.
    group_by : str, int or a list of them, optional
        Columns that sort the curves into groups or, for a log, "weekend" or "month".
    max_missing : float, default=0.2
        The largest share of a curve that is filled in. A curve that lacks more is not judged.
    max_gap : int, optional
        The most successive values that are filled in. By default half of `max_missing` of a
        curve, or of a day in a log, and at least 2.
    missing : str, number or a list of them, optional
        What else stands for a missing value, such as -999.
    header : bool, optional
        Whether the first row holds headings. By default the cells tell.
    names : bool, optional
        Whether the first column holds names. By default the cells tell.
    skip_rows : int, optional
        The number of rows above the table.
    sheet : str, optional
        A workbook's sheet. By default the first visible one that holds a table.
    separator : str, optional
        The character between cells.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        The text's encoding, such as "cp1251".
    dates : {"dmy", "mdy", "ymd", "unix", "unix-ms", "excel"}, optional
        How dates are written.
    like : CurveTable, optional
        Curves whose grid these must share.

    Returns
    -------
    CurveTable
        The values with their names and grid, and notes on what was left out or filled in.

    Raises
    ------
    InputError
        A `ValueError`, if the source is faulty or can be read in more than one way.

    Examples
    --------
    >>> from io import StringIO
    >>> table = read_curves(StringIO("id;0;1;2;3;4\\n007;1;1,5;;2,5;3\\n008;1;;;;\\n"))
    >>> table.names.tolist(), table.values[0].tolist(), table.problems[1]
    (['007', '008'], [1.0, 1.5, 2.0, 2.5, 3.0], '4 of 5 values missing')
    """
    keywords = {name: given for name, given in locals().items() if name not in ("source", "like")}
    return read_table(source, Options.of(**keywords), like)


def read_table(source: Source, options: Options, like: CurveTable | None = None) -> CurveTable:
    """`read_curves` with its keywords gathered."""
    with naming_errors(source):
        table = source if isinstance(source, CurveTable) else _table(source, options, like)
        if like is not None and options.splits_channels and table.channels != like.channels:
            raise InputError(
                f"Its channels are {listed(table.channels)}, but those of {like.source} are "
                f"{listed(like.channels)}."
            )
        return table if like is None else on_grid_of(like, table)


def _table(source: Source, options: Options, like: CurveTable | None) -> CurveTable:
    content = load(source, options)
    if not isinstance(content, Sheet):
        table = read_array(content, options)
    elif content.curve_a_file:
        x, y, name = content.top
        table = read_long(content, replace(options, id=name, time=x, value=(y,)), like)
    elif options.period:
        table = read_log(content, options, like)
    elif options.is_long:
        table = read_long(content, options, like)
    else:
        table = read_wide(content, options)
    return replace(table, source=source_name(source))


def read_fleet(
    source: Source, *, like: Sequence[CurveTable] | None = None, **keywords: Any
) -> list[CurveTable]:
    """Read a log of several series, each as if it stood alone.

    Parameters
    ----------
    source : path, list of paths, open file or data frame
        The log, as for `read_curves`.
    like : list of CurveTable, optional
        Series whose grids those of the same names must share.
    **keywords
        Those of `read_curves`: `period`, and `id` or `each_column` to tell the series apart.

    Returns
    -------
    list of CurveTable
        One for each series. If a series cannot be read, all its curves have a problem.

    Examples
    --------
    >>> import pandas as pd
    >>> hours = pd.date_range("2025-01-06", periods=48, freq="h")
    >>> log = pd.DataFrame({"hall": hours.hour, "gym": hours.hour % 5}, hours)
    >>> [table.values.shape for table in read_fleet(log, period="day", each_column=True)]
    [(2, 24), (2, 24)]
    """
    options = Options.of(**keywords)
    with naming_errors(source):
        if not options.period or not isinstance(sheet := load(source, options), Sheet):
            raise InputError("A fleet is a log with dates, and needs `period`.")
        tables = read_series(sheet, options, like)
        if not any(table.step for table in tables):  # a fault that all series share
            raise InputError(tables[0].notes[0])
    return [replace(table, source=source_name(source)) for table in tables]


@contextmanager
def naming_errors(source: Source) -> Iterator[None]:
    """Put the file's name before what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}".strip()) from None
    except (pa.ArrowException, EOFError) as error:
        raise InputError(f"{source_name(source)}: cannot be read ({error}).") from None


def on_grid_of(like: CurveTable, table: CurveTable) -> CurveTable:
    """`table` with its points in the order of `like`, which must have the same ones."""
    if table.values.shape[1:] != like.values.shape[1:]:
        ours, theirs = (" × ".join(map(str, t.values.shape[1:])) for t in (table, like))
        raise InputError(
            f"Its curves have {ours} values, but those of {like.source} have {theirs}."
        )
    ours_folded, theirs_folded = (
        [text.casefold() for text in t.grid_labels] for t in (table, like)
    )
    position = {label: at for at, label in enumerate(ours_folded)}
    counting = np.arange(1, len(like.grid) + 1)
    # An array's points count from 1, and a frame's default headings from 0.
    numbered = [list(map(str, counting - start)) for start in (0, 1)]
    if ours_folded == theirs_folded or (ours_folded in numbered and theirs_folded in numbered):
        order = counting - 1
    elif len(position) == len(counting) and position.keys() == set(theirs_folded):
        order = np.array([position[label] for label in theirs_folded])
    # Headings that are words get the grid 1, 2, 3, which says nothing of whether they match.
    elif np.array_equal(np.sort(table.grid), np.sort(like.grid)) and not (
        np.array_equal(like.grid, counting)
        and ours_folded[0][:1].isalpha()
        and theirs_folded[0][:1].isalpha()
    ):
        order = np.argsort(table.grid)[np.argsort(np.argsort(like.grid))]
    else:
        at = next(at for at, label in enumerate(ours_folded) if label != theirs_folded[at])
        raise InputError(
            f"Its point {at + 1} is {quoted(table.grid_labels[at])}, but that of {like.source} is "
            f"{quoted(like.grid_labels[at])}. Both need the same grid."
        )
    if (order != counting - 1).any():
        table = replace(table, values=table.values[:, order], observed=table.observed[:, order])
    return replace(table, grid=like.grid, grid_labels=like.grid_labels)
