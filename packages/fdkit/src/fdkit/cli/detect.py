"""``fdkit detect`` and ``fdkit monitor``."""

from typing import Any

import click

from fdkit.cli import options
from fdkit.cli.calling import call

FOUND_OUTLIERS, NOT_ALL_JUDGED = 3, 4


def _exit_code(function: str, fail_on_outlier: bool, keywords: dict[str, Any]) -> int:
    counts = call(function, keywords).counts
    if fail_on_outlier and counts.get("outlier"):
        return FOUND_OUTLIERS
    return NOT_ALL_JUDGED if fail_on_outlier and counts.get("not judged") else 0


@click.command()
@options.files
@options.method_options("detector", "auto")
@click.option("--reference", type=options.SOURCE, help="Judge against these clean curves.")
@options.detection_options
@options.curve_options
@options.layout_options
def detect(fail_on_outlier: bool, **keywords: Any) -> int:
    """Find the odd curves in FILE, and say why.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row, or with --period a log.
    Several files, or a folder, are the parts of one table; - is standard input.
    """
    return _exit_code("detect", fail_on_outlier, keywords)


@click.command()
@options.files
@click.option("--since", metavar="DATE", help="Judge each period from this day on.")
@options.method_options("detector", "auto")
@options.detection_options
@options.layout_options
def monitor(fail_on_outlier: bool, **keywords: Any) -> int:
    """Judge the latest period of a log by those before it.

    The log is the only state. An unfinished period is judged on the readings that it has.
    """
    return _exit_code("monitor", fail_on_outlier, keywords)
