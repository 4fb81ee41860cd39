"""A log of many series: judge each alone, rank them, and find the days that they share."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import bdtrc

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.parallel import map_products
from fdkit.findings import Detection, Episode, Ranking, SharedEvent
from fdkit.io.table import CurveTable
from fdkit.wording import listed, quoted
from fdkit.workflow.detection import blank_detection, set_aside, take_rows
from fdkit.workflow.preparation import TooFewCurves
from fdkit.workflow.reasons import shared_reason

Analysis = Callable[[CurveTable], Detection]

# A shared event takes this many series, and more than chance would flag on any day of the log.
_LEAST_SHARING, _SHARING_RISK = 3, 0.01
# The least share of series that is taken to be flagged on an ordinary day.
_ORDINARY_SHARE = 0.02
_MOST_NOTES = 8
SERIES_COLUMNS = [
    "series",
    "periods",
    "judged",
    "outliers",
    "shared",
    "episodes",
    "excess",
    "size",
    "reason",
]


def name_of(table: CurveTable) -> str:
    return "" if table.series is None else str(table.series[0])


def split_by_series(table: CurveTable) -> list[CurveTable]:
    """A table for each series of one that `read_curves` gave."""
    assert table.series is not None
    starts = [0, *np.flatnonzero(table.series[1:] != table.series[:-1]) + 1, len(table)]
    return [take_rows(table, slice(*bounds)) for bounds in pairwise(starts)]


def judge_each(tables: Sequence[CurveTable], analysis: Analysis, method: str) -> list[Detection]:
    """A series that cannot be judged says why in its rows, and stops no other."""

    def judge(table: CurveTable) -> Detection:
        if table.step is None:
            return blank_detection(table, table.values, method)
        try:
            return analysis(replace(table, source=f"series {quoted(name_of(table))}"))
        except TooFewCurves as error:
            found = blank_detection(table, np.full_like(table.values, np.nan), method)
            set_aside(found, table.judged, error.problem)
            return found

    parts = map_products(lambda some: list(map(judge, tables[some])), len(tables), 1e6, step=4)
    return [found for part in parts for found in part]


@dataclass(frozen=True, eq=False)
class SeriesTally:
    """The little that ranking needs of a series, so that its curves can be let go.

    `days` are its judged periods, and `lost_days` those in which it began to lack readings.
    `odd_days`, `odd_scores`, `odd_excess` and `odd_alone` are of
    the flagged ones, the last saying which lie outside every episode. `usual` is the sum of a
    typical period, by which series in different units are compared.
    """

    name: str
    length: int
    n_periods: int
    days: IntArray
    lost_days: IntArray
    odd_days: IntArray
    odd_scores: FloatArray
    odd_excess: FloatArray
    odd_alone: BoolArray
    episodes: tuple[Episode, ...]
    usual: float
    problem: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, found: Detection) -> Self:
        table, judged, odd = found.table, found.judged, found.flagged
        assert table.dates is not None
        days, alone = table.dates.astype(np.intp), odd
        curves = found.analysed if found.expectation is None else found.expectation.baseline
        if found.expectation is not None:
            alone = found.expectation.episode < 0
        sums = np.abs(curves.reshape(len(days), -1).sum(axis=1))
        sums = sums[sums > 0]
        return cls(
            name=name_of(table),
            length=7 if table.period == "week" else 1,
            n_periods=len(table),
            days=days[judged],
            lost_days=days[_outage_onsets(table)],
            odd_days=days[odd],
            odd_scores=found.score[odd],
            odd_excess=np.nan_to_num(found.excess[odd]),
            odd_alone=alone[odd],
            episodes=found.episodes,
            usual=float(np.median(sums)) if len(sums) else 1.0,
            problem="" if judged.any() else str(found.problems[-1]),
            notes=found.notes,
        )


def _outage_onsets(table: CurveTable) -> BoolArray:
    """Incomplete periods that follow a complete one. The last may be merely unfinished."""
    onsets = np.zeros(len(table), dtype=bool)
    onsets[1:-1] = (table.judged[:-1] & ~table.judged[1:])[:-1]
    return onsets


def shared_events(tallies: Sequence[SeriesTally]) -> list[SharedEvent]:
    """The periods in which more series are flagged, or fall silent, than chance allows.

    Each period gets a binomial test, with Bonferroni's correction for their number.
    """
    seen = np.concatenate([days for t in tallies for days in (t.days, t.lost_days)])
    days, n_seen = np.unique(seen, return_counts=True)
    if not len(days):
        return []
    hits = [t.odd_days for t in tallies] + [t.lost_days for t in tallies]
    at = days.searchsorted(np.concatenate(hits))
    names = np.repeat([t.name for t in tallies] * 2, list(map(len, hits)))
    lost = np.full(sum(len(t.lost_days) for t in tallies), np.nan)
    scores = np.concatenate([*(t.odd_scores for t in tallies), lost])
    excess = np.concatenate([*(t.odd_excess for t in tallies), lost])
    n_hit = np.bincount(at, minlength=len(days))
    rate = max(_ORDINARY_SHARE, float(np.median(n_hit / n_seen)) if len(days) >= 7 else 0)
    rare = bdtrc(n_hit - 1, n_seen, rate) * len(days) <= _SHARING_RISK
    events = []
    for index in np.flatnonzero(rare & (n_hit >= _LEAST_SHARING)):
        own, day = np.flatnonzero(at == index), days[index].astype("M8[D]").item()
        event = SharedEvent(
            date=day,
            end=day + timedelta(tallies[0].length - 1),
            series=tuple(names[own[np.argsort(-scores[own], kind="stable")]].tolist()),
            n_judged=int(n_seen[index]),
            reason=shared_reason(day, int(n_seen[index]), excess[own]),
        )
        events.append(event)
    return sorted(events, key=lambda event: -len(event.series) / event.n_judged)


def rank(tallies: Sequence[SeriesTally]) -> Ranking:
    shared = shared_events(tallies)
    common = np.array([event.date for event in shared], dtype="M8[D]").astype(np.intp)
    ranked, sized = [], []
    for tally in tallies:
        own = ~np.isin(tally.odd_days, common)
        episodes = [e for e in tally.episodes if not _is_within(e, tally, common)]
        sized += [(abs(e.excess) / tally.usual, e) for e in episodes]
        amounts = [e.excess for e in episodes] + tally.odd_excess[own & tally.odd_alone].tolist()
        record = {
            "series": tally.name,
            "periods": tally.n_periods,
            "judged": len(tally.days),
            "outliers": len(tally.odd_days),
            "shared": int(np.sum(~own)),
            "episodes": len(episodes),
            "excess": float(sum(amounts)),
            "size": sum(map(abs, amounts)) / tally.usual,
            "reason": tally.problem,
        }
        if episodes:
            record["reason"] = max(episodes, key=lambda e: abs(e.excess)).reason
        ranked.append(((bool(episodes), record["size"], own.sum()), record))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    sized.sort(key=lambda pair: pair[0], reverse=True)
    return Ranking([record for _, record in ranked], [episode for _, episode in sized], shared)


def _is_within(episode: Episode, tally: SeriesTally, common: IntArray) -> bool:
    first, last = np.array([episode.start, episode.end], dtype="M8[D]").astype(np.intp)
    days = tally.days[(tally.days >= first) & (tally.days <= last)]
    return bool(len(common)) and bool(np.isin(days, common).all())


def fleet_notes(notes: Mapping[str, Iterable[str]]) -> list[str]:
    """The series' notes, with those that differ only in their figures and names told once."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name, own in notes.items():
        for note in own:
            pattern = re.sub(r"'[^']*'|[\d,.]+|s\b|\band\b|\bmore\b|\s", "", note)
            alike[pattern].setdefault(name, note)
    told = []
    for by_series in sorted(alike.values(), key=len, reverse=True)[:_MOST_NOTES]:
        (name, note), *others = by_series.items()
        if len(by_series) == len(notes) and len(set(by_series.values())) == 1:
            told.append(note)
        else:
            likewise = f" Likewise in {listed([other for other, _ in others], 3)}." * bool(others)
            told.append(f"In {quoted(name)}: {note}{likewise}")
    return told
