"""A second opinion on a few curves, from the classical methods with their own fences."""

from dataclasses import dataclass

import numpy as np

from fd_core import create
from fd_core.arrays import FloatArray, IntArray
from fdkit.plot.thinning import subsample

CLASSICAL = {
    "boxplot": "functional boxplot",
    "outliergram": "outliergram",
    "msplot": "MS-plot",
    "tvdmss": "TVD-MSS",
    "muod": "MUOD",
    "lrt": "likelihood ratio test",
}

# Past this many curves, or values, the methods learn from a sample, to keep the report quick.
_MAX_CURVES, _MAX_VALUES, _LEAST_SAMPLE = 2000, 500_000, 200


@dataclass(frozen=True)
class Opinions:
    """For each curve asked about, whether each method flags it; and if they saw only a sample."""

    votes: list[dict[str, bool]]
    sampled: bool


def opinions(
    curves: FloatArray, usual: FloatArray, rows: IntArray, grid: FloatArray, method: str
) -> Opinions:
    """What the methods other than `method` say of `curves`, having learnt from `usual[rows]`."""
    size = int(np.clip(_MAX_VALUES // usual[0].size, _LEAST_SAMPLE, _MAX_CURVES))
    training = usual[subsample(rows, size)]
    votes: list[dict[str, bool]] = [{} for _ in curves]
    if np.isnan(training).any() or np.isnan(curves).any():
        return Opinions(votes, sampled=False)
    for name, title in CLASSICAL.items():
        detector = create(name, contamination="auto", argvals=grid)
        least = max(detector.min_curves, getattr(detector, "min_fence_curves", 0))
        suits = len(training) >= least and len(grid) >= detector.min_points
        if suits and name != method:
            for vote, label in zip(votes, detector.fit(training).predict(curves), strict=True):
                vote[title] = bool(label == -1)
    return Opinions(votes, len(training) < len(rows))
