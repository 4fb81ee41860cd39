"""Data frames and Arrow tables as sheets, with the columns that their CSV file would have."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fdkit.io.options import InputError, check_size
from fdkit.io.parsing.headings import NAME_HEADING
from fdkit.io.parsing.sheet import Column, Sheet, is_numeric, strip_text
from fdkit.wording import quoted

# What pandas and Dask call an index or a column that has no name.
UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__|Unnamed: \d+")


def pandas_sheet(frame: Any) -> Sheet:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    labels = frame.columns.get_level_values(-1)
    top, columns = list(labels.astype(str).fillna("")), [cells for _, cells in frame.items()]
    index = frame.index
    if index.names != [None] or not index.equals(pd.RangeIndex(len(index))):
        top[:0] = ["" if name is None else str(name) for name in index.names]
        columns[:0] = map(index.get_level_values, range(index.nlevels))
    return _sheet(top, list(map(_arrow_column, columns)))


def _arrow_column(cells: Any) -> Column:
    if not isinstance(cells.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return pa.array(cells, from_pandas=True)
        except (pa.ArrowException, TypeError):
            pass  # numbers and words in one column
    return pa.array(list(map(str, cells)), pa.string(), mask=np.asarray(cells.isna()))


def arrow_sheet(table: Any) -> Sheet:
    metadata = table.schema.pandas_metadata or {}
    top, columns = table.column_names, table.columns
    for described in metadata.get("columns", []):
        period = re.fullmatch(r"period\[(.*)\]", str(described["numpy_type"]))
        if period and described["field_name"] in top:
            at = top.index(described["field_name"])
            ordinals = columns[at].cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            columns[at] = _arrow_column(pd.PeriodIndex.from_ordinals(ordinals, freq=period[1]))
    # pandas stores a frame's index last, where a CSV file has it first.
    order = sorted(range(len(top)), key=lambda at: top[at] not in metadata.get("index_columns", []))
    return _sheet([top[at] for at in order], [columns[at] for at in order])


def _sheet(top: list[str], columns: list[Column]) -> Sheet:
    if not columns:
        raise InputError("There are no columns.")
    check_size(len(columns[0]) * len(columns), 1)
    columns = [_plain(name, column) for name, column in zip(top, columns, strict=True)]
    top = ["" if UNNAMED.fullmatch(name) else name.strip() for name in top]
    # The row numbers that a filtered frame keeps are its names only if it has no others.
    leftover = not top[0] and len(top) > 1 and pa.types.is_integer(columns[0].type)
    if leftover and (NAME_HEADING.fullmatch(top[1]) or not is_numeric(columns[1])):
        top, columns = top[1:], columns[1:]
    return Sheet(top, columns, np.arange(len(columns[0]) + 1), header=True)


def _plain(name: str, column: Column) -> Column:
    if pa.types.is_dictionary(column.type):
        values = (
            pa.string() if column.type.value_type == pa.string_view() else column.type.value_type
        )
        column = column.cast(pa.dictionary(pa.int32(), values)).cast(values)
    if pa.types.is_nested(column.type):
        raise InputError(f"Column {quoted(name)} holds {column.type}, not plain values.")
    if column.type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return strip_text(column.cast(pa.string()))
    return column.cast(pa.int8()) if pa.types.is_boolean(column.type) else column
