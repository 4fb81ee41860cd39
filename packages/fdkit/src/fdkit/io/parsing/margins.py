"""What stands round a table's data: a title, units, totals, footnotes and empty cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise, takewhile
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import MISSING, Column, Sheet, emptied, joined, texts
from fdkit.wording import counted, listed

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|all)( \(.*\))?:?")
_AVERAGE = re.compile(r"(?i)(average|avg|mean|median|mittelwert|std|st\.? ?dev)\.?:?")
# Max may be a child and SD a state, so these count only beside a total or an average.
_STATISTIC = re.compile(r"(?i)(min|max|minimum|maximum|sd|count|n)\.?:?")
_FOOTNOTE = re.compile(r"(?is)(# |\*|©|\x1a|```|(source|notes?|quelle)\b.*:|end of ).*")
_UNITS = re.compile(r"(?i)|units?:?|einheit|ts|:?-+:?|\[.*\]|\(.*\)")
_FEW_COLUMNS = 100
_MOST_ROWS = 20  # of totals and footnotes


def extent(row: Sequence[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def title_rows(head: Sequence[Sequence[str]], options: Options) -> int:
    """How many of a file's first rows stand above the table."""
    if options.skip_rows is not None:
        return options.skip_rows
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    used = [at for at, cells in enumerate(filled) if cells]
    if not used:
        raise InputError("The file is empty.")
    width = median_high(extent(head[at]) for at in used[len(used) // 2 :])
    start = next(
        at for at in used if extent(head[at]) >= width or len(filled[at]) > max(2, width // 2)
    )
    # Above a narrow table, "Serial,1234" is as wide as the data and a title may be wider. Then the
    # header is a row of words that stands apart from what is above, or right before the numbers.
    for at, below in pairwise(used):
        words = list(map(_is_word, filled[at]))
        if not words[0] or (at > start and len(words) > 2 and not all(words)):
            break
        if at > start and len(words) == width and all(words):
            apart = not filled[at - 1] or filled[at - 1][0].startswith(("#", "sep=", "```"))
            before_dates = width == 2 and not _is_word(filled[below][0])
            if len(filled[start]) > width or (width <= 2 and apart) or before_dates:
                start = at
    return start


def _is_word(cell: str) -> bool:
    return not cell.lstrip("+-−.,")[:1].isdecimal() and cell.lower() not in MISSING


def title_note(skipped: Sequence[Sequence[str]]) -> list[str]:
    count = sum(extent(row) > 0 for row in skipped)
    return [f"Skipped {counted(count, 'row')} above the table."] if count else []


def summaries(labels: Iterable[str]) -> int:
    """How many labels, from the table's edge inwards, are those of totals and other statistics."""
    run = list(takewhile(lambda label: _is_summary(label) or _STATISTIC.fullmatch(label), labels))
    # A label that repeats is the name of a curve in a long file.
    return len(run) if any(map(_is_summary, run)) and len(set(run)) == len(run) else 0


def _is_summary(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label) or _AVERAGE.fullmatch(label))


def text_sheet(columns: list[Column], rows: IntArray, separator: str, notes: list[str]) -> Sheet:
    """Text cells without the spaces round them, and without the rows that hold no data."""
    cells, height = _end_to_end(columns), len(rows)
    filled = np.asarray(pc.not_equal(cells, ""), dtype=bool).reshape(len(columns), height)
    if not filled.any():
        raise InputError("There is no table in the file.")
    if not filled.all():
        cells = emptied(cells, ~filled.ravel())
    starts, used = np.flatnonzero(filled.any(axis=1)) * height, np.flatnonzero(filled.any(axis=0))

    row = cache(lambda at: list(texts(_taken(cells, starts + used[at]))))
    header, units, totals = _margins(row, len(used))
    again = _headers_again(cells, starts, height, row(header))
    keep = np.asarray(filled.any(axis=0))
    for at, what in (
        (used[:header], "above the header"),
        (used[units], "of units"),
        (used[totals], f"of totals or remarks ({listed([_label(row(at)) for at in totals], 3)})"),
        (again, "with the header again"),
    ):
        if len(at):
            keep[at] = False
            notes = [*notes, f"Left out {counted(len(at), 'row')} {what}, from row {rows[at[0]]}."]
    if not keep.all():
        cells, rows = cells.filter(np.tile(keep, len(columns))), rows[keep]
    body = [cells.slice(start + 1, len(rows) - 1) for start in starts // height * len(rows)]
    return Sheet(row(header), body, rows, separator=separator, notes=tuple(notes))


def _end_to_end(columns: list[Column]) -> Column:
    """Every cell, column after column, without the spaces round it."""
    cells = joined(columns)
    if len(columns) > _FEW_COLUMNS:  # each slice of a chunked array walks along its chunks
        cells = joined([cells.combine_chunks()])
    return joined([_trimmed(chunk) for chunk in cells.chunks])


def _trimmed(cells: Column) -> Column:
    """Most cells have nothing to trim, and then the copy's memory serves the next chunk."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return cells if trimmed.nbytes == cells.nbytes else trimmed


def _taken(cells: Column, at: IntArray) -> Column:
    """The cells at these ascending places. Arrow's `take` would first copy all the chunks."""
    if len(at) <= _FEW_COLUMNS:
        return joined([cells.slice(place, 1) for place in at])
    mask = np.zeros(len(cells), dtype=bool)
    mask[at] = True
    return cells.filter(pa.array(mask))


def _headers_again(cells: Column, starts: IntArray, height: int, top: list[str]) -> IntArray:
    """Files that were joined end to end bring their headers along."""
    if len(top) < 2 or (top[0] and not _is_word(top[0])):
        return starts[:0]
    leading = cells.slice(starts[0], height).fill_null("")
    same = np.flatnonzero(np.asarray(pc.equal(leading, top[0])))
    if len(same) > 1:
        found = texts(_taken(cells, (starts[:, None] + same).ravel())).reshape(len(top), -1)
        same = same[(found == np.array(top, dtype=object)[:, None]).all(axis=0)]
    return same[1:]


def _label(row: list[str]) -> str:
    return next(filter(None, row))


def _margins(row: Callable[[int], list[str]], height: int) -> tuple[int, list[int], list[int]]:
    """Of the rows that are not empty: the first of the table, those of units, those of totals."""
    # pandas writes each level of its column labels in a row, with an empty corner.
    names = row(0)[1:]
    grouped = height > 2 and len(set(names)) <= len(names) / 2 and all(map(_is_word, names))
    header = int(grouped and len(names) > 2 and not row(0)[0] and not row(1)[0])
    first = header + 1
    while first < min(height - 1, header + 4) and _is_units(row(first)):
        first += 1
    end, lowest = height, max(first + 1, height - _MOST_ROWS)
    while end > lowest and not any(row(end - 1)[1:]) and _FOOTNOTE.fullmatch(row(end - 1)[0]):
        end -= 1
    end -= summaries(_label(row(at)) for at in range(end - 1, lowest - 1, -1))
    above = [first] if first + 1 < end and _is_lone_total(row(first), row(first + 1)) else []
    return header, list(range(header + 1, first)), [*above, *range(end, height)]


def _is_lone_total(row: list[str], below: list[str]) -> bool:
    """In a long file, a curve may be called Total; then the next row has a name or a time of it."""
    return bool(_TOTAL.fullmatch(row[0])) and len(row) > 4 and row[0] != below[0]


def _is_units(row: list[str]) -> bool:
    has_number = any(re.match(r"[-+−.,]*\d", cell) for cell in row)
    return len(row) > 1 and bool(_UNITS.fullmatch(row[0])) and not has_number
