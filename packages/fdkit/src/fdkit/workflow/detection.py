"""Judge every curve of a table, each group against its own kind."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_core.base.detector import BaseDetector
from fdkit.findings import Detection
from fdkit.io.table import CurveTable
from fdkit.wording import counted, quoted
from fdkit.workflow.adapter import Judge, Verdict
from fdkit.workflow.preparation import Preparation, prepared
from fdkit.workflow.spec import rows_of

Groups = Iterable[tuple[str, IntArray]]


def detect(
    table: CurveTable,
    judge: Judge,
    preparation: Preparation,
    reference: CurveTable | None = None,
    track: Callable[[Groups], Groups] = iter,
) -> Detection:
    """`track` wraps the loop over the groups, to show progress."""
    basis = table if reference is None else reference
    transformer = preparation.suiting(basis)
    analysed = prepared(table, transformer)
    known = analysed if reference is None else prepared(reference, transformer)
    known_rows, problems, verdicts = basis.rows_by_group(), table.problems.copy(), {}
    largest = max(map(len, known_rows.values()))
    if largest < judge.min_curves:
        where = basis.source if basis.groups is None else f"the largest group of {basis.source}"
        advice = " Or judge them against a --reference." * (reference is None)
        raise ValueError(f"Too few curves: {_too_few(where, largest, judge)}.{advice}")
    for group, rows in track((known_rows if reference is None else table.rows_by_group()).items()):
        peers = known_rows.get(group, rows[:0])
        whose = basis.source if table.groups is None else f"group {quoted(group)} of {basis.source}"
        if len(peers) < judge.min_curves:
            problems[rows] = _too_few(whose, len(peers), judge)
        elif reference is None:
            verdicts[group] = rows, judge.among(rows_of(analysed, rows))
        elif len(rows):
            frozen = judge.frozen_clean(rows_of(known, peers), whose)
            verdicts[group] = rows, frozen(rows_of(analysed, rows))
    found = explained(table, analysed, judge.recipe.name, verdicts, reference is not None)
    found = replace(found, problems=problems, preparation=str(preparation))
    if reference is None:
        return found
    notes = (*found.notes, *(f"In {reference.source}: {note}" for note in reference.notes))
    return replace(found, reference=reference, reference_analysed=known, notes=notes)


def _too_few(whose: str, n_curves: int, judge: Judge) -> str:
    has = counted(n_curves, "complete curve")
    return f"{whose} has {has}, and {judge.recipe.name} needs {judge.min_curves}"


def explained(
    table: CurveTable,
    analysed: FloatArray,
    method: str,
    verdicts: Mapping[str, tuple[IntArray, Verdict]],
    with_p_values: bool,
) -> Detection:
    """The findings, from each group's rows and the verdict on them."""
    n = len(table)
    flagged, kind = np.zeros(n, dtype=bool), np.full(n, "", dtype=object)
    column, channel = np.full(n, -1), np.zeros(n, dtype=np.intp)
    score, observed, typical, p_value = np.full((4, n), np.nan)
    for rows, verdict in verdicts.values():
        flagged[rows], score[rows] = verdict.flagged, verdict.score + 0.0  # no negative zeros
        if verdict.p_value is not None:
            p_value[rows] = verdict.p_value
        if isinstance(verdict.estimator, BaseDetector) and len(odd := rows[verdict.flagged]):
            why = verdict.estimator.explain(analysed[odd])
            kind[odd], column[odd], channel[odd] = why.kind, why.column, why.channel
            observed[odd], typical[odd] = why.observed, why.typical
    return Detection(
        table=table,
        analysed=analysed,
        problems=table.problems,
        method=method,
        notes=table.notes,
        flagged=flagged,
        score=score,
        kind=kind,
        column=column,
        channel=channel,
        observed=observed,
        typical=typical,
        p_value=p_value if with_p_values else None,
        estimators={group: verdict.estimator for group, (_, verdict) in verdicts.items()},
    )
