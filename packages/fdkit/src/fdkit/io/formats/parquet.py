"""Parquet files and folders, through Arrow's dataset API."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs

from fdkit.io.formats.frames import UNNAMED, arrow_sheet
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import Sheet

_FORMAT = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")


@dataclass(frozen=True)
class Piece:
    """Row groups of one file. `index` is their part of an index that pandas only describes."""

    fragment: Any
    n_rows: int
    index: tuple[str, range] | None

    def read(self, schema: Any, **scan: Any) -> Any:
        with _unreadable(self.fragment):
            table = self.fragment.to_table(schema=schema, **scan)
        if self.index is None or scan.keys() & {"filter", "columns"}:
            return table
        return table.add_column(0, self.index[0], pa.array(self.index[1], pa.int64()))


@dataclass(frozen=True)
class Dataset:
    """Files with the same columns. A folder named ``key=value`` adds the column ``key``."""

    fragments: list[Any]
    schema: Any

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        fragments = [_FORMAT.make_fragment(pa.py_buffer(data))]
        return cls(fragments, _common_schema(fragments))

    @classmethod
    def open(cls, files: Sequence[Path], roots: Sequence[Path], options: Options) -> Self:
        # Only folders below those that the user named are partitions.
        above = {folder for root in roots for folder in (root, *root.parents)}
        partitions = [
            dict(
                unquote(f.name).split("=", 1)
                for f in file.parents
                if "=" in f.name and f not in above
            )
            for file in files
        ]
        local = pyarrow.fs.LocalFileSystem()
        paths = [str(file.absolute()) for file in files]  # workers have their own working directory
        with _unreadable(first := _FORMAT.make_fragment(paths[0], local)):
            stored = first.physical_schema.names
        fragments = [
            _FORMAT.make_fragment(path, local, _expression(partition, stored))
            for path, partition in zip(paths, partitions, strict=True)
        ]
        schema = _common_schema(fragments)
        for key in reversed(partitions[0]):
            # A number such as month=3 would pass for a value, unless a keyword gives it a role.
            is_label = not all(found.get(key, "").isdecimal() for found in partitions)
            if key not in schema.names and (is_label or key.casefold() in options.named_columns):
                schema = schema.append(pa.field(key, pa.string()))
        return cls(fragments, schema)

    @property
    def n_values(self) -> int:
        return sum(int(f.metadata.num_rows) for f in self.fragments) * len(self.schema)

    def pieces(self, n_values: int) -> Iterator[Piece]:
        """Each file's row groups, gathered into pieces of up to `n_values` where they fit."""
        width = len(self.schema)
        for fragment in self.fragments:
            runs: list[list[int]] = []
            sizes: list[int] = []
            for group in fragment.row_groups:
                check_size(group.num_rows * width, 1, advice="Write smaller row groups.")
                if not runs or (sizes[-1] + group.num_rows) * width > n_values:
                    runs.append([])
                    sizes.append(0)
                runs[-1].append(group.id)
                sizes[-1] += group.num_rows
            index, start = _range_index(fragment), 0
            for run, size in zip(runs, sizes, strict=True):
                if size:
                    labels = index and (index[0], index[1][start : start + size])
                    yield Piece(fragment.subset(row_group_ids=run), size, labels)
                start += size

    def read_all(self) -> Sheet:
        check_size(
            self.n_values, 1, advice="Read it in blocks: one curve a row, or a log with `id`."
        )
        if not (tables := [piece.read(self.schema) for piece in self.pieces(self.n_values)]):
            raise InputError("There are no rows.")
        return arrow_sheet(pa.concat_tables(tables))


def _expression(partition: dict[str, str], stored: list[str]) -> Any:
    expression = ds.scalar(True)
    for key, value in partition.items():
        if key not in stored and value != "__HIVE_DEFAULT_PARTITION__":
            expression &= ds.field(key) == value
    return expression


@contextmanager
def _unreadable(fragment: Any) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        name = "the file" if fragment.buffer is not None else Path(fragment.path).name
        raise InputError(f"Cannot read {name} as Parquet ({error}).") from None


def _common_schema(fragments: list[Any]) -> Any:
    schemas: list[Any] = []
    for fragment in fragments:
        with _unreadable(fragment):
            stored, metadata = fragment.physical_schema, fragment.metadata
        int96 = {column.name for column in metadata.schema if column.physical_type == "INT96"}
        fields = [
            _common_field(field, field.name in int96)
            for field in stored
            # Each part of a folder numbers its rows anew, if it does at all.
            if not (fragments[1:] and UNNAMED.fullmatch(field.name) and field.type == pa.int64())
        ]
        schemas.append(pa.schema(fields, stored.metadata))
        if set(schemas[-1].names) != set(schemas[0].names):
            name = Path(fragment.path).name
            raise InputError(f"{name} does not have the columns of the files before it.")
    return pa.unify_schemas(schemas, promote_options="permissive")


def _common_field(field: Any, is_int96: bool) -> Any:
    if is_int96:  # the stamps of Spark and Hive, which are UTC without saying so
        return field.with_type(pa.timestamp("us", "UTC"))
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field


def _range_index(fragment: Any) -> tuple[str, range] | None:
    """pandas stores an index of even steps, such as years, as a description and not as a column."""
    for index in (fragment.physical_schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:
            labels = range(index["start"], index["stop"], index["step"])
            if len(labels) == fragment.metadata.num_rows:
                return str(index["name"]), labels
    return None
