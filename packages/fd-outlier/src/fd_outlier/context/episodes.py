"""Lasting changes and runs of odd periods, each told once, with its size."""

from collections.abc import Iterator

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.base.explanation import Explanations
from fd_outlier.context.modes import LastingChange
from fd_outlier.context.result import Episode
from fd_outlier.reasons import diagnose

# These differ by name, and are one kind of event: more or less than was expected.
_CHANGES_OF_SIZE = ("level", "amplitude", "shape")
_SAME = {"dropout": "stuck"}


def lasting_episode(X: FloatArray, change: LastingChange, channel: int) -> Episode:
    """`X` is that channel's (n_periods, n_points) table."""
    observed = X[change.rows]
    residuals = np.where(np.isnan(observed), 0, observed - change.baseline)
    usual = change.baseline.mean(axis=0)
    found = diagnose(usual + residuals.mean(axis=0)[None], usual, change.noise, repeat_rate=1.0)
    points = slice(found.first[0], found.last[0] + 1)
    # The mean of many periods is neither a spike nor noise, however narrow the change.
    kind = "level" if found.kind[0] in ("spike", "rough") else found.kind[0]
    size = _size(observed[:, points], change.baseline[:, points])
    rows = int(change.rows[0]), int(change.rows[-1])
    return Episode(
        *rows, int(points.start), int(points.stop - 1), channel, kind, *size, change.ongoing
    )


def runs(
    block: FloatArray, expected: FloatArray, why: Explanations, odd: BoolArray, days: IntArray
) -> Iterator[Episode]:
    """Two or more neighbouring `odd` periods of one kind. `days` count periods."""
    rows = np.flatnonzero(odd)
    kinds = [
        (
            why.channel[row],
            why.excess[row] > 0 if kind in _CHANGES_OF_SIZE else _SAME.get(kind, kind),
        )
        for row, kind in zip(rows, why.kind[rows], strict=True)
    ]
    starts = [
        at
        for at in range(1, len(rows))
        if kinds[at] != kinds[at - 1] or days[rows[at]] - days[rows[at - 1]] > 1
    ]
    for run in np.split(rows, starts):
        if len(run) > 1:
            channel = int(why.channel[run[0]])
            first, last = int(why.first[run].min()), int(why.last[run].max())
            part = run, channel, slice(first, last + 1)
            kind = max(why.kind[run], key=list(why.kind[run]).count)
            start, end = int(run[0]), int(run[-1])
            size = _size(block[part], expected[part])
            yield Episode(start, end, first, last, channel, kind, *size, end == len(odd) - 1)


def worth_reporting(episode: Episode, min_effect: float) -> bool:
    """A fault of the sensor or the clock need not change any sum."""
    return episode.kind not in _CHANGES_OF_SIZE or not abs(episode.change) < min_effect


def _size(observed: FloatArray, expected: FloatArray) -> tuple[float, float]:
    """The change as a share, and the excess."""
    seen = ~np.isnan(observed)
    excess, total = (observed - expected).sum(where=seen), np.abs(expected).sum(where=seen)
    return float(excess / total) if total else np.nan, float(excess)
