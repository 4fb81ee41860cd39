"""Do the curves form clusters at all? The gap statistic, against curves that form none.

The null curves are uniform along each principal component, with the data's variances. That is
easier to cut up than a Gaussian, so only data with valleys between groups come out tighter.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fd_cluster.pool import Pool
from fd_cluster.space import Space
from fd_cluster.starts import Stop, best_start
from fd_core.arrays import FloatArray
from fd_core.curves import as_curves

_DRAWS = 20
_STARTS = 2


def _tightness(Z: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> FloatArray:
    """For each k, minus the log of the share of the variance that is left within clusters."""
    space = Space.of(as_curves(Z))
    pool, stop = Pool.whole(space), Stop(30, 0.01 * space.spread)
    within = np.array([best_start(pool, k, _STARTS, stop, rng).inertia for k in ks])
    return np.asarray(-np.log(np.maximum(within / (len(Z) * space.spread**2), 1e-20)))


def largest_gap(points: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> float:
    """By how many standard errors the points are tighter than one cluster, at the best of `ks`."""
    # k centres span k − 1 directions; the lesser components would only add noise.
    size = min(max(ks), len(points) - 1, points.shape[1])
    centred = points - points.mean(axis=0)
    axes, lengths, _ = randomized_svd(centred, size, random_state=int(rng.integers(2**31)))
    lengths /= lengths[0]
    found = _tightness(axes * lengths, ks, rng)
    null = np.empty((_DRAWS, len(ks)))
    for draw in null:
        uniform = rng.random(axes.shape)
        uniform -= uniform.mean(axis=0)
        draw[:] = _tightness(uniform * (lengths / np.linalg.norm(uniform, axis=0)), ks, rng)
    error = null.std(axis=0, ddof=1) * np.sqrt(1 + 1 / _DRAWS)
    return float(((found - null.mean(axis=0)) / np.maximum(error, 1e-9)).max())
