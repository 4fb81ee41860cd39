"""What `fdkit detect` and `fdkit cluster` found. Every array has a row for each curve read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.io.table import CurveTable, TextArray

OUTLIER, NORMAL, NOT_JUDGED = "outlier", "normal", "not judged"


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """What both commands know.

    Attributes
    ----------
    table : CurveTable
        The file as read.
    analysed : ndarray
        The curves that the method saw, shaped as ``table.values``; NaN for incomplete curves.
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
    p_value : ndarray, optional
        With a reference: the share of clean curves that look at least as odd.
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

    def reason(self, row: int) -> str:
        """In words, what stands out in a curve, or why it was not judged."""
        if self.problems[row]:
            return str(self.problems[row])
        if self.column[row] < 0:
            return str(self.kind[row])
        several = len(self.table.channels) > 1
        channel = f" in {self.table.channels[self.channel[row]]}" if several else ""
        observed, typical = told_apart(self.observed[row], self.typical[row])
        where = self.table.grid_labels[self.column[row]]
        return f"{self.kind[row]}{channel}: {observed} at {where}, typically {typical}"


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
    """

    cluster: IntArray
    centres: FloatArray
    distance: FloatArray
    membership: FloatArray | None = None
    estimator: Any
    choice: Any = None
    clarity: str = ""

    @property
    def n_clusters(self) -> int:
        return len(self.centres)

    def members(self, cluster: int) -> IntArray:
        """The rows of a cluster, the most typical first."""
        rows = np.flatnonzero(self.cluster == cluster)
        return rows[np.argsort(self.distance[rows], kind="stable")]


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
