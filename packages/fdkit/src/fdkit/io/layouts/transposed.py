"""One curve a column."""

import re
from dataclasses import replace

import numpy as np

from fdkit.io.layouts.wide_layout import holds_words, off_pattern, refuse_foreign, sample_numbers
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.headings import AXIS_HEADING, is_ordered, recognised
from fdkit.io.parsing.sheet import Sheet, as_text
from fdkit.io.parsing.totals import count_summaries, drop_totals
from fdkit.wording import listed, quoted

_TIME_HEADING = re.compile(r"(?i)t|x|age|hour|day|date|week|month|year|timestamp")


def transpose(sheet: Sheet, options: Options) -> Sheet:
    """With a curve in each row below the grid, and without the columns of remarks and totals."""
    if options.header is False or options.names is False or len(sheet.top) < 3:
        return sheet.transpose()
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
    if start == stop:  # the cells that are not numbers are then reported
        return sheet.transpose()
    curves = _drop_repeated_grids(sheet, grid, rest[start:stop])
    refuse_foreign(sheet, _foreign(sheet, curves), "curve", options)
    kept, notes = [grid, *curves], sheet.notes
    if others := list(dict.fromkeys(sheet.top[at] for at in sorted(set(rest) - set(curves)))):
        notes = (*notes, f"Left out of the curves: {listed(others)}.")
    flipped = sheet.with_columns(kept).transpose()
    header = True if _is_grid(sheet, grid) else None
    flipped = replace(flipped, rows=np.array(kept) + 1, notes=notes, header=header)
    return drop_totals(flipped, options)


def _drop_repeated_grids(sheet: Sheet, grid: int, columns: list[int]) -> list[int]:
    """Instruments write the grid again before each curve."""
    positions, heading, curves = as_text(sheet.columns[grid]), sheet.top[grid], []
    is_grid = _is_grid(sheet, grid)
    for at in columns:
        if as_text(sheet.columns[at]).equals(positions):
            continue
        if is_grid and sheet.top[at] == heading:
            raise InputError(
                f"Column {at + 1} is also headed {quoted(heading)}, but holds another grid. Save "
                "each curve in a file of its own, or all as a long table."
            )
        curves.append(at)
    return curves


def _foreign(sheet: Sheet, columns: list[int]) -> list[int]:
    """The columns that are named unlike the curves and lie wholly outside their range."""
    odd = off_pattern([sheet.top[at] for at in columns]) if columns else []
    if not any(odd):
        return []
    usual = [at for at, is_odd in zip(columns, odd, strict=True) if not is_odd]
    pooled = np.concatenate([sample_numbers(sheet, at) for at in usual[:: len(usual) // 50 + 1]])
    low, high = np.fmin.reduce(pooled, initial=np.inf), np.fmax.reduce(pooled, initial=-np.inf)

    def is_outside(column: int) -> bool:
        values = sample_numbers(sheet, column)
        return bool(len(values) and ((values < low).all() or (values > high).all()))

    outside = [at for at, is_odd in zip(columns, odd, strict=True) if is_odd and is_outside(at)]
    return [at for at in outside if not count_summaries([sheet.top[at]])]  # those are told later


def _is_grid(sheet: Sheet, column: int) -> bool:
    heading = sheet.top[column]
    if not (AXIS_HEADING.fullmatch(heading) or _TIME_HEADING.fullmatch(heading)):
        return False
    # In the first column, it is where a grid is expected; elsewhere it must also look like one.
    found = recognised(sheet.sample(column))
    return found is not None and (column == 0 or is_ordered(found.positions))
