"""A file's bytes as cells, or as an array."""

import io
import os
import sys
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from fd_core.arrays import FloatArray
from fdkit.io.options import MAX_FILE_BYTES, InputError, Options, check_size
from fdkit.io.parsing.margins import text_sheet, title_note, title_rows
from fdkit.io.parsing.sheet import HEAD_ROWS, Sheet
from fdkit.wording import listed, quoted

# A path or several, an open file, a frame, a Series, an array or a `CurveTable`.
Source: TypeAlias = Any


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if str(source) == "-" else Path(source).name
    return (
        Path(str(getattr(source, "name", "the input"))).name
        if hasattr(source, "read")
        else "the data"
    )


def load(source: Source, options: Options) -> Sheet | FloatArray:
    """The format is told by the content, so that a pipe can carry any of them."""
    if isinstance(source, pd.Series):
        source = source.to_frame(source.name or "value")
    if isinstance(source, pd.DataFrame):
        return arrow_sheet(with_range_index(pa.table(source), len(source)))
    if hasattr(source, "__arrow_c_stream__"):
        return arrow_sheet(pa.table(source))
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        check_array_layout(array := np.asarray(source))
        return array.astype(np.float64)
    data = _content(source)
    if data.startswith(b"\x93NUMPY"):
        return _array(data)
    if data.startswith(b"PAR1"):
        return _parquet(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(data, options)
    from fdkit.io.formats.delimited import read_delimited

    return read_delimited(data, options)


def _content(source: Source) -> bytes:
    too_large = InputError(
        f"The file is past the limit of {MAX_FILE_BYTES / 1e9:g} GB. Larger data can be read in "
        "blocks from a folder of Parquet files or a .npy file."
    )
    if source == "-":
        source = sys.stdin.buffer
    if isinstance(source, str | os.PathLike):
        if Path(source).stat().st_size > MAX_FILE_BYTES:
            raise too_large
        if Path(source).is_file():
            return Path(source).read_bytes()
        with Path(source).open("rb") as pipe:
            return _content(pipe)
    data = io.BytesIO()
    while piece := source.read(1 << 24):
        data.write(piece.encode() if isinstance(piece, str) else piece)
        if data.tell() > MAX_FILE_BYTES:
            raise too_large
    return data.getvalue()


def check_array_layout(array: np.ndarray[Any, Any]) -> None:
    if array.dtype.kind not in "fiub" or not 1 <= array.ndim <= 3 or not array.size:
        raise InputError(
            "The array must hold real numbers, shaped (curves, points) or (curves, points, "
            f"channels); it holds {array.dtype}, shaped {array.shape}."
        )


def _array(data: bytes) -> FloatArray:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise InputError(f"Cannot read the array ({error}).") from None
    check_array_layout(array)
    return np.asarray(array, dtype=np.float64)


def _parquet(data: bytes) -> Sheet:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return arrow_sheet(with_range_index(file.read(), file.metadata.num_rows))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read the Parquet file ({error}).") from None


def with_range_index(table: Any, n_rows: int, after: int = 0) -> Any:
    """pandas stores an index of even steps, such as years, as a description and not as a column.

    `table` holds some of a file's `n_rows`, after `after` others.
    """
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:
            labels = range(index["start"], index["stop"], index["step"])
            if len(labels) == n_rows:
                part = pa.array(labels[after : after + table.num_rows], pa.int64())
                return table.add_column(0, str(index["name"]), part)
    return table


def arrow_sheet(table: Any) -> Sheet:
    # pandas stores a frame's index last, where a CSV file has it first.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(table.num_columns), key=lambda at: table.field(at).name not in index)
    top, columns = [], []
    for at in order:
        field, column = table.field(at), table.column(at)
        if pa.types.is_nested(field.type):
            raise InputError(f"Column {quoted(field.name)} holds {field.type}, not plain values.")
        top.append("" if field.name.startswith("__index_level_") else field.name.strip())
        if pa.types.is_dictionary(field.type):
            column = column.cast(field.type.value_type)
        if column.type in (pa.large_string(), pa.string_view()):
            column = column.cast(pa.string())
        columns.append(column.cast(pa.int8()) if pa.types.is_boolean(column.type) else column)
    return Sheet(top, columns, np.arange(table.num_rows + 1), header=True)


def _workbook(data: bytes, options: Options) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if options.sheet not in (None, *names):
            raise InputError(f"There is no sheet {quoted(options.sheet)}, only {listed(names)}.")
        # A cover sheet of a line or two is passed over.
        wanted = [options.sheet] if options.sheet else names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
        first = next(sheets)
        sheet = next((s for s in chain([first], sheets) if s.height > 2 or s.width > 2), first)
        cells = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"Cannot read the workbook ({error}).") from None
    rows = [list(map(_typed, row)) for row in cells]
    start = title_rows(rows[:HEAD_ROWS], options)
    notes = title_note(rows[:start])
    if len(names) > 1 and options.sheet is None:
        notes.append(f"Read {quoted(sheet.name)} of the sheets {listed(names)}; see --sheet.")
    columns = [pa.array(column, pa.string()) for column in zip(*rows[start:], strict=True)]
    return text_sheet(columns, np.arange(start, len(rows)) + 1, "", notes)


def _typed(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
