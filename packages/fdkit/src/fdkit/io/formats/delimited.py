"""CSV and TSV files."""

import csv
import io
import re
from itertools import accumulate, islice
from typing import Any

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from fd_core.arrays import IntArray
from fdkit.io.options import InputError, Options, check_size
from fdkit.io.parsing.margins import extent, text_sheet, title_note, title_rows
from fdkit.io.parsing.numbers import is_number
from fdkit.io.parsing.sheet import HEAD_ROWS, Column, Sheet, joined
from fdkit.wording import counted

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_HEAD_CHARACTERS = 100_000
_PADDING = re.compile(rb"(?m)^ +| +(?= |\r?$)")


def read_delimited(data: bytes, options: Options) -> Sheet:
    data = _as_utf8(data, options.encoding)
    if re.match(rb"# -?\d", data):  # the header that numpy.savetxt writes
        data = data[2:]
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise InputError(f"Line {line} holds a NUL character: the file is damaged, or not text.")
    lines = _first_lines(data, options)
    check_size(1, max((line.count(mark) for line in lines for mark in _SEPARATORS), default=0) // 2)
    separator = options.separator or _sniffed(lines[options.skip_rows :])
    if separator == " ":
        data = _PADDING.sub(b"", data)
        lines = _first_lines(data, options)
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
        or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    )
    if name is None:
        raise InputError("This is not text, xlsx, Parquet or .npy. If it is text, pass --encoding.")
    if name == "ascii" and not encoding:  # already UTF-8, and large logs nearly always are
        return data
    try:
        return data.decode(name).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read the text ({error}): pass the right --encoding.") from None


def _first_lines(data: bytes, options: Options) -> list[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    skipped = list(islice(stream, min(options.skip_rows or 0, len(data))))
    head: list[str] = []
    size = 0
    while size < _HEAD_CHARACTERS and len(head) < HEAD_ROWS and (line := stream.readline()):
        head.append(line)
        size += len(line)
    # Long rows fill that quickly. As many again outnumber those of a title.
    return [*skipped, *head, *islice(stream, min(len(head) + 4, HEAD_ROWS - len(head)))]


def _sniffed(lines: list[str]) -> str:
    lines = [line.strip("\r\n") for line in lines if line.strip()]
    middle = lines[len(lines) // 2] if lines else ""
    # In a long row the separator is plain from its count. Commas may also be decimal marks.
    mark = max("\t;|", key=middle.count)
    if middle.count(mark) <= 20:
        mark = ","
    if middle.count(mark) >= 200:
        return mark
    words = middle.split()
    spaced = len(words) > 2 and all(map(is_number, words[-2:])) and not is_number(middle)
    if spaced and not any(mark in middle for mark in _SEPARATORS):
        return " "
    # The sniffer types every cell, so it gets a few thousand characters of the first rows and last.
    enough = max(2, sum(size < 4000 for size in accumulate(map(len, reversed(lines)))))
    sample = "\n".join(lines[:-enough][:2] + lines[-enough:])
    found = [mark for mark in _SEPARATORS if mark in sample]
    if len(found) == 1 and found[0] in middle and not is_number(middle):
        return found[0]
    from clevercsv import Detector  # importing it takes longer than reading most files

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
    # Small blocks reuse their memory, but each makes an array for every column.
    block = min(max(1 << 22, 8192 * width), 1 << 30)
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
    last = [column[-1].as_py() for column in table.columns[-1:] if len(table)]
    for at, cells in (*uneven.items(), (len(rows) - 1, last)):
        if any("\n" in cell and cell.count(separator) >= max(2, width - 1) for cell in cells):
            raise InputError(f"Row {rows[at]} opens a quote, and the rows below end up inside it.")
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
    padded = [(cells + [""] * limit)[:limit] for cells in uneven.values()]
    even = [*table.columns, *[pa.repeat("", len(table))] * (limit - width)]
    columns = [
        joined([column, pa.array(rest, pa.string())]).take(order)
        for column, rest in zip(even, zip(*padded, strict=True), strict=True)
    ]
    headings = extent(head[0])
    # A row of one cell is a remark, or else a curve that is reported as having no data.
    short = [
        rows[at] for at, cells in uneven.items() if len(cells) < headings and extent(cells) > 1
    ]
    note = f"Took the last cells of {counted(len(short), 'short row')} as empty"
    return columns, rows, [f"{note} (first: row {short[0]})."] if short else []
