"""The curves that each judged curve was compared with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Detection
from fdkit.plot.marks import Bands


@dataclass(frozen=True, eq=False)
class Peers:
    """One group of curves.

    Attributes
    ----------
    name : str
    rows, worst_first : ndarray of int
        Its judged curves, and the flagged ones of them.
    pool : ndarray of shape (n_curves, n_points, n_channels)
        The reference's curves or, without one, the file's own.
    training, usual : ndarray of int
        The rows of `pool` that the method learnt from, and those of them known or found ordinary.
    """

    name: str
    rows: IntArray
    worst_first: IntArray
    pool: FloatArray
    training: IntArray
    usual: IntArray

    @cached_property
    def bands(self) -> Bands:
        return Bands.of(self.pool, self.usual)


def peers_of(findings: Detection) -> dict[str, Peers]:
    """Each group in which curves were judged."""
    judged, known = findings.judged, findings.reference_analysed
    reference = findings.reference.rows_by_group() if findings.reference is not None else {}
    found = {}
    for name, complete in findings.table.rows_by_group().items():
        if len(rows := complete[judged[complete]]):
            flagged = findings.flagged[rows]
            worst = rows[flagged][np.argsort(-findings.score[rows[flagged]], kind="stable")]
            if known is None:
                pool, training = findings.analysed, rows
                usual = rows if flagged.all() else rows[~flagged]
            else:
                pool, training, usual = known, reference[name], reference[name]
            found[name] = Peers(name, rows, worst, np.atleast_3d(pool), training, usual)
    return found
