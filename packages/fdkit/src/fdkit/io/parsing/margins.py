"""What stands round a table's data: a title, header rows, footnotes and further tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.headings import NAME_HEADING
from fdkit.io.parsing.numbers import is_number
from fdkit.io.parsing.sheet import HEAD_ROWS, MISSING, Column, Sheet, strip_text, texts
from fdkit.wording import counted

Row: TypeAlias = Sequence[str]

_FOOTNOTE = re.compile(r"(?is)(# |\*|©|\x1a|```|(source|notes?|quelle)\b.*:|end of ).*")
_UNITS = re.compile(r"(?i)|units?:?|einheit|ts|:?-+:?|\[.*\]|\(.*\)")
_MOST_ROWS = 20  # of headings, or of footnotes


class Head(NamedTuple):
    """The first row, which may be a header; its index; and the index of the first row of data."""

    top: list[str]
    row: int
    body: int
    notes: list[str]


def extent(row: Row) -> int:
    """The length of a row without the empty cells at its end."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def is_word(cell: str) -> bool:
    return not cell.lstrip("+-−.,")[:1].isdecimal() and cell.lower() not in MISSING


def find_head(rows: Sequence[Row], options: Options) -> Head:
    """Find the table's start in a file's first rows."""
    used = [at for at, row in enumerate(rows) if extent(row)]
    if not used:
        raise InputError("The file is empty.")
    start = _count_title_rows(rows, used) if options.skip_rows is None else options.skip_rows
    if not (table := [at for at in used if at >= start]):
        raise InputError(f"There is nothing after row {start}.")
    cells = [[cell.strip() for cell in rows[at][:HEAD_ROWS]] for at in table[:_MOST_ROWS]]
    count = 1 if options.header is False else _count_header_rows(cells, options)
    chosen = _pick_header(cells[:count])
    top = [cell.strip() for cell in rows[table[chosen]]]
    top[0] = top[0] or next(
        (row[0] for row in cells[chosen:count] if NAME_HEADING.fullmatch(row[0])), ""
    )
    notes = []
    if skipped := used.index(table[0]):
        notes.append(f"Skipped {counted(skipped, 'row')} above the table.")
    if count > 1:
        notes.append(
            f"Of {count} rows of headings and units, row {table[chosen] + 1} names the columns."
        )
    return Head(top, table[chosen], table[count - 1] + 1, notes)


def _count_title_rows(rows: Sequence[Row], used: list[int]) -> int:
    width = median_high(extent(rows[at]) for at in used[len(used) // 2 :])

    def filled(at: int) -> list[str]:
        return [cell for cell in map(str.strip, rows[at]) if cell]

    start = next(
        at for at in used if extent(rows[at]) >= width or len(filled(at)) > max(2, width // 2)
    )
    # Above a narrow table, "Serial,1234" is as wide as the data and a preamble may be wider. Then
    # the header is a row of words that stands apart from what is above, or just before the dates.
    for at, below in pairwise(used):
        if extent(rows[at]) > width or at <= start:
            continue
        words = list(map(is_word, filled(at)))
        if not words[0] or (len(words) > 2 and not all(words)):
            break
        if len(words) == width and all(words) and not _UNITS.fullmatch(filled(at)[0]):
            apart = not filled(at - 1) or filled(at - 1)[0].startswith(("#", "sep=", "```"))
            before_dates = width == 2 and not is_word(filled(below)[0])
            narrower = len(filled(start)) > width and not all(map(is_word, filled(used[-1])))
            if narrower or (width <= 2 and apart) or before_dates:
                start = at
    return start


def _count_header_rows(rows: list[list[str]], options: Options) -> int:
    """The first row, and those below it that have words where the data have numbers."""
    numeric = [at for at, cell in enumerate(rows[-1]) if is_number(cell)]

    def is_heading(row: list[str]) -> bool:
        if any(map(is_number, row)) or row[0][:1].isdecimal():
            return False
        if len(rows[0]) > 1 and not any(row[1:]):  # pandas gives the index's name a row
            return bool(NAME_HEADING.fullmatch(row[0]) or _UNITS.fullmatch(row[0]))
        # A name and a lone faulty value are data, as is a row of a spreadsheet's errors.
        named = is_word(row[0]) and is_word(rows[-1][0]) and len(numeric) < 2
        words = [
            is_word(cell) and not (named or cell in options.missing or cell.startswith("#"))
            for cell in (row[at] for at in numeric if at < len(row))
        ]
        is_units = _UNITS.fullmatch(row[0]) and not any(cell[:1].isdecimal() for cell in row)
        return len(row) > 1 and bool(
            is_units or (any(words) and not any(c[:1].isdecimal() for c in row[1:2]))
        )

    # pandas writes each level of its column labels in a row, with an empty corner.
    names = rows[0][1:]
    grouped = len(rows) > 2 and not rows[0][0] and not rows[1][0] and len(names) > 2
    count = 1 + int(grouped and all(map(is_word, names)) and len(set(names)) <= len(names) / 2)
    while count < len(rows) - 1 and is_heading(rows[count]):
        count += 1
    return count


def _pick_header(rows: list[list[str]]) -> int:
    """The first row of those that tell the most columns apart; units come second to names."""
    distinct = [len(set(row[1:]) - {""}) for row in rows]
    return distinct.index(max(distinct))


def rows_sheet(rows: list[list[str]], options: Options, notes: list[str]) -> Sheet:
    """The table in rows of text that are all in memory."""
    head = find_head(rows[: (options.skip_rows or 0) + HEAD_ROWS], options)
    body = zip_longest(head.top, *rows[head.body :], fillvalue="")
    columns = [pa.array(cells[1:], pa.string()) for cells in body]
    return body_sheet(head._replace(notes=head.notes + notes), columns, options)


def body_sheet(head: Head, columns: list[Column], options: Options, separator: str = "") -> Sheet:
    """The table without the spaces round cells, and without rows and columns that hold no data."""
    height = len(columns[0])
    columns = [strip_text(c) if c.type == pa.string() else c for c in columns]
    top = (head.top + [""] * len(columns))[: len(columns)]
    rows = np.arange(head.body, head.body + height + 1)
    rows[0] = head.row + 1
    sheet = Sheet(top, columns, rows, separator=separator, notes=tuple(head.notes))
    if all(column.null_count for column in columns):
        sheet = sheet.without_rows(np.flatnonzero(_count_filled(sheet) == 0))
    sheet = _drop_repeated_headers(sheet, options)
    sheet = sheet.with_columns(
        [at for at, cells in enumerate(sheet.columns) if top[at] or cells.null_count < len(cells)]
    )
    end = len(sheet)
    while end > max(1, len(sheet) - _MOST_ROWS) and _is_footnote(sheet, end - 1):
        end -= 1
    note = f"Left out {counted(len(sheet) - end, 'row')} of remarks below the table."
    return sheet.without_rows(range(end, len(sheet)), note)


def _count_filled(sheet: Sheet) -> IntArray:
    counts = np.zeros(len(sheet), np.intp)
    for column in sheet.columns:
        counts += np.asarray(column.is_valid(), dtype=bool)
    return counts


def _is_footnote(sheet: Sheet, row: int) -> bool:
    label = texts(sheet.columns[0][row : row + 1])[0]
    return bool(_FOOTNOTE.fullmatch(label)) and not any(c[row].is_valid for c in sheet.columns[1:])


def _drop_repeated_headers(sheet: Sheet, options: Options) -> Sheet:
    """The same header again continues the table. With a title or a change it starts another."""
    key = next((at for at, heading in enumerate(sheet.top) if heading), 0)
    if len(sheet.top) < 2 or sheet.columns[key].type != pa.string():
        return sheet
    if not is_word(sheet.top[key]) and sheet.top[0]:
        return sheet
    rows = np.flatnonzero(np.asarray(pc.equal(sheet.columns[key], sheet.top[key]).fill_null(False)))
    if not len(rows):
        return sheet
    same = np.array(
        [texts(c.take(rows)) == h for h, c in zip(sheet.top, sheet.columns, strict=True)]
    )
    # Data may resemble a header of numbers by chance, but not one of words.
    words = np.array(list(map(is_word, sheet.top)))
    similar = same[words].sum(axis=0) > max(2, words.sum() / 2)
    is_header, filled = same.all(axis=0) | similar, _count_filled(sheet)
    titled = (filled[rows - 1] == 1) & (rows > 0) & (len(sheet.top) > 2) & (not options.period)
    if len(starts := rows[is_header & (titled | ~same.all(axis=0))]):
        if options.skip_rows is None:
            skips = [f"`skip_rows={row - 1}`" for row in sheet.rows[np.append(0, starts[:5] + 1)]]
            raise InputError(
                f"There are {len(starts) + 1} tables, one below the other. Choose one with "
                f"{' or '.join(skips)}."
            )
        end = int(starts[0])
        while end and filled[end - 1] <= 2 < len(sheet.top):
            end -= 1
        note = f"Left out the further tables from row {sheet.rows[end + 1]}."
        columns = [cells[:end] for cells in sheet.columns]
        sheet = replace(
            sheet, columns=columns, rows=sheet.rows[: end + 1], notes=(*sheet.notes, note)
        )
    again = rows[is_header & (rows < len(sheet))]
    return sheet.without_rows(
        again, f"Left out {counted(len(again), 'row')} with the header again."
    )
