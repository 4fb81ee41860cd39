"""The one entry to the readers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from fdkit.io.formats.load import Source, load, source_name
from fdkit.io.layouts.log import read_log
from fdkit.io.layouts.long import read_long
from fdkit.io.layouts.wide import read_array, read_wide
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.table import CurveTable
from fdkit.wording import listed, quoted


def read_curves(
    source: Source,
    *,
    value: str | Sequence[str] = (),
    missing: str | float | Sequence[str | float] = (),
    like: CurveTable | None = None,
    **options: Any,
) -> CurveTable:
    """Read curves from CSV, TSV, xlsx, Parquet or ``.npy``.

    By default each row is a curve. With `id`, `time` and `value` each row is one reading of a
    named curve. With `period` the file is a log, which is folded into one curve a day or a week.
    Every keyword but `like` is also an option of the commands, and errors name it as such.

    Parameters
    ----------
    source : path, "-" for standard input, or an open file
    transpose : bool
        Each column is a curve.
    id, time : str
        The columns of the curves' names and of the times, by name or by number from 1.
    value : str or list of str
        The column of values; several are channels.
    channel : str
        A column that says which channel each row holds, or "none" to average such rows.
    period : {"day", "week"}
        The stretch of a log that makes one curve.
    step : str
        A log's step, such as "15min"; readings within a step are averaged.
    timezone : str
        The zone to whose clock a log's UTC stamps and offsets are moved, such as "Europe/Madrid".
    group_by : str
        A column or, for a log, "weekend" or "month".
    max_missing : float, default=0.2
        The largest share of a curve that is filled in. A curve that lacks more is not judged.
    max_gap : int, optional
        The most successive values that are filled in. By default half of `max_missing` of a
        curve, or of a day in a log, and at least 2.
    missing : str, number, or a list of them
        What else stands for a missing value, such as -999.
    like : CurveTable
        Curves whose grid these must share.
    header, names : bool
        Whether the first row, and the first column, hold labels rather than values.
    skip_rows : int
        The number of rows above the table.
    sheet, separator, decimal, encoding : str
        A workbook's sheet; the marks between cells and before decimals; the text's encoding.
    dates : {"dmy", "mdy", "ymd", "unix", "unix-ms", "excel"}
        How dates are written.

    Returns
    -------
    CurveTable

    Raises
    ------
    InputError
        A `ValueError`, if the file is faulty or can be read in more than one way.

    Examples
    --------
    >>> from io import StringIO
    >>> table = read_curves(StringIO("id;0;1;2;3;4\\n007;1;1,5;;2,5;3\\n008;1;;;;\\n"))
    >>> table.names.tolist(), table.values[0].tolist(), table.problems[1]
    (['007', '008'], [1.0, 1.5, 2.0, 2.5, 3.0], '4 of 5 values missing')
    """
    options |= {
        name: str(options[name])
        for name in ("id", "time", "channel", "group_by")
        if options.get(name)
    }
    chosen = Options(value=_several(value), missing=_several(missing), **options)
    with blaming(source):
        content = load(source, chosen)
        if not isinstance(content, Sheet):
            table = read_array(content, chosen)
        elif chosen.period:
            table = read_log(content, chosen, like)
        elif chosen.is_long:
            table = read_long(content, chosen, like)
        else:
            table = read_wide(content, chosen)
        table = replace(table, source=source_name(source))
        if like is not None and chosen.splits_channels and table.channels != like.channels:
            raise InputError(
                f"Its channels are {listed(table.channels)}, but those of {like.source} are "
                f"{listed(like.channels)}."
            )
        return table if like is None else on_grid_of(like, table)


def _several(given: object) -> tuple[str, ...]:
    return tuple(map(str, np.atleast_1d(np.array(given, dtype=object))))


@contextmanager
def blaming(source: Source) -> Iterator[None]:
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
    if ours_folded == theirs_folded:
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
    values = table.values if (order == counting - 1).all() else table.values[:, order]
    return replace(table, values=values, grid=like.grid, grid_labels=like.grid_labels)
