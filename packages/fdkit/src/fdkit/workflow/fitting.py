"""Fit any detector, and set its cut: its own fence, a rule, a share or a false-alarm rate."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.base.contamination import cut_rule, offset_for
from fd_core.base.detector import MAX_REFERENCE, BaseDetector
from fd_core.data.curves import as_curves
from fd_core.stats.conformal import (
    FOLDS,
    conformal_p_values,
    held_out_scores,
    least_curves,
    ranks_within,
)
from fdkit.adapter import ScoredCurves, fit_and_score, outlier_scores, score_curves
from fdkit.workflow.preparation import TooFewCurves
from fdkit.workflow.spec import EstimatorSpec

DEFAULT_ALPHA = 0.01


@dataclass(frozen=True)
class FittedDetector:
    """A detector that is ready for any curves.

    `cut` is the score to exceed, where it is not the detector's own. `held_out` are sorted scores
    of clean curves, for p-values.
    """

    detector: Any
    cut: float | None = None
    held_out: FloatArray | None = None

    def score(self, X: FloatArray) -> ScoredCurves:
        found = score_curves(self.detector, X)
        if self.cut is not None:
            found = replace(found, flagged=found.score > self.cut)
        if self.held_out is not None:
            return replace(found, p_value=conformal_p_values(self.held_out, found.score))
        return _with_p_values(self.detector, X, found)


@dataclass(frozen=True)
class DetectorSetup:
    """A method with its cut. `threshold` is a share, a thresholder, or None for its own fence."""

    spec: EstimatorSpec
    threshold: Any = None
    alpha: float | None = None

    @cached_property
    def min_curves(self) -> int:
        """A classical method's own fence takes more curves than its scores do."""
        fenced = self._is_ours and self.threshold is None
        for_fence = getattr(self.spec.make(), "min_fence_curves", 0) if fenced else 0
        return int(max(getattr(self.spec.type, "min_curves", 2), for_fence))

    @property
    def rate(self) -> Any:
        """The false-alarm rate of a method that has one."""
        return self.spec.settings.get("alpha", self.alpha or DEFAULT_ALPHA)

    @property
    def least_reference(self) -> int:
        """The fewest clean curves by which new ones can be judged."""
        own = hasattr(self.spec.type, "p_values")
        conformal = self.spec.takes("novelty") if own else self.alpha is not None
        if conformal and self.threshold is None and isinstance(self.rate, float) and self.rate > 0:
            return max(self.min_curves, least_curves(self.rate))
        return self.min_curves

    @property
    def _is_ours(self) -> bool:
        return issubclass(self.spec.type, BaseDetector)

    def _make(self, grid: FloatArray, **offered: Any) -> Any:
        if self._is_ours:
            offered["contamination"] = "auto" if self.threshold is None else self.threshold
        return self.spec.make(argvals=grid, **offered)

    def _make_in_sample(self, grid: FloatArray) -> Any:
        if self.alpha is None:
            return self._make(grid)
        if not self.spec.takes("alpha"):
            raise ValueError(
                f"{self.spec.name} has no false-alarm rate of its own, so `alpha` needs "
                "`reference`. Or use `threshold`."
            )
        return self._make(grid, alpha=self.alpha)

    def fit_and_score(self, X: FloatArray, grid: FloatArray) -> tuple[Any, ScoredCurves]:
        """Judge the curves against each other."""
        detector, X = self._make_in_sample(grid), self.spec.shaped(X)
        found = fit_and_score(detector, X)
        if self.threshold is not None and not self._is_ours:
            found = replace(found, flagged=found.score > self.cut(found.score, found.flagged))
        return detector, _with_p_values(detector, X, found)

    def fit_blocks(self, X: Any, grid: FloatArray) -> FittedDetector:
        """Fit on a Dask array of curves that are to be judged against each other."""
        if self._is_ours:
            return FittedDetector(self._make_in_sample(grid).fit(X))
        curves = as_curves(X)
        sample = self.spec.shaped(curves.as_given(curves.sample(MAX_REFERENCE, 0)))
        return self._with_cut(self._make_in_sample(grid).fit(sample), sample)

    def fit_reference(self, X: FloatArray, grid: FloatArray, whose: str) -> FittedDetector:
        """Fit on clean curves, so that new ones get a p-value each."""
        X = self.spec.shaped(X)
        if self.min_curves <= len(X) < self.least_reference:
            raise TooFewCurves(
                f"`alpha={self.rate:g}` takes at least {self.least_reference} reference curves, "
                f"and {whose} has {len(X)}. Add curves, or pass "
                f"`alpha={math.ceil(1000 / (len(X) + 1)) / 1000:g}` or more.",
                f"the reference has {len(X)} curves, and {self.least_reference} are needed",
            )
        if hasattr(self.spec.type, "p_values"):
            return self._with_cut(self._make(grid, novelty=True, alpha=self.rate).fit(X), X)
        fitted = self._with_cut(self._make(grid, novelty=True).fit(X), X)
        held_out = self._held_out(X, grid)
        if self.alpha is not None:
            self._require_scores(held_out)
            cut = float(held_out[-ranks_within(self.alpha, len(held_out))])
            fitted = replace(fitted, cut=cut)
            if self._is_ours:
                fitted.detector.offset_ = -cut
        return fitted if np.isnan(held_out).any() else replace(fitted, held_out=held_out)

    def cut(self, score: FloatArray, own_flags: BoolArray) -> float:
        """Where `threshold` cuts these scores."""
        self._require_scores(score)
        own_fence = -float(score[~own_flags].max(initial=score.min()))
        return -offset_for(cut_rule(self.threshold), -score, own_fence)

    def _with_cut(self, detector: Any, training: FloatArray) -> FittedDetector:
        if not hasattr(detector, "predict"):
            raise ValueError(f"{self.spec.name} can only judge the curves that it was fitted on.")
        if self._is_ours or self.threshold is None:
            return FittedDetector(detector)
        own = score_curves(detector, training)
        return FittedDetector(detector, self.cut(own.score, own.flagged))

    def _held_out(self, X: FloatArray, grid: FloatArray) -> FloatArray:
        if len(X) - math.ceil(len(X) / FOLDS) < self.min_curves:
            return np.full(len(X), np.nan)

        def score(held: BoolArray) -> FloatArray:
            return outlier_scores(self._make(grid, novelty=True).fit(X[~held]), X[held])

        return held_out_scores(len(X), score)

    def _require_scores(self, scores: FloatArray) -> None:
        if np.isnan(scores).any():
            raise ValueError(f"{self.spec.name} gives no scores of these curves to set a cut on.")


def _with_p_values(detector: Any, X: FloatArray, found: ScoredCurves) -> ScoredCurves:
    if hasattr(detector, "p_values_of_scores"):
        return replace(found, p_value=detector.p_values_of_scores(-found.score))
    return replace(found, p_value=detector.p_values(X)) if hasattr(detector, "p_values") else found


def threshold_rule(threshold: Any, settings: dict[str, Any]) -> Any:
    """The user's `threshold` as a share, a thresholder, or None for the method's own fence."""
    if isinstance(threshold, str) and threshold.lower() != "auto":
        return EstimatorSpec.of(threshold, "thresholder", settings).make()
    if settings:
        raise ValueError("A setting threshold.NAME needs `threshold` with the name of a rule.")
    if isinstance(threshold, int | float) and not 0 < threshold <= 0.5:
        raise ValueError(
            f"`threshold` as a share must be above 0 and at most 0.5; got {threshold:g}."
        )
    return None if isinstance(threshold, str) else threshold
