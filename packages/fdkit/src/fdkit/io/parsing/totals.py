"""Rows of totals and other statistics at a table's edge."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import takewhile

import numpy as np

from fdkit.io.options import InputError, Options
from fdkit.io.parsing.numbers import numbers
from fdkit.io.parsing.sheet import Sheet, texts
from fdkit.wording import counted, listed

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|all)( \(.*\))?:?")
_AVERAGE = re.compile(r"(?i)(average|avg|mean|median|mittelwert|st\.? ?dev)\.?:?")
# Max may be a child, SD a state and Std a standard: these count only beside a total or an average.
_STATISTIC = re.compile(r"(?i)(min|max|minimum|maximum|sd|std|count|n)\.?:?")
_MOST_ROWS = 20


def count_summaries(labels: Iterable[str]) -> int:
    """How many labels, from the table's edge inwards, are those of totals and other statistics."""
    run = list(takewhile(lambda label: _is_summary(label) or _STATISTIC.fullmatch(label), labels))
    # A label that repeats is the name of a curve in a long file.
    return len(run) if any(map(_is_summary, run)) and len(set(run)) == len(run) else 0


def _is_summary(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label) or _AVERAGE.fullmatch(label))


def _label(sheet: Sheet, row: int) -> str:
    cells = (texts(column[row : row + 1])[0] for column in sheet.columns[:3])
    return next(filter(None, cells), "")


def labelled_totals(sheet: Sheet) -> list[int]:
    """The rows at the table's edges whose labels are those of totals and other statistics."""
    last = range(len(sheet))[:-_MOST_ROWS:-1]
    rows = list(reversed(last[: count_summaries(_label(sheet, row) for row in last)]))
    # In a long table a curve may be called Total; then the next row has that name too.
    if len(sheet) > 1 and len(sheet.top) > 4 and 0 not in rows:
        first = _label(sheet, 0)
        rows[:0] = [0] if _TOTAL.fullmatch(first) and first != _label(sheet, 1) else []
    return rows


def drop_totals(sheet: Sheet, options: Options) -> Sheet:
    """Without the statistics below the table, and a total above it."""
    rows, label = labelled_totals(sheet), partial(_label, sheet)
    if len(rows) == len(sheet):
        return sheet
    are_curves = sheet.flipped or not (options.period or options.is_long or options.transpose)
    if are_curves:
        rows = [
            r for r in rows if not _TOTAL.fullmatch(label(r)) or _adds_up(sheet, r, rows, options)
        ]
        rows = rows if any(_is_summary(label(row)) for row in rows) else []
    what = counted(len(rows), "column" if sheet.flipped else "row")
    return sheet.without_rows(
        rows, f"Left out {what} of totals ({listed([*map(label, rows)], 3)})."
    )


def _adds_up(sheet: Sheet, row: int, summaries: list[int], options: Options) -> bool:
    """Whether `row` is near the sum of the other rows or, as in a pivot table, is their mean."""
    verdicts = []
    for column in np.unique(np.linspace(1, len(sheet.top) - 1, 15).astype(int)) % len(sheet.top):
        try:
            values = numbers(sheet, [column], options.decimal, options.missing)[:, 0]
        except InputError:
            continue
        others = np.delete(values, summaries)
        if len(others := others[~np.isnan(others)]) and not np.isnan(total := values[row]):
            is_sum = abs(total - others.sum()) <= 0.1 * abs(others.sum()) + 0.05 * others.std()
            verdicts.append(is_sum or abs(total - others.mean()) <= 0.05 * others.std())
    return 2 * sum(verdicts) >= len(verdicts)
