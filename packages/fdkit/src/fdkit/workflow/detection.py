"""Judge the curves of a table against each other or a reference, each group by its own kind."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.detector import BaseDetector
from fd_core.base.explanation import Explanations
from fdkit.adapter import ScoredCurves
from fdkit.findings import Detection
from fdkit.io.table import CurveTable
from fdkit.wording import counted, listed, quoted
from fdkit.workflow.fitting import DetectorSetup
from fdkit.workflow.holidays import Holidays
from fdkit.workflow.preparation import Preparation, TooFewCurves, readings_only
from fdkit.workflow.reasons import curve_reason
from fdkit.workflow.spec import EstimatorSpec, rows_of

T = TypeVar("T")

_NOT_BY_ROW = ("grid", "grid_labels", "reference_analysed", "screened")


@dataclass(frozen=True)
class DetectionJob:
    """All that the user asked of a detection, whatever the curves."""

    setup: DetectorSetup
    preparation: Preparation = field(default_factory=Preparation)
    context: bool = False
    holidays: Holidays | None = None
    min_effect: float | None = None


def blank_detection(table: CurveTable, analysed: FloatArray, method: str) -> Detection:
    """Findings with nothing flagged, whose arrays the caller fills in."""
    n = len(table)
    score, observed, typical, excess = np.full((4, n), np.nan)
    column, first, last = np.full((3, n), -1, dtype=np.intp)
    problems = table.problems.copy()
    return Detection(
        table=table,
        analysed=analysed,
        problems=problems,
        method=method,
        notes=table.notes,
        flagged=np.zeros(n, dtype=bool),
        score=score,
        kind=np.full(n, "", dtype=object),
        column=column,
        channel=np.zeros(n, dtype=np.intp),
        observed=observed,
        typical=typical,
        first=first,
        last=last,
        excess=excess,
        reasons=problems.copy(),
        estimators={},
    )


def take_rows(arrays_by_row: T, rows: slice) -> T:
    """A dataclass with each array that has a row for each curve cut to `rows`."""
    whole: Any = arrays_by_row
    arrays = {
        field.name: value[rows]
        for field in fields(whole)
        if isinstance(value := getattr(whole, field.name), np.ndarray)
        and field.name not in _NOT_BY_ROW
    }
    cut: T = replace(whole, **{name: value.copy() for name, value in arrays.items()})
    return cut


def set_aside(found: Detection, rows: Any, problem: str) -> None:
    found.problems[rows] = found.reasons[rows] = problem


def store_explanations(found: Detection, rows: IntArray, why: Explanations) -> None:
    for name in ("kind", "column", "channel", "observed", "typical", "first", "last", "excess"):
        getattr(found, name)[rows] = getattr(why, name)


def record(
    found: Detection, group: str, rows: IntArray, X: FloatArray, detector: Any, scored: ScoredCurves
) -> Detection:
    """Add what a detector says of these rows, which it saw as `X`."""
    found.flagged[rows], found.score[rows] = scored.flagged, scored.score + 0.0  # no −0
    p_value = found.p_value
    if scored.p_value is not None:
        p_value = np.full(len(found.score), np.nan) if p_value is None else p_value
        p_value[rows] = scored.p_value
    if isinstance(detector, BaseDetector) and len(odd := rows[scored.flagged]):
        store_explanations(found, odd, detector.explain(X[scored.flagged]))
        _point_at_readings(found, odd)
        found.reasons[odd] = [curve_reason(found, row) for row in odd.tolist()]
    return replace(found, p_value=p_value, estimators={**found.estimators, group: detector})


def _point_at_readings(found: Detection, rows: IntArray) -> None:
    """Where an explanation quotes a filled value, quote the nearest reading instead."""
    missing = np.isnan(np.atleast_3d(found.table.observed[rows]))
    filled = missing[np.arange(len(rows)), found.column[rows], found.channel[rows]]
    if not filled.any():
        return
    known = found.analysed if found.reference_analysed is None else found.reference_analysed
    for row, gaps in zip(rows[filled], missing[filled], strict=True):
        channel = found.channel[row]
        points = np.flatnonzero(~gaps[:, channel])
        column = points[np.abs(points - found.column[row]).argmin()]
        found.column[row] = column
        found.observed[row] = np.atleast_3d(found.analysed)[row, column, channel]
        found.typical[row] = np.nanmedian(np.atleast_3d(known)[:, column, channel])
        found.first[row] = min(found.first[row], column)
        found.last[row] = max(found.last[row], column)


def method_input(spec: EstimatorSpec, table: CurveTable, analysed: FloatArray) -> FloatArray:
    """A method that takes NaN never sees a filled value."""
    return readings_only(table, analysed) if spec.allows_nan and not table.sparse else analysed


def compare(table: CurveTable, job: DetectionJob, reference: CurveTable | None = None) -> Detection:
    """The plain comparison, which knows nothing of the calendar."""
    setup = job.setup
    if table.sparse and setup.spec.name == "auto" and not job.preparation.steps:
        setup = replace(setup, spec=EstimatorSpec.of("sparse", "detector", setup.spec.settings))
    fitted = job.preparation.fit(table if reference is None else reference, setup.spec)
    table, analysed = fitted.apply(table)
    basis, known = (table, analysed) if reference is None else fitted.apply(reference)
    found = blank_detection(table, analysed, setup.spec.name)
    X = clean = method_input(setup.spec, table, analysed)
    if reference is not None:
        found = replace(found, reference=basis, reference_analysed=known)
        clean = method_input(setup.spec, basis, known)
    known_rows, notes = basis.rows_by_group(), [*table.notes, *reference_notes(reference)]
    if (largest := max(map(len, known_rows.values()))) < setup.min_curves:
        where = basis.source if basis.groups is None else f"the largest group of {basis.source}"
        advice = " Or judge them against a `reference`." * (reference is None)
        if largest >= getattr(setup.spec.type, "min_curves", setup.min_curves):
            advice = ' That is for its own fence; `threshold="10%"` needs fewer.' + advice
        problem = _too_few(where, largest, setup)
        raise TooFewCurves(f"Too few curves: {problem}.{advice}", problem)
    pattern, screened = np.zeros(len(table), dtype=np.intp), []
    for group, rows in (known_rows if reference is None else table.rows_by_group()).items():
        peers, own = known_rows.get(group, rows[:0]), rows_of(X, rows)
        whose = basis.source if table.groups is None else f"group {quoted(group)} of {basis.source}"
        if len(peers) < setup.min_curves:
            set_aside(found, rows, _too_few(whose, len(peers), setup))
        elif reference is None:
            detector, scored = setup.fit_and_score(own, table.grid)
            found = record(found, group, rows, own, detector, scored)
            if hasattr(detector, "patterns"):
                own_pattern = detector.patterns(own)
                pattern[rows] = np.where(own_pattern > 0, own_pattern + pattern.max(), 0)
        elif len(rows):
            frozen = setup.fit_reference(rows_of(clean, peers), table.grid, whose)
            found = record(found, group, rows, own, frozen.detector, frozen.score(own))
            screened += peers[getattr(frozen.detector, "screened_", slice(0))].tolist()
    for number in range(1, pattern.max() + 1):
        members = table.names[pattern == number]
        notes.append(
            f"A separate pattern of {counted(len(members), 'curve')}, far from the rest and not "
            f"flagged: {listed(members)}."
        )
    if screened:
        count, names = counted(len(screened), "gross outlier"), listed(basis.names[screened])
        notes.append(f"Left {count} out of the reference: {names}.")
    return replace(
        found,
        preparation=job.preparation.description,
        notes=tuple(notes),
        pattern=pattern,
        screened=np.array(screened, dtype=np.intp),
    )


def reference_notes(reference: CurveTable | None) -> list[str]:
    return [] if reference is None else [f"In {reference.source}: {n}" for n in reference.notes]


def _too_few(whose: str, n_curves: int, setup: DetectorSetup) -> str:
    has = counted(n_curves, "complete curve")
    return f"{whose} has {has}, and {setup.spec.name} needs {setup.min_curves}"
