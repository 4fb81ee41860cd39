"""Where results go. A file appears whole or not at all, and never in place of an input."""

import errno
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from fdkit.results.rows import Rows

FilePath: TypeAlias = str | os.PathLike[str]
Format: TypeAlias = Literal["csv", "json", "parquet"]

_BY_SUFFIX = {".csv": "csv", ".txt": "csv", "": "csv", ".json": "json", ".parquet": "parquet"}
# Where a spreadsheet, whatever its separator, may start a cell that it would run as a formula.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?![-+]?[\d.]+$)(?=[\s"]*[-=+@])')
_MAYBE_FORMULA = r"(^|[;\t\r\n])[^A-Za-z0-9]*[-=+@]"
_ROWS_AT_ONCE = 1 << 17


def format_of(target: FilePath | IO[bytes], given: str | None = None) -> str:
    if given not in (None, *_BY_SUFFIX.values()):
        raise ValueError("`format` must be csv, json or parquet.")
    if given or not isinstance(target, str | os.PathLike):
        return given or "csv"
    if (found := _BY_SUFFIX.get(Path(target).suffix.lower())) is None:
        raise ValueError(f"{target}: end the name in .csv, .json or .parquet.")
    return found


def check_targets(targets: Mapping[str, object], inputs: Iterable[object]) -> None:
    """Refuse, before any work, what could not be written or must not be. Targets are by keyword."""
    sources = [
        os.fspath(item)
        for given in inputs
        for item in (given if isinstance(given, list | tuple) else [given])
        if isinstance(item, str | os.PathLike)
    ]
    seen: dict[Path, str] = {}
    for keyword, given in targets.items():
        if not isinstance(given, str | os.PathLike) or given == os.devnull:
            continue
        target = Path(given)
        if str(target) == "-" or target.is_dir():
            raise ValueError(f"`{keyword}` needs the name of a file.")
        if (other := seen.setdefault(target.resolve(), keyword)) != keyword:
            raise ValueError(f"{target}: `{other}` and `{keyword}` need different files.")
        if not target.resolve().parent.is_dir():
            raise ValueError(f"{target}: there is no folder {target.parent}.")
        if any(_is_input(target, source) for source in sources):
            raise ValueError(f"{target} is, or is inside, the input. Write somewhere else.")
        _require_writable(target)


def _is_input(target: Path, source: str) -> bool:
    if source != "-" and Path(source).is_dir():
        return target.resolve().is_relative_to(Path(source).resolve())
    with suppress(OSError, ValueError):
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return target.is_file() and os.path.samestat(read, target.stat())
    return False


def _require_writable(path: Path) -> None:
    """Renaming over a file needs no right to write to it, and root has every right."""
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise PermissionError(errno.EACCES, "not written (the file is read-only)", str(path))


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a name for a file that is already open, such as /dev/stdout."""
    descriptor = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path))
    return bool(descriptor) or (path.exists() and not path.is_file())


@contextmanager
def atomically(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete and on the disk."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if _is_stream(path):
            with path.open("ab") as file:
                yield file
            return
        _require_writable(path)
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, f"not written ({error.strerror})", str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def row_writer(file: IO[bytes], form: str) -> Iterator[Callable[[Rows], None]]:
    """A function that appends batches of rows, of which there must be at least one."""
    started, parquet = False, None

    def write(rows: Rows) -> None:
        nonlocal started, parquet
        if form == "parquet":
            import pyarrow.parquet as pq

            parquet = parquet or pq.ParquetWriter(file, rows.schema)
            parquet.write_table(rows)
            return
        if form == "csv" and not started:
            file.write(f"{','.join(rows.column_names)}\n".encode())
            started = True
        for batch in filter(len, rows.to_batches(_ROWS_AT_ONCE)):
            opening = b",\n" if started else b"[\n"
            file.write(_csv(batch) if form == "csv" else opening + _json(batch))
            started = True

    try:
        yield write
    finally:
        if parquet is not None:
            parquet.close()
    if form == "json":
        file.write(b"\n]\n" if started else b"[]\n")


def _json(batch: Any) -> bytes:
    return ",\n".join(json.dumps(record, default=str) for record in batch.to_pylist()).encode()


def _csv(batch: Any) -> bytes:
    """Arrow's own writer quotes every text, which would change what scripts search for."""
    cells = [
        _csv_text(column) if pa.types.is_string(column.type) else column.cast(pa.string())
        for column in batch.columns
    ]
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
    return bytes(text[0].as_buffer()) + b"\n"


def _csv_text(column: Any) -> Any:
    """Quote where it is needed, and keep a spreadsheet from running a cell as a formula."""
    doubtful = pc.match_substring_regex(column, f'[,"\r\n]|{_MAYBE_FORMULA}').fill_null(False)
    texts = []
    for text in column.filter(doubtful).to_pylist():
        text = _FORMULA.sub(r"\1'", text)
        texts.append('"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text)
    return pc.replace_with_mask(column, doubtful, pa.array(texts, pa.string())) if texts else column
