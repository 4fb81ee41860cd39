"""Readings that share a time: average them, or tell them apart as channels."""

from collections.abc import Sequence

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.layouts.keys import factorize, select_rows
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import Sheet
from fdkit.io.table import TextArray
from fdkit.wording import counted, listed, quoted

_MOST_CHANNELS = 1000


def average_sorted(cells: IntArray, values: FloatArray) -> tuple[IntArray, FloatArray]:
    """The distinct ones of sorted `cells`, and the mean of each one's values."""
    differs = cells[1:] != cells[:-1]
    if differs.all():
        return cells, values
    starts = np.flatnonzero(np.append(True, differs))
    return cells[starts], np.add.reduceat(values, starts) / np.diff(starts, append=len(cells))


def merged_note(count: int) -> list[str]:
    """The note on readings that were averaged away, if any were."""
    return [f"Averaged {counted(count, 'reading')} with another for the same point."] * bool(count)


def channel_codes(sheet: Sheet, column: int) -> tuple[IntArray, TextArray]:
    """Each row's index into the sorted labels of the `channel` column."""
    codes, labels = factorize(sheet, column)
    if "" in labels:
        row = int((labels[codes] == "").argmax())
        raise InputError(f"{sheet.place(row, column)}: the cell is empty.")
    if len(labels) > _MOST_CHANNELS:
        raise InputError(
            f"{quoted(sheet.top[column])} names {len(labels):,} channels, and the limit is "
            f"{_MOST_CHANNELS:,}. Is that the right `channel`?"
        )
    labels, rank = np.unique(labels, return_inverse=True)
    return rank[codes], labels


def channel_names(labels: Sequence[str], headings: Sequence[str]) -> list[str]:
    """A name for each label of the `channel` column and each column of values."""
    return [f"{label} {name}" if headings[1:] else label for label in labels for name in headings]


def refuse_mixed_rows(
    sheet: Sheet, rows: IntArray, used: Sequence[int | None], options: Options
) -> None:
    """Ask what `rows` of one time are, if a column that is not `used` tells them apart."""
    few = select_rows(sheet, rows)
    for column in sorted(set(range(len(sheet.top))) - set(used)):
        apart = factorize(few, column)[1]
        if len(apart) > 1 and len(apart) >= len(factorize(sheet, column)[1]) / 2:
            name, word = sheet.top[column] or column + 1, sheet.spelling(column)
            curves = "" if options.id else f'`id="{word}"` if each is a series of its own, '
            raise InputError(
                f"The column {quoted(name)} tells apart rows of one time ({listed(apart, 3)}). "
                f'Pass {curves}`channel="{word}"` if they are channels of one curve, or '
                '`channel="none"` to average them.'
            )
