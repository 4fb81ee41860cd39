"""The estimator."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fd_core.arrays import FloatArray, IntArray, Seed
from fd_core.base.contamination import cut_rule
from fd_core.base.detector import BaseDetector
from fd_core.base.reference import Assessment, BlockReference
from fd_core.data.curves import Curves, channel_of
from fd_core.data.grid import Grid, generic_direction
from fd_core.data.parameters import check_number, generator
from fd_core.preprocessing.products import project
from fd_core.stats.conformal import conformal_p_values, least_curves, ranks_within
from fd_outlier.auto.ranges import gathered
from fd_outlier.auto.reference import AutoReference
from fd_outlier.auto.tail import fence, tail_share

MAX_SAMPLE = 1024
FOLDS = 5


class AutoDetector(BaseDetector):
    """Finds curves that are odd in any way, at a set false-alarm rate, and names the fault.

    Each curve is compared with its nearest ordinary curves, so several normal patterns can live
    side by side. `explain` calls a curve's fault level, amplitude, timing, shape, spike, jump,
    rough, smooth or stuck; or joint, if its channels do not belong together.

    Parameters
    ----------
    alpha : float in (0, 0.5]
        The ceiling on the share of ordinary curves that are flagged.
    novelty : bool
        If False, up to 15% of the training curves may be outliers. If True they are taken as clean,
        and the cut comes from their held-out scores, so `alpha` holds for any distribution. That
        takes at least ``1 / alpha - 1`` curves.
    contamination : "auto", float, thresholder or its name
        The cut: the one that `alpha` sets, that share of the training curves, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    random_state : int, Generator or None
        Picks the anchors among more than 256 curves, and the folds for `novelty`.

    Examples
    --------
    >>> from fd_core.datasets import make_outliers
    >>> X, _ = make_outliers(contamination=0, random_state=0)
    >>> X[7, 20] += 3
    >>> detector = AutoDetector().fit(X)
    >>> np.flatnonzero(detector.predict(X) == -1)
    array([7])
    >>> why = detector.explain(X)[7]
    >>> why.kind, why.column
    ('spike', 20)
    """

    min_curves = 8
    reference_: AutoReference

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        novelty: bool = False,
        contamination: Any = "auto",
        argvals: ArrayLike | None = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(contamination=contamination, argvals=argvals)
        self.alpha = alpha
        self.novelty = novelty
        self.random_state = random_state

    def freeze_channels(self, curves: Curves) -> tuple[BlockReference, Assessment]:
        alpha = check_number("alpha", self.alpha, 0, 0.5, ends="(]")
        if not isinstance(self.novelty, bool | np.bool_):
            raise ValueError(f"novelty must be True or False; got {self.novelty!r}.")
        block = curves.whole()
        # The curves whose held-out score may lie beyond the cut.
        allowed = ranks_within(alpha, len(block)) - 1
        if self.novelty and allowed < 0 and cut_rule(self.contamination) is None:
            raise ValueError(
                f"With novelty=True, alpha={alpha:g} takes at least "
                f"{least_curves(alpha)} reference curves; got {len(block)}, "
                f"which allow alpha={math.ceil(1e4 / (len(block) + 1)) / 1e4:g} or more."
            )
        size = min(len(block), MAX_SAMPLE)
        drawn = generator(self.random_state).choice(len(block), size, replace=False)
        rows = _order_by_value(block, curves.grid)[drawn]
        sample = gathered(block, rows)
        reference = AutoReference(sample, curves.grid, bool(self.novelty))
        self._held_out: FloatArray | None = None
        if self.novelty:
            held_out = np.sort(_held_out_evidence(reference, block, rows, curves.grid))
            reference.cut = max(float(held_out[-1 - max(allowed, 0)]), 1e-6)
            self._held_out = held_out / reference.cut
        else:
            reference.cut = fence(alpha, reference.n_curves, reference.n_channels)
        if size < len(block):
            return reference, reference.assess(block)
        return reference, reference.assess_sample(sample).take(rows.argsort())

    def p_values(self, X: ArrayLike) -> FloatArray:
        """For each curve, the share of ordinary curves that look at least as odd.

        With ``contamination="auto"``, a curve is flagged if this is at most `alpha`. With `novelty`
        it is a conformal p-value, at least 1 / (n + 1); otherwise a bound from a model of the tail.
        """
        u = -np.asarray(self.score_samples(X))
        if self._held_out is None:
            reference = self.reference_
            return tail_share(u * reference.cut, reference.n_curves, reference.n_channels)
        return conformal_p_values(self._held_out, u)


def _order_by_value(block: FloatArray, grid: Grid) -> IntArray:
    """An order of the curves that neither their rows nor their unit has a say in."""
    ruler = generic_direction(block.shape[2]) * grid.weights
    channels = (channel_of(block, k) for k in range(block.shape[1]))
    keys = [project(np.zeros(len(ruler)), ruler[None], X)[:, 0] for X in channels]
    return np.lexsort(keys)


def _held_out_evidence(
    reference: AutoReference, block: FloatArray, rows: IntArray, grid: Grid
) -> FloatArray:
    """Each curve's evidence under a reference that never saw it; `reference` saw `rows`."""
    evidence = reference.evidence(block) if len(rows) < len(block) else np.empty(len(block))
    folds = np.arange(len(rows)) % FOLDS
    for fold in range(FOLDS):
        others, held = block[rows[folds != fold]], rows[folds == fold]
        evidence[held] = AutoReference(others, grid, clean=True).evidence(block[held])
    return evidence
