"""Call the library function behind a command, and print its result."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fdkit
from fdkit.cli.terminal import echo, noting, say, spelt, width
from fdkit.wording import inert

if TYPE_CHECKING:
    from fdkit.results.result import Result


class _StandardOutput:
    """Takes the rows. A terminal gets their control characters spelt out."""

    def write(self, data: bytes) -> None:
        if sys.stdout is None:
            raise ValueError("Standard output is closed, so the rows cannot be written.")
        if sys.stdout.isatty():
            data = "\n".join(map(inert, data.decode().split("\n"))).encode()
        click.echo(data, nl=False)


def _is_standard_output(output: str) -> bool:
    with suppress(OSError, ValueError, AttributeError):
        if output != os.devnull:
            return os.path.samestat(Path(output).stat(), os.fstat(sys.stdout.fileno()))
    return False


def call(function: str, keywords: dict[str, Any]) -> "Result":
    """The options of a command are the keywords of its function."""
    files, output = list(keywords.pop("files")), keywords["output"]
    if sys.stdin is None and "-" in (*files, keywords.get("reference")):
        raise ValueError("Standard input is closed, so there is nothing to read.")
    keywords["set"] = dict(keywords["set"])
    if keywords["format"] == "table":
        keywords["format"] = None
    piped = keywords["format"] is not None if output is None else output == "-"
    piped = piped or (output is not None and _is_standard_output(output))
    keywords["output"] = _StandardOutput() if piped else output or os.devnull
    with noting() as notes:
        from fdkit.api.run import Caller, caller

        words = click.get_current_context().obj or ()
        token = caller.set(Caller(shlex.join(["fdkit", *words]), spelt))
        try:
            source = files if len(files) > 1 else files[0]
            result: Result = getattr(fdkit, function)(source, **keywords)
        finally:
            caller.reset(token)
        if piped:
            say(result.summary.headline, err=True)
        else:
            echo(result.summary.text(width()))
        notes += result.notes
    return result
