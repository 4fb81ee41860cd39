"""Several files: the parts of one table, or one curve each."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fd_core.arrays import FloatArray
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.numbers import number_share
from fdkit.io.parsing.sheet import ROWS_A_FILE, Column, Sheet, as_text, concatenate, texts
from fdkit.io.parsing.stamps import is_date
from fdkit.wording import counted, listed

FILE_COLUMN = "file"


def join_parts(parts: dict[Path, Sheet | FloatArray], options: Options) -> Sheet | FloatArray:
    sheets = {file: part for file, part in parts.items() if isinstance(part, Sheet)}
    if len(sheets) < len(parts):
        arrays = [np.atleast_2d(part) for part in parts.values() if not isinstance(part, Sheet)]
        if sheets or len({array.shape[1:] for array in arrays}) > 1:
            raise InputError("Arrays can be joined only with others of as many points.")
        return np.concatenate(arrays)
    first = next(iter(sheets.values()))
    check_size(sum(len(sheet) * len(sheet.top) for sheet in sheets.values()), 1)
    is_wide = not (options.period or options.is_long)
    one_each = is_wide and len(first.top) == 2 and number_share(first.sample(0)) > 0.5
    header = options.header
    if header is None:
        header = _are_headed(list(sheets.values()), one_each)
    for file, sheet in sheets.items():
        by_name = header and not one_each and sheet.top != first.top
        if len(sheet.top) != len(first.top) or (by_name and set(sheet.top) != set(first.top)):
            raise InputError(
                f"{file.name} has the columns {listed(sheet.top)}, but the files before it "
                f"have {listed(first.top)}."
            )
        if by_name:
            sheets[file] = sheet.with_columns([sheet.find(name) for name in first.top])
        elif not header:
            sheets[file] = sheet.settled(False)
    joined = _stack(sheets)
    if one_each or (FILE_COLUMN in options.named_columns and FILE_COLUMN not in joined.top):
        names = np.repeat(_stems(list(sheets)), list(map(len, sheets.values())))
        top = [*(("x", "y") if one_each else joined.top), FILE_COLUMN]
        columns = [*joined.columns, pa.array(names, pa.string())]
        return replace(joined, top=top, columns=columns, header=True, curve_a_file=one_each)
    if not header:  # the first row goes back on top, for the readers to settle
        columns = [cells[1:] for cells in joined.columns]
        return replace(joined, top=first.top, columns=columns, rows=joined.rows[1:], header=False)
    return _drop_overlap(joined) if is_wide else joined


def _are_headed(sheets: list[Sheet], one_each: bool) -> bool:
    first = sheets[0]
    if first.header or one_each:
        return bool(first.header) or number_share(first.top[:1]) < 1 or not first.top[0]
    words = number_share(first.top[1:]) < 0.5 and not any(map(is_date, first.top))
    same_corner = all(sheet.top[0] == first.top[0] for sheet in sheets)
    return words or (
        same_corner and first.top[0] not in first.sample(0) and not is_date(first.top[0])
    )


def _stems(files: list[Path]) -> list[str]:
    stems = [Path(f.name.removesuffix(".gz")).stem for f in files]
    return stems if len(set(stems)) == len(stems) else [str(f.with_suffix("")) for f in files]


def _stack(sheets: dict[Path, Sheet]) -> Sheet:
    parts = list(sheets.values())
    rows = [part.rows[1:] + at * ROWS_A_FILE for at, part in enumerate(parts)]
    notes: dict[str, list[str]] = {}
    for file, part in sheets.items():
        for note in part.notes:
            notes.setdefault(note, []).append(file.name)
    return replace(
        parts[0],
        columns=[_end_to_end(cells) for cells in zip(*(p.columns for p in parts), strict=True)],
        rows=np.concatenate([parts[0].rows[:1], *rows]),
        header=True,
        files=tuple(file.name for file in sheets),
        notes=tuple(f"{listed(names, 2)}: {note}" for note, names in notes.items()),
    )


def _end_to_end(columns: tuple[Column, ...]) -> Column:
    alike = len({column.type for column in columns}) == 1
    return concatenate(columns if alike else list(map(as_text, columns)))


def _drop_overlap(sheet: Sheet) -> Sheet:
    """Without the named rows that an earlier file has too, cell for cell."""
    if number_share(sheet.sample(0)) > 0.5 or len(sheet.columns[0].unique()) == len(sheet):
        return sheet
    cells = pd.DataFrame(dict(enumerate(map(texts, sheet.columns))))
    again = cells.duplicated() & ~cells.assign(file=sheet.rows[1:] // ROWS_A_FILE).duplicated()
    note = f"Left out {counted(int(again.sum()), 'row')} that an earlier file has too."
    return sheet.without_rows(np.flatnonzero(again), note)
