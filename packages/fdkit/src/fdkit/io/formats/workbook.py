"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from datetime import timedelta
from functools import reduce
from itertools import chain
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fdkit.io.formats.streams import check_bytes
from fdkit.io.options import InputError, Options
from fdkit.io.parsing.margins import rows_sheet
from fdkit.io.parsing.sheet import Sheet, duration_text
from fdkit.wording import listed, quoted

# The reader sets memory aside for every cell up to the farthest, filled or not.
_MOST_EMPTY_CELLS = 2_000_000


def read_workbook(data: bytes, options: Options) -> Sheet:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if options.sheet not in (None, *names):
            raise InputError(f"There is no sheet {quoted(options.sheet)}, only {listed(names)}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (
            _load(book, data, n) for n in ([options.sheet] if options.sheet else visible or names)
        )
        first = next(sheets)
        # A cover sheet of a line or two is passed over.
        sheet = next((s for s in chain([first], sheets) if s.height > 2 or s.width > 2), first)
        rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        merged = sheet.merged_cell_ranges if _xlsx_parts(data) else []
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the workbook ({error}).") from None
    # A label merged down the rows belongs to each of them; one merged across is a title.
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            row[left] = rows[top][left]
    note = f"Read {quoted(sheet.name)} of the sheets {listed(names)}; see `sheet`."
    return rows_sheet(rows, options, [note] if len(names) > 1 and not options.sheet else [])


def _xlsx_parts(data: bytes) -> zipfile.ZipFile | None:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    return archive if archive and "xl/workbook.xml" in archive.namelist() else None


def _load(book: CalamineWorkbook, data: bytes, name: str) -> CalamineSheet:
    if archive := _xlsx_parts(data):
        check_bytes(sum(part.file_size for part in archive.infolist()))
        _check_extent(archive, name)
    return book.get_sheet_by_name(name, load_merged_cells=archive is not None)


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse a sheet whose filled cells span a vast and almost empty area."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}"))
        for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == name)
    link = next(link for link in links if link.get("Id") in sheet.attrib.values())
    target = link.attrib["Target"]
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    n_cells = xml.count(b"</c>")
    most = 10 * n_cells + _MOST_EMPTY_CELLS
    # The declared area may also count cells that have only a format, which cost nothing.
    declared = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml)
    if declared and _area(declared[1], declared[2]) <= most:
        return
    letters, row = b"A", b"1"
    for cell in re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', xml):
        letters, row = max(letters, cell[1], key=lambda text: (len(text), text)), cell[2]
    if _area(letters, row) > most:
        raise InputError(
            f"The sheet {quoted(name)} has {n_cells:,} cells, but they reach to row {int(row):,} "
            f"and column {letters.decode()}. Delete the stray cells far from the table."
        )


def _area(letters: bytes, row: bytes) -> int:
    """The number of cells from A1 to this one."""
    return int(row) * reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return duration_text(cell)
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
