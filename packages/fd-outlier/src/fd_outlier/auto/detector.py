"""The estimator."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from fd_core.arrays import BoolArray, FloatArray, IntArray, Seed
from fd_core.base.contamination import cut_rule
from fd_core.base.detector import BaseDetector
from fd_core.base.reference import Assessment, BlockReference
from fd_core.data.curves import Curves, channel_of
from fd_core.data.grid import Grid, generic_direction
from fd_core.data.parameters import check_number, generator
from fd_core.parallel import one_blas_thread
from fd_core.stats.conformal import conformal_p_values, held_out_scores, least_curves, ranks_within
from fd_outlier.auto import constants as c
from fd_outlier.auto.calibration import fence, tail_share
from fd_outlier.auto.channel import in_ranges
from fd_outlier.auto.neighbours import Cells, Columns
from fd_outlier.auto.patterns import separate_patterns
from fd_outlier.auto.reference import AutoReference


class AutoDetector(BaseDetector):
    """Finds curves that are odd in any way, at a set false-alarm rate, and names the fault.

    Each curve is compared with its nearest inliers, so several normal patterns can live side by
    side. `explain` calls a fault level, amplitude, timing, shape, spike, dropout, stuck, rough or
    smooth; or joint, if a curve's channels do not belong together. NaN marks a missing value, and
    is no evidence for or against a curve.

    Parameters
    ----------
    alpha : float in (0, 0.5]
        The ceiling on the share of normal curves that are flagged.
    novelty : bool
        If False, up to 15% of the training curves may be outliers. If True they are taken as clean,
        but for rare gross outliers, and the cut comes from their held-out scores (conformal
        calibration). That takes at least ``1 / alpha - 1`` curves.
    contamination : "auto", float, thresholder or its name
        The cut: the one that `alpha` sets, that share of the training curves, or that rule.
    argvals : array-like of shape (n_points,), optional
        The grid; even by default.
    random_state : int, Generator or None
        Picks the anchors among more than 256 curves, and the folds for `novelty`.

    Attributes
    ----------
    screened_ : ndarray of int
        With `novelty`, the training rows that were left out as gross outliers. Otherwise empty.
    offset_ : float
        The score below which a curve is flagged.
    training_ : Assessment
        The scores and views of the training curves.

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
    takes_nan = True
    expected_failed_checks: ClassVar = dict.fromkeys(
        ["check_outliers_train", "check_outliers_fit_predict"],
        "They demand outliers among clean Gaussian blobs, where the default cut flags none.",
    )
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
        block, n = curves.whole(), curves.n_curves
        if self.novelty and not ranks_within(alpha, n) and cut_rule(self.contamination) is None:
            raise ValueError(
                f"With novelty=True, alpha={alpha:g} takes at least "
                f"{least_curves(alpha)} reference curves; got {n}, "
                f"which allow alpha={math.ceil(1e4 / (n + 1)) / 1e4:g} or more."
            )
        drawn = generator(self.random_state).choice(n, min(n, c.MAX_SAMPLE), replace=False)
        rows = _order_by_value(block, curves.grid)[drawn]
        self.screened_: IntArray = np.empty(0, np.intp)
        self._held_out: FloatArray | None = None
        with one_blas_thread:  # its threads would spin after each small decomposition
            reference = AutoReference(block[rows], curves.grid, clean=False)
            if self.novelty:
                reference = self._calibrated(reference, block, rows, alpha, curves.grid)
            else:
                reference.cut = fence(alpha, reference.n_curves, reference.n_channels)
        if len(reference.sample) < n:
            return reference, reference.assess(block)
        return reference, reference.assess_sample().take(rows.argsort())

    def _calibrated(
        self, first: AutoReference, block: FloatArray, rows: IntArray, alpha: float, grid: Grid
    ) -> AutoReference:
        """The reference of `rows` less the gross outliers that `first` finds among them."""
        limit = c.GROSS_FENCES * fence(c.SUSPECT_ALPHA, first.n_curves, first.n_channels)
        gross = _rare(_outlines(first, first.sample, grid), first.assess_sample().largest > limit)
        sample = first.sample[~gross]
        reference = AutoReference(sample, grid, clean=True)

        def held_out(held: BoolArray) -> FloatArray:
            return AutoReference(sample[~held], grid, clean=True).assess(sample[held]).largest

        z = reference.assess(block).largest if len(rows) < len(block) else np.empty(len(block))
        z[rows] = np.where(gross, np.inf, -np.inf)
        self.screened_ = np.flatnonzero(z > limit)
        # A screened curve keeps its place in the count, so that the reference stays long enough.
        z[self.screened_] = -np.inf
        z[rows[~gross]] = held_out_scores(len(sample), held_out)
        z.sort()
        reference.cut = max(float(z[-max(ranks_within(alpha, len(z)), 1)]), 1e-6)
        self._held_out = z / reference.cut
        return reference

    def p_values(self, X: ArrayLike) -> FloatArray:
        """Estimate the share of normal curves that look at least as odd as each curve.

        With ``contamination="auto"``, a curve is flagged if this is at most `alpha`.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Training curves or new ones.

        Returns
        -------
        ndarray of shape (n_obs,)
            With `novelty` conformal p-values, at least 1 / (n + 1). Otherwise upper bounds from a
            model of the tail.
        """
        return self.p_values_of_scores(self.score_samples(X))

    def p_values_of_scores(self, scores: ArrayLike) -> FloatArray:
        """Give the `p_values` of curves that have been scored already.

        Parameters
        ----------
        scores : array-like of shape (n_obs,)
            From `score_samples`, or ``training_.score``.

        Returns
        -------
        ndarray of shape (n_obs,)
            The p-values.
        """
        u, reference = -np.asarray(scores), self.reference_
        if self._held_out is None:
            return tail_share(u * reference.cut, reference.n_curves, reference.n_channels)
        return conformal_p_values(self._held_out, u)

    def expected(self, X: ArrayLike) -> FloatArray:
        """Give the typical curve that each curve is compared with: the mean of its neighbours.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Training curves or new ones.

        Returns
        -------
        ndarray of the shape of `X`
            Without NaN.
        """
        curves = self._new_curves(X)
        return curves.as_given(np.concatenate(curves.map(self.reference_.expected)))

    def patterns(self, X: ArrayLike) -> IntArray:
        """Tell which of the training curves' separate patterns each curve follows.

        Patterns are groups of normal curves that lie far apart, such as weekdays and weekends.

        Parameters
        ----------
        X : array-like of shape (n_obs, n_points[, n_channels])
            Training curves or new ones.

        Returns
        -------
        ndarray of shape (n_obs,)
            0 for the largest pattern, 1 for the next, and so on; −1 for a flagged curve.
        """
        curves, reference, grid = self._new_curves(X), self.reference_, self.grid_
        inliers = reference.sample[reference.assess_sample().score >= self.offset_]
        known = _outlines(reference, inliers[: c.MAX_ANCHORS], grid)
        labels, distances = separate_patterns(known), Columns(known.T).squared_distances

        def of_block(block: FloatArray) -> IntArray:
            parts = in_ranges(
                lambda at: distances(_outlines(reference, block[at], grid)).argmin(1), block
            )
            return labels.take(np.concatenate(parts))

        found = np.concatenate(curves.map(of_block)) if labels.any() else 0
        return np.where(np.asarray(self.predict(X)) == 1, found, -1)


def _order_by_value(block: FloatArray, grid: Grid) -> IntArray:
    """An order of the curves that neither their rows nor their unit has a say in."""
    ruler = generic_direction(block.shape[2]) * grid.weights
    keys = np.einsum("ijk,k->ji", block, ruler)
    gappy = np.isnan(keys).any(axis=0)
    if (empty := np.isnan(block[gappy]).all(axis=2)).any():
        row = np.flatnonzero(gappy)[empty.any(axis=1)][0]
        raise ValueError(f"Row {row} of X has a channel that is all NaN. Leave such curves out.")
    keys[:, gappy] = np.nansum(block[gappy] * ruler, axis=2).T
    return np.lexsort(keys)


def _outlines(reference: AutoReference, block: FloatArray, grid: Grid) -> FloatArray:
    """Coordinates for distances between whole curves, with each channel in its own unit."""
    cells, filled = Cells.of(grid.weights, c.OUTLINE_CELLS), reference.filled(block)
    parts = [cells.means(channel_of(filled, k)) / unit for k, unit in enumerate(reference.units)]
    return np.hstack([part * np.sqrt(cells.weights) for part in parts])


def _rare(outlines: FloatArray, gross: BoolArray) -> BoolArray:
    """Those `gross` curves that few are like. Many like curves are a pattern of the reference."""
    distances = cdist(outlines[gross], outlines)
    to_inliers = distances[:, ~gross].min(axis=1, keepdims=True, initial=np.inf)
    alike = np.count_nonzero(distances < to_inliers / c.SEPARATION, axis=1)
    rare = gross.copy()
    rare[gross] = alike <= max(1, c.RARE_SHARE * len(gross))
    return rare
