"""How often a log was written, and so which point of the day a stamp belongs to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fdkit.io.options import InputError
from fdkit.io.parsing.stamps import DAY, HOUR, MINUTE, SECOND, Stamps
from fdkit.wording import quoted

_SIXTIETHS = np.array([1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30])
_STEPS = np.concatenate(
    [_SIXTIETHS * SECOND, _SIXTIETHS * MINUTE, np.array([1, 1.5, 2, 3, 4, 6, 8, 12, 24]) * HOUR]
).astype(np.int64)


@dataclass(frozen=True)
class Rhythm:
    """Points at `phase + i × step`; a stamp up to `slack` before a point still belongs to it."""

    step: int
    phase: int
    slack: int

    def slots(self, stamps: Stamps) -> Stamps:
        return (stamps + (self.slack - self.phase)) // self.step


def parse_step(text: str) -> int:
    try:
        step = int(pd.Timedelta(text) / pd.Timedelta(microseconds=1))
    except (ValueError, OverflowError):
        step = 0
    if step < SECOND or step % SECOND or DAY % step:
        raise InputError(f"--step must divide a day, as 30s, 15min and 1h do; got {quoted(text)}.")
    return step


def rhythm_of(stamps: Stamps, intervals: Stamps, step: int | None) -> Rhythm:
    """From the stamps and the intervals between successive ones. `step` asks for another step."""
    # A prime stride samples a long log without locking on to its rhythm.
    stride = 37 if len(intervals) > 10**6 else 1
    intervals = intervals[::stride]
    intervals = intervals[intervals > 0]
    if not len(intervals):
        return Rhythm(step or HOUR, 0, 0)
    usual = np.median(intervals)
    own = int(_STEPS[np.abs(np.log(_STEPS / usual)).argmin()])
    exact = np.mean(intervals == usual) > 0.5 and usual % SECOND == 0
    if exact and DAY % usual == 0:
        own = int(usual)
    if np.mean(np.abs(intervals - own) <= own / 4) < 0.5 or (
        exact and usual % MINUTE == 0 and own != usual
    ):
        # No steady beat that divides a day: take a step that leaves few points without a reading.
        at = min(int(np.searchsorted(_STEPS, np.quantile(intervals, 0.9))), len(_STEPS) - 1)
        return Rhythm(step or int(_STEPS[at]), 0, 0)
    beat = np.exp(2j * np.pi / own * (stamps[::stride] % own)).mean()
    phase = 0
    if abs(beat) > 0.5 and abs(np.angle(beat)) > np.pi / 10:
        grain = MINUTE if own >= 5 * MINUTE else SECOND
        phase = round(np.angle(beat) / (2 * np.pi) * own / grain) * grain % own
    if step in (None, own):
        return Rhythm(own, phase, own // 2)
    assert step is not None
    return Rhythm(step, 0, min(own, step) // 2 - min(phase, own // 2))
