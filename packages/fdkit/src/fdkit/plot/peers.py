"""The curves that each judged curve was compared with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fdkit.findings import Detection
from fdkit.plot.marks import Bands
from fdkit.plot.sample import Sample


@dataclass(frozen=True, eq=False)
class Peers:
    """One group of curves.

    Attributes
    ----------
    name : str
    rows, worst_first : ndarray of int
        Its judged curves, and the flagged ones of them.
    pool : ndarray of shape (n_curves, n_points, n_channels)
        The readings of the reference's curves or, without one, of the file's own.
    analysed : ndarray
        The same curves as the method saw them.
    sparse : bool
    training, usual : ndarray of int
        The rows of `pool` that the method learnt from, and those that make the band: neither
        flagged, nor screened out, nor of a separate pattern.
    estimator : estimator
        The group's fitted detector.
    """

    name: str
    rows: IntArray
    worst_first: IntArray
    pool: FloatArray
    analysed: FloatArray
    sparse: bool
    training: IntArray
    usual: IntArray
    estimator: Any

    @cached_property
    def bands(self) -> Bands:
        # Sparse readings are too few at each point, but their fitted curves are whole.
        curves = np.atleast_3d(self.analysed) if self.sparse else self.pool
        return Bands.of_model(self.estimator) or Bands.of(curves, self.usual)


def peers_of(findings: Detection, sample: Sample) -> dict[str, Peers]:
    """Each group in which curves were judged."""
    judged, reference, clean = findings.judged, findings.reference, None
    pool, analysed = sample.values, findings.analysed
    if reference is not None and findings.reference_analysed is not None:
        analysed, rows = findings.reference_analysed, np.arange(len(reference))
        pool = Sample.of_table(reference, analysed, rows, bool(findings.preparation)).values
        clean = reference.rows_by_group()
    found = {}
    for name, complete in findings.table.rows_by_group().items():
        if len(rows := complete[judged[complete]]):
            flagged, estimator = findings.flagged[rows], findings.estimators.get(name)
            worst = rows[flagged][np.argsort(-findings.score[rows[flagged]], kind="stable")]
            if clean is None:
                apart = (
                    flagged if findings.pattern is None else flagged | (findings.pattern[rows] > 0)
                )
                training, usual = rows, rows if apart.all() else rows[~apart]
            else:
                training = clean[name]
                usual = np.setdiff1d(training, findings.screened)
            found[name] = Peers(
                name, rows, worst, pool, analysed, sample.sparse, training, usual, estimator
            )
    return found
