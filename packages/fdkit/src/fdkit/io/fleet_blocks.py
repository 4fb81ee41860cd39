"""A Parquet log of many series, as batches of whole series that any worker can read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.fs

from fd_core.data.storage import VALUES_PER_BLOCK
from fdkit.io.formats.frames import arrow_sheet
from fdkit.io.formats.parquet import Dataset, Piece
from fdkit.io.formats.streams import data_files
from fdkit.io.layouts.fleet import read_series
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.read import naming_errors
from fdkit.io.table import CurveTable

# The readings that are read at once, unless one series has more.
ROWS_PER_BATCH = 500_000
# If the batches would scan the data more often than this, it is sorted into them once.
_MOST_SCANS = 3


@dataclass(frozen=True)
class SeriesBatch:
    """Some series, by their `names` in `column`, and the pieces of files that hold their rows."""

    path: Path
    options: Options
    schema: Any
    column: str
    names: list[Any]
    pieces: list[Piece]

    def read(self, like: Sequence[CurveTable] | None = None) -> list[CurveTable]:
        """One table for each series. Other series' rows are dropped as each piece is scanned."""
        names = pa.array(self.names, self.schema.field(self.column).type)
        wanted = pc.field(self.column).isin(names)
        with naming_errors(self.path):
            parts = [
                piece.read(self.schema, filter=wanted, use_threads=False) for piece in self.pieces
            ]
            sheet = arrow_sheet(pa.concat_tables(parts)).without(self.options.drop)
            tables = read_series(sheet, self.options, like)
        return [replace(table, source=self.path.name) for table in tables]


@dataclass(frozen=True)
class Fleet:
    """The batches of a log, however its files are partitioned."""

    batches: list[SeriesBatch]

    @classmethod
    def open(cls, path: Path, options: Options, scratch: Path | None = None) -> Self:
        """List the series, in order of appearance, by reading their column alone.

        Data that is stored by time is copied to a file for each batch in the folder `scratch`, if
        there is one. Every worker must then be able to read that folder.
        """
        sizes: Counter[Any] = Counter()
        holders: dict[Any, list[int]] = {}
        with naming_errors(path):
            dataset = Dataset.open(data_files(path), [path], options)
            schema, pieces = dataset.schema, list(dataset.pieces(VALUES_PER_BLOCK))
            column = schema.names[Sheet(schema.names, [], np.arange(1)).find(str(options.id))]
            for at, piece in enumerate(pieces):
                names = piece.read(schema, columns=[column])[column]
                if names.null_count:
                    raise InputError(f"{Path(piece.fragment.path).name} has rows with no `id`.")
                found, counts = (part.to_pylist() for part in names.value_counts().flatten())
                for name, count in zip(found, counts, strict=True):
                    sizes[name] += count
                    holders.setdefault(name, []).append(at)
            if not sizes:
                raise InputError("There are no rows.")
            groups: dict[int, list[Any]] = {}
            for name, end in zip(sizes, accumulate(sizes.values()), strict=True):
                groups.setdefault((end - 1) // ROWS_PER_BATCH, []).append(name)
            batches = []
            for group in groups.values():
                held = [pieces[at] for at in sorted({at for name in group for at in holders[name]})]
                batches.append(SeriesBatch(path, options, schema, column, group, held))
            scanned = sum(piece.n_rows for batch in batches for piece in batch.pieces)
            if scratch is not None and scanned > _MOST_SCANS * sizes.total():
                batches = _repartition(batches, pieces, scratch)
        return cls(batches)

    @staticmethod
    def read(batch: SeriesBatch, like: Sequence[CurveTable] | None = None) -> list[CurveTable]:
        return batch.read(like)


def _repartition(
    batches: list[SeriesBatch], pieces: list[Piece], folder: Path
) -> list[SeriesBatch]:
    """Copy each batch's rows to a file of its own, in one pass."""
    schema, column = batches[0].schema, batches[0].column
    names = pa.array([name for batch in batches for name in batch.names], schema.field(column).type)
    owners = np.repeat(np.arange(len(batches)), [len(batch.names) for batch in batches])
    files = [str(folder.absolute() / f"{at}.arrow") for at in range(len(batches))]
    packed = pa.ipc.IpcWriteOptions(compression="lz4")
    with ExitStack() as stack:
        writers = [stack.enter_context(pa.ipc.new_file(f, schema, options=packed)) for f in files]
        for piece in pieces:
            table = piece.read(schema, columns=schema.names)
            owner = owners[np.asarray(pc.index_in(table[column], names))]
            table, start = table.take(np.argsort(owner, kind="stable")), 0
            for writer, count in zip(writers, np.bincount(owner), strict=False):
                writer.write_table(table.slice(start, count))
                start += count
    local = pyarrow.fs.LocalFileSystem()
    copies = [Piece(ds.IpcFileFormat().make_fragment(file, local), 0, None) for file in files]
    return [replace(batch, pieces=[copy]) for batch, copy in zip(batches, copies, strict=True)]
