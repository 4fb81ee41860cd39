"""Where results go. A file appears whole or not at all, and never in place of an input."""

import csv
import io
import json
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

import click

from fdkit.cli.terminal import inert, say

if TYPE_CHECKING:
    from fdkit.workflow.rows import Digest, Rows

_BY_SUFFIX = {".csv": "csv", ".txt": "csv", "": "csv", ".json": "json", ".parquet": "parquet"}
# Where a spreadsheet, whatever its separator, may start a cell that it would run as a formula.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?![-+]?[\d.]+$)(?=[\s"]*[-=+@])')
_MAYBE_FORMULA = r"(^|[;\t\r\n])[^A-Za-z0-9]*[-=+@]"


@dataclass(frozen=True)
class Destination:
    """`form` is that of `file` or, without one, of standard output."""

    file: Path | None
    form: str
    report: Path | None = None

    @classmethod
    def checked(
        cls, output: Path | None, form: str | None, report: Path | None, *inputs: str | None
    ) -> Self:
        """Refuse, before any work, what could not be written or must not be."""
        if str(report) == "-":
            raise ValueError("--report needs the name of a file.")
        if str(output) == "-":
            output, form = None, form or "csv"
        if output and form in (None, "table"):
            form = _BY_SUFFIX.get(output.suffix.lower())
            if form is None:
                raise ValueError(f"{output}: end the name in .csv, .json or .parquet.")
        if output and report and output.resolve() == report.resolve():
            raise ValueError(f"{output}: -o and --report need different files.")
        for target in filter(None, (output, report)):
            if not target.resolve().parent.is_dir():
                raise ValueError(f"{target}: there is no folder {target.parent}.")
            if any(_is_input(target, source) for source in filter(None, inputs)):
                raise ValueError(f"{target} is, or is inside, the input. Write somewhere else.")
        return cls(output, form or "table", report)

    def deliver(
        self, rows: "Rows", noun: str, how: list[str], remark: str = "", page: str | None = None
    ) -> "Digest":
        """Write the files, then print the data or, for people, the headline and the table."""
        from fdkit.cli.summary import headline, show
        from fdkit.workflow.rows import Digest

        with ExitStack() as files:
            if self.file:
                files.enter_context(atomically(self.file)).write(encoded(rows, self.form))
            if self.report and page is not None:
                files.enter_context(atomically(self.report)).write(page.encode(errors="replace"))
        digest = Digest().add(rows)
        if self.file or self.form == "table":
            show(digest, noun, how, remark)
        else:
            data = encoded(rows, self.form)
            if sys.stdout.isatty():
                data = "\n".join(map(inert, data.decode().split("\n"))).encode()
            click.echo(data, nl=False)
            say(headline(digest, noun, how, remark), err=True)
        return digest


def _is_input(target: Path, source: str) -> bool:
    if source != "-" and Path(source).is_dir():
        return target.resolve().is_relative_to(Path(source).resolve())
    with suppress(OSError, ValueError):
        read = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return target.is_file() and os.path.samestat(read, target.stat())
    return False


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete and on the disk."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
            with path.open("wb") as file:
                yield file
            return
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


def encoded(frame: "Rows", form: str) -> bytes:
    if form == "parquet":
        return bytes(frame.to_parquet(index=False))
    if form == "json":
        records = frame.astype(object).where(frame.notna(), None).to_dict("records")
        return ("[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n").encode()
    return _csv(frame)


def _csv(frame: "Rows") -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc

    cells, end = {}, "\n"
    for name, column in frame.items():
        # Arrow spells numbers, and finds the few cells to look at, many times as fast as pandas.
        text = pa.array(column, from_pandas=True).cast(pa.string())
        cells[name] = text.to_numpy(zero_copy_only=False)
        if column.dtype.kind not in "fiu":
            doubtful = pc.match_substring_regex(text, _MAYBE_FORMULA).fill_null(False)
            for row in doubtful.to_numpy(zero_copy_only=False).nonzero()[0]:
                cells[name][row] = _FORMULA.sub(r"\1'", cells[name][row])
            # The writer quotes a cell that holds a carriage return only if lines end in one.
            end = "\r\n" if pc.any(pc.match_substring(text, "\r")).as_py() else end
    out = io.StringIO(newline="")
    csv.writer(out, lineterminator=end).writerows(chain([cells], zip(*cells.values(), strict=True)))
    return out.getvalue().encode()
