from typing import ClassVar

import numpy as np

from fd_core import BaseDetector, BaseThresholder, TukeyFence


def spike_height(X):
    """How far each curve gets from the middle of a point's two neighbours."""
    return np.abs(np.diff(X, 2)).max(axis=1) / 2


class SpikeDetector(BaseDetector):
    """Flags curves whose highest spike lies `factor` interquartile ranges above the usual."""

    min_points = 3
    contract_exceptions: ClassVar = dict.fromkeys(
        ["shifted_curve", "farther_is_worse"], "A shift is no spike."
    )

    def __init__(self, *, factor=3.0, contamination=0.1, argvals=None):
        super().__init__(contamination=contamination, argvals=argvals)
        self.factor = factor

    def freeze(self, X, grid):
        return TukeyFence.of(spike_height(X), self.factor, resolution=1e-12 * np.ptp(X))

    def outlyingness(self, reference, X):
        return {"spike": reference(spike_height(X))}


class WidestGap(BaseThresholder):
    """Flags the scores beyond the widest gap in their upper half, if it is `least` of the range."""

    def __init__(self, least=0.2):
        self.least = least

    def cut(self, scores):
        upper = np.sort(scores)[(len(scores) - 1) // 2 :]
        gaps = np.diff(upper)
        widest = gaps.argmax()
        return upper[widest] + gaps[widest] / 2 if gaps[widest] >= self.least else None
