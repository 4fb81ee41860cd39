"""One curve a column."""

import re
from dataclasses import replace

import numpy as np

from fdkit.io.layouts.wide_layout import AXIS_HEADING, holds_words
from fdkit.io.options import Options
from fdkit.io.parsing.headings import is_ordered, recognised
from fdkit.io.parsing.margins import summaries
from fdkit.io.parsing.sheet import Sheet
from fdkit.wording import listed

_TIME_HEADING = re.compile(r"(?i)t|x|age|hour|day|date|week|month|year|timestamp")


def turned(sheet: Sheet, options: Options) -> Sheet:
    """With a curve in each row below the grid, and without the columns of remarks and totals."""
    if options.header is False or options.names is False or len(sheet.top) < 3:
        return sheet.transposed()
    grid = next((at for at in range(len(sheet.top)) if _is_grid(sheet, at)), 0)
    rest = [at for at in range(len(sheet.top)) if at != grid]
    start, stop = 0, len(rest)
    # An unnamed column before the grid numbers the rows.
    while start < stop and (
        holds_words(sheet, rest[start]) or (rest[start] < grid and not sheet.top[rest[start]])
    ):
        start += 1
    while start < stop and holds_words(sheet, rest[stop - 1]):
        stop -= 1
    stop -= summaries(sheet.top[at] for at in reversed(rest[start + 1 : stop]))
    if start == stop:  # the cells that are not numbers are then reported
        return sheet.transposed()
    kept, notes = [grid, *rest[start:stop]], sheet.notes
    if others := [sheet.top[at] for at in rest[:start] + rest[stop:]]:
        notes = (*notes, f"Left out of the curves: {listed(others)}.")
    flipped = sheet.with_columns(kept).transposed()
    header = True if _is_grid(sheet, grid) else None
    return replace(flipped, rows=np.array(kept) + 1, notes=notes, header=header)


def _is_grid(sheet: Sheet, column: int) -> bool:
    heading = sheet.top[column]
    if not (AXIS_HEADING.fullmatch(heading) or _TIME_HEADING.fullmatch(heading)):
        return False
    # In the first column, it is where a grid is expected; elsewhere it must also look like one.
    found = recognised(sheet.sample(column))
    return found is not None and (column == 0 or is_ordered(found.positions))
