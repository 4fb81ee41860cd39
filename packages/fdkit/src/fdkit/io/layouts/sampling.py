"""A log's sampling interval, and the point of the grid that each stamp belongs to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.io.options import MIN_POINTS, InputError
from fdkit.io.parsing.stamps import DAY, HOUR, MINUTE, SECOND, Stamps
from fdkit.wording import quoted

_SIXTIETHS = np.array([1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30])
_STEPS = np.concatenate(
    [_SIXTIETHS * SECOND, _SIXTIETHS * MINUTE, np.array([1, 1.5, 2, 3, 4, 6, 8, 12, 24]) * HOUR]
).astype(np.int64)
_BETWEEN_STEPS = np.sqrt(_STEPS[:-1].astype(float) * _STEPS[1:])
# Where a long log is sampled: multiples of the golden ratio lock on to no cycle in it.
_SAMPLED = np.sort(np.arange(500) * (5**0.5 - 1) / 2 % 1)
# So many like intervals in a row are a stretch with a step of its own, not chance or gaps.
_SHORTEST_RUN = 6


class Grid(NamedTuple):
    """Slot ``i`` is the point at ``phase + i × step`` microseconds."""

    step: int
    phase: int


@dataclass(frozen=True)
class Sampling:
    """The grid that suits a log, and the grids on which its stamps lie.

    Stretch ``i`` has stamps near ``phases[i] + k × intervals[i]`` and ends before ``changes[i]``.
    Stamps at no steady step have an interval of 1.
    """

    grid: Grid
    intervals: tuple[int, ...]
    phases: tuple[int, ...]
    changes: tuple[int, ...] = ()

    def snap(self, stamps: Stamps) -> Stamps:
        """The stamps without their jitter."""
        interval, phase = self._at(stamps)
        return np.asarray((stamps + (interval // 2 - phase)) // interval * interval + phase)

    def slots(self, stamps: Stamps, grid: Grid, ends: bool = False) -> Stamps:
        """Each stamp's slot. With `ends`, that of the start of the interval which it ends."""
        if self.intervals == (grid.step,):
            half = grid.step // 2
            nearest = (self.phases[0] - grid.phase + half - 1) // grid.step - ends
            slots = stamps + (half - self.phases[0] + nearest * grid.step)
        else:
            slots = self.snap(stamps) - (grid.phase + ends * self._at(stamps)[0])
        slots //= grid.step
        return np.maximum.accumulate(slots) if self.changes else slots

    def amounts_per_step(self, stamps: Stamps, values: FloatArray, step: int) -> FloatArray | None:
        """Rescale values that change in size with the interval, as kWh do and kW do not."""
        if not self.changes:
            return None
        # Compare up to a week on each side of the change that has the most room.
        durations = np.diff([stamps[0], *self.changes, stamps[-1]])
        room = np.minimum(durations[:-1], durations[1:])
        at = int(room.argmax())
        if not (width := min(7, room[at] // DAY) * DAY):
            return None
        start, middle, end = np.searchsorted(stamps, self.changes[at] + np.arange(-1, 2) * width)
        ratio = np.log(self.intervals[at + 1] / self.intervals[at])
        with np.errstate(all="ignore"):
            before = values[start:middle].sum() / (middle - start)
            change = np.log(values[middle:end].sum() / (end - middle) / before)
        return values * (step / self._at(stamps)[0]) if abs(change / ratio - 1) < 1 / 3 else None

    def _at(self, stamps: Stamps) -> tuple[Stamps | int, Stamps | int]:
        if not self.changes:
            return self.intervals[0], self.phases[0]
        stretch = np.searchsorted(self.changes, stamps, side="right")
        return np.take(self.intervals, stretch), np.take(self.phases, stretch)


def parse_step(text: str) -> int:
    """The microseconds in a step such as "15min"."""
    import pandas as pd

    try:
        step = int(pd.Timedelta(text) / pd.Timedelta(microseconds=1))
    except (ValueError, OverflowError):
        step = 0
    if step < SECOND or step % SECOND or DAY % step:
        raise InputError(f"`step` must divide a day, as 30s, 15min and 1h do; got {quoted(text)}.")
    return step


def format_step(step: int) -> str:
    """A step in the spelling of `parse_step`."""
    units = ((HOUR, "h"), (MINUTE, "min"), (SECOND, "s"))
    return next(f"{step // size}{unit}" for size, unit in units if step % size == 0)


def infer_sampling(stamps: Stamps, intervals: Stamps) -> Sampling:
    """From sorted stamps and the intervals between them."""
    if len(intervals) and intervals.min() == 0:
        stamps, intervals = stamps[np.append(True, intervals > 0)], intervals[intervals > 0]
    if not len(intervals):
        return Sampling(Grid(HOUR, 0), (1,), (0,))
    sample = np.sort(_sample(intervals))
    median = int(sample[(len(sample) - 1) // 2])
    step = _nearest_step(median)

    def share(low: int, high: int) -> float:
        return float(sample.searchsorted(high, "right") - sample.searchsorted(low)) / len(sample)

    exact = share(median, median) > 0.5 and median % SECOND == 0
    if exact and DAY % median == 0:
        step = median
    low, high = step - step // 4, step + step // 4
    others = np.flatnonzero((intervals < low) | (intervals > high))
    reach = _SHORTEST_RUN - 1
    if (others[reach:] - others[:-reach] == reach).any() and (
        found := _changing(stamps, intervals)
    ):
        return found
    if share(low, high) < 0.5 or (exact and median % MINUTE == 0 and step != median):
        # No steady step that divides a day: take one that leaves few points without a reading.
        at = min(int(_STEPS.searchsorted(np.quantile(sample, 0.9))), len(_STEPS) - 1)
        return Sampling(Grid(int(_STEPS[at]), 0), (1,), (0,))
    phase = _phase(stamps, step)
    return Sampling(Grid(step, phase), (step,), (phase,))


def _sample(items: Stamps) -> Stamps:
    return items if len(items) <= len(_SAMPLED) else items[(_SAMPLED * len(items)).astype(np.intp)]


def _nearest_step(interval: float) -> int:
    return int(_STEPS[_BETWEEN_STEPS.searchsorted(interval)])


def _phase(stamps: Stamps, step: int) -> int:
    """The stamps' circular mean within a step, rounded; 0 if it is near that."""
    offsets = _sample(stamps) % step
    if not offsets.any():
        return 0
    mean = np.exp(2j * np.pi / step * offsets).mean()
    if abs(mean) <= 0.5 or abs(np.angle(mean)) <= np.pi / 10:
        return 0
    grain = MINUTE if step >= 5 * MINUTE else SECOND
    return int(round(np.angle(mean) / (2 * np.pi) * step / grain) * grain % step)


def _changing(stamps: Stamps, intervals: Stamps) -> Sampling | None:
    """The sampling of a log that has stretches at different steps, if it does."""
    unlike = 4 * np.abs(np.diff(intervals)) > np.minimum(intervals[:-1], intervals[1:])
    edges = np.flatnonzero(np.concatenate([[True], unlike, [True]]))
    long = np.diff(edges) >= _SHORTEST_RUN
    first, last = edges[:-1][long], edges[1:][long]
    durations = stamps[last] - stamps[first]
    steps = _STEPS[_BETWEEN_STEPS.searchsorted(durations / (last - first))]
    usable = steps <= DAY // MIN_POINTS
    distinct, which = np.unique(steps[usable], return_inverse=True)
    if len(distinct) < 2 or 2 * np.sum((last - first)[usable]) < len(intervals):
        return None
    # The grid takes the longest step that held for a week or for a tenth of the time.
    held = np.bincount(which, durations[usable])
    step = int(distinct[held >= min(7 * DAY, held.sum() / 10, held.max())][-1])
    first, last, steps = first[steps <= step], last[steps <= step], steps[steps <= step]
    phases = {}
    for interval in np.unique(steps).tolist():
        longest = np.argmax((last - first) * (steps == interval))
        phases[interval] = _phase(stamps[first[longest] : last[longest]], interval)
    new = np.flatnonzero(np.diff(steps, prepend=0))
    own = steps[new].tolist()
    changes = stamps[first[new[1:]]].tolist()
    return Sampling(
        Grid(step, phases[step]), tuple(own), tuple(map(phases.__getitem__, own)), tuple(changes)
    )
