"""From the views to a word that a user knows, and to the place on the grid."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.auto.views import Measures

KINDS = ("shape", "level", "amplitude", "timing", "spike", "jump", "rough", "smooth", "stuck")
SHAPE, LEVEL, AMPLITUDE, TIMING, SPIKE, JUMP, ROUGH, SMOOTH, STUCK = range(len(KINDS))

# The evidence from which a view's own word is trusted; few faults mimic a spike.
_CLEAR, _HINT = 3.0, 1.0
_EXPLAINS = 0.75  # of the squared difference from the typical curve
_SIDE = 5  # points on each side of a bend that tell a spike from a jump


def _around(X: FloatArray, anchors: FloatArray, near: IntArray, at: IntArray) -> FloatArray:
    """Each curve less its typical curve, from `_SIDE` points before `at` to as many after."""
    window = np.abs(at[:, None] + np.arange(-_SIDE, _SIDE + 1))
    last = X.shape[1] - 1
    window = np.maximum(last - np.abs(last - window), 0)  # mirrored at both ends
    typical = anchors[near[:, :, None], window[:, None]].mean(axis=1)
    gaps: FloatArray = np.take_along_axis(X, window, axis=1) - typical
    return gaps


def _sharp(
    X: FloatArray, anchors: FloatArray, found: Measures, rows: IntArray
) -> tuple[IntArray, IntArray]:
    """Whether the oddest bend of these rows is a spike or a jump, and the point that is off."""
    at = found.scan.spike_at[rows].astype(np.intp) + 1
    gaps = _around(X[rows], anchors, found.neighbours[rows], at)
    before, after = gaps[:, :2].mean(axis=1), gaps[:, -2:].mean(axis=1)
    close = gaps[:, _SIDE - 1 : _SIDE + 2]
    jump = np.abs(after - before) > 0.6 * np.ptp(close, axis=1)
    # A jump is placed on its odd side, next to the step.
    step = np.abs(np.diff(close)).argmax(axis=1) + (np.abs(after) > np.abs(before))
    tip = np.abs(close - (before + after)[:, None] / 2).argmax(axis=1)
    point = np.minimum(at - 1 + np.where(jump, step, tip), X.shape[1] - 1)
    return np.where(jump, JUMP, SPIKE), point


def name(
    X: FloatArray, anchors: FloatArray, found: Measures, evidence: dict[str, FloatArray]
) -> IntArray:
    """The index in `KINDS` of what best describes each curve.

    A gross fault shows in most views, so the strongest view is a poor name. The first description
    that fits is taken, from the most specific on.
    """
    broad, scan = found.contrasts, found.scan
    strongest = np.max(list(evidence.values()), axis=0)
    unseen = np.full(len(X), -np.inf)
    spike, rough, smooth = (evidence.get(view, unseen) for view in ("spike", "rough", "smooth"))
    clear = np.minimum(strongest, _CLEAR)
    # A lone spike adds about 10 to a rough run, however tall it is.
    saturated = scan.rough > min(60, 2.5 * X.shape[1])
    noisy = (rough >= clear) & (scan.rough > 16) & (saturated | (scan.rough > 0.8 * scan.spike))
    sharp = (spike >= np.minimum(strongest, _HINT)) & ~noisy
    calm_points = scan.smooth_last - scan.smooth_first + 1
    # If a fine view is the strongest, a small broad difference is a coincidence.
    fine = np.maximum(np.maximum(spike, rough), smooth) == strongest
    large = ~fine | (evidence.get("distance", unseen) >= _CLEAR)
    level, enough = broad.level**2, _EXPLAINS * (broad.level**2 + broad.misfit**2)
    # The difference's projection on the typical curve's swing, by the law of cosines.
    swing = broad.typical_amplitude + 1e-9
    stretch = (broad.amplitude**2 - swing**2 - broad.misfit**2) / (2 * swing)
    scaled = (level + stretch**2 > enough) & (stretch**2 > 0.5 * broad.misfit**2)
    fits = [
        (STUCK, evidence.get("stuck", unseen) >= np.minimum(strongest, 4)),
        (STUCK, (smooth >= np.minimum(strongest, 4)) & (scan.smooth > 2 * calm_points)),
        (SPIKE, sharp & (scan.spike > 12) & (scan.spike > 1.5 * scan.rough)),
        (AMPLITUDE, large & scaled & (stretch > -1.2 * swing) & (stretch**2 > 0.04 * level)),
        (LEVEL, large & (level > enough)),
        (TIMING, large & (broad.timing**2 > 0.7 * enough)),
        (ROUGH, noisy),
        (SPIKE, sharp),
        (ROUGH, rough == strongest),
        (SMOOTH, smooth >= clear),
    ]
    kinds = np.select([fit for _, fit in fits], [kind for kind, _ in fits], SHAPE)
    if len(rows := np.flatnonzero(kinds == SPIKE)):
        kinds[rows] = _sharp(X, anchors, found, rows)[0]
    return kinds


def place(
    X: FloatArray, anchors: FloatArray, found: Measures, kinds: IntArray, edges: IntArray
) -> tuple[IntArray, FloatArray]:
    """The point that shows each curve's kind best, and the typical value there."""
    scan, cell = found.scan, found.peak_at % (len(edges) - 1)
    calm, rough = (kinds == STUCK) | (kinds == SMOOTH), kinds == ROUGH
    # A run may overshoot a little, so only its middle counts. Bends start at the second point.
    start = np.where(calm, scan.smooth_first, scan.rough_first) + 1
    stop = np.where(calm, scan.smooth_last, scan.rough_last) + 1
    repeated = (kinds == STUCK) & (found.repeats[:, 0] > 0.5 * scan.smooth)
    start, stop = np.where(repeated, found.repeats[:, 1:].T + 1, [start, stop])
    margin = (stop - start) // 4
    first = np.where(calm | rough, start + margin, edges[cell])
    last = np.where(calm | rough, stop - margin, edges[cell + 1] - 1)
    typical = np.zeros_like(X)
    for neighbour in found.neighbours.T:
        typical += anchors[neighbour]
    typical /= found.neighbours.shape[1]
    every = np.arange(X.shape[1])
    inside = (every >= first[:, None]) & (every <= last[:, None])
    points = np.where(inside, np.abs(X - typical), -1).argmax(axis=1)
    if len(rows := np.flatnonzero((kinds == SPIKE) | (kinds == JUMP))):
        points[rows] = _sharp(X, anchors, found, rows)[1]
    return points, typical[np.arange(len(X)), points]
