"""What kind of source the user gave, and whether it is read whole or in blocks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fdkit.api.run import Caller, caller
from fdkit.io.formats.load import source_name
from fdkit.io.formats.streams import data_files, is_parquet
from fdkit.io.options import InputError, Options
from fdkit.io.read import naming_errors, read_fleet
from fdkit.io.table import CurveTable
from fdkit.workflow.fleet import split_by_series

LARGE_BYTES = 10**9
LARGE_LOG_ROWS = 12_000_000


def _tables_in(source: object) -> Sequence[CurveTable]:
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    return items if all(isinstance(item, CurveTable) for item in items) else []


def period_of(source: object, options: Options) -> str | None:
    return tables[0].period if (tables := _tables_in(source)) else options.period


def name_of_source(source: Any) -> str:
    return tables[0].source if (tables := _tables_in(source)) else source_name(source)


def name_of_reference(source: Any) -> str:
    """A frame or an array has no name of its own."""
    name = name_of_source(source)
    return "the reference" if name == source_name(np.empty(0)) else name


def is_fleet(source: object, options: Options) -> bool:
    if tables := _tables_in(source):
        return tables[0].series is not None
    return bool(options.period and (options.id or options.each_column))


def read_tables(source: Any, options: Options, like: Sequence[CurveTable] = ()) -> list[CurveTable]:
    """A table for each series of a log."""
    if given := _tables_in(source):
        return [part for table in given for part in split_by_series(table)]
    tables = read_fleet(source, like=like or None, **vars(options))
    if all(table.step is None for table in tables):
        raise InputError(f"{source_name(source)}: {tables[0].notes[0]}")
    return tables


def _parquet_files(path: Path) -> list[Path]:
    """The file itself or those in a folder; none unless all are Parquet."""
    with naming_errors(path):
        files = data_files(path) if path.is_file() or path.is_dir() else []
        return files if all(map(is_parquet, files)) else []


def block_path(
    source: object,
    options: Options,
    scheduler: str | None,
    report: object,
    fleets: bool = True,
    twice: bool = False,
) -> Path | None:
    """The path to read in blocks, or None to read it whole. Blocks may be read `twice`."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    files = [] if path is None else _parquet_files(path)
    is_array = path is not None and path.suffix.lower() == ".npy"
    if path is None or not (files or is_array):
        if scheduler is not None:
            raise ValueError("`scheduler` needs a .npy file, a .parquet file or a folder of them.")
        return None
    if fleets and files and options.period and options.id:
        from pyarrow.parquet import read_metadata

        if scheduler is not None:
            return path
        # A command that draws nothing needs no curves back, so its workers may as well read.
        needs_curves = report is not None or not caller.get(Caller()).command
        most = LARGE_LOG_ROWS if needs_curves or twice else LARGE_LOG_ROWS // 6
        try:
            return path if sum(read_metadata(f).num_rows for f in files) > most else None
        except ValueError:  # the reader says what is wrong with the file
            return None
    is_wide = not (options.period or options.time or options.transpose or options.group_by)
    large = sum(file.stat().st_size for file in files or [path]) > LARGE_BYTES
    if scheduler is None and not (is_wide and (large or (path.is_dir() and report is None))):
        return None
    if report is not None:
        raise ValueError("Curves that are read in blocks give no `report`.")
    return path
