"""The result type of the batch functions, and their shared body."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fd_core import BaseDetector
from fd_core.arrays import FloatArray, IntArray
from fd_core.base.reference import worst_channel


@dataclass(frozen=True, eq=False)
class BatchResult:
    """The outliers of a batch of curves, by the method's own fence.

    Attributes
    ----------
    outliers : ndarray of int
        Sorted row indices.
    by_kind : dict of str to ndarray of int
        The same for each kind of outlyingness.
    statistics : dict of str to ndarray
        The method's published statistics of every curve.

    Examples
    --------
    >>> from fd_outlier import functional_boxplot
    >>> result = functional_boxplot([[level, level] for level in [*range(20), 99]])
    >>> result.outliers, result.by_kind, list(result.statistics)
    (array([20]), {'magnitude': array([20])}, ['mbd'])
    """

    outliers: IntArray
    by_kind: dict[str, IntArray]
    statistics: dict[str, FloatArray]


def run_batch(detector: BaseDetector, X: ArrayLike) -> BatchResult:
    detector.contamination = "auto"
    found = detector.fit_assess(X)
    return BatchResult(
        outliers=np.flatnonzero(found.score < detector.offset_),
        by_kind={kind: np.flatnonzero(worst_channel(u) > 1) for kind, u in found.kinds.items()},
        statistics=dict(found.statistics),
    )
