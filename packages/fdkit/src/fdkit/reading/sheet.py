"""The cells of a table, from whatever format, and where each stood in the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_high
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.reading.options import InputError, Options, check_size
from fdkit.reading.table import TextArray
from fdkit.wording import counted, listed, quoted

# An Arrow array: text with null for an empty cell or, from Parquet, of any type.
Column: TypeAlias = Any

HEAD_ROWS = 200
MISSING = ("", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null", "none", "-", "–", "?")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|average):?|```")


def as_text(column: Column) -> Column:
    return column if column.type == pa.string() else column.cast(pa.string())


def cast_or_none(column: Column, to: Any) -> Column | None:
    try:
        column[:HEAD_ROWS].cast(to)  # a failing cast is slow, so a few cells go first
        return column.cast(to)
    except pa.ArrowInvalid:
        return None


def emptied(cells: Column, where: Any) -> Column:
    # Given a lone null, some versions of Arrow cut the last cell of a sliced array short.
    return pc.if_else(where, pa.nulls(len(cells), pa.string()), cells)


def texts(column: Column) -> TextArray:
    return np.asarray(as_text(column).fill_null("").to_numpy(zero_copy_only=False), dtype=object)


def joined(columns: Sequence[Column]) -> Column:
    """Text columns end to end, without a copy."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    return pa.chunked_array(chunks, pa.string())


@dataclass(frozen=True)
class Sheet:
    """A table whose first row may or may not be a header.

    Attributes
    ----------
    top : list of str
        The first row.
    columns : list of Arrow arrays
        The other rows.
    rows : ndarray
        The file's number for each row, the first included.
    header : bool, optional
        Whether the first row is a header, if that is known.
    flipped : bool
        Whether these rows are the file's columns.
    """

    top: list[str]
    columns: list[Column]
    rows: IntArray
    header: bool | None = None
    separator: str = ""
    flipped: bool = False
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows) - 1

    def place(self, row: int, column: int) -> str:
        """Where a cell of `columns` is, for a message."""
        down, across = ("Column", "row") if self.flipped else ("Row", "column")
        return f"{down} {self.rows[row + 1]}, {across} {quoted(self.top[column] or column + 1)}"

    def sample(self, column: int, size: int = 50) -> list[str]:
        """Some of a column's cells that are not empty."""
        cells = self.columns[column]
        return list(texts((cells.drop_null() if cells.null_count else cells)[:size]))

    def find(self, name: str) -> int:
        """A column by its name in any letter case, or else by its number from 1."""
        folded = [label.casefold() for label in self.top]
        for labels, wanted in ((self.top, name), (folded, name.strip().casefold())):
            if labels.count(wanted) > 1:
                raise InputError(f"Several columns are called {quoted(name)}: give its number.")
            if wanted in labels:
                return labels.index(wanted)
        if name.isdecimal() and 1 <= int(name) <= len(self.top):
            return int(name) - 1
        raise InputError(f"There is no column {quoted(name)}. The columns: {listed(self.top, 12)}.")

    def settled(self, header: bool) -> Self:
        """With every row of data in `columns`, and `top` holding names or numbers."""
        if header:
            if not len(self):
                raise InputError("There is a header but no data.")
            return replace(self, header=True)
        numbers = [str(number + 1) for number in range(len(self.top))]
        rows = np.concatenate([self.rows[:1], self.rows])
        return replace(self, top=numbers, columns=self._whole(), rows=rows, header=False)

    def transposed(self) -> Self:
        height, width = len(self.rows), len(self.top)
        check_size(width, height - 1)
        order = np.arange(height * width).reshape(width, height).T.ravel()
        cells = joined(self._whole()).take(order).combine_chunks()
        return replace(
            self,
            top=list(texts(cells.take(np.arange(height) * width))),
            columns=[cells[row * width + 1 : (row + 1) * width] for row in range(height)],
            rows=np.arange(1, width + 1),
            header=None,
            flipped=True,
        )

    def _whole(self) -> list[Column]:
        tops = pa.array([cell or None for cell in self.top], pa.string())
        return [joined([tops[at : at + 1], as_text(rest)]) for at, rest in enumerate(self.columns)]


def extent(row: Sequence[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def title_rows(head: Sequence[Sequence[str]], options: Options) -> int:
    """How many of a file's first rows stand above the table."""
    if options.skip_rows is not None:
        return options.skip_rows
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    used = [at for at, cells in enumerate(filled) if cells]
    if not used:
        raise InputError("The file is empty.")
    width = median_high(extent(head[at]) for at in used[len(used) // 2 :])
    start = next(
        at for at in used if extent(head[at]) >= width or len(filled[at]) > max(2, width // 2)
    )
    # Above a narrow table, "Serial,1234" is as wide as the data and a title may be wider. Then the
    # header is a row of words that stands apart from what is above, or right before the numbers.
    for at, below in pairwise(used):
        words = list(map(_is_word, filled[at]))
        if not words[0] or (at > start and len(words) > 2 and not all(words)):
            break
        if at > start and len(words) == width and all(words):
            apart = not filled[at - 1] or filled[at - 1][0].startswith(("#", "sep=", "```"))
            before_dates = width == 2 and not _is_word(filled[below][0])
            if len(filled[start]) > width or (width <= 2 and apart) or before_dates:
                start = at
    return start


def _is_word(cell: str) -> bool:
    return not cell.lstrip("+-−.,")[:1].isdecimal() and cell.lower() not in MISSING


def _trimmed(cells: Column) -> Column:
    """Most cells have nothing to trim, and then the copy's memory serves the next chunk."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return cells if trimmed.nbytes == cells.nbytes else trimmed


def text_sheet(columns: list[Column], rows: IntArray, separator: str, notes: list[str]) -> Sheet:
    """Text cells without the spaces round them, empty rows and columns, units or totals."""
    if not len(rows):
        raise InputError("There is no table in the file.")
    cells = joined([_trimmed(chunk) for chunk in joined(columns).chunks])
    filled = np.asarray(pc.not_equal(cells, "")).reshape(len(columns), len(rows))
    if not filled.all():
        cells = emptied(cells, ~filled.ravel())
    columns = [cells[at * len(rows) :][: len(rows)] for at in np.flatnonzero(filled.any(axis=1))]
    if not columns:
        raise InputError("There is no table in the file.")
    keep = np.asarray(filled.any(axis=0))
    last = len(keep) - 1 - int(keep[::-1].argmax())
    if keep[:last].any() and _SUMMARY.fullmatch(label := columns[0][last].as_py() or ""):
        keep[last] = False
        notes = [*notes, f"Left out row {rows[last]}, {quoted(label)}."]
    if len(keep) > 2 and keep[:2].all() and len(columns) > 1 and not columns[0][1].is_valid:
        second = [column[1].as_py() or "" for column in columns]
        if not any(re.match(r"[-+−.,]*\d", cell) for cell in second):
            keep[1] = False
            notes = [*notes, f"Left out row {rows[1]}, which looks like units."]
    if not keep.all():
        mask = pa.array(keep)
        columns, rows = [column.filter(mask) for column in columns], rows[keep]
    top = [column[0].as_py() or "" for column in columns]
    body = [column[1:] for column in columns]
    return Sheet(top, body, rows, separator=separator, notes=tuple(notes))


def title_note(skipped: Sequence[Sequence[str]]) -> list[str]:
    count = sum(extent(row) > 0 for row in skipped)
    return [f"Skipped {counted(count, 'row')} above the table."] if count else []
