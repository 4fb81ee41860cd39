"""The options that commands share."""

import ast
import math
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from fdkit.io.options import DateStyle, Period

F = TypeVar("F", bound=Callable[..., Any])

SOURCE = click.Path(exists=True, allow_dash=True)
_TARGET = click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path)
_WORDS = {"true": True, "false": False, "none": None}


def share(text: str) -> float:
    """0.2 or 20%."""
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < 1:
        raise click.BadParameter(f"{text!r} is not a share, such as 0.05 or 5%.")
    return value


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not name:
        raise click.BadParameter(f"write NAME=VALUE, such as factor=3; got {text!r}.")
    try:
        return name.replace("-", "_"), ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name.replace("-", "_"), _WORDS.get(value.lower(), value)


def settings_by_owner(
    settings: tuple[tuple[str, Any], ...], *owners: str
) -> Mapping[str, dict[str, Any]]:
    """The method's own settings under "", and those written OWNER.NAME under each owner."""
    found: dict[str, dict[str, Any]] = {owner: {} for owner in ("", *owners)}
    for name, value in settings:
        owner, _, parameter = name.rpartition(".")
        if owner not in found:
            owner, parameter = "", name
        found[owner][parameter] = value
    return found


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def method_options(kind: str, default: str) -> Callable[[F], F]:
    return _together(
        click.option(
            "--method",
            default=default,
            show_default=True,
            metavar="NAME",
            help=f"The {kind}; 'fdkit methods' lists them.",
        ),
        click.option(
            "--set",
            "settings",
            multiple=True,
            type=_setting,
            metavar="NAME=VALUE",
            help="A parameter of the method; may be repeated.",
        ),
    )


def preparation_options(command: F) -> F:
    return _together(
        click.option("--smooth", is_flag=True, help="Smooth the curves first."),
        click.option(
            "--derivative",
            type=click.IntRange(min=0),
            default=0,
            metavar="ORDER",
            help="Use this derivative of the smoothed curves.",
        ),
    )(command)


def output_options(command: F) -> F:
    return _together(
        click.option(
            "-o", "--output", type=_TARGET, help="Write every row: .csv, .json, .parquet."
        ),
        click.option(
            "--format",
            "form",
            type=click.Choice(["table", "csv", "json"], case_sensitive=False),
            help="The form of -o, or else of standard output.",
        ),
    )(command)


report_option = click.option("--report", type=_TARGET, help="Write a self-contained HTML page.")

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work in blocks on this Dask scheduler."
)


def shape_options(command: F) -> F:
    return _together(
        click.option("--transpose", is_flag=True, help="Each column is a curve."),
        click.option("--id", metavar="COL", help="The column of the curves' names."),
        click.option("--time", metavar="COL", help="The column of times, in a long file or log."),
        click.option(
            "--value", multiple=True, metavar="COL", help="The column of values; more are channels."
        ),
        click.option("--channel", metavar="COL", help="The column that names each row's channel."),
        click.option(
            "--period", type=click.Choice(get_args(Period)), help="Fold a log into such curves."
        ),
        click.option("--step", metavar="LENGTH", help="Average a log over steps such as 15min."),
        click.option("--timezone", metavar="ZONE", help="Move UTC stamps to this zone's clock."),
        click.option(
            "--dates", type=click.Choice(get_args(DateStyle)), help="How dates are written."
        ),
        click.option(
            "--max-missing",
            type=share,
            default="20%",
            show_default=True,
            metavar="SHARE",
            help="A curve that lacks more is not judged.",
        ),
        click.option(
            "--max-gap",
            type=click.IntRange(min=0),
            metavar="N",
            help="Nor is one that lacks more values in a row.",
        ),
    )(command)


def file_options(command: F) -> F:
    return _together(
        click.option("--header/--no-header", default=None, help="Is the first row a header?"),
        click.option("--names/--no-names", default=None, help="Is the first column labels?"),
        click.option(
            "--skip-rows", type=click.IntRange(min=0), metavar="N", help="Rows above the table."
        ),
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
        click.option("--separator", type=_separator, metavar="CHAR", help="Such as ';' or tab."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--missing", multiple=True, metavar="CODE", help="Stands for no value: -999."),
        click.option("--encoding", metavar="NAME", help="Such as cp1250 or shift_jis."),
    )(command)


def command_line() -> str:
    """The command being run, to be pasted into a shell."""
    return shlex.join(["fdkit", *(click.get_current_context().obj or ())])
