"""Judge every curve of a table, each group against its own kind."""

from collections.abc import Callable, Iterable

import numpy as np

from fd_core.arrays import IntArray
from fdkit.analysis.judge import Judge
from fdkit.analysis.preparation import Preparation, require_curves
from fdkit.analysis.recipe import rows_of
from fdkit.findings import Detection
from fdkit.reading.table import CurveTable
from fdkit.wording import counted, quoted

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
    require_curves(basis)
    prepared = preparation.apply(*([table] if reference is None else [reference, table]))
    known, analysed = prepared[0], prepared[-1]
    n, known_rows = len(table), basis.rows_by_group()
    problems, estimators = table.problems.copy(), {}
    flagged, kind = np.zeros(n, dtype=bool), np.full(n, "", dtype=object)
    column, channel = np.full(n, -1), np.zeros(n, dtype=np.intp)
    score, observed, typical, p_value = np.full((4, n), np.nan)
    for group, rows in track((known_rows if reference is None else table.rows_by_group()).items()):
        peers = known_rows.get(group, rows[:0])
        whose = basis.source if table.groups is None else f"group {quoted(group)} of {basis.source}"
        if len(peers) < judge.min_curves:
            problem = (
                f"{whose} has {counted(len(peers), 'complete curve')}, and "
                f"{judge.recipe.name} needs {judge.min_curves}"
            )
            if reference is None and max(map(len, known_rows.values())) < judge.min_curves:
                raise ValueError(f"Too few curves: {problem}. Is there a --reference to judge by?")
            if table.groups is None:
                raise ValueError(f"Too few curves: {problem}.")
            problems[rows] = problem
            continue
        if not len(rows):
            continue
        X = rows_of(analysed, rows)
        verdict = (
            judge.among(X) if reference is None else judge.against(rows_of(known, peers), X, whose)
        )
        estimators[group] = verdict.estimator
        flagged[rows], score[rows] = verdict.flagged, verdict.score
        if verdict.p_value is not None:
            p_value[rows] = verdict.p_value
        if judge.is_ours and len(odd := rows[verdict.flagged]):
            why = verdict.estimator.explain(analysed[odd])
            kind[odd], column[odd], channel[odd] = why.kind, why.column, why.channel
            observed[odd], typical[odd] = why.observed, why.typical
    of_reference = (
        [f"In {reference.source}: {note}" for note in reference.notes] if reference else []
    )
    return Detection(
        table=table,
        analysed=analysed,
        preparation=str(preparation),
        problems=problems,
        method=judge.recipe.name,
        notes=(*table.notes, *of_reference),
        flagged=flagged,
        score=score + 0.0,  # no negative zeros
        kind=kind,
        column=column,
        channel=channel,
        observed=observed,
        typical=typical,
        p_value=None if reference is None else p_value,
        estimators=estimators,
        reference=reference,
        reference_analysed=None if reference is None else known,
    )
