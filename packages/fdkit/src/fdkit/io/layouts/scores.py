"""A file of outlier scores: one column or several, perhaps with names."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fd_core.arrays import FloatArray
from fdkit.io.formats.load import Source, load, source_name
from fdkit.io.layouts.wide import row_numbers
from fdkit.io.layouts.wide_layout import first_holds_names, holds_words
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.codes import without_codes
from fdkit.io.parsing.headings import NAME_HEADING
from fdkit.io.parsing.numbers import number_share, numbers
from fdkit.io.parsing.sheet import Sheet, texts
from fdkit.io.read import naming_errors
from fdkit.io.table import TextArray
from fdkit.wording import counted, listed

_ID_HEADING = re.compile(r"(?i)(.*[ _])?(id|name)")


@dataclass(frozen=True)
class Scores:
    """`values` has a row for each observation, with NaN where a score is missing."""

    values: FloatArray
    names: TextArray
    columns: list[str]
    notes: tuple[str, ...]
    source: str


def read_scores(source: Source, options: Options, wanted: tuple[str, ...] = ()) -> Scores:
    """The columns `wanted` or, without any, every column of numbers but the names."""
    with naming_errors(source):
        if isinstance(source, pd.Series) and source.name is None:
            source = source.rename("score")
        content = load(source, options)
        if isinstance(content, Sheet):
            return _of_sheet(content, options, wanted, source_name(source))
        if content.ndim > 2 or np.isinf(content).any():
            raise InputError("Scores must be finite, in an array of one or two dimensions.")
        values = _known(content.reshape(len(content), -1), options)
        columns = list(row_numbers(values.shape[1]))
        if options.id or not set(wanted) <= set(columns):
            raise InputError(f"An array has no names, and only the columns {listed(columns)}.")
        if wanted:
            values, columns = values[:, [int(column) - 1 for column in wanted]], list(wanted)
        return Scores(values, row_numbers(len(values)), columns, (), source_name(source))


def _known(scores: FloatArray, options: Options) -> FloatArray:
    """A score far from the rest is just what is sought, so only the user's own codes count."""
    return without_codes(scores, options) if options.missing else scores


def _has_header(sheet: Sheet) -> bool:
    numeric = [at for at in range(len(sheet.top)) if not holds_words(sheet, at)]
    tops = [sheet.top[at] for at in numeric]
    if number_share(tops) < 1 or not numeric:
        return True
    # pandas heads the columns of a bare array 0, 1, 2.
    given = [cell for cell in tops if cell]
    if given != [str(number) for number in range(len(given))]:
        return False
    if len(given) > 1 or len(given) < len(tops):
        return True
    if all(cell.isdecimal() for cell in sheet.sample(numeric[0])):
        return False
    raise InputError(
        "The first row, '0', may be a heading or a score: pass `header=True` or `header=False`."
    )


def _of_sheet(sheet: Sheet, options: Options, wanted: tuple[str, ...], source: str) -> Scores:
    header = options.header if options.header is not None else sheet.header or _has_header(sheet)
    sheet = sheet.settled(header)
    if not header and len(sheet.top) == 2 and sheet.separator == "," and not options.separator:
        cells = [cell.lstrip("-") for cell in sheet.sample(0)] + sheet.sample(1)
        if all(map(str.isdecimal, cells)):
            raise InputError(
                "The commas may be decimal commas or may part two columns. Pass "
                '`separator=";"` if they are decimal commas, else `separator=","`.'
            )
    name = sheet.find(options.id) if options.id else 0 if options.names else None
    columns = [sheet.find(column) for column in wanted]
    free = [at for at in range(len(sheet.top)) if at != name and at not in columns]
    words = [at for at in free if holds_words(sheet, at)]
    if name is None and options.names is None and len(sheet.top) > 1:
        if headed := [at for at in free if _ID_HEADING.fullmatch(sheet.top[at])]:
            name = headed[0]
        elif 0 in free and 0 not in words and first_holds_names(sheet, [0, 1]):
            name = 0
        else:
            name = next((at for at in words if at == 0 or len(set(sheet.sample(at))) > 1), None)
    rest = [at for at in free if at != name]
    rest = [at for at in rest if not NAME_HEADING.fullmatch(sheet.top[at])] or rest
    columns = columns or [at for at in rest if at not in words and sheet.sample(at, 1)] or rest
    if not columns:
        raise InputError("There is no column of scores.")
    labels = [sheet.top[at] for at in columns]
    notes = sheet.notes
    if len(columns) > 1:
        notes = (*notes, f"Combined the columns {listed(labels)}; `value` picks among them.")
    if name is None and (empty := sheet.rows[-1] - sheet.rows[1] + 1 - len(sheet)):
        notes = (*notes, f"The ids pass over {counted(empty, 'empty row')}.")
    names = row_numbers(len(sheet)) if name is None else texts(sheet.columns[name])
    values = _known(numbers(sheet, columns, options.decimal, options.missing), options)
    return Scores(values, names, labels, notes, source)
