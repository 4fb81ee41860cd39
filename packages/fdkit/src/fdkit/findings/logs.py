"""What only a log has: expected curves and episodes."""

from dataclasses import dataclass
from datetime import date

from fd_core.arrays import FloatArray, IntArray
from fdkit.io.table import TextArray


@dataclass(frozen=True, kw_only=True)
class Episode:
    """A change that lasts, or neighbouring odd periods of one kind, in one series.

    Attributes
    ----------
    series : str
        Empty for a log of one series.
    start, end : date
        Its first and last day.
    first, last : int
        The rows of its first and last period in the series' `Detection`.
    first_point, last_point, channel : int
        The part of each period that changed.
    kind : str
    change, excess : float
        Observed less expected, as a share of what was expected and as a sum.
    ongoing : bool
        Whether it lasts to the end of the log.
    reason : str
        All this in words.
    """

    series: str
    start: date
    end: date
    first: int
    last: int
    first_point: int
    last_point: int
    channel: int
    kind: str
    change: float
    excess: float
    ongoing: bool
    reason: str

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Expectation:
    """What each period of a log should have been.

    Attributes
    ----------
    expected, lower, upper : ndarray, shaped as the curves
        The expected curve, and a band that holds about 95% of the readings.
    baseline : ndarray, shaped as the curves
        As `expected`, but in a lasting change what would have been expected without it.
    ran_like : ndarray of int
        The weekday (0 is Monday) that a flagged day resembles rather than its own; else −1.
    holiday : ndarray of str
        The name of the holiday in each period, or "".
    episode : ndarray of int
        An index into the episodes of the `Detection`, or −1.
    basis : str
        A sentence on what the expected curves rest on.
    """

    expected: FloatArray
    lower: FloatArray
    upper: FloatArray
    baseline: FloatArray
    ran_like: IntArray
    holiday: TextArray
    episode: IntArray
    basis: str
