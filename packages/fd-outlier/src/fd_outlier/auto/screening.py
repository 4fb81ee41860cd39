"""A first guess at the inliers, which a group of like outliers cannot fool."""

import numpy as np

from fd_core.arrays import BoolArray, FloatArray
from fd_core.stats.spread import SIGMA_PER_MAD
from fd_outlier.auto import constants as c
from fd_outlier.auto.features import LARGEST, STEPS, Features
from fd_outlier.auto.mahalanobis import Mahalanobis
from fd_outlier.auto.neighbours import CodeBook, Columns


def of_usual_magnitude(X: FloatArray, ranges: FloatArray) -> BoolArray:
    """False for a small, distant group of curves that are flat, or off by an order of magnitude.

    Examples
    --------
    >>> ranges = np.array([0.0, 0, 3, 4, 5, 6, 7, 8000])
    >>> of_usual_magnitude(ranges[:, None] * [0, 1], ranges)
    array([False, False,  True,  True,  True,  True,  True, False])
    """
    ordered, most = np.sort(ranges), int(c.GROSS_SHARE * len(X))
    middle, first, stop = ordered[len(X) // 2], 0, len(X)
    # Where most curves are flat, as on dry days, there is no magnitude to be off from.
    gaps = 1 + np.flatnonzero((ordered[1:] > c.SEPARATION * ordered[:-1]) & (middle > 0))
    for gap in map(int, gaps):
        if gap <= most and c.GROSS_RATIO * ordered[(first + gap) // 2] < middle:
            first = gap
        if gap >= len(X) - most and ordered[(gap + len(X)) // 2] > c.GROSS_RATIO * middle:
            stop = min(stop, gap)
    usual: BoolArray = (ranges >= ordered[first]) & (ranges <= ordered[stop - 1])
    if not usual.all():  # with rare counts, a flat curve is the most central of all
        distances = np.abs(X - np.median(X, axis=0)).mean(axis=1)
        usual |= distances <= np.median(distances)
    return usual


def all_but_suspects(scores: FloatArray, limit: float, crowding: float = 1) -> BoolArray:
    """False for the highest scores, up to a share of `MOST_SUSPECTS`, that exceed `limit`.

    `crowding` scales that share, where normal curves have been set aside.
    """
    last = len(scores) - 1 - int(c.MOST_SUSPECTS * crowding * len(scores))
    kept: BoolArray = scores <= max(limit, np.partition(scores, last)[last])
    return kept


def robust_z(values: FloatArray) -> FloatArray:
    middle = len(values) // 2
    gaps = values - np.partition(values, middle)[middle]
    z: FloatArray = gaps / (SIGMA_PER_MAD * np.partition(np.abs(gaps), middle)[middle] + 1 / STEPS)
    return z


def _remoteness(squares: FloatArray, crowding: float) -> FloatArray:
    """A local outlier factor: the radius that holds a pattern, against that of curves on its rim.

    A member of a smaller group must reach into the bulk, where radii are much shorter. A member of
    a pattern stays inside it, however loose the pattern is.
    """
    far = max(2, int(c.PATTERN_SHARE * crowding * len(squares)))
    ordered, band = np.sort(squares), 1 + int(c.PATTERN_SHARE * far)

    def mean_over(first: int, last: int, values: FloatArray) -> FloatArray:
        ranked = (squares >= ordered[:, first, None]) & (squares <= ordered[:, last, None])
        sums = ranked.astype(np.float32) @ np.array([values, np.ones_like(values)], np.float32).T
        return np.asarray(sums[:, 0] / sums[:, 1], np.float64)

    radius = np.sqrt(ordered[:, far]) + 1 / STEPS
    z = robust_z(np.log(radius / mean_over(far - band, far, radius)))
    # On the near side of a group the radius is short, so use the mean of the nearest curves too.
    return np.maximum(z, mean_over(0, band, z))


def screen(features: Features, crowding: float) -> BoolArray:
    """Whether each curve is in a pattern, by its values, broad slopes, texture and leverage.

    Only enough curves for the anchors are screened; the others get False.
    """
    some = features.take(slice(2 * c.MAX_ANCHORS))
    spaces = some.coarse, np.diff(some.coarse, prepend=some.coarse[:, :1])
    distances = [Columns(space.T).squared_distances(space) for space in spaces]
    distances.append(CodeBook(some.codes).squared_distances(some.codes))
    remoteness = [_remoteness(d.clip(max=LARGEST).astype(np.float32), crowding) for d in distances]
    white = Mahalanobis(some.coarse).rows
    remoteness.append(robust_z(np.log1p(np.linalg.norm(white, axis=1))))
    kept = all_but_suspects(np.max(remoteness, axis=0), c.SUSPECT_Z, crowding)
    return np.pad(kept, (0, len(features.codes) - len(kept)))
