"""A large .npy file, or Parquet files, as blocks of curves that any worker can read."""

from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import dask.array as da
import numpy as np
from dask.delayed import delayed

from fd_core.arrays import FloatArray
from fd_core.data.storage import VALUES_PER_BLOCK
from fdkit.io.formats.frames import arrow_sheet
from fdkit.io.formats.load import check_array_layout
from fdkit.io.formats.parquet import Dataset, Piece
from fdkit.io.formats.streams import data_files
from fdkit.io.layouts.gaps import fill
from fdkit.io.layouts.wide import array_values, read_array, sheet_curves, sheet_values
from fdkit.io.layouts.wide_layout import Layout, find_layout
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import HEAD_ROWS, Sheet, concatenate
from fdkit.io.parsing.totals import drop_totals, labelled_totals
from fdkit.io.read import naming_errors
from fdkit.io.table import CurveTable


@dataclass(frozen=True)
class Block:
    """`size` curves of a file, after `after` others in the whole data set."""

    path: Path
    after: int
    size: int
    piece: Piece | None = None


@dataclass(frozen=True)
class Reader:
    """How to read a block. `layout` is None for an array; `head` holds the first few curves.

    `schema` is that of the Parquet files, and `totals` are the numbers of their rows of totals.
    """

    options: Options
    layout: Layout | None
    head: CurveTable
    schema: Any = None
    totals: tuple[int, ...] = ()

    def table(self, block: Block) -> CurveTable:
        with naming_errors(block.path):
            if self.layout is None:
                return read_array(_rows(block), self.options, block.after)
            return sheet_curves(self._sheet(block), self.layout, self.options, block.after)

    def complete(self, block: Block) -> FloatArray:
        """The block's curves that can be judged, without the cost of naming them."""
        with naming_errors(block.path):
            if self.layout is None:
                values = array_values(_rows(block), self.options, block.after)
            else:
                values = sheet_values(self._sheet(block), self.layout, self.options)
        judged = fill(values, self.head.grid, self.options).judged
        return (values if judged.all() else values[judged]).reshape(-1, *self.head.values.shape[1:])

    def count(self, block: Block) -> int:
        return len(self.complete(block))

    def _sheet(self, block: Block) -> Sheet:
        sheet = _sheet(block, self.schema, self.options)
        return sheet.without_rows(np.flatnonzero(np.isin(sheet.rows[1:], self.totals)))


@dataclass(frozen=True)
class Source:
    reader: Reader
    blocks: list[Block]

    @classmethod
    def open(cls, path: Path, options: Options) -> Self:
        if options.transpose or options.period or options.is_long or options.group_by:
            raise InputError(
                "Data that is read in blocks must have one curve a row, and no groups."
            )
        with naming_errors(path):
            # Workers have their own working directory.
            opened = _array if path.suffix.lower() == ".npy" and path.is_file() else _parquet
            reader, blocks = opened(path.resolve(), options)
        return cls(replace(reader, head=replace(reader.head, source=path.name)), blocks)

    def array(self, counts: list[int]) -> Any:
        """The complete curves as a Dask array, given how many each block has."""
        if not sum(counts):
            raise InputError(
                "No curve is complete enough to use. Raise `max_missing` or `max_gap`."
            )
        complete = delayed(self.reader.complete, pure=False)
        shape = self.reader.head.values.shape[1:]
        parts = [
            da.from_delayed(complete(block), (count, *shape), dtype=np.float64)
            for block, count in zip(self.blocks, counts, strict=True)
            if count
        ]
        return da.concatenate(parts)


def _sheet(block: Block, schema: Any, options: Options) -> Sheet:
    assert block.piece is not None
    sheet = arrow_sheet(block.piece.read(schema, use_threads=False))
    return replace(sheet.without(options.drop), rows=sheet.rows + block.after)


def _totals(
    blocks: list[Block], schema: Any, options: Options
) -> tuple[list[int], tuple[str, ...]]:
    """The numbers of the rows of totals, and a note. A few columns of all blocks tell them."""
    if not any(labelled_totals(_sheet(b, schema, options)) for b in blocks[:1] + blocks[1:][-1:]):
        return [], ()
    parts = []
    for block in blocks:
        sheet = _sheet(block, schema, options)
        every = range(len(sheet.top))
        parts.append(sheet.with_columns([*every[:3], *every[3 :: len(every) // 6 + 1]]))
    columns = list(map(concatenate, zip(*(part.columns for part in parts), strict=True)))
    whole = replace(parts[0], columns=columns, rows=np.arange(len(columns[0]) + 1))
    kept = drop_totals(whole, options)
    return np.setdiff1d(whole.rows, kept.rows, assume_unique=True).tolist(), kept.notes


def _rows(block: Block) -> FloatArray:
    mapped = np.load(block.path, mmap_mode="r")
    return np.array(mapped[block.after : block.after + block.size], dtype=np.float64)


def _array(path: Path, options: Options) -> tuple[Reader, list[Block]]:
    array = np.load(path, mmap_mode="r")
    check_array_layout(array)
    if array.ndim == 1:
        raise InputError("The array must have a curve in each row.")
    check_size(1, *array.shape[1:])
    step = max(1, VALUES_PER_BLOCK // array[0].size)
    blocks = [Block(path, at, min(step, len(array) - at)) for at in range(0, len(array), step)]
    return Reader(options, None, read_array(np.array(array[:1]), options)), blocks


def _parquet(path: Path, options: Options) -> tuple[Reader, list[Block]]:
    dataset = Dataset.open(data_files(path), [path], options)
    if not (pieces := list(dataset.pieces(VALUES_PER_BLOCK))):
        raise InputError("There are no rows.")
    starts = accumulate((piece.n_rows for piece in pieces), initial=0)
    blocks = [
        Block(Path(p.fragment.path), at, p.n_rows, p) for p, at in zip(pieces, starts, strict=False)
    ]
    sheet = arrow_sheet(pieces[0].read(dataset.schema)[:HEAD_ROWS]).without(options.drop)
    totals, notes = _totals(blocks, dataset.schema, options)
    blocks = [b for b in blocks if sum(0 < row - b.after <= b.size for row in totals) < b.size]
    sheet, layout = find_layout(replace(sheet, notes=notes), options)
    head = sheet_curves(sheet, layout, options)
    return Reader(options, layout, head, dataset.schema, tuple(totals)), blocks
