"""What was found in a table of curves or scores. Every array has a row for each one read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.findings.logs import Episode, Expectation
from fdkit.io.table import CurveTable, TextArray

OUTLIER, NORMAL, NOT_JUDGED = "outlier", "normal", "not judged"
MOST_CLOSE_CALLS = 3
_CLOSE_P_VALUE = 0.05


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
