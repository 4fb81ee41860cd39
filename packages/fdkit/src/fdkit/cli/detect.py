"""``fdkit detect``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fdkit.cli import options
from fdkit.cli.output import Columns, Destination
from fdkit.cli.terminal import (
    MOST_ROWS,
    noting_warnings,
    progress,
    show_rest,
    show_table,
    stage,
)
from fdkit.wording import counted

if TYPE_CHECKING:
    from fdkit.findings import Detection, Findings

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
    **layout: Any,
) -> int:
    """Find the odd curves in FILE, and say why.

    FILE is CSV, TSV, xlsx, Parquet or .npy, with a curve in each row; - is standard input.
    """
    destination = Destination.checked(output, form, report, file, reference)
    if file == reference == "-":
        raise ValueError("Only one of FILE and --reference can be standard input.")
    if alpha is not None and not 0 < alpha <= 0.5:
        raise ValueError(f"--alpha must be above 0 and at most 0.5; got {alpha:g}.")
    with noting_warnings() as warned:
        from fdkit.analysis import detection
        from fdkit.analysis.judge import Judge
        from fdkit.analysis.preparation import Preparation
        from fdkit.analysis.recipe import Recipe
        from fdkit.reading.read import read_curves

        chosen = options.settings_by_owner(settings, "threshold", "smooth")
        recipe = Recipe.of(method, "detector", chosen[""])
        rule = _rule(threshold, chosen["threshold"])
        if rule is not None and alpha is not None:
            raise ValueError("--threshold and --alpha both set the cut: pass one of them.")
        with progress() as bars:
            with stage(bars, "Reading"):
                clean = None if reference is None else read_curves(reference, **layout)
                table = read_curves(file, like=clean, **layout)
            found = detection.detect(
                table,
                Judge(recipe, table.grid, rule, alpha),
                Preparation(smooth, derivative, chosen["smooth"]),
                clean,
                lambda groups: bars.track(groups, description="Judging"),
            )
            found = replace(found, command=options.command_line(), notes=(*found.notes, *warned))
            page = None
            if report:
                with stage(bars, "Drawing"):
                    from fdkit.report import detection_report

                    page = detection_report(found)
    destination.deliver(
        _headline(found), lambda: _show(found), lambda: _columns(found), found.notes, page
    )
    return exit_code(fail_on_outlier, found.flagged.any(), not found.judged.all())


def exit_code(fail_on_outlier: bool, any_flagged: object, any_not_judged: object) -> int:
    if fail_on_outlier and any_flagged:
        return FOUND_OUTLIERS
    return NOT_ALL_JUDGED if fail_on_outlier and any_not_judged else 0


def _rule(threshold: str | None, settings: dict[str, Any]) -> Any:
    from fdkit.analysis.recipe import Recipe

    if threshold and threshold[0].isalpha() and threshold.lower() != "auto":
        return Recipe.of(threshold, "thresholder", settings).make()
    if settings:
        raise ValueError("--set threshold.NAME needs --threshold with the name of a rule.")
    if threshold is None or threshold.lower() == "auto":
        return None
    if not 0 < (share := options.share(threshold)) <= 0.5:
        raise ValueError(f"--threshold as a share must be above 0 and at most 0.5; got {share:g}.")
    return share


def _headline(found: "Detection") -> str:
    n_judged, n_left = int(found.judged.sum()), int((~found.judged).sum())
    how = [found.method, found.preparation]
    how += [f"against {found.reference.source}"] if found.reference else []
    among = counted(n_judged, found.table.period or "curve")
    left = f" {n_left:,} not judged." if n_left else ""
    outliers = counted(int(found.flagged.sum()), "outlier")
    return f"{outliers} among {among} ({', '.join(filter(None, how))}).{left}"


def _show(found: "Detection") -> None:
    table, rows = found.table, found.worst_first[:MOST_ROWS]
    if found.reference and found.judged.sum() <= 10:  # few enough to show the normal ones too
        rows = (-found.score).argsort(kind="stable")[: found.judged.sum()]
    cells = {"id": table.names[rows]}
    if table.groups is not None:
        cells["group"] = table.groups[rows]
    if not found.flagged[rows].all():
        cells["status"] = found.status[rows]
    shown: dict[str, Any] = {**cells, "score": [f"{score:.3g}" for score in found.score[rows]]}
    if found.p_value is not None:
        shown["p-value"] = [f"{p:.2g}" for p in found.p_value[rows]]
    if any(reasons := [found.reason(row) for row in rows]):
        shown["reason"] = reasons
    if len(rows):
        show_table(list(shown), zip(*shown.values(), strict=True))
        show_rest(int(found.flagged.sum()))
    show_not_judged(found)


def show_not_judged(found: "Findings") -> None:
    rows = (~found.judged).nonzero()[0]
    if len(rows):
        pairs = zip(found.table.names[rows[:15]], found.problems[rows[:15]], strict=True)
        show_table(["not judged", "reason"], pairs)
        show_rest(len(rows), 15)


def _columns(found: "Detection") -> Columns:
    import numpy as np

    table, reasons = found.table, found.problems.copy()
    reasons[found.flagged] = [found.reason(row) for row in np.flatnonzero(found.flagged)]
    channels = np.array(table.channels, dtype=object)
    columns = {
        "id": table.names,
        "status": found.status,
        "score": found.score,
        "kind": found.kind,
        "where": found.where,
        "channel": np.where(found.column < 0, "", channels[found.channel])
        if len(channels) > 1
        else None,
        "observed": found.observed,
        "typical": found.typical,
        "p_value": found.p_value,
        "group": table.groups,
        "filled": table.filled,
        "reason": reasons,
    }
    return {name: column for name, column in columns.items() if column is not None}
