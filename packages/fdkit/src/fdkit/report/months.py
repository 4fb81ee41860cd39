"""A log's curves laid out as a calendar."""

import calendar
import datetime
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.findings import Findings
from fdkit.plot.style import short

MAX_MONTHS = 120
_TOLD = 3  # curves that a day's tooltip names


class Mark(NamedTuple):
    """How a curve shows in its day: a CSS class, a tooltip, a small sign and the id of its card."""

    look: str
    tip: str
    sign: str = ""
    card: str = ""


@dataclass(frozen=True)
class Month:
    """`blanks` cells stand before the first of `days`; a day outside the log is None."""

    name: str
    blanks: int
    days: list[Mark | None]


@dataclass(frozen=True)
class Calendar:
    """The last months of a log, after `n_earlier` that are left out."""

    months: list[Month]
    n_earlier: int
    shared_days: bool


def calendar_of(
    findings: Findings, judged_mark: Callable[[int], Mark], urgency: FloatArray
) -> Calendar | None:
    """None unless the file is a log of several curves. A day shows its most urgent one."""
    table, judged = findings.table, findings.judged
    if table.dates is None or len(table) == 1:
        return None
    length = 7 if table.period == "week" else 1
    months = np.union1d(table.dates.astype("M8[M]"), (table.dates + length - 1).astype("M8[M]"))
    shown = months[-MAX_MONTHS:]
    recent = np.flatnonzero(table.dates + length > shown[0])
    recent = recent[np.argsort(-urgency[recent], kind="stable")]
    rows_of: dict[datetime.date, list[int]] = defaultdict(list)
    for offset in range(length):
        for row, day in zip(recent.tolist(), (table.dates[recent] + offset).tolist(), strict=True):
            rows_of[day].append(row)

    def mark(row: int) -> Mark:
        found = judged_mark(row) if judged[row] else Mark("skipped", "not judged")
        return found._replace(tip=f"{short(table.names[row], 40)}: {found.tip}")

    def cell(day: datetime.date) -> Mark | None:
        if not (rows := rows_of.get(day)):
            return None
        marks = [mark(row) for row in rows[:_TOLD]]
        more = [f"and {len(rows) - _TOLD:,} more"] if len(rows) > _TOLD else []
        return marks[0]._replace(tip="\n".join([m.tip for m in marks] + more))

    def month(first: datetime.date) -> Month:
        blanks, n_days = calendar.monthrange(first.year, first.month)
        days = [cell(first.replace(day=day + 1)) for day in range(n_days)]
        return Month(f"{first:%b} {first.year}", int(blanks), days)

    shared = any(len(rows) > 1 for rows in rows_of.values())
    return Calendar([month(first) for first in shown.tolist()], len(months) - len(shown), shared)
