"""Fill short gaps, and set aside the curves with too much missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.preprocessing.gaps import interpolated
from fdkit.reading.options import MIN_POINTS, InputError
from fdkit.reading.table import CurveTable
from fdkit.wording import counted


def fill(values: FloatArray, grid: FloatArray, max_missing: float) -> tuple[IntArray, BoolArray]:
    """Fill short gaps in place. Returns what each curve lacked by channel, and which are whole."""
    n_curves, n_points, n_channels = values.shape
    if not np.isnan(values.max(initial=0)):
        return np.zeros((n_curves, n_channels), np.intp), np.ones(n_curves, dtype=bool)
    missing = np.isnan(values).sum(axis=1)
    judged = missing.max(axis=1) / n_points <= max_missing
    if len(rows := np.flatnonzero(judged & missing.any(axis=1))):
        values[rows] = interpolated(grid, values[rows].transpose(0, 2, 1)).transpose(0, 2, 1)
    return missing, judged


def filled_note(n_values: int, n_curves: int) -> list[str]:
    note = f"Filled {counted(n_values, 'missing value')} in {counted(n_curves, 'curve')}."
    return [note] if n_values else []


def completed(
    values: FloatArray,
    grid: FloatArray,
    grid_labels: Sequence[str],
    max_missing: float,
    notes: Sequence[str] = (),
    **described: Any,
) -> CurveTable:
    """The table of `values`, shaped (curves, points, channels) with NaN in the gaps."""
    n_curves, n_points, n_channels = values.shape
    if n_points < MIN_POINTS:
        raise InputError(
            f"The curves have {counted(n_points, 'point')}, and need at least {MIN_POINTS}."
        )
    values = np.require(values, requirements=["C", "W"])
    missing, judged = fill(values, grid, max_missing)
    filled = np.where(judged, missing.sum(axis=1), 0)
    notes = [*notes, *filled_note(int(filled.sum()), int(np.count_nonzero(filled)))]
    problems = np.full(n_curves, "", dtype=object)
    channels = described.get("channels") or [str(number + 1) for number in range(n_channels)]
    for row in np.flatnonzero(~judged):
        channel = f" in {channels[missing[row].argmax()]}" if n_channels > 1 else ""
        share = f"{missing[row].max()} of {n_points} values missing{channel}"
        problems[row] = "no data" if missing[row].min() == n_points else share
    return CurveTable(
        values=values if n_channels > 1 else values[:, :, 0],
        grid=grid,
        grid_labels=np.array(grid_labels, dtype=object),
        filled=filled,
        problems=problems,
        notes=tuple(notes),
        **described,
    )
