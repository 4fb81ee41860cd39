"""One curve a row."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fd_core.arrays import FloatArray
from fdkit.io.layouts.gaps import fill_gaps
from fdkit.io.layouts.keys import join_groups, unified
from fdkit.io.layouts.transposed import transpose
from fdkit.io.layouts.wide_layout import Layout, find_layout
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.codes import measured, without_codes
from fdkit.io.parsing.sheet import Sheet, texts
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import listed


def row_numbers(count: int, after: int = 0) -> TextArray:
    return np.array(list(map(str, range(after + 1, after + count + 1))), dtype=object)


def read_wide(sheet: Sheet, options: Options) -> CurveTable:
    sheet, layout = find_layout(transpose(sheet, options) if options.transpose else sheet, options)
    table = sheet_curves(sheet, layout, options)
    repeats = layout.name is not None and len(sheet.columns[layout.name].unique()) < len(sheet)
    if repeats and len(again := table.names[pd.Index(table.names).duplicated()]):
        note = f"Kept as separate curves the rows that share a name: {listed(pd.unique(again), 3)}."
        return replace(table, notes=(*table.notes, note))
    return table


def sheet_values(sheet: Sheet, layout: Layout, options: Options) -> FloatArray:
    check_size(len(sheet), len(layout.points))
    return measured(sheet, layout.points, options)[:, :, None]


def sheet_curves(sheet: Sheet, layout: Layout, options: Options, after: int = 0) -> CurveTable:
    """`after` curves come before these, which matters to those that are named by number."""
    if layout.name is None:
        names = row_numbers(len(sheet), after)
    else:
        names = texts(sheet.columns[layout.name])
        unnamed = np.flatnonzero(names == "")
        names[unnamed] = [f"#{after + row + 1}" for row in unnamed]
    return fill_gaps(
        sheet_values(sheet, layout, options),
        layout.grid,
        layout.labels,
        options,
        layout.notes,
        names=names,
        groups=join_groups([unified(sheet, at) for at in layout.groups]) if layout.groups else None,
    )


def array_values(array: NDArray[Any], options: Options, after: int = 0) -> FloatArray:
    values = np.atleast_3d(np.asarray(array, dtype=np.float64))
    check_size(*values.shape)
    if np.isinf(values).any():
        curve, point, _ = np.argwhere(np.isinf(values))[0] + 1
        raise InputError(f"Curve {after + curve}, point {point}: the value is infinite.")
    return without_codes(values, options)


def read_array(array: NDArray[Any], options: Options, after: int = 0) -> CurveTable:
    if options.period or options.id or options.group_by:
        raise InputError("An array has no named columns, dates or groups.")
    values = array_values(
        array.swapaxes(0, 1) if options.transpose and array.ndim > 1 else array, options, after
    )
    n_curves, n_points, n_channels = values.shape
    return fill_gaps(
        values,
        np.arange(1.0, n_points + 1),
        list(row_numbers(n_points)),
        options,
        names=row_numbers(n_curves, after),
        channels=tuple(f"channel {n}" for n in row_numbers(n_channels) if n_channels > 1),
    )
