"""``fdkit cluster``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fd_core.registry import lookup
from fdkit.cli import large, options
from fdkit.cli.inputs import read_inputs
from fdkit.cli.output import Destination
from fdkit.cli.terminal import noting
from fdkit.progress import progress, stage


@click.command()
@click.argument("file", type=options.SOURCE)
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
@options.preparation_options
@options.output_options
@options.report_option
@options.scheduler_option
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
    scheduler: str | None,
    **layout: Any,
) -> None:
    """Find the groups of curves in FILE.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row; - is standard input.
    A folder of Parquet files is read in blocks.
    """
    destination = Destination.checked(output, form, report, file)
    with noting() as notes:
        lookup(method, "clusterer")  # a misspelt name need not wait for the file
        table, _ = read_inputs(file, scheduler, layout)

        from fdkit.cli.summary import show
        from fdkit.workflow import clustering
        from fdkit.workflow.preparation import Preparation
        from fdkit.workflow.rows import clustering_rows
        from fdkit.workflow.spec import Recipe

        chosen = options.settings_by_owner(settings, "smooth")
        recipe = Recipe.of(method, "clusterer", chosen[""])
        if k is not None and "n_clusters" in recipe.settings:
            raise ValueError("-k and --set n_clusters say the same thing: pass one of them.")
        preparation = Preparation(smooth, derivative, chosen["smooth"])
        how = [recipe.name, str(preparation)]
        choosing = {"k_range": range(2, max_k + 1), "criterion": criterion}
        if table is None:
            with large.opened(file, scheduler, layout, destination) as (source, runner):
                from fdkit.blocks import analyses

                batches, clarity = analyses.cluster(
                    source, recipe, preparation, k, runner, **choosing
                )
                digest = large.written(batches, destination.file)
            show(digest, "curve", how, clarity)
            notes[:0] = large.notes(source, digest)
        else:
            with progress() as bars:
                with stage(bars, "Clustering"):
                    found = clustering.cluster(table, recipe, preparation, k, **choosing)
                notes[:0] = found.notes
                found, page = replace(found, command=options.command_line(), notes=(*notes,)), None
                if report:
                    with stage(bars, "Drawing"):
                        from fdkit.report import clustering_report

                        page = clustering_report(found)
            noun = table.period or "curve"
            destination.deliver(clustering_rows(found), noun, how, found.clarity, page)
