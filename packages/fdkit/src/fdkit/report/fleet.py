"""The report of a fleet: a ranking, the shared events, a heat map and each series' findings."""

import base64
import io
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from matplotlib.image import imsave

from fd_core.arrays import FloatArray
from fdkit.findings import Detection, Episode, Fleet
from fdkit.plot.fleet import STATES, HeatMap
from fdkit.plot.periods import (
    MIN_TIMELINE,
    binned,
    largest_first,
    observed_and_baseline,
    on_calendar,
    period_days,
    period_name,
    present_mean,
    why_not_judged,
    worst_channel,
)
from fdkit.plot.sample import Sample
from fdkit.report.images import CARD_BUDGET
from fdkit.report.log import period_picture, timelines
from fdkit.report.page import render

MAX_SERIES, MAX_SHOWN = 1000, 6
# What all the series of a page share, so that it stays under 5 MB.
_SPARK_POINTS, _LINES = 60_000, 7_000
_SPARK_HEIGHT = 100


@dataclass(frozen=True)
class Sparkline:
    """SVG paths on a grid of `width` bins of `days` days by 100, from `low` to `high`."""

    width: int
    days: int
    low: float
    high: float
    observed: str
    expected: str
    episodes: str
    flagged: str


@dataclass(frozen=True)
class Member:
    """A series, with as many of its own episodes and odd periods as there is room for.

    `n_more` did not fit, and `n_shared` periods are told once, as shared events.
    """

    name: str
    found: Detection
    episodes: list[Episode]
    periods: list[tuple[str, str]]
    n_more: int
    n_shared: int
    picture: str
    sparkline: Sparkline | None

    @property
    def reason(self) -> str:
        """Its largest finding."""
        return self.episodes[0].reason if self.episodes else ", ".join(self.periods[0])


def fleet_report(fleet: Fleet) -> str:
    names = list(fleet.members)[:MAX_SERIES]
    members = [fleet.members[name] for name in names]
    heat = HeatMap.of(members)
    shared = np.array([event.date for event in fleet.shared], dtype="M8[D]")
    episodes = defaultdict(list)
    for episode in fleet.ranking.episodes:
        episodes[episode.series].append(episode)
    everyone = fleet.members.values()
    return render(
        "fleet.html",
        fleet,
        fleet.source,
        noun=next((m.table.period for m in members if m.table.period), "day"),
        members=[
            _member(name, fleet.members[name], episodes[name], shared, rank < MAX_SHOWN, len(names))
            for rank, name in enumerate(names)
        ],
        ranks={name: rank + 1 for rank, name in enumerate(names)},
        max_shown=MAX_SHOWN,
        attention={record["series"]: record for record in fleet.ranking.needy},
        unjudged={
            name: why_not_judged(m) for name, m in fleet.members.items() if not m.judged.any()
        },
        n_flagged=sum(int(m.flagged.sum()) for m in everyone),
        n_episodes=len(fleet.ranking.episodes),
        heat=heat,
        first=heat and heat.start,
        last=heat and heat.start + heat.n_days - 1,
        heat_image=heat and _png(heat),
        ticks=heat and _ticks(heat),
        across=lambda day: heat and _across(heat, day, heat.days / 2),
        states=STATES,
    )


def _member(
    name: str, found: Detection, episodes: list[Episode], shared: Any, shown: bool, n_series: int
) -> Member:
    assert found.table.dates is not None
    room, flagged = 10 if shown else min(30, _LINES // n_series), found.worst_first
    worst = flagged[~np.isin(found.table.dates[flagged], shared)]
    told = episodes[: max(room - len(worst), (room + 1) // 2)]
    periods = [(period_name(found, row), found.reasons[row]) for row in worst[: room - len(told)]]
    counts = len(episodes) + len(worst) - len(told) - len(periods), len(flagged) - len(worst)
    picture, sparkline = "", None
    if shown and found.judged.any():
        sample = Sample.of_findings(found)
        picture = timelines(found, sample, CARD_BUDGET)
        if not picture and found.expectation is not None:
            picture = period_picture(found, sample, int(np.nanargmax(found.score)), wide=True)
    if found.judged.any() and not picture:
        sparkline = _sparkline(found, min(400, _SPARK_POINTS // n_series))
    return Member(name, found, told, periods, *counts, picture, sparkline)


def _sparkline(found: Detection, most: int) -> Sparkline:
    """The log over time or, of one too short for that, the course of its oddest period.

    It is written by hand, since a matplotlib figure for each of 1,000 series would take minutes.
    """
    dates, step, row = found.table.dates, period_days(found), int(np.nanargmax(found.score))
    assert dates is not None
    curves = observed_and_baseline(found, worst_channel(found, row))
    if found.judged.sum() < MIN_TIMELINE:
        levels, days = binned(curves[:, row], math.ceil(curves.shape[2] / most)), 0
        spans, flagged = [], np.empty(0, np.intp)
    else:
        slots = (dates - dates.min()).astype(np.intp) // step
        width = math.ceil((slots.max() + 1) / most)
        # Whole weeks, or else the weekly cycle would show as a slow wave.
        width = width if width == 1 or step == 7 else 7 * math.ceil(width / 7)
        levels, days = on_calendar(found, present_mean(curves, axis=2), width)[1:], width * step
        bins = slots // width
        spans = [(bins[e.first], bins[e.last] + 1) for e in largest_first(found.episodes)[:10]]
        flagged = np.unique(bins[found.flagged])
    low, high = float(np.nanmin(levels)), float(np.nanmax(levels))
    heights = np.round((high - levels) / (high - low or 1) * (_SPARK_HEIGHT - 12)) + 3
    observed, expected = map(_path, heights)
    episodes = "".join(f"M{a - 0.5} 0H{b - 0.5}V100H{a - 0.5}" for a, b in spans)
    marks = _path(np.where(np.isin(np.arange(levels.shape[1]), flagged), 98.0, np.nan))
    return Sparkline(levels.shape[1], days, low, high, observed, expected, episodes, marks)


def _path(heights: FloatArray) -> str:
    """A line through a height in each bin, which breaks at NaN.

    Examples
    --------
    >>> _path(np.array([5, 7, 6, np.nan, 2]))
    'M0 5l0 0 1 2 1-1M4 2l0 0'
    """
    parts, last = [], math.nan
    for x, y in enumerate(heights.tolist()):
        if not math.isnan(y):
            parts.append(f"M{x} {y:.0f}l0 0" if math.isnan(last) else f" 1 {y - last:.0f}")
        last = y
    return "".join(parts).replace(" -", "-")


def _png(heat: HeatMap) -> str:
    buffer = io.BytesIO()
    imsave(buffer, heat.pixels, format="png", origin="upper")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _across(heat: HeatMap, day: date, later: float = 0) -> float:
    """How far across the heat map, in per cent, the time `later` days after a day's start is."""
    return round(
        100 * (int((np.datetime64(day) - heat.start).astype(int)) + later) / heat.n_days, 2
    )


def _ticks(heat: HeatMap) -> list[tuple[float, str]]:
    """At most 12 starts of days, months or years."""
    unit, pattern = (
        ("D", "%d %b") if heat.n_days < 70 else ("M", "%b") if heat.n_days < 1500 else ("Y", "%Y")
    )
    starts = np.unique((heat.start + np.arange(heat.n_days)).astype(f"M8[{unit}]")).astype("M8[D]")
    starts = starts[starts >= heat.start]
    pattern += " %y" * (unit == "M" and heat.n_days > 366)
    return [
        (_across(heat, day), f"{day:{pattern}}")
        for day in starts[:: math.ceil(len(starts) / 12)].tolist()
    ]
