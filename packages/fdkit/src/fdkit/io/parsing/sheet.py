"""The cells of a table, from whatever format, and where each stood in the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError, check_size
from fdkit.io.table import TextArray
from fdkit.wording import listed, quoted

# An Arrow array: text with null for an empty cell or, from Parquet, of any type.
Column: TypeAlias = Any

HEAD_ROWS = 200
# In a sheet of several files, the rows of the n-th are numbered from n times this.
ROWS_A_FILE = 1 << 40
MISSING = ("", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null", "none", "-", "–", "?")


def is_numeric(column: Column) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def duration_text(duration: timedelta) -> str:
    """Hours, minutes and seconds, as a spreadsheet shows them: 25:10:00."""
    minutes, seconds = divmod(round(duration.total_seconds(), 3), 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")


def as_text(column: Column) -> Column:
    """The cells as a CSV file would have them."""
    if pa.types.is_timestamp(column.type):
        written = pd.Index(column.to_pandas()).astype(str).to_numpy(dtype=object)
        return pa.array(written, pa.string(), mask=np.asarray(column.is_null(), dtype=bool))
    if pa.types.is_duration(column.type):
        written = [None if cell is None else duration_text(cell) for cell in column.to_pylist()]
        return pa.array(written, pa.string())
    return column if column.type == pa.string() else column.cast(pa.string())


def strip_text(column: Column) -> Column:
    """Text without the spaces round it, and with null for an empty cell."""
    column = pc.utf8_trim_whitespace(column)
    empty = pc.equal(column, "")
    return emptied(column, empty) if pc.any(empty).as_py() else column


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


def concatenate(columns: Sequence[Column]) -> Column:
    """Columns of one type end to end, without a copy."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    return pa.chunked_array(chunks, columns[0].type)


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
    dropped : tuple of int
        The positions in the file of the columns that the user left out.
    files : tuple of str
        The files that the rows come from, if there are several.
    curve_a_file : bool
        Whether each file is a curve; then the columns are its grid, values and name.
    """

    top: list[str]
    columns: list[Column]
    rows: IntArray
    header: bool | None = None
    separator: str = ""
    flipped: bool = False
    notes: tuple[str, ...] = ()
    dropped: tuple[int, ...] = ()
    files: tuple[str, ...] = ()
    curve_a_file: bool = False

    def __len__(self) -> int:
        return len(self.rows) - 1

    def place(self, row: int, column: int) -> str:
        """Where a cell of `columns` is, for a message."""
        down, across = ("Column", "row") if self.flipped else ("Row", "column")
        file, number = divmod(int(self.rows[row + 1]), ROWS_A_FILE)
        where = f" of {self.files[file]}" if self.files and not self.flipped else ""
        return f"{down} {number}{where}, {across} {quoted(self.top[column] or column + 1)}"

    def sample(self, column: int, size: int = 50) -> list[str]:
        """Some of a column's cells that are not empty."""
        cells = self.columns[column]
        return list(texts((cells.drop_null() if cells[:size].null_count else cells)[:size]))

    def find(self, name: str) -> int:
        """A column by its name in any letter case, or else by its number from 1."""
        folded = [label.casefold() for label in self.top]
        for labels, wanted in ((self.top, name), (folded, name.strip().casefold())):
            if labels.count(wanted) > 1:
                raise InputError(f"Several columns are called {quoted(name)}: give its number.")
            if wanted in labels:
                return labels.index(wanted)
        if name in (numbers := self._column_numbers()):
            return numbers.index(name)
        raise InputError(f"There is no column {quoted(name)}. The columns: {listed(self.top, 12)}.")

    def spelling(self, column: int) -> str:
        """How to name a column in an option: its heading if that is safe to paste in a command."""
        heading = self.top[column]
        is_safe = re.fullmatch(r"[\w .°-]{1,60}", heading)
        return heading if is_safe else self._column_numbers()[column]

    def settled(self, header: bool) -> Self:
        """With every row of data in `columns`, and `top` holding names or numbers."""
        if header:
            if not len(self):
                raise InputError("There is a header but no data.")
            return replace(self, header=True)
        columns = [_prepend(cell, rest) for cell, rest in zip(self.top, self.columns, strict=True)]
        rows = np.concatenate([self.rows[:1], self.rows])
        return replace(self, top=self._column_numbers(), columns=columns, rows=rows, header=False)

    def without(self, names: Sequence[str]) -> Self:
        """Without the columns of these headings or numbers. The others keep their numbers."""
        dropped: set[int] = set()
        for name in (name for name in names if name != "none" or name in self.top):
            dropped.update(
                [at for at, top in enumerate(self.top) if top == name] or [self.find(name)]
            )
        kept = [at for at in range(len(self.top)) if at not in dropped]
        return replace(self.with_columns(kept), dropped=tuple(dropped)) if dropped else self

    def without_rows(self, rows: Sequence[int] | IntArray, note: str = "") -> Self:
        """Without these rows of data and, if there are any, with the note."""
        if not len(rows):
            return self
        keep = np.ones(len(self), dtype=bool)
        keep[np.asarray(rows)] = False
        mask = pa.array(keep)
        return replace(
            self,
            columns=[cells.filter(mask) for cells in self.columns],
            rows=self.rows[np.append(True, keep)],
            notes=(*self.notes, note) if note else self.notes,
        )

    def with_columns(self, kept: Sequence[int]) -> Self:
        top, columns = [self.top[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, top=top, columns=columns)

    def transpose(self) -> Self:
        height, width = len(self.rows), len(self.top)
        if not width:
            raise InputError("There is no table in the file.")
        check_size(width, height - 1)
        order = np.arange(height * width).reshape(width, height).T.ravel()
        whole = [_prepend(top, as_text(c)) for top, c in zip(self.top, self.columns, strict=True)]
        cells = concatenate(whole).take(order).combine_chunks()
        return replace(
            self,
            top=list(texts(cells.take(np.arange(height) * width))),
            columns=[cells[row * width + 1 : (row + 1) * width] for row in range(height)],
            rows=np.arange(1, width + 1),
            header=None,
            flipped=True,
            dropped=(),
        )

    def _column_numbers(self) -> list[str]:
        count = len(self.top) + len(self.dropped)
        return [str(at + 1) for at in range(count) if at not in self.dropped]


def _prepend(cell: str, column: Column) -> Column:
    if column.type == pa.float64() and re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?|", cell):
        number = float(cell.replace(",", ".")) if cell else None
        return concatenate([pa.array([number], pa.float64()), column])
    return concatenate([pa.array([cell or None], pa.string()), as_text(column)])
