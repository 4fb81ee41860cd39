"""``fdkit detect``."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from fd_core.registry import lookup
from fdkit.cli import large, options
from fdkit.cli.inputs import read_inputs
from fdkit.cli.output import Destination
from fdkit.cli.terminal import noting
from fdkit.progress import progress, stage

FOUND_OUTLIERS, NOT_ALL_JUDGED = 3, 4


@click.command()
@click.argument("file", type=options.SOURCE)
@options.method_options("detector", "auto")
@click.option(
    "--threshold",
    metavar="RULE_OR_SHARE",
    help="Cut by a thresholder, or flag this share. By default the method's own fence.",
)
@click.option("--alpha", type=options.share, metavar="SHARE", help="The false-alarm rate.")
@click.option("--reference", type=options.SOURCE, help="Judge against these clean curves.")
@click.option(
    "--group-by", metavar="COL", help="Judge each group apart; for a log also weekend or month."
)
@click.option(
    "--fail-on-outlier",
    is_flag=True,
    help="Exit with 3 if a curve is flagged, else with 4 if one could not be judged.",
)
@options.preparation_options
@options.output_options
@options.report_option
@options.scheduler_option
@options.shape_options
@options.file_options
def detect(
    file: str,
    method: str,
    settings: tuple[tuple[str, Any], ...],
    threshold: str | None,
    alpha: float | None,
    reference: str | None,
    fail_on_outlier: bool,
    smooth: bool,
    derivative: int,
    output: Path | None,
    form: str | None,
    report: Path | None,
    scheduler: str | None,
    **layout: Any,
) -> int:
    """Find the odd curves in FILE, and say why.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row; - is standard input.
    A folder of Parquet files is read in blocks.
    """
    destination = Destination.checked(output, form, report, file, reference)
    if file == reference == "-":
        raise ValueError("Only one of FILE and --reference can be standard input.")
    if alpha is not None and not 0 < alpha <= 0.5:
        raise ValueError(f"--alpha must be above 0 and at most 0.5; got {alpha:g}.")
    with noting() as notes:
        lookup(method, "detector")  # a misspelt name need not wait for the file
        table, clean = read_inputs(file, scheduler, layout, reference)

        from fdkit.cli.summary import show
        from fdkit.findings import NOT_JUDGED, OUTLIER
        from fdkit.workflow import detection
        from fdkit.workflow.adapter import Judge
        from fdkit.workflow.preparation import Preparation
        from fdkit.workflow.rows import detection_rows
        from fdkit.workflow.spec import Recipe

        chosen = options.settings_by_owner(settings, "threshold", "smooth")
        recipe = Recipe.of(method, "detector", chosen[""])
        rule = _rule(threshold, chosen["threshold"])
        if rule is not None and alpha is not None:
            raise ValueError("--threshold and --alpha both set the cut: pass one of them.")
        preparation = Preparation(smooth, derivative, chosen["smooth"])
        how = [recipe.name, str(preparation), "" if clean is None else f"against {clean.source}"]
        if table is None:
            with large.opened(file, scheduler, layout, destination) as (source, runner):
                from fdkit.blocks import analyses

                judge = Judge(recipe, (clean or source.reader.head).grid, rule, alpha)
                batches = analyses.detect(source, judge, preparation, clean, runner)
                digest = large.written(batches, destination.file)
            show(digest, "curve", how)
            notes[:0] = large.notes(source, digest)
        else:
            with progress() as bars:
                judge = Judge(recipe, table.grid, rule, alpha)
                track = partial(bars.track, description="Judging")
                found = detection.detect(table, judge, preparation, clean, track)
                notes[:0] = found.notes
                found, page = replace(found, command=options.command_line(), notes=(*notes,)), None
                if report:
                    with stage(bars, "Drawing"):
                        from fdkit.report import detection_report

                        page = detection_report(found)
            digest = destination.deliver(
                detection_rows(found), table.period or "curve", how, page=page
            )
    if fail_on_outlier and digest.statuses[OUTLIER]:
        return FOUND_OUTLIERS
    return NOT_ALL_JUDGED if fail_on_outlier and digest.statuses[NOT_JUDGED] else 0


def _rule(threshold: str | None, settings: dict[str, Any]) -> Any:
    from fdkit.workflow.spec import Recipe

    if threshold and threshold[0].isalpha() and threshold.lower() != "auto":
        return Recipe.of(threshold, "thresholder", settings).make()
    if settings:
        raise ValueError("--set threshold.NAME needs --threshold with the name of a rule.")
    if threshold is None or threshold.lower() == "auto":
        return None
    if not 0 < (share := options.share(threshold)) <= 0.5:
        raise ValueError(f"--threshold as a share must be above 0 and at most 0.5; got {share:g}.")
    return share
