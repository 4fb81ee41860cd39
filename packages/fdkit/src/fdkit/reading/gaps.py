"""Fill short gaps, and set aside the curves with too much missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.reading.options import MIN_POINTS, InputError
from fdkit.reading.table import CurveTable
from fdkit.wording import counted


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
    missing = np.isnan(values).sum(axis=1)
    worst = missing.max(axis=1)
    judged = worst / n_points <= max_missing
    filled = np.where(judged, missing.sum(axis=1), 0)
    if len(rows := np.flatnonzero(filled)):
        from fd_core.preprocessing import CurveImputer

        for channel in range(n_channels):
            imputer = CurveImputer(argvals=grid)
            values[rows, :, channel] = imputer.fit_transform(values[rows, :, channel])
        total = counted(filled.sum(), "missing value")
        notes = [*notes, f"Filled {total} in {counted(len(rows), 'curve')}."]
    problems = np.full(n_curves, "", dtype=object)
    channels = described.get("channels") or [str(number + 1) for number in range(n_channels)]
    for row in np.flatnonzero(~judged):
        channel = f" in {channels[missing[row].argmax()]}" if n_channels > 1 else ""
        share = f"{worst[row]} of {n_points} values missing{channel}"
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
