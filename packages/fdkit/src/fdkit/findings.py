"""What an analysis found, as arrays with a row for each curve read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeAlias

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.table import CurveTable, TextArray

OUTLIER, NORMAL, NOT_JUDGED = "outlier", "normal", "not judged"
MOST_CLOSE_CALLS = 3
_CLOSE_P_VALUE = 0.05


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """What `Detection` and `Clustering` share.

    Attributes
    ----------
    table : CurveTable
        The curves as read; on the new grid, if a transformer changed it.
    analysed : ndarray
        The prepared curves, shaped as ``table.values``; NaN for incomplete curves. Sparse and
        unfinished curves have NaN where they have no reading.
    preparation : str
        How they differ from the file's: "", "smoothed", "first derivative" and so on.
    problems : ndarray of str
        Why a curve was not judged; empty if it was. Besides the table's reasons, a group may be
        too small for the method.
    method : str
        The method's name in the registry.
    command : str
        The command line that repeats the run, quoted for a POSIX shell.
    notes : tuple of str
        The table's notes, and any warnings of the method.
    """

    table: CurveTable
    analysed: FloatArray
    preparation: str = ""
    problems: TextArray
    method: str
    command: str = ""
    notes: tuple[str, ...] = ()

    @property
    def judged(self) -> BoolArray:
        return np.asarray(self.problems == "", dtype=bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class Detection(Findings):
    """Which curves are odd, and why.

    Attributes
    ----------
    flagged : ndarray of bool
    score : ndarray
        Higher for odder curves (minus ``score_samples``); NaN if not judged.
    kind : ndarray of str
        Of an outlier, the strongest kind of outlyingness; else, or if the method cannot say, empty.
    column, channel : ndarray of int
        Where an outlier departs most, as indices into `analysed`; `column` is −1 if unknown.
    observed, typical : ndarray
        The value of `analysed` there, and that of a typical curve; NaN if unknown.
    first, last : ndarray of int
        The columns that bound an outlier's odd stretch, inclusive; −1 if unknown.
    excess : ndarray
        The sum of observed less typical values over that stretch.
    reasons : ndarray of str
        In words, what stands out in an outlier, or why a curve was not judged.
    expectation : Expectation, optional
        For a log whose periods were judged in context.
    episodes : tuple of Episode
        In order of time.
    partial : ndarray of bool, optional
        From `monitor`, which keeps only the periods asked for: those that are unfinished.
    pattern : ndarray of int, optional
        From 1, the separate pattern that a curve belongs to; else at most 0.
    screened : ndarray of int
        The rows of `reference` that were left out as gross outliers.
    p_value : ndarray, optional
        The share of clean curves that look at least as odd.
    estimators : mapping of str to estimator
        The fitted detector of each group; the one key is "" without groups. A plugin's need not
        derive from `BaseDetector`.
    reference : CurveTable, optional
        The curves known to be clean, on which the estimators were fitted.
    reference_analysed : ndarray, optional
        Those curves, prepared as `analysed` is.
    """

    flagged: BoolArray
    score: FloatArray
    kind: TextArray
    column: IntArray
    channel: IntArray
    observed: FloatArray
    typical: FloatArray
    first: IntArray
    last: IntArray
    excess: FloatArray
    reasons: TextArray
    expectation: Expectation | None = None
    episodes: tuple[Episode, ...] = ()
    partial: BoolArray | None = None
    pattern: IntArray | None = None
    screened: IntArray = field(default_factory=lambda: np.empty(0, np.intp))
    p_value: FloatArray | None = None
    estimators: Mapping[str, Any]
    reference: CurveTable | None = None
    reference_analysed: FloatArray | None = None

    @property
    def status(self) -> TextArray:
        """Of each curve: "outlier", "normal" or "not judged"."""
        return statuses(self.judged, self.flagged)

    @property
    def where(self) -> TextArray:
        """The grid label at `column`, or ""."""
        return np.append(self.table.grid_labels, "")[self.column]

    @property
    def worst_first(self) -> IntArray:
        """The rows of the outliers, the oddest first."""
        rows = np.flatnonzero(self.flagged)
        return rows[np.argsort(-self.score[rows], kind="stable")]

    @property
    def close_calls(self) -> IntArray:
        """The rows of the oddest unflagged curves that are worth showing, the oddest first."""
        rows = np.flatnonzero(~self.flagged & ~np.isnan(self.score))
        rows = rows[np.argsort(-self.score[rows], kind="stable")[:MOST_CLOSE_CALLS]]
        p_values = [None] * len(rows) if self.p_value is None else self.p_value[rows].tolist()
        return rows[[is_close_call(p, int(self.flagged.sum())) for p in p_values]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustering(Findings):
    """Which curves belong together.

    Attributes
    ----------
    cluster : ndarray of int
        From 1, by falling size. 0 is for a curve not judged, or one that a plugin calls noise.
    centres : ndarray
        Row i is the centre of cluster i + 1, in the units of `analysed`.
    distance : ndarray
        Each curve's root-mean-square distance from its centre; NaN in cluster 0.
    membership : ndarray of shape (n_curves, n_clusters), optional
        Column i is for cluster i + 1, where the method gives memberships.
    estimator : estimator
        The fitted clusterer. Its own labels are numbered in another order.
    choice : optional
        What `cluster_optim` returned, if the number of clusters was not given.
    clarity : str
        A sentence on how clear that choice was, or "".
    names : tuple of str
        For a log, what each cluster is in the calendar: "winter weekdays, peak at 18:00".
    """

    cluster: IntArray
    centres: FloatArray
    distance: FloatArray
    membership: FloatArray | None = None
    estimator: Any
    choice: Any = None
    clarity: str = ""
    names: tuple[str, ...] = ()

    @property
    def n_clusters(self) -> int:
        return len(self.centres)

    def members(self, cluster: int) -> IntArray:
        """The rows of a cluster, the most typical first."""
        rows = np.flatnonzero(self.cluster == cluster)
        return rows[np.argsort(self.distance[rows], kind="stable")]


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Thresholding:
    """Which scores lie beyond the cut.

    Attributes
    ----------
    names : ndarray of str
    score : ndarray
        Several columns are combined into one. NaN if not judged.
    judged, flagged : ndarray of bool
    cut : float
        In the units of `score`; NaN if the rule gives none.
    estimator : estimator
        The fitted thresholder.
    source, method, command : str
    notes : tuple of str
    """

    names: TextArray
    score: FloatArray
    judged: BoolArray
    flagged: BoolArray
    cut: float
    estimator: Any
    source: str
    method: str
    command: str = ""
    notes: tuple[str, ...] = ()


AnyFindings: TypeAlias = Detection | Clustering | Fleet | Thresholding


def is_close_call(p_value: float | None, n_outliers: int) -> bool:
    """Whether to show one of the oddest unflagged curves: it is near the cut, or none is beyond."""
    return not n_outliers or (p_value is not None and p_value <= _CLOSE_P_VALUE)


def statuses(judged: BoolArray, flagged: BoolArray) -> TextArray:
    return np.array([NOT_JUDGED, NORMAL, OUTLIER], dtype=object)[judged.astype(np.intp) + flagged]


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers with four significant digits, or as many more as it takes to see the gap.

    Examples
    --------
    >>> told_apart(27.0812, 22.5), told_apart(100001.0, 100002.0)
    (('27.08', '22.5'), ('100001', '100002'))
    """
    largest, gap = max(abs(first), abs(second)), abs(first - second)
    digits = 4
    if gap > 0:
        whole = int(np.log10(largest)) + 1 if largest < 1e9 else 0
        digits = min(15, max(digits, whole, int(np.log10(largest / gap)) + 2))
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
