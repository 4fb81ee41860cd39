"""``fdkit threshold``."""

from typing import Any

import click

from fdkit.cli import options
from fdkit.cli.calling import call


@click.command()
@options.files
@options.method_options("thresholder", "tail")
@click.option("--id", metavar="COL", help="The column of names.")
@click.option("--value", multiple=True, metavar="COL", help="A column of scores; by default all.")
@options.output_options
@options.file_options
def threshold(**keywords: Any) -> None:
    """Find the cut in a column of outlier scores, or in several.

    Higher scores are odder. Several columns are scaled and combined into one.
    """
    call("threshold", keywords)
