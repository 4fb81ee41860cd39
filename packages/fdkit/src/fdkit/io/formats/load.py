"""Any source as a sheet of cells, or as an array."""

import io
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fd_core.arrays import FloatArray
from fdkit.io.formats.frames import arrow_sheet, pandas_sheet
from fdkit.io.formats.parts import join_parts
from fdkit.io.formats.streams import data_files, is_parquet, is_workbook, read_bytes
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.parsing.totals import drop_totals
from fdkit.wording import counted

# A path or several, an open file, a frame, a Series, an array or a `CurveTable`.
Source: TypeAlias = Any


def paths_of(source: Source) -> list[Path]:
    """The paths that `source` names; none if it is data or an open file."""
    items = source if isinstance(source, list | tuple) else [source]
    return list(map(Path, items)) if all(isinstance(i, str | os.PathLike) for i in items) else []


def source_name(source: Source) -> str:
    if paths := paths_of(source):
        name = "standard input" if str(paths[0]) == "-" else paths[0].absolute().name
        return name + f" and {counted(len(paths) - 1, 'other file')}" * (len(paths) > 1)
    if _is_open_file(source):
        return Path(str(getattr(source, "name", "the input"))).name
    return "the data"


def load(source: Source, options: Options) -> Sheet | FloatArray:
    """The source's table, without totals and the columns in ``options.drop``."""
    paths = paths_of(source)
    files = [file for path in paths for file in data_files(path)]
    content: Sheet | FloatArray
    if files and all(map(is_parquet, files)):
        from fdkit.io.formats.parquet import Dataset

        content = Dataset.open(files, paths, options).read_all()
    elif len(files) > 1:
        return join_parts({file: _part(file, options) for file in files}, options)
    elif files or _is_open_file(source):
        content = _parse(read_bytes(files[0] if files else source), options, typed=True)
    elif isinstance(source, pd.Series | pd.DataFrame):
        content = pandas_sheet(source)
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        content = arrow_sheet(pa.table(source))
    else:
        masked = np.ma.isMaskedArray(source)
        content = _numeric(source.astype(float).filled(np.nan) if masked else np.array(source))
    return _trim(content, options)


def _is_open_file(source: Source) -> bool:
    return callable(getattr(source, "read", None))  # a frame may have a column of that name


def _trim(content: Sheet | FloatArray, options: Options) -> Sheet | FloatArray:
    if isinstance(content, Sheet):
        return drop_totals(content.without(options.drop), options)
    if options.drop:
        raise InputError("An array has no named columns to `drop`.")
    return content


def _part(file: Path, options: Options) -> Sheet | FloatArray:
    try:
        return _trim(_parse(read_bytes(file), options, typed=False), options)
    except InputError as error:
        raise InputError(f"in {file.name}: {error}") from None


def _parse(data: bytes, options: Options, typed: bool) -> Sheet | FloatArray:
    """The content tells the format, so that a pipe can carry any of them."""
    if data.startswith(b"\x93NUMPY"):
        try:
            array = np.load(io.BytesIO(data), allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(f"Cannot read the array ({error}).") from None
        return _numeric(array)
    if data.startswith(b"PAR1"):
        from fdkit.io.formats.parquet import Dataset

        return Dataset.of_bytes(data).read_all()
    if is_workbook(data):
        from fdkit.io.formats.workbook import read_workbook

        return read_workbook(data, options)
    from fdkit.io.formats.delimited import read_delimited

    return read_delimited(data, options, typed)


def check_array_layout(array: np.ndarray[Any, Any]) -> None:
    if array.dtype.kind not in "fiub" or not 1 <= array.ndim <= 3 or not array.size:
        raise InputError(
            "The array must hold real numbers, shaped (curves, points) or (curves, points, "
            f"channels); it holds {array.dtype}, shaped {array.shape}."
        )


def _numeric(array: np.ndarray[Any, Any]) -> FloatArray:
    check_array_layout(array)
    return np.asarray(array, dtype=np.float64)
