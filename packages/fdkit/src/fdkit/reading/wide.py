"""One curve a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fd_core.arrays import FloatArray
from fdkit.reading.gaps import completed
from fdkit.reading.layout import Layout, laid_out
from fdkit.reading.numbers import numbers
from fdkit.reading.options import InputError, Options, check_size
from fdkit.reading.readings import unified
from fdkit.reading.sheet import Sheet, texts
from fdkit.reading.table import CurveTable, TextArray


def row_numbers(count: int, after: int = 0) -> TextArray:
    return np.array(list(map(str, range(after + 1, after + count + 1))), dtype=object)


def read_wide(sheet: Sheet, options: Options) -> CurveTable:
    return sheet_curves(
        *laid_out(sheet.transposed() if options.transpose else sheet, options), options
    )


def sheet_values(sheet: Sheet, layout: Layout, options: Options) -> FloatArray:
    check_size(len(sheet), len(layout.points))
    return numbers(sheet, layout.points, options.decimal)[:, :, None]


def sheet_curves(sheet: Sheet, layout: Layout, options: Options, after: int = 0) -> CurveTable:
    """`after` curves come before these, which matters to those that are named by number."""
    if layout.name is None:
        names = row_numbers(len(sheet), after)
    else:
        names = texts(sheet.columns[layout.name])
        unnamed = np.flatnonzero(names == "")
        names[unnamed] = [f"#{after + row + 1}" for row in unnamed]
    return completed(
        sheet_values(sheet, layout, options),
        layout.grid,
        layout.labels,
        options.max_missing,
        layout.notes,
        names=names,
        groups=None if layout.group is None else unified(sheet, layout.group),
    )


def array_values(array: NDArray[Any], after: int = 0) -> FloatArray:
    values = np.atleast_3d(np.asarray(array, dtype=np.float64))
    check_size(*values.shape)
    if np.isinf(values).any():
        curve, point, _ = np.argwhere(np.isinf(values))[0] + 1
        raise InputError(f"Curve {after + curve}, point {point}: the value is infinite.")
    return values


def read_array(array: NDArray[Any], options: Options, after: int = 0) -> CurveTable:
    if options.period or options.id or options.group_by:
        raise InputError("An array has no named columns, dates or groups.")
    values = array_values(
        array.swapaxes(0, 1) if options.transpose and array.ndim > 1 else array, after
    )
    n_curves, n_points, n_channels = values.shape
    return completed(
        values,
        np.arange(1.0, n_points + 1),
        list(row_numbers(n_points)),
        options.max_missing,
        names=row_numbers(n_curves, after),
        channels=tuple(f"channel {n}" for n in row_numbers(n_channels) if n_channels > 1),
    )
