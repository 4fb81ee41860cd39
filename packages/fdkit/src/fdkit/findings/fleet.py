"""What was found in a log of several series."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from fdkit.findings.curves import Detection
from fdkit.findings.logs import Episode


@dataclass(frozen=True, kw_only=True)
class SharedEvent:
    """A period in which many series of a fleet are odd together.

    Attributes
    ----------
    date, end : date
        The first and last day of the period.
    series : tuple of str
        Those that are flagged or nearly so, the oddest first; then those that lack their readings.
    n_judged : int
        How many series were judged in that period, or lack their readings.
    reason : str
    """

    end: date
    date: date
    series: tuple[str, ...]
    n_judged: int
    reason: str

    @property
    def days(self) -> int:
        return (self.end - self.date).days + 1


@dataclass(frozen=True)
class Ranking:
    """The series of a log, those that need attention first, and what they have in common.

    Attributes
    ----------
    series : list of dict
        A record for each, with the columns of `DetectionResult.series`.
    episodes : list of Episode
        The largest first, as a multiple of their series' usual period. Those that lie within
        shared events are left out.
    shared : list of SharedEvent
        The widest first.
    """

    series: list[dict[str, Any]]
    episodes: list[Episode]
    shared: list[SharedEvent]

    @property
    def needy(self) -> list[dict[str, Any]]:
        """The records of the series with an episode, or an outlier of their own."""
        return [r for r in self.series if r["episodes"] or r["outliers"] > r["shared"]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Fleet:
    """What was found in a log of several series, each judged by its own history.

    Attributes
    ----------
    members : mapping of str to Detection
        By the series' name, those that need attention first. One that could not be read has a
        single curve, with the date NaT and the cause as its problem.
    ranking : Ranking
    source, method, command : str
    notes : tuple of str
    """

    members: Mapping[str, Detection]
    ranking: Ranking
    source: str
    method: str
    command: str = ""
    notes: tuple[str, ...] = ()

    @property
    def shared(self) -> list[SharedEvent]:
        return self.ranking.shared
