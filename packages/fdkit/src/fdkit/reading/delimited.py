"""CSV and TSV files."""

import codecs
import csv
import io
from collections import deque
from functools import partial
from itertools import accumulate, islice
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv
from clevercsv import Detector

from fd_core.arrays import IntArray
from fdkit.reading.options import InputError, Options, check_size
from fdkit.reading.sheet import (
    HEAD_ROWS,
    Column,
    Sheet,
    extent,
    joined,
    text_sheet,
    title_note,
    title_rows,
)
from fdkit.wording import counted

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BYTES_FOR_ENCODING = 1 << 23
_SEPARATORS = [",", ";", "\t", "|"]


def read_delimited(data: bytes, options: Options) -> Sheet:
    data = _as_utf8(data, options.encoding).removeprefix(codecs.BOM_UTF8)
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise InputError(f"Line {line} holds a NUL character: the file is damaged, or not text.")
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    lines = list(islice(stream, HEAD_ROWS + (options.skip_rows or 0)))
    check_size(1, max((line.count(mark) for line in lines for mark in _SEPARATORS), default=0) // 2)
    separator = options.separator or _sniffed(lines[options.skip_rows :])
    reader = csv.reader(lines, delimiter=separator)
    try:
        parsed = [(row, reader.line_num) for row in reader]
        head = [row for row, _ in parsed]
        start = title_rows(head, options)
        if start >= len(head):
            raise InputError(f"There is nothing after row {start}.")
        offset = len("".join(lines[: parsed[start - 1][1]]).encode()) if start else 0
        columns, rows, notes = _cells(pa.py_buffer(data)[offset:], separator, head[start:], start)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"This is not a table in CSV form ({error}).") from None
    return text_sheet(columns, rows, separator, title_note(head[:start]) + notes)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    name = (
        encoding
        or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=_BYTES_FOR_ENCODING)[
            "encoding"
        ]
    )
    if name is None:
        raise InputError("This is not text, xlsx, Parquet or .npy. If it is text, pass --encoding.")
    try:
        if name != "utf-8":
            return data.decode(name).encode()
        # Checked in pieces, as two more copies of a large file cost more than parsing it.
        deque(codecs.iterdecode(iter(partial(io.BytesIO(data).read, 1 << 16), b""), name), 0)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read the text ({error}): pass the right --encoding.") from None
    return data


def _sniffed(lines: list[str]) -> str:
    # The sniffer types every cell, so it gets a few thousand characters of the first rows and last.
    lines = [line.strip("\r\n") for line in lines if line.strip()]
    enough = max(2, sum(size < 4000 for size in accumulate(map(len, reversed(lines)))))
    sample = "\n".join(lines[:-enough][:2] + lines[-enough:])
    dialect = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    return str(dialect.delimiter) if dialect and dialect.delimiter else ";"


def _cells(
    data: Any, separator: str, head: list[list[str]], start: int
) -> tuple[list[Column], IntArray, list[str]]:
    """Every row as text, with its number. Arrow hands back the rows of another length."""
    lengths = np.bincount([len(row) for row in head if row] or [1])
    width, uneven = int(lengths.argmax()), {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = next(csv.reader([row.text], delimiter=separator))
        return "skip"

    names = [str(number) for number in range(width)]
    block = max(1 << 22, 256 * width)  # a block must hold a row; small ones reuse their memory
    table = pyarrow.csv.read_csv(
        data,
        # Rows are numbered only when one thread reads them.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    rows = np.arange(len(table) + len(uneven)) + start + 1
    if not uneven:
        return table.columns, rows, []
    first = len(head[0])
    if first == width - 1 and head[0][0].strip() and all(extent(row) == width for row in head[1:]):
        raise InputError(
            f"Row {start + 1} has {counted(first, 'cell')}, but the rows below have {width}. Add "
            "the missing heading or, if the commas are decimal commas, pass --separator ';'."
        )
    limit = max(width, first)
    for at, cells in uneven.items():
        if extent(cells) > limit:
            raise InputError(
                f"Row {rows[at]} has {extent(cells)} cells, but the table has {limit} columns. "
                f"Is there a {separator!r} inside a cell? A title can be passed with --skip-rows."
            )
    is_uneven = np.zeros(len(rows), dtype=bool)
    is_uneven[list(uneven)] = True
    order = np.empty_like(rows)
    order[np.argsort(is_uneven, kind="stable")] = np.arange(len(rows))
    columns = []
    for at in range(limit):
        even = table.column(at) if at < width else pa.repeat("", len(table))
        rest = pa.array([cells[at] if at < len(cells) else "" for cells in uneven.values()])
        columns.append(joined([even, rest]).take(order))
    short = [rows[at] for at, cells in uneven.items() if 0 < len(cells) < extent(head[0])]
    short = [row for row in short if extent(uneven[row - start - 1])]
    note = f"Took the last cells of {counted(len(short), 'short row')} as empty"
    return columns, rows, [f"{note} (first: row {short[0]})."] if short else []
