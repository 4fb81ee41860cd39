"""One interface to fitted detectors, whether or not they derive from `BaseDetector`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from fd_core.arrays import BoolArray, FloatArray, IntArray
from fd_core.base.detector import BaseDetector


@dataclass(frozen=True, eq=False)
class ScoredCurves:
    """Which curves are flagged, and their scores: higher for odder curves, NaN without any."""

    flagged: BoolArray
    score: FloatArray
    p_value: FloatArray | None = None

    @property
    def worst_first(self) -> IntArray:
        rows = np.flatnonzero(self.flagged)
        return rows[np.argsort(-self.score[rows], kind="stable")]


def score_curves(detector: Any, X: Any) -> ScoredCurves:
    """Label and score curves by a fitted detector's own cut."""
    X = input_for(detector, X)
    score = outlier_scores(detector, X)
    if isinstance(detector, BaseDetector):
        return ScoredCurves(score > -detector.offset_, score)
    # Some, such as LocalOutlierFactor, can only label the curves that they are fitted on.
    predict = getattr(detector, "predict", None) or clone(detector).fit_predict
    return ScoredCurves(_flags(detector, predict(X)), score)


def fit_and_score(detector: Any, X: FloatArray) -> ScoredCurves:
    """Fit a detector, and label and score the same curves."""
    flagged = _flags(detector, detector.fit_predict(X))
    if isinstance(detector, BaseDetector):
        return ScoredCurves(flagged, -detector.training_.score)
    factor = getattr(detector, "negative_outlier_factor_", None)
    return ScoredCurves(flagged, outlier_scores(detector, X) if factor is None else -factor)


def outlier_scores(detector: Any, X: Any) -> FloatArray:
    """Minus the detector's scores, or NaN if it gives none."""
    for name in ("score_samples", "decision_function"):
        if hasattr(detector, name):
            return -np.asarray(getattr(detector, name)(X), dtype=np.float64)
    return np.full(len(X), np.nan)


def input_for(estimator: Any, X: Any) -> Any:
    """The curves as given, or with the channels side by side if the estimator was fitted so."""
    shape = np.shape(X)
    width = getattr(estimator, "n_features_in_", None)
    if len(shape) == 3 and shape[2] > 1 and width == shape[1] * shape[2]:
        return np.reshape(X, (shape[0], width))
    return X


def _flags(detector: Any, labels: Any) -> BoolArray:
    if not np.isin(labels, (-1, 1)).all():
        raise ValueError(
            f"{type(detector).__name__} must label outliers −1 and other curves +1, "
            f"as scikit-learn's detectors do; it gave {np.unique(labels)[:5].tolist()}."
        )
    return np.asarray(np.equal(labels, -1), dtype=bool)
