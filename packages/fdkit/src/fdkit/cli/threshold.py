"""``fdkit threshold``."""

from pathlib import Path
from typing import Any

import click

from fdkit.cli import options
from fdkit.cli.output import Destination
from fdkit.cli.terminal import noting
from fdkit.io.options import Options


@click.command()
@click.argument("file", type=options.SOURCE)
@options.method_options("thresholder", "chau")
@click.option("--id", metavar="COL", help="The column of names.")
@click.option("--value", multiple=True, metavar="COL", help="A column of scores; by default all.")
@options.output_options
@options.file_options
def threshold(
    file: str,
    method: str,
    settings: tuple[tuple[str, Any], ...],
    value: tuple[str, ...],
    output: Path | None,
    form: str | None,
    **layout: Any,
) -> None:
    """Find the cut in a column of outlier scores, or in several.

    Higher scores are odder. Several columns are scaled and combined into one.
    """
    destination = Destination.checked(output, form, None, file)
    with noting() as notes:
        import numpy as np
        import pandas as pd

        from fdkit.findings import statuses
        from fdkit.io.layouts.scores import read_scores
        from fdkit.workflow.spec import Recipe

        recipe = Recipe.of(method, "thresholder", dict(settings))
        scores = read_scores(file, Options(**layout), value)
        judged = np.asarray(~np.isnan(scores.values).any(axis=1))
        if not judged.any():
            raise ValueError(f"{scores.source}: no row has all its scores.")
        single = scores.values.shape[1] == 1
        known = scores.values[judged, 0] if single else scores.values[judged]
        rule = recipe.make()
        rule.fit(known)
        flagged, score = np.zeros_like(judged), np.full(len(judged), np.nan)
        flagged[judged] = np.equal(
            rule.labels_ if hasattr(rule, "labels_") else rule.predict(known), 1
        )
        score[judged] = known if single else getattr(rule, "dscores_", np.nan)
        cut = getattr(rule, "threshold_" if single else "thresh_", None)
        how = [recipe.name, f"cut at {cut:.6g}" if cut is not None and flagged.any() else ""]
        reason = np.where(judged, "", "a score is missing")
        rows = {
            "id": scores.names,
            "status": statuses(judged, flagged),
            "score": score,
            "reason": reason,
        }
        destination.deliver(pd.DataFrame(rows), "score", how)
        notes[:0] = scores.notes
