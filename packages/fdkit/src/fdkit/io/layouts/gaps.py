"""Fill short gaps, and set aside the curves with too much missing."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.preprocessing.gaps import interpolated
from fdkit.io.options import MIN_POINTS, InputError, Options
from fdkit.io.table import CurveTable, TextArray
from fdkit.wording import counted


class Gaps(NamedTuple):
    """How many values each curve lacked by channel, the most in a row, and which are now whole."""

    missing: IntArray
    longest: IntArray
    judged: BoolArray


def fill(values: FloatArray, grid: FloatArray, options: Options) -> Gaps:
    """Fill short gaps in place."""
    n_curves, n_points, n_channels = values.shape
    missing, longest = np.zeros((n_curves, n_channels), np.intp), np.zeros(n_curves, np.intp)
    if not np.isnan(values.max(initial=0)):
        return Gaps(missing, longest, np.ones(n_curves, dtype=bool))
    missing = np.isnan(values).sum(axis=1)
    judged = missing.max(axis=1) / n_points <= options.max_missing
    rows = np.flatnonzero(judged & missing.any(axis=1))
    holed = values[rows].transpose(0, 2, 1)
    edges = np.flatnonzero(np.diff(np.isnan(holed), prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    np.maximum.at(longest, rows[starts // (n_channels * (n_points + 1))], ends - starts)
    judged &= longest <= options.longest_gap(n_points)
    if (short := judged[rows]).any():
        values[rows[short]] = interpolated(grid, holed[short]).transpose(0, 2, 1)
    return Gaps(missing, longest, judged)


def _problems(gaps: Gaps, n_points: int, channels: Sequence[str]) -> TextArray:
    """Why each curve is not judged."""

    @cache
    def reason(run: int, *missing: int) -> str:
        if min(missing) == n_points:
            return "no data"
        if run:
            return f"a gap of {counted(run, 'value')}"
        where = f" in {channels[missing.index(max(missing))]}" * (len(channels) > 1)
        return f"{max(missing)} of {n_points} values missing{where}"

    problems = np.empty(len(gaps.judged), dtype=object)
    problems[:] = ""
    if len(rows := np.flatnonzero(~gaps.judged)):
        problems[rows] = list(
            map(reason, gaps.longest[rows].tolist(), *gaps.missing[rows].T.tolist())
        )
    return problems


def filled_note(n_values: int, n_curves: int) -> list[str]:
    note = f"Filled {counted(n_values, 'missing value')} in {counted(n_curves, 'curve')}."
    return [note] if n_values else []


def fill_gaps(
    values: FloatArray,
    grid: FloatArray,
    grid_labels: Sequence[str],
    options: Options,
    notes: Sequence[str] = (),
    bridged: BoolArray | None = None,
    **fields: Any,
) -> CurveTable:
    """The table of `values`, shaped (curves, points, channels) with NaN in the gaps.

    `bridged` marks values that the caller has filled already. `fields` are the table's others.
    """
    _, n_points, n_channels = values.shape
    if n_points < MIN_POINTS:
        raise InputError(
            f"The curves have {counted(n_points, 'point')}, and need at least {MIN_POINTS}."
        )
    observed = np.require(values, requirements=["C", "W"])
    values = observed.copy() if np.isnan(observed.max(initial=0)) else observed
    gaps = fill(values, grid, options)
    filled = gaps.missing.sum(axis=1) * gaps.judged
    if bridged is not None:
        observed = np.where(bridged, np.nan, observed)
        values[~gaps.judged] = observed[~gaps.judged]
        filled += bridged.sum(axis=(1, 2)) * gaps.judged
    notes = [*notes, *filled_note(int(filled.sum()), int(np.count_nonzero(filled)))]
    channels = fields.get("channels") or [str(number + 1) for number in range(n_channels)]
    if n_channels == 1:
        values, observed = values[:, :, 0], observed[:, :, 0]
    return CurveTable(
        values=values,
        observed=observed if filled.any() else values,
        grid=grid,
        grid_labels=np.array(grid_labels, dtype=object),
        filled=filled,
        problems=_problems(gaps, n_points, channels),
        notes=tuple(notes),
        **fields,
    )
