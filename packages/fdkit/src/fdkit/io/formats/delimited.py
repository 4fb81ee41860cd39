"""CSV and TSV files. Python reads the first rows to find the table, and Arrow reads the rest."""

import csv
import io
import re
from itertools import accumulate, islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fdkit.io.formats.encoding import as_utf8
from fdkit.io.formats.records import data_record_type, read_records
from fdkit.io.options import MAX_POINTS, InputError, Options, check_size
from fdkit.io.parsing.margins import Head, body_sheet, extent, find_head, is_word
from fdkit.io.parsing.numbers import is_number
from fdkit.io.parsing.sheet import HEAD_ROWS, MISSING, Column, Sheet, concatenate
from fdkit.wording import counted

_SEPARATORS = [",", ";", "\t", "|"]
_HEAD_CHARACTERS = 100_000
_PADDING = re.compile(rb"(?m)^ +| +(?= |\r?$)")
_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?")
# Below this size text costs nothing, and keeps every cell as typed for the messages.
TYPED_BYTES = 1 << 20


def read_delimited(data: bytes, options: Options, typed: bool = True) -> Sheet:
    data, notes = as_utf8(data, options.encoding)
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise InputError(f"Line {line} holds a NUL character: the file is damaged, or not text.")
    lines = _first_lines(data, options)
    separator = options.separator or _sniff_separator(lines[options.skip_rows :])
    if separator == " ":
        data = _PADDING.sub(b"", data)
        lines = _first_lines(data, options)
    if (width := max((line.count(separator) for line in lines), default=0)) > MAX_POINTS + 100:
        check_size(1, width)
    try:
        reader = csv.reader(_uncomment_header(lines, separator), delimiter=separator)
        parsed = [(row, reader.line_num) for row in reader]
        rows = [row for row, _ in parsed]
        if code := data_record_type(rows):
            records = csv.reader(io.StringIO(data.decode(), newline=""), delimiter=separator)
            return read_records(records, code, separator, options)
        head = find_head(rows, options)
        head.notes.extend(notes)
        body = pa.py_buffer(data)[len("".join(lines[: parsed[head.body - 1][1]]).encode()) :]
        sample = [row for row in rows[head.body :] if row]
        columns = None
        if typed and len(data) > TYPED_BYTES and sample and not options.transpose:
            columns = _typed_columns(body, b'"' in data, separator, head, sample, options)
        columns = columns or _text_columns(body, separator, head, sample)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"This is not a table in CSV form ({error}).") from None
    if len(last := columns[-1]) and last.type == pa.string():
        _check_quotes([last[-1].as_py()], head.body + len(last), separator, len(columns))
    return body_sheet(head, columns, options, separator)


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


def _uncomment_header(lines: list[str], separator: str) -> list[str]:
    """numpy.savetxt writes "# " before a header. Other comments lose their separators."""
    count = next((at for at, line in enumerate(lines) if not line.startswith("# ")), 0)
    if not count:
        return lines
    comments = [line.replace(separator, "_") for line in lines[:count]]
    if (last := lines[count - 1][2:]).count(separator) == lines[-1].count(separator) > 0:
        above_numbers = is_number(lines[count].split(separator)[0])
        comments[-1] = last if above_numbers else lines[count - 1]
    return comments + lines[count:]


def _sniff_separator(lines: list[str]) -> str:
    lines = [line.strip("\r\n") for line in lines if line.strip()]
    middle = lines[len(lines) // 2] if lines else ""
    marks = [mark for mark in _SEPARATORS if mark in middle]
    words = middle.split()
    if not marks and len(words) > 1 and is_number(words[-1]) and not is_number(middle):
        return " " if len(words) > 2 or is_number(words[0]) else ";"
    # The sniffer needs whole rows and types every cell, which is too slow for long ones.
    if len(middle) > 400 and marks:
        return max(marks, key=lambda mark: middle.count(mark) * (0.3 if mark == "," else 1))
    enough = max(2, sum(size < 4000 for size in accumulate(map(len, reversed(lines)))))
    sample = "\n".join(lines[:-enough][:2] + lines[-enough:])
    if len(marks) == 1 == sum(mark in sample for mark in _SEPARATORS) and not is_number(middle):
        return marks[0]  # the sniffer may choose none where many cells are empty
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=_SEPARATORS) if sample else None
    return str(dialect.delimiter) if dialect and dialect.delimiter else ";"


def _parse(
    body: Any, types: list[Any], threads: bool, parse: dict[str, Any], **convert: Any
) -> list[Column]:
    names = list(map(str, range(len(types))))
    # Small blocks stay in the cache, but each makes an array for every column.
    block = max(1 << 22, 4096 * len(types))
    table = pyarrow.csv.read_csv(
        body,
        pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=block),
        pyarrow.csv.ParseOptions(ignore_empty_lines=False, **parse),
        pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), **convert),
    )
    return list(table.columns)


def _typed_columns(
    body: Any, quotes: bool, separator: str, head: Head, sample: list[list[str]], options: Options
) -> list[Column] | None:
    """The body with numbers and ISO stamps parsed by Arrow, or None if a cell does not fit."""
    mark = options.decimal or ("," if separator == ";" else ".")
    other = "." if mark == "," else ","
    if any(is_number(cell) for row in (head.top, *sample[:3]) for cell in row if other in cell):
        return None  # all the cells must settle which mark is the decimal one
    # Leading zeros and many digits are those of a name, which must stay as typed.
    plain = re.compile(rf" *-?(0|[1-9]\d{{0,8}})([{mark}]\d+)?([eE][-+]?\d+)? *|NA|NaN|nan|")
    named = options.named_columns - {name.casefold() for name in options.value + options.covariate}
    number, stamp, text = pa.float64(), pa.timestamp("us"), pa.string()
    types = []
    for at, (heading, *cells) in enumerate(zip_longest(head.top, *sample[:3], fillvalue="")):
        is_label = not at or heading.casefold() in named or str(at + 1) in named
        if options.period and is_word(heading) and all(map(_ISO_STAMP.fullmatch, cells)):
            types.append(stamp)
        elif not is_label and any(cells) and all(map(plain.fullmatch, cells)):
            types.append(number)
        else:
            types.append(text)
    absent = {spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title)}
    parse = {"delimiter": separator, "newlines_in_values": quotes}
    try:
        return _parse(
            body,
            types,
            True,
            parse,
            decimal_point=mark,
            null_values=[*absent, "NaN", *options.missing],
        )
    except pa.ArrowInvalid:
        return None


def _check_quotes(cells: list[str], row: int, separator: str, width: int) -> None:
    if any("\n" in cell and cell.count(separator) >= max(2, width - 1) for cell in cells):
        raise InputError(f"Row {row} opens a quote, and the rows below end up inside it.")


def _text_columns(body: Any, separator: str, head: Head, sample: list[list[str]]) -> list[Column]:
    """The body as text, with short rows padded. A note on those is added to `head`."""
    first = len(head.top)
    width, uneven = int(np.bincount([first, *map(len, sample)]).argmax()), {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = next(csv.reader([row.text], delimiter=separator))
        return "skip"

    if not body.size:
        return [pa.array([], pa.string())] * first
    parse = {"delimiter": separator, "newlines_in_values": True, "invalid_row_handler": set_aside}
    even = _parse(body, [pa.string()] * width, False, parse)  # only one thread numbers the rows
    if sample and head.top[0] and all(extent(row) == first + 1 for row in sample):
        raise InputError(
            f"Row {head.row + 1} has {counted(first, 'cell')}, but those below have {first + 1}. "
            'Add the missing heading or, if the commas are decimal commas, pass `separator=";"`.'
        )
    limit, height = max(width, first), len(even[0])
    even += [pa.repeat("", height)] * (limit - width)
    for at, cells in uneven.items():
        _check_quotes(cells, head.body + at + 1, separator, width)
        if extent(cells) > limit:
            raise InputError(
                f"Row {head.body + at + 1} has {extent(cells)} cells, but the table has {limit} "
                f"columns. Is there a {separator!r} inside a cell? If the table starts lower "
                "down, pass `skip_rows`."
            )
    if not uneven:
        return even
    # A row of one cell is a remark, or else a curve that is reported as having no data.
    headings = extent(head.top)
    if short := [at for at, cells in uneven.items() if len(cells) < headings and extent(cells) > 1]:
        note = f"Took the last cells of {counted(len(short), 'short row')} as empty"
        head.notes.append(f"{note} (first: row {head.body + short[0] + 1}).")
    is_uneven = np.zeros(height + len(uneven), dtype=bool)
    is_uneven[list(uneven)] = True
    order = np.argsort(np.argsort(is_uneven, kind="stable"))
    padded = [(cells + [""] * limit)[:limit] for cells in uneven.values()]
    return [
        concatenate([column, pa.array(rest, pa.string())]).take(order)
        for column, rest in zip(even, zip(*padded, strict=True), strict=True)
    ]
