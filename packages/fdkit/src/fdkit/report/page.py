"""Fill a template. Jinja escapes every value, and no list on a page grows with the input."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fdkit.findings import Findings
from fdkit.plot.sample import Sample
from fdkit.plot.style import short
from fdkit.report.images import MAX_PANELS
from fdkit.wording import counted

MAX_CARDS, MAX_ROWS = 12, 200


def noun_of(findings: Findings) -> str:
    """What readers call one curve."""
    return findings.table.period or "curve"


def sample_of(findings: Findings) -> Sample:
    """Every curve as it was analysed, so that a row means the same in both."""
    return Sample.of_table(findings.table, findings.analysed, np.arange(len(findings.table)))


def _short(text: object, limit: int = 120) -> str:
    return short(text, limit)


def render(template: str, findings: Findings, sample: Sample, **context: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "counted": counted,
        "number": "{:,}".format,
        "short": _short,
    }
    table = findings.table
    skipped = np.flatnonzero(~findings.judged)
    return environment.get_template(template).render(
        findings=findings,
        table=table,
        channels=sample.channels,
        max_panels=MAX_PANELS,
        max_rows=MAX_ROWS,
        noun=noun_of(findings),
        n_judged=len(table) - len(skipped),
        n_skipped=len(skipped),
        skipped=skipped[:MAX_ROWS],
        commonest_problem=Counter(findings.problems[skipped]).most_common(1),
        n_filled=int(np.count_nonzero(table.filled[findings.judged])),
        version=version("fdkit"),
        **context,
    )
