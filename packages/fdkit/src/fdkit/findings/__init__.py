"""What an analysis found, as arrays and records."""

from typing import TypeAlias

from fdkit.findings.curves import (
    MOST_CLOSE_CALLS,
    NORMAL,
    NOT_JUDGED,
    OUTLIER,
    Clustering,
    Detection,
    Findings,
    Thresholding,
    is_close_call,
    told_apart,
)
from fdkit.findings.fleet import Fleet, Ranking, SharedEvent
from fdkit.findings.logs import Episode, Expectation

AnyFindings: TypeAlias = Detection | Clustering | Fleet | Thresholding

__all__ = [
    "MOST_CLOSE_CALLS",
    "NORMAL",
    "NOT_JUDGED",
    "OUTLIER",
    "AnyFindings",
    "Clustering",
    "Detection",
    "Episode",
    "Expectation",
    "Findings",
    "Fleet",
    "Ranking",
    "SharedEvent",
    "Thresholding",
    "is_close_call",
    "told_apart",
]
