"""Files of typed records, in which a code in the first cell says what the row holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from fdkit.io.options import InputError, Options
from fdkit.io.parsing.sheet import Sheet, strip_text
from fdkit.wording import counted, quoted


def data_record_type(head: Sequence[Sequence[str]]) -> str | None:
    """The code of the long rows, if rows of other codes and other lengths stand above them."""
    rows = [row for row in head if row]
    if len(rows) < 4 or not all(row[0].isdecimal() for row in rows):
        return None
    code = max(rows, key=len)[0]
    shortest = min(len(row) for row in rows if row[0] == code)
    others = [len(row) for row in rows if row[0] != code]
    repeats = Counter(row[0] for row in rows)[code] > 1
    return code if repeats and rows[0][0] != code and 2 * max(others) < shortest else None


def read_records(rows: Iterable[list[str]], code: str, separator: str, options: Options) -> Sheet:
    """The rows of type `code`, each named in its first cell after the record that heads it."""
    if not options.period:
        raise InputError(
            f"The first cell of each row is a record type. If the rows of type {quoted(code)} "
            'are the days of a meter, pass `period="day"`.'
        )
    data: list[list[str]] = []
    numbers, headers = [], []
    header: list[str] = []
    for number, row in enumerate(rows, 1):
        if row[:1] == [code]:
            data.append(row)
            numbers.append(number)
            headers.append(tuple(header))
        elif row and (not data or row[0] == header[0]):
            header = row
    distinct = list(dict.fromkeys(headers))
    varying = [cells for cells in zip_longest(*distinct, fillvalue="") if len(set(cells)) > 1]
    names = {
        h: " ".join(dict.fromkeys(c[at] for c in varying)) or code for at, h in enumerate(distinct)
    }
    if np.ptp(list(map(len, data))) > len(data[0]) / 4:
        raise InputError(
            f"The rows of type {quoted(code)} differ in length: split the file by step."
        )
    for row, heading in zip(data, headers, strict=True):
        row[0] = names[heading]
    cells = list(zip_longest(*data, fillvalue=""))
    columns = [strip_text(pa.array(column[1:], pa.string())) for column in cells]
    top = [column[0].strip() for column in cells]
    note = f"Read the {counted(len(data), 'record')} of type {quoted(code)}, and no others."
    return Sheet(top, columns, np.array(numbers), False, separator, notes=(note,))
