"""Fit one detector and judge curves by it, whether or not it derives from `BaseDetector`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.base.contamination import cut_rule, offset_for
from fd_core.base.detector import MAX_REFERENCE, BaseDetector
from fd_core.data.curves import as_curves
from fd_core.stats.conformal import conformal_p_values, least_curves, ranks_within
from fdkit.workflow.spec import Recipe

DEFAULT_ALPHA = 0.01
_FOLDS = 10


@dataclass(frozen=True)
class Verdict:
    """`score` is higher for odder curves."""

    estimator: Any
    flagged: BoolArray
    score: FloatArray
    p_value: FloatArray | None = None


@dataclass(frozen=True)
class Frozen:
    """A fitted detector, ready to judge any curves.

    `cut` is the score to exceed, where it is not the detector's own. `held_out` are sorted scores
    of clean curves, for p-values.
    """

    recipe: Recipe
    detector: Any
    cut: float | None = None
    held_out: FloatArray | None = None
    own_p_values: bool = False

    def __call__(self, X: FloatArray) -> Verdict:
        X = self.recipe.shaped(X)
        score = _oddness(self.detector, X)
        cut = -self.detector.offset_ if isinstance(self.detector, BaseDetector) else self.cut
        flagged = _flags(self.recipe, self.detector.predict(X)) if cut is None else score > cut
        p_value = self.detector.p_values(X) if self.own_p_values else None
        if self.held_out is not None:
            p_value = conformal_p_values(self.held_out, score)
        return Verdict(self.detector, flagged, score, p_value)


@dataclass(frozen=True)
class Judge:
    """`threshold` is a share, a thresholder, or None for the method's own fence."""

    recipe: Recipe
    grid: FloatArray
    threshold: Any = None
    alpha: float | None = None

    @property
    def min_curves(self) -> int:
        return int(getattr(self.recipe.type, "min_curves", 2))

    @property
    def is_ours(self) -> bool:
        return issubclass(self.recipe.type, BaseDetector)

    def detector(self, **offered: Any) -> Any:
        if self.is_ours:
            offered["contamination"] = "auto" if self.threshold is None else self.threshold
        return self.recipe.make(argvals=self.grid, **offered)

    def in_sample(self) -> Any:
        """The detector for curves that are judged against each other."""
        if self.alpha is None:
            return self.detector()
        if not self.recipe.takes("alpha"):
            raise ValueError(
                f"{self.recipe.name} has no false-alarm rate of its own, so --alpha needs "
                "--reference. Or use --threshold."
            )
        return self.detector(alpha=self.alpha)

    def among(self, X: FloatArray) -> Verdict:
        """Judge the curves against each other."""
        detector, X = self.in_sample(), self.recipe.shaped(X)
        flagged = _flags(self.recipe, detector.fit_predict(X))
        if self.is_ours:
            return Verdict(detector, flagged, -detector.training_.score)
        factor = getattr(detector, "negative_outlier_factor_", None)
        score = _oddness(detector, X) if factor is None else -factor
        if self.threshold is not None:
            flagged = score > self._cut(score, flagged)
        return Verdict(detector, flagged, score)

    def frozen_on(self, X: Any) -> Frozen:
        """For a Dask array of curves that are to be judged against each other."""
        if self.is_ours:
            return Frozen(self.recipe, self.in_sample().fit(X))
        curves = as_curves(X)
        sample = self.recipe.shaped(curves.as_given(curves.sample(MAX_REFERENCE, 0)))
        return self._frozen(self.in_sample().fit(sample), sample)

    def frozen_clean(self, reference: FloatArray, whose: str) -> Frozen:
        """For new curves, which get a p-value each."""
        reference = self.recipe.shaped(reference)
        if hasattr(self.recipe.type, "p_values"):
            alpha = self.recipe.settings.get("alpha", self.alpha or DEFAULT_ALPHA)
            if self.threshold is None and isinstance(alpha, float):
                _check_length(len(reference), alpha, whose)
            detector = self.detector(novelty=True, alpha=alpha).fit(reference)
            return replace(self._frozen(detector, reference), own_p_values=True)
        if self.alpha is not None:
            _check_length(len(reference), self.alpha, whose)
        frozen = self._frozen(self.detector(novelty=True).fit(reference), reference)
        held_out = self._held_out(reference)
        if self.alpha is not None:
            self._require(held_out)
            cut = float(held_out[-ranks_within(self.alpha, len(held_out))])
            frozen = replace(frozen, cut=cut)
            if self.is_ours:
                frozen.detector.offset_ = -cut
        return frozen if np.isnan(held_out).any() else replace(frozen, held_out=held_out)

    def _frozen(self, detector: Any, training: FloatArray) -> Frozen:
        if not hasattr(detector, "predict"):
            raise ValueError(f"{self.recipe.name} can only judge the curves that it was fitted on.")
        frozen = Frozen(self.recipe, detector)
        if self.is_ours or self.threshold is None:
            return frozen
        own = frozen(training)
        return replace(frozen, cut=self._cut(own.score, own.flagged))

    def _held_out(self, reference: FloatArray) -> FloatArray:
        """Sorted scores of the reference curves, each from a fit that never saw it."""
        scores = np.full(len(reference), np.nan)
        folds = np.arange(len(reference)) % _FOLDS
        if np.count_nonzero(folds) >= self.min_curves:
            for fold in np.unique(folds):
                detector = self.detector(novelty=True).fit(reference[folds != fold])
                scores[folds == fold] = _oddness(detector, reference[folds == fold])
        return np.sort(scores)

    def _require(self, scores: FloatArray) -> None:
        if np.isnan(scores).any():
            raise ValueError(f"{self.recipe.name} gives no scores of these curves to set a cut on.")

    def _cut(self, score: FloatArray, own_flags: BoolArray) -> float:
        self._require(score)
        own_fence = -float(score[~own_flags].max(initial=score.min()))
        return -offset_for(cut_rule(self.threshold), -score, own_fence)


def _flags(recipe: Recipe, labels: Any) -> BoolArray:
    if not np.isin(labels, (-1, 1)).all():
        raise ValueError(f"{recipe.name} must label outliers −1 and the other curves +1.")
    return np.asarray(np.equal(labels, -1), dtype=bool)


def _oddness(detector: Any, X: FloatArray) -> FloatArray:
    for name in ("score_samples", "decision_function"):
        if hasattr(detector, name):
            return -np.asarray(getattr(detector, name)(X), dtype=np.float64)
    return np.full(len(X), np.nan)


def _check_length(n_curves: int, alpha: float, whose: str) -> None:
    if alpha > 0 and not ranks_within(alpha, n_curves):
        raise ValueError(
            f"--alpha {alpha:g} takes at least {least_curves(alpha)} reference curves, "
            f"and {whose} has {n_curves}. Add curves, or pass --alpha "
            f"{math.ceil(1000 / (n_curves + 1)) / 1000:g} or more."
        )
