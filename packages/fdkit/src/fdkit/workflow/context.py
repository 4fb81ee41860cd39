"""Judge each period of a log by the curve that was to be expected of it."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_outlier.context import ContextDetector, ContextResult
from fdkit.findings import Detection, Episode, Expectation
from fdkit.io.table import CurveTable
from fdkit.wording import amount, counted
from fdkit.workflow.detection import (
    DetectionJob,
    blank_detection,
    compare,
    reference_notes,
    set_aside,
    store_explanations,
)
from fdkit.workflow.preparation import (
    FittedPreparation,
    TooFewCurves,
    readings_only,
    require_curves,
)
from fdkit.workflow.reasons import basis_of, episode_reason, period_reason, too_little_history
from fdkit.workflow.spec import rows_of

# Takes a detector, a group's name and its rows; None if the group has too few periods.
Mode = Callable[[ContextDetector, str, IntArray], ContextResult | None]


def detect(table: CurveTable, job: DetectionJob, reference: CurveTable | None = None) -> Detection:
    """Judge a log in context if the job allows it, and any other table by plain comparison."""
    if not job.context or table.dates is None:
        return compare(table, job, reference)
    basis, least = table if reference is None else reference, ContextDetector.min_curves
    require_curves(basis, too_little_history(str(table.period), 0, least, "complete"))
    fitted = job.preparation.fit(basis)
    if not keeps_context(fitted, table, job):
        return compare(table, job, reference)
    log = Log(*fitted.apply(table), job)
    known = log if reference is None else Log(*fitted.apply(reference), job)
    groups = known.groups
    if (largest := max(map(len, known.table.rows_by_group().values()))) < least:
        has = counted(largest, f"complete {table.period}")
        raise TooFewCurves(
            f"Too few curves: {known.table.source} has {has}"
            f"{' in its largest group' * (table.groups is not None)}, and auto needs {least}.",
            too_little_history(str(table.period), largest, least, "complete"),
        )

    def mode(detector: ContextDetector, group: str, rows: IntArray) -> ContextResult | None:
        peers = groups.get(group, rows[:0])
        if known.table.judged[peers].sum() < least:
            return None
        detector.fit(**known.arguments(peers))
        return detector.result_ if reference is None else detector.assess(**log.arguments(rows))

    whose = f"the log's other {table.period}s" if reference is None else reference.source
    found = log.judge(mode, whose)
    for group, rows in log.groups.items():
        have = int(known.table.judged[groups.get(group, rows[:0])].sum())
        problem = too_little_history(str(table.period), have, least, "complete")
        set_aside(found, rows[np.isnan(found.score[rows]) & found.judged[rows]], problem)
    if reference is None:
        if (dead := log.unchanging()).all():
            log.set_aside_as_dead(found, dead)
        return found
    notes = (*found.notes, *reference_notes(reference))
    return replace(found, reference=known.table, reference_analysed=known.analysed, notes=notes)


def keeps_context(fitted: FittedPreparation, table: CurveTable, job: DetectionJob) -> bool:
    """Whether the prepared curves still run over the hours; the scores of `fpca` do not."""
    given = {"covariate": table.covariates, "holidays": job.holidays, "min_effect": job.min_effect}
    for name, value in given.items():
        if fitted.labels is not None and value is not None:
            raise ValueError(f"`{name}` needs a `transform` that keeps the times of day.")
    return fitted.labels is None


class Log:
    """One series as `ContextDetector` takes it: readings alone, with their calendar."""

    def __init__(self, table: CurveTable, analysed: FloatArray, job: DetectionJob) -> None:
        self.table, self.analysed, self.job = table, analysed, job
        self.readings = readings_only(table, analysed)
        self.holiday = np.full(len(table), "", dtype=object)
        if job.holidays is not None:
            self.holiday = job.holidays.names(table)
        self.groups = table.rows_by_group()
        if table.groups is None:
            self.groups = {"": np.arange(len(table))}

    def arguments(self, rows: IntArray) -> dict[str, Any]:
        table = self.table
        assert table.dates is not None
        return {
            "X": rows_of(self.readings, rows),
            "dates": table.dates[rows],
            "covariates": None if table.covariates is None else rows_of(table.covariates, rows),
            "holidays": None if self.job.holidays is None else self.holiday[rows] != "",
        }

    def unchanging(self) -> BoolArray:
        """Whether all readings up to the end of each period are one and the same number."""
        readings = self.table.observed.reshape(len(self.table), -1)
        least = np.fmin.accumulate(np.fmin.reduce(readings, axis=1))
        return np.asarray(~(least < np.fmax.accumulate(np.fmax.reduce(readings, axis=1))))

    def set_aside_as_dead(self, found: Detection, dead: BoolArray) -> None:
        """A meter that has never moved is not normal, though no period of it stands out."""
        assert found.p_value is not None
        rows = dead & ~np.isnan(found.score)
        if rows.any():
            value = amount(np.nanmax(self.table.observed[rows]))
            found.score[rows] = found.p_value[rows] = np.nan
            found.flagged[rows] = False
            set_aside(found, rows, f"every reading so far is {value}")

    def _detector(self) -> ContextDetector:
        offered = {} if self.job.min_effect is None else {"min_effect": self.job.min_effect}
        period = self.table.period or "day"
        return ContextDetector(alpha=self.job.setup.rate, period=period, **offered)

    def judge(self, mode: Mode, whose: str, monitoring: bool = False) -> Detection:
        """The findings of `mode` on each group. Periods that it passes over keep a NaN score."""
        table, setup, n = self.table, self.job.setup, len(self.table)
        found = blank_detection(table, self.analysed, setup.spec.name)
        results, detectors = [], {}
        for group, rows in self.groups.items():
            detector = self._detector()
            if (result := mode(detector, group, rows)) is not None:
                results.append((rows, result))
                detectors[group] = detector
        p_value = np.full(n, np.nan)
        episodes: list[Episode] = []
        ran_like, episode = np.full((2, n), -1, dtype=np.intp)
        for rows, result in results:
            found.score[rows] = np.where(result.judged, result.score, np.nan)
            p_value[rows] = np.where(result.judged, result.p_value, np.nan)
            flagged = result.flagged
            if setup.threshold is not None:
                judged = result.judged
                flagged = result.score > setup.cut(result.score[judged], flagged[judged])
            found.flagged[rows], ran_like[rows] = flagged, result.ran_like
            explained = np.flatnonzero(flagged & (result.explanations.column >= 0))
            store_explanations(found, rows[explained], result.explanations[explained])
            episode[rows] = np.where(result.episode < 0, -1, result.episode + len(episodes))
            episodes += [self._episode(rows, own) for own in result.episodes]
        day_types = results[0][1].day_types.tolist() if len(results) == 1 else []
        context = Expectation(
            **{name: self._joined(results, name) for name in _CURVES},
            ran_like=ran_like,
            holiday=self.holiday,
            episode=episode,
            basis=basis_of(table, day_types, self.job.holidays is not None, whose),
        )
        found = replace(
            found,
            preparation=self.job.preparation.description,
            p_value=p_value,
            expectation=context,
            episodes=tuple(episodes),
            estimators=detectors,
        )
        self._explain(found, monitoring)
        return found

    def _explain(self, found: Detection, monitoring: bool) -> None:
        assert found.expectation is not None
        for row in np.flatnonzero(found.flagged).tolist():
            if found.column[row] < 0:  # flagged by a threshold that is lower than the model's
                self._largest_residual(found, row, found.expectation.expected[row])
            found.reasons[row] = period_reason(found, row, self.readings[row], monitoring)

    def _largest_residual(self, found: Detection, row: int, expected: FloatArray) -> None:
        observed, expected = (a.reshape(len(a), -1) for a in (self.readings[row], expected))
        at = np.unravel_index(np.nanargmax(np.abs(observed - expected)), observed.shape)
        found.column[row] = found.first[row] = found.last[row] = at[0]
        found.kind[row], found.channel[row] = "level", at[1]
        found.observed[row], found.typical[row] = observed[at], expected[at]
        found.excess[row] = observed[at] - expected[at]

    def _joined(self, results: list[tuple[IntArray, ContextResult]], name: str) -> Any:
        if len(results) == 1 and len(results[0][0]) == len(self.table):
            return getattr(results[0][1], name)
        curves = np.full_like(self.analysed, np.nan)
        for rows, result in results:
            curves[rows] = getattr(result, name)
        return curves

    def _episode(self, rows: IntArray, found: Any) -> Episode:
        table = self.table
        assert table.dates is not None
        first, last = int(rows[found.first]), int(rows[found.last])
        figures: dict[str, Any] = vars(found) | {"first": first, "last": last}
        episode = Episode(
            **figures,
            series="" if table.series is None else table.series[0],
            start=table.dates[first].item(),
            end=table.dates[last].item() + timedelta(6 * (table.period == "week")),
            reason="",
        )
        return replace(episode, reason=episode_reason(table, episode))


_CURVES = ("expected", "lower", "upper", "baseline")
