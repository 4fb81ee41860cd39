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
from fdkit.findings import Detection, Episode, Ranking, SharedEvent
from fdkit.io.table import CurveTable
from fdkit.wording import listed, quoted
from fdkit.workflow.detection import blank_detection, set_aside, take_rows
from fdkit.workflow.preparation import TooFewCurves
from fdkit.workflow.reasons import shared_reason

Analysis = Callable[[CurveTable], Detection]

# A shared event takes this many series, and more than chance would flag on any day of the log.
_LEAST_SHARING, _SHARING_RISK = 3, 0.01
# A series takes part if its p-value is at most this: many near misses at once are evidence too.
_SUSPECT = 0.05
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


def judge_alone(table: CurveTable, analysis: Analysis, method: str) -> Detection:
    """A series that cannot be judged says why in its rows, and so stops no other."""
    if table.step is None:
        return blank_detection(table, table.values, method)
    try:
        return analysis(replace(table, source=f"series {quoted(name_of(table))}"))
    except TooFewCurves as error:
        found = blank_detection(table, np.full_like(table.values, np.nan), method)
        set_aside(found, table.judged if table.judged.any() else slice(None), error.problem)
        return found


@dataclass(frozen=True, eq=False)
class SeriesTally:
    """The little that ranking needs of a series, so that its curves can be let go.

    `days` are its judged periods. `odd_days` are the flagged ones, and `odd_excess` is their
    excess, or 0 within an episode. `suspect_days` are flagged or nearly so, or are the first to
    lack readings; then `suspect_scores` and `suspect_excess` are NaN. `usual` is the sum of a
    typical period, by which series in different units are compared.
    """

    name: str
    length: int
    n_periods: int
    days: IntArray
    odd_days: IntArray
    odd_excess: FloatArray
    suspect_days: IntArray
    suspect_scores: FloatArray
    suspect_excess: FloatArray
    episodes: tuple[Episode, ...]
    usual: float
    problem: str
    notes: tuple[str, ...]

    @classmethod
    def of(cls, found: Detection) -> Self:
        table, judged, odd = found.table, found.judged, found.flagged
        assert table.dates is not None
        days, context = table.dates.astype(np.intp), found.expectation
        curves = found.analysed if context is None else context.baseline
        excess = np.nan_to_num(found.excess) * (context is None or context.episode < 0)
        near = odd if found.p_value is None or context is None else found.p_value <= _SUSPECT
        suspect = np.flatnonzero(odd | near | _outage_onsets(table))
        departure = np.nan_to_num(found.excess[suspect])
        if context is not None:
            residuals = (found.analysed[suspect] - curves[suspect]).reshape(-1, curves[0].size)
            departure = np.where(odd[suspect], departure, np.nansum(residuals, axis=1))
        sums = np.abs(curves.reshape(len(days), -1).sum(axis=1))
        sums = sums[sums > 0]
        return cls(
            name=name_of(table),
            length=7 if table.period == "week" else 1,
            n_periods=len(table),
            days=days[judged],
            odd_days=days[odd],
            odd_excess=excess[odd],
            suspect_days=days[suspect],
            suspect_scores=found.score[suspect],
            suspect_excess=np.where(judged[suspect], departure, np.nan),
            episodes=found.episodes,
            usual=float(np.median(sums)) if len(sums) else 1.0,
            problem=""
            if judged.any()
            else str(found.problems[table.judged.nonzero()[0].max(initial=-1)]),
            notes=found.notes,
        )


def _outage_onsets(table: CurveTable) -> BoolArray:
    """Incomplete periods that follow a complete one. The last may be merely unfinished."""
    onsets = np.zeros(len(table), dtype=bool)
    onsets[1:-1] = (table.judged[:-1] & ~table.judged[1:])[:-1]
    return onsets


def shared_events(tallies: Sequence[SeriesTally]) -> list[SharedEvent]:
    """The periods in which more series are odd, or fall silent, than chance allows.

    Each period gets a binomial test, with Bonferroni's correction for their number.
    """
    lost = [t.suspect_days[np.isnan(t.suspect_scores)] for t in tallies]
    days, n_seen = np.unique(np.concatenate([t.days for t in tallies] + lost), return_counts=True)
    if not len(days):
        return []
    at = days.searchsorted(np.concatenate([t.suspect_days for t in tallies]))
    names = np.repeat([t.name for t in tallies], [len(t.suspect_days) for t in tallies])
    scores = np.concatenate([t.suspect_scores for t in tallies])
    excess = np.concatenate([t.suspect_excess for t in tallies])
    n_hit = np.bincount(at, minlength=len(days))
    rate = max(_SUSPECT, float(np.median(n_hit / n_seen)) if len(days) >= 7 else 0)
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
    common = set(np.array([event.date for event in shared], "M8[D]").astype(np.intp).tolist())
    ranked, sized = [], []
    for tally in tallies:
        own = np.array([day not in common for day in tally.odd_days.tolist()], dtype=bool)
        episodes = [e for e in tally.episodes if not _is_within(e, tally, common)]
        sized += [(abs(e.excess) / tally.usual, e) for e in episodes]
        amounts = [e.excess for e in episodes] + tally.odd_excess[own].tolist()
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


def _is_within(episode: Episode, tally: SeriesTally, common: set[int]) -> bool:
    first, last = np.array([episode.start, episode.end], dtype="M8[D]").astype(np.intp)
    days = tally.days[(tally.days >= first) & (tally.days <= last)]
    return bool(common) and common.issuperset(days.tolist())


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
