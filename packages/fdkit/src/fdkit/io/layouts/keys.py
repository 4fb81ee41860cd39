"""What long files and logs share: a reading a row, to be gathered into curves."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import IntArray
from fdkit.io.options import InputError
from fdkit.io.parsing.sheet import Sheet, as_text, texts
from fdkit.io.table import TextArray
from fdkit.wording import quoted


def coded(sheet: Sheet, column: int) -> tuple[IntArray, TextArray]:
    """Each row's index into the column's distinct cells, which are in order of appearance."""
    cells = sheet.columns[column]
    distinct = pc.unique(cells)
    # Cells that look alike are one, such as those with a no-break space for a space.
    looks = pc.utf8_normalize(as_text(distinct).fill_null(""), "NFC")
    looks = pc.replace_substring(looks, "\u00a0", " ")
    first, merged = np.unique(np.asarray(pc.index_in(looks, looks)), return_inverse=True)
    return merged[np.asarray(pc.index_in(cells, distinct))], texts(distinct)[first]


def unified(sheet: Sheet, column: int) -> TextArray:
    """A column's cells, with one spelling for those that look alike."""
    codes, labels = coded(sheet, column)
    return labels[codes]


def with_keys(sheet: Sheet, keys: list[int], values: list[int]) -> Sheet:
    """Without the rows that hold neither a key nor a value; a value without its key is an error."""
    for key in keys:
        if not sheet.columns[key].null_count:
            continue
        lacking = np.asarray(sheet.columns[key].is_null())
        for column in values:
            if (orphans := lacking & np.asarray(sheet.columns[column].is_valid())).any():
                raise InputError(f"{sheet.place(int(orphans.argmax()), key)}: the cell is empty.")
        keep = pa.array(~lacking)
        columns = [column.filter(keep) for column in sheet.columns]
        sheet = replace(sheet, columns=columns, rows=sheet.rows[np.append(True, ~lacking)])
    return sheet.settled(True)


def group_of_curves(sheet: Sheet, column: int, curve: IntArray, names: TextArray) -> TextArray:
    """Each curve's group, which must be the same in all its rows that give one."""
    codes, labels = coded(sheet, column)
    rows = np.flatnonzero(np.asarray(as_text(sheet.columns[column]).is_valid()))
    group = np.full(len(names), -1)
    group[curve[rows]] = codes[rows]
    if (differs := group[curve[rows]] != codes[rows]).any():
        row = int(rows[differs.argmax()])
        raise InputError(
            f"{sheet.place(row, column)}: the curve {quoted(names[curve[row]])} is in both "
            f"{quoted(labels[codes[row]])} and {quoted(labels[group[curve[row]]])}."
        )
    return np.array([*labels, ""], dtype=object).take(group)
