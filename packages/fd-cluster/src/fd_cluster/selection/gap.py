"""Do the curves form clusters at all? The gap statistic, against curves that form none.

The null curves are uniform along each principal component, with the data's variances. That is
easier to cut up than a Gaussian, so data come out tighter only if they have groups, or a long tail.
"""

from collections.abc import Sequence

import numpy as np

from fd_cluster.kmeans.coreset import Pool
from fd_cluster.kmeans.starts import Stop, best_start
from fd_cluster.space import Space
from fd_core.arrays import FloatArray
from fd_core.data.curves import as_curves

_DRAWS = 20
_STARTS = 2


def _tightness(Z: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> FloatArray:
    """For each k, minus the log of the share of the variance that is left within clusters."""
    space = Space.of(as_curves(Z))
    pool, stop = Pool.whole(space), Stop(30, 0.01 * space.spread)
    within = np.array([best_start(pool, k, _STARTS, stop, rng).inertia for k in ks])
    return np.asarray(-np.log(np.maximum(within / (len(Z) * space.spread**2), 1e-20)))


def has_long_tail(points: FloatArray) -> bool:
    """Whether a few of these centred points hold so much variance that the gap may be theirs.

    The kurtosis of their distances is near 1 for groups of like size, and at most 3 for a Gaussian.
    A small sample shows less of its tail, so the limit, set by simulation, grows with the size.
    """
    squares = np.einsum("ij,ij->i", points, points)
    limit = np.clip(len(points) ** 0.5 / 4, 1.5, 4)
    return bool(np.mean(squares**2) > limit * squares.mean() ** 2)


def largest_gap(components: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> float:
    """By how many standard errors principal components are tighter than one cluster, at best."""
    # k centres span k − 1 directions; the lesser components would only add noise.
    points = components[:, : max(ks)] / np.linalg.norm(components[:, 0])
    lengths, found = np.linalg.norm(points, axis=0), _tightness(points, ks, rng)
    null = np.empty((_DRAWS, len(ks)))
    for draw in null:
        uniform = rng.random((len(points), len(lengths)))
        uniform -= uniform.mean(axis=0)
        draw[:] = _tightness(uniform * (lengths / np.linalg.norm(uniform, axis=0)), ks, rng)
    error = null.std(axis=0, ddof=1) * np.sqrt(1 + 1 / _DRAWS)
    return float(((found - null.mean(axis=0)) / np.maximum(error, 1e-9)).max())
