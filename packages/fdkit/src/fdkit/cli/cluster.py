"""``fdkit cluster``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fdkit.cli import options
from fdkit.cli.detect import show_not_judged
from fdkit.cli.output import Columns, Destination
from fdkit.cli.terminal import MOST_ROWS, noting_warnings, progress, show_rest, show_table, stage
from fdkit.wording import counted

if TYPE_CHECKING:
    from fdkit.findings import Clustering


@click.command()
@click.argument("file", type=options.SOURCE)
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="Clusters; chosen by default.")
@options.method_options("clusterer", "kmeans")
@click.option(
    "--max-k",
    type=click.IntRange(min=2),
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
@options.preparation_options
@options.output_options
@options.report_option
@options.shape_options
@options.file_options
def cluster(
    file: str,
    k: int | None,
    method: str,
    settings: tuple[tuple[str, Any], ...],
    max_k: int,
    criterion: str | None,
    smooth: bool,
    derivative: int,
    output: Path | None,
    form: str | None,
    report: Path | None,
    **layout: Any,
) -> None:
    """Find the groups of curves in FILE.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row; - is standard input.
    """
    destination = Destination.checked(output, form, report, file)
    with noting_warnings() as warned:
        from fdkit.analysis import clustering
        from fdkit.analysis.preparation import Preparation
        from fdkit.analysis.recipe import Recipe
        from fdkit.reading.read import read_curves

        chosen = options.settings_by_owner(settings, "smooth")
        recipe = Recipe.of(method, "clusterer", chosen[""])
        if k is not None and "n_clusters" in recipe.settings:
            raise ValueError("-k and --set n_clusters say the same thing: pass one of them.")
        preparation = Preparation(smooth, derivative, chosen["smooth"])
        with progress() as bars:
            with stage(bars, "Reading"):
                table = read_curves(file, **layout)
            with stage(bars, "Clustering"):
                tried = range(2, min(max_k, len(table)) + 1) or [1]
                found = clustering.cluster(
                    table, recipe, preparation, k, k_range=tried, criterion=criterion
                )
            found = replace(found, command=options.command_line(), notes=(*found.notes, *warned))
            page = None
            if report:
                with stage(bars, "Drawing"):
                    from fdkit.report import clustering_report

                    page = clustering_report(found)
    destination.deliver(
        _headline(found), lambda: _show(found), lambda: _columns(found), found.notes, page
    )


def _headline(found: "Clustering") -> str:
    how = ", ".join(filter(None, [found.method, found.preparation]))
    among = counted(int(found.judged.sum()), found.table.period or "curve")
    sentences = [f"{counted(found.n_clusters, 'cluster')} among {among} ({how}).", found.clarity]
    if n_noise := int((found.judged & (found.cluster == 0)).sum()):
        sentences.append(f"{n_noise:,} in no cluster.")
    if n_left := int((~found.judged).sum()):
        sentences.append(f"{n_left:,} not judged.")
    return " ".join(filter(None, sentences))


def _show(found: "Clustering") -> None:
    rows = []
    for number in range(1, min(found.n_clusters, MOST_ROWS) + 1):
        members = found.members(number)
        rows.append((number, f"{len(members):,}", ", ".join(found.table.names[members[:4]])))
    if rows:
        show_table(["cluster", "size", "most typical"], rows)
        show_rest(found.n_clusters)
    show_not_judged(found)


def _columns(found: "Clustering") -> Columns:
    import numpy as np
    import pandas as pd

    columns = {
        "id": found.table.names,
        "cluster": pd.arrays.IntegerArray(found.cluster, found.cluster == 0),
    }
    if found.membership is not None:
        columns["membership"] = found.membership[np.arange(len(found.cluster)), found.cluster - 1]
        for number, shares in enumerate(found.membership.T, 1):
            columns[f"membership_{number}"] = shares
    rest = {"distance": found.distance, "filled": found.table.filled, "reason": found.problems}
    return columns | rest
