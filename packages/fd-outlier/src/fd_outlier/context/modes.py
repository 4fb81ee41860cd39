"""The three ways to judge a channel: by its other periods, by a reference, or by its past."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context import constants
from fd_outlier.context.model import Judgement, Model
from fd_outlier.context.screening import Screen
from fd_outlier.context.series import Series

_YEAR = 365.25
# A change that is first seen later than this many windows after its start is no news.
_NEWS = 4
# The noise beside a change is measured on this many rows to each side of its start.
_NOISE_ROWS = 200


class LastingChange(NamedTuple):
    """The `rows` of a change, their curves without it, and the `noise` at each point."""

    rows: IntArray
    baseline: FloatArray
    noise: FloatArray
    ongoing: bool


class Outcome(NamedTuple):
    """The surprise is NaN where a period is not judged. `news` is where a change is first seen."""

    judgement: Judgement
    faulty: BoolArray
    changes: list[LastingChange]
    day_types: IntArray
    news: dict[int, LastingChange]


def by_others(series: Series) -> Outcome:
    screen = Screen.of(series)
    if np.count_nonzero(screen.usable) < constants.MIN_PERIODS:
        return _unjudged(series)
    model = Model(series, screen, "others")
    changes = _lasting_changes(model)
    return Outcome(model.judge(), screen.faulty, changes, model.day_types, {})


def by_reference(reference: Series, new: Series) -> Outcome:
    """A period far from the reference stands in for the same date of a year that it covers."""
    first, last = reference.days[0], reference.days[-1]
    years = np.ceil((new.days - last).clip(0) / _YEAR) - np.ceil((first - new.days).clip(0) / _YEAR)
    moved = new.days - np.round(years * _YEAR).astype(np.intp)
    far = (new.days > last + constants.HORIZON) | (new.days < first - constants.HORIZON)
    days = np.where(far & (moved >= first) & (moved <= last), moved, new.days)
    both = reference.concatenate(replace(new, days=days, known=~new.known))
    order = np.argsort(both.days, kind="stable")
    both, rows = both.take(order), np.argsort(order)[len(reference) :]
    screen = Screen.of(both)
    if np.count_nonzero(screen.usable) < constants.MIN_PERIODS:
        return _unjudged(new)
    model = Model(both, screen, "distant")
    judgement = Judgement._make(column[rows] for column in model.judge())
    changes = []
    if np.count_nonzero((own := Screen.of(new)).usable) >= constants.MIN_PERIODS:
        alone = Model(new, own, "others")
        changes = _lasting_changes(alone)
    return Outcome(judgement, screen.faulty[rows], changes, model.day_types, {})


def by_earlier(series: Series, first: int) -> Outcome:
    """Each period from row `first` on, by a model of the periods before it."""
    outcome = _unjudged(series)
    for row in range(first, len(series)):
        read = np.flatnonzero(~np.isnan(series.values[row]))
        if not len(read) or not (past := _Past.of(series, row)):
            continue
        judgement = past.model.judge(read[-1] + 1)
        for column, values in zip(outcome.judgement, judgement, strict=True):
            column[row] = values[-1]
        outcome.faulty[row], outcome.day_types[:] = past.faulty, past.model.day_types
        changes = past.changes()
        outcome.changes[:] = [c for c in outcome.changes if c.rows[0] < past.start] + changes
        for change in changes:
            if change.ongoing and _is_news(series, row, change):
                outcome.news[row] = change
    return outcome


class _Past(NamedTuple):
    """The model of the rows from `start` to one that is only judged; and if that one is faulty."""

    model: Model
    start: int
    faulty: bool

    @classmethod
    def of(cls, series: Series, row: int) -> Self | None:
        past = replace(series.take(slice(row + 1)), known=np.arange(row + 1) < row)
        screen = Screen.of(past)
        usable = np.flatnonzero(screen.usable)
        if len(usable) < constants.MIN_HISTORY:
            return None
        # Only usable periods count, so a dead meter never pushes its live past out.
        recent = slice(int(usable[-constants.MAX_HISTORY :][0]), None)
        model = Model(past.take(recent), Screen(*(mask[recent] for mask in screen)), "earlier")
        return cls(model, recent.start, bool(screen.faulty[-1]))

    def changes(self) -> list[LastingChange]:
        changes = _lasting_changes(self.model)
        return [change._replace(rows=change.rows + self.start) for change in changes]


def _is_news(series: Series, row: int, change: LastingChange) -> bool:
    """Whether a recent change was unknown at every earlier period."""
    window = constants.EDGE_PERIODS[series.length]
    if len(change.rows) > _NEWS * window:
        return False
    # Its z-score may hover at the limit, which must not raise the alarm again.
    for before in range(row - 1, change.rows[0], -1):
        past = _Past.of(series, before)
        if past and any(abs(c.rows[0] - change.rows[0]) < window for c in past.changes()):
            return False
    return True


def _lasting_changes(model: Model) -> list[LastingChange]:
    structure, found = model.structure, []
    for start, stop, rest in model.changes:
        rows, inverse = structure.rows[start:stop], structure.transform.inverse
        near = structure.rest[max(0, start - _NOISE_ROWS) : start + _NOISE_ROWS]
        noise = np.abs(np.diff(inverse(near), axis=0)).mean(axis=0)
        baseline = inverse(rest + structure.systematic[rows])
        found.append(LastingChange(rows, baseline, noise, stop == len(structure.rows)))
    return found


def _unjudged(series: Series) -> Outcome:
    n, p = series.values.shape
    expected, lower, upper = np.full((3, n, p), np.nan)
    texture = np.ones(n), np.ones((n, p - 1))
    judgement = Judgement(np.full(n, np.nan), expected, lower, upper, np.full(n, -1), *texture)
    return Outcome(judgement, np.zeros(n, bool), [], np.zeros(7, np.intp), {})
