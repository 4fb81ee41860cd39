"""What long files and logs share: a reading a row, to be gathered into curves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError
from fdkit.io.parsing.sheet import Sheet, concatenate, texts
from fdkit.io.table import TextArray
from fdkit.wording import quoted


def factorize(sheet: Sheet, column: int) -> tuple[IntArray, TextArray]:
    """Each row's index into the column's distinct cells, which are in order of appearance."""
    cells = concatenate([sheet.columns[column]]).dictionary_encode().combine_chunks()
    n_known = len(cells.dictionary)
    codes = np.asarray(cells.indices.fill_null(n_known) if cells.null_count else cells.indices)
    # A stored dictionary may have any order, and entries that no row uses.
    changes = codes[1:] != codes[:-1]
    runs = codes[np.append(True, changes)] if 10 * np.count_nonzero(changes) < len(codes) else codes
    used = np.asarray(pc.unique(pa.array(runs)))
    labels = np.append(texts(cells.dictionary), "")[used]
    # Cells that look alike are one, such as those with a no-break space for a space.
    looks = pc.utf8_normalize(pa.array(labels, pa.string()), "NFC")
    looks = pc.replace_substring(looks, "\u00a0", " ")
    first, merged = np.unique(np.asarray(pc.index_in(looks, looks)), return_inverse=True)
    if np.array_equal(used, merged):
        return codes, labels
    renumbered = np.zeros(n_known + 1, codes.dtype)
    renumbered[used] = merged
    return renumbered[codes], labels[first]


def unified(sheet: Sheet, column: int) -> TextArray:
    """A column's cells, with one spelling for those that look alike."""
    codes, labels = factorize(sheet, column)
    return labels[codes]


def select_rows(sheet: Sheet, rows: IntArray) -> Sheet:
    """The sheet with these rows of data alone."""
    columns = [cells.take(rows) for cells in sheet.columns]
    return replace(sheet, columns=columns, rows=sheet.rows[np.append(0, rows + 1)])


def with_keys(sheet: Sheet, keys: list[int], values: list[int]) -> Sheet:
    """Without the rows that hold neither a key nor a value; a value without its key is an error."""
    for key in keys:
        if not sheet.columns[key].null_count:
            continue
        lacking = np.asarray(sheet.columns[key].is_null())
        for column in values:
            if (orphans := lacking & np.asarray(sheet.columns[column].is_valid())).any():
                raise InputError(f"{sheet.place(int(orphans.argmax()), key)}: the cell is empty.")
        sheet = sheet.without_rows(np.flatnonzero(lacking))
    return sheet.settled(True)


def group_of_curves(
    sheet: Sheet,
    column: int,
    cells: tuple[IntArray, TextArray],
    rows: IntArray,
    curve: IntArray,
    names: TextArray,
) -> TextArray:
    """Each curve's group, which must be the same in all of its `rows` that give one.

    `cells` is the column as `factorize` gives it, and `curve` holds the curve of each of `rows`.
    """
    codes, labels = cells[0][rows], cells[1]
    given = (labels != "")[codes]
    rows, curve, codes = rows[given], curve[given], codes[given]
    group = np.full(len(names), -1)
    group[curve] = codes
    if (differs := group[curve] != codes).any():
        at = int(differs.argmax())
        raise InputError(
            f"{sheet.place(int(rows[at]), column)}: the curve {quoted(names[curve[at]])} is in "
            f"both {quoted(labels[codes[at]])} and {quoted(labels[group[curve[at]]])}."
        )
    return np.append(labels, "").take(group)


def join_groups(groupings: Sequence[TextArray]) -> TextArray:
    """One group for each combination of several groupings, such as "north, weekend"."""
    return reduce(lambda left, right: left + ", " + right, groupings)
