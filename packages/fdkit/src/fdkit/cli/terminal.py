"""What people read: sentences, tables and progress. Users' text is shown, never obeyed."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import click

from fdkit.cli.flags import as_flags

# Control characters, and those that reorder the text round them.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: object) -> str:
    r"""Text with its control characters spelt out.

    Examples
    --------
    >>> print(inert("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return _ACTIVE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def _printable(text: object, err: bool = False) -> str:
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    return inert(text).encode(encoding, "backslashreplace").decode(encoding)


def say(sentence: str = "", *, err: bool = False) -> None:
    click.echo(_printable(sentence, err), err=err)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    # A file or a pipe has no width to wrap at.
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n" + "\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def noting() -> Iterator[list[str]]:
    """Notes to print at the end, which gain the text of each distinct warning."""
    notes: list[str] = []

    def note(message: Warning | str, *_: object, **__: object) -> None:
        if (text := " ".join(str(message).split())) not in notes:
            notes.append(text)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = note
            yield notes
    finally:
        for text in notes:
            commands = cast(click.Group, click.get_current_context().find_root().command)
            say(f"Note: {as_flags(text, commands)}", err=True)
