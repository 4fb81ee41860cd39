"""Put one series' readings on the points of a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.layouts.merging import average_sorted
from fdkit.io.layouts.registers import may_be_register, use_per_step, varies_like_use
from fdkit.io.layouts.sampling import Grid, format_step, parse_step
from fdkit.io.layouts.series import Channel, Series
from fdkit.io.options import MIN_POINTS, InputError, Options
from fdkit.io.parsing.stamps import DAY, HOUR, SECOND, Stamps
from fdkit.io.table import CurveTable
from fdkit.wording import counted, quoted

THURSDAY = 3  # 1 January 1970


@dataclass(frozen=True)
class Periods:
    """Days, or weeks from Monday, on a grid. Period 0 holds 1 January 1970."""

    grid: Grid
    days: int

    @property
    def n_points(self) -> int:
        return self.days * DAY // self.grid.step

    @property
    def origin(self) -> int:
        """The slot at which period 0 starts."""
        return -THURSDAY * DAY // self.grid.step if self.days == 7 else 0


class Placed(NamedTuple):
    """A series on the grid: by channel, the cells that have a reading and their values.

    A cell counts the points from the start of the series' `first` period.
    """

    series: Series
    first: int
    n_periods: int
    cells: list[IntArray]
    values: list[FloatArray]
    ends: bool
    registers: list[bool]
    n_merged: int
    notes: list[str]

    def cells_of(self, times: Stamps, periods: Periods) -> IntArray:
        """The cells of other readings in the same rows."""
        slots = self.series.channels[0].sampling.slots(times, periods.grid, self.ends)
        return slots - (periods.origin + self.first * periods.n_points)


def choose_grid(
    series: Sequence[Series], options: Options, like: CurveTable | None, days: int
) -> Grid:
    """The grid of the reference, of `step`, or else one that nine channels in ten can fill."""
    if like is not None and like.step is not None:
        return Grid(like.step * SECOND, round(like.grid[0] * HOUR) % (like.step * SECOND))
    grids = [c.sampling.grid for one in series for c in one.channels if len(c.times) > 1]
    grids = sorted([grid for grid in grids if grid.step * MIN_POINTS <= days * DAY] or grids)
    grid = grids[len(grids) * 9 // 10] if grids else Grid(HOUR, 0)
    step = parse_step(options.step) if options.step else grid.step
    return grid if step == grid.step else Grid(step, 0)


def place(series: Series, periods: Periods, options: Options, like: CurveTable | None) -> Placed:
    """Average readings by cell, and difference running totals. `like` settles doubts on both."""
    grid, channels, notes = periods.grid, series.channels, list(series.notes)
    expected = like.cumulative if like is not None else ()
    registers = [
        _is_register(channel, any(expected[at : at + 1]))
        if options.cumulative is None
        else options.cumulative
        for at, channel in enumerate(channels)
    ]
    bounds = series.times[[0, -1]]
    ends = _stamps_end(series, options, like, notes if not all(registers) else [])

    slots, values, span, n_merged = [], [], [], 0
    for channel, register in zip(channels, registers, strict=True):
        sampling = channel.sampling
        if sampling.changes:
            steps = " and ".join(map(format_step, sorted(set(sampling.intervals))))
            notes.append(f"The log has steps of {steps}, and was read at {format_step(grid.step)}.")
        if register:
            own, means = _differences(channel, grid, options, notes)
        else:
            own, means = _averages(channel, grid, ends, notes)
            n_merged = max(n_merged, len(channel.times) - len(own))
        slots.append(own)
        values.append(means)
        # A register's last reading closes an interval and opens none.
        first, last = sampling.slots(bounds, grid, ends and not register).tolist()
        span += [first, max(first, last - register), *own[:1].tolist(), *own[-1:].tolist()]
    first, last = ((slot - periods.origin) // periods.n_points for slot in (min(span), max(span)))
    for own in slots:
        own -= periods.origin + first * periods.n_points
    return Placed(series, first, last - first + 1, slots, values, ends, registers, n_merged, notes)


def _is_register(channel: Channel, expected: bool) -> bool:
    """If a register is `expected`, a short or flat log that seldom falls counts as one."""
    name, times, values, _ = channel
    if expected and np.count_nonzero(np.diff(values) < 0) <= max(1, len(values) / 20):
        return True
    if not may_be_register(times, values):
        return False
    if expected or varies_like_use(times, values):
        return True
    raise InputError(
        f"{quoted(name)} hardly ever falls, and may be a running total or a trend. Pass "
        "`cumulative=True` for its use in each step, or `cumulative=False` for its values."
    )


def _stamps_end(
    series: Series, options: Options, like: CurveTable | None, notes: list[str]
) -> bool:
    """Whether each stamp ends its interval."""
    if options.stamps:
        return options.stamps == "end"
    edge = series.log.edge or ("end" if like is not None and like.stamps == "end" else None)
    if edge is None and series.starts_a_step_late():
        sampling = series.channels[0].sampling
        if sampling.snap(series.times[-1:])[0] % DAY:
            notes.append(
                'The log starts a step past midnight; pass `stamps="end"` if each stamp ends its '
                "interval."
            )
        elif sampling.intervals[0] > HOUR:  # with so few steps in a day, this may be chance
            raise InputError(
                "The log runs from a step past midnight to midnight. Pass "
                '`stamps="end"` if each stamp ends its interval, else `stamps="start"`.'
            )
        else:
            edge = "end"
    if edge == "end":
        notes.append('Took each stamp as the end of its interval; `stamps="start"` undoes that.')
    return edge == "end"


def _averages(
    channel: Channel, grid: Grid, ends: bool, notes: list[str]
) -> tuple[IntArray, FloatArray]:
    _, times, values, sampling = channel
    if (amounts := sampling.amounts_per_step(times, values, grid.step)) is not None:
        values = amounts
        notes.append(f"The values scale with the step, and were put per {format_step(grid.step)}.")
    return average_sorted(sampling.slots(times, grid, ends), values)


def _differences(
    channel: Channel, grid: Grid, options: Options, notes: list[str]
) -> tuple[IntArray, FloatArray]:
    name, times, totals, sampling = channel
    use = use_per_step(np.maximum.accumulate(sampling.snap(times)), totals, grid)
    note = f"Read {quoted(name)} as a running total, and took its use per {format_step(grid.step)}"
    if use.restarts:
        note += f", through {counted(use.restarts, 'reset')} or rollover{'s' * (use.restarts > 1)}"
    notes.append(note + ("." if options.cumulative else "; `cumulative=False` undoes that."))
    return use.slots, use.amounts
