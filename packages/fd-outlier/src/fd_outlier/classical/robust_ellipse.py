"""The minimum covariance determinant in the plane, with Hardin and Rocke's cut-off."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtr, chdtri, fdtri

from fd_core.arrays import FloatArray
from fd_core.stats.spread import TukeyFence

_STARTS = 200
_REFITTED = 0.975  # the share of normal points that the second fit takes in
# Below about 45 points the F quantile has too few degrees of freedom, and runs to 1e5. This limit
# keeps the share of clean Gaussian curves flagged there at that of larger samples.
_WIDEST = 150.0
# Each round: on how many points the starts compete, for how many steps, and how many go on.
_ROUNDS = ((300, 2, 5), (10_000, 50, 1), (math.inf, 50, 1))


@dataclass(frozen=True)
class RobustEllipse:
    """A centre and scatter in two dimensions; `distance` is 1 at the cut-off."""

    centre: FloatArray
    precision: FloatArray

    @classmethod
    def of(cls, points: FloatArray, level: float, rng: np.random.Generator) -> Self:
        """From points of shape (2, n), with the cut-off at the quantile `level`."""
        n = points.shape[1]
        fences = [TukeyFence.of(coordinate, resolution=1e-9) for coordinate in points]
        origin, unit = np.array([[f.median for f in fences], [f.reach for f in fences]])
        # Sorted, so that the order of the curves does not affect the random starts.
        scaled = ((points[:, np.lexsort(points)].T - origin) / unit).clip(-1e6, 1e6).T
        best = least_determinant(scaled, rng)
        if _determinant(best) < 0.1 * best[2] * best[4] + 1e-14:
            # A nearly singular scatter comes from copies of one curve, or from sparse counts.
            distinct = np.unique(scaled.round(9), axis=1)
            collapsed = _determinant(best) < 1e-14
            if collapsed and max(10, n / 4) <= distinct.shape[1] < n:
                return cls.of(origin[:, None] + unit[:, None] * distinct, level, rng)
            if collapsed or distinct.shape[1] < n / 2:
                return cls(origin, np.diag(unit**-2))
        x, y, xx, xy, yy = _reweighted(scaled, best)
        # As in R's fdaoutlier, the refit keeps the half's consistency factor. That is wider than
        # normal points need, and leaves room for the skew of a variance.
        reach = min(_consistency(_half(n) / n) * squared_cutoff(n, level), _WIDEST)
        scatter = np.array([[xx, xy], [xy, yy]]) * reach
        return cls(origin + unit * (x, y), np.linalg.inv(scatter) / np.outer(unit, unit))

    def distance(self, points: FloatArray) -> FloatArray:
        dx, dy = points - self.centre[:, None]
        (xx, xy), (_, yy) = self.precision
        # A sum of two squares cannot round below 0, and hypot cannot overflow.
        return np.asarray(np.hypot((xx * dx + xy * dy) / xx**0.5, dy * (yy - xy * xy / xx) ** 0.5))


def least_determinant(points: FloatArray, rng: np.random.Generator) -> FloatArray:
    """The moments of the tightest half, by Rousseeuw and Van Driessen's concentration steps."""
    fits = _moments(*points[:, rng.integers(points.shape[1], size=(_STARTS, 3))])
    for most_points, steps, survivors in _ROUNDS:
        some = points[:, :: math.ceil(points.shape[1] / most_points) or 1]
        fits = _concentrated(np.ascontiguousarray(some), fits, steps)
        fits = fits[:, _determinant(fits).argsort()[:survivors]]
    return fits[:, 0]


def _moments(x: FloatArray, y: FloatArray) -> FloatArray:
    """Of each row of points: the two means, then the covariance's three entries."""
    means = x.mean(axis=1), y.mean(axis=1)
    dx, dy = x - means[0][:, None], y - means[1][:, None]
    return np.array([*means, *((a * b).mean(axis=1) for a, b in [(dx, dx), (dx, dy), (dy, dy)])])


def _determinant(fits: FloatArray) -> FloatArray:
    return np.asarray(fits[2] * fits[4] - fits[3] ** 2)


def _squares(points: FloatArray, fits: FloatArray) -> FloatArray:
    """Squared Mahalanobis distances times the determinant, which may be 0."""
    x, y, xx, xy, yy = fits
    dx, dy = points[0] - x, points[1] - y
    return np.asarray((yy + 1e-12) * dx * dx - 2 * xy * dx * dy + (xx + 1e-12) * dy * dy)


def _consistency(kept: float) -> float:
    """What the covariance of the nearest share `kept` of normal points must be multiplied by."""
    return float(kept / chdtr(4, chdtri(2, 1 - kept)))


def _reweighted(points: FloatArray, raw: FloatArray) -> FloatArray:
    """Refit to all points that are near the raw fit: half of them is robust, but noisy."""
    squares = _squares(points, raw)
    kept = _half(len(squares)) / len(squares)
    reach = np.quantile(squares, kept) * chdtri(2, 1 - _REFITTED) / chdtri(2, 1 - kept)
    near = squares <= reach
    fit = _moments(*points[:, None, near])[:, 0]
    fit[2:] *= near.sum() / (near.sum() - 1)
    return fit


def _half(n: int) -> int:
    return (n + 3) // 2


def _concentrated(points: FloatArray, fits: FloatArray, steps: int) -> FloatArray:
    """Refit each to its nearest half of the points, which never raises the determinant."""
    half = _half(points.shape[1])
    before = np.inf
    for _ in range(steps):
        nearest = _squares(points, fits[:, :, None]).argpartition(half - 1)[:, :half]
        fits = _moments(points[0][nearest], points[1][nearest])
        if (total := _determinant(fits).sum()) >= before * (1 - 1e-7):
            break
        before = total
    return fits


def squared_cutoff(n: int, level: float) -> float:
    """The `level` quantile of a normal point's squared distance under a scatter of n points.

    Hardin and Rocke (2005) take the scatter as Wishart, with Croux and Haesbroeck's asymptotic
    degrees of freedom times a fitted correction for the sample's size.
    """
    kept = _half(n) / n
    edge = chdtri(2, 1 - kept)
    inside4, inside6 = chdtr(4, edge), chdtr(6, edge)
    consistency = _consistency(kept)
    b1 = inside6 / inside4
    b2 = 0.5 - (inside6 + edge * (kept - inside4) / 2) / (2 * inside4)
    trace = b1 - 2 * b2
    spread = kept * b1**2 * ((1 - kept) * (consistency * edge / 2 - 1) ** 2 - 1)
    spread += inside6 * consistency**2 * (3 * trace**2 + 8 * b2 * (b1 - b2))
    asymptotic = 2 * n * (b1 * trace * kept) ** 2 / spread
    freedom = max(2.0, asymptotic * math.exp(0.725 - 2 * 0.00663 - 0.078 * math.log(n)))
    return float(2 * freedom / (freedom - 1) * fdtri(2, freedom - 1, level))
