"""The cells of a table, from whatever format, and where each stood in the file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError, check_size
from fdkit.io.table import TextArray
from fdkit.wording import listed, quoted

# An Arrow array: text with null for an empty cell or, from Parquet, of any type.
Column: TypeAlias = Any

HEAD_ROWS = 200
MISSING = ("", "na", "n/a", "#n/a", "#nv", "<na>", "nan", "null", "none", "-", "–", "?")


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

    def with_columns(self, kept: Sequence[int]) -> Self:
        top, columns = [self.top[at] for at in kept], [self.columns[at] for at in kept]
        return replace(self, top=top, columns=columns)

    def transposed(self) -> Self:
        height, width = len(self.rows), len(self.top)
        if not width:
            raise InputError("There is no table in the file.")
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
