"""What people read in a terminal. Users' text is shown, never obeyed."""

import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import click

from fdkit.cli.flags import as_flags
from fdkit.wording import aligned, inert


def echo(lines: str, *, err: bool = False) -> None:
    """Print text that is already inert, whatever the stream's encoding. A closed one gets none."""
    if (stream := sys.stderr if err else sys.stdout) is not None:
        encoding = stream.encoding or "utf-8"
        click.echo(lines.encode(encoding, "backslashreplace").decode(encoding), err=err)


def say(sentence: str = "", *, err: bool = False) -> None:
    echo(inert(sentence), err=err)


def width() -> int | None:
    """A file or a pipe has no width to wrap at."""
    on_terminal = sys.stdout is not None and sys.stdout.isatty()
    return shutil.get_terminal_size().columns if on_terminal else None


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    echo("\n" + aligned([headings, *rows], width()))


def spelt(message: str) -> str:
    """A message with flags in place of its keywords."""
    return as_flags(message, cast(click.Group, click.get_current_context().find_root().command))


@contextmanager
def noting() -> Iterator[list[str]]:
    """Notes to print at the end, followed by the text of each distinct warning."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield notes
        finally:
            for text in dict.fromkeys(
                [*notes, *(" ".join(str(w.message).split()) for w in caught)]
            ):
                say(f"Note: {spelt(text)}", err=True)
