"""From a reading a row to one value for each point of a curve, and each channel."""

from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.layouts.keys import coded
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.sheet import Sheet
from fdkit.wording import counted, listed, quoted


class Readings(NamedTuple):
    """A sheet's rows, with the `values` in its `columns`; `keys` are those of names and times."""

    sheet: Sheet
    keys: list[int | None]
    columns: list[int]
    times: FloatArray | IntArray
    values: FloatArray


class Merged(NamedTuple):
    """A row of `means` for each cell, with NaN where it has no reading."""

    means: FloatArray
    channels: tuple[str, ...]
    notes: list[str]


def merged(readings: Readings, cells: IntArray, n_cells: int, options: Options) -> Merged:
    """Average the readings that fall into the same cell, by channel."""
    sheet, names = readings.sheet, [readings.sheet.top[column] for column in readings.columns]
    kinds = 1
    if options.splits_channels:
        if (column := sheet.find(str(options.channel))) in (*readings.keys, *readings.columns):
            raise InputError("--channel must name another column than --id, --time and --value.")
        codes, labels = coded(sheet, column)
        if "" in labels:
            row = int((labels[codes] == "").argmax())
            raise InputError(f"{sheet.place(row, column)}: the cell is empty.")
        check_size(n_cells, 1, len(labels) * len(names), "Is that the right --channel?")
        labels, rank = np.unique(labels, return_inverse=True)
        kinds, cells = len(labels), cells * len(labels) + rank[codes]
        names = [f"{label} {name}" if names[1:] else label for label in labels for name in names]
    means, n_merged = _averaged(cells, readings.values, n_cells * kinds)
    if options.channel is None and n_merged >= len(cells) / 3:
        _refuse_several_series(readings, cells, options)
    note = f"Averaged {counted(n_merged, 'reading')} with another for the same point."
    return Merged(means.reshape(n_cells, -1), tuple(names), [note] if n_merged else [])


def _averaged(cells: IntArray, values: FloatArray, n_cells: int) -> tuple[FloatArray, int]:
    """The mean of each cell's readings (NaN if none), and how many readings were merged away."""
    means = np.empty((n_cells, values.shape[1]))
    n_merged = 0
    for channel, readings in enumerate(values.T):
        known = ~np.isnan(readings)
        where = cells
        if not known.all():
            where, readings = cells[known], readings[known]
        counts = np.bincount(where, minlength=n_cells)
        with np.errstate(invalid="ignore"):
            means[:, channel] = np.bincount(where, readings, n_cells) / counts
        n_merged = max(n_merged, len(where) - int(np.count_nonzero(counts)))
    return means, n_merged


def _refuse_several_series(readings: Readings, cells: IntArray, options: Options) -> None:
    """Rows of one time that another column tells apart may be replicates, or different things."""
    sheet = readings.sheet
    rows = np.flatnonzero(cells == np.bincount(cells).argmax())
    rows = rows[readings.times[rows] == readings.times[rows[len(rows) // 2]]]
    others = set(range(len(sheet.top))) - {*readings.keys, *readings.columns}
    for column in sorted(others) if len(rows) > 1 else ():
        codes, labels = coded(sheet, column)
        if 1 < len(apart := np.unique(codes[rows])) >= len(labels) / 2:
            name = quoted(sheet.top[column] or column + 1)
            curves = "" if options.id else f"--id {name} if each is a series of its own, "
            raise InputError(
                f"The column {name} tells apart rows of one time ({listed(labels[apart], 3)}). "
                f"Pass {curves}--channel {name} if they are channels of one curve, or "
                "--channel none to average them."
            )
