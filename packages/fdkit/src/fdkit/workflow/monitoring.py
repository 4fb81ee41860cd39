"""Judge the latest periods of a log, each by those before it alone."""

from dataclasses import replace

import numpy as np

from fd_core.arrays import BoolArray, IntArray
from fd_outlier.context import ContextDetector, ContextResult
from fdkit.findings import Detection
from fdkit.io.table import CurveTable
from fdkit.workflow.calendars import weekday_of
from fdkit.workflow.context import Log, keeps_context
from fdkit.workflow.detection import (
    DetectionJob,
    blank_detection,
    method_input,
    record,
    set_aside,
    take_rows,
)
from fdkit.workflow.preparation import FittedPreparation
from fdkit.workflow.reasons import too_little_history


def monitor(table: CurveTable, job: DetectionJob, since: np.datetime64) -> Detection:
    """The findings on the periods that end on or after `since`."""
    assert table.dates is not None
    length = 7 if table.period == "week" else 1
    start = int(table.dates.searchsorted(since - (length - 1)))
    read = np.flatnonzero(~np.isnan(table.observed).reshape(len(table), -1).all(axis=1))
    end = int(read.max(initial=0))
    silence = f"no data since {table.dates[end]}"
    if start == len(table):
        return _silent(table, job, since, silence)
    table = replace(table, problems=np.where(np.arange(len(table)) > end, silence, table.problems))
    unfinished = _unfinished(table)
    fitted = FittedPreparation()
    if job.preparation.steps:
        # The first periods are too early to be judged, so they may be fitted on even after `since`.
        history = ContextDetector.min_history if job.context else job.setup.least_reference
        early = int(np.flatnonzero(table.judged)[:history].max(initial=0)) + 1
        fitted = job.preparation.fit(take_rows(table, slice(max(start, early))))
    elif job.context and unfinished[-1] and _whole_so_far(table):
        table = replace(table, problems=np.where(unfinished, "", table.problems).astype(object))
    in_context = job.context and keeps_context(fitted, table, job)
    table, analysed = fitted.apply(table)
    if in_context:
        found = _in_context(Log(table, analysed, job), since)
        least = ContextDetector.min_history
    else:
        found = _by_comparison(blank_detection(table, analysed, job.setup.spec.name), job, start)
        least = job.setup.least_reference
    for rows in table.rows_by_group().values():
        unscored = np.isnan(found.score[rows]) & found.judged[rows] & (rows >= start)
        for have in np.flatnonzero(unscored).tolist():
            set_aside(found, rows[have], too_little_history(str(table.period), have, least))
    return _from_row(replace(found, partial=unfinished), start)


def _unfinished(table: CurveTable) -> BoolArray:
    """Only the last period can be. A running total always lacks its last point."""
    seen = ~np.isnan(table.observed[-1]).reshape(len(table.grid), -1).all(axis=1)
    unfinished = np.zeros(len(table), dtype=bool)
    unfinished[-1] = seen.any() and not seen[-1 - any(table.cumulative) :].any()
    return unfinished


def _whole_so_far(table: CurveTable) -> bool:
    """Whether the last period has most of the readings up to its latest."""
    seen = np.flatnonzero(~np.isnan(table.observed[-1]).reshape(len(table.grid), -1).any(axis=1))
    return bool(len(seen) and 2 * len(seen) > seen[-1])


def _in_context(log: Log, since: np.datetime64) -> Detection:
    def mode(detector: ContextDetector, _: str, rows: IntArray) -> ContextResult:
        return detector.monitor(**log.arguments(rows), since=since)

    found = log.judge(mode, f"the earlier {log.table.period}s", monitoring=True)
    log.set_aside_as_dead(found, log.unchanging())
    return found


def _by_comparison(found: Detection, job: DetectionJob, start: int) -> Detection:
    """Refit for each period, with the earlier ones of its group as the reference."""
    table, setup = found.table, job.setup
    X = method_input(setup.spec, table, found.analysed)
    for group, rows in table.rows_by_group().items():
        for at in range(max(setup.least_reference, int(rows.searchsorted(start))), len(rows)):
            fitted, own = setup.fit_reference(X[rows[:at]], table.grid, ""), rows[at : at + 1]
            found = record(found, group, own, X[own], fitted.detector, fitted.score(X[own]))
    found = replace(found, reference=take_rows(table, slice(-1)))
    return replace(
        found, reference_analysed=found.analysed[:-1], preparation=job.preparation.description
    )


def _silent(table: CurveTable, job: DetectionJob, since: np.datetime64, problem: str) -> Detection:
    """One period that is not judged, for a series that ends before `since`."""
    last = take_rows(table, slice(-1, None))
    nothing = np.full_like(last.values, np.nan)
    day = since if table.period == "day" else since - weekday_of(since)
    name = str(day) if table.series is None else f"{table.series[0]} {day}"
    last = replace(
        last,
        values=nothing,
        observed=nothing,
        names=np.array([name], dtype=object),
        dates=np.array([day]),
        filled=np.zeros(1, np.intp),
        problems=np.array([problem], dtype=object),
    )
    return blank_detection(last, nothing, job.setup.spec.name)


def _from_row(found: Detection, start: int) -> Detection:
    rows = slice(start, None)
    found = replace(take_rows(found, rows), table=take_rows(found.table, rows))
    if found.expectation is None:
        return found
    context = take_rows(found.expectation, rows)
    kept = [at for at, episode in enumerate(found.episodes) if episode.last >= start]
    numbers = np.full(len(found.episodes) + 1, -1)
    numbers[kept] = np.arange(len(kept))
    episodes = tuple(
        replace(episode, first=max(0, episode.first - start), last=episode.last - start)
        for episode in (found.episodes[at] for at in kept)
    )
    context = replace(context, episode=numbers[context.episode])
    return replace(found, expectation=context, episodes=episodes)
