"""A large .npy file, or Parquet files, as blocks of curves that any worker can read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import FloatArray
from fd_core.data.storage import VALUES_PER_BLOCK
from fdkit.io.formats.frames import arrow_sheet
from fdkit.io.formats.load import check_array_layout, paths_of
from fdkit.io.formats.parquet import Dataset, Piece
from fdkit.io.formats.streams import data_files, is_parquet
from fdkit.io.layouts.fleet import read_series
from fdkit.io.layouts.gaps import fill
from fdkit.io.layouts.wide import array_values, read_array, sheet_curves, sheet_values
from fdkit.io.layouts.wide_layout import Layout, find_layout
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import HEAD_ROWS, Sheet
from fdkit.io.read import naming_errors
from fdkit.io.table import CurveTable

# Data of more values than this is read in blocks, if its format and layout allow.
LARGE_VALUES = 100_000_000
# The readings of a fleet that are read at once, unless one series has more.
ROWS_PER_BATCH = 4_000_000


def is_large(source: object, options: Options) -> bool:
    """Whether `source` is a .npy file or Parquet data that can and should be read in blocks."""
    paths = paths_of(source)
    is_wide = not (options.period or options.is_long or options.transpose or options.group_by)
    if len(paths) != 1 or not (is_wide or (options.period and options.id)):
        return False
    with naming_errors(source):
        if is_wide and _is_array(paths[0]):
            return paths[0].stat().st_size > 8 * LARGE_VALUES
        files = data_files(paths[0])
        return all(map(is_parquet, files)) and _open(paths[0], options).n_values > LARGE_VALUES


def _is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy" and path.is_file()


def _open(path: Path, options: Options) -> Dataset:
    return Dataset.open(data_files(path), [path], options)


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

    `schema` is that of the Parquet files.
    """

    options: Options
    layout: Layout | None
    head: CurveTable
    schema: Any = None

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
        assert block.piece is not None
        sheet = arrow_sheet(block.piece.read(self.schema, use_threads=False))
        return replace(sheet.without(self.options.drop), rows=sheet.rows + block.after)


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
            opened = _array if _is_array(path) else _parquet
            reader, blocks = opened(path.resolve(), options)
        return cls(replace(reader, head=replace(reader.head, source=path.name)), blocks)

    def array(self, counts: list[int]) -> Any:
        """The complete curves as a Dask array, given how many each block has."""
        if not sum(counts):
            raise InputError(
                "No curve is complete enough to use. Raise --max-missing or --max-gap."
            )
        import dask.array as da
        from dask.delayed import delayed

        complete = delayed(self.reader.complete, pure=False)
        shape = self.reader.head.values.shape[1:]
        parts = [
            da.from_delayed(complete(block), (count, *shape), dtype=np.float64)
            for block, count in zip(self.blocks, counts, strict=True)
            if count
        ]
        return da.concatenate(parts)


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
    dataset = _open(path, options)
    if not (pieces := list(dataset.pieces(VALUES_PER_BLOCK))):
        raise InputError("There are no rows.")
    starts = accumulate((piece.n_rows for piece in pieces), initial=0)
    blocks = [
        Block(Path(p.fragment.path), at, p.n_rows, p) for p, at in zip(pieces, starts, strict=False)
    ]
    sheet = arrow_sheet(pieces[0].read(dataset.schema)[:HEAD_ROWS]).without(options.drop)
    sheet, layout = find_layout(sheet, options)
    return Reader(options, layout, sheet_curves(sheet, layout, options), dataset.schema), blocks


@dataclass(frozen=True)
class SeriesBatch:
    """Some whole series of a Parquet log, and the pieces of its files that hold their rows."""

    path: Path
    options: Options
    schema: Any
    column: str
    names: list[Any]
    pieces: list[Piece]

    def read(self, like: Sequence[CurveTable] | None = None) -> list[CurveTable]:
        """One table for each series. Other series' rows are dropped as each piece is scanned."""
        wanted = pc.field(self.column).isin(
            pa.array(self.names, self.schema.field(self.column).type)
        )
        with naming_errors(self.path):
            parts = [piece.read(self.schema, filter=wanted) for piece in self.pieces]
            sheet = arrow_sheet(pa.concat_tables(parts)).without(self.options.drop)
            tables = read_series(sheet, self.options, like)
        return [replace(table, source=self.path.name) for table in tables]


@dataclass(frozen=True)
class Fleet:
    """A Parquet log of many series, however it is partitioned, as batches of bounded size."""

    batches: list[SeriesBatch]

    @classmethod
    def open(cls, path: Path, options: Options) -> Self:
        """List the series, in order of appearance, by reading their column alone."""
        sizes: Counter[Any] = Counter()
        holders: dict[Any, list[int]] = {}
        with naming_errors(path):
            dataset = _open(path, options)
            schema, pieces = dataset.schema, list(dataset.pieces(VALUES_PER_BLOCK))
            column = schema.names[Sheet(schema.names, [], np.arange(1)).find(str(options.id))]
            for at, piece in enumerate(pieces):
                names = piece.read(schema, columns=[column])[column]
                if names.null_count:
                    raise InputError(f"{Path(piece.fragment.path).name} has rows with no `id`.")
                for entry in names.value_counts().to_pylist():
                    sizes[entry["values"]] += entry["counts"]
                    holders.setdefault(entry["values"], []).append(at)
            if not sizes:
                raise InputError("There are no rows.")
        groups: dict[int, list[Any]] = {}
        for name, end in zip(sizes, accumulate(sizes.values()), strict=True):
            groups.setdefault((end - 1) // ROWS_PER_BATCH, []).append(name)
        batches = []
        for group in groups.values():
            held = [pieces[at] for at in sorted({at for name in group for at in holders[name]})]
            batches.append(SeriesBatch(path, options, schema, column, group, held))
        return cls(batches)

    @staticmethod
    def read(batch: SeriesBatch, like: Sequence[CurveTable] | None = None) -> list[CurveTable]:
        return batch.read(like)
