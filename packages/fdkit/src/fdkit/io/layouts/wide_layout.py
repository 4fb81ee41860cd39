"""In a wide table, tell the header and the names from the values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fd_core.arrays import FloatArray
from fdkit.io.options import MIN_POINTS, InputError, Options
from fdkit.io.parsing.headings import (
    AXIS_HEADING,
    NAME_HEADING,
    check_grid,
    is_ordered,
    odd_heading,
    recognised,
)
from fdkit.io.parsing.numbers import is_number, label_number, number_share
from fdkit.io.parsing.sheet import HEAD_ROWS, Sheet, texts
from fdkit.io.parsing.stamps import is_clock, is_date
from fdkit.io.parsing.totals import count_summaries
from fdkit.wording import counted, listed, quoted

_OTHER_SHAPES = 'For a log pass `period="day"`; for a long file, `id`, `time` and `value`.'
# A column is on another scale if all its values are this many times the largest further in.
_OTHER_SCALE = 20


@dataclass(frozen=True)
class Layout:
    """Which columns hold what."""

    points: list[int]
    grid: FloatArray
    labels: list[str]
    name: int | None
    groups: list[int]
    notes: list[str]


def find_layout(sheet: Sheet, options: Options) -> tuple[Sheet, Layout]:
    """The sheet with its header settled, and the meaning of its columns."""
    # The two options speak of the file's first row and column, whichever way the curves run.
    header, named = (
        (options.names, options.header) if sheet.flipped else (options.header, options.names)
    )
    if len(sheet.top) < MIN_POINTS:
        lines = counted(len(sheet.top), "row" if sheet.flipped else "column")
        separator = " Or name the `separator`." * (len(sheet.top) == 1)
        raise InputError(f"With {lines}, this is not a table of curves. {_OTHER_SHAPES}{separator}")
    if header is None:
        header = sheet.header
    if header is None:
        header = bool(options.id or options.group_by) or _has_header(sheet)
    sheet = sheet.settled(header)
    groups = [sheet.find(column) for column in options.group_by]
    name = sheet.find(options.id) if options.id else 0 if named else None
    free = [at for at in range(len(sheet.top)) if at not in (*groups, name)]
    points, positions = _points(sheet, free, may_hold_names=name is None and named is None)
    others = sorted(set(free) - set(points))
    untotalled = [at for at in others if not count_summaries([sheet.top[at]])]
    if name is None and named is None and untotalled:
        name = _name_column(sheet, untotalled)
        others.remove(name)
    if len(points) < MIN_POINTS:
        raise InputError(f"Only {counted(len(points), 'column')} of values. {_OTHER_SHAPES}")
    labels = (
        [sheet.top[at] for at in points] if header else [str(at + 1) for at in range(len(points))]
    )
    grid = np.arange(1.0, len(points) + 1) if positions is None else positions
    check_grid(grid, labels)
    if positions is None and header and not sheet.flipped and len(points) > MIN_POINTS:
        refuse_foreign(sheet, _foreign_edges(sheet, points), "point of the curves", options)
    notes = list(sheet.notes)
    for at in others:
        heading = sheet.top[at]
        if (not heading or heading[0].isdigit()) and at > 0 and not holds_words(sheet, at):
            raise odd_heading(heading, labels[0])
    if others:
        notes.append(f"Left out of the curves: {listed([sheet.top[at] for at in others])}.")
    if not header:
        notes.append("No header: the points are numbered from 1.")
    return sheet, Layout(points, grid, labels, name, groups, notes)


def holds_words(sheet: Sheet, column: int) -> bool:
    return number_share(sheet.sample(column)) < 0.5


def _rising_share(values: FloatArray) -> float:
    """The share of the steps that go the commoner way."""
    steps = np.diff(values[~np.isnan(values)])
    return max(np.sum(steps > 0), np.sum(steps < 0)) / max(1, len(steps))


def _has_header(sheet: Sheet) -> bool:
    corner, *rest = sheet.top
    if number_share(rest) < 0.5:
        return True
    if not len(sheet):
        return not is_number(corner) and bool(NAME_HEADING.fullmatch(corner))
    if not corner:
        if sheet.columns[0].null_count == 0 and (holds_words(sheet, 0) or _counts_up(sheet, 0)):
            return True
    elif not is_number(corner) and (
        NAME_HEADING.fullmatch(corner)
        or AXIS_HEADING.fullmatch(corner)
        or (number_share([corner]) == 0 and not holds_words(sheet, 0))
    ):
        return True
    first = np.array([label_number(cell) for cell in rest])
    if _rising_share(first) < 0.8:
        return False
    # A row of numbers in order is a grid if its steps are even, or if no curve is like it.
    steps = np.diff(first[~np.isnan(first)])
    typical = np.median(steps)
    if first[0] - label_number(corner) == typical:
        steps = np.append(steps, typical)
    if len(steps) >= 3 and np.mean(np.abs(steps - typical) <= 0.01 * abs(typical)) >= 0.8:
        return True
    below = np.array([texts(column[:20]) for column in sheet.columns[1:HEAD_ROWS]]).T
    curves = np.array([[label_number(cell) for cell in row] for row in below])
    # A short row may rise by chance, but hardly be the only one of whole numbers as well.
    alone_whole = _are_whole(first) and is_ordered(first) and not any(map(_are_whole, curves))
    if (len(steps) >= 8 and max(map(_rising_share, curves)) < 0.8) or (
        len(steps) >= 3 and len(curves) >= 5 and alone_whole
    ):
        return True
    line, option = ("column", "names") if sheet.flipped else ("row", "header")
    raise InputError(
        f"The first {line} ({listed(sheet.top, 4)}) may be the grid or values. "
        f"Pass `{option}=True` if it is the grid, else `{option}=False`."
    )


def sample_numbers(sheet: Sheet, column: int) -> FloatArray:
    return np.array([label_number(cell) for cell in sheet.sample(column)])


def _are_whole(values: FloatArray) -> bool:
    return not (values % 1 > 0).any()


def _counts_up(sheet: Sheet, column: int) -> bool:
    values = sample_numbers(sheet, column)
    return len(values) >= 3 and _are_whole(values) and bool((np.diff(values) == 1).all())


def _points(
    sheet: Sheet, free: list[int], may_hold_names: bool
) -> tuple[list[int], FloatArray | None]:
    """The columns that hold the curves, and their grid if the headings spell one out."""
    headings = recognised([sheet.top[at] for at in free]) if sheet.header else None
    points = [free[at] for at in headings.run] if headings else free
    # Words at either end are names or remarks; words further in are mistakes to report.
    start, stop = 0, len(points)
    while start < stop and holds_words(sheet, points[start]):
        start += 1
    while not headings and start < stop and holds_words(sheet, points[stop - 1]):
        stop -= 1
    if not headings:
        stop -= count_summaries(sheet.top[at] for at in reversed(points[start + MIN_POINTS : stop]))
    if start == stop:
        return points[1:], None
    if may_hold_names and not headings and not start:
        heading = sheet.top[points[0]]
        if (
            stop == len(points)
            or AXIS_HEADING.fullmatch(heading)
            or NAME_HEADING.fullmatch(heading)
        ):
            start = int(first_holds_names(sheet, points))
    if not headings and start and may_hold_names:
        _refuse_other_shapes(sheet, points[0])
    if headings:
        return points[start:], headings.positions[start:]
    return points[start:stop], None


def off_pattern(headings: Sequence[str]) -> list[bool]:
    """Which headings lack the form, such as A1 or S07, that three in four of them have."""
    forms = [re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", heading)) for heading in headings]
    form, count = Counter(forms).most_common(1)[0]
    return ["0" in form and count >= 0.75 * len(forms) and other != form for other in forms]


def _foreign_edges(sheet: Sheet, points: list[int]) -> list[int]:
    """The columns at either end that are off the headings' pattern or on another scale."""
    odd = off_pattern([sheet.top[at] for at in points])
    found = [points[at] for at in (0, -1) if odd[at]]

    def largest(column: int) -> float:
        return float(np.fmax.reduce(np.abs(sample_numbers(sheet, column)), initial=0))

    usual = float(np.median([largest(at) for at in points[:: len(points) // 15 + 1]]))
    # A curve may grow by any factor, but does not get there in one leap.
    for outer, inner in (*pairwise(points[:4]), *pairwise(points[:-5:-1])):
        sizes = np.abs(sample_numbers(sheet, outer))
        if usual and len(sizes) > 2 and sizes.min() > _OTHER_SCALE * max(usual, largest(inner)):
            found.append(outer)
    return found


def refuse_foreign(sheet: Sheet, columns: list[int], role: str, options: Options) -> None:
    """Ask about columns unlike the rest: to keep or to drop one wrongly would change the result."""
    if columns and "none" not in options.drop:
        name = sheet.top[columns[0]]
        raise InputError(
            f"The column {quoted(name)} is unlike the others, and may be no {role}. Pass "
            f'`drop="{sheet.spelling(columns[0])}"` to leave it out, or `drop="none"` to keep it.'
        )


def first_holds_names(sheet: Sheet, columns: Sequence[int]) -> bool:
    """For a column of numbers that the headings do not set apart."""
    heading, values = sheet.top[columns[0]], sample_numbers(sheet, columns[0])
    if not heading or NAME_HEADING.fullmatch(heading) or AXIS_HEADING.fullmatch(heading):
        return True
    if _counts_up(sheet, columns[0]) and not _counts_up(sheet, columns[1]):
        return True
    if any(re.fullmatch(r"0\d+", cell) for cell in sheet.sample(columns[0])):
        return True
    beside = sample_numbers(sheet, columns[1])
    in_order = len(values) >= 5 and is_ordered(values) and not is_ordered(beside)
    apart = (
        len(values) and len(beside) and (values.min() > beside.max() or values.max() < beside.min())
    )
    if in_order or (_are_whole(values) and (apart or not _are_whole(beside))):
        line, option = ("row", "header") if sheet.flipped else ("column", "names")
        raise InputError(
            f"The first {line} ({listed(sheet.sample(columns[0], 3))}, ...) may hold names or "
            f"values. Pass `{option}=True` if they are names, else `{option}=False`."
        )
    return False


def _refuse_other_shapes(sheet: Sheet, column: int) -> None:
    cells = sheet.sample(column)
    days = {cell[:10] for cell in cells if is_date(cell) and ":" in cell}
    if len(cells) >= 6 and (0 < len(days) <= len(cells) / 3 or len(set(cells)) <= len(cells) / 3):
        raise InputError(
            f"The rows do not look like whole curves ({listed(cells, 2)}). {_OTHER_SHAPES} "
            "If they are, pass `names=True`."
        )


def _name_column(sheet: Sheet, others: list[int]) -> int:
    heading, values = sheet.top[others[0]], sample_numbers(sheet, others[0])
    cells = sheet.sample(others[0])
    if cells and is_clock(cells[0]) and (times := recognised(cells)):
        values = times.positions if AXIS_HEADING.fullmatch(heading) else values
    on_an_axis = AXIS_HEADING.fullmatch(heading) or (len(values) > 9 and not _are_whole(values))
    is_axis = on_an_axis and len(values) > 2 and is_ordered(values)
    if is_axis and not sheet.flipped and not NAME_HEADING.fullmatch(heading):
        raise InputError(
            f"The column {quoted(heading)} looks like a grid. Pass `transpose` if each column is "
            "a curve, or `names=True` if each row is."
        )
    # pandas numbers the rows in an unnamed column, even if the next one has their names.
    if not heading and others[:2] == [0, 1] and not holds_words(sheet, 0):
        names = sheet.sample(1)
        is_named = holds_words(sheet, 1) or NAME_HEADING.fullmatch(sheet.top[1])
        return int(bool(is_named) and len(set(names)) == len(names))
    return others[0]
