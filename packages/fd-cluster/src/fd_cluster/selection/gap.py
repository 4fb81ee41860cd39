"""Do the curves form clusters at all? The gap statistic, against curves that form none.

The null curves are uniform along each principal component, with the data's variances. That is
easier to cut up than a Gaussian, so data come out tighter only if they have groups, or a long tail.
"""

from collections.abc import Sequence

import numpy as np

from fd_cluster.kmeans.coreset import Coreset
from fd_cluster.kmeans.starts import Stop, best_start
from fd_cluster.space import Space
from fd_core.arrays import FloatArray
from fd_core.data.curves import as_curves

GAP_NEEDED = 2.0
_DRAWS, _FIRST_DRAWS = 20, 6
_SETTLED = (0.3, 8.0)  # a gap outside these after the first draws needs no more
_STARTS = 2


def _tightness(Z: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> FloatArray:
    """For each k, minus the log of the share of the variance that is left within clusters."""
    space = Space.of(as_curves(Z))
    coreset, stop = Coreset.whole(space), Stop(30, 0.01 * space.spread)
    within = np.array([best_start(coreset, k, _STARTS, stop, rng).inertia for k in ks])
    return np.asarray(-np.log(np.maximum(within / (len(Z) * space.spread**2), 1e-20)))


def largest_gap(components: FloatArray, ks: Sequence[int], rng: np.random.Generator) -> float:
    """By how many standard errors principal components are tighter than one cluster, at best."""
    # k centres span k − 1 directions; the lesser components would only add noise.
    points = components[:, : max(ks)] / np.linalg.norm(components[:, 0])
    lengths, found = np.linalg.norm(points, axis=0), _tightness(points, ks, rng)
    null: list[FloatArray] = []
    for draws in (_FIRST_DRAWS, _DRAWS):
        while len(null) < draws:
            uniform = rng.random((len(points), len(lengths)))
            uniform -= uniform.mean(axis=0)
            null.append(_tightness(uniform * (lengths / np.linalg.norm(uniform, axis=0)), ks, rng))
        error = np.std(null, axis=0, ddof=1) * np.sqrt(1 + 1 / draws)
        gap = float(((found - np.mean(null, axis=0)) / np.maximum(error, 1e-9)).max())
        if not _SETTLED[0] < gap < _SETTLED[1]:
            break
    return gap
