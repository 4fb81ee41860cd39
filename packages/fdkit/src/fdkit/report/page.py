"""Fill a template. Jinja escapes every value, and no list on a page grows with the input."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fdkit.findings import AnyFindings, Clustering, Detection, Findings
from fdkit.plot.results import MAX_OVERVIEW
from fdkit.plot.sample import Sample
from fdkit.plot.style import sentence, short
from fdkit.report.phrases import rarity
from fdkit.wording import amount, counted

MAX_CARDS, MAX_ROWS = 12, 200


def noun_of(findings: Findings) -> str:
    """What readers call one curve."""
    return findings.table.period or "curve"


def _short(text: object, limit: int = 120) -> str:
    return short(text, limit)


def render(template: str, findings: AnyFindings, source: str, **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "amount": amount,
        "counted": counted,
        "rarity": rarity,
        "number": "{:,}".format,
        "sentence": sentence,
        "short": _short,
    }
    return (
        environment.get_template(template)
        .render(
            findings=findings, source=source, max_rows=MAX_ROWS, version=version("fdkit"), **context
        )
        .lstrip()
    )


def render_curves(
    template: str, findings: Detection | Clustering, sample: Sample, **context: Any
) -> str:
    """Fill a template that extends curves.html."""
    table = findings.table
    skipped = np.flatnonzero(~findings.judged)
    return render(
        template,
        findings,
        table.source,
        table=table,
        channels=sample.channels,
        max_panels=MAX_OVERVIEW,
        noun=noun_of(findings),
        n_judged=len(table) - len(skipped),
        n_skipped=len(skipped),
        skipped=skipped[:MAX_ROWS],
        commonest_problem=Counter(findings.problems[skipped]).most_common(1),
        n_filled=int(np.count_nonzero(table.filled[findings.judged])),
        **context,
    )
