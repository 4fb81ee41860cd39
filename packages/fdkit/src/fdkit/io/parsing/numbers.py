"""Cells as numbers, with either decimal mark."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fd_core.arrays import FloatArray
from fd_core.parallel import map_ranges
from fdkit.io.options import InputError
from fdkit.io.parsing.sheet import (
    MISSING,
    Column,
    Sheet,
    as_text,
    cast_or_none,
    concatenate,
    emptied,
    is_numeric,
)
from fdkit.wording import quoted

_SPACES = " \u00a0\u202f'\u2019"
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}([{_OTHER[mark]}{_SPACES}][0-9]{{3}})+"
    digits = f"(([0-9]+|{grouped})([{mark}][0-9]*)?|[{mark}][0-9]+)"
    return f"^[-+−]?{digits}([eE][-+]?[0-9]+)?$"


_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}")


def is_number(cell: str) -> bool:
    return _NUMBER.match(cell) is not None


def number_share(cells: Sequence[str]) -> float:
    """Of the cells that are not missing, the share that are numbers; 1 if there are none."""
    given = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(map(is_number, given)) / len(given) if given else 1.0


def label_number(cell: str, decimal: str = "") -> float:
    """A heading's number or NaN. Unless `decimal` says which, its last mark is the decimal one."""
    if not is_number(cell):
        return np.nan
    mark = decimal or max(".,", key=cell.rfind)
    plain = re.sub(f"[{_OTHER[mark]}{_SPACES}]", "", cell).replace(",", ".").replace("−", "-")
    number = float(plain.replace(".", "") if plain.count(".") > 1 else plain)
    return number if math.isfinite(number) else np.nan


def numbers(
    sheet: Sheet, columns: Sequence[int], decimal: str | None, missing: Sequence[str] = ()
) -> FloatArray:
    """An (n_rows, n_columns) array, with NaN for missing cells and those spelt as in `missing`."""
    written = [at for at, column in enumerate(columns) if not is_numeric(sheet.columns[column])]
    values = _stack([sheet.columns[column] for column in columns], len(sheet), written)
    if written:
        cells = concatenate([as_text(sheet.columns[columns[at]]) for at in written])

        def describe(index: int) -> str:
            at, row = divmod(index, len(sheet))
            return f"{sheet.place(row, columns[written[at]])}: {quoted(cells[index].as_py())}"

        given = emptied(cells, pc.is_in(cells, pa.array(missing))) if missing else cells
        parsed = _parse(given, decimal, sheet.separator, describe)
        parsed = parsed.reshape(len(written), len(sheet)).T
        if len(written) == len(columns):
            values = parsed
        else:
            values[:, written] = parsed
    if (infinite := np.isinf(values)).any():
        row, at = divmod(int(infinite.argmax()), len(columns))
        raise InputError(f"{sheet.place(row, columns[at])}: the value is infinite.")
    return values


def _stack(columns: list[Column], height: int, skipped: list[int]) -> FloatArray:
    """Numeric columns side by side. The `skipped` ones are left for the caller to fill."""
    values = np.empty((height, len(columns)))
    if len(skipped) == len(columns):
        return values
    stand_in = pa.nulls(height if skipped else 0, pa.float64())
    for at in skipped:
        columns[at] = stand_in
    double = pa.float64()
    columns = [c if c.type == double else c.cast(double, safe=False) for c in columns]
    table = pa.Table.from_arrays(columns, [""] * len(columns))
    # Batches that fit the cache make the change from columns to rows cheap.
    batches = [batch for batch in table.to_batches(max(256, (1 << 17) // len(columns))) if batch]
    starts = np.cumsum([0, *map(len, batches)])

    def copy(span: slice) -> None:
        for at in range(span.start, span.stop):
            values[starts[at] : starts[at + 1]] = batches[at].to_tensor(null_to_nan=True)

    map_ranges(copy, len(batches), cost=1 + values.size / max(1, len(batches)))
    return values


def _floats(cells: Column) -> FloatArray:
    return np.asarray(cells.cast(pa.float64()).to_numpy(), dtype=np.float64)


def _first(mask: Column, value: bool) -> int:
    return int(pc.index(mask, value).as_py())


def _parse(
    cells: Column, decimal: str | None, separator: str, describe: Callable[[int], str]
) -> FloatArray:
    # Where semicolons separate, a point may group thousands, so the cells need a closer look.
    plain = decimal == "." or (decimal is None and separator != ";")
    if plain and (values := cast_or_none(cells, pa.float64())) is not None:
        return _floats(values)
    cells = emptied(cells, pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)))
    if plain and (values := cast_or_none(cells, pa.float64())) is not None:
        return _floats(values)
    fits = {mark: pc.match_substring_regex(cells, _pattern(mark)) for mark in decimal or ".,"}
    marks = [mark for mark, fit in fits.items() if _first(fit, False) < 0]
    if not marks:
        mark = max(fits, key=lambda mark: pc.sum(fits[mark]).as_py())
        index = _first(fits[mark], False)
        mixed = f" with the decimal mark {mark!r}" * is_number(cells[index].as_py())
        raise InputError(f"{describe(index)} is not a number{mixed}. Correct or empty the cell.")
    mark = marks[0] if len(marks) == 1 else _likely_mark(cells, separator, describe)
    if _first(pc.match_substring_regex(cells, f"[{_OTHER[mark]}{_SPACES}−]"), True) >= 0:
        cells = pc.replace_substring_regex(cells, f"[{_OTHER[mark]}{_SPACES}]", "")
        cells = pc.replace_substring(cells, "−", "-")
    return _floats(pc.replace_substring(cells, ",", ".") if mark == "," else cells)


def _likely_mark(cells: Column, separator: str, describe: Callable[[int], str]) -> str:
    """Every mark in these cells has three digits after it, as in 1,234."""
    has_comma, has_point = (pc.match_substring(cells, mark) for mark in ",.")
    comma, point = _first(has_comma, True), _first(has_point, True)
    if point < 0 <= comma and separator == ";":
        return ","
    if comma < 0 and (point < 0 or separator != ";" or _first(has_point, False) < 0):
        return "."
    raise InputError(
        f"{describe(max(comma, point))} may have a decimal mark or a thousands mark. "
        'Name the decimal mark: `decimal="."` or `decimal=","`.'
    )
