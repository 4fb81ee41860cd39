"""A large .npy file, or Parquet files, as blocks of curves that any worker can read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import dask.array as da
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from dask.delayed import delayed

from fd_core.arrays import FloatArray
from fd_core.data.storage import VALUES_PER_BLOCK
from fdkit.io.formats.load import arrow_sheet, check_array_layout, with_range_index
from fdkit.io.layouts.gaps import fill
from fdkit.io.layouts.wide import array_values, read_array, sheet_curves, sheet_values
from fdkit.io.layouts.wide_layout import Layout, laid_out
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import HEAD_ROWS, Sheet
from fdkit.io.read import blaming
from fdkit.io.table import CurveTable


@dataclass(frozen=True)
class Block:
    """`size` curves of a file, after `after` others in the whole data set and `start` in it."""

    path: Path
    after: int
    size: int
    row_groups: tuple[int, ...] = ()
    start: int = 0


@dataclass(frozen=True)
class Reader:
    """How to read a block. `layout` is None for an array; `head` holds the first few curves.

    `top` are the names of the columns, which every Parquet file must share.
    """

    options: Options
    layout: Layout | None
    head: CurveTable
    top: list[str]

    def table(self, block: Block) -> CurveTable:
        with blaming(block.path):
            if self.layout is None:
                return read_array(_rows(block), self.options, block.after)
            return sheet_curves(_sheet(block, self.top), self.layout, self.options, block.after)

    def complete(self, block: Block) -> FloatArray:
        """The block's curves that can be judged, without the cost of naming them."""
        with blaming(block.path):
            if self.layout is None:
                values = array_values(_rows(block), self.options, block.after)
            else:
                values = sheet_values(_sheet(block, self.top), self.layout, self.options)
        judged = fill(values, self.head.grid, self.options).judged
        return (values if judged.all() else values[judged]).reshape(-1, *self.head.values.shape[1:])

    def count(self, block: Block) -> int:
        return len(self.complete(block))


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
        with blaming(path):
            # Workers have their own working directory.
            opened = _array if path.suffix.lower() == ".npy" and path.is_file() else _parquet
            reader, blocks = opened(path.resolve(), options)
        return cls(replace(reader, head=replace(reader.head, source=path.name)), blocks)

    def array(self, counts: list[int]) -> Any:
        """The complete curves as a Dask array, given how many each block has."""
        if not sum(counts):
            raise InputError(
                "No curve is complete enough to use. Raise --max-missing or --max-gap."
            )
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


def _sheet(block: Block, top: list[str]) -> Sheet:
    with pq.ParquetFile(block.path) as file:
        table = file.read_row_groups(block.row_groups, use_threads=False)
        sheet = arrow_sheet(with_range_index(table, file.metadata.num_rows, block.start))
    if sheet.top != top:
        raise InputError("It does not have the columns of the files before it.")
    return replace(sheet, rows=sheet.rows + block.after)


def _array(path: Path, options: Options) -> tuple[Reader, list[Block]]:
    array = np.load(path, mmap_mode="r")
    check_array_layout(array)
    if array.ndim == 1:
        raise InputError("The array must have a curve in each row.")
    check_size(1, *array.shape[1:])
    step = max(1, VALUES_PER_BLOCK // array[0].size)
    blocks = [Block(path, at, min(step, len(array) - at)) for at in range(0, len(array), step)]
    return Reader(options, None, read_array(np.array(array[:1]), options), []), blocks


def _parquet_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    # Spark and others keep unfinished work under names that start so.
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".parquet", ".parq", ".pq") and file.is_file()
        if not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
    )
    if not files:
        raise InputError("The folder holds no .parquet file.")
    return files


def _parquet(path: Path, options: Options) -> tuple[Reader, list[Block]]:
    blocks: list[Block] = []
    names, after = None, 0
    for file in _parquet_files(path):
        try:
            metadata = pq.read_metadata(file)
        except pa.ArrowException as error:
            raise InputError(f"{file.name} cannot be read as Parquet ({error}).") from None
        names = names or metadata.schema.names
        if metadata.schema.names != names:
            raise InputError(f"{file.name} does not have the columns of the files before it.")
        before = after
        for group in range(metadata.num_row_groups):
            size = metadata.row_group(group).num_rows
            check_size(size, len(names), advice="Write the files with smaller row groups.")
            last = blocks[-1] if blocks and blocks[-1].path == file else None
            if last and (last.size + size) * len(names) <= VALUES_PER_BLOCK:
                blocks[-1] = replace(
                    last, size=last.size + size, row_groups=(*last.row_groups, group)
                )
            elif size:
                blocks.append(Block(file, after, size, (group,), after - before))
            after += size
    if not blocks:
        raise InputError("There are no rows.")
    with pq.ParquetFile(blocks[0].path) as first:
        table = pa.Table.from_batches([next(first.iter_batches(HEAD_ROWS))])
        sheet = arrow_sheet(with_range_index(table, first.metadata.num_rows))
    settled, layout = laid_out(sheet, options)
    return Reader(options, layout, sheet_curves(settled, layout, options), sheet.top), blocks
