"""``fdkit cluster``."""

from typing import Any

import click

from fdkit.cli import options
from fdkit.cli.calling import call


@click.command()
@options.files
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="Clusters; chosen by default.")
@options.method_options("clusterer", "kmeans")
@click.option(
    "--max-k",
    type=click.IntRange(2, 100),
    default=8,
    show_default=True,
    metavar="N",
    help="The most clusters to try.",
)
@click.option(
    "--criterion",
    type=click.Choice(["silhouette", "calinski_harabasz", "bic", "icl"]),
    help="How to choose; by default BIC for a mixture, else the silhouette.",
)
@options.curve_options
@options.layout_options
def cluster(**keywords: Any) -> None:
    """Find the groups of curves in FILE.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row, or with --period a log.
    Several files, or a folder, are the parts of one table; - is standard input.
    """
    call("cluster", keywords)
