"""From the views to a word that a user knows, and to the place on the grid."""

import numpy as np

from fd_core.arrays import FloatArray, IntArray
from fd_outlier.auto.views import Measures

KINDS = ("shape", "level", "amplitude", "timing", "spike", "jump", "rough", "smooth", "stuck")
SHAPE, LEVEL, AMPLITUDE, TIMING, SPIKE, JUMP, ROUGH, SMOOTH, STUCK = range(len(KINDS))

_CLEAR = 3.0  # evidence from which a view's own word is trusted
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
    sharp = (spike >= clear) & (spike > 0.7 * strongest)
    fine = np.maximum(np.maximum(spike, rough), smooth) == strongest
    enough = _EXPLAINS * (broad.level**2 + broad.misfit**2)
    stretch = np.abs(broad.amplitude - broad.typical_amplitude)
    # In the finest views a broad difference can be a coincidence, unless it is large itself.
    large = ~fine | (evidence.get("distance", unseen) >= _CLEAR)
    fits = {
        STUCK: (smooth >= clear) & (scan.smooth > 2 * (scan.smooth_last - scan.smooth_first + 1)),
        LEVEL: large & ~sharp & (broad.level**2 > enough) & (stretch < 0.2 * np.abs(broad.level)),
        AMPLITUDE: large & (broad.level**2 + stretch**2 > enough) & (stretch > 0.8 * broad.misfit),
        TIMING: large & (broad.timing**2 > 0.8 * enough),
        ROUGH: (rough >= clear) & (scan.rough > 16) | (rough == strongest),
        SPIKE: sharp,
        SMOOTH: smooth >= clear,
    }
    kinds = np.select(list(fits.values()), list(fits), SHAPE)
    kinds[(kinds == SHAPE) & (broad.level**2 > enough)] = LEVEL
    if len(rows := np.flatnonzero(kinds == SPIKE)):
        kinds[rows] = _sharp(X, anchors, found, rows)[0]
    return kinds


def place(
    X: FloatArray, anchors: FloatArray, found: Measures, kinds: IntArray, edges: IntArray
) -> tuple[IntArray, FloatArray]:
    """The point that shows each curve's kind best, and the typical value there."""
    scan, cell = found.scan, found.peak_at % (len(edges) - 1)
    # Bends are counted from the second point.
    calm, rough = (kinds == STUCK) | (kinds == SMOOTH), kinds == ROUGH
    first = np.select([calm, rough], [scan.smooth_first + 1, scan.rough_first + 1], edges[cell])
    last = np.select(
        [calm, rough], [scan.smooth_last + 1, scan.rough_last + 1], edges[cell + 1] - 1
    )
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
