"""What a fitted detector, ours or a plugin's, says of the curves to draw."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from fd_core import BaseDetector
from fd_core.arrays import BoolArray, FloatArray, IntArray
from fdkit.plot.sample import Sample


@dataclass(frozen=True, eq=False)
class Verdict:
    """Which curves are `flagged`, and their `oddness`: minus the score, or NaN without one."""

    flagged: BoolArray
    oddness: FloatArray

    @classmethod
    def of(cls, detector: Any, sample: Sample) -> Self:
        if isinstance(detector, BaseDetector):
            score = np.asarray(detector.score_samples(sample.given))
            return cls(score < detector.offset_, -score)
        X = input_for(detector, sample)
        # Some, such as LocalOutlierFactor, can only label the curves that they are fitted on.
        predict = getattr(detector, "predict", None) or clone(detector).fit_predict
        labels = np.asarray(predict(X))
        if not np.isin(labels, (-1, 1)).all():
            raise ValueError(
                f"{type(detector).__name__} must label outliers −1 and other curves +1, "
                f"as scikit-learn's detectors do; it gave {np.unique(labels)[:5].tolist()}."
            )
        scorer = getattr(detector, "score_samples", getattr(detector, "decision_function", None))
        return cls(labels == -1, -np.asarray(scorer(X)) if scorer else np.full(len(labels), np.nan))

    @property
    def worst_first(self) -> IntArray:
        rows = np.flatnonzero(self.flagged)
        return rows[np.argsort(-self.oddness[rows], kind="stable")]


class Odd(NamedTuple):
    """The rows of the flagged curves, the oddest first, and each one's worst channel or −1."""

    rows: IntArray
    channels: IntArray

    @classmethod
    def of(cls, detector: Any, sample: Sample, verdict: Verdict) -> Self:
        rows = verdict.worst_first
        if len(rows) and len(sample.channels) > 1 and isinstance(detector, BaseDetector):
            return cls(rows, detector.explain(sample.values[rows]).channel)
        return cls(rows, np.full(len(rows), -1))


def input_for(estimator: Any, sample: Sample) -> Any:
    """The curves as given, or flattened if the estimator knows no channels and was fitted so."""
    n_curves, n_points, n_channels = sample.values.shape
    if n_channels > 1 and getattr(estimator, "n_features_in_", None) == n_points * n_channels:
        return sample.values.reshape(n_curves, -1)
    return sample.given
