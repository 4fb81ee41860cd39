"""The options that commands share."""

import ast
import math
from collections.abc import Callable
from typing import Any, get_args

import click

from fdkit.io.options import DateStyle, Period, StampEdge

SOURCE = click.Path(exists=True, allow_dash=True)
_TARGET = click.Path(dir_okay=False, allow_dash=True, readable=False)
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
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError):
        return name, _WORDS.get(value.lower(), value)


def _threshold(text: str) -> str | float:
    return text if text[:1].isalpha() else share(text)


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def method_options(kind: str, default: str) -> Callable[[Any], Any]:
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
            multiple=True,
            type=_setting,
            metavar="NAME=VALUE",
            help="A parameter of the method; may be repeated.",
        ),
    )


files = click.argument("files", nargs=-1, required=True, type=SOURCE, metavar="FILE...")

detection_options = _together(
    click.option(
        "--threshold",
        type=_threshold,
        metavar="RULE_OR_SHARE",
        help="Cut by a thresholder, or flag this share. By default the method's own fence.",
    ),
    click.option("--alpha", type=share, metavar="SHARE", help="The false-alarm rate."),
    click.option(
        "--group-by",
        multiple=True,
        metavar="COL",
        help="Judge each group apart; for a log also weekend or month. May be repeated.",
    ),
    click.option(
        "--context/--no-context",
        default=True,
        help="Judge each period of a log by its expected curve, or as a plain curve.",
    ),
    click.option(
        "--covariate", multiple=True, metavar="COL", help="What drives a log, such as temperature."
    ),
    click.option(
        "--holidays", metavar="CODE_OR_FILE", help="Such as US or AU-VIC, or a file of dates."
    ),
    click.option("--episodes", type=_TARGET, help="Write the changes that last."),
    click.option(
        "--min-effect", type=share, metavar="SHARE", help="The least change that is an episode."
    ),
    click.option(
        "--fail-on-outlier",
        is_flag=True,
        help="Exit with 3 if a curve is flagged, else with 4 if one could not be judged.",
    ),
)

output_options = _together(
    click.option("-o", "--output", type=_TARGET, help="Write every row: .csv, .json, .parquet."),
    click.option(
        "--format",
        type=click.Choice(["table", "csv", "json"], case_sensitive=False),
        help="The form of -o, or else of standard output.",
    ),
    click.option("--report", type=_TARGET, help="Write a self-contained HTML page."),
)

file_options = _together(
    click.option("--drop", multiple=True, metavar="COL", help="Leave it out; none keeps all."),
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
)

# For tables that are not logs.
curve_options = _together(
    click.option("--transpose", is_flag=True, help="Each column is a curve."),
    click.option(
        "--rescale-time", is_flag=True, help="Stretch runs of unequal length to one grid."
    ),
)

# All that `detect`, `monitor` and `cluster` share.
layout_options = _together(
    click.option(
        "--transform",
        multiple=True,
        metavar="NAME",
        help="Prepare the curves by this transformer; may be repeated.",
    ),
    click.option("--smooth", is_flag=True, help="Smooth the curves first."),
    click.option(
        "--derivative",
        type=click.IntRange(min=0),
        default=0,
        metavar="ORDER",
        help="Use this derivative of the smoothed curves.",
    ),
    output_options,
    click.option("--scheduler", metavar="ADDRESS", help="Work in blocks on this Dask scheduler."),
    click.option("--id", metavar="COL", help="The column of the curves' or series' names."),
    click.option("--time", metavar="COL", help="The column of times, in a long file or log."),
    click.option(
        "--value", multiple=True, metavar="COL", help="The column of values; more are channels."
    ),
    click.option("--channel", metavar="COL", help="The column that names each row's channel."),
    click.option("--each-column", is_flag=True, help="Each column of a log is a series."),
    click.option(
        "--period", type=click.Choice(get_args(Period)), help="Fold a log into such curves."
    ),
    click.option("--step", metavar="LENGTH", help="Average a log over steps such as 15min."),
    click.option(
        "--stamps",
        type=click.Choice(get_args(StampEdge)),
        help="Whether a stamp starts or ends its interval.",
    ),
    click.option("--cumulative/--no-cumulative", default=None, help="Is the log a running total?"),
    click.option("--timezone", metavar="ZONE", help="Move UTC stamps to this zone's clock."),
    click.option("--dates", type=click.Choice(get_args(DateStyle)), help="How dates are written."),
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
    file_options,
)
